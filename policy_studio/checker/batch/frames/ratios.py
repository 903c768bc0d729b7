"""Short cuts for the commonest operations on exact values. Whatever they do not settle goes to the kernel.

The functions that are returned here take `Packed` values, and run once for each row.
"""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from math import gcd
from typing import Final, TypeVar

from policy_studio.checker.batch.frames.packed import ANONYMOUS, Packed, Ratio
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.kernel.arithmetic import RELATIONS
from policy_studio.checker.kernel.dates import MICROSECOND, MICROSECONDS_IN
from policy_studio.checker.kernel.terms import Unit

_Result = TypeVar("_Result")

# This is well below the size at which the kernel takes a number for unknown. Anything longer is left to the kernel.
_MOST_BITS: Final = 50_000


def remembering(slowly: Callable[..., _Result]) -> Callable[..., _Result]:
    """Return the function with its results kept. Equal times may differ in their offsets, so theirs are not."""
    remembered = cache(slowly)

    def call(*values: Packed) -> _Result:
        return slowly(*values) if datetime in map(type, values) else remembered(*values)

    return call


def quick_comparison(operator: str, slowly: Callable[..., int]) -> Callable[..., int]:
    """Return a function that gives the same truths as `slowly`, and is quick on exact values."""
    relation, otherwise = RELATIONS.get(operator), remembering(slowly)

    def between(value: Packed, low: Packed, high: Packed) -> int:
        if isinstance(value, tuple) and isinstance(low, tuple) and isinstance(high, tuple):
            (a, b), (c, d), (e, f) = value, low, high
            return HOLDS if c * b <= a * d and a * f <= e * b else FAILS
        if isinstance(value, date) and isinstance(low, date) and isinstance(high, date):
            return HOLDS if low <= value <= high else FAILS
        return otherwise(value, low, high)

    def has(value: Packed) -> int:
        return HOLDS if isinstance(value, tuple | date | str) else otherwise(value)

    if relation is None:
        return between if operator == "between" else has if operator == "has" else otherwise

    def compare(one: Packed, other: Packed) -> int:
        if isinstance(one, tuple) and isinstance(other, tuple):
            (a, b), (c, d) = one, other
            return HOLDS if relation(a * d, c * b) else FAILS
        if type(one) is type(other) and isinstance(one, (str, date)):
            return HOLDS if relation(one, other) else FAILS
        return otherwise(one, other)

    return compare


def _power(a: int, b: int, c: int, d: int) -> Ratio | None:
    """Return a positive a/b to the power c/d, if that is whole and not negative, and the result is not too long."""
    exponent, remainder = divmod(c, d)
    if a <= 0 or exponent < 0 or remainder:
        return None
    common = gcd(a, b)
    a, b = a // common, b // common
    if max(a, b).bit_length() * exponent > _MOST_BITS:
        return None
    return a**exponent, b**exponent


def _rounded_nearest(a: int, b: int, c: int, d: int) -> Ratio | None:
    """Return a/b rounded to a multiple of c/d, with halves away from zero."""
    if c <= 0:
        return None
    steps = (2 * abs(a) * d + b * c) // (2 * b * c)  # This is the floor of |a/b| / (c/d) + 1/2.
    return steps * c if a > 0 else -steps * c, d


# Each takes the numbers a/b and c/d. It gives None for a case that it leaves to the kernel.
_ARITHMETIC: Final[dict[str, Callable[[int, int, int, int], Ratio | None]]] = {
    "plus": lambda a, b, c, d: (a + c, b) if b == d else (a * d + c * b, b * d),
    "minus": lambda a, b, c, d: (a - c, b) if b == d else (a * d - c * b, b * d),
    "times": lambda a, b, c, d: (a * c, b * d),
    "divided by": lambda a, b, c, d: (a * d, b * c) if c > 0 else None,
    "power": _power,
    "greater": lambda a, b, c, d: (a, b) if a * d >= c * b else (c, d),
    "lesser": lambda a, b, c, d: (a, b) if a * d <= c * b else (c, d),
    "difference": lambda a, b, c, d: (abs(a * d - c * b), b * d),
    "rounded down": lambda a, b, c, d: (a * d // (b * c) * c, d) if c > 0 else None,
    "rounded up": lambda a, b, c, d: (-(-a * d // (b * c)) * c, d) if c > 0 else None,
    "rounded nearest": _rounded_nearest,
}


def quick_operation(operator: str, slowly: Callable[..., Packed]) -> Callable[..., Packed]:
    """Return a function that gives the same values as `slowly`, and is quick on two numbers."""
    operation, otherwise = _ARITHMETIC.get(operator), remembering(slowly)
    if operation is None:
        return otherwise

    def calculate(one: Packed, other: Packed) -> Packed:
        if isinstance(one, tuple) and isinstance(other, tuple):
            (a, b), (c, d) = one, other
            result = operation(a, b, c, d)
            if result is not None:
                numerator, denominator = result
                if numerator.bit_length() + denominator.bit_length() < _MOST_BITS:
                    return result
        return otherwise(one, other)

    return calculate


def quick_measure(unit: Unit, slowly: Callable[..., Packed]) -> Callable[..., Packed]:
    """Return a function that gives the same measures as `slowly`, and is quick on the usual ones."""
    microseconds, otherwise = MICROSECONDS_IN.get(unit), remembering(slowly)

    def measure(start: Packed, end: Packed) -> Packed:
        if microseconds and isinstance(start, datetime) and isinstance(end, datetime):
            return (end - start) // MICROSECOND, microseconds
        if type(start) is date and type(end) is date:  # A time is an instance of `date` too.
            if unit == "day":
                return (end - start).days, 1
            if microseconds is None and start <= end:
                months = _whole_months(start, end)
                return months // 12 if unit == "year" else months, 1
        if isinstance(start, date) != isinstance(end, date):
            # A measure has no bounds, so its known end adds nothing, and rows that differ only there share a result.
            return otherwise(ANONYMOUS, end if isinstance(start, date) else start)
        return otherwise(start, end)

    return measure


def _whole_months(start: date, end: date) -> int:
    """Return the whole months from a date to a later one. A month also ends on the last day of a shorter month."""
    months = 12 * (end.year - start.year) + end.month - start.month
    if end.day >= start.day:
        return months
    _, last_day = monthrange(end.year, end.month)
    return months if end.day == last_day else months - 1
