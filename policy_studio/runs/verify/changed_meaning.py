"""Noting where a decision that was stored under an earlier format would get another answer today."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from policy_studio.audit.history import History
from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import StoredRuns, as_of_time, live_decisions
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy, read_policy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.stored_policy import policy_of
from policy_studio.logic.answers import answer_text
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json, decode_evidence
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import FORMAT, Question, Rulebook
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.questions import QuestionReader
from policy_studio.runs.verify.replay import Mismatch, blank_records_added

_MOST_NOTED: Final = 20


def notes_on_certificates(certificates: Sequence[Json]) -> list[str]:
    """Return a note for each policy that would be refused today, and for each answer that would differ.

    The certificates are valid.
    """
    refusals: dict[str, str | None] = {}
    changes = []
    for certificate in certificates:
        if certificate["format"] == FORMAT:
            continue
        policy, sha256 = policy_of(certificate), certificate["policy"]["sha256"]
        if sha256 not in refusals:
            refusals[sha256] = _refusal(policy, f"The policy {sha256[:12]}")
        evidence = decode_evidence(certificate["evidence"], policy.book.predicates)
        question = policy.question(certificate["question"])
        if answer := _TwoMeanings(policy.book, evidence, certificate).changed(question, certificate["answer"]):
            changes.append(_change_note(question.text, certificate["answer"], answer))
    return [*filter(None, refusals.values()), *_capped(changes)]


def notes_on_log(log: Log) -> list[str]:
    """Return the same notes for a log's runs. The log is valid."""
    runs, infos = StoredRuns(log), History(log).runs
    refusals = {
        position: _refusal(runs.policy(position), f"The policy of run {infos[position].number}")
        for position, run in log.events["run"].items()
        if run["format"] != FORMAT
    }
    changes = [
        f"Decision {change.id}: {_change_note(change.question, change.recorded, change.replayed)}"
        for change in sorted(_changes(log, runs, refusals), key=lambda change: change.id)
    ]
    return [*filter(None, refusals.values()), *_capped(changes)]


def _change_note(question: str, then: str | list[str], today: str | list[str]) -> str:
    return f"“{question}” was {answer_text(then)}, and today it would be {answer_text(today)}."


def _changes(log: Log, runs: StoredRuns, refusals: dict[int, str | None]) -> Iterator[Mismatch]:
    """Yield the changed decisions of the earlier runs whose policy is still accepted."""
    for position in (position for position, refusal in refusals.items() if refusal is None):
        policy = runs.policy(position)
        meanings = _TwoMeanings(policy.book, runs.evidence(position)[0], runs.start(position))
        reader = QuestionReader(policy)
        for decision in (DecisionEntry(*entry[1:]) for entry in live_decisions(log, position)):
            if answer := meanings.changed(reader.question(decision), decision.answer):
                yield Mismatch(decision.id, decision.question, decision.answer, answer)


class _TwoMeanings:
    """The same rules over the same evidence, as they were read then and as they are now."""

    def __init__(self, book: Rulebook, evidence: Evidence, stored: Json) -> None:
        evidence, now = blank_records_added(book, evidence), as_of_time(stored)
        self._then = Session(Plan(book), evidence, now)
        self._today = Session(Plan(replace(book, format=FORMAT)), evidence, now)

    def changed(self, question: Question, stored: str | list[str]) -> str | None:
        """Return today's answer if it differs. It may also differ for lack of a record, which does not count."""
        try:
            today = self._today.answer(question).json
            return answer_text(today) if today != stored and self._then.answer(question).json == stored else None
        except InputError:  # Past a limit of work, nothing can be said.
            return None


def _refusal(policy: ReadPolicy, name: str) -> str | None:
    """Return a note if the policy's text would be refused today."""
    try:
        read_policy(policy.book.text, offsets=policy.book.offsets)
    except PolicyError as error:
        first = next(problem for problem in error.problems if problem.severity == "error")
        return (
            f"{name} is checked as it was read then. Today it would be refused, at line {first.line}: {first.message}"
        )
    return None


def _capped(changes: list[str]) -> list[str]:
    more = len(changes) - _MOST_NOTED
    return [*changes[:_MOST_NOTED], f"And {more:,} more answers would differ today."] if more > 0 else changes
