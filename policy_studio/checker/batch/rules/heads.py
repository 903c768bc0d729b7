"""Frames of atoms, and how a rule's conclusion binds its variables to them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from policy_studio.checker.batch.frames.columns import Column, Frame
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.truths import FAILS, Truths, not_failing
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.sites import for_some
from policy_studio.checker.kernel.terms import Comparison, Variable

# A frame of atoms has this column, of what is `Stated` of each. No variable can have its name, or those of arguments.
STATED: Final = "\0stated"


def _argument(position: int) -> str:
    return f"\0argument {position}"


def atom_frame(arguments: Sequence[Column], stated: Column) -> Frame:
    """Return the frame of the atoms with these arguments, all of which exist."""
    return Frame(len(stated.codes), {STATED: stated} | {_argument(at): column for at, column in enumerate(arguments)})


def arguments_at(atoms: Frame, row: int, count: int) -> list[object]:
    """Return the arguments of one atom in a frame, of which its predicate has so many."""
    return [atoms.columns[_argument(position)].at(row) for position in range(count)]


class Head:
    """A rule, made ready for frames of atoms."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.condition = for_some(rule.existentials, rule.condition)
        first_places: dict[str, str] = {}
        self.guards: list[Comparison] = []  # These hold of just the atoms that the rule speaks of.
        for position, term in enumerate(rule.arguments):
            if isinstance(term, Variable) and term.name not in first_places:
                first_places[term.name] = _argument(position)
            else:
                self.guards.append(Comparison("=", (Variable(_argument(position)), term)))
        self.variables = tuple(first_places.items())  # Each has the name of the column that binds it.

    def bound(self, atoms: Frame) -> Frame:
        """Return the atoms with a column for each variable of the conclusion."""
        return Frame(atoms.size, {**atoms.columns, **{name: atoms.columns[place] for name, place in self.variables}})

    def spoken_of(self, evaluator: FrameEvaluator, bound: Frame) -> Sequence[int]:
        """Return the rows of the atoms that the rule speaks of."""
        return not_failing(evaluator.all_hold(self.guards, bound)) if self.guards else range(bound.size)

    def truths(self, evaluator: FrameEvaluator, bound: Frame) -> Truths:
        """Return the truth of the condition, for some choice of the existentials. It fails for any other atom."""
        rows = self.spoken_of(evaluator, bound)
        found = evaluator.truths(self.condition, bound.only(rows))
        if len(rows) == bound.size:
            return found
        every = bytearray([FAILS]) * bound.size
        for row, truth in zip(rows, found, strict=True):
            every[row] = truth
        return bytes(every)
