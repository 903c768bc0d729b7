"""The values of one field for many records, held compactly."""

from __future__ import annotations

import json
import operator
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise, repeat
from typing import Final, TypeAlias

from policy_studio.logic.chunked import Chunk, Chunked, held_chunks
from policy_studio.logic.values import Number, Value, simplest

# A decimal with no more digits than this can be held as a whole number of 64 bits.
PLAIN_DIGITS: Final = 18
_PLAIN_PLACES: Final = 6
_PLAIN_LINES: Final = re.compile(
    rf"(?:(?:-?+[0-9]{{1,{PLAIN_DIGITS - _PLAIN_PLACES}}}+(?:\.[0-9]{{1,{_PLAIN_PLACES}}}+)?+)?+\n)*+"
)


@dataclass(frozen=True, slots=True)
class Decimals:
    """Numbers as whole counts of 1/scale, which take little room and compare quickly."""

    counts: Sequence[int]  # A blank counts 0.
    scale: int
    blank: bytes  # It has 1 at each blank row.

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


# None is a blank. A large table's columns are chunks of these.
HeldColumn: TypeAlias = list[Value] | Decimals
Column: TypeAlias = HeldColumn | Chunked


def rows_marked(marks: bytes | bytearray, mark: int = 1) -> Iterator[int]:
    """Yield the rows at which the byte is `mark`."""
    row = marks.find(mark)
    while row >= 0:
        yield row
        row = marks.find(mark, row + 1)


def sliced(column: Column, rows: slice) -> HeldColumn:
    """Return these consecutive rows of the column, in memory."""
    if isinstance(column, Chunked):
        return _joined_in_memory([sliced(part, own) for part, own in column.covering(rows)])
    if isinstance(column, Decimals):
        return Decimals(column.counts[rows], column.scale, column.blank[rows])
    return column[rows]


def in_memory(column: Column) -> HeldColumn:
    """Return the whole column in memory."""
    return _joined_in_memory([part.fetch() for part in column.chunks]) if isinstance(column, Chunked) else column


def picked(column: Column, rows: Sequence[int], blanks: int = 0) -> Column:
    """Return a column of these rows, which are in order, and then so many blanks."""
    if isinstance(column, Chunked):
        chunks = []
        for chunk, (start, stop) in zip(column.chunks, pairwise(column.starts), strict=True):
            own_rows = rows[bisect_left(rows, start) : bisect_left(rows, stop)]
            chunks.append(_picked_later(chunk, array("q", [row - start for row in own_rows])))
        return Chunked([*chunks, Chunk(blanks, lambda: [None] * blanks)])
    if not isinstance(column, Decimals):
        return [*map(column.__getitem__, rows), *[None] * blanks]
    counts = array("q", chain(map(column.counts.__getitem__, rows), repeat(0, blanks)))
    return Decimals(counts, column.scale, bytes(map(column.blank.__getitem__, rows)) + b"\1" * blanks)


def _picked_later(part: Chunk, rows: Sequence[int]) -> Chunk:
    """Return a chunk that picks these rows when it is fetched."""
    return part if len(rows) == part.size else Chunk(len(rows), lambda: picked(part.fetch(), rows))


def joined(columns: Sequence[Column]) -> Column:
    """Return the columns end to end. The result is chunked if any of them is."""
    whole = [column for column in columns if not isinstance(column, Chunked)]
    if len(whole) == len(columns):
        return _joined_in_memory(whole)
    chunked = [column if isinstance(column, Chunked) else held_chunks([column]) for column in columns]
    return Chunked(chunk for column in chunked for chunk in column.chunks)


def _joined_in_memory(columns: Sequence[HeldColumn]) -> HeldColumn:
    if len(columns) == 1:
        return columns[0]
    numbers = [column for column in columns if isinstance(column, Decimals)]
    if len(numbers) < len(columns) or len({column.scale for column in numbers}) != 1:
        return list(chain.from_iterable(columns))
    counts = array("q")
    for column in numbers:
        counts.extend(column.counts)
    return Decimals(counts, numbers[0].scale, b"".join([column.blank for column in numbers]))


def plain_decimals(texts: Sequence[str]) -> Decimals | None:
    """Return the texts as a column, if each is blank or like 12, -12.5 or 12.50.

    Return None if any of them needs a closer look, or if all are blank.
    """
    lines = "\n".join(texts) + "\n"
    all_blank = len(lines) == len(texts)
    has_line_breaks = lines.count("\n") != len(texts)
    if all_blank or has_line_breaks or not _PLAIN_LINES.fullmatch(lines):
        return None
    any_blank = "\n\n" in lines or lines.startswith("\n")
    blank = bytes(map(operator.not_, texts)) if any_blank else bytes(len(texts))
    if "." not in lines:
        return Decimals(array("q", _whole_numbers(lines)), 1, blank)
    places = next(places for places in range(_PLAIN_PLACES, 0, -1) if re.search(rf"\.[0-9]{{{places}}}", lines))
    parts = map(str.partition, texts, repeat("."))
    return Decimals(array("q", [int(units + part.ljust(places, "0")) for units, _, part in parts]), 10**places, blank)


def _whole_numbers(lines: str) -> list[int]:
    """Return the number on each line, or 0 if it is blank. One JSON array is read faster than single numbers."""
    # One pass fills only every other line of a run of blanks.
    filled = f"\n{lines}".replace("\n\n", "\n0\n").replace("\n\n", "\n0\n")[1:-1]
    try:
        return list(json.loads("[" + filled.replace("\n", ",") + "]"))
    except ValueError:  # JSON allows no leading zeros.
        return list(map(int, filled.split("\n")))
