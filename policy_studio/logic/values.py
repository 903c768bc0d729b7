"""The values that a policy computes with, and what is known of one that is missing."""

from __future__ import annotations

import enum
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any, Final, Literal, TypeAlias

from policy_studio.logic.value_object import value_object

Number: TypeAlias = int | Fraction
# A record is its name: its kind follows from the place where it stands.
Value: TypeAlias = int | Fraction | date | datetime | str | None
# (5, 1) lies just above 5 and (5, -1) just below, so that strict bounds compare as tuples.
Bound: TypeAlias = tuple[Any, int]

ANSWER_PLACES: Final = 15


class Text(str):
    """Text keeps its spelling, and compares without regard to case."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.casefold() == other.casefold()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.casefold())


@value_object
class Unknown:
    """A value that is not known, with whatever bounds it has."""

    low: Bound | None = None
    high: Bound | None = None
    maybe_none: bool = False


class Clash(enum.Enum):
    """A value that is proved to be two different things."""

    CLASH = enum.auto()


CLASH: Final = Clash.CLASH
UNKNOWN: Final = Unknown()
Known: TypeAlias = Value | Unknown | Clash


@value_object
class Type:
    base: Literal["number", "date", "time", "text", "record"]
    unit: str = ""  # a currency code, a unit word, or a record's kind
    money: bool = False
    percent: bool = False
    whole: bool = False
    choices: tuple[str, ...] = ()


NUMBER: Final = Type("number")
DATE: Final = Type("date")
TIME: Final = Type("time")
TEXT: Final = Type("text")


def simplest(number: Number) -> Number:
    """Whole numbers as int, which is many times faster than Fraction."""
    return number.numerator if number.denominator == 1 else number


def within(low: Bound | None, high: Bound | None, maybe_none: bool = False) -> Known:
    """What is known of a value between two bounds. Bounds that meet are a value."""
    if low is not None and high is not None:
        if low > high:
            return None if maybe_none else CLASH
        if low == high and not maybe_none:
            value: Value = low[0]
            return value
    return Unknown(low, high, maybe_none)


def bounds(known: Value | Unknown) -> Unknown:
    return known if isinstance(known, Unknown) else Unknown((known, 0), (known, 0))


def identical(first: Value, second: Value) -> bool:
    """One instant at two offsets is two values, since `the date of` tells them apart."""
    if isinstance(first, datetime) and isinstance(second, datetime):
        return first == second and first.utcoffset() == second.utcoffset()
    return first == second


def combined(first: Known, second: Known) -> Known:
    """What is known of a value when both of these are."""
    if first is CLASH or second is CLASH:
        return CLASH
    if isinstance(first, Unknown):
        if not isinstance(second, Unknown):
            return combined(second, first)
        lows = [low for low in (first.low, second.low) if low]
        highs = [high for high in (first.high, second.high) if high]
        return within(max(lows, default=None), min(highs, default=None), first.maybe_none and second.maybe_none)
    if not isinstance(second, Unknown):
        return first if identical(first, second) else CLASH
    if first is None:
        return None if second.maybe_none else CLASH
    outside = (second.low and (first, 0) < second.low) or (second.high and (first, 0) > second.high)
    return CLASH if outside else first


def decimal_places(number: Number) -> int | None:
    """How many places write the number exactly, if any do."""
    rest = number.denominator
    twos = (rest & -rest).bit_length() - 1
    rest >>= twos
    fives = 0
    while rest % 5 == 0:
        rest //= 5
        fives += 1
    return max(twos, fives) if rest == 1 else None


def decimal_text(number: Number, places: int | None = None) -> str:
    """A plain decimal: exact where one exists, and otherwise rounded, halves away from zero."""
    if places is None:
        places = decimal_places(number)
    if places is None:
        places = ANSWER_PLACES
    top, bottom = number.numerator, number.denominator
    scaled = (abs(top) * 10**places * 2 + bottom) // (2 * bottom)
    digits = _digits(scaled).rjust(places + 1, "0")
    sign = "-" if top < 0 and scaled else ""
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def exact_text(number: Number) -> str:
    if type(number) is int:
        return _digits(number)
    if (places := decimal_places(number)) is None:
        return f"{_digits(number.numerator)}/{_digits(number.denominator)}"
    return decimal_text(number, places)


def exact_number(text: str) -> Number:
    top, _, bottom = text.partition("/")
    return simplest(Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1)))


def plain_text(value: Value) -> str:
    """A value as an answer gives it."""
    if value is None:
        return "none"
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, str) else decimal_text(value)


def _digits(whole: int) -> str:
    # str() refuses more than 4,300 digits, which compound interest passes.
    return format(Decimal(whole), "f")
