"""One policy over one body of evidence, with the questions and outcomes that can be put to it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, product
from typing import TYPE_CHECKING, Generic, Self

from policy_studio.evidence.model import Data
from policy_studio.logic import limits
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.rules import Outcome, Question, Which
from policy_studio.logic.terms import ALWAYS
from policy_studio.reasoner.relational.answers import about_each_record
from policy_studio.reasoner.relational.partitioning import outcome_groups
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.decision import DecisionT, OutcomeBatch, batch_decisions
from policy_studio.runs.policy import CompiledPolicy
from policy_studio.runs.questions import OutcomeQuestions, accepted_rows, kinds_of_names, question_warnings

if TYPE_CHECKING:
    from policy_studio.runs.partitioned_run import PartitionedRun


class BaseRun(Generic[DecisionT]):
    """One session of the reasoner, which any number of questions share. A subclass names the class of its decisions."""

    decision_class: type[DecisionT]

    def __init__(
        self,
        policy: CompiledPolicy,
        data: Data,
        now: datetime | None,
        undecided: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        """`undecided` names, by kind, the records that rules may read but that get no decisions of their own."""
        self.policy = policy
        self.data = data
        self.undecided = undecided or {}
        self.session = Session(policy.plan, data.evidence, now)
        self.checked = CheckedRun(self.session)

    def with_data(self, data: Data, undecided: Mapping[str, Collection[str]]) -> Self:
        """Return a run of the same policy at the same time, over other data."""
        return type(self)(self.policy, data, self.session.now, undecided)

    def parse(self, question: str) -> Question:
        return self.policy.read.question(question, kinds_of_names(self.data.evidence))

    def ask(self, question: str | Question, max_depth: int | None = None) -> DecisionT:
        """Answer one question. An answer whose proof lies deeper than `max_depth` becomes Unknown."""
        if max_depth is not None and max_depth < 0:
            raise InputError(f"A depth budget is 0 or more, not {max_depth}.")
        parsed = question if isinstance(question, Question) else self.parse(question)
        warnings = [*question_warnings(self.policy.read, self.session, parsed), *map(str, self.data.problems)]
        return self.decision_class(self.checked, parsed, max_depth=max_depth, warnings=warnings)

    def decide(self) -> Iterator[DecisionT]:
        """Answer every outcome, record by record, and prove each only on demand. A refused row gets no decision."""
        tables = self.session.model.facts.tables
        if any(table.is_streamed for table in tables.values()) and (partitioned := self.partitioned()):
            return partitioned.answered()
        if (batches := self._batches()) is not None:
            return chain.from_iterable(
                batch_decisions(self.decision_class, tables[kind].names, self._row_mask(kind), outcomes)
                for kind, outcomes in batches.items()
            )
        return (
            self.decision_class(self.checked, asked.about(records), records=records, outcome=asked.name)
            for records, outcomes in self.subjects().items()
            for asked in outcomes
        )

    def partitioned(self) -> PartitionedRun[DecisionT] | None:
        """Return the run split into partitions, or None if it is small or its records read one another."""
        groups = outcome_groups(self.session.model.facts)
        if not groups:
            return None
        from policy_studio.runs.partitioned_run import PartitionedRun  # Few runs need it, and it loads the log's code.

        return PartitionedRun(self.policy, self.checked, self.decision_class, groups)

    def _row_mask(self, kind: str) -> bytes:
        """Return a 1 for each row of the kind's table that gets decisions, and a 0 for each other."""
        table = self.session.model.facts.tables[kind]
        mask = bytearray(accepted_rows(table))
        for name in self.undecided.get(kind, ()):
            mask[table.rows[name]] = 0
        return bytes(mask)

    def _batches(self) -> dict[str, list[tuple[OutcomeBatch, list[Answer]]]] | None:
        """Return each outcome's answers by kind, or None unless each can be answered for a whole table at once."""
        by_kind: dict[str, list[tuple[OutcomeBatch, list[Answer]]]] = {}
        for outcome in self.policy.read.book.outcomes:
            if not about_each_record(outcome):
                return None
            kind = outcome.variables[0].kind
            if (answers := self.session.answers(kind, outcome.query)) is None:
                return None
            batch = OutcomeBatch(self.checked, kind, OutcomeQuestions(self.policy.read, outcome))
            by_kind.setdefault(kind, []).append((batch, answers))
        return by_kind or None

    def subjects(self) -> dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]]:
        """Return the outcomes that `decide` answers, by the kinds and names of the records that they are about."""
        if not self.policy.read.book.outcomes:
            raise InputError(
                "The policy names no outcome. Add a sentence such as “Decide whether a claim is payable.”, "
                "or ask a question."
            )
        by_records: dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]] = {}
        for outcome in self.policy.read.book.outcomes:
            asked = OutcomeQuestions(self.policy.read, outcome)
            candidates = [self._candidates(outcome, index) for index in range(len(outcome.variables))]
            if math.prod(map(len, candidates)) > limits.DERIVED_FACTS:
                raise LimitError(
                    f"The outcome at line {outcome.origin.line} asks for over {limits.DERIVED_FACTS:,} decisions, "
                    "which is the limit. Split the data."
                )
            for records in product(*candidates):
                by_records.setdefault(records, []).append(asked)
        return by_records

    def _candidates(self, outcome: Outcome, index: int) -> Sequence[tuple[str, str]]:
        """Return the records for which the outcome's variable at this index stands."""
        variable = outcome.variables[index]
        names: Iterable[str] = self.session.model.facts.names[variable.kind]
        if outcome.among != ALWAYS and index == 0:
            names = self.session.answer(Question("", Which(variable, outcome.among))).names
        left_out = set(self.undecided.get(variable.kind, ()))
        if table := self.session.model.facts.tables.get(variable.kind):
            left_out.update(name for name, record in table.apart.items() if record.refused)
        return [(variable.kind, name) for name in names if name not in left_out]
