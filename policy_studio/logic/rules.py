"""A policy once it has been read: its predicates, rules, facts and questions."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Final, Literal, TypeAlias, assert_never

from policy_studio.logic.records import Fact
from policy_studio.logic.terms import ALWAYS, Condition, Constant, Expression, Not, Read, Statement, Term, Variable
from policy_studio.logic.value_object import identity_object, value_object
from policy_studio.logic.values import UNKNOWN, Type, Unknown, Value

# A format fixes what a policy means. A stored policy is read under the format that it was stored with.
FORMAT: Final = "2"
FORMATS: Final = ("1", FORMAT)

MIXED_LIST: Final = (
    "“{}” is a recurring list, so it takes no dates: it would pass for complete in years that nobody entered. "
    "Name a second list in the calendar for those."
)

# A template has words and argument positions: (0, "is attributed to", 1).
Template: TypeAlias = tuple[str | int, ...]
# A "contradiction" rule fires only where something both must and must not. It is superior and inferior to none.
Mode: TypeAlias = Literal["plain", "otherwise", "presumption", "contradiction"]


@value_object
class Origin:
    """The sentence that something was read from."""

    line: int
    last_line: int
    start: int
    end: int
    text: str
    label: str = ""
    citation: str = ""


@value_object
class Predicate:
    """Something that can be said of records: yes or no, or with a `type`, a value."""

    key: str  # It reads like "a claim is payable" or "the amount of a claim".
    argument_kinds: tuple[str, ...]  # Each is a kind of record, or DATE_PLACE.
    affirmed: Template
    denied: Template = ()
    type: Type | None = None
    noun: str = ""  # A value has one, such as "amount".
    is_input: bool = False
    optional: bool = False  # Its value can be none.
    declared: Unknown = UNKNOWN  # This is its declared range.
    line: int = 0

    @property
    def blank(self) -> Unknown:
        """Return what is known of the value before anything is."""
        return Unknown(maybe_none=True) if self.optional else UNKNOWN


@identity_object
class Rule:
    """A defeasible rule. It gives the outcome where its condition holds and no superior rule opposes it."""

    number: int
    sentence: int  # The rows of one table share it. It is negative for a deontic constraint.
    predicate: str
    arguments: tuple[Variable | Constant, ...]
    outcome: bool | Expression
    condition: Condition
    existentials: tuple[Variable, ...]  # These existential variables are not among the arguments.
    origin: Origin
    mode: Mode = "plain"
    despite: tuple[int, ...] = ()  # It is superior to the rules with these numbers.
    first_match: bool = False  # It is a table's row that is below the rows before it.
    row_line: int = 0
    implied: bool = False  # It is the Otherwise half of an `exactly when`.
    reason: str = ""  # This is the author's message for where the rule applies. It has no bearing on the answer.

    @property
    def terms(self) -> tuple[Term, ...]:
        """Return the condition, and the outcome if that is an expression."""
        return (self.condition,) if isinstance(self.outcome, bool) else (self.condition, self.outcome)

    @property
    def unconditional(self) -> bool:
        return self.condition == ALWAYS and not self.existentials


@value_object
class Calendar:
    """A calendar, which has every day but these weekdays and the days in these lists."""

    weekdays: frozenset[int]  # Monday is 0.
    lists: tuple[str, ...]


@value_object
class RecurringDay:
    """Every year, each of these days of the month that falls on the weekday: `the third Monday` is 15 to 21."""

    month: int
    first: int  # A negative day counts from the month's end, whose last day is -1.
    last: int
    weekday: int | None = None  # Monday is 0, and None is any day.

    def falls_on(self, day: date) -> bool:
        if day.month != self.month or self.weekday not in (None, day.weekday()):
            return False
        _, length = monthrange(day.year, day.month)
        return self.first <= (day.day if self.first > 0 else day.day - length - 1) <= self.last


@value_object
class Whether:
    """A query for the truth of a condition."""

    condition: Condition


@value_object
class What:
    """A query for the value of an expression."""

    value: Expression


@value_object
class Which:
    """A query for the records that meet a condition."""

    variable: Variable
    condition: Condition


Query: TypeAlias = Whether | What | Which


def query_of(term: Term) -> Whether | What:
    """Return the query that asks for a condition's truth or an expression's value."""
    return Whether(term) if isinstance(term, Condition) else What(term)


def query_term(query: Query) -> Term:
    """Return the condition or the expression that the query evaluates."""
    match query:
        case Whether() | Which():
            return query.condition
        case What():
            return query.value
        case _:
            assert_never(query)


@value_object
class Question:
    """A query, with the English that it was read from."""

    text: str
    query: Query
    # The question mentions these, though the policy does not.
    new_predicates: tuple[Predicate, ...] = ()


@value_object
class Grouping:
    """The `for` of a `Decide` sentence: each record of the member's kind gives one value for each variable."""

    member: Variable
    values: tuple[Expression, ...]


@value_object
class Outcome:
    """What a `Decide` sentence asks of every record."""

    variables: tuple[Variable, ...]
    query: Whether | What
    origin: Origin
    among: Condition = ALWAYS  # In plain sentences this picks the records, as by being a supplier.
    scope: Condition = ALWAYS  # Records for which this fails get no decision.
    grouping: Grouping | None = None

    @property
    def is_chosen(self) -> bool:
        """Return True if a `for` or an `if` chooses what it is asked of."""
        return self.grouping is not None or self.scope != ALWAYS

    @property
    def choosing(self) -> tuple[Term, ...]:
        """Return the terms that choose which questions are asked."""
        return self.among, self.scope, *(self.grouping.values if self.grouping else ())


@value_object
class RowRefusal:
    """A row of the variable's kind is refused where the condition holds of it, as it was read."""

    variable: Variable
    condition: Condition
    origin: Origin

    @property
    def quoted(self) -> str:
        return f"the sentence “{' '.join(self.origin.text.split())}”"


@value_object
class Guarantee:
    """For every choice of the variables, the claim must follow from the condition. It decides nothing."""

    variables: tuple[Variable, ...]
    condition: Condition
    claim: Condition
    exactly: bool
    origin: Origin
    restriction: Condition = ALWAYS  # In plain sentences, the converse is confined to the subject's class.


@value_object
class Expectation:
    """The answer that an example says a question should get."""

    question: Question
    expected: Literal["True", "Unknown", "Conflict"]
    origin: Origin


@value_object
class Example:
    """A test case that is written in the policy: facts, and the answers expected of them."""

    title: str
    line: int
    facts: tuple[Fact, ...]
    listed: tuple[tuple[str, str], ...]  # It introduces the records of these kinds and names.
    now: datetime | None
    expectations: tuple[Expectation, ...]


@dataclass(frozen=True, slots=True)
class Rulebook:
    """All that a policy's text was read as."""

    text: str
    plain: bool
    kinds: tuple[str, ...]
    predicates: Mapping[str, Predicate]
    rules: tuple[Rule, ...]  # Rule n is rules[n - 1].
    facts: tuple[Fact, ...]
    names: Mapping[str, tuple[str, ...]]  # By kind, it has every record that is mentioned outside examples.
    fact_origins: Mapping[Fact, Origin] = field(default_factory=dict)
    closed_world: Origin | None = None
    closed_kinds: frozenset[str] = frozenset()  # These have `There are no other …`.
    open_kinds: frozenset[str] = frozenset()  # These have `There may be other …`.
    calendars: Mapping[str, Calendar] = field(default_factory=dict)
    days: Mapping[str, frozenset[Value]] = field(default_factory=dict)  # The keys name the lists.
    recurring_days: Mapping[str, tuple[RecurringDay, ...]] = field(default_factory=dict)  # No list has both.
    zone: str = "UTC"
    offsets: Mapping[str, str] = field(default_factory=dict)  # The zone gave these to the times in the text.
    outcomes: tuple[Outcome, ...] = ()
    examples: tuple[Example, ...] = ()
    guarantees: tuple[Guarantee, ...] = ()
    refusals: tuple[RowRefusal, ...] = ()
    format: str = FORMAT


def asked_term(query: Whether | What) -> Statement | Read:
    """Return the statement or the value that an outcome's query asks about."""
    term = query_term(query)
    term = term.condition if isinstance(term, Not) else term
    assert isinstance(term, Statement | Read)
    return term
