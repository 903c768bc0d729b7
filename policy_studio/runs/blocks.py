"""Checked decisions, many at a time. A large run makes an object for a decision only where one is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

from policy_studio.logic.answers import Answer
from policy_studio.runs.questions import OutcomeQuestions, question_texts

Item = TypeVar("Item")


class Block(NamedTuple):
    """The decisions of some outcomes for some subjects. They go subject by subject, and then outcome by outcome."""

    outcomes: Sequence[OutcomeQuestions]
    kinds: tuple[str, ...]  # of the outcomes' variables
    subjects: Sequence[tuple[str, ...]]  # Each has a name for each kind.
    answers: Sequence[Sequence[Answer]]  # by outcome, and then by subject
    reasons: Sequence[Sequence[str]] = ()  # the same, if they were asked for
    texts: Sequence[Sequence[str]] = ()  # of the answers, as the log has them

    @property
    def size(self) -> int:
        return len(self.outcomes) * len(self.subjects)

    def entries(self) -> Iterator[Sequence[Any]]:
        """Return the fields of each decision's entry, from its question on."""
        about = logged_records(self.kinds, self.subjects)
        questions = question_texts(self.outcomes, self.subjects)
        return by_subject(
            zip(texts, answers, repeat(None), repeat(asked.name), about)
            for asked, texts, answers in zip(self.outcomes, questions, self.texts, strict=True)
        )


def logged_records(kinds: Sequence[str], subjects: Sequence[Sequence[str]]) -> list[list[list[str]]]:
    """Return, for each subject, the records that its decisions list in the log."""
    if len(kinds) == 1:  # This runs for each of millions of rows, and the general form is three times as slow.
        (kind,) = kinds
        return [[[kind, name]] for (name,) in subjects]
    return [list(map(list, zip(kinds, names, strict=True))) for names in subjects]


def by_subject(by_outcome: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """Interleave the outcomes' items, so that those of each subject come together."""
    return chain.from_iterable(zip(*by_outcome, strict=True))
