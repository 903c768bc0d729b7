"""One question with its answer. Its proof is built and checked when it is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, repeat
from typing import NamedTuple, Self, TypeVar

from policy_studio.explain.certificate_view import Certified, Voice
from policy_studio.explain.explanation import AnswerExplainer
from policy_studio.explain.missing_facts import unknown_reasons
from policy_studio.language.printer import English
from policy_studio.logic.answers import UNKNOWN_ANSWER, Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Conclusion, Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.questions import OutcomeQuestions


class OutcomeBatch(NamedTuple):
    """What the decisions of one outcome share, when they are answered for many records of a kind at once."""

    checked: CheckedRun
    kind: str
    asked: OutcomeQuestions


class CheckedDecision:
    """A question and its answer. Whatever it tells of its proof has passed the checker first."""

    over_budget = False
    _batch: OutcomeBatch
    _record_name: str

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
        self._session = checked.session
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
    def of_batch(cls, batch: OutcomeBatch, record_name: str, answer: Answer) -> Self:
        """Return the decision of a record whose answer is already known.

        A run may make millions of these, so all that `__init__` would set is left to the cached properties below.
        """
        decision = cls.__new__(cls)
        decision._batch = batch
        decision._record_name = record_name
        decision.answer = answer
        return decision

    @cached_property
    def question(self) -> str:
        return self._question.text

    @cached_property
    def records(self) -> tuple[tuple[str, str], ...]:
        """The kind and name of each record that an outcome is decided for. An asked question has none."""
        return ((self._batch.kind, self._record_name),) if self._batch.asked.outcome.variables else ()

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
        # The answer may have been found in a partition, so that the run's own session has yet to reason.
        self._checked.session.answer(self._question)
        return self._checked.session

    @cached_property
    def _depth(self) -> int | None:
        return self._session.depth(self._question, self._answer)

    @property
    def depth(self) -> int | None:
        """The depth of the shallowest proof, or None for an Unknown."""
        return None if self.over_budget else self._depth

    def conclusion(self) -> Conclusion:
        """Return its place in the run's proof graph, checked against all of the run's evidence. Raises CheckFailed."""
        return self._conclusion

    @cached_property
    def _conclusion(self) -> Conclusion:
        if self.over_budget:
            raise InputError("An answer that is cut off by a depth budget is a trial, and has no certificate.")
        conclusion = self._session.conclude(self._question, self._answer)
        self._checked.catch_up(self.question, conclusion.body["query"], conclusion, self._answer.json)
        return conclusion

    def records_used(self) -> list[tuple[str, str]]:
        """Return the kind and name of each record that its checked proof uses."""
        return [(record["kind"], record["name"]) for record in self._cut_certificate()["evidence"]["records"]]

    def _cut_certificate(self) -> Json:
        """Return its part of the run's checked proof. That has yet to be checked as a certificate that stands alone."""
        return self._session.certificate(self._question, self._answer, self.conclusion())

    def reason(self) -> str:
        """Return the main reason in one sentence. It is read from the run's checked proof, without a certificate."""
        return self._reason

    def set_reason(self, reason: str) -> None:
        """Take a reason that was read from the checked proof elsewhere, such as in another process."""
        self._reason = reason

    @cached_property
    def _reason(self) -> str:
        if self.over_budget:
            return self.warnings[0]
        if self._answer.kind != "Unknown":
            return self.reason_in(English)
        self.conclusion()
        return " ".join(unknown_reasons(self._session.model, self._session.unknown_causes(self._question)))

    def reason_in(self, voice: Voice) -> str:
        """Return the main reason as this voice words it. The answer must not be Unknown."""
        uses = self.conclusion().body["uses"]
        return AnswerExplainer(self._checked_steps(voice), self._question, self._answer.json, uses).reasons(1)[0]

    def _checked_steps(self, voice: Voice = English) -> Certified:
        return Certified(self._session.model, lambda number: self._session.graph[number].body, voice)

    def __repr__(self) -> str:
        return f"<Decision {self.question!r}: {self.answer}>"


DecisionT = TypeVar("DecisionT", bound=CheckedDecision)


def batch_decisions(
    decision_class: type[DecisionT],
    names: Sequence[str],
    mask: bytes,
    outcomes: Sequence[tuple[OutcomeBatch, list[Answer]]],
) -> Iterator[DecisionT]:
    """Return the decisions of the rows that have a 1 in the mask, record by record and then outcome by outcome."""
    by_outcome = [
        map(decision_class.of_batch, repeat(batch), compress(names, mask), compress(answers, mask))
        for batch, answers in outcomes
    ]
    if len(by_outcome) == 1:
        return by_outcome[0]
    return chain.from_iterable(zip(*by_outcome, strict=True))
