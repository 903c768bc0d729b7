"""Shifting and measuring dates and times, by units and by calendars. This is written apart from the reasoner's."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Callable, Sequence
from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta
from fractions import Fraction
from functools import partial
from typing import Final

from policy_studio.checker.kernel.arithmetic import apply
from policy_studio.checker.kernel.connectives import truth_about_inexact
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.evidence import DayList, Evidence
from policy_studio.checker.kernel.terms import Calendar, Clock, Shift, Unit
from policy_studio.checker.kernel.truth import FAILS, HOLDS, UNDECIDED, Truth
from policy_studio.checker.kernel.values import ANYTHING, Unknown, Value

MICROSECOND: Final = timedelta(microseconds=1)
# Months and years have no fixed length, and so are not here.
MICROSECONDS_IN: Final = {
    "minute": timedelta(minutes=1) // MICROSECOND,
    "hour": timedelta(hours=1) // MICROSECOND,
    "day": timedelta(days=1) // MICROSECOND,
    "week": timedelta(weeks=1) // MICROSECOND,
}
_LONGEST_CALENDAR_SHIFT: Final = 10_000
_LONGEST_RANGE: Final = 40_000


def clock_value(clock: Clock, now: datetime | None) -> Value:
    """Return the as-of time, or its date at its own offset. It is unknown if the run had no clock."""
    if now is None:
        return ANYTHING
    return now.date() if clock.date_only else now


def shift_value(term: Shift, operands: Sequence[Value], counts: Callable[[Calendar, date], bool | None]) -> Value:
    """Return the value of a shift from its amount and its start. `counts` is as `counts_in_shift`."""

    def on_exact(amount: Fraction, start: date) -> Value:
        forwards = -amount if term.backwards else amount
        if isinstance(term.unit, Calendar):
            return walk_calendar(partial(counts, term.unit), forwards, start)
        return shift(term.unit, forwards, start)

    return apply(operands, on_exact)


def shift(unit: Unit, amount: Fraction, start: date) -> date | Unknown:
    """Return the moment so many units later. It is unknown unless it falls on a whole microsecond, or a whole day."""
    if unit not in MICROSECONDS_IN:
        return _months_later(start, amount * 12 if unit == "year" else amount)
    microseconds = amount * MICROSECONDS_IN[unit]
    finest = 1 if isinstance(start, datetime) else MICROSECONDS_IN["day"]
    if microseconds % finest != 0:
        return ANYTHING
    return start + int(microseconds) * MICROSECOND


def _months_later(start: date, months: Fraction) -> date | Unknown:
    """Return the same day so many whole months later, or that month's last day if it is too short."""
    if months.denominator > 1:
        return ANYTHING
    years, months_since_january = divmod(start.month - 1 + int(months), 12)
    year, month = start.year + years, months_since_january + 1
    if not MINYEAR <= year <= MAXYEAR:
        return ANYTHING
    _, last_day = monthrange(year, month)
    return start.replace(year, month, min(start.day, last_day))


def measure(unit: Unit, start: date, end: date) -> Fraction:
    """Return the units from start to end. For months and years, that is the most whole shifts that do not pass it."""
    if unit in MICROSECONDS_IN:
        return Fraction((end - start) // MICROSECOND, MICROSECONDS_IN[unit])
    months_in_unit = 12 if unit == "year" else 1
    direction = 1 if start <= end else -1

    def fits(count: int) -> bool:
        reached = _months_later(start, Fraction(count * months_in_unit * direction))
        return isinstance(reached, date) and min(start, end) <= reached <= max(start, end)

    years_that_surely_fit = max(abs(end.year - start.year) - 2, 0)
    count = years_that_surely_fit * 12 // months_in_unit
    while fits(count + 1):
        count += 1
    return Fraction(count * direction)


def length_of_range(first: object, last: object) -> int | None:
    """Return the number of days from one end to the other, with both. None stands for any number of unknown days."""
    if first is None or last is None:
        return 0
    if type(first) is not date or type(last) is not date or (last - first).days >= _LONGEST_RANGE:
        return None
    return max((last - first).days + 1, 0)


# Calendars


class DaysNotShown(Rejected):
    """A calendar was consulted, but the evidence does not show one of its lists of days."""

    def __init__(self) -> None:
        super().__init__("it needs a list of days")


def is_in_calendar(evidence: Evidence, calendar: Calendar, moment: Value) -> Truth:
    """Return whether the day counts. A day that is not excepted is undecided in a year that a list does not cover."""
    inexact = truth_about_inexact([moment])
    if inexact is not None:
        return inexact
    if not isinstance(moment, date):
        raise TypeError("only a day can be in a calendar")
    day, lists = _day_of(moment), _lists_of(evidence, calendar)
    if _is_excepted(calendar, lists, day):
        return FAILS
    return HOLDS if _is_covered(lists, day) else UNDECIDED


def counts_in_shift(evidence: Evidence, calendar: Calendar, day: date) -> bool | None:
    """Return whether a shift counts this day as it passes it, or None if a list does not cover the day's year."""
    lists = _lists_of(evidence, calendar)
    if not _is_covered(lists, day):
        return None
    return not _is_excepted(calendar, lists, day)


def walk_calendar(counts: Callable[[date], bool | None], amount: Fraction, start: date) -> date | Unknown:
    """Return the moment that is so many counted days later. The start itself is not counted."""
    if amount.denominator > 1 or abs(amount) > _LONGEST_CALENDAR_SHIFT:
        return ANYTHING
    one_day = timedelta(days=1 if amount > 0 else -1)
    moment, days_left = start, abs(int(amount))
    while days_left:
        moment += one_day
        is_counted = counts(_day_of(moment))
        if is_counted is None:
            return ANYTHING
        if is_counted:
            days_left -= 1
    return moment


def _day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _lists_of(evidence: Evidence, calendar: Calendar) -> list[DayList]:
    lists = []
    for name in calendar.lists:
        found = evidence.day_list(name)
        if found is None:
            raise DaysNotShown
        lists.append(found)
    return lists


def _is_excepted(calendar: Calendar, lists: list[DayList], day: date) -> bool:
    return day.weekday() in calendar.weekdays or any(_is_listed(listed, day) for listed in lists)


def _is_listed(listed: DayList, day: date) -> bool:
    _, last_day = monthrange(day.year, day.month)
    return day in listed.days or any(
        month == day.month
        and weekday in (None, day.weekday())
        and (first <= day.day <= last or first <= day.day - last_day - 1 <= last)
        for month, first, last, weekday in listed.recurring
    )


def _is_covered(lists: list[DayList], day: date) -> bool:
    return all(listed.recurring or day.year in listed.years for listed in lists)
