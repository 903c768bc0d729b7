"""Deciding one partition: the set reasoner gives the answers, and the set checker confirms each of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from policy_studio.audit.payloads import loads
from policy_studio.checker.batch.asked import Selections
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused, free_recent_cycles
from policy_studio.logic.records import Evidence
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.collation import Results
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.partition import Cases, Partition, cases_in
from policy_studio.runs.questions import OutcomeQuestions, reasoned
from policy_studio.runs.selected_members import SelectedMembers
from policy_studio.runs.set_check import agrees, checking, disagreement, set_checker, worked_out


class Task(NamedTuple):
    """A partition with its records, both as the reasoner and as the checker reads them."""

    partition: Partition
    evidence: Evidence
    entries: bytes  # in one JSON array
    templates: dict[Any, Any] | None  # what the run has learnt of its reasons, or None if they are not wanted


class DecidedPartition(NamedTuple):
    """The columns of each result are the subjects, and then by outcome the answers, their texts and any reasons."""

    results: list[Results]
    selections: Selections


def decide_partition(task: Task) -> DecidedPartition:
    """Return a partition's confirmed answers. Raises Declined if the set checker cannot judge, or else CheckFailed."""
    partition = task.partition
    free_recent_cycles()
    with collector_paused():
        session = partition.session(task.evidence)
        all_cases = list(cases_in(partition, session))
        checked, selections = _checked(task, all_cases)
        reasons = None if task.templates is None else _Reasons(session, selections, task.templates)
        results = []
        for cases, by_outcome in zip(all_cases, checked, strict=True):
            outcomes = cases.group.outcomes
            answers = [reasoned(session, asked, cases.subjects, cases.rows) for asked in outcomes]
            texts = list(map(texts_of, answers))
            for asked, ours, theirs in zip(outcomes, texts, by_outcome, strict=True):
                _require_agreement(session, cases, asked, ours, theirs)
            why = [reasons.of(cases, *pair) for pair in zip(outcomes, answers, strict=True)] if reasons else []
            results.append(Results(cases.number, cases.places, [cases.subjects, *answers, *texts, *why]))
    return DecidedPartition(results, selections)


def _checked(task: Task, all_cases: Sequence[Cases]) -> tuple[list[list[list[Any]]], Selections]:
    """Return the set checker's answers by group and outcome, with the selections that it asks."""
    with checking("the run's outcomes"):
        checker = set_checker(task.partition, loads(task.entries))
        answers = [[worked_out(checker, cases, asked) for asked in cases.group.outcomes] for cases in all_cases]
        return answers, checker.selections()


def _require_agreement(
    session: Session, cases: Cases, asked: OutcomeQuestions, ours: list[str], theirs: list[Any]
) -> None:
    if ours == theirs:
        return
    agreed = set()
    for names, pair in zip(cases.subjects, zip(ours, theirs, strict=True), strict=True):
        if pair not in agreed and not agrees(session.book, asked.outcome.query, *pair):
            question = asked.about(list(zip(cases.group.kinds, names, strict=True)))
            raise CheckFailed(question.text, disagreement(*pair))
        agreed.add(pair)


class _Reasons:
    """Finds the main reason for each of a partition's decisions, from proofs on demand."""

    def __init__(self, session: Session, selections: Selections, templates: dict[Any, Any]) -> None:
        from policy_studio.runs.reasons import PartitionReasons  # Most runs need no reasons.

        self._session = session
        self._source = SelectedMembers(selections, session.model.facts)
        self._by_rows = PartitionReasons(session, self._prover, templates)

    def _prover(self) -> CheckedRun:
        return CheckedRun.on_demand(self._session, self._source)

    def of(self, cases: Cases, asked: OutcomeQuestions, answers: Sequence[Answer]) -> Sequence[str]:
        if cases.rows:
            return self._by_rows.of(asked, cases.rows, answers)
        prover, kinds = self._prover(), cases.group.kinds
        questions = (asked.about(list(zip(kinds, names, strict=True))) for names in cases.subjects)
        return [CheckedDecision(prover, question).reason() for question in questions]
