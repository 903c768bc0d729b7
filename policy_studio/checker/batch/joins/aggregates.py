"""Aggregates over segments.

Exact amounts that surely count are added up here, as whole numbers over one denominator. All others go to the kernel's
`aggregate`. Its result for some members can stand in for them as one member, so a block need be worked out only once.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, Final, NamedTuple

from policy_studio.checker.batch.frames.columns import Column, each
from policy_studio.checker.batch.frames.packed import Packed, causes_of, common_denominator, is_long, packed, unpacked
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS, UNEXAMINED, either_way
from policy_studio.checker.batch.joins.segments import Segment, Segments
from policy_studio.checker.kernel import truth
from policy_studio.checker.kernel.arithmetic import Member, aggregate
from policy_studio.checker.kernel.terms import Aggregator
from policy_studio.checker.kernel.values import Value


class Subtotal(NamedTuple):
    """What some members come to."""

    number: int = 0  # So many surely count, and have exact amounts.
    units: int | Fraction = 0  # Divided by the denominator, this is the sum of those amounts.
    denominator: int = 1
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
        if len(segments) == 1 and segments[0].is_short:
            return self._of_piece(segments[0])
        return self._combined([self._of_piece(piece) for segment in segments for piece in segment.pieces()])

    def _of_piece(self, piece: Segment) -> Subtotal:
        """Return the subtotal of a block or of a short segment. It is kept, unless it is as quick to add up again."""
        if piece.truth == HOLDS and piece.is_short:
            units = list(map(self._units.__getitem__, piece.rows))
            if None not in units:
                return Subtotal(len(units), sum(units), self._denominator)
        if piece not in self._kept:
            is_short = piece.is_short
            self._kept[piece] = (
                self._of_rows(piece) if is_short else self._combined(map(self._of_piece, piece.halves()))
            )
        return self._kept[piece]

    def _of_rows(self, piece: Segment) -> Subtotal:
        exact, others = [], []
        for row in piece.rows:
            if piece.truth == HOLDS and self._units[row] is not None:
                exact.append(self._units[row])
            else:
                others.append(self._amounts.at(row))
        members = [_member(piece.truth, amount) for amount in others if amount is not None]
        rest = aggregate(self._operator, members) if members else None
        return Subtotal(len(exact), sum(exact), self._denominator, rest, either_way(piece.truth) | causes_of(others))

    def _combined(self, subtotals: Iterable[Subtotal]) -> Subtotal:
        number, causes, rests = 0, 0, []
        units: int | Fraction = 0
        for part in subtotals:
            number, units, causes = number + part.number, units + part.units, causes | part.causes
            if part.rest is not None:
                rests.append(part.rest)
        rest = aggregate(self._operator, _standing_in(rests)) if len(rests) > 1 else next(iter(rests), None)
        return Subtotal(number, units, self._denominator, rest, causes)


def result(operator: Aggregator, subtotal: Subtotal, anonymous: int = FAILS, amount: Packed = None) -> Packed:
    """Return the aggregate of the members and of the anonymous individual, whose truth and amount are given."""
    number, units, denominator, rest, causes = subtotal
    if operator == "average":
        denominator *= number
    has_exact = number > 0 or operator in ("total", "number")
    is_all_exact = has_exact and rest is None and anonymous == FAILS and not causes
    if is_all_exact and isinstance(units, int) and not is_long((units, denominator)):
        return units, denominator
    members = _standing_in([Fraction(units, denominator), rest] if has_exact else [rest])
    if anonymous != FAILS:
        members.append(_member(anonymous, amount)._replace(is_anonymous=True))
        causes |= either_way(anonymous) | causes_of([amount])
    return packed(aggregate(operator, members), causes)


def _member(condition: int, amount: Packed) -> Member:
    return Member(truth.HOLDS if condition == HOLDS else truth.UNDECIDED, unpacked(amount), is_anonymous=False)


def _standing_in(aggregates: Sequence[Value]) -> list[Member]:
    """Return a member for each aggregate of some members. It is sure just if one of those is."""
    return [Member(truth.HOLDS, value, is_anonymous=False) for value in aggregates]
