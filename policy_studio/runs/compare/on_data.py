"""Two versions on the same data. Where both split alike, they are compared a partition at a time."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.logic.tables import RecordTable
from policy_studio.runs.compare.changes import ChangedDecision, ComparedRun, RunPair, Tally
from policy_studio.runs.compare.partitions import shared_partitions
from policy_studio.runs.partition import Partition
from policy_studio.runs.policy import CompiledPolicy, DataLike, Moment
from policy_studio.runs.questions import outcome_groups
from policy_studio.runs.record_entries import PackedRecords
from policy_studio.workers.executors import Executor


class _Task(NamedTuple):
    """A partition, with its records as each version reads them."""

    partition: Partition
    old: Side
    new: Side


def changes_in_data(
    old: CompiledPolicy, new: CompiledPolicy, data: DataLike, as_of: Moment, executor: Executor, progress: Progress
) -> Tally:
    """Decide the data under both versions, and return what changes. Each version reads the data for itself."""
    if not (data is None or isinstance(data, str | os.PathLike | Data | tuple)):
        data = list(data)  # An iterator could be read only once.
    after = _run(new, data, as_of)
    if isinstance(data, Data):
        data = replace(data, evidence=carried(data.evidence, new.read.book, old.read.book))
    elif old.path is None or not corrections_path(old.path).exists():
        old = CompiledPolicy(old.read, new.path)  # An old copy has no column corrections beside it.
    before = _run(old, data, as_of or after.session.now)
    tally = Tally(remarks=[str(problem) for run in (before, after) for problem in run.data.problems])
    if not old.read.book.outcomes and not new.read.book.outcomes:
        if data:
            tally.remarks.append("Neither version names an outcome with “Decide”, so the data was not used.")
        return tally
    with collector_paused():
        old_records, new_records = (PackedRecords.pack(run.session, (), {}, lazily=True) for run in (before, after))
        same_rows = _names(old_records.tables) == _names(new_records.tables)
        partitions = shared_partitions(old_records, new_records) if same_rows else None
    if not partitions:
        tally.add(RunPair(before, after, executor, progress).compare_decided(before.cases(), after.cases()))
        return tally
    sides = (before.as_side(), old_records.tables), (after.as_side(), new_records.tables)
    tasks = (
        _Task(
            partition,
            *(
                side._replace(evidence=replace(partition.evidence(tables), complete=side.evidence.complete))
                for side, tables in sides
            ),
        )
        for partition in partitions
    )
    for done, part in enumerate(executor.map(_compare_partition, tasks), 1):
        tally.add(part)
        progress(done, len(partitions))
    _put_in_order(tally, after)
    return tally


def _run(policy: CompiledPolicy, data: DataLike, as_of: Moment) -> ComparedRun:
    now = policy.time_of_run(as_of)
    return ComparedRun(policy, policy.load_data(data), now)


def _names(tables: Mapping[str, RecordTable]) -> dict[str, list[str]]:
    return {kind: list(table.names) for kind, table in tables.items()}


def _put_in_order(tally: Tally, run: ComparedRun) -> None:
    """Sort the changes of all partitions as a run would decide them."""
    groups = [kinds for kinds, _ in outcome_groups(run.policy.read)]
    rows = run.session.model.facts.names

    def place(change: ChangedDecision) -> tuple[int, list[int]]:
        kinds = tuple(kind for kind, _ in change.records)
        return groups.index(kinds), [rows[kind][name] for kind, name in change.records]

    tally.changed.sort(key=place)


def _compare_partition(task: _Task) -> Tally:
    """Compare one partition under the two versions. Any process can do so."""
    with collector_paused():
        others = {}  # By kind, these are the records that other partitions decide.
        for kind, share in task.partition.shares.items():
            names = list(task.old.evidence.records[kind])
            others[kind] = set(names).difference(map(names.__getitem__, share.rows))
        before, after = ComparedRun.of_side(task.old, others), ComparedRun.of_side(task.new, others)
        earlier, later = (run.cases(only_of_rows=not task.partition.is_first) for run in (before, after))
        return RunPair(before, after).compare_decided(earlier, later)
