"""Values in the form that a column holds.

A number is a pair of integers: a numerator and a positive denominator. A pair is never reduced, which makes it many
times quicker than a Fraction. An unknown value comes with its causes, which are those of `truths.py`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from math import lcm
from typing import Final, TypeAlias

from policy_studio.checker.batch.frames.truths import CAUSES, UNEXAMINED
from policy_studio.checker.kernel.scalars import read_exact
from policy_studio.checker.kernel.terms import Sort
from policy_studio.checker.kernel.values import ANYTHING, Clash, Unknown, Value, answer_text


@dataclass(frozen=True, slots=True)
class Inexact:
    """An unknown value, with the causes of its being unknown."""

    value: Unknown
    causes: int


Ratio: TypeAlias = tuple[int, int]
# No column holds a clash, since an atom that is in conflict reads as unknown.
Packed: TypeAlias = Ratio | date | str | Inexact | None

ANONYMOUS: Final = Inexact(ANYTHING, 0)
ERASED: Final = Inexact(Unknown(may_be_none=True), UNEXAMINED)

_SHORT_DECIMAL: Final = re.compile(r"(-?[0-9]{1,100})(?:\.([0-9]{1,100}))?")
_SHORT_BITS: Final = 1_000


def packed(value: Value, causes: int = 0) -> Packed:
    """Return the value of something whose parts had these causes. What turns on an erased part has no value."""
    if causes & UNEXAMINED:
        return ERASED
    if isinstance(value, Unknown):
        return Inexact(value, causes)
    if isinstance(value, Clash):
        raise TypeError("a clash stands where a value belongs")
    return value if value is None or isinstance(value, date | str) else value.as_integer_ratio()


def unpacked(value: Packed) -> Value:
    if isinstance(value, tuple):
        return Fraction(*value)
    return value.value if isinstance(value, Inexact) else value


def causes_of(values: Iterable[Packed]) -> int:
    causes = 0
    for value in values:
        if isinstance(value, Inexact):
            causes |= value.causes
    return causes & CAUSES


def is_exact(value: Packed) -> bool:
    """Return True if the value is neither none nor unknown."""
    return value is not None and not isinstance(value, Inexact)


def is_long(value: Packed) -> bool:
    """Return True for a number so long that arithmetic on it might pass the kernel's limit."""
    return isinstance(value, tuple) and value[0].bit_length() + value[1].bit_length() > _SHORT_BITS


def common_denominator(values: Iterable[Packed]) -> int | None:
    """Return a denominator over which all the numbers among these are whole, or None if it would be too long."""
    common = 1
    for denominator in {value[1] for value in values if isinstance(value, tuple)}:
        common = lcm(common, denominator)
        if common.bit_length() > _SHORT_BITS:
            return None
    return common


def is_unexamined(value: object) -> bool:
    """Return True if this value or truth byte turns on something erased."""
    causes = value.causes if isinstance(value, Inexact) else value if isinstance(value, int) else 0
    return bool(causes & UNEXAMINED)


def read_cell(cell: str, sort: Sort) -> Packed:
    """Return the value that a record's cell writes."""
    if sort != "number" or not (decimal := _SHORT_DECIMAL.fullmatch(cell)):
        return packed(read_exact(cell, sort))
    whole, places = decimal.groups()
    return (int(whole + places), 10 ** len(places)) if places else (int(whole), 1)


def is_whole_cents(number: Ratio) -> bool:
    return 100 * number[0] % number[1] == 0 and number[0].bit_length() <= _SHORT_BITS


def quick_answer_text(value: Ratio | date | str | None) -> str:
    """Return the value as an answer writes it. A whole number of cents is written here, and the rest by the kernel."""
    if not isinstance(value, tuple):
        return answer_text(value)
    if not is_whole_cents(value):
        return answer_text(Fraction(*value))
    numerator, denominator = value
    units, cents = divmod(100 * abs(numerator) // denominator, 100)
    sign = "-" if numerator < 0 else ""
    return f"{sign}{units}.{cents:02}".rstrip("0").rstrip(".")
