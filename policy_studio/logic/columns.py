"""One field of many records."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Final, TypeAlias

from policy_studio.logic.values import Number, Value, simplest

# What a plain decimal must be to be held as a whole number of 64 bits.
PLAIN_DIGITS: Final = 15


@dataclass(frozen=True, slots=True)
class Decimals:
    """Numbers as whole counts of 1/scale, which take little room and compare quickly."""

    counts: Sequence[int]  # 0 at a blank
    scale: int
    blank: bytes  # 1 at a blank

    def __len__(self) -> int:
        return len(self.blank)

    def __getitem__(self, row: int) -> Number | None:
        return None if self.blank[row] else self._number(self.counts[row])

    def __iter__(self) -> Iterator[Number | None]:
        numbers: list[Number | None] = list(self.counts)
        if self.scale > 1:
            distinct = {count: self._number(count) for count in set(self.counts)}
            numbers = list(map(distinct.__getitem__, self.counts))
        for row in rows_marked(self.blank):
            numbers[row] = None
        return iter(numbers)

    def _number(self, count: int) -> Number:
        return count if self.scale == 1 else simplest(Fraction(count, self.scale))


# None is a blank.
Column: TypeAlias = list[Value] | Decimals


def rows_marked(marks: bytes | bytearray, mark: int = 1) -> Iterator[int]:
    row = marks.find(mark)
    while row >= 0:
        yield row
        row = marks.find(mark, row + 1)


def sliced(column: Column, rows: slice) -> Column:
    if isinstance(column, Decimals):
        return Decimals(column.counts[rows], column.scale, column.blank[rows])
    return column[rows]


def picked(column: Column, rows: Sequence[int]) -> Column:
    """Row -1 gives a blank."""
    if not isinstance(column, Decimals):
        return list(map([*column, None].__getitem__, rows))
    counts, blank = array("q", column.counts) + array("q", [0]), column.blank + b"\1"
    return Decimals(array("q", map(counts.__getitem__, rows)), column.scale, bytes(map(blank.__getitem__, rows)))


def joined(first: Column, second: Column) -> Column:
    if isinstance(first, Decimals) and isinstance(second, Decimals) and first.scale == second.scale:
        return Decimals(array("q", first.counts) + array("q", second.counts), first.scale, first.blank + second.blank)
    return [*first, *second]


def plain_decimals(texts: Sequence[str]) -> Decimals | None:
    """The column, if each text is blank or like 12 or 12.5 or 12.50. None where any needs a closer look."""
    whole = "".join(texts)
    if not whole.isascii() or not whole.replace(".", "").isdigit() or max(map(len, texts)) > PLAIN_DIGITS:
        return None
    blank = bytes(map("".__eq__, texts))
    if "." not in whole:
        return Decimals(array("q", [int(text) if text else 0 for text in texts]), 1, blank)
    cents = array("q")
    for text in texts:
        units, point, part = text.partition(".")
        if point and not (units and part.isdigit() and len(part) <= 2):
            return None
        cents.append(int(units + part.ljust(2, "0")))
    return Decimals(cents, 100, blank)
