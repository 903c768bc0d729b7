"""Cutting a certificate down to the evidence that its check reads.

Nothing here needs trust. The result is a certificate like any other, and is checked like any other.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from policy_studio.checker.kernel.certificate import check
from policy_studio.checker.kernel.errors import Json, Rejected
from policy_studio.checker.kernel.evidence import Evidence, subject_of
from policy_studio.checker.kernel.keyed_selections import identity_of
from policy_studio.checker.kernel.model import DAY_LIST, Constraint, KeyedSelection, Marks, Selection
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.values import Value

RecordId: TypeAlias = tuple[str, Value]  # This is a record's kind and its name.


@dataclass(frozen=True, slots=True)
class NeededEvidence:
    """The part of a certificate's evidence that its steps and its answer rest on."""

    cells: dict[RecordId, set[str]]  # These are the predicates that are read of each record, if any are.
    selections: list[Json]


def withhold(certificate: Json, subjects: Iterable[RecordId]) -> Json:
    """Return the certificate with its subjects' records whole, and of all other evidence only what it needs.

    Raise Rejected if it does not pass. One of format 1 can withhold nothing, and is returned as it is.
    """
    if certificate["format"] == "1":
        return certificate
    return cut_down(certificate, subjects, needed_evidence(certificate))


def needed_evidence(certificate: Json) -> NeededEvidence:
    """Check the certificate, and return what the check read. Raise Rejected if it does not pass."""
    noted: list[_NotingEvidence] = []

    def noting(policy: Policy, given: Iterable[str], complete: Iterable[str], *, whole: bool) -> Evidence:
        noted.append(_NotingEvidence(policy, given, complete, whole=whole))
        return noted[-1]

    if problem := check(certificate, noting).problem:
        raise Rejected(problem)
    (evidence,) = noted
    pairs = zip(certificate["evidence"]["selections"], evidence.selections, strict=True)
    return NeededEvidence(evidence.cells, [written for written, selection in pairs if evidence.has_used(selection)])


def cut_down(certificate: Json, subjects: Iterable[RecordId], needed: NeededEvidence) -> Json:
    """Return the certificate with only its subjects' records and the needed evidence.

    It must have passed its check. If anything is cut, it is checked again.
    """
    whole, records = set(subjects), []
    for record in certificate["evidence"]["records"]:
        identity = record["kind"], record["name"]
        if identity in whole or (identity in needed.cells and record["kind"] == DAY_LIST):
            records.append(record)
        elif identity in needed.cells:
            records.append(partial_record(record, needed.cells[identity]))
    cut = certificate | {"evidence": certificate["evidence"] | {"records": records, "selections": needed.selections}}
    if cut["evidence"] != certificate["evidence"] and (problem := check(cut).problem):
        raise Rejected(problem)
    return cut


def partial_record(record: Json, disclosed: Collection[str]) -> Json:
    """Return a record, as a certificate writes it, that speaks of these predicates and withholds all others."""
    partial = {key: value for key, value in record.items() if key not in ("complete", "unreadable", "facts")}
    for mark in ("complete", "unreadable"):
        if predicates := [predicate for predicate in record.get(mark, ()) if predicate in disclosed]:
            partial[mark] = predicates
    facts = [fact for fact in record["facts"] if fact["statement"][0] in disclosed]
    return partial | {"disclosed": sorted(disclosed), "facts": facts}


class _NotingEvidence(Evidence):
    """Evidence that notes each record, cell and selection that a step or the answer asks for."""

    def __init__(self, policy: Policy, given: Iterable[str], complete: Iterable[str], *, whole: bool) -> None:
        super().__init__(policy, given, complete, whole=whole)
        self.cells: dict[RecordId, set[str]] = {}
        self.selections: list[Selection | KeyedSelection] = []
        self._used: set[tuple[str, frozenset[Constraint]]] = set()

    def add_selection(self, selection: Selection | KeyedSelection) -> None:
        super().add_selection(selection)
        self.selections.append(selection)
        # A selection is compared with whatever records are shown, but needs none of them. All come before the steps.
        self.cells.clear()
        self._used.clear()

    def has_used(self, selection: Selection | KeyedSelection) -> bool:
        if isinstance(selection, KeyedSelection):
            return identity_of(selection.site, selection.key) in self.keyed.used
        return (selection.kind, selection.where) in self._used

    def selected(self, kind: str, where: frozenset[Constraint]) -> Collection[str] | None:
        members = super().selected(kind, where)
        if members is not None and (kind, where) not in self._used:
            self._used.add((kind, where))
            for pattern, _ in where:
                if pattern.arguments[0] is not None:  # One record holds the facts by which the members are picked.
                    self._marks_of(pattern)
        return members

    def _is_at_hand(self, kind: str, name: Value) -> bool:
        self.cells.setdefault((kind, name), set())
        return super()._is_at_hand(kind, name)

    def _marks_of(self, atom: Atom) -> Marks:
        if (subject := subject_of(atom)) is not None:
            self.cells.setdefault(subject, set()).add(atom.predicate.name)
        return super()._marks_of(atom)
