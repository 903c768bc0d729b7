"""Compare five systems on one data set: as it is, under depth budgets, among distractors, and with corrupted proofs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from policy_studio.actions.offline.certificates import verify
from policy_studio.lab.metering import Meter, Stopwatch
from policy_studio.lab.proofs.classifiers import Classifier, majority_label
from policy_studio.lab.proofs.corruption import flipped, randomised
from policy_studio.lab.proofs.distractors import with_distractors
from policy_studio.lab.proofs.measures import Scores, accuracy, score
from policy_studio.lab.proofs.questions import DataSet, LabelledQuestion
from policy_studio.lab.proofs.reasoning import REFUSED, Proof, answer_from, answers_within, prove

BUDGETS: Final = range(6)
DISTRACTORS: Final = (0, 10, 20, 40)

_NEGATION: Final = re.compile(r"\b(not|cannot)\b")


@dataclass(frozen=True, slots=True)
class Corruption:
    """How the classifier and the checker did on one variant of the proofs."""

    lr_proof_accuracy: float
    lr_proof_accuracy_affirmative: float | None  # This is trained and tested only on questions without "not".
    changed: int
    rejected: int  # The checker rejected this many of all the proofs.
    accepted_with_wrong_answer: int  # These have another answer than the clean proof's.


@dataclass(frozen=True, slots=True)
class ProofFindings:
    """The results of the experiment on one data set."""

    name: str
    train: int
    test: int
    shared_with_test: int
    disputed: int
    refused: int
    systems: dict[str, Scores]
    accuracy_by_budget: dict[int, float]
    distractors: dict[int, dict[str, Scores]]
    corruption: dict[str, Corruption]


def work_of(data: DataSet) -> int:
    """Return how far `examine` advances its meter."""
    return len(data.train) + len(data.test) * (len(DISTRACTORS) + 1)


def examine(data: DataSet, meter: Meter) -> ProofFindings:
    """Train the systems on the data set, and score them in every condition."""
    systems = _Systems(data.train, meter)
    scores, proofs = systems.compare(data.test)
    distracted = {count: systems.compare(with_distractors(data.test, count))[0] for count in DISTRACTORS[1:]}
    budgeted = [answers_within(question, BUDGETS) for question in meter.over(data.test)]
    variants = {"clean": proofs, "flipped": list(map(flipped, proofs)), "randomised": randomised(proofs)}
    return ProofFindings(
        name=data.name,
        train=len(data.train),
        test=len(data.test),
        shared_with_test=data.shared_with_test,
        disputed=sum(question.disputed for question in data.test),
        refused=sum(proof.answer == REFUSED for proof in proofs),
        systems=scores,
        accuracy_by_budget={budget: accuracy([row[budget] for row in budgeted], data.test) for budget in BUDGETS},
        distractors={0: scores} | distracted,
        corruption={name: systems.judge(offered, proofs, data.test) for name, offered in variants.items()},
    )


class _Systems:
    """The five systems, with the learned ones trained."""

    def __init__(self, train: Sequence[LabelledQuestion], meter: Meter) -> None:
        self._meter = meter
        self._majority = majority_label(train)
        self._on_text = Classifier(_theories(train), train)
        proofs = [prove(question) for question in meter.over(train)]
        self._on_proofs = Classifier([proof.text for proof in proofs], train)
        self._on_affirmative: Classifier | None = None
        texts, questions = _affirmative(proofs, train)
        if len({question.label for question in questions}) > 1:
            self._on_affirmative = Classifier(texts, questions)

    def compare(self, test: Sequence[LabelledQuestion]) -> tuple[dict[str, Scores], list[Proof]]:
        """Return each system's scores on the questions, and the reasoner's proofs."""
        with Stopwatch() as counting:
            majority = [self._majority for _ in test]
        with Stopwatch() as guessing:
            guesses = self._on_text.labels(_theories(test), test)
        with Stopwatch() as retrieving:
            retrieved = [self._on_text.retrieve(question) for question in test]
        with Stopwatch() as proving:
            proofs = [prove(question) for question in self._meter.over(test)]
        with Stopwatch() as reading:
            readings = self._on_proofs.labels([proof.text for proof in proofs], test)
        from_retrieved = list(map(answer_from, retrieved, test))
        from_proofs = list(map(answer_from, (proof.cited for proof in proofs), test))
        return {
            "majority": score(test, majority, None, counting.seconds),
            "lr_text": score(test, guesses, None, guessing.seconds),
            "lr_text_retrieval": score(test, guesses, from_retrieved, guessing.seconds + retrieving.seconds),
            "reasoner": score(test, [proof.answer for proof in proofs], from_proofs, proving.seconds),
            "lr_proof": score(test, readings, from_proofs, proving.seconds + reading.seconds),
        }, proofs

    def judge(self, offered: Sequence[Proof], clean: Sequence[Proof], test: Sequence[LabelledQuestion]) -> Corruption:
        """Put the same proofs to the classifier and to the checker, and return how each did."""
        pairs = [(proof.certificate, own.certificate) for proof, own in zip(offered, clean, strict=True)]
        verdicts = [(verify(given).valid, given["answer"] == own["answer"]) for given, own in pairs if given and own]
        texts, questions = _affirmative(offered, test)
        return Corruption(
            lr_proof_accuracy=accuracy(self._on_proofs.labels([proof.text for proof in offered], test), test),
            lr_proof_accuracy_affirmative=(
                accuracy(self._on_affirmative.labels(texts, questions), questions)
                if self._on_affirmative and questions
                else None
            ),
            changed=sum(given != own for given, own in pairs),
            rejected=sum(not valid for valid, _ in verdicts),
            accepted_with_wrong_answer=sum(valid and not same for valid, same in verdicts),
        )


def _theories(questions: Sequence[LabelledQuestion]) -> list[str]:
    return [" ".join(question.theory) for question in questions]


def _affirmative(
    proofs: Sequence[Proof], questions: Sequence[LabelledQuestion]
) -> tuple[list[str], list[LabelledQuestion]]:
    """Return the proofs' texts and the questions, for only those questions that have no negation."""
    kept = [place for place, question in enumerate(questions) if not _NEGATION.search(question.text)]
    return [proofs[place].text for place in kept], [questions[place] for place in kept]
