"""Aggregates over members that may be undecided, and whose amounts may be unknown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence, Set
from datetime import datetime
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, assert_never

from policy_studio.logic.operators import AggregateOperator, MeasuringOperator
from policy_studio.logic.values import CLASH, Known, Unknown, bounds, within
from policy_studio.reasoner.semantics.arithmetic import ZERO, added, greater, kept_small, lesser
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS


class Member(NamedTuple):
    """One record of an aggregate, with the truth of its condition and what is known of its amount."""

    truth: int
    amount: Any
    is_anonymous: bool  # It stands for any number of records that were not given.


def aggregate_of(operator: AggregateOperator, members: Sequence[Member]) -> Known:
    """Return what is known of the aggregate. `members` leaves out the records whose conditions only fail."""
    if any(member.truth & FAILS or member.amount is CLASH for member in members):
        return CLASH
    members = [member for member in members if member.amount is not None]
    if operator == "different":
        return _different(members)
    if all(member.truth == HOLDS and not isinstance(member.amount, Unknown) for member in members):
        return kept_small(_exactly(operator, [member.amount for member in members]))
    return _bounded(operator, members)


def count_of_different(sure: Set[Any], undecided: Set[Any], unknown: Counter[Member]) -> Known:
    """Return what is known of a number of different values.

    The sets have the exact values of the sure and of the undecided members. `unknown` counts all other members.
    """
    low = len(sure) or int(any(map(_is_certain, unknown)))
    if any(member.is_anonymous for member in unknown):
        return Unknown((low, 0), None)
    return within((low, 0), (len(sure) + len(undecided - sure) + unknown.total(), 0))


def _different(members: Sequence[Member]) -> Known:
    sure: set[Any] = set()
    undecided: set[Any] = set()
    unknown: Counter[Member] = Counter()
    for member in members:
        if member.is_anonymous or isinstance(member.amount, Unknown):
            unknown[member] += 1
        else:
            (sure if member.truth == HOLDS else undecided).add(member.amount)
    return count_of_different(sure, undecided, unknown)


def _exactly(operator: MeasuringOperator, amounts: list[Any]) -> Any:
    match operator:
        case "total" | "number":
            return sum(amounts)
        case "average":
            return Fraction(sum(amounts), len(amounts)) if amounts else None
        case "highest" | "lowest":
            if not amounts:
                return None
            # Equal instants are told apart by offset, so that the order of the rows does not matter.
            ordered = sorted(amounts, key=lambda amount: (amount, isinstance(amount, datetime) and amount.utcoffset()))
            return ordered[-1] if operator == "highest" else ordered[0]
        case _:
            assert_never(operator)


def _bounded(operator: MeasuringOperator, members: Sequence[Member]) -> Known:
    """Return the bounds of an aggregate in which some member is undecided, or has an unknown amount."""
    if operator == "total" or operator == "number":
        span = reduce(added, map(_contribution, members))
        return kept_small(within(span.low, span.high))
    certain = [bounds(member.amount) for member in members if _is_certain(member)]
    possible = [bounds(member.amount) for member in members]
    if operator == "average" or any(isinstance(member.amount, datetime) for member in members):
        return Unknown(maybe_none=not certain)
    if operator == "highest":
        low = reduce(greater, certain).low if certain else reduce(lesser, possible).low
        return within(low, reduce(greater, possible).high, maybe_none=not certain)
    if operator == "lowest":
        high = reduce(lesser, certain).high if certain else reduce(greater, possible).high
        return within(reduce(lesser, possible).low, high, maybe_none=not certain)
    assert_never(operator)


def _is_certain(member: Member) -> bool:
    """Return True if the member surely counts: its condition holds, and its amount cannot be none."""
    return member.truth == HOLDS and not (isinstance(member.amount, Unknown) and member.amount.maybe_none)


def _contribution(member: Member) -> Unknown:
    """Return the bounds of what the member adds to a sum."""
    span = bounds(member.amount)
    if _is_certain(member):
        return span
    # It may add nothing, so its bounds are widened to take in zero.
    low = None if span.low is None else min(span.low, ZERO)
    high = None if span.high is None else max(span.high, ZERO)
    if member.is_anonymous:  # There may be any number of them, so only a bound of zero survives.
        return Unknown(low if low == ZERO else None, high if high == ZERO else None)
    return Unknown(low, high)
