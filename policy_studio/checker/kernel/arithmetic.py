"""Arithmetic, dates, comparisons and totals. Written apart from the reasoner's on purpose."""

from __future__ import annotations

import calendar
import math
from collections.abc import Callable
from datetime import date, datetime, timedelta
from fractions import Fraction
from operator import eq, ge, gt, le, lt
from types import NoneType
from typing import Any, Final

from policy_studio.checker.kernel.values import ANYTHING, CLASH, Clash, End, Span, as_span, narrowed

YES: Final = 1
NO: Final = 2

_MOST_BITS: Final = 100_000
_LONGEST_CALENDAR_SHIFT: Final = 10_000
SECONDS: Final = {"minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
TICK: Final = timedelta(microseconds=1)
COMPARISONS: Final = {"=": eq, "<": lt, "<=": le, ">": gt, ">=": ge}
_NOUGHT: Final = (Fraction(0), 0)


def apply(arguments: list[Any], exact: Callable[..., Any], on_spans: Callable[..., Span] | None = None) -> Any:
    """Arithmetic on none is none. On an unknown value it is unknown, within whatever bounds follow."""
    sorts = set(map(type, arguments))
    if Clash in sorts:
        return CLASH
    if NoneType in sorts:
        return None
    if Span not in sorts:
        try:
            return _bounded(exact(*arguments))
        except (ZeroDivisionError, OverflowError, ValueError):
            return ANYTHING
    or_none = any(isinstance(argument, Span) and argument.or_none for argument in arguments)
    if on_spans is None or any(isinstance(argument, datetime) for argument in arguments):
        return Span(or_none=or_none)
    span = on_spans(*map(as_span, arguments))
    return _bounded(narrowed(span.low, span.high, or_none))


def _size(value: Any) -> int:
    return max(abs(value.numerator), value.denominator).bit_length() if isinstance(value, Fraction) else 0


def _bounded(value: Any) -> Any:
    if not isinstance(value, Span):
        return ANYTHING if _size(value) > _MOST_BITS else value
    too_large = any(end and _size(end[0]) > _MOST_BITS for end in (value.low, value.high))
    return Span(or_none=value.or_none) if too_large else value


def _sum(one: Span, other: Span) -> Span:
    ends = ((one.low, other.low), (one.high, other.high))
    low, high = ((a[0] + b[0], a[1] or b[1]) if a and b else None for a, b in ends)
    return Span(low, high)


def _times(span: Span, factor: Any) -> Span:
    if factor is None or factor == 0:
        return ANYTHING if factor is None else Span(_NOUGHT, _NOUGHT)
    low, high = (end and (end[0] * factor, end[1] if factor > 0 else -end[1]) for end in (span.low, span.high))
    return Span(low, high) if factor > 0 else Span(high, low)


def _point(span: Span) -> Any:
    return span.low[0] if span.low and span.low == span.high else None


def _pick(choose: Callable[..., Any], ends: list[End], *, needs_all: bool) -> End:
    return None if needs_all and None in ends else choose((end for end in ends if end), default=None)


def _largest(*spans: Span) -> Span:
    lows, highs = [span.low for span in spans], [span.high for span in spans]
    return Span(_pick(max, lows, needs_all=False), _pick(max, highs, needs_all=True))


def _smallest(*spans: Span) -> Span:
    lows, highs = [span.low for span in spans], [span.high for span in spans]
    return Span(_pick(min, lows, needs_all=True), _pick(min, highs, needs_all=False))


def _less(one: Span, other: Span) -> Span:
    return _sum(one, _times(other, -1))


def _power(base: Fraction, exponent: Fraction) -> Any:
    if exponent.denominator > 1 or (_size(base) - 1) * abs(exponent) > _MOST_BITS:
        return ANYTHING
    return base ** int(exponent)


def _round(whole: Callable[[Fraction], int]) -> tuple[Callable[..., Any], Callable[..., Span]]:
    def on_spans(span: Span, steps: Span) -> Span:
        step = _point(steps) or 0
        low, high = ((step * whole(end[0] / step), 0) if end and step > 0 else None for end in (span.low, span.high))
        return Span(low, high)

    return lambda number, step: step * whole(number / step) if step > 0 else ANYTHING, on_spans


OPERATIONS: Final[dict[str, tuple[Callable[..., Any], Callable[..., Span] | None]]] = {
    "plus": (Fraction.__add__, _sum),
    "minus": (Fraction.__sub__, _less),
    "times": (Fraction.__mul__, lambda a, b: _times(a, _point(b)) if _point(a) is None else _times(b, _point(a))),
    "divided by": (Fraction.__truediv__, lambda a, b: _times(a, 1 / _point(b) if _point(b) else None)),
    "power": (_power, None),
    "greater": (max, _largest),
    "lesser": (min, _smallest),
    "difference": (lambda a, b: max(a - b, b - a), lambda a, b: _largest(_less(a, b), _less(b, a), _times(a, 0))),
    "rounded up": _round(math.ceil),
    "rounded down": _round(math.floor),
    "rounded nearest": _round(lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2))),
    "year": (lambda moment: Fraction(moment.year), None),
    "month": (lambda moment: Fraction(moment.month), None),
    "date": (datetime.date, None),
}


def shift(unit: str, amount: Fraction, moment: date) -> Any:
    if unit in SECONDS:
        ticks = amount * SECONDS[unit] * 1_000_000
        whole = ticks.denominator == 1 and (isinstance(moment, datetime) or ticks % (86_400 * 1_000_000) == 0)
        return moment + int(ticks) * TICK if whole else ANYTHING
    months = amount * (12 if unit == "year" else 1)
    if months.denominator > 1:
        return ANYTHING
    since_january = moment.month - 1 + int(months)
    year, month = moment.year + since_january // 12, since_january % 12 + 1
    if not 1 <= year <= 9999:
        return ANYTHING
    return moment.replace(year, month, min(moment.day, calendar.monthrange(year, month)[1]))


def walk_calendar(counts: Callable[[date], bool | None], amount: Fraction, moment: date) -> Any:
    if amount.denominator > 1 or abs(amount) > _LONGEST_CALENDAR_SHIFT:
        return ANYTHING
    for _ in range(abs(int(amount))):
        counted: bool | None = False
        while counted is False:
            moment += timedelta(1 if amount > 0 else -1)
            counted = counts(date(moment.year, moment.month, moment.day))
        if counted is None:
            return ANYTHING
    return moment


def measure(unit: str, start: date, end: date) -> Fraction:
    if unit in SECONDS:
        return Fraction((end - start) // TICK, SECONDS[unit] * 1_000_000)
    step = (12 if unit == "year" else 1) * (1 if start <= end else -1)

    def fits(count: int) -> bool:
        reached = shift("month", Fraction(count * step), start)
        return reached is not ANYTHING and min(start, end) <= reached <= max(start, end)

    count = max(abs(end.year - start.year) - 2, 0) * 12 // abs(step)
    while fits(count + 1):
        count += 1
    return Fraction(count if step > 0 else -count)


def compare(operator: str, arguments: list[Any]) -> int:
    sorts = set(map(type, arguments))
    if Clash in sorts:
        return YES | NO
    one, *rest = arguments
    if operator == "has":
        return NO if one is None else 0 if as_span(one).or_none else YES
    if operator == "between":
        both = {compare(">=", [one, rest[0]]), compare("<=", [one, rest[1]])}
        return NO if NO in both else YES if both == {YES} else 0
    if operator == "one of":
        each = {compare("=", [one, option]) for option in rest}
        return YES if YES in each else NO if each == {NO} else 0
    if NoneType in sorts:
        return NO
    if Span not in sorts:
        return YES if COMPARISONS[operator](*arguments) else NO
    left, right = map(as_span, arguments[::-1] if operator in (">", ">=") else arguments)
    under = left.high and right.low and (left.high, right.low)
    over = right.high and left.low and (right.high, left.low)
    strict = operator in ("<", ">")
    if over and (over[0] <= over[1] if strict else over[0] < over[1]):
        return NO
    if operator == "=":
        return NO if under and under[0] < under[1] else 0
    settled = under and (under[0] < under[1] if strict else under[0] <= under[1])
    return YES if settled and not left.or_none and not right.or_none else 0


def aggregate(operator: str, members: list[tuple[int, Any, bool]]) -> Any:
    """Each member that is not simply out: its truth, its amount, and whether it stands for unlisted records."""
    if any(truth & NO or amount is CLASH for truth, amount, _ in members):
        return CLASH
    members = [member for member in members if member[1] is not None]
    amounts = [amount for _, amount, _ in members]
    sure = [truth == YES and not (isinstance(amount, Span) and amount.or_none) for truth, amount, _ in members]
    if operator in ("total", "number"):
        total = Span(_NOUGHT, _NOUGHT)
        for (_, amount, unlisted), certain in zip(members, sure, strict=True):
            span = as_span(amount)
            if not certain:
                span = Span(_smallest(span, _times(span, 0)).low, _largest(span, _times(span, 0)).high)
            if unlisted:
                span = Span(span.low if span.low == _NOUGHT else None, span.high if span.high == _NOUGHT else None)
            total = _sum(total, span)
        return _bounded(narrowed(total.low, total.high, False))
    if all(sure) and not any(isinstance(amount, Span) for amount in amounts):
        if amounts and operator == "average":
            return _bounded(sum(amounts) / len(amounts))
        choose = max if operator == "highest" else min
        return choose(amounts, key=lambda a: (a, a.utcoffset() if isinstance(a, datetime) else 0), default=None)
    if operator == "average" or any(isinstance(amount, datetime) for amount in amounts):
        return Span(or_none=not any(sure))
    every = [as_span(amount) for amount in amounts]
    counted = [span for span, certain in zip(every, sure, strict=True) if certain]
    low = _largest(*counted).low if counted and operator == "highest" else _smallest(*every).low
    high = _smallest(*counted).high if counted and operator == "lowest" else _largest(*every).high
    return narrowed(low, high, not counted)
