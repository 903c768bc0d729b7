"""Checking that the leaves give the signed roots and the stored nodes. It holds few hashes, however long the log."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Final

from sqlite_utils import Database

from policy_studio.audit.merkle_tree import Frontier, TreeNode
from policy_studio.audit.schema import LOWEST_LEVEL
from policy_studio.logic.json_codec import Json

_HASHES_AT_ONCE: Final = 16_384
_NODES: Final = "SELECT number, hash FROM nodes WHERE level = ? AND number BETWEEN ? AND ?"
_IS_INSERTED: Final = f"""typeof(level) != 'integer' OR typeof(number) != 'integer'
OR level < {LOWEST_LEVEL} OR number < 0 OR number >= ? >> level"""


def entries_named(start: int, end: int) -> str:
    """Return how a finding names the entries from `start` up to but not including `end`."""
    return f"Entry {start}" if end - start == 1 else f"Entries {start} to {end - 1}"


class RootCheck:
    """Rebuilds the tree from the leaves' hashes, and compares it with each checkpoint and each stored node."""

    def __init__(self, db: Database, checkpoints: Sequence[Json]) -> None:
        """Each of the checkpoints must follow the one before."""
        self._db = db
        self._due = deque(checkpoints)
        self._frontier = Frontier()
        self._waiting: list[bytes] = []
        self._wrong: list[TreeNode] = []  # under the checkpoints that hold
        self._wrong_since: list[TreeNode] = []  # since the last of those

    def add(self, hashes: Sequence[bytes]) -> None:
        """Take the hashes of the next leaves."""
        self._waiting += hashes
        if len(self._waiting) >= _HASHES_AT_ONCE:
            self._catch_up()

    def faults(self) -> Iterator[str]:
        """Yield what is wrong, once it has been given every leaf that is signed."""
        self._catch_up()
        if self._due:
            start, end, time = (self._due[0][key] for key in ("previous", "size", "time"))
            if self._wrong_since:  # The stored nodes narrow it down, unless they were rewritten too.
                leaves = min(self._wrong_since).leaves
                start, end = max(start, leaves.start), leaves.stop
            yield f"{entries_named(start, end)}: changed or reordered since the checkpoint of {time}."
            return
        for node in self._wrong:
            place = entries_named(node.leaves.start, node.leaves.stop)
            yield f"{place}: their node in the tree was changed or deleted."
        for row in list(self._db.table("nodes").rows_where(_IS_INSERTED, [self._frontier.size])):
            yield f"The tree: a node was inserted at level {row['level']}, number {row['number']}."

    def _catch_up(self) -> None:
        """Add the waiting hashes to the tree. A checkpoint whose root is wrong stays due, and ends the check."""
        hashes, first = self._waiting, self._frontier.size
        self._waiting = []
        while self._due:
            checkpoint = self._due[0]
            covered = hashes[self._frontier.size - first : checkpoint["size"] - first]
            if not covered:
                return
            self._wrong_since += self._not_stored(self._frontier.extend(covered))
            if self._frontier.size == checkpoint["size"] and self._frontier.root.hex() == checkpoint["root"]:
                self._due.popleft()
                self._wrong += self._wrong_since
                self._wrong_since = []

    def _not_stored(self, nodes: list[TreeNode]) -> Iterator[TreeNode]:
        """Yield those of the nodes that the log lacks, or stores with another hash."""
        for level, group in groupby(nodes, attrgetter("level")):
            own = list(group)
            stored = dict(self._db.execute(_NODES, (level, own[0].number, own[-1].number)))
            yield from (node for node in own if stored.get(node.number) != node.hash)
