"""The answers to one question about each record of a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.columns import rows_marked
from policy_studio.logic.records import Cell
from policy_studio.logic.rules import Outcome, What, Whether, query_term
from policy_studio.logic.terms import ALWAYS, Not, Read, Statement
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.bulk.columns import Columns
from policy_studio.reasoner.bulk.vectors import Same, mapped
from policy_studio.reasoner.run import Run

_BY_TRUTH: Final = UNKNOWN_ANSWER, TRUE_ANSWER, FALSE_ANSWER


def asked_term(query: Whether | What) -> Statement | Read:
    """What an outcome asks about."""
    term = query_term(query)
    term = term.condition if isinstance(term, Not) else term
    assert isinstance(term, Statement | Read)
    return term


def about_each_record(outcome: Outcome) -> bool:
    return (
        outcome.among == ALWAYS
        and len(outcome.variables) == 1
        and asked_term(outcome.query).arguments == outcome.variables
    )


def answers_by_row(run: Run, columns: Columns, query: Whether | What) -> list[Answer]:
    """The query is about the row's record alone."""
    run.prepare([asked_term(query).wording])
    return answers_in(columns, query, run.in_conflict)


def answers_in(columns: Columns, query: Whether | What, in_conflict: Callable[[Cell], bool]) -> list[Answer]:
    """What the query reads is solved."""
    key = asked_term(query).wording
    if isinstance(query, Whether):
        answers = list(map(_BY_TRUTH.__getitem__, columns.truths(query.condition)))
    else:
        found = mapped(_value_answer, [columns.values(query.value)])
        answers = [found.known] * len(columns.table) if isinstance(found, Same) else found
    if key in columns.solved:
        conflicts = columns.solved[key].conflicts
    else:
        undecided = rows_marked(bytes([answer is UNKNOWN_ANSWER for answer in answers]))
        conflicts = {row for row in undecided if in_conflict((key, (columns.table.names[row],)))}
    for row in conflicts:
        answers[row] = CONFLICT_ANSWER
    return answers


def _value_answer(known: Any) -> Answer:
    return UNKNOWN_ANSWER if isinstance(known, Unknown) else Answer("value", known)
