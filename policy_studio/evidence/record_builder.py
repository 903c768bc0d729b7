"""Joining the rows of all tables and the facts of all sentences into records."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from typing import Any, Final

from policy_studio.evidence.model import DataProblem
from policy_studio.language.inflection import plural
from policy_studio.language.literals import name_text
from policy_studio.language.prose import listed
from policy_studio.logic.field_columns import joined
from policy_studio.logic.records import DAY_LIST, Evidence, Fact, Record, Source, names_in
from policy_studio.logic.rules import Example, Rulebook
from policy_studio.logic.tables import Field, RecordTable

_MOST_NAMED: Final = 10


@dataclass(slots=True)
class OpenRecord:
    """A record to which facts can still be added."""

    facts: list[Fact] = field(default_factory=list)
    source: Source | None = None
    unreadable: frozenset[str] = frozenset()  # its bad cells, and the relations in which one of its rows is bad
    refused: bool = False
    doubtful: bool = False


class KindRecords:
    """The records of one kind while they are being read.

    A table's rows stay in their columns. A record is opened only if there is more to say of it.
    """

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._tables: list[RecordTable] = []
        self.opened: dict[str, OpenRecord] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.opened or name in self.table

    def add_table(self, table: RecordTable) -> None:
        """Add a table's rows.

        The caller sets the opened record of any name that two rows share.
        """
        self._tables.append(table)

    @property
    def table(self) -> RecordTable:
        """All the tables that were added, as one.

        They are joined only now, since a year of daily files is hundreds of them.
        """
        if len(self._tables) != 1:
            with_rows = [table for table in self._tables if table]
            self._tables = [self._joined(with_rows or self._tables[-1:])]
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
        """Return the open record of this name, making it from its row, or empty, if need be."""
        table = self.table  # Joining may open records, so it comes first.
        if name not in self.opened:
            row = table.get(name)
            self.opened[name] = OpenRecord(list(row.facts), row.source, row.unreadable) if row else OpenRecord()
        return self.opened[name]

    def finished(self, complete: frozenset[str], unreadable: frozenset[str]) -> RecordTable:
        """Return the kind's table. The predicates that are given are `complete` or `unreadable` for every record."""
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
    """Return the index of the first row of each name."""
    last, shared, rows = table.rows, set(), array("q")
    for row, name in enumerate(table.names):
        if name not in shared:
            rows.append(row)
            if last[name] != row:
                shared.add(name)
    return rows


class RecordBuilder:
    """Collects records from tables and sentences, and notes what is complete. `finish` returns the evidence."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self._kinds: dict[str, KindRecords] = {}
        self.complete_kinds: set[str] = set(book.closed_kinds)
        self.incomplete_kinds: set[str] = set(book.open_kinds)
        self.complete_relations: set[str] = set()
        # Predicates with something unread that may be about any record, such as a pair without its subject.
        self.unreadable_everywhere: set[str] = set()
        self.problems: list[DataProblem] = []
        self._referred: dict[str, list[Iterable[Any]]] = defaultdict(list)

    def of_kind(self, kind: str) -> KindRecords:
        """Return the records of a kind, which from now on counts as given."""
        if kind not in self._kinds:
            self._kinds[kind] = KindRecords(kind)
        return self._kinds[kind]

    def opened(self, kind: str) -> dict[str, OpenRecord]:
        """Return the open records of a kind, by name."""
        return self._kinds[kind].opened if kind in self._kinds else {}

    def add_table(self, table: RecordTable) -> None:
        """Add a table of records, which makes its kind complete."""
        self.of_kind(table.kind).add_table(table)
        self.complete_kinds.add(table.kind)

    def record(self, kind: str, name: str, source: Source | None = None) -> OpenRecord:
        """Return the open record of this name. With a source it is listed there, and without it is only referred to."""
        record = self.of_kind(kind).open(name)
        record.source = record.source or source
        return record

    def refer(self, kind: str, names: Iterable[Any]) -> None:
        """Note a column of references, in which None names nothing.

        Names that nothing has listed by the end become records whose fields are unknown.
        """
        self._referred[kind].append(names)

    def add_fact(self, fact: Fact, *, lists_subject: bool = False) -> None:
        """Add a fact to the record of its first argument. With `lists_subject` the fact also lists that record."""
        if fact.predicate in self.book.days:
            self.record(DAY_LIST, fact.predicate, fact.source).facts.append(fact)
            return
        (kind, name), *others = names_in(fact, self.book.predicates.get(fact.predicate))
        self.record(kind, name, fact.source if lists_subject else None).facts.append(fact)
        for kind, name in others:
            self._mention(kind, name)

    def _mention(self, kind: str, name: str) -> None:
        if name not in self.of_kind(kind):
            self.record(kind, name)

    def add_sentences(self, facts: Iterable[Fact], listed_records: Iterable[tuple[str, str, Source]]) -> None:
        """Add the facts of some sentences, and the records that they list by kind, name and source."""
        for kind, name, source in listed_records:
            self.record(kind, name, source)
        for fact in facts:
            self.add_fact(fact, lists_subject=True)

    def finish(self) -> Evidence:
        """Return the evidence, with a record for each name that the data or the policy only refers to."""
        book = self.book
        for key in self.complete_relations | self.unreadable_everywhere:
            self.of_kind(book.predicates[key].argument_kinds[0])
        nothing_known = OpenRecord()  # One will do for a million, since no more is added now.
        for kind, columns in self._referred.items():
            rows = self._kinds[kind].table.rows if kind in self._kinds else {}
            for name in filter(None, filterfalse(rows.__contains__, chain.from_iterable(columns))):
                self.of_kind(kind).opened.setdefault(name, nothing_known)
        self._report_unlisted()
        for kind in self._kinds:
            named_in_policy = book.days if kind == DAY_LIST else book.names.get(kind, ())
            for name in named_in_policy:
                self._mention(kind, name)
        finished = {kind: self._finished(kind) for kind in self._kinds}
        return Evidence(finished, frozenset(self.complete_kinds - self.incomplete_kinds))

    def _finished(self, kind: str) -> RecordTable:
        def own(relations: set[str]) -> frozenset[str]:
            return frozenset(key for key in relations if self.book.predicates[key].argument_kinds[0] == kind)

        bad = self.unreadable_everywhere
        return self._kinds[kind].finished(own(self.complete_relations - bad), own(bad))

    def _report_unlisted(self) -> None:
        if self.book.plain:
            return
        for kind, gathered in self._kinds.items():
            known, records = set(self.book.names.get(kind, ())), gathered.opened
            if unlisted := [name for name, record in records.items() if record.source is None and name not in known]:
                names = listed([name_text(name) for name in unlisted], most=_MOST_NAMED)
                message = (
                    f"{names} {'is' if len(unlisted) == 1 else 'are'} referred to, but not listed among the "
                    f"{plural(kind)}. Such a record counts, and all of its fields are unknown."
                )
                quoted = tuple((kind, name) for name in unlisted[: _MOST_NAMED + 1])
                self.problems.append(DataProblem("warning", message, records=quoted))


def example_evidence(book: Rulebook, example: Example) -> Evidence:
    """Return the evidence of an example.

    There every kind is complete, and an optional field that is left out is none.
    """
    builder = RecordBuilder(book)
    source = Source("", "line", example.line)
    builder.add_sentences(example.facts, ((kind, name, source) for kind, name in example.listed))
    builder.complete_kinds.update(book.kinds)
    stated = {(fact.predicate, fact.arguments) for fact in (*book.facts, *example.facts)}
    for predicate in book.predicates.values():
        if predicate.is_input and predicate.optional:
            for name, record in builder.opened(predicate.argument_kinds[0]).items():
                if record.source is not None and (predicate.key, (name,)) not in stated:
                    record.facts.append(Fact(predicate.key, (name,), None, source))
    return builder.finish()
