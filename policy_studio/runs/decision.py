"""One question with its answer. Its proof is built and checked when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self, TypeVar

from policy_studio.explain.certificate_view import Voice
from policy_studio.explain.explanation import AnswerExplainer
from policy_studio.explain.missing_facts import unknown_reasons
from policy_studio.language.printer import English
from policy_studio.logic.answers import UNKNOWN_ANSWER, Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.reasons import Messages, reasons_to_try
from policy_studio.logic.rules import Question, Whether
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.session import Conclusion, Session
from policy_studio.runs.blocks import Block, by_subject
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.questions import OutcomeQuestions


class OutcomeBatch(NamedTuple):
    """What the decisions of one outcome share, when they are answered for many subjects at once."""

    checked: CheckedRun
    asked: OutcomeQuestions


class CheckedDecision:
    """A question and its answer. Whatever it tells of its proof has passed the checker first."""

    over_budget = False
    _batch: OutcomeBatch
    _names: tuple[str, ...]

    def __init__(
        self,
        checked: CheckedRun,
        question: Question,
        *,
        max_depth: int | None = None,
        warnings: Sequence[str] = (),
        records: tuple[tuple[str, str], ...] = (),
        outcome: str = "",
    ) -> None:
        self._checked = checked
        self._question = question
        self._answer = checked.session.answer(question)
        self.records = records
        self.outcome = outcome
        self.warnings = list(warnings)
        self.over_budget = max_depth is not None and (self._depth or 0) > max_depth
        self.answer = UNKNOWN_ANSWER if self.over_budget else self._answer
        if self.over_budget:
            cut_off = f"The proof lies deeper than the depth budget of {max_depth}, so this trial is Unknown."
            self.warnings.insert(0, cut_off)

    @classmethod
    def of_batch(cls, batch: OutcomeBatch, names: tuple[str, ...], answer: Answer, reason: str | None = None) -> Self:
        """Return the decision about the records with these names, whose answer is already known.

        A run may make millions of these, so all that `__init__` would set is left to the cached properties below.
        """
        decision = cls.__new__(cls)
        decision._batch = batch
        decision._names = names
        decision.answer = answer
        if reason is not None:
            decision._reason = reason
        return decision

    @cached_property
    def question(self) -> str:
        return self._question.text

    @cached_property
    def records(self) -> tuple[tuple[str, str], ...]:
        """The kind and name of each record that an outcome is decided for. An asked question has none."""
        kinds = (variable.kind for variable in self._batch.asked.outcome.variables)
        return tuple(zip(kinds, self._names, strict=True))

    @cached_property
    def outcome(self) -> str:
        """The heading of the `Decide` that it answers, such as "payable". An asked question has none."""
        return self._batch.asked.name

    @cached_property
    def warnings(self) -> list[str]:
        return []

    @cached_property
    def _checked(self) -> CheckedRun:
        return self._batch.checked

    @cached_property
    def _question(self) -> Question:
        return self._batch.asked.about(self.records)

    @cached_property
    def _answer(self) -> Answer:
        """The answer without regard to a depth budget."""
        return self.answer

    @cached_property
    def _session(self) -> Session:
        """The session over all of the run's evidence. The answer may have been found elsewhere, so it is asked here."""
        self._checked.session.answer(self._question)
        return self._checked.session

    @cached_property
    def _prover(self) -> CheckedRun:
        """Where its proof is made and checked. In a large run that judges only the atoms which the proof reads."""
        prover = self._checked.prover_for(self._question)
        prover.session.answer(self._question)
        return prover

    @cached_property
    def _depth(self) -> int | None:
        return self._prover.session.depth(self._question, self._answer)

    @property
    def depth(self) -> int | None:
        """The depth of the shallowest proof, or None for an Unknown."""
        return None if self.over_budget else self._depth

    def conclusion(self) -> Conclusion:
        """Return its place in the run's proof graph, once the step checker has passed it. Raises CheckFailed."""
        return self._conclusion

    @cached_property
    def _conclusion(self) -> Conclusion:
        if self.over_budget:
            raise InputError("An answer that is cut off by a depth budget is a trial, and has no certificate.")
        conclusion = self._prover.session.conclude(self._question, self._answer)
        self._prover.catch_up(self.question, conclusion.body["query"], conclusion, self._answer.json)
        return conclusion

    def records_used(self) -> list[tuple[str, str]]:
        """Return the kind and name of each record that its checked proof uses."""
        return [(record["kind"], record["name"]) for record in self._cut_certificate()["evidence"]["records"]]

    def _cut_certificate(self) -> Json:
        """Return its part of the run's checked proof. That has yet to be checked as a certificate that stands alone."""
        return self._prover.session.certificate(self._question, self._answer, self.conclusion())

    def reason(self) -> str:
        """Return the author's reasons or else, in one sentence, the main reason in the run's checked proof."""
        return self._reason

    @cached_property
    def _reason(self) -> str:
        if self.over_budget:
            return self.warnings[0]
        if self._answer.kind != "Unknown":
            return self.messages.as_reason("" if self.messages.true else self.reason_in(English))
        self.conclusion()
        session = self._prover.session
        return " ".join(unknown_reasons(session.model, session.unknown_causes(self._question, abridged=True)))

    @cached_property
    def messages(self) -> Messages:
        """The reasons that the policy's author gave for this answer. The checker has passed each."""
        if self.over_budget or self._answer.kind not in ("True", "False"):
            return Messages()
        tests = reasons_to_try(
            self._checked.session.model.plan.reasons, self._question.query, self._answer.kind == "True"
        )
        truths: list[object] = []
        for message, test in tests.items():
            reason = CheckedDecision(self._checked, Question(f"{self.question} ({message})", Whether(test)))
            if reason.answer.kind != "False":
                reason.conclusion()
            truths.append({"True": True, "False": False}.get(reason.answer.kind, UNKNOWN))
        return Messages.of(tests, truths)

    def reason_in(self, voice: Voice) -> str:
        """Return the main reason as this voice words it. The answer must not be Unknown."""
        uses = self.conclusion().body["uses"]
        return AnswerExplainer(self._prover.steps(voice), self._question, self._answer.json, uses).reasons(1)[0]

    def __repr__(self) -> str:
        return f"<Decision {self.question!r}: {self.answer}>"


DecisionT = TypeVar("DecisionT", bound=CheckedDecision)


def block_decisions(decision_class: type[DecisionT], checked: CheckedRun, block: Block) -> Iterator[DecisionT]:
    """Return a block's decisions, each of which is made when it is reached."""
    reasons: Sequence[Iterable[str | None]] = block.reasons or [repeat(None)] * len(block.outcomes)
    return by_subject(
        map(decision_class.of_batch, repeat(OutcomeBatch(checked, asked)), block.subjects, answers, why)
        for asked, answers, why in zip(block.outcomes, block.answers, reasons, strict=True)
    )
