"""One predicate for every row of a table: what is known of it, and which rules can matter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from policy_studio.logic.rules import Rule
from policy_studio.reasoner.relational.vectors import Vector, extended


@dataclass(slots=True)
class Solved:
    """What is known of one predicate for every row."""

    known: Vector  # It is as a premise, so a conflict reads as unknown.
    codes: Sequence[Any]  # Rows share a code where all their rules' conditions come out alike.
    live: dict[Any, dict[Rule, int]] = field(default_factory=dict)  # By code, it has the rules that can matter.
    conflicts: set[int] = field(default_factory=set)


@dataclass(slots=True)
class AnsweredAtoms:
    """What is known of a predicate for those arguments that have been asked."""

    rows: dict[tuple[Any, ...], int] = field(default_factory=dict)
    known: Vector = ()

    def add(self, arguments: Sequence[tuple[Any, ...]], known: Vector) -> None:
        self.known = extended(self.known, len(self.rows), known, len(arguments))
        self.rows.update(zip(arguments, count(len(self.rows))))
