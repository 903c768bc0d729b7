"""The answers to one question about each record of a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, Final

from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.field_columns import rows_marked
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Outcome, What, Whether, asked_term
from policy_studio.logic.terms import ALWAYS, Variable
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.vectors import at, by_row, mapped

_BY_TRUTH: Final = UNKNOWN_ANSWER, TRUE_ANSWER, FALSE_ANSWER  # The indexes are UNDECIDED, HOLDS and FAILS.


def about_each_record(outcome: Outcome) -> bool:
    """Return True if the outcome asks about every record of one kind."""
    return outcome.among == ALWAYS and len(outcome.variables) == 1


def answers_in(columns: Columns, query: Whether | What, in_conflict: Callable[[Atom], bool]) -> list[Answer]:
    """Return the answer for each row. All that the query reads must be solved."""
    asked = asked_term(query)
    if isinstance(query, Whether):
        answers = list(map(_BY_TRUTH.__getitem__, columns.truths(query.condition)))
    else:
        answers = list(by_row(mapped(_value_answer, [columns.values(query.value)]), len(columns.table)))
    if asked.predicate in columns.solved and isinstance(asked.arguments[0], Variable):
        conflicts = columns.solved[asked.predicate].conflicts
    else:
        undecided = rows_marked(bytes([answer is UNKNOWN_ANSWER for answer in answers]))
        arguments = list(map(columns.values, asked.arguments))
        atoms = ((row, tuple(at(vector, row) for vector in arguments)) for row in undecided)
        exact = ((row, names) for row, names in atoms if {Unknown, NoneType}.isdisjoint(map(type, names)))
        conflicts = {row for row, names in exact if in_conflict((asked.predicate, names))}
    for row in conflicts:
        answers[row] = CONFLICT_ANSWER
    return answers


def texts_of(answers: Sequence[Answer]) -> list[str]:
    """Return the text of each answer, making it only once for an answer that many rows share."""
    return list(by_row(mapped(str, [answers]), len(answers)))


def _value_answer(known: Any) -> Answer:
    return UNKNOWN_ANSWER if isinstance(known, Unknown) else Answer("value", known)
