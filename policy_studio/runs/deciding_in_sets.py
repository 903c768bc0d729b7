"""Deciding one partition: the set reasoner gives the answers, and the set checker confirms each of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Final, NamedTuple

from policy_studio.audit.payloads import loads
from policy_studio.checker.batch.asked import Selections
from policy_studio.checker.batch.set_checker import SetChecker
from policy_studio.checker.kernel.errors import require
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused, free_recent_cycles
from policy_studio.logic.reasons import Messages, reasons_to_try
from policy_studio.logic.records import Evidence
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.collation import Results
from policy_studio.runs.partition import Cases, Partition, cases_in
from policy_studio.runs.questions import OutcomeQuestions, reasoned
from policy_studio.runs.selected_members import SelectedMembers
from policy_studio.runs.set_check import (
    agrees,
    checkers_cases,
    checking,
    disagreement,
    evaluated,
    set_checker,
    worked_out,
)

_OUTCOMES: Final = "the run's outcomes"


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
        checker, checked = _checked(task, all_cases)
        with checking(_OUTCOMES):
            selections = checker.selections()
        reasons = None if task.templates is None else _Reasons(session, checker, selections, task.templates)
        del checker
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


def _checked(task: Task, all_cases: Sequence[Cases]) -> tuple[SetChecker, list[list[list[Any]]]]:
    """Return the set checker, with its answers by group and outcome. It must choose the same subjects."""
    with checking(_OUTCOMES):
        entries = loads(task.entries)
        checker = set_checker(task.partition, entries)
        if any(cases.group.leader.is_chosen for cases in all_cases):
            pairs = zip(all_cases, checkers_cases(checker, task.partition, entries), strict=True)
            require(all(ours.subjects == theirs.subjects for ours, theirs in pairs), "The rules choose other cases.")
        return checker, [[worked_out(checker, cases, asked) for asked in cases.group.outcomes] for cases in all_cases]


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
    """Finds the reason for each of a partition's decisions: the author's messages, or else that of its proof."""

    def __init__(
        self, session: Session, checker: SetChecker, selections: Selections, templates: dict[Any, Any]
    ) -> None:
        from policy_studio.runs.reasons import PartitionReasons  # Most runs need no reasons.

        self._session = session
        self._checker = checker if session.model.plan.reasons else None  # It is large, so it is kept only if needed.
        self._source = SelectedMembers(selections, session.model.facts)
        self._by_proof = PartitionReasons(session, self._prover, templates)

    def _prover(self) -> CheckedRun:
        return CheckedRun.on_demand(self._session, self._source)

    def of(self, cases: Cases, asked: OutcomeQuestions, answers: Sequence[Answer]) -> Sequence[str]:
        messages = self._messages(cases, asked, answers)
        unexplained = [row for row in range(len(answers)) if row not in messages or not messages[row].true]
        by_proof = self._by_proof.of(asked, cases, {row: answers[row] for row in unexplained})
        for row, own in messages.items():
            by_proof[row] = own.as_reason(by_proof.get(row, ""))
        return list(map(by_proof.__getitem__, range(len(answers))))

    def _messages(self, cases: Cases, asked: OutcomeQuestions, answers: Sequence[Answer]) -> dict[int, Messages]:
        """Return the author's reasons for each answer that can have any, once the set checker has confirmed them."""
        found: dict[int, Messages] = {}
        variables = asked.outcome.variables
        for kind in ("True", "False"):
            tests = reasons_to_try(self._session.model.plan.reasons, asked.outcome.query, kind == "True")
            if not tests or not (rows := [row for row, answer in enumerate(answers) if answer.kind == kind]):
                continue
            assert self._checker is not None
            subjects = [cases.subjects[row] for row in rows]
            ours = [self._session.evaluated(test, variables, subjects) for test in tests.values()]
            with checking(f"the reasons for “{asked.name}”"):
                theirs = [evaluated(self._checker, test, variables, subjects) for test in tests.values()]
                require(ours == theirs, "The rules give other reasons.")
            found.update(
                zip(rows, map(cache(partial(Messages.of, tuple(tests))), zip(*ours, strict=True)), strict=True)
            )
        return found
