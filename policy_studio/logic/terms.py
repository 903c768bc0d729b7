"""Expressions and conditions: the parts that rules and questions are made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Final, TypeAlias, TypeVar, assert_never, cast

from policy_studio.logic.operators import AggregateOperator, ComparisonOperator, Operator
from policy_studio.logic.value_object import value_object
from policy_studio.logic.values import DATE, Type, Value

DATE_KIND: Final = "date"


@value_object
class Variable:
    name: str  # It is unique within its rule.
    kind: str  # This is a kind of record, or DATE_KIND.


@value_object
class Constant:
    value: Value
    type: Type


@value_object
class Read:
    """A field or a defined value, such as `the claim's amount`."""

    predicate: str
    arguments: tuple[Expression, ...]


@value_object
class Operation:
    """A calculation. `operators.py` gives the arguments that each operator takes."""

    operator: Operator
    arguments: tuple[Expression, ...]
    type: Type
    unit: str = ""  # A shift or a measure has a unit of time, such as "day", or a calendar's name.
    sugar: str = ""  # It names the shorter form that was written, such as "start of the month". Only printing reads it.


@value_object
class Aggregate:
    """An aggregate of the amount, over each record that meets the condition as `member`."""

    operator: AggregateOperator
    member: Variable
    condition: Condition
    amount: Expression
    type: Type


Expression: TypeAlias = Variable | Constant | Read | Operation | Aggregate


@value_object
class Statement:
    """A yes/no predicate about its arguments: `the claim is late`."""

    predicate: str
    arguments: tuple[Expression, ...]


@value_object
class Given:
    """Whether the data states a declared input: `the claim's receipt date is given`. No rule has a say in it."""

    predicate: str
    arguments: tuple[Expression, ...]


@value_object
class Comparison:
    """A test of values. `operators.py` gives the arguments that each operator takes."""

    operator: ComparisonOperator
    arguments: tuple[Expression, ...]
    calendar: str = ""
    sugar: str = ""  # As for an operation, such as "Sunday" or "same month".


@value_object
class Not:
    """Strong negation, which holds only where the condition is shown to fail."""

    condition: Condition


@value_object
class AtLeast:
    """A junction, which holds where `count` of its parts do. `and` asks for all of them, and `or` for one."""

    count: int
    parts: tuple[Condition, ...]


@value_object
class Some:
    """An existential condition, which holds where the inner condition does for some record."""

    variable: Variable
    condition: Condition
    # `for every X where A, B` is "no X has A and not B"; its last part is the "not B".
    from_every: bool = False


Condition: TypeAlias = Statement | Given | Comparison | Not | AtLeast | Some
Term: TypeAlias = Expression | Condition
AnyTerm = TypeVar("AnyTerm", bound=Term)

ALWAYS: Final = AtLeast(0, ())


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """Return the conditions that must all hold for this one to, with nested conjunctions opened up."""
    if type(condition) is AtLeast and condition.count == len(condition.parts):
        return _flattened(condition.parts)
    return (condition,)


def _flattened(parts: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if AtLeast not in map(type, parts):
        return parts
    return tuple([inner for part in parts for inner in conjuncts(part)])


def date_range(variable: Variable, condition: Condition) -> tuple[Expression, Expression]:
    """Return the first and last day of a bound date variable. The first conjunct of its condition gives them."""
    test = conjuncts(condition)[0]
    assert isinstance(test, Comparison) and test.operator == "between" and test.arguments[0] == variable
    return test.arguments[1], test.arguments[2]


def argument_of(kind: str, name: str) -> Constant:
    """Return the record of this kind and name, or the date that the name writes."""
    return Constant(date.fromisoformat(name), DATE) if kind == DATE_KIND else Constant(name, Type("record", kind))


def all_of(*parts: Condition) -> Condition:
    """Return the conjunction of the parts."""
    flat = _flattened(parts)
    return flat[0] if len(flat) == 1 else AtLeast(len(flat), flat)


def any_of(*parts: Condition) -> Condition:
    """Return the disjunction of the parts."""
    return parts[0] if len(parts) == 1 else AtLeast(1, parts)


def opposite(condition: Condition) -> Condition:
    """Return the negation of the condition, without doubling a `not`."""
    return condition.condition if isinstance(condition, Not) else Not(condition)


def parts_of(term: Term) -> tuple[Term, ...]:
    """Return the terms directly inside this one. A variable that it binds is not among them."""
    if isinstance(term, (Statement, Given, Read, Operation, Comparison)):
        return term.arguments
    if isinstance(term, AtLeast):
        return term.parts
    if isinstance(term, (Not, Some)):
        return (term.condition,)
    if isinstance(term, Aggregate):
        return term.condition, term.amount
    if isinstance(term, (Variable, Constant)):
        return ()
    assert_never(term)


def walk(*terms: Term) -> list[Term]:
    """Return the terms and everything in them, in reading order."""
    found = []
    pending = list(terms[::-1])
    while pending:
        current = pending.pop()
        found.append(current)
        if type(current) is not Variable and type(current) is not Constant:
            pending += parts_of(current)[::-1]
    return found


def predicates_in(*terms: Term) -> list[str]:
    """Return the keys of the predicates that the terms read, in reading order and with repeats."""
    return [part.predicate for part in walk(*terms) if type(part) is Statement or type(part) is Read]


def predicates_mentioned(*terms: Term) -> list[str]:
    """Return the keys of the predicates that the terms read, or of which they ask whether it is given."""
    return [part.predicate for part in walk(*terms) if isinstance(part, (Statement, Read, Given))]


def substituted(term: AnyTerm, values: Mapping[Variable, Expression]) -> AnyTerm:
    """Return the term with these variables replaced by their values. One that it binds may only be renamed."""
    return cast(AnyTerm, _substituted(term, values))


def _substituted(term: Term, values: Mapping[Variable, Expression]) -> Term:
    match term:
        case Variable():
            return values.get(term, term)
        case Constant():
            return term
        case Statement() | Given() | Read():
            return type(term)(term.predicate, tuple([substituted(part, values) for part in term.arguments]))
        case Operation() | Comparison():
            return replace(term, arguments=tuple([substituted(part, values) for part in term.arguments]))
        case AtLeast():
            return AtLeast(term.count, tuple([substituted(part, values) for part in term.parts]))
        case Not():
            return Not(substituted(term.condition, values))
        case Some():
            variable = _renamed(term.variable, values)
            return replace(term, variable=variable, condition=substituted(term.condition, values))
        case Aggregate():
            member, condition = _renamed(term.member, values), substituted(term.condition, values)
            return replace(term, member=member, condition=condition, amount=substituted(term.amount, values))
        case _:
            assert_never(term)


def _renamed(bound: Variable, values: Mapping[Variable, Expression]) -> Variable:
    return new if isinstance(new := values.get(bound), Variable) else bound


def free_variables(term: Term) -> set[Variable]:
    """Return the variables in the term that nothing inside it binds."""
    if isinstance(term, Variable):
        return {term}
    found = set()
    for part in parts_of(term):
        if type(part) is Variable:
            found.add(part)
        elif type(part) is not Constant:
            found |= free_variables(part)
    if (bound := variable_bound_by(term)) is not None:
        found.discard(bound)
    return found


def variable_bound_by(term: Term) -> Variable | None:
    """Return the variable with which the term itself ranges over records or dates, if it does."""
    if isinstance(term, (Statement, Given, Read, Operation, Comparison, AtLeast, Not, Variable, Constant)):
        return None
    if isinstance(term, Some):
        return term.variable
    if isinstance(term, Aggregate):
        return term.member
    assert_never(term)


def bound_variables(*terms: Term) -> list[Variable]:
    """Return the variable of each `there is` and each total within the terms."""
    return list(filter(None, map(variable_bound_by, walk(*terms))))


def ranges_over_records(*terms: Term) -> bool:
    return any(variable.kind != DATE_KIND for variable in bound_variables(*terms))


def ranges_over_dates(*terms: Term) -> bool:
    return any(variable.kind == DATE_KIND for variable in bound_variables(*terms))


def for_some(variables: Sequence[Variable], condition: Condition) -> Condition:
    """Return the condition under a `there is` for each variable, with the first outermost."""
    for variable in reversed(variables):
        condition = Some(variable, condition)
    return condition
