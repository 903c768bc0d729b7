"""Auditing a run that was checked in sets: the set checker works out its answers and selections again, from the log."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Final, NamedTuple

from policy_studio.audit.log import Log
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.runs import StoredRuns, live_decisions, selection_leaves
from policy_studio.audit.stored.selections import read_part, read_selection
from policy_studio.checker.batch.asked import Selections, differences
from policy_studio.checker.batch.rules.lemmas import Lemmas
from policy_studio.checker.batch.run_invariants import question_fault
from policy_studio.checker.batch.set_checker import UNEXAMINED, SetChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.gc_pause import collector_paused, free_recent_cycles
from policy_studio.logic.rules import Query
from policy_studio.runs.collation import Collation, Results
from policy_studio.runs.packed_members import no_selections
from policy_studio.runs.partition import Partition
from policy_studio.runs.questions import Subject, named_in, outcome_groups
from policy_studio.runs.set_check import (
    add_selections,
    agrees,
    answer_to,
    checkers_cases,
    disagreement,
    members_in,
    set_checker,
    worked_out,
)
from policy_studio.runs.verify.due import NotDue, answered_otherwise
from policy_studio.runs.verify.logged_records import LoggedRecords
from policy_studio.workers.executors import THIS_PROCESS, Executor

_MOST_NAMED: Final = 5


@dataclass(slots=True)
class SetAudit:
    """What the set checker finds of one logged run."""

    logged: Selections
    asked: Selections = field(default_factory=no_selections)
    decisions: int = 0  # the live ones that were looked at
    unexamined: list[DecisionEntry] = field(default_factory=list)  # They need proofs that avoid what was erased.
    problems: list[str] = field(default_factory=list)  # with the decisions
    chosen: dict[int, list[Subject]] = field(default_factory=dict)  # by group, what each `for` or `if` chooses

    def selection_problems(self) -> Iterator[str]:
        """Yield how the logged selections differ from those that are asked."""
        found = differences(self.asked, self.logged)
        for keys, fault in (
            (found.wrong, "does not list the records that the rules select"),
            (found.missing, "is missing"),
            (found.surplus, "is one that the rules do not ask for"),
        ):
            for (owner, index), key in islice(keys, _MOST_NAMED):
                place = f"rule {owner}" if isinstance(owner, int) else f"“{owner}”"
                yield f"the selection for variable {index} of {place}, with the key {key}, {fault}."


class _Task(NamedTuple):
    partition: Partition
    entries: bytes  # in one JSON array
    logged: Selections | None  # They are needed only after an erasure.
    lemmas: Lemmas | None  # So are these. They are proved from the open log, and so only in this process.

    def checker(self, entries: list[Any]) -> SetChecker:
        checker = set_checker(self.partition, entries, self.logged and partial(members_in, self.logged), self.lemmas)
        checker.validate()
        return checker


def check_sets(
    log: Log,
    runs: StoredRuns,
    position: int,
    lemmas: Lemmas,
    records: LoggedRecords | None = None,
    executor: Executor = THIS_PROCESS,
    progress: Callable[[int], None] | None = None,
) -> SetAudit:
    """Run the set checker over the run at this position, as the log now stands. Raises Rejected and Declined.

    `progress` is told how many answers have been worked out.
    """
    records = records or LoggedRecords(log, runs, position)
    run, policy, entries = runs.start(position), runs.policy(position), records.entries
    with collector_paused():
        audit = SetAudit(logged_selections(log, position))
        after_erasure = audit.logged if records.has_erased else None
        # Lemmas serve to keep selections, so a run that has none can do without them, and can be split.
        kept_by = lemmas if records.has_erased and audit.logged.members else None
        decisions = _counted(live_decisions(log, position), audit)

        def judge(decision: DecisionEntry, query: Query, answer: Any) -> None:
            if answer is UNEXAMINED:
                audit.unexamined.append(decision)
            elif not agrees(policy.book, query, decision.answer, answer):
                fault = disagreement(decision.answer, answer)
                audit.problems.append(f"Decision {decision.id}: its answer does not follow. {fault}")

        if run.get("asked") is True:
            (whole,) = entries.whole()
            checker = _Task(whole, b"", after_erasure, kept_by).checker(loads(entries.of(whole)))
            for decision in (DecisionEntry(*entry[1:]) for entry in decisions):
                question = policy.question(decision.question)
                judge(decision, question.query, answer_to(checker, question))
                if fault := question_fault(decision, named_in(question)):
                    audit.problems.append(f"Decision {decision.id}: {fault}")
            audit.asked = checker.selections()
            return audit
        # An erased record takes its key with it, and the log alone then knows which totals it was in.
        partitions, executor = (entries.whole(), THIS_PROCESS) if kept_by else (entries.split(), executor)
        due, done, groups = Collation(), 0, outcome_groups(policy)
        tasks = (_Task(partition, entries.of(partition), after_erasure, kept_by) for partition in partitions)
        for all_results, selections in executor.map(_check_partition, tasks):
            add_selections(audit.asked, selections)
            for results in all_results:
                due.add(results)
                if groups[results.group].leader.is_chosen:
                    audit.chosen.setdefault(results.group, []).extend(results.columns[0])
                done += len(results.places) * (len(results.columns) - 1)
            if progress:
                progress(done)
        try:
            for decision, asked, answer in answered_otherwise(policy, due, decisions):
                judge(decision, asked.outcome.query, answer)
        except NotDue as fault:
            audit.problems.append(str(fault))
    return audit


def _counted(entries: Iterable[list[Any]], audit: SetAudit) -> Iterator[list[Any]]:
    for audit.decisions, entry in enumerate(entries, 1):
        yield entry


def _check_partition(task: _Task) -> tuple[list[Results], Selections]:
    """Return the subjects that are due in a partition with the set checker's answers, and the selections asked."""
    free_recent_cycles()
    with collector_paused():
        entries = loads(task.entries)
        checker = task.checker(entries)
        results = [
            Results(
                cases.number,
                cases.places,
                [cases.subjects, *(worked_out(checker, cases, asked) for asked in cases.group.outcomes)],
            )
            for cases in checkers_cases(checker, task.partition, entries)
        ]
        return results, checker.selections()


def logged_selections(log: Log, position: int) -> Selections:
    """Return the keyed selections and the parts of the run at this position that are not erased. Raises Rejected."""
    logged = no_selections()
    for payload in selection_leaves(log, position, "selection"):
        site, key_text, members = read_selection(position, payload)
        if site is None or (site, key_text) in logged.members:
            raise Rejected("A selection stands twice, or has no site.")
        logged.members[site, key_text] = members
    for payload in selection_leaves(log, position, "part"):
        digest, members = read_part(position, payload)
        require(digest not in logged.parts, "A part of a selection stands twice.")
        logged.parts[digest] = members
    return logged
