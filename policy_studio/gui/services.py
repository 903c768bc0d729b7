"""What every page may use: background work, the notice, and the preferences."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from policy_studio.gui.background import LaneName, Lanes, Result, Task
from policy_studio.gui.look import marks
from policy_studio.gui.preferences import Preferences
from policy_studio.gui.widgets.notice import Notice
from policy_studio.workers.messages import Failed


class Services(QObject):
    work_changed = Signal()

    def __init__(self, lanes: Lanes, parent: QObject) -> None:
        super().__init__(parent)
        self.notice = Notice()
        self.preferences = Preferences()
        self.tasks: list[Task] = []
        self._lanes = lanes
        self.batch = self.task("batch")

    def task(self, lane: LaneName) -> Task:
        task = Task(self._lanes, lane, self)
        task.changed.connect(self.work_changed)
        self.tasks.append(task)
        return task

    def shown_task(self) -> Task | None:
        """The work that the status bar shows and Cancel stops: the quickest kind first."""
        return next((task for task in reversed(self.tasks) if task.running and task.title), None)

    def run_batch(
        self,
        title: str,
        call: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Callable[[Failed], object] | None = None,
    ) -> None:
        """Work that writes, or reads a whole log. It is never dropped for other work, so only one runs at a time."""
        if self.batch.running:
            self.notice.say(marks.INFORMATION, f"“{self.batch.title}” is still going on. Wait for it, or cancel it.")
        else:
            self.notice.hide()
            self.batch.start(call, done, failed or self.notice.fail, title)
