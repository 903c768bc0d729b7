"""What every page may use: background work, the message bar, and the preferences."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from PySide6.QtCore import QObject, Signal

from policy_studio.gui.background import LaneName, Lanes, Result, Task
from policy_studio.gui.jobs.lazy_modules import log_recovery
from policy_studio.gui.preferences import Preferences
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.dialogs import ask_user
from policy_studio.gui.widgets.message_bar import MessageBar
from policy_studio.workers.messages import Failed

# For each remedy: the question, what a yes leads to, and its button.
_REMEDIES: Final = {
    "new key": (
        "Sign with a new key?",
        "Otherwise you can sign with a new key. The log will show that, and its auditor will ask you to confirm it.",
        "Use a new key",
    ),
    "resume": (
        "Go on from this copy of the log?",
        "Otherwise you can go on from this copy. The log will show that entries were lost.",
        "Go on from this copy",
    ),
}


class Services(QObject):
    """The window's shared helpers. `notice` is its message bar."""

    work_changed = Signal()

    def __init__(self, lanes: Lanes, parent: QObject) -> None:
        super().__init__(parent)
        self.notice = MessageBar()
        self.preferences = Preferences()
        self.tasks: list[Task] = []
        self._lanes = lanes
        self.batch = self.task("batch")

    def task(self, lane: LaneName) -> Task:
        """Return a new task on a lane, which the status bar follows."""
        task = Task(self._lanes, lane, self)
        task.changed.connect(self.work_changed)
        self.tasks.append(task)
        return task

    def shown_task(self) -> Task | None:
        """Return the work that the status bar shows and Cancel stops: the quickest kind first."""
        return next((task for task in reversed(self.tasks) if task.running and task.title), None)

    def run_batch(
        self,
        title: str,
        call: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Callable[[Failed], object] | None = None,
    ) -> None:
        """Run work that writes, or reads a whole log.

        It is never dropped for other work, so only one runs at a time.
        """
        if self.batch.running:
            self.notice.say(marks.INFORMATION, f"“{self.batch.title}” is still going on. Wait for it, or cancel it.")
        else:
            self.notice.hide()
            again = partial(self.run_batch, title, call, done, failed)
            self.batch.start(call, done, partial(self._batch_failed, failed or self.notice.fail, again), title)

    def _batch_failed(self, failed: Callable[[Failed], object], again: Callable[[], None], failure: Failed) -> None:
        """Where a log refused the work but there is a way to go on, ask, and then do the work again."""
        if (remedy := failure.remedy) is None:
            failed(failure)
            return
        title, effect, choice = _REMEDIES[remedy.step]
        call = partial(log_recovery.apply_remedy, remedy)
        choices = {choice: partial(self.run_batch, "Signing", call, lambda _: again(), failed), "Cancel": None}
        ask_user(self.notice.window(), title, f"{remedy.finding}\n\n{effect}", choices)
