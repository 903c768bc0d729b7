"""The product's own reasoner and checker, as one of the systems under test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

from policy_studio.actions.policy import Policy
from policy_studio.lab.proofs.questions import Question
from policy_studio.language.printer import English, sentence
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Whether

REFUSED: Final = "Refused"
_CLOSED_WORLD: Final = "Whatever cannot be shown is false."


@dataclass(frozen=True, slots=True)
class Proof:
    answer: str
    certificate: Json | None = None  # it has passed the checker
    cited: tuple[str, ...] = ()  # sentences of the theory
    argument: tuple[str, ...] = ()  # those, in order, each rule followed by what it proves
    conclusion: str = ""
    opposite: str = ""  # of the conclusion

    @property
    def text(self) -> str:
        """It never says True or False: those differ only in how the conclusion stands to the question."""
        return " ".join([*self.argument, self.conclusion])


def policy_of(question: Question) -> Policy:
    """Raises InputError if the theory is not controlled English."""
    return Policy.from_text("\n".join([*question.theory, *[_CLOSED_WORLD] * question.closed_world]))


def prove(question: Question) -> Proof:
    """From the English to a checked proof, sharing nothing with other questions."""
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
    conclusion, opposite = (
        sentence(english.condition(asked.query.condition, negated)) for negated in (answer != "True", answer == "True")
    )
    cited, argument = [], []
    for step in explanation.steps:
        if step.origin and not step.routine:
            cited.append(step.origin.text)
            argument.append(step.origin.text)
            if step.kind != "input" and step.claim != conclusion:
                argument.append(f"So: {step.claim}")
    sentences = tuple(dict.fromkeys(text for text in cited if text != _CLOSED_WORLD))
    return Proof(answer, certificate, sentences, tuple(argument), f"So: {conclusion}", f"So: {opposite}")


def answers_within(question: Question, budgets: Sequence[int | None]) -> list[str]:
    """The answer under each depth budget."""
    try:
        run = policy_of(question).run()
        return [run.ask(question.text, budget).answer.kind for budget in budgets]
    except InputError:
        return [REFUSED for _ in budgets]


def answer_from(cited: Sequence[str], question: Question) -> str:
    """What the cited sentences give without the rest of the theory."""
    return answers_within(replace(question, theory=tuple(cited)), [None])[0]
