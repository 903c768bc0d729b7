"""Auditing a split run as a whole: its partitions against one another, and the records that none of them cites."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Final

from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.stored.runs import StoredRuns, written_evidence
from policy_studio.checker.batch.partition_invariants import KIND, NAME, PartitionLedger, require_records
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.runs.verify.partition_audit import AuditedPartition

_RECORDS_AT_ONCE: Final = 5_000


class SplitRunAudit:
    """Takes the audited partitions of the run at one position."""

    def __init__(self, log: Log, runs: StoredRuns, position: int) -> None:
        self._log = log
        self._runs = runs
        self._position = position
        self._ledger = PartitionLedger()
        self.decisions = 0

    def faults_with(self, audited: AuditedPartition) -> list[str]:
        """Take the next partition, and return what is wrong with it beside the earlier ones."""
        self.decisions += audited.decisions
        faults = []
        for kind, positions in audited.records.items():
            faults += self._ledger.record_faults(kind, positions)
        for decided in audited.decided:
            faults += self._ledger.decision_faults(decided)
        return faults

    def faults_in_uncited_records(self) -> Iterator[str]:
        """Give the checker the records that no partition cited, and yield what is wrong with them."""
        run, policy = self._runs.start(self._position), self._runs.encoded_policy(self._position)
        try:
            uncited = self._ledger.uncited(run, self._position)
            while ranges := as_ranges(islice(uncited, _RECORDS_AT_ONCE)):
                leaves = list(self._log.in_ranges(ranges))
                require_records([leaf.kind for leaf in leaves])
                entries = {leaf.position: leaf.data for leaf in leaves if leaf.payload}
                # The checker rejects any record that is malformed, or that speaks of another.
                RunChecker(policy, written_evidence(entries.values(), run), run["as_of"], whole=False)
                for position, entry in entries.items():
                    yield from self._ledger.record_faults(entry[KIND], {entry[NAME]: position})
        except Rejected as rejection:
            yield f"Entry {self._position} (run): its proofs are not valid. {rejection}"
        except UNREADABLE as error:
            yield f"Entry {self._position} (run), in a record: {malformed(error)}."
