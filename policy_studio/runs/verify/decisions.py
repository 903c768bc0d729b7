"""Checking each logged proof and replaying each decision, in one pass, so that each question is read once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.stored.partitions import stored_records
from policy_studio.audit.stored.runs import StoredRuns, is_split, unsplit_decisions
from policy_studio.checker.batch.run_accounts import OutcomeScope, RunAccounts
from policy_studio.checker.batch.run_invariants import OutcomeLedger, is_run_of_questions, question_fault
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Outcome, Question, Rulebook, Which
from policy_studio.logic.terms import ALWAYS, predicates_in
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import OutcomeQuestions, named_in, outcome_name
from policy_studio.runs.verify.partitions import audit_partition, logged_partitions
from policy_studio.runs.verify.rechecking import RunRecheck
from policy_studio.runs.verify.replay import Replay, RunReplay
from policy_studio.runs.verify.split_run_audit import SplitRunAudit
from policy_studio.workers.executors import Executor

# It returns what is wrong with the heading or the records of a decision, given what its question means.
_CaseCheck = Callable[[DecisionEntry, Question], str | None]


class DecisionAudit:
    """Audits every run of a log that was found untampered, and holds the findings."""

    def __init__(self, log: Log, progress: Progress | None, executor: Executor) -> None:
        self._log = log
        self._runs = StoredRuns(log)
        self._progress = progress
        self._place = ""  # what is being read, for a finding to name
        self.total = log.decision_count - log.erased_decision_count
        self.proved = 0
        self.steps = 0
        self.problems: list[str] = []
        self.miscounts: list[str] = []  # runs that skip a record, or miscount their rows
        self.replay = Replay()
        self.partial_runs: set[int] = set()  # the positions of those that answer questions, and not every outcome
        self._audit_log(executor)

    def _audit_log(self, executor: Executor) -> None:
        runs = self._log.events["run"]
        unsplit = unsplit_decisions(self._log, None)
        split = [position for position, run in runs.items() if is_split(run)]
        for position in sorted(runs.keys() - split):
            self._audit_run(position, unsplit.get(position, []))
        try:
            self._audit_partitions(executor)
        except DamagedLog as damage:
            self.problems.append(damage.finding)
        if not self.problems:  # Otherwise a fault in their records would only be found twice.
            for position in split:
                self._audit_run(position, [])
        if self.proved != self.total and not self.problems:
            self.problems.append(f"The decisions: {self.total - self.proved:,} of them have no proof.")

    def _count_proved(self, decisions: int) -> None:
        self.proved += decisions
        if self._progress:
            self._progress(self.proved, self.total)

    def _audit_run(self, position: int, decisions: list[DecisionEntry]) -> None:
        """Audit the run's accounts and, unless it was split, its decisions. Stop at its first bad proof."""
        run, policy = self._runs.start(position), self._runs.policy(position)
        self._place = run_place = f"Entry {position} (run)"
        asked = not is_split(run) and is_run_of_questions(run, decisions)
        if (asked and decisions) or run.get("asked"):
            self.partial_runs.add(position)
        try:
            accounts = RunAccounts(run, self._runs.end(position), stored_records(self._log, run), policy.book.names)
            again = None if is_split(run) else RunReplay(self._runs, position)
            scopes = _outcome_scopes(policy.book, again.session if again else None)
            if again:
                case_check = _question_check if asked else _outcome_check(policy, accounts, scopes)
                self._audit_decisions(position, decisions, again, case_check)
            self._place = run_place
            is_first = position == min(self._log.events["run"])
            faults = list(
                accounts.row_faults(policy.book.kinds, partial(self._messages, position), is_first_run=is_first)
            )
            if not asked:
                faults += accounts.plan_faults(scopes, self._decisions_of(position))
            self.miscounts += [f"{run_place}: {fault}" for fault in faults]
        except Rejected as rejection:
            self.problems.append(f"{self._place}: its proof is not valid. {rejection}")
        except DamagedLog as damage:
            self.problems.append(f"{self._place}: its proof is not whole. {damage.finding}")
        except PolicyError as error:
            self.problems.append(f"{self._place}: its question cannot be read. {error.problems[0].message}")
        except UNREADABLE as error:
            self.problems.append(f"{self._place}: {malformed(error)}.")

    def _audit_decisions(
        self, position: int, decisions: list[DecisionEntry], again: RunReplay, case_check: _CaseCheck
    ) -> None:
        """Replay each decision of a whole run, and check its proof, its heading and its records."""
        run = self._runs.start(position)
        evidence, whole = self._runs.written_evidence(position)
        checker = RunChecker(self._runs.encoded_policy(position), evidence, run["as_of"], whole=whole)
        recheck = RunRecheck(checker, run, self._runs.proofs(position), self._selection_at)
        for decision in decisions:
            self._place = f"Decision {decision.id}"
            question = again.policy.question(decision.question)
            again.compare(decision, question, self.replay)
            recheck.accept(decision, encode_query(question))
            if fault := case_check(decision, question):
                self.problems.append(f"{self._place}: {fault}")
            self._count_proved(1)
        self.steps += checker.valid_steps

    def _selection_at(self, position: int) -> object:
        return self._log.leaf(position, "selection").data

    def _messages(self, run: int) -> Iterator[Json | None]:
        """Yield the fields of each of a run's messages, or None for one that is erased."""
        for leaf in self._log.messages_of(run):
            yield leaf.data[2] if leaf.payload else None

    def _decisions_of(self, run: int) -> Iterator[DecisionEntry]:
        for leaf in self._log.decisions():
            if leaf.payload and (decision := leaf.as_decision).run == run:
                yield decision

    def _audit_partitions(self, executor: Executor) -> None:
        """Audit the decisions of the split runs. Each run is let go after its last, as a log may hold years of them."""
        planned = {end["run"]: end["decisions"] for end in self._log.events["run end"].values()}
        unfinished: dict[int, SplitRunAudit] = {}
        for audited in executor.map(audit_partition, logged_partitions(self._log, None, checks_proofs=True)):
            self.replay.add(audited)
            if audited.problem:
                self.problems.append(audited.problem)
            run = unfinished.setdefault(audited.run, SplitRunAudit(self._log, self._runs, audited.run))
            self.problems += run.faults_with(audited)
            if run.decisions == planned.get(audited.run):
                self.problems += unfinished.pop(audited.run).faults_in_uncited_records()
            self.steps += audited.steps
            self._count_proved(0 if audited.problem else audited.decisions)
        for run in unfinished.values():
            self.problems += run.faults_in_uncited_records()


def _outcome_scopes(book: Rulebook, session: Session | None) -> list[OutcomeScope]:
    """Describe the policy's outcomes for the checker.

    In plain sentences a condition picks an outcome's records, and the session finds those. Such a run is never split.
    """
    concluded = {rule.predicate for rule in book.rules}

    def picked(session: Session, outcome: Outcome) -> tuple[str, ...]:
        return tuple(session.answer(Question("", Which(outcome.variables[0], outcome.among))).names)

    return [
        OutcomeScope(
            outcome_name(book, outcome),
            [variable.kind for variable in outcome.variables],
            pick=partial(picked, session, outcome) if session and outcome.among != ALWAYS else None,
            condition_reads_rules=not concluded.isdisjoint(predicates_in(outcome.among)),
        )
        for outcome in book.outcomes
    ]


def _question_check(decision: DecisionEntry, question: Question) -> str | None:
    return question_fault(decision, named_in(question))


def _outcome_check(policy: ReadPolicy, accounts: RunAccounts, scopes: list[OutcomeScope]) -> _CaseCheck:
    ledger = OutcomeLedger(map(accounts.due, scopes))
    outcomes = [OutcomeQuestions(policy, outcome) for outcome in policy.book.outcomes]

    def check(decision: DecisionEntry, question: Question) -> str | None:
        return ledger.fault(decision, lambda index, about: outcomes[index].query_about(about) == question.query)

    return check
