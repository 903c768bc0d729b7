"""Checking each logged proof and replaying each decision, in one pass, so that questions are read once."""

from __future__ import annotations

from collections import defaultdict

from policy_studio.actions.logged_pages import audited_page, logged_pages
from policy_studio.actions.replay import Replay, RunReplay
from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.rechecking import RunRecheck
from policy_studio.audit.stored_runs import StoredRuns, stepwise_decisions
from policy_studio.checker.entries import DecisionEntry
from policy_studio.checker.rejection import Rejected
from policy_studio.language.problems import PolicyError
from policy_studio.logic.encoding import encode_query
from policy_studio.logic.progress import Progress
from policy_studio.workers.executors import Executor


class DecisionAudit:
    def __init__(self, log: Log, progress: Progress | None, executor: Executor) -> None:
        """The log was found untampered."""
        self._log, self._runs, self._progress = log, StoredRuns(log), progress
        self.total = log.decision_count - log.erased_decision_count
        self.problems: list[str] = []
        self.replay = Replay()
        self.proved = self.steps = 0
        for position, decisions in stepwise_decisions(log, None).items():
            self._audit_run(position, decisions)
        try:
            self._audit_workings(executor)
        except DamagedLog as damage:
            self.problems.append(damage.finding)
        if self.proved != self.total and not self.problems:
            self.problems.append(f"The decisions: {self.total - self.proved:,} of them have no proof.")

    def _count(self, proved: int) -> None:
        self.proved += proved
        if self._progress:
            self._progress(self.proved, self.total)

    def _audit_run(self, position: int, decisions: list[DecisionEntry]) -> None:
        """It stops at the run's first bad proof, on which later ones may rest."""
        (policy, _), (written, whole) = self._runs.policy(position), self._runs.written_evidence(position)
        place = f"Entry {position} (run)"
        try:
            recheck = RunRecheck(self._log, self._runs, position, written, whole=whole)
            again = RunReplay(self._runs, position)
            for decision in decisions:
                place = f"Decision {decision.id}"
                question = policy.question(decision.question)
                again.compare(decision, question, self.replay)
                recheck.accept(decision, encode_query(question))
                self._count(1)
            self.steps += recheck.valid_steps
        except Rejected as rejection:
            self.problems.append(f"{place}: its proof is not valid. {rejection}")
        except DamagedLog as damage:
            self.problems.append(f"{place}: its proof is not whole. {damage.finding}")
        except PolicyError as error:
            self.problems.append(f"{place}: its question cannot be read. {error.problems[0].message}")
        except UNREADABLE as error:
            self.problems.append(f"{place}: {malformed(error)}.")

    def _audit_workings(self, executor: Executor) -> None:
        records: dict[int, dict[str, int]] = defaultdict(dict)
        for page in executor.map(audited_page, logged_pages(self._log, None, checks_proofs=True)):
            self.replay.add(page)
            self.problems += [page.problem] if page.problem else []
            known = records[page.run]
            for name in sorted(page.records.keys() & known.keys()):
                if known[name] != page.records[name]:
                    self.problems.append(f"Entry {page.records[name]} (record): its run has another of that name.")
            known |= page.records
            self.steps += page.lines
            self._count(0 if page.problem else page.decisions)
