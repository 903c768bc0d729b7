"""The records and selections of a run that was checked in sets, each read from the log when it is first needed."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, TypeAlias

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.receipts.entries import in_ranges, unpacked_record
from policy_studio.checker.receipts.merkle import includes
from policy_studio.checker.receipts.selections import flattened
from policy_studio.logic.json_codec import Json, decode_record
from policy_studio.logic.records import Evidence, Record, SiteName
from policy_studio.reasoner.session import Session
from policy_studio.runs.logged_runs import LoggedRuns

# By site and key text, these are the witnesses that an erasure is about to log.
NewWitnesses: TypeAlias = Mapping[tuple[SiteName, str], str]


class LoggedEvidence:
    """Reads the run at one position through the log's index. The log must stay open while this is used."""

    def __init__(self, log: Log, runs: LoggedRuns, position: int, witnesses: NewWitnesses | None = None) -> None:
        self._log, self._runs, self._position = log, runs, position
        self._run = runs.start(position)
        self._witnesses = witnesses or {}
        self._read: dict[int, Leaf] = {}
        self._record_leaf = cache(lambda kind, name: self._noted(log.find_record(position, kind, name)))
        self._part = cache(self._read_part)
        # A run lists its records in the order of their rows, and may share entries with earlier runs.
        ranges = self._run["records"]
        rows_before = accumulate((count for _, count in ranges), initial=0)
        self._first_rows = dict(zip((first for first, _ in ranges), rows_before, strict=False))
        self._range_starts = sorted(self._first_rows)

    def session(self) -> Session:
        """Return a new session that proves from this evidence."""
        scope = Evidence({kind: {} for kind in self._run["given"]}, frozenset(self._run["complete"]))
        plan, now = self._runs.plan(self._position), as_of_time(self._run)
        return Session.on_demand(plan, scope, now, self.members, self.record)

    def written_record(self, kind: str, name: str) -> Json | None:
        """Return the record as a certificate shows it, or None if it was erased or the run never had it."""
        leaf = self._record_leaf(kind, name)
        return leaf and unpacked_record(leaf.data, self._run)

    def record(self, kind: str, name: str) -> Record | None:
        written = self.written_record(kind, name)
        return None if written is None else decode_record(written, self._runs.policy(self._position).book.predicates)

    def members(self, site: SiteName, key_text: str) -> Sequence[str] | None:
        """Return a selection's members in the order of their rows, or its one witness. None means erased or unasked."""
        leaf = self._noted(self._log.find_selection(self._position, site, key_text))
        listed = self._witnesses.get((site, key_text)) if leaf is None else leaf.data[-1]
        if isinstance(listed, str):
            return [listed]
        names = None if listed is None else flattened(listed, self._part)
        if names is None or len(names) < 2:
            return names
        kind = self._runs.kind_of_site(self._position, site)
        if kind not in self._run["given"]:
            return sorted(names, key=list(self._runs.policy(self._position).book.names[kind]).index)
        return sorted(names, key=lambda name: self.row(kind, name))

    def _read_part(self, digest: str) -> Any:
        leaf = self._noted(self._log.find_part(self._position, digest))
        return leaf and leaf.data[-1]

    def names_after(self, kind: str, name: str, count: int) -> list[str]:
        """Return the names of up to so many records of the kind whose entries come just after this one's."""
        leaf = self._record_leaf(kind, name)
        near = self._log.between(leaf.position + 1, leaf.position + 1 + count) if leaf else ()
        ours = (it for it in near if it.payload and in_ranges(it.position, self._run["records"]))
        return [other for _, its_kind, other, *_ in (it.data for it in ours) if its_kind == kind]

    def row(self, kind: str, name: str) -> int:
        """Return the place of a record among all of the run's."""
        leaf = self._record_leaf(kind, name)
        if leaf is None:
            raise DamagedLog(self._log.path, f"Entry {self._position} (run): a selection lists a record that it lacks.")
        first = self._range_starts[bisect_right(self._range_starts, leaf.position) - 1]
        return int(self._first_rows[first] + leaf.position - first)

    def _noted(self, leaf: Leaf | None) -> Leaf | None:
        if leaf is not None:
            self._read[leaf.position] = leaf
        return leaf

    def require_signed(self) -> None:
        """Raise DamagedLog unless every entry that has been read so far is in the tree that the log's head signs."""
        log, root = self._log, bytes.fromhex(self._log.head["root"])
        for position, leaf in self._read.items():
            if not includes(root, log.size, position, leaf.hash, log.tree.inclusion(position, log.size)):
                raise DamagedLog(log.path, f"Entry {position} ({leaf.kind}): it is not as it was signed.")
