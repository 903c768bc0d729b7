"""Rows that share an id. Any of them may be the record that is meant, and any may count in a total.

The id itself keeps only the cells on which its rows agree, so whatever refers to it rests on no one row. That record
covers the first row in totals too. Each further row is a doubtful record of its own.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.names import shown
from policy_studio.evidence.record_builder import OpenRecord, RecordBuilder
from policy_studio.evidence.schema import Schema
from policy_studio.logic.records import Source
from policy_studio.logic.values import UNKNOWN, identical


def row_name(name: str, source: Source) -> str:
    """Return a name that tells one row from others with its id: `C1 (claims.csv, row 7)`."""
    return f"{name} ({source})"


class SharedIds:
    """Takes the record of every refused row, and files it with the builder.

    Those that share an id wait for `finish`.
    """

    def __init__(self, schema: Schema, builder: RecordBuilder, names: Iterable[tuple[str, Iterable[str]]]) -> None:
        """Find the shared ids. `names` has each table's kind, and the names of its rows."""
        self._schema = schema
        self._builder = builder
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, found in names:
            counts[kind].update(found)
        self._taken = counts
        self._rows: dict[str, dict[str, list[OpenRecord]]] = {kind: {} for kind in counts}
        for kind, counted in counts.items():
            if counted.total() > len(counted):
                self._rows[kind] = {name: [] for name, count in counted.items() if count > 1}

    def indexes(self, kind: str, names: Iterable[str]) -> Iterator[int]:
        """Yield the indexes of the names that are shared."""
        shared = self._rows[kind]
        if shared:
            yield from (at for at, name in enumerate(names) if name in shared)

    def add(self, kind: str, name: str, record: OpenRecord) -> None:
        if name in self._rows[kind]:
            record.refused = record.doubtful = True
            self._rows[kind][name].append(record)
            record = OpenRecord([], self._rows[kind][name][0].source, refused=True, doubtful=True)
        self._builder.of_kind(kind).opened[name] = record

    def add_broken(self, kind: str, name: str, source: Source) -> None:
        """Add a row of which only the id could be read."""
        unreadable = self._withheld(field.key for field in self._schema.fields[kind])
        self.add(kind, name, OpenRecord([], source, unreadable, refused=True, doubtful=True))

    def finish(self) -> Iterator[DataProblem]:
        """Settle the records of the shared ids, and yield an error for each of their rows."""
        for kind, shared in self._rows.items():
            for name, rows in shared.items():
                self._agree(self._builder.opened(kind)[name], rows)
                for row in rows[1:]:
                    self._set_apart(kind, name, row)
                for row in rows:
                    other = rows[1].source if row is rows[0] else rows[0].source
                    assert row.source and other
                    place = f"row {other.number}" if other.file == row.source.file else str(other)
                    message = f"{shown(name)} is also the id of {place}. Give each {kind} an id of its own."
                    yield DataProblem("error", message, row.source.file, row.source.number, "", ((kind, name),))

    def _agree(self, record: OpenRecord, rows: list[OpenRecord]) -> None:
        """Give the id's record the facts on which all of its rows agree."""
        cells = [{fact.predicate: fact.outcome for fact in row.facts} for row in rows]
        agreed = [
            fact
            for fact in rows[0].facts
            if all(fact.predicate in other and identical(fact.outcome, other[fact.predicate]) for other in cells)
        ]
        record.facts += agreed
        disputed = set().union(*cells) - {fact.predicate for fact in agreed}
        record.unreadable |= self._withheld(disputed).union(*(row.unreadable for row in rows))

    def _set_apart(self, kind: str, name: str, row: OpenRecord) -> None:
        """Make a further row a record of its own.

        What other tables and sentences say of the id may or may not be about this row.
        """
        assert row.source
        own = row_name(name, row.source)
        while own in self._taken[kind]:
            own = row_name(own, row.source)
        records, book = self._builder.opened(kind), self._builder.book
        elsewhere = {fact.predicate for fact in (*records[name].facts, *book.facts) if fact.arguments[:1] == (name,)}
        elsewhere |= {relation.key for relation in self._schema.relations if relation.argument_kinds[0] == kind}
        row.unreadable |= elsewhere - {fact.predicate for fact in row.facts}
        row.facts = [fact._replace(arguments=(own,)) for fact in row.facts]
        records[own] = row

    def _withheld(self, predicates: Iterable[str]) -> frozenset[str]:
        """Return those of these predicates that must count as unreadable.

        A number is left merely unknown where no presumption can turn on it, because it then keeps its declared bounds,
        and totals that those settle stay settled.
        """
        return frozenset(predicates) - self._safely_unknown

    @cached_property
    def _safely_unknown(self) -> set[str]:
        book = self._builder.book
        found = self._schema.needed_by(book.rules) if book.closed_world else self._schema.under_presumptions
        return {key for key, predicate in book.predicates.items() if predicate.declared != UNKNOWN} - found
