"""Expressions and conditions: the parts that rules and questions are made of."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Final, TypeAlias, TypeVar, cast

from policy_studio.logic.values import Type, Value


@dataclass(frozen=True, slots=True)
class Variable:
    name: str  # unique within its rule
    kind: str  # a kind of record, or "date"


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value
    type: Type


@dataclass(frozen=True, slots=True)
class Read:
    """A field or a defined value: `the claim's amount`."""

    wording: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Operation:
    operator: str
    arguments: tuple[Expression, ...]
    type: Type
    unit: str = ""  # of a shift or a measure of time: "day", "month", … or a calendar's name


@dataclass(frozen=True, slots=True)
class Total:
    operator: str  # "total", "number", "highest", "lowest" or "average"
    member: Variable
    condition: Condition
    amount: Expression
    type: Type


Expression: TypeAlias = Variable | Constant | Read | Operation | Total


@dataclass(frozen=True, slots=True)
class Statement:
    """A yes/no wording about its arguments: `the claim is late`."""

    wording: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Comparison:
    operator: str  # "=", "<", "<=", ">", ">=", "between", "one of", "has" or "calendar"
    arguments: tuple[Expression, ...]
    calendar: str = ""


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition


@dataclass(frozen=True, slots=True)
class AtLeast:
    """`and` asks for all of its parts, and `or` for one."""

    count: int
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Some:
    variable: Variable
    condition: Condition
    # `for every X where A, B` is "no X has A and not B"; its last part is the "not B".
    from_every: bool = False


Condition: TypeAlias = Statement | Comparison | Not | AtLeast | Some
Term: TypeAlias = Expression | Condition
AnyTerm = TypeVar("AnyTerm", bound=Term)

ALWAYS: Final = AtLeast(0, ())


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """The conditions that must all hold."""
    if isinstance(condition, AtLeast) and condition.count == len(condition.parts):
        return tuple(inner for part in condition.parts for inner in conjuncts(part))
    return (condition,)


def all_of(*parts: Condition) -> Condition:
    flat = tuple(inner for part in parts for inner in conjuncts(part))
    return flat[0] if len(flat) == 1 else AtLeast(len(flat), flat)


def any_of(*parts: Condition) -> Condition:
    return parts[0] if len(parts) == 1 else AtLeast(1, parts)


def opposite(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def parts_of(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Read | Operation | Statement | Comparison):
        return term.arguments
    if isinstance(term, AtLeast):
        return term.parts
    if isinstance(term, Not | Some):
        return (term.condition,)
    return (term.condition, term.amount) if isinstance(term, Total) else ()


def walk(term: Term) -> Iterator[Term]:
    """The term and everything in it, in reading order."""
    pending = [term]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(parts_of(current)))


def wordings_in(term: Term) -> list[str]:
    return [part.wording for part in walk(term) if isinstance(part, Read | Statement)]


def substituted(term: AnyTerm, values: Mapping[Variable, Expression]) -> AnyTerm:
    if isinstance(term, Variable):
        return cast(AnyTerm, values.get(term, term))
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
    found = {variable for part in parts_of(term) for variable in free_variables(part)}
    if isinstance(term, Some):
        found.discard(term.variable)
    elif isinstance(term, Total):
        found.discard(term.member)
    return found
