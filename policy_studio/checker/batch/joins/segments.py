"""Selections, held as stretches of lists that many of them share.

The selections of a rolling total overlap, so to list each in full would take quadratic time and room. A long stretch is
therefore cut into aligned *blocks*, as in a segment tree. What is worked out for a block, be it a sum, an order or a
part in the log, then serves every selection that has it.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.frames.truths import FAILS

SMALLEST_BLOCK: Final = 32


class Group:
    """Rows of a table, in the order in which an index keeps them. Groups are told apart by identity."""

    __slots__ = ("_sorted_blocks", "rows")

    def __init__(self, rows: list[int]) -> None:
        self.rows = rows
        self._sorted_blocks: dict[tuple[int, int], list[int]] | None = None

    def sorted_rows(self, start: int, stop: int) -> list[int]:
        """Return the rows of a stretch in ascending order. Those of a block are kept."""
        if stop - start < SMALLEST_BLOCK:
            return sorted(self.rows[start:stop])
        if self._sorted_blocks is None:
            self._sorted_blocks = {}
        if (start, stop) not in self._sorted_blocks:
            self._sorted_blocks[start, stop] = sorted(self.rows[start:stop])
        return self._sorted_blocks[start, stop]


class Segment(NamedTuple):
    """A stretch of a group. It is never empty, and the condition has the same truth byte for all of its rows."""

    group: Group
    start: int
    stop: int
    truth: int

    @staticmethod
    def of(rows: list[int], truth: int) -> Segment:
        return Segment(Group(rows), 0, len(rows), truth)

    @property
    def rows(self) -> list[int]:
        return self.group.rows[self.start : self.stop]

    @property
    def is_short(self) -> bool:
        return self.stop - self.start < 2 * SMALLEST_BLOCK

    @property
    def is_block(self) -> bool:
        """Return True unless this piece of a segment is an end that fills no block."""
        return self.stop - self.start >= SMALLEST_BLOCK

    def pieces(self) -> Iterator[Segment]:
        """Yield the blocks of a long segment, and the ends that fill none. The length of a block is a power of two."""
        group, start, stop, truth = self
        while start < stop:
            length = SMALLEST_BLOCK - start % SMALLEST_BLOCK
            while length >= SMALLEST_BLOCK and start % (2 * length) == 0 and start + 2 * length <= stop:
                length *= 2
            yield Segment(group, start, min(start + length, stop), truth)
            start += length

    def halves(self) -> tuple[Segment, Segment]:
        middle = (self.start + self.stop) // 2
        return self._replace(stop=middle), self._replace(start=middle)


Segments: TypeAlias = Sequence[Segment]


def size_of(segments: Iterable[Segment]) -> int:
    return sum([stop - start for _, start, stop, _ in segments])


def rows_of(segments: Segments) -> list[int]:
    """Return the rows in no particular order."""
    return segments[0].rows if len(segments) == 1 else [row for segment in segments for row in segment.rows]


def in_order(segments: Segments) -> Iterator[int]:
    """Yield the rows in ascending order, each once. The first few of a long list come at little cost."""
    if all(segment.is_short for segment in segments):
        return iter(sorted(set(rows_of(segments))))
    pieces = chain.from_iterable(segment.pieces() for segment in segments)
    merged = heapq.merge(*(group.sorted_rows(start, stop) for group, start, stop, _ in pieces))
    return (row for row, _ in groupby(merged))


def grouped(owners: Iterable[int], rows: Iterable[int], truths: Iterable[int]) -> Iterator[tuple[int, Segment]]:
    """Yield each owner's rows as a segment for each truth, but for those where the condition fails."""
    groups: dict[tuple[int, int], list[int]] = {}
    for owner, row, truth in zip(owners, rows, truths, strict=True):
        if truth != FAILS:
            groups.setdefault((owner, truth), []).append(row)
    for (owner, truth), own in groups.items():
        yield owner, Segment(Group(own), 0, len(own), truth)
