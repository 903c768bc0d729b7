"""Exact arithmetic and comparisons, on values and on the bounds of unknown ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from fractions import Fraction
from functools import cache
from typing import Any, Final, assert_never

from policy_studio.logic import limits
from policy_studio.logic.lists import items_of
from policy_studio.logic.operators import OrderOperator, PureOperator, TextOperator, ValueTestOperator
from policy_studio.logic.values import CLASH, UNKNOWN, Bound, Known, Number, Unknown, bounds, simplest, within
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED

ZERO: Final[Bound] = (0, 0)
_SPECIAL: Final = frozenset({Unknown, type(None), type(CLASH)})


def lifted(arguments: Sequence[Any], exact: Callable[..., Known], bounded: Callable[..., Unknown] | None) -> Known:
    """Apply an operation with the language's rules for none, unknown values and conflicts.

    `exact` is used where all the arguments are exact, and `bounded`, if there is one, on their bounds.
    """
    if _SPECIAL.isdisjoint(map(type, arguments)):
        return kept_small(exact(*arguments))
    if any(argument is CLASH for argument in arguments):
        return CLASH
    if any(argument is None for argument in arguments):
        return None
    unknowns = [argument for argument in arguments if isinstance(argument, Unknown)]
    has_bounds = not any(isinstance(argument, datetime) for argument in arguments)  # Times have none.
    span = bounded(*map(bounds, arguments)) if bounded and has_bounds else UNKNOWN
    return kept_small(within(span.low, span.high, any(unknown.maybe_none for unknown in unknowns)))


def calculate(operator: PureOperator, arguments: Sequence[Known]) -> Known:
    """Return what is known of an operation's result, given what is known of its arguments."""
    return lifted(arguments, *_meaning(operator))


def kept_small(known: Known) -> Known:
    """Return what is known in its simplest form, or as unknown if a number in it is past the limit of size."""
    if isinstance(known, Unknown):
        ends = [end[0] for end in (known.low, known.high) if end]
        return Unknown(maybe_none=known.maybe_none) if any(map(_too_large, ends)) else known
    if _too_large(known):
        return UNKNOWN
    return simplest(known) if isinstance(known, Fraction) else known


def _too_large(value: object) -> bool:
    return isinstance(value, (int, Fraction)) and size_in_bits(value) > limits.NUMBER_BITS


def size_in_bits(number: Number) -> int:
    """Return the length of the numerator or the denominator, whichever is longer."""
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def added(first: Unknown, second: Unknown) -> Unknown:
    """Return the bounds of a sum."""

    def add(one: Bound | None, other: Bound | None) -> Bound | None:
        if one is None or other is None:
            return None
        (value, tilt), (other_value, other_tilt) = one, other
        return value + other_value, tilt or other_tilt

    return Unknown(add(first.low, second.low), add(first.high, second.high))


def _scaled(span: Unknown, factor: Number) -> Unknown:
    if factor == 0:
        return Unknown(ZERO, ZERO)
    sign = 1 if factor > 0 else -1

    def scale(end: Bound | None) -> Bound | None:
        if end is None:
            return None
        value, tilt = end
        return value * factor, tilt * sign

    low, high = scale(span.low), scale(span.high)
    return Unknown(low, high) if factor > 0 else Unknown(high, low)


def _exact_value(span: Unknown) -> Any:
    """Return the value if the bounds meet, and otherwise None."""
    return span.low[0] if span.low and span.low == span.high else None


def _subtracted(first: Unknown, second: Unknown) -> Unknown:
    return added(first, _scaled(second, -1))


def _multiplied(first: Unknown, second: Unknown) -> Unknown:
    if _exact_value(first) is not None:
        return _scaled(second, _exact_value(first))
    return UNKNOWN if _exact_value(second) is None else _scaled(first, _exact_value(second))


def _divided(first: Unknown, second: Unknown) -> Unknown:
    return _scaled(first, 1 / Fraction(_exact_value(second))) if _exact_value(second) else UNKNOWN


def greater(first: Unknown, second: Unknown) -> Unknown:
    """Return the bounds of the greater of two values."""
    low = max(filter(None, (first.low, second.low)), default=None)
    return Unknown(low, max(first.high, second.high) if first.high and second.high else None)


def lesser(first: Unknown, second: Unknown) -> Unknown:
    """Return the bounds of the lesser of two values."""
    high = min(filter(None, (first.high, second.high)), default=None)
    return Unknown(min(first.low, second.low) if first.low and second.low else None, high)


def _distance(first: Unknown, second: Unknown) -> Unknown:
    either_way = greater(_subtracted(first, second), _subtracted(second, first))
    return greater(either_way, Unknown(ZERO, ZERO))


def _power(base: Number, exponent: Number) -> Known:
    if exponent.denominator != 1 or (base == 0 and exponent < 0):
        return UNKNOWN
    if (size_in_bits(base) - 1) * abs(exponent.numerator) > limits.NUMBER_BITS:
        return UNKNOWN
    return Fraction(base) ** exponent.numerator


def _nearest(steps: Fraction) -> int:
    """Return the nearest whole number, taking halves away from zero."""
    return math.floor(abs(steps) + Fraction(1, 2)) * (1 if steps > 0 else -1)


def _rounding(to_whole: Callable[[Fraction], int]) -> tuple[Callable[..., Known], Callable[..., Unknown]]:
    """Return a rounding to a multiple of a step, for exact values and for bounds."""

    def exact(number: Number, step: Number) -> Known:
        return to_whole(Fraction(number) / step) * step if step > 0 else UNKNOWN

    def bounded(span: Unknown, steps: Unknown) -> Unknown:
        if (step := _exact_value(steps)) is None or step <= 0:
            return UNKNOWN
        low, high = (end and (exact(end[0], step), 0) for end in (span.low, span.high))
        return Unknown(low, high)

    return exact, bounded


def _seconds_since_midnight(moment: datetime) -> Fraction:
    return 3600 * moment.hour + 60 * moment.minute + moment.second + Fraction(moment.microsecond, 10**6)


@cache
def _meaning(operator: PureOperator) -> tuple[Callable[..., Known], Callable[..., Unknown] | None]:
    """Return what the operator does to exact values, and what it does to bounds if it passes them on."""
    match operator:
        case "plus":
            return lambda a, b: a + b, added
        case "minus":
            return lambda a, b: a - b, _subtracted
        case "times":
            return lambda a, b: a * b, _multiplied
        case "divided by":
            return lambda a, b: Fraction(a) / b if b else UNKNOWN, _divided
        case "power":
            return _power, None
        case "greater":
            return max, greater
        case "lesser":
            return min, lesser
        case "difference":
            return lambda a, b: abs(a - b), _distance
        case "rounded up":
            return _rounding(math.ceil)
        case "rounded down":
            return _rounding(math.floor)
        case "rounded nearest":
            return _rounding(_nearest)
        case "year":
            return lambda moment: moment.year, None
        case "month":
            return lambda moment: moment.month, None
        case "date":
            return lambda moment: moment.date(), None
        case "time of day":
            return _seconds_since_midnight, None
        case _:
            assert_never(operator)


def compare(operator: ValueTestOperator, arguments: Sequence[Any]) -> int:
    """Return the truth of a comparison. One about a clash both holds and fails."""
    subject, *others = arguments
    if type(CLASH) in map(type, arguments):
        return HOLDS | FAILS
    if operator == "has":
        if isinstance(subject, Unknown) and subject.maybe_none:
            return UNDECIDED
        return FAILS if subject is None else HOLDS
    if operator == "between":
        low, high = others
        ends = _compare_two(">=", subject, low), _compare_two("<=", subject, high)
        if FAILS in ends:
            return FAILS
        return UNDECIDED if UNDECIDED in ends else HOLDS
    if operator == "one of":
        options = [_compare_two("=", subject, option) for option in others]
        if HOLDS in options:
            return HOLDS
        return UNDECIDED if UNDECIDED in options else FAILS
    return _compare_two(operator, subject, others[0])


def _compare_two(operator: OrderOperator | TextOperator, left: Any, right: Any) -> int:
    if left is None or right is None:
        return FAILS
    match operator:
        case "=":
            return _equal(left, right)
        case "<" | "<=":
            return _less(left, right, strictly=operator == "<")
        case ">" | ">=":
            return _less(right, left, strictly=operator == ">")
        case _:
            if isinstance(left, Unknown) or isinstance(right, Unknown):
                return UNDECIDED
            return HOLDS if _is_found(operator, left.casefold(), right.casefold()) else FAILS


def _is_found(operator: TextOperator, text: str, sought: str) -> bool:
    match operator:
        case "contains":
            return sought in text
        case "starts with":
            return text.startswith(sought)
        case "ends with":
            return text.endswith(sought)
        case "includes":
            return sought in items_of(text)
        case _:
            assert_never(operator)


def _equal(left: Any, right: Any) -> int:
    """Return the truth of `=`, which holds only between exact values."""
    if not isinstance(left, Unknown) and not isinstance(right, Unknown):
        return HOLDS if left == right else FAILS
    left, right = bounds(left), bounds(right)
    are_disjoint = _below(left, right, strictly=True) or _below(right, left, strictly=True)
    return FAILS if are_disjoint else UNDECIDED


def _less(left: Any, right: Any, *, strictly: bool) -> int:
    """Return the truth of `<` or `<=`. A value that may be none can make it fail, but not hold."""
    if not isinstance(left, Unknown) and not isinstance(right, Unknown):
        holds = left < right if strictly else left <= right
        return HOLDS if holds else FAILS
    left, right = bounds(left), bounds(right)
    if _below(right, left, strictly=not strictly):
        return FAILS
    if _below(left, right, strictly=strictly) and not left.maybe_none and not right.maybe_none:
        return HOLDS
    return UNDECIDED


def _below(first: Unknown, second: Unknown, *, strictly: bool) -> bool:
    """Return True if every value within the first bounds is below every value within the second."""
    if first.high is None or second.low is None:
        return False
    return first.high < second.low if strictly else first.high <= second.low
