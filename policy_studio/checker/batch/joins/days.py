"""The days of ranges, for the rows of a frame.

Rows that bind alike all that is said of a day share their days, so that a rolling window tries each day only once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from policy_studio.checker.batch.frames.columns import Column, Frame, each, rows_by_key, tuples_of
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import ANONYMOUS
from policy_studio.checker.batch.joins.selector import PAIRS_PER_BATCH
from policy_studio.checker.kernel.dates import length_of_range
from policy_studio.checker.kernel.terms import Binder, Condition, Term, conjuncts, range_of


class SharedDays(NamedTuple):
    """A frame of days, and for each of some rows of the outer frame, where its own days start and stop in it."""

    frame: Frame
    stretches: list[tuple[int, int, int]]


class Ranges:
    """The range of one date variable in each row of a frame."""

    def __init__(self, evaluator: FrameEvaluator, variable: Binder, condition: Condition, frame: Frame) -> None:
        self._evaluator, self._name, self._frame = evaluator, variable.name, frame
        _, *self.tests = conjuncts(condition)  # The first conjunct holds of every day in the range.
        firsts, lasts = (evaluator.values(end, frame) for end in range_of(variable, condition))
        self._firsts: list[date] = firsts.listed()
        self._lengths: list[int | None] = each(length_of_range, firsts, lasts).listed()

    def unknown(self) -> tuple[list[int], Frame]:
        """Return the rows that have any number of unknown days, and their frame with one that stands for those."""
        rows = [row for row, length in enumerate(self._lengths) if length is None]
        return rows, self._frame.only(rows).binding(self._name, Column.constant(ANONYMOUS, len(rows)))

    def shared(self, said: Sequence[Term]) -> Iterator[SharedDays]:
        """Yield the days of all other rows in batches. Nothing but the terms in `said` may be evaluated for them."""
        names = sorted({name for term in said for name in self._evaluator.free_variables(term)} - {self._name})
        outer = Frame(self._frame.size, {name: self._frame.columns[name] for name in names})
        owners: list[int] = []
        ordinals: list[int] = []
        stretches: list[tuple[int, int, int]] = []
        for rows in rows_by_key(tuples_of(list(outer.columns.values()), outer.size)).values():
            spans = [(row, self._firsts[row].toordinal(), length) for row in rows if (length := self._lengths[row])]
            days = _union([(first, first + length) for _, first, length in spans])
            place_of = dict(zip(days, range(len(ordinals), len(ordinals) + len(days)), strict=True))
            stretches += [(row, place_of[first], place_of[first] + length) for row, first, length in spans]
            owners += [rows[0]] * len(days)
            ordinals += days
            if len(ordinals) >= PAIRS_PER_BATCH:
                yield SharedDays(self._bound(outer.take(owners), ordinals), stretches)
                owners, ordinals, stretches = [], [], []
        if stretches:
            yield SharedDays(self._bound(outer.take(owners), ordinals), stretches)

    def _bound(self, outer: Frame, ordinals: list[int]) -> Frame:
        return outer.binding(self._name, each(date.fromordinal, Column.of(ordinals)))


def _union(intervals: list[tuple[int, int]]) -> list[int]:
    """Return, in order, each number that is in one of the half-open intervals."""
    pieces: list[range] = []
    reached = 0
    for start, stop in sorted(intervals):
        if stop > reached:
            pieces.append(range(max(start, reached), stop))
            reached = stop
    return list(chain.from_iterable(pieces))
