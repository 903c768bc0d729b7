"""Shifting and measuring dates and times. Nothing here reads the clock."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import Final

from policy_studio.logic import limits
from policy_studio.logic.values import UNKNOWN, Known, Number, simplest

MICROSECONDS: Final = {"minute": 60 * 10**6, "hour": 3_600 * 10**6, "day": 86_400 * 10**6, "week": 604_800 * 10**6}
MONTHS: Final = {"month": 1, "year": 12}

# It tells whether a day counts in a calendar, or gives None if the day's year is not listed.
DayTest = Callable[[date], bool | None]


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def shifted(moment: date, amount: Number, unit: str) -> Known:
    """Return the moment so many units later, or Unknown if that is no whole day, microsecond or month as it must be."""
    try:
        if unit in MONTHS:
            months = amount * MONTHS[unit]
            return _months_later(moment, months.numerator) if months.denominator == 1 else UNKNOWN
        span = amount * MICROSECONDS[unit]
        resolution = 1 if isinstance(moment, datetime) else MICROSECONDS["day"]
        if span % resolution:
            return UNKNOWN
        return moment + timedelta(microseconds=span.numerator)
    except (OverflowError, ValueError):  # The result is outside the years 1 to 9999.
        return UNKNOWN


def shifted_in_calendar(moment: date, amount: Number, counts: DayTest) -> Known:
    """Return the moment so many of a calendar's days later, not counting its own day."""
    if amount.denominator != 1 or abs(amount.numerator) > limits.CALENDAR_SHIFT_DAYS:
        return UNKNOWN
    step = timedelta(days=1 if amount > 0 else -1)
    remaining = abs(amount.numerator)
    try:
        while remaining:
            moment += step
            if (counted := counts(day_of(moment))) is None:
                return UNKNOWN
            if counted:
                remaining -= 1
    except OverflowError:
        return UNKNOWN
    return moment


def measured(start: date, end: date, unit: str) -> Known:
    """Return the time from start to end: exact for units up to a week, and in whole months or years otherwise."""
    if unit not in MONTHS:
        return simplest(Fraction((end - start) // timedelta(microseconds=1), MICROSECONDS[unit]))
    direction = 1 if end >= start else -1
    # Offsets can put the two ends in different months, so start one too far and come back.
    months = abs((end.year - start.year) * 12 + end.month - start.month) + 1
    while months:
        reached = shifted(start, direction * months, "month")
        if isinstance(reached, date) and (reached <= end if direction > 0 else reached >= end):
            break
        months -= 1
    return direction * (months // MONTHS[unit])


def days_between(first: Known, last: Known) -> range | None:
    """Return the ordinals of a range's days, or None if it has any number of unknown days."""
    if first is None or last is None:
        return range(0)
    if not isinstance(first, date) or not isinstance(last, date):
        return None
    days = range(first.toordinal(), last.toordinal() + 1)
    return days if len(days) <= limits.RANGE_DAYS else None


def _months_later(moment: date, months: int) -> date:
    """Return the same day so many months later, or that month's last day if it is shorter."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))
