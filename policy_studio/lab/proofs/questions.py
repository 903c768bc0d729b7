"""Define labelled questions about theories, and read the files of JSON lines that hold them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Final

from policy_studio.evidence.files import decode_sentences, read_bytes
from policy_studio.logic.errors import InputError

LABELS: Final = ("True", "False", "Unknown")
LEARNING_SEED: Final = 0

_BETWEEN_SENTENCES: Final = re.compile(r"(?<=[.!?])\s+")
_DEEPEST: Final = 1_000


@dataclass(frozen=True, slots=True)
class LabelledQuestion:
    """A question with its label, and the sentences of the theory that it is about."""

    theory: tuple[str, ...]
    text: str
    label: str
    depth: int | None = None
    closed_world: bool = False
    disputed: bool = False  # The file says that exact reasoning does not give its label.


@dataclass(frozen=True, slots=True)
class DataSet:
    """Questions to train on, and questions to test on."""

    name: str
    train: Sequence[LabelledQuestion]
    test: Sequence[LabelledQuestion]
    shared_with_test: int = 0  # This many training questions were left out because their theory is also tested.


def from_files(train: Path, test: Path, train_size: int, test_size: int | None = None) -> DataSet:
    """Read a data set, and leave out of training every theory that is also tested."""
    offered, tested = read_questions(train), read_questions(test)
    test_theories = {_identity(question) for question in tested}
    apart = [question for question in offered if _identity(question) not in test_theories]
    if not apart:
        raise InputError(f"Every theory in {train} is also in {test}, which leaves nothing to train on.")
    chosen = _at_most(apart, train_size)
    if len({question.label for question in chosen}) < 2:
        raise InputError(
            f"Every question drawn from {train} has the answer {chosen[0].label}. "
            "A classifier needs two different answers to learn from."
        )
    return DataSet(test.stem, chosen, _at_most(tested, test_size), len(offered) - len(apart))


def _identity(question: LabelledQuestion) -> frozenset[str]:
    """Return a key for the theory that does not depend on the order of its sentences."""
    return frozenset(sentence.casefold() for sentence in question.theory)


def _at_most(questions: list[LabelledQuestion], size: int | None) -> list[LabelledQuestion]:
    return questions if size is None or size >= len(questions) else Random(LEARNING_SEED).sample(questions, size)


def read_questions(path: Path) -> list[LabelledQuestion]:
    questions: list[LabelledQuestion] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", decode_sentences(read_bytes(path), str(path))), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            theory = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{where}: this is not JSON. The file must have one whole theory on each line.") from None
        questions += _questions_of(theory, where)
    if not questions:
        raise InputError(f"{path} has no questions.")
    return questions


def _questions_of(theory: Any, where: str) -> Iterator[LabelledQuestion]:
    if not isinstance(theory, dict):
        raise InputError(f"{where}: each line must be an object with “theory”, “world” and “questions”.")
    sentences = tuple(_BETWEEN_SENTENCES.split(_text(theory, "theory", where)))
    closed_world = _choice(theory, "world", ("open", "closed"), where) == "closed"
    questions = theory.get("questions")
    if not isinstance(questions, list) or not all(isinstance(question, dict) for question in questions):
        raise InputError(f"{where}: “questions” must be a list of objects, each with “text” and “answer”.")
    for number, question in enumerate(questions, 1):
        place = f"{where}, question {number}"
        text, label = _text(question, "text", place), _choice(question, "answer", LABELS, place)
        yield LabelledQuestion(
            sentences, text, label, _depth(question, place), closed_world, bool(question.get("disputed"))
        )


def _text(members: dict[str, Any], name: str, where: str) -> str:
    text = members.get(name)
    if not isinstance(text, str) or not text.strip() or re.search("[\ud800-\udfff]", text):
        raise InputError(f"{where}: “{name}” must be text, and not empty.")
    return " ".join(text.split())


def _depth(question: dict[str, Any], where: str) -> int | None:
    """Return the question's depth, or None. 3.0 counts, since pandas writes that in a column that has nulls."""
    if (depth := question.get("depth")) is None:
        return None
    if isinstance(depth, bool) or depth not in range(_DEEPEST + 1):
        raise InputError(f"{where}: “depth” must be a whole number from 0 to {_DEEPEST:,}, or null.")
    return int(depth)


def _choice(members: dict[str, Any], name: str, choices: Sequence[str], where: str) -> str:
    if members.get(name) not in choices:
        raise InputError(f"{where}: “{name}” must be one of {', '.join(map(json.dumps, choices))}.")
    return str(members[name])
