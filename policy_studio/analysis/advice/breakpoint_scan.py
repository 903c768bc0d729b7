"""Scan one input for its breakpoints: what the reasoner answers as that input moves while the others stay."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Final, NamedTuple

from policy_studio.analysis.advice.dependencies import ComparedPair
from policy_studio.analysis.advice.monotonicity import Monotonicity
from policy_studio.analysis.advice.scale import Scale, position
from policy_studio.analysis.advice.situation import Situation
from policy_studio.logic.answers import Answer
from policy_studio.logic.operators import OrderOperator
from policy_studio.logic.rules import Whether
from policy_studio.logic.terms import Comparison
from policy_studio.logic.values import Number, Unknown, Value

_STRICT_ORDERS: Final[tuple[OrderOperator, ...]] = ("<", ">")
_LADDER: Final = 8  # Each starting point is this many times as far from the present value as the one before.
_MOST_ROOTS: Final = 60  # After this many nested roots, the gaps are taken not to be linear after all.


class ScanPiece(NamedTuple):
    """Values that the policy treats alike, with the one of them that was tried."""

    value: Value
    answer: Answer
    span: Unknown | None = None  # Every value within these bounds gives the answer.
    other_than: tuple[Value, ...] = ()  # The piece stands for any text but these.


@dataclass(frozen=True, slots=True)
class Scan:
    """The values of one input, divided into pieces."""

    pieces: Sequence[ScanPiece]  # There is one for each way in which the policy's comparisons come out.
    offers: Sequence[ScanPiece]  # There is one for each interval that has the same answer, nearest first.
    exhaustive: bool  # The pieces stand for every value, whatever else is missing.


class _Probe(NamedTuple):
    """What one run showed: its answer and, for each compared pair, the difference and the order of its sides."""

    answer: Answer
    gaps: tuple[Number | None, ...]
    orders: tuple[object, ...]
    known: bool  # No gap is unknown.

    @property
    def outcome(self) -> tuple[object, ...]:
        """What must be equal at two positions with no breakpoint between them.

        A value that is computed from the input differs everywhere, so only its being known counts.
        """
        return self.answer.kind, self.orders


class BreakpointScanner:
    """Finds each breakpoint: a position of the input at which one of the compared pairs changes its order.

    Where the gap within each pair is linear, a breakpoint is the root of a line, and is found exactly. Where the gaps
    are only monotonic, it is found by bisection. Either way, two positions with the same orders have the same orders
    between them. For other functions that does not follow, so nothing is said of values that were not tried.
    """

    def __init__(
        self,
        scale: Scale,
        pairs: Sequence[ComparedPair],
        monotonicity: Monotonicity,
        run: Callable[[Value], tuple[Situation, Answer]],
    ) -> None:
        self._scale, self._pairs, self._monotonicity, self._run = scale, pairs, monotonicity, run
        self._probes: dict[Number, _Probe] = {}
        self._exact = monotonicity < Monotonicity.ANY

    def scan(self) -> Scan:
        """Find the breakpoints, and return the pieces between them."""
        starts = sorted(set(self._starts()))
        for low, high in pairwise(starts):
            self._refine(low, high)
        self._probe(starts[0])
        probes, places = self._probes, sorted(self._probes)
        alike = [list(run) for _, run in groupby(places, key=lambda at: (probes[at].outcome, probes[at].answer))]
        same_answer = [list(run) for _, run in groupby(places, key=lambda at: probes[at].answer)]
        pieces = [self._piece(run) for run in sorted(alike, key=self._distance)]
        offers = [self._piece(run) for run in sorted(same_answer, key=self._distance)]
        pieces += [self._piece([end]) for end in self._ends()]
        exhaustive = self._exact and all(probe.known for probe in probes.values()) and None not in pieces
        return Scan(list(filter(None, pieces)), list(filter(None, offers)), exhaustive)

    def _ends(self) -> list[Number]:
        """Return the furthest likely positions.

        One may change nothing by itself, yet leave room for another input to.
        """
        scale = self._scale
        ends = max(scale.low, scale.start - scale.span), min(scale.high, scale.start + scale.span)
        rounded = {scale.above(ends[0], scale.grid), scale.below(ends[1], scale.grid)} - {scale.start}
        return sorted(at for at in rounded if self._pairs and scale.low <= at <= scale.high)

    def _starts(self) -> Iterable[Number]:
        """Yield the positions to try first. Unless the gaps are linear, they include a ladder to either side."""
        scale = self._scale
        yield scale.start
        if self._monotonicity < Monotonicity.ANY:
            yield from (scale.low, scale.high)
        else:
            yield from scale.week_around
        distance = scale.grid
        while self._monotonicity > Monotonicity.LINEAR and distance < scale.span * _LADDER:
            for at in (scale.start - distance, scale.start + distance):
                yield min(max(scale.below(at, scale.grid), scale.low), scale.high)
            distance *= _LADDER

    def _probe(self, at: Number) -> _Probe:
        if at not in self._probes:
            situation, answer = self._run(self._scale.value(at))
            values = {side: situation.value(side) for side in {side for pair in self._pairs for side in pair}}
            gaps: list[Number | None] = []
            orders: list[object] = []
            for pair in self._pairs:
                left, right = values[pair.left], values[pair.right]
                if isinstance(left, str) or isinstance(right, str):
                    gaps.append(None)
                    orders.append((left, right))
                elif left is None or right is None or isinstance(left, Unknown) or isinstance(right, Unknown):
                    gaps.append(None)
                    orders.append(
                        tuple(situation.answer(Whether(Comparison(sign, pair))).kind for sign in _STRICT_ORDERS)
                    )
                else:
                    gaps.append(gap := position(left) - position(right))
                    orders.append((gap > 0) - (gap < 0))
            known = not any(isinstance(value, Unknown) for value in values.values())
            self._probes[at] = _Probe(answer, tuple(gaps), tuple(orders), known)
        return self._probes[at]

    def _refine(self, first: Number, last: Number) -> None:
        """Split the interval until each breakpoint in it lies between neighbouring positions."""
        pending = [(first, last, 0)]
        while pending:
            low, high, depth = pending.pop()
            if self._probe(low).outcome != self._probe(high).outcome and high - low > self._scale.unit:
                if (middle := self._split(low, high, depth)) is None:
                    self._exact = False
                else:
                    pending += [(low, middle, depth + 1), (middle, high, depth + 1)]

    def _split(self, low: Number, high: Number, depth: int) -> Number | None:
        """Return the next position to try between two that differ, or None if no round one is left."""
        scale, below, above = self._scale, self._probes[low], self._probes[high]
        turning = (at for at, order in enumerate(below.orders) if order != above.orders[at])
        low_gap, high_gap = next(((below.gaps[at], above.gaps[at]) for at in turning), (None, None))
        middle: Number = self._halfway(low, high)
        if low_gap is not None and high_gap is not None:
            root = low + Fraction(low_gap * (high - low), low_gap - high_gap)
            if self._monotonicity == Monotonicity.LINEAR and depth < _MOST_ROOTS:
                root = Fraction(scale.below(root, 1)) if scale.unit == 1 else root
                return min(max(root, low + scale.unit), high - scale.unit)
            # Interpolation is fast where the gap is nearly linear, and bisection is sure, so they take turns.
            if depth % 2 == 0:
                middle = root
        first, last = scale.above(low + scale.unit, scale.grid), scale.below(high - scale.unit, scale.grid)
        return min(max(scale.below(middle, scale.grid), first), last) if first <= last else None

    def _halfway(self, low: Number, high: Number) -> Number:
        """Return the midpoint or, if one end is very far, a step towards it. That spares hundreds of halvings."""
        near, far = sorted((low, high), key=lambda at: self._distance([at]))
        stride = max(self._distance([near]), self._scale.span) * _LADDER**2
        if high - low <= 2 * stride:
            return Fraction(low + high, 2)
        return near + stride if far > near else near - stride

    def _distance(self, run: Sequence[Number]) -> Number:
        return max(run[0] - self._scale.start, self._scale.start - run[-1], 0)

    def _piece(self, run: Sequence[Number]) -> ScanPiece | None:
        """Return the piece for a run of positions, or None if no value in it can be written down."""
        scale, answer = self._scale, self._probe(run[0]).answer
        at = scale.nearest(run[0], run[-1])
        if at is None or self._probe(at).answer != answer:
            return None
        low, high = scale.bound(run[0], 1), scale.bound(run[-1], -1)
        spans = self._monotonicity < Monotonicity.ANY and len(run) > 1 and not (low and high and low >= high)
        return ScanPiece(scale.value(at), answer, Unknown(low, high) if spans else None)
