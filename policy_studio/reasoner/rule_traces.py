"""The answers and the rule traces for one partition of records, each of which is decided by its own cells alone."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.rules import What, Whether, asked_term
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.relational.answers import answers_in, figure_texts, texts_of
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.evaluator import SetEvaluator
from policy_studio.reasoner.relational.partitioning import trace_order
from policy_studio.reasoner.relational.solved_column import FiredRules, fired_rules_among
from policy_studio.reasoner.relational.vectors import Ratios
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.stratification import Plan


class RuleTraces:
    """A partition's table, with each predicate solved for all of its rows when an answer first needs it."""

    def __init__(self, plan: Plan, table: RecordTable, evidence: Evidence, now: datetime | None) -> None:
        """The evidence holds the lists of days, and the table if its kind was given."""
        self.table = table
        self._plan = plan
        self.model = Model(Facts(plan, evidence), now)
        self.model.reason_on_demand()
        self._judge = Judge(self.model, self.known)
        self.model.known = self._judge.known = self.known  # type: ignore[method-assign]
        self.columns = Columns(SetEvaluator(self.model, self._judge), table)

    def answers(self, query: Whether | What) -> list[Answer]:
        """Return the answer for each row. The query is that of an outcome which splits by record."""
        asked = self._prepared(query)
        if not self._plan.predicates[asked].argument_kinds:
            return answers_in(self.columns, query, lambda _: self.in_conflict((asked, ())))
        return answers_in(self.columns, query, self.in_conflict)

    def answer_texts(self, query: Whether | What) -> list[str]:
        """Return the answers as the log has them. Figures are written straight from their column."""
        solved = self.columns.solved.get(self._prepared(query))
        if not solved or not isinstance(solved.known, Ratios) or solved.conflicts:
            return texts_of(self.answers(query))
        return figure_texts(solved.known)

    def fired_rules(self, key: str) -> list[FiredRules]:
        """Return the predicate's fired rules for each row. An answer must already have needed the predicate."""
        if key in self.columns.solved:
            return self.columns.solved[key].fired_rules()
        (result,) = self.model.results([(key, ())])  # It is about no record, so all rows share it.
        return [fired_rules_among(self._plan, result.applied)] * len(self.table)

    def known(self, atom: Atom) -> Any:
        """Return what is known of the atom as a premise."""
        if solved := self.columns.solved.get(atom[0]):
            return solved.known[self._row_of(atom)]
        return Model.known(self.model, atom)

    def in_conflict(self, atom: Atom) -> bool:
        if solved := self.columns.solved.get(atom[0]):
            return self._row_of(atom) in solved.conflicts
        return self.model.in_conflict(atom)

    def _row_of(self, atom: Atom) -> int:
        _, (name,) = atom
        return self.table.rows[name]  # type: ignore[index]

    def _prepared(self, query: Whether | What) -> str:
        """Solve all that the query needs, and return the predicate that it asks about."""
        asked = asked_term(query).predicate
        for key in trace_order(self._plan, asked):
            self.model.renew_allowance()
            if not self._plan.predicates[key].argument_kinds:
                self.model.known((key, ()))
            elif key not in self.columns.solved:
                self.columns.evaluator.solve(key, self.table)
        return asked
