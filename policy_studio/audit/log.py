"""A log as it stood at one checkpoint: its leaves, its tree and its events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Final, NamedTuple

from sqlite_utils import Database
from sqlite_utils.db import Table

from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed, open_for_reading, plain_faults
from policy_studio.audit.decisions_view import IS_EVENT
from policy_studio.audit.merkle_tree import Tree
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import loads
from policy_studio.audit.schema import HAS_KEY, HINT_BYTES, KEY
from policy_studio.checker.kernel.sites import SiteName
from policy_studio.checker.receipts.checkpoint import CHECKPOINT_FORMAT
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges, part_key, record_key, selection_key
from policy_studio.checker.receipts.merkle import leaf_hash
from policy_studio.logic.json_codec import Json

# Each query is short, since a writer cannot commit while one runs.
_ROWS_AT_ONCE: Final = 2000
_COLUMNS: Final = "position, kind, decision, salt, CAST(payload AS BLOB), hash"
_BY_KEY: Final = f"FROM leaves INDEXED BY entry_keys WHERE {HAS_KEY}"


class Leaf(NamedTuple):
    """One entry of the log, with its place in the tree."""

    position: int
    kind: str
    decision: int | None
    salt: bytes
    payload: bytes  # empty once it is erased
    hash: bytes

    @property
    def data(self) -> Any:
        return loads(self.payload)

    @property
    def record_name(self) -> str:
        return str(self.data[2])

    @property
    def as_decision(self) -> DecisionEntry:
        return DecisionEntry(*self.data[1:])


def entry_name(position: object, kind: object, decision: object) -> str:
    """Return how a finding names an entry."""
    return f"Entry {position} ({kind if decision is None else f'decision {decision}'})"


class Log:
    """Reads a log up to its last checkpoint at the time of opening. What others add later is not seen."""

    def __init__(self, db: Database, path: Path) -> None:
        self.db = db
        self.path = path
        self.head = self._checkpoint("ORDER BY size DESC")
        self.size: int = self.head["size"]
        self.tree = Tree(lambda start, end: [leaf.hash for leaf in self.between(start, end)], self._node)

    @cached_property
    def leaves(self) -> Table:
        """The table of entries, for searches. What it returns has not been compared with its hash."""
        return self.db.table("leaves")

    def _checkpoint(self, clause: str, *values: int) -> Json:
        for row in self.db.query(f"SELECT * FROM checkpoints {clause} LIMIT 1", values):
            return {"checkpoint": CHECKPOINT_FORMAT, **row}
        raise DamagedLog(self.path, "A checkpoint is missing.")

    def checkpoint_over(self, position: int) -> Json:
        """Return the checkpoint that ended the transaction in which the entry was written."""
        return self._checkpoint("WHERE size > ? ORDER BY size", position)

    def _node(self, level: int, number: int) -> bytes:
        row = self.db.execute("SELECT hash FROM nodes WHERE level = ? AND number = ?", (level, number)).fetchone()
        if row is None:
            raise DamagedLog(self.path, f"The node over entry {number << level} is missing.")
        return bytes(row[0])

    def _select(self, clause: str, values: Sequence[int | str]) -> list[Leaf]:
        """Return the leaves that an SQL clause picks, hashed so that no reader gets one that was plainly changed."""
        leaves = []
        for position, kind, decision, salt, payload, kept in self.db.execute(f"SELECT {_COLUMNS} {clause}", values):
            digest = kept if payload is None else leaf_hash(salt, payload)
            if payload is not None and digest[:HINT_BYTES] != kept:
                raise DamagedLog(self.path, f"{entry_name(position, kind, decision)}: it does not match its hash.")
            leaves.append(Leaf(position, kind, decision, salt, payload or b"", digest))
        return leaves

    def between(self, start: int, end: int) -> Iterator[Leaf]:
        """Yield the entries from position `start` up to but not including `end`."""
        end = min(end, self.size)
        for first in range(start, end, _ROWS_AT_ONCE):
            last = min(first + _ROWS_AT_ONCE, end) - 1
            leaves = self._select("FROM leaves WHERE position BETWEEN ? AND ? ORDER BY position", (first, last))
            if len(leaves) <= last - first:
                raise DamagedLog(self.path, f"An entry is missing between {first} and {last}.")
            yield from leaves

    def in_ranges(self, ranges: Iterable[Sequence[int]]) -> Iterator[Leaf]:
        """Yield the entries in these ranges, each of which is [first position, count]."""
        for first, count in ranges:
            yield from self.between(first, first + count)

    def messages_of(self, run: int) -> Iterator[Leaf]:
        """Return the messages of the run at this position, erased ones too. They follow it directly."""
        following = self.between(run + 1, self.checkpoint_over(run)["size"])
        return takewhile(lambda leaf: leaf.kind == "message", following)

    def live(self, kind: str) -> Iterator[Leaf]:
        """Yield the entries of a kind that are not erased."""
        clause = (
            "FROM leaves WHERE position >= ? AND position < ? AND kind = ? AND payload IS NOT NULL ORDER BY position"
        )
        for first in range(0, self.size, _ROWS_AT_ONCE):
            yield from self._select(clause, (first, min(first + _ROWS_AT_ONCE, self.size), kind))

    def leaf(self, position: int, kind: str) -> Leaf:
        """Return an entry that another relies on. Raise DamagedLog if it is blank or of another kind."""
        for leaf in self.between(position, position + 1):
            if leaf.kind == kind and leaf.payload:
                return leaf
        raise DamagedLog(self.path, f"Entry {position} is needed as “{kind}”, but it is blank or something else.")

    # These four find entries by the index, which holds none that is erased and none of a format-1 run.

    def find_record(self, run: int, kind: str, name: str) -> Leaf | None:
        """Return the record of this kind and name in the run at this position."""
        ranges = self.events["run"][run]["records"]
        first = min((first for first, _ in ranges), default=run)
        candidates = self._with_key(record_key(kind, name), first, run)
        return next((leaf for leaf in candidates if in_ranges(leaf.position, ranges)), None)

    def find_selection(self, run: int, site: SiteName | None, key_text: str) -> Leaf | None:
        """Return the run's selection for this site and key. An input selection has no site."""
        return next(iter(self._with_key(selection_key(run, site, key_text), run, self.size)), None)

    def find_part(self, run: int, digest: str) -> Leaf | None:
        return next(iter(self._with_key(part_key(run, digest), run, self.size)), None)

    def _with_key(self, key: bytes, start: int, end: int) -> list[Leaf]:
        return self._select(f"{_BY_KEY} AND {KEY} = ? AND position >= ? AND position < ?", (key.decode(), start, end))

    @cached_property
    def decision_count(self) -> int:
        """The number of decisions, erased ones too."""
        query = (
            "SELECT decision FROM leaves WHERE decision IS NOT NULL AND +position < ? ORDER BY decision DESC LIMIT 1"
        )
        row = self.db.execute(query, (self.size,)).fetchone()
        return int(row[0]) if row else 0

    @cached_property
    def erased_decision_count(self) -> int:
        return sum(
            count for event in self.events["erasure"].values() for _, count in event["entries"].get("decision", ())
        )

    def decisions(self, first: int = 1, last: int | None = None) -> Iterator[Leaf]:
        """Yield the decisions from id `first` to id `last`, both included, whether or not they are erased."""
        last = self.decision_count if last is None else min(last, self.decision_count)
        for start in range(first, last + 1, _ROWS_AT_ONCE):
            ends = start, min(start + _ROWS_AT_ONCE - 1, last)
            yield from self._select("FROM leaves WHERE decision BETWEEN ? AND ? ORDER BY decision", ends)

    def decision(self, number: int) -> Leaf:
        """Return the decision with this id, even if it is erased. Raise LogError if there is none."""
        if number > 0 and (leaf := next(self.decisions(number, number), None)):
            return leaf
        held = f"Its decisions are 1 to {self.decision_count}." if self.decision_count else "It has none yet."
        raise LogError(f"{self.path} has no decision {number}. {held}")

    def live_decision(self, number: int) -> Leaf:
        """Return the decision with this id. Raise LogError if there is none, or it is erased."""
        if not (leaf := self.decision(number)).payload:
            raise LogError(f"{self.path}: decision {number} was erased.")
        return leaf

    def events_from(self, start: int) -> dict[str, dict[int, Json]]:
        """Return the events from this position on, by kind and then by position, oldest first."""
        found: dict[str, dict[int, Json]] = defaultdict(dict)
        clause = f"FROM leaves INDEXED BY events WHERE {IS_EVENT} AND position >= ? AND position < ? ORDER BY position"
        for leaf in self._select(clause, (start, self.size)):
            if leaf.payload:
                found[leaf.kind][leaf.position] = leaf.data[1]
        return found

    @cached_property
    def events(self) -> dict[str, dict[int, Json]]:
        return self.events_from(0)

    def signers(self) -> list[tuple[str, str]]:
        """Return each name with each key that it signed with, in the order of their first checkpoints."""
        rows = self.db.table("checkpoints").rows_where(select="actor, key", order_by="size")
        return list(dict.fromkeys((row["actor"], row["key"]) for row in rows))

    def recoveries(self) -> list[Leaf]:
        """Return the `new key` and `resumption` events, oldest first."""
        # No index holds these, but each is the first entry of its transaction.
        where = "position IN (SELECT previous FROM checkpoints) AND kind IN ('new key', 'resumption')"
        rows = list(self.leaves.rows_where(where, select="position, kind", order_by="position"))
        return [self.leaf(row["position"], row["kind"]) for row in rows]

    def count_decisions_of(self, run: int) -> int:
        """Return how many decisions the run at this position has that are not erased."""
        return self.leaves.count_where("decision > 0 AND json_extract(payload, '$[2]') = ?", [run])

    def policy_text(self, sha256: str) -> str:
        for event in self.events["policy"].values():
            if event["sha256"] == sha256:
                return str(event["text"])
        raise DamagedLog(self.path, f"The policy {sha256[:12]} is missing.")


@contextmanager
def reading(path: Path, *, snapshot: bool = False) -> Iterator[Log]:
    """Open a log to read it. Whatever goes wrong with the file meanwhile is raised as a LogError."""
    with plain_faults(path), closing(open_for_reading(path, snapshot=snapshot)) as db, well_formed(path):
        yield Log(db, path)


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """Turn the error of reading an entry of the wrong shape into DamagedLog."""
    try:
        yield
    except UNREADABLE as error:
        raise DamagedLog(path, f"An entry: {malformed(error)}.") from error
