"""Two versions on the same data. Where records never read one another, a page of them is compared at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.analysis.blame import Side
from policy_studio.analysis.evidence_migration import carried
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.partitioning import (
    Share,
    Subject,
    have_workings,
    shares_of,
    split_alike,
    table_of,
)
from policy_studio.runs import partition
from policy_studio.runs.compare.changes import RunPair, Tally, decisions_of, run_of, side_of
from policy_studio.runs.partitioned_run import PagedRun
from policy_studio.workers.executors import Executor


class _Page(NamedTuple):
    """The same rows, as one version reads them."""

    side: Side
    share: Share


def flips_in_data(
    old: Policy, new: Policy, data: DataLike, as_of: Moment, executor: Executor, progress: Progress
) -> Tally:
    """Each version reads the data for itself."""
    data = data if data is None or isinstance(data, str | os.PathLike | Data | tuple) else list(data)
    after = new.run(data, as_of)
    if isinstance(data, Data):
        data = replace(data, evidence=carried(data.evidence, new.read.book, old.read.book))
    elif old.path is None or not corrections_path(old.path).exists():
        old = Policy(old.read, new.path)  # an old copy has no column corrections beside it
    before = old.run(data, as_of or after.session.now)
    tally = Tally(remarks=[str(problem) for run in (before, after) for problem in run.data.problems])
    if not old.read.book.outcomes and not new.read.book.outcomes:
        tally.remarks += ["Neither version names an outcome with “Decide”, so the data was not used."] * bool(data)
    elif shares := _paired_shares(before, after):
        places = [(pair, rows) for pair in shares for rows in _stretches(before, pair[0], _size(before, after, pair))]
        pieces = ((_page(before, pair[0], rows), _page(after, pair[1], rows)) for pair, rows in places)
        for done, part in enumerate(executor.map(flips_on_page, pieces), 1):
            tally.add(part)
            progress(done, len(places))
    else:
        tally.add(RunPair(before, after, executor, progress).decided(decisions_of(before), decisions_of(after)))
    return tally


def _paired_shares(before: PolicyRun, after: PolicyRun) -> list[tuple[Share, Share]]:
    """None unless both versions decide the same rows, each by its own cells."""
    old, new = before.session.run.facts, after.session.run.facts
    if not split_alike(old.plan, new.plan):
        return []
    earlier, later = ({_topic(facts, share): share for share in shares_of(facts)} for facts in (old, new))
    alike = earlier.keys() == later.keys() and all(
        table_of(old, subject.kind).names == table_of(new, subject.kind).names for subject, _ in earlier
    )
    return [(share, later[topic]) for topic, share in earlier.items()] if alike else []


def _topic(facts: Facts, share: Share) -> tuple[Subject, object]:
    """An outcome with no variable is a share by itself."""
    outcome = facts.plan.book.outcomes[share.outcomes[0]]
    return share.subject, None if outcome.variables else outcome.query


def _size(before: PolicyRun, after: PolicyRun, pair: tuple[Share, Share]) -> int:
    worked = (have_workings(run.session.run.facts, [share]) for run, share in zip((before, after), pair, strict=True))
    return partition.PAGE_ROWS if all(worked) else partition.PAGE_PROOFS


def _stretches(run: PolicyRun, share: Share, most: int) -> Iterator[range]:
    table, name = table_of(run.session.run.facts, share.subject.kind), share.subject.name
    rows = range(len(table)) if name is None else range(table.rows[name], table.rows[name] + 1)
    size = most if table.kind in run.data.evidence.records else len(rows)  # the policy's own go together
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _page(run: PolicyRun, share: Share, rows: range) -> _Page:
    table = table_of(run.session.run.facts, share.subject.kind).page(rows)
    return _Page(side_of(run)._replace(evidence=partition.narrowed(run.data.evidence, table)), share)


def flips_on_page(pair: tuple[_Page, _Page]) -> Tally:
    """One piece, for any process to work on."""
    with collector_paused():
        runs = [run_of(page.side) for page in pair]
        decisions = (PagedRun(run, [page.share]).answered() for run, page in zip(runs, pair, strict=True))
        return RunPair(runs[0], runs[1]).decided(*decisions)
