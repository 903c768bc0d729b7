"""Finding decisions, and drawing a sample of them. A search holds only a page of the log at a time."""

from __future__ import annotations

import hashlib
import heapq
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Final

from policy_studio.audit.history import History
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import DecisionListing, Filter
from policy_studio.audit.standing import Standings
from policy_studio.audit.versions import versions_starting
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.answers import answer_text
from policy_studio.logic.progress import Progress
from policy_studio.runs.proof_filter import ProofFilter

# Pages double in size, so that the first rows come at once and a long listing takes few queries.
_FIRST_PAGE: Final = 1_000
_LARGEST_PAGE: Final = 8_000


class Search:
    """The decisions of one log that meet a filter."""

    def __init__(self, log: Log, where: Filter, progress: Progress | None = None) -> None:
        self._log, self._where, self._progress = log, where, progress
        self._history = History(log)
        self._proofs = ProofFilter(log, where.rule, where.evidence) if where.rule or where.evidence else None
        self._runs = _runs_that_meet(log, self._history, where)

    def pages(self, offset: int, limit: int | None, *, newest_first: bool) -> Iterator[DecisionListing]:
        """Yield at most `limit` rows from `offset` on, some at a time. Each `total` counts the matches so far."""
        if self._where == Filter():
            ids = range(1, self._log.decision_count + 1)
            for some in _paged((ids[::-1] if newest_first else ids)[offset:][:limit]):
                yield self._listing(self._leaves(some), len(ids))
            return
        total = 0
        for found in self._matches(newest_first=newest_first):
            end = None if limit is None else max(offset + limit - total, 0)
            shown = found[max(offset - total, 0) : end]
            total += len(found)
            yield self._listing(shown, total)

    def sample(self, size: int, seed: str) -> DecisionListing:
        """Return the decisions whose SHA-256 of "SEED:ID" is least, which an auditor can work out with any tool."""
        ids = [leaf.decision or 0 for leaf in chain.from_iterable(self._matches(newest_first=False))]
        prefix = seed.encode(errors="surrogateescape")
        drawn = heapq.nsmallest(size, ids, key=lambda number: hashlib.sha256(b"%s:%d" % (prefix, number)).digest())
        return self._listing(self._leaves(sorted(drawn)), len(ids))

    def _listing(self, leaves: Sequence[Leaf], total: int) -> DecisionListing:
        rows = tuple(self._history.rows(leaves))
        self._history.standings.forget()
        return DecisionListing(rows, total)

    def _leaves(self, ids: Sequence[int]) -> list[Leaf]:
        if not isinstance(ids, range) or not ids:
            return list(map(self._log.decision, ids))
        return list(self._log.decisions(min(ids), max(ids)))[:: ids.step]

    def _matches(self, *, newest_first: bool) -> Iterator[list[Leaf]]:
        """Yield, for each page of the log, its decisions that meet the filter."""
        ids: Sequence[int] = range(1, self._log.decision_count + 1)
        if self._where.overridden or self._where.second_look:
            ids = sorted(entry.id for case in self._history.standings.overridden_cases() for entry in case)
        done = 0
        for some in _paged(ids[::-1] if newest_first else ids):
            found = []
            for leaf in self._leaves(some):
                if leaf.payload and self._is_match(leaf.as_decision):
                    found.append(leaf)
                done += 1
                if self._progress and done % 100 == 0:
                    self._progress(done, len(ids))
            yield found

    def _is_match(self, entry: DecisionEntry) -> bool:
        """Test the proof last, since it may have to be built."""
        return (
            entry.run in self._runs
            and _meets(self._log, self._history.standings, entry, self._where)
            and (self._proofs is None or self._proofs.accepts(entry))
        )


def _paged(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Yield the ids in slices. There is always a first, even if it is empty."""
    yield ids[:_FIRST_PAGE]
    start = _FIRST_PAGE
    while start < len(ids):
        size = min(start, _LARGEST_PAGE)
        yield ids[start : start + size]
        start += size


def _runs_that_meet(log: Log, history: History, where: Filter) -> set[int]:
    """Return the positions of the runs that meet the filter's conditions on the version, the actor and the run."""
    versions = versions_starting(log, where.policy.lower())
    return {
        position
        for position, run in history.runs.items()
        if run.policy.sha256 in versions
        and where.actor.casefold() in ("", run.by.actor.casefold())
        and where.run in (0, run.number)
    }


def _meets(log: Log, standings: Standings, entry: DecisionEntry, where: Filter) -> bool:
    """Return True if the decision meets the filter's conditions on its time, words, records and overrides."""
    answer = answer_text(entry.answer)
    if not (
        (where.since is None or entry.time[:10] >= where.since.isoformat())
        and (where.until is None or entry.time[:10] <= where.until.isoformat())
        and where.answer.casefold() in ("", answer.casefold())
        and (not where.record or any(name.casefold() == where.record.casefold() for _, name in entry.about))
    ):
        return False
    if not (where.text or where.overridden or where.second_look):
        return True
    ruling = standings.quick_ruling(entry)
    carried_over = [ruling.override] if ruling.override else []
    positions = standings.cases.overrides.get(entry.id) or carried_over
    overrides = [log.events["override"][position] for position in positions]
    texts = [entry.question, answer]
    for override in overrides:
        texts += [answer_text(override["answer"]), override["reason"]]
    return (
        any(where.text.casefold() in text.casefold() for text in texts)
        and (not where.overridden or bool(overrides))
        and (not where.second_look or (ruling.lapsed is not None and standings.of(entry).decision == entry.id))
    )
