"""The records of one kind while they are being read."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from policy_studio.logic.field_columns import joined
from policy_studio.logic.records import Fact, Record, Source
from policy_studio.logic.tables import Field, RecordTable


@dataclass(slots=True)
class OpenRecord:
    facts: list[Fact] = field(default_factory=list)
    source: Source | None = None
    unreadable: frozenset[str] = frozenset()  # its bad cells, and the relations in which one of its rows is bad
    refused: bool = False
    doubtful: bool = False


class Gathering:
    """A table's rows stay in their columns. A record is opened only if there is more to say of it."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._tables: list[RecordTable] = []
        self.opened: dict[str, OpenRecord] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.opened or name in self.table

    def add_table(self, table: RecordTable) -> None:
        """The caller sets the opened record of any name that two rows share."""
        self._tables.append(table)

    @property
    def table(self) -> RecordTable:
        """All that were added, which are joined only now: a year of daily files is hundreds of them."""
        if len(self._tables) != 1:
            self._tables = [self._joined([table for table in self._tables if table] or self._tables[-1:])]
        return self._tables[0]

    def _joined(self, tables: list[RecordTable]) -> RecordTable:
        fields = {}
        for key in dict.fromkeys(key for table in tables for key in table.fields):
            parts = [table.fields.get(key) or Field([None] * len(table), False) for table in tables]
            fields[key] = Field(joined([part.cells for part in parts]), all(part.optional for part in parts))
        # A blank would not say whether an optional field is none or has no column.
        unreadable = frozenset.intersection(*(table.unreadable for table in tables)) if tables else frozenset()
        for table in tables:
            blanks_differ = any(own.optional and not fields[key].optional for key, own in table.fields.items())
            if blanks_differ or table.unreadable != unreadable:
                self._open_all(table)
        names, files = [name for it in tables for name in it.names], [file for it in tables for file in it.files]
        numbers = array("q", chain.from_iterable(table.numbers for table in tables))
        return RecordTable(self._kind, names, {}, fields, files, numbers, unreadable=unreadable)

    def _open_all(self, table: RecordTable) -> None:
        for name, record in table.items():
            self.opened.setdefault(name, OpenRecord(list(record.facts), record.source, record.unreadable))

    def open(self, name: str) -> OpenRecord:
        table = self.table  # joining may open records
        if name not in self.opened:
            row = table.get(name)
            self.opened[name] = OpenRecord(list(row.facts), row.source, row.unreadable) if row else OpenRecord()
        return self.opened[name]

    def finished(self, complete: frozenset[str], unreadable: frozenset[str]) -> RecordTable:
        """These are the predicates that are so for every record."""
        table, apart = self.table, {}
        for name, record in self.opened.items():
            bad = record.unreadable
            apart[name] = Record(
                table.kind, name, tuple(record.facts), record.source, complete - bad if bad else complete,
                unreadable | bad if bad else unreadable, record.refused, record.doubtful,
            )  # fmt: skip
        others = [name for name in apart if name not in table]
        if len(table.rows) < len(table):
            table = table.picked(_first_rows(table), others)
        elif others:
            table = table.picked(range(len(table)), others)
        return table.changed(apart=apart, complete=complete, unreadable=unreadable | table.unreadable)


def _first_rows(table: RecordTable) -> Sequence[int]:
    """Of each name."""
    last, shared, rows = table.rows, set(), array("q")
    for row, name in enumerate(table.names):
        if name not in shared:
            rows.append(row)
            if last[name] != row:
                shared.add(name)
    return rows
