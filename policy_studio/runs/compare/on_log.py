"""Recorded answers beside a new version's, on each run's own evidence and as-of time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Final, NamedTuple

from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried, corrected
from policy_studio.audit.checks.integrity import tampering
from policy_studio.audit.log import Log, reading
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, first_decisions, live_decisions
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Evidence
from policy_studio.runs.compare.changes import ComparedRun, RunPair, Tally, policy_of_side
from policy_studio.runs.compare.partitions import shared_partitions
from policy_studio.runs.partition import Partition, RunSetting
from policy_studio.runs.policy import CompiledPolicy, DataLike, Moment
from policy_studio.runs.record_entries import RecordEntries
from policy_studio.runs.verify.logged_records import LoggedRecords
from policy_studio.runs.verify.replay import RunReplay, blank_records_added
from policy_studio.workers.executors import Executor

_DEALT_AT_ONCE: Final = 20_000


class _Task(NamedTuple):
    """A logged partition, and the version that it is to be compared with."""

    setting: RunSetting
    records: bytes  # their entries, in one JSON array
    decisions: list[bytes]  # theirs, in several
    new: Side  # with as yet no evidence
    has_erased: bool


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
        runs, firsts = StoredRuns(opened), first_decisions(opened)
        tally.left_out += Counter({"erased": opened.erased_decision_count})
        times = {position: _time_for(new, as_of, runs, first) for position, first in firsts.items()}
        tally.remarks += [
            f"Decisions from {first.id} on were recorded under another version than the old one. "
            "They are compared as recorded."
            for position, first in firsts.items()
            if runs.policy(position).book.text.split() != old.text.split()
        ]
        for position, now in times.items():
            side = Side(new.text, dict(new.read.book.offsets), Evidence(), now)
            if not corrections.files and (tasks := _tasks(opened, runs, position, side)):
                for part in executor.map(_compare_partition, tasks):
                    tally.add(part)
                    progress(tally.compared + tally.left_out.total(), opened.decision_count)
                continue
            decisions = [DecisionEntry(*entry[1:]) for entry in live_decisions(opened, position)]
            before, after = _whole_runs(RunReplay(runs, position), new, corrections, now)
            tally.add(RunPair(before, after, executor, progress).compare_logged(decisions))
    return tally


def _time_for(new: CompiledPolicy, as_of: Moment, runs: StoredRuns, first: DecisionEntry) -> datetime | None:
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


def _tasks(log: Log, runs: StoredRuns, position: int, new: Side) -> Iterator[_Task] | None:
    """Return a task for each partition of a logged run of outcomes, or None unless the new version splits it alike."""
    run = runs.start(position)
    if run.get("proofs") != "sets" or run.get("asked"):
        return None
    logged = LoggedRecords(log, runs, position)
    old = logged.entries
    setting = RunSetting(new.text, run | {"offsets": new.offsets, "format": new.format})
    with collector_paused():
        partitions = shared_partitions(old, replace(old, setting=setting))
        if not partitions:
            return None
        decisions = _dealt(live_decisions(log, position), old, partitions)
    return (
        _Task(old.setting, old.of(partition), [fetch() for fetch in decisions[number]], new, logged.has_erased)
        for number, partition in enumerate(partitions)
    )


def _dealt(
    decisions: Iterator[list[Any]], records: RecordEntries, partitions: Sequence[Partition]
) -> dict[int, list[Callable[[], bytes]]]:
    """Deal a run's decisions out to the partitions that made them. Return the calls that fetch them, by partition."""
    owners: dict[str, dict[str, int]] = defaultdict(dict)  # by kind and name
    for kind in records.payloads:
        names = [entry[2] for entry in records.parsed(kind)]
        for number, partition in enumerate(partitions):
            owners[kind].update(dict.fromkeys(map(names.__getitem__, partition.shares[kind].places), number))
    store, dealt = SpillStore(), defaultdict(list)
    while chunk := list(islice(decisions, _DEALT_AT_ONCE)):
        hands = defaultdict(list)
        for entry in chunk:
            (kind, name), *_ = entry[-1] or [("", "")]
            hands[owners[kind].get(name, 0)].append(entry)
        for number, hand in hands.items():
            array = dumps(hand)
            dealt[number].append(store.keep(array, len(array)))
    return dealt


def _compare_partition(task: _Task) -> Tally:
    """Compare one logged partition with the new version. Any process can do so."""
    with collector_paused():
        run, old, new = task.setting.run, CompiledPolicy(task.setting.policy), policy_of_side(task.new)
        evidence = unpacked_evidence(loads(task.records), run, old.read.book.predicates)
        if task.has_erased:
            evidence = blank_records_added(old.read.book, evidence)
        before = ComparedRun(old, Data(evidence), as_of_time(run))
        after = ComparedRun(new, Data(carried(evidence, old.read.book, new.read.book)), task.new.now)
        decisions = [DecisionEntry(*fields) for array in task.decisions for _, *fields in loads(array)]
        return RunPair(before, after).compare_logged(decisions)
