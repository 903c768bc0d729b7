"""Interval arithmetic: the bounds of a result, from the bounds of its operands.

A missing bound is infinite. Whether a result may be none is left to the caller.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Final

from policy_studio.checker.kernel.values import ANYTHING, Bound, BoundSide, Unknown

ZERO: Final = Unknown(Bound(Fraction(0)), Bound(Fraction(0)))


def plus(one: Unknown, other: Unknown) -> Unknown:
    return Unknown(_add(one.low, other.low), _add(one.high, other.high))


def _add(one: Bound | None, other: Bound | None) -> Bound | None:
    """Add two lower bounds or two upper ones. The sum is exclusive if either is."""
    if one is None or other is None:
        return None
    return Bound(one.value + other.value, other.side if one.side is BoundSide.AT else one.side)


def minus(one: Unknown, other: Unknown) -> Unknown:
    return plus(one, _scaled(other, Fraction(-1)))


def difference(one: Unknown, other: Unknown) -> Unknown:
    return greatest(minus(one, other), minus(other, one), ZERO)


def times(one: Unknown, other: Unknown) -> Unknown:
    """Return the bounds of a product. It has some only if a factor is exact."""
    if (factor := _point(one)) is not None:
        return _scaled(other, factor)
    if (factor := _point(other)) is not None:
        return _scaled(one, factor)
    return ANYTHING


def divided_by(dividend: Unknown, divisor: Unknown) -> Unknown:
    """Return the bounds of a quotient. It has some only if the divisor is exact and not zero."""
    exact = _point(divisor)
    return _scaled(dividend, 1 / exact) if exact else ANYTHING


def _scaled(interval: Unknown, factor: Fraction) -> Unknown:
    if factor == 0:
        return ZERO

    def scale(bound: Bound | None) -> Bound | None:
        if bound is None:
            return None
        return Bound(bound.value * factor, bound.side if factor > 0 else BoundSide(-bound.side))

    low, high = scale(interval.low), scale(interval.high)
    return Unknown(low, high) if factor > 0 else Unknown(high, low)


def rounded(to_integer: Callable[[Fraction], int], interval: Unknown, steps: Unknown) -> Unknown:
    """Return the bounds of a number that is rounded to a multiple of an exact, positive step. Both are inclusive."""
    step = _point(steps)
    if step is None or step <= 0:
        return ANYTHING

    def round_bound(bound: Bound | None) -> Bound | None:
        return None if bound is None else Bound(step * to_integer(bound.value / step))

    return Unknown(round_bound(interval.low), round_bound(interval.high))


def greatest(*intervals: Unknown) -> Unknown:
    """Return the bounds of the greatest of the values. It has an upper bound only if all of them do."""
    lows = [interval.low for interval in intervals if interval.low]
    highs = [interval.high for interval in intervals if interval.high]
    return Unknown(max(lows, default=None), max(highs, default=None) if len(highs) == len(intervals) else None)


def least(*intervals: Unknown) -> Unknown:
    """Return the bounds of the least of the values. It has a lower bound only if all of them do."""
    lows = [interval.low for interval in intervals if interval.low]
    highs = [interval.high for interval in intervals if interval.high]
    return Unknown(min(lows, default=None) if len(lows) == len(intervals) else None, min(highs, default=None))


def or_zero(interval: Unknown) -> Unknown:
    """Return the bounds of what an amount adds to a total that it may or may not be part of."""
    return Unknown(least(interval, ZERO).low, greatest(interval, ZERO).high)


def any_number_of(interval: Unknown) -> Unknown:
    """Return the bounds of a sum of any number of such amounts, which take in zero. Only a bound of zero survives."""
    low = interval.low if interval.low == ZERO.low else None
    high = interval.high if interval.high == ZERO.high else None
    return Unknown(low, high)


def _point(interval: Unknown) -> Fraction | None:
    """Return the one number in the interval, or None if it has more."""
    if interval.low is None or interval.low != interval.high:
        return None
    number: Fraction = interval.low.value
    return number
