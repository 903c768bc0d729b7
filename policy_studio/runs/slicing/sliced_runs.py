"""Small runs that give some of a large run's decisions, once a few of its cells have been changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Question
from policy_studio.logic.terms import DATE_KIND
from policy_studio.runs.answering import WholeRunSelections
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.run import BaseRun
from policy_studio.runs.slicing.cells import CellIndex, changed_atoms
from policy_studio.runs.slicing.narrowing import TooWide
from policy_studio.runs.slicing.slices import Slicer, Subjects

RunT = TypeVar("RunT", bound=BaseRun[Any])


class SlicedRun(NamedTuple, Generic[RunT]):
    """A run over some of the records. Only the decisions that it `covers` are those of the whole run."""

    run: RunT
    decisions: Mapping[int, Subjects]  # The keys are positions among the policy's outcomes.

    def covers(self, outcome: int, names: tuple[str, ...]) -> bool:
        subjects = self.decisions.get(outcome)
        return subjects is not None and all(name in allowed for name, allowed in zip(names, subjects, strict=True))


class ChangedRun(Generic[RunT]):
    """A run that is an indexed one but for some cells."""

    def __init__(self, index: CellIndex, run: RunT, atoms: set[Atom]) -> None:
        self.run, self.atoms = run, atoms
        self._index = index

    def affected(self) -> SlicedRun[RunT] | None:
        """Return a run that makes every decision that the changes could alter, or None if they reach too far."""
        try:
            return self.sliced(self._slicer().affected())
        except TooWide:
            return None

    def sliced(self, decisions: Mapping[int, Subjects]) -> SlicedRun[RunT] | None:
        """Return a run that makes these decisions, or None if they need too many records."""
        run, outcomes = self.run, self.run.policy.read.book.outcomes
        try:
            evidence = self._slicer().evidence_for((outcomes[at], subjects) for at, subjects in decisions.items())
        except TooWide:
            return None
        undecided = {kind: set(records) for kind, records in evidence.records.items()}
        for at, subjects in decisions.items():
            for variable, names in zip(outcomes[at].variables, subjects, strict=True):
                undecided.get(variable.kind, set()).difference_update(names)
        for kind, names in undecided.items():
            names.update(name for name in evidence.records[kind] if name in run.undecided.get(kind, ()))
        return SlicedRun(run.with_data(replace(run.data, evidence=evidence), undecided), decisions)

    def proving(self, outcome: int, names: Sequence[str], question: Question) -> RunT:
        """Return a run in which to prove one decision. Its proof is the whole run's, but it may have few records.

        That takes keyed selections, since an input selection would list a slice's records as all that there are.
        """
        is_large = self.run.session.model.relational is not None
        has_records_alone = DATE_KIND not in (it.kind for it in self.run.session.book.outcomes[outcome].variables)
        sliced = self.sliced({outcome: [{name} for name in names]}) if is_large and has_records_alone else None
        if sliced is None or not (selections := WholeRunSelections(sliced.run.session)).selections_for(question):
            return self.run
        sliced.run.checked = CheckedRun(sliced.run.session, selections.selections_for)
        return sliced.run

    def _slicer(self) -> Slicer:
        return Slicer(self._index, self.run.session.model.facts, self.atoms)


class IndexedRun(Generic[RunT]):
    """A run that is kept between what-ifs, with the indexes by which they are followed."""

    def __init__(self, run: RunT) -> None:
        self.run = run
        self._index = CellIndex(run.session.model.facts)

    def changed_to(self, other: RunT) -> ChangedRun[RunT] | None:
        """Return the other run as a change of this one, or None if it differs in more than its records' cells.

        Plain sentences have no declared inputs to follow, so there it is always None.
        """
        run = self.run
        is_alike = (run.policy, run.session.now, run.undecided) == (other.policy, other.session.now, other.undecided)
        if not is_alike or run.policy.read.book.plain:
            return None
        atoms = changed_atoms(run.data.evidence, other.data.evidence)
        return None if atoms is None else ChangedRun(self._index, other, atoms)
