"""The records and facts that an encoding is about, and how their values are numbered."""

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
    plus,
    times,
)
from policy_studio.analysis.smt.side_constraints import Notes
from policy_studio.analysis.smt.solving import Deadline, Model
from policy_studio.analysis.smt.values import NO_END, NONE, Amount, End, Span, exactly
from policy_studio.language.typed.types import place_type
from policy_studio.logic.rules import Predicate, Rulebook
from policy_studio.logic.terms import Condition, Expression, Variable
from policy_studio.logic.values import Text, Type, Unknown, Value

SECOND: Final = 10**6
_MICROSECOND: Final = timedelta(microseconds=1)
_FIRST_INSTANT: Final = datetime.min.replace(tzinfo=UTC)

Arguments: TypeAlias = tuple[Numeric, ...]
Bindings: TypeAlias = Mapping[str, Amount]


class Stated(NamedTuple):
    """A fact that a case may state. Its outcome is a formula for a yes/no predicate, and otherwise an Amount."""

    stated: Formula
    outcome: Any


class FreeInput(NamedTuple):
    predicate: Predicate
    arguments: Arguments
    fact: Stated


class Candidate(NamedTuple):
    """A record that a variable may stand for."""

    number: Numeric
    exists: Formula = True
    doubtful: bool = False


class World(ABC):
    def __init__(self, names: Mapping[str, Sequence[str]], deadline: Deadline) -> None:
        self.deadline = deadline
        self.names = {kind: list(named) for kind, named in names.items()}
        self._numbers = {kind: {name: number for number, name in enumerate(named)} for kind, named in names.items()}
        self._texts: dict[Text, int] = {}
        self.notes: dict[object, Notes] = defaultdict(Notes)  # by predicate, or by whatever else was being encoded
        self.here = self.notes[None]

    @contextmanager
    def about(self, key: object) -> Iterator[None]:
        outer, self.here = self.here, self.notes[key]
        try:
            yield
        finally:
            self.here = outer

    @abstractmethod
    def facts(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> list[Stated]:
        """Those of the policy and those of the case."""

    @abstractmethod
    def clock(self) -> Amount: ...

    @abstractmethod
    def days(self, book: Rulebook, calendar: str) -> Days: ...

    @abstractmethod
    def complete(self, book: Rulebook, kind: str) -> bool: ...

    @abstractmethod
    def records(self, kind: str) -> Sequence[Candidate]: ...

    def candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, value: Callable[[Expression], Amount]
    ) -> Sequence[Candidate]:
        """At least those for which the condition may not fail."""
        return self.records(variable.kind)

    def exists(self, kinds: Sequence[str], arguments: Arguments) -> Formula:
        return True

    def is_given(self, kind: str, number: Numeric) -> Formula:
        """Whether a rule's variable can stand for it, as it cannot for a name that only the question has."""
        return True

    def unreadable(self, predicate: Predicate, arguments: Arguments) -> bool:
        return False

    def may_lack_facts(self, book: Rulebook) -> bool:
        """Return False if every case gives all of its inputs and all of its records."""
        return True

    def fills_in(self, predicate: Predicate, arguments: Arguments) -> Stated | None:
        """The case's fact about a statement that rules also conclude, if it may have one."""
        return None

    # Values and their numbers

    def encoded(self, value: Value, value_type: Type) -> Amount:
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
            if value not in numbers:  # only a question can bring a new name
                numbers[value] = len(numbers)
                self.names[value_type.unit].append(value)
            return exactly(numbers[value])
        return exactly(self._texts.setdefault(Text(value), len(self._texts)))

    def is_about(self, predicate: Predicate, row: Sequence[Value], arguments: Arguments) -> Formula:
        numbers = (
            self.encoded(name, place_type(kind)).at for name, kind in zip(row, predicate.argument_kinds, strict=True)
        )
        return all_of(*map(equal, numbers, arguments))

    def span(self, unknown: Unknown, value_type: Type) -> Span:
        ends = (unknown.low, unknown.high)
        return Span(*(End(True, self.encoded(end[0], value_type).at, bool(end[1])) if end else NO_END for end in ends))

    def decoded(self, model: Model | None, amount: Amount, value_type: Type) -> Value:
        """What is fixed needs no model."""
        model = model or Model(None)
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
        return self._text(int(number))

    def name(self, kind: str, number: int) -> str:
        return self.names[kind][number]

    def _text(self, number: int) -> Text:
        if 0 <= number < len(self._texts):
            return list(self._texts)[number]
        text = Text(f"other {2 * number if number >= 0 else -2 * number - 1}")
        while text in self._texts:
            text = Text(f"an{text}")
        return text

    def accepted(self, amount: Amount, predicate: Predicate) -> Formula:
        """Whether the reader takes this figure for the input. Which records there are is not its business."""
        assert predicate.type is not None
        low, high = self.span(predicate.declared, predicate.type)
        return all_of(
            not low.present or (less if low.strict else at_most)(low.at, amount.at),
            not high.present or (less if high.strict else at_most)(amount.at, high.at),
            self.is_value(amount, predicate.type),
        )

    def is_value(self, amount: Amount, value_type: Type) -> Formula:
        if value_type.choices:
            return any_of(*(equal(amount.at, self.encoded(text, value_type).at) for text in value_type.choices))
        if value_type.base == "time":
            local = between(DAY, plus(amount.at, amount.offset), (LAST_DAY + 1) * DAY - 1)
            return all_of(local, less(times(-1, DAY), amount.offset), less(amount.offset, DAY))
        return is_a_day(amount.at) if value_type.base == "date" else True
