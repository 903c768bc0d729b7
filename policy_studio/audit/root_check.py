"""Whether the leaves give the signed roots and the stored nodes. It holds few hashes, however long the log."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Final

from sqlite_utils import Database

from policy_studio.audit.merkle_tree import Frontier, Node
from policy_studio.audit.schema import LOWEST_LEVEL
from policy_studio.logic.json_codec import Json

_HASHES_AT_ONCE: Final = 16_384
_NODES: Final = "SELECT number, hash FROM nodes WHERE level = ? AND number BETWEEN ? AND ?"
_INSERTED: Final = f"""SELECT level, number FROM nodes WHERE typeof(level) != 'integer' OR typeof(number) != 'integer'
OR level < {LOWEST_LEVEL} OR number < 0 OR number >= ? >> level"""


def entries_named(start: int, end: int) -> str:
    return f"Entry {start}" if end - start == 1 else f"Entries {start} to {end - 1}"


class RootCheck:
    def __init__(self, db: Database, checkpoints: Sequence[Json]) -> None:
        """Each checkpoint follows the one before."""
        self._db, self._due, self._frontier = db, deque(checkpoints), Frontier()
        self._waiting: list[bytes] = []
        self._wrong: list[Node] = []  # under the checkpoints that hold
        self._wrong_since: list[Node] = []

    def add(self, hashes: Sequence[bytes]) -> None:
        """Those of the next leaves."""
        self._waiting += hashes
        if len(self._waiting) >= _HASHES_AT_ONCE:
            self._catch_up()

    def faults(self) -> Iterator[str]:
        """Once it has been given every leaf that is signed."""
        self._catch_up()
        if self._due:
            start, end, time = (self._due[0][key] for key in ("previous", "size", "time"))
            if self._wrong_since:  # the stored nodes narrow it down, unless they were rewritten too
                level, number, _ = min(self._wrong_since)
                start, end = max(start, number << level), number + 1 << level
            yield f"{entries_named(start, end)}: changed or reordered since the checkpoint of {time}."
            return
        for level, number, _ in self._wrong:
            place = entries_named(number << level, number + 1 << level)
            yield f"{place}: their node in the tree was changed or deleted."
        for level, number in self._db.execute(_INSERTED, (self._frontier.size,)).fetchall():
            yield f"The tree: a node was inserted at level {level}, number {number}."

    def _catch_up(self) -> None:
        """A checkpoint whose root is wrong stays due, and nothing after it is looked at."""
        hashes, self._waiting, first = self._waiting, [], self._frontier.size
        while self._due and (part := hashes[self._frontier.size - first : self._due[0]["size"] - first]):
            self._wrong_since += self._not_stored(self._frontier.extend(part))
            if self._frontier.size == self._due[0]["size"] and self._frontier.root.hex() == self._due[0]["root"]:
                self._due.popleft()
                self._wrong += self._wrong_since
                self._wrong_since = []

    def _not_stored(self, nodes: list[Node]) -> Iterator[Node]:
        for level, group in groupby(nodes, attrgetter("level")):
            own = list(group)
            stored = dict(self._db.execute(_NODES, (level, own[0].number, own[-1].number)))
            yield from (node for node in own if stored.get(node.number) != node.hash)
