"""The meaning of conditions and expressions, given what is known so far."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Final

from policy_studio.logic.records import Atom, Constraint, Selection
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
from policy_studio.logic.values import CLASH, UNKNOWN, Known, Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.indexes import Anchor
from policy_studio.reasoner.semantics import dates
from policy_studio.reasoner.semantics.aggregates import Member, total_of
from policy_studio.reasoner.semantics.arithmetic import calculate, compare, lifted, size_in_bits
from policy_studio.reasoner.semantics.trace import Bindings
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, HOLDS, bit_of, swapped, truth_of

# An atom's bits or value, as a premise: a conflict reads as Unknown.
Knowledge = Callable[[Atom], Any]

# By a statement's bits, its truth as a condition.
_AFFIRMED: Final[Sequence[int]] = tuple(map(truth_of, range(2 * CLOSED)))
_DENIED: Final[Sequence[int]] = tuple(map(swapped, _AFFIRMED))


class Reach(enum.Enum):
    """Which records a variable is to range over."""

    WITNESS = enum.auto()  # enough to find a witness or to deny one
    PROOF = enum.auto()  # enough to show the checker that there is no other
    LISTING = enum.auto()  # each that a total or a list of names must account for


class Evaluator:
    def __init__(self, context: Context, known: Knowledge) -> None:
        self.context = context
        self.plan = context.plan
        self.facts = context.facts
        self.known = known
        # While a set is being closed: the default outcomes, as bits, that its members are taken to have.
        self.assumed: Mapping[Atom, int] = {}

    # Conditions

    def truth(self, condition: Condition, bindings: Bindings, negated: bool = False) -> int:
        if type(condition) is Statement:
            return self._statement((condition.predicate, self._values(condition.arguments, bindings)), negated)
        if type(condition) is AtLeast:
            return self._junction(condition, bindings, negated)
        if type(condition) is Comparison:
            return self.tested(condition, self._values(condition.arguments, bindings), negated)
        if type(condition) is Not:
            return self.truth(condition.condition, bindings, not negated)
        assert type(condition) is Some
        return self.some(condition, bindings, negated)

    def tested(self, condition: Statement | Comparison, arguments: tuple[Any, ...], negated: bool) -> int:
        if isinstance(condition, Statement):
            return self._statement((condition.predicate, arguments), negated)
        if condition.operator == "calendar":
            truth = self._in_calendar(condition.calendar, arguments[0])
        else:
            truth = compare(condition.operator, arguments)
        return swapped(truth) if negated else truth

    def _statement(self, atom: tuple[str, tuple[Any, ...]], negated: bool) -> int:
        for argument in atom[1]:
            if type(argument) is not str and (truth := _without_record(atom[1])) is not None:
                return swapped(truth) if negated else truth
        bits: int = self.read(atom)
        truth = (_DENIED if negated else _AFFIRMED)[bits]
        # The assumption can make a condition fail, but never hold.
        return truth | FAILS if self.assumed and self.assumed.get(atom, 0) & bit_of(negated) else truth

    def _in_calendar(self, calendar: str, moment: Any) -> int:
        if (truth := _without_record((moment,))) is not None:
            return truth
        counts = self.context.counts_in(calendar, dates.day_of(moment))
        return 0 if counts is None else HOLDS if counts else FAILS

    def _junction(self, junction: AtLeast, bindings: Bindings, negated: bool) -> int:
        needed = len(junction.parts) - junction.count + 1 if negated else junction.count
        spare = len(junction.parts) - needed
        holding = failing = surely_holding = surely_failing = 0
        for part in junction.parts:
            truth = self.truth(part, bindings, negated)
            if truth == HOLDS:
                holding += 1
                if self.decisive(HOLDS) and (surely_holding := surely_holding + 1) >= needed:
                    break
            elif truth == FAILS:
                failing += 1
                if self.decisive(FAILS) and (surely_failing := surely_failing + 1) > spare:
                    break
            elif truth:
                holding, failing = holding + 1, failing + 1
        return (HOLDS if holding >= needed else 0) | (FAILS if failing > spare else 0)

    def some(self, some: Some, bindings: Bindings, negated: bool, reach: Reach = Reach.WITNESS) -> int:
        witness = FAILS if negated else HOLDS
        found, none = 0, swapped(witness)
        for _, truth in self.each((some.variable,), some.condition, bindings, negated, reach):
            found |= truth & witness
            none &= truth
            if truth == witness and self.decisive(witness):
                break
        return found | none

    def decisive(self, truth: int) -> bool:
        """Whether the condition just evaluated may spare its neighbours."""
        return True

    # Ranging over records

    def each(
        self,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        negated: bool = False,
        reach: Reach = Reach.WITNESS,
        doubtful: bool = False,
    ) -> Iterator[tuple[Bindings, int]]:
        """The condition's truth for each choice."""
        if not variables:
            yield bindings, self.choice(condition, bindings, negated, doubtful)
            return
        variable, rest = variables[0], variables[1:]
        likely, unlikely = self._candidates(variable, condition, bindings, reach)
        for name in likely:
            self.context.spend(1)
            in_doubt = doubtful or (variable.kind, name) in self.facts.doubtful
            chosen = {**bindings, variable.name: name}
            if rest:
                yield from self.each(rest, condition, chosen, negated, reach, in_doubt)
            else:
                yield chosen, self.choice(condition, chosen, negated, in_doubt)
        for name in unlikely:
            self.context.spend(1)
            for found in self.each(rest, condition, {**bindings, variable.name: name}, negated, reach, True):
                yield found
                if not found[1] & (HOLDS if negated else FAILS):
                    return
        if not self.facts.complete(variable.kind):
            yield from self.each(rest, condition, {**bindings, variable.name: UNKNOWN}, negated, reach, True)

    def choice(self, condition: Condition, bindings: Bindings, negated: bool, doubtful: bool) -> int:
        """A record that may not exist is never a witness."""
        truth = self.truth(condition, bindings, negated)
        return truth & (HOLDS if negated else FAILS) if doubtful else truth

    def _candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, reach: Reach
    ) -> tuple[Iterable[Any], Iterable[Any]]:
        """The records that could be witnesses, then those that could only be undecided."""
        narrowing = self.context.narrowing(variable, condition, bindings)
        options = []
        by_inputs = narrowing.fields or any(it.predicate in self.facts.tabled for it in narrowing.relations)
        for anchor in narrowing.anchors if reach is Reach.WITNESS and not by_inputs else ():
            listing = self.context.groundings.get(anchor.predicate)
            if listing is not None and listing.default != anchor.affirmed:
                places = anchor.bound_places(set(bindings))
                key = tuple([self.value(anchor.arguments[place], bindings) for place in places])
                if _without_record(key) is None:
                    options.append((listing.default is None, listing.matching(places, key), anchor))
        if not options:
            return self.select(variable, condition, bindings, listing=reach is Reach.LISTING).members, ()
        open_ended, rows, anchor = min(options, key=lambda option: (option[0], len(option[1])))
        place = anchor.arguments.index(variable)
        listed = dict.fromkeys([row[place] for row in rows])
        return listed, (name for name in self.facts.names[variable.kind] if name not in listed) if open_ended else ()

    def pattern(self, anchor: Anchor, variable: Variable, bindings: Bindings) -> Atom | None:
        """The statement with None for the variable, if that is a relation that could be swept."""
        if not anchor.affirmed or len(anchor.arguments) < 2 or not self.plan.denied_by_default(anchor.predicate):
            return None
        names = bindings | {variable.name: None}
        row = tuple([t.value if isinstance(t, Constant) else names.get(t.name, UNKNOWN) for t in anchor.arguments])
        return (anchor.predicate, row) if None in row and sum(not isinstance(name, str) for name in row) == 1 else None

    def select(self, variable: Variable, condition: Condition, bindings: Bindings, listing: bool = False) -> Selection:
        """Records that are wanted for `listing` are chosen by their inputs alone, so that each can be accounted for."""
        narrowing = self.context.narrowing(variable, condition, bindings)
        where = []
        for predicate, expression in narrowing.fields:
            if not isinstance(outcome := self.value(expression, bindings), Unknown):
                where.append(Constraint(predicate, (None,), outcome))
        for relation in narrowing.relations:
            others = [self.value(term, bindings) for term in relation.arguments if term != variable]
            if _without_record(others) is None:
                others.insert(relation.arguments.index(variable), None)
                where.append(Constraint(relation.predicate, tuple(others), True))
        anchors = () if where or listing else narrowing.anchors
        for anchor in sorted(anchors, key=lambda anchor: self.plan.strata[anchor.predicate].number) if anchors else ():
            pattern = self.pattern(anchor, variable, bindings)
            if pattern and (sweep := self.context.universal_negation(variable.kind, pattern)):
                return sweep
        return self.facts.select(variable.kind, tuple(where))

    # Values

    def value(self, expression: Expression, bindings: Bindings) -> Any:
        if type(expression) is Read:
            return self._field(expression, self._values(expression.arguments, bindings))
        if type(expression) is Variable:
            return bindings[expression.name]
        if type(expression) is Constant:
            return expression.value
        if type(expression) is Operation:
            return self._operation(expression, self._values(expression.arguments, bindings))
        assert type(expression) is Total
        return self._total(expression, bindings)

    def _values(self, expressions: Sequence[Expression], bindings: Bindings) -> tuple[Any, ...]:
        values: tuple[Any, ...] = ()
        for it in expressions:
            if type(it) is Variable:
                values += (bindings[it.name],)
            else:
                values += (it.value if type(it) is Constant else self.value(it, bindings),)
        return values

    def computed(self, expression: Read | Operation, arguments: tuple[Any, ...]) -> Any:
        if isinstance(expression, Read):
            return self._field(expression, arguments)
        return self._operation(expression, arguments)

    def read(self, atom: Atom) -> Any:
        return self.known(atom)

    def _field(self, read: Read, arguments: tuple[Any, ...]) -> Any:
        key = read.predicate
        if (len(arguments) == 1 and type(arguments[0]) is str) or (truth := _without_record(arguments)) is None:
            return self.read((key, arguments))
        if truth:
            return CLASH if truth & HOLDS else None
        predicate = self.plan.predicates[key]
        # A computed reference may yet be found, and lead to an unreadable atom: bounds must never be taken back.
        declared = predicate.declared if self.plan.reads_only_inputs(read) else UNKNOWN
        maybe_none = predicate.optional or any(isinstance(a, Unknown) and a.maybe_none for a in arguments)
        return Unknown(declared.low, declared.high, maybe_none)

    def _operation(self, operation: Operation, arguments: tuple[Any, ...]) -> Known:
        operator, unit = operation.operator, operation.unit
        if operator in ("now", "today"):
            now = self.context.now
            return UNKNOWN if now is None else now if operator == "now" else now.date()
        if operator == "measure":
            return lifted(arguments, partial(dates.measured, unit=unit), None)
        if operator not in ("after", "before"):
            result = calculate(operator, arguments)
            if isinstance(result, (int, Fraction)):
                self.context.spend((size_in_bits(result) >> 10) ** 2)  # the cost of long multiplication
            return result
        sign = 1 if operator == "after" else -1
        if unit in self.plan.book.calendars:
            counts = partial(self.context.counts_in, unit, passing=True)
            return lifted(arguments, lambda days, moment: dates.shifted_in_calendar(moment, sign * days, counts), None)
        return lifted(arguments, lambda amount, moment: dates.shifted(moment, sign * amount, unit), None)

    def _total(self, total: Total, bindings: Bindings) -> Known:
        members = [
            Member(truth, self.value(total.amount, chosen), chosen[total.member.name] is UNKNOWN)
            for chosen, truth in self.each((total.member,), total.condition, bindings, reach=Reach.LISTING)
            if truth != FAILS
        ]
        return total_of(total.operator, members)


def _without_record(arguments: Sequence[Any]) -> int | None:
    """The truth of anything said of these arguments, if one of them is none, unknown or in conflict."""
    truth = None
    for argument in arguments:
        if type(argument) is str:
            continue
        if argument is CLASH:
            return HOLDS | FAILS
        if argument is None:
            truth = FAILS
        elif truth is None and isinstance(argument, Unknown):
            truth = 0
    return truth
