"""The records of a split run that no decision cites. One of them could contradict a record that is cited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Final

from policy_studio.audit.log import Log
from policy_studio.audit.payloads import as_ranges, positions_in
from policy_studio.audit.stored_runs import StoredRuns, written_evidence
from policy_studio.checker.certificate import RunChecker
from policy_studio.checker.rejection import require

_AT_ONCE: Final = 5_000


def uncited_records(log: Log, runs: StoredRuns, position: int, cited: Iterable[int]) -> Iterator[tuple[str, str, int]]:
    """The kind, name and position of each that is not erased, once the checker has read it. Raises Rejected."""
    run, seen = runs.start(position), bytearray(log.size)
    for at in cited:
        seen[at] = 1
    left = (at for at in positions_in(run["records"]) if not seen[at])
    while ranges := as_ranges(islice(left, _AT_ONCE)):
        leaves = [leaf for first, count in ranges for leaf in log.between(first, first + count)]
        require(all(leaf.kind == "record" for leaf in leaves), "The evidence: it holds something that is no record.")
        entries = {leaf.position: leaf.data for leaf in leaves if leaf.payload}
        RunChecker(runs.policy(position)[1], written_evidence(entries.values(), run), run["as_of"], whole=False)
        yield from ((entry[1], entry[2], at) for at, entry in entries.items())
