"""The text, with line numbers, problems underlined, quick fixes, and the lines of a proof marked in the margin."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QFocusEvent,
    QFont,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QTextEdit, QToolTip

from policy_studio.gui.editor.highlighter import Highlighter
from policy_studio.gui.editor.margin import Margin
from policy_studio.gui.editor.suggestions import Suggestions
from policy_studio.gui.jobs.highlighting import TextMarkup
from policy_studio.gui.line_breaks import with_plain_breaks
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import colour, icon, theme
from policy_studio.gui.widgets.basics import shortened, tip

if TYPE_CHECKING:
    from policy_studio.language.diagnostics import Fix, Problem

_GOES_ON: Final = re.compile(r"""(?:[^\W\d]|['’"(\[]|[^.\s] )$""")  # what is typed in the middle of a sentence
_MOST_UNDERLINED: Final = 200
_LONGEST_TITLE: Final = 140
_SMALLEST_POINTS: Final = 7.0
_LARGEST_POINTS: Final = 28.0


class Editor(QPlainTextEdit):
    """The editor of the policy's text. It reads nothing itself, and shows what `show_reading` is given."""

    edited = Signal()
    completion_wanted = Signal(bool)  # whether it was asked for, and not merely typed towards
    cells_pasted = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Policy text")
        self.setPlaceholderText(
            "Write the policy here, one sentence after another. For example:\n\n"
            "If a supplier is screened then the supplier is approved.\nOak is a supplier. Oak is screened.\n\n"
            "To work with figures, declare them first:\n\n"
            "A claim has an amount (money in USD).\nA claim is small if its amount is at most $25.\n\n"
            "Ctrl+Space shows what may come next."
        )
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(10)
        self.proof_lines: Collection[int] = ()
        self._unexercised: Collection[int] = ()
        self._problems: tuple[Problem, ...] = ()  # empty while they belong to an older text
        self._underlined: list[tuple[QTextCursor, marks.Mark]] = []
        self._spotlight = QTextCursor()
        self._spans: list[QTextCursor] = []
        self.term_commands: Mapping[str, Callable[[], object]] = {}  # for the context menu
        self.suggestions = Suggestions(self)
        self._margin = Margin(self, self)
        self._highlighter = Highlighter(self.document())
        self.textChanged.connect(self._notice_edit)
        self.blockCountChanged.connect(self._place_margin)
        self.updateRequest.connect(self._repaint_margin)
        self.cursorPositionChanged.connect(self.suggestions.narrow)
        self.verticalScrollBar().actionTriggered.connect(self.suggestions.hide)
        theme().changed.connect(self._decorate)
        self.zoom(0.5)

    def text(self) -> str:
        """Return the exact text. `toPlainText` would turn non-breaking spaces into ordinary ones."""
        return self.document().toRawText().replace("\u2029", "\n")

    def load(self, text: str) -> None:
        self._underlined = []
        self.suggestions.hide()
        self.setPlainText(with_plain_breaks(text))
        self._decorate()

    def append_text(self, text: str) -> None:
        """Add a text after a blank line, as one step to undo. The cursor goes to its end."""
        old, cursor = self.text(), QTextCursor(self.document())
        breaks = len(old) - len(old.rstrip("\n"))
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        gap = "\n" * (2 - breaks) if old else ""
        cursor.insertText(gap + with_plain_breaks(text))
        cursor.endEditBlock()
        self.setTextCursor(cursor)
        self.ensureCursorVisible()

    def replace(self, edits: Sequence[tuple[int, int, str]]) -> None:
        """Apply edits, which are in the order of the text, as one step to undo."""
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for start, end, text in reversed(edits):
            self._between(start, end).insertText(text)
        cursor.endEditBlock()
        self.ensureCursorVisible()
        self.setFocus()

    def select(self, start: int, end: int) -> None:
        self.setTextCursor(self._between(start, end))
        if not self.viewport().rect().contains(self.cursorRect().adjusted(0, -30, 0, 30)):
            self.centerCursor()

    def mark_spans(self, spans: Sequence[tuple[int, int]]) -> None:
        """Tint these spans until the next edit."""
        self._spans = [self._between(start, end) for start, end in spans[:_MOST_UNDERLINED]]
        self._decorate()

    def hint(self, text: str) -> None:
        QToolTip.showText(self.viewport().mapToGlobal(self.cursorRect().bottomLeft()), tip(text), self)

    def show_reading(self, reading: TextMarkup) -> None:
        """Show the colours and the problems of a reading, which must be of the present text."""
        self._highlighter.show_lines(reading.lines)
        self.show_problems(reading.problems)

    def show_problems(self, problems: tuple[Problem, ...]) -> None:
        self._problems = problems
        self._underlined = [
            (self._covering(problem, at_least_one=True), marks.OF_SEVERITY[problem.severity])
            for problem in problems[:_MOST_UNDERLINED]
        ]
        self._decorate()

    def mark_proof(self, lines: Collection[int]) -> None:
        self.proof_lines = lines
        self.spotlight(0, 0)

    def mark_unexercised(self, lines: Collection[int]) -> None:
        self._unexercised = lines
        self._margin.update()

    def spotlight(self, first: int, last: int) -> None:
        """Tint these lines and bring them into view, leaving the cursor where it is. Line 0 is none."""
        start, end = (self.document().findBlockByNumber(line - 1) for line in (first, last))
        self._spotlight = QTextCursor()
        if start.isValid() and end.isValid():
            self._spotlight = QTextCursor(start)
            after = min(end.position() + end.length(), self.document().characterCount() - 1)
            self._spotlight.setPosition(after, QTextCursor.MoveMode.KeepAnchor)
            shown = [block.blockNumber() + 1 for block, _ in self.visible_blocks()]
            if first not in shown or last not in shown[:-1]:
                self.verticalScrollBar().setValue(max(start.firstLineNumber() - 4, 0))
        self._decorate()

    def go_to_line(self, line: int) -> None:
        if (block := self.document().findBlockByNumber(line - 1)).isValid():
            self.setTextCursor(QTextCursor(block))
            self.centerCursor()

    def go_to_problem(self, problem: Problem) -> None:
        if problem in self._problems:
            self.setTextCursor(self._covering(problem))
            self.ensureCursorVisible()

    def go_to_next_problem(self) -> None:
        cursor = self.textCursor()
        after = cursor.selectionStart() + cursor.hasSelection()
        if self._problems:
            self.go_to_problem(next((found for found in self._problems if found.start >= after), self._problems[0]))
            self.setFocus()

    def apply_fix(self, fix: Fix) -> None:
        """Apply a quick fix. One for an older text is never applied: its place may hold other words now."""
        if any(fix in problem.fixes for problem in self._problems):
            cursor = self._between(fix.edits[-1].end, fix.edits[-1].end)
            self.replace(fix.edits)
            self.setTextCursor(cursor)

    def fix_at_cursor(self) -> None:
        """Apply the fix under the cursor, or else the first on its line. Where there are several, offer them."""
        cursor = self.textCursor()
        on_line = (problem for problem in self._problems if problem.line == cursor.blockNumber() + 1)
        nearby = [*self._problems_at(cursor.position()), *on_line]
        fixes = next((problem.fixes for problem in nearby if problem.fixes), ())
        if len(fixes) > 1:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions([self._fix_action(menu, fix) for fix in fixes])
            menu.popup(self.viewport().mapToGlobal(self.cursorRect().bottomLeft()))
        elif fixes:
            self.apply_fix(fixes[0])
        else:
            self.hint("No quick fix on this line.")

    def _fix_action(self, menu: QMenu, fix: Fix) -> QAction:
        action = QAction(icon("auto-fix", "accent"), shortened(fix.title, _LONGEST_TITLE).replace("&", "&&"), menu)
        action.triggered.connect(lambda: self.apply_fix(fix))
        return action

    def zoom(self, points: float) -> None:
        font = QFont(self.font())
        font.setPointSizeF(min(max(font.pointSizeF() + points, _SMALLEST_POINTS), _LARGEST_POINTS))
        self.setFont(font)
        self._place_margin()

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRect]]:
        """Yield each line that is in view, with its area."""
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if area.top() > self.viewport().height():
                return
            yield block, area
            block = block.next()

    def margin_marks(self) -> dict[int, marks.Mark]:
        """Return the marks by line. An error hides a warning, and either hides that no example exercises the rule."""
        found = dict.fromkeys(self._unexercised, marks.UNEXERCISED)
        for cursor, mark in sorted(self._underlined, key=lambda underlined: underlined[1] == marks.ERROR):
            found[self.document().findBlock(cursor.selectionStart()).blockNumber() + 1] = mark
        return found

    def _covering(self, problem: Problem, *, at_least_one: bool = False) -> QTextCursor:
        shortest = 1 if at_least_one else 0
        return self._between(problem.start, max(problem.end, problem.start + shortest))

    def _between(self, start: int, end: int) -> QTextCursor:
        """Return a cursor that selects a span, cut off at the end of the text."""
        last = self.document().characterCount() - 1
        cursor = QTextCursor(self.document())
        cursor.setPosition(min(start, last))
        cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _problems_at(self, position: int) -> list[Problem]:
        return [problem for problem in self._problems if problem.start <= position <= problem.end]

    def _notice_edit(self) -> None:
        if not self._highlighter.painting:
            self._problems = ()
            self._highlighter.interrupt()
            if self._spans:
                self.mark_spans(())
            self.edited.emit()

    def _decorate(self) -> None:
        """Draw the tints and the underlines afresh."""
        selections = []
        for cursor in (self._spotlight, *self._spans):
            if not cursor.isNull():
                style = QTextCharFormat()
                style.setBackground(colour("accent_soft"))
                selections.append(_selection(cursor, style))
        for cursor, mark in self._underlined:
            style = QTextCharFormat()
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(colour(mark.tone))
            style.setBackground(colour(f"{mark.tone}_soft"))
            selections.append(_selection(cursor, style))
        self.setExtraSelections(selections)
        self._margin.update()

    def _repaint_margin(self) -> None:
        self._margin.update()

    def _place_margin(self) -> None:
        width = 32 + self.fontMetrics().horizontalAdvance("9" * max(len(str(self.blockCount())), 2))
        self.setViewportMargins(width, 0, 0, 0)
        area = self.contentsRect()
        self._margin.setGeometry(area.left(), area.top(), width, area.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_margin()

    def event(self, event: QEvent) -> bool:
        """Offer each key to the suggestions first. Tab would move the focus before `keyPressEvent` saw it."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self.suggestions.takes_key(event):
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        revision, before = self.document().revision(), self.textCursor().position()
        if (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.insertPlainText("\n")  # With Shift, Qt would put in a break that has no line number.
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)
        cursor = self.textCursor()
        typing = event.text().isprintable() or (event.key() == Qt.Key.Key_Backspace and self.suggestions.isVisible())
        if event.text() and typing and _GOES_ON.search(_before(cursor)) and not _in_word(cursor):
            self.completion_wanted.emit(False)
        elif (revision, before) != (self.document().revision(), cursor.position()):
            self.suggestions.hide()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.suggestions.hide()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(event.angleDelta().y() / 120)
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.suggestions.hide()
        super().mousePressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.suggestions.hide()
        super().focusOutEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Accept text only. A dropped file is for the window to open, and is not a name to type."""
        return source.hasText() and not any(url.isLocalFile() for url in source.urls())

    def insertFromMimeData(self, source: QMimeData) -> None:
        start = self.textCursor().selectionStart()
        self.insertPlainText(with_plain_breaks(source.text()))
        self.ensureCursorVisible()
        if all("\t" in line for line in source.text().splitlines() if line.strip()):
            self.cells_pasted.emit(start, self.textCursor().position())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            found = self._problems_at(self.cursorForPosition(event.pos()).position())
            QToolTip.showText(event.globalPos(), tip("\n".join(problem.message for problem in found)), self)
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        if not by_key and not self.textCursor().hasSelection():
            self.setTextCursor(self.cursorForPosition(event.pos()))
        self._menu_at(self.cursorRect().center() if by_key else event.pos()).popup(event.globalPos())

    def _menu_at(self, point: QPoint) -> QMenu:
        menu = self.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        first = menu.actions()[0]
        for problem in self._problems_at(self.cursorForPosition(point).position()):
            menu.insertActions(first, [self._fix_action(menu, fix) for fix in problem.fixes])
        menu.insertSeparator(first)
        for name, command in self.term_commands.items():
            menu.insertAction(first, action := menu.addAction(name))
            action.triggered.connect(lambda _=False, command=command: command())
        menu.insertSeparator(first)
        return menu


def _before(cursor: QTextCursor) -> str:
    """Return the two characters before the cursor."""
    return "".join(cursor.document().characterAt(cursor.position() - back) for back in (2, 1))


def _in_word(cursor: QTextCursor) -> bool:
    return cursor.document().characterAt(cursor.position()).isalnum()


def _selection(cursor: QTextCursor, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, style
    return selection
