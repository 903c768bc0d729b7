"""The truth of a condition for each of many rows, as one byte a row.

A byte says whether the condition holds or fails. If it does neither, the byte has the *causes* of that, which stand for
the kernel's `Gaps`: contests and presumptions need to know no more of an undecided condition than these. The bytes of
all rows can be read as one long integer, so that a single `&` or `|` works on them all.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import compress, count
from operator import and_, or_
from sys import byteorder
from typing import Final, TypeAlias

from policy_studio.checker.batch.frames.columns import Column, each
from policy_studio.checker.kernel.truth import Truth

Truths: TypeAlias = bytes

HOLDS: Final = 1
FAILS: Final = 2
DECIDED: Final = HOLDS | FAILS

# These are the causes. Only what is undecided or unknown has any.
WAITS_TO_HOLD: Final = 4  # It waits for a missing fact, if true is asked of it.
WAITS_TO_FAIL: Final = 8  # It does so if false is asked of it.
WAITS: Final = WAITS_TO_HOLD | WAITS_TO_FAIL  # A value that waits has both.
HIDDEN: Final = 16  # It turns on an unreadable or a contested atom, so nothing may be presumed past it.
UNEXAMINED: Final = 32  # It turns on something that was erased.
CAUSES: Final = WAITS | HIDDEN | UNEXAMINED

# An atom may also have one of these marks. They do not pass to what reads it.
IN_CONFLICT: Final = 64
CONTESTED: Final = 128


def byte_of(truth: Truth) -> int:
    return HOLDS * truth.holds | FAILS * truth.fails


def either_way(causes: int) -> int:
    """Return the causes of something that matters whichever way it is decided."""
    return (causes | WAITS if causes & WAITS else causes) & CAUSES


def _table(function: Callable[[int], int]) -> bytes:
    return bytes(map(function, range(256)))


def _opposite(truth: int) -> int:
    for_true, for_false = HOLDS | WAITS_TO_HOLD, FAILS | WAITS_TO_FAIL  # Each of the second is one bit above the first.
    return (truth & for_true) << 1 | (truth & for_false) >> 1 | truth & (HIDDEN | UNEXAMINED)


def tidy(truth: int) -> int:
    """Return the truth without marks, and without causes if it is decided."""
    return truth & DECIDED or truth & CAUSES


def either(one: int, other: int) -> int:
    """Return the truth of "or"."""
    return tidy((one | other) & ~FAILS | one & other & FAILS)


# These are tables for `bytes.translate`.
OPPOSITE: Final = _table(_opposite)
TIDY: Final = _table(tidy)
_DOES_NOT_FAIL: Final = _table(lambda truth: truth != FAILS)


def constant(truth: int, size: int) -> Truths:
    return bytes([truth]) * size


def as_column(truths: Truths) -> Column:
    """Return the column of each row's byte."""
    distinct = sorted(set(truths))
    return Column(distinct, truths.translate(bytes.maketrans(bytes(distinct), bytes(range(len(distinct))))))


def not_failing(truths: Truths) -> Sequence[int]:
    """Return the rows in which the condition does not fail."""
    return list(compress(count(), truths.translate(_DOES_NOT_FAIL))) if FAILS in truths else range(len(truths))


def all_of(parts: Sequence[Truths], size: int) -> Truths:
    return at_least(len(parts), parts, size)


def at_least(number: int, parts: Sequence[Truths], size: int) -> Truths:
    """Return, for each row, the truth of the condition that so many of the parts hold."""
    if number <= 0 or number > len(parts):
        return constant(HOLDS if number <= 0 else FAILS, size)
    if len(parts) == 1:
        return parts[0]
    if number in (1, len(parts)):
        return _junction(parts, size, needs_all=FAILS if number == 1 else HOLDS)

    def of_row(truths: Truths) -> int:
        if truths.count(HOLDS) >= number:
            return HOLDS
        return FAILS if truths.count(FAILS) > len(parts) - number else reduce(or_, truths) & CAUSES

    return each(of_row, side_by_side(parts, size)).as_bytes()


def _junction(parts: Sequence[Truths], size: int, *, needs_all: int) -> Truths:
    """Return "and", which needs all parts to hold, or "or", which needs all to fail. Any part gives each other bit."""
    integers = list(map(int.from_bytes, parts))
    in_any, in_all, mask = reduce(or_, integers), reduce(and_, integers), int.from_bytes(constant(needs_all, size))
    return (in_any & ~mask | in_all & mask).to_bytes(size).translate(TIDY)


def side_by_side(parts: Sequence[Truths], size: int) -> Column:
    """Return the column in which a row holds the bytes of all the parts for that row."""
    if len(parts) <= 8:  # Each row's bytes then fit in a machine word, and words are quicker to tell apart.
        padded = bytearray(8 * size)
        for position, part in enumerate(parts):
            padded[position::8] = part
        words = Column.of(memoryview(padded).cast("Q").tolist())
        return each(lambda word: word.to_bytes(8, byteorder)[: len(parts)], words)
    joined = b"".join(parts)
    return Column.of([joined[row::size] for row in range(size)])
