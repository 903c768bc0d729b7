"""A block of a run's decisions, held by columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from policy_studio.logic.answers import Answer
from policy_studio.runs.questions import OutcomeQuestions


class Block(NamedTuple):
    """Some outcomes' decisions about consecutive subjects. They go subject by subject, and then outcome by outcome."""

    outcomes: Sequence[OutcomeQuestions]
    kinds: tuple[str, ...]
    subjects: Sequence[tuple[str, ...]]  # Each has one name for each variable.
    answers: list[Sequence[Answer]]  # by outcome, and then by subject
    reasons: list[Sequence[str]]  # likewise, or empty unless they were asked for
