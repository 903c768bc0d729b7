"""A chart of how many decisions each sentence changes, split by how they change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from policy_studio.analysis.results import Cause, Group
from policy_studio.gui.theme.switching import colour

_MOST_BARS: Final = 5
_BAR: Final = 10
# By the answer that a decision moves to: its colour, and the words of the key.
_MOVES: Final = {
    "True": ("good", "to True"),
    "False": ("bad", "to False"),
    "Unknown": ("doubt", "to Unknown"),
    "Conflict": ("clash", "to Conflict"),
    "": ("accent", "to another value"),
}


def title_of(cause: Cause) -> str:
    """Return a cause's title on one line, and without the old words."""
    return " ".join((cause.short_title or cause.title).split())


def _by_destination(groups: Sequence[Group]) -> dict[str, int]:
    """Count the decisions by the answer that they move to, in the order of the key."""
    counts: Counter[str] = Counter()
    for group in groups:
        for after, count in group.new_answers:
            counts[after if after in _MOVES else ""] += count
    return {after: counts[after] for after in _MOVES if counts[after]}


class Bars(QWidget):
    """A bar for each cause, coloured by the answers that its decisions move to."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Chart of the changes")
        self._bars: list[tuple[str, dict[str, int]]] = []
        self._totals: dict[str, int] = {}

    def show_groups(self, groups: Sequence[Group]) -> None:
        self._bars = [(title_of(group.cause), _by_destination([group])) for group in groups[:_MOST_BARS]]
        if rest := groups[_MOST_BARS:]:
            self._bars.append((f"{len(rest):,} more", _by_destination(rest)))
        self._totals = _by_destination(groups)
        self.setAccessibleDescription(" ".join(f"{title} ({sum(parts.values()):,})" for title, parts in self._bars))
        self.setFixedHeight(len(self._bars) * self._pitch() + self.fontMetrics().height())
        self.setVisible(bool(groups))
        self.update()

    def _pitch(self) -> int:
        """Return the height of one bar with its title."""
        return self.fontMetrics().height() + _BAR + 10

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        longest = max((sum(parts.values()) for _, parts in self._bars), default=1)
        room = self.width() - metrics.horizontalAdvance(f"{longest:,}") - 12
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def block(place: QRectF, after: str) -> None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(_MOVES[after][0]))
                painter.drawRoundedRect(place, 2, 2)

            def write(left: float, top: float, text: str, tone: str) -> None:
                painter.setPen(colour(tone))
                painter.drawText(QRectF(left, top, self.width() - left, line), Qt.AlignmentFlag.AlignVCenter, text)

            for place, (title, parts) in enumerate(self._bars):
                top, left = place * self._pitch(), 0.0
                write(0, top, metrics.elidedText(title, Qt.TextElideMode.ElideRight, self.width()), "text")
                for after, count in parts.items():
                    width = max(room * count / longest, 4)
                    block(QRectF(left, top + line + 2, width - 1, _BAR), after)
                    left += width
                write(left + 5, top + line + 2 + (_BAR - line) / 2, f"{sum(parts.values()):,}", "text")
            left, top = 0, len(self._bars) * self._pitch()
            for after, count in self._totals.items():
                words = f"{count:,} {_MOVES[after][1]}"
                block(QRectF(left, top + (line - _BAR) / 2, _BAR, _BAR), after)
                write(left + _BAR + 5, top, words, "muted")
                left += metrics.horizontalAdvance(words) + _BAR + 22
