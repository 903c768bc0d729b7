"""The editor's margin: line numbers, a mark for each line that needs attention, and a bar beside a proof's lines."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Protocol

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QFont, QHelpEvent, QPainter, QPaintEvent, QTextBlock
from PySide6.QtWidgets import QPlainTextEdit, QToolTip, QWidget

from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import colour, icon


class MarkedLines(Protocol):
    """What the margin needs to know about the editor's lines."""

    proof_lines: Collection[int]

    def margin_marks(self) -> dict[int, marks.Mark]: ...

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRect]]: ...


class Margin(QWidget):
    """The strip to the left of the editor's text."""

    def __init__(self, editor: QPlainTextEdit, lines: MarkedLines) -> None:
        super().__init__(editor)
        self._editor, self._lines = editor, lines

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            line = self._editor.cursorForPosition(QPoint(0, event.y())).blockNumber() + 1
            meanings = {
                "The proof that is shown uses this sentence.": line in self._lines.proof_lines,
                "No example exercises this rule.": self._lines.margin_marks().get(line) == marks.UNEXERCISED,
            }
            QToolTip.showText(event.globalPos(), "\n".join(text for text, so in meanings.items() if so), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        marked, height = self._lines.margin_marks(), editor.fontMetrics().height()
        font = QFont(editor.font())
        font.setPointSizeF(font.pointSizeF() * 0.85)
        with QPainter(self) as painter:
            painter.setFont(font)
            for block, area in self._lines.visible_blocks():
                line = block.blockNumber() + 1
                if used := line in self._lines.proof_lines:
                    painter.fillRect(self.width() - 3, area.top(), 3, area.height(), colour("accent"))
                if mark := marked.get(line):
                    icon(mark.icon, mark.tone).paint(painter, QRect(5, area.top() + (height - 14) // 2, 14, 14))
                painter.setPen(colour("accent" if used else "muted"))
                place = QRect(0, area.top(), self.width() - 10, height)
                painter.drawText(place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(line))
