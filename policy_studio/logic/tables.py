"""The records of one kind, held column by column, so that a million of them stay small and are read at once."""

from __future__ import annotations

from array import array
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

from policy_studio.logic.chunked import Chunked
from policy_studio.logic.field_columns import Column, in_memory, picked, sliced
from policy_studio.logic.records import Fact, Record, Source
from policy_studio.logic.values import Value


class Field(NamedTuple):
    """The column of one predicate."""

    cells: Column
    optional: bool  # If so, a blank states that there is none.


@dataclass(frozen=True, eq=False)
class RecordTable(Mapping[str, Record]):
    """The records of one kind by name, each with a row.

    A record that is anything but the cells of one row of a file stands `apart`, whole.
    """

    kind: str
    names: Sequence[str]
    apart: Mapping[str, Record]
    fields: Mapping[str, Field] = field(default_factory=dict)  # The keys are predicates.
    files: Sequence[str] = ()  # With `numbers`, this tells where each row was read.
    numbers: Sequence[int] = ()
    complete: frozenset[str] = frozenset()  # All records that are not apart share this and `unreadable`.
    unreadable: frozenset[str] = frozenset()

    @cached_property
    def rows(self) -> Mapping[str, int]:
        """Return the row of each name."""
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __getitem__(self, name: str) -> Record:
        if name in self.apart:
            return self.apart[name]
        row = self.rows[name]
        source = Source(self.files[row], "row", self.numbers[row])
        return Record(self.kind, name, facts_in(self.fields, row, name, source), source, self.complete, self.unreadable)

    def cell(self, predicate: str, name: Value) -> tuple[Value, ...]:
        """Return the outcome that the predicate's column gives the record, or an empty tuple if it gives none."""
        row = None if name in self.apart else self.rows.get(name)  # type: ignore[arg-type]
        if row is None:
            return ()
        cells, optional = self.fields[predicate]
        value = cells[row]
        return (value,) if value is not None or optional else ()

    def marks(self, name: Value) -> Record | RecordTable | None:
        """Return whichever holds the record's `complete` and `unreadable`, or None if there is no such record."""
        if name in self.apart:
            return self.apart[name]  # type: ignore[index]
        return self if name in self.rows else None

    def changed(self, **changes: Any) -> RecordTable:
        """Return a copy with these changes. They must leave the names alone, since their index is kept."""
        table = replace(self, **changes)
        table.__dict__["rows"] = self.rows
        return table

    def partition(self, rows: Sequence[int]) -> RecordTable:
        """Return a partition with just these rows, which are in order, held in memory."""
        if len(rows) == len(self) and not self.is_streamed:
            return self
        if rows and rows[-1] - rows[0] + 1 == len(rows):
            span = slice(rows[0], rows[-1] + 1)
            fields = {key: Field(sliced(cells, span), optional) for key, (cells, optional) in self.fields.items()}
            part = replace(self, names=self.names[span], files=self.files[span], numbers=self.numbers[span])
        else:
            part = self.picked(rows)
            fields = {key: Field(in_memory(cells), optional) for key, (cells, optional) in part.fields.items()}
        names = filter(self.apart.__contains__, part.names) if self.apart else ()
        return replace(part, fields=fields, apart={name: self.apart[name] for name in names})

    def picked(self, rows: Sequence[int], others: Sequence[str] = ()) -> RecordTable:
        """Return a table of these rows, which are in order, and then a blank row for each of the other names."""
        names, blanks = [*map(self.names.__getitem__, rows), *others], len(others)
        fields = {key: Field(picked(cells, rows, blanks), optional) for key, (cells, optional) in self.fields.items()}
        if len(self.files) < len(self):  # All the records stand apart.
            return replace(self, names=names, fields=fields)
        files = [*map(self.files.__getitem__, rows), *[""] * blanks]
        numbers = array("q", chain(map(self.numbers.__getitem__, rows), repeat(0, blanks)))
        return replace(self, names=names, fields=fields, files=files, numbers=numbers)

    @property
    def is_streamed(self) -> bool:
        """Return True if its columns are not in memory, so that it is best read a partition at a time."""
        return any(isinstance(cells, Chunked) for cells, _ in self.fields.values())


def facts_in(fields: Mapping[str, Field], row: int, name: str, source: Source) -> tuple[Fact, ...]:
    """Return the facts that one row's cells state of its record."""
    cells = ((key, column[row], optional) for key, (column, optional) in fields.items())
    return tuple([Fact(key, (name,), value, source) for key, value, optional in cells if optional or value is not None])


def as_table(kind: str, records: Mapping[str, Record]) -> RecordTable:
    """Return the records as a table. A few changed records may be chained before a table, which keeps its columns."""
    if isinstance(records, RecordTable):
        return records
    if isinstance(records, ChainMap) and isinstance(table := records.maps[-1], RecordTable):
        changed = dict(ChainMap(*records.maps[:-1]))
        if all(name in table for name in changed):
            return table.changed(apart={**table.apart, **changed})
    return RecordTable(kind, list(records), records)
