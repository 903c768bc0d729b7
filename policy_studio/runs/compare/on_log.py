"""Recorded answers beside a new version's, on each run's own evidence and as-of time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried, corrected
from policy_studio.audit.integrity import tampering
from policy_studio.audit.log import Log, reading
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, by_run, first_decisions, is_split
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Evidence
from policy_studio.reasoner.relational.partitioning import split_alike
from policy_studio.runs.compare.changes import RunPair, Tally, run_of
from policy_studio.runs.partition import PageReasoner
from policy_studio.runs.verify.partition_audit import LoggedPage
from policy_studio.runs.verify.partitions import logged_pages
from policy_studio.runs.verify.replay import RunReplay
from policy_studio.workers.executors import Executor


class _Page(NamedTuple):
    logged: LoggedPage
    new: Side  # with as yet no evidence


def flips_in_log(
    old: Policy, new: Policy, log: Path, data: DataLike, as_of: Moment, executor: Executor, progress: Progress
) -> Tally:
    corrections = new.load_data(data)
    tally = Tally(remarks=list(map(str, corrections.problems)))
    with reading(log, snapshot=True) as opened:
        if findings := tampering(opened.db):
            raise InputError(f"{log} was changed, so nothing is compared with it. {findings[0]}")
        stored, firsts = StoredRuns(opened), first_decisions(opened)
        tally.left_out += Counter({"erased": opened.erased_decision_count})
        times = {position: _time_for(new, as_of, stored, first) for position, first in firsts.items()}
        tally.remarks += [
            f"Decisions from {first.id} on were recorded under another version than the old one. "
            "They are compared as recorded."
            for position, first in firsts.items()
            if stored.policy(position)[0].book.text.split() != old.text.split()
        ]
        split = (at for at in firsts if is_split(stored.start(at)) and not corrections.files)
        paged = {at for at in split if split_alike(stored.plan(at), new.plan)}
        for part in executor.map(flips_on_page, _pages(opened, new, {at: times[at] for at in paged})):
            tally.add(part)
            progress(tally.compared + tally.left_out.total(), opened.decision_count)
        leaves = opened.decisions() if len(paged) < len(firsts) else ()
        for position, decisions in by_run(
            it for it in leaves if it.payload and it.as_decision.run not in paged
        ).items():
            replayed = RunReplay(stored, position)
            before = PolicyRun(Policy(replayed.policy), Data(replayed.session.evidence), replayed.session.now)
            evidence = carried(before.data.evidence, replayed.policy.book, new.read.book)
            if corrections.files:
                tables = {table.holds for table in corrections.tables}
                evidence = corrected(evidence, corrections.evidence, tables, new.read.book)
            after = PolicyRun(new, Data(evidence), times[position])
            tally.add(RunPair(before, after, executor, progress).recorded(decisions))
    return tally


def _time_for(new: Policy, as_of: Moment, stored: StoredRuns, first: DecisionEntry) -> datetime | None:
    """A run that never read the clock recorded none, and the new version then has the time of its decisions."""
    if as_of:
        return new.run(None, as_of).session.now
    return as_of_time(stored.start(first.run)) or new.read.moment(first.time)


def _pages(log: Log, new: Policy, times: dict[int, datetime | None]) -> Iterator[_Page]:
    """Of these runs."""
    for page in logged_pages(log, None, checks_proofs=False) if times else ():
        if page.stored.run in times:
            yield _Page(page, Side(new.text, dict(new.read.book.offsets), Evidence(), times[page.stored.run]))


def flips_on_page(page: _Page) -> Tally:
    """One piece, for any process to work on."""
    setting, stored = page.logged.setting, page.logged.stored
    with collector_paused():
        reasoner, new = PageReasoner(setting), run_of(page.new).policy
        book, decisions = reasoner.policy.book, [DecisionEntry(*entry[1:]) for entry in loads(stored.decisions)]
        evidence = reasoner.unpacked([*loads(stored.records), *reasoner.days])
        before = PolicyRun(Policy(reasoner.policy), Data(carried(evidence, book, book)), as_of_time(setting.run))
        after = PolicyRun(new, Data(carried(evidence, book, new.read.book)), page.new.now)
        return RunPair(before, after).recorded(decisions)
