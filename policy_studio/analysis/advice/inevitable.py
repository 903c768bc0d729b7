"""Whether every possible value of what is missing gives the same answer."""

from __future__ import annotations

from typing import Final

from policy_studio.analysis.advice.search import ORDERED
from policy_studio.analysis.advice.situation import NO_OTHERS, Supposed
from policy_studio.analysis.advice.what_if_runs import Lever, OutOfWork, Trials
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom

_MOST_MISSING: Final = 40


class Inevitability:
    """It splits into cases. One that is decided early is still filled in, as a further fact may bring a conflict."""

    def __init__(self, trials: Trials, answer: Answer) -> None:
        self._trials = trials
        self._answer = answer
        self._split: dict[Atom, None] = {}
        self._exhaustive = True

    def missing_inputs(self) -> list[Atom]:
        """Those of which every value gives the answer. Empty if some value does not, or if that is in doubt."""
        self._trials.renew_allowance()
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

        return list(self._split) if always_gives(self._trials, list(self._split), self._answer) else []

    def _missing(self, supposed: Supposed) -> list[Atom]:
        trials = self._trials
        atoms = (lever.atom for lever in trials.open_levers(supposed) if lever.atom not in supposed)
        inputs = (atom for atom in atoms if not (trials.whole.book.plain and trials.is_concluded(atom)))
        return sorted(inputs, key=lambda atom: trials.base_of(atom) in ORDERED)

    def _holds(self, supposed: Supposed, atoms: list[Atom]) -> bool:
        trials = self._trials
        if not atoms:
            if trials.tried(supposed).kind != "Unknown":
                return trials.confirms(supposed, self._answer)
            return bool(more := self._missing(supposed)) and self._holds(supposed, more)
        # Records that were not given may be anything at all.
        if any(atom[0] == NO_OTHERS or trials.base_of(atom) == "record" for atom in atoms):
            return False
        self._split.update(dict.fromkeys(atoms))
        sweep = trials.sweep(supposed, Lever(atoms[0]))
        self._exhaustive &= sweep.exhaustive and not trials.answer_follows(atoms[0])
        doubtful_first = sorted(sweep.pieces, key=lambda piece: piece.answer == self._answer)
        return all(self._holds({**supposed, atoms[0]: piece.value}, atoms[1:]) for piece in doubtful_first)
