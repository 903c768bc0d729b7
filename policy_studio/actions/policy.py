"""A policy, and the questions that can be put to it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import TypeAlias

from policy_studio.actions.decision import Decision
from policy_studio.evidence.files import read_sentences
from policy_studio.evidence.loading import load_data
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import DataPaths, ReadingOptions, load_corrections
from policy_studio.language.compiler import ReadPolicy, read_policy
from policy_studio.language.diagnostics import Problem
from policy_studio.logic import limits
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.rules import Outcome, Question, Which
from policy_studio.logic.terms import ALWAYS
from policy_studio.reasoner.relational.answers import about_each_record
from policy_studio.reasoner.relational.partitioning import shares_of
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.batch_decisions import Batch, accepted, batch_decisions
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.questions import OutcomeQuestions, kinds_of_names, question_warnings

PathLike: TypeAlias = str | os.PathLike[str]
DataLike: TypeAlias = PathLike | Iterable[PathLike] | Data | None
Moment: TypeAlias = str | date | None

_CLOCK_WORDS = re.compile(r"\b(today|now)\b", re.IGNORECASE)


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
        return cls.of_file(read_sentences(Path(path)), Path(path), str(path))

    @classmethod
    def of_file(cls, text: str, path: Path | None, label: str = "") -> Policy:
        """Read a file's text, in which line endings do not count. Messages give `label` as their source."""
        return cls(read_policy(re.sub("\r\n?", "\n", text), label), path)

    @property
    def text(self) -> str:
        return self.read.book.text

    @property
    def name(self) -> str:
        """The name of its file, by which a log knows its versions to be one policy. Without a file it is empty."""
        return self.path.name if self.path else ""

    @property
    def warnings(self) -> list[Problem]:
        return list(self.read.warnings)

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.read.book)

    def load_data(self, data: DataLike, options: ReadingOptions | None = None) -> Data:
        """Read the data once, to use it for many questions. Options add to the corrections saved beside the policy."""
        if isinstance(data, Data):
            return data
        if data is None and self.path is None:
            return load_data(self.read, [])
        paths = [] if data is None else [data] if isinstance(data, str | os.PathLike) else data
        options = options or (data.options if isinstance(data, DataPaths) else ReadingOptions())
        return load_data(self.read, [Path(path) for path in paths], options.over(load_corrections(self.path)))

    def run(self, data: DataLike = None, as_of: Moment = None, questions: Iterable[str] = ()) -> PolicyRun:
        """One run of the reasoner, which any number of questions can share. Name them if they say `today` or `now`."""
        now: datetime | None
        if as_of is not None:
            now = self.read.moment(as_of if isinstance(as_of, str) else as_of.isoformat())
        else:
            # What never reads the clock gets none, so that its certificates are the same on every run.
            now = self._present() if self.plan.reads_clock or any(map(_CLOCK_WORDS.search, questions)) else None
        return PolicyRun(self, self.load_data(data), now)

    def ask(self, question: str, data: DataLike = None, as_of: Moment = None, max_depth: int | None = None) -> Decision:
        return self.run(data, as_of, [question]).ask(question, max_depth)

    def decide(self, data: DataLike = None, as_of: Moment = None) -> Iterator[Decision]:
        """Every outcome of every record."""
        return self.run(data, as_of).decide()

    def _present(self) -> datetime:
        return self.read.dialect.zone.local(datetime.now(UTC).replace(microsecond=0))


class PolicyRun:
    def __init__(
        self, policy: Policy, data: Data, now: datetime | None, undecided: Mapping[str, Collection[str]] | None = None
    ) -> None:
        """`undecided` names, by kind, the records that rules may read but that get no decisions of their own."""
        self.policy = policy
        self.data = data
        self.undecided = undecided or {}
        self.session = Session(policy.plan, data.evidence, now)
        self.checked = CheckedRun(self.session)

    def parse(self, question: str) -> Question:
        return self.policy.read.question(question, kinds_of_names(self.data.evidence))

    def ask(self, question: str | Question, max_depth: int | None = None) -> Decision:
        if max_depth is not None and max_depth < 0:
            raise InputError(f"A depth budget is 0 or more, not {max_depth}.")
        parsed = question if isinstance(question, Question) else self.parse(question)
        warnings = [*question_warnings(self.policy.read, self.session, parsed), *map(str, self.data.problems)]
        return Decision(self.session, self.checked, parsed, max_depth=max_depth, warnings=warnings)

    def decide(self) -> Iterator[Decision]:
        """Record by record. A refused row gets no decision."""
        tables = self.session.run.facts.tables
        if any(table.is_streamed for table in tables.values()) and (shares := shares_of(self.session.run.facts)):
            from policy_studio.runs.partitioned_run import PagedRun  # few runs need it, and it loads the log's code

            return PagedRun(self, shares).answered()
        if (batches := self._batches()) is not None:
            each = (batch_decisions(tables[kind], self._marks(kind), found) for kind, found in batches.items())
            return chain.from_iterable(each)
        return (
            Decision(self.session, self.checked, asked.about(records), records=records, outcome=asked.name)
            for records, outcomes in self.subjects().items()
            for asked in outcomes
        )

    def _marks(self, kind: str) -> bytes:
        """Return a 1 for each row of the kind's table that gets decisions, and a 0 for each other."""
        table = self.session.run.facts.tables[kind]
        marks = bytearray(accepted(table))
        for name in self.undecided.get(kind, ()):
            marks[table.rows[name]] = 0
        return bytes(marks)

    def _batches(self) -> dict[str, list[tuple[Batch, list[Answer]]]] | None:
        """By kind, where every outcome can be answered for a whole table at once."""
        found: dict[str, list[tuple[Batch, list[Answer]]]] = {}
        for outcome in self.policy.read.book.outcomes:
            if not about_each_record(outcome):
                return None
            kind = outcome.variables[0].kind
            if (answers := self.session.answers(kind, outcome.query)) is None:
                return None
            batch = Batch(self.session, self.checked, kind, OutcomeQuestions(self.policy.read, outcome))
            found.setdefault(kind, []).append((batch, answers))
        return found or None

    def subjects(self) -> dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]]:
        """What `decide` is about, by kind and name, each with its outcomes."""
        if not self.policy.read.book.outcomes:
            raise InputError(
                "The policy names no outcome. Add a sentence such as “Decide whether a claim is payable.”, "
                "or ask a question."
            )
        found: dict[tuple[tuple[str, str], ...], list[OutcomeQuestions]] = {}
        for outcome in self.policy.read.book.outcomes:
            asked = OutcomeQuestions(self.policy.read, outcome)
            places = [self._candidates(outcome, place) for place in range(len(outcome.variables))]
            if math.prod(map(len, places)) > limits.DERIVED_FACTS:
                raise LimitError(
                    f"The outcome at line {outcome.origin.line} asks for over {limits.DERIVED_FACTS:,} decisions, "
                    "which is the limit. Split the data."
                )
            for records in product(*places):
                found.setdefault(records, []).append(asked)
        return found

    def _candidates(self, outcome: Outcome, place: int) -> Sequence[tuple[str, str]]:
        variable = outcome.variables[place]
        names: Iterable[str] = self.session.run.facts.names[variable.kind]
        if outcome.among != ALWAYS and place == 0:
            names = self.session.answer(Question("", Which(variable, outcome.among))).names
        table = self.session.run.facts.tables.get(variable.kind)
        refused = (name for name, record in table.apart.items() if record.refused) if table else ()
        left_out = {*refused, *self.undecided.get(variable.kind, ())}
        return [(variable.kind, name) for name in names if name not in left_out]
