"""Encode shifts and measures of dates and times. A date is its day number, and a time its microseconds in UTC."""

from __future__ import annotations

from calendar import isleap
from datetime import date
from itertools import accumulate
from typing import Final, NamedTuple

import z3

from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    at_most,
    between,
    choose,
    divided,
    equal,
    floor,
    is_fixed,
    is_whole,
    less,
    minus,
    negated,
    plus,
    quotient,
    remainder,
    times,
)
from policy_studio.analysis.smt.side_constraints import Approximation, SideConstraints
from policy_studio.analysis.smt.values import Amount
from policy_studio.reasoner.semantics.dates import MICROSECONDS, MONTHS

DAY: Final = MICROSECONDS["day"]
LAST_DAY: Final = date.max.toordinal()
# These are the days before each month of a common year, and then the days of the whole year.
_DAYS_BEFORE: Final = tuple(accumulate((0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)))
_DAYS_IN_400_YEARS: Final = 146_097
_DAYS_BEFORE_YEAR: Final = z3.Function("days before", z3.IntSort(), z3.IntSort())
_YEAR_OF: Final = z3.Function("year", z3.IntSort(), z3.IntSort())


class Civil(NamedTuple):
    """A date of the Gregorian calendar."""

    year: Numeric
    month: Numeric
    day: Numeric


def day_of(moment: Amount, timed: bool) -> Numeric:
    """Return the day number of a date, or that of a time at its own offset."""
    return quotient(plus(moment.at, moment.offset), DAY) if timed else moment.at


def time_of_day(moment: Amount) -> Numeric:
    """Return the seconds since midnight at the time's own offset."""
    return divided(remainder(plus(moment.at, moment.offset), DAY), 10**6)


def is_a_day(day: Numeric) -> Formula:
    """Return the formula that says that the day number lies within the years 1 to 9999."""
    return between(1, day, LAST_DAY)


def year_of(day: Numeric, constraints: SideConstraints) -> Numeric:
    if is_fixed(day):
        return date.fromordinal(min(max(day, 1), LAST_DAY)).year
    year = _YEAR_OF(day)
    before, leap = _year(year, constraints)
    constraints.require(less(before, day), at_most(day, plus(before, _start_of_month(13, leap))))
    return year


def civil(day: Numeric, constraints: SideConstraints) -> Civil:
    """Split a day number into its year, month and day."""
    year = year_of(day, constraints)
    before_year, leap = _year(year, constraints)
    in_year, month, before = minus(day, before_year), 1, 0
    for number in range(2, 13):
        start = _start_of_month(number, leap)
        reached = less(start, in_year)
        month, before = choose(reached, number, month), choose(reached, start, before)
    return Civil(year, month, minus(in_year, before))


def _year(year: Numeric, constraints: SideConstraints) -> tuple[Numeric, Formula]:
    """Return the number of days before the year, and the formula that says that it is a leap year.

    The solver is slow at the rule for leap years, so it is told only how long a year can be, and about where it starts.
    """
    if is_fixed(year):
        return _days_before(year), isleap(year)
    before, after = _DAYS_BEFORE_YEAR(year), _DAYS_BEFORE_YEAR(plus(year, 1))

    def truth(year: Numeric) -> Formula:
        return all_of(equal(before, _days_before(year)), equal(after, _days_before(plus(year, 1))))

    drift = minus(times(400, before), times(_DAYS_IN_400_YEARS, minus(year, 1)))
    constraints.require(between(365, minus(after, before), 366), between(-800, drift, 400))
    obstacle = "it turns on which years are leap years"
    constraints.approximations.append(Approximation(True, (year,), truth, obstacle, truth(year)))
    return before, less(365, minus(after, before))


def _days_before(year: Numeric) -> Numeric:
    past = minus(year, 1)
    return plus(times(365, past), quotient(past, 4), times(-1, quotient(past, 100)), quotient(past, 400))


def _start_of_month(month: int, leap: Formula) -> Numeric:
    """Return the number of days in the year before the month starts. Month 13 gives the year's length."""
    return plus(_DAYS_BEFORE[month - 1], choose(all_of(month > 2, leap), 1, 0))


def _day_in(year: Numeric, month: Numeric, day: Numeric, constraints: SideConstraints) -> Numeric:
    """Return the day number of that day of the month, or of the month's last day if it has no such day."""
    before_year, leap = _year(year, constraints)
    start, end = 0, _DAYS_BEFORE[1]
    for number in range(2, 13):
        this = equal(month, number)
        start = choose(this, _start_of_month(number, leap), start)
        end = choose(this, _start_of_month(number + 1, leap), end)
    wanted = plus(start, day)
    return plus(before_year, choose(less(end, wanted), end, wanted))


def last_day_of_month(day: Civil, constraints: SideConstraints) -> Numeric:
    """Return the day number of the last day of the date's month."""
    return _day_in(day.year, day.month, 31, constraints)


def moved_to(moment: Amount, day: Numeric, timed: bool) -> Numeric:
    """Return the same time of day on another day."""
    return plus(moment.at, times(DAY, minus(day, day_of(moment, timed)))) if timed else day


def landed(
    moment: Amount, at: Numeric, defined: Formula, reached: Formula, timed: bool, constraints: SideConstraints
) -> Amount:
    """Return the result of a shift, which is unknown outside the years 1 to 9999."""
    inside = between(DAY, plus(at, moment.offset), (LAST_DAY + 1) * DAY - 1) if timed else is_a_day(at)
    constraints.limit(all_of(reached, defined, negated(inside)), "a date falls outside the years 1 to 9999")
    return Amount(all_of(defined, inside), at, moment.offset)


def shifted(
    moment: Amount, amount: Numeric, unit: str, timed: bool, constraints: SideConstraints
) -> tuple[Numeric, Formula]:
    """Return where a shift lands, and the formula that says that the amount is a valid one to shift by."""
    if unit not in MONTHS:
        span = times(amount, MICROSECONDS[unit] if timed else divided(MICROSECONDS[unit], DAY))
        return plus(moment.at, floor(span)), is_whole(span)
    months = times(amount, MONTHS[unit])
    start = civil(day_of(moment, timed), constraints)
    years, rest = quotient(floor(months), 12), remainder(floor(months), 12)
    carry = choose(all_of(less(0, rest), less(12, plus(start.month, rest))), 1, 0)
    year, month = plus(start.year, years, carry), plus(start.month, rest, times(-12, carry))
    return moved_to(moment, _day_in(year, month, start.day, constraints), timed), is_whole(months)


def measured(start: Amount, end: Amount, unit: str, timed: bool, constraints: SideConstraints) -> Numeric:
    """Return the time from start to end in the unit. Only whole months and years are counted."""
    if unit not in MONTHS:
        return divided(minus(end.at, start.at), MICROSECONDS[unit] if timed else divided(MICROSECONDS[unit], DAY))
    last_day = day_of(end._replace(offset=start.offset), timed)
    first, last = civil(day_of(start, timed), constraints), civil(last_day, constraints)
    months = plus(times(12, minus(last.year, first.year)), minus(last.month, first.month))
    reached = moved_to(start, _day_in(last.year, last.month, first.day, constraints), timed)
    off_the_end = negated(is_a_day(last_day)) if timed else False
    forward = minus(months, choose(any_of(less(end.at, reached), off_the_end), 1, 0))
    backward = minus(times(-1, months), choose(any_of(less(reached, end.at), off_the_end), 1, 0))
    size = MONTHS[unit]
    return choose(at_most(start.at, end.at), quotient(forward, size), times(-1, quotient(backward, size)))
