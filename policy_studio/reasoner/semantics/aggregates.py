"""Totals over members that may be undecided, and whose amounts may be unknown."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from policy_studio.logic.values import CLASH, UNKNOWN, Known, Unknown, bounds, within
from policy_studio.reasoner.semantics.arithmetic import ZERO, added, greater, kept_small, lesser
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS


class Member(NamedTuple):
    truth: int
    amount: Any
    many: bool  # it stands for any number of records that were not given


def total_of(operator: str, members: Sequence[Member]) -> Known:
    """`members` leaves out the records whose conditions only fail."""
    if any(member.truth & FAILS or member.amount is CLASH for member in members):
        return CLASH
    members = [member for member in members if member.amount is not None]
    if all(member.truth == HOLDS and not isinstance(member.amount, Unknown) for member in members):
        return kept_small(_exactly(operator, [member.amount for member in members]))
    if operator in ("total", "number"):
        span = reduce(added, map(_share, members))
        return kept_small(within(span.low, span.high))
    certain = [bounds(member.amount) for member in members if _certain(member)]
    if operator == "average" or any(isinstance(member.amount, datetime) for member in members):
        return Unknown(maybe_none=not certain)
    possible = [bounds(member.amount) for member in members]
    if operator == "highest":
        low = reduce(greater, certain).low if certain else reduce(lesser, possible).low
        return within(low, reduce(greater, possible).high, not certain)
    high = reduce(lesser, certain).high if certain else reduce(greater, possible).high
    return within(reduce(lesser, possible).low, high, not certain)


def _exactly(operator: str, amounts: list[Any]) -> Any:
    if operator in ("total", "number"):
        return sum(amounts)
    if not amounts:
        return None
    if operator == "average":
        return Fraction(sum(amounts), len(amounts))
    # Equal instants are told apart by offset, so that the order of the rows does not matter.
    ordered = sorted(amounts, key=lambda amount: (amount, isinstance(amount, datetime) and amount.utcoffset()))
    return ordered[-1] if operator == "highest" else ordered[0]


def _certain(member: Member) -> bool:
    return member.truth == HOLDS and not (isinstance(member.amount, Unknown) and member.amount.maybe_none)


def _share(member: Member) -> Unknown:
    span = bounds(member.amount)
    if _certain(member):
        return span
    low, high = span.low and min(span.low, ZERO), span.high and max(span.high, ZERO)
    if member.many:
        low, high = (end if end == ZERO else UNKNOWN.low for end in (low, high))
    return Unknown(low, high)
