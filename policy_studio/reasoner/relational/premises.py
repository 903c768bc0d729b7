"""What the joins of one stratum read: relations, and which records pass a test."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple

from policy_studio.logic.terms import Condition
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.clauses import Link
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.relations import DerivedRelation, ReferenceRelation, Relation
from policy_studio.reasoner.relational.vectors import by_row
from policy_studio.reasoner.semantics.truth import CLOSED, TRUE, UNDECIDED

# These translate the truths UNDECIDED, HOLDS and FAILS into a mask.
_HOLDING: Final = bytes([0, 1, 0]).ljust(256)
_NOT_FAILING: Final = bytes([1, 1, 0]).ljust(256)


class Unjoinable(Exception):
    """The stratum cannot be solved by joins, and must be solved an atom at a time."""


class Joined(NamedTuple):
    """What joins found of one predicate: the tuples that are true, and those that may be."""

    true: DerivedRelation
    possible: DerivedRelation | None  # It is None where nothing denies the rest.
    denial: int  # This is what is known of the rest: FALSE, CLOSED or no bits.

    def grounding(self) -> DerivedRelation:
        """Return the tuples as a grounding, for strata that are solved an atom at a time."""
        listed = self.true if self.possible is None else self.possible
        listed.default = None if self.possible is None else False
        return listed

    def vector(self) -> bytes:
        """Return the bits for each row, where the predicate is about one record."""
        if self.possible is None:
            return bytes([TRUE if true else 0 for true in self.true.groups])
        unless_true = [0 if possible else self.denial for possible in self.possible.groups]
        return bytes([TRUE if true else bits for true, bits in zip(self.true.groups, unless_true, strict=True)])

    def known(self, names: tuple[Any, ...]) -> int:
        """Return the bits of the statement about these records."""
        if names in self.true:
            return TRUE
        exists = all(name in table for table, name in zip(self.true.tables, names, strict=True))
        # `Otherwise` speaks only of records that exist.
        denied = self.possible is not None and (exists or self.denial == CLOSED) and names not in self.possible
        return self.denial if denied else 0


class JoinInputs:
    """The relations and the masks that one stratum's joins read. Any method may raise Unjoinable."""

    def __init__(self, facts: Facts, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined]) -> None:
        self._facts = facts
        self._columns_of = columns
        self.lower = lower
        self.found: dict[str, DerivedRelation] = {}  # These are the stratum's own relations, so far.
        self.first: dict[str, DerivedRelation] = {}  # These followed without recursion.
        self.undecided_passes = False  # It is set while finding what may be true.
        self.met_undecided = False
        self._declared: dict[str, tuple[Relation, bool]] = {}
        self.truths: dict[int, bytes] = {}  # By the id of a test about one record, it has each row's truth.

    def columns(self, kind: str) -> Columns:
        """Return the kind's columns.

        The kind must be complete and have no doubtful record, since a record that was not given or may not exist could
        support anything.
        """
        facts, columns = self._facts, self._columns_of(kind)
        if columns is None or not facts.complete(kind) or any(other == kind for other, _ in facts.doubtful):
            raise Unjoinable
        return columns

    def mask(self, kind: str, test: Condition) -> bytes:
        """Return which rows pass a test about one record. The test must go by columns, or be in `truths` already."""
        if id(test) not in self.truths:
            self.truths[id(test)] = self.columns(kind).truths(test)
        return self.passing(self.truths[id(test)])

    def passing(self, truths: bytes) -> bytes:
        """Return a mask of the truths that pass."""
        self.met_undecided |= UNDECIDED in truths
        return truths.translate(_NOT_FAILING if self.undecided_passes else _HOLDING)

    def relation(self, link: Link) -> Relation:
        """Return the tuples that meet the link."""
        if link.predicate in self.found:
            return (self.first if link.first_only else self.found)[link.predicate]
        if lower := self.lower.get(link.predicate):
            if lower.possible is None:
                return self._open(lower.true)
            self.met_undecided |= len(lower.possible) > len(lower.true)
            return lower.possible if self.undecided_passes else lower.true
        if link.predicate not in self._declared:
            is_field = self._facts.plan.predicates[link.predicate].type is not None
            self._declared[link.predicate] = self._reference(link) if is_field else self._stated(link)
        relation, any_unknown = self._declared[link.predicate]
        return self._open(relation) if any_unknown else relation

    def _open(self, known: Relation) -> Relation:
        """Return a relation of which any other tuple may hold too. It cannot tell what may be true."""
        if self.undecided_passes:
            raise Unjoinable
        self.met_undecided = True
        return known

    def is_decided(self, predicate: str) -> bool:
        """Return True if facts either affirm or deny every statement of this declared relation."""
        in_conflict = any(len(outcomes) > 1 for outcomes in self._facts.by_predicate[predicate].values())
        return not in_conflict and not self._facts.unsettled(predicate)

    def _stated(self, link: Link) -> tuple[Relation, bool]:
        """Return what facts affirm of a declared relation, and whether anything else is unknown."""
        relation = DerivedRelation([self.columns(variable.kind).table for variable in link.variables])
        affirmed = [
            names for names, outcomes in self._facts.by_predicate[link.predicate].items() if outcomes == (True,)
        ]
        rows: list[list[Any]] = [
            [table.rows.get(names[position]) for names in affirmed]  # type: ignore[arg-type]
            for position, table in enumerate(relation.tables)
        ]
        if any(None in column for column in rows):
            raise Unjoinable
        relation.add(rows)
        return relation, not self.is_decided(link.predicate)

    def _reference(self, link: Link) -> tuple[Relation, bool]:
        """Return a field that names a record as pairs, and whether it is unknown for any subject."""
        subjects, targets = (self.columns(variable.kind) for variable in link.variables)
        names: Any = by_row(subjects.evaluator.column(link.predicate), len(subjects.table))
        tables, rows = [subjects.table, targets.table], targets.table.rows
        try:
            return ReferenceRelation(tables, list(map(rows.__getitem__, names)), b"\1" * len(names)), False
        except KeyError:
            found = [rows.get(name, -1) if isinstance(name, str) else -1 for name in names]
        sorts = {type(name) for name, row in zip(names, found, strict=True) if row < 0}
        if sorts - {Unknown, type(None)}:
            raise Unjoinable
        return ReferenceRelation(tables, found, bytes([row >= 0 for row in found])), Unknown in sorts
