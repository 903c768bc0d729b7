"""One page of a table whose records never read one another. It may be worked on by another machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Final, NamedTuple

from policy_studio.actions.offline.certificates import reread
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.batch.rule_traces import WorkingFault, check_workings
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.records import DAY_LIST, Evidence
from policy_studio.logic.rules import Outcome, Question
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.relational.answers import about_each_record, asked_term
from policy_studio.reasoner.relational.rule_traces import Worksheet
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.questions import OutcomeQuestions

PAGE_ROWS: Final = 10_000
PAGE_PROOFS: Final = 500  # without workings, a decision takes far more time and memory
_MOST_OUTCOMES: Final = 4  # with more, a page has fewer rows


class Setting(NamedTuple):
    """What the pages of a run share."""

    policy: str  # its text
    run: Json  # the run's entry
    days: bytes  # the entries of its lists of days, in one JSON array
    day_positions: Sequence[int]  # and where those are in the log


@dataclass(frozen=True, slots=True)
class Page:
    setting: Setting
    outcomes: Sequence[int]  # their places among the policy's
    table: RecordTable  # each of its rows gets decisions
    positions: Sequence[int | None]  # of its records in the log
    entries: bytes  # for workings, those records as they were logged, in one JSON array
    with_reasons: bool


class DecidedPage(NamedTuple):
    """Record by record, and within that outcome by outcome."""

    answers: list[Answer]
    entries: list[Any]  # as the recorder takes them
    reasons: list[str]


class PageReasoner:
    """Answers for a page from its own records, as a run over all of them would."""

    def __init__(self, setting: Setting) -> None:
        self.policy, self.encoded = reread(setting.policy, tuple(setting.run["offsets"].items()), setting.run["format"])
        self.outcomes = [OutcomeQuestions(self.policy, outcome) for outcome in self.policy.book.outcomes]
        self.plan, self._run, self.days = Plan(self.policy.book), setting.run, loads(setting.days)

    def unpacked(self, entries: list[Any]) -> Evidence:
        return replace(unpacked_evidence(entries, self._run, self.policy.book.predicates), is_page=True)

    def worksheet(self, table: RecordTable) -> Worksheet:
        return Worksheet(self.plan, table, *self._given(table))

    def session(self, table: RecordTable) -> Session:
        return Session(self.plan, *self._given(table))

    def _given(self, table: RecordTable) -> tuple[Evidence, datetime | None]:
        return narrowed(self.unpacked(self.days), table), as_of_time(self._run)

    def claim(self, outcome: Outcome) -> tuple[Json, list[str]]:
        """Its query, and the predicates of its lines."""
        return encode_query(Question("", outcome.query)), self._run["lines"][asked_term(outcome.query).predicate]

    def checked(self, records: list[Any], claims: Sequence[Any]) -> WorkingFault | None:
        return check_workings(self.encoded, self._run, records, self.days, claims)


def answers_for(table: RecordTable, session: Session, asked: OutcomeQuestions) -> list[Answer]:
    """For each row of a page, whatever its rules. The session is that of the page."""
    outcome = asked.outcome
    if not outcome.variables:
        return [session.answer(Question("", outcome.query))] * len(table)
    at_once = session.answers(table.kind, outcome.query) if about_each_record(outcome) else None
    return at_once or [session.answer(Question("", asked.query_about(about))) for about in asked.named(table.names)]


def decisions_a_page(outcomes: int) -> int:
    """Of a policy with so many, that has workings."""
    return PAGE_ROWS * min(outcomes, _MOST_OUTCOMES)


def narrowed(evidence: Evidence, table: RecordTable) -> Evidence:
    """With no records but the lists of days, and these if their kind was given."""
    records = {kind: own if kind == DAY_LIST else {} for kind, own in evidence.records.items()}
    return Evidence(records | ({table.kind: table} if table.kind in records else {}), evidence.complete, is_page=True)


def unlogged_entries(table: RecordTable) -> list[Any]:
    """Only the policy names these records, so they have no cells."""
    return [["record", table.kind, name, None, None, []] for name in table.names if table.kind]
