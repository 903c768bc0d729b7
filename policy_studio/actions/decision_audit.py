"""Checking each logged proof and replaying each decision, in one pass, so that questions are read once."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from functools import partial
from itertools import chain, repeat
from typing import Final

from policy_studio.actions.logged_pages import audited_page, logged_pages
from policy_studio.actions.page_audit import Decided
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.actions.replay import Replay, RunReplay
from policy_studio.actions.uncited_records import uncited_records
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

_REPEATED: Final = "its run has already decided this outcome of this record."


class DecisionAudit:
    def __init__(self, log: Log, progress: Progress | None, executor: Executor) -> None:
        """The log was found untampered."""
        self._log, self._runs, self._progress = log, StoredRuns(log), progress
        self.total = log.decision_count - log.erased_decision_count
        self.problems: list[str] = []
        self.replay = Replay()
        self.proved = self.steps = 0
        self._records: dict[int, dict[str, dict[str, int]]] = {}  # positions, by run, kind and name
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
        times: dict[tuple[int, int], array[int]] = defaultdict(partial(array, "I"))  # by run and outcome, then record
        for page in executor.map(audited_page, logged_pages(self._log, None, checks_proofs=True)):
            self.replay.add(page)
            self._records.setdefault(page.run, {})
            self.problems += [page.problem] if page.problem else []
            for kind, positions in page.records.items():
                self._note_records(page.run, kind, positions)
            for decided in page.decided:
                again = _repeated(decided, times[page.run, decided.outcome])
                self.problems += [f"Decision {number}: {_REPEATED}" for number in again]
            self.steps += page.steps
            self._count(0 if page.problem else page.decisions)
        for position in list(self._records) if not self.problems else ():
            self._audit_uncited(position)

    def _note_records(self, run: int, kind: str, positions: dict[str, int]) -> None:
        known = self._records[run].setdefault(kind, {})
        twice = sorted(at for name, at in positions.items() if known.setdefault(name, at) != at)
        self.problems += [f"Entry {at} (record): its run has another of that name." for at in twice]

    def _audit_uncited(self, run: int) -> None:
        cited = chain.from_iterable([known.values() for known in self._records[run].values()])
        try:
            for kind, name, at in uncited_records(self._log, self._runs, run, cited):
                self._note_records(run, kind, {name: at})
        except Rejected as rejection:
            self.problems.append(f"Entry {run} (run): its proofs are not valid. {rejection}")
        except UNREADABLE as error:
            self.problems.append(f"Entry {run} (run): a record of it is wrong: {malformed(error)}.")


def _repeated(decided: Decided, times: array[int]) -> list[int]:
    """The ids of those that are one too many. It counts them all into `times`."""
    times.extend(repeat(0, max(decided.records) + 1 - len(times)))
    found = []
    for number, record in zip(decided.ids, decided.records, strict=True):
        times[record] += 1
        if times[record] > decided.times:
            found.append(number)
    return found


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
        return _REPEATED if self._times[meant[0], about] > len(meant) else None
