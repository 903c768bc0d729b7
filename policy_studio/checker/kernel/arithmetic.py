"""Operations, comparisons and aggregates on values that may be unknown. They are written apart from the reasoner's."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from fractions import Fraction
from functools import partial
from operator import add, contains, eq, ge, gt, le, lt, mul, sub, truediv
from types import NoneType
from typing import Any, Final, NamedTuple

from policy_studio.checker.kernel import intervals
from policy_studio.checker.kernel.terms import Aggregator, Comparator
from policy_studio.checker.kernel.truth import BOTH, FAILS, HOLDS, UNDECIDED, Truth, truth_of
from policy_studio.checker.kernel.values import (
    ANYTHING,
    CLASH,
    Bound,
    Clash,
    Unknown,
    Value,
    as_interval,
    may_be_none,
    within,
)

# A number is unknown once its numerator or its denominator is longer than this, so that no check runs out of memory.
_MOST_BITS: Final = 100_000

# Operations


class Operator(NamedTuple):
    """What an operation does with exact operands and, if bounds pass through it, with intervals."""

    on_exact: Callable[..., Value]
    on_intervals: Callable[..., Unknown] | None = None


def apply(
    operands: Sequence[Value], on_exact: Callable[..., Value], on_intervals: Callable[..., Unknown] | None = None
) -> Value:
    """Return an operation's result: a clash on a clash, else none on none, else unknown on an unknown value."""
    types = set(map(type, operands))
    if Clash in types:
        return CLASH
    if NoneType in types:
        return None
    if Unknown not in types:
        try:
            return _within_limit(on_exact(*operands))
        except (ZeroDivisionError, OverflowError, ValueError):  # The last two are dates outside the years 1 to 9999.
            return ANYTHING
    or_none = any(map(may_be_none, operands))
    if on_intervals is None or datetime in types:  # Only numbers and dates have bounds.
        return Unknown(may_be_none=or_none)
    bounds = on_intervals(*map(as_interval, operands))
    return _within_limit(within(bounds.low, bounds.high, or_none))


def _bits(value: object) -> int:
    return max(abs(value.numerator), value.denominator).bit_length() if isinstance(value, Fraction) else 0


def _within_limit(value: Value) -> Value:
    """Return the value, or an unknown one without bounds if it or a bound of it is too long."""
    if not isinstance(value, Unknown):
        return ANYTHING if _bits(value) > _MOST_BITS else value
    is_too_long = any(bound and _bits(bound.value) > _MOST_BITS for bound in (value.low, value.high))
    return Unknown(may_be_none=value.may_be_none) if is_too_long else value


def _power(base: Fraction, exponent: Fraction) -> Value:
    if exponent.denominator > 1 or (_bits(base) - 1) * abs(exponent) > _MOST_BITS:
        return ANYTHING
    return base ** int(exponent)


def _time_of_day(moment: datetime) -> Fraction:
    """Return the seconds since midnight, by the clock at the moment's own offset."""
    elapsed = moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return elapsed.seconds + Fraction(elapsed.microseconds, 1_000_000)


def _nearest_integer(number: Fraction) -> int:
    """Round halves away from zero."""
    half = Fraction(1, 2)
    return math.trunc(number + half if number > 0 else number - half)


def _rounding(to_integer: Callable[[Fraction], int]) -> Operator:
    def on_exact(number: Fraction, step: Fraction) -> Value:
        return step * to_integer(number / step) if step > 0 else ANYTHING

    return Operator(on_exact, partial(intervals.rounded, to_integer))


OPERATIONS: Final = {
    "plus": Operator(add, intervals.plus),
    "minus": Operator(sub, intervals.minus),
    "times": Operator(mul, intervals.times),
    "divided by": Operator(truediv, intervals.divided_by),
    "power": Operator(_power),
    "greater": Operator(max, intervals.greatest),
    "lesser": Operator(min, intervals.least),
    "difference": Operator(lambda one, other: abs(one - other), intervals.difference),
    "rounded up": _rounding(math.ceil),
    "rounded down": _rounding(math.floor),
    "rounded nearest": _rounding(_nearest_integer),
    "year": Operator(lambda moment: Fraction(moment.year)),
    "month": Operator(lambda moment: Fraction(moment.month)),
    "date": Operator(datetime.date),
    "time of day": Operator(_time_of_day),
}

# Comparisons

RELATIONS: Final[dict[str, Callable[..., bool]]] = {"=": eq, "<": lt, "<=": le, ">": gt, ">=": ge}
# Text has been folded by the time that it gets here.
_TEXT_TESTS: Final[dict[str, Callable[..., bool]]] = {
    "contains": contains,
    "starts with": str.startswith,
    "ends with": str.endswith,
    "includes": lambda items, item: item != "" and item in map(str.strip, re.split("[;,\r\n]", items)),
}


def compare(operator: Comparator, operands: Sequence[Value]) -> Truth:
    """Return the truth of a comparison. One about a clash both holds and fails, and one about none fails."""
    types = set(map(type, operands))
    if Clash in types:
        return BOTH
    if operator == "has":
        (value,) = operands
        return truth_of(holds=value is not None and not may_be_none(value), fails=value is None)
    if operator == "between":
        value, low, high = operands
        above, below = compare(">=", (value, low)), compare("<=", (value, high))
        return truth_of(holds=above.holds and below.holds, fails=above.fails or below.fails)
    if operator == "one of":
        value, *options = operands
        truths = [compare("=", (value, option)) for option in options]
        return truth_of(holds=HOLDS in truths, fails=bool(truths) and all(truth.fails for truth in truths))
    if NoneType in types:
        return FAILS
    if operator in _TEXT_TESTS:
        if Unknown in types:
            return UNDECIDED
        return HOLDS if _TEXT_TESTS[operator](*operands) else FAILS
    if Unknown not in types:
        return HOLDS if RELATIONS[operator](*operands) else FAILS
    left, right = map(as_interval, operands)
    if operator == "=":  # It holds only between exact values.
        are_apart = _is_below(left, right, strictly=True) or _is_below(right, left, strictly=True)
        return FAILS if are_apart else UNDECIDED
    lesser, greater = (left, right) if operator in ("<", "<=") else (right, left)
    strictly = operator in ("<", ">")
    if _is_below(greater, lesser, strictly=not strictly):
        return FAILS
    if _is_below(lesser, greater, strictly=strictly) and not left.may_be_none and not right.may_be_none:
        return HOLDS
    return UNDECIDED


def _is_below(one: Unknown, other: Unknown, *, strictly: bool) -> bool:
    """Return True if all of one interval is less than all of the other or, unless `strictly`, at most equal to it."""
    if one.high is None or other.low is None:
        return False
    return one.high < other.low if strictly else one.high <= other.low


# Aggregates


class Member(NamedTuple):
    """A record that is not simply out of an aggregate."""

    truth: Truth  # This is the truth of the aggregate's condition for it.
    amount: Value
    is_anonymous: bool  # It stands for any number of records that are not listed.

    @property
    def is_sure(self) -> bool:
        """Return True if it certainly counts."""
        return self.truth is HOLDS and not may_be_none(self.amount)


def aggregate(operator: Aggregator, members: Sequence[Member]) -> Value:
    """Return the aggregate of the members' amounts, or its bounds. An amount that is none is skipped."""
    if any(member.truth is BOTH or member.amount is CLASH for member in members):
        return CLASH
    members = [member for member in members if member.amount is not None]
    if operator == "different":
        return _number_of_different(members)
    if all(member.truth is HOLDS and not isinstance(member.amount, Unknown) for member in members):
        return _exact_aggregate(operator, [member.amount for member in members])
    if operator == "total" or operator == "number":
        return _bounds_of_sum(members)
    if operator == "average" or any(isinstance(member.amount, datetime) for member in members):
        return Unknown(may_be_none=not any(member.is_sure for member in members))
    return _bounds_of_extreme(operator, members)


def _number_of_different(members: Sequence[Member]) -> Value:
    """Return the number of different amounts, or its bounds. Each unknown amount may or may not be a new one."""
    exact = [member for member in members if not isinstance(member.amount, Unknown)]
    least = len({member.amount for member in exact if member.is_sure})
    most = len({member.amount for member in exact}) + len(members) - len(exact)
    if any(member.is_sure for member in members):
        least = max(least, 1)
    high = None if any(member.is_anonymous for member in members) else Bound(Fraction(most))
    return within(Bound(Fraction(least)), high, may_be_none=False)


def _exact_aggregate(operator: Aggregator, amounts: list[Any]) -> Value:
    """Return the aggregate of exact amounts, which are all of one sort."""
    if operator == "total" or operator == "number":  # To count records, each is given the amount 1.
        return _within_limit(sum(amounts, Fraction(0)))
    if not amounts:
        return None
    if operator == "average":
        return _within_limit(sum(amounts, Fraction(0)) / len(amounts))
    choose = max if operator == "highest" else min
    # Between equal instants, the one with the greater offset is the higher.
    extreme: Value = choose(amounts, key=lambda it: (it, it.utcoffset() if isinstance(it, datetime) else 0))
    return extreme


def _bounds_of_sum(members: Sequence[Member]) -> Value:
    total = intervals.ZERO
    for member in members:
        added = as_interval(member.amount)
        if not member.is_sure:
            added = intervals.or_zero(added)
        if member.is_anonymous:
            added = intervals.any_number_of(added)
        total = intervals.plus(total, added)
    return _within_limit(within(total.low, total.high, may_be_none=False))


def _bounds_of_extreme(operator: Aggregator, members: Sequence[Member]) -> Value:
    """Return the bounds of the highest or the lowest amount. It is none if no member turns out to count."""
    possible = [as_interval(member.amount) for member in members]
    sure = [as_interval(member.amount) for member in members if member.is_sure]
    low, high = intervals.least(*possible).low, intervals.greatest(*possible).high
    if sure and operator == "highest":
        low = intervals.greatest(*sure).low
    if sure and operator == "lowest":
        high = intervals.least(*sure).high
    return within(low, high, may_be_none=not sure)
