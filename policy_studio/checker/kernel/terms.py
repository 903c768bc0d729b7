"""Predicates, atoms, and the conditions and expressions of which rules and queries are made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, TypeAlias, assert_never

from policy_studio.checker.kernel.truth import Known
from policy_studio.checker.kernel.values import Exact, Unknown, Value

Sort: TypeAlias = Literal["yes/no", "number", "date", "time", "text", "record"]
Unit: TypeAlias = Literal["minute", "hour", "day", "week", "month", "year"]
Comparator: TypeAlias = Literal[
    "=", "<", "<=", ">", ">=", "between", "one of", "has", "contains", "starts with", "ends with", "includes"
]
Aggregator: TypeAlias = Literal["total", "number", "highest", "lowest", "average", "different"]

DATE: Final = "date"  # This is the kind of an argument that is a day and no record.

# Predicates and atoms


@dataclass(frozen=True, slots=True, eq=False)
class Predicate:
    """Something that can be said of records: yes or no, or a value. There is one object for each name."""

    name: str
    argument_kinds: tuple[str, ...]
    sort: Sort
    value_kind: str | None  # If its value is a record, this is the record's kind.
    is_input: bool
    is_optional: bool  # Its value can be none.
    declared_range: Unknown
    blank: Known  # This is what is known of one of its atoms when nothing is.

    def __str__(self) -> str:
        return self.name

    @property
    def is_statement(self) -> bool:
        return self.sort == "yes/no"


class Atom(NamedTuple):
    """A predicate with its arguments, which are names of records or dates."""

    predicate: Predicate
    arguments: tuple[Value, ...]


# A pattern is an atom with None for one argument, which is called open and stands for a record.
Pattern: TypeAlias = Atom


def opened_at(atom: Atom, position: int) -> Pattern:
    """Return the pattern that leaves this argument of the atom open."""
    return Atom(atom.predicate, (*atom.arguments[:position], None, *atom.arguments[position + 1 :]))


def filled_with(pattern: Pattern, name: str) -> Atom:
    """Return the atom that has this record in the pattern's open place."""
    return Atom(pattern.predicate, tuple(name if argument is None else argument for argument in pattern.arguments))


def open_kind(pattern: Pattern) -> str:
    """Return the kind of record that the pattern's open place takes."""
    return pattern.predicate.argument_kinds[pattern.arguments.index(None)]


# Terms


class Binder(NamedTuple):
    """A variable that ranges over the records of a kind or, if its kind is DATE, over the days of a range."""

    name: str
    kind: str


@dataclass(frozen=True, slots=True, eq=False)
class Calendar:
    """The days that count, such as business days: all but those on these weekdays and those in these lists."""

    name: str
    weekdays: frozenset[int]
    lists: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    value: Exact | None
    sort: Sort | None  # None has no sort.
    written: str  # This tells apart two times that are the same instant.


@dataclass(frozen=True, slots=True)
class Read:
    """The value of an atom."""

    predicate: Predicate
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Clock:
    """The as-of time, or its date."""

    date_only: bool


@dataclass(frozen=True, slots=True)
class Operation:
    """One of `arithmetic.OPERATIONS`."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Shift:
    """The date or time that is so many units, or so many days of a calendar, after or before another."""

    unit: Unit | Calendar
    backwards: bool
    amount: Expression
    start: Expression


@dataclass(frozen=True, slots=True)
class Measure:
    """The number of units from one date or time to another."""

    unit: Unit
    start: Expression
    end: Expression


@dataclass(frozen=True, slots=True)
class Aggregate:
    """What the amounts come to, such as their total, over the choices for which a condition holds."""

    operator: Aggregator
    member: Binder
    condition: Condition
    amount: Expression


@dataclass(frozen=True, slots=True)
class Holds:
    """The condition that a statement is true."""

    predicate: Predicate
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Given:
    """The condition that a fact gives an input an outcome other than none. No rule has a say in it."""

    predicate: Predicate
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition


@dataclass(frozen=True, slots=True)
class AtLeast:
    """The condition that so many of the parts hold. It is "or" with a count of one, and "and" with a count of all."""

    count: int
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Some:
    """The condition that another holds for some record."""

    variable: Binder
    condition: Condition


@dataclass(frozen=True, slots=True)
class Comparison:
    operator: Comparator
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class InCalendar:
    """The condition that a day counts in a calendar."""

    calendar: Calendar
    day: Expression


Expression: TypeAlias = Variable | Constant | Read | Clock | Operation | Shift | Measure | Aggregate
Condition: TypeAlias = Holds | Given | Not | AtLeast | Some | Comparison | InCalendar
Term: TypeAlias = Expression | Condition

ALWAYS: Final = AtLeast(0, ())


def subterms(term: Term) -> list[Term]:
    """Return the term and every term within it."""
    found = [term]
    for each in found:  # The list grows as it is walked.
        found += children(each)
    return found


def children(term: Term) -> tuple[Term, ...]:
    """Return the terms directly within this one, in the order in which JSON writes them."""
    match term:
        case Variable() | Constant() | Clock():
            return ()
        case Read() | Holds() | Given():
            return term.arguments
        case Operation() | Comparison():
            return term.operands
        case AtLeast():
            return term.parts
        case Not() | Some():
            return (term.condition,)
        case Shift():
            return term.amount, term.start
        case Measure():
            return term.start, term.end
        case Aggregate():
            return term.condition, term.amount
        case InCalendar():
            return (term.day,)
        case _:
            assert_never(term)


def free_variables(term: Term) -> set[str]:
    """Return the names of the term's variables, but for those that a binder within it binds."""
    if isinstance(term, Variable):
        return {term.name}
    free = {name for child in children(term) for name in free_variables(child)}
    if isinstance(term, Some):
        free.discard(term.variable.name)
    elif isinstance(term, Aggregate):
        free.discard(term.member.name)
    return free


def predicates_read(term: Term) -> set[Predicate]:
    """Return the predicates that the term reads, at any depth."""
    return {each.predicate for each in subterms(term) if isinstance(each, Read | Holds)}


def range_of(variable: Binder, condition: Condition) -> tuple[Expression, Expression]:
    """Return the first and last day over which a date ranges. The condition's first conjunct must give them."""
    match next(conjuncts(condition), None):
        case Comparison("between", (Variable(variable.name), first, last)):
            if variable.name not in free_variables(first) | free_variables(last):
                return first, last
    raise ValueError(f"the date “{variable.name}” has no range")


def conjuncts(condition: Condition) -> Iterator[Condition]:
    """Yield the parts that "and" joins at the top of a condition. If one of them fails, so does the whole."""
    if isinstance(condition, AtLeast) and condition.count == len(condition.parts):
        for part in condition.parts:
            yield from conjuncts(part)
    else:
        yield condition
