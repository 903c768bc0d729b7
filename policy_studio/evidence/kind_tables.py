"""A table of one kind to its records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import Any, Final

from policy_studio.evidence.assembly import Assembly, OpenRecord
from policy_studio.evidence.body import read_body
from policy_studio.evidence.cells.columns import ColumnReader
from policy_studio.evidence.cells.references import read_name
from policy_studio.evidence.duplicates import SharedIds, row_name
from policy_studio.evidence.footers import Shape
from policy_studio.evidence.grids import Fault, Grid, Row
from policy_studio.evidence.headings import Header
from policy_studio.evidence.model import DataProblem, TableAccount
from policy_studio.evidence.schema import column_name
from policy_studio.evidence.table_columns import UNSPLIT, TableColumns
from policy_studio.language.inflection import plural
from policy_studio.logic.records import Fact, Source

# Several times faster than Fact(...), which matters at a million cells.
_new_fact: Final = partial(tuple.__new__, Fact)


class KindTable:
    """It is read in two steps, since references can be judged only when every table's names are known."""

    def __init__(self, grid: Grid, header: Header, numbered: Counter[str]) -> None:
        """`numbered` counts the rows of each kind that have been named by their place."""
        self.grid = grid
        self.header = header
        self.kind = header.kind
        numbers = {at: field.type for at, field in header.fields.items() if field.type and field.type.base == "number"}
        words = [self.kind, plural(self.kind), *map(column_name, header.fields.values())]
        body = read_body(grid, header.at, Shape(header.headings, header.matched, numbers, header.names, words))
        self.problems = body.problems
        self._doubtful: set[int] = set()
        self._whole: list[tuple[str, Row]] = []
        self._broken: list[tuple[str, Row]] = []
        for row in body.rows:
            if row.fault:
                self._broken.append((self._broken_name(row, numbered), row))
                continue
            name = self._name(row, numbered)
            self._whole.append((name, row))
            if row.number in body.suspects and row.number not in self._doubtful:
                self._doubt(row, name, body.suspects[row.number])

    def _name(self, row: Row, numbered: Counter[str]) -> str:
        if self.header.names is None:
            numbered[self.kind] += 1
            return f"{self._title}{numbered[self.kind]}"
        name = read_name(row.cells[self.header.names])
        if name and not isinstance(name, Fault):
            return name
        cause = (
            name.cause if name else "It is blank, so the row may or may not be a record. Give it an id, or remove it."
        )
        name = row_name(f"Unnamed {self.kind}", self._source(row))
        self._doubt(row, name, cause, self.header.headings[self.header.names])
        return name

    def _broken_name(self, row: Row, numbered: Counter[str]) -> str:
        """Only the first cell of a broken row is sure to be in its place."""
        if self.header.names is None:
            return self._name(row, numbered)
        name = read_name(row.cells[0]) if self.header.names == 0 and row.cells else ""
        return "" if isinstance(name, Fault) or any(mark in name for mark in '";|,') else name

    @property
    def _title(self) -> str:
        return "".join(word.capitalize() for word in self.kind.replace("-", " ").split())

    def _source(self, row: Row) -> Source:
        return Source(self.grid.label, "row", row.number)

    def _doubt(self, row: Row, name: str, cause: str, heading: str = "") -> None:
        self._doubtful.add(row.number)
        self.problems.append(DataProblem("error", cause, self.grid.label, row.number, heading, ((self.kind, name),)))

    def names(self) -> Iterator[str]:
        return (name for name, _ in (*self._whole, *self._broken) if name)

    def read(self, reader: ColumnReader, assembly: Assembly, shared: SharedIds) -> TableAccount:
        names, rows = [name for name, _ in self._whole], [row for _, row in self._whole]
        columns = TableColumns(reader, self.grid, rows, lambda at: ((self.kind, names[at]),))
        records = self._records(columns, names, rows, assembly)
        for name, row, record in zip(names, rows, records, strict=True):
            if row.number in self._doubtful:
                record.refused = record.doubtful = True
            shared.add(self.kind, name, record)
        assembly.complete_kinds.add(self.kind)
        assembly.records.setdefault(self.kind, {})
        for name, row in self._broken:
            assembly.incomplete_kinds.add(self.kind)
            message = f"{UNSPLIT.format(row.fault)} So there may be other {plural(self.kind)}."
            about = ((self.kind, name),) if name else ()
            self.problems.append(DataProblem("error", message, self.grid.label, row.number, "", about))
            if name:
                shared.add_broken(self.kind, name, self._source(row))
        self.problems += columns.problems
        refused = sum(record.refused for record in records)
        accounts = tuple(self.header.accounts(columns.spellings))
        return TableAccount(self.grid.label, self.kind, len(rows) - refused, refused + len(self._broken), accounts)

    def _records(
        self, columns: TableColumns, names: list[str], rows: list[Row], assembly: Assembly
    ) -> list[OpenRecord]:
        sources, subjects = list(map(self._source, rows)), [(name,) for name in names]
        records = [OpenRecord([], source) for source in sources]
        for column, field in self.header.fields.items():
            values, bad = columns.read(column, self.header.headings[column], field.type, field.declared)
            facts: Iterator[Any] = map(_new_fact, zip(repeat(field.key), subjects, values, sources))
            optional = field.optional
            for record, value, fact in zip(records, values, facts, strict=True):
                if optional or value is not None:
                    record.facts.append(fact)
            for at in bad:
                records[at].facts.pop()
                records[at].unreadable |= {field.key}
                records[at].refused = True
            if field.type and field.type.base == "record":
                assembly.refer(field.type.unit, (value for value in dict.fromkeys(values) if isinstance(value, str)))
        return records
