"""Tuples of records, each record given by its row, and joined a batch of columns at a time.

No large hash table holds them. They are grouped in a list, by their row in one position, so that the memory which a
batch touches does not grow with the relation.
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

Tuples: TypeAlias = list[list[int]]  # It has a list of rows for each argument position.
Positions: TypeAlias = tuple[int, ...]
# A group has the tuples that agree in some positions, each as one number that encodes its other positions.
Group: TypeAlias = Collection[int]
Masks: TypeAlias = Mapping[int, bytes]  # By position, it has 1 at each row that may stand there.

BATCH_ROWS: Final = 2_048
_LONGEST_SCANNED: Final = 32
_NO_OTHER_POSITION: Final = (0,)


def kept(columns: Iterable[list[int]], marks: bytes) -> Tuples:
    """Return the tuples whose marks are not 0."""
    return [list(compress(column, marks)) for column in columns] if 0 in marks else list(columns)


def spread(columns: Iterable[Iterable[int]], groups: Sequence[Group]) -> Tuples:
    """Return the columns with each row repeated once for every member of its group."""
    return [[row for row, group in zip(column, groups, strict=True) for _ in group] for column in columns]


def marked(column: Iterable[int], mask: bytes) -> bytes:
    """Return the mask's mark for each row in the column."""
    return bytes([mask[row] for row in column])


class _Sparse(dict[int, Group]):
    """An index in which a key that is absent has an empty group."""

    def __missing__(self, key: int) -> Group:
        return ()


class Relation(ABC):
    """A set of tuples of rows, with a table for each argument position."""

    def __init__(self, tables: Sequence[RecordTable], count: int = 0) -> None:
        self.tables = tables
        self.sizes = list(map(len, tables))
        self.positions = tuple(range(len(tables)))
        self._count = count
        self._indexes: dict[Positions, Any] = {}

    def __len__(self) -> int:
        return self._count

    @abstractmethod
    def batches(self, masks: Masks) -> Iterator[Tuples]:
        """Yield the tuples that pass the masks, a batch at a time."""

    @abstractmethod
    def holds(self, columns: Tuples) -> bytes:
        """Return a mask of those of the tuples that are in the relation."""

    def matches(self, positions: Positions, wanted: Tuples, columns: Tuples, most: int) -> tuple[Tuples, Tuples] | None:
        """Join the columns with our tuples that have the wanted rows in these positions.

        Return the columns, with each row once for every match, and the other positions of the matches. Return None if
        that makes more than `most`.
        """
        index = self.index(positions)
        count = len(wanted[0]) if wanted else len(columns[0])
        groups = [index[key] for key in self._encoded(positions, wanted, count)]
        if sum(map(len, groups)) > most:
            return None
        return spread(columns, groups), self._decoded(self._others(positions), list(chain.from_iterable(groups)))

    def index(self, positions: Positions) -> Sequence[Group]:
        """Return the groups of tuples, by the number that encodes these positions."""
        if positions not in self._indexes:
            index = [()] * self.sizes[positions[0]] if len(positions) == 1 else _Sparse()
            for batch in self.batches({}):
                self._file(index, positions, batch)
            self._indexes[positions] = index
        return self._indexes[positions]  # type: ignore[no-any-return]

    def _file(self, index: Any, positions: Positions, columns: Tuples) -> None:
        for key, code in zip(*self._split(positions, columns), strict=True):
            if group := index[key]:
                group.append(code)
            else:
                index[key] = [code]

    def _others(self, positions: Positions) -> Positions:
        return tuple([position for position in self.positions if position not in positions])

    def _split(self, positions: Positions, columns: Tuples) -> Tuples:
        """Return, for each tuple, the number that encodes these positions and the one that encodes the others."""
        halves = positions, self._others(positions)
        return [self._encoded(half, [columns[position] for position in half], len(columns[0])) for half in halves]

    def _encoded(self, positions: Positions, columns: Tuples, count: int) -> list[int]:
        """Return one number for each tuple, whose digits are its rows, with the tables' sizes as their bases."""
        codes = columns[0] if positions else [0] * count
        for position, column in zip(positions[1:], columns[1:], strict=True):
            codes = list(map(operator.add, map(operator.mul, codes, repeat(self.sizes[position])), column))
        return codes

    def _decoded(self, positions: Positions, codes: list[int]) -> Tuples:
        """Return the columns that `_encoded` made these numbers from."""
        columns = []
        for position in reversed(positions[1:]):
            size = self.sizes[position]
            columns.append([code % size for code in codes])
            codes = [code // size for code in codes]
        return [codes, *reversed(columns)] if positions else []


class ReferenceRelation(Relation):
    """A field that names a record: each subject, with its one target or with none."""

    def __init__(self, tables: Sequence[RecordTable], targets: list[int], given: bytes) -> None:
        super().__init__(tables, given.count(1))
        self._targets, self._given = targets, given

    def batches(self, masks: Masks) -> Iterator[Tuples]:
        for start in range(0, self.sizes[0], BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            marks = self._given[rows]
            if 0 in masks:
                marks = both(marks, masks[0][rows])
            batch = [
                list(compress(range(start, start + BATCH_ROWS), marks)),
                list(compress(self._targets[rows], marks)),
            ]
            yield kept(batch, marked(batch[1], masks[1])) if 1 in masks else batch

    def holds(self, columns: Tuples) -> bytes:
        return bytes(map(operator.eq, map(self._targets.__getitem__, columns[0]), columns[1]))

    def matches(self, positions: Positions, wanted: Tuples, columns: Tuples, most: int) -> tuple[Tuples, Tuples] | None:
        if positions != (0,):
            return super().matches(positions, wanted, columns, most)
        subjects, targets = wanted[0], self._targets
        if len(self) < len(targets):
            subjects, *columns = kept([subjects, *columns], marked(subjects, self._given))
        return None if len(subjects) > most else (columns, [[targets[row] for row in subjects]])


class DerivedRelation(Relation):
    """Tuples that can be added to, grouped by their row in the key position. It also serves as a grounding."""

    def __init__(self, tables: Sequence[RecordTable], key_position: int = 0) -> None:
        super().__init__(tables)
        self.key_position = key_position
        # A group is a tuple while it is only read. It is a dict to be searched: half the size of a set, and of no
        # interest to the cycle collector.
        self.groups: list[Any] = [()] * self.sizes[key_position]
        self.default: bool | None = None  # This is the outcome of the tuples that it lacks.
        self._has_long_tuples = False

    def add(self, columns: Tuples) -> Tuples:
        """Add the tuples, and return those that are new."""
        groups, rows, codes = self.groups, [], []
        if len(columns) == 1:
            for row in columns[0]:
                if not groups[row]:
                    groups[row] = _NO_OTHER_POSITION
                    rows.append(row)
            fresh = [rows]
        else:
            for row, code in zip(*self._split((self.key_position,), columns), strict=True):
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
        for positions, index in self._indexes.items():
            self._file(index, positions, fresh)
        return fresh

    def regroup(self, groups: list[Any]) -> None:
        """Hold these groups in place of the present ones."""
        self.groups, self._count, self._indexes, self._has_long_tuples = groups, sum(map(len, groups)), {}, True

    def copy(self) -> DerivedRelation:
        other = DerivedRelation(self.tables, self.key_position)
        other.regroup(list(map(tuple, self.groups)))
        return other

    def tuples_at(self, rows: Sequence[int]) -> Tuples:
        """Return the tuples that have these rows in the key position."""
        return self._flattened(rows, list(map(self.groups.__getitem__, rows)))

    def _flattened(self, rows: Sequence[int], groups: Sequence[Group]) -> Tuples:
        return self._whole(spread([rows], groups)[0], list(chain.from_iterable(groups)))

    def batches(self, masks: Masks) -> Iterator[Tuples]:
        others = {position: mask for position, mask in masks.items() if position != self.key_position}
        rows: Iterable[int] = range(len(self.groups))
        if self.key_position in masks:
            rows = compress(rows, masks[self.key_position])
        if others and len(self.positions) == 2:
            yield from self._batches_among(rows, others[1 - self.key_position])
            return
        for keys in self._row_batches(rows):
            batch = self.tuples_at(keys)
            for position, mask in others.items():
                batch = kept(batch, marked(batch[position], mask))
            yield batch

    def _batches_among(self, rows: Iterable[int], mask: bytes) -> Iterator[Tuples]:
        """Yield the pairs whose other row passes the mask. The rest are never spread into columns."""
        passing = set(compress(range(len(mask)), mask)).intersection
        for keys in self._row_batches(rows):
            yield self._flattened(keys, list(map(passing, map(self.groups.__getitem__, keys))))

    def _row_batches(self, rows: Iterable[int]) -> Iterator[list[int]]:
        """Yield the rows that have tuples, as many at a time as make about a batch."""
        groups, keys, room = self.groups, [], BATCH_ROWS
        for row in rows:
            if group := groups[row]:
                keys.append(row)
                room -= len(group)
                if room <= 0:
                    yield keys
                    keys, room = [], BATCH_ROWS
        if keys:
            yield keys

    def holds(self, columns: Tuples) -> bytes:
        if self._has_long_tuples:
            self._has_long_tuples = False
            self.groups[:] = [dict.fromkeys(it) if len(it) > _LONGEST_SCANNED else it for it in self.groups]
        rows, codes = self._split((self.key_position,), columns)
        return bytes(map(operator.contains, map(self.groups.__getitem__, rows), codes))

    def index(self, positions: Positions) -> Sequence[Group]:
        if positions == (self.key_position,):
            return self.groups
        if len(self.positions) == 2 and len(positions) == 1 and positions not in self._indexes:
            self._indexes[positions] = _turned_round(self.groups, self.sizes[positions[0]])
        return super().index(positions)

    def _whole(self, rows: list[int], codes: list[int]) -> Tuples:
        """Return the tuples that have these rows in the key position, and these codes for the others."""
        columns = self._decoded(self._others((self.key_position,)), codes)
        columns.insert(self.key_position, rows)
        return columns

    # The methods below go by names, so that it can serve as a grounding.

    def __contains__(self, row: Sequence[Value]) -> bool:
        key = code = 0
        for position, name in enumerate(row):
            if (at := self.tables[position].rows.get(name)) is None:  # type: ignore[arg-type]
                return False
            if position == self.key_position:
                key = at
            else:
                code = code * self.sizes[position] + at
        if type(group := self.groups[key]) is tuple and len(group) > _LONGEST_SCANNED:
            group = self.groups[key] = dict.fromkeys(group)
        return code in group

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        return chain.from_iterable(map(self._named, self.batches({})))

    def matching(self, positions: Positions, key: Sequence[Value]) -> list[tuple[Value, ...]]:
        """Return the tuples that have the key's names in these positions, in the order of the tables' rows."""
        if (wanted := self._rows_of(positions, key)) is None:
            return []
        if positions == self.positions:
            return [tuple(key)] if key in self else []
        codes = sorted(self.index(positions)[self._encoded(positions, wanted, 1)[0]])
        columns = self._decoded(self._others(positions), codes)
        for position, row in zip(positions, wanted, strict=True):
            columns.insert(position, row * len(codes))
        return list(self._named(columns))

    def _rows_of(self, positions: Positions, names: Sequence[Any]) -> Tuples | None:
        rows: list[Any] = [
            self.tables[position].rows.get(name) for position, name in zip(positions, names, strict=True)
        ]
        return None if None in rows else [[row] for row in rows]

    def _named(self, columns: Tuples) -> Iterator[tuple[Value, ...]]:
        pairs = zip(self.tables, columns, strict=True)
        return zip(*(map(table.names.__getitem__, rows) for table, rows in pairs), strict=True)


def _turned_round(groups: Sequence[Group], size: int) -> list[list[int]]:
    """Return the same pairs, grouped by their other position."""
    with collector_paused():
        turned: list[list[int]] = [[] for _ in range(size)]
        for row, group in enumerate(groups):
            for other in group:
                turned[other].append(row)
    return turned


def both(first: bytes, second: bytes) -> bytes:
    """Return a mask with 1 where both masks have it. Whole masks are combined at once, as two very long numbers."""
    return (int.from_bytes(first) & int.from_bytes(second)).to_bytes(len(first))
