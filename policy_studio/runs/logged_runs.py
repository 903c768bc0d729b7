"""What must be reasoned about a logged run, beyond what `audit` reads back of it."""

from __future__ import annotations

from functools import cache

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.rules import query_term
from policy_studio.logic.terms import predicates_in
from policy_studio.reasoner.relational.partitioning import day_lists_read
from policy_studio.reasoner.stratification import Plan


class LoggedRuns(StoredRuns):
    """A log's runs, each with the plan of its policy."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.plan = cache(self._make_plan)

    def _make_plan(self, position: int) -> Plan:
        return Plan(self.policy(position).book)

    def day_lists_behind(self, entry: DecisionEntry) -> list[Leaf]:
        """Return the lists of days that the rules of a decision's rule trace read. The trace does not cite them."""
        day_lists = self.day_lists(entry.run)
        if not day_lists:
            return []
        question = self.policy(entry.run).question(entry.question)
        read = day_lists_read(self.plan(entry.run), predicates_in(query_term(question.query))[0])
        return [leaf for leaf in day_lists if leaf.record_name in read]
