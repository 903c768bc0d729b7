"""Comparisons and arithmetic for all the rows of a table at once.

Each takes the same operation for one row, `slowly`, and leaves to it the rows that hold anything but exact values.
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
from policy_studio.logic.values import UNKNOWN, Known
from policy_studio.reasoner.relational.vectors import (
    Few,
    Ratios,
    Same,
    Vector,
    Wholes,
    as_ratios,
    by_row,
    each,
    longest,
    mapped,
)
from policy_studio.reasoner.semantics.dates import MICROSECONDS
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

# Tops, bottoms, and the rows for which these are wrong.
_Figures: TypeAlias = tuple[Wholes, Wholes, Iterable[int]]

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
# A top and a positive bottom to a whole number.
_ROUNDINGS: Final[dict[str, Callable[[int, int], int]]] = {
    "rounded down": operator.floordiv,
    "rounded up": lambda top, bottom: -(-top // bottom),
    "rounded nearest": lambda top, bottom: (abs(top) * 2 // bottom + 1 >> 1) * (1 if top > 0 else -1),
}
_AS_TRUTH: Final = bytes([FAILS, HOLDS]).ljust(256)


def compared(sign: str, vectors: Sequence[Vector], slowly: Callable[..., int]) -> bytes | None:
    """The truths, if this is a comparison of numbers or of dates that is best made at once."""
    if sign not in _ORDERS or _are_few(vectors):
        return None
    sides: Sequence[Iterable[Any]]
    if moments := _moments(vectors):
        sides, rows = moments
    elif both := _ratios(vectors):
        sides, rows = _crossed(*both), _odd_rows(both, ())
    else:
        return None
    truths = bytearray(map(_ORDERS[sign], *sides)).translate(_AS_TRUTH)
    for row, truth in _slowly_at(rows, slowly, vectors).items():
        truths[row] = truth
    return bytes(truths)


def calculated(sign: str, vectors: Sequence[Vector], slowly: Callable[..., Known]) -> Ratios | None:
    """The results, if this is arithmetic that is best done at once."""
    known = sign in (*_SUMS, *_ROUNDINGS, "times", "divided by", "power")
    if not known or _are_few(vectors) or not (both := _ratios(vectors)):
        return None
    bits = both[0].bits + both[1].bits + 1
    if bits > _MOST_BITS and (bits := sum(longest(it.tops, it.bottoms) for it in both) + 1) > _MOST_BITS:
        return None
    if not (figures := _powers(*both) if sign == "power" else _figures(sign, *both)):
        return None
    tops, bottoms, awkward = figures
    bits = longest(tops, bottoms) if sign == "power" or sign in _ROUNDINGS else bits
    return Ratios(tops, bottoms, _slowly_at(_odd_rows(both, awkward), slowly, vectors), bits)


def measured(unit: str, vectors: Sequence[Vector], slowly: Callable[..., Known]) -> Ratios | None:
    """The time from one to the other, in a unit of fixed length."""
    if unit not in MICROSECONDS or _are_few(vectors) or not (moments := _moments(vectors)):
        return None
    (starts, ends), rows = moments
    tick = MICROSECONDS["day"] if type(starts[0]) is date else 1
    tops = list(map(operator.floordiv, map(operator.sub, ends, starts), repeat(timedelta(microseconds=tick))))
    # Beside what is unknown or none, it does not matter which moment stands.
    vague = [[UNKNOWN if isinstance(it, date) else it for it in _cells_at(rows, vector)] for vector in vectors]
    odd = dict(zip(rows, by_row(mapped(slowly, vague), 0), strict=True))
    shared = gcd(tick, MICROSECONDS[unit])
    return Ratios(_times(tops, tick // shared), MICROSECONDS[unit] // shared, odd, 64)


def _figures(sign: str, left: Ratios, right: Ratios) -> _Figures | None:
    if sign == "times":
        return _times(left.tops, right.tops), _times(left.bottoms, right.bottoms), ()
    if sign in _SUMS:
        alike = isinstance(left.bottoms, int) and left.bottoms == right.bottoms
        sides = (each(left.tops), each(right.tops)) if alike else _crossed(left, right)
        return list(map(_SUMS[sign], *sides)), left.bottoms if alike else _times(left.bottoms, right.bottoms), ()
    if isinstance(right.tops, int) and right.tops <= 0:
        return None
    tops, bottoms, awkward = _times(left.tops, right.bottoms), _times(left.bottoms, right.tops), list[int]()
    if not isinstance(right.tops, int):
        awkward += rows_marked(bytes(map(operator.le, right.tops, repeat(0))))
        tops = [tops] * len(right.tops) if isinstance(tops, int) else tops
    if sign == "divided by":
        return tops, bottoms, awkward
    divisors = bottoms if isinstance(bottoms, int) else [bottom or 1 for bottom in bottoms]
    return _times(list(map(_ROUNDINGS[sign], each(tops), each(divisors))), right.tops), right.bottoms, awkward


def _powers(base: Ratios, exponent: Ratios) -> _Figures:
    @cache
    def power(top: int, bottom: int, over: int, under: int) -> tuple[int, int]:
        """A bottom of 0 is no result."""
        if top <= 0 or bottom <= 0 or under <= 0 or over % under:
            return 0, 0
        shared, times = gcd(top, bottom), abs(over) // under
        top, bottom = (top // shared, bottom // shared)[:: 1 if over > 0 else -1]
        return (top**times, bottom**times) if max(top, bottom).bit_length() * times < _MOST_BITS else (0, 0)

    parts = base.tops, base.bottoms, exponent.tops, exponent.bottoms
    tops, bottoms = zip(*map(power, *map(each, parts)), strict=True)
    return tops, bottoms, compress(count(), map(operator.not_, bottoms))


def _are_few(vectors: Sequence[Vector]) -> bool:
    """So few rows differ that each sort of row is better worked out by itself."""
    varying = [vector for vector in vectors if not isinstance(vector, Same)]
    return not varying or (len(varying) == 1 and isinstance(varying[0], Few))


def _ratios(vectors: Sequence[Vector]) -> tuple[Ratios, Ratios] | None:
    left, right = map(as_ratios, vectors)
    return (left, right) if left and right else None


def _moments(vectors: Sequence[Vector]) -> tuple[list[Sequence[date]], list[int]] | None:
    """Each side with a stand-in for whatever is no date or time, and the rows of those."""
    if any(isinstance(vector, Ratios) for vector in vectors):
        return None
    size = max(len(by_row(vector, 1)) for vector in vectors)
    sides, odd = list[Sequence[date]](), dict[int, None]()
    for cells in (by_row(vector, size) for vector in vectors):
        marks = bytes([not isinstance(cell, date) for cell in cells])
        if 0 not in marks:
            return None
        stand_in = cells[marks.index(0)]
        sides.append([stand_in if mark else cell for cell, mark in zip(cells, marks, strict=True)])
        odd |= dict.fromkeys(rows_marked(marks))
    return sides, list(odd)


def _odd_rows(both: Sequence[Ratios], more: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(chain(*(ratios.odd for ratios in both), more)))


def _slowly_at(rows: list[int], slowly: Callable[..., Any], vectors: Sequence[Vector]) -> dict[int, Any]:
    there = [vector if isinstance(vector, Same) else _cells_at(rows, vector) for vector in vectors]
    return dict(zip(rows, by_row(mapped(slowly, there), 0), strict=True)) if rows else {}


def _cells_at(rows: list[int], vector: Vector) -> list[Any]:
    if isinstance(vector, Same):
        return [vector.known] * len(rows)
    all_odd = vector.odd if isinstance(vector, Ratios) and len(vector.odd) == len(rows) else None
    return list(map((all_odd or vector).__getitem__, rows))


def _crossed(left: Ratios, right: Ratios) -> tuple[Iterable[int], Iterable[int]]:
    """The tops, over one bottom."""
    return each(_times(left.tops, right.bottoms)), each(_times(right.tops, left.bottoms))


def _times(first: Wholes, second: Wholes) -> Wholes:
    if isinstance(first, int) and isinstance(second, int):
        return first * second
    return first if second == 1 else second if first == 1 else list(map(operator.mul, each(first), each(second)))
