"""How the truth of a condition follows from that of its parts, and from arguments that are not exact."""

from __future__ import annotations

from collections.abc import Iterable
from types import NoneType
from typing import Final

from policy_studio.checker.kernel.gaps import NO_GAPS, Gaps, all_of
from policy_studio.checker.kernel.truth import BOTH, FAILS, HOLDS, UNDECIDED, Truth, truth_of
from policy_studio.checker.kernel.values import Clash, Unknown, Value

# As a count for `tally`, this means every part, however many there turn out to be.
ALL: Final = None


def tally(parts: Iterable[tuple[Truth, Gaps]], to_hold: int | None, to_fail: int | None) -> tuple[Truth, Gaps]:
    """Return the truth of a condition that holds if so many parts hold, and fails if so many fail.

    This is Kleene's logic, counted. Once examined parts alone decide the whole, the others need no examination.
    """
    all_gaps = []
    holding = failing = examined_holding = examined_failing = 0
    for truth, gaps in parts:
        all_gaps.append(gaps)
        holding += truth.holds
        failing += truth.fails
        if gaps.unexamined is None and truth is HOLDS:
            examined_holding += 1
            if examined_holding == to_hold:
                return HOLDS, NO_GAPS
        elif gaps.unexamined is None and truth is FAILS:
            examined_failing += 1
            if examined_failing == to_fail:
                return FAILS, NO_GAPS
    holds = holding >= (len(all_gaps) if to_hold is ALL else to_hold)
    fails = failing >= (len(all_gaps) if to_fail is ALL else to_fail)
    return truth_of(holds=holds, fails=fails), all_of(all_gaps)


def truth_about_inexact(arguments: Iterable[Value]) -> Truth | None:
    """Return the truth of anything that is said of a clash, of none or of an unknown. Return None if all are exact."""
    types = set(map(type, arguments))
    if Clash in types:
        return BOTH
    if NoneType in types:
        return FAILS
    if Unknown in types:
        return UNDECIDED
    return None
