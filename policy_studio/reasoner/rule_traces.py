"""The answers and the workings for one page of records, each of which is decided by its own cells."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.rules import What, Whether
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.model import Run
from policy_studio.reasoner.relational.answers import answers_in, asked_term, figure_texts, texts_of
from policy_studio.reasoner.relational.columnar import Columns, Line, line_among
from policy_studio.reasoner.relational.partitioning import line_order
from policy_studio.reasoner.relational.vectors import Ratios
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.stratification import Plan


class Worksheet:
    def __init__(self, plan: Plan, table: RecordTable, evidence: Evidence, now: datetime | None) -> None:
        """The evidence holds the lists of days, and the table if its kind was given."""
        self.table, self._plan = table, plan
        self.context = Run(plan, evidence, now)
        self.context.reason_on_demand()
        self._judge = Judge(self.context, self.known)
        self.columns = Columns(self.context, self._judge, table)

    def answers(self, query: Whether | What) -> list[Answer]:
        """For each row. The query is that of an outcome that splits."""
        asked = self._prepared(query)
        if not self._plan.predicates[asked].argument_kinds:
            return answers_in(self.columns, query, lambda _: self.in_conflict((asked, ())))
        return answers_in(self.columns, query, self.in_conflict)

    def answer_texts(self, query: Whether | What) -> list[str]:
        """As the log has them. Figures are written straight from their column."""
        solved = self.columns.solved.get(self._prepared(query))
        if not solved or not isinstance(solved.known, Ratios) or solved.conflicts:
            return texts_of(self.answers(query))
        return figure_texts(solved.known)

    def lines(self, key: str) -> list[Line]:
        """The predicate's line in each row's working. An answer has needed it."""
        if key in self.columns.solved:
            return self.columns.solved[key].lines()
        return [line_among(self._plan, self.context.results([(key, ())])[0].applied)] * len(self.table)

    def known(self, cell: Atom) -> Any:
        """As a premise."""
        if solved := self.columns.solved.get(cell[0]):
            return solved.known[self.table.rows[cell[1][0]]]  # type: ignore[index]
        return self.context.known(cell)

    def in_conflict(self, cell: Atom) -> bool:
        if solved := self.columns.solved.get(cell[0]):
            return self.table.rows[cell[1][0]] in solved.conflicts  # type: ignore[index]
        return self.context.in_conflict(cell)

    def _prepared(self, query: Whether | What) -> str:
        """Gives the predicate that is asked about."""
        asked = asked_term(query).predicate
        for key in line_order(self._plan, asked):
            self.context.renew_allowance()
            if not self._plan.predicates[key].argument_kinds:
                self.context.known((key, ()))
            elif key not in self.columns.solved:
                self.columns.solve(key)
        return asked
