"""Encode totals over members that may be undecided, and whose amounts may be unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple, assert_never

from policy_studio.analysis.smt.arithmetic import ZERO, added, chosen_span, greater, lesser
from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    choose,
    divided,
    equal,
    identity,
    implies,
    is_fixed,
    less,
    negated,
    plus,
)
from policy_studio.analysis.smt.values import (
    NONE,
    Amount,
    End,
    SymbolicBounds,
    Truth,
    blank,
    chosen,
    exactly,
    looser,
    within,
)
from policy_studio.logic.operators import AggregateOperator, MeasuringOperator


class Contribution(NamedTuple):
    """One record's part in a total."""

    truth: Truth
    amount: Amount
    many: bool = False  # It stands for any number of records that were not given.

    @property
    def counts(self) -> Formula:
        """The formula that says that the record is not known to be left out."""
        return negated(any_of(self.truth.fails, self.amount.none))

    @property
    def settled(self) -> Formula:
        """The formula that says that the record is known to be out, or known to be in with an exact amount."""
        return implies(self.counts, all_of(self.truth.holds, self.amount.exact))

    @property
    def certain(self) -> Formula:
        """The formula that says that the record is known to be in, though its amount may be unknown."""
        return all_of(self.counts, self.truth.holds, negated(self.amount.possibly_none))


def total_of(operator: AggregateOperator, members: Sequence[Contribution], *, timed: bool) -> Amount:
    """Return the aggregate's exact value where every member is settled, and its bounds elsewhere."""
    members = [member for member in members if member.counts is not False]
    if operator == "different":
        return _different(members)
    settled, exact = all_of(*(member.settled for member in members)), _exactly(operator, members)
    return exact if settled is True else chosen(settled, exact, _bounded(operator, members, timed))


def _different(members: Sequence[Contribution]) -> Amount:
    """Return the bounds of a number of different values. They meet where every member is settled."""
    known = [(all_of(each.counts, each.amount.exact), each) for each in members if not each.many]
    most = _count_of_values((counts, each.amount.at) for counts, each in known)
    if all(member.settled is True for member in members):
        return exactly(most)
    sure = _count_of_values((all_of(counts, each.truth.holds), each.amount.at) for counts, each in known)
    least = choose(all_of(equal(sure, 0), any_of(*(member.certain for member in members))), 1, sure)
    most = plus(most, *(choose(all_of(each.counts, each.amount.unknown), 1, 0) for _, each in known))
    is_bounded = negated(any_of(*(member.counts for member in members if member.many)))
    return within(SymbolicBounds(End(True, least), End(is_bounded, most)), False)


def _count_of_values(values: Iterable[tuple[Formula, Numeric]]) -> Numeric:
    """Count the different values among those whose formulas hold."""
    merged: dict[object, tuple[Formula, Numeric]] = {}
    for counts, value in values:
        earlier, _ = merged.get(identity(value), (False, value))
        merged[identity(value)] = any_of(earlier, counts), value
    # Fixed values are now all different, so with those first only the others need be compared.
    ordered = sorted(merged.values(), key=lambda entry: not is_fixed(entry[1]))
    firsts = []
    for position, (counts, value) in enumerate(ordered):
        before = [] if is_fixed(value) else ordered[:position]
        is_repeat = any_of(*(all_of(other_counts, equal(other, value)) for other_counts, other in before))
        firsts.append(choose(all_of(counts, negated(is_repeat)), 1, 0))
    return plus(*firsts)


def _exactly(operator: MeasuringOperator, members: Sequence[Contribution]) -> Amount:
    """Return the aggregate's value in the cases where every member is settled."""
    match operator:
        case "total" | "number":
            return exactly(_sum(members))
        case "average":
            return _average(members)
        case "highest" | "lowest":
            return _extreme(members, highest=operator == "highest")
        case _:
            assert_never(operator)


def _sum(members: Sequence[Contribution]) -> Numeric:
    return plus(*(choose(member.counts, member.amount.at, 0) for member in members))


def _average(members: Sequence[Contribution]) -> Amount:
    total = _sum(members)
    count = plus(*(choose(member.counts, 1, 0) for member in members))
    # One case for each count keeps the arithmetic linear.
    average = NONE
    for size in range(1, len(members) + 1):
        average = chosen(equal(count, size), exactly(divided(total, size)), average)
    return average


def _extreme(members: Sequence[Contribution], *, highest: bool) -> Amount:
    """Return the highest or the lowest amount. Two times at one instant are ordered by their offsets."""
    best = NONE
    for member in members:
        this = exactly(member.amount.at, member.amount.offset)
        low, high = (best, this) if highest else (this, best)
        beats = any_of(less(low.at, high.at), all_of(equal(low.at, high.at), less(low.offset, high.offset)))
        best = chosen(all_of(member.counts, any_of(best.none, beats)), this, best)
    return best


def _bounded(operator: MeasuringOperator, members: Sequence[Contribution], timed: bool) -> Amount:
    """Return what is known of the aggregate in the cases where some member is not settled."""
    match operator:
        case "total" | "number":
            return within(reduce(added, map(_part_of_sum, members)), False)
        case "average":
            return blank(negated(any_of(*(member.certain for member in members))))
        case "highest" | "lowest":
            return _bounded_extreme(members, highest=operator == "highest", timed=timed)
        case _:
            assert_never(operator)


def _bounded_extreme(members: Sequence[Contribution], *, highest: bool, timed: bool) -> Amount:
    sure, possible = [member.certain for member in members], [member.counts for member in members]
    any_certain = any_of(*sure)
    spans = [member.amount.span for member in members]
    most, least = _picked(greater, possible, spans), _picked(lesser, possible, spans)
    if highest:
        span = SymbolicBounds(chosen_span(any_certain, _picked(greater, sure, spans), least).low, most.high)
    else:
        span = SymbolicBounds(least.low, chosen_span(any_certain, _picked(lesser, sure, spans), most).high)
    exact_time = timed and any_of(*(all_of(member.counts, member.amount.exact) for member in members))
    return within(chosen_span(exact_time, SymbolicBounds(), span), negated(any_certain))


def _picked(
    pick: Callable[[SymbolicBounds, SymbolicBounds], SymbolicBounds],
    included: Sequence[Formula],
    spans: Sequence[SymbolicBounds],
) -> SymbolicBounds:
    """Fold `pick` over the spans that are included."""
    best, started = spans[0], included[0]
    for counts, span in zip(included[1:], spans[1:], strict=True):
        best = chosen_span(counts, chosen_span(started, pick(best, span), span), best)
        started = any_of(started, counts)
    return best


def _part_of_sum(member: Contribution) -> SymbolicBounds:
    """Return the bounds of what one member adds to a sum. One that may not count may add zero."""
    span = member.amount.span
    widened = SymbolicBounds(looser(span.low, ZERO, upper=False), looser(span.high, ZERO, upper=True))
    if member.many:
        widened = SymbolicBounds(*(ZERO._replace(present=all_of(end.present, equal(end.at, 0))) for end in widened))
    return chosen_span(member.counts, chosen_span(member.certain, span, widened), SymbolicBounds(ZERO, ZERO))
