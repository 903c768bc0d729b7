"""A log as it stood at one checkpoint: its leaves, its tree and its events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Final, NamedTuple

from sqlite_utils import Database

from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed, open_for_reading, plain_faults
from policy_studio.audit.merkle_tree import Tree
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import loads
from policy_studio.audit.schema import HINT_BYTES, IS_EVENT
from policy_studio.checker.receipts.checkpoint import CHECKPOINT_FORMAT
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.checker.receipts.merkle import leaf_hash
from policy_studio.logic.json_codec import Json

# Each query is short, since a writer cannot commit while one runs.
_PAGE: Final = 2000
_COLUMNS: Final = "position, kind, decision, salt, CAST(payload AS BLOB), hash"


class Leaf(NamedTuple):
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
    return f"Entry {position} ({kind if decision is None else f'decision {decision}'})"


class Log:
    def __init__(self, db: Database, path: Path) -> None:
        self.db = db
        self.path = path
        self.head = self._checkpoint("ORDER BY size DESC")
        self.size: int = self.head["size"]
        self.tree = Tree(lambda start, end: [leaf.hash for leaf in self.between(start, end)], self._node)

    def _checkpoint(self, clause: str, *values: int) -> Json:
        for row in self.db.query(f"SELECT * FROM checkpoints {clause} LIMIT 1", values):
            return {"checkpoint": CHECKPOINT_FORMAT, **row}
        raise DamagedLog(self.path, "A checkpoint is missing.")

    def checkpoint_over(self, position: int) -> Json:
        """The one that ended the transaction in which the entry was written."""
        return self._checkpoint("WHERE size > ? ORDER BY size", position)

    def _node(self, level: int, number: int) -> bytes:
        row = self.db.execute("SELECT hash FROM nodes WHERE level = ? AND number = ?", (level, number)).fetchone()
        if row is None:
            raise DamagedLog(self.path, f"The node over entry {number << level} is missing.")
        return bytes(row[0])

    def _select(self, clause: str, values: Sequence[int | str]) -> list[Leaf]:
        """No reader is handed an entry that was plainly changed."""
        leaves = []
        for position, kind, decision, salt, payload, kept in self.db.execute(f"SELECT {_COLUMNS} {clause}", values):
            digest = kept if payload is None else leaf_hash(salt, payload)
            if payload is not None and digest[:HINT_BYTES] != kept:
                raise DamagedLog(self.path, f"{entry_name(position, kind, decision)}: it does not match its hash.")
            leaves.append(Leaf(position, kind, decision, salt, payload or b"", digest))
        return leaves

    def between(self, start: int, end: int) -> Iterator[Leaf]:
        end = min(end, self.size)
        for first in range(start, end, _PAGE):
            last = min(first + _PAGE, end) - 1
            leaves = self._select("FROM leaves WHERE position BETWEEN ? AND ? ORDER BY position", (first, last))
            if len(leaves) <= last - first:
                raise DamagedLog(self.path, f"An entry is missing between {first} and {last}.")
            yield from leaves

    def in_ranges(self, ranges: Iterable[Sequence[int]]) -> Iterator[Leaf]:
        """Yield the entries in these ranges, each of which is [first position, count]."""
        for first, count in ranges:
            yield from self.between(first, first + count)

    def messages_of(self, run: int) -> Iterator[Leaf]:
        """Return the messages of the run at this position, erased ones too. They follow it in its transaction."""
        following = self.between(run + 1, self.checkpoint_over(run)["size"])
        return (leaf for leaf in following if leaf.kind == "message")

    def live(self, kind: str) -> Iterator[Leaf]:
        """Those of a kind that are not erased."""
        clause = (
            "FROM leaves WHERE position >= ? AND position < ? AND kind = ? AND payload IS NOT NULL ORDER BY position"
        )
        for first in range(0, self.size, _PAGE):
            yield from self._select(clause, (first, min(first + _PAGE, self.size), kind))

    def leaf(self, position: int, kind: str) -> Leaf:
        """One that another entry relies on."""
        for leaf in self.between(position, position + 1):
            if leaf.kind == kind and leaf.payload:
                return leaf
        raise DamagedLog(self.path, f"Entry {position} is needed as “{kind}”, but it is blank or something else.")

    @cached_property
    def decision_count(self) -> int:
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
        """By id, both ends included. Erased ones too."""
        last = self.decision_count if last is None else min(last, self.decision_count)
        for start in range(first, last + 1, _PAGE):
            ends = start, min(start + _PAGE - 1, last)
            yield from self._select("FROM leaves WHERE decision BETWEEN ? AND ? ORDER BY decision", ends)

    def decision(self, number: int) -> Leaf:
        for leaf in self.decisions(number, number) if number > 0 else ():
            return leaf
        held = f"Its decisions are 1 to {self.decision_count}." if self.decision_count else "It has none yet."
        raise LogError(f"{self.path} has no decision {number}. {held}")

    def live_decision(self, number: int) -> Leaf:
        if not (leaf := self.decision(number)).payload:
            raise LogError(f"{self.path}: decision {number} was erased.")
        return leaf

    def events_from(self, start: int) -> dict[str, dict[int, Json]]:
        """By kind and then position, oldest first."""
        found: dict[str, dict[int, Json]] = defaultdict(dict)
        clause = f"FROM leaves INDEXED BY events WHERE {IS_EVENT} AND position >= ? AND position < ? ORDER BY position"
        for leaf in self._select(clause, (start, self.size)):
            if leaf.payload:
                found[leaf.kind][leaf.position] = leaf.data[1]
        return found

    @cached_property
    def events(self) -> dict[str, dict[int, Json]]:
        return self.events_from(0)

    def policy_text(self, sha256: str) -> str:
        for event in self.events["policy"].values():
            if event["sha256"] == sha256:
                return str(event["text"])
        raise DamagedLog(self.path, f"The policy {sha256[:12]} is missing.")


@contextmanager
def reading(path: Path, *, snapshot: bool = False) -> Iterator[Log]:
    with plain_faults(path), closing(open_for_reading(path, snapshot=snapshot)) as db, well_formed(path):
        yield Log(db, path)


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        raise DamagedLog(path, f"An entry: {malformed(error)}.") from error
