"""Deciding again from the log alone: never from today's files or today's clock."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from policy_studio.audit.checks.integrity import tampering
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Log, reading
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, live_decisions
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Evidence, Record
from policy_studio.logic.rules import Question, Rulebook
from policy_studio.logic.tables import as_table
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.collation import Collation, Results
from policy_studio.runs.logged_runs import named_but_absent
from policy_studio.runs.partition import Partition, cases_in
from policy_studio.runs.questions import QuestionReader, reasoned
from policy_studio.runs.verify.due import answered_otherwise
from policy_studio.runs.verify.logged_records import LoggedRecords
from policy_studio.workers.executors import THIS_PROCESS, Executor


@dataclass(frozen=True, slots=True)
class Mismatch:
    """A logged decision whose answer is not the one that deciding it again gives."""

    id: int
    question: str
    recorded: str | list[str]
    replayed: str | list[str]

    def __str__(self) -> str:
        return (
            f"Decision {self.id}: “{self.question}” was recorded as {self.recorded}, but replay gives {self.replayed}."
        )


@dataclass(slots=True)
class Replay:
    """What deciding a log's decisions again found."""

    replayed: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    erased: int = 0
    # Their proofs stand, but an erased record that others refer to now leaves their answers open.
    skipped: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # a log that was tampered with is not replayed

    def counted(self, decisions: Iterable[list[Any]]) -> Iterator[list[Any]]:
        """Yield the decisions, and count each as replayed."""
        for decision in decisions:
            self.replayed += 1
            yield decision


class RunReplay:
    """Decides a whole run's questions again, from its logged policy, evidence and as-of time."""

    def __init__(self, runs: StoredRuns, position: int) -> None:
        self.policy = runs.policy(position)
        evidence, whole = runs.evidence(position)
        filled = evidence if whole else blank_records_added(self.policy.book, evidence)
        self._has_gaps = filled is not evidence
        self.session = Session(Plan(self.policy.book), filled, as_of_time(runs.start(position)))

    def compare(self, decision: DecisionEntry, question: Question, tally: Replay) -> None:
        """Answer the decision's question again, and count the result in the tally."""
        try:
            answer = self.session.answer(question).json
        except InputError as error:
            answer = f"no answer ({error})"
        if answer != decision.answer and self._has_gaps:
            tally.skipped.append(decision.id)
            return
        tally.replayed += 1
        if answer != decision.answer:
            tally.mismatches.append(Mismatch(decision.id, decision.question, decision.answer, answer))


def blank_records_added(book: Rulebook, evidence: Evidence) -> Evidence:
    """Return the evidence with a blank record for each name that lacks one, since the reasoner needs them all."""
    if not (gaps := named_but_absent(book, evidence)):
        return evidence
    records = dict(evidence.records)
    for kind, pairs in groupby(sorted(gaps), itemgetter(0)):
        table, blanks = as_table(kind, records[kind]), {name: Record(kind, name) for _, name in pairs}
        records[kind] = replace(table.picked(range(len(table)), list(blanks)), apart={**table.apart, **blanks})
    return Evidence(records, evidence.complete)


def replay(
    log: Path, ids: Sequence[int] | None = None, *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> Replay:
    """Decide the logged decisions with these ids again or, without ids, every decision."""
    with reading(log, snapshot=True) as opened:
        if findings := tampering(opened.db):
            return Replay(problems=findings)
        chosen: dict[int, list[list[Any]]] = defaultdict(list)  # by run
        for number in sorted(set(ids or ())):
            leaf = opened.live_decision(number)
            chosen[leaf.as_decision.run].append(leaf.data)
        runs, tally = StoredRuns(opened), Replay(erased=0 if chosen else opened.erased_decision_count)
        total = sum(map(len, chosen.values())) or opened.decision_count - tally.erased
        for position in chosen or opened.events["run"]:
            try:
                with collector_paused():
                    _replay_run(opened, runs, position, chosen.get(position), executor, tally)
            except Rejected as rejection:
                raise DamagedLog(log, str(rejection)) from None
            if progress:
                progress(tally.replayed + len(tally.skipped), total)
    tally.mismatches.sort(key=lambda mismatch: mismatch.id)
    return tally


def _replay_run(
    log: Log, runs: StoredRuns, position: int, chosen: list[list[Any]] | None, executor: Executor, tally: Replay
) -> None:
    """Replay a run's decisions, or those whose entries are chosen. Outcomes that went in sets go in sets again."""
    run, policy = runs.start(position), runs.policy(position)
    entries = chosen or live_decisions(log, position)
    if run.get("proofs") != "sets" or run.get("asked"):
        again, reader = RunReplay(runs, position), QuestionReader(policy)
        for decision in (DecisionEntry(*entry[1:]) for entry in entries):
            again.compare(decision, reader.question(decision), tally)
        return
    records = LoggedRecords(log, runs, position)
    wanted = {name for entry in chosen for _, name in DecisionEntry(*entry[1:]).about} if chosen else None
    tasks = (_Task(part, records.entries.of(part), wanted, records.has_erased) for part in records.entries.split())
    due, has_gaps = Collation(), False
    for all_results, lacks_records in executor.map(_replay_partition, tasks):
        has_gaps |= lacks_records
        for results in all_results:
            due.add(results)
    for decision, _, answer in answered_otherwise(policy, due, tally.counted(entries)):
        if has_gaps:
            tally.replayed -= 1
            tally.skipped.append(decision.id)
        else:
            tally.mismatches.append(Mismatch(decision.id, decision.question, decision.answer, answer))


class _Task(NamedTuple):
    partition: Partition
    entries: bytes  # in one JSON array
    wanted: Collection[str] | None  # the names of the records whose decisions are replayed, unless all are
    has_erased: bool


def _replay_partition(task: _Task) -> tuple[list[Results], bool]:
    """Return the set reasoner's answers for a logged partition, and True if it lacks a record that is named."""
    partition, setting = task.partition, task.partition.setting
    with collector_paused():
        entries = loads(task.entries)
        if task.wanted is not None and not partition.is_first and all(entry[2] not in task.wanted for entry in entries):
            return [], False
        evidence = unpacked_evidence(entries, setting.run, setting.policy.book.predicates)
        filled = blank_records_added(setting.policy.book, evidence) if task.has_erased else evidence
        session, results = partition.session(filled), []
        for cases in cases_in(partition, session):
            answers = (reasoned(session, asked, cases.subjects, cases.rows) for asked in cases.group.outcomes)
            results.append(Results(cases.number, cases.places, [cases.subjects, *map(texts_of, answers)]))
        return results, filled is not evidence
