"""Whether a run reads the records of earlier runs. Where they would change an answer, somebody has to choose."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Final, Generic, TypeVar

from policy_studio.audit.log import Log, reading
from policy_studio.audit.standing import runs_of_policy
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.evidence.options import IGNORE, USE, load_corrections
from policy_studio.language.inflection import counted
from policy_studio.language.literals import name_text
from policy_studio.language.prose import listed
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import text_hash
from policy_studio.logic.rules import Question, query_of, query_term
from policy_studio.logic.terms import DATE_KIND, Given, Read, Statement, Variable, walk
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.earlier.merging import Merged, Merger
from policy_studio.runs.earlier.runs import EarlierRun, distinct_runs
from policy_studio.runs.questions import ranged_kinds, rules_needed
from policy_studio.runs.run import BaseRun

_MOST_NAMED: Final = 30
_MOST_RECORDS_NAMED: Final = 3

RunT = TypeVar("RunT", bound=BaseRun[Any])


@dataclass(frozen=True, slots=True)
class ChangedAnswer:
    """A case whose answer the records of earlier runs would change."""

    question: str
    without: Answer | None  # None if only the earlier records make it a case
    with_them: Answer
    records: tuple[str, ...]  # the earlier ones that its proof uses

    def __str__(self) -> str:
        names = listed([name_text(name) for name in self.records], most=_MOST_RECORDS_NAMED) or "them"
        without = "Not asked" if self.without is None else self.without
        return f"{self.question} {without} from today's data alone, but {self.with_them} with {names}."


class ChoiceNeeded(InputError):
    """Records of earlier runs would change an answer, and nobody has said whether to read them."""

    def __init__(self, count: int, first: Sequence[ChangedAnswer], warnings: Sequence[str]) -> None:
        super().__init__(count, first, warnings)
        self.count, self.first, self.warnings = count, first, warnings

    @property
    def finding(self) -> str:
        return (
            "The log holds records from this policy's earlier runs that are not in today's data, "
            f"and they would change {counted(self.count, 'answer')}."
        )

    def cases(self, most: int = _MOST_NAMED) -> list[str]:
        """Return a line for each of the first cases, and one that counts the others."""
        lines = list(map(str, self.first[:most]))
        return [*lines, f"And {self.count - len(lines):,} more."] if self.count > len(lines) else lines

    def __str__(self) -> str:
        return " ".join([self.finding, *self.cases(), *self.warnings])


class Outdated(Exception):
    """The log has changed in a way that bears on the earlier records, so they must be read again."""


class _KindsRead:
    """The kinds of record whose facts a run's answers can read."""

    def __init__(self, run: BaseRun[Any], questions: Sequence[Question]) -> None:
        plan = run.policy.plan
        outcomes = () if questions else plan.book.outcomes
        asked = [*questions, *(Question("", outcome.query) for outcome in outcomes)]
        asked += [Question("", query_of(term)) for it in outcomes if it.is_chosen for term in it.choosing]
        terms = [query_term(question.query) for question in asked]
        parts = walk(*terms, *(term for rule in rules_needed(plan, terms) for term in rule.terms))
        self.ranged = ranged_kinds(plan, asked, listed_too=False)
        self.referred = {variable.kind for outcome in outcomes for variable in outcome.variables} - {DATE_KIND}
        for part in parts:
            if isinstance(part, Read | Statement | Given) and part.predicate in plan.predicates:
                arguments = zip(plan.predicates[part.predicate].argument_kinds, part.arguments, strict=True)
                self.referred.update(kind for kind, argument in arguments if not isinstance(argument, Variable))
        self.needs_log = bool(self.ranged) or any(_lacks_fields(run, kind) for kind in self.referred)


def _lacks_fields(run: BaseRun[Any], kind: str) -> bool:
    """Return True if the run has a record of this kind that is only referred to, and that no file of its lists."""
    tables = run.session.model.facts.tables
    if kind not in tables:
        return bool(run.policy.read.book.names.get(kind))
    return any(record.source is None for record in tables[kind].apart.values())


class Lookback(Generic[RunT]):
    """One look at a log for the earlier records that a run could read, and what was chosen about them."""

    def __init__(self, run: RunT, log: Path, questions: Sequence[str], choice: str = "") -> None:
        """Without a choice, that in the policy's settings holds, if there is one."""
        self.choice = choice or load_corrections(run.policy.path).earlier
        self._today = run
        self._questions = list(map(run.parse, questions))
        self._kinds_read = _KindsRead(run, self._questions)
        self._matters = self.choice != IGNORE and self._kinds_read.needs_log
        self._size = 0  # of the log when it was read
        self._found: Merged | None = None
        if self._matters and log.exists():
            with reading(log) as opened, collector_paused():
                self._size, self._found = opened.size, self._read(opened)

    def _runs(self, log: Log) -> list[int]:
        policy = self._today.policy
        return distinct_runs(log, runs_of_policy(log, text_hash(policy.text), policy.name), self._today.data)

    def _read(self, log: Log) -> Merged | None:
        if not (positions := self._runs(log)):
            return None
        book, stored = self._today.policy.read.book, StoredRuns(log)
        merger = Merger(book, self._today.data, self._kinds_read.ranged)
        for position in positions:
            merger.add(EarlierRun(log, stored, position, book))
        return merger.merged()

    @property
    def used(self) -> Merged | None:
        """The earlier records, if there are any and they are to be read."""
        return self._found if self.choice == USE else None

    def run(self) -> RunT:
        """Return the run that the choice calls for."""
        return self._wider(self.used) if self.used else self._today

    def _wider(self, merged: Merged) -> RunT:
        return self._today.with_data(merged.data, undecided=merged.added)

    def require_choice(self) -> None:
        """Raise ChoiceNeeded if nothing was chosen, and the earlier records change an answer."""
        if self.choice or (merged := self._found) is None:
            return
        run, wider = self._today, self._wider(merged)
        changes = _changed_answers(run, wider, self._questions) if self._questions else _changed_outcomes(run, wider)
        first = []
        for without, decision in islice(changes, _MOST_NAMED):
            names = tuple(name for kind, name in decision.records_used() if (kind, name) in merged.taken)
            first.append(ChangedAnswer(decision.question, without, decision.answer, names))
        if first:
            raise ChoiceNeeded(len(first) + sum(1 for _ in changes), first, merged.warnings)

    def require_current(self, log: Log) -> None:
        """Raise Outdated if somebody has since erased a record, or recorded other data under this policy."""
        if not self._matters or log.size == self._size:
            return
        erased = self._found is not None and any(position >= self._size for position in log.events["erasure"])
        if erased or any(position >= self._size for position in self._runs(log)):
            raise Outdated


def _changed_answers(
    run: BaseRun[Any], wider: BaseRun[Any], questions: Sequence[Question]
) -> Iterator[tuple[Answer | None, CheckedDecision]]:
    """Yield each old answer that changes, with the new decision. A list is compared on today's records alone."""
    earlier = {name for names in wider.undecided.values() for name in names}
    for question in questions:
        old, new = run.ask(question).answer, wider.ask(question)
        is_list = old.kind == "names"
        differs = set(old) - earlier != set(new.answer) - earlier if is_list else old != new.answer
        if differs:
            yield old, new


def _changed_outcomes(run: BaseRun[Any], wider: BaseRun[Any]) -> Iterator[tuple[Answer | None, CheckedDecision]]:
    """Yield each old answer that changes, with the new decision. Outcomes that share a heading keep their order."""
    answers = defaultdict(list)
    for decision in run.decide():
        answers[decision.records, decision.outcome].append(decision.answer)
    for decision in wider.decide():
        waiting = answers[decision.records, decision.outcome]
        old = waiting.pop(0) if waiting else None
        if old is None or old != decision.answer:
            yield old, decision
