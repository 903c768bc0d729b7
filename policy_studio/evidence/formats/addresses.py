"""Cell addresses in the A1 notation. Rows count from 1, as a spreadsheet shows them, and columns from 0."""

from __future__ import annotations

import re
from functools import cache
from typing import Final, NamedTuple

DIGITS: Final = "0123456789"


class Area(NamedTuple):
    """A rectangle of cells, with both ends included."""

    top: int
    bottom: int
    left: int
    right: int

    def has_row(self, row: int) -> bool:
        return self.top <= row <= self.bottom

    def has_column(self, column: int) -> bool:
        return self.left <= column <= self.right


@cache
def column_index(letters: str) -> int:
    """Return the index of a column from its letters: 0 for A, and 26 for AA."""
    if not re.fullmatch("[A-Z]{1,3}", letters := letters.replace("$", "").upper()):
        raise ValueError("a cell has no address")
    return sum((ord(letter) - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters))) - 1


def area(reference: str) -> Area:
    """Return the area of a reference such as `B2:D9` or `B2`."""
    first, _, last = reference.partition(":")
    (top, left), (bottom, right) = _place(first), _place(last or first)
    return Area(top, bottom, left, right)


def _place(address: str) -> tuple[int, int]:
    letters = address.rstrip(DIGITS)
    return int(address[len(letters) :]), column_index(letters)
