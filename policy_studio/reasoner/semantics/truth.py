"""Truth as bits. Holding and failing are both set only in a recursive stratum, before its conflicts are masked."""

from typing import Final

# These are the bits of a condition.
UNDECIDED: Final = 0
HOLDS: Final = 1
FAILS: Final = 2

# These are the bits of a statement. TRUE and FALSE equal HOLDS and FAILS, so that one can serve as the other.
TRUE: Final = 1
FALSE: Final = 2
CLOSED: Final = 4  # This is the closed world's "false", which is kept apart since it is never a side of a conflict.
BOTH: Final = TRUE | FALSE
# This stands where a bit would, for what is known of a value.
VALUE: Final = 0


def bit_of(outcome: object) -> int:
    """Return the bit of a statement's outcome."""
    return TRUE if outcome else FALSE


def swapped(truth: int) -> int:
    """Return the truth of a condition's negation."""
    return (FAILS if truth & HOLDS else 0) | (HOLDS if truth & FAILS else 0)


def truth_of(bits: int) -> int:
    """Return the truth of a statement as a condition."""
    return (bits & BOTH) | (FAILS if bits & CLOSED else 0)
