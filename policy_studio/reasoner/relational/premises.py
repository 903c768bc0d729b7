"""What the joins of one stratum read: relations, and which records pass a test."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple

from policy_studio.logic.terms import Condition
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.clauses import Link
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.relations import Derived, Reference, Relation
from policy_studio.reasoner.semantics.truth import CLOSED, TRUE

_PASSING: Final = {False: bytes([0, 1, 0]).ljust(256), True: bytes([1, 1, 0]).ljust(256)}


class Unjoinable(Exception):
    """The general reasoner must take this stratum."""


class Joined(NamedTuple):
    true: Derived
    possible: Derived | None  # None where nothing denies the rest
    denial: int  # what is known of the rest: FALSE, CLOSED or nothing

    def listing(self) -> Derived:
        listed = self.true if self.possible is None else self.possible
        listed.default = None if self.possible is None else False
        return listed

    def vector(self) -> bytes:
        """For a predicate about one record: what is known of each."""
        if self.possible is None:
            return bytes([TRUE if true else 0 for true in self.true.groups])
        pairs = zip(self.true.groups, self.possible.groups, strict=True)
        return bytes([TRUE if true else 0 if possible else self.denial for true, possible in pairs])

    def known(self, names: tuple[Any, ...]) -> int:
        if names in self.true:
            return TRUE
        exists = all(name in table for table, name in zip(self.true.tables, names, strict=True))
        # `Otherwise` speaks only of records that exist.
        denied = self.possible is not None and (exists or self.denial == CLOSED) and names not in self.possible
        return self.denial if denied else 0


class Premises:
    def __init__(self, facts: Facts, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined]) -> None:
        self._facts, self._columns_of = facts, columns
        self.lower = lower
        self.found: dict[str, Derived] = {}  # the stratum's own, so far
        self.first: dict[str, Derived] = {}  # what followed without recursion
        self.hopeful = False  # whether a condition that is undecided passes
        self.met_undecided = False
        self._inputs: dict[str, tuple[Relation, bool]] = {}
        self.truths: dict[int, bytes] = {}  # of each record, by the id of a test about one

    def columns(self, kind: str) -> Columns:
        """Records that were not given, or that may not exist, could support anything."""
        facts, columns = self._facts, self._columns_of(kind)
        if columns is None or not facts.complete(kind) or any(other == kind for other, _ in facts.doubtful):
            raise Unjoinable
        return columns

    def mask(self, kind: str, test: Condition) -> bytes:
        """The test goes by columns, unless its truths are already here."""
        if id(test) not in self.truths:
            self.truths[id(test)] = self.columns(kind).truths(test)
        return self.passing(self.truths[id(test)])

    def passing(self, truths: bytes) -> bytes:
        self.met_undecided |= 0 in truths
        return truths.translate(_PASSING[self.hopeful])

    def relation(self, link: Link) -> Relation:
        if link.predicate in self.found:
            return (self.first if link.first_only else self.found)[link.predicate]
        if lower := self.lower.get(link.predicate):
            if lower.possible is None:
                return self._open(lower.true)
            self.met_undecided |= len(lower.possible) > len(lower.true)
            return lower.possible if self.hopeful else lower.true
        if link.predicate not in self._inputs:
            is_field = self._facts.plan.predicates[link.predicate].type is not None
            self._inputs[link.predicate] = self._reference(link) if is_field else self._stated(link)
        relation, any_unknown = self._inputs[link.predicate]
        return self._open(relation) if any_unknown else relation

    def _open(self, known: Relation) -> Relation:
        """Any other tuple may hold too."""
        if self.hopeful:
            raise Unjoinable
        self.met_undecided = True
        return known

    def is_decided(self, predicate: str) -> bool:
        """Whether facts either affirm or deny every statement of this declared relation."""
        in_conflict = any(len(outcomes) > 1 for outcomes in self._facts.by_predicate[predicate].values())
        return not in_conflict and not self._facts.unsettled(predicate)

    def _stated(self, link: Link) -> tuple[Relation, bool]:
        """What facts affirm of a declared relation; and whether anything else is unknown."""
        relation = Derived([self.columns(variable.kind).table for variable in link.variables])
        affirmed = [
            names for names, outcomes in self._facts.by_predicate[link.predicate].items() if outcomes == (True,)
        ]
        rows: list[list[Any]] = [
            [table.rows.get(names[place]) for names in affirmed]  # type: ignore[arg-type]
            for place, table in enumerate(relation.tables)
        ]
        if any(None in column for column in rows):
            raise Unjoinable
        relation.add(rows)
        return relation, not self.is_decided(link.predicate)

    def _reference(self, link: Link) -> tuple[Relation, bool]:
        """A field that names a record, as pairs; and whether it is unknown for any."""
        subjects, targets = (self.columns(variable.kind) for variable in link.variables)
        names: Any = subjects.vector(link.predicate)
        tables, rows = [subjects.table, targets.table], targets.table.rows
        try:
            return Reference(tables, list(map(rows.__getitem__, names)), b"\1" * len(names)), False
        except KeyError:
            found = [rows.get(name, -1) if isinstance(name, str) else -1 for name in names]
        sorts = {type(name) for name, row in zip(names, found, strict=True) if row < 0}
        if sorts - {Unknown, type(None)}:
            raise Unjoinable
        return Reference(tables, found, bytes([row >= 0 for row in found])), Unknown in sorts
