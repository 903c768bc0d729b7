"""Deciding and checking one page of a table whose records never read one another. It may run on another machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Final, NamedTuple

from policy_studio.actions.checking import CheckedRun
from policy_studio.actions.decision import Decision
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.actions.verification import reread
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored_runs import as_of_time
from policy_studio.checker.certificate import check_workings
from policy_studio.checker.rejection import Rejected
from policy_studio.logic.answers import Answer
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.encoding import Json, encode_query
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import Outcome, Question
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.bulk.rows import lines_by_row
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.session import Session

PAGE_ROWS: Final = 10_000


@dataclass(frozen=True, slots=True)
class Page:
    policy: str  # its text
    run: Json  # the run's entry
    table: RecordTable  # none of its rows is refused
    positions: Sequence[int]  # of its records in the log
    entries: bytes  # those records as they were logged, in one JSON array
    with_reasons: bool


class DecidedPage(NamedTuple):
    """Record by record, and within that outcome by outcome."""

    answers: list[Answer]
    entries: list[bytes]  # each decision's, from its question on, as a JSON array
    reasons: list[str]


class PageReasoner:
    """Answers for a page from its own records, as a run over all of them would."""

    def __init__(self, policy: str, run: Json) -> None:
        self.policy, self.encoded = reread(policy, tuple(run["offsets"].items()))
        self.plan = Plan(self.policy.book)
        self._run = run

    def session(self, evidence: Evidence) -> Session:
        return Session(self.plan, evidence, as_of_time(self._run), in_bulk=True)

    def claim(self, outcome: Outcome) -> tuple[Json, list[str]]:
        """Its query about any record, and the wordings of its lines."""
        return encode_query(Question("", outcome.query)), self._run["lines"][asked_term(outcome.query).wording]


def decided_page(page: Page) -> DecidedPage:
    """Raises CheckFailed."""
    reasoner, kind, names = PageReasoner(page.policy, page.run), page.table.kind, page.table.names
    records: dict[str, Any] = {given: {} for given in page.run["given"]} | {kind: page.table}
    session = reasoner.session(Evidence(records, frozenset(page.run["complete"])))
    outcomes = [OutcomeQuestions(reasoner.policy, outcome) for outcome in reasoner.policy.book.outcomes]
    answers, entries, claims = [], [], []
    with collector_paused():
        for asked in outcomes:
            query, order = reasoner.claim(asked.outcome)
            answers.append(session.answers(kind, asked.outcome.query) or [])
            lines = [lines_by_row(session.run, kind, key) for key in order]
            written = list(map(str, answers[-1]))
            claims.append((query, order, range(len(names)), lines, written))
            about = [[[kind, name]] for name in names]
            workings = zip(page.positions, *lines, strict=True)
            entries.append(map(dumps, zip(asked.texts(kind, names), written, workings, repeat(asked.name), about)))
        try:
            if fault := check_workings(reasoner.encoded, page.run, kind, loads(page.entries), claims):
                raise CheckFailed(outcomes[fault.claim].texts(kind, [names[fault.place]])[0], fault.problem)
        except Rejected as rejection:
            raise CheckFailed(outcomes[0].texts(kind, names[:1])[0], str(rejection)) from None
        decided = DecidedPage(_by_record(answers), _by_record(entries), [])
    if page.with_reasons:
        checked = CheckedRun(session)
        questions = (asked.about(((kind, name),)) for name in names for asked in outcomes)
        decided.reasons.extend(Decision(session, checked, question).reason() for question in questions)
    return decided


def _by_record(by_outcome: Sequence[Any]) -> list[Any]:
    return list(chain.from_iterable(zip(*by_outcome, strict=True)))
