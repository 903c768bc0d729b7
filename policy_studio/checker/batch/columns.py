"""What is known of one term for many records, and the commonest operations on exact values.

A number is here a pair of integers, top and positive bottom, which is not reduced and so is much quicker than a
Fraction. Whatever these functions do not settle goes to the checker's ordinary evaluation.
"""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Callable, Hashable, Sequence
from datetime import date, datetime
from fractions import Fraction
from functools import cache
from itertools import count, repeat
from math import gcd
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.checker.kernel.arithmetic import COMPARISONS, NO, SECONDS, TICK, YES
from policy_studio.checker.kernel.values import ANYTHING, answer_text, read_value

Pair: TypeAlias = tuple[int, int]
Function: TypeAlias = Callable[..., Any]

_PLAIN: Final = re.compile(r"(-?[0-9]{1,100})(?:\.([0-9]{1,100}))?")
_MOST_BITS: Final = 50_000  # well below the size at which a number becomes unknown


class Column(NamedTuple):
    """Row n holds `values[codes[n]]`, so that what many rows share is worked out once."""

    values: Sequence[Any]
    codes: Sequence[int]

    @staticmethod
    def of(cells: Sequence[Hashable]) -> Column:
        places = dict(zip(dict.fromkeys(cells), count()))
        codes = map(places.__getitem__, cells)
        return Column(list(places), bytes(codes) if len(places) <= 256 else list(codes))

    def listed(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes))

    def as_bytes(self) -> bytes:
        if isinstance(self.codes, bytes):
            return self.codes.translate(bytes(self.values).ljust(256))
        return bytes(map(self.values.__getitem__, self.codes))


def each(function: Function, *columns: Column) -> Column:
    """The function of every row."""
    varying = [column for column in columns if len(column.values) > 1] or [columns[0]]
    codes, size = varying[0].codes, len(varying[0].values)
    own: list[Any]
    if all(column.codes is codes for column in varying):
        own = [column.values for column in varying]
    elif any(2 * len(column.values) > len(codes) for column in varying):  # few rows can be alike
        own, codes, size = [column.listed() for column in varying], range(len(codes)), len(codes)
    else:
        rows, codes = Column.of(list(zip(*(column.codes for column in varying), strict=True)))
        size = len(rows)
        own = [map(it.values.__getitem__, at) for it, at in zip(varying, zip(*rows, strict=True), strict=True)]
    arguments = (own.pop(0) if len(column.values) > 1 else repeat(column.values[0], size) for column in columns)
    return Column(list(map(function, *arguments)), codes)


def read_cell(cell: str, sort: str) -> Any:
    if sort != "number" or not (found := _PLAIN.fullmatch(cell)):
        return paired(read_value(cell, sort))
    whole, part = found.groups()
    return (int(whole + part), 10 ** len(part)) if part else (int(whole), 1)


def paired(value: Any) -> Any:
    return value.as_integer_ratio() if type(value) is Fraction else value


def unpaired(value: Any) -> Any:
    return Fraction(*value) if type(value) is tuple else value


def written(value: Any) -> str:
    """As an answer gives it."""
    if type(value) is not tuple or 100 * value[0] % value[1] or value[0].bit_length() > 1_000:
        return answer_text(unpaired(value))
    units, cents = divmod(100 * abs(value[0]) // value[1], 100)
    return f"{'-' * (value[0] < 0)}{units}.{cents:02}".rstrip("0").rstrip(".")


def _power(a: int, b: int, c: int, d: int) -> Pair | None:
    shared = gcd(a, b)
    if a <= 0 or c < 0 or c % d or (max(a, b) // shared).bit_length() * (c // d) > _MOST_BITS:
        return None
    return (a // shared) ** (c // d), (b // shared) ** (c // d)


# Of a/b and c/d. None is no result.
_ARITHMETIC: Final[dict[str, Callable[[int, int, int, int], Pair | None]]] = {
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
    "rounded nearest": lambda a, b, c, d: (
        ((2 * abs(a) * d + b * c) // (2 * b * c) * (c if a > 0 else -c), d) if c > 0 else None
    ),
}


def quickened(form: str, unit: str, slowly: Function) -> Function:
    """The same function of a term's arguments as `slowly`."""
    order, operation, remembered = COMPARISONS.get(form), _ARITHMETIC.get(form), cache(slowly)

    def otherwise(*values: Any) -> Any:
        """Equal times may differ in their offsets, so they are not remembered."""
        return slowly(*values) if datetime in map(type, values) else remembered(*values)

    def compare(one: Any, other: Any) -> Any:
        if order and type(one) is tuple is type(other):
            return YES if order(one[0] * other[1], other[0] * one[1]) else NO
        if order and isinstance(one, date) and type(one) is type(other):
            return YES if order(one, other) else NO
        return otherwise(one, other)

    def calculate(one: Any, other: Any) -> Any:
        found = operation and type(one) is tuple is type(other) and operation(one[0], one[1], other[0], other[1])
        return found if found and found[0].bit_length() + found[1].bit_length() < _MOST_BITS else otherwise(one, other)

    def measure(start: Any, end: Any) -> Any:
        if unit in SECONDS and type(start) is datetime is type(end):
            return (end - start) // TICK, SECONDS[unit] * 1_000_000
        if unit == "day" and type(start) is date is type(end):
            return (end - start).days, 1
        if unit not in SECONDS and type(start) is date is type(end) and start <= end:
            months = 12 * (end.year - start.year) + end.month - start.month
            months -= end.day < start.day and end.day < monthrange(end.year, end.month)[1]
            return months // (12 if unit == "year" else 1), 1
        if isinstance(start, date) != isinstance(end, date):  # a measure has no bounds, so the known end adds nothing
            return remembered(ANYTHING, end if isinstance(start, date) else start)
        return otherwise(start, end)

    return compare if order else calculate if operation else measure if form == "measure" else otherwise
