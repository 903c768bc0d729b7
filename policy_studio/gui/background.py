"""Work away from the window: each lane is a thread that supervises one child process.

Python in a thread would starve the window, so the thread only waits. A `Task` is a place for one job at a time.
Starting another job there drops the one before, whose result is then never delivered.
"""

from __future__ import annotations

import queue
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Final, Literal, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from policy_studio.workers.child import CANCELLED, Child
from policy_studio.workers.messages import Done, Failed, Message, Progress

Result = TypeVar("Result")
# The lanes are apart, so that a long batch holds up neither typing, nor a question, nor reading the log.
LaneName = Literal["editing", "trying", "asking", "advising", "cases", "assuring", "comparing", "browsing", "batch"]

# A job that nobody waits for may run this long. Letting it finish is usually quicker than a new process.
_GRACE_SECONDS: Final = 1.0
# Ending the editor's process would lose all that it remembers of the text.
_EDITING_GRACE_SECONDS: Final = 10.0
# A process is not ended for that before it is this old, since the next would only load the same modules again.
_YOUTH_SECONDS: Final = 5.0


@dataclass(eq=False)
class Job:
    """One call for a child, with the function that receives its messages."""

    call: Callable[[], object]
    deliver: Callable[[Message], None]
    deadline: float | None = None  # set once it is dropped: when to end its process
    cancelled: bool = False

    def overdue(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline


class Lane(QThread):
    """A thread that runs jobs, one after another, in its own child process."""

    _arrived = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.child = Child()
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._closing = False
        self._arrived.connect(self._deliver)

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def close(self) -> None:
        self._closing = True
        self._jobs.put(None)
        self.wait()

    def run(self) -> None:
        while (job := self._jobs.get()) and not self._closing:
            if job.deadline is None:
                self._supervise(job)
        self.child.end()

    def _supervise(self, job: Job) -> None:
        """Run a job, and end the child if the job is cancelled or stays unwanted for too long."""
        send = partial(self._arrived.emit, job)
        is_new_process = self.child.pid is None
        spared_until = time.monotonic() + (_YOUTH_SECONDS if is_new_process else 0)

        def unwanted() -> bool:
            return self._closing or job.cancelled or (job.overdue() and time.monotonic() >= spared_until)

        send(self.child.run(job.call, send, unwanted))

    def _deliver(self, job: Job, message: Message) -> None:
        """Hand a message to its job, unless that was dropped.

        This runs in the window's thread, where this object lives.
        """
        if job.deadline is None and not self._closing:
            job.deliver(message)


class Lanes:
    """The lanes by name. Each is started when it is first used."""

    def __init__(self) -> None:
        self._lanes: dict[LaneName, Lane] = {}

    def __getitem__(self, name: LaneName) -> Lane:
        if name not in self._lanes:
            self._lanes[name] = Lane()
            self._lanes[name].start()
        return self._lanes[name]

    def close(self) -> None:
        while self._lanes:
            self._lanes.popitem()[1].close()


class Task(QObject):
    """A place for one job at a time, whose result is delivered in the window's thread."""

    changed = Signal()  # it started, made progress or ended

    def __init__(self, lanes: Lanes, lane: LaneName, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes, self._lane = lanes, lane
        self._grace = _EDITING_GRACE_SECONDS if lane == "editing" else _GRACE_SECONDS
        self._job: Job | None = None
        self._dropped: list[Job] = []  # that may still be running
        self._done: Callable[[Any], object] = id
        self._failed: Callable[[Failed], object] = id
        self.title = ""  # of work that the user asked for, which is shown and can be cancelled
        self.progress = Progress(0, 0)

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(
        self,
        call: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Callable[[Failed], object],
        title: str = "",
        grace: float | None = None,
    ) -> None:
        """Run `call` in a child, and then `done` or `failed` here.

        The job before it is dropped, with `grace` seconds.
        """
        self.drop(grace)
        self._job, self._done, self._failed = Job(call, self._receive), done, failed
        self.title, self.progress = title, Progress(0, 0)
        self._lanes[self._lane].submit(self._job)
        self.changed.emit()

    def drop(self, grace: float | None = None) -> None:
        """Give up the job's result. Its process is ended if it still runs after `grace` seconds."""
        grace = self._grace if grace is None else grace
        deadline = time.monotonic() + grace
        job, self._job = self._job, None
        if job:
            self._dropped.append(job)
        for dropped in self._dropped:
            dropped.deadline = min(dropped.deadline or deadline, deadline)
            dropped.cancelled |= not grace
        if job:
            self.changed.emit()

    def cancel(self) -> None:
        """Stop the job at once, and report that it was cancelled."""
        if self._job:
            self.drop(grace=0)
            self._failed(CANCELLED)

    def _receive(self, message: Message) -> None:
        if isinstance(message, Progress):
            self.progress = message
        else:
            self._job, self._dropped = None, []  # A lane works in order, so the jobs before it have ended.
        self.changed.emit()
        if isinstance(message, Done):
            self._done(message.value)
        elif isinstance(message, Failed):
            self._failed(message)
