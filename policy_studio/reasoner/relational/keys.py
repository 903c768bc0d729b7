"""Vectors as plain lists that can be hashed, sorted and summed quickly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from itertools import count
from typing import Any, Final, NamedTuple

from policy_studio.logic.values import Text, Unknown
from policy_studio.reasoner.relational.vectors import (
    Few,
    Ratios,
    Same,
    Vector,
    as_bytes,
    as_ratios,
    by_row,
    held_values,
    mapped,
)

# These say how well a value is known. A BLANK one has no bounds.
EXACT: Final = 0
BLANK: Final = 1
BOUNDED: Final = 2
NONE: Final = 3

# Past this, whole numbers over a common denominator would be slower than fractions.
_LARGEST_SCALE: Final = 10**40


def _exactness_of(known: Any) -> int:
    if isinstance(known, Unknown):
        return BOUNDED if known.low or known.high else BLANK
    return NONE if known is None else EXACT


def exactness(vector: Vector, size: int) -> bytes:
    """Return how well the value of each row is known."""
    if isinstance(vector, Ratios):
        codes = bytearray(size)
        for row, known in vector.odd.items():
            codes[row] = _exactness_of(known)
        return bytes(codes)
    if {Unknown, type(None)}.isdisjoint(map(type, held_values(vector))):
        return bytes(size)
    return as_bytes(mapped(_exactness_of, [vector]), size)


class Scaled(NamedTuple):
    """Each row's number times the scale, which mostly makes it whole. A row without an exact number has 0."""

    counts: Sequence[Any]
    scale: int


def scaled(vector: Vector, size: int) -> Scaled | None:
    """Return the numbers over one denominator, or None if no row holds a number."""
    ratios = as_ratios(vector)
    if ratios is None:
        return None
    numerators, denominators = ratios.numerators, ratios.denominators
    counts: list[Any] = [numerators] * size if isinstance(numerators, int) else list(numerators)
    inexact = [row for row, known in ratios.odd.items() if _exactness_of(known) != EXACT]
    if isinstance(denominators, int):
        scale = denominators
    else:
        scale = _common_multiple({abs(denominator) or 1 for denominator in set(denominators)})
        pairs = zip(counts, denominators, strict=True)
        if scale:
            counts = [numerator * (scale // (denominator or 1)) for numerator, denominator in pairs]
        else:
            counts, scale = [Fraction(numerator, denominator or 1) for numerator, denominator in pairs], 1
    for row in ratios.odd.keys() - inexact:
        counts[row] = ratios[row] * scale
    for row in inexact:
        counts[row] = 0
    return Scaled(counts, scale)


def _common_multiple(numbers: set[int]) -> int:
    """Return the least common multiple, or 0 if that is too large."""
    multiple = 1
    for number in numbers:
        multiple = math.lcm(multiple, number)
        if multiple > _LARGEST_SCALE:
            return 0
    return multiple


def comparable(vector: Vector, size: int, scale: int = 0) -> Scaled:
    """Return values that compare and hash as the rows' exact ones do. Numbers are given this scale, if there is one."""
    if numbers := scaled(vector, size):
        if scale in (0, numbers.scale):
            return numbers
        factor = Fraction(scale, numbers.scale)
        whole = factor.numerator if factor.denominator == 1 else factor
        return Scaled([number * whole for number in numbers.counts], scale)
    if not isinstance(vector, Ratios) and Text in map(type, held_values(vector)):
        vector = mapped(lambda known: known.casefold() if isinstance(known, Text) else known, [vector])
    return Scaled(by_row(vector, size), 1)


def distinct_rows(vectors: Sequence[Vector], size: int) -> tuple[list[int], list[int]]:
    """Group the rows that agree in all the vectors. Return one row of each group, and each row's group."""
    columns = [column for vector in vectors for column in _identities(vector)]
    if not columns:
        return [0], [0] * size
    keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    examples = dict(zip(keys, count()))
    numbers = dict(zip(examples, count()))
    return list(examples.values()), list(map(numbers.__getitem__, keys))


def _identities(vector: Vector) -> list[Sequence[Any]]:
    """Return columns in all of which two rows agree only if their values are the same."""
    if isinstance(vector, Same):
        return []
    if isinstance(vector, Few):
        return [vector.codes]
    if not isinstance(vector, Ratios):
        # Equal times may differ in their offsets.
        return [list(map(id, vector)) if datetime in map(type, vector) else vector]
    assert not isinstance(vector.numerators, int)
    numerators: list[Any] = list(vector.numerators)
    for row, known in vector.odd.items():
        numerators[row] = (known,)
    return [numerators] if isinstance(vector.denominators, int) else [numerators, vector.denominators]
