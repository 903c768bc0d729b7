"""Checking a whole run: each step once, and each selection against all of the evidence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Final

from policy_studio.checker.batch.selection_completeness import Census, Table
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.logic import json_codec
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST, Selection
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.reasoner.session import Conclusion, Session

# Once selections and the records that are shown come to this share of all records, it is quicker to show them all.
_MOST_PIECEMEAL: Final = 0.1


class CheckedRun:
    """Follows a session's proof graph as it grows.

    Only a selection speaks of records that a proof does not show. So, while the checker can confirm each from the
    tables' columns, it is given no more of a large run's records than the steps use.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self._checker: RunChecker | None = None
        self._selections = 0
        self._shown: set[tuple[str, str]] | None = None  # None once the checker has all of the records

    def catch_up(self, question: str, query: Json, conclusion: Conclusion | None = None, answer: object = None) -> None:
        """Check the steps that are new, then the answer if there is one. Raises CheckFailed."""
        graph = self.session.graph
        try:
            checker = self._ready()
            checker.query(query)
            for selection in graph.selections[self._selections :]:
                self._show(checker, self._needed_for(selection))
                checker.selection(json_codec.encode_selection(selection))
                self._selections += 1
            for step in graph.steps[checker.valid_steps :]:
                self._show(checker, step.records)
                checker.step(step.body)
            if conclusion is not None:
                self._show(checker, conclusion.records)
                checker.answer(conclusion.body, answer)
        except Rejected as rejection:
            raise CheckFailed(question, str(rejection)) from None

    def _ready(self) -> RunChecker:
        session = self.session
        if self._checker is not None and self._shown is None:
            return self._checker
        if session.evidence.is_page:
            require(not session.graph.selections, "The evidence: a page of records cannot confirm a selection.")
            whole = False
        else:
            whole = session.run.bulk is None or session.book.plain
            whole = whole or not self._columns_confirm(session.graph.selections[self._selections :])
        if self._checker is None or whole:
            days = {} if whole else session.evidence.records.get(DAY_LIST, {})  # the checker takes these at its start
            with collector_paused():
                evidence = session.encoded_evidence(with_records=whole)
                evidence["records"] += map(json_codec.encode_record, days.values())
                self._checker = RunChecker(session.encoded_policy, evidence, session.encoded_now, whole=whole)
            self._shown, self._selections = None if whole else {(DAY_LIST, name) for name in days}, 0
        return self._checker

    def _columns_confirm(self, selections: Sequence[Selection]) -> bool:
        if not selections:
            return True
        tables = self._tables.values()
        piecemeal = len(self._shown or ()) + len(self.session.graph.selections)
        piecemeal += sum(len(it.members) for it in selections) + sum(len(table.apart) for table in tables)
        if piecemeal > _MOST_PIECEMEAL * sum(map(len, tables)):
            return False
        members = ((self._tables[it.kind], name) for it in selections if it.kind in self._tables for name in it.members)
        if not all(name in table for table, name in members):
            return False
        with collector_paused():
            return all(map(self._census.confirms, map(json_codec.encode_selection, selections)))

    @cached_property
    def _tables(self) -> dict[str, RecordTable]:
        return {kind: as_table(kind, records) for kind, records in self.session.evidence.records.items()}

    @cached_property
    def _census(self) -> Census:
        tables = {kind: Table(it.names, it.apart, partial(_encoded_column, it)) for kind, it in self._tables.items()}
        return Census(self.session.encoded_policy, tables)

    def _needed_for(self, selection: Selection) -> Iterator[tuple[str, str]]:
        """Its members, and whatever it speaks of. Before the first come all the records that no column tells of."""
        if not self._selections:
            yield from ((kind, name) for kind, table in self._tables.items() for name in table.apart)
        predicates = self.session.book.predicates
        subjects = [(predicates[it.predicate].argument_kinds[0], it.arguments[0]) for it in selection.where]
        for kind, name in (*subjects, *((selection.kind, name) for name in selection.members)):
            if isinstance(name, str) and name in self._tables.get(kind, ()):
                yield kind, name

    def _show(self, checker: RunChecker, records: Iterable[tuple[str, str]]) -> None:
        for kind, name in records if self._shown is not None else ():
            assert self._shown is not None
            if (kind, name) not in self._shown:
                checker.record(json_codec.encode_record(self.session.evidence.records[kind][name]))
                self._shown.add((kind, name))


def _encoded_column(table: RecordTable, predicate: str) -> tuple[Iterable[Json], bool]:
    cells, optional = table.fields.get(predicate) or ([None] * len(table), False)
    return map(json_codec.encode_outcome, cells), optional
