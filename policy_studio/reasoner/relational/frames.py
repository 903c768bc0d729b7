"""Frames: many choices of records and dates at once, with a column for each variable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import Condition, Expression, Term, Variable
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.vectors import Vector


class Gather(NamedTuple):
    """Another frame whose variables a frame has too, with the row there of each row here. None keeps the rows."""

    frame: Frame
    rows: Sequence[int] | None


class Frame:
    """Rows that each bind the same variables.

    A term is worked out in the frame that its variables come from, and only gathered into those that are made of it.
    """

    def __init__(
        self,
        size: int,
        bindings: Mapping[str, Vector] | None = None,
        gathers: Sequence[Gather] = (),
        table: RecordTable | None = None,
    ) -> None:
        """With a `table`, the frame has its rows, and binds one variable to their records."""
        self.size = size
        self.bindings = bindings or {}
        self.gathers = gathers
        self.table = table
        self.variables: frozenset[str] = frozenset(self.bindings).union(*(it.frame.variables for it in gathers))
        self.kept: dict[object, Any] = {}  # These results for the frame will be wanted again.

    def subset(self, rows: Sequence[int]) -> Frame:
        return Frame(len(rows), gathers=[Gather(self, rows)])

    def paired(self, rows: Sequence[int], other: Frame, other_rows: Sequence[int]) -> Frame:
        """Return the frame that has each of these rows beside the other frame's."""
        return Frame(len(rows), gathers=[Gather(other, other_rows), Gather(self, rows)])

    def with_bindings(self, bindings: Mapping[str, Vector]) -> Frame:
        return Frame(self.size, bindings, [Gather(self, None)])


class FrameEvaluator(Protocol):
    """What joins, folds and rules ask of `evaluator.py`, which in its turn asks them."""

    model: PartialModel

    def truths(self, condition: Condition, frame: Frame) -> bytes:
        """Return the condition's truth for each row."""

    def values(self, expression: Expression, frame: Frame) -> Vector:
        """Return what is known of the expression for each row."""

    def vector(self, term: Term, frame: Frame) -> Vector:
        """Return the truths or the values, and keep them with the frame."""

    def table_frame(self, variable: Variable) -> Frame:
        """Return the frame in which the variable stands for each record of its kind."""

    def free_names(self, term: Term) -> frozenset[str]:
        """Return the names of the term's free variables."""
