"""Make the unknowns for an input, and the preferences for values of it that make a case easy to read."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from typing import Any, Final

import z3

from policy_studio.analysis.smt.dates import DAY
from policy_studio.analysis.smt.formulas import (
    all_of,
    at_most,
    between,
    equal,
    is_whole,
    less,
    negated,
    remainder,
    times,
    to_z3,
)
from policy_studio.analysis.smt.solving import Preference
from policy_studio.analysis.smt.values import Amount
from policy_studio.analysis.smt.world import SECOND, Arguments
from policy_studio.logic.values import Type

# These are the ranks of preferences, from the most pressing to the least.
CORRECT, WRITABLE, CENTS, FEW_RECORDS, SENSIBLE, TYPICAL, ROUND = range(7)
USUAL_DAY: Final = date(2026, 3, 2)
MOST_RECORDS: Final = 40  # A case that is written out has at most this many records of a kind.
_PLACES: Final = 12


def unknown(name: str, sort: Any, arguments: Arguments) -> Any:
    """Return an uninterpreted term, which is the same whenever the name and the arguments are the same."""
    return z3.Function(name, *[z3.IntSort()] * len(arguments), sort)(*map(to_z3, arguments))


def free_truth(name: str, arguments: Arguments = ()) -> Any:
    return unknown(name, z3.BoolSort(), arguments)


def free_figure(name: str, value_type: Type, arguments: Arguments = ()) -> Amount:
    """Return an exact value of the type that is left to the solver."""
    real = value_type.base == "number" and not value_type.whole
    at = unknown(name, z3.RealSort() if real else z3.IntSort(), arguments)
    offset = times(SECOND, unknown(f"offset of {name}", z3.IntSort(), arguments)) if value_type.base == "time" else 0
    return Amount(True, at, offset)


def free_value(name: str, value_type: Type, optional: bool, arguments: Arguments = ()) -> Amount:
    """Return a value that is left to the solver, and that may be none if it is optional."""
    figure = free_figure(name, value_type, arguments)
    none = optional and free_truth(f"no {name}", arguments)
    return figure._replace(exact=negated(none), none=none)


def preferences_for(amount: Amount, value_type: Type) -> Iterator[Preference]:
    """Yield the preferences for a value that can be written down and is round."""
    at = amount.at
    if value_type.base == "number":
        shown = times(100, at) if value_type.percent else at
        yield Preference(WRITABLE, is_whole(times(10**_PLACES, at)))
        yield Preference(CENTS, is_whole(times(100, shown)))
        yield Preference(SENSIBLE, at_most(0, at))
        yield Preference(ROUND, is_whole(shown))
    elif value_type.is_list:
        yield Preference(WRITABLE, less(at, 0))  # A text that was met may be no list, and none has such a number.
    elif value_type.base in ("date", "time"):
        scale = DAY if value_type.base == "time" else 1
        for rank, years in ((CENTS, 126), (SENSIBLE, 10), (ROUND, 0)):
            first, last = date(USUAL_DAY.year - years, 1, 1), date(USUAL_DAY.year + years, 12, 31)
            yield Preference(rank, between(first.toordinal() * scale, at, last.toordinal() * scale))
    if value_type.base == "time":
        yield Preference(WRITABLE, equal(remainder(amount.offset, 60 * SECOND), 0))
        yield Preference(CENTS, all_of(equal(amount.offset, 0), equal(remainder(at, 60 * SECOND), 0)))
        yield Preference(ROUND, equal(remainder(at, 3600 * SECOND), 0))
