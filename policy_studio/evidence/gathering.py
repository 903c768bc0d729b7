"""The records of one kind while they are being read."""

from __future__ import annotations

from array import array
from dataclasses import dataclass, field

from policy_studio.logic.columns import joined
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
        self.table = RecordTable(kind, [], {})
        self.opened: dict[str, OpenRecord] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.opened or name in self.table

    def add_table(self, table: RecordTable) -> None:
        """The caller sets the opened record of any name that two rows share."""
        ours = self.table
        if not ours:
            self.table = table
            return
        fields = {}
        for key in {**ours.fields, **table.fields}:
            first, second = (part.fields.get(key) or Field([None] * len(part), False) for part in (ours, table))
            fields[key] = Field(joined(first.cells, second.cells), first.optional and second.optional)
        # A blank would not say whether an optional field is none or has no column.
        for part in (ours, table):
            if any(own.optional and not fields[key].optional for key, own in part.fields.items()):
                self._open_all(part)
        names, files = [*ours.names, *table.names], [*ours.files, *table.files]
        self.table = RecordTable(ours.kind, names, {}, fields, files, array("q", [*ours.numbers, *table.numbers]))

    def _open_all(self, table: RecordTable) -> None:
        for name, record in table.items():
            self.opened.setdefault(name, OpenRecord(list(record.facts), record.source))

    def open(self, name: str) -> OpenRecord:
        if name not in self.opened:
            row = self.table.get(name)
            self.opened[name] = OpenRecord(list(row.facts), row.source) if row else OpenRecord()
        return self.opened[name]

    def finished(self, complete: frozenset[str], unreadable: frozenset[str]) -> RecordTable:
        """These are the relations that are so for every record."""
        table, apart = self.table, {}
        for name, record in self.opened.items():
            bad = record.unreadable
            apart[name] = Record(
                table.kind, name, tuple(record.facts), record.source, complete - bad if bad else complete,
                unreadable | bad if bad else unreadable, record.refused, record.doubtful,
            )  # fmt: skip
        others = [name for name in apart if name not in table]
        if others or len(table.rows) < len(table):
            table = table.picked(list(table.rows.values()), others)
        return table.changed(apart=apart, complete=complete, unreadable=unreadable)
