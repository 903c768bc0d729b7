"""Evaluate conditions and expressions to formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final, NamedTuple, Protocol, assert_never

from policy_studio.analysis.smt import dates
from policy_studio.analysis.smt.arithmetic import calculated, compared, lifted
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_least, implies, negated, times
from policy_studio.analysis.smt.values import NONE, Amount, Truth, blank, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.language.printer import English
from policy_studio.logic.operators import TextOperator
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
)
from policy_studio.reasoner.stratification import Plan

# This looks an atom up as a premise. It gives a Truth for a statement, and an Amount for a value.
Premises = Callable[[str, Arguments], Any]
# The anonymous individual stands for any number of records that were not given.
ANONYMOUS: Final = blank(False)


class Choice(NamedTuple):
    """One way of choosing records for some variables."""

    bindings: Bindings
    exists: Formula = True
    sure: bool = True  # a record that may not be one of its own is never a witness

    def restricted(self, truth: Truth) -> Truth:
        """Return the truth under this choice. It fails if the records do not exist, and holds only for a witness."""
        return Truth(all_of(self.sure, self.exists, truth.holds), implies(self.exists, truth.fails))


class Quantifiers(Protocol):
    """What the evaluator needs of an encoding: how to range over its records. `SmtEncoding` has the methods."""

    plan: Plan
    world: World

    def choices(
        self,
        evaluator: SymbolicEvaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Aggregate | None = None,
    ) -> Iterable[Choice]: ...

    def total(self, evaluator: SymbolicEvaluator, total: Aggregate, bindings: Bindings) -> Amount: ...

    def read(self, premises: Premises, key: str, arguments: Arguments) -> Any: ...


class SymbolicEvaluator:
    """Gives terms their meaning as formulas, over one way of looking atoms up."""

    def __init__(self, encoding: Quantifiers, premises: Premises, assumed: Premises | None = None) -> None:
        """What is `assumed` of a statement can make a condition fail, but never hold."""
        self.encoding = encoding
        self.world = encoding.world
        self.plan = encoding.plan
        self._premises = premises
        self._assumed = assumed
        self.type_of = English(self.plan.predicates).type_of

    def truth(self, condition: Condition, bindings: Bindings, denied: bool = False) -> Truth:
        """Return when the condition holds and when it fails. With `denied`, return that of its negation."""
        match condition:
            case Not():
                return self.truth(condition.condition, bindings, not denied)
            case AtLeast():
                return self._junction(condition, bindings, denied)
            case Some():
                return self._some(condition, bindings, denied)
            case Statement():
                return self._statement(condition.predicate, self._values(condition.arguments, bindings), denied)
            case Given():
                truth = self._given(condition.predicate, self._values(condition.arguments, bindings))
                return truth.swapped if denied else truth
            case Comparison():
                truth = self._comparison(condition, self._values(condition.arguments, bindings))
                return truth.swapped if denied else truth
            case _:
                assert_never(condition)

    def formula_about(self, formula_of: Callable[[str, Arguments], Formula], key: str, arguments: Arguments) -> Formula:
        """Return `formula_of` the atom, even if the solver chooses which records its arguments are."""

        # `read` chooses among premises, so the formula travels in the first field of one.
        def as_premise(key: str, arguments: Arguments) -> Amount | Truth:
            formula = formula_of(key, arguments)
            return Amount(formula) if self.plan.predicates[key].type else Truth(formula, False)

        premise = self.encoding.read(as_premise, key, arguments)
        return premise.exact if isinstance(premise, Amount) else premise.holds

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

    def _given(self, key: str, arguments: Sequence[Amount]) -> Truth:
        named, atom = all_of(*(argument.exact for argument in arguments)), tuple(a.at for a in arguments)

        def truth(arguments: Arguments) -> Truth:
            return self.world.given(self.plan.book, self.plan.predicates[key], arguments)

        holds = named is not False and self.formula_about(lambda _, at: truth(at).holds, key, atom)
        fails = named is not False and self.formula_about(lambda _, at: truth(at).fails, key, atom)
        return _about(named, arguments, Truth(holds, fails))

    def _comparison(self, comparison: Comparison, arguments: Sequence[Amount]) -> Truth:
        match comparison.operator:
            case "calendar":
                return self._in_calendar(comparison, arguments)
            case "contains" | "starts with" | "ends with" | "includes":
                return self._text_test(comparison.operator, comparison.arguments[0], arguments)
            case _:
                return compared(comparison.operator, arguments)

    def _text_test(self, operator: TextOperator, subject: Expression, arguments: Sequence[Amount]) -> Truth:
        (text, sought), world = arguments, self.world
        reached = all_of(text.exact, sought.exact)
        holds = world.texts.tested(operator, text.at, sought.at, reached, world.current)
        choices = self.type_of(subject).choices
        if operator == "includes" and choices and self.plan.reads_only_inputs(subject):
            holds = all_of(holds, world.texts.is_one_of(sought.at, choices))
        return _about(reached, arguments, Truth(holds, negated(holds)))

    def _in_calendar(self, comparison: Comparison, arguments: Sequence[Amount]) -> Truth:
        moment, days = arguments[0], self.world.days(self.plan.book, comparison.calendar)
        day = dates.day_of(moment, self._is_timed(comparison.arguments[0]))
        return _about(moment.exact, arguments, days.includes(day, moment.exact, self.world.current))

    def _is_timed(self, expression: Expression) -> bool:
        return self.type_of(expression).base == "time"

    def value(self, expression: Expression, bindings: Bindings) -> Amount:
        """Return what is known of the expression's value."""
        match expression:
            case Variable():
                return bindings[expression.name]
            case Constant():
                return self.world.encoded(expression.value, expression.type)
            case Aggregate():
                return self.encoding.total(self, expression, bindings)
            case Read():
                return self._field(expression, self._values(expression.arguments, bindings))
            case Operation():
                return self._operation(expression, self._values(expression.arguments, bindings))
            case _:
                assert_never(expression)

    def _values(self, expressions: Sequence[Expression], bindings: Bindings) -> list[Amount]:
        return [self.value(expression, bindings) for expression in expressions]

    def _field(self, read: Read, arguments: Sequence[Amount]) -> Amount:
        """Return a field's value. Read through an unknown record, an input still keeps its declared bounds."""
        named, atom = all_of(*(argument.exact for argument in arguments)), tuple(a.at for a in arguments)
        known: Amount = NONE if named is False else self.encoding.read(self._premises, read.predicate, atom)
        if all(argument.decided is True or argument.exact is True for argument in arguments):
            return chosen(named, known, NONE)
        predicate = self.plan.predicates[read.predicate]
        through_unknown = Amount(False, maybe_none=any_of(predicate.optional, *(a.possibly_none for a in arguments)))
        if predicate.type and self.plan.reads_only_inputs(read):
            low, high = self.world.span(predicate.declared, predicate.type)
            through_unknown = through_unknown._replace(low=low, high=high)
        return chosen(named, known, chosen(any_of(*(a.none for a in arguments)), NONE, through_unknown))

    def _operation(self, operation: Operation, arguments: Sequence[Amount]) -> Amount:
        operator, constraints = operation.operator, self.world.current
        timed = bool(arguments) and self._is_timed(operation.arguments[-1])
        match operator:
            case "now":
                return self.world.clock()
            case "today":
                now = self.world.clock()
                return Amount(now.exact, dates.day_of(now, timed=True))
            case "after" | "before":
                return lifted(arguments, self._shifted(operation, *arguments, timed=timed))
            case "measure":
                start, end = arguments
                return lifted(arguments, exactly(dates.measured(start, end, operation.unit, timed, constraints)))
            case "date":
                return lifted(arguments, exactly(dates.day_of(arguments[0], timed)))
            case "time of day":
                return lifted(arguments, exactly(dates.time_of_day(arguments[0])))
            case "year":
                return lifted(arguments, exactly(dates.year_of(dates.day_of(arguments[0], timed), constraints)))
            case "month":
                return lifted(arguments, exactly(dates.civil(dates.day_of(arguments[0], timed), constraints).month))
            case _:
                # The type of `calculated` admits only the operators that it knows, so mypy reports a new one here.
                first, second = arguments
                return calculated(operator, first, second, constraints, timed=timed)

    def _shifted(self, shift: Operation, *arguments: Amount, timed: bool) -> Amount:
        amount, moment = arguments
        constraints = self.world.current
        count = times(1 if shift.operator == "after" else -1, amount.at)
        reached = all_of(amount.exact, moment.exact)
        if shift.unit in self.plan.book.calendars:
            days = self.world.days(self.plan.book, shift.unit)
            day, defined = days.shifted(dates.day_of(moment, timed), count, reached, constraints)
            at = dates.moved_to(moment, day, timed)
        else:
            at, defined = dates.shifted(moment, count, shift.unit, timed, constraints)
        return dates.landed(moment, at, defined, reached, timed, constraints)


def _about(named: Formula, arguments: Sequence[Amount], known: Truth) -> Truth:
    """Return a statement's truth. What is said of none fails, and what is said of an unknown record is undecided."""
    return Truth(all_of(named, known.holds), any_of(all_of(named, known.fails), *(a.none for a in arguments)))
