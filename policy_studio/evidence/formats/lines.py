"""The lines of a long text, of which only those near the reader are held."""

from __future__ import annotations

import io
from collections.abc import Iterator

from policy_studio.evidence import limits
from policy_studio.evidence.grids import Budget
from policy_studio.logic.errors import LimitError


class LineBuffer:
    """A window on the lines of a text. Lines count from 0, and keep their ends."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces = pieces
        self._name = name
        self._budget = Budget(name)
        self._held: list[str] = []
        self._first = 0
        self._unended = ""

    @staticmethod
    def of(whole: list[str]) -> LineBuffer:
        """Return a buffer that holds all of these lines."""
        lines = LineBuffer(iter(()), "")
        lines._held = whole
        return lines

    @property
    def count(self) -> int:
        """The number of lines that have been read so far."""
        return self._first + len(self._held)

    def move_to(self, line: int, most: int) -> list[str]:
        """Forget the lines before this one, and return up to `most` from it on. At the end there are none."""
        del self._held[: line - self._first]
        self._first = line
        if len(self._held) < most:
            self._fetch()
        return self._held[:most]

    def onward(self, line: int) -> Iterator[str]:
        """Yield the lines from this one on, without forgetting any."""
        while line < self.count or self._fetch():
            yield self._held[line - self._first]
            line += 1

    def between(self, start: int, end: int) -> list[str]:
        return self._held[start - self._first : end - self._first]

    def _fetch(self) -> bool:
        """Read further lines. Return False at the end of the text."""
        found: list[str] = []
        while not found and (piece := next(self._pieces, None)) is not None:
            # str.splitlines would also break at characters that may stand in a cell.
            found = io.StringIO(self._unended + piece, newline="").readlines()
            self._unended = "" if found[-1].endswith("\n") else found.pop()  # a line feed may follow a return
            if len(self._unended) > limits.ROW_CHARACTERS:
                raise LimitError(
                    f"{self._name}, line {self.count + len(found) + 1}: it has more than {limits.ROW_CHARACTERS:,} "
                    "characters, which is the limit. Export the table again."
                )
        if not found:
            # DOS marks the end of a file with Ctrl+Z.
            found, self._unended = list(filter(None, [self._unended.rstrip("\x1a")])), ""
        self._budget.spend(len(found), 0)
        self._held += found
        return bool(found)
