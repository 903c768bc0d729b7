"""Check whether every possible value of what is missing gives the same answer."""

from __future__ import annotations

from typing import Final

from policy_studio.analysis.advice.situation import NO_OTHERS, Supposed
from policy_studio.analysis.advice.what_if_runs import ORDERED, MovableInput, OutOfWork, WhatIfRuns
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom

_MOST_MISSING: Final = 40


class Inevitability:
    """Splits on each missing input.

    A case that is decided early is still filled in, since a further fact may bring a conflict.
    """

    def __init__(self, runs: WhatIfRuns, answer: Answer) -> None:
        self._runs = runs
        self._answer = answer
        self._split: dict[Atom, None] = {}
        self._exhaustive = True

    def missing_inputs(self) -> list[Atom]:
        """Return the missing inputs if all of their values give the answer.

        Return none if that is false or unproved.
        """
        self._runs.renew_allowance()
        try:
            atoms = self._missing({})
            if not 0 < len(atoms) <= _MOST_MISSING or not self._holds({}, atoms):
                return []
        except LimitError:
            return []
        except OutOfWork:
            self._exhaustive = False
        if self._exhaustive:
            return list(self._split)
        # No case that was tried differs, but they were only a sample.
        from policy_studio.analysis.advice.jointly import always_gives

        return list(self._split) if always_gives(self._runs, list(self._split), self._answer) else []

    def _missing(self, supposed: Supposed) -> list[Atom]:
        runs = self._runs
        atoms = (movable.atom for movable in runs.missing_inputs(supposed) if movable.atom not in supposed)
        inputs = (atom for atom in atoms if not (runs.whole.book.plain and runs.is_concluded(atom)))
        return sorted(inputs, key=lambda atom: runs.base_of(atom) in ORDERED)

    def _holds(self, supposed: Supposed, atoms: list[Atom]) -> bool:
        """Return True if every way of filling in the atoms, and whatever is missing then, gives the answer."""
        runs = self._runs
        if not atoms:
            if runs.tried(supposed).kind != "Unknown":
                return runs.confirms(supposed, self._answer)
            return bool(more := self._missing(supposed)) and self._holds(supposed, more)
        # Records that were not given may be anything at all.
        if any(atom[0] == NO_OTHERS or runs.base_of(atom) == "record" for atom in atoms):
            return False
        self._split.update(dict.fromkeys(atoms))
        scan = runs.scan(supposed, MovableInput(atoms[0]))
        self._exhaustive &= scan.exhaustive and not runs.answer_follows(atoms[0])
        differing_first = sorted(scan.pieces, key=lambda piece: piece.answer == self._answer)
        return all(self._holds({**supposed, atoms[0]: piece.value}, atoms[1:]) for piece in differing_first)
