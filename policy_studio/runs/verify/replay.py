"""Deciding again from the log alone: never from today's files or today's clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.integrity import tampering
from policy_studio.audit.log import reading
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, unsplit_decisions
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import DAY_LIST, Evidence, Record, names_in
from policy_studio.logic.rules import Question, Rulebook
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.verify.partition_audit import AuditedPage
from policy_studio.runs.verify.partitions import audited_page, logged_pages
from policy_studio.workers.executors import THIS_PROCESS, Executor


@dataclass(frozen=True, slots=True)
class Mismatch:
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
    replayed: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    erased: int = 0
    # Their proofs stand, but an erased record that others refer to now leaves their answers open.
    skipped: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # a log that was tampered with is not replayed

    def add(self, page: AuditedPage) -> None:
        self.replayed += page.decisions
        self.mismatches += [Mismatch(*mismatch) for mismatch in page.mismatches]


class RunReplay:
    def __init__(self, runs: StoredRuns, position: int) -> None:
        self.policy, (evidence, whole) = runs.policy(position), runs.evidence(position)
        filled = evidence if whole else blank_records_added(self.policy.book, evidence)
        self._has_gaps = filled is not evidence
        self.session = Session(Plan(self.policy.book), filled, as_of_time(runs.start(position)))

    def compare(self, decision: DecisionEntry, question: Question, tally: Replay) -> None:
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
    named = {(kind, name) for kind, names in {**book.names, DAY_LIST: book.days}.items() for name in names}
    for kind, records in evidence.records.items():
        facts = (fact for record in records.values() for fact in record.facts if kind != DAY_LIST)
        named.update(pair for fact in facts for pair in names_in(fact, book.predicates.get(fact.predicate)))
    return {(kind, name) for kind, name in named if kind in evidence.records and name not in evidence.records[kind]}


def replay(
    log: Path, ids: Sequence[int] | None = None, *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> Replay:
    """Without ids, every decision."""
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
        for page in executor.map(audited_page, logged_pages(opened, chosen, checks_proofs=False)):
            if page.problem:
                raise DamagedLog(log, page.problem)
            tally.add(page)
            report()
    tally.mismatches.sort(key=lambda mismatch: mismatch.id)
    return tally
