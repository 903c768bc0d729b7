"""Truth as bits. Both may be set only in a loop's first readings, before its conflicts are known."""

from typing import Final

# Of a condition.
HOLDS: Final = 1
FAILS: Final = 2

# Of a statement. CLOSED is the closed world's "false", which is kept apart since it is never a conflict's side.
TRUE: Final = 1
FALSE: Final = 2
CLOSED: Final = 4
BOTH: Final = TRUE | FALSE
# Stands where a bit would, for what is known of a value.
VALUE: Final = 0


def bit_of(outcome: object) -> int:
    return TRUE if outcome else FALSE


def swapped(truth: int) -> int:
    return (truth & 1) << 1 | truth >> 1


def truth_of(bits: int) -> int:
    """The truth of a statement as a condition."""
    return bits & BOTH | (FAILS if bits & CLOSED else 0)
