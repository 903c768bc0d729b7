"""Totals over members that may be undecided, and whose amounts may be unknown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from policy_studio.analysis.smt.arithmetic import ZERO, added, chosen_span, greater, lesser
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    choose,
    divided,
    equal,
    implies,
    less,
    negated,
    plus,
)
from policy_studio.analysis.smt.values import (
    NONE,
    Amount,
    Span,
    Truth,
    blank,
    chosen,
    exactly,
    looser,
    within,
)


class Share(NamedTuple):
    """One record's part in a total."""

    truth: Truth
    amount: Amount
    many: bool = False  # it stands for any number of records that were not given

    @property
    def counts(self) -> Formula:
        """It is not known to be out."""
        return negated(any_of(self.truth.fails, self.amount.none))

    @property
    def settled(self) -> Formula:
        return implies(self.counts, all_of(self.truth.holds, self.amount.exact))

    @property
    def certain(self) -> Formula:
        return all_of(self.counts, self.truth.holds, negated(self.amount.doubts_none))


def total_of(operator: str, shares: Sequence[Share], *, timed: bool) -> Amount:
    shares = [share for share in shares if share.counts is not False]
    settled, exact = all_of(*(share.settled for share in shares)), _exactly(operator, shares)
    return exact if settled is True else chosen(settled, exact, _bounded(operator, shares, timed))


def _exactly(operator: str, shares: Sequence[Share]) -> Amount:
    if operator in ("highest", "lowest"):
        best = NONE
        for share in shares:
            this = exactly(share.amount.at, share.amount.offset)
            low, high = (best, this) if operator == "highest" else (this, best)
            beats = any_of(less(low.at, high.at), all_of(equal(low.at, high.at), less(low.offset, high.offset)))
            best = chosen(all_of(share.counts, any_of(best.none, beats)), this, best)
        return best
    total = plus(*(choose(share.counts, share.amount.at, 0) for share in shares))
    if operator != "average":
        return exactly(total)
    # One case for each count keeps the arithmetic linear.
    count, average = plus(*(choose(share.counts, 1, 0) for share in shares)), NONE
    for size in range(1, len(shares) + 1):
        average = chosen(equal(count, size), exactly(divided(total, size)), average)
    return average


def _bounded(operator: str, shares: Sequence[Share], timed: bool) -> Amount:
    if operator in ("total", "number"):
        return within(reduce(added, map(_part_of_sum, shares)), False)
    any_certain = any_of(*(share.certain for share in shares))
    if operator == "average":
        return blank(negated(any_certain))
    sure, possible = [share.certain for share in shares], [share.counts for share in shares]
    spans = [share.amount.span for share in shares]
    most, least = _picked(greater, possible, spans), _picked(lesser, possible, spans)
    if operator == "highest":
        span = Span(chosen_span(any_certain, _picked(greater, sure, spans), least).low, most.high)
    else:
        span = Span(least.low, chosen_span(any_certain, _picked(lesser, sure, spans), most).high)
    exact_time = timed and any_of(*(all_of(share.counts, share.amount.exact) for share in shares))
    return within(chosen_span(exact_time, Span(), span), negated(any_certain))


def _picked(pick: Callable[[Span, Span], Span], included: Sequence[Formula], spans: Sequence[Span]) -> Span:
    best, started = spans[0], included[0]
    for counts, span in zip(included[1:], spans[1:], strict=True):
        best = chosen_span(counts, chosen_span(started, pick(best, span), span), best)
        started = any_of(started, counts)
    return best


def _part_of_sum(share: Share) -> Span:
    span = share.amount.span
    widened = Span(looser(span.low, ZERO, upper=False), looser(span.high, ZERO, upper=True))
    if share.many:
        widened = Span(*(ZERO._replace(present=all_of(end.present, equal(end.at, 0))) for end in widened))
    return chosen_span(share.counts, chosen_span(share.certain, span, widened), Span(ZERO, ZERO))
