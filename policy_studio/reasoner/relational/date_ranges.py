"""The days over which a date ranges, for each row of a frame.

Rows often differ in nothing but the ends of their ranges, as with "the 180 days up to each date of a trip". Each day is
then tried once for all of them, and a row's range is a segment of those days.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from policy_studio.logic.terms import Aggregate, Some, conjuncts, date_range
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.relational import matching
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.keys import distinct_rows
from policy_studio.reasoner.relational.matching import Segments
from policy_studio.reasoner.relational.vectors import Same, by_row, conjunction
from policy_studio.reasoner.semantics.dates import days_between
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED
from policy_studio.reasoner.sites import outer_terms


class Days(NamedTuple):
    """Some days, with the condition's truth for each, and the segment of them that each of some rows ranges over."""

    frame: Frame
    truths: bytes
    segments: Segments


class DateRanges:
    """The ranges of one `there is` or aggregate, for the rows of a frame."""

    def __init__(self, evaluator: FrameEvaluator, term: Some | Aggregate, frame: Frame) -> None:
        self._evaluator, self._frame = evaluator, frame
        self._variable = term.variable if isinstance(term, Some) else term.member
        _, *self._tests = conjuncts(term.condition)
        self._amounts = [term.amount] if isinstance(term, Aggregate) else []
        ends = (by_row(evaluator.values(end, frame), frame.size) for end in date_range(self._variable, term.condition))
        self._ranges = list(map(cache(days_between), *ends))

    def unknown(self) -> tuple[list[int], Frame]:
        """Return the rows whose days are not known, and a frame of them in which the date is unknown."""
        rows = [row for row, days in enumerate(self._ranges) if days is None]
        return rows, self._frame.subset(rows).with_bindings({self._variable.name: Same(UNKNOWN)})

    def known(self) -> Iterator[Days]:
        """Yield the days of all other rows, a batch at a time."""
        examples: list[int] = []
        ordinals: list[int] = []
        spans: list[tuple[int, int, int]] = []
        previous = None
        for group, first, stop, row in self._in_order():
            # A range that overlaps those before it, or touches them, carries their days on.
            if group != previous or first > ordinals[-1] + 1:
                if len(ordinals) >= matching.BATCH_PAIRS:
                    yield self._tried(examples, ordinals, spans)
                    examples, ordinals, spans = [], [], []
                previous, following = group, first
            else:
                following = ordinals[-1] + 1
            start = len(ordinals) - (following - first)
            spans.append((row, start, start + stop - first))
            ordinals += range(following, stop)
            examples += [row] * (stop - following)
        if spans:
            yield self._tried(examples, ordinals, spans)

    def _in_order(self) -> list[tuple[int, int, int, int]]:
        """Return the group, first day, end and row of each range. A group agrees in all that is said of a day."""
        outer = outer_terms(self._variable, [*self._tests, *self._amounts])
        _, groups = distinct_rows([self._evaluator.vector(term, self._frame) for term in outer], self._frame.size)
        return sorted((groups[row], days.start, days.stop, row) for row, days in enumerate(self._ranges) if days)

    def _tried(self, examples: Sequence[int], ordinals: Sequence[int], spans: Sequence[tuple[int, int, int]]) -> Days:
        distinct = sorted(set(ordinals))
        calendar = Frame(len(distinct), {self._variable.name: list(map(date.fromordinal, distinct))})
        positions = {ordinal: position for position, ordinal in enumerate(distinct)}
        days = self._frame.paired(examples, calendar, list(map(positions.__getitem__, ordinals)))
        truths = conjunction([self._evaluator.truths(test, days) for test in self._tests], days.size)
        owners, starts, stops = zip(*spans, strict=True)
        return Days(days, truths, Segments(owners, starts, stops, range(days.size), None))


def on_some_day(evaluator: FrameEvaluator, some: Some, frame: Frame) -> bytes:
    """Return the truth of there being a date that meets the condition, for each row."""
    found = bytearray([FAILS]) * frame.size
    ranges = DateRanges(evaluator, some, frame)
    for _, truths, segments in ranges.known():
        for owner, start, stop in zip(*segments[:3], strict=True):
            if truths.find(HOLDS, start, stop) >= 0:
                found[owner] = HOLDS
            elif truths.find(UNDECIDED, start, stop) >= 0:
                found[owner] = UNDECIDED
    rows, unknown = ranges.unknown()
    for row, truth in zip(rows, evaluator.truths(some.condition, unknown), strict=True):
        found[row] = FAILS if truth == FAILS else UNDECIDED
    return bytes(found)
