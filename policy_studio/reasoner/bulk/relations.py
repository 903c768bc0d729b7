"""Tuples of records, each record given by its row, held and joined a column at a time."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, filterfalse, repeat
from typing import TypeAlias

from policy_studio.logic.tables import RecordTable
from policy_studio.logic.values import Value

Tuples: TypeAlias = list[list[int]]  # a list for each place


def keys_of(columns: Sequence[list[int]], sizes: Sequence[int]) -> list[int]:
    """One number for each tuple."""
    keys: Iterable[int] = columns[0]
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        keys = map(operator.add, map(operator.mul, keys, repeat(size)), column)
    return columns[0] if len(columns) == 1 else list(keys)


def kept(columns: Iterable[list[int]], marks: Iterable[object]) -> Tuples:
    keeps = marks if isinstance(marks, bytes) else bytes(map(bool, marks))
    return [list(compress(column, keeps)) if 0 in keeps else column for column in columns]


class Relation:
    def __init__(self, tables: Sequence[RecordTable], columns: Tuples | None = None) -> None:
        """No tuple stands twice in the columns."""
        self.tables = tables
        self.sizes = list(map(len, tables))
        self.columns: Tuples = columns or [[] for _ in tables]
        self._met_repeats = False
        self.one_for_each = False  # tuple n is about row n, as where a field is never blank
        self.default: bool | None = None  # of the rest, where it serves as a listing
        # By the places that are looked up: where each key's tuples stand, and how many tuples that covers.
        self._indexes: dict[tuple[int, ...], tuple[dict[int, list[int]], int]] = {}

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def keys(self) -> set[int]:
        return set(keys_of(self.columns, self.sizes))

    def add(self, columns: Tuples) -> None:
        keys = keys_of(columns, self.sizes)
        if not self._met_repeats:  # many relations never do, and are spared the search for them
            self.keys.update(keys)
            self._met_repeats = len(self.keys) < len(self) + len(keys)
            if self._met_repeats:
                del self.keys
        if self._met_repeats:
            places = dict(zip(keys, range(len(keys)), strict=True))
            fresh = list(filterfalse(self.keys.__contains__, places))
            self.keys.update(fresh)
            chosen = list(map(places.__getitem__, fresh))
            columns = [list(map(column.__getitem__, chosen)) for column in columns]
        for own, column in zip(self.columns, columns, strict=True):
            own += column

    def index(self, places: tuple[int, ...]) -> dict[int, list[int]]:
        index, covered = self._indexes.get(places) or ({}, 0)
        if covered == len(self):
            return index
        keys = keys_of([self.columns[place][covered:] for place in places], [self.sizes[place] for place in places])
        for position, key in enumerate(keys, covered):
            if key in index:
                index[key].append(position)
            else:
                index[key] = [position]
        self._indexes[places] = index, len(self)
        return index

    def matches(
        self, places: tuple[int, ...], wanted: Tuples, columns: Tuples, most: int
    ) -> tuple[Tuples, Sequence[int]] | None:
        """Each row of the columns, once for every tuple of ours that has what it wants in these places, and where
        those tuples stand. None if that makes more than `most`."""
        keys = keys_of(wanted, [self.sizes[place] for place in places])
        if places == (0,) and self.one_for_each:
            return columns, keys
        found = list(map(self.index(places).get, keys))
        columns, groups = kept(columns, found), list(filter(None, found))
        counts = list(map(len, groups))
        if (total := sum(counts)) > most:
            return None
        if total > len(groups):
            columns = [list(chain.from_iterable(map(operator.mul, zip(column), counts))) for column in columns]
        return columns, list(chain.from_iterable(groups))

    # By names, for the general reasoner.

    def __contains__(self, row: Sequence[Value]) -> bool:
        key = self._key(range(len(self.tables)), row)
        return key is not None and key in self.keys

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        return self._named(range(len(self)))

    def matching(self, places: tuple[int, ...], key: Sequence[Value]) -> list[tuple[Value, ...]]:
        if not places:
            return list(self)
        number = self._key(places, key)
        return [] if number is None else list(self._named(self.index(places).get(number, ())))

    def _key(self, places: Iterable[int], names: Sequence[Value]) -> int | None:
        key = 0
        for place, name in zip(places, names, strict=True):
            if (row := self.tables[place].rows.get(name)) is None:  # type: ignore[arg-type]
                return None
            key = key * self.sizes[place] + row
        return key

    def _named(self, positions: Sequence[int]) -> Iterator[tuple[Value, ...]]:
        pairs = zip(self.tables, self.columns, strict=True)
        return zip(
            *(map(table.names.__getitem__, map(rows.__getitem__, positions)) for table, rows in pairs), strict=True
        )
