"""The answers to one question about each record of a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Final

from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.field_columns import rows_marked
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Outcome, What, Whether, query_term
from policy_studio.logic.terms import ALWAYS, Not, Read, Statement
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.vectors import Ratios, by_row, each, mapped

_BY_TRUTH: Final = UNKNOWN_ANSWER, TRUE_ANSWER, FALSE_ANSWER
_LONGEST_PRINTED: Final = 10_000  # in bits: Python prints only so many digits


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


def answers_in(columns: Columns, query: Whether | What, in_conflict: Callable[[Atom], bool]) -> list[Answer]:
    """What the query reads is solved."""
    key = asked_term(query).predicate
    if isinstance(query, Whether):
        answers = list(map(_BY_TRUTH.__getitem__, columns.truths(query.condition)))
    else:
        answers = list(by_row(mapped(_value_answer, [columns.values(query.value)]), len(columns.table)))
    if key in columns.solved:
        conflicts = columns.solved[key].conflicts
    else:
        undecided = rows_marked(bytes([answer is UNKNOWN_ANSWER for answer in answers]))
        conflicts = {row for row in undecided if in_conflict((key, (columns.table.names[row],)))}
    for row in conflicts:
        answers[row] = CONFLICT_ANSWER
    return answers


def texts_of(answers: Sequence[Answer]) -> list[str]:
    return list(by_row(mapped(str, [answers]), len(answers)))


def figure_texts(numbers: Ratios) -> list[str]:
    """The texts of the answers that these are. Most are whole cents, and need no fraction."""

    def text(row: int, top: int, bottom: int) -> str:
        if row in numbers.odd or top * 100 % bottom or top.bit_length() > _LONGEST_PRINTED:
            return str(_value_answer(numbers[row]))
        cents = abs(top) * 100 // bottom
        return f"{'-' if top < 0 else ''}{cents // 100}.{cents % 100:02}".rstrip("0").removesuffix(".")

    return list(map(text, count(), each(numbers.tops), each(numbers.bottoms)))


def _value_answer(known: Any) -> Answer:
    return UNKNOWN_ANSWER if isinstance(known, Unknown) else Answer("value", known)
