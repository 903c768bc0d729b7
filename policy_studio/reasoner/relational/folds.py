"""Aggregates for all the rows of a frame, by running sums over the segments of a join."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from functools import cache
from itertools import accumulate, chain, compress, count, starmap
from typing import Any, Final

from policy_studio.logic import limits
from policy_studio.logic.operators import AggregateOperator
from policy_studio.logic.terms import DATE_KIND, Aggregate
from policy_studio.logic.values import Known, Unknown, simplest, within
from policy_studio.reasoner.relational.date_ranges import DateRanges
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.keys import BLANK, BOUNDED, EXACT, Scaled, exactness, scaled
from policy_studio.reasoner.relational.matching import Segments, pairs_in
from policy_studio.reasoner.relational.selecting import Selector, marks_of
from policy_studio.reasoner.relational.vectors import Ratios, Vector, at, by_row, compacted, longest, picked, taken
from policy_studio.reasoner.semantics.aggregates import Member, aggregate_of, count_of_different
from policy_studio.reasoner.semantics.arithmetic import calculate
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED

_IS_EXACT: Final = bytes(code == EXACT for code in range(256))
_IS_UNKNOWN: Final = bytes(code in (BLANK, BOUNDED) for code in range(256))


def aggregated(evaluator: FrameEvaluator, selector: Selector, term: Aggregate, frame: Frame) -> Vector:
    """Return what is known of the aggregate for each row."""
    fold = _FOLDS[term.operator](term.operator, frame.size)
    anonymous: Frame | None
    if term.member.kind == DATE_KIND:
        ranges = DateRanges(evaluator, term, frame)
        for days in ranges.known():
            _add_tested(evaluator, fold, term, *days)
        rows, anonymous = ranges.unknown()
    else:
        _add_records(evaluator, selector, fold, term, frame)
        rows, anonymous = list(range(frame.size)), selector.anonymous(term.member, frame)
    if anonymous is not None:
        amounts = evaluator.values(term.amount, anonymous)
        for position, truth in enumerate(evaluator.truths(term.condition, anonymous)):
            if truth != FAILS:
                fold.others[rows[position]].append(Member(UNDECIDED, at(amounts, position), is_anonymous=True))
    return fold.result()


def _add_records(evaluator: FrameEvaluator, selector: Selector, fold: _Fold, term: Aggregate, frame: Frame) -> None:
    table = evaluator.table_frame(term.member)
    amount_is_the_members = evaluator.free_names(term.amount) <= table.variables
    for segments in selector.candidates(term.member, term.condition, frame):
        if segments.truth is not None and amount_is_the_members:
            fold.add(segments, taken(evaluator.vector(term.amount, table), segments.order))
            continue
        for pairs in pairs_in(evaluator, segments):
            paired, truths = selector.tested(term.member, term.condition, frame, pairs)
            _add_tested(evaluator, fold, term, paired, truths, pairs.segments)


def _add_tested(
    evaluator: FrameEvaluator, fold: _Fold, term: Aggregate, choices: Frame, truths: bytes, segments: Segments
) -> None:
    """Take in segments of a frame of choices, for each of which the condition has been evaluated."""
    for truth in {HOLDS, UNDECIDED}.intersection(truths):
        own = _among(segments, marks_of(truths, truth))._replace(truth=truth)
        fold.add(own, evaluator.values(term.amount, choices.subset(own.order)))


def _among(segments: Segments, marks: bytes) -> Segments:
    """Return the segments with only the marked positions of their order. Their new order lists those positions."""
    before = [0, *accumulate(marks)]
    starts, stops = picked(before, segments.starts), picked(before, segments.stops)
    return Segments(segments.owners, starts, stops, list(compress(count(), marks)), segments.truth)


def _filled(segments: Segments) -> Iterator[tuple[int, int, int]]:
    """Yield the owner, the start and the stop of each segment that is not empty."""
    return compress(zip(*segments[:3], strict=True), map(operator.lt, segments.starts, segments.stops))


class _Fold(ABC):
    """Exact amounts are folded a segment at a time. The other members are left to the ordinary aggregate."""

    def __init__(self, operator: AggregateOperator, size: int) -> None:
        self._operator, self._size = operator, size
        self.others: dict[int, list[Member]] = defaultdict(list)

    def add(self, segments: Segments, amounts: Vector) -> None:
        """Take in members, with the amount at each position of their order."""
        assert segments.truth is not None
        codes = exactness(amounts, len(segments.order))
        if unknown := list(compress(count(), codes.translate(_IS_UNKNOWN))):
            self._add_unknown(segments, unknown, [at(amounts, position) for position in unknown])
        if any(codes):
            segments = _among(segments, codes.translate(_IS_EXACT))
            amounts = taken(amounts, segments.order)
        if segments.order:
            self.add_exact(segments, amounts)

    def _add_unknown(self, segments: Segments, positions: list[int], amounts: list[Unknown]) -> None:
        """Take in the members at these positions, whose amounts are not known exactly."""
        truth = segments.truth
        assert truth is not None
        distinct = list(dict.fromkeys(amounts))
        numbers = picked(dict(zip(distinct, count())), amounts)

        members = cache(lambda number, times: self._alike(truth, distinct[number], times))
        for owner, start, stop in _filled(segments):
            if own := numbers[bisect_left(positions, start) : bisect_left(positions, stop)]:
                self.others[owner] += chain.from_iterable(starmap(members, Counter(own).items()))

    def _alike(self, truth: int, amount: Unknown, times: int) -> list[Member]:
        """Return members that come to the same as so many with one unknown amount."""
        is_sum = self._operator in ("total", "number")
        return [Member(truth, calculate("times", (amount, times)) if is_sum else amount, is_anonymous=False)]

    @abstractmethod
    def add_exact(self, segments: Segments, amounts: Vector) -> None:
        """Take in members whose amounts are all exact."""

    @abstractmethod
    def result(self) -> Vector: ...


class _Sums(_Fold):
    """A total, a number or an average."""

    def __init__(self, operator: AggregateOperator, size: int) -> None:
        super().__init__(operator, size)
        self._scale = 1
        self._sure: list[Any] = [0] * size  # These three are multiples of 1/scale.
        self._least: list[Any] = [0] * size  # This is the least that the undecided members could add.
        self._most: list[Any] = [0] * size
        self._counts = [0] * size  # It counts the sure members, for an average.

    def add_exact(self, segments: Segments, amounts: Vector) -> None:
        numbers = scaled(amounts, len(segments.order))
        assert numbers is not None
        counts = self._at_common_scale(numbers)
        if segments.truth == HOLDS:
            _add_segments(self._sure, segments, counts)
            if self._operator == "average":
                _add_segments(self._counts, segments, [1] * len(counts))
        elif self._operator == "average":
            for owner, _, _ in _filled(segments):
                self.others[owner].append(Member(UNDECIDED, 0, is_anonymous=False))
        else:
            _add_segments(self._least, segments, [min(number, 0) for number in counts])
            _add_segments(self._most, segments, [max(number, 0) for number in counts])

    def _at_common_scale(self, numbers: Scaled) -> Sequence[Any]:
        scale = math.lcm(self._scale, numbers.scale)
        if scale > self._scale:
            for sums in (self._sure, self._least, self._most):
                sums[:] = _times(sums, scale // self._scale)
            self._scale = scale
        return _times(numbers.counts, scale // numbers.scale)

    def result(self) -> Vector:
        rows = range(len(self._sure))
        are_whole = Fraction not in map(type, self._sure)
        if self._operator == "average" or not are_whole or longest(self._sure, self._scale) > limits.NUMBER_BITS:
            return compacted(list(map(self._for_row, rows)))
        inexact = {*self.others, *compress(rows, self._least), *compress(rows, self._most)}
        odd = {row: self._for_row(row) for row in inexact}
        return Ratios(self._sure, self._scale, odd, longest(self._sure, self._scale))

    def _for_row(self, row: int) -> Known:
        def number(multiple: Any) -> Any:
            return multiple if self._scale == 1 else simplest(Fraction(multiple, self._scale))

        sure, others = self._sure[row], self.others.get(row, [])
        if self._operator != "average":
            amounts = [within((number(sure + self._least[row]), 0), (number(sure + self._most[row]), 0))]
        else:
            amounts = [Fraction(number(sure), self._counts[row])] if self._counts[row] else []
        return aggregate_of(self._operator, [*(Member(HOLDS, it, is_anonymous=False) for it in amounts), *others])


def _times(numbers: Sequence[Any], factor: int) -> Sequence[Any]:
    return numbers if factor == 1 else [number * factor for number in numbers]


def _add_segments(sums: list[Any], segments: Segments, numbers: Sequence[Any]) -> None:
    running = [0, *accumulate(numbers)]
    for owner, start, stop in _filled(segments):
        sums[owner] += running[stop] - running[start]


class _Extremes(_Fold):
    """A highest or a lowest amount. Of a segment, only its own highest and lowest can matter."""

    def add_exact(self, segments: Segments, amounts: Vector) -> None:
        assert segments.truth is not None
        values = by_row(amounts, len(segments.order))
        distinct = dict(zip(map(id, values), values, strict=True))
        # Equal instants are told apart by offset, as `aggregate_of` does.
        ordered = sorted(distinct.values(), key=lambda it: (it, isinstance(it, datetime) and it.utcoffset()))
        ranks = picked(dict(zip(map(id, ordered), count())), list(map(id, values)))
        own: Callable[[int, int], int] = max if self._operator == "highest" else min
        for choose in [own] if segments.truth == HOLDS else [max, min]:
            for owner, rank in _extreme_of_each(choose, ranks, segments):
                self.others[owner].append(Member(segments.truth, ordered[rank], is_anonymous=False))

    def result(self) -> Vector:
        return compacted([aggregate_of(self._operator, self.others.get(row, ())) for row in range(self._size)])


def _extreme_of_each(
    choose: Callable[[int, int], int], ranks: list[int], segments: Segments
) -> Iterator[tuple[int, int]]:
    """Yield the owner and the extreme rank of each segment, by a sparse table.

    Level k has the extreme of the 2^k ranks from each position on, and two of those cover any segment.
    """
    levels = [ranks]
    for owner, start, stop in _filled(segments):
        level = (stop - start).bit_length() - 1
        while len(levels) <= level:
            levels.append(list(map(choose, levels[-1], levels[-1][1 << (len(levels) - 1) :])))
        yield owner, choose(levels[level][start], levels[level][stop - (1 << level)])


class _Different(_Fold):
    """A number of different values. A row's stretches of values become sets only when it is counted."""

    def __init__(self, operator: AggregateOperator, size: int) -> None:
        super().__init__(operator, size)
        self._numbers: dict[Any, int] = defaultdict(count().__next__)  # Numbers are quicker to hash than most values.
        self._columns: list[list[int]] = []
        self._stretches: list[tuple[tuple[int, int, int, int], ...]] = [()] * size

    def _alike(self, truth: int, amount: Unknown, times: int) -> list[Member]:
        return [Member(truth, amount, is_anonymous=False)] * times

    def add_exact(self, segments: Segments, amounts: Vector) -> None:
        assert segments.truth is not None
        self._columns.append(picked(self._numbers, by_row(amounts, len(segments.order))))
        for owner, start, stop in _filled(segments):
            self._stretches[owner] += ((segments.truth, len(self._columns) - 1, start, stop),)

    def result(self) -> Vector:
        @cache
        def counted(stretches: tuple[tuple[int, int, int, int], ...], *others: Member) -> Known:
            values: dict[int, set[int]] = {HOLDS: set(), UNDECIDED: set()}
            for truth, column, start, stop in stretches:
                values[truth].update(self._columns[column][start:stop])
            unknown = Counter(member for member in others if member.amount is not None)
            return count_of_different(values[HOLDS], values[UNDECIDED], unknown)

        return compacted([counted(own, *self.others.get(row, ())) for row, own in enumerate(self._stretches)])


_FOLDS: Final[dict[AggregateOperator, Callable[[AggregateOperator, int], _Fold]]] = {
    "total": _Sums,
    "number": _Sums,
    "average": _Sums,
    "highest": _Extremes,
    "lowest": _Extremes,
    "different": _Different,
}
