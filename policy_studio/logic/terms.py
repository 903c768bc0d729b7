"""Expressions and conditions: the parts that rules and questions are made of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final, TypeAlias, TypeVar, cast

from policy_studio.logic.operators import AggregateOperator, ComparisonOperator, Operator
from policy_studio.logic.value_object import value_object
from policy_studio.logic.values import Type, Value


@value_object
class Variable:
    name: str  # unique within its rule
    kind: str  # a kind of record, or "date"


@value_object
class Constant:
    value: Value
    type: Type


@value_object
class Read:
    """A field or a defined value: `the claim's amount`."""

    predicate: str
    arguments: tuple[Expression, ...]


@value_object
class Operation:
    operator: Operator
    arguments: tuple[Expression, ...]
    type: Type
    unit: str = ""  # of a shift or a measure of time: "day", "month", … or a calendar's name


@value_object
class Total:
    operator: AggregateOperator
    member: Variable
    condition: Condition
    amount: Expression
    type: Type


Expression: TypeAlias = Variable | Constant | Read | Operation | Total


@value_object
class Statement:
    """A yes/no predicate about its arguments: `the claim is late`."""

    predicate: str
    arguments: tuple[Expression, ...]


@value_object
class Comparison:
    operator: ComparisonOperator
    arguments: tuple[Expression, ...]
    calendar: str = ""


@value_object
class Not:
    condition: Condition


@value_object
class AtLeast:
    """`and` asks for all of its parts, and `or` for one."""

    count: int
    parts: tuple[Condition, ...]


@value_object
class Some:
    variable: Variable
    condition: Condition
    # `for every X where A, B` is "no X has A and not B"; its last part is the "not B".
    from_every: bool = False


Condition: TypeAlias = Statement | Comparison | Not | AtLeast | Some
Term: TypeAlias = Expression | Condition
AnyTerm = TypeVar("AnyTerm", bound=Term)

ALWAYS: Final = AtLeast(0, ())
_WITH_ARGUMENTS: Final = Statement, Read, Operation, Comparison


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """The conditions that must all hold."""
    if type(condition) is AtLeast and condition.count == len(condition.parts):
        return _flattened(condition.parts)
    return (condition,)


def _flattened(parts: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if AtLeast not in map(type, parts):
        return parts
    return tuple([inner for part in parts for inner in conjuncts(part)])


def all_of(*parts: Condition) -> Condition:
    flat = _flattened(parts)
    return flat[0] if len(flat) == 1 else AtLeast(len(flat), flat)


def any_of(*parts: Condition) -> Condition:
    return parts[0] if len(parts) == 1 else AtLeast(1, parts)


def opposite(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def parts_of(term: Term) -> tuple[Term, ...]:
    if isinstance(term, _WITH_ARGUMENTS):
        return term.arguments
    if type(term) is AtLeast:
        return term.parts
    if type(term) is Not or type(term) is Some:
        return (term.condition,)
    return (term.condition, term.amount) if type(term) is Total else ()


def walk(*terms: Term) -> list[Term]:
    """The terms and everything in them, in reading order."""
    found, pending = [], list(terms[::-1])
    while pending:
        found.append(current := pending.pop())
        if type(current) is not Variable and type(current) is not Constant:
            pending += parts_of(current)[::-1]
    return found


def predicates_in(*terms: Term) -> list[str]:
    return [part.predicate for part in walk(*terms) if type(part) is Statement or type(part) is Read]


def substituted(term: AnyTerm, values: Mapping[Variable, Expression]) -> AnyTerm:
    if isinstance(term, Variable):
        return cast(AnyTerm, values.get(term, term))
    if isinstance(term, (Statement, Read)):
        return cast(AnyTerm, type(term)(term.predicate, tuple([substituted(it, values) for it in term.arguments])))
    changes: dict[str, Any] = {}
    for name in ("arguments", "parts"):
        if hasattr(term, name):
            changes[name] = tuple(substituted(part, values) for part in getattr(term, name))
    for name in ("condition", "amount"):
        if hasattr(term, name):
            changes[name] = substituted(getattr(term, name), values)
    return replace(term, **changes)


def free_variables(term: Term) -> set[Variable]:
    if isinstance(term, Variable):
        return {term}
    found = set()
    for part in parts_of(term):
        if type(part) is Variable:
            found.add(part)
        elif type(part) is not Constant:
            found |= free_variables(part)
    if isinstance(term, Some):
        found.discard(term.variable)
    elif isinstance(term, Total):
        found.discard(term.member)
    return found
