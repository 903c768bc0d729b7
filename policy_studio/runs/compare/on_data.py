"""Two versions on the same data. Where records never read one another, they are compared a partition at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.partitioning import (
    OutcomeGroup,
    Subject,
    have_rule_traces,
    outcome_groups,
    split_alike,
    table_of,
)
from policy_studio.runs import partition
from policy_studio.runs.compare.changes import ComparedRun, RunPair, Tally
from policy_studio.runs.partitioned_run import PartitionedRun
from policy_studio.runs.policy import CompiledPolicy, DataLike, Moment
from policy_studio.workers.executors import Executor


class _VersionPartition(NamedTuple):
    """Some rows as one version reads them, and the outcomes that it decides for them."""

    side: Side
    group: OutcomeGroup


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
    elif pairs := _paired_groups(before, after):
        cuts = [(*pair, rows) for pair in pairs for rows in _row_ranges(before, after, *pair)]
        pieces = ((_partition(before, ours, rows), _partition(after, theirs, rows)) for ours, theirs, rows in cuts)
        for done, part in enumerate(executor.map(compare_partition, pieces), 1):
            tally.add(part)
            progress(done, len(cuts))
    else:
        tally.add(RunPair(before, after, executor, progress).compare_decided(before.answered(), after.answered()))
    return tally


def _run(policy: CompiledPolicy, data: DataLike, as_of: Moment) -> ComparedRun:
    now = policy.time_of_run(as_of)
    return ComparedRun(policy, policy.load_data(data), now)


def _paired_groups(before: ComparedRun, after: ComparedRun) -> list[tuple[OutcomeGroup, OutcomeGroup]]:
    """Pair the versions' groups of outcomes. There are none unless both decide the same rows, each by its own cells."""
    old, new = before.session.model.facts, after.session.model.facts
    if not split_alike(old.plan, new.plan):
        return []
    earlier = {_topic(old, group): group for group in outcome_groups(old)}
    later = {_topic(new, group): group for group in outcome_groups(new)}
    if earlier.keys() != later.keys():
        return []
    if any(table_of(old, subject.kind).names != table_of(new, subject.kind).names for subject, _ in earlier):
        return []
    return [(group, later[topic]) for topic, group in earlier.items()]


def _topic(facts: Facts, group: OutcomeGroup) -> tuple[Subject, object]:
    """Return what identifies a group across versions. An outcome with no variable is a group by itself."""
    outcome = facts.plan.book.outcomes[group.outcomes[0]]
    return group.subject, None if outcome.variables else outcome.query


def _row_ranges(
    before: ComparedRun, after: ComparedRun, old_group: OutcomeGroup, new_group: OutcomeGroup
) -> Iterator[range]:
    """Cut the rows that a pair of groups decides into partitions."""
    old, new = before.session.model.facts, after.session.model.facts
    table, name = table_of(old, old_group.subject.kind), old_group.subject.name
    rows = range(len(table)) if name is None else range(table.rows[name], table.rows[name] + 1)
    if table.kind not in before.data.evidence.records:
        size = len(rows)  # The records that only the policy names go together.
    elif have_rule_traces(old, [old_group]) and have_rule_traces(new, [new_group]):
        size = partition.PARTITION_ROWS
    else:
        size = partition.PARTITION_PROOFS
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _partition(run: ComparedRun, group: OutcomeGroup, rows: range) -> _VersionPartition:
    table = table_of(run.session.model.facts, group.subject.kind).partition(rows)
    return _VersionPartition(run.as_side()._replace(evidence=partition.narrowed(run.data.evidence, table)), group)


def compare_partition(pair: tuple[_VersionPartition, _VersionPartition]) -> Tally:
    """Compare one partition under the two versions. Any process can do so."""
    old, new = pair
    with collector_paused():
        before, after = ComparedRun.of_side(old.side), ComparedRun.of_side(new.side)
        earlier = PartitionedRun(before.policy, before.checked, before.decision_class, [old.group])
        later = PartitionedRun(after.policy, after.checked, after.decision_class, [new.group])
        return RunPair(before, after).compare_decided(earlier.answered(), later.answered())
