"""The proofs of a log's decisions, whatever the format of their runs."""

from __future__ import annotations

from functools import lru_cache

from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import is_format_1
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.rules import Question
from policy_studio.runs.format1.proofs import StoredProofs
from policy_studio.runs.logged_runs import LoggedProof, LoggedRuns
from policy_studio.runs.on_demand.run_proofs import RunProofs


class LoggedProofs:
    """The decisions of one run share their work, so it is quickest to ask for them together."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._runs = LoggedRuns(log)
        self._of_run = lru_cache(maxsize=4)(self._open)

    def _open(self, position: int) -> StoredProofs | RunProofs:
        form = StoredProofs if is_format_1(self._runs.start(position)) else RunProofs
        return form(self._log, self._runs, position)

    def question(self, decision: DecisionEntry) -> Question:
        """Return what the decision's words mean under its run's policy."""
        return self._runs.policy(decision.run).question(decision.question)

    def proof(self, decision: DecisionEntry, question: Question) -> LoggedProof:
        """Return the decision's certificate, with the step checker's verdict on it."""
        return self._of_run(decision.run).proof(decision, question)

    def applies_rule(self, decision: DecisionEntry, rules: frozenset[int]) -> bool:
        """Return True if the decision's proof applies one of the rules that have these numbers in its run."""
        return self._of_run(decision.run).applies_rule(decision, rules)

    def uses_record(self, decision: DecisionEntry, name: str) -> bool:
        """Return True if the decision's proof uses a record of this name, in any letter case."""
        return self._of_run(decision.run).uses_record(decision, name.casefold())
