"""Colouring the text by the roles that the parser found."""

from __future__ import annotations

import time
from array import array
from collections.abc import Iterator, Sequence
from typing import Final

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFont, QFontDatabase, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from policy_studio.gui.jobs.highlighting import LineSpans
from policy_studio.gui.theme.switching import colour, theme

_BOLD: Final = QFont.Weight.DemiBold
_USUAL: Final = QFont.Weight.Normal
# By role: colour, weight, and whether it is in italics.
_STYLES: Final = {
    "": ("text", _USUAL, False),
    "heading": ("text", QFont.Weight.Bold, False),
    "note": ("muted", _USUAL, True),
    "label": ("clash", _BOLD, False),
    "keyword": ("accent", _USUAL, False),
    "term": ("term", _USUAL, False),
    "name": ("text", _BOLD, False),
    "variable": ("text", _USUAL, True),
    "literal": ("literal", _USUAL, False),
}
_SECONDS_AT_A_TIME: Final = 0.008


def _common_prefix(one: Sequence[int], other: Sequence[int]) -> int:
    """Return the length of the prefix that two sequences share."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (left, right) in pairs if left != right), min(len(one), len(other)))


def carried_over(old: str, spans: LineSpans, new: str) -> LineSpans:
    """Return an edited line's spans, so that the words on either side keep their colours until it is read again."""
    if old == new:
        return spans
    before, after = (array("H", text.encode("utf-16-le", "surrogatepass")) for text in (old, new))
    head = _common_prefix(before, after)
    tail = _common_prefix(before[head:][::-1], after[head:][::-1])
    edit_end, shift = len(before) - tail, len(after) - len(before)
    kept = []
    for start, end, role in spans:
        if start >= edit_end:
            kept.append((start + shift, end + shift, role))
        elif start <= head and end >= edit_end:
            kept.append((start, end + shift, role))
        elif end <= head:
            kept.append((start, end, role))
    return tuple(kept)


def _format(role: str, tabular: bool) -> QTextCharFormat:
    tone, weight, italic = _STYLES[role]
    style = QTextCharFormat()
    style.setForeground(colour(tone))
    style.setFontWeight(weight)
    style.setFontItalic(italic)
    if tabular:  # A table has a fixed font, so that its columns line up.
        style.setFontFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()])
    return style


class Highlighter(QSyntaxHighlighter):
    """Colours each line.

    A line's state is the key of what was last read there, so that colours move with their lines.
    """

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.painting = False  # Qt reports a change of colour as a change of text
        self._read: dict[int, tuple[str, LineSpans]] = {}
        self._keys = 0
        self._formats: dict[bool, dict[str, QTextCharFormat]] = {}  # in a table or not, and by role
        self._pending: Iterator[None] = iter(())
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._continue)
        theme().changed.connect(self._restyle)
        self._restyle()

    def show_lines(self, lines: Sequence[LineSpans]) -> None:
        """Colour the text with these spans. A long one is coloured a little at a time, between keys."""
        self._pending = self._colour(lines)
        self._timer.start()
        self._continue()

    def interrupt(self) -> None:
        self._pending = iter(())

    def highlightBlock(self, text: str) -> None:
        key, tabular = self.currentBlockState(), text.lstrip().startswith("|")
        formats = self._formats[tabular]
        self.setFormat(0, self.currentBlock().length(), formats[""])
        if key in self._read:
            for start, end, role in carried_over(*self._read[key], text):
                self.setFormat(start, end - start, formats[role])

    def _colour(self, lines: Sequence[LineSpans]) -> Iterator[None]:
        """Colour the lines that have changed, pausing after each line."""
        block, kept = self.document().begin(), {}
        for spans in lines:
            line = block.text(), spans
            if self._read.get(block.userState()) != line:
                self._keys += 1
                self._read[self._keys] = line
                block.setUserState(self._keys)
                self.rehighlightBlock(block)
            kept[block.userState()] = line
            block = block.next()
            yield
        self._read = kept

    def _continue(self) -> None:
        """Go on colouring until the time for one turn is up."""
        deadline, self.painting = time.monotonic() + _SECONDS_AT_A_TIME, True
        try:
            if not any(time.monotonic() > deadline for _ in self._pending):
                self._timer.stop()
        finally:
            self.painting = False

    def _restyle(self) -> None:
        self._formats = {tabular: {role: _format(role, tabular) for role in _STYLES} for tabular in (False, True)}
        self.painting = True
        self.rehighlight()
        self.painting = False
