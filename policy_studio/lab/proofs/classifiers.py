"""Define the learned systems: logistic regression on a bag of words, and sentences retrieved to stand as its proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from policy_studio.lab.proofs.questions import LEARNING_SEED, LabelledQuestion
from policy_studio.logic.errors import InputError

RETRIEVED: Final = 4


def majority_label(questions: Sequence[LabelledQuestion]) -> str:
    return Counter(question.label for question in questions).most_common(1)[0][0]


class Classifier:
    """Labels a question from the question's words and a context, which is the theory or a proof."""

    def __init__(self, contexts: Sequence[str], questions: Sequence[LabelledQuestion]) -> None:
        self._words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_features=50_000)
        self._model = LogisticRegression(C=2.0, max_iter=2_000, random_state=LEARNING_SEED)
        try:
            features = self._words.fit_transform(_texts(contexts, questions))
        except ValueError:
            raise InputError(
                "No word occurs in two training questions, so a classifier has nothing to learn."
            ) from None
        with threadpool_limits(1):  # Idle threads spin, and the problem is too small to share out.
            self._model.fit(features, [question.label for question in questions])

    def labels(self, contexts: Sequence[str], questions: Sequence[LabelledQuestion]) -> list[str]:
        return list(map(str, self._model.predict(self._words.transform(_texts(contexts, questions)))))

    def retrieve(self, question: LabelledQuestion) -> tuple[str, ...]:
        """Return the theory's sentences that are nearest to the question, by cosine. The earlier one wins a tie."""
        vectors = self._words.transform([question.text, *question.theory])
        similarities = (vectors[1:] @ vectors[0].T).toarray().ravel()
        return tuple(question.theory[place] for place in (-similarities).argsort(kind="stable")[:RETRIEVED])


def _texts(contexts: Sequence[str], questions: Sequence[LabelledQuestion]) -> list[str]:
    return [f"{context} {question.text}" for context, question in zip(contexts, questions, strict=True)]
