"""What encoding a wording leaves beside its formulas."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policy_studio.analysis.formulas import Formula, Numeric


class Power(NamedTuple):
    """A power that the solver knows only roughly."""

    reached: Formula
    base: Numeric
    exponent: Numeric
    result: Numeric
    too_large: Formula


class Caveat(NamedTuple):
    formula: Formula
    clause: str


@dataclass(slots=True)
class Notes:
    required: list[Formula] = field(default_factory=list)  # true of every real case
    limits: list[Caveat] = field(default_factory=list)  # a calculation passes a limit of the program's
    doubts: list[Caveat] = field(default_factory=list)  # the formulas may say something else than the reasoner
    powers: list[Power] = field(default_factory=list)
    inputs: list[Any] = field(default_factory=list)  # the `FreeInput`s that were read
    outlined: bool = False  # the formulas also allow what no case gives, so that they can prove but not find
    fixes_days: bool = False  # it takes the policy's lists of days to be whole

    def require(self, *formulas: Formula) -> None:
        self.required += [formula for formula in formulas if formula is not True]

    def limit(self, formula: Formula, clause: str) -> None:
        if formula is not False:
            self.limits.append(Caveat(formula, clause))

    def doubt(self, formula: Formula, clause: str) -> None:
        if formula is not False:
            self.doubts.append(Caveat(formula, clause))


def gathered(several: Iterable[Notes]) -> Notes:
    whole = Notes()
    for notes in several:
        whole.required += notes.required
        whole.limits += notes.limits
        whole.doubts += notes.doubts
        whole.powers += notes.powers
        whole.inputs += notes.inputs
        whole.outlined |= notes.outlined
        whole.fixes_days |= notes.fixes_days
    return whole
