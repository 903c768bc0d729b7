"""Checking each logged proof and replaying each decision, in one pass, so that questions are read once."""

from __future__ import annotations

from collections import Counter

from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import StoredRuns, is_split, unsplit_decisions
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import OutcomeQuestions, named_in
from policy_studio.runs.verify.accounts import RunAccounts
from policy_studio.runs.verify.partitions import audited_page, logged_pages
from policy_studio.runs.verify.rechecking import RunRecheck
from policy_studio.runs.verify.replay import Replay, RunReplay
from policy_studio.runs.verify.split_run_audit import REPEATED, SplitRunAudit
from policy_studio.workers.executors import Executor


class DecisionAudit:
    def __init__(self, log: Log, progress: Progress | None, executor: Executor) -> None:
        """The log was found untampered."""
        self._log, self._runs, self._progress = log, StoredRuns(log), progress
        self.total = log.decision_count - log.erased_decision_count
        self.problems: list[str] = []
        self.miscounts: list[str] = []  # runs that skip a record, or miscount their rows
        self.replay = Replay()
        self.proved = self.steps = 0
        self.partial_runs: set[int] = set()  # the positions of those that answer questions, and not every outcome
        unsplit = unsplit_decisions(log, None)
        split = [position for position, run in log.events["run"].items() if is_split(run)]
        for position in sorted(log.events["run"].keys() - split):
            self._audit_run(position, unsplit.get(position, []))
        try:
            self._audit_pages(executor)
        except DamagedLog as damage:
            self.problems.append(damage.finding)
        for position in () if self.problems else split:  # A fault in their records would only be found twice.
            self._audit_run(position, [])
        if self.proved != self.total and not self.problems:
            self.problems.append(f"The decisions: {self.total - self.proved:,} of them have no proof.")

    def _count(self, proved: int) -> None:
        self.proved += proved
        if self._progress:
            self._progress(self.proved, self.total)

    def _audit_run(self, position: int, decisions: list[DecisionEntry]) -> None:
        """Audit the run's accounts and, unless it was split, its decisions. Stop at its first bad proof."""
        run, policy = self._runs.start(position), self._runs.policy(position)
        self._place = start = f"Entry {position} (run)"
        asked = not is_split(run) and _was_asked(run, decisions)
        if (asked and decisions) or run.get("asked"):
            self.partial_runs.add(position)
        try:
            accounts, session = RunAccounts(self._log, self._runs, position), None
            if not is_split(run):
                again = RunReplay(self._runs, position)
                session = again.session
                self._audit_decisions(position, decisions, again, _Subjects(policy, accounts, session, asked=asked))
            self._place = start
            faults = [*accounts.row_faults(), *(() if asked else accounts.plan_faults(session))]
            self.miscounts += [f"{start}: {fault}" for fault in faults]
        except Rejected as rejection:
            self.problems.append(f"{self._place}: its proof is not valid. {rejection}")
        except DamagedLog as damage:
            self.problems.append(f"{self._place}: its proof is not whole. {damage.finding}")
        except PolicyError as error:
            self.problems.append(f"{self._place}: its question cannot be read. {error.problems[0].message}")
        except UNREADABLE as error:
            self.problems.append(f"{self._place}: {malformed(error)}.")

    def _audit_decisions(
        self, position: int, decisions: list[DecisionEntry], again: RunReplay, subjects: _Subjects
    ) -> None:
        policy, encoded, (written, whole) = (
            self._runs.policy(position),
            self._runs.encoded_policy(position),
            self._runs.written_evidence(position),
        )
        run = self._runs.start(position)
        checker = RunChecker(encoded, written, run["as_of"], whole=whole)
        recheck = RunRecheck(checker, run, self._runs.proofs(position), self._selection_at)
        for decision in decisions:
            self._place = f"Decision {decision.id}"
            question = policy.question(decision.question)
            again.compare(decision, question, self.replay)
            recheck.accept(decision, encode_query(question))
            if fault := subjects.fault(decision, question):
                self.problems.append(f"{self._place}: {fault}")
            self._count(1)
        self.steps += checker.valid_steps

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


def _was_asked(run: Json, decisions: list[DecisionEntry]) -> bool:
    """Return True for a run of questions. Format 1 shows that only by its decisions, which then have no heading."""
    if run["format"] != "1":
        return run.get("asked") is True
    return run["planned"] > 0 and all(decision.outcome == "" for decision in decisions)


class _Subjects:
    """What each decision of a whole run says that it is about: its heading and its records."""

    def __init__(self, policy: ReadPolicy, accounts: RunAccounts, session: Session, *, asked: bool) -> None:
        self._asked = asked
        self._outcomes = [
            (OutcomeQuestions(policy, outcome), list(map(set, accounts.subjects(outcome, session))))
            for outcome in (() if asked else policy.book.outcomes)
        ]
        self._times: Counter[object] = Counter()

    def fault(self, decision: DecisionEntry, question: Question) -> str | None:
        about = tuple(map(tuple, decision.about))
        if self._asked:
            if decision.outcome != "":
                return "it has the heading of an outcome, in a run of questions."
            return None if about == named_in(question) else "it names other records than its question does."
        meant = [
            (asked, places)
            for asked, places in self._outcomes
            if asked.name == decision.outcome
            and len(places) == len(about)
            and asked.query_about(about) == question.query
        ]
        if not meant:
            return "its heading is not that of an outcome that its question asks, about the records that it names."
        names = [name for _, name in about]
        due = sum(all(map(set.__contains__, places, names)) for _, places in meant)
        self._times[meant[0][0], about] += 1
        if not due:
            return "it decides a record that is refused, is an earlier run's, or is not among its run's."
        return REPEATED if self._times[meant[0][0], about] > due else None
