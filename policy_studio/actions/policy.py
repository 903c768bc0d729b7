"""A policy, and the questions that can be put to it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeAlias

from policy_studio.actions.checking import CheckedRun
from policy_studio.actions.decision import Decision
from policy_studio.actions.questions import outcome_name, outcome_question, question_warnings
from policy_studio.evidence.files import read_sentences
from policy_studio.evidence.loading import load_data
from policy_studio.evidence.model import Data
from policy_studio.language.problems import Problem
from policy_studio.language.reading import ReadPolicy, read_policy
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Outcome, Question, What, Which
from policy_studio.logic.terms import ALWAYS, Operation, Term, walk
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.session import Session

PathLike: TypeAlias = str | os.PathLike[str]
DataLike: TypeAlias = PathLike | Iterable[PathLike] | Data | None
Moment: TypeAlias = str | date | None


class Policy:
    def __init__(self, read: ReadPolicy, path: Path | None = None) -> None:
        """Use `from_text` or `load`."""
        self.read = read
        self.path = path

    @classmethod
    def from_text(cls, text: str) -> Policy:
        """Raises PolicyError, whose `problems` are those that `lint` shows."""
        return cls(read_policy(text))

    @classmethod
    def load(cls, path: PathLike) -> Policy:
        return cls(read_policy(read_sentences(Path(path)), str(path)), Path(path))

    @property
    def text(self) -> str:
        return self.read.book.text

    @property
    def warnings(self) -> list[Problem]:
        return list(self.read.warnings)

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.read.book)

    def load_data(self, data: DataLike) -> Data:
        """Read the data once, to use it for many questions."""
        if isinstance(data, Data):
            return data
        paths = [] if data is None else [data] if isinstance(data, str | os.PathLike) else data
        return load_data(self.read, [Path(path) for path in paths])

    def run(self, data: DataLike = None, as_of: Moment = None) -> PolicyRun:
        """One run of the reasoner, which any number of questions can share."""
        return PolicyRun(self, self.load_data(data), self._moment(as_of))

    def ask(self, question: str, data: DataLike = None, as_of: Moment = None, max_depth: int | None = None) -> Decision:
        parsed = self.read.question(question)
        if as_of is None and _reads_clock(
            [parsed.query.value if isinstance(parsed.query, What) else parsed.query.condition]
        ):
            as_of = self._present()
        return self.run(data, as_of).ask(parsed, max_depth)

    def decide(self, data: DataLike = None, as_of: Moment = None) -> Iterator[Decision]:
        """Every outcome of every record."""
        return self.run(data, as_of).decide()

    def _moment(self, as_of: Moment) -> datetime | None:
        if as_of is None:
            # A policy that never reads the clock gets none, so that its certificates are the same on every run.
            return self._present() if _reads_clock(t for rule in self.read.book.rules for t in rule.terms) else None
        return self.read.moment(as_of if isinstance(as_of, str) else as_of.isoformat())

    def _present(self) -> datetime:
        return self.read.dialect.zone.local(datetime.now(UTC).replace(microsecond=0))


class PolicyRun:
    def __init__(self, policy: Policy, data: Data, now: datetime | None) -> None:
        self.policy = policy
        self.data = data
        self.session = Session(policy.plan, data.evidence, now)
        self.checked = CheckedRun(self.session)

    def ask(self, question: str | Question, max_depth: int | None = None) -> Decision:
        if max_depth is not None and max_depth < 0:
            raise InputError(f"A depth budget is 0 or more, not {max_depth}.")
        parsed = self.policy.read.question(question) if isinstance(question, str) else question
        warnings = [*question_warnings(self.policy.read, self.session, parsed), *map(str, self.data.problems)]
        return Decision(self.session, self.checked, parsed, max_depth=max_depth, warnings=warnings)

    def decide(self) -> Iterator[Decision]:
        """Record by record. A refused row gets no decision."""
        subjects = self.subjects()
        return (
            Decision(
                self.session,
                self.checked,
                outcome_question(self.policy.read, outcome, records),
                records=records,
                outcome=name,
            )
            for records, outcomes in subjects.items()
            for outcome, name in outcomes
        )

    def subjects(self) -> dict[tuple[tuple[str, str], ...], list[tuple[Outcome, str]]]:
        """What `decide` is about, each with its outcomes and their names."""
        book = self.policy.read.book
        if not book.outcomes:
            raise InputError(
                "The policy names no outcome. Add a sentence such as “Decide whether a claim is payable.”, or ask a question."
            )
        found: dict[tuple[tuple[str, str], ...], list[tuple[Outcome, str]]] = {}
        for outcome in book.outcomes:
            named = outcome, outcome_name(book, outcome)
            for records in product(*(self._candidates(outcome, place) for place in range(len(outcome.variables)))):
                found.setdefault(records, []).append(named)
        return found

    def _candidates(self, outcome: Outcome, place: int) -> Sequence[tuple[str, str]]:
        variable = outcome.variables[place]
        names: Iterable[str] = self.session.run.facts.names[variable.kind]
        if outcome.among != ALWAYS and place == 0:
            names = self.session.answer(Question("", Which(variable, outcome.among))).names
        records = self.data.evidence.records.get(variable.kind, {})
        return [(variable.kind, name) for name in names if name not in records or not records[name].refused]


def _reads_clock(terms: Iterable[Term]) -> bool:
    return any(
        isinstance(part, Operation) and part.operator in ("now", "today") for term in terms for part in walk(term)
    )
