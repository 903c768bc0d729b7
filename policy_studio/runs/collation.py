"""Putting the results of a run's partitions back in the order of its decisions."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from policy_studio.evidence.spill import SpillStore

BLOCK_SUBJECTS: Final = 10_000  # A block's decisions are logged in one transaction.
_ITEM_BYTES: Final = 60  # An item of a column takes about this much memory.

Subject = TypeVar("Subject")
Columns: TypeAlias = Sequence[Sequence[Any]]


class Results(NamedTuple):
    """What a partition found for one group of outcomes. Each column has an item for each subject."""

    group: int
    places: Sequence[int]  # of the subjects in the run's order, ascending
    columns: Columns


class Collation:
    """Takes results in any order, and gives them back in blocks. Those of a large run wait in a temporary file."""

    def __init__(self) -> None:
        self._store = SpillStore()
        self._pieces: dict[tuple[int, int], list[Callable[[], Columns]]] = defaultdict(list)  # by group and block

    def add(self, results: Results) -> None:
        group, places, columns = results
        start = 0
        while start < len(places):
            block = places[start] // BLOCK_SUBJECTS
            end = bisect_left(places, (block + 1) * BLOCK_SUBJECTS)
            piece = [column[start:end] for column in (places, *columns)]
            self._pieces[group, block].append(self._store.keep(piece, _ITEM_BYTES * len(piece) * (end - start)))
            start = end

    def blocks(self) -> Iterator[tuple[int, Columns]]:
        """Yield the number of each block's group, with the columns of its subjects in order."""
        for (group, _), pieces in sorted(self._pieces.items()):
            yield group, _merged([fetch() for fetch in pieces])


def in_blocks(subjects: Sequence[Subject]) -> Iterator[Sequence[Subject]]:
    """Cut subjects that are already in order into blocks."""
    return (subjects[start : start + BLOCK_SUBJECTS] for start in range(0, len(subjects), BLOCK_SUBJECTS))


def _merged(pieces: Sequence[Columns]) -> Columns:
    """Merge pieces by their first column, and leave that out."""
    if len(pieces) == 1:
        return pieces[0][1:]
    places, *columns = (list(chain.from_iterable(parts)) for parts in zip(*pieces, strict=True))
    order = sorted(range(len(places)), key=places.__getitem__)
    return [list(map(column.__getitem__, order)) for column in columns]
