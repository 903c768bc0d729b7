"""Tuples of records, each record given by its row, and joined a page of columns at a time.

No large hash table holds them. They are grouped in a list, by their row in one place, so that the memory which a page
touches does not grow with the relation.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat
from typing import Any, Final, TypeAlias

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.values import Value

Tuples: TypeAlias = list[list[int]]  # a list for each place
Places: TypeAlias = tuple[int, ...]
# Tuples that agree in some places, each as one number for its other places.
Group: TypeAlias = Collection[int]
Masks: TypeAlias = Mapping[int, bytes]  # by place: 1 at each row that may stand there

PAGE: Final = 2_048
_LONGEST_SCANNED: Final = 32
_NO_OTHER_PLACE: Final = (0,)


def kept(columns: Iterable[list[int]], marks: bytes) -> Tuples:
    return [list(compress(column, marks)) for column in columns] if 0 in marks else list(columns)


def spread(columns: Iterable[Iterable[int]], groups: Sequence[Group]) -> Tuples:
    """Each row, once for every member of its group."""
    return [[row for row, group in zip(column, groups, strict=True) for _ in group] for column in columns]


def marked(column: Iterable[int], mask: bytes) -> bytes:
    return bytes([mask[row] for row in column])


class _Sparse(dict[int, Group]):
    def __missing__(self, key: int) -> Group:
        return ()


class Relation(ABC):
    def __init__(self, tables: Sequence[RecordTable], count: int = 0) -> None:
        self.tables = tables
        self.sizes = list(map(len, tables))
        self.places = tuple(range(len(tables)))
        self._count = count
        self._indexes: dict[Places, Any] = {}

    def __len__(self) -> int:
        return self._count

    @abstractmethod
    def pages(self, masks: Masks) -> Iterator[Tuples]: ...

    @abstractmethod
    def holds(self, columns: Tuples) -> bytes: ...

    def matches(self, places: Places, wanted: Tuples, columns: Tuples, most: int) -> tuple[Tuples, Tuples] | None:
        """Each row of the columns, once for every tuple of ours that has what it wants in these places, and the other
        places of those tuples. None if that makes more than `most`."""
        index = self.index(places)
        groups = [index[key] for key in self._encoded(places, wanted, len((wanted or columns)[0]))]
        if sum(map(len, groups)) > most:
            return None
        return spread(columns, groups), self._decoded(self._others(places), list(chain.from_iterable(groups)))

    def index(self, places: Places) -> Sequence[Group]:
        """By the number for these places."""
        if places not in self._indexes:
            index = [()] * self.sizes[places[0]] if len(places) == 1 else _Sparse()
            for page in self.pages({}):
                self._file(index, places, page)
            self._indexes[places] = index
        return self._indexes[places]  # type: ignore[no-any-return]

    def _file(self, index: Any, places: Places, columns: Tuples) -> None:
        for key, code in zip(*self._split(places, columns), strict=True):
            if group := index[key]:
                group.append(code)
            else:
                index[key] = [code]

    def _others(self, places: Places) -> Places:
        return tuple([place for place in self.places if place not in places])

    def _split(self, places: Places, columns: Tuples) -> Tuples:
        """For each tuple, its number for these places, and its number for the others."""
        halves = places, self._others(places)
        return [self._encoded(half, [columns[place] for place in half], len(columns[0])) for half in halves]

    def _encoded(self, places: Places, columns: Tuples, count: int) -> list[int]:
        codes = columns[0] if places else [0] * count
        for place, column in zip(places[1:], columns[1:], strict=True):
            codes = list(map(operator.add, map(operator.mul, codes, repeat(self.sizes[place])), column))
        return codes

    def _decoded(self, places: Places, codes: list[int]) -> Tuples:
        columns = []
        for place in reversed(places[1:]):
            size = self.sizes[place]
            columns.append([code % size for code in codes])
            codes = [code // size for code in codes]
        return [codes, *reversed(columns)] if places else []


class Reference(Relation):
    """A field that names a record: each subject, with its one target or with none."""

    def __init__(self, tables: Sequence[RecordTable], targets: list[int], given: bytes) -> None:
        super().__init__(tables, given.count(1))
        self._targets, self._given = targets, given

    def pages(self, masks: Masks) -> Iterator[Tuples]:
        for start in range(0, self.sizes[0], PAGE):
            rows = slice(start, start + PAGE)
            marks = self._given[rows]
            if 0 in masks:
                marks = both(marks, masks[0][rows])
            page = [
                list(compress(range(start, start + PAGE), marks)),
                list(compress(self._targets[rows], marks)),
            ]
            yield kept(page, marked(page[1], masks[1])) if 1 in masks else page

    def holds(self, columns: Tuples) -> bytes:
        return bytes(map(operator.eq, map(self._targets.__getitem__, columns[0]), columns[1]))

    def matches(self, places: Places, wanted: Tuples, columns: Tuples, most: int) -> tuple[Tuples, Tuples] | None:
        if places != (0,):
            return super().matches(places, wanted, columns, most)
        subjects, targets = wanted[0], self._targets
        if len(self) < len(targets):
            subjects, *columns = kept([subjects, *columns], marked(subjects, self._given))
        return None if len(subjects) > most else (columns, [[targets[row] for row in subjects]])


class Derived(Relation):
    """What rules conclude. It also serves the general reasoner as a listing."""

    def __init__(self, tables: Sequence[RecordTable], home: int = 0) -> None:
        super().__init__(tables)
        self.home = home
        # A group is a tuple while it is only read. It is a dict to be searched: half the size of a set, and of no
        # interest to the cycle collector.
        self.groups: list[Any] = [()] * self.sizes[home]
        self.default: bool | None = None  # of the rest
        self._has_long_tuples = False

    def add(self, columns: Tuples) -> Tuples:
        """Returns those that are new."""
        groups, rows, codes = self.groups, [], []
        if len(columns) == 1:
            for row in columns[0]:
                if not groups[row]:
                    groups[row] = _NO_OTHER_PLACE
                    rows.append(row)
            fresh = [rows]
        else:
            for row, code in zip(*self._split((self.home,), columns), strict=True):
                if not (group := groups[row]):
                    groups[row] = (code,)
                else:
                    if type(group) is tuple:
                        group = groups[row] = dict.fromkeys(group)
                    if code in group:
                        continue
                    group[code] = None
                rows.append(row)
                codes.append(code)
            fresh = self._whole(rows, codes)
        self._count += len(rows)
        for places, index in self._indexes.items():
            self._file(index, places, fresh)
        return fresh

    def regroup(self, groups: list[Any]) -> None:
        """Hold these in place of what it did."""
        self.groups, self._count, self._indexes, self._has_long_tuples = groups, sum(map(len, groups)), {}, True

    def copy(self) -> Derived:
        other = Derived(self.tables, self.home)
        other.regroup(list(map(tuple, self.groups)))
        return other

    def tuples_at(self, rows: Sequence[int]) -> Tuples:
        return self._flattened(rows, list(map(self.groups.__getitem__, rows)))

    def _flattened(self, rows: Sequence[int], groups: Sequence[Group]) -> Tuples:
        return self._whole(spread([rows], groups)[0], list(chain.from_iterable(groups)))

    def pages(self, masks: Masks) -> Iterator[Tuples]:
        others = {place: mask for place, mask in masks.items() if place != self.home}
        rows: Iterable[int] = range(len(self.groups))
        if self.home in masks:
            rows = compress(rows, masks[self.home])
        if others and len(self.places) == 2:
            yield from self._pages_among(rows, others[1 - self.home])
            return
        for batch in self._batches(rows):
            page = self.tuples_at(batch)
            for place, mask in others.items():
                page = kept(page, marked(page[place], mask))
            yield page

    def _pages_among(self, rows: Iterable[int], mask: bytes) -> Iterator[Tuples]:
        """Pairs that do not pass are never spread into columns."""
        passing = set(compress(range(len(mask)), mask)).intersection
        for batch in self._batches(rows):
            yield self._flattened(batch, list(map(passing, map(self.groups.__getitem__, batch))))

    def _batches(self, rows: Iterable[int]) -> Iterator[list[int]]:
        """Of the rows that have tuples, as many as make about a page."""
        groups, batch, room = self.groups, [], PAGE
        for row in rows:
            if group := groups[row]:
                batch.append(row)
                if (room := room - len(group)) <= 0:
                    yield batch
                    batch, room = [], PAGE
        if batch:
            yield batch

    def holds(self, columns: Tuples) -> bytes:
        if self._has_long_tuples:
            self._has_long_tuples = False
            self.groups[:] = [dict.fromkeys(it) if len(it) > _LONGEST_SCANNED else it for it in self.groups]
        rows, codes = self._split((self.home,), columns)
        return bytes(map(operator.contains, map(self.groups.__getitem__, rows), codes))

    def index(self, places: Places) -> Sequence[Group]:
        if places == (self.home,):
            return self.groups
        if len(self.places) == 2 and len(places) == 1 and places not in self._indexes:
            self._indexes[places] = _turned_round(self.groups, self.sizes[places[0]])
        return super().index(places)

    def _whole(self, rows: list[int], codes: list[int]) -> Tuples:
        columns = self._decoded(self._others((self.home,)), codes)
        columns.insert(self.home, rows)
        return columns

    # By names, for the general reasoner.

    def __contains__(self, row: Sequence[Value]) -> bool:
        home = code = 0
        for place, name in enumerate(row):
            if (at := self.tables[place].rows.get(name)) is None:  # type: ignore[arg-type]
                return False
            home, code = (at, code) if place == self.home else (home, code * self.sizes[place] + at)
        if type(group := self.groups[home]) is tuple and len(group) > _LONGEST_SCANNED:
            group = self.groups[home] = dict.fromkeys(group)
        return code in group

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        return chain.from_iterable(map(self._named, self.pages({})))

    def matching(self, places: Places, key: Sequence[Value]) -> list[tuple[Value, ...]]:
        """In the order of the tables' rows."""
        if (wanted := self._rows_of(places, key)) is None:
            return []
        if places == self.places:
            return [tuple(key)] if key in self else []
        codes = sorted(self.index(places)[self._encoded(places, wanted, 1)[0]])
        columns = self._decoded(self._others(places), codes)
        for place, row in zip(places, wanted, strict=True):
            columns.insert(place, row * len(codes))
        return list(self._named(columns))

    def _rows_of(self, places: Places, names: Sequence[Any]) -> Tuples | None:
        rows: list[Any] = [self.tables[place].rows.get(name) for place, name in zip(places, names, strict=True)]
        return None if None in rows else [[row] for row in rows]

    def _named(self, columns: Tuples) -> Iterator[tuple[Value, ...]]:
        pairs = zip(self.tables, columns, strict=True)
        return zip(*(map(table.names.__getitem__, rows) for table, rows in pairs), strict=True)


def _turned_round(groups: Sequence[Group], size: int) -> list[list[int]]:
    """Pairs, grouped by their other place."""
    with collector_paused():
        turned: list[list[int]] = [[] for _ in range(size)]
        for row, group in enumerate(groups):
            for other in group:
                turned[other].append(row)
    return turned


def both(first: bytes, second: bytes) -> bytes:
    """Where two masks agree on 1."""
    return (int.from_bytes(first) & int.from_bytes(second)).to_bytes(len(first))
