"""Define the records and facts that an encoding is about, and how their values are numbered."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.analysis.smt.calendars import Days
from policy_studio.analysis.smt.dates import DAY, LAST_DAY, is_a_day
from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    at_most,
    between,
    equal,
    less,
    negated,
    plus,
    times,
)
from policy_studio.analysis.smt.side_constraints import SideConstraints
from policy_studio.analysis.smt.solving import Deadline, SolverModel
from policy_studio.analysis.smt.texts import Texts
from policy_studio.analysis.smt.values import NO_END, NONE, Amount, End, SymbolicBounds, Truth, exactly
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.rules import Predicate, Rulebook
from policy_studio.logic.terms import Condition, Expression, Variable
from policy_studio.logic.values import Type, Unknown, Value

SECOND: Final = 10**6
_MICROSECOND: Final = timedelta(microseconds=1)
_FIRST_INSTANT: Final = datetime.min.replace(tzinfo=UTC)

Arguments: TypeAlias = tuple[Numeric, ...]
Bindings: TypeAlias = Mapping[str, Amount]


class GuardedOutcome(NamedTuple):
    """A fact that a case may state. Its outcome is a formula for a yes/no predicate, and otherwise an Amount."""

    stated: Formula
    outcome: Any


class FreeInput(NamedTuple):
    """An atom whose fact is left to the solver."""

    predicate: Predicate
    arguments: Arguments
    fact: GuardedOutcome


class CandidateRecord(NamedTuple):
    """A record that a variable may stand for."""

    number: Numeric
    exists: Formula = True
    doubtful: bool = False  # It shares its id with another row, so it is never a witness.


class World(ABC):
    """The records and facts of some cases, with the side constraints that encoding them has left."""

    def __init__(self, names: Mapping[str, Sequence[str]], deadline: Deadline) -> None:
        self.deadline = deadline
        self.names = {kind: list(named) for kind, named in names.items()}
        self._numbers = {kind: {name: number for number, name in enumerate(named)} for kind, named in names.items()}
        # These are keyed by predicate, or by whatever else was being encoded.
        self.constraints: dict[object, SideConstraints] = defaultdict(SideConstraints)
        self.current = self.constraints[None]
        self.texts = Texts(self.current)

    @contextmanager
    def about(self, key: object) -> Iterator[None]:
        """File the side constraints that arise in the block under this key."""
        outer, self.current = self.current, self.constraints[key]
        try:
            yield
        finally:
            self.current = outer

    @abstractmethod
    def facts(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> list[GuardedOutcome]:
        """Return the facts about the atom, both the policy's and the case's."""

    @abstractmethod
    def clock(self) -> Amount:
        """Return the as-of time."""

    @abstractmethod
    def days(self, book: Rulebook, calendar: str) -> Days:
        """Return the named calendar, with the lists of days that this world has."""

    @abstractmethod
    def complete(self, book: Rulebook, kind: str) -> bool:
        """Return True if the kind has no records beside this world's."""

    @abstractmethod
    def records(self, kind: str) -> Sequence[CandidateRecord]:
        """Return every record of the kind that a case may have."""

    def candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, value: Callable[[Expression], Amount]
    ) -> Sequence[CandidateRecord]:
        """Return at least those records for which the condition may not fail."""
        return self.records(variable.kind)

    def exists(self, kinds: Sequence[str], arguments: Arguments) -> Formula:
        """Return the formula that says that the case has all of these records."""
        return True

    def is_listed(self, kind: str, number: Numeric) -> Formula:
        """Return the formula that says that a rule's variable can stand for the record.

        It cannot for a name that only the question has.
        """
        return True

    def given(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> Truth:
        """Return the truth of the input's being given: a fact states it, with an outcome other than none."""
        facts = self.facts(book, predicate, arguments)
        holds = any_of(*(all_of(stated, not predicate.type or outcome.exact) for stated, outcome in facts))
        return Truth(holds, negated(holds))

    def unreadable(self, predicate: Predicate, arguments: Arguments) -> bool:
        """Return True if the atom's cell in the data could not be read."""
        return False

    def may_lack_facts(self, book: Rulebook) -> bool:
        """Return False if every case gives all of its inputs and all of its records."""
        return True

    def fills_in(self, predicate: Predicate, arguments: Arguments) -> GuardedOutcome | None:
        """Return the case's fact about a statement that rules also conclude, if it may have one."""
        return None

    # Values and their numbers

    def encoded(self, value: Value, value_type: Type) -> Amount:
        """Return a value as a number. Texts and records are numbered as they are met."""
        if value is None:
            return NONE
        if isinstance(value, datetime):
            offset = (value.utcoffset() or timedelta()) // _MICROSECOND
            return exactly((value - _FIRST_INSTANT) // _MICROSECOND + DAY, offset)
        if isinstance(value, date):
            return exactly(value.toordinal())
        if not isinstance(value, str):
            return exactly(value)
        if value_type.base == "record":
            numbers = self._numbers[value_type.unit]
            if value not in numbers:  # Only a question can bring a new name.
                numbers[value] = len(numbers)
                self.names[value_type.unit].append(value)
            return exactly(numbers[value])
        return exactly(self.texts.number(value))

    def is_about(self, predicate: Predicate, row: Sequence[Value], arguments: Arguments) -> Formula:
        """Return the formula that says that the arguments are those of the row."""
        numbers = (
            self.encoded(name, argument_type(kind)).at for name, kind in zip(row, predicate.argument_kinds, strict=True)
        )
        return all_of(*map(equal, numbers, arguments))

    def span(self, unknown: Unknown, value_type: Type) -> SymbolicBounds:
        """Encode the bounds of an unknown value."""
        ends = (unknown.low, unknown.high)
        return SymbolicBounds(
            *(End(True, self.encoded(end[0], value_type).at, bool(end[1])) if end else NO_END for end in ends)
        )

    def decoded(self, model: SolverModel | None, amount: Amount, value_type: Type) -> Value:
        """Return the value that the amount has in the model. An amount that is fixed needs no model."""
        model = model or SolverModel(None)
        if model.holds(amount.none):
            return None
        number = model.number(amount.at)
        if value_type.base == "number":
            return number
        if value_type.base == "date":
            return date.fromordinal(int(number))
        if value_type.base == "time":
            offset = int(model.number(amount.offset))
            local = datetime.min + (int(number) + offset - DAY) * _MICROSECOND
            return local.replace(tzinfo=timezone(offset * _MICROSECOND))
        if value_type.base == "record":
            return self.name(value_type.unit, int(number))
        return self.texts.decoded(model, int(number), value_type)

    def name(self, kind: str, number: int) -> str:
        return self.names[kind][number]

    def accepted(self, amount: Amount, predicate: Predicate) -> Formula:
        """Return the formula that says that the data reader accepts this value for the input.

        It does not say that a record which the value refers to exists.
        """
        assert predicate.type is not None
        low, high = self.span(predicate.declared, predicate.type)
        return all_of(
            not low.present or (less if low.strict else at_most)(low.at, amount.at),
            not high.present or (less if high.strict else at_most)(amount.at, high.at),
            self.is_value(amount, predicate.type),
        )

    def is_value(self, amount: Amount, value_type: Type) -> Formula:
        """Return the formula that says that the number stands for a value of the type."""
        if value_type.choices and value_type.is_list:
            return self.texts.has_an_item(amount.at, value_type.choices, self.current)
        if value_type.choices:
            return self.texts.is_one_of(amount.at, value_type.choices)
        if value_type.base == "time":
            local = between(DAY, plus(amount.at, amount.offset), (LAST_DAY + 1) * DAY - 1)
            return all_of(local, less(times(-1, DAY), amount.offset), less(amount.offset, DAY))
        return is_a_day(amount.at) if value_type.base == "date" else True
