"""The meaning of conditions and expressions, as formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from policy_studio.analysis.smt import dates
from policy_studio.analysis.smt.arithmetic import calculated, compared, lifted
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_least, implies, times
from policy_studio.analysis.smt.values import NONE, Amount, Truth, blank, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings
from policy_studio.language.printer import English
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Total,
    Variable,
)

if TYPE_CHECKING:
    from policy_studio.analysis.smt.encoding import Encoding

# An atom as a premise: a Truth for a statement, an Amount for a value.
Premises = Callable[[str, Arguments], Any]
# Any number of records that were not given.
STRANGER: Final = blank(False)


class Choice(NamedTuple):
    """One way of choosing records for some variables."""

    bindings: Bindings
    exists: Formula = True
    sure: bool = True  # a record that may not be one of its own is never a witness

    def restricted(self, truth: Truth) -> Truth:
        return Truth(all_of(self.sure, self.exists, truth.holds), implies(self.exists, truth.fails))


class Evaluator:
    def __init__(self, encoding: Encoding, premises: Premises, assumed: Premises | None = None) -> None:
        """What is `assumed` of a statement can make a condition fail, but never hold."""
        self.encoding = encoding
        self.world = encoding.world
        self.plan = encoding.plan
        self._premises = premises
        self._assumed = assumed
        self.type_of = English(self.plan.predicates).type_of

    def truth(self, condition: Condition, bindings: Bindings, denied: bool = False) -> Truth:
        while isinstance(condition, Not):
            condition, denied = condition.condition, not denied
        if isinstance(condition, AtLeast):
            return self._junction(condition, bindings, denied)
        if isinstance(condition, Some):
            return self._some(condition, bindings, denied)
        arguments = [self.value(argument, bindings) for argument in condition.arguments]
        if isinstance(condition, Statement):
            return self._statement(condition.predicate, arguments, denied)
        truth = self._comparison(condition, arguments)
        return truth.swapped if denied else truth

    def _junction(self, junction: AtLeast, bindings: Bindings, denied: bool) -> Truth:
        needed = len(junction.parts) - junction.count + 1 if denied else junction.count
        spare = len(junction.parts) - needed
        parts = []
        for part in junction.parts:
            parts.append(truth := self.truth(part, bindings, denied))
            if not spare and truth.fails is True and truth.holds is False:
                return truth
        return Truth(at_least(needed, (p.holds for p in parts)), at_least(spare + 1, (p.fails for p in parts)))

    def _some(self, some: Some, bindings: Bindings, denied: bool) -> Truth:
        found = []
        for choice in self.encoding.choices(self, (some.variable,), some.condition, bindings):
            truth = self.truth(some.condition, choice.bindings, denied)
            found.append(choice.restricted(truth.swapped if denied else truth))
        truth = Truth(any_of(*(each.holds for each in found)), all_of(*(each.fails for each in found)))
        return truth.swapped if denied else truth

    def _statement(self, key: str, arguments: Sequence[Amount], denied: bool) -> Truth:
        named, atom = all_of(*(argument.exact for argument in arguments)), tuple(a.at for a in arguments)
        known = Truth(False, False) if named is False else self.encoding.read(self._premises, key, atom)
        truth = _about(named, arguments, known)
        truth = truth.swapped if denied else truth
        if self._assumed is None or named is False:
            return truth
        assumed = self.encoding.read(self._assumed, key, atom)
        return Truth(truth.holds, any_of(truth.fails, all_of(named, assumed.holds if denied else assumed.fails)))

    def _comparison(self, comparison: Comparison, arguments: Sequence[Amount]) -> Truth:
        if comparison.operator != "calendar":
            return compared(comparison.operator, arguments)
        moment, days = arguments[0], self.world.days(self.plan.book, comparison.calendar)
        day = dates.day_of(moment, self._is_timed(comparison.arguments[0]))
        return _about(moment.exact, arguments, days.includes(day, moment.exact, self.world.here))

    def _is_timed(self, expression: Expression) -> bool:
        return self.type_of(expression).base == "time"

    def value(self, expression: Expression, bindings: Bindings) -> Amount:
        if isinstance(expression, Variable):
            return bindings[expression.name]
        if isinstance(expression, Constant):
            return self.world.encoded(expression.value, expression.type)
        if isinstance(expression, Total):
            return self.encoding.total(self, expression, bindings)
        arguments = [self.value(argument, bindings) for argument in expression.arguments]
        if isinstance(expression, Read):
            return self._field(expression, arguments)
        return self._operation(expression, arguments)

    def _field(self, read: Read, arguments: Sequence[Amount]) -> Amount:
        named, atom = all_of(*(argument.exact for argument in arguments)), tuple(a.at for a in arguments)
        known: Amount = NONE if named is False else self.encoding.read(self._premises, read.predicate, atom)
        if all(argument.decided is True or argument.exact is True for argument in arguments):
            return chosen(named, known, NONE)
        predicate = self.plan.predicates[read.predicate]
        through_unknown = Amount(False, maybe_none=any_of(predicate.optional, *(a.doubts_none for a in arguments)))
        if predicate.type and self.plan.reads_only_inputs(read):
            low, high = self.world.span(predicate.declared, predicate.type)
            through_unknown = through_unknown._replace(low=low, high=high)
        return chosen(named, known, chosen(any_of(*(a.none for a in arguments)), NONE, through_unknown))

    def _operation(self, operation: Operation, arguments: Sequence[Amount]) -> Amount:
        operator, notes = operation.operator, self.world.here
        if operator in ("now", "today"):
            now = self.world.clock()
            return now if operator == "now" else Amount(now.exact, dates.day_of(now, timed=True))
        last, timed = arguments[-1], self._is_timed(operation.arguments[-1])
        if operator in ("after", "before"):
            return lifted(arguments, self._shifted(operation, *arguments, timed=timed))
        if operator == "measure":
            return lifted(arguments, exactly(dates.measured(arguments[0], last, operation.unit, timed, notes)))
        if len(arguments) == 2:
            return calculated(operator, arguments[0], last, notes, timed=timed)
        part = day = dates.day_of(last, timed)
        if operator != "date":
            part = dates.year_of(day, notes) if operator == "year" else dates.civil(day, notes).month
        return lifted(arguments, exactly(part))

    def _shifted(self, shift: Operation, *arguments: Amount, timed: bool) -> Amount:
        (amount, moment), notes = arguments, self.world.here
        count, reached = times(1 if shift.operator == "after" else -1, amount.at), all_of(amount.exact, moment.exact)
        if shift.unit in self.plan.book.calendars:
            days = self.world.days(self.plan.book, shift.unit)
            day, defined = days.shifted(dates.day_of(moment, timed), count, reached, notes)
            at = dates.moved_to(moment, day, timed)
        else:
            at, defined = dates.shifted(moment, count, shift.unit, timed, notes)
        return dates.landed(moment, at, defined, reached, timed, notes)


def _about(named: Formula, arguments: Sequence[Amount], known: Truth) -> Truth:
    """What is said of none fails, and what is said of an unknown record is undecided."""
    return Truth(all_of(named, known.holds), any_of(all_of(named, known.fails), *(a.none for a in arguments)))
