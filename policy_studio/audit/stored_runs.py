"""Reading runs back: their policies, their evidence and their steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import LogError
from policy_studio.audit.proofs import StoredProofs
from policy_studio.checker.entries import DecisionEntry, unpacked_record
from policy_studio.language.problems import PolicyError
from policy_studio.language.reading import ReadPolicy, read_policy
from policy_studio.logic import encoding
from policy_studio.logic.encoding import Json


class StoredRuns:
    """A run is known by the position of its start."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._read = cache(self._read_policy)
        self.proofs = lru_cache(maxsize=8)(lambda position: StoredProofs(log, self.start(position)))

    def start(self, position: int) -> Json:
        run = self._log.events["run"][position]
        if run["format"] != encoding.FORMAT:
            raise LogError(
                f"{self._log.path}: a run's proofs have format {run['format']}, from Policy Studio {run['program']}. "
                f"This version reads format {encoding.FORMAT}. Use the newer one."
            )
        return run

    def policy(self, position: int) -> tuple[ReadPolicy, Json]:
        """Read from the logged English with the logged time zone offsets, and encoded as in a certificate."""
        run = self.start(position)
        return self._read(run["policy"], tuple(run["offsets"].items()))

    def _read_policy(self, sha256: str, offsets: tuple[tuple[str, str], ...]) -> tuple[ReadPolicy, Json]:
        try:
            policy = read_policy(self._log.policy_text(sha256), offsets=dict(offsets))
        except PolicyError as error:
            finding = f"The policy {sha256[:12]} cannot be read: {error.problems[0].message}"
            raise DamagedLog(self._log.path, finding) from None
        return policy, encoding.encode_policy(policy.book)

    def evidence(self, position: int) -> tuple[Json, bool]:
        """Its records as a certificate shows them, and whether those are all: none was erased."""
        run = self.start(position)
        leaves = [leaf for first, count in run["records"] for leaf in self._log.between(first, first + count)]
        if any(leaf.kind != "record" for leaf in leaves):
            raise DamagedLog(self._log.path, f"Entry {position} (run): its evidence holds something that is no record.")
        records = [unpacked_record(leaf.data, run) for leaf in leaves if leaf.payload]
        evidence = {"given": run["given"], "complete": run["complete"], "records": records, "selections": []}
        return evidence, len(records) == len(leaves)


def by_run(decisions: Iterable[Leaf]) -> dict[int, list[DecisionEntry]]:
    """Those that are not erased."""
    grouped: dict[int, list[DecisionEntry]] = defaultdict(list)
    for entry in (leaf.as_decision for leaf in decisions if leaf.payload):
        grouped[entry.run].append(entry)
    return grouped
