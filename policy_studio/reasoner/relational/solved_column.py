"""One predicate for every row of a table: what is known of it, and which rules fired."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeAlias

from policy_studio.logic.rules import Rule
from policy_studio.reasoner.relational.vectors import (
    Vector,
    extended,
)
from policy_studio.reasoner.stratification import Plan

# An atom's fired rules are those that apply and have no superior that does. A lone one stands bare.
FiredRules: TypeAlias = int | list[int]


def fired_rules_among(plan: Plan, applied: Collection[int]) -> FiredRules:
    """Return the fired rules among those that apply."""
    numbers = sorted({number for number in applied if plan.superiors[number].isdisjoint(applied)})
    return numbers[0] if len(numbers) == 1 else numbers


@dataclass(slots=True)
class Solved:
    """What is known of one predicate for every row, and which rules fired."""

    known: Vector  # It is as a premise, so a conflict reads as unknown.
    codes: Sequence[Any]  # Rows share a code where all their rules' conditions come out alike.
    live: dict[Any, dict[Rule, int]] = field(default_factory=dict)  # By code, it has the rules that can matter.
    fired_by_code: dict[Any, FiredRules] = field(default_factory=dict)
    fired_by_row: dict[int, FiredRules] = field(default_factory=dict)
    conflicts: set[int] = field(default_factory=set)

    def fired_rules(self) -> list[FiredRules]:
        """Return the fired rules for each row."""
        lines: list[Any] = list(map(self.fired_by_code.get, self.codes))
        for row, fired in self.fired_by_row.items():
            lines[row] = fired
        return lines


@dataclass(slots=True)
class AnsweredAtoms:
    """What is known of a predicate for those arguments that have been asked."""

    rows: dict[tuple[Any, ...], int] = field(default_factory=dict)
    known: Vector = ()

    def add(self, arguments: Sequence[tuple[Any, ...]], known: Vector) -> None:
        self.known = extended(self.known, len(self.rows), known, len(arguments))
        self.rows.update(zip(arguments, count(len(self.rows))))
