"""An index on the records of a kind, by the links of one condition: hashed on equalities, and sorted for limits.

A link can be looked up only between exact values. So the records are put in classes by which of their inner terms are
unknown, and the bindings by which of their outer terms are. Each pair of classes uses the links that are exact on both
sides, and leaves the others to be evaluated.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from enum import Enum, auto
from functools import partial
from itertools import compress
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each, rows_by_key, tuples_of
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import Inexact, Packed, Ratio, common_denominator, for_equality, is_long
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.batch.joins.links import Limit, sort_conjuncts
from policy_studio.checker.batch.joins.segments import Group, Segment
from policy_studio.checker.kernel.dates import MICROSECOND, MICROSECONDS_IN
from policy_studio.checker.kernel.terms import Binder, Condition

# The index gives a segment the truth HOLDS, or one of these two in place of a truth.
ALIKE: Final = -1  # The condition has one truth for all of its rows, so it is enough to evaluate the first.
MIXED: Final = -2  # The condition must be evaluated for each row.

_MOST_UNKNOWN_VALUES: Final = 8  # A term with more distinct ones than this does not get a class for each.
_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)


class _Shape(Enum):
    """How a value on one side of a link compares with the exact values on the other."""

    EXACT = auto()  # It can be looked up.
    NONE = auto()  # The link fails.
    UNBOUNDED = auto()  # It compares alike with all of them.
    OTHER = auto()  # It must be compared with each.

    __hash__ = object.__hash__  # An enum's own hash runs in Python, and this is taken for every row.


def _shape(value: Packed) -> _Shape:
    if isinstance(value, Inexact):
        return _Shape.OTHER if value.value.low or value.value.high else _Shape.UNBOUNDED
    return _Shape.NONE if value is None else _Shape.OTHER if is_long(value) else _Shape.EXACT


def _joint_shape(*values: Packed) -> _Shape:
    shapes = set(map(_shape, values))
    return next(shape for shape in (_Shape.NONE, _Shape.OTHER, _Shape.UNBOUNDED, _Shape.EXACT) if shape in shapes)


class _RecordClass(NamedTuple):
    """What some records have in common."""

    truth: int  # This is the truth of the inner conjuncts, which is undecided for a doubtful record.
    terms: tuple[_Shape | Inexact, ...]  # For each link, this is the one unknown value that they all have, or a shape.


# For the values of some equalities, this gives the records that have them, with the point of each if they are sorted.
_Groups: TypeAlias = dict[Hashable, tuple[Group, list[int]]]


class Index:
    """It finds, for each binding of the outer variables, all the records for which the conjuncts may not fail."""

    def __init__(self, evaluator: FrameEvaluator, variable: Binder, conjuncts: Sequence[Condition]) -> None:
        self._evaluator = evaluator
        self._table = evaluator.records.table(variable.kind)
        records = Frame.over(variable.name, self._table.names)
        self.conjuncts = sort_conjuncts(variable.name, conjuncts)
        self._scale, self._points, limited = 1, [], []
        if self.conjuncts.limits:
            column = evaluator.values(self.conjuncts.limits[0].inner, records)
            if scale := common_denominator(column.values):
                self._scale, limited = scale, [column] * len(self.conjuncts.limits)
                self._points = each(self._scaled_point, column).listed()
            else:
                self.conjuncts = sort_conjuncts(variable.name, conjuncts, with_limits=False)
        equated = [evaluator.values(equality.inner, records) for equality in self.conjuncts.equalities]
        self._equated = [each(for_equality, column) for column in equated]
        self._classes = self._classify(evaluator.all_hold(self.conjuncts.inner, records), equated + limited)
        self._groups: dict[tuple[_RecordClass, tuple[bool, ...], bool], _Groups] = {}

    # The records

    def _classify(self, inner_truths: bytes, terms: list[Column]) -> dict[_RecordClass, list[int]]:
        """Return the rows of each class of records, but for those that fail whatever they are compared with."""
        certain = truths.all_of([inner_truths, bytes(self._table.existence)], len(inner_truths))
        classes = _rows_by_case([truths.as_column(certain), *map(_inner_shapes, terms)])
        return {
            _RecordClass(truth, tuple(shapes)): rows
            for (truth, *shapes), rows in classes.items()
            if truth != FAILS and _Shape.NONE not in shapes
        }

    def _scaled_point(self, value: Packed) -> int:
        numerator, denominator = _point(value)
        return numerator * self._scale // denominator

    def _groups_of(self, records: _RecordClass, equalities: tuple[bool, ...], is_sorted: bool) -> _Groups:
        """Return the records of a class, grouped by those of the equalities that can be used."""
        if (records, equalities, is_sorted) not in self._groups:
            rows = self._classes[records]
            if is_sorted:
                rows = sorted(rows, key=self._points.__getitem__)
            groups = rows_by_key(_keys(compress(self._equated, equalities), rows), rows)
            self._groups[records, equalities, is_sorted] = {
                key: (Group(own), list(map(self._points.__getitem__, own)) if is_sorted else [])
                for key, own in groups.items()
            }
        return self._groups[records, equalities, is_sorted]

    # The bindings

    def candidates(self, frame: Frame) -> list[list[Segment]]:
        """Return segments for each row of the frame. They do not overlap, and the condition fails for all else."""
        conjuncts, values = self.conjuncts, partial(self._evaluator.values, frame=frame)
        found: list[list[Segment]] = [[] for _ in range(frame.size)]
        if not self._classes or not frame.size:
            return found
        equated = [values(equality.outer) for equality in conjuncts.equalities]
        limiting = [list(map(values, limit.outer)) for limit in conjuncts.limits]
        excluded = [each(self._table.rows.get, values(outer)) for outer in conjuncts.exclusions]
        shapes = [each(_shape, column) for column in equated] + [each(_joint_shape, *it) for it in limiting]
        excludes = [each(lambda row: row is not None, column) for column in excluded]
        outer_truths = truths.as_column(self._evaluator.all_hold(conjuncts.outer, frame))
        keys = [each(for_equality, column) for column in equated]
        ends = [each(partial(self._end, limit), *it) for limit, it in zip(conjuncts.limits, limiting, strict=True)]
        for (outer_truth, *case), owners in _rows_by_case([outer_truths, *shapes, *excludes]).items():
            outer_shapes, is_plain = case[: len(shapes)], outer_truth == HOLDS and all(case[len(shapes) :])
            if outer_truth == FAILS or _Shape.NONE in outer_shapes:
                continue
            for records in self._classes:
                links = list(zip(records.terms, outer_shapes, strict=True))
                truth = self._truth(links, is_plain and records.truth == HOLDS)
                usable = tuple(inner is _Shape.EXACT and outer is _Shape.EXACT for inner, outer in links)
                for owner, segment in self._look_up(records, owners, usable, keys, ends, truth):
                    found[owner].append(segment)
        for column in excluded:
            found = list(map(_without, found, column.listed()))
        return found

    def _truth(self, links: list[tuple[_Shape | Inexact, _Shape]], rest_holds: bool) -> int:
        """Return what is known of the condition, for the records that the usable links leave."""
        if self.conjuncts.rest or any(inner is _Shape.OTHER for inner, _ in links):
            return MIXED
        if (_Shape.EXACT, _Shape.OTHER) in links:
            return MIXED
        return HOLDS if rest_holds and all(link == (_Shape.EXACT, _Shape.EXACT) for link in links) else ALIKE

    def _look_up(
        self,
        records: _RecordClass,
        owners: list[int],
        usable: tuple[bool, ...],
        keys: list[Column],
        ends: list[Column],
        truth: int,
    ) -> Iterator[tuple[int, Segment]]:
        """Yield each of these rows of the frame, with the records of one class that meet the usable links."""
        equalities, limits = usable[: len(keys)], usable[len(keys) :]
        groups = self._groups_of(records, equalities, any(limits))
        in_use = list(compress(zip(self.conjuncts.limits, ends, strict=True), limits))
        lows = _tightest(max, [end.take(owners) for limit, end in in_use if limit.operator in (">", ">=")], len(owners))
        highs = _tightest(
            min, [end.take(owners) for limit, end in in_use if limit.operator in ("<", "<=")], len(owners)
        )
        for owner, key, low, high in zip(owners, _keys(compress(keys, equalities), owners), lows, highs, strict=True):
            if key in groups:
                group, points = groups[key]
                start = 0 if low is None else bisect_left(points, low)
                stop = len(group.rows) if high is None else bisect_right(points, high)
                if start < stop:
                    yield owner, Segment(group, start, stop, truth)

    def _end(self, limit: Limit, base: Packed, offset: Packed = None) -> int:
        """Return the first or the last scaled point that meets the limit, if its outer terms are exact."""
        (a, b), (c, d) = _point(base), _point(offset)
        numerator, denominator = (a * d + limit.factor * c * b) * self._scale, b * d
        floor, ceiling = numerator // denominator, -(-numerator // denominator)
        if limit.operator in ("<=", ">"):
            return floor if limit.operator == "<=" else floor + 1
        return ceiling if limit.operator == ">=" else ceiling - 1


def _point(value: Packed) -> Ratio:
    """Return where a number, a date or a time lies on its line. Any other value is put at zero."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, datetime):
        return (value - _EPOCH) // MICROSECOND, 1
    return value.toordinal() * MICROSECONDS_IN["day"] if isinstance(value, date) else 0, 1


def _inner_shapes(column: Column) -> Column:
    """Return each record's shape or, better, its unknown value, since records that share one compare alike."""
    unknown = {value for value in column.values if isinstance(value, Inexact)}
    are_few = len(unknown) <= _MOST_UNKNOWN_VALUES

    def shape(value: Packed) -> _Shape | Inexact:
        own = _shape(value)
        return value if isinstance(value, Inexact) and (are_few or own is _Shape.UNBOUNDED) else own

    return each(shape, column)


def _rows_by_case(columns: list[Column]) -> dict[tuple[Any, ...], list[int]]:
    """Return the rows that have each combination of values. The columns have few distinct values, and often one."""
    size = len(columns[0].codes)
    if not size:
        return {}
    distinct = [Column.of(column.values) for column in columns]
    # Small integers are quicker to group by than the values are.
    varying = [Column(own.codes, it.codes) for own, it in zip(distinct, columns, strict=True) if len(own.values) > 1]
    groups = rows_by_key(tuples_of(varying, size)).values() if varying else [list(range(size))]
    return {tuple(column.at(rows[0]) for column in columns): rows for rows in groups}


def _keys(columns: Iterable[Column], rows: list[int]) -> list[tuple[Packed, ...]]:
    return tuples_of([column.take(rows) for column in columns], len(rows))


def _tightest(choose: Callable[..., object], ends: list[Column], size: int) -> Sequence[int | None]:
    if not ends:
        return [None] * size
    return (each(choose, *ends) if len(ends) > 1 else ends[0]).listed()


def _without(segments: list[Segment], row: int | None) -> list[Segment]:
    """Return the segments less one row, which splits the one that has it."""
    kept = []
    for group, start, stop, truth in segments:
        place = None if row is None else group.place_of(row)
        if place is None or not start <= place < stop:
            kept.append(Segment(group, start, stop, truth))
            continue
        if start < place:
            kept.append(Segment(group, start, place, truth))
        if place + 1 < stop:
            kept.append(Segment(group, place + 1, stop, truth))
    return kept
