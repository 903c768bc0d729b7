"""The way into the set checker, which works out a run's answers for whole tables at once, from the log's own entries.

It is given no proof. What it finds is compared with what the reasoner found, or with what was logged.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from enum import Enum
from functools import lru_cache
from types import MappingProxyType
from typing import Final, TypeAlias, assert_never

from policy_studio.checker.batch.asked import Asking, SelectionName, Selections, SelectionWriter
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each
from policy_studio.checker.batch.frames.packed import Inexact, Packed, quick_answer_text
from policy_studio.checker.batch.frames.records import Records
from policy_studio.checker.batch.joins.segments import Segments, rows_of
from policy_studio.checker.batch.joins.selector import LoggedMembers, Selection, Selector
from policy_studio.checker.batch.rules.lemmas import Lemmas
from policy_studio.checker.batch.rules.model import Model
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.certificate import placed_at
from policy_studio.checker.kernel.errors import Json, require
from policy_studio.checker.kernel.model import Query, What, Whether, Which
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.kernel.sites import SiteName, Sites


class NoAnswer(Enum):
    UNEXAMINED = "unexamined"  # The answer turns on something that was erased.


UNEXAMINED: Final = NoAnswer.UNEXAMINED

# This is an answer as the log has it, but that text is in folded case.
Answer: TypeAlias = str | list[str] | NoAnswer


class SetChecker:
    """It answers queries about one run, or one partition of a run. Any method may raise Declined or Rejected."""

    def __init__(
        self,
        policy: Json,
        run: Json,
        records: Iterable[Json],
        logged: LoggedMembers | None = None,
        unasked: Mapping[str, Collection[str]] = MappingProxyType({}),
        lemmas: Lemmas | None = None,
    ) -> None:
        """The run is its event, and the records are its entries, in order.

        `logged` and `lemmas` are given only after an erasure. A name that has no record is then taken for erased.
        `unasked` gives, by predicate, the records of which another partition asks it.
        """
        with placed_at("The policy"):
            self._reader, rules, self._sites = _read_policy(json.dumps({**policy, "text": None}))
        if rules.book.is_plain or rules.is_format_1:
            raise Declined("the policy is in plain sentences" if rules.book.is_plain else "the policy is of format 1")
        with placed_at("The evidence"):
            self._records = Records(self._reader, rules, run, records, erased=logged is not None)
        self._model = Model(rules, self._sites, self._records, logged, lemmas)
        self._asking = Asking(self._model, unasked)
        self._queries: list[tuple[Query, Frame]] = []  # These have been answered, but not yet asked for selections.
        self._by_name: dict[SelectionName, tuple[Selector, Segments]] | None = None

    def validate(self) -> None:
        """Read every fact, and require the record of each name that is referred to, if its kind has entries here."""
        with placed_at("The evidence"):
            self._records.validate()

    # Answers

    def answers(
        self, query: Json, kind: str | None = None, names: Sequence[str] = (), question_text: str = ""
    ) -> list[Answer]:
        """Return the answer for each name in place of the query's one variable or, without a kind, its one answer."""
        with placed_at("The question"):
            variables = _free_variables(self._reader.query(query))
            require(len(variables) == (kind is not None), "it has too many variables or too few")
        return self.answers_about(query, dict.fromkeys(variables, (kind or "", names)), question_text)

    def answers_about(
        self, query: Json, subjects: Mapping[str, tuple[str, Sequence[str]]], question_text: str = ""
    ) -> list[Answer]:
        """Return an answer for each row of names. `subjects` gives each variable its kind, and a name for each row."""
        read, frame = self._put(query, subjects, question_text)
        with placed_at("The evidence"):
            return self._answers(read, frame) if frame.size else []

    def arguments_about(
        self, query: Json, subjects: Mapping[str, tuple[str, Sequence[str]]]
    ) -> list[str | bool | None]:
        """Return the name or the written date that a query gives each row: None for none, and False if unknown.

        An answer would not do, since a record may be named "none" or "Unknown".
        """
        read, frame = self._put(query, subjects, "")
        assert isinstance(read, What)
        with placed_at("The evidence"):
            return each(_as_argument, self._model.values(read.expression, frame)).listed()

    def _put(
        self, query: Json, subjects: Mapping[str, tuple[str, Sequence[str]]], question_text: str
    ) -> tuple[Query, Frame]:
        """Read a query, solve what it needs, and note that it is asked. Return it with the frame of its subjects."""
        with placed_at("The question"):
            self._reader.admit(query.get("wordings", {}))
            read = self._reader.query(query)
            self._sites.add_query(question_text, read)
            columns = {variable: self._column_of(kind, names) for variable, (kind, names) in subjects.items()}
            (size,) = {len(column.codes) for column in columns.values()} or {1}
        with placed_at("The evidence"):
            # What a query needs is asked even without a subject, so that it does not depend on how a run is cut.
            self._model.prepare(terms.predicates_read(_term_of(read)))
        if size:
            self._queries.append((read, Frame(size, columns)))
        self._by_name = None
        return read, Frame(size, columns)

    def _column_of(self, kind: str, names: Sequence[str]) -> Column:
        """Return the names as a column. If they are the whole table's, it is the table's own, which is quicker."""
        if kind == terms.DATE:
            return each(date.fromisoformat, Column.of(names))
        table, names = self._records.table(kind), list(names)
        return Column.unshared(table.names if names == table.names else names)

    def _answers(self, query: Query, frame: Frame) -> list[Answer]:
        match query:
            case Whether():
                return each(_truth_answer, self._marked_truths(query.condition, frame)).listed()
            case What():
                return each(_value_answer, self._model.values(query.expression, frame)).listed()
            case Which():
                selector = self._model.selector(query.variable)
                found = [_names_answer(selector, selection) for selection in selector.selections(frame).listed()]
                for choices in self._model.anonymous(query.variable, frame):
                    pairs = zip(found, self._model.truths_for(query.condition, choices), strict=True)
                    found = [UNEXAMINED if truth & truths.UNEXAMINED else names for names, truth in pairs]
                return found
            case _:
                assert_never(query)

    def _marked_truths(self, condition: terms.Condition, frame: Frame) -> Column:
        """Return the condition's truth bytes. Those of a lone statement or its opposite keep their marks."""
        if isinstance(condition, terms.Not):
            inner = self._marked_truths(condition.condition, frame)
            return each(lambda truth: truths.OPPOSITE[truth] | truth & truths.IN_CONFLICT, inner)
        if isinstance(condition, terms.Holds):
            return truths.as_column(self._model.atoms(condition, frame).as_bytes())
        return truths.as_column(self._model.truths(condition, frame))

    # Selections

    def selections(self) -> Selections:
        """Return the selections that the queries so far ask, but for those that are unexamined."""
        writer = SelectionWriter()
        for name, selector, segments in self._asked().examined():
            writer.add(name, selector, segments)
        return writer.written

    def members(self, site: SiteName, key_text: str) -> Sequence[str] | None:
        """Return the members of an asked selection in the order of their entries, or its witness, or else None."""
        if self._by_name is None:
            self._by_name = {name: (selector, segments) for name, selector, segments in self._asked().examined()}
        if (site, key_text) not in self._by_name:
            return None
        selector, segments = self._by_name[site, key_text]
        return [selector.table.names[row] for row in sorted(rows_of(segments))]

    def _asked(self) -> Asking:
        with placed_at("The evidence"):
            self._asking.ask_tables()
            for query, frame in self._queries:
                if isinstance(query, Which):
                    self._asking.ask_which(query.variable, query.condition, frame)
                else:
                    self._asking.visit(_term_of(query), frame)
        self._queries = []
        return self._asking


@lru_cache(maxsize=2)
def _read_policy(text: str) -> tuple[Reader, Policy, Sites]:
    """Read an encoded policy, once for all the partitions of a run."""
    reader = Reader(json.loads(text))
    policy = Policy(reader.rulebook)
    return reader, policy, Sites(policy)


def _term_of(query: Query) -> terms.Term:
    return query.expression if isinstance(query, What) else query.condition


def _free_variables(query: Query) -> set[str]:
    return terms.free_variables(_term_of(query)) - ({query.variable.name} if isinstance(query, Which) else set())


def _truth_answer(truth: int) -> Answer:
    if truth & truths.DECIDED:
        return "True" if truth & truths.HOLDS else "False"
    return _undecided_answer(truth)


def _value_answer(value: Packed) -> Answer:
    return _undecided_answer(value.causes) if isinstance(value, Inexact) else quick_answer_text(value)


def _as_argument(value: Packed) -> str | bool | None:
    if isinstance(value, Inexact):
        return False
    return None if value is None else quick_answer_text(value)


def _undecided_answer(causes: int) -> Answer:
    if causes & truths.UNEXAMINED:
        return UNEXAMINED
    return "Conflict" if causes & truths.IN_CONFLICT else "Unknown"


def _names_answer(selector: Selector, selection: Selection) -> Answer:
    if selection is None or any(segment.truth & truths.UNEXAMINED for segment in selection):
        return UNEXAMINED
    holding = [segment for segment in selection if segment.truth == truths.HOLDS]
    return [selector.table.names[row] for row in sorted(rows_of(holding))]
