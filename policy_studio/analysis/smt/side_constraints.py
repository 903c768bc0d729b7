"""What encoding a predicate leaves beside its formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from policy_studio.analysis.smt.formulas import Formula, Numeric

IN_DOUBT: Final = "in some cases rules that rest on one another are or may yet be in conflict, and those were left out"


class Guess(NamedTuple):
    """A function that the solver knows only by some of its laws. It is taught the truth wherever it looks."""

    reached: Formula
    arguments: tuple[Numeric, ...]
    truth: Callable[..., Formula]  # given the arguments' values
    definition: Formula = None  # the whole truth, where that can be said but is slow to reason with


class Limit(NamedTuple):
    formula: Formula
    clause: str


@dataclass(slots=True)
class Notes:
    required: list[Formula] = field(default_factory=list)  # true of every real case
    limits: list[Limit] = field(default_factory=list)  # a calculation passes a limit of the program's
    doubts: list[Formula] = field(default_factory=list)  # a conflict or a contest by which the formulas may be wrong
    guesses: list[Guess] = field(default_factory=list)
    inputs: list[Any] = field(default_factory=list)  # the `FreeInput`s that were read
    outlined: bool = False  # the formulas also allow what no case gives, so that they can prove but not find
    fixes_days: bool = False  # it takes the policy's lists of days to be whole

    def require(self, *formulas: Formula) -> None:
        self.required += [formula for formula in formulas if formula is not True]

    def limit(self, formula: Formula, clause: str) -> None:
        if formula is not False:
            self.limits.append(Limit(formula, clause))

    def doubt(self, conflict: Formula) -> None:
        """A conflict or a contest inside a loop makes the reasoner read the loop again, which no encoding follows."""
        if conflict is not False:
            self.doubts.append(conflict)


def gathered(several: Iterable[Notes]) -> Notes:
    whole = Notes()
    for notes in several:
        whole.required += notes.required
        whole.limits += notes.limits
        whole.doubts += notes.doubts
        whole.guesses += notes.guesses
        whole.inputs += notes.inputs
        whole.outlined |= notes.outlined
        whole.fixes_days |= notes.fixes_days
    return whole
