"""The decisions that one run answers differently from another, each with its cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from policy_studio.actions.decision import Decision
from policy_studio.actions.offline.certificates import reread
from policy_studio.actions.policy import Policy, PolicyRun
from policy_studio.analysis.blame import Flips, Side, causes_of, same_answer
from policy_studio.analysis.results import Cause
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.answers import Answer
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question, query_term
from policy_studio.logic.terms import predicates_in
from policy_studio.reasoner.relational.partitioning import shares_of
from policy_studio.runs.partitioned_run import PagedRun
from policy_studio.runs.questions import OutcomeQuestions, named_in, outcome_name
from policy_studio.workers.executors import THIS_PROCESS, Executor

NO_DECISION: Final = "no decision"
_NOT_DECIDED: Final = Cause("Which records are decided: one version refuses the row, or does not ask about it")
_FLIPS_A_PIECE: Final = 2_000
_MOST_PIECES: Final = 16  # of one run, since each carries all of its evidence


class Flip(NamedTuple):
    question: str
    before: str
    after: str
    outcome: str
    decision: int | None = None
    cause: Cause | None = None  # until it is found, unless it is plain without looking


@dataclass(slots=True)
class Tally:
    compared: int = 0
    flips: list[Flip] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    def add(self, other: Tally) -> None:
        self.compared += other.compared
        self.flips += other.flips
        self.left_out += other.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        counted = (
            f"{n:,} {'decision was' if n == 1 else 'decisions were'} not compared: {why}."
            for why, n in self.left_out.items()
        )
        return tuple(dict.fromkeys([*self.remarks, *counted]))


def side_of(run: PolicyRun) -> Side:
    book = run.policy.read.book
    return Side(book.text, dict(book.offsets), run.data.evidence, run.session.now, book.format)


def run_of(side: Side) -> PolicyRun:
    read, _ = reread(side.text, tuple(side.offsets.items()), side.format)
    return PolicyRun(Policy(read), Data(side.evidence), side.now)


class RunPair:
    def __init__(
        self, before: PolicyRun, after: PolicyRun, executor: Executor = THIS_PROCESS, progress: Progress | None = None
    ) -> None:
        self._before, self._after, self._executor, self._progress = before, after, executor, progress
        self._ambiguous = _ambiguous_headings(before.policy, after.policy)

    def _by_subject(self, decisions: Iterable[Decision]) -> dict[object, Decision]:
        """Where records and a heading do not tell two outcomes apart, their questions do."""
        return {
            (it.records if it.outcome not in self._ambiguous and it.records else it.question, it.outcome): it
            for it in decisions
        }

    def decided(self, old: Iterable[Decision], new: Iterable[Decision]) -> Tally:
        """Each run's own decisions."""
        earlier, later, tally = self._by_subject(old), self._by_subject(new), Tally()
        books = (run.policy.read.book for run in (self._before, self._after))
        shared = set.intersection(*({outcome_name(book, each) for each in book.outcomes} for book in books))
        for key, decision in (earlier | later).items():
            if decision.outcome not in shared:
                tally.left_out[f"only one version decides “{decision.outcome}”"] += 1
                continue
            tally.compared += 1
            if key not in earlier or key not in later:
                before, after = (str(side[key].answer) if key in side else NO_DECISION for side in (earlier, later))
                tally.flips.append(Flip(decision.question, before, after, decision.outcome, cause=_NOT_DECIDED))
            elif not same_answer(earlier[key].answer.json, decision.answer):
                before, after = str(earlier[key].answer), str(decision.answer)
                tally.flips.append(Flip(decision.question, before, after, decision.outcome))
        return self._explained(tally)

    def recorded(self, decisions: Sequence[DecisionEntry]) -> Tally:
        """Those that the earlier run logged."""
        tally = Tally()
        batch = self._by_subject(decisions_of(self._after) if any(decision.outcome for decision in decisions) else ())
        for done, decision in enumerate(decisions, 1):
            # A batch is answered all at once, which spares reading each question again.
            about = () if decision.outcome in self._ambiguous else tuple(map(tuple, decision.about))
            again = batch.get((about or decision.question, decision.outcome))
            if again and same_answer(decision.answer, again.answer):
                tally.compared += 1
            else:
                tally.flips += _recorded_flip(decision, self._before, self._after, tally)
            if self._progress:
                self._progress(done, len(decisions))
        return self._explained(tally)

    def _explained(self, tally: Tally) -> Tally:
        flips, sides = tally.flips, (side_of(self._before), side_of(self._after))
        places = [at for at, flip in enumerate(flips) if flip.cause is None]
        size = max(_FLIPS_A_PIECE, -(-len(places) // _MOST_PIECES))
        parts = (places[start : start + size] for start in range(0, len(places), size))
        pieces = (Flips(*sides, [flips[at].question for at in part]) for part in parts)
        found = (cause for causes in self._executor.map(causes_of, pieces) for cause in causes)
        for done, (at, cause) in enumerate(zip(places, found, strict=True), 1):
            flips[at] = flips[at]._replace(cause=cause)
            if self._progress:
                self._progress(done, len(places))
        return tally


def decisions_of(run: PolicyRun) -> Iterable[Decision]:
    if shares := shares_of(run.session.run.facts):
        return PagedRun(run, shares).answered()
    return run.decide() if run.policy.read.book.outcomes else ()


def _ambiguous_headings(*policies: Policy) -> set[str]:
    """Those that stand for several outcomes about the same kinds, in one version or across them."""
    meanings: dict[tuple[str, ...], set[object]] = defaultdict(set)
    for asked in (OutcomeQuestions(it.read, outcome) for it in policies for outcome in it.read.book.outcomes):
        if kinds := [variable.kind for variable in asked.outcome.variables]:
            meanings[asked.name, *kinds].add(asked.meaning)
    return {heading for (heading, *_), found in meanings.items() if len(found) > 1}


def _speak_of_the_same(one: Question, other: Question) -> bool:
    ours, theirs = ((named_in(it), set(predicates_in(query_term(it.query)))) for it in (one, other))
    return ours == theirs


def _recorded_flip(decision: DecisionEntry, before: PolicyRun, after: PolicyRun, tally: Tally) -> list[Flip]:
    records = after.data.evidence.records
    try:
        question = after.policy.read.question(decision.question)
    except PolicyError:
        tally.left_out["the new version cannot read the question"] += 1
        return []
    asked = before.policy.read.question(decision.question)
    plain = before.session.book.plain and after.session.book.plain
    if not plain and not _speak_of_the_same(asked, question):
        tally.left_out["the question means something else in the new version"] += 1
        return []
    if any(kind in records and name not in records[kind] for kind, name in decision.about):
        tally.left_out["the corrected data lacks the record"] += 1
        return []
    recorded = (
        str(Answer("names", names=tuple(decision.answer))) if isinstance(decision.answer, list) else decision.answer
    )
    if decision.outcome and any(kind in records and records[kind][name].refused for kind, name in decision.about):
        tally.compared += 1
        return [Flip(decision.question, recorded, NO_DECISION, decision.outcome, decision.id, _NOT_DECIDED)]
    answer = after.session.answer(question)
    if same_answer(decision.answer, answer):
        tally.compared += 1
        return []
    if before.session.answer(asked).json != decision.answer:
        tally.left_out["a record that the answer rests on was erased"] += 1
        return []
    tally.compared += 1
    return [Flip(decision.question, recorded, str(answer), decision.outcome, decision.id)]
