"""Treat numbers, dates and times as positions on one line."""

from __future__ import annotations

import math
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import Final

from policy_studio.logic.rules import Predicate
from policy_studio.logic.values import Bound, Number, Value, decimal_places, simplest

_EPOCH: Final = datetime(2000, 1, 1, tzinfo=UTC)
_MICROSECOND: Final = timedelta(microseconds=1)
_LEAST_STEP: Final = Fraction(1, 10**120)  # This is finer than any number that can be written.
_FAR: Final = 10**110
_FIRST: Final = datetime(200, 1, 1, tzinfo=UTC)
_LAST: Final = datetime(9800, 1, 1, tzinfo=UTC)
_MOST_PLACES: Final = 6


def position(value: Value) -> Number:
    if isinstance(value, datetime):
        return (value - _EPOCH) // _MICROSECOND
    if isinstance(value, date):
        return value.toordinal()
    assert isinstance(value, int | Fraction)
    return value


class Scale:
    """The positions that one input can take.

    `unit` parts a position from its neighbour, and `grid` is the step that people use: a cent, a day or a minute.
    """

    def __init__(self, predicate: Predicate, near: Value) -> None:
        """Start from `near`, which is the present value or a likely one."""
        assert predicate.type is not None
        self._base, self._near = predicate.type.base, near
        self.unit: Number = 1
        self.grid: Number = 1
        ends: tuple[Value, Value] = (-_FAR, _FAR)
        if self._base == "time":
            ends, self.grid = (_FIRST, _LAST), 60_000_000
        elif self._base == "date":
            ends = _FIRST.date(), _LAST.date()
        elif not predicate.type.whole:
            least = 4 if predicate.type.percent else 2
            places = least if predicate.type.money else max(decimal_places(position(near)) or 0, least)
            self.unit, self.grid = _LEAST_STEP, Fraction(1, 10 ** min(places, _MOST_PLACES))
        low, high = predicate.declared.low, predicate.declared.high
        self.low = self.above(self._inside(low), self.unit) if low else position(ends[0])
        self.high = self.below(self._inside(high), self.unit) if high else position(ends[1])
        self.start = min(max(position(near), self.low), self.high)
        # Past this distance a value is no longer a likely one.
        self.span = 1000 * max(self.start, -self.start, 1) if self._base == "number" else 4000 * self.grid
        if self._base == "time":
            self.span *= 24 * 60

    @property
    def week_around(self) -> list[Number]:
        """For a date, the days up to a week from the start, among which each weekday lies on either side."""
        days = (self.start + step for step in range(-6, 7)) if self._base == "date" else ()
        return [day for day in days if self.low <= day <= self.high]

    def _inside(self, bound: Bound) -> Number:
        value, inward = bound
        return position(value) + inward * _LEAST_STEP / 2

    def value(self, at: Number) -> Value:
        if isinstance(self._near, datetime):
            return (_EPOCH + int(at) * _MICROSECOND).astimezone(self._near.tzinfo)
        return date.fromordinal(int(at)) if self._base == "date" else simplest(at)

    def above(self, at: Number, step: Number) -> Number:
        """Round up to a multiple of the step."""
        return simplest(math.ceil(Fraction(at) / step) * step)

    def below(self, at: Number, step: Number) -> Number:
        """Round down to a multiple of the step."""
        return simplest(math.floor(Fraction(at) / step) * step)

    def nearest(self, low: Number, high: Number) -> Number | None:
        """Return the roundest position in the interval that is nearest to the start, or None if none can be written."""
        for step in (self.grid, *(max(Fraction(self.grid, 10**finer), self.unit) for finer in range(1, 9))):
            first, last = self.above(low, step), self.below(high, step)
            if first <= last:
                return min(max(self.below(self.start, step), first), last)
        return None

    def bound(self, at: Number, inward: int) -> Bound | None:
        """Return an end of an interval as people would write it, or None at the end of the scale.

        `inward` is 1 for a lower end and -1 for an upper one. The bound never reaches past the end itself.
        """
        if at == (self.low if inward > 0 else self.high):
            return None
        outside = at - inward * self.unit
        if at % self.grid and not outside % self.grid:
            return self.value(outside), inward
        rounded = self.above(at, self.grid) if inward > 0 else self.below(at, self.grid)
        return self.value(rounded), 0
