"""The Merkle tree over the log's leaves: growing it, and cutting proofs from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from policy_studio.audit.schema import LOWEST_LEVEL
from policy_studio.checker.receipts.merkle import node_hash


class TreeNode(NamedTuple):
    """The root of the 2^level leaves that start at number · 2^level."""

    level: int
    number: int
    hash: bytes

    @property
    def leaves(self) -> range:
        """The positions of the leaves beneath it."""
        width = 1 << self.level
        return range(self.number * width, (self.number + 1) * width)


class Frontier:
    """The roots of a tree's largest complete subtrees, which is all that appending needs."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    def extend(self, leaves: Sequence[bytes]) -> list[TreeNode]:
        """Append these leaf hashes. Return the nodes that they complete and that the log stores, lowest first."""
        stored: list[TreeNode] = []
        peaks = []
        hashes, level, first = list(leaves), 0, self.size  # `first` is the number of the first hash in its level.
        while hashes:
            if first % 2:  # The first hash is a right child, and its sibling is the lowest of the old peaks.
                hashes.insert(0, self._peaks.pop())
            if len(hashes) % 2:  # The last hash has no sibling yet, so it is a new peak.
                peaks.append(hashes.pop())
            hashes = list(map(node_hash, hashes[::2], hashes[1::2]))
            level += 1
            first //= 2
            if level >= LOWEST_LEVEL:
                stored += (TreeNode(level, number, digest) for number, digest in enumerate(hashes, first))
        self._peaks += reversed(peaks)
        self.size += len(leaves)
        return stored

    @property
    def root(self) -> bytes:
        return reduce(lambda right, left: node_hash(left, right), reversed(self._peaks))


class Tree:
    """Works out roots and proofs as in RFC 9162, from the stored nodes and the leaves beneath the lowest of those."""

    def __init__(self, leaves: Callable[[int, int], list[bytes]], stored: Callable[[int, int], bytes]) -> None:
        """`leaves(start, end)` returns the hashes of those leaves, and `stored(level, number)` that of a node."""
        self._leaves = leaves
        self._stored = stored
        self._known: dict[tuple[int, int], bytes] = {}

    def root(self, start: int, end: int) -> bytes:
        """Return the root of the leaves from `start` up to `end`, which must be a subtree at some size of the tree."""
        if (start, end) not in self._known:
            level = _floor_log2(end - start)
            if end - start == 1 << level and level >= LOWEST_LEVEL:
                self._known[start, end] = self._stored(level, start // 2**level)
            elif end - start == 1:
                # Its neighbours under the same stored node will be wanted next, so they are read with it.
                first = start - start % 2**LOWEST_LEVEL
                for position, leaf in enumerate(self._leaves(first, first + 2**LOWEST_LEVEL), first):
                    self._known[position, position + 1] = leaf
            else:
                middle = _middle(start, end)
                self._known[start, end] = node_hash(self.root(start, middle), self.root(middle, end))
        return self._known[start, end]

    def frontier(self, size: int) -> Frontier:
        """Return the frontier of the tree of the first `size` leaves."""
        peaks, start = [], 0
        while start < size:
            end = start + (1 << _floor_log2(size - start))
            peaks.append(self.root(start, end))
            start = end
        return Frontier(size, peaks)

    def inclusion(self, position: int, size: int) -> list[bytes]:
        """Return the proof that the leaf at this position is in the tree of this size."""
        siblings, _ = self._descend(position, size, lambda start, end: end - start == 1)
        return siblings

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        """Return the proof that the tree of `size` leaves continues that of `old_size`."""
        siblings, start = self._descend(old_size - 1, size, lambda start, end: end == old_size)
        return [self.root(start, old_size), *siblings] if start else siblings

    def _descend(self, position: int, size: int, arrived: Callable[[int, int], bool]) -> tuple[list[bytes], int]:
        """Descend towards a leaf until `arrived`. Return the siblings passed, lowest first, and the subtree's start."""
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
    """Return where a subtree splits. Its left side is the largest power of two that leaves something for the right."""
    return start + (1 << _floor_log2(end - start - 1))


def _floor_log2(number: int) -> int:
    return number.bit_length() - 1
