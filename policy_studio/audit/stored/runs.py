"""Reading runs back: their policies, their evidence, their selections and their decisions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, Final, Literal

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored.records import Entry, unpacked_evidence
from policy_studio.checker.receipts.entries import DecisionEntry, unpacked_record
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.stored_policy import reread
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import FORMAT, FORMATS

_LIVE: Final = """SELECT CAST(payload AS BLOB) FROM leaves
WHERE position >= ? AND position < ? AND kind = ? AND payload IS NOT NULL ORDER BY position"""
_RANGE: Final = "SELECT position, kind, CAST(payload AS BLOB) FROM leaves WHERE position >= ? AND position < ?"


class StoredRuns:
    """Reads the runs of one log. A run is known by the position of the event that starts it."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._read = cache(self._read_policy)
        self._records = lru_cache(maxsize=1)(self._read_records)  # The checker and replay both want them.

    def start(self, position: int) -> Json:
        """Return the event that starts the run. Raise LogError if its format is too new to be read."""
        run = self._log.events["run"][position]
        if run["format"] not in FORMATS:
            raise LogError(
                f"{self._log.path}: a run's proofs have format {run['format']}, from Policy Studio {run['program']}. "
                f"This version reads formats up to {FORMAT}. Use the newer one."
            )
        return run

    def end(self, position: int) -> Json | None:
        """Return the event that ends the run, or None if it was cut short or is still going."""
        return next((end for end in self._log.events["run end"].values() if end["run"] == position), None)

    def policy(self, position: int) -> ReadPolicy:
        """Return the run's policy, read from the logged English with the logged format and zone offsets."""
        return self._policy_and_encoding(position)[0]

    def encoded_policy(self, position: int) -> Json:
        """Return the same policy as a certificate holds it."""
        return self._policy_and_encoding(position)[1]

    def _policy_and_encoding(self, position: int) -> tuple[ReadPolicy, Json]:
        run = self.start(position)
        return self._read(run["policy"], tuple(run["offsets"].items()), run["format"])

    def _read_policy(self, sha256: str, offsets: tuple[tuple[str, str], ...], format: str) -> tuple[ReadPolicy, Json]:
        try:
            return reread(self._log.policy_text(sha256), offsets, format)
        except PolicyError as error:
            finding = f"The policy {sha256[:12]} cannot be read: {error.problems[0].message}"
            raise DamagedLog(self._log.path, finding) from None

    def _read_records(self, position: int) -> tuple[list[Entry], bool]:
        """Return the entries of the run's records, and True if none of them was erased."""
        leaves = list(self._log.in_ranges(self.start(position)["records"]))
        if any(leaf.kind != "record" for leaf in leaves):
            raise DamagedLog(self._log.path, f"Entry {position} (run): its evidence holds something that is no record.")
        entries = [leaf.data for leaf in leaves if leaf.payload]
        return entries, len(entries) == len(leaves)

    def written_evidence(self, position: int) -> tuple[Json, bool]:
        """Return the run's evidence as a certificate shows it, and True if none of it was erased."""
        entries, whole = self._records(position)
        return written_evidence(entries, self.start(position)), whole

    def evidence(self, position: int) -> tuple[Evidence, bool]:
        """Return the run's evidence as the reasoner takes it, and True if none of it was erased."""
        with collector_paused():
            entries, whole = self._records(position)
            return unpacked_evidence(entries, self.start(position), self.policy(position).book.predicates), whole


def written_evidence(entries: Iterable[Entry], run: Json) -> Json:
    """Return these record entries of a run as the evidence of a certificate, without selections."""
    records = [unpacked_record(entry, run) for entry in entries]
    return {"given": run["given"], "complete": run["complete"], "records": records, "selections": []}


def is_format_1(run: Json) -> bool:
    """Return True for a run that stored its proofs, as only the first format of the log did."""
    return "proofs" not in run


def rules_payload(policy: Json) -> bytes:
    """Return the entry that holds an encoded policy's rules. Its text is logged apart."""
    return dumps(["rules", {name: value for name, value in policy.items() if name != "text"}])


def as_of_time(run: Json) -> datetime | None:
    return datetime.fromisoformat(run["as_of"]) if run["as_of"] else None


def live_decisions(log: Log, position: int) -> Iterator[list[Any]]:
    """Yield the parsed entries of the decisions of the run at this position that are not erased, in order.

    The log must have been found untampered, as the entries are not hashed again.
    """
    ends = (at for at, end in log.events["run end"].items() if end["run"] == position)
    for (payload,) in log.db.execute(_LIVE, (position, next(ends, log.size), "decision")):
        if (entry := loads(payload))[2] == position:
            yield entry


def record_leaves(log: Log, run: Json) -> Iterator[tuple[int, str, bytes | None]]:
    """Yield the position, the kind of entry and the payload of each that a run lists as its records, unhashed."""
    for first, count in run["records"]:
        yield from log.db.execute(_RANGE, (first, first + count))


def selection_leaves(log: Log, position: int, kind: Literal["selection", "part"]) -> Iterator[bytes]:
    """Yield the payloads of a run's selections or parts that are not erased, unhashed.

    They are in the transaction that starts the run, but for the witnesses that erasures have added.
    """
    checkpoints = map(log.checkpoint_over, (position, *(at for at in log.events["erasure"] if at > position)))
    start = b'["%b",%d,' % (kind.encode(), position)
    for first, end in dict.fromkeys((checkpoint["previous"], checkpoint["size"]) for checkpoint in checkpoints):
        rows = log.db.execute(_LIVE, (max(first, position), end, kind))
        yield from (payload for (payload,) in rows if payload.startswith(start))


def first_decisions(log: Log) -> dict[int, DecisionEntry]:
    """Return, by run and in their order, each run's first decision that is not erased."""
    query = """SELECT min(decision) FROM leaves WHERE decision IS NOT NULL AND payload IS NOT NULL
GROUP BY json_extract(payload, '$[2]') ORDER BY 1"""
    entries = (log.decision(number).as_decision for (number,) in log.db.execute(query).fetchall())
    return {entry.run: entry for entry in entries}
