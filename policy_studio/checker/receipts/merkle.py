"""The hashes of RFC 9162, section 2.1, and the checking of its two kinds of proof.

One kind of leaf is added to those: a payload of several lines is hashed line by line, so that a line can be withheld.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from hashlib import sha256, shake_128
from struct import unpack
from typing import Final

SALT_BYTES: Final = 16

_LINE_FEED: Final = 10
_SALT_FORM: Final = f"{SALT_BYTES}s"


def leaf_hash(salt: bytes, payload: bytes) -> bytes:
    if _LINE_FEED in payload and payload.startswith(b"["):  # The steps of format 1 are binary, and are one piece.
        lines = payload.split(b"\n")
        return hash_of_lines(line_hashes(line_salts(salt, len(lines)), lines))
    return sha256(b"\x00" + salt + payload).digest()


def line_salts(salt: bytes, count: int) -> tuple[bytes, ...]:
    """Return a salt for each of a leaf's lines. None of them tells anything of another, or of the leaf's own."""
    return unpack(_SALT_FORM * count, shake_128(salt).digest(SALT_BYTES * count))


def line_hashes(salts: Iterable[bytes], lines: Iterable[bytes]) -> list[bytes]:
    return [sha256(salt + line).digest() for salt, line in zip(salts, lines, strict=True)]


def hash_of_lines(hashes: Iterable[bytes]) -> bytes:
    """Return the hash of a leaf whose lines have these hashes."""
    return sha256(b"\x02" + b"".join(hashes)).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def includes(root: bytes, size: int, position: int, leaf: bytes, path: Sequence[bytes]) -> bool:
    """Return True if the path shows that the tree of `size` leaves has this leaf at this position, from 0."""
    if not 0 <= position < size:
        return False
    sides = _left_siblings(position, size - 1)
    if len(sides) != len(path):
        return False
    for on_left, sibling in zip(sides, path, strict=True):
        leaf = node_hash(sibling, leaf) if on_left else node_hash(leaf, sibling)
    return leaf == root


def extends(root: bytes, size: int, old_root: bytes, old_size: int, proof: Sequence[bytes]) -> bool:
    """Return True if the proof shows that the first `old_size` leaves of the tree are the old tree."""
    if not 0 < old_size < size:
        return 0 < old_size == size and old_root == root and not proof
    # The proof starts at the largest complete subtree that ends the old tree, unless that is all of it.
    node, last = old_size - 1, size - 1
    while node % 2 == 1:  # A right child ends its parent's subtree too.
        node, last = node // 2, last // 2
    hashes = [old_root, *proof] if node == 0 else list(proof)
    sides = _left_siblings(node, last)
    if len(hashes) != len(sides) + 1:
        return False
    old = new = hashes[0]
    for on_left, sibling in zip(sides, hashes[1:], strict=True):
        old = node_hash(sibling, old) if on_left else old
        new = node_hash(sibling, new) if on_left else node_hash(new, sibling)
    return (old, new) == (old_root, root)


def _left_siblings(node: int, last: int) -> list[bool]:
    """Return whether each sibling stands on the left, on the way up from a node of a level that ends at `last`."""
    sides = []
    while last:
        is_right_child = node % 2 == 1
        if is_right_child or node < last:  # A left child that ends its level has no sibling.
            sides.append(is_right_child)
        node, last = node // 2, last // 2
    return sides
