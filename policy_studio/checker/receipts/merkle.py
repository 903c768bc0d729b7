"""The hashes of RFC 9162, section 2.1, and the checking of its two kinds of proof."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256


def leaf_hash(salt: bytes, payload: bytes) -> bytes:
    return sha256(b"\x00" + salt + payload).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def includes(root: bytes, size: int, position: int, leaf: bytes, path: Sequence[bytes]) -> bool:
    """Whether the tree of `size` leaves has this leaf at this position, counted from 0."""
    if not 0 <= position < size:
        return False
    sides = _left_siblings(position, size - 1)
    if len(sides) != len(path):
        return False
    for on_left, sibling in zip(sides, path, strict=True):
        leaf = node_hash(sibling, leaf) if on_left else node_hash(leaf, sibling)
    return leaf == root


def extends(root: bytes, size: int, old_root: bytes, old_size: int, proof: Sequence[bytes]) -> bool:
    """Whether the first `old_size` leaves of the tree are the old tree."""
    if not 0 < old_size < size:
        return 0 < old_size == size and old_root == root and not proof
    # The proof starts at the largest complete subtree that ends the old tree, unless that is all of it.
    level = (old_size & -old_size).bit_length() - 1
    hashes = [old_root, *proof] if old_size == 1 << level else list(proof)
    sides = _left_siblings((old_size - 1) >> level, (size - 1) >> level)
    if len(hashes) != len(sides) + 1:
        return False
    old = new = hashes[0]
    for on_left, sibling in zip(sides, hashes[1:], strict=True):
        old = node_hash(sibling, old) if on_left else old
        new = node_hash(sibling, new) if on_left else node_hash(new, sibling)
    return (old, new) == (old_root, root)


def _left_siblings(node: int, last: int) -> list[bool]:
    """For each sibling on the way up from a node of a level that ends at `last`, whether it stands on the left."""
    sides = []
    while last:
        if node & 1 or node < last:
            sides.append(bool(node & 1))
        node, last = node >> 1, last >> 1
    return sides
