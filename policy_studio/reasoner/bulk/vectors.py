"""What is known of one term for every record of a table, and operations on all of it at once."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.logic.columns import PLAIN_DIGITS, Decimals, rows_marked
from policy_studio.logic.values import Known, simplest
from policy_studio.reasoner.truth import FAILS, HOLDS

_Wholes: TypeAlias = int | Sequence[int]  # one for all rows, or one for each

# Past this, numbers are reduced and their size is watched, row by row.
_MOST_BITS: Final = 600
_ORDERS: Final = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUMS: Final[dict[str, Callable[[int, int], int]]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "greater": max,
    "lesser": min,
}
_AS_TRUTH: Final = bytes([FAILS, HOLDS]).ljust(256)


class Same(NamedTuple):
    """The same for every row."""

    known: Any


@dataclass(frozen=True)
class Ratios:
    """Exact numbers that are not reduced. The `odd` rows hold something else, and their figures mean nothing."""

    tops: _Wholes
    bottoms: _Wholes  # positive
    odd: dict[int, Known]
    bits: int  # no top or bottom is longer

    @staticmethod
    def of(column: Decimals, at_blank: Known) -> Ratios:
        odd = dict.fromkeys(rows_marked(column.blank), at_blank)
        return Ratios(column.counts, column.scale, odd, 4 * (PLAIN_DIGITS + 2))

    def __getitem__(self, row: int) -> Any:
        if row in self.odd:
            return self.odd[row]
        top, bottom = (part if isinstance(part, int) else part[row] for part in (self.tops, self.bottoms))
        return top if bottom == 1 else simplest(Fraction(top, bottom))

    @cached_property
    def listed(self) -> list[Any]:
        assert not isinstance(self.tops, int)
        numbers: list[Any] = list(self.tops)
        if self.bottoms != 1:
            pairs = list(zip(self.tops, _each(self.bottoms), strict=False))
            distinct = {pair: simplest(Fraction(pair[0], pair[1] or 1)) for pair in set(pairs)}
            numbers = list(map(distinct.__getitem__, pairs))
        for row, known in self.odd.items():
            numbers[row] = known
        return numbers


Vector: TypeAlias = Same | Ratios | Sequence[Any]


def at(vector: Vector, row: int) -> Any:
    return vector.known if isinstance(vector, Same) else vector[row]


def mapped(function: Callable[..., Any], vectors: Sequence[Vector]) -> Same | list[Any]:
    """The function is called once for each different row.

    Rows are told apart by identity, since equal values may differ: text in its case, and times in their offset.
    """
    lists = [v.listed if isinstance(v, Ratios) else v for v in vectors]
    varying = [v for v in lists if not isinstance(v, Same)]
    if not varying:
        return Same(function(*(at(vector, 0) for vector in lists)))
    keys = list(map(id, varying[0]) if len(varying) == 1 else zip(*(map(id, v) for v in varying), strict=True))
    rows = dict(zip(keys, range(len(keys)), strict=True))
    results = {key: function(*[at(vector, row) for vector in lists]) for key, row in rows.items()}
    return list(map(results.__getitem__, keys))


def paired(function: Callable[[int, int], int], first: bytes, second: bytes) -> bytes:
    """For codes under 16. Whole rows of them are added at once, as two very long numbers."""
    return ((int.from_bytes(first) << 4) + int.from_bytes(second)).to_bytes(len(first)).translate(_table(function))


@cache
def _table(function: Callable[[int, int], int]) -> bytes:
    return bytes(function(*divmod(code, 16)) for code in range(256))


def grouped(vectors: Sequence[bytes]) -> tuple[Sequence[Any], dict[Any, int]]:
    """A code for each row, which rows share where they agree in all of these; and one row for each code.

    The vectors hold codes under 4.
    """
    size = len(vectors[0])
    varying = [vector for vector in vectors if vector.count(vector[0]) < size]
    packed = []
    for start in range(0, len(varying), 4):
        whole = sum(int.from_bytes(vector) << 2 * place for place, vector in enumerate(varying[start : start + 4]))
        packed.append(whole.to_bytes(size))
    if len(packed) > 1:
        codes = list(zip(*packed, strict=True))
        return codes, dict(zip(codes, range(size), strict=True))
    single = packed[0] if packed else bytes(size)
    return single, {code: row for code in range(4 ** len(varying)) if (row := single.find(code)) >= 0}


def compared(sign: str, vectors: Sequence[Vector], slowly: Callable[..., int]) -> bytes | None:
    """The truths, if this is a comparison of numbers that can be made at once."""
    if sign not in _ORDERS or not (both := _ratios(vectors)):
        return None
    left, right = both
    sides = _each(_times(left.tops, right.bottoms)), _each(_times(right.tops, left.bottoms))
    truths = bytearray(map(_ORDERS[sign], *sides)).translate(_AS_TRUTH)
    for row, truth in _at_odd_rows(slowly, vectors, ()).items():
        truths[row] = truth
    return bytes(truths)


def calculated(sign: str, vectors: Sequence[Vector], slowly: Callable[..., Known]) -> Ratios | None:
    """The results, if this is arithmetic that can be done at once."""
    both = _ratios(vectors) if sign in (*_SUMS, "times", "divided by") else None
    if not both or (bits := both[0].bits + both[1].bits + 1) > _MOST_BITS:
        return None
    (left, right), awkward = both, list[int]()
    tops: _Wholes
    if sign == "times":
        tops, bottoms = _times(left.tops, right.tops), _times(left.bottoms, right.bottoms)
    elif sign in _SUMS:
        sides = _each(_times(left.tops, right.bottoms)), _each(_times(right.tops, left.bottoms))
        tops, bottoms = list(map(_SUMS[sign], *sides)), _times(left.bottoms, right.bottoms)
    elif isinstance(right.tops, int) and right.tops <= 0:
        return None
    else:
        tops, bottoms = _times(left.tops, right.bottoms), _times(left.bottoms, right.tops)
        if not isinstance(right.tops, int):
            awkward += rows_marked(bytes(map(operator.le, right.tops, repeat(0))))
            tops = [tops] * len(right.tops) if isinstance(tops, int) else tops
    return Ratios(tops, bottoms, _at_odd_rows(slowly, vectors, awkward), bits)


def _ratios(vectors: Sequence[Vector]) -> tuple[Ratios, Ratios] | None:
    found = []
    for vector in vectors:
        if isinstance(vector, Same) and type(number := vector.known) in (int, Fraction):
            bits = max(number.numerator.bit_length(), number.denominator.bit_length())
            found.append(Ratios(number.numerator, number.denominator, {}, bits))
        elif isinstance(vector, Ratios):
            found.append(vector)
    return (found[0], found[1]) if len(found) == 2 and any(isinstance(v, Ratios) for v in vectors) else None


def _at_odd_rows(function: Callable[..., Any], vectors: Sequence[Vector], more: Iterable[int]) -> dict[int, Any]:
    rows = list(dict.fromkeys(chain(*(vector.odd for vector in vectors if isinstance(vector, Ratios)), more)))

    def there(vector: Vector) -> Vector:
        if isinstance(vector, Ratios):
            return list(map((vector.odd if len(vector.odd) == len(rows) else vector).__getitem__, rows))
        return vector

    return dict(zip(rows, mapped(function, list(map(there, vectors))), strict=True))


def _each(wholes: _Wholes) -> Iterable[int]:
    return repeat(wholes) if isinstance(wholes, int) else wholes


def _times(first: _Wholes, second: _Wholes) -> _Wholes:
    if isinstance(first, int) and isinstance(second, int):
        return first * second
    return first if second == 1 else second if first == 1 else list(map(operator.mul, _each(first), _each(second)))
