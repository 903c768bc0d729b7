"""Auditing the runs of a log: their accounts, their rules, their selections, and the answer of each decision."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from policy_studio.audit.database import UNREADABLE, DamagedLog, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.runs import is_format_1, live_decisions, rules_payload
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.run_accounts import OutcomeScope, RunAccounts
from policy_studio.checker.batch.run_invariants import OutcomeLedger, is_run_of_questions, question_fault
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Outcome, Question, Which
from policy_studio.logic.terms import ALWAYS, predicates_in
from policy_studio.reasoner.session import Session
from policy_studio.runs.format1.check import Format1Check
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.on_demand.run_proofs import RunProofs
from policy_studio.runs.partition import cases_in
from policy_studio.runs.questions import (
    OutcomeQuestions,
    QuestionReader,
    Subject,
    named_in,
    outcome_groups,
    outcome_name,
)
from policy_studio.runs.verify.fallback import FallbackCheck
from policy_studio.runs.verify.logged_records import LoggedRecords
from policy_studio.runs.verify.replay import Replay, RunReplay
from policy_studio.runs.verify.set_audit import check_sets
from policy_studio.workers.executors import THIS_PROCESS, Executor

# It returns what is wrong with the heading or the records of a decision, given what its question means.
_CaseCheck = Callable[[DecisionEntry, Question], str | None]


def run_problems(log: Log, position: int) -> list[str]:
    """Return what is wrong with the run at this position, in a log that was found untampered."""
    audit = DecisionAudit(log)
    audit.audit_run(position)
    return [*audit.problems, *audit.miscounts, *map(str, audit.replay.mismatches)]


class DecisionAudit:
    """Audits runs of a log that was found untampered, and holds the findings."""

    def __init__(self, log: Log, progress: Progress | None = None, executor: Executor = THIS_PROCESS) -> None:
        self._log = log
        self._runs = LoggedRuns(log)
        self._progress = progress
        self._executor = executor
        self._place = ""  # what is being read, for a finding to name
        self.total = log.decision_count - log.erased_decision_count
        self.confirmed = 0
        self.problems: list[str] = []
        self.miscounts: list[str] = []  # runs that skip a record, or miscount their rows
        self.replay = Replay()  # of the runs of format 1, under which two answers to a question could both be proved
        self.partial_runs: set[int] = set()  # the positions of those that answer questions, and not every outcome

    def audit_log(self) -> None:
        for position in self._log.events["run"]:
            self.audit_run(position)
        if self.confirmed != self.total and not self.problems:
            self.problems.append(f"The decisions: {self.total - self.confirmed:,} of them were not confirmed.")

    def _report(self, pending: int = 0) -> None:
        if self._progress:
            self._progress(min(self.confirmed + pending, self.total), self.total)

    def audit_run(self, position: int) -> None:
        """Audit the run's decisions and its accounts. One that is proved in steps is left at its first bad proof."""
        run, policy = self._runs.start(position), self._runs.policy(position)
        self._place = run_place = f"Entry {position} (run)"
        try:
            asked = is_run_of_questions(run, self._decisions_of(position))
            if run.get("asked") or (asked and any(self._decisions_of(position))):
                self.partial_runs.add(position)
            if not is_format_1(run):
                self._require_own_rules(position)
            records = LoggedRecords(self._log, self._runs, position)
            again = None if run.get("proofs") == "sets" else RunReplay(self._runs, position)
            if again:
                scopes = _outcome_scopes(
                    policy, records, again.session, {} if asked else _chosen_by(again.session, records)
                )
                case_check = _question_check if asked else _outcome_check(policy, records.accounts, scopes)
                self._audit_in_steps(position, again, records, case_check)
            else:
                scopes = _outcome_scopes(policy, records, None, self._audit_in_sets(position, records))
            self._place = run_place
            is_first = position == min(self._log.events["run"])
            messages = partial(self._messages, position)
            faults = list(records.accounts.row_faults(policy.book.kinds, messages, is_first_run=is_first))
            if not asked:
                faults += records.accounts.plan_faults(scopes, self._decisions_of(position))
            self.miscounts += [f"{run_place}: {fault}" for fault in faults]
        except Declined as refusal:
            self.problems.append(f"{self._place}: the set checker cannot have confirmed it. {refusal}")
        except Rejected as rejection:
            self.problems.append(f"{self._place}: its proof is not valid. {rejection}")
        except DamagedLog as damage:
            self.problems.append(f"{self._place}: its proof is not whole. {damage.finding}")
        except PolicyError as error:
            self.problems.append(f"{self._place}: its question cannot be read. {error.problems[0].message}")
        except UNREADABLE as error:
            self.problems.append(f"{self._place}: {malformed(error)}.")

    def _require_own_rules(self, position: int) -> None:
        logged = self._log.leaf(self._runs.start(position)["rules"], "rules").data
        meant = loads(rules_payload(self._runs.encoded_policy(position)))
        require(logged == meant, "The policy: its logged rules are not those that its text states.")

    def _audit_in_sets(self, position: int, records: LoggedRecords) -> Mapping[int, Sequence[Subject]]:
        """Have the set checker work the run out again, and prove in steps what an erasure has left it unsure of.

        Return, by group of outcomes, the subjects that a `for` or an `if` chooses.
        """
        proofs = RunProofs(self._log, self._runs, position)
        audit = check_sets(self._log, self._runs, position, proofs.lemma, records, self._executor, self._report)
        # Questions are logged only with their answers, so until then nothing says which selections they ask.
        if audit.decisions or self._runs.end(position) or not self._runs.start(position).get("asked"):
            self.problems += [f"{self._place}: {problem}" for problem in audit.selection_problems()]
        self.problems += audit.problems
        self.confirmed += audit.decisions - len(audit.unexamined) - len(audit.problems)
        if audit.unexamined:
            reader = QuestionReader(self._runs.policy(position))
            for decision in audit.unexamined:
                self._place = f"Decision {decision.id}"
                if problem := proofs.problem_with(decision, reader.question(decision)):
                    raise Rejected(problem)
                self.confirmed += 1
        self._report()
        return audit.chosen

    def _audit_in_steps(self, position: int, again: RunReplay, records: LoggedRecords, case_check: _CaseCheck) -> None:
        """Check the proof, the heading and the records of each decision. Format 1 stored the proofs."""
        run, reader = self._runs.start(position), QuestionReader(again.policy)
        stored = Format1Check(self._log, self._runs, position) if is_format_1(run) else None
        made = None if stored else FallbackCheck(self._log, self._runs, position, again.session, records.has_erased)
        for decision in self._decisions_of(position):
            self._place = f"Decision {decision.id}"
            question = reader.question(decision)
            if stored:
                again.compare(decision, question, self.replay)
                stored.accept(decision, encode_query(question))
            elif made:
                made.accept(decision, question)
            if fault := case_check(decision, question):
                self.problems.append(f"{self._place}: {fault}")
            self.confirmed += 1
            self._report()
        if made:
            self._place = f"Entry {position} (run)"
            made.confirm_selections()

    def _messages(self, run: int) -> Iterator[Json | None]:
        """Yield the fields of each of a run's messages, or None for one that is erased."""
        for leaf in self._log.messages_of(run):
            yield leaf.data[2] if leaf.payload else None

    def _decisions_of(self, run: int) -> Iterator[DecisionEntry]:
        return (DecisionEntry(*entry[1:]) for entry in live_decisions(self._log, run))


def _chosen_by(session: Session, records: LoggedRecords) -> dict[int, Sequence[Subject]]:
    """Return, by group of outcomes, the subjects that a `for` or an `if` chooses in a run that was proved in steps."""
    if not any(outcome.is_chosen for outcome in session.book.outcomes):
        return {}
    (whole,) = records.entries.whole()
    return {cases.number: cases.subjects for cases in cases_in(whole, session) if cases.group.leader.is_chosen}


def _outcome_scopes(
    policy: ReadPolicy, records: LoggedRecords, session: Session | None, chosen: Mapping[int, Sequence[Subject]]
) -> list[OutcomeScope]:
    """Describe the policy's outcomes for the checker.

    In plain sentences a condition picks an outcome's records, and the session finds those.
    """
    book = policy.book
    concluded = {rule.predicate for rule in book.rules}
    groups = enumerate(outcome_groups(policy))
    numbers = {asked.outcome: number for number, group in groups for asked in group.outcomes}
    on_trust = {number for number, choice in records.entries.chosen.items() if not choice.is_made_again}

    def picked(session: Session, outcome: Outcome) -> tuple[str, ...]:
        return tuple(session.answer(Question("", Which(outcome.variables[0], outcome.among))).names)

    return [
        OutcomeScope(
            outcome_name(book, outcome),
            [variable.kind for variable in outcome.variables],
            pick=partial(picked, session, outcome) if session and outcome.among != ALWAYS else None,
            may_read_others=numbers[outcome] in on_trust or not concluded.isdisjoint(predicates_in(outcome.among)),
            chosen=chosen.get(numbers[outcome]),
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
