"""What no single page of a split run can show: a decision or a record that stands twice, and the uncited records."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice, repeat
from typing import Final

from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.payloads import as_ranges, positions_in
from policy_studio.audit.stored.runs import StoredRuns, written_evidence
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.runs.verify.partition_audit import AuditedPage, Decided

REPEATED: Final = "its run has already decided this outcome of this record."
_RECORDS_AT_ONCE: Final = 5_000


class SplitRunAudit:
    def __init__(self, log: Log, runs: StoredRuns, position: int) -> None:
        self._log, self._runs, self._position = log, runs, position
        self._records: dict[str, dict[str, int]] = defaultdict(dict)  # positions, by kind and name
        self._times: dict[int, array[int]] = defaultdict(partial(array, "I"))  # by outcome, then record
        self.decisions = 0

    def faults_with(self, page: AuditedPage) -> list[str]:
        """Of this page beside the earlier ones."""
        self.decisions += page.decisions
        twins = (fault for kind, positions in page.records.items() for fault in self._twins(kind, positions))
        return [*twins, *(f"Decision {it}: {REPEATED}" for decided in page.decided for it in self._repeated(decided))]

    def faults_in_uncited_records(self) -> Iterator[str]:
        """One of them could contradict a record that is cited. The checker reads each."""
        run, policy = self._runs.start(self._position), self._runs.encoded_policy(self._position)
        try:
            for leaves in self._uncited():
                require(all(it.kind == "record" for it in leaves), "The evidence: something in it is no record.")
                entries = {leaf.position: leaf.data for leaf in leaves if leaf.payload}
                RunChecker(policy, written_evidence(entries.values(), run), run["as_of"], whole=False)
                for position, (_, kind, name, *_) in entries.items():
                    yield from self._twins(kind, {name: position})
        except Rejected as rejection:
            yield f"Entry {self._position} (run): its proofs are not valid. {rejection}"
        except UNREADABLE as error:
            yield f"Entry {self._position} (run), in a record: {malformed(error)}."

    def _uncited(self) -> Iterator[list[Leaf]]:
        cited = bytearray(self._position)  # a run's records come before it
        for position in chain.from_iterable(known.values() for known in self._records.values()):
            cited[position] = 1
        left = (at for at in positions_in(self._runs.start(self._position)["records"]) if not cited[at])
        while ranges := as_ranges(islice(left, _RECORDS_AT_ONCE)):
            yield [leaf for first, count in ranges for leaf in self._log.between(first, first + count)]

    def _twins(self, kind: str, positions: Mapping[str, int]) -> list[str]:
        known = self._records[kind]
        twice = sorted(at for name, at in positions.items() if known.setdefault(name, at) != at)
        return [f"Entry {at} (record): its run has another of that name." for at in twice]

    def _repeated(self, decided: Decided) -> list[int]:
        """The ids of those that are one too many."""
        times, found = self._times[decided.outcome], []
        times.extend(repeat(0, max(decided.records) + 1 - len(times)))
        for number, record in zip(decided.ids, decided.records, strict=True):
            times[record] += 1
            if times[record] > decided.times:
                found.append(number)
        return found
