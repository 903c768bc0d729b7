"""Turning a table of one kind into its records."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, TypeAlias

from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.references import read_name, read_names
from policy_studio.evidence.grids import Fault, Grid, Row
from policy_studio.evidence.layout.body import read_body
from policy_studio.evidence.layout.headings import TableHeader
from policy_studio.evidence.model import DataProblem, TableAccount
from policy_studio.evidence.record_builder import OpenRecord, RecordBuilder
from policy_studio.evidence.spill import SpillStore
from policy_studio.evidence.tables.body_columns import UNSPLIT, TableColumns
from policy_studio.evidence.tables.duplicates import SharedIds, row_name
from policy_studio.language.inflection import plural
from policy_studio.logic.records import Record, Source
from policy_studio.logic.rules import RowRefusal
from policy_studio.logic.tables import Field, RecordTable, facts_in
from policy_studio.logic.terms import predicates_mentioned

# It yields each row of a table that the policy refuses, with the sentence that does so.
RowJudge: TypeAlias = Callable[[RecordTable], Iterable[tuple[int, RowRefusal]]]


def _rows_with_distinct_names(names: Iterable[str]) -> Iterable[list[int]]:
    """Return the first row of each name, then the second row of each name that has one, and so on."""
    seen, rounds = Counter[str](), defaultdict[int, list[int]](list)
    for at, name in enumerate(names):
        rounds[seen[name]].append(at)
        seen[name] += 1
    return rounds.values()


class KindTable:
    """A table of records.

    It is read in two steps, since references can be judged only when every table's names are known.
    """

    def __init__(self, grid: Grid, header: TableHeader, numbered: Counter[str]) -> None:
        """Find the rows and their names.

        `numbered` counts the rows of each kind that have been named by their position.
        """
        self.grid = grid
        self.header = header
        self.kind = header.kind
        body = read_body(grid, header.at, header.shape)
        self.problems = body.problems
        self.unheaded = body.unheaded
        self.withheld: frozenset[str] = frozenset()  # fields without a column, which no presumption may settle
        self._is_cut = body.is_cut
        self._rows = body.rows
        self._numbers = body.rows.numbers()
        self._doubtful: set[int] = set()  # the indexes of their rows
        if header.names is None:
            self._names, broken_names = self._numbered(body.broken, numbered)
        else:
            self._names, broken_names = self._named(header.names), list(map(self._broken_name, body.broken))
        self._broken = list(zip(broken_names, body.broken, strict=True))
        if body.in_doubt:
            for at, number in enumerate(self._numbers):
                if number in body.in_doubt and at not in self._doubtful:
                    self._refuse_as_doubtful(at, self._names[at], body.in_doubt[number])

    def _numbered(self, broken: list[Row], numbered: Counter[str]) -> tuple[list[str], list[str]]:
        """Return names such as Claim1 for the whole rows and for the broken ones."""
        title = "".join(word.capitalize() for word in self.kind.replace("-", " ").split())
        every = sorted(chain(self._numbers, (row.number for row in broken)))
        names = {number: f"{title}{place}" for place, number in enumerate(every, numbered[self.kind] + 1)}
        numbered[self.kind] += len(every)
        return list(map(names.__getitem__, self._numbers)), [names[row.number] for row in broken]

    def _named(self, column: int) -> list[str]:
        """Return the name in each row. A row without a usable one is named after its number, and refused."""
        names: list[Any] = read_names(self._rows.column(column))
        if all(names) and Fault not in map(type, names):
            return names
        for at, name in enumerate(names):
            if not name or isinstance(name, Fault):
                blank = "It is blank, so the row may or may not be a record. Give it an id, or remove it."
                names[at] = row_name(f"Unnamed {self.kind}", self._source(self._numbers[at]))
                self._refuse_as_doubtful(at, names[at], name.cause if name else blank, self.header.headings[column])
        return names

    def _broken_name(self, row: Row) -> str:
        """Return the id of a broken row, or "".

        Only the first cell of a broken row is sure to be in its place.
        """
        name = read_name(row.cells[0]) if self.header.names == 0 and row.cells else ""
        return "" if isinstance(name, Fault) or any(mark in name for mark in '";|,') else name

    def _source(self, number: int) -> Source:
        return Source(self.grid.label, "row", number)

    def _refuse_as_doubtful(self, at: int, name: str, cause: str, heading: str = "") -> None:
        self._doubtful.add(at)
        place = self.grid.label, self._numbers[at], heading
        self.problems.append(DataProblem("error", cause, *place, ((self.kind, name),)))

    @property
    def cell_count(self) -> int:
        return len(self._rows) * len(self.header.fields)

    def names(self) -> Iterator[str]:
        return chain(self._names, (name for name, _ in self._broken if name))

    def read(
        self,
        reader: ColumnReader,
        builder: RecordBuilder,
        shared: SharedIds,
        store: SpillStore | None,
        judge: RowJudge | None,
    ) -> TableAccount:
        """Read the cells, add the records to the builder, and return the table's account."""
        names = self._names
        columns = TableColumns(reader, self.grid, self._rows, lambda at: ((self.kind, names[at]),), store, self.header)
        fields, unreadable = self._fields(columns, builder)
        numbers, files = self._numbers, [self.grid.label] * len(names)
        if any(refusal.variable.kind == self.kind for refusal in builder.book.refusals):
            assert judge is not None
            self._refuse_by_policy(judge, RecordTable(self.kind, names, {}, fields, files, numbers), unreadable)
        builder.add_table(RecordTable(self.kind, names, {}, fields, files, numbers, unreadable=self.withheld))
        if self._is_cut:
            builder.incomplete_kinds.add(self.kind)
        refused = sorted({*unreadable, *self._doubtful, *shared.indexes(self.kind, names)})
        for at in refused:
            bad, source = self.withheld.union(unreadable.get(at, ())), self._source(numbers[at])
            facts = [fact for fact in facts_in(fields, at, names[at], source) if fact.predicate not in bad]
            shared.add(self.kind, names[at], OpenRecord(facts, source, bad, True, at in self._doubtful))
        for name, row in self._broken:
            builder.incomplete_kinds.add(self.kind)
            message = f"{UNSPLIT.format(row.fault)} So there may be other {plural(self.kind)}."
            about = ((self.kind, name),) if name else ()
            self.problems.append(DataProblem("error", message, self.grid.label, row.number, "", about))
            if name:
                shared.add_broken(self.kind, name, self._source(row.number))
        self.problems += columns.problems
        accounts = tuple(self.header.accounts(columns.spellings))
        accepted = len(names) - len(refused)
        has_ids = self.header.names is not None
        return TableAccount(self.grid.label, self.kind, accepted, len(refused) + len(self._broken), accounts, has_ids)

    def _refuse_by_policy(self, judge: RowJudge, table: RecordTable, unreadable: dict[int, list[str]]) -> None:
        """Report each row that the policy refuses, and add the cells that its sentence names to the unreadable."""

        def as_read(at: int) -> Record:
            facts = facts_in(table.fields, at, self._names[at], self._source(self._numbers[at]))
            read = tuple(fact for fact in facts if fact.predicate not in unreadable[at])
            return Record(self.kind, self._names[at], read, unreadable=self.withheld.union(unreadable[at]))

        refused = []
        for rows in _rows_with_distinct_names(self._names):
            part = table if len(rows) == len(table) else table.picked(rows)
            apart = {self._names[at]: as_read(at) for at in rows if at in unreadable}
            judged = judge(replace(part, apart=apart, unreadable=self.withheld))
            refused += [(rows[row], refusal) for row, refusal in judged]
        for at, refusal in refused:
            unreadable.setdefault(at, []).extend(predicates_mentioned(refusal.condition))
            message, about = f"The row is refused by {refusal.quoted}", ((self.kind, self._names[at]),)
            self.problems.append(DataProblem("error", message, self.grid.label, self._numbers[at], "", about))

    def _fields(self, columns: TableColumns, builder: RecordBuilder) -> tuple[dict[str, Field], dict[int, list[str]]]:
        """Return the fields by predicate, and the predicates that could not be read by the index of their row."""
        fields, unreadable = {}, dict[int, list[str]]()
        for column, field in self.header.fields.items():
            values, bad = columns.read(column, self.header.headings[column], field.type, field.declared)
            for at in bad:
                unreadable.setdefault(at, []).append(field.key)
            fields[field.key] = Field(values, field.optional)
            if field.type and field.type.base == "record":
                builder.refer(field.type.unit, values)
        return fields, unreadable
