"""A run whose records never read one another: its tables go to an executor a page at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, cycle
from typing import Any, TypeVar

from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import PolicyRun
from policy_studio.audit.payloads import array_of
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.relational.answers import asked_term
from policy_studio.reasoner.relational.partitioning import Share, have_workings, line_order, table_of
from policy_studio.reasoner.relational.rule_traces import Worksheet
from policy_studio.reasoner.session import Session
from policy_studio.runs import partition
from policy_studio.runs.batch_decisions import Batch, BatchDecision, accepted, batch_decisions
from policy_studio.runs.decide import proved_page, worked_page
from policy_studio.runs.questions import OutcomeQuestions
from policy_studio.workers.executors import THIS_PROCESS, Executor

Item = TypeVar("Item")


class PagedRun:
    def __init__(
        self, run: PolicyRun, shares: Sequence[Share], executor: Executor = THIS_PROCESS, *, with_reasons: bool = False
    ) -> None:
        self._run, self._executor, self._with_reasons = run, executor, with_reasons
        self._asked = [OutcomeQuestions(run.policy.read, outcome) for outcome in run.policy.read.book.outcomes]
        tables = [table_of(run.session.run.facts, share.subject.kind) for share in shares]
        self._shares = [(it, table, _marks(it, table)) for it, table in zip(shares, tables, strict=True)]
        self.planned = sum(marks.count(1) * len(share.outcomes) for share, _, marks in self._shares)
        self.has_workings = have_workings(run.session.run.facts, shares)

    @property
    def subjects(self) -> int:
        """The number of records that get decisions. Outcomes that are about no record count as one."""
        of_records = sum(marks.count(1) for share, _, marks in self._shares if self._has_variable(share))
        return of_records + any(not self._has_variable(share) for share, _, _ in self._shares)

    def _has_variable(self, share: Share) -> bool:
        return bool(self._asked[share.outcomes[0]].outcome.variables)

    @property
    def split(self) -> Json:
        """The fields of the run's entry that say how its proofs are stored."""
        if not self.has_workings:
            return {"by_record": True}
        keys = (asked_term(asked.outcome.query).predicate for asked in self._asked)
        return {"lines": {key: line_order(self._run.policy.plan, key) for key in keys}}

    def decided(
        self, entry: Json, positions: Mapping[str, Sequence[int]], payloads: Mapping[str, Sequence[bytes]]
    ) -> Iterator[tuple[Sequence[Decision], list[Any]]]:
        """Each page's checked decisions, with their entries. The arguments are the run and its records, as logged."""
        days = array_of(payloads.get(DAY_LIST, ())), list(positions.get(DAY_LIST, ()))
        setting = partition.Setting(self._run.policy.text, entry, *days)
        decide = worked_page if self.has_workings else proved_page

        def page(share: Share, table: RecordTable, rows: Sequence[int]) -> partition.Page:
            given = table.kind in payloads
            cited = _picked(positions[table.kind], rows) if given else [None] * len(rows)
            entries = array_of(_picked(payloads[table.kind], rows) if given and self.has_workings else ())
            return partition.Page(setting, share.outcomes, table.page(rows), cited, entries, self._with_reasons)

        results = self._executor.map(decide, (page(*place) for place in self._places()))
        for (share, table, rows), decided in zip(self._places(), results, strict=True):
            batches = self._batches(share)
            names = [name for name in _picked(table.names, rows) for _ in batches]
            decisions = list(map(BatchDecision, cycle(batches), names, decided.answers))
            for decision, reason in zip(decisions, decided.reasons, strict=False):
                decision.know_reason(reason)
            yield decisions, decided.entries

    def answered(self) -> Iterator[Decision]:
        """With no proofs until they are asked for."""
        for share, table, rows in self._places():
            page, batches = table.page(rows), self._batches(share)
            found = self._answers(page, [batch.asked for batch in batches])
            yield from batch_decisions(page, b"\1" * len(page), list(zip(batches, found, strict=True)))

    def _answers(self, page: RecordTable, outcomes: Sequence[OutcomeQuestions]) -> list[list[Answer]]:
        plan, now = self._run.policy.plan, self._run.session.now
        evidence = partition.narrowed(self._run.session.evidence, page)
        if self.has_workings:
            sheet = Worksheet(plan, page, evidence, now)
            return [sheet.answers(asked.outcome.query) for asked in outcomes]
        return list(map(partial(partition.answers_for, page, Session(plan, evidence, now)), outcomes))

    def _batches(self, share: Share) -> list[Batch]:
        return [Batch(self._run.session, self._run.checked, share.subject.kind, self._asked[n]) for n in share.outcomes]

    def _places(self) -> Iterator[tuple[Share, RecordTable, Sequence[int]]]:
        for share, table, marks in self._shares:
            most = partition.decisions_a_page(len(share.outcomes)) if self.has_workings else partition.PAGE_PROOFS
            size = max(most // len(share.outcomes), 1)
            yield from ((share, table, rows) for rows in stretches_of(marks, size))


def stretches_of(marks: bytes, size: int) -> Iterator[Sequence[int]]:
    """The marked rows among each so many, if any."""
    for start in range(0, len(marks), size):
        own = marks[start : start + size]
        if 1 in own:
            yield list(compress(range(start, len(marks)), own)) if 0 in own else range(start, start + len(own))


def _marks(share: Share, table: RecordTable) -> bytes:
    """1 for each row that gets its decisions."""
    if share.subject.name is None:
        return accepted(table)
    return bytes(table.rows[share.subject.name]) + b"\1"


def _picked(items: Sequence[Item], rows: Sequence[int]) -> Sequence[Item]:
    """By one slice, as the items may not be in memory."""
    stretch = items[rows[0] : rows[-1] + 1]
    return stretch if len(stretch) == len(rows) else [stretch[row - rows[0]] for row in rows]
