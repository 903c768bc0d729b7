"""The decisions that one run answers differently from another, each with its cause."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Final, NamedTuple

from policy_studio.analysis.blame import ChangedDecisions, Side, causes_of, same_answer
from policy_studio.analysis.results import Cause
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.stored_policy import reread
from policy_studio.logic.answers import Answer
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question, query_term
from policy_studio.logic.terms import predicates_in
from policy_studio.runs.blocks import by_subject
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.policy import CompiledPolicy
from policy_studio.runs.questions import OutcomeQuestions, named_in, outcome_name
from policy_studio.runs.run import BaseRun
from policy_studio.workers.executors import THIS_PROCESS, Executor

NO_DECISION: Final = "no decision"
_NOT_DECIDED: Final = Cause("Which records are decided: one version refuses the row, or does not ask about it")
_CHANGES_A_PIECE: Final = 2_000
_MOST_PIECES: Final = 16  # Each piece of work carries all of its run's evidence.


class ChangedDecision(NamedTuple):
    """A decision whose answer changes from one version to the other."""

    question: str
    before: str
    after: str
    outcome: str
    decision: int | None = None  # its id, if it was logged
    cause: Cause | None = None  # None until it is found, unless it is plain without looking
    records: tuple[tuple[str, str], ...] = ()  # that it is about, if it was not logged


@dataclass(slots=True)
class Tally:
    """What comparing some decisions found."""

    compared: int = 0
    changed: list[ChangedDecision] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    def add(self, other: Tally) -> None:
        self.compared += other.compared
        self.changed += other.changed
        self.left_out += other.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        left_out = (
            f"{count:,} {'decision was' if count == 1 else 'decisions were'} not compared: {reason}."
            for reason, count in self.left_out.items()
        )
        return tuple(dict.fromkeys([*self.remarks, *left_out]))


class AnsweredCase(NamedTuple):
    """An outcome's answer for some records, as the reasoner gives it."""

    asked: OutcomeQuestions
    records: tuple[tuple[str, str], ...]
    answer: Answer

    @property
    def outcome(self) -> str:
        return self.asked.name

    @property
    def question(self) -> str:
        return self.asked.about(self.records).text


class ComparedRun(BaseRun[CheckedDecision]):
    """The run of one of the two versions."""

    decision_class = CheckedDecision

    @classmethod
    def of_side(cls, side: Side, undecided: Mapping[str, Collection[str]]) -> ComparedRun:
        return cls(policy_of_side(side), Data(side.evidence), side.now, undecided)

    def as_side(self) -> Side:
        """Return the run as plain data, which can cross to another process."""
        book = self.policy.read.book
        return Side(book.text, dict(book.offsets), self.data.evidence, self.session.now, book.format)

    def cases(self, *, only_of_rows: bool = False) -> Iterator[AnsweredCase]:
        """Yield every outcome's answer, or only those about the rows of a table. A policy with no outcome has none."""
        if not self.policy.read.book.outcomes:
            return
        if self.picks_records():
            for records, outcomes in self.subjects().items():
                yield from (
                    AnsweredCase(asked, records, self.session.answer(asked.about(records))) for asked in outcomes
                )
            return
        for group, kinds, subjects, answers, _, _ in self.answered():
            if not only_of_rows or (kinds and kinds[0] in self.data.evidence.records):
                about = [tuple(zip(kinds, names, strict=True)) for names in subjects]
                columns = zip(group, answers, strict=True)
                yield from by_subject(map(AnsweredCase, repeat(asked), about, column) for asked, column in columns)


def policy_of_side(side: Side) -> CompiledPolicy:
    read, _ = reread(side.text, tuple(side.offsets.items()), side.format)
    return CompiledPolicy(read)


class RunPair:
    """Compares the decisions of two runs, and finds the cause of each change."""

    def __init__(
        self,
        before: ComparedRun,
        after: ComparedRun,
        executor: Executor = THIS_PROCESS,
        progress: Progress | None = None,
    ) -> None:
        self._before = before
        self._after = after
        self._executor = executor
        self._progress = progress
        self._ambiguous = _ambiguous_headings(before.policy, after.policy)

    def compare_decided(self, old: Iterable[AnsweredCase], new: Iterable[AnsweredCase]) -> Tally:
        """Compare each run's own decisions with the other's."""
        earlier, later = self._by_case(old), self._by_case(new)
        shared = _headings(self._before.policy) & _headings(self._after.policy)
        tally = Tally()
        for case, decision in (earlier | later).items():
            if decision.outcome not in shared:
                tally.left_out[f"only one version decides “{decision.outcome}”"] += 1
                continue
            tally.compared += 1
            if case not in earlier or case not in later:
                before, after = (str(side[case].answer) if case in side else NO_DECISION for side in (earlier, later))
                tally.changed.append(
                    ChangedDecision(
                        decision.question, before, after, decision.outcome, None, _NOT_DECIDED, decision.records
                    )
                )
            elif not same_answer(earlier[case].answer.json, decision.answer):
                before, after = str(earlier[case].answer), str(decision.answer)
                tally.changed.append(
                    ChangedDecision(decision.question, before, after, decision.outcome, records=decision.records)
                )
        self._find_causes(tally.changed)
        return tally

    def compare_logged(self, decisions: Sequence[DecisionEntry]) -> Tally:
        """Compare the decisions that the earlier run logged with the later run's answers."""
        # Answering every outcome at once spares reading each question again.
        has_outcomes = any(decision.outcome for decision in decisions)
        later = self._by_case(self._after.cases()) if has_outcomes else {}
        tally = Tally()
        for done, decision in enumerate(decisions, 1):
            about = () if decision.outcome in self._ambiguous else tuple(map(tuple, decision.about))
            again = later.get((about or decision.question, decision.outcome))
            if again and same_answer(decision.answer, again.answer):
                tally.compared += 1
            else:
                self._ask_again(decision, tally)
            if self._progress:
                self._progress(done, len(decisions))
        self._find_causes(tally.changed)
        return tally

    def _by_case(self, decisions: Iterable[AnsweredCase]) -> dict[object, AnsweredCase]:
        """Key the decisions by records and heading. Where those do not tell two outcomes apart, the questions do."""
        by_case: dict[object, AnsweredCase] = {}
        for decision in decisions:
            records = () if decision.outcome in self._ambiguous else decision.records
            by_case[records or decision.question, decision.outcome] = decision
        return by_case

    def _ask_again(self, decision: DecisionEntry, tally: Tally) -> None:
        """Put a logged question to the later run, and tally it as unchanged, changed or left out."""
        before, after = self._before, self._after
        records = after.data.evidence.records
        try:
            question = after.policy.read.question(decision.question)
        except PolicyError:
            tally.left_out["the new version cannot read the question"] += 1
            return
        as_logged = before.policy.read.question(decision.question)
        both_plain = before.session.book.plain and after.session.book.plain
        if not both_plain and _mentioned_in(as_logged) != _mentioned_in(question):
            tally.left_out["the question means something else in the new version"] += 1
            return
        given = [(kind, name) for kind, name in decision.about if kind in records]
        if any(name not in records[kind] for kind, name in given):
            tally.left_out["the corrected data lacks the record"] += 1
            return
        logged = _shown(decision.answer)
        if decision.outcome and any(records[kind][name].refused for kind, name in given):
            tally.changed.append(
                ChangedDecision(decision.question, logged, NO_DECISION, decision.outcome, decision.id, _NOT_DECIDED)
            )
        elif not same_answer(decision.answer, answer := after.session.answer(question)):
            if before.session.answer(as_logged).json != decision.answer:
                tally.left_out["a record that the answer rests on was erased"] += 1
                return
            tally.changed.append(ChangedDecision(decision.question, logged, str(answer), decision.outcome, decision.id))
        tally.compared += 1

    def _find_causes(self, changed: list[ChangedDecision]) -> None:
        """Give each of the changed decisions that lacks a cause its cause, in place."""
        sides = self._before.as_side(), self._after.as_side()
        indexes = [index for index, change in enumerate(changed) if change.cause is None]
        questions = [changed[index].question for index in indexes]
        size = max(_CHANGES_A_PIECE, math.ceil(len(indexes) / _MOST_PIECES))
        pieces = (ChangedDecisions(*sides, questions[start : start + size]) for start in range(0, len(questions), size))
        causes = (cause for found in self._executor.map(causes_of, pieces) for cause in found)
        for done, (index, cause) in enumerate(zip(indexes, causes, strict=True), 1):
            changed[index] = changed[index]._replace(cause=cause)
            if self._progress:
                self._progress(done, len(indexes))


def _headings(policy: CompiledPolicy) -> set[str]:
    return {outcome_name(policy.read.book, outcome) for outcome in policy.read.book.outcomes}


def _ambiguous_headings(*policies: CompiledPolicy) -> set[str]:
    """Return the headings that stand for several outcomes about the same kinds, in one version or across them."""
    meanings: dict[tuple[str, ...], set[object]] = defaultdict(set)
    for policy in policies:
        for outcome in policy.read.book.outcomes:
            if kinds := [variable.kind for variable in outcome.variables]:
                asked = OutcomeQuestions(policy.read, outcome)
                meanings[asked.name, *kinds].add(asked.meaning)
    return {heading for (heading, *_), found in meanings.items() if len(found) > 1}


def _mentioned_in(question: Question) -> tuple[object, set[str]]:
    """Return the records and the predicates that a question speaks of."""
    return named_in(question), set(predicates_in(query_term(question.query)))


def _shown(answer: str | list[str]) -> str:
    """Return a logged answer as `str` gives an Answer."""
    return str(Answer("names", names=tuple(answer))) if isinstance(answer, list) else answer
