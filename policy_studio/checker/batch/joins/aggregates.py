"""Aggregates over segments.

Exact amounts are added up here, as whole numbers over one denominator. All other members go to the kernel's
`aggregate`. Its result for some members can stand in for them as one member, so a block need be worked out only once.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache, reduce
from operator import or_
from typing import Any, Final, NamedTuple

from policy_studio.checker.batch.frames.columns import Column, each
from policy_studio.checker.batch.frames.packed import (
    Packed,
    causes_of,
    common_denominator,
    is_exact,
    is_long,
    packed,
    unpacked,
)
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS, UNEXAMINED, either_way
from policy_studio.checker.batch.joins.segments import Segment, Segments
from policy_studio.checker.batch.joins.shapes import normalised
from policy_studio.checker.kernel import truth
from policy_studio.checker.kernel.arithmetic import Member, aggregate
from policy_studio.checker.kernel.terms import Aggregator
from policy_studio.checker.kernel.values import Bound, Value, within


class Subtotal(NamedTuple):
    """What some members come to."""

    number: int = 0  # So many surely count, and have exact amounts.
    units: int | Fraction = 0  # Divided by the denominator, this is the sum of those amounts.
    denominator: int = 1
    # In a total, these are the sums of the negative and of the positive exact amounts that may or may not count.
    below: int | Fraction = 0
    above: int | Fraction = 0
    rest: Value = None  # This is the aggregate of the other members, or None if they are all skipped.
    causes: int = 0


NO_MEMBERS: Final = Subtotal()
UNEXAMINED_MEMBERS: Final = Subtotal(causes=UNEXAMINED)


class Amounts:
    """The amount of each row that segments may speak of."""

    def __init__(self, operator: Aggregator, amounts: Column) -> None:
        self._operator = operator
        self._amounts = amounts
        common = common_denominator(amounts.values)
        self._denominator = common or 1

        def units(amount: Packed) -> int | Fraction | None:
            if operator in ("highest", "lowest") or not isinstance(amount, tuple):
                return None
            return amount[0] * (common // amount[1]) if common else Fraction(*amount)

        self._units: list[Any] = each(units, amounts).listed()
        self._kept: dict[Segment, Subtotal] = {}

    def subtotal(self, segments: Segments | None) -> Subtotal:
        if segments is None:
            return UNEXAMINED_MEMBERS
        if not segments:
            return NO_MEMBERS
        return self._of_segment(segments[0]) if len(segments) == 1 else self._combined(map(self._of_segment, segments))

    def _of_segment(self, segment: Segment) -> Subtotal:
        """Return the subtotal of a segment. It is kept, unless it is as quick to add up again."""
        if segment.truth == HOLDS and segment.is_short:
            units = list(map(self._units.__getitem__, segment.rows))
            if None not in units:
                return Subtotal(len(units), sum(units), self._denominator)
        if segment not in self._kept and segment.is_short:
            self._kept[segment] = self._of_rows(segment)
        elif segment not in self._kept:
            pieces = list(segment.pieces())
            self._kept[segment] = self._combined(map(self._of_segment, pieces if len(pieces) > 1 else segment.halves()))
        return self._kept[segment]

    def _of_rows(self, segment: Segment) -> Subtotal:
        exact, optional, others = [], [], []
        for row in segment.rows:
            if self._units[row] is None or (segment.truth != HOLDS and self._operator == "average"):
                others.append(self._amounts.at(row))
            elif segment.truth == HOLDS:
                exact.append(self._units[row])
            else:
                optional.append(self._units[row])
        members = [_member(segment.truth, amount) for amount in others if amount is not None]
        rest = aggregate(self._operator, members) if members else None
        below, above = sum(min(it, 0) for it in optional), sum(max(it, 0) for it in optional)
        causes = either_way(segment.truth) | causes_of(others)
        return Subtotal(len(exact), sum(exact), self._denominator, below, above, rest, causes)

    def _combined(self, subtotals: Iterable[Subtotal]) -> Subtotal:
        numbers, units, _, below, above, rests, causes = zip(NO_MEMBERS, *subtotals, strict=True)
        rests = tuple(rest for rest in rests if rest is not None)
        rest = aggregate(self._operator, _standing_in(rests)) if len(rests) > 1 else next(iter(rests), None)
        return Subtotal(sum(numbers), sum(units), self._denominator, sum(below), sum(above), rest, reduce(or_, causes))


class DifferentAmounts:
    """The amount of each row, for counting the different ones. A subtotal has the count as the bounds of a sum."""

    def __init__(self, amounts: Column) -> None:
        distinct = Column.of(normalised(amounts).listed())
        self._codes, self._amounts = distinct.codes, distinct.values
        self._inexact = {code for code, amount in enumerate(self._amounts) if not is_exact(amount)}
        self._counted = cache(self._count)

    def subtotal(self, segments: Segments | None) -> Subtotal:
        return UNEXAMINED_MEMBERS if segments is None else self._counted(*segments)

    def _count(self, *segments: Segment) -> Subtotal:
        sure: set[int] = set()
        possible: set[int] = set()
        unknown_count, has_sure, causes = 0, False, 0
        for segment in segments:
            codes = list(map(self._codes.__getitem__, segment.rows))
            exact = set(codes)
            for code in exact & self._inexact:
                exact.remove(code)
                if (amount := self._amounts[code]) is not None:
                    unknown_count += codes.count(code)
                    has_sure |= _member(segment.truth, amount).is_sure
                    causes |= causes_of([amount])
            possible |= exact
            sure |= exact if segment.truth == HOLDS else set()
            causes |= either_way(segment.truth)
        least = max(len(sure), int(has_sure))
        return Subtotal(units=least, above=len(possible) + unknown_count - least, causes=causes)


def amounts_for(operator: Aggregator, amounts: Column) -> Amounts | DifferentAmounts:
    return DifferentAmounts(amounts) if operator == "different" else Amounts(operator, amounts)


def result(operator: Aggregator, subtotal: Subtotal, anonymous: int = FAILS, amount: Packed = None) -> Packed:
    """Return the aggregate of the members and of the anonymous individual, whose truth and amount are given."""
    number, units, denominator, below, above, rest, causes = subtotal
    if operator == "average":
        denominator *= number
    elif operator == "different":  # Each record that was not given may add one, unless its amount is none.
        causes |= causes_of([amount]) if anonymous != FAILS else 0
        operator, amount = "number", None if amount is None else (1, 1)
    has_exact = number > 0 or operator in ("total", "number")
    is_all_exact = has_exact and rest is None and anonymous == FAILS and not (below or above or causes)
    if is_all_exact and isinstance(units, int) and not is_long((units, denominator)):
        return units, denominator
    members = _standing_in([rest])
    if has_exact:
        low, high = (Bound(Fraction(units + end, denominator)) for end in (below, above))
        members += _standing_in([within(low, high, may_be_none=False)])
    if anonymous != FAILS:
        members.append(_member(anonymous, amount)._replace(is_anonymous=True))
        causes |= either_way(anonymous) | causes_of([amount])
    return packed(aggregate(operator, members), causes)


def _member(condition: int, amount: Packed) -> Member:
    return Member(truth.HOLDS if condition == HOLDS else truth.UNDECIDED, unpacked(amount), is_anonymous=False)


def _standing_in(aggregates: Sequence[Value]) -> list[Member]:
    """Return a member for each aggregate of some members. It is sure just if one of those is."""
    return [Member(truth.HOLDS, value, is_anonymous=False) for value in aggregates]
