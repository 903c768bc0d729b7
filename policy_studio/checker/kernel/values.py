"""What can be known of a value: exactly what it is, that it is none, that it lies within bounds, or that it clashes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from typing import Any, Final, NamedTuple, TypeAlias

_PLACES_OF_A_RECURRING_DECIMAL: Final = 15


class BoundSide(IntEnum):
    """Where a bound lies beside its value. "More than 5" starts just above 5, and "at least 5" starts at it."""

    JUST_BELOW = -1
    AT = 0
    JUST_ABOVE = 1


class Bound(NamedTuple):
    """One end of an interval. Bounds compare as points on a line do: by value, and then by side."""

    value: Any  # It is a number or a date, and only bounds of one sort ever meet.
    side: BoundSide = BoundSide.AT


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value that is not known exactly. It lies within whichever bounds it has, unless it may be none and is."""

    low: Bound | None = None
    high: Bound | None = None
    may_be_none: bool = False


class Clash:
    """A value that is proved to be two different things."""


# A time is a `datetime`, which is a kind of `date`. A string is text in folded case, or the name of a record.
Exact: TypeAlias = Fraction | date | str
# None is the policy's own "none", as when a claim has no approver. It is exact knowledge, and never means unknown.
Value: TypeAlias = Exact | Unknown | Clash | None
# A fact or a rule gives a statement true or false, and any other atom a value.
Outcome: TypeAlias = bool | Value

ANYTHING: Final = Unknown()
CLASH: Final = Clash()


def within(low: Bound | None, high: Bound | None, may_be_none: bool) -> Value:
    """Return what is known of a value with these bounds. Bounds that meet fix it, and bounds that cross clash."""
    if low and high and low > high:
        return None if may_be_none else CLASH
    if low and low == high and not may_be_none:
        exact: Exact = low.value
        return exact
    return Unknown(low, high, may_be_none)


def as_interval(value: Value) -> Unknown:
    """Return the value's bounds. An exact value is both of its own bounds."""
    if isinstance(value, Unknown):
        return value
    point = Bound(value)
    return Unknown(point, point)


def may_be_none(value: Value) -> bool:
    """Return True if the value is unknown, and could turn out to be none."""
    return isinstance(value, Unknown) and value.may_be_none


def same(one: Outcome, other: Outcome) -> bool:
    """Return True if two outcomes are identical. One instant at two offsets is two values, since its date may vary."""
    if isinstance(one, datetime) and isinstance(other, datetime):
        return one == other and one.utcoffset() == other.utcoffset()
    return one == other


def agree(one: Outcome, other: Outcome) -> bool:
    """Return True if neither outcome can add a conflict to the other. An unknown value agrees with nothing."""
    if isinstance(one, Unknown) or isinstance(other, Unknown):
        return False
    return one is CLASH or other is CLASH or same(one, other)


def meet(one: Value, other: Value) -> Value:
    """Return what is known of a value when both of these are known of it."""
    if one is CLASH or other is CLASH:
        return CLASH
    if not isinstance(one, Unknown) and not isinstance(other, Unknown):
        return one if same(one, other) else CLASH
    if one is None or other is None:
        return None if may_be_none(one) or may_be_none(other) else CLASH
    if isinstance(one, Unknown) and not (one.low or one.high) and not isinstance(other, Unknown):
        return other  # This is the commonest case, and the lines below would give the same.
    first, second = as_interval(one), as_interval(other)
    low = max((bound for bound in (first.low, second.low) if bound), default=None)
    high = min((bound for bound in (first.high, second.high) if bound), default=None)
    return within(low, high, first.may_be_none and second.may_be_none)


def answer_text(value: Exact | None) -> str:
    """Return the value as an answer writes it."""
    if value is None:
        return "none"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Fraction):
        return _decimal_text(value)
    return value


def _decimal_text(number: Fraction) -> str:
    """Write a number exactly if a decimal can, and otherwise to 15 places, with halves rounded away from zero."""
    rest, powers = number.denominator, {2: 0, 5: 0}
    for prime in powers:
        while rest % prime == 0:
            rest //= prime
            powers[prime] += 1
    places = max(powers.values()) if rest == 1 else _PLACES_OF_A_RECURRING_DECIMAL
    units = int(abs(number) * 10**places + Fraction(1, 2))
    is_negative = number < 0 and units > 0
    # A Decimal that is built from its digits is not rounded, however many there are.
    return format(Decimal((int(is_negative), Decimal(units).as_tuple().digits, -places)), "f")
