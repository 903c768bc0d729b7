"""A message across the window. A warning, or one with a button, stays until it is dismissed or replaced."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAccessible, QAccessibleEvent, QDesktopServices
from PySide6.QtWidgets import QFrame

from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Symbol, button, label, restyle, row, shortened, tip, tool
from policy_studio.workers.messages import Failed


class MessageBar(QFrame):
    """The bar that shows one message at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "notice")
        self.setAccessibleName("Message")
        self._passing = False
        self._symbol, self._words, self._buttons = Symbol(18), label(wrap=True), row()
        self._words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = tool("Dismiss the message", self.hide, "close")
        self.setLayout(row(self._symbol, (self._words, 1), self._buttons, close, margins=(16, 5, 10, 5)))
        self.hide()

    def say(self, mark: marks.Mark, text: str, offers: Mapping[str, Callable[[], object]] | None = None) -> None:
        """Show a message, with a button for each offer."""
        while (item := self._buttons.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for name, then in (offers or {}).items():
            self._buttons.addWidget(button(name, partial(self._take, then)))
        self._passing = mark in (marks.HOLDS, marks.INFORMATION) and not offers
        shown = shortened("\n".join(text.splitlines()[:4]), 600)
        self._symbol.show_mark(mark)
        self._words.setText(shown)
        self._words.setToolTip(tip(shortened(text, 3_000)) if shown != text else "")
        self.setAccessibleDescription(shown)
        restyle(self, tone=mark.tone)
        self.show()
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))

    def offer_file(self, text: str, path: Path) -> None:
        """Say that a file was written, with a button that opens it."""

        def show() -> None:
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
                self.say(marks.WARNING, f"No program on this computer opens {path}.")

        self.say(marks.HOLDS, text, {"Open it": show})

    def fail(self, failure: Failed) -> None:
        self.say(marks.of_failure(failure), failure.message)

    def leave_page(self) -> None:
        """Hide a hint or a confirmation, which would make no sense above another page."""
        if self._passing:
            self.hide()

    def text(self) -> str:
        return "" if self.isHidden() else self._words.text()

    def _take(self, then: Callable[[], object]) -> None:
        self.hide()
        then()
