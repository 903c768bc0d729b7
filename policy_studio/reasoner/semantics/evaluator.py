"""The meaning of conditions and expressions, given what is known so far."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from fractions import Fraction
from functools import partial
from typing import Any, Final, NamedTuple, assert_never

from policy_studio.logic.json_codec import key_text
from policy_studio.logic.records import Atom, Constraint, KeyedSelection, Selection
from policy_studio.logic.terms import (
    DATE_KIND,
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
    Term,
    Variable,
    date_range,
)
from policy_studio.logic.values import CLASH, UNKNOWN, Known, Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.indexes import Anchor, Arguments
from policy_studio.reasoner.semantics import dates
from policy_studio.reasoner.semantics.aggregates import Member, aggregate_of
from policy_studio.reasoner.semantics.arithmetic import calculate, compare, lifted, size_in_bits
from policy_studio.reasoner.semantics.trace import Bindings
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, HOLDS, UNDECIDED, bit_of, swapped, truth_of

# It gives an atom's bits or value as a premise, so a conflict reads as Unknown.
Knowledge = Callable[[Atom], Any]

# These give a statement's truth as a condition, by its bits. A table is faster than a call.
_AFFIRMED: Final[Sequence[int]] = tuple(map(truth_of, range(2 * CLOSED)))
_DENIED: Final[Sequence[int]] = tuple(map(swapped, _AFFIRMED))


class Ranging(enum.Enum):
    """How many of a kind's records a variable must range over."""

    WITNESS = enum.auto()  # It takes enough records to find a witness, or to deny that there is one.
    PROOF = enum.auto()  # It takes enough to show the checker that there is no other.
    ENUMERATION = enum.auto()  # It takes each that an aggregate or a list of names must account for.


class _AnchorMatches(NamedTuple):
    anchor: Anchor
    atoms: Sequence[Arguments]
    rest_is_unknown: bool


class Evaluator:
    """Evaluates terms against what `known` gives for each atom. It derives nothing itself."""

    def __init__(self, context: Context, known: Knowledge) -> None:
        self.context = context
        self.plan = context.plan
        self.facts = context.facts
        self.known = known
        # While a set is tested for being unfounded, its members are taken to have these default outcomes, as bits.
        self.assumed: Mapping[Atom, int] = {}

    # Conditions

    def truth(self, condition: Condition, bindings: Bindings, negated: bool = False) -> int:
        """Return the truth of the condition, or with `negated`, of its negation."""
        if isinstance(condition, Statement):
            return self._statement((condition.predicate, self._values(condition.arguments, bindings)), negated)
        if isinstance(condition, AtLeast):
            return self._junction(condition, bindings, negated)
        if isinstance(condition, (Comparison, Given)):
            return self.tested(condition, self._values(condition.arguments, bindings), negated)
        if isinstance(condition, Not):
            return self.truth(condition.condition, bindings, not negated)
        if isinstance(condition, Some):
            return self.some(condition, bindings, negated)
        assert_never(condition)

    def tested(self, condition: Statement | Given | Comparison, arguments: tuple[Any, ...], negated: bool) -> int:
        """Return the truth of a condition whose arguments are already evaluated."""
        if isinstance(condition, Statement):
            return self._statement((condition.predicate, arguments), negated)
        if isinstance(condition, Given):
            inexact = _truth_if_inexact(arguments)
            truth = self.given((condition.predicate, arguments)) if inexact is None else inexact
        elif condition.operator == "calendar":
            truth = self._in_calendar(condition.calendar, arguments[0])
        else:
            truth = compare(condition.operator, arguments)
        return swapped(truth) if negated else truth

    def _statement(self, atom: tuple[str, tuple[Any, ...]], negated: bool) -> int:
        for argument in atom[1]:
            if type(argument) is not str and (truth := _truth_if_inexact(atom[1])) is not None:
                return swapped(truth) if negated else truth
        bits: int = self.read(atom)
        truth = (_DENIED if negated else _AFFIRMED)[bits]
        if self.assumed and self.assumed.get(atom, 0) & bit_of(negated):
            return truth | FAILS  # The assumption can make a condition fail, but never hold.
        return truth

    def given(self, atom: Atom) -> int:
        """Return the truth of the input's being given."""
        is_given = self.facts.is_given(atom)
        if is_given is None:
            return UNDECIDED
        return HOLDS if is_given else FAILS

    def _in_calendar(self, calendar: str, moment: Any) -> int:
        if (truth := _truth_if_inexact((moment,))) is not None:
            return truth
        counts = self.context.counts_in(calendar, dates.day_of(moment))
        if counts is None:
            return UNDECIDED
        return HOLDS if counts else FAILS

    def _junction(self, junction: AtLeast, bindings: Bindings, negated: bool) -> int:
        """Return the truth of a junction, stopping as soon as its decisive parts settle it."""
        needed = len(junction.parts) - junction.count + 1 if negated else junction.count
        spare = len(junction.parts) - needed
        holding = failing = surely_holding = surely_failing = 0
        for part in junction.parts:
            truth = self.truth(part, bindings, negated)
            if truth == HOLDS:
                holding += 1
                if self.decisive(HOLDS):
                    surely_holding += 1
                    if surely_holding >= needed:
                        break
            elif truth == FAILS:
                failing += 1
                if self.decisive(FAILS):
                    surely_failing += 1
                    if surely_failing > spare:
                        break
            elif truth:  # It both holds and fails.
                holding += 1
                failing += 1
        return (HOLDS if holding >= needed else 0) | (FAILS if failing > spare else 0)

    def some(self, some: Some, bindings: Bindings, negated: bool, ranging: Ranging = Ranging.WITNESS) -> int:
        """Return the truth of an existential condition, stopping at the first decisive witness."""
        witness = FAILS if negated else HOLDS
        from_any = UNDECIDED  # One witness is enough to set this bit.
        from_all = swapped(witness)  # The other bit needs every choice.
        for _, truth in self.each((some.variable,), some.condition, bindings, negated, ranging):
            from_any |= truth & witness
            from_all &= truth
            if truth == witness and self.decisive(witness):
                break
        return from_any | from_all

    def decisive(self, truth: int) -> bool:
        """Return True if the condition that was just evaluated, with this truth, may spare its neighbours."""
        return True

    # Ranging over records

    def each(
        self,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        negated: bool = False,
        ranging: Ranging = Ranging.WITNESS,
        doubtful: bool = False,
    ) -> Iterator[tuple[Bindings, int]]:
        """Yield each choice of records for the variables, with the condition's truth for it.

        `doubtful` says that a record which is already chosen may not exist.
        """
        if not variables:
            yield bindings, self.choice(condition, bindings, negated, doubtful)
            return
        variable, rest = variables[0], variables[1:]
        likely: Iterable[Any]
        unlikely: Iterable[Any]
        if variable.kind == DATE_KIND:
            days = self.days_of(variable, condition, bindings)
            likely, unlikely = ((), [UNKNOWN]) if days is None else (map(date.fromordinal, days), ())
        else:
            likely, unlikely = self._candidates(variable, condition, bindings, ranging)
        for name in likely:
            self.context.spend(1)
            in_doubt = doubtful or self.facts.is_doubtful(variable.kind, name)
            chosen = {**bindings, variable.name: name}
            if rest:
                yield from self.each(rest, condition, chosen, negated, ranging, in_doubt)
            else:
                yield chosen, self.choice(condition, chosen, negated, in_doubt)
        for name in unlikely:
            self.context.spend(1)
            for chosen, truth in self.each(rest, condition, {**bindings, variable.name: name}, negated, ranging, True):
                yield chosen, truth
                if not truth & (HOLDS if negated else FAILS):
                    return  # One undecided choice tells as much as all of them.
        if not self.facts.complete(variable.kind):  # The anonymous individual is one more choice.
            yield from self.each(rest, condition, {**bindings, variable.name: UNKNOWN}, negated, ranging, True)

    def choice(self, condition: Condition, bindings: Bindings, negated: bool, doubtful: bool) -> int:
        """Return the condition's truth for one choice. A record that may not exist is never a witness."""
        truth = self.truth(condition, bindings, negated)
        if doubtful:
            return truth & (HOLDS if negated else FAILS)
        return truth

    def days_of(self, variable: Variable, condition: Condition, bindings: Bindings) -> range | None:
        """Return the ordinals of the days over which a date ranges, or None if they are not known."""
        return dates.days_between(*self._values(date_range(variable, condition), bindings))

    def _candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, ranging: Ranging
    ) -> tuple[Iterable[Any], Iterable[Any]]:
        """Return the records that could be witnesses, and those that could at most be undecided."""
        if (keyed := self.select_by_key(variable, condition, bindings)) is not None:
            # What an erased selection held is not known, so it is like a record that was not given.
            return keyed.members, [UNKNOWN] if keyed.is_lost else ()
        narrowing = self.context.narrowing(variable, condition, bindings)
        complete = self.facts.complete_relations
        by_inputs = narrowing.fields or any(relation.predicate in complete for relation in narrowing.relations)
        if ranging is Ranging.WITNESS and not by_inputs and (lookup := self._best_lookup(narrowing.anchors, bindings)):
            position = lookup.anchor.arguments.index(variable)
            likely = dict.fromkeys([arguments[position] for arguments in lookup.atoms])
            if not lookup.rest_is_unknown:
                return likely, ()
            return likely, (name for name in self.facts.names[variable.kind] if name not in likely)
        return self.select(variable, condition, bindings, enumerating=ranging is Ranging.ENUMERATION).members, ()

    def _best_lookup(self, anchors: Sequence[Anchor], bindings: Bindings) -> _AnchorMatches | None:
        """Return the fewest ground atoms that any anchor matches, preferring one that denies all the rest."""
        options = []
        for anchor in anchors:
            grounding = self.context.groundings.get(anchor.predicate)
            if grounding is not None and grounding.default != anchor.affirmed:
                positions = anchor.bound_positions(set(bindings))
                key = tuple([self.value(anchor.arguments[position], bindings) for position in positions])
                if _truth_if_inexact(key) is None:
                    options.append(
                        _AnchorMatches(anchor, grounding.matching(positions, key), grounding.default is None)
                    )
        return min(options, key=lambda option: (option.rest_is_unknown, len(option.atoms))) if options else None

    def pattern(self, anchor: Anchor, variable: Variable, bindings: Bindings) -> Atom | None:
        """Return the anchor's atom with None for the variable, if it is a relation that can be negated universally."""
        if not anchor.affirmed or len(anchor.arguments) < 2 or not self.plan.denied_by_default(anchor.predicate):
            return None
        names = bindings | {variable.name: None}
        arguments = tuple(
            [term.value if isinstance(term, Constant) else names.get(term.name, UNKNOWN) for term in anchor.arguments]
        )
        unnamed = [argument for argument in arguments if not isinstance(argument, str)]
        return (anchor.predicate, arguments) if unnamed == [None] else None

    def select_by_key(self, variable: Variable, condition: Condition, bindings: Bindings) -> KeyedSelection | None:
        """Return the keyed selection over which the variable ranges, if the context has one."""
        site = self.context.site_of(variable, condition)
        if site is None:
            return None
        key = [self._key_value(term, bindings) for term in site.key_terms]
        return self.context.keyed_selection(site, key_text(key), bindings)

    def _key_value(self, term: Term, bindings: Bindings) -> Any:
        if not isinstance(term, Condition):
            return self.value(term, bindings)
        truth = self.truth(term, bindings)
        return truth == HOLDS if truth else UNKNOWN

    def select(
        self, variable: Variable, condition: Condition, bindings: Bindings, enumerating: bool = False
    ) -> Selection:
        """Return the selection by inputs over which the variable ranges, which the checker derives in the same way.

        When `enumerating`, records are chosen by their inputs alone, so that each can be accounted for.
        """
        narrowing = self.context.narrowing(variable, condition, bindings)
        where = []
        for predicate, expression in narrowing.fields:
            if not isinstance(outcome := self.value(expression, bindings), Unknown):
                where.append(Constraint(predicate, (None,), outcome))
        for relation in narrowing.relations:
            others = [self.value(term, bindings) for term in relation.arguments if term != variable]
            if _truth_if_inexact(others) is None:
                others.insert(relation.arguments.index(variable), None)
                where.append(Constraint(relation.predicate, tuple(others), True))
        if narrowing.anchors and not where and not enumerating:
            for anchor in sorted(narrowing.anchors, key=lambda anchor: self.plan.strata[anchor.predicate].number):
                pattern = self.pattern(anchor, variable, bindings)
                if pattern and (negation := self.context.universal_negation(variable.kind, pattern)):
                    return negation
        return self.facts.select(variable.kind, tuple(where))

    # Values

    def value(self, expression: Expression, bindings: Bindings) -> Any:
        """Return what is known of the expression's value."""
        if isinstance(expression, Read):
            return self._field(expression, self._values(expression.arguments, bindings))
        if isinstance(expression, Variable):
            return bindings[expression.name]
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Operation):
            return self._operation(expression, self._values(expression.arguments, bindings))
        if isinstance(expression, Aggregate):
            return self._aggregate(expression, bindings)
        assert_never(expression)

    def _values(self, expressions: Sequence[Expression], bindings: Bindings) -> tuple[Any, ...]:
        # This is the innermost loop. Most arguments are variables or constants, which are spared a call.
        values: tuple[Any, ...] = ()
        for expression in expressions:
            if type(expression) is Variable:
                values += (bindings[expression.name],)
            elif type(expression) is Constant:
                values += (expression.value,)
            else:
                values += (self.value(expression, bindings),)
        return values

    def computed(self, expression: Read | Operation, arguments: tuple[Any, ...]) -> Any:
        """Return the value of a read or an operation whose arguments are already evaluated."""
        if isinstance(expression, Read):
            return self._field(expression, arguments)
        return self._operation(expression, arguments)

    def read(self, atom: Atom) -> Any:
        """Return what is known of an atom. Subclasses override this to inline or to trace it."""
        return self.known(atom)

    def _field(self, read: Read, arguments: tuple[Any, ...]) -> Any:
        """Return what is known of a value, whose arguments may be none, unknown or in conflict."""
        key = read.predicate
        if len(arguments) == 1 and type(arguments[0]) is str:  # Nearly every read is of one record's field.
            return self.read((key, arguments))
        truth = _truth_if_inexact(arguments)
        if truth is None:
            return self.read((key, arguments))
        if truth == HOLDS | FAILS:
            return CLASH
        if truth == FAILS:
            return None
        predicate = self.plan.predicates[key]
        # A computed reference may yet be found, and lead to an unreadable cell: bounds must never be taken back.
        declared = predicate.declared if self.plan.reads_only_inputs(read) else UNKNOWN
        maybe_none = predicate.optional or any(isinstance(known, Unknown) and known.maybe_none for known in arguments)
        return Unknown(declared.low, declared.high, maybe_none)

    def _operation(self, operation: Operation, arguments: tuple[Any, ...]) -> Known:
        operator, now = operation.operator, self.context.now
        match operator:
            case "now":
                return UNKNOWN if now is None else now
            case "today":
                return UNKNOWN if now is None else now.date()
            case "measure":
                return lifted(arguments, partial(dates.measured, unit=operation.unit), None)
            case "after":
                return self._shift(arguments, operation.unit, sign=1)
            case "before":
                return self._shift(arguments, operation.unit, sign=-1)
            case _:  # `calculate` takes only a PureOperator, so mypy sees any other that is left.
                result = calculate(operator, arguments)
                if isinstance(result, (int, Fraction)):
                    kilobits = size_in_bits(result) // 1024
                    self.context.spend(kilobits**2)  # This is the cost of long multiplication.
                return result

    def _shift(self, arguments: tuple[Any, ...], unit: str, sign: int) -> Known:
        if unit in self.plan.book.calendars:
            counts = partial(self.context.counts_in, unit, passing=True)
            return lifted(arguments, lambda days, moment: dates.shifted_in_calendar(moment, sign * days, counts), None)
        return lifted(arguments, lambda amount, moment: dates.shifted(moment, sign * amount, unit), None)

    def _aggregate(self, aggregate: Aggregate, bindings: Bindings) -> Known:
        members = [
            Member(truth, self.value(aggregate.amount, chosen), chosen[aggregate.member.name] is UNKNOWN)
            for chosen, truth in self.each(
                (aggregate.member,), aggregate.condition, bindings, ranging=Ranging.ENUMERATION
            )
            if truth != FAILS
        ]
        return aggregate_of(aggregate.operator, members)


def _truth_if_inexact(arguments: Sequence[Any]) -> int | None:
    """Return the truth of anything said of these arguments if one is none, unknown or a clash, and else None."""
    truth = None
    for argument in arguments:
        if type(argument) is str:
            continue
        if argument is CLASH:
            return HOLDS | FAILS
        if argument is None:
            truth = FAILS
        elif truth is None and isinstance(argument, Unknown):
            truth = UNDECIDED
    return truth
