"""An index on the records of a kind, by the links of one condition: hashed on equalities, and sorted for limits.

A link can be looked up only between exact values. So the records are put in classes by the shapes of their inner terms,
and the bindings by the shapes of their outer terms. Each pair of classes uses the links that are exact on both sides,
and leaves the others to be evaluated.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import compress, groupby, pairwise, product
from operator import itemgetter
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each, rows_by_key, tuples_of
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import Inexact, Packed, common_denominator
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.batch.joins.links import Limit, sort_conjuncts
from policy_studio.checker.batch.joins.segments import Group, Segment, size_of
from policy_studio.checker.batch.joins.shapes import (
    EquatedTerm,
    Shape,
    bounds,
    inner_shapes,
    limit_shapes,
    normalised,
    point,
)
from policy_studio.checker.kernel.terms import Binder, Condition

# The index gives a segment the truth HOLDS, or one of these two in place of a truth.
ALIKE: Final = -1  # The condition has one truth for all of its rows, so it is enough to evaluate the first.
MIXED: Final = -2  # The condition must be evaluated for each row.

# An inequality may cut so many gaps in a segment. It may cut fewer in one that holds, where a witness is soon found.
_MOST_GAPS: Final = {ALIKE: 64, HOLDS: 8, MIXED: 0}
FEW_CANDIDATES: Final = 8  # With no more than this for each binding, it does not pay to look for fewer.
_PAIRS_PER_GAP: Final = 8  # A gap takes about as much time and room as so many pairs do.


class _Class(NamedTuple):
    """What some records, or some bindings, have in common. A record's unknown value stands in place of its shape."""

    truth: int  # This is the truth of the inner or the outer conjuncts. It is undecided for a doubtful record.
    equalities: tuple[Shape | Inexact, ...]
    limits: tuple[Shape | Inexact, ...]
    inequalities: tuple[Shape | Inexact, ...]

    @property
    def shapes(self) -> tuple[Shape | Inexact, ...]:
        return self.equalities + self.limits + self.inequalities


class _OuterValues(NamedTuple):
    """The outer side of each link, for the rows of a frame."""

    equalities: list[Column]
    limits: list[list[Column]]
    inequalities: list[Column]


# For the values of some equalities, this gives the records that have them, with the point of each if they are sorted.
_Groups: TypeAlias = dict[Hashable, tuple[Group, list[int]]]
_Found: TypeAlias = Iterator[tuple[int, Segment]]  # Each segment comes with its row of the frame.


class Index:
    """It finds, for each binding of the outer variables, all the records for which the conjuncts may not fail."""

    def __init__(
        self,
        evaluator: FrameEvaluator,
        variable: Binder,
        conjuncts: Sequence[Condition],
        spend: Callable[[int], None],
        sorted_by: int = 0,
    ) -> None:
        """`sorted_by` says by which of the limited terms it is sorted."""
        self._evaluator, self._spend = evaluator, spend
        table = evaluator.records.table(variable.kind)
        records = Frame.over(variable.name, table.names)
        self.conjuncts = sort_conjuncts(variable.name, conjuncts, sorted_by=sorted_by)
        has_rival = sorted_by + 1 < len(self.conjuncts.limited_terms)
        self._rival = cache(partial(Index, evaluator, variable, conjuncts, spend, sorted_by + 1)) if has_rival else None
        self._scale = 1  # The points of the limited term are whole numbers once they are multiplied by this.
        self._points: list[int] = []
        limited: list[Column] = []
        if self.conjuncts.limits:
            column = evaluator.values(self.conjuncts.limits[0].inner, records)
            if scale := common_denominator(column.values):
                self._scale, limited = scale, [inner_shapes(column)] * len(self.conjuncts.limits)
                self._points = each(lambda it: it[0] * scale // it[1], each(point, column)).listed()
            else:
                self.conjuncts = sort_conjuncts(variable.name, conjuncts, sorted_by=None)
        self._equated = [EquatedTerm(evaluator.values(it.inner, records)) for it in self.conjuncts.equalities]
        self._unequal = [EquatedTerm(evaluator.values(it.inner, records)) for it in self.conjuncts.inequalities]
        self._classes = _classes(
            truths.all_of([evaluator.all_hold(self.conjuncts.inner, records), bytes(table.existence)], records.size),
            [inner_shapes(term.column) for term in self._equated],
            limited,
            [inner_shapes(term.column) for term in self._unequal],
        )
        self._groups: dict[tuple[_Class, tuple[bool, ...], bool], _Groups] = {}
        self._stretches: dict[tuple[Group, EquatedTerm], dict[Packed, list[tuple[int, int]]]] = {}

    def candidates(self, frame: Frame) -> list[list[Segment]]:
        """Return segments for each row of the frame. They do not overlap, and the condition fails for all else.

        Where this order leaves many candidates, another limited term may leave fewer.
        """
        found = self._own_candidates(frame)
        if self._rival is None or _count(found) <= FEW_CANDIDATES * frame.size:
            return found
        return min(found, self._rival().candidates(frame), key=_count)

    def _own_candidates(self, frame: Frame) -> list[list[Segment]]:
        conjuncts, values = self.conjuncts, partial(self._evaluator.values, frame=frame)
        found: list[list[Segment]] = [[] for _ in range(frame.size)]
        if not self._classes or not frame.size:
            return found
        outer = _OuterValues(
            [normalised(values(equality.outer)) for equality in conjuncts.equalities],
            [list(map(values, limit.outer)) for limit in conjuncts.limits],
            [normalised(values(inequality.outer)) for inequality in conjuncts.inequalities],
        )
        classes = _classes(
            self._evaluator.all_hold(conjuncts.outer, frame),
            list(map(EquatedTerm.outer_shapes, self._equated, outer.equalities)),
            list(map(limit_shapes, outer.limits)),
            list(map(EquatedTerm.outer_shapes, self._unequal, outer.inequalities)),
        )
        for bindings, owners in classes.items():
            # Each limit gives its first or last point if it is exact, and where its truth may change if it is bounded.
            ends = [
                each(
                    partial(self._end if shape is Shape.EXACT else self._cuts, limit), *(it.take(owners) for it in own)
                )
                for limit, shape, own in zip(conjuncts.limits, bindings.limits, outer.limits, strict=True)
            ]
            for records in self._classes:
                for place, segment in self._look_up(records, bindings, owners, outer, ends):
                    found[owners[place]].append(segment)
        return found

    def _truth(self, records: _Class, bindings: _Class) -> int:
        """Return what is known of the condition, for the records that the index leaves."""
        links = list(zip(records.shapes, bindings.shapes, strict=True))
        if self.conjuncts.rest or Shape.OTHER in records.shapes or (Shape.EXACT, Shape.OTHER) in links:
            return MIXED
        are_exact = all(link == (Shape.EXACT, Shape.EXACT) for link in links)
        return HOLDS if are_exact and records.truth == bindings.truth == HOLDS else ALIKE

    def _look_up(
        self, records: _Class, bindings: _Class, owners: list[int], outer: _OuterValues, ends: list[Column]
    ) -> _Found:
        """Yield the records of one class for the bindings of one class, which are numbered by their places in it."""
        truth, equalities = self._truth(records, bindings), _both(records.equalities, bindings.equalities, Shape.EXACT)
        limits = _both(records.limits, bindings.limits, Shape.EXACT)
        cutting = _both(records.limits, bindings.limits, Shape.BOUNDED)
        groups = self._groups_of(records, equalities, is_sorted=any(limits + cutting))
        usable = list(compress(zip(self.conjuncts.limits, ends, strict=True), limits))
        keys = _keys(compress(outer.equalities, equalities), owners)
        lows = _joined(max, [end for limit, end in usable if limit.operator in (">", ">=")], len(owners))
        highs = _joined(min, [end for limit, end in usable if limit.operator in ("<", "<=")], len(owners))
        cuts = _joined(set.union, list(compress(ends, cutting)), len(owners))
        found = _segments(map(groups.get, keys), lows, highs, cuts, truth)
        inequalities = _both(records.inequalities, bindings.inequalities, Shape.EXACT)
        for term, column in compress(zip(self._unequal, outer.inequalities, strict=True), inequalities):
            found = self._without(term, column.take(owners).listed(), found)
        return found

    def _groups_of(self, records: _Class, equalities: tuple[bool, ...], *, is_sorted: bool) -> _Groups:
        """Return the records of a class, grouped by those of the equalities that can be used."""
        if (records, equalities, is_sorted) not in self._groups:
            rows = self._classes[records]
            if is_sorted:
                rows = sorted(rows, key=self._points.__getitem__)
            groups = rows_by_key(_keys((term.column for term in compress(self._equated, equalities)), rows), rows)
            self._groups[records, equalities, is_sorted] = {
                key: (Group(own), list(map(self._points.__getitem__, own)) if is_sorted else [])
                for key, own in groups.items()
            }
        return self._groups[records, equalities, is_sorted]

    # Limits

    def _around(self, limit: Limit, base: Packed, offset: Packed) -> tuple[int, int]:
        """Return the floor and the ceiling of the scaled point at which the limit lies."""
        (a, b), (c, d) = point(base), point(offset)
        numerator, denominator = (a * d + limit.factor * c * b) * self._scale, b * d
        return numerator // denominator, -(-numerator // denominator)

    def _end(self, limit: Limit, base: Packed, offset: Packed = None) -> int:
        """Return the first or the last scaled point that meets an exact limit."""
        floor, ceiling = self._around(limit, base, offset)
        if limit.operator in ("<=", ">"):
            return floor if limit.operator == "<=" else floor + 1
        return ceiling if limit.operator == ">=" else ceiling - 1

    def _cuts(self, limit: Limit, base: Packed, offset: Packed = None) -> set[int]:
        """Return the first scaled point at each place where a limit could lie, and the first after it."""
        around = [self._around(limit, *ends) for ends in product(bounds(base), bounds(offset))]
        return {cut for floor, ceiling in around for cut in (ceiling, floor + 1)}

    # Inequalities

    def _without(self, term: EquatedTerm, values: list[Packed], found: _Found) -> _Found:
        """Yield the segments less the records whose term has the binding's value, or as MIXED if those are many."""
        for place, segment in found:
            group, start, stop, truth = segment
            gaps = self._stretches_of(group, term).get(values[place], ()) if truth != MIXED else ()
            first, last = bisect_right(gaps, start, key=itemgetter(1)), bisect_left(gaps, stop, key=itemgetter(0))
            if first == last or last - first > _MOST_GAPS[truth]:
                yield place, segment if first == last else Segment(group, start, stop, MIXED)
                continue
            self._spend(_PAIRS_PER_GAP * (last - first - 1))
            for gap_start, gap_stop in (*gaps[first:last], (stop, stop)):
                if start < gap_start:
                    yield place, Segment(group, start, gap_start, truth)
                start = gap_stop

    def _stretches_of(self, group: Group, term: EquatedTerm) -> dict[Packed, list[tuple[int, int]]]:
        """Return, for each value of the term, the start and the stop of each stretch of the group that has it."""
        if (group, term) not in self._stretches:
            stretches, start = defaultdict(list), 0
            for value, alike in groupby(map(term.column.at, group.rows)):
                stop = start + len(list(alike))
                stretches[value].append((start, stop))
                start = stop
            self._stretches[group, term] = stretches
        return self._stretches[group, term]


def _classes(
    conjuncts: bytes, equalities: list[Column], limits: list[Column], inequalities: list[Column]
) -> dict[_Class, list[int]]:
    """Return the rows of each class, given their truths and shapes. Those that fail in any case are left out."""
    columns = [truths.as_column(conjuncts), *equalities, *limits, *inequalities]
    # Few columns vary, and those have few distinct values. Small integers are quicker to group by than the values are.
    codes = [Column(Column.of(it.values).codes, it.codes) for it in columns if len(set(map(id, it.values))) > 1]
    groups = rows_by_key(tuples_of(codes, len(conjuncts))).values() if codes else [list(range(len(conjuncts)))]
    found = {}
    for rows in filter(None, groups):
        shapes = (tuple(column.at(rows[0]) for column in own) for own in (equalities, limits, inequalities))
        own_class = _Class(conjuncts[rows[0]], *shapes)
        if own_class.truth != FAILS and Shape.NONE not in own_class.equalities + own_class.limits:
            found[own_class] = rows
    return found


def _both(inner: Sequence[Shape | Inexact], outer: Sequence[Shape | Inexact], shape: Shape) -> tuple[bool, ...]:
    """Return, for each link, whether its inner side is exact and its outer side has this shape."""
    return tuple(link == (Shape.EXACT, shape) for link in zip(inner, outer, strict=True))


def _keys(columns: Iterable[Column], rows: list[int]) -> list[tuple[Packed, ...]]:
    return tuples_of([column.take(rows) for column in columns], len(rows))


def _joined(join: Callable[..., object], columns: list[Column], size: int) -> list[Any]:
    """Return, for each row, what its values in the columns join to, or None if there are no columns."""
    if not columns:
        return [None] * size
    return (each(join, *columns) if len(columns) > 1 else columns[0]).listed()


def _count(candidates: list[list[Segment]]) -> int:
    return sum(map(size_of, candidates))


def _segments(
    groups: Iterable[tuple[Group, list[int]] | None],
    lows: list[int | None],
    highs: list[int | None],
    cuts: list[set[int] | None],
    truth: int,
) -> _Found:
    """Yield the stretch of each binding's group that lies from its low point to its high one, cut as asked."""
    for place, (found, low, high, own_cuts) in enumerate(zip(groups, lows, highs, cuts, strict=True)):
        if found is None:
            continue
        group, points = found
        start = 0 if low is None else bisect_left(points, low)
        stop = len(group.rows) if high is None else bisect_right(points, high)
        if start < stop and own_cuts:
            ends = sorted({start, stop, *(bisect_left(points, cut, start, stop) for cut in own_cuts)})
            yield from ((place, Segment(group, *piece, truth)) for piece in pairwise(ends))
        elif start < stop:
            yield place, Segment(group, start, stop, truth)
