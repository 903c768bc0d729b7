"""The join: for each row of a frame, the records for which some conjuncts do not fail.

Records are hashed by their equalities, and each group is sorted by one range. A row's matches are then a segment of
that order, and need not be listed. An unknown value matches every other, so records and rows are first classed by
which of their keys are known, and each class of records is looked up by each class of rows.
"""

from __future__ import annotations

import operator
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, count, repeat
from typing import Any, Final, NamedTuple

from policy_studio.logic.terms import Condition
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.join_keys import JoinKeys, Lookup
from policy_studio.reasoner.relational.keys import BLANK, BOUNDED, EXACT, NONE, comparable, exactness
from policy_studio.reasoner.relational.vectors import Vector, at, by_row, conjunction, grouped, picked
from policy_studio.reasoner.semantics.truth import HOLDS, UNDECIDED

# No more pairs than about this are held at once.
BATCH_PAIRS: Final = 100_000
# A join is good enough if it leaves no more pairs than this for each record and row.
FEW_PAIRS_EACH = 4
_PAIRS_PER_UNIT_OF_WORK: Final = 4

# This translates the truths UNDECIDED, HOLDS and FAILS into codes of exactness, so that tests class rows as keys do.
_AS_EXACTNESS: Final = bytes([BLANK, EXACT, NONE]).ljust(256)


class Segments(NamedTuple):
    """Some matches of a join. Row `owners[n]` matches the records at `order[starts[n]:stops[n]]`."""

    owners: Sequence[int]
    starts: Sequence[int]
    stops: Sequence[int]
    order: Sequence[int]
    truth: int | None  # This is the condition's truth for every pair, or None if each must be evaluated.
    can_hold: bool = True  # Otherwise it is undecided at best.

    @property
    def pair_count(self) -> int:
        return sum(self.stops) - sum(self.starts)

    def where(self, marks: Sequence[Any]) -> Segments:
        """Return the segments whose marks are true."""
        owners, starts, stops = (list(compress(column, marks)) for column in self[:3])
        return self._replace(owners=owners, starts=starts, stops=stops)


class Pairs(NamedTuple):
    """Matches one by one: each row of the frame with a record's row."""

    owners: list[int]
    members: list[int]
    segments: Segments  # They are the same matches, as segments of these two lists.


def pair_count(matches: Sequence[Segments]) -> int:
    return sum(segments.pair_count for segments in matches)


def pairs_in(evaluator: FrameEvaluator, segments: Segments) -> Iterator[Pairs]:
    """Yield the pairs a batch at a time. Raise LimitError if there are too many."""
    evaluator.model.spend(segments.pair_count // _PAIRS_PER_UNIT_OF_WORK)
    sizes = list(map(operator.sub, segments.stops, segments.starts))
    before = [0, *accumulate(sizes)]
    first = 0
    while before[first] < before[-1]:
        last = min(bisect_left(before, before[first] + BATCH_PAIRS), len(sizes))
        span = slice(first, last)
        owners = list(chain.from_iterable(map(repeat, segments.owners[span], sizes[span])))
        slices = map(slice, segments.starts[span], segments.stops[span])
        members = list(chain.from_iterable(map(segments.order.__getitem__, slices)))
        ends = [0, *accumulate(sizes[span])]
        yield Pairs(owners, members, Segments(segments.owners[span], ends[:-1], ends[1:], members, segments.truth))
        first = last


def matches(evaluator: FrameEvaluator, keys: JoinKeys, inner: Frame, frame: Frame) -> list[Segments]:
    """Return, for the frame's rows, all the rows of `inner` for which the conjuncts may not fail.

    Of several ranges, the first that leaves few pairs is looked up, or else the one that leaves fewest.
    """
    if not inner.size or not frame.size:
        return []
    options: list[list[Segments]] = []
    for ranged in keys.ranges or [""]:
        if (keys, ranged) not in inner.kept:
            inner.kept[keys, ranged] = _Members(evaluator, keys, keys.ranges.get(ranged, []), inner)
        options.append(inner.kept[keys, ranged].matching(frame))
        if pair_count(options[-1]) <= FEW_PAIRS_EACH * (inner.size + frame.size):
            break
    return min(options, key=pair_count)


class _Index:
    """Rows in the order of their keys, and within one key in the order of their values."""

    def __init__(self, rows: Sequence[int], keys: Sequence[Sequence[Any]], values: Sequence[Any] | None) -> None:
        if values is not None:
            rows = sorted(rows, key=values.__getitem__)
        groups: dict[Any, list[int]] = defaultdict(list)
        for key, row in zip(_zipped(keys, rows), rows, strict=True):
            groups[key].append(row)
        self.order = list(chain.from_iterable(groups.values()))
        self.values = [] if values is None else picked(values, self.order)
        self._numbers = dict(zip(groups, count()))
        # A key that is absent gets the empty group after the last.
        self._starts = [0, *accumulate(map(len, groups.values()))]
        self._stops = [*self._starts[1:], len(rows)]

    def segments(self, keys: Sequence[Sequence[Any]], rows: Sequence[int]) -> tuple[list[int], list[int]]:
        """Return where the group of each of these rows starts and stops."""
        numbers = list(map(self._numbers.get, _zipped(keys, rows), repeat(len(self._numbers))))
        return picked(self._starts, numbers), picked(self._stops, numbers)

    @cached_property
    def positions(self) -> dict[int, int]:
        return dict(zip(self.order, count()))


def _zipped(columns: Sequence[Sequence[Any]], rows: Sequence[int]) -> Sequence[Any]:
    """Return a key for each of the rows, made of its values in the columns."""
    if len(columns) == 1:
        return picked(columns[0], rows)
    return list(zip(*(picked(column, rows) for column in columns), strict=True)) or [()] * len(rows)


def _classes(codes: Sequence[bytes]) -> Iterator[tuple[tuple[int, ...], Sequence[int]]]:
    """Yield each combination of codes of exactness with its rows. Those with none match nothing, and are left out."""
    row_codes, examples = grouped(codes)
    for code, example in examples.items():
        pattern = tuple(column[example] for column in codes)
        if NONE not in pattern:
            every_row = range(len(row_codes))
            yield pattern, list(compress(every_row, map(operator.eq, row_codes, repeat(code))))


class _Members:
    """The records of a join, with the indexes that have been needed so far."""

    def __init__(self, evaluator: FrameEvaluator, keys: JoinKeys, ranges: list[Lookup], inner: Frame) -> None:
        self._evaluator, self._keys, self._ranges, self._inner = evaluator, keys, ranges, inner
        self._is_exhaustive = not keys.has_others and len(keys.ranges) < 2
        vectors = [evaluator.values(lookup.inner, inner) for lookup in (*keys.equalities, *ranges[:1])]
        self._ranged = vectors[-1] if ranges else ()
        self._columns = [comparable(vector, inner.size) for vector in vectors]
        tests = bytearray(self._tested(keys.member_tests, inner))
        for kind, name in evaluator.model.facts.doubtful:
            if inner.table is not None and kind == inner.table.kind and tests[inner.table.rows[name]] == EXACT:
                tests[inner.table.rows[name]] = BLANK
        self._classes = list(_classes([*(exactness(vector, inner.size) for vector in vectors), bytes(tests)]))
        self._indexes: dict[object, _Index] = {}

    def _tested(self, tests: Sequence[Condition], frame: Frame) -> bytes:
        return conjunction([self._evaluator.truths(test, frame) for test in tests], frame.size).translate(_AS_EXACTNESS)

    def matching(self, frame: Frame) -> list[Segments]:
        keys, equal_count = self._keys, len(self._keys.equalities)
        vectors = [self._evaluator.values(lookup.outer, frame) for lookup in (*keys.equalities, *self._ranges)]
        scales = chain((column.scale for column in self._columns), repeat(self._columns[-1].scale) if vectors else ())
        wanted = [comparable(vector, frame.size, scale).counts for vector, scale in zip(vectors, scales, strict=False)]
        codes = [*(exactness(vector, frame.size) for vector in vectors), self._tested(keys.outer_tests, frame)]
        excluded: Sequence[Any] = ()
        if keys.excluded is not None and self._is_exhaustive:
            records = self._evaluator.values(keys.excluded, frame)
            excluded = by_row(records, frame.size)
            # Every member is other than none, which must not make the row match nothing.
            codes.append(exactness(records, frame.size).replace(bytes([NONE]), bytes([EXACT])))
        found = []
        for pattern, owners in _classes(codes):
            for member_pattern, rows in self._classes:
                usable = tuple(key for key in range(equal_count) if pattern[key] == member_pattern[key] == EXACT)
                is_sorted = bool(self._ranges) and member_pattern[equal_count] == EXACT
                index = self._index(member_pattern, rows, usable, is_sorted=is_sorted)
                starts, stops = index.segments([wanted[key] for key in usable], owners)
                for key, lookup in enumerate(self._ranges, equal_count):
                    if is_sorted and pattern[key] == EXACT:
                        starts, stops = _narrowed(index.values, lookup, picked(wanted[key], owners), starts, stops)
                parts = [Segments(owners, starts, stops, index.order, *self._truth({*pattern, *member_pattern}))]
                in_range = pattern[equal_count : len(vectors)]
                if self._ranges and BOUNDED in (*in_range, member_pattern[equal_count]):
                    inside, outside = self._by_bounds(parts[0], index, vectors[equal_count:], in_range, member_pattern)
                    others = {*pattern[:equal_count], *pattern[len(vectors) :], *member_pattern[:equal_count], BLANK}
                    truth, can_hold = self._truth(others)
                    parts = [*outside, inside._replace(truth=truth, can_hold=can_hold)]
                for part in parts:
                    found += self._without(part, index, picked(excluded, part.owners)) if excluded else [part]
        return [segments for segments in found if segments.pair_count]

    def _by_bounds(
        self, segments: Segments, index: _Index, outer: Sequence[Vector], codes: Sequence[int], pattern: Sequence[int]
    ) -> tuple[Segments, list[Segments]]:
        """Return the matches whose range is undecided, as one side lies well within the other's bounds, and the rest.

        A blank amount that is declared to be at least $0 would otherwise be tried against its whole group.
        """
        scale, owners = self._columns[-1].scale, segments.owners
        member_code = pattern[len(self._keys.equalities)]
        if member_code == EXACT:
            bounded = [vector for vector, code in zip(outer, codes, strict=True) if code == BOUNDED]
            starts, stops = [], []
            for owner, start, stop in zip(owners, segments.starts, segments.stops, strict=True):
                low, high = _common_bounds([at(vector, owner) for vector in bounded], scale)
                starts.append(start if low is None else bisect_right(index.values, low, start, stop))
                stops.append(stop if high is None else bisect_left(index.values, high, starts[-1], stop))
            outside = [segments._replace(stops=starts), segments._replace(starts=stops)]
            return segments._replace(starts=starts, stops=stops), outside
        low = high = None
        if member_code == BOUNDED:
            low, high = _common_bounds([at(self._ranged, row) for row in index.order], 1)

        def is_inside(known: Any) -> bool:
            if isinstance(known, Unknown):
                return member_code == BLANK or not (known.low or known.high)
            return (low is None or low < known) and (high is None or known < high)

        marks = [all(is_inside(at(vector, owner)) for vector in outer) for owner in owners]
        return segments.where(marks), [segments.where(list(map(operator.not_, marks)))]

    def _index(self, pattern: object, rows: Sequence[int], usable: tuple[int, ...], *, is_sorted: bool) -> _Index:
        if (pattern, usable) not in self._indexes:
            keys = [self._columns[key].counts for key in usable]
            self._indexes[pattern, usable] = _Index(rows, keys, self._columns[-1].counts if is_sorted else None)
        return self._indexes[pattern, usable]

    def _truth(self, codes: set[int]) -> tuple[int | None, bool]:
        """Return `truth` and `can_hold` for the matches between two classes, which have these codes among them."""
        if not self._is_exhaustive or BOUNDED in codes or (BLANK in codes and self._keys.is_rearranged):
            # Rearranging may make an unknown of what was exact, such as a date shifted by half a day.
            return None, BLANK not in codes or self._keys.has_shift
        return (UNDECIDED, False) if BLANK in codes else (HOLDS, True)

    def _without(self, segments: Segments, index: _Index, names: Sequence[Any]) -> list[Segments]:
        """Return the segments before and after the record that each row excludes."""
        assert self._inner.table is not None
        rows, position_of = self._inner.table.rows, index.positions
        positions = [position_of.get(rows.get(name, -1), -1) for name in names]
        ends = zip(positions, segments.starts, segments.stops, strict=True)
        cuts = [position if start <= position < stop else stop for position, start, stop in ends]
        resumes = [min(cut + 1, stop) for cut, stop in zip(cuts, segments.stops, strict=True)]
        return [segments._replace(stops=cuts), segments._replace(starts=resumes)]


def _common_bounds(unknowns: Sequence[Unknown], scale: int) -> tuple[Any, Any]:
    """Return the highest of the lower bounds and the lowest of the upper, each times the scale, or None for none."""
    low = max((it.low[0] for it in unknowns if it.low), default=None)
    high = min((it.high[0] for it in unknowns if it.high), default=None)
    return tuple(end * scale if end and scale > 1 else end for end in (low, high))  # type: ignore[return-value]


def _narrowed(
    values: Sequence[Any], lookup: Lookup, bounds: Sequence[Any], starts: list[int], stops: list[int]
) -> tuple[list[int], list[int]]:
    """Return the part of each sorted segment whose values pass the lookup against its bound."""
    search = bisect_left if lookup.operator in (">=", "<") else bisect_right
    cuts = list(map(search, repeat(values), bounds, starts, stops))
    return (cuts, stops) if lookup.operator in (">", ">=") else (starts, cuts)
