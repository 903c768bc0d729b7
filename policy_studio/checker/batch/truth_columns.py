"""The truth of a condition for every row of a page, as one byte a row.

A byte's lowest bit says that the condition holds, and the next that it fails. The bytes of all rows can then be read as
one long integer, so that a single `&` or `|` works on the whole page.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Final, TypeAlias

from policy_studio.checker.batch.columns import Column, each
from policy_studio.checker.kernel.connectives import tally
from policy_studio.checker.kernel.gaps import NO_GAPS
from policy_studio.checker.kernel.truth import BOTH, FAILS, HOLDS, UNDECIDED, Truth

Truths: TypeAlias = bytes

# A truth's byte is its position here.
_BY_BYTE: Final = (UNDECIDED, HOLDS, FAILS, BOTH)
UNDECIDED_BYTE: Final = _BY_BYTE.index(UNDECIDED)
HOLDS_BYTE: Final = _BY_BYTE.index(HOLDS)
FAILS_BYTE: Final = _BY_BYTE.index(FAILS)

_BITS_PER_TRUTH: Final = 2
_TRUTHS_PER_BYTE: Final = 4
_OPPOSITE: Final = bytes(_BY_BYTE.index(truth.opposite()) for truth in _BY_BYTE).ljust(256)


def byte_of(truth: Truth) -> int:
    return _BY_BYTE.index(truth)


def as_column(truths: Truths) -> Column:
    """Return the column of each row's `Truth`."""
    return Column(_BY_BYTE, truths)


def opposite(truths: Truths) -> Truths:
    return truths.translate(_OPPOSITE)


def at_least(count: int, parts: Sequence[Truths], size: int) -> Truths:
    """Return, for each row, the truth of the condition that so many of the parts hold."""
    if parts and count in (1, len(parts)):
        return _any_or_all(parts, size, needs_all=count > 1)

    def of_row(truths: Sequence[Truth]) -> int:
        truth, _ = tally(((truth, NO_GAPS) for truth in truths), count, len(parts) - count + 1)
        return byte_of(truth)

    return each(of_row, side_by_side(parts, size)).as_bytes()


def _any_or_all(parts: Sequence[Truths], size: int, *, needs_all: bool) -> Truths:
    """Return "or" or "and" of the parts. "Or" holds if any part holds and fails if all fail; "and" is the reverse."""
    integers = [int.from_bytes(part) for part in parts]
    in_any, in_all = reduce(or_, integers), reduce(and_, integers)
    holding, failing = (in_all, in_any) if needs_all else (in_any, in_all)
    holds_bits, fails_bits = int.from_bytes(bytes([HOLDS_BYTE]) * size), int.from_bytes(bytes([FAILS_BYTE]) * size)
    return ((holding & holds_bits) | (failing & fails_bits)).to_bytes(size)


def side_by_side(parts: Sequence[Truths], size: int) -> Column:
    """Return the column whose rows are tuples, with the `Truth` of each part.

    Finding the rows that are alike means hashing a tuple for each. Four truths are first packed into each byte, so that
    those tuples are short.
    """
    packed = []
    for first in range(0, len(parts), _TRUTHS_PER_BYTE):
        group = parts[first : first + _TRUTHS_PER_BYTE]
        shifted = (int.from_bytes(part) << (_BITS_PER_TRUTH * slot) for slot, part in enumerate(group))
        packed.append(sum(shifted).to_bytes(size))
    distinct = Column.of(list(zip(*packed, strict=True)) if packed else [()] * size)
    places = [divmod(position, _TRUTHS_PER_BYTE) for position in range(len(parts))]
    unpacked = [
        tuple(_BY_BYTE[(row[byte] >> (_BITS_PER_TRUTH * slot)) % len(_BY_BYTE)] for byte, slot in places)
        for row in distinct.values
    ]
    return Column(unpacked, distinct.codes)
