"""Reading a trace: which parts of an evaluation its result rests on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from policy_studio.logic.records import AnySelection, Atom, KeyedSelection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Aggregate, AtLeast, Comparison, Operation, Read, Some, Statement
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.context import UniversalNegation
from policy_studio.reasoner.semantics.trace import Judgment, Node, RuleInstance, Trials, is_condition, ranged_by
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, VALUE, bit_of

# It gives the depth of the proof of one side of a node.
Cost = Callable[[Node, int], int]

_RANGING: Final = Rule, Some, Aggregate


class Premise(NamedTuple):
    """One side of a statement, or a value, that a step relies on."""

    atom: Atom
    bit: int  # This is TRUE, FALSE or VALUE.
    inline: Judgment | None = None
    unknown: bool = False  # It is a value of which at most the bounds were known.


def has_witness(node: Node, want: int) -> bool:
    """Return True if this side of a `there is` is shown by one record, and not by all."""
    return isinstance(node.term, Some) and (want == HOLDS) != node.negated


def deciding(node: Node, want: int, cost: Cost | None = None) -> list[Node]:
    """Return the cheapest children that make a junction or a `there is` hold, or fail."""
    term = node.term
    if isinstance(term, AtLeast):
        count = term.count if (want == HOLDS) != node.negated else len(term.parts) - term.count + 1
    elif has_witness(node, want):
        count = 1
    else:
        return node.children
    agreeing = [child for child in node.children if child.result & want]
    if cost is None or len(agreeing) <= count:
        return agreeing[:count]
    cheapest = set(sorted(agreeing, key=lambda child: cost(child, want))[:count])
    return [child for child in agreeing if child in cheapest]


def premise_of(node: Node, want: int) -> Premise | None:
    """Return the premise for this side of the node, if the node read an atom."""
    if node.atom is None:
        return None
    if isinstance(node.term, Statement):
        return Premise(node.atom, bit_of((want == HOLDS) != node.negated))
    return Premise(node.atom, VALUE, node.inline, isinstance(node.result, Unknown))


def grounds(node: Node, want: int, cost: Cost | None = None) -> list[tuple[Node, int]]:
    """Return the children on which the node's result rests, each with the side of it that matters."""
    if isinstance(node.term, (AtLeast, Some)):
        return [(child, want) for child in deciding(node, want, cost)]
    found = []
    for child in node.children:
        if not is_condition(child):
            found.append((child, VALUE))
        else:  # It is an aggregate's member, which needs no reason if it is undecided.
            found += [(child, side) for side in (HOLDS, FAILS) if child.result & side]
    return found


@dataclass(slots=True)
class Support:
    """What a step must cite for the checker to reach the same result. Its dicts serve as ordered sets."""

    premises: dict[tuple[Atom, int], Premise] = field(default_factory=dict)
    exact: dict[Atom, None] = field(default_factory=dict)  # Everything must be known of these atoms.
    selections: dict[int, AnySelection] = field(default_factory=dict)
    negations: dict[Atom, None] = field(default_factory=dict)  # These patterns must be negated universally.
    witnesses: dict[tuple[str, str], None] = field(default_factory=dict)
    members: dict[tuple[str, str], None] = field(default_factory=dict)  # These records must be shown to exist.
    calendars: dict[str, None] = field(default_factory=dict)
    cells: dict[Atom, None] = field(default_factory=dict)  # The evidence must show whether these inputs are given.

    def add(self, node: Node | None, want: int = VALUE, cost: Cost | None = None) -> None:
        """Add the grounds for the node's holding, its failing, or its value."""
        if node is None:
            return
        if type(node.result) is Unknown and _bounded_through_unknown(node):
            self.add_exactly(node)
        ranging = isinstance(node.term, _RANGING)
        witnessed = ranging and has_witness(node, want)
        if not witnessed:
            self.add_selections(node)
        if node.children:
            for child, side in grounds(node, want, cost):
                if ranging:
                    self._note_members(node, child, witnessed)
                self.add(child, side, cost)
        if premise := premise_of(node, want):
            self.premises[premise.atom, premise.bit] = premise

    def add_exactly(self, node: Node) -> None:
        """Add all that shows the node's result to be final, even if that is undecided."""
        children, witnessed = node.children, False
        if isinstance(node.term, (AtLeast, Some, Rule)):
            children, witnessed = _final_children(node)
        if not witnessed:
            self._note(node)
            for key in node.keys:
                self.add_exactly(key)
        for child in children:
            self._note_members(node, child, witnessed)
            self.add_exactly(child)
        if node.atom is not None:
            self.exact[node.atom] = None

    def add_instance(self, instance: RuleInstance, cost: Cost | None = None) -> None:
        """Add the grounds for a rule's condition holding, and for its value."""
        self.add(instance.condition, HOLDS, cost)
        self.add(instance.value, VALUE, cost)
        for variable in instance.rule.existentials:
            self.members[variable.kind, instance.bindings[variable.name]] = None

    def add_opponents(self, trials: Trials) -> None:
        """Add what shows that each of these rules fails, or gives the same value, for every choice."""
        for trial in trials.values():
            assert trial.node is not None
            self.add_selections(trial.node)
            for instance in trial.instances:
                if instance.truth & FAILS:
                    self.add(instance.condition, FAILS)
                else:
                    self.add(instance.value)

    def add_selections(self, node: Node) -> None:
        """Add what the node ranged over, with the values that it was selected by. A key must be examined."""
        self._note(node)
        add = self.add_exactly if KeyedSelection in map(type, node.selections) else self.add
        for key in node.keys:
            add(key)

    def _note(self, node: Node) -> None:
        """Add the selections, the calendar and the cell that the node used."""
        if node.cell is not None:
            self.cells[node.cell] = None
        for selection in node.selections:
            if isinstance(selection, UniversalNegation):
                self.negations[selection.pattern] = None
            else:
                self.selections[id(selection)] = selection
        if isinstance(node.term, (Comparison, Operation)):
            self.calendars[node.term.calendar if isinstance(node.term, Comparison) else node.term.unit] = None

    def _note_members(self, node: Node, child: Node, witnessed: bool) -> None:
        """Add the records that were chosen for the child, unless they only make it fail."""
        if is_condition(child) and child.result != (HOLDS if node.negated else FAILS):
            for variable in ranged_by(node):
                if isinstance(name := child.bindings[variable.name], str):
                    self.members[variable.kind, name] = None
                    if witnessed:
                        self.witnesses[variable.kind, name] = None


def _bounded_through_unknown(node: Node) -> bool:
    """Return True for a field with bounds that was read through an unknown record.

    Such a field has its declared bounds only if the reference is shown to be missing.
    """
    unknown = node.result if isinstance(node.term, Read) and node.atom is None else None
    return isinstance(unknown, Unknown) and bool(unknown.low or unknown.high)


def _final_children(node: Node) -> tuple[list[Node], bool]:
    """Return the children that make the node's result final, and whether they are a witness.

    They are those that decide it without help from the recursive stratum, if any do, and otherwise all.
    """
    term = node.term
    if isinstance(term, AtLeast):
        needed = len(term.parts) - term.count + 1 if node.negated else term.count
        thresholds = {HOLDS: needed, FAILS: len(term.parts) - needed + 1}
    elif isinstance(term, Rule) and not isinstance(term.outcome, bool):
        return node.children, False
    else:
        thresholds = {FAILS if node.negated else HOLDS: 1}
    for side, count in thresholds.items():
        sure = [child for child in node.children if child.result == side and not child.in_loop]
        if len(sure) >= count:
            return sure[:count], not isinstance(term, AtLeast)
    return node.children, False
