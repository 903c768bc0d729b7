"""Pairing a run's logged decisions with those that are due, which come in the order in which a run makes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, Final

from policy_studio.checker.batch.run_invariants import OTHER_QUESTION
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy
from policy_studio.runs.blocks import by_subject, logged_records
from policy_studio.runs.collation import Collation
from policy_studio.runs.questions import OutcomeQuestions, outcome_groups, question_texts, survive_reading

_QUESTION: Final = 4  # This is the place of the question in a decision's entry.
_NO_WORDS: Final = object()  # It equals no logged question, so that each is read by the parser.
_NOT_DUE: Final = (
    "no decision with its heading and records is due at its place in the run. It is repeated or out of order, or its "
    "record is refused, is an earlier run's, or is not among its run's."
)


class NotDue(Rejected):
    """A logged decision is not one of those that its run had yet to make."""


def answered_otherwise(
    policy: ReadPolicy, due: Collation, logged: Iterable[list[Any]]
) -> Iterator[tuple[DecisionEntry, OutcomeQuestions, Any]]:
    """Yield each logged decision whose answer is not, letter for letter, the due one, with its outcome and that answer.

    The columns of `due` are the subjects and then each outcome's answers. Due decisions may be passed over, since an
    erasure or a run that was cut short leaves gaps. Raise NotDue at the first logged decision that is not due.
    """
    waiting = _due_decisions(policy, due)
    for entry in logged:
        fields, has_other_words = entry[_QUESTION:], False
        for expected, asked in waiting:
            if fields == expected:
                break
            text, answer, *others = expected
            if fields[2:] != others:
                continue
            decision = DecisionEntry(*entry[1:])
            if decision.question == text or policy.reads_as(decision.question, asked.query_about(decision.about)):
                if decision.answer != answer:
                    yield decision, asked, answer
                break
            has_other_words = True  # Two outcomes may share a heading.
        else:
            raise NotDue(f"Decision {entry[1]}: {OTHER_QUESTION if has_other_words else _NOT_DUE}")


def _due_decisions(policy: ReadPolicy, due: Collation) -> Iterator[tuple[list[Any], OutcomeQuestions]]:
    """Yield the fields of each due decision's entry from its question on, with its outcome."""
    groups = outcome_groups(policy)
    for number, (subjects, *answers) in due.blocks():
        kinds, outcomes = groups[number]
        about = logged_records(kinds, subjects)
        # If a name changes when it is read, our own words for its question could mean another record.
        is_known_by_words = not kinds or survive_reading([name for names in subjects for name in names])
        questions: Sequence[Iterable[object]] = (
            question_texts(outcomes, subjects) if is_known_by_words else [repeat(_NO_WORDS)] * len(outcomes)
        )
        yield from by_subject(
            zip(map(list, zip(texts, column, repeat(None), repeat(asked.name), about)), repeat(asked))
            for asked, texts, column in zip(outcomes, questions, answers, strict=True)
        )
