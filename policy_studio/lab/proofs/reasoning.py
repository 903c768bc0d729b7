"""Run the product's own reasoner and checker as one of the systems under test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

from policy_studio.actions.policy import Policy
from policy_studio.lab.proofs.questions import LabelledQuestion
from policy_studio.language.printer import English
from policy_studio.language.prose import sentence
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Whether

REFUSED: Final = "Refused"
_CLOSED_WORLD: Final = "Whatever cannot be shown is false."


@dataclass(frozen=True, slots=True)
class Proof:
    """An answer with its certificate, and with the English that a classifier reads."""

    answer: str
    certificate: Json | None = None  # It has passed the checker.
    cited: tuple[str, ...] = ()  # These are sentences of the theory.
    argument: tuple[str, ...] = ()  # These are those sentences in order, each rule followed by what it proves.
    conclusion: str = ""
    opposite: str = ""  # This is the opposite of the conclusion.

    @property
    def text(self) -> str:
        """The proof in English.

        It never says True or False, which differ only in how the conclusion stands to the question.
        """
        return " ".join([*self.argument, self.conclusion])


def policy_of(question: LabelledQuestion) -> Policy:
    """Read the question's theory as a policy. Raise InputError if it is not controlled English."""
    sentences = list(question.theory)
    if question.closed_world:
        sentences.append(_CLOSED_WORLD)
    return Policy.from_text("\n".join(sentences))


def prove(question: LabelledQuestion) -> Proof:
    """Go from the English to a checked proof, sharing no work with other questions."""
    try:
        policy = policy_of(question)
        asked = policy.read.question(question.text)
        if not isinstance(asked.query, Whether):
            return Proof(REFUSED)
        decision = policy.run().ask(asked)
        certificate, explanation = decision.certificate(), decision.explanation()
    except InputError:
        return Proof(REFUSED)
    answer = decision.answer.kind
    if answer not in ("True", "False"):
        return Proof(answer, certificate, conclusion=explanation.proof[0].text)
    english = English(
        {**policy.read.book.predicates} | {predicate.key: predicate for predicate in asked.new_predicates}
    )
    conclusion = sentence(english.condition(asked.query.condition, answer == "False"))
    opposite = sentence(english.condition(asked.query.condition, answer == "True"))
    cited, argument = [], []
    for step in explanation.steps:
        if step.origin and not step.routine:
            cited.append(step.origin.text)
            argument.append(step.origin.text)
            if step.kind != "input" and step.claim != conclusion:
                argument.append(f"So: {step.claim}")
    sentences = tuple(dict.fromkeys(text for text in cited if text != _CLOSED_WORLD))
    return Proof(answer, certificate, sentences, tuple(argument), f"So: {conclusion}", f"So: {opposite}")


def answers_within(question: LabelledQuestion, budgets: Sequence[int | None]) -> list[str]:
    """Return the answer under each depth budget."""
    try:
        run = policy_of(question).run()
        return [run.ask(question.text, budget).answer.kind for budget in budgets]
    except InputError:
        return [REFUSED for _ in budgets]


def answer_from(cited: Sequence[str], question: LabelledQuestion) -> str:
    """Return the answer that the cited sentences give without the rest of the theory."""
    return answers_within(replace(question, theory=tuple(cited)), [None])[0]
