"""The decisions of a batch whose answers were all found at once. Each works out the rest only when it is asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, Final, NamedTuple

from policy_studio.actions.decision import Decision
from policy_studio.logic.answers import Answer
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.questions import OutcomeQuestions


class Batch(NamedTuple):
    """One outcome, for the records of one kind."""

    session: Session
    checked: CheckedRun
    kind: str
    asked: OutcomeQuestions


class BatchDecision(Decision):
    def __init__(self, batch: Batch, name: str, answer: Answer) -> None:
        self._batch = batch
        self._name = name
        self.answer = answer

    def know_reason(self, reason: str) -> None:
        """One that was read from its checked proof elsewhere."""
        self._reason = reason

    def _prepared_session(self) -> Session:
        """The answer may have been found on a page, so that the run itself has yet to reason."""
        self._batch.session.answer(self._question)
        return self._batch.session

    def __getattr__(self, attribute: str) -> Any:
        if attribute not in _ON_DEMAND:
            raise AttributeError(attribute)
        setattr(self, attribute, found := _ON_DEMAND[attribute](self))
        return found


_ON_DEMAND: Final[dict[str, Callable[[BatchDecision], object]]] = {
    "_session": BatchDecision._prepared_session,
    "_checked": lambda it: it._batch.checked,
    "_question": lambda it: it._batch.asked.about(it.records),
    "_answer": lambda it: it.answer,
    "question": lambda it: it._question.text,
    "records": lambda it: ((it._batch.kind, it._name),) if it._batch.asked.outcome.variables else (),
    "outcome": lambda it: it._batch.asked.name,
    "warnings": lambda it: [],
    "over_budget": lambda it: False,
}


def accepted(table: RecordTable) -> bytes:
    """1 for each row that gets a decision."""
    marks = bytearray([1]) * len(table)
    for name, record in table.apart.items():
        marks[table.rows[name]] = not record.refused
    return bytes(marks)


def batch_decisions(
    table: RecordTable, marks: bytes, outcomes: Sequence[tuple[Batch, list[Answer]]]
) -> Iterator[Decision]:
    """Record by record, for the rows that are marked 1."""
    each = [
        map(BatchDecision, repeat(batch), compress(table.names, marks), compress(answers, marks))
        for batch, answers in outcomes
    ]
    return each[0] if len(each) == 1 else chain.from_iterable(zip(*each, strict=True))
