"""A policy once it has been read: its predicates, rules, facts and questions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Final, Literal, TypeAlias

from policy_studio.logic.records import Fact
from policy_studio.logic.terms import ALWAYS, Condition, Constant, Expression, Term, Variable
from policy_studio.logic.value_object import identity_object, value_object
from policy_studio.logic.values import UNKNOWN, Type, Unknown, Value

DATE_PLACE: Final = "date"

# A format fixes what a policy means. A stored policy is read under the format that it was stored with.
FORMAT: Final = "2"
FORMATS: Final = ("1", FORMAT)

# Words, and the numbers of the places between them: (0, "is attributed to", 1).
Template: TypeAlias = tuple[str | int, ...]
# A "contradiction" rule fires only where something both must and must not. It is above and below nothing.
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

    key: str  # "a claim is payable", "the amount of a claim"
    argument_kinds: tuple[str, ...]  # kinds, or DATE_PLACE
    affirmed: Template
    denied: Template = ()
    type: Type | None = None
    noun: str = ""  # of a value: "amount"
    is_input: bool = False
    optional: bool = False  # it can be none
    declared: Unknown = UNKNOWN  # its declared range
    line: int = 0

    @property
    def blank(self) -> Unknown:
        """What is known of the value before anything is."""
        return Unknown(maybe_none=True) if self.optional else UNKNOWN


@identity_object
class Rule:
    number: int
    sentence: int  # the rows of one table share it
    predicate: str
    arguments: tuple[Variable | Constant, ...]
    outcome: bool | Expression
    condition: Condition
    further: tuple[Variable, ...]  # the variables that are not among the arguments
    origin: Origin
    mode: Mode = "plain"
    despite: tuple[int, ...] = ()
    first_match: bool = False  # a row that is below the rows before it
    row_line: int = 0
    implied: bool = False  # the Otherwise half of an `exactly when`

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.condition,) if isinstance(self.outcome, bool) else (self.condition, self.outcome)

    @property
    def unconditional(self) -> bool:
        return self.condition == ALWAYS and not self.further


@value_object
class Calendar:
    """Every day but these."""

    weekdays: frozenset[int]  # Monday is 0
    lists: tuple[str, ...]


@value_object
class Whether:
    condition: Condition


@value_object
class What:
    value: Expression


@value_object
class Which:
    variable: Variable
    condition: Condition


Query: TypeAlias = Whether | What | Which


def query_term(query: Query) -> Term:
    return query.value if isinstance(query, What) else query.condition


@value_object
class Question:
    text: str
    query: Query
    # What the policy does not mention, though the question does.
    new_predicates: tuple[Predicate, ...] = ()


@value_object
class Outcome:
    """What a `Decide` sentence asks of every record."""

    variables: tuple[Variable, ...]
    query: Whether | What
    origin: Origin
    among: Condition = ALWAYS  # in plain sentences, what picks the records: being a supplier


@value_object
class Guarantee:
    """For every choice of the variables, the claim must follow from the condition. It decides nothing."""

    variables: tuple[Variable, ...]
    condition: Condition
    claim: Condition
    exactly: bool
    origin: Origin
    restriction: Condition = ALWAYS  # in plain sentences, the subject's class, to which the converse is confined


@value_object
class Expectation:
    question: Question
    expected: Literal["True", "Unknown", "Conflict"]
    origin: Origin


@value_object
class Example:
    title: str
    line: int
    facts: tuple[Fact, ...]
    listed: tuple[tuple[str, str], ...]  # the records that it introduces, by kind and name
    now: datetime | None
    expectations: tuple[Expectation, ...]


@dataclass(frozen=True, slots=True)
class Rulebook:
    text: str
    plain: bool
    kinds: tuple[str, ...]
    predicates: Mapping[str, Predicate]
    rules: tuple[Rule, ...]  # rule n is rules[n - 1]
    facts: tuple[Fact, ...]
    names: Mapping[str, tuple[str, ...]]  # by kind, every record that it mentions outside examples
    fact_origins: Mapping[Fact, Origin] = field(default_factory=dict)
    closed_world: Origin | None = None
    closed_kinds: frozenset[str] = frozenset()  # `There are no other …`
    open_kinds: frozenset[str] = frozenset()  # `There may be other …`
    calendars: Mapping[str, Calendar] = field(default_factory=dict)
    days: Mapping[str, frozenset[Value]] = field(default_factory=dict)  # by list of days
    zone: str = "UTC"
    offsets: Mapping[str, str] = field(default_factory=dict)  # how the zone read each time in the text
    outcomes: tuple[Outcome, ...] = ()
    examples: tuple[Example, ...] = ()
    guarantees: tuple[Guarantee, ...] = ()
    format: str = FORMAT
