"""Evidence: the records that a run is given, each with its facts and where they were read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias

from policy_studio.logic.values import Value

if TYPE_CHECKING:
    from policy_studio.logic.rules import Predicate

# The one kind of a policy of plain sentences.
THING: Final = "thing"
# A list of days, such as bank holidays, is held as a record of this kind. Its facts are its days.
DAY_LIST: Final = "list of days"

# A predicate with its arguments: one statement, or one value.
Atom: TypeAlias = tuple[str, tuple[Value, ...]]


class Source(NamedTuple):
    file: str  # empty for the policy itself; for "typed", the actor
    unit: str  # "row", "line" or "typed"
    number: int

    def __str__(self) -> str:
        if self.unit == "typed":
            return f"typed by {self.file}"
        return f"{self.file or 'the policy'}, {self.unit} {self.number}"


class Fact(NamedTuple):
    predicate: str
    arguments: tuple[Value, ...]
    outcome: Value  # True or False for a yes/no predicate; None is an optional field's none
    source: Source


def names_in(fact: Fact, predicate: Predicate | None) -> Iterator[tuple[str, str]]:
    """The records that a fact mentions, by kind and name. Plain facts may use a predicate that the policy lacks."""
    places = predicate.argument_kinds if predicate else (THING,) * len(fact.arguments)
    yield from ((kind, name) for kind, name in zip(places, fact.arguments, strict=True) if isinstance(name, str))
    if predicate and predicate.type and predicate.type.base == "record" and isinstance(fact.outcome, str):
        yield predicate.type.unit, fact.outcome


@dataclass(frozen=True, slots=True)
class Record:
    """A record with every fact of which it is the subject. A blank field has no fact."""

    kind: str
    name: str
    facts: tuple[Fact, ...] = ()
    source: Source | None = None  # None for a record that is only referred to
    complete: frozenset[str] = frozenset()  # relations for which the pairs not listed are false
    unreadable: frozenset[str] = frozenset()  # predicates whose atom could not be read
    refused: bool = False  # it gets no decision
    doubtful: bool = False  # it may not be a record of its own, as when two rows share an id


@dataclass(frozen=True, slots=True)
class Evidence:
    """Unless it is a page, a kind that has records here has one for every name that the policy or any fact mentions."""

    records: Mapping[str, Mapping[str, Record]] = field(default_factory=dict)  # by kind, then name
    complete: frozenset[str] = frozenset()  # kinds that have no further records
    is_page: bool = False  # it is some of a run's records, so nothing may range over them


class Constraint(NamedTuple):
    """An input atom of the selected record has, or may have, this outcome."""

    predicate: str
    arguments: tuple[Value, ...]  # None stands for the selected record
    outcome: Value


class Selection(NamedTuple):
    """A premise: the records of this kind that meet, or may meet, the constraints are exactly these."""

    kind: str
    where: tuple[Constraint, ...]
    members: tuple[str, ...]
