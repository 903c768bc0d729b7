"""The list of what may come next, under the cursor. It never takes the focus, so typing simply goes on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QGraphicsDropShadowEffect, QPlainTextEdit, QTreeWidget, QTreeWidgetItem

from policy_studio.gui.theme.switching import colour
from policy_studio.gui.widgets.basics import column, label, row, shortened

if TYPE_CHECKING:
    from policy_studio.language.editing.completion import Candidate, Completion

_ROWS: Final = 7
_MOVES: Final = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_PageDown: _ROWS, Qt.Key.Key_PageUp: -_ROWS}


class Suggestions(QFrame):
    """The list of completions, which floats over the editor."""

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self.setProperty("kind", "card")
        self.setGraphicsEffect(
            QGraphicsDropShadowEffect(self, blurRadius=18, color=QColor(0, 0, 0, 70), xOffset=0, yOffset=3)
        )
        self._editor = editor
        self._start = QTextCursor()  # of the word that an offer replaces
        self._offers: list[Candidate] = []
        self._chosen = False  # by the arrow keys, after which Enter takes it too
        self.list = QTreeWidget()
        self.list.setAccessibleName("What may come next")
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(self._take)
        self._keys = label("Tab to take   ·   Esc to close", "caption")
        self.setLayout(column((self.list, 1), row(self._keys, margins=(7, 2, 7, 2)), margins=4, spacing=0))
        self.hide()

    def texts(self) -> list[str]:
        items = map(self.list.topLevelItem, range(self.list.topLevelItemCount()))
        return [item.text(0) for item in items if item] if self.isVisible() else []

    def offer(self, completion: Completion, *, asked: bool) -> None:
        """Show new completions. If the user `asked` for them, Enter takes one as well as Tab."""
        self._start = QTextCursor(self._editor.document())
        self._start.setPosition(completion.start)
        self._start.setKeepPositionOnInsert(True)
        held = self.list.currentItem() if self._chosen and self.isVisible() else None
        self._offers, self._chosen = completion.offers, asked or held is not None
        self._fill(held.text(0) if held else "")

    def narrow(self) -> None:
        """Take away the offers that no longer fit what is typed, until new ones arrive."""
        self._chosen = False
        if self.isVisible():
            self._fill("")

    def takes_key(self, event: QKeyEvent) -> bool:
        """Act on a key that is meant for the list, and return whether it was."""
        key, current = Qt.Key(event.key()), self.list.currentItem()
        if not self.isVisible() or current is None or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if key in _MOVES:
            place = min(max(self.list.indexOfTopLevelItem(current) + _MOVES[key], 0), self.list.topLevelItemCount() - 1)
            self._choose(place)
            self._chosen = True
        elif key == Qt.Key.Key_Tab or (self._chosen and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            self._take(current)
        elif key == Qt.Key.Key_Escape:
            self.hide()
        else:
            return False
        return True

    def _typed(self) -> QTextCursor:
        cursor = QTextCursor(self._editor.document())
        cursor.setPosition(self._start.position())
        cursor.setPosition(self._editor.textCursor().position(), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _fill(self, held: str) -> None:
        """List the offers that fit what is typed, and select the text `held` if it is among them."""
        cursor = self._typed()
        typed = cursor.selectedText().casefold().replace("’", "'")
        fitting = [offer for offer in self._offers if offer.text.casefold().startswith(typed)]
        if cursor.position() < cursor.anchor() or all(offer.text.casefold() == typed for offer in fitting):
            self.hide()
            return
        self.list.clear()
        self.list.setStyleSheet(
            "QTreeView::item { padding: 3px 4px; } QTreeView::item:selected { "
            f"background: {colour('accent_soft').name()}; color: {colour('text').name()}; }}"
        )
        for offer in fitting:
            QTreeWidgetItem(self.list, [offer.text, shortened(offer.note, 28)]).setForeground(1, colour("muted"))
        texts = [offer.text for offer in fitting]
        self._choose(texts.index(held) if held in texts else 0)
        self._place()
        self.show()

    def _choose(self, place: int) -> None:
        if item := self.list.topLevelItem(place):
            self.list.setCurrentItem(item)
            if QAccessible.isActive():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self._editor, item.text(0)))

    def _place(self) -> None:
        """Move the list under the word, or above it where there is more room there."""
        editor, tree = self._editor, self.list
        metrics = tree.fontMetrics()
        items = [item for place in range(tree.topLevelItemCount()) if (item := tree.topLevelItem(place))]
        widths = [max(metrics.horizontalAdvance(item.text(part)) for item in items) + 24 for part in (0, 1)]
        tree.setColumnWidth(0, widths[0])
        line = editor.cursorRect(self._start).translated(editor.viewport().pos())
        around, step = self._keys.sizeHint().height() + 16, tree.sizeHintForRow(0)
        below, above = editor.height() - line.bottom() - 4, line.top() - 4
        wanted = around + step * min(len(items), _ROWS)
        room = below if below >= min(wanted, above) else above
        height = around + step * max((min(wanted, room) - around) // step, 1)
        self.setFixedSize(min(max(sum(widths) + 20, self._keys.sizeHint().width() + 24), editor.width() - 8), height)
        left = max(min(line.left() - 10, editor.width() - self.width() - 4), 4)
        self.move(QPoint(left, line.bottom() + 3 if room == below else line.top() - height - 2))

    def _take(self, item: QTreeWidgetItem) -> None:
        text, cursor = item.text(0), self._typed()
        document, start, end = self._editor.document(), cursor.selectionStart(), cursor.selectionEnd()
        while text.startswith(("'s", ",")) and document.characterAt(start - 1) == " ":
            start -= 1
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        self.hide()
        # The space is left to the writer, since a full stop or an 's may come next.
        cursor.insertText(text)
        self._editor.setTextCursor(cursor)
