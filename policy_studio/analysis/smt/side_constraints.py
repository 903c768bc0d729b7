"""Collect the side constraints that encoding a predicate leaves beside its formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from policy_studio.analysis.smt.formulas import Formula, Numeric

INEXACT: Final = "in some cases rules that rest on one another are or may yet be in conflict, and those were left out"


class Approximation(NamedTuple):
    """A call of a function that the solver knows only by some of its laws. It is refined wherever a model uses it."""

    reached: Formula
    arguments: tuple[Numeric, ...]
    truth: Callable[..., Formula]  # Given the arguments' values, this says what the result really is.
    obstacle: str  # This clause says why nothing is settled, if refining the call does not end.
    definition: Formula = None  # This is the full definition, where one can be given but is slow to reason with.


class Limit(NamedTuple):
    """The cases in which a calculation passes one of the program's limits, with a clause that names the limit."""

    formula: Formula
    clause: str


@dataclass(slots=True)
class SideConstraints:
    """What must be asserted with some formulas, and where they stop being exact."""

    required: list[Formula] = field(default_factory=list)  # These are true of every real case.
    limits: list[Limit] = field(default_factory=list)
    inexact: list[Formula] = field(default_factory=list)  # Where one of these holds, the formulas may be wrong.
    approximations: list[Approximation] = field(default_factory=list)
    inputs: list[Any] = field(default_factory=list)  # These are the `FreeInput`s that were read.
    over_approximate: bool = False  # The formulas also allow what no case gives, so they can prove but not find.
    fixes_days: bool = False  # The formulas take the policy's lists of days to be complete.

    def require(self, *formulas: Formula) -> None:
        self.required += [formula for formula in formulas if formula is not True]

    def limit(self, formula: Formula, clause: str) -> None:
        if formula is not False:
            self.limits.append(Limit(formula, clause))

    def mark_inexact(self, conflict: Formula) -> None:
        """Note the cases in which the formulas may be wrong.

        A conflict or a contest in a recursive stratum makes the reasoner solve it again, which no encoding follows.
        """
        if conflict is not False:
            self.inexact.append(conflict)


def gathered(several: Iterable[SideConstraints]) -> SideConstraints:
    """Merge several sets of side constraints into one."""
    whole = SideConstraints()
    for constraints in several:
        whole.required += constraints.required
        whole.limits += constraints.limits
        whole.inexact += constraints.inexact
        whole.approximations += constraints.approximations
        whole.inputs += constraints.inputs
        whole.over_approximate |= constraints.over_approximate
        whole.fixes_days |= constraints.fixes_days
    return whole
