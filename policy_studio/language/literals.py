"""Names, figures, dates and texts as a policy writes them."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import Final

from policy_studio.language.syntax.lexer import in_quotes
from policy_studio.logic.values import (
    CLASH,
    NUMBER,
    TIME_OF_DAY,
    Known,
    Type,
    Unknown,
    decimal_places,
    decimal_text,
)

CURRENCY_SIGNS: Final = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
COMPARISON_WORDS: Final = {"=": "", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
DATE_COMPARISON_WORDS: Final = {"=": "", "<": "before ", "<=": "on or before ", ">": "after ", ">=": "on or after "}

_SHOWN_PLACES: Final = 6
_MOST_DIGITS: Final = 60
_TOO_LARGE: Final = 100 * 10**_MOST_DIGITS  # This is in hundredths.


def name_text(name: str, *, plain: bool = False) -> str:
    """Return a name as a sentence must write it, which may be in quotes."""
    if plain and re.fullmatch(r"the( [\w&/+'-]+)+", name):
        return name
    if name.isalnum() and name[0].isupper():
        return name
    bare = all(word[0].isupper() and word.isalnum() for word in name.split(" ") if word) and "  " not in name
    return name if name and bare else in_quotes(name)


def value_text(known: Known, value_type: Type | None) -> str:
    """Return a value as a policy writes it, such as `$1,200.50`, `50%` or `1,500 km`, or an unknown one's bounds."""
    if known is None or known is CLASH:
        return "none" if known is None else "in conflict"
    if isinstance(known, Unknown):
        return _bounds_text(known, value_type)
    if value_type == TIME_OF_DAY and isinstance(known, int | Fraction):
        return (datetime.min + timedelta(microseconds=int(known * 1_000_000))).time().isoformat().removesuffix(":00")
    if isinstance(known, date):
        return known.isoformat().replace(":00+", "+").replace(":00-", "-")
    if isinstance(known, str):
        return f'"{known}"' if value_type and value_type.base == "text" else name_text(known)
    return ratio_text(known.numerator, known.denominator, value_type or NUMBER)


def ratio_text(numerator: int, denominator: int, number_type: Type) -> str:
    """Return a number as a policy writes it. The denominator is positive, and the ratio need not be reduced."""
    size = abs(numerator) * 100 if number_type.percent else abs(numerator)
    hundredths, rest = divmod(size * 100, denominator)
    is_exact = True
    if not rest and hundredths < _TOO_LARGE:  # Most figures are whole cents, and need no fraction.
        whole, cents = divmod(hundredths, 100)
        decimals = f".{cents:02}".rstrip("" if number_type.money else "0") if cents else ""
        text = _grouped(whole, number_type) + decimals
    else:
        text, is_exact = _long_text(Fraction(size, denominator), number_type)
    if number_type.money:
        text = (CURRENCY_SIGNS.get(number_type.unit) or f"{number_type.unit} ") + text
    if number_type.percent:
        text += "%"
    elif number_type.unit and not number_type.money:
        text += f" {number_type.unit}"
    if numerator < 0:
        text = f"-{text}"
    return text if is_exact else f"about {text}"


def _long_text(size: Fraction, number_type: Type) -> tuple[str, bool]:
    """Return the digits of a positive number that has many, and whether they are exact."""
    places = decimal_places(size)
    is_exact = places is not None and places <= 2 * _SHOWN_PLACES
    whole, point, decimals = decimal_text(size, places if is_exact else _SHOWN_PLACES).partition(".")
    if len(whole) > _MOST_DIGITS:
        return f"{whole[0]}.{whole[1:7]} × 10^{len(whole) - 1}", False
    return _grouped(int(whole), number_type) + point + decimals, is_exact


def _grouped(whole: int, number_type: Type) -> str:
    """Return a whole number with its commas. A plain one of four digits may be a year, which takes none."""
    return f"{whole:,}" if whole > 9_999 or number_type.money or number_type.unit else str(whole)


def _bounds_text(unknown: Unknown, value_type: Type | None) -> str:
    words = DATE_COMPARISON_WORDS if value_type and value_type.base == "date" else COMPARISON_WORDS
    ends = []
    for sign, bound in ((">", unknown.low), ("<", unknown.high)):
        if bound:
            value, is_strict = bound
            ends.append(words[sign if is_strict else sign + "="] + value_text(value, value_type))
    if not ends:
        return "unknown"
    return " and ".join(ends) + (", or none" if unknown.maybe_none else "")
