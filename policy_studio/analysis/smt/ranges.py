"""Encode the range of days over which a date variable goes."""

from __future__ import annotations

from typing import Final

import z3

from policy_studio.analysis.smt.evaluator import SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Numeric, all_of, any_of, from_z3, less, minus, negated, plus, to_z3
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.analysis.smt.world import Bindings
from policy_studio.logic import limits
from policy_studio.logic.terms import Condition, Variable, date_range

_MOST_DAYS: Final = 400  # A range is written out day by day up to this length.


class DayRange:
    """A range either has its days as choices, or the anonymous individual, or with an end that is none, nothing."""

    def __init__(
        self, evaluator: SymbolicEvaluator, variable: Variable, condition: Condition, bindings: Bindings
    ) -> None:
        first, last = (evaluator.value(end, bindings) for end in date_range(variable, condition))
        self._first, self._length = first.at, plus(minus(last.at, first.at), 1)
        has_exact_ends = all_of(first.exact, last.exact)
        is_too_long = all_of(has_exact_ends, less(limits.RANGE_DAYS, self._length))
        evaluator.world.current.limit(is_too_long, f"a range has over {limits.RANGE_DAYS:,} days")
        self.has_days = all_of(has_exact_ends, negated(is_too_long))
        self.is_anonymous = negated(any_of(self.has_days, first.none, last.none))

    def days(self) -> list[Numeric]:
        """Return the days that it has where it has any. Raise OutOfReach unless they are always equally many."""
        if self.has_days is False:
            return []
        length = from_z3(z3.simplify(to_z3(self._length)))
        if length is None:
            raise OutOfReach("it turns on a range of dates whose length is not fixed")
        if length > _MOST_DAYS:
            raise OutOfReach(f"it turns on a range of over {_MOST_DAYS} dates")
        return [plus(self._first, step) for step in range(int(length))]
