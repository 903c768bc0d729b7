"""The Merkle tree over the log's leaves: growing it, and cutting proofs from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from policy_studio.audit.schema import LOWEST_LEVEL
from policy_studio.checker.receipts.merkle import node_hash


class Node(NamedTuple):
    """The root of the 2^level leaves that start at number · 2^level."""

    level: int
    number: int
    hash: bytes


class Frontier:
    """The roots of a tree's largest complete subtrees, which is all that appending needs."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    def extend(self, leaves: Sequence[bytes]) -> list[Node]:
        """Gives those of the nodes that they complete which the log stores, lowest first."""
        stored, peaks = list[Node](), []
        hashes, level, first = list(leaves), 0, self.size
        while hashes:
            if first & 1:
                hashes.insert(0, self._peaks.pop())
            if len(hashes) & 1:
                peaks.append(hashes.pop())
            hashes, level, first = list(map(node_hash, hashes[::2], hashes[1::2])), level + 1, first >> 1
            if level >= LOWEST_LEVEL:
                stored += (Node(level, number, digest) for number, digest in enumerate(hashes, first))
        self._peaks += reversed(peaks)
        self.size += len(leaves)
        return stored

    @property
    def root(self) -> bytes:
        return reduce(lambda right, left: node_hash(left, right), reversed(self._peaks))


class Tree:
    def __init__(self, leaves: Callable[[int, int], list[bytes]], stored: Callable[[int, int], bytes]) -> None:
        """`leaves(start, end)` gives their hashes, and `stored(level, number)` that of a node."""
        self._leaves = leaves
        self._stored = stored
        self._known: dict[tuple[int, int], bytes] = {}

    def root(self, start: int, end: int) -> bytes:
        """Of the leaves from `start` up to but not including `end`, which are a subtree of some size of the tree."""
        if (start, end) not in self._known:
            level = (end - start).bit_length() - 1
            if end - start == 1 << level and level >= LOWEST_LEVEL:
                self._known[start, end] = self._stored(level, start >> level)
            elif end - start == 1:
                first = start >> LOWEST_LEVEL << LOWEST_LEVEL
                for position, leaf in enumerate(self._leaves(first, first + (1 << LOWEST_LEVEL)), first):
                    self._known[position, position + 1] = leaf
            else:
                middle = _middle(start, end)
                self._known[start, end] = node_hash(self.root(start, middle), self.root(middle, end))
        return self._known[start, end]

    def frontier(self, size: int) -> Frontier:
        peaks, start = [], 0
        while start < size:
            end = start + (1 << (size - start).bit_length() - 1)
            peaks.append(self.root(start, end))
            start = end
        return Frontier(size, peaks)

    def inclusion(self, position: int, size: int) -> list[bytes]:
        return self._descend(position, size, lambda start, end: end - start == 1)[0]

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        siblings, start = self._descend(old_size - 1, size, lambda start, end: end == old_size)
        return [self.root(start, old_size), *siblings] if start else siblings

    def _descend(self, position: int, size: int, arrived: Callable[[int, int], bool]) -> tuple[list[bytes], int]:
        """The siblings on the way down to a leaf, lowest first, and where the subtree at which it stopped starts."""
        siblings, start, end = [], 0, size
        while not arrived(start, end):
            middle = _middle(start, end)
            if position < middle:
                siblings.append(self.root(middle, end))
                end = middle
            else:
                siblings.append(self.root(start, middle))
                start = middle
        return siblings[::-1], start


def _middle(start: int, end: int) -> int:
    """The left side is the largest power of two that leaves something for the right."""
    return start + (1 << (end - start - 1).bit_length() - 1)
