"""Evidence: the records that a run is given, each with its facts and where they were read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol, TypeAlias

from policy_studio.logic.values import Type, Value

# A policy of plain sentences has only this kind.
THING: Final = "thing"
# A list of days, such as bank holidays, is held as a record of this kind. Its facts are its days.
DAY_LIST: Final = "list of days"

# A ground atom is a predicate's key with its arguments. It stands for one statement, or for one value.
Atom: TypeAlias = tuple[str, tuple[Value, ...]]


class Source(NamedTuple):
    """Where a fact or a record was read."""

    file: str  # It is empty for the policy itself, and names the actor for a typed fact.
    unit: str  # This is "row", "line" or "typed".
    number: int

    def __str__(self) -> str:
        if self.unit == "typed":
            return f"typed by {self.file}"
        return f"{self.file or 'the policy'}, {self.unit} {self.number}"


class Fact(NamedTuple):
    """The outcome that the policy or the evidence states for one atom."""

    predicate: str
    arguments: tuple[Value, ...]
    outcome: Value  # A yes/no predicate has True or False. None is an optional field's none.
    source: Source


class Signature(Protocol):
    """The types of a predicate's arguments and of its value, as `rules.Predicate` has them."""

    @property
    def argument_kinds(self) -> tuple[str, ...]: ...

    @property
    def type(self) -> Type | None: ...


def names_in(fact: Fact, predicate: Signature | None) -> Iterator[tuple[str, str]]:
    """Yield the kind and name of each record that a fact mentions.

    The predicate is None for a plain fact that says what the policy never does.
    """
    kinds = predicate.argument_kinds if predicate else (THING,) * len(fact.arguments)
    yield from ((kind, name) for kind, name in zip(kinds, fact.arguments, strict=True) if isinstance(name, str))
    if predicate and predicate.type and predicate.type.base == "record" and isinstance(fact.outcome, str):
        yield predicate.type.unit, fact.outcome


@dataclass(frozen=True, slots=True)
class Record:
    """A record with every fact of which it is the subject. A blank field has no fact."""

    kind: str
    name: str
    facts: tuple[Fact, ...] = ()
    source: Source | None = None  # It is None for a record that is only referred to.
    complete: frozenset[str] = frozenset()  # In these relations, a pair that is not listed is false.
    unreadable: frozenset[str] = frozenset()  # The cells for these predicates could not be read.
    refused: bool = False  # It gets no decision.
    doubtful: bool = False  # It may not be a record of its own, as when two rows share an id.


@dataclass(frozen=True, slots=True)
class Evidence:
    """The records of a run.

    Unless it is a partition, a kind that has records here has one for every name that the policy or any fact mentions.
    """

    records: Mapping[str, Mapping[str, Record]] = field(default_factory=dict)  # The keys are kind, then name.
    complete: frozenset[str] = frozenset()  # These kinds have no other records.
    is_partition: bool = False  # It is only a partition of a run's records, so nothing may range over them.


class Constraint(NamedTuple):
    """An input atom of the selected record has, or may have, this outcome."""

    predicate: str
    arguments: tuple[Value, ...]  # None stands for the selected record.
    outcome: Value


class Selection(NamedTuple):
    """A premise: the records of this kind that meet, or may meet, the constraints are exactly these."""

    kind: str
    where: tuple[Constraint, ...]
    members: tuple[str, ...]


# A site is one variable that ranges over records. Its name is its rule's number or its question, and its index there.
SiteName: TypeAlias = tuple[int | str, int]


class KeyedSelection(NamedTuple):
    """A premise: for this key, the site's condition fails for every record but these."""

    kind: str
    site: SiteName
    key_text: str  # This is the JSON of the values that the site's key terms have.
    members: tuple[str, ...]
    is_lost: bool = False  # It was erased, so any record may be a member, and no proof can cite it.


AnySelection: TypeAlias = Selection | KeyedSelection
