"""What is known of one term for every record of a table, held so that what rows share is worked out once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import compress, count, repeat
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.logic.field_columns import PLAIN_DIGITS, Decimals, rows_marked
from policy_studio.logic.values import Known, simplest

Wholes: TypeAlias = int | Sequence[int]  # one for all rows, or one for each

_MOST_CODES: Final = 256
_NUMBERS: Final = int, Fraction


class Same(NamedTuple):
    """The same for every row."""

    known: Any


@dataclass(frozen=True)
class Few:
    """Each row has one of a few values, and each of those is some row's."""

    values: Sequence[Any]
    codes: bytes

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.listed)

    @cached_property
    def listed(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes))


@dataclass(frozen=True)
class Ratios:
    """Exact numbers that are not reduced. The `odd` rows hold something else, and their figures mean nothing."""

    tops: Wholes
    bottoms: Wholes  # positive, but for the odd rows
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
        if self.bottoms == 1:
            numbers: list[Any] = list(map({top: top for top in self.tops}.__getitem__, self.tops))
        else:
            pairs = list(zip(self.tops, each(self.bottoms), strict=False))
            distinct = {pair: simplest(Fraction(pair[0], pair[1] or 1)) for pair in set(pairs)}
            numbers = list(map(distinct.__getitem__, pairs))
        for row, known in self.odd.items():
            numbers[row] = known
        return numbers


Vector: TypeAlias = Same | Few | Ratios | Sequence[Any]


def each(wholes: Wholes) -> Iterable[int]:
    return repeat(wholes) if isinstance(wholes, int) else wholes


def longest(*parts: Wholes) -> int:
    """In bits."""
    return max(it.bit_length() if isinstance(it, int) else max(map(int.bit_length, it)) for it in parts)


def at(vector: Vector, row: int) -> Any:
    return vector.known if isinstance(vector, Same) else vector[row]


def by_row(vector: Vector, size: int) -> Sequence[Any]:
    if isinstance(vector, Same):
        return [vector.known] * size
    return vector.listed if isinstance(vector, Few | Ratios) else vector


def as_bytes(vector: Vector, size: int) -> bytes:
    if isinstance(vector, Few):
        return vector.codes.translate(bytes(vector.values).ljust(256))
    return bytes(by_row(vector, size))


def compacted(cells: Sequence[Any]) -> Vector:
    """Cells are told apart by identity, since equal values may differ: text in its case, and times in their offset."""
    if len(set(map(id, cells[: 2 * _MOST_CODES]))) > _MOST_CODES:
        return cells
    keys = list(map(id, cells))
    if len(distinct := dict(zip(keys, cells, strict=True))) > _MOST_CODES:
        return cells
    return Few(list(distinct.values()), bytes(map(dict(zip(distinct, count())).__getitem__, keys)))


def as_ratios(vector: Vector) -> Ratios | None:
    """None if no row holds a number."""
    if isinstance(vector, Ratios):
        return vector
    cells = [vector.known] if isinstance(vector, Same) else vector.values if isinstance(vector, Few) else vector
    odd = bytes([type(cell) not in _NUMBERS for cell in cells])
    if 0 not in odd:
        return None
    numbers = [0 if is_odd else cell for cell, is_odd in zip(cells, odd, strict=True)]
    tops, bottoms = [number.numerator for number in numbers], [number.denominator for number in numbers]
    bits, shared = longest(tops, bottoms), bottoms[0] if len(set(bottoms)) == 1 else None
    if isinstance(vector, Same):
        return Ratios(tops[0], bottoms[0], {}, bits)
    if isinstance(vector, Few):
        odd, tops = vector.codes.translate(odd.ljust(256)), Few(tops, vector.codes).listed
        bottoms = [] if shared else Few(bottoms, vector.codes).listed
    return Ratios(tops, shared or bottoms, {row: vector[row] for row in rows_marked(odd)}, bits)


def mapped(function: Callable[..., Any], vectors: Sequence[Vector]) -> Vector:
    """The function is called once for each different row."""
    varying = [vector for vector in vectors if not isinstance(vector, Same)]
    if not varying:
        return Same(function(*(at(vector, 0) for vector in vectors)))
    if len(varying) == 1 and isinstance(few := varying[0], Few):
        arguments = (few.values if vector is few else repeat(at(vector, 0)) for vector in vectors)
        return Few(list(map(function, *arguments)), few.codes)
    marks = [vector.codes if isinstance(vector, Few) else list(map(id, by_row(vector, 0))) for vector in varying]
    keys: Sequence[Any] = marks[0] if len(marks) == 1 else list(zip(*marks, strict=True))
    rows = dict(zip(keys, count()))
    results = list(map(function, *(_at_rows(vector, rows.values()) for vector in vectors)))
    if len(results) <= _MOST_CODES:
        return Few(results, bytes(map(dict(zip(rows, count())).__getitem__, keys)))
    return results if len(results) == len(keys) else list(map(dict(zip(rows, results, strict=True)).__getitem__, keys))


def _at_rows(vector: Vector, rows: Iterable[int]) -> Iterator[Any]:
    return repeat(vector.known) if isinstance(vector, Same) else map(by_row(vector, 0).__getitem__, rows)


def gathered(codes: Sequence[Any], results: Mapping[Any, Vector], others: dict[int, Any]) -> Vector:
    """Each row's own from the result for its code. The `others` are the rows whose code has none."""
    size, vectors = len(codes), {id(vector): vector for vector in results.values()}
    if any(isinstance(vector, Ratios) for vector in vectors.values()):
        numbers = {key: as_ratios(vector) for key, vector in vectors.items()}
        return _gathered_numbers(codes, results, numbers, others)
    if len(vectors) == 1 and not others:
        (only,) = vectors.values()
        return Few([only.known], bytes(size)) if isinstance(only, Same) else only
    if all(isinstance(vector, Same) for vector in vectors.values()):
        cells = list(map({code: at(vector, 0) for code, vector in results.items()}.get, codes))
    else:
        cells = _chosen(codes, {code: by_row(vector, size) for code, vector in results.items()}, None)
    for row, known in others.items():
        cells[row] = known
    return compacted(cells)


def _gathered_numbers(
    codes: Sequence[Any], results: Mapping[Any, Vector], numbers: dict[int, Ratios | None], others: dict[int, Any]
) -> Ratios:
    found = {code: ratios for code, vector in results.items() if (ratios := numbers[id(vector)])}
    odd = {row: known for code, it in found.items() for row, known in it.odd.items() if codes[row] == code}
    if lacking := results.keys() - found.keys():
        odd |= {row: at(results[codes[row]], row) for row in compress(count(), map(lacking.__contains__, codes))}
    first, *rest = filter(None, numbers.values())
    if not rest and not isinstance(first.tops, int):
        return Ratios(first.tops, first.bottoms, odd | others, first.bits)
    tops = _chosen(codes, {code: it.tops for code, it in found.items()}, 0)
    bottoms = _chosen(codes, {code: it.bottoms for code, it in found.items()}, 1)
    return Ratios(tops, bottoms, odd | others, max(it.bits for it in (first, *rest)))


def _chosen(codes: Sequence[Any], columns: Mapping[Any, Any], stand_in: Any) -> list[Any]:
    """A bare number stands for a column of it."""
    spread = cache(lambda whole: [whole] * len(codes))
    lists = {code: spread(column) if isinstance(column, int) else column for code, column in columns.items()}
    return [column[row] for row, column in enumerate(map(lists.get, codes, repeat(spread(stand_in))))]


def patched(vector: Vector, changes: dict[int, Any], size: int) -> Vector:
    if not changes:
        return vector
    if isinstance(vector, Ratios):
        return Ratios(vector.tops, vector.bottoms, vector.odd | changes, vector.bits)
    cells: Any = bytearray(vector) if isinstance(vector, bytes) else list(by_row(vector, size))
    for row, known in changes.items():
        cells[row] = known
    return bytes(cells) if isinstance(vector, bytes) else compacted(cells)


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
