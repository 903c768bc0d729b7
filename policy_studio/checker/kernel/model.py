"""The parts of a certificate, as types: rules, evidence, steps and queries.

`reader.py` builds these from JSON. The rest of the kernel sees nothing else.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Final, Literal, NamedTuple, TypeAlias, assert_never

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.terms import (
    Atom,
    Binder,
    Condition,
    Constant,
    Expression,
    Pattern,
    Predicate,
    Variable,
)
from policy_studio.checker.kernel.values import Exact, Outcome

# An `otherwise` rule is a default. A presumption applies only where nothing else is proved. Contradiction rules are
# generated, to put both statements in conflict where something must and must not.
Mode: TypeAlias = Literal["plain", "otherwise", "presumption", "contradiction"]

DAY_LIST: Final = "list of days"  # This is the kind of a record that adds days, such as holidays, to a calendar.

# The policy


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A rule gives `predicate(arguments)` an outcome, if its condition holds for some choice of its existentials."""

    number: int
    sentence: int  # The rows of a table share a sentence. It is negative for a rule that was generated.
    line: int
    mode: Mode
    predicate: Predicate
    arguments: tuple[Variable | Constant, ...]
    outcome: bool | Expression
    condition: Condition
    existentials: tuple[Binder, ...]  # These variables are not among its arguments. JSON calls them "further".
    despite: frozenset[int]  # These are the numbers of the rules that it overrides.
    below_earlier_rows: bool


class Fact(NamedTuple):
    atom: Atom
    outcome: bool | Exact | None
    written: bool | str | None  # This is the outcome as JSON has it, by which the batch check groups equal facts.


class RecurringDay(NamedTuple):
    """In every year, those of some days of a month that fall on a weekday."""

    month: int
    first: int  # A negative day counts from the end of the month, whose last day is -1.
    last: int
    weekday: int | None  # None is any weekday.


@dataclass(frozen=True, slots=True)
class Rulebook:
    """What a policy's text was read as."""

    is_format_1: bool
    is_plain: bool  # It is in plain sentences, which have no declarations and no data files.
    has_closed_world: bool  # It says that whatever cannot be shown is false.
    open_kinds: frozenset[str]  # It says that there may be more records of these kinds than were given.
    names: Mapping[str, tuple[str, ...]]  # These are the records that it names, by kind.
    days: Mapping[str, frozenset[date]]  # These are the days that it puts in each list.
    recurring: Mapping[str, tuple[RecurringDay, ...]]  # These lists cover every year, and no record adds to them.
    predicates: tuple[Predicate, ...]
    facts: tuple[Fact, ...]
    rules: tuple[Rule, ...]


# The evidence


class Marks(NamedTuple):
    """What a record says of itself, besides its facts."""

    complete: frozenset[Predicate] = frozenset()  # In these relations, a pair that no fact speaks of is false.
    unreadable: frozenset[str] = frozenset()  # The spreadsheet's cells for these predicates could not be read.
    is_doubtful: bool = False  # It may not be a record of its own.
    disclosed: frozenset[str] | None = None  # Unless this is None, it withholds what it says of any other predicate.

    def withholds(self, predicate: Predicate) -> bool:
        return self.disclosed is not None and predicate.name not in self.disclosed


NO_MARKS: Final = Marks()


class Record(NamedTuple):
    """A record holds every fact of which it is the first argument. A list of days holds days instead."""

    kind: str
    name: str
    marks: Marks
    facts: tuple[Fact, ...]
    days: tuple[date, ...] = ()


class Constraint(NamedTuple):
    """The demand that a pattern, with a record put in its open place, has or may have an outcome."""

    pattern: Pattern
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Selection:
    """The claim that the records of a kind that meet all of the constraints are exactly the members."""

    kind: str
    where: frozenset[Constraint]
    members: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class KeyedSelection:
    """The claim that, for one key, the settled part of a site's condition fails for every record but the members."""

    kind: str
    site: tuple[int | str, int]  # This is a rule's number or a question's text, with the index of a binder in it.
    key: tuple[Json, ...]  # These are the values of the site's key terms, as they are written.
    members: tuple[str, ...]


# Steps. `steps.py` says when each kind is valid.


class StepCitations(NamedTuple):
    """What a step, or the conclusion, rests on."""

    steps: tuple[int, ...]
    witnesses: Mapping[str, tuple[str, ...]]  # Where no selection is at hand, a variable ranges over these, by kind.


@dataclass(frozen=True, slots=True)
class FactStep:
    """A fact states an outcome. JSON calls this kind "input"."""

    uses: StepCitations
    atom: Atom
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Application:
    """What the three kinds of step that apply a rule have in common."""

    uses: StepCitations
    atom: Atom
    outcome: Outcome
    rule: Rule
    bindings: Mapping[str, str]  # This gives a record for each of the rule's existentials.


class RuleStep(Application):
    """A rule makes a statement true or false."""


class ValueStep(Application):
    """A rule gives a value that is no aggregate."""


class MemberAccount(NamedTuple):
    """The records that an aggregate ranges over, in order, by the truth of its condition for each."""

    included: tuple[str, ...]
    excluded: tuple[str, ...]
    undecided: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AggregateStep(Application):
    """A rule gives an aggregate. JSON calls this kind "total"."""

    account: MemberAccount


@dataclass(frozen=True, slots=True)
class DefaultEntry:
    """A statement with the default that it is to get: an `otherwise` rule, or the closed world if `rule` is None."""

    atom: Atom
    rule: Rule | None
    bindings: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class UnfoundedSetStep:
    """Every statement of a set gets its default. JSON calls this kind "closing"."""

    uses: StepCitations
    defaults: tuple[DefaultEntry, ...]
    is_circular: bool  # The defaults are assumed while the rules against them are tried.
    through: frozenset[Atom]  # These values are computed afresh under that assumption.


@dataclass(frozen=True, slots=True)
class Denial:
    """A pattern that is false, by this default, of every record but the exceptions."""

    pattern: Pattern
    rule: Rule | None
    exceptions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class UniversalNegationStep:
    """Patterns are false of all records but some. JSON writes this kind as a "closing" whose entries have "except"."""

    uses: StepCitations
    denials: tuple[Denial, ...]


@dataclass(frozen=True, slots=True)
class Claim:
    """An atom with its final outcome, which is a clash if it is in conflict."""

    atom: Atom
    outcome: Outcome
    is_contested: bool


class Ranked(NamedTuple):
    """An entry in a reading's order of defaults."""

    position: int  # This is the statement's position among the claims.
    rule_number: int | None  # None stands for the closed world.


@dataclass(frozen=True, slots=True)
class Reading:
    """One well-founded model of the claimed atoms, in which some of them may be set aside as unknown."""

    steps: tuple[int, ...]  # These prove all that holds in it.
    order: tuple[Ranked, ...]  # This shows that no further default follows.


@dataclass(frozen=True, slots=True)
class CompletionStep:
    """Nothing more follows about some atoms. JSON calls this kind "settled"."""

    uses: StepCitations
    claims: tuple[Claim, ...]
    rounds: tuple[tuple[Reading, ...], ...]

    @property
    def has_one_reading(self) -> bool:
        return len(self.rounds) == 1 and len(self.rounds[0]) == 1


Step: TypeAlias = (
    FactStep | RuleStep | ValueStep | AggregateStep | UnfoundedSetStep | UniversalNegationStep | CompletionStep
)


def predicates_of_step(step: Step) -> list[Predicate]:
    """Return the predicates of which the step shows something."""
    match step:
        case FactStep() | Application():
            return [step.atom.predicate]
        case UnfoundedSetStep():
            return [default.atom.predicate for default in step.defaults]
        case UniversalNegationStep():
            return [denial.pattern.predicate for denial in step.denials]
        case CompletionStep():
            return [claim.atom.predicate for claim in step.claims]
        case _:
            assert_never(step)


# Queries


@dataclass(frozen=True, slots=True)
class Whether:
    condition: Condition


@dataclass(frozen=True, slots=True)
class What:
    expression: Expression


@dataclass(frozen=True, slots=True)
class Which:
    variable: Binder
    condition: Condition


Query: TypeAlias = Whether | What | Which
