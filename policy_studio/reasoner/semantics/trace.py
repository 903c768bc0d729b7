"""What comes of trying the rules about an atom, and the tree of evaluations that shows how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from policy_studio.logic.records import AnySelection, Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Condition,
    Term,
    Variable,
    variable_bound_by,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

# The value of each variable, by name. UNKNOWN is the anonymous individual: any number of records that were not given.
Bindings: TypeAlias = dict[str, Any]


@dataclass(slots=True, eq=False)
class Node:
    """One evaluation of a condition, an expression or a rule. `not` has no node, but is pushed down into `negated`."""

    term: Term | Rule
    bindings: Bindings
    negated: bool = False
    result: Any = None  # This is a condition's truth, or what is known of a value.
    children: list[Node] = field(default_factory=list)
    atom: Atom | None = None  # This is the statement or value that it read.
    inline: Judgment | None = None  # This shows how that value was computed, if it was inlined.
    cell: Atom | None = None  # This is the input of which it asked whether it is given.
    selections: tuple[AnySelection, ...] = ()
    keys: tuple[Node, ...] = ()  # These gave the values that the selections were made by, or the ends of a range.
    in_loop: bool = False  # It read an atom of the recursive stratum under study.


@dataclass(slots=True, eq=False)
class RuleInstance:
    """A rule under one choice of its existential variables. Only a tracer fills in `condition` and `value`."""

    rule: Rule
    bindings: Bindings
    truth: int
    outcome: Any
    condition: Node | None = None
    value: Node | None = None
    # These two are filled in when a proof first needs them.
    depth: int | None = None
    step: int | None = None


@dataclass(slots=True, eq=False)
class Trial:
    """The instances of one rule that were tried for one atom."""

    rule: Rule
    instances: list[RuleInstance]
    node: Node | None = None

    @property
    def holds(self) -> bool:
        """Return True if the rule's condition holds for some choice."""
        return any(instance.truth & HOLDS for instance in self.instances)

    @property
    def fails(self) -> bool:
        """Return True if the rule's condition fails for every choice."""
        return all(instance.truth & FAILS for instance in self.instances)


Trials: TypeAlias = dict[int, Trial]  # The keys are the rules' numbers.


class Judgment(NamedTuple):
    """What the facts and rules about one atom come to."""

    atom: Atom
    known: Any  # This is a statement's bits, or a `Known` for a value.
    applied: list[RuleInstance]
    trials: Trials


def is_condition(node: Node) -> bool:
    return isinstance(node.term, Condition)


def ranged_by(node: Node) -> tuple[Variable, ...]:
    """Return the variables that the node binds, so that it has a child for each choice of them."""
    if isinstance(node.term, Rule):
        return node.term.existentials
    variable = variable_bound_by(node.term)
    return () if variable is None else (variable,)


def undecided_choices(node: Node) -> Iterator[tuple[str, Any]]:
    """Yield the kind and name of each record that the node ranged over, where that left its condition undecided."""
    for child in node.children:
        if is_condition(child) and not child.result:
            for variable in ranged_by(node):
                yield variable.kind, child.bindings[variable.name]


def is_undecided(node: Node) -> bool:
    """Return True if the node has no exact result. A rule has one only where it is shown to give its yes or no."""
    if isinstance(node.term, Rule):
        return not (isinstance(node.term.outcome, bool) and any(child.result == HOLDS for child in node.children))
    if is_condition(node):
        return not node.result
    return isinstance(node.result, Unknown)


def undecided_nodes(node: Node) -> Iterator[Node]:
    """Yield the node and those below it that are undecided and could still matter, innermost first."""
    if not is_undecided(node):
        return
    for child in node.children:
        yield from undecided_nodes(child)
    yield node


def undecided_reads(node: Node) -> Iterator[Atom]:
    """Yield the undecided atoms that could still matter to the node."""
    return (part.atom for part in undecided_nodes(node) if part.atom is not None)
