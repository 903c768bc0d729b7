"""Two versions on the same data. Where records never read one another, a page of them is compared at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from policy_studio.actions import pages
from policy_studio.actions.flips import RunPair, Tally, decisions_of, run_of, side_of
from policy_studio.actions.paged_runs import PagedRun
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.analysis.blame import Side
from policy_studio.analysis.carrying import carried
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.reasoner.bulk.rows import Share, shares_of, stands_alone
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
        places = [(pair, rows) for pair in shares for rows in _stretches(before, pair[0])]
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
    if not (stands_alone(old.plan) and stands_alone(new.plan)):
        return []
    earlier, later = shares_of(old), shares_of(new)
    subjects = [share.subject for share in earlier]
    alike = sorted(subjects, key=repr) == sorted((share.subject for share in later), key=repr) and all(
        name is None and kind in old.tables and kind in new.tables and old.tables[kind].names == new.tables[kind].names
        for kind, name in subjects
    )
    partners = {share.subject: share for share in later}
    return [(share, partners[share.subject]) for share in earlier] if alike else []


def _stretches(run: PolicyRun, share: Share) -> Iterator[range]:
    rows = range(len(run.session.run.facts.tables[share.subject.kind]))
    return (rows[start : start + pages.PAGE_ROWS] for start in rows[:: pages.PAGE_ROWS])


def _page(run: PolicyRun, share: Share, rows: range) -> _Page:
    table = run.session.run.facts.tables[share.subject.kind].page(rows)
    return _Page(side_of(run)._replace(evidence=pages.narrowed(run.data.evidence, table)), share)


def flips_on_page(pair: tuple[_Page, _Page]) -> Tally:
    """One piece, for any process to work on."""
    with collector_paused():
        runs = [run_of(page.side) for page in pair]
        decisions = (PagedRun(run, [page.share]).answered() for run, page in zip(runs, pair, strict=True))
        return RunPair(runs[0], runs[1]).decided(*decisions)
