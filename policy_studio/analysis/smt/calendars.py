"""Encode calendars, such as business days: which days they include, and shifts by a number of their days."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Final

import z3

from policy_studio.analysis.smt import dates
from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    at_most,
    between,
    choose,
    equal,
    floor,
    implies,
    is_whole,
    less,
    magnitude,
    minus,
    negated,
    plus,
    quotient,
    remainder,
    times,
    to_z3,
)
from policy_studio.analysis.smt.side_constraints import Approximation, SideConstraints
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.analysis.smt.values import Truth
from policy_studio.logic import limits
from policy_studio.logic.rules import Calendar, RecurringDay
from policy_studio.reasoner.semantics.dates import shifted_in_calendar

_INT: Final = z3.IntSort()


class Days:
    """A calendar whose lists of days, such as holidays, are complete."""

    def __init__(
        self, calendar: Calendar, lists: Mapping[str, Collection[date]], recurring: Mapping[str, Sequence[RecurringDay]]
    ) -> None:
        self._weekdays = sorted(calendar.weekdays)
        self._lists = tuple(name for name in calendar.lists if name not in recurring)
        self._recurring = sorted({entry for name in calendar.lists for entry in recurring.get(name, ())}, key=repr)
        days = {day for name in self._lists for day in lists[name] if day.weekday() not in calendar.weekdays}
        self._holidays = sorted(day.toordinal() for day in days)
        years = [{day.year for day in lists[name]} for name in self._lists]
        self._covered = _covered_ranges(set.intersection(*years)) if years else None
        # Two versions of a policy that agree on a calendar share its functions.
        self._name = repr((self._weekdays, self._lists, self._holidays, self._covered, self._recurring))

    def includes(self, day: Numeric, reached: Formula, constraints: SideConstraints) -> Truth:
        """Return whether the day is one of the calendar's. It is undecided in a year that the lists do not cover."""
        constraints.fixes_days |= bool(self._lists)
        excluded, covered = any_of(self._excludes(day), self._recurs(day, constraints)), self._covers(day, day)
        self._note_unlisted(all_of(reached, negated(any_of(excluded, covered))), constraints)
        return Truth(all_of(negated(excluded), covered), excluded)

    def shifted(
        self, day: Numeric, amount: Numeric, reached: Formula, constraints: SideConstraints
    ) -> tuple[Numeric, Formula]:
        """Return the day on which a shift lands, and the formula that says that this day is known."""
        if len(self._weekdays) == 7:
            raise OutOfReach("a calendar has no days")
        constraints.fixes_days |= bool(self._lists)
        count = floor(amount)
        end = z3.Function(f"shift {self._name}", _INT, _INT, _INT)(to_z3(day), to_z3(count))
        forward, backward = less(0, count), less(count, 0)
        constraints.require(
            implies(equal(count, 0), equal(end, day)),
            implies(any_of(forward, backward), negated(self._excludes(end))),
            implies(forward, at_most(plus(day, count), end)),
            implies(backward, at_most(end, plus(day, count))),
        )
        self._require_landing(day, count, end, reached, constraints)
        covered = any_of(
            equal(count, 0),
            all_of(forward, self._covers(plus(day, 1), end)),
            all_of(backward, self._covers(end, minus(day, 1))),
        )
        short = at_most(magnitude(count), limits.CALENDAR_SHIFT_DAYS)
        self._note_unlisted(all_of(reached, negated(covered)), constraints)
        constraints.limit(all_of(reached, negated(short)), f"a shift is over {limits.CALENDAR_SHIFT_DAYS:,} days")
        return end, all_of(is_whole(amount), short, covered)

    def _note_unlisted(self, formula: Formula, constraints: SideConstraints) -> None:
        constraints.limit(formula, f"a date is in a year for which no {' or '.join(self._lists)} is listed")

    def _excludes(self, day: Numeric) -> Formula:
        """Return the formula that says that the day is left out for its weekday, or by a list of dates."""
        weekday = _weekday(day)
        return any_of(*(equal(weekday, off) for off in self._weekdays), *(equal(day, off) for off in self._holidays))

    def _recurs(self, day: Numeric, constraints: SideConstraints) -> Formula:
        """Return the formula that says that one of the recurring days falls on this day."""
        if not self._recurring:
            return False
        parts, weekday = dates.civil(day, constraints), _weekday(day)
        from_the_end = minus(day, plus(dates.last_day_of_month(parts, constraints), 1))
        return any_of(
            *(
                all_of(
                    equal(parts.month, entry.month),
                    entry.weekday is None or equal(weekday, entry.weekday),
                    between(entry.first, parts.day if entry.first > 0 else from_the_end, entry.last),
                )
                for entry in self._recurring
            )
        )

    def _covers(self, first: Numeric, last: Numeric) -> Formula:
        """Return the formula that says that the lists cover every year from the first day to the last."""
        if self._covered is None:
            return True
        return any_of(*(all_of(between(start, first, end), between(start, last, end)) for start, end in self._covered))

    def _require_landing(
        self, day: Numeric, count: Numeric, end: Numeric, reached: Formula, constraints: SideConstraints
    ) -> None:
        """Require that `end` lies `count` of the calendar's days from `day`."""
        back = choose(less(count, 0), 1, 0)
        passed = minus(self._days_up_to(minus(end, back)), self._days_up_to(minus(day, back)))
        if not self._recurring:
            constraints.require(equal(passed, count))
            return

        # No formula counts the recurring days that are passed, so a shift is worked out where a model uses it.
        def truth(day: int, count: int) -> Formula:
            landed = dates.is_a_day(day) and shifted_in_calendar(date.fromordinal(day), count, self._counts)
            return not isinstance(landed, date) or equal(end, landed.toordinal())

        constraints.require(at_most(magnitude(count), magnitude(passed)))
        obstacle = "it turns on a shift across recurring days"
        constraints.approximations.append(Approximation(reached, (day, count), truth, obstacle))

    def _counts(self, day: date) -> bool:
        return not self._excludes(day.toordinal()) and not any(entry.falls_on(day) for entry in self._recurring)

    def _days_up_to(self, day: Numeric) -> Numeric:
        """Count the calendar's days from day 1 up to and including this one, as if it had no recurring days."""
        rest = remainder(day, 7)
        this_week = (choose(less(weekday, rest), 1, 0) for weekday in range(7) if weekday not in self._weekdays)
        holidays = (choose(at_most(holiday, day), -1, 0) for holiday in self._holidays)
        return plus(times(7 - len(self._weekdays), quotient(day, 7)), *this_week, *holidays)


class AnyDays(Days):
    """An over-approximation of a calendar to whose lists the data may add any days."""

    def __init__(
        self, calendar: Calendar, lists: Mapping[str, Collection[date]], recurring: Mapping[str, Sequence[RecurringDay]]
    ) -> None:
        super().__init__(calendar, lists, recurring)
        self._added = z3.Function(f"added {self._lists}", _INT, z3.BoolSort())

    def _note_unlisted(self, formula: Formula, constraints: SideConstraints) -> None:
        constraints.over_approximate = True
        super()._note_unlisted(formula, constraints)

    def _excludes(self, day: Numeric) -> Formula:
        return any_of(super()._excludes(day), self._added(to_z3(day)))

    def _covers(self, first: Numeric, last: Numeric) -> Formula:
        listed = z3.Function(f"listed {self._name}", _INT, _INT, z3.BoolSort())
        return any_of(super()._covers(first, last), listed(to_z3(first), to_z3(last)))

    def _require_landing(
        self, day: Numeric, count: Numeric, end: Numeric, reached: Formula, constraints: SideConstraints
    ) -> None:
        """Require nothing, since any number of added days may be passed."""


def _weekday(day: Numeric) -> Numeric:
    return remainder(minus(day, 1), 7)  # Day 1 is a Monday.


def _covered_ranges(years: Collection[int]) -> list[tuple[int, int]]:
    """Return the first and the last day number of each run of consecutive years."""
    firsts = sorted(year for year in years if year - 1 not in years)
    lasts = sorted(year for year in years if year + 1 not in years)
    runs = zip(firsts, lasts, strict=True)
    return [(date(first, 1, 1).toordinal(), date(last, 12, 31).toordinal()) for first, last in runs]
