"""Deciding again from the log alone: never from today's files or today's clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from policy_studio.audit.checks.integrity import tampering
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import reading
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, unsplit_decisions
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import DAY_LIST, Evidence, Record, names_in
from policy_studio.logic.rules import Question, Rulebook
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.verify.partition_audit import AuditedPartition
from policy_studio.runs.verify.partitions import audit_partition, logged_partitions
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

    def add(self, audited: AuditedPartition) -> None:
        self.replayed += audited.decisions
        self.mismatches += [Mismatch(*mismatch) for mismatch in audited.mismatches]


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
    if not (gaps := _named_but_absent(book, evidence)):
        return evidence
    records = dict(evidence.records)
    for kind, pairs in groupby(sorted(gaps), itemgetter(0)):
        records[kind] = {**records[kind], **{name: Record(kind, name) for _, name in pairs}}
    return Evidence(records, evidence.complete)


def _named_but_absent(book: Rulebook, evidence: Evidence) -> set[tuple[str, str]]:
    """Return the records that the policy or a fact names, and that the table of their kind lacks."""
    named = {(kind, name) for kind, names in {**book.names, DAY_LIST: book.days}.items() for name in names}
    for kind, records in evidence.records.items():
        if kind == DAY_LIST:
            continue
        facts = (fact for record in records.values() for fact in record.facts)
        named.update(pair for fact in facts for pair in names_in(fact, book.predicates.get(fact.predicate)))
    return {(kind, name) for kind, name in named if kind in evidence.records and name not in evidence.records[kind]}


def replay(
    log: Path, ids: Sequence[int] | None = None, *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> Replay:
    """Decide the logged decisions with these ids again or, without ids, every decision."""
    with reading(log, snapshot=True) as opened:
        if findings := tampering(opened.db):
            return Replay(problems=findings)
        chosen = [opened.live_decision(number).decision or 0 for number in dict.fromkeys(ids or ())]
        runs, tally = StoredRuns(opened), Replay(erased=0 if chosen else opened.erased_decision_count)

        def report() -> None:
            if progress:
                progress(tally.replayed + len(tally.skipped), len(chosen) or opened.decision_count - tally.erased)

        for position, decisions in unsplit_decisions(opened, chosen).items():
            again = RunReplay(runs, position)
            for decision in decisions:
                again.compare(decision, again.policy.question(decision.question), tally)
                report()
        for audited in executor.map(audit_partition, logged_partitions(opened, chosen, checks_proofs=False)):
            if audited.problem:
                raise DamagedLog(log, audited.problem)
            tally.add(audited)
            report()
    tally.mismatches.sort(key=lambda mismatch: mismatch.id)
    return tally
