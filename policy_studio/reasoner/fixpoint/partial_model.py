"""What the solver of one stratum may ask of the model that is being built."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from policy_studio.logic.records import Atom
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.fixpoint.contests import Need


class AtomResult(NamedTuple):
    """How an atom ends up in the model."""

    known: Any  # This is the atom as a premise, so a conflict reads as unknown.
    applied: Collection[int]  # These are the numbers of the rules that apply.
    in_conflict: bool


class PartialModel(Context):
    """A model in which the strata below the one being solved are finished. `reasoner/model.py` implements it."""

    @abstractmethod
    def known(self, atom: Atom) -> Any:
        """Return what is known of the atom as a premise for higher strata."""

    @abstractmethod
    def awaits(self, need: Need) -> bool:
        """Return True if a missing fact could meet the need, which is of a finished stratum."""

    @abstractmethod
    def include(self, atom: Atom) -> None:
        """Have an atom of a recursive stratum judged in every reading, if it is new."""

    @abstractmethod
    def results(self, atoms: Sequence[Atom]) -> list[AtomResult]:
        """Return how these atoms of one stratum end up when they are solved one at a time."""
