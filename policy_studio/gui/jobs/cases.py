"""Deciding every case as a trial. The run is kept, so that the proof of any case is at hand."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.questions import OutcomeQuestions, outcome_name
from policy_studio.actions.verification import CheckFailed
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import Checked, checked_answer
from policy_studio.language.english import English, value_text
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Rulebook, What
from policy_studio.logic.values import Type
from policy_studio.workers.serving import report_progress

# Plain tuples, which cross between processes several times as fast as named ones.
Outcome: TypeAlias = tuple[str, str, int]  # the kind of answer, its words, and its rank in its column
Case: TypeAlias = tuple[str, tuple[int | None, ...]]  # a record's name, and by column the number of its outcome
Records: TypeAlias = tuple[tuple[str, str], ...]  # each by kind and name
Column: TypeAlias = tuple[tuple[str, ...], str]  # the kinds that it is about, and its name


@dataclass(frozen=True, slots=True)
class Cases:
    headings: tuple[str, ...]  # of the records, and then of each column
    outcomes: tuple[Outcome, ...]  # each different one, once
    cases: tuple[Case, ...]
    refused_rows: int


@lru_cache(maxsize=1)
def _prepared(inputs: Inputs) -> tuple[PolicyRun, list[tuple[Records, list[OutcomeQuestions]]]]:
    run = inputs.run()
    return run, list(run.subjects().items())


def _columns(book: Rulebook) -> dict[Column, Type | None]:
    english = English(book.wordings)
    return {
        (tuple(variable.kind for variable in outcome.variables), outcome_name(book, outcome)): (
            english.type_of(outcome.query.value) if isinstance(outcome.query, What) else None
        )
        for outcome in book.outcomes
    }


def _order(answer: Answer) -> tuple[str, Fraction | int, str]:
    return answer.kind, answer.value if isinstance(answer.value, int | Fraction) else 0, str(answer)


def decide_all(inputs: Inputs) -> Cases:
    """Every answer is checked before it is shown."""
    _prepared.cache_clear()  # the clock has moved on
    run, subjects = _prepared(inputs)
    columns = _columns(run.policy.read.book)
    places = {column: place for place, column in enumerate(columns)}
    rows: dict[Records, list[int | None]] = {records: [None] * len(columns) for records, _ in subjects}
    numbers: dict[tuple[Column, Answer], int] = {}
    total = sum(len(outcomes) for _, outcomes in subjects)
    for done, decision in enumerate(run.decide()):
        report_progress(done, total)
        try:
            decision.conclusion()
        except CheckFailed as failed:
            raise InputError(str(failed)) from None
        column = tuple(kind for kind, _ in decision.records), decision.outcome
        rows[decision.records][places[column]] = numbers.setdefault((column, decision.answer), len(numbers))
    ranks = {key: rank for rank, key in enumerate(sorted(numbers, key=lambda key: _order(key[1])))}
    outcomes = tuple(
        (
            answer.kind,
            value_text(answer.value, columns[column]) if answer.kind == "value" else answer.kind,
            ranks[column, answer],
        )
        for column, answer in numbers
    )
    kinds = {kinds for kinds, _ in columns}
    subject = ", ".join(kinds.pop()) if len(kinds) == 1 and not run.policy.read.book.plain else "record"
    headings = tuple(name[:1].upper() + name[1:] for name in (subject or "record", *(name for _, name in columns)))
    cases = tuple((", ".join(name for _, name in key) or "(the policy)", tuple(row)) for key, row in rows.items())
    return Cases(headings, outcomes, cases, run.data.refused_rows)


def prove(inputs: Inputs, case: int, column: int) -> Checked:
    run, subjects = _prepared(inputs)
    records, outcomes = subjects[case]
    _, name = list(_columns(run.policy.read.book))[column]
    asked = next(asked for asked in outcomes if asked.name == name)
    return checked_answer(run, asked.about(records))
