"""One table, with terms about one record worked out for all of its rows."""

from __future__ import annotations

from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import Condition, Expression, Term, free_variables
from policy_studio.reasoner.relational.evaluator import SetEvaluator
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.stated_columns import stated_marks
from policy_studio.reasoner.relational.vectors import Vector


class Columns:
    """A view of the set evaluator in which the one variable of each term is the row's record."""

    def __init__(self, evaluator: SetEvaluator, table: RecordTable) -> None:
        self.evaluator = evaluator
        self.table = table
        self.solved = evaluator.solved

    def truths(self, condition: Condition) -> bytes:
        return self.evaluator.truths(condition, self._frame_for(condition))

    def values(self, expression: Expression) -> Vector:
        return self.evaluator.values(expression, self._frame_for(expression))

    def _frame_for(self, term: Term) -> Frame:
        variables = free_variables(term)
        return self.evaluator.table_frame(*variables) if variables else Frame(len(self.table))

    def stated_marks(self, key: str) -> bytes:
        """Return, for each row, the bits that the column gives a statement, or whether it gives a value."""
        return stated_marks(self.evaluator.judge, self.table, key)
