"""Comparisons and arithmetic for all the rows of a table at once.

Each function also takes the same operation `for_one_row`, and leaves to it the rows that hold anything but exact
values. Each returns None for an operator that it does not support, so a new operator needs nothing here.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import chain, compress, count, repeat
from math import gcd
from typing import Any, Final, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.field_columns import rows_marked
from policy_studio.logic.operators import ComparisonOperator, Operator
from policy_studio.logic.values import UNKNOWN, Known
from policy_studio.reasoner.relational.vectors import (
    Few,
    Integers,
    Ratios,
    Same,
    Vector,
    as_ratios,
    by_row,
    each,
    longest,
    mapped,
)
from policy_studio.reasoner.semantics.dates import MICROSECONDS
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

# These are numerators, denominators, and the rows for which those are wrong.
_Figures: TypeAlias = tuple[Integers, Integers, Iterable[int]]

# Past this, numbers are reduced and their size is watched, row by row.
_MOST_BITS: Final = limits.NUMBER_BITS // 4
_ORDERS: Final = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUMS: Final[dict[str, Callable[[int, int], int]]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "greater": max,
    "lesser": min,
    "difference": lambda one, other: abs(one - other),
}


def _nearest(numerator: int, denominator: int) -> int:
    """Return the nearest whole number, taking halves away from zero."""
    size = (2 * abs(numerator) + denominator) // (2 * denominator)
    return size if numerator > 0 else -size


# Each rounds a numerator over a positive denominator to a whole number.
_ROUNDINGS: Final[dict[str, Callable[[int, int], int]]] = {
    "rounded down": operator.floordiv,
    "rounded up": lambda numerator, denominator: -(-numerator // denominator),
    "rounded nearest": _nearest,
}
# This translates False and True into truths.
_AS_TRUTH: Final = bytes([FAILS, HOLDS]).ljust(256)


def compared(symbol: ComparisonOperator, vectors: Sequence[Vector], for_one_row: Callable[..., int]) -> bytes | None:
    """Return each row's truth, or None unless this is a comparison that is best done at once."""
    if symbol not in _ORDERS or _are_few(vectors):
        return None
    sides: Sequence[Iterable[Any]]
    if plain := _of_type(date, vectors) or _of_type(str, vectors):
        sides, rows = plain
    elif both := _ratios(vectors):
        sides, rows = _crossed(*both), _odd_rows(both, ())
    else:
        return None
    truths = bytearray(map(_ORDERS[symbol], *sides)).translate(_AS_TRUTH)
    for row, truth in _singly_at(rows, for_one_row, vectors).items():
        truths[row] = truth
    return bytes(truths)


def calculated(symbol: Operator, vectors: Sequence[Vector], for_one_row: Callable[..., Known]) -> Ratios | None:
    """Return each row's result, or None unless this is arithmetic that is best done at once."""
    is_supported = symbol in (*_SUMS, *_ROUNDINGS, "times", "divided by", "power")
    if not is_supported or _are_few(vectors) or not (both := _ratios(vectors)):
        return None
    left, right = both
    bits = left.bits + right.bits + 1
    if bits > _MOST_BITS:  # That is only an estimate from above, so measure before giving up.
        bits = longest(left.numerators, left.denominators) + longest(right.numerators, right.denominators) + 1
        if bits > _MOST_BITS:
            return None
    figures = _powers(left, right) if symbol == "power" else _figures(symbol, left, right)
    if figures is None:
        return None
    numerators, denominators, wrong_rows = figures
    bits = longest(numerators, denominators) if symbol == "power" or symbol in _ROUNDINGS else bits
    return Ratios(numerators, denominators, _singly_at(_odd_rows(both, wrong_rows), for_one_row, vectors), bits)


def measured(unit: str, vectors: Sequence[Vector], for_one_row: Callable[..., Known]) -> Ratios | None:
    """Return the time from one moment to the other for each row, or None unless the unit has a fixed length."""
    if unit not in MICROSECONDS or _are_few(vectors) or not (moments := _of_type(date, vectors)):
        return None
    (starts, ends), rows = moments
    tick = MICROSECONDS["day"] if type(starts[0]) is date else 1
    numerators = list(map(operator.floordiv, map(operator.sub, ends, starts), repeat(timedelta(microseconds=tick))))
    # Beside what is unknown or none, it does not matter which moment stands.
    vague = [[UNKNOWN if isinstance(it, date) else it for it in _cells_at(rows, vector)] for vector in vectors]
    odd = dict(zip(rows, by_row(mapped(for_one_row, vague), 0), strict=True))
    shared = gcd(tick, MICROSECONDS[unit])
    return Ratios(_times(numerators, tick // shared), MICROSECONDS[unit] // shared, odd, 64)


def _figures(symbol: Operator, left: Ratios, right: Ratios) -> _Figures | None:
    """Return the results of any supported operator but `power`, or None for a single divisor that is not positive."""
    if symbol == "times":
        return _times(left.numerators, right.numerators), _times(left.denominators, right.denominators), ()
    if symbol in _SUMS:
        alike = isinstance(left.denominators, int) and left.denominators == right.denominators
        sides = (each(left.numerators), each(right.numerators)) if alike else _crossed(left, right)
        return (
            list(map(_SUMS[symbol], *sides)),
            left.denominators if alike else _times(left.denominators, right.denominators),
            (),
        )
    if isinstance(right.numerators, int) and right.numerators <= 0:
        return None
    # A rounding is a division by the step, which is then made whole and multiplied by the step.
    numerators = _times(left.numerators, right.denominators)
    denominators = _times(left.denominators, right.numerators)
    wrong_rows: list[int] = []
    if not isinstance(right.numerators, int):
        wrong_rows += rows_marked(bytes(map(operator.le, right.numerators, repeat(0))))
        numerators = [numerators] * len(right.numerators) if isinstance(numerators, int) else numerators
    if symbol == "divided by":
        return numerators, denominators, wrong_rows
    divisors = denominators if isinstance(denominators, int) else [denominator or 1 for denominator in denominators]
    steps = list(map(_ROUNDINGS[symbol], each(numerators), each(divisors)))
    return _times(steps, right.numerators), right.denominators, wrong_rows


def _powers(base: Ratios, exponent: Ratios) -> _Figures:
    @cache
    def power(numerator: int, denominator: int, exponent_numerator: int, exponent_denominator: int) -> tuple[int, int]:
        """Return the power as a ratio, or with a denominator of 0 if it must be worked out singly."""
        if numerator <= 0 or denominator <= 0 or exponent_denominator <= 0 or exponent_numerator % exponent_denominator:
            return 0, 0
        times = abs(exponent_numerator) // exponent_denominator
        shared = gcd(numerator, denominator)
        numerator, denominator = numerator // shared, denominator // shared
        if exponent_numerator <= 0:
            numerator, denominator = denominator, numerator
        if max(numerator, denominator).bit_length() * times >= _MOST_BITS:
            return 0, 0
        return numerator**times, denominator**times

    parts = base.numerators, base.denominators, exponent.numerators, exponent.denominators
    numerators, denominators = zip(*map(power, *map(each, parts)), strict=True)
    return numerators, denominators, compress(count(), map(operator.not_, denominators))


def _are_few(vectors: Sequence[Vector]) -> bool:
    """Return True if so few rows differ that each sort of row is better worked out by itself."""
    varying = [vector for vector in vectors if not isinstance(vector, Same)]
    return not varying or (len(varying) == 1 and isinstance(varying[0], Few))


def _ratios(vectors: Sequence[Vector]) -> tuple[Ratios, Ratios] | None:
    left, right = map(as_ratios, vectors)
    return (left, right) if left and right else None


def _of_type(wanted: type, vectors: Sequence[Vector]) -> tuple[list[Sequence[Any]], list[int]] | None:
    """Return each side with a stand-in for whatever is not of the type, and the rows of those.

    Return None if a side has no value of the type at all.
    """
    if any(isinstance(vector, Ratios) for vector in vectors):
        return None
    size = max(len(by_row(vector, 1)) for vector in vectors)
    sides: list[Sequence[Any]] = []
    odd: dict[int, None] = {}
    for cells in (by_row(vector, size) for vector in vectors):
        fitting = {found: issubclass(found, wanted) for found in set(map(type, cells))}
        if not any(fitting.values()):
            return None
        if all(fitting.values()):
            sides.append(cells)
            continue
        marks = bytes([not isinstance(cell, wanted) for cell in cells])
        stand_in = cells[marks.index(0)]
        sides.append([stand_in if mark else cell for cell, mark in zip(cells, marks, strict=True)])
        odd |= dict.fromkeys(rows_marked(marks))
    return sides, list(odd)


def _odd_rows(both: Sequence[Ratios], more: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(chain(*(ratios.odd for ratios in both), more)))


def _singly_at(rows: list[int], for_one_row: Callable[..., Any], vectors: Sequence[Vector]) -> dict[int, Any]:
    """Return the result for each of these rows, worked out by itself."""
    there = [vector if isinstance(vector, Same) else _cells_at(rows, vector) for vector in vectors]
    return dict(zip(rows, by_row(mapped(for_one_row, there), 0), strict=True)) if rows else {}


def _cells_at(rows: list[int], vector: Vector) -> list[Any]:
    if isinstance(vector, Same):
        return [vector.known] * len(rows)
    all_odd = vector.odd if isinstance(vector, Ratios) and len(vector.odd) == len(rows) else None
    return list(map((all_odd or vector).__getitem__, rows))


def _crossed(left: Ratios, right: Ratios) -> tuple[Iterable[int], Iterable[int]]:
    """Return the numerators of both sides over a common denominator."""
    return each(_times(left.numerators, right.denominators)), each(_times(right.numerators, left.denominators))


def _times(first: Integers, second: Integers) -> Integers:
    if isinstance(first, int) and isinstance(second, int):
        return first * second
    if second == 1:
        return first
    if first == 1:
        return second
    return list(map(operator.mul, each(first), each(second)))
