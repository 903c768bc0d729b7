"""One policy over one body of evidence, with the questions and outcomes that can be put to it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, filterfalse, product
from typing import TYPE_CHECKING, Generic, Self

from policy_studio.evidence.model import Data
from policy_studio.logic import limits
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.records import SiteName
from policy_studio.logic.rules import Outcome, Question, Which
from policy_studio.logic.terms import ALWAYS
from policy_studio.reasoner.model import SelectionSource
from policy_studio.reasoner.session import Session
from policy_studio.runs.blocks import Block
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.choosing import Choice, choose, ungrouped_warning
from policy_studio.runs.decision import DecisionT, block_decisions
from policy_studio.runs.policy import CompiledPolicy
from policy_studio.runs.questions import (
    OutcomeQuestions,
    kinds_of_names,
    outcome_groups,
    question_warnings,
    ranged_kinds,
    reasoned,
)

if TYPE_CHECKING:
    from policy_studio.runs.answering import WholeRunSelections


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
        self.checked = CheckedRun(self.session, self.selections_for)
        self._choices: dict[Outcome, Choice] = {}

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
        if self.picks_records():
            return (
                self.decision_class(self.checked, asked.about(records), records=records, outcome=asked.name)
                for records, outcomes in self.subjects().items()
                for asked in outcomes
            )
        self.counts()  # A run that cannot be decided is refused at once.
        return chain.from_iterable(map(self.decisions_in, self.answered()))

    def answered(self) -> Iterator[Block]:
        """Yield the reasoner's answers to every outcome, unchecked. No outcome may pick its records by a condition."""
        facts = self.session.model.facts
        if any(table.is_streamed for table in facts.tables.values()):
            from policy_studio.runs.answering import answered_by_partition  # It loads the log's code.

            yield from answered_by_partition(self.session, self.undecided)
            return
        for kinds, outcomes in outcome_groups(self.policy.read):
            subjects = self._choice(outcomes[0].outcome).subjects
            is_of_rows = len(kinds) == 1 and outcomes[0].outcome.grouping is None
            rows = [facts.names[kinds[0]][name] for (name,) in subjects] if is_of_rows else None
            yield Block(
                outcomes, kinds, subjects, [reasoned(self.session, asked, subjects, rows) for asked in outcomes]
            )

    def decisions_in(self, block: Block) -> Iterator[DecisionT]:
        return block_decisions(self.decision_class, self.checked, block)

    def counts(self) -> tuple[int, int]:
        """Return how many subjects get decisions, and how many decisions they get. No record counts as one subject."""
        if self.picks_records():
            outcomes = list(map(len, self.subjects().values()))
            return len(outcomes), sum(outcomes)
        subjects = decisions = 0
        for _, group in outcome_groups(self.policy.read):
            leader = group[0].outcome
            count = len(self._choice(leader).subjects) if leader.is_chosen else self._combinations(leader)
            subjects += count
            decisions += count * len(group)
        return subjects, decisions

    def _combinations(self, outcome: Outcome) -> int:
        """Return how many combinations of records the outcome's variables have. Raise LimitError for too many."""
        names = self.session.model.facts.names
        count = math.prod(len(names[it.kind]) - len(self._left_out(it.kind)) for it in outcome.variables)
        if len(outcome.variables) > 1:
            _require_few(outcome, count)
        return count

    def _choice(self, outcome: Outcome) -> Choice:
        """Return the outcome's subjects. They are kept where a `for` or an `if` had to be worked out."""
        if outcome in self._choices:
            return self._choices[outcome]
        if outcome.grouping is None:
            self._combinations(outcome)
        choice = choose(outcome, self._due, self._own, self.session.evaluated)
        return self._choices.setdefault(outcome, choice) if outcome.is_chosen else choice

    def passed_over(self) -> tuple[int, list[str]]:
        """Return how many decisions are out of scope, and a warning for the records that give a `for` no subject."""
        out_of_scope, warnings = 0, []
        for group in outcome_groups(self.policy.read):
            if group.leader.is_chosen:
                choice = self._choice(group.leader)
                out_of_scope += choice.out_of_scope * len(group.outcomes)
                if choice.ungrouped:
                    warnings.append(ungrouped_warning(self.session.book, group.leader, choice.ungrouped))
        return out_of_scope, warnings

    def picks_records(self) -> bool:
        """Return True if an outcome picks its records by a condition. Raise InputError if there is no outcome."""
        if not (outcomes := self.policy.read.book.outcomes):
            raise InputError(
                "The policy names no outcome. Add a sentence such as “Decide whether a claim is payable.”, "
                "or ask a question."
            )
        return any(outcome.among != ALWAYS for outcome in outcomes)

    def subjects(self) -> dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]]:
        """Return the outcomes that `decide` answers, by the kinds and names of the records that they are about."""
        self.picks_records()
        by_records: dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]] = {}
        for outcome in self.policy.read.book.outcomes:
            asked = OutcomeQuestions(self.policy.read, outcome)
            if outcome.is_chosen:
                kinds = [variable.kind for variable in outcome.variables]
                for names in self._choice(outcome).subjects:
                    by_records.setdefault(tuple(zip(kinds, names, strict=True)), []).append(asked)
                continue
            candidates = [self._candidates(outcome, index) for index in range(len(outcome.variables))]
            _require_few(outcome, math.prod(map(len, candidates)))
            for records in product(*candidates):
                by_records.setdefault(records, []).append(asked)
        return by_records

    def _candidates(self, outcome: Outcome, index: int) -> Sequence[tuple[str, str]]:
        """Return the records for which the outcome's variable at this index stands."""
        variable = outcome.variables[index]
        if outcome.among == ALWAYS or index:
            return [(variable.kind, name) for name in self._due(variable.kind)]
        picked, left_out = (
            self.session.answer(Question("", Which(variable, outcome.among))),
            self._left_out(variable.kind),
        )
        return [(variable.kind, name) for name in picked.names if name not in left_out]

    def _due(self, kind: str) -> list[str]:
        """Return the names of the kind's records that get decisions."""
        return list(filterfalse(self._left_out(kind).__contains__, self.session.model.facts.names[kind]))

    def _own(self, kind: str) -> Iterable[str]:
        """Return the names of the kind's records, refused ones too, but for those that are there only to be read."""
        return filterfalse(set(self.undecided.get(kind, ())).__contains__, self.session.model.facts.names[kind])

    def _left_out(self, kind: str) -> set[str]:
        """Return the names of the kind's records that were refused, or are there only to be read."""
        left_out = set(self.undecided.get(kind, ()))
        if table := self.session.model.facts.tables.get(kind):
            left_out.update(name for name, record in table.apart.items() if record.refused)
        return left_out

    def selections_for(self, question: Question) -> SelectionSource | None:
        """Return where a proof on demand finds its selections, or None if the run's own session is to prove it."""
        if self.session.model.relational is None or self.session.book.plain:
            return None
        if not ranged_kinds(self.policy.plan, [question]):
            return _no_selections
        return self._set_checker.selections_for(question)

    @cached_property
    def _set_checker(self) -> WholeRunSelections:
        from policy_studio.runs.answering import WholeRunSelections  # It loads the log's code.

        return WholeRunSelections(self.session)


def _no_selections(site: SiteName, key_text: str) -> None:
    """Stand in for the selections of a question that ranges over no records."""


def _require_few(outcome: Outcome, decisions: int) -> None:
    if decisions > limits.DERIVED_FACTS:
        raise LimitError(
            f"The outcome at line {outcome.origin.line} asks for over {limits.DERIVED_FACTS:,} decisions, "
            "which is the limit. Split the data."
        )
