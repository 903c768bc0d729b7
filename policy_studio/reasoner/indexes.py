"""Which of a condition's parts narrow the records that a variable need range over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, Protocol, TypeAlias

from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Read,
    Statement,
    Variable,
    conjuncts,
    free_variables,
)
from policy_studio.logic.values import Value
from policy_studio.reasoner.stratification import Plan


@dataclass(slots=True)
class Narrowing:
    condition: Condition  # held so that its id, which keys the cache, stays its own
    # The first two make a selection. The checker derives the same constraints, and looks the selection up by them.
    fields: list[tuple[str, Expression]] = field(default_factory=list)
    relations: list[Statement] = field(default_factory=list)
    equals: list[Expression] = field(default_factory=list)
    anchors: list[Anchor] = field(default_factory=list)


def narrowing_of(plan: Plan, variable: Variable, condition: Condition, bound: Iterable[str]) -> Narrowing:
    names = set(bound)

    def at_hand(expression: Expression) -> bool:
        return all(free.name in names for free in free_variables(expression)) and plan.reads_only_inputs(expression)

    found = Narrowing(condition)
    for part in conjuncts(condition):
        if isinstance(part, Comparison) and part.operator == "=":
            for one, other in (part.arguments, part.arguments[::-1]):
                if one == variable and at_hand(other):
                    found.equals.append(other)
                elif isinstance(one, Read) and one.arguments == (variable,) and plan.is_pure_input(one.predicate):
                    found.fields += [(one.predicate, other)] if at_hand(other) else []
        elif isinstance(part, Statement) and plan.is_pure_input(part.predicate):
            others = [argument for argument in part.arguments if argument != variable]
            if others and len(others) == len(part.arguments) - 1 and all(map(at_hand, others)):
                found.relations.append(part)
        elif (anchor := as_anchor(part)) and variable in anchor.arguments:
            found.anchors.append(anchor)
    found.anchors.sort(key=lambda anchor: -len(anchor.bound_places(names)))
    return found


Row: TypeAlias = tuple[Value, ...]

_SIMPLE: Final = frozenset({Variable, Constant})


class GroundAtoms(Protocol):
    """Whatever is not listed has the `default` outcome, or is Unknown if there is none."""

    default: bool | None

    def __contains__(self, row: Row) -> bool: ...

    def matching(self, places: tuple[int, ...], key: Row) -> Sequence[Row]: ...


class GroundAtomSet:
    def __init__(self, default: bool | None) -> None:
        self.default = default
        self.rows: dict[Row, None] = {}
        self._indexes: dict[tuple[int, ...], dict[Row, list[Row]]] = {}

    def __contains__(self, row: Row) -> bool:
        return row in self.rows

    def add(self, row: Row) -> bool:
        if row in self.rows:
            return False
        self.rows[row] = None
        for places, index in self._indexes.items():
            index[tuple(map(row.__getitem__, places))].append(row)
        return True

    def matching(self, places: tuple[int, ...], key: Row) -> Sequence[Row]:
        if places not in self._indexes:
            index = self._indexes[places] = defaultdict(list)
            for row in self.rows:
                index[tuple(map(row.__getitem__, places))].append(row)
        return self._indexes[places].get(key, ())


class Anchor(NamedTuple):
    """A condition that can hold only for listed statements, and so can drive a join."""

    predicate: str
    arguments: tuple[Variable | Constant, ...]
    affirmed: bool

    def bound_places(self, bound: set[str]) -> tuple[int, ...]:
        return tuple([at for at, it in enumerate(self.arguments) if isinstance(it, Constant) or it.name in bound])


def as_anchor(condition: Condition) -> Anchor | None:
    statement = condition.condition if isinstance(condition, Not) else condition
    if not isinstance(statement, Statement):
        return None
    arguments: tuple[Any, ...] = statement.arguments
    return (
        Anchor(statement.predicate, arguments, statement is condition)
        if _SIMPLE.issuperset(map(type, arguments))
        else None
    )
