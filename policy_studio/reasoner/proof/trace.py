"""What comes of trying rules, and the traces of how."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from policy_studio.logic.records import Atom, Selection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Term

# Variables by name. An Unknown stands for any record that was not given.
Bindings: TypeAlias = dict[str, Any]


@dataclass(slots=True, eq=False)
class Node:
    """One evaluation of a condition, a value or a rule. `not` is pushed down into `negated`."""

    term: Term | Rule
    bindings: Bindings
    negated: bool = False
    result: Any = None  # a condition's truth, or what is known of a value
    children: list[Node] = field(default_factory=list)
    atom: Atom | None = None  # the statement or value that it read
    inline: Verdict | None = None  # how that value was computed, if on the spot
    selections: tuple[Selection, ...] = ()
    keys: tuple[Node, ...] = ()  # the values that the selections were made by
    in_loop: bool = False  # it read something of the loop under study


@dataclass(slots=True, eq=False)
class Instance:
    """A rule under one choice of its further variables."""

    rule: Rule
    bindings: Bindings
    truth: int
    outcome: Any
    condition: Node | None = None
    value: Node | None = None
    depth: int | None = None  # these two are filled in when a proof first needs them
    step: int | None = None


@dataclass(slots=True, eq=False)
class Trial:
    rule: Rule
    instances: list[Instance]
    node: Node | None = None


Trials: TypeAlias = dict[int, Trial]  # by rule number


class Verdict(NamedTuple):
    """What the facts and rules about one atom come to."""

    atom: Atom
    known: Any  # bits for a statement, a `Known` for a value
    applied: list[Instance]
    trials: Trials
