"""Every outcome of a run, checked but not logged."""

from __future__ import annotations

from collections.abc import Iterator

from policy_studio.actions.decision import Decision
from policy_studio.actions.paged_runs import PagedRun
from policy_studio.actions.policy import PolicyRun
from policy_studio.audit.record_packing import RecordPacker, run_setting
from policy_studio.reasoner.bulk.rows import row_kind


def checked_decisions(run: PolicyRun) -> Iterator[Decision]:
    """In the order of `decide`, and checked as they would be for the log. Raises CheckFailed."""
    if kind := row_kind(run.session.run):
        yield from _by_pages(run, kind)
        return
    for decision in run.decide():
        decision.conclusion()
        yield decision


def _by_pages(run: PolicyRun, kind: str) -> Iterator[Decision]:
    session, rows = run.session, PagedRun(run, kind)
    packer = RecordPacker(session.evidence, session.encoded_policy["wordings"])
    payloads = packer.packed(packer.tables[kind])
    for decisions, _ in rows.decided(run_setting(session, packer, rows.lines), range(len(payloads)), payloads):
        yield from decisions
