"""Score a system's answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from sklearn.metrics import f1_score

from policy_studio.lab.proofs.questions import LABELS, LabelledQuestion


@dataclass(frozen=True, slots=True)
class Scores:
    """One system's scores on one set of questions."""

    accuracy: float
    macro_f1: float
    accuracy_by_depth: dict[int, float]
    wrong_true_or_false: int
    # The rest are None for a system that offers no proof, and where there is no such answer.
    verifiable: float | None
    verifiable_true_or_false: float | None
    verifiable_unknown: float | None
    correct_and_verifiable: float | None
    cpu_ms_a_query: float


def proportion(outcomes: Iterable[bool]) -> float | None:
    """Return the proportion of the outcomes that are True, or None if there are none."""
    listed = list(outcomes)
    return fmean(listed) if listed else None


def accuracy(answers: Sequence[str], questions: Sequence[LabelledQuestion]) -> float:
    return fmean(answer == question.label for answer, question in zip(answers, questions, strict=True))


def score(
    questions: Sequence[LabelledQuestion], answers: Sequence[str], from_cited: Sequence[str] | None, cpu_seconds: float
) -> Scores:
    """Score the answers.

    A refusal or a Conflict is never right. `from_cited` is what each answer's cited sentences give alone, or None for a
    system that cites nothing.
    """
    labels = [question.label for question in questions]
    right = [answer == label for answer, label in zip(answers, labels, strict=True)]
    depths = sorted({question.depth for question in questions if question.depth is not None})
    verified = []
    if from_cited is not None:
        for answer, alone, is_right in zip(answers, from_cited, right, strict=True):
            verified.append((answer, answer == alone and answer in LABELS, is_right))
    return Scores(
        accuracy=accuracy(answers, questions),
        macro_f1=float(f1_score(labels, answers, labels=sorted(set(labels)), average="macro", zero_division=0)),
        accuracy_by_depth={
            depth: fmean(is_right for is_right, asked in zip(right, questions, strict=True) if asked.depth == depth)
            for depth in depths
        },
        wrong_true_or_false=sum(
            answer in ("True", "False") and not is_right for answer, is_right in zip(answers, right, strict=True)
        ),
        verifiable=proportion(passes for _, passes, _ in verified),
        verifiable_true_or_false=proportion(passes for answer, passes, _ in verified if answer in ("True", "False")),
        verifiable_unknown=proportion(passes for answer, passes, _ in verified if answer == "Unknown"),
        correct_and_verifiable=proportion(passes and is_right for _, passes, is_right in verified),
        cpu_ms_a_query=1_000 * cpu_seconds / len(questions),
    )
