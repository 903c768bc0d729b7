"""Every outcome of a run, checked but not logged."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle

from policy_studio.actions import pages
from policy_studio.actions.batches import Batch, BatchDecision, accepted
from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.audit.payloads import array_of
from policy_studio.audit.record_packing import RecordPacker
from policy_studio.logic.columns import rows_marked
from policy_studio.logic.encoding import encode_scope
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.bulk.rows import line_order, row_kind


def checked_decisions(run: PolicyRun) -> Iterator[Decision]:
    """In the order of `decide`, and checked as they would be for the log. Raises CheckFailed."""
    if kind := row_kind(run.session.run):
        yield from _by_pages(run, kind)
        return
    for decision in run.decide():
        decision.conclusion()
        yield decision


def _by_pages(run: PolicyRun, kind: str) -> Iterator[Decision]:
    session, policy = run.session, run.policy
    packer = RecordPacker(session.evidence, session.encoded_policy["wordings"])
    table, outcomes = packer.tables[kind], policy.read.book.outcomes
    records = packer.packed(table)
    asked = (asked_term(outcome.query).wording for outcome in outcomes)
    entry = {
        "offsets": session.encoded_policy["offsets"],
        "as_of": session.encoded_now,
        "lines": {key: line_order(policy.plan, key) for key in asked},
        **encode_scope(session.evidence),
        **packer.layout,
    }
    batches = [Batch(session, run.checked, kind, OutcomeQuestions(policy.read, outcome)) for outcome in outcomes]
    decidable = list(rows_marked(accepted(table)))
    for start in range(0, len(decidable), pages.PAGE_ROWS):
        rows = decidable[start : start + pages.PAGE_ROWS]
        packed = array_of(records[row] for row in rows)
        decided = pages.decided_page(pages.Page(policy.text, entry, table.page(rows), rows, packed, False))
        names = (table.names[row] for row in rows for _ in batches)
        yield from map(BatchDecision, cycle(batches), names, decided.answers)
