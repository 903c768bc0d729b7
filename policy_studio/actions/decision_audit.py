"""Checking each logged proof and replaying each decision, in one pass, so that questions are read once."""

from __future__ import annotations

from collections import Counter

from policy_studio.actions.logged_pages import audited_page, logged_pages
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.actions.replay import Replay, RunReplay
from policy_studio.actions.split_run_audit import REPEATED, SplitRunAudit
from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.rechecking import RunRecheck
from policy_studio.audit.stored_runs import StoredRuns, unsplit_decisions
from policy_studio.checker.certificate import RunChecker
from policy_studio.checker.entries import DecisionEntry
from policy_studio.checker.rejection import Rejected
from policy_studio.language.problems import PolicyError
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.encoding import encode_query
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question
from policy_studio.workers.executors import Executor


class DecisionAudit:
    def __init__(self, log: Log, progress: Progress | None, executor: Executor) -> None:
        """The log was found untampered."""
        self._log, self._runs, self._progress = log, StoredRuns(log), progress
        self.total = log.decision_count - log.erased_decision_count
        self.problems: list[str] = []
        self.replay = Replay()
        self.proved = self.steps = 0
        for position, decisions in unsplit_decisions(log, None).items():
            self._audit_run(position, decisions)
        try:
            self._audit_pages(executor)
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
        (policy, encoded), (written, whole) = self._runs.policy(position), self._runs.written_evidence(position)
        place = f"Entry {position} (run)"
        try:
            run = self._runs.start(position)
            checker = RunChecker(encoded, written, run["as_of"], whole=whole)
            recheck = RunRecheck(checker, run, self._runs.proofs(position), self._selection_at)
            again, headings = RunReplay(self._runs, position), _Headings(policy, decisions)
            for decision in decisions:
                place = f"Decision {decision.id}"
                question = policy.question(decision.question)
                again.compare(decision, question, self.replay)
                recheck.accept(decision, encode_query(question))
                if fault := headings.fault(decision, question):
                    self.problems.append(f"{place}: {fault}")
                self._count(1)
            self.steps += checker.valid_steps
        except Rejected as rejection:
            self.problems.append(f"{place}: its proof is not valid. {rejection}")
        except DamagedLog as damage:
            self.problems.append(f"{place}: its proof is not whole. {damage.finding}")
        except PolicyError as error:
            self.problems.append(f"{place}: its question cannot be read. {error.problems[0].message}")
        except UNREADABLE as error:
            self.problems.append(f"{place}: {malformed(error)}.")

    def _selection_at(self, position: int) -> object:
        return self._log.leaf(position, "selection").data

    def _audit_pages(self, executor: Executor) -> None:
        """A run is let go after its last page, as a log may hold years of them."""
        planned = {end["run"]: end["decisions"] for end in self._log.events["run end"].values()}
        unfinished: dict[int, SplitRunAudit] = {}
        for page in executor.map(audited_page, logged_pages(self._log, None, checks_proofs=True)):
            self.replay.add(page)
            self.problems += [page.problem] if page.problem else []
            run = unfinished.setdefault(page.run, SplitRunAudit(self._log, self._runs, page.run))
            self.problems += run.faults_with(page)
            if run.decisions == planned.get(page.run):
                self.problems += unfinished.pop(page.run).faults_in_uncited_records()
            self.steps += page.steps
            self._count(0 if page.problem else page.decisions)
        for run in unfinished.values():
            self.problems += run.faults_in_uncited_records()


class _Headings:
    """In a run of outcomes that was reasoned whole, each decision is of one outcome, about records of its own."""

    def __init__(self, policy: ReadPolicy, decisions: list[DecisionEntry]) -> None:
        self._outcomes = [OutcomeQuestions(policy, outcome) for outcome in policy.book.outcomes]
        self._has_outcomes = any(decision.outcome != "" for decision in decisions)
        self._times: Counter[object] = Counter()

    def fault(self, decision: DecisionEntry, question: Question) -> str | None:
        if not self._has_outcomes:
            return None
        about = tuple(map(tuple, decision.about))
        headed = (asked for asked in self._outcomes if asked.name == decision.outcome)
        fitting = (asked for asked in headed if len(asked.outcome.variables) == len(about))
        if not (meant := [asked for asked in fitting if asked.query_about(about) == question.query]):
            return "its heading is not that of an outcome that its question asks."
        self._times[meant[0], about] += 1
        return REPEATED if self._times[meant[0], about] > len(meant) else None
