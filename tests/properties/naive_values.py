"""Arithmetic, bounds and totals for the naive evaluator. Dates are day numbers."""

import math
from datetime import date, datetime, timedelta
from fractions import Fraction
from math import inf

from tests.properties.cases import Open

CLASH = object()
NOUGHT = (0, 0)


def span(value):
    return value if isinstance(value, Open) else Open((value, 0), (value, 0))


def between(low, high, maybe_none=False):
    low, high = ((end[0], 0) if end[0] in (inf, -inf) else end for end in (low, high))
    if low > high:
        return None if maybe_none else CLASH
    return low[0] if low == high and not maybe_none else Open(low, high, maybe_none)


def both(one, other):
    """What is known of a value that two rules give."""
    if CLASH in (one, other):
        return CLASH
    if not isinstance(one, Open):
        if not isinstance(other, Open):
            return one if one == other else CLASH
        one, other = other, one
    if other is None:
        return None if one.maybe_none else CLASH
    if isinstance(other, str | datetime):
        return other
    other = span(other)
    return between(max(one.low, other.low), min(one.high, other.high), one.maybe_none and other.maybe_none)


def _plus(a, b):
    return Open(*((x[0] + y[0], x[1] or y[1]) for x, y in zip(a[:2], b[:2], strict=True)))


def _scaled(a, factor):
    ends = [(end[0] * factor, end[1] if factor > 0 else -end[1]) if factor else NOUGHT for end in a[:2]]
    return Open(*sorted(ends))


def _each_end(choose, *spans):
    return Open(choose(s.low for s in spans), choose(s.high for s in spans))


def _point(a):
    return a.low[0] if a.low == a.high else None


def _rounded(to_whole):
    def apply(a, step):
        if (size := Fraction(_point(step) or 0)) <= 0:
            return Open()
        return Open(*((x if x in (inf, -inf) else to_whole(x / size) * size, 0) for x, _ in a[:2]))

    return apply


def _times(a, b):
    if _point(a) is not None:
        a, b = b, a
    return Open() if _point(b) is None else _scaled(a, _point(b))


ON_BOUNDS = {
    "plus": _plus,
    "minus": lambda a, b: _plus(a, _scaled(b, -1)),
    "times": _times,
    "divided by": lambda a, b: _scaled(a, 1 / Fraction(_point(b))) if _point(b) else Open(),
    "greater": lambda a, b: _each_end(max, a, b),
    "lesser": lambda a, b: _each_end(min, a, b),
    "difference": lambda a, b: _each_end(max, _plus(a, _scaled(b, -1)), _plus(b, _scaled(a, -1)), span(0)),
    "rounded up to": _rounded(math.ceil),
    "rounded down to": _rounded(math.floor),
    "rounded to the nearest": _rounded(lambda x: int(x + Fraction(1, 2)) if x > 0 else int(x - Fraction(1, 2))),
}


def months_after(count, day):
    start = date.fromordinal(day)
    years, month = divmod(start.month - 1 + count, 12)
    first = date(start.year + years, month + 1, 1)
    same_month = [first + timedelta(n) for n in range(start.day) if (first + timedelta(n)).month == first.month]
    return same_month[-1].toordinal()


def whole_months(start, end):
    step, count = (1 if end >= start else -1), 0
    while min(start, end) <= months_after(count + step, start) <= max(start, end):
        count += step
    return count


def is_business_day(day, holidays):
    """None where its year is not listed."""
    if date.fromordinal(day).year not in {date.fromordinal(holiday).year for holiday in holidays}:
        return None
    return date.fromordinal(day).weekday() < 5 and day not in holidays


def _business_days_after(count, day, holidays):
    while count:
        day += (step := 1 if count > 0 else -1)
        if (counts := is_business_day(day, holidays)) is None:
            return Open()
        count -= step * counts
    return day


def calculate(operator, arguments, holidays):
    if CLASH in arguments or None in arguments:
        return CLASH if CLASH in arguments else None
    maybe_none = any(span(argument).maybe_none for argument in arguments)
    if operator in ON_BOUNDS:
        return between(*ON_BOUNDS[operator](*map(span, arguments))[:2], maybe_none)
    if any(isinstance(argument, Open) for argument in arguments):
        return Open(maybe_none=maybe_none)
    exact = {
        "to the power of": lambda a, n: Fraction(a) ** n if n % 1 == 0 and (a or n >= 0) else Open(),
        "days": lambda n, day: day + n,
        "weeks": lambda n, day: day + 7 * n,
        "months": months_after,
        "years": lambda n, day: months_after(12 * n, day),
        "business days": lambda n, day: _business_days_after(n, day, holidays),
        "days from": lambda start, end: end - start,
        "whole months from": whole_months,
        "whole years from": lambda start, end: int(whole_months(start, end) / 12),
        "year": lambda day: date.fromordinal(day).year,
        "month": lambda day: date.fromordinal(day).month,
        "weekday": lambda day: date.fromordinal(day).weekday(),
        "start of week": lambda day: day - date.fromordinal(day).weekday(),
        "start of month": lambda day: day - date.fromordinal(day).day + 1,
        "start of term": lambda day: day - (day - date(2026, 2, 20).toordinal()) % 3,
        "time of day": lambda moment: 3600 * moment.hour + 60 * moment.minute,
    }
    return exact[operator](*arguments)


TEXT_TESTS = {
    "contains": lambda text, part: text.find(part) >= 0,
    "starts with": lambda text, part: text[: len(part)] == part,
    "ends with": lambda text, part: text[-len(part) :] == part,
    "includes": lambda items, item: item in items.split("; "),
}


def compared(operator, arguments, side):
    """Whether the comparison is shown to hold (side True) or to fail (side False)."""
    if CLASH in arguments:
        return True
    left, *others = arguments
    if operator == "has":
        return (left is not None and not span(left).maybe_none) if side else left is None
    if operator == "between":
        return (all if side else any)(compared("<=", two, side) for two in ([others[0], left], [left, others[1]]))
    if operator == "one of":
        return (any if side else all)(compared("=", [left, option], side) for option in others)
    if None in arguments:
        return not side
    if operator in TEXT_TESTS:
        return all(isinstance(argument, str) for argument in arguments) and TEXT_TESTS[operator](*arguments) == side
    if operator == "=" and not any(isinstance(argument, Open) for argument in arguments):
        return (left == others[0]) == side
    if any(isinstance(argument, str) for argument in arguments):
        return False
    a, b = map(span, arguments[::-1] if ">" in operator else arguments)
    if operator == "=":
        return not side and (a.high < b.low or b.high < a.low)
    if side:
        return (a.high <= b.low if "=" in operator else a.high < b.low) and not (a.maybe_none or b.maybe_none)
    return b.high < a.low if "=" in operator else b.high <= a.low


def _different(members):
    sure = [amount for is_in, amount, _ in members if is_in and not span(amount).maybe_none]
    known = {amount for _, amount, _ in members if not isinstance(amount, Open)}
    least = max(len(known.intersection(sure)), min(len(sure), 1))
    most = len(known) + sum(isinstance(amount, Open) for _, amount, _ in members)
    return between((least, 0), (inf if any(many for _, _, many in members) else most, 0))


def total(operator, members):
    """Each member that is not out: whether it is surely in, its amount, and whether it stands for any number."""
    if any(amount is CLASH for _, amount, _ in members):
        return CLASH
    if operator == "different":
        return _different([member for member in members if member[1] is not None])
    members = [(is_in and not span(a).maybe_none, span(a), many) for is_in, a, many in members if a is not None]
    every, sure = [amount for _, amount, _ in members], [amount for is_in, amount, _ in members if is_in]
    if operator in ("total", "number"):
        result = span(0)
        for is_in, amount, many in members:
            share = amount if is_in else Open(min(amount.low, NOUGHT), max(amount.high, NOUGHT))
            if many:
                share = Open(*(end if end == NOUGHT else far for end, far in zip(share[:2], Open()[:2], strict=True)))
            result = _plus(result, share)
        return between(result.low, result.high)
    if not members:
        return None
    if operator == "average":
        points = [_point(amount) for amount in sure]
        return Open(maybe_none=not sure) if sure != every or None in points else Fraction(sum(points), len(points))
    low, high = min(amount.low for amount in every), max(amount.high for amount in every)
    if sure and operator in ("highest", "latest"):
        low = max(amount.low for amount in sure)
    elif sure:
        high = min(amount.high for amount in sure)
    return between(low, high, not sure)
