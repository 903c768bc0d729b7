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
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.join_keys import JoinKeys, Lookup
from policy_studio.reasoner.relational.keys import BLANK, BOUNDED, EXACT, NONE, comparable, exactness
from policy_studio.reasoner.relational.vectors import by_row, conjunction, grouped, picked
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

    @property
    def pair_count(self) -> int:
        return sum(self.stops) - sum(self.starts)

    def where(self, marks: Sequence[Any]) -> Segments:
        """Return the segments whose marks are true."""
        owners, starts, stops = (list(compress(column, marks)) for column in self[:3])
        return Segments(owners, starts, stops, self.order, self.truth)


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
                usable = tuple(at for at in range(equal_count) if pattern[at] == member_pattern[at] == EXACT)
                is_sorted = bool(self._ranges) and member_pattern[equal_count] == EXACT
                index = self._index(member_pattern, rows, usable, is_sorted=is_sorted)
                starts, stops = index.segments([wanted[at] for at in usable], owners)
                for at, lookup in enumerate(self._ranges, equal_count):
                    if is_sorted and pattern[at] == EXACT:
                        starts, stops = _narrowed(index.values, lookup, picked(wanted[at], owners), starts, stops)
                segments = Segments(owners, starts, stops, index.order, self._truth({*pattern, *member_pattern}))
                found += self._without(segments, index, picked(excluded, owners)) if excluded else [segments]
        return [segments for segments in found if segments.pair_count]

    def _index(self, pattern: object, rows: Sequence[int], usable: tuple[int, ...], *, is_sorted: bool) -> _Index:
        if (pattern, usable) not in self._indexes:
            keys = [self._columns[at].counts for at in usable]
            self._indexes[pattern, usable] = _Index(rows, keys, self._columns[-1].counts if is_sorted else None)
        return self._indexes[pattern, usable]

    def _truth(self, codes: set[int]) -> int | None:
        """Return the truth of the conjuncts for the matches between two classes, which have these codes among them."""
        if not self._is_exhaustive or BOUNDED in codes or (BLANK in codes and self._keys.is_rearranged):
            return None
        return UNDECIDED if BLANK in codes else HOLDS

    def _without(self, segments: Segments, index: _Index, names: Sequence[Any]) -> list[Segments]:
        """Return the segments before and after the record that each row excludes."""
        assert self._inner.table is not None
        rows, position_of = self._inner.table.rows, index.positions
        positions = [position_of.get(rows.get(name, -1), -1) for name in names]
        ends = zip(positions, segments.starts, segments.stops, strict=True)
        cuts = [position if start <= position < stop else stop for position, start, stop in ends]
        resumes = [min(cut + 1, stop) for cut, stop in zip(cuts, segments.stops, strict=True)]
        return [segments._replace(stops=cuts), segments._replace(starts=resumes)]


def _narrowed(
    values: Sequence[Any], lookup: Lookup, bounds: Sequence[Any], starts: list[int], stops: list[int]
) -> tuple[list[int], list[int]]:
    """Return the part of each sorted segment whose values pass the lookup against its bound."""
    search = bisect_left if lookup.operator in (">=", "<") else bisect_right
    cuts = list(map(search, repeat(values), bounds, starts, stops))
    return (cuts, stops) if lookup.operator in (">", ">=") else (starts, cuts)
