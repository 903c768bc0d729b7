"""A run whose records never read one another: its table goes to an executor a page at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle

from policy_studio.actions import pages
from policy_studio.actions.batches import Batch, BatchDecision, accepted
from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.audit.payloads import array_of
from policy_studio.logic.columns import rows_marked
from policy_studio.logic.encoding import Json
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.bulk.rows import line_order
from policy_studio.workers.executors import THIS_PROCESS, Executor

# Reasons are read from proofs in full, which take a hundred times as long as workings.
_ROWS_WITH_REASONS = 500


class PagedRun:
    def __init__(
        self, run: PolicyRun, kind: str, executor: Executor = THIS_PROCESS, *, with_reasons: bool = False
    ) -> None:
        policy, outcomes = run.policy, run.policy.read.book.outcomes
        self.kind = kind
        self._text, self._executor, self._with_reasons = policy.text, executor, with_reasons
        self._table = run.session.run.facts.tables[kind]
        self._batches = [Batch(run.session, run.checked, kind, OutcomeQuestions(policy.read, it)) for it in outcomes]
        marks, size = accepted(self._table), _ROWS_WITH_REASONS if with_reasons else pages.PAGE_ROWS
        rows = list(rows_marked(marks)) if 0 in marks else range(len(marks))
        self._pages = [rows[start : start + size] for start in range(0, len(rows), size)]
        self.planned = len(rows) * len(outcomes)
        asked = (asked_term(outcome.query).wording for outcome in outcomes)
        self.lines = {key: line_order(policy.plan, key) for key in asked}

    def decided(
        self, entry: Json, positions: Sequence[int], payloads: Sequence[bytes]
    ) -> Iterator[tuple[Sequence[Decision], list[bytes]]]:
        """Each page's checked decisions, with their entries. The arguments are the run and its records, as logged."""

        def page(rows: Sequence[int]) -> pages.Page:
            logged = list(map(positions.__getitem__, rows)), array_of(map(payloads.__getitem__, rows))
            return pages.Page(self._text, entry, self._table.page(rows), *logged, self._with_reasons)

        results = self._executor.map(pages.decided_page, map(page, self._pages))
        for rows, decided in zip(self._pages, results, strict=True):
            names = [name for name in map(self._table.names.__getitem__, rows) for _ in self._batches]
            decisions = list(map(BatchDecision, cycle(self._batches), names, decided.answers))
            for decision, reason in zip(decisions, decided.reasons, strict=False):
                decision.know_reason(reason)
            yield decisions, decided.entries
