"""Periods and weekdays, written out in shifts, measures and roundings.

The printer finds the date in such a term by following first arguments down to a measure.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from typing import Final, Literal, NamedTuple

from policy_studio.language.lowering.datetimes import WEEKDAYS
from policy_studio.logic.terms import Comparison, Constant, Expression, Operation
from policy_studio.logic.values import DATE, NUMBER

_FIRST_MONDAY: Final = date(1, 1, 1)


class Period(NamedTuple):
    """Periods of one length, which follow one another without gaps. One of them starts on `start`."""

    length: int
    unit: Literal["day", "month"]
    start: date


CALENDAR_PERIODS: Final = {
    "week": Period(7, "day", _FIRST_MONDAY),
    "month": Period(1, "month", date(1, 1, 1)),
    "quarter": Period(3, "month", date(1, 1, 1)),
    "year": Period(12, "month", date(1, 1, 1)),
}


def period_end(period: Period, name: str, day: Expression, end: str) -> Operation:
    """Return the first or the last day of the period that the day is in. `end` is "start" or "end"."""
    if period.unit == "day":
        elapsed = _rounded_down(_measure(period.start, day, "day"), period.length)
        found = _after(_plus(elapsed, period.length - 1 if end == "end" else 0), "day", period.start)
    else:
        found = _in_months(period, day, is_start=end == "start")
    return replace(found, sugar=f"{end} of the {name}")


def _in_months(period: Period, day: Expression, *, is_start: bool) -> Operation:
    # Whole months are counted towards zero, so they are counted from a day that no date lies before.
    first = period.start.day
    moved = day if first == 1 else Operation("before", (Constant(first - 1, NUMBER), day), DATE, "day", sugar="moved")
    phase = (12 * (period.start.year - 1) + period.start.month - 1) % period.length
    months = _rounded_down(_plus(_measure(date(1, 1, 1), moved, "month"), -phase), period.length)
    if is_start:
        return _after(_plus(months, phase), "month", date(1, 1, first))
    if first == 1:
        # A shift from the 31st lands on a month's last day, without passing through the year 10000.
        return _after(_plus(months, phase + period.length - 1), "month", date(1, 1, 31))
    return _after(_plus(months, phase + period.length), "month", date(1, 1, first - 1))


def same_period(period: Period, name: str, one: Expression, other: Expression) -> Comparison:
    starts = tuple(period_end(period, name, day, "start") for day in (one, other))
    return Comparison("=", starts, sugar=f"same {name}")


def on_weekday(day: Expression, weekday: str) -> Comparison:
    """Return the test that a whole number of weeks lies between the day and one that has this weekday."""
    anchor = _FIRST_MONDAY.replace(day=1 + WEEKDAYS.index(weekday))
    sides = _measure(anchor, day, "day"), _rounded_down(_measure(anchor, day, "day"), 7)
    return Comparison("=", sides, sugar=weekday.capitalize())


def _measure(start: date, end: Expression, unit: str) -> Operation:
    return Operation("measure", (Constant(start, DATE), end), NUMBER, unit)


def _plus(number: Expression, more: int) -> Expression:
    return Operation("plus", (number, Constant(more, NUMBER)), NUMBER) if more else number


def _rounded_down(number: Expression, step: int) -> Expression:
    return Operation("rounded down", (number, Constant(step, NUMBER)), NUMBER) if step > 1 else number


def _after(count: Expression, unit: str, start: date) -> Operation:
    return Operation("after", (count, Constant(start, DATE)), DATE, unit)
