"""Recorded answers beside a new version's, on each run's own evidence and as-of time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried, corrected
from policy_studio.audit.checks.integrity import tampering
from policy_studio.audit.log import Log, reading
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.runs import as_of_time, by_run, first_decisions, is_split
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Evidence
from policy_studio.reasoner.relational.partitioning import split_alike
from policy_studio.runs.compare.changes import ComparedRun, RunPair, Tally, policy_of_side
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.partition import PartitionReasoner
from policy_studio.runs.policy import CompiledPolicy, DataLike, Moment
from policy_studio.runs.verify.partition_audit import LoggedPartition
from policy_studio.runs.verify.partitions import logged_partitions
from policy_studio.runs.verify.replay import RunReplay
from policy_studio.workers.executors import Executor


class _LoggedAndNew(NamedTuple):
    """A logged partition, and the version that it is to be compared with."""

    logged: LoggedPartition
    new: Side  # with as yet no evidence


def changes_in_log(
    old: CompiledPolicy,
    new: CompiledPolicy,
    log: Path,
    data: DataLike,
    as_of: Moment,
    executor: Executor,
    progress: Progress,
) -> Tally:
    """Decide the log's questions under the new version, and return what changes. `data` corrects the evidence."""
    corrections = new.load_data(data)
    tally = Tally(remarks=list(map(str, corrections.problems)))
    with reading(log, snapshot=True) as opened:
        if findings := tampering(opened.db):
            raise InputError(f"{log} was changed, so nothing is compared with it. {findings[0]}")
        runs, firsts = LoggedRuns(opened), first_decisions(opened)
        tally.left_out += Counter({"erased": opened.erased_decision_count})
        times = {position: _time_for(new, as_of, runs, first) for position, first in firsts.items()}
        tally.remarks += [
            f"Decisions from {first.id} on were recorded under another version than the old one. "
            "They are compared as recorded."
            for position, first in firsts.items()
            if runs.policy(position).book.text.split() != old.text.split()
        ]
        partitioned = {
            position: time
            for position, time in times.items()
            if not corrections.files and is_split(runs.start(position)) and split_alike(runs.plan(position), new.plan)
        }
        for part in executor.map(compare_partition, _partitions(opened, new, partitioned)):
            tally.add(part)
            progress(tally.compared + tally.left_out.total(), opened.decision_count)
        for position, decisions in by_run(opened.decisions(), firsts.keys() - partitioned.keys()).items():
            before, after = _whole_runs(RunReplay(runs, position), new, corrections, times[position])
            tally.add(RunPair(before, after, executor, progress).compare_logged(decisions))
    return tally


def _time_for(new: CompiledPolicy, as_of: Moment, runs: LoggedRuns, first: DecisionEntry) -> datetime | None:
    """Return the new version's as-of time. If the logged run never read the clock, it is that of its first decision."""
    if as_of:
        return new.time_of_run(as_of)
    return as_of_time(runs.start(first.run)) or new.read.moment(first.time)


def _whole_runs(
    logged: RunReplay, new: CompiledPolicy, corrections: Data, now: datetime | None
) -> tuple[ComparedRun, ComparedRun]:
    """Return a logged run, and the new version's run over the same evidence with the corrections."""
    before = ComparedRun(CompiledPolicy(logged.policy), Data(logged.session.evidence), logged.session.now)
    evidence = carried(before.data.evidence, logged.policy.book, new.read.book)
    if corrections.files:
        tables = {table.holds for table in corrections.tables}
        evidence = corrected(evidence, corrections.evidence, tables, new.read.book)
    return before, ComparedRun(new, Data(evidence), now)


def _partitions(log: Log, new: CompiledPolicy, times: dict[int, datetime | None]) -> Iterator[_LoggedAndNew]:
    """Yield the partitions of the runs in `times`, each with the new version as of that run's time."""
    if not times:
        return
    for logged in logged_partitions(log, None, checks_proofs=False):
        if logged.stored.run in times:
            side = Side(new.text, dict(new.read.book.offsets), Evidence(), times[logged.stored.run])
            yield _LoggedAndNew(logged, side)


def compare_partition(piece: _LoggedAndNew) -> Tally:
    """Compare one logged partition with the new version. Any process can do so."""
    setting, stored = piece.logged.setting, piece.logged.stored
    with collector_paused():
        reasoner = PartitionReasoner(setting)
        old, new = CompiledPolicy(reasoner.policy), policy_of_side(piece.new)
        evidence = reasoner.unpacked([*loads(stored.records), *reasoner.day_lists])
        before = ComparedRun(old, Data(carried(evidence, old.read.book, old.read.book)), as_of_time(setting.run))
        after = ComparedRun(new, Data(carried(evidence, old.read.book, new.read.book)), piece.new.now)
        decisions = [DecisionEntry(*fields) for _, *fields in loads(stored.decisions)]
        return RunPair(before, after).compare_logged(decisions)
