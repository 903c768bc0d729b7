"""A view of something that is worked out while it is looked at, and that is taken away as soon as it is out of date."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from policy_studio.gui.background import Result, Task
from policy_studio.gui.widgets.basics import Hint, button, card, column
from policy_studio.gui.workspace import Workspace
from policy_studio.workers.messages import Failed


class BackgroundView(QWidget):
    """The base of such views. A subclass says what its result depends on in `subject`, and computes it in `work`."""

    line_chosen = Signal(int)

    def __init__(self, symbol: str, task: Task, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self._task = workspace, task
        self.worked: object = None  # the subject of what is shown, or is being worked out
        self._cancel, self._again = button("Cancel", task.cancel), button("Try again", self.work_again, "refresh")
        self._bad_line = 0
        self._mend = button("Go to the error", lambda: self.go_to_line(self._bad_line))
        self.hint, self.pages = Hint(symbol, "", "", self._cancel, self._again, self._mend), QStackedWidget()
        self.pages.addWidget(card(self.hint))
        self.parts = column((self.pages, 1))
        self.setLayout(self.parts)
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._work_if_seen)
        workspace.revised.connect(self.follow)
        workspace.file_changed.connect(self.follow)

    def subject(self) -> object:
        """Return all that the result depends on."""
        return self.workspace.text

    def work(self) -> None:
        """Call `start`, or `say` where there is nothing to work out."""
        raise NotImplementedError

    def start(self, title: str, text: str, call: Callable[[], Result], show: Callable[[Result], object]) -> None:
        """Run a job while a hint says so, and then pass its result to `show` and turn to the page of results."""

        def done(result: Any) -> None:
            show(result)
            self.pages.setCurrentIndex(1)

        self.say(f"{title}…", text)
        self._cancel.show()
        self._task.start(call, done, self._failed, title)

    def say(self, title: str, text: str) -> None:
        """Show a hint in place of the result."""
        self.hint.say(title, text)
        for offer in (self._cancel, self._again, self._mend):
            offer.hide()
        self.pages.setCurrentIndex(0)

    def go_to_line(self, line: int | None) -> None:
        if line:
            self.line_chosen.emit(line)

    def follow(self) -> None:
        """Take the result away if its subject has changed, and work it out again shortly."""
        if self.worked is not None and self.worked != self.subject():
            self.worked = None
            self._task.drop()
            self.say("Out of date", "It is worked out again in a moment.")
            self._pause.start()

    def file_changed(self) -> None:
        """Treat the result as out of date, since the content of a file that the subject names has changed."""
        self.worked = ()
        self.follow()

    def work_again(self) -> None:
        self.workspace.look_at_data()
        self.worked = self.subject()
        self.work()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.follow()
        self._work_if_seen()

    def _work_if_seen(self) -> None:
        if self.isVisible() and self.worked is None:
            self.work_again()

    def _failed(self, failure: Failed) -> None:
        cancelled = failure.cause == "cancelled"
        self.say(
            "Cancelled" if cancelled else "There is no result",
            "Nothing is known yet." if cancelled else failure.message,
        )
        self._bad_line = failure.line
        (self._mend if self._bad_line else self._again).show()
