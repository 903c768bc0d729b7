"""The values that a policy computes with, and what is known of one that is missing."""

from __future__ import annotations

import enum
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any, Final, Literal, TypeAlias

from policy_studio.logic.value_object import value_object

Number: TypeAlias = int | Fraction
# A record is its name: its kind follows from the position where it stands.
Value: TypeAlias = int | Fraction | date | datetime | str | None
# (5, 1) lies just above 5 and (5, -1) just below, so that strict bounds compare as tuples.
Bound: TypeAlias = tuple[Any, int]

ANSWER_PLACES: Final = 15
_LONGEST_PRINTED: Final = 2_000  # This is in bits.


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
    """The type of a value. Only `base` bears on its meaning; the rest serves to check and to print it."""

    base: Literal["number", "date", "time", "text", "record"]
    unit: str = ""  # This is a currency code, a unit word, or a record's kind.
    money: bool = False
    percent: bool = False
    whole: bool = False
    choices: tuple[str, ...] = ()
    is_list: bool = False  # The text is a list of items, and any choices are those of an item.


NUMBER: Final = Type("number")
DATE: Final = Type("date")
TIME: Final = Type("time")
TEXT: Final = Type("text")
TIME_OF_DAY: Final = Type("number", "time of day")  # It counts the seconds since midnight.


def simplest(number: Number) -> Number:
    """Return a whole number as an int, which is many times faster than a Fraction, and any other as it is."""
    return number.numerator if number.denominator == 1 else number


def within(low: Bound | None, high: Bound | None, maybe_none: bool = False) -> Known:
    """Return what is known of a value between two bounds. Bounds that meet are a value, and bounds that cross clash."""
    if low is not None and high is not None:
        if low > high:
            return None if maybe_none else CLASH
        if low == high and not maybe_none:
            value: Value = low[0]
            return value
    return Unknown(low, high, maybe_none)


def bounds(known: Value | Unknown) -> Unknown:
    """Return the bounds of what is known. An exact value is both of its own bounds."""
    return known if isinstance(known, Unknown) else Unknown((known, 0), (known, 0))


def identical(first: Value, second: Value) -> bool:
    """Return True if the values are the same.

    One instant at two offsets is two values, since their dates may differ.
    """
    if isinstance(first, datetime) and isinstance(second, datetime):
        return first == second and first.utcoffset() == second.utcoffset()
    return first == second


def combined(first: Known, second: Known) -> Known:
    """Return what is known of a value when both of these are, which is their meet."""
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
    is_too_low = second.low is not None and (first, 0) < second.low
    is_too_high = second.high is not None and (first, 0) > second.high
    return CLASH if is_too_low or is_too_high else first


def decimal_places(number: Number) -> int | None:
    """Return how many decimal places write the number exactly, or None if no decimal does."""
    rest = number.denominator
    lowest_bit = rest & -rest
    twos = lowest_bit.bit_length() - 1
    rest >>= twos
    fives = 0
    while rest % 5 == 0:
        rest //= 5
        fives += 1
    return max(twos, fives) if rest == 1 else None


def decimal_text(number: Number, places: int | None = None) -> str:
    """Return the number as a plain decimal: exact where one exists, and otherwise rounded, halves away from zero."""
    if places is None:
        places = decimal_places(number)
    if places is None:
        places = ANSWER_PLACES
    numerator, denominator = number.numerator, number.denominator
    scaled = (abs(numerator) * 10**places * 2 + denominator) // (2 * denominator)
    digits = _digits(scaled).rjust(places + 1, "0")
    sign = "-" if numerator < 0 and scaled else ""
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def exact_text(number: Number) -> str:
    """Return the number as an exact decimal, or else as a ratio such as "80/3"."""
    if type(number) is int:
        return _digits(number)
    if (places := decimal_places(number)) is None:
        return f"{_digits(number.numerator)}/{_digits(number.denominator)}"
    return decimal_text(number, places)


def exact_number(text: str) -> Number:
    """Return the number that `exact_text` wrote."""
    numerator, _, denominator = text.partition("/")
    return simplest(Fraction(Decimal(numerator)) / Fraction(Decimal(denominator or 1)))


def plain_text(value: Value) -> str:
    """Return the value as an answer gives it."""
    if value is None:
        return "none"
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, str) else decimal_text(value)


def _digits(whole: int) -> str:
    # str() refuses more than 4,300 digits, which compound interest passes.
    return str(whole) if whole.bit_length() < _LONGEST_PRINTED else format(Decimal(whole), "f")
