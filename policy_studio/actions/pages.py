"""Deciding and checking one page of a table whose records never read one another. It may run on another machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, repeat
from typing import Any, Final, NamedTuple

from policy_studio.actions.page_reasons import PageReasons
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.actions.verification import reread
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.record_packing import unpacked_evidence
from policy_studio.audit.stored_runs import as_of_time
from policy_studio.checker.certificate import WorkingFault, check_workings
from policy_studio.checker.rejection import Rejected
from policy_studio.logic.answers import Answer
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.encoding import Json, encode_query
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.records import DAY_LIST, Evidence
from policy_studio.logic.rules import Outcome, Question
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.bulk.answers import asked_term, texts_of
from policy_studio.reasoner.bulk.worksheet import Worksheet
from policy_studio.reasoner.plan import Plan

PAGE_ROWS: Final = 10_000
_MOST_OUTCOMES: Final = 4  # with more, a page has fewer rows


class Setting(NamedTuple):
    """What the pages of a run share."""

    policy: str  # its text
    run: Json  # the run's entry
    days: bytes  # the entries of its lists of days, in one JSON array


@dataclass(frozen=True, slots=True)
class Page:
    setting: Setting
    outcomes: Sequence[int]  # their places among the policy's
    table: RecordTable  # none of its rows is refused
    positions: Sequence[int | None]  # of its records in the log
    entries: bytes  # those records as they were logged, in one JSON array
    with_reasons: bool


class DecidedPage(NamedTuple):
    """Record by record, and within that outcome by outcome."""

    answers: list[Answer]
    entries: list[bytes]  # each decision's, from its question on, as a JSON array
    reasons: list[str]


class PageReasoner:
    """Answers for a page from its own records, as a run over all of them would."""

    def __init__(self, setting: Setting) -> None:
        self.policy, self._encoded = reread(setting.policy, tuple(setting.run["offsets"].items()))
        self.outcomes = [OutcomeQuestions(self.policy, outcome) for outcome in self.policy.book.outcomes]
        self.plan, self._run, self._days = Plan(self.policy.book), setting.run, loads(setting.days)

    def unpacked(self, entries: list[Any]) -> Evidence:
        return unpacked_evidence(entries, self._run, self.policy.book.wordings)

    def worksheet(self, table: RecordTable) -> Worksheet:
        return Worksheet(self.plan, table, narrowed(self.unpacked(self._days), table), as_of_time(self._run))

    def claim(self, outcome: Outcome) -> tuple[Json, list[str]]:
        """Its query, and the wordings of its lines."""
        return encode_query(Question("", outcome.query)), self._run["lines"][asked_term(outcome.query).wording]

    def checked(self, records: list[Any], claims: Sequence[Any]) -> WorkingFault | None:
        return check_workings(self._encoded, self._run, records, self._days, claims)


def decisions_a_page(outcomes: int) -> int:
    """Of a policy with so many."""
    return PAGE_ROWS * min(outcomes, _MOST_OUTCOMES)


def narrowed(evidence: Evidence, table: RecordTable) -> Evidence:
    """With no records but the lists of days, and these if their kind was given."""
    records = {kind: own if kind == DAY_LIST else {} for kind, own in evidence.records.items()}
    return Evidence(records | ({table.kind: table} if table.kind in records else {}), evidence.complete)


def unlogged_entries(table: RecordTable) -> list[Any]:
    """Only the policy names these records, so they have no cells."""
    return [["record", table.kind, name, None, None, []] for name in table.names if table.kind]


def decided_page(page: Page) -> DecidedPage:
    """Raises CheckFailed."""
    reasoner, names = PageReasoner(page.setting), page.table.names
    sheet, outcomes = reasoner.worksheet(page.table), [reasoner.outcomes[at] for at in page.outcomes]
    answers, entries, claims, lines_of = [], [], [], cache(sheet.lines)
    with collector_paused():
        about, shapes = outcomes[0].named(names), outcomes[0].shapes(names)
        for asked in outcomes:
            query, order = reasoner.claim(asked.outcome)
            answers.append(sheet.answers(asked.outcome.query))
            lines, written = list(map(lines_of, order)), texts_of(answers[-1])
            claims.append((query, order, range(len(names)), lines, written))
            workings = zip(page.positions, *lines, strict=True)
            entries.append(map(dumps, zip(asked.texts(names, shapes), written, workings, repeat(asked.name), about)))
        try:
            if fault := reasoner.checked(loads(page.entries) or unlogged_entries(page.table), claims):
                raise CheckFailed(outcomes[fault.claim].texts([names[fault.place]])[0], fault.problem)
        except Rejected as rejection:
            raise CheckFailed(outcomes[0].texts(names[:1])[0], str(rejection)) from None
        decided = DecidedPage(_by_record(answers), _by_record(entries), [])
    if page.with_reasons:
        decided.reasons.extend(_by_record(list(map(PageReasons(sheet).of, outcomes, answers))))
    return decided


def _by_record(by_outcome: Sequence[Any]) -> list[Any]:
    return list(chain.from_iterable(zip(*by_outcome, strict=True)))
