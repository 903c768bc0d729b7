"""Reading the leaves of a certificate's JSON: strings, integers, flags, lists, values and outcomes.

Each function returns its type or raises. Nothing is coerced, so that two checkers cannot see two certificates.
"""

from __future__ import annotations

import re
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Final, TypeVar

from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.terms import Sort
from policy_studio.checker.kernel.values import CLASH, Bound, BoundSide, Exact, Outcome, Unknown

_Word = TypeVar("_Word", bound=str)

_NUMBER: Final = re.compile(r"-?[0-9]{1,110000}([./][0-9]{1,110000})?")


def read_string(written: Json) -> str:
    if not isinstance(written, str):
        raise TypeError(f"{written!r} is no string")
    return written


def read_integer(written: Json) -> int:
    if isinstance(written, bool) or not isinstance(written, int):  # Python takes True for 1.
        raise TypeError(f"{written!r} is no integer")
    return written


def read_flag(written: Json) -> bool:
    if not isinstance(written, bool):
        raise TypeError(f"{written!r} is neither true nor false")
    return written


def read_list(written: Json) -> list[Json]:
    if not isinstance(written, list):
        raise TypeError(f"{written!r} is no list")
    return written


def read_object(written: Json) -> dict[str, Json]:
    if not isinstance(written, dict):
        raise TypeError(f"{written!r} is no object")
    return written


def read_strings(written: Json) -> tuple[str, ...]:
    return tuple(map(read_string, read_list(written)))


def read_word(written: Json, words: tuple[_Word, ...]) -> _Word:
    """Return the one of these words that is written."""
    if written not in words:
        raise ValueError(f"{written!r} is none of {', '.join(words)}")
    return words[words.index(written)]


def read_time(written: Json) -> datetime:
    moment = datetime.fromisoformat(written)
    require(moment.tzinfo is not None, "a time has no offset")
    return moment


def read_exact(written: Json, sort: Sort) -> Exact:
    """Return the value of this sort that a string writes. Text is folded, since its case never matters."""
    if not isinstance(written, str):
        raise Rejected("a value must be written as a string")
    if sort == "number":
        return _read_number(written)
    if sort == "date":
        return date.fromisoformat(written)
    if sort == "time":
        return read_time(written)
    return written.casefold() if sort == "text" else written


@lru_cache(maxsize=1024)
def _read_number(written: str) -> Fraction:
    require(_NUMBER.fullmatch(written), "a number is malformed")
    numerator, _, denominator = written.partition("/")
    number = Fraction(Decimal(numerator))
    return number / Fraction(Decimal(denominator)) if denominator else number


def read_stated(written: Json, sort: Sort) -> bool | Exact | None:
    """Return an outcome that a fact can state: true, false, an exact value or none."""
    if sort == "yes/no":
        if not isinstance(written, bool):
            raise Rejected("a yes/no outcome must be true or false")
        return written
    return None if written is None else read_exact(written, sort)


def read_outcome(written: Json, sort: Sort) -> Outcome:
    """Return an outcome that a step can claim, which may also be unknown or a clash."""
    if not isinstance(written, dict):
        return read_stated(written, sort)
    if written == {"conflict": True}:
        return CLASH
    return read_unknown(written["unknown"], sort)


def read_unknown(written: Json, sort: Sort) -> Unknown:
    """Return an unknown value with the bounds that are written."""
    bounds = read_object(written)

    def bound(inclusive: str, exclusive: str, side: BoundSide) -> Bound | None:
        if inclusive in bounds:
            return Bound(read_exact(bounds[inclusive], sort))
        if exclusive in bounds:
            return Bound(read_exact(bounds[exclusive], sort), side)
        return None

    low = bound("at least", "more than", BoundSide.JUST_ABOVE)
    high = bound("at most", "less than", BoundSide.JUST_BELOW)
    return Unknown(low, high, read_flag(bounds.get("or none", False)))
