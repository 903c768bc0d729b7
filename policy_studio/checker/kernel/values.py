"""Values as the checker reads, combines and prints them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, Final, TypeAlias

from policy_studio.checker.kernel.errors import Json, require

# (v, 1) is just above v, and (v, -1) just below.
End: TypeAlias = tuple[Any, int] | None

_NUMBER: Final = re.compile(r"-?[0-9]{1,110000}([./][0-9]{1,110000})?")


@dataclass(frozen=True, slots=True)
class Span:
    """An unknown value, which lies between these ends, or may be none."""

    low: End = None
    high: End = None
    or_none: bool = False


class Clash:
    """Proved to be two different things."""


ANYTHING: Final = Span()
CLASH: Final = Clash()


def narrowed(low: End, high: End, or_none: bool) -> Any:
    if low and high and low > high:
        return None if or_none else CLASH
    return low[0] if low and low == high and not or_none else Span(low, high, or_none)


def as_span(value: Any) -> Span:
    return value if isinstance(value, Span) else Span((value, 0), (value, 0))


def same(one: Any, other: Any) -> bool:
    return bool(one == other) and (not isinstance(one, datetime) or one.utcoffset() == other.utcoffset())


def meet(one: Any, other: Any) -> Any:
    """What is known when both are."""
    if one is CLASH or other is CLASH:
        return CLASH
    if not isinstance(one, Span) and not isinstance(other, Span):
        return one if same(one, other) else CLASH
    if one is None or other is None:
        return None if (one or other).or_none else CLASH
    if isinstance(one, Span) and not (one.low or one.high or isinstance(other, Span)):
        return other
    one, other = as_span(one), as_span(other)
    low = max((end for end in (one.low, other.low) if end), default=None)
    high = min((end for end in (one.high, other.high) if end), default=None)
    return narrowed(low, high, one.or_none and other.or_none)


def read_value(written: Json, sort: str) -> Any:
    if sort == "yes/no":
        require(isinstance(written, bool), "a yes/no outcome must be true or false")
        return written
    if written is None:
        return None
    require(isinstance(written, str), "a value must be written as a string")
    if sort == "number":
        return _read_number(written)
    if sort == "time":
        moment = datetime.fromisoformat(written)
        require(moment.tzinfo is not None, "a time has no offset")
        return moment
    return date.fromisoformat(written) if sort == "date" else written.casefold() if sort == "text" else written


@lru_cache(maxsize=1024)
def _read_number(written: str) -> Fraction:
    require(_NUMBER.fullmatch(written), "a number is malformed")
    top, _, bottom = written.partition("/")
    return Fraction(Decimal(top)) / Fraction(Decimal(bottom)) if bottom else Fraction(Decimal(top))


def read_span(written: Json, sort: str) -> Span:
    def end(closed: str, strict: str, tilt: int) -> End:
        if closed in written:
            return read_value(written[closed], sort), 0
        return (read_value(written[strict], sort), tilt) if strict in written else None

    return Span(end("at least", "more than", 1), end("at most", "less than", -1), "or none" in written)


def read_outcome(written: Json, sort: str) -> Any:
    if not isinstance(written, dict):
        return read_value(written, sort)
    return CLASH if written == {"conflict": True} else read_span(written["unknown"], sort)


def answer_text(value: Any) -> str:
    """A number that no decimal writes exactly is given to 15 places."""
    if not isinstance(value, Fraction):
        return "none" if value is None else value.isoformat() if isinstance(value, date) else str(value)
    rest, factors = value.denominator, {2: 0, 5: 0}
    for prime in factors:
        while rest % prime == 0:
            rest //= prime
            factors[prime] += 1
    places = max(factors.values()) if rest == 1 else 15
    units = int(abs(value) * 10**places + Fraction(1, 2))
    return format(Decimal((int(value < 0 and units > 0), Decimal(units).as_tuple().digits, -places)), "f")
