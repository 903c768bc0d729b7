"""Exact arithmetic and comparisons, on values and on the bounds of unknown ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from fractions import Fraction
from typing import Any, Final

from policy_studio.logic import limits
from policy_studio.logic.values import CLASH, UNKNOWN, Bound, Known, Number, Unknown, bounds, simplest, within
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

ZERO: Final[Bound] = (0, 0)
_SPECIAL: Final = frozenset({Unknown, type(None), type(CLASH)})


def lifted(arguments: Sequence[Any], exact: Callable[..., Known], bounded: Callable[..., Unknown] | None) -> Known:
    """Apply an operation with the language's rules for none, unknown values and conflicts."""
    if _SPECIAL.isdisjoint(map(type, arguments)):
        return kept_small(exact(*arguments))
    if any(argument is CLASH for argument in arguments):
        return CLASH
    if any(argument is None for argument in arguments):
        return None
    unknowns = [argument for argument in arguments if isinstance(argument, Unknown)]
    timeless = not any(isinstance(argument, datetime) for argument in arguments)
    span = bounded(*map(bounds, arguments)) if bounded and timeless else UNKNOWN
    return kept_small(within(span.low, span.high, any(unknown.maybe_none for unknown in unknowns)))


def calculate(operator: str, arguments: Sequence[Known]) -> Known:
    return lifted(arguments, *_OPERATIONS[operator])


def kept_small(known: Known) -> Known:
    if isinstance(known, Unknown):
        ends = [end[0] for end in (known.low, known.high) if end]
        return Unknown(maybe_none=known.maybe_none) if any(map(_too_large, ends)) else known
    if _too_large(known):
        return UNKNOWN
    return simplest(known) if isinstance(known, Fraction) else known


def _too_large(value: object) -> bool:
    return isinstance(value, (int, Fraction)) and size_in_bits(value) > limits.NUMBER_BITS


def size_in_bits(number: Number) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def added(first: Unknown, second: Unknown) -> Unknown:
    def add(one: Bound | None, other: Bound | None) -> Bound | None:
        return (one[0] + other[0], one[1] or other[1]) if one and other else None

    return Unknown(add(first.low, second.low), add(first.high, second.high))


def _scaled(span: Unknown, factor: Number) -> Unknown:
    if factor == 0:
        return Unknown(ZERO, ZERO)
    sign = 1 if factor > 0 else -1
    low, high = [end and (end[0] * factor, end[1] * sign) for end in (span.low, span.high)][::sign]
    return Unknown(low, high)


def _known(span: Unknown) -> Any:
    return span.low[0] if span.low and span.low == span.high else None


def _subtracted(first: Unknown, second: Unknown) -> Unknown:
    return added(first, _scaled(second, -1))


def _multiplied(first: Unknown, second: Unknown) -> Unknown:
    if _known(first) is not None:
        return _scaled(second, _known(first))
    return UNKNOWN if _known(second) is None else _scaled(first, _known(second))


def _divided(first: Unknown, second: Unknown) -> Unknown:
    return _scaled(first, 1 / Fraction(_known(second))) if _known(second) else UNKNOWN


def greater(first: Unknown, second: Unknown) -> Unknown:
    low = max(filter(None, (first.low, second.low)), default=None)
    return Unknown(low, max(first.high, second.high) if first.high and second.high else None)


def lesser(first: Unknown, second: Unknown) -> Unknown:
    high = min(filter(None, (first.high, second.high)), default=None)
    return Unknown(min(first.low, second.low) if first.low and second.low else None, high)


def _apart(first: Unknown, second: Unknown) -> Unknown:
    either_way = greater(_subtracted(first, second), _subtracted(second, first))
    return greater(either_way, Unknown(ZERO, ZERO))


def _power(base: Number, exponent: Number) -> Known:
    if exponent.denominator != 1 or (base == 0 and exponent < 0):
        return UNKNOWN
    if (size_in_bits(base) - 1) * abs(exponent.numerator) > limits.NUMBER_BITS:
        return UNKNOWN
    return Fraction(base) ** exponent.numerator


def _nearest(steps: Fraction) -> int:
    return math.floor(abs(steps) + Fraction(1, 2)) * (1 if steps > 0 else -1)


def _rounding(to_whole: Callable[[Fraction], int]) -> tuple[Callable[..., Known], Callable[..., Unknown]]:
    def exact(number: Number, step: Number) -> Known:
        return to_whole(Fraction(number) / step) * step if step > 0 else UNKNOWN

    def bounded(span: Unknown, steps: Unknown) -> Unknown:
        if (step := _known(steps)) is None or step <= 0:
            return UNKNOWN
        low, high = (end and (exact(end[0], step), 0) for end in (span.low, span.high))
        return Unknown(low, high)

    return exact, bounded


_OPERATIONS: Final[dict[str, tuple[Callable[..., Known], Callable[..., Unknown] | None]]] = {
    "plus": (lambda a, b: a + b, added),
    "minus": (lambda a, b: a - b, _subtracted),
    "times": (lambda a, b: a * b, _multiplied),
    "divided by": (lambda a, b: Fraction(a) / b if b else UNKNOWN, _divided),
    "power": (_power, None),
    "greater": (max, greater),
    "lesser": (min, lesser),
    "difference": (lambda a, b: abs(a - b), _apart),
    "rounded up": _rounding(math.ceil),
    "rounded down": _rounding(math.floor),
    "rounded nearest": _rounding(_nearest),
    "year": (lambda moment: moment.year, None),
    "month": (lambda moment: moment.month, None),
    "date": (lambda moment: moment.date(), None),
}


def compare(operator: str, arguments: Sequence[Any]) -> int:
    subject, *others = arguments
    if type(CLASH) in map(type, arguments):
        return HOLDS | FAILS
    if operator == "has":
        if isinstance(subject, Unknown) and subject.maybe_none:
            return 0
        return FAILS if subject is None else HOLDS
    if operator == "between":
        ends = _compare_two(">=", subject, others[0]), _compare_two("<=", subject, others[1])
        return FAILS if FAILS in ends else min(ends)
    if operator == "one of":
        options = [_compare_two("=", subject, option) for option in others]
        return HOLDS if HOLDS in options else min(options)
    return _compare_two(operator, subject, others[0])


def _compare_two(operator: str, left: Any, right: Any) -> int:
    if left is None or right is None:
        return FAILS
    if operator in (">", ">="):
        operator, left, right = operator.replace(">", "<"), right, left
    if not isinstance(left, Unknown) and not isinstance(right, Unknown):
        holds = left == right if operator == "=" else left < right if operator == "<" else left <= right
        return HOLDS if holds else FAILS
    left, right = bounds(left), bounds(right)
    if operator == "=":
        return FAILS if _below(left, right, strictly=True) or _below(right, left, strictly=True) else 0
    if _below(right, left, strictly=operator == "<="):
        return FAILS
    return HOLDS if _below(left, right, strictly=operator == "<") and not (left.maybe_none or right.maybe_none) else 0


def _below(first: Unknown, second: Unknown, *, strictly: bool) -> bool:
    if first.high is None or second.low is None:
        return False
    return first.high < second.low if strictly else first.high <= second.low
