"""The four truth values of a condition, and what can be known of an atom."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Final, TypeAlias

from policy_studio.checker.kernel.values import CLASH, Outcome, Unknown, Value, meet


class Truth(Enum):
    """Whether a condition is shown to hold, and whether it is shown to fail. It does both only about a conflict."""

    UNDECIDED = False, False
    HOLDS = True, False
    FAILS = False, True
    BOTH = True, True

    def __init__(self, holds: bool, fails: bool) -> None:
        self.holds = holds
        self.fails = fails

    def opposite(self) -> Truth:
        return truth_of(holds=self.fails, fails=self.holds)


UNDECIDED: Final = Truth.UNDECIDED
HOLDS: Final = Truth.HOLDS
FAILS: Final = Truth.FAILS
BOTH: Final = Truth.BOTH


def truth_of(*, holds: bool, fails: bool) -> Truth:
    if holds:
        return BOTH if fails else HOLDS
    return FAILS if fails else UNDECIDED


@dataclass(frozen=True, slots=True)
class ProvedOutcomes:
    """What is known of a statement."""

    affirmed: bool = False
    denied: bool = False
    closed: bool = False  # The closed world denies it. That makes a condition fail, but is no side of a conflict.

    def truth(self) -> Truth:
        """Return the truth of the condition that the statement holds."""
        return truth_of(holds=self.affirmed, fails=self.denied or self.closed)

    def includes(self, outcome: object) -> bool:
        """Return True if a fact or a rule has given the statement this outcome."""
        return self.affirmed if outcome is True else self.denied


NOTHING_PROVED: Final = ProvedOutcomes()
AFFIRMED: Final = ProvedOutcomes(affirmed=True)
DENIED: Final = ProvedOutcomes(denied=True)
CLOSED: Final = ProvedOutcomes(closed=True)

# What is known of an atom is `ProvedOutcomes` if it is a statement, and otherwise a value.
Known: TypeAlias = ProvedOutcomes | Value


def known_from(outcome: Outcome) -> Known:
    """Return what is known of an atom that has just this outcome."""
    if isinstance(outcome, bool):
        return AFFIRMED if outcome else DENIED
    return outcome


def combine(one: Known, other: Known) -> Known:
    """Return what is known of an atom when both of these are known of it."""
    if one is NOTHING_PROVED:
        return other
    if isinstance(one, ProvedOutcomes) and isinstance(other, ProvedOutcomes):
        return ProvedOutcomes(one.affirmed or other.affirmed, one.denied or other.denied, one.closed or other.closed)
    return meet(as_value(one), as_value(other))


def as_value(known: Known) -> Value:
    """Return what is known of an atom that is no statement."""
    if isinstance(known, ProvedOutcomes):
        raise TypeError("a statement stands where a value belongs")
    return known


def as_proved(known: Known) -> ProvedOutcomes:
    """Return what is known of an atom that is a statement."""
    if not isinstance(known, ProvedOutcomes):
        raise TypeError("a value stands where a statement belongs")
    return known


def is_undecided(known: Known) -> bool:
    """Return True for a statement of which nothing is proved, and for a value of which at most bounds are."""
    if isinstance(known, ProvedOutcomes):
        return not (known.affirmed or known.denied or known.closed)
    return isinstance(known, Unknown)


def is_conflict(known: Known) -> bool:
    """Return True for a statement that is both affirmed and denied, and for a value that clashes."""
    if isinstance(known, ProvedOutcomes):
        return known.affirmed and known.denied
    return known is CLASH
