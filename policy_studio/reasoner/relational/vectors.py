"""What is known of one term for every record of a table, held so that what rows share is worked out once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial, reduce
from itertools import compress, count, repeat
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.logic.field_columns import PLAIN_DIGITS, Decimals, rows_marked
from policy_studio.logic.values import Known, simplest
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

Integers: TypeAlias = int | Sequence[int]  # It is one for all rows, or one for each.

_MOST_CODES: Final = 256
_NUMBERS: Final = int, Fraction


class Same(NamedTuple):
    """A vector whose rows all have one value."""

    known: Any


@dataclass(frozen=True)
class Few:
    """A vector whose rows each have one of a few values, by its code."""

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
    """A vector of exact numbers, not reduced. The `odd` rows hold something else, and their figures mean nothing."""

    numerators: Integers
    denominators: Integers  # They are positive, but for the odd rows.
    odd: dict[int, Known]
    bits: int  # No numerator or denominator is longer than this.

    @staticmethod
    def of(column: Decimals, at_blank: Known) -> Ratios:
        odd = dict.fromkeys(rows_marked(column.blank), at_blank)
        return Ratios(column.counts, column.scale, odd, 4 * (PLAIN_DIGITS + 2))

    def __getitem__(self, row: int) -> Any:
        if row in self.odd:
            return self.odd[row]
        numerator, denominator = (
            part if isinstance(part, int) else part[row] for part in (self.numerators, self.denominators)
        )
        return numerator if denominator == 1 else simplest(Fraction(numerator, denominator))

    @cached_property
    def listed(self) -> list[Any]:
        assert not isinstance(self.numerators, int)
        if self.denominators == 1:
            numbers: list[Any] = list(
                map({numerator: numerator for numerator in self.numerators}.__getitem__, self.numerators)
            )
        else:
            pairs = list(zip(self.numerators, each(self.denominators), strict=False))
            distinct = {
                (numerator, denominator): simplest(Fraction(numerator, denominator or 1))
                for numerator, denominator in set(pairs)
            }
            numbers = list(map(distinct.__getitem__, pairs))
        for row, known in self.odd.items():
            numbers[row] = known
        return numbers


Vector: TypeAlias = Same | Few | Ratios | Sequence[Any]


def each(integers: Integers) -> Iterable[int]:
    """Return the integer for each row. A single one is repeated without end."""
    return repeat(integers) if isinstance(integers, int) else integers


def longest(*parts: Integers) -> int:
    """Return the length in bits of the longest of the integers."""
    return max(it.bit_length() if isinstance(it, int) else max(map(int.bit_length, it)) for it in parts)


def at(vector: Vector, row: int) -> Any:
    """Return the value in one row."""
    return vector.known if isinstance(vector, Same) else vector[row]


def by_row(vector: Vector, size: int) -> Sequence[Any]:
    """Return the value in each row. `size` is the number of rows, which only a `Same` needs to be told."""
    if isinstance(vector, Same):
        return [vector.known] * size
    return vector.listed if isinstance(vector, Few | Ratios) else vector


def as_bytes(vector: Vector, size: int) -> bytes:
    """Return a vector of truths or bits with one byte for each row."""
    if isinstance(vector, Few):
        return vector.codes.translate(bytes(vector.values).ljust(256))
    return bytes(by_row(vector, size))


def picked(items: Sequence[Any] | Mapping[Any, Any], rows: Iterable[Any]) -> list[Any]:
    return list(map(items.__getitem__, rows))


def taken(vector: Vector, rows: Sequence[int]) -> Vector:
    """Return the vector that has these rows of another, which may repeat and be in any order."""
    if isinstance(vector, Same):
        return vector
    if isinstance(vector, bytes):
        return bytes(map(vector.__getitem__, rows))
    if isinstance(vector, Few):
        return Few(vector.values, bytes(map(vector.codes.__getitem__, rows)))
    if not isinstance(vector, Ratios):
        return picked(vector, rows)
    numerators, denominators = (
        part if isinstance(part, int) else picked(part, rows) for part in (vector.numerators, vector.denominators)
    )
    odd_positions = compress(count(), map(vector.odd.__contains__, rows)) if vector.odd else ()
    odd = {position: vector.odd[rows[position]] for position in odd_positions}
    return Ratios(numerators, denominators, odd, vector.bits)


def extended(first: Vector, first_size: int, second: Vector, second_size: int) -> Vector:
    """Return the two vectors end to end. A first that is a list is extended in place."""
    if not first_size:
        return list(second) if isinstance(second, list) else second
    cells = first if isinstance(first, list) else list(by_row(first, first_size))
    cells += by_row(second, second_size)
    return cells


def compacted(cells: Sequence[Any]) -> Vector:
    """Return the values as a `Few` if few are different, and otherwise as they are.

    They are told apart by identity, since equal values may differ: text in its case, and times in their offset.
    """
    if len(set(map(id, cells[: 2 * _MOST_CODES]))) > _MOST_CODES:
        return cells
    keys = list(map(id, cells))
    if len(distinct := dict(zip(keys, cells, strict=True))) > _MOST_CODES:
        return cells
    return Few(list(distinct.values()), _codes(distinct, keys))


def held_values(vector: Same | Few | Sequence[Any]) -> Sequence[Any]:
    """Return the values as the vector holds them, without spreading them over its rows."""
    if isinstance(vector, Same):
        return [vector.known]
    return vector.values if isinstance(vector, Few) else vector


def as_ratios(vector: Vector) -> Ratios | None:
    """Return the vector as ratios, or None if no row holds a number."""
    if isinstance(vector, Ratios):
        return vector
    cells = held_values(vector)
    odd = bytes([type(cell) not in _NUMBERS for cell in cells])
    if 0 not in odd:
        return None
    numbers = [0 if is_odd else cell for cell, is_odd in zip(cells, odd, strict=True)]
    numerators, denominators = [number.numerator for number in numbers], [number.denominator for number in numbers]
    bits = longest(numerators, denominators)
    shared = denominators[0] if len(set(denominators)) == 1 else None
    if isinstance(vector, Same):
        return Ratios(numerators[0], denominators[0], {}, bits)
    if isinstance(vector, Few):
        odd, numerators = vector.codes.translate(odd.ljust(256)), Few(numerators, vector.codes).listed
        denominators = [] if shared else Few(denominators, vector.codes).listed
    return Ratios(numerators, shared or denominators, {row: vector[row] for row in rows_marked(odd)}, bits)


def mapped(function: Callable[..., Any], vectors: Sequence[Vector]) -> Vector:
    """Return the function's result for each row of the vectors. It is called once for each different row."""
    varying = [vector for vector in vectors if not isinstance(vector, Same)]
    if not varying:
        return Same(function(*(at(vector, 0) for vector in vectors)))
    if len(varying) == 1 and isinstance(few := varying[0], Few):
        arguments = (few.values if vector is few else repeat(at(vector, 0)) for vector in vectors)
        return Few(list(map(function, *arguments)), few.codes)
    marks = [vector.codes if isinstance(vector, Few) else list(map(id, by_row(vector, 0))) for vector in varying]
    keys: Sequence[Any] = marks[0] if len(marks) == 1 else list(zip(*marks, strict=True))
    rows = dict(zip(keys, count()))  # It has one row for each different key.
    results = list(map(function, *(_at_rows(vector, rows.values()) for vector in vectors)))
    if len(results) <= _MOST_CODES:
        return Few(results, _codes(rows, keys))
    if len(results) == len(keys):
        return results
    by_key = dict(zip(rows, results, strict=True))
    return list(map(by_key.__getitem__, keys))


def _codes(distinct: Iterable[Any], keys: Iterable[Any]) -> bytes:
    """Return the position of each key among the distinct ones."""
    code_of = dict(zip(distinct, count()))
    return bytes(map(code_of.__getitem__, keys))


def _at_rows(vector: Vector, rows: Iterable[int]) -> Iterator[Any]:
    return repeat(vector.known) if isinstance(vector, Same) else map(by_row(vector, 0).__getitem__, rows)


def gathered(codes: Sequence[Any], results: Mapping[Any, Vector], others: dict[int, Any]) -> Vector:
    """Return a vector that takes each row from the result for its code. `others` has the rows whose code has none."""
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
    if not rest and not isinstance(first.numerators, int):
        return Ratios(first.numerators, first.denominators, odd | others, first.bits)
    numerators = _chosen(codes, {code: it.numerators for code, it in found.items()}, 0)
    denominators = _chosen(codes, {code: it.denominators for code, it in found.items()}, 1)
    return Ratios(numerators, denominators, odd | others, max(it.bits for it in (first, *rest)))


def _chosen(codes: Sequence[Any], columns: Mapping[Any, Any], stand_in: Any) -> list[Any]:
    """Return a list that takes each row from the column for its code. A bare number stands for a column of it."""
    spread = cache(lambda whole: [whole] * len(codes))
    lists = {code: spread(column) if isinstance(column, int) else column for code, column in columns.items()}
    return [column[row] for row, column in enumerate(map(lists.get, codes, repeat(spread(stand_in))))]


def patched(vector: Vector, changes: dict[int, Any], size: int) -> Vector:
    """Return a copy of the vector with these rows changed."""
    if not changes:
        return vector
    if isinstance(vector, Ratios):
        return Ratios(vector.numerators, vector.denominators, vector.odd | changes, vector.bits)
    cells: Any = bytearray(vector) if isinstance(vector, bytes) else list(by_row(vector, size))
    for row, known in changes.items():
        cells[row] = known
    return bytes(cells) if isinstance(vector, bytes) else compacted(cells)


def conjunction(truths: Sequence[bytes], size: int) -> bytes:
    """Return the truth of all the conditions together, for each row."""
    return reduce(partial(paired, _both), truths) if truths else bytes([HOLDS]) * size


def disjunction(truths: Sequence[bytes]) -> bytes:
    return reduce(partial(paired, _either), truths)


def _both(first: int, second: int) -> int:
    return (first & second & HOLDS) | ((first | second) & FAILS)


def _either(first: int, second: int) -> int:
    return ((first | second) & HOLDS) | (first & second & FAILS)


def paired(function: Callable[[int, int], int], first: bytes, second: bytes) -> bytes:
    """Return the function's result for each pair of codes under 16.

    The two codes of a row are packed into one byte, for all rows at once, by adding two very long numbers.
    """
    pairs = (int.from_bytes(first) << 4) + int.from_bytes(second)
    return pairs.to_bytes(len(first)).translate(_table(function))


@cache
def _table(function: Callable[[int, int], int]) -> bytes:
    return bytes(function(*divmod(code, 16)) for code in range(256))


def grouped(vectors: Sequence[bytes]) -> tuple[Sequence[Any], dict[Any, int]]:
    """Return a code for each row, which rows share where they agree in all the vectors, and one row for each code.

    The vectors hold codes under 4.
    """
    size = len(vectors[0])
    varying = [vector for vector in vectors if vector.count(vector[0]) < size]
    packed = []  # Four codes of two bits fit in a byte.
    for start in range(0, len(varying), 4):
        whole = sum(
            int.from_bytes(vector) << 2 * position for position, vector in enumerate(varying[start : start + 4])
        )
        packed.append(whole.to_bytes(size))
    if len(packed) > 1:
        codes = list(zip(*packed, strict=True))
        return codes, dict(zip(codes, range(size), strict=True))
    single = packed[0] if packed else bytes(size)
    return single, {code: row for code in range(4 ** len(varying)) if (row := single.find(code)) >= 0}
