"""The records of one kind, held column by column, so that a million of them stay small and are read at once."""

from __future__ import annotations

from array import array
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from policy_studio.logic.chunked import Stretches
from policy_studio.logic.field_columns import Column, picked, sliced
from policy_studio.logic.records import Fact, Record, Source
from policy_studio.logic.values import Value


class Field(NamedTuple):
    cells: Column
    optional: bool  # so a blank is the fact that there is none


@dataclass(frozen=True, eq=False)
class RecordTable(Mapping[str, Record]):
    """Each name has a row. A record that is anything but the cells of one row of a file stands `apart`, whole."""

    kind: str
    names: Sequence[str]
    apart: Mapping[str, Record]
    fields: Mapping[str, Field] = field(default_factory=dict)  # by predicate
    files: Sequence[str] = ()  # with `numbers`, where each row was read
    numbers: Sequence[int] = ()
    complete: frozenset[str] = frozenset()  # these two are the same for all the records that are not apart
    unreadable: frozenset[str] = frozenset()

    @cached_property
    def rows(self) -> Mapping[str, int]:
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
        """The outcome that its column gives the record, if any."""
        row = None if name in self.apart else self.rows.get(name)  # type: ignore[arg-type]
        if row is None:
            return ()
        cells, optional = self.fields[predicate]
        return (value,) if (value := cells[row]) is not None or optional else ()

    def marks(self, name: Value) -> Record | RecordTable | None:
        """What holds the record's `complete` and `unreadable`."""
        return self.apart.get(name) or (self if name in self.rows else None)  # type: ignore[arg-type]

    def changed(self, **changes: Any) -> RecordTable:
        """With the same names, so their index is kept."""
        table = replace(self, **changes)
        table.__dict__["rows"] = self.rows
        return table

    def page(self, rows: Sequence[int]) -> RecordTable:
        """The rows are in order."""
        stretch = slice(rows[0], rows[-1] + 1)
        part = replace(
            self,
            names=self.names[stretch],
            fields={key: Field(sliced(cells, stretch), optional) for key, (cells, optional) in self.fields.items()},
            files=self.files[stretch],
            numbers=self.numbers[stretch],
        )
        if len(part) > len(rows):
            part = part.picked([row - rows[0] for row in rows])
        names = filter(self.apart.__contains__, part.names) if self.apart else ()
        return replace(part, apart={name: self.apart[name] for name in names})

    def picked(self, rows: Sequence[int], others: Sequence[str] = ()) -> RecordTable:
        """These rows, which are in order, and then a blank one for each of the other names."""
        names, blanks = [*map(self.names.__getitem__, rows), *others], len(others)
        fields = {key: Field(picked(cells, rows, blanks), optional) for key, (cells, optional) in self.fields.items()}
        if len(self.files) < len(self):  # all stand apart
            return replace(self, names=names, fields=fields)
        files = [*map(self.files.__getitem__, rows), *[""] * blanks]
        numbers = array("q", chain(map(self.numbers.__getitem__, rows), bytes(blanks)))
        return replace(self, names=names, fields=fields, files=files, numbers=numbers)

    @property
    def is_streamed(self) -> bool:
        """Its columns are not in memory, so it is best read by pages."""
        return any(isinstance(cells, Stretches) for cells, _ in self.fields.values())


def facts_in(fields: Mapping[str, Field], row: int, name: str, source: Source) -> tuple[Fact, ...]:
    cells = ((key, column[row], optional) for key, (column, optional) in fields.items())
    return tuple([Fact(key, (name,), value, source) for key, value, optional in cells if optional or value is not None])


def as_table(kind: str, records: Mapping[str, Record]) -> RecordTable:
    """A few changed records may be chained before a table, which keeps its columns."""
    if isinstance(records, RecordTable):
        return records
    if isinstance(records, ChainMap) and isinstance(table := records.maps[-1], RecordTable):
        changed = dict(ChainMap(*records.maps[:-1]))
        if all(name in table for name in changed):
            return table.changed(apart={**table.apart, **changed})
    return RecordTable(kind, list(records), records)
