"""Find and replace."""

from __future__ import annotations

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QGridLayout, QPlainTextEdit

from policy_studio.gui.widgets.basics import button, field, label, row, tool


class FindBar(QFrame):
    """The bar under the editor. A search ignores case, and wraps round at the end."""

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__()
        self._editor = editor
        self.setProperty("kind", "foot")
        self._wanted, self._replacement = field("Find", "Find", "magnify"), field("Replace with", "Replace with")
        self._outcome = label(tone="muted")
        self._wanted.textEdited.connect(self._find_here)
        self._wanted.returnPressed.connect(self._find)
        self._replacement.returnPressed.connect(self._replace)
        back = tool("Find previous", lambda: self._find(QTextDocument.FindFlag.FindBackward), "arrow-up")
        finding = self._outcome, back, tool("Find next", self._find, "arrow-down"), None
        replacing = (
            button("Replace", self._replace, kind="quiet"),
            button("Replace all", self._replace_all, kind="quiet"),
        )
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 6, 6)
        grid.setSpacing(4)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self._wanted, 0, 0)
        grid.addLayout(row(*finding, tool("Close the search", self._close, "close"), spacing=4), 0, 1)
        grid.addWidget(self._replacement, 1, 0)
        grid.addLayout(row(*replacing, None, spacing=4), 1, 1)
        self.hide()

    def begin(self) -> None:
        if (selected := self._editor.textCursor().selectedText()) and "\u2029" not in selected:
            self._wanted.setText(selected)
        self.show()
        self._wanted.setFocus()
        self._wanted.selectAll()
        # This waits until the bar has taken its room.
        QTimer.singleShot(0, self._editor, self._editor.ensureCursorVisible)

    def _find_here(self) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(cursor.selectionStart())
        self._editor.setTextCursor(cursor)
        self._find()

    def _find(self, flags: QTextDocument.FindFlag | None = None) -> None:
        document, wanted = self._editor.document(), self._wanted.text()
        restart = document.characterCount() - 1 if flags else 0
        direction = flags or QTextDocument.FindFlag(0)
        found = document.find(wanted, self._editor.textCursor(), direction)
        if found.isNull():
            found = document.find(wanted, restart, direction)
        if found.isNull():
            self._outcome.setText("Not found" if wanted else "")
        else:
            self._editor.setTextCursor(found)
            self._outcome.setText(self._place_of(found))

    def _place_of(self, found: QTextCursor) -> str:
        """Return which match this is, as in "2 of 5"."""
        before = QTextCursor(found)
        before.setPosition(found.selectionEnd())
        before.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        texts = (before.selectedText(), self._editor.document().toRawText())
        wanted = self._wanted.text().lower()
        return " of ".join(f"{text.lower().replace(chr(0xA0), ' ').count(wanted):,}" for text in texts)

    def _replace(self) -> None:
        cursor = self._editor.textCursor()
        if cursor.hasSelection() and cursor.selectedText().casefold() == self._wanted.text().casefold():
            cursor.insertText(self._replacement.text())
        self._find()

    def _replace_all(self) -> None:
        document, count = self._editor.document(), 0
        found, as_one_edit = QTextCursor(document), QTextCursor(document)
        as_one_edit.beginEditBlock()
        while not (found := document.find(self._wanted.text(), found)).isNull():
            found.insertText(self._replacement.text())
            count += 1
        as_one_edit.endEditBlock()
        self._outcome.setText(f"{count:,} replaced")

    def _close(self) -> None:
        self.hide()
        self._editor.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)
