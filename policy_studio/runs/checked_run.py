"""Checking a run's proofs in steps: each step once, and each input selection against all of the evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Final

from policy_studio.checker.batch.selection_completeness import SelectionCompleteness, TableColumns
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.explain.certificate_view import Certified, Voice
from policy_studio.language.printer import English
from policy_studio.logic import json_codec
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST, KeyedSelection, Selection
from policy_studio.logic.rules import Question
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.reasoner.model import SelectionSource
from policy_studio.reasoner.session import Conclusion, Session

# Once selections and the records that are shown come to this share of all records, it is quicker to show them all.
_MOST_PIECEMEAL: Final = 0.1


class CheckedRun:
    """Follows a session's proof graph as it grows.

    Only a selection speaks of records that a proof does not show. A keyed one is the set checker's own. So, while the
    checker can confirm each of the others from the tables' columns, it is given no more of a large run's records than
    the steps use.
    """

    def __init__(
        self, session: Session, selections_for: Callable[[Question], SelectionSource | None] | None = None
    ) -> None:
        """`selections_for` gives the set checker's selections for a question that is to be proved on demand."""
        self.session = session
        self._selections_for = selections_for
        self._on_demand: dict[SelectionSource, CheckedRun] = {}
        self._checker: RunChecker | None = None
        self._selections = 0
        self._shown: set[tuple[str, str]] | None = None  # None once the checker has all of the records

    @classmethod
    def on_demand(cls, session: Session, selections: SelectionSource) -> CheckedRun:
        """Return a run over the session's evidence that judges only the atoms which its proofs read."""
        return cls(Session.on_demand(session.model.plan, session.model.facts, session.now, selections))

    @classmethod
    def with_checker(cls, session: Session, checker: RunChecker) -> CheckedRun:
        """Return a run whose steps go to a checker that has all of the records and as yet no selection."""
        checked = cls(session)
        checked._checker = checker
        return checked

    def prover_for(self, question: Question) -> CheckedRun:
        """Return the run in which the question is to be proved, which is this one unless it is proved on demand."""
        source = self._selections_for and self._selections_for(question)
        if source is None:
            return self
        if source not in self._on_demand:
            self._on_demand[source] = self.on_demand(self.session, source)
        return self._on_demand[source]

    def steps(self, voice: Voice = English) -> Certified:
        """Return the steps of the proof graph, to be put into words. Only those that were checked may be read."""
        model = self.session.model
        return Certified(model, lambda number: self.session.graph[number].body, voice, model.known)

    def catch_up(self, question: str, query: Json, conclusion: Conclusion | None = None, answer: object = None) -> None:
        """Check the steps that are new, then the answer if there is one. Raises CheckFailed."""
        graph = self.session.graph
        try:
            checker = self._checker_for_now()
            checker.query(query, question)
            for selection in graph.selections[self._selections :]:
                if isinstance(selection, Selection):
                    self._show(checker, self._needed_for(selection))
                else:
                    self._require_given(selection)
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

    def _require_given(self, selection: KeyedSelection) -> None:
        """Require that a keyed selection, which the step checker takes on trust, is one that the set checker made."""
        source = self.session.model.selection_source
        members = source and source(selection.site, selection.key_text)
        is_given = members is not None and set(members) == set(selection.members)
        require(is_given, "The evidence: a selection is not the one that the set checker made.")

    def _checker_for_now(self) -> RunChecker:
        """Return a checker that can take the new selections. It has every record unless columns can confirm them."""
        session = self.session
        if self._checker is not None and self._shown is None:
            return self._checker
        needs_all = self._needs_all_records()
        if self._checker is None or needs_all:
            # The checker takes the lists of days at its start, and any other record when a step needs it.
            days = {} if needs_all else session.evidence.records.get(DAY_LIST, {})
            with collector_paused():
                evidence = session.encoded_evidence(with_records=needs_all)
                evidence["records"] += map(json_codec.encode_record, days.values())
                self._checker = RunChecker(session.encoded_policy, evidence, session.encoded_now, whole=needs_all)
            self._shown = None if needs_all else {(DAY_LIST, name) for name in days}
            self._selections = 0
        return self._checker

    def _needs_all_records(self) -> bool:
        session = self.session
        if session.model.selection_source:
            return False
        if session.model.relational is None or session.book.plain:
            return True
        new = session.graph.selections[self._selections :]
        return not self._columns_confirm([selection for selection in new if isinstance(selection, Selection)])

    def _columns_confirm(self, selections: Sequence[Selection]) -> bool:
        """Return True if the tables' columns show that these selections omit no record, and that way is the quicker."""
        if not selections:
            return True
        tables = self._tables.values()
        piecemeal = len(self._shown or ()) + len(self.session.graph.selections)
        piecemeal += sum(len(selection.members) for selection in selections) + sum(len(table.apart) for table in tables)
        if piecemeal > _MOST_PIECEMEAL * sum(map(len, tables)):
            return False
        for selection in selections:
            table = self._tables.get(selection.kind)
            if table is not None and not all(name in table for name in selection.members):
                return False
        with collector_paused():
            return all(map(self._completeness.confirms, map(json_codec.encode_selection, selections)))

    @cached_property
    def _tables(self) -> dict[str, RecordTable]:
        return {kind: as_table(kind, records) for kind, records in self.session.evidence.records.items()}

    @cached_property
    def _completeness(self) -> SelectionCompleteness:
        tables = {
            kind: TableColumns(table.names, table.apart, partial(_encoded_column, table))
            for kind, table in self._tables.items()
        }
        return SelectionCompleteness(self.session.encoded_policy, tables)

    def _needed_for(self, selection: Selection) -> Iterator[tuple[str, str]]:
        """Yield the records that the checker needs for a selection: its members, and whatever it speaks of.

        Before the run's first selection come all the records that no column tells of.
        """
        if not self._selections:
            yield from ((kind, name) for kind, table in self._tables.items() for name in table.apart)
        predicates = self.session.book.predicates
        subjects = [(predicates[test.predicate].argument_kinds[0], test.arguments[0]) for test in selection.where]
        for kind, name in (*subjects, *((selection.kind, name) for name in selection.members)):
            if isinstance(name, str) and name in self._tables.get(kind, ()):
                yield kind, name

    def _show(self, checker: RunChecker, records: Iterable[tuple[str, str]]) -> None:
        """Give the checker those of the records that it does not have yet."""
        if self._shown is None:
            return
        for kind, name in records:
            if (kind, name) not in self._shown:
                checker.record(json_codec.encode_record(self.session.evidence.records[kind][name]))
                self._shown.add((kind, name))


def _encoded_column(table: RecordTable, predicate: str) -> tuple[Iterable[Json], bool]:
    """Return a field's cells as the checker reads them, and whether a blank one means none."""
    cells, optional = table.fields.get(predicate) or ([None] * len(table), False)
    return map(json_codec.encode_outcome, cells), optional
