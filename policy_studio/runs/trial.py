"""Every outcome of a run, checked but not logged."""

from __future__ import annotations

from collections.abc import Iterator

from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import PolicyRun
from policy_studio.audit.stored.records import RecordPacker, run_setting
from policy_studio.logic.records import DAY_LIST
from policy_studio.reasoner.relational.partitioning import Share, shares_of
from policy_studio.runs.partitioned_run import PagedRun


def checked_decisions(run: PolicyRun) -> Iterator[Decision]:
    """In the order of `decide`, and checked as they would be for the log. Raises CheckFailed."""
    if shares := shares_of(run.session.run.facts):
        yield from _by_pages(run, shares)
        return
    for decision in run.decide():
        decision.conclusion()
        yield decision


def _by_pages(run: PolicyRun, shares: list[Share]) -> Iterator[Decision]:
    session, rows = run.session, PagedRun(run, shares)
    packer = RecordPacker(session.evidence, session.encoded_policy["wordings"])
    needed = {DAY_LIST, *(share.subject.kind for share in shares)}
    payloads = {kind: packer.packed(table) for kind, table in packer.tables.items() if kind in needed}
    positions = {kind: range(len(own)) for kind, own in payloads.items()}
    for decisions, _ in rows.decided(run_setting(session, packer) | rows.split, positions, payloads):
        yield from decisions
