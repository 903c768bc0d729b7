"""Checking a whole run: each step once, and each selection against all of the evidence."""

from __future__ import annotations

from collections.abc import Iterable

from policy_studio.checker.certificate import RunChecker
from policy_studio.checker.rejection import Rejected
from policy_studio.logic import encoding
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.encoding import Json
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.records import DAY_LIST
from policy_studio.reasoner.session import Conclusion, Session


class CheckedRun:
    """Follows a session's proof graph as it grows.

    Only a selection speaks of records that a proof does not show. So, until one is made, the checker is given no
    more of a large run's evidence than the steps use.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checker: RunChecker | None = None
        self._selections = 0
        self._shown: set[tuple[str, str]] | None = None  # None once the checker has all of the records

    def catch_up(self, question: str, query: Json, conclusion: Conclusion | None = None, answer: object = None) -> None:
        """Check the steps that are new, then the answer if there is one. Raises CheckFailed."""
        graph = self._session.graph
        try:
            checker = self._ready()
            checker.query(query)
            for selection in graph.selections[self._selections :]:
                checker.selection(encoding.encode_selection(selection))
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
        session = self._session
        whole = session.run.bulk is None or session.book.plain or bool(session.graph.selections)
        if self._checker is None or (whole and self._shown is not None):
            days = {} if whole else session.evidence.records.get(DAY_LIST, {})  # the checker takes these at its start
            with collector_paused():
                evidence = session.encoded_evidence(with_records=whole)
                evidence["records"] += map(encoding.encode_record, days.values())
                self._checker = RunChecker(session.encoded_policy, evidence, session.encoded_now, whole=whole)
            self._shown = None if whole else {(DAY_LIST, name) for name in days}
        return self._checker

    def _show(self, checker: RunChecker, records: Iterable[tuple[str, str]]) -> None:
        for kind, name in records if self._shown is not None else ():
            assert self._shown is not None
            if (kind, name) not in self._shown:
                checker.record(encoding.encode_record(self._session.evidence.records[kind][name]))
                self._shown.add((kind, name))
