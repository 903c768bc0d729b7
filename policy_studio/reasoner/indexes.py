"""Indexes of ground atoms, and the parts of a condition by which a variable's range can be looked up in them."""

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
    """The conjuncts of a condition that narrow the records over which one variable need range."""

    condition: Condition  # It is held so that its id, which keys the cache, stays its own.
    # The first two make a selection. The checker derives the same constraints, and looks the selection up by them.
    fields: list[tuple[str, Expression]] = field(default_factory=list)  # The record's field must have this value.
    relations: list[Statement] = field(default_factory=list)  # These input relations must hold of the record.
    equals: list[Expression] = field(default_factory=list)  # The record itself must be this value.
    anchors: list[Anchor] = field(default_factory=list)  # Those with the most bound arguments come first.


def narrowing_of(plan: Plan, variable: Variable, condition: Condition, bound: Iterable[str]) -> Narrowing:
    """Return the conjuncts that narrow the variable, given the names of the variables that are already bound."""
    names = set(bound)

    def is_evaluable(expression: Expression) -> bool:
        return all(free.name in names for free in free_variables(expression)) and plan.reads_only_inputs(expression)

    found = Narrowing(condition)
    for part in conjuncts(condition):
        if isinstance(part, Comparison) and part.operator == "=":
            for one, other in (part.arguments, part.arguments[::-1]):
                if not is_evaluable(other):
                    continue
                if one == variable:
                    found.equals.append(other)
                elif isinstance(one, Read) and one.arguments == (variable,) and plan.is_pure_input(one.predicate):
                    found.fields.append((one.predicate, other))
        elif isinstance(part, Statement) and plan.is_pure_input(part.predicate):
            others = [argument for argument in part.arguments if argument != variable]
            if others and len(others) == len(part.arguments) - 1 and all(map(is_evaluable, others)):
                found.relations.append(part)
        elif (anchor := as_anchor(part)) and variable in anchor.arguments:
            found.anchors.append(anchor)
    found.anchors.sort(key=lambda anchor: -len(anchor.bound_positions(names)))
    return found


Arguments: TypeAlias = tuple[Value, ...]

_SIMPLE: Final = frozenset({Variable, Constant})


class GroundAtoms(Protocol):
    """The grounding of one predicate: the arguments of each statement that a fact or a rule might support.

    Any other statement has the `default` outcome, or is Unknown if there is none.
    """

    default: bool | None

    def __contains__(self, arguments: Arguments) -> bool: ...

    def matching(self, positions: tuple[int, ...], key: Arguments) -> Sequence[Arguments]:
        """Return the atoms that have the key's values in these argument positions."""


class GroundAtomSet:
    """A grounding that grows an atom at a time, with a hash index for each way in which it is searched."""

    def __init__(self, default: bool | None) -> None:
        self.default = default
        self.atoms: dict[Arguments, None] = {}
        self._indexes: dict[tuple[int, ...], dict[Arguments, list[Arguments]]] = {}

    def __contains__(self, arguments: Arguments) -> bool:
        return arguments in self.atoms

    def add(self, arguments: Arguments) -> bool:
        """Add the atom, and return True if it is new."""
        if arguments in self.atoms:
            return False
        self.atoms[arguments] = None
        for positions, index in self._indexes.items():
            index[tuple(map(arguments.__getitem__, positions))].append(arguments)
        return True

    def matching(self, positions: tuple[int, ...], key: Arguments) -> Sequence[Arguments]:
        if positions not in self._indexes:
            index = self._indexes[positions] = defaultdict(list)
            for arguments in self.atoms:
                index[tuple(map(arguments.__getitem__, positions))].append(arguments)
        return self._indexes[positions].get(key, ())


class Anchor(NamedTuple):
    """A literal that can hold only for atoms in its predicate's grounding, and so can drive a join."""

    predicate: str
    arguments: tuple[Variable | Constant, ...]
    affirmed: bool

    def bound_positions(self, bound: set[str]) -> tuple[int, ...]:
        """Return the positions whose arguments are constants, or are among the bound variables."""
        return tuple([at for at, term in enumerate(self.arguments) if isinstance(term, Constant) or term.name in bound])


def as_anchor(condition: Condition) -> Anchor | None:
    """Return the condition as an anchor, if it affirms or denies a statement about variables and constants."""
    statement = condition.condition if isinstance(condition, Not) else condition
    if not isinstance(statement, Statement):
        return None
    arguments: tuple[Any, ...] = statement.arguments
    if not _SIMPLE.issuperset(map(type, arguments)):
        return None
    return Anchor(statement.predicate, arguments, affirmed=statement is condition)
