"""The readings by which a stratum finds its conflicts: what each sets aside, and when they may stop.

An atom in conflict must read as unknown, so that nothing is derived from it. In a recursive stratum that is circular,
since what is in conflict depends on what is derived. So the stratum is read several times, as an alternating fixpoint.
Each reading sets aside, as unknown, the conflicts that the one before it found. The first sets none aside. So an
odd-numbered reading may find too many conflicts, and an even-numbered one too few.

Those readings are one round. Contested atoms must read as unknown too, so a round that finds new ones is followed by
another, which sets them aside throughout.
"""

from __future__ import annotations

from collections.abc import Mapping

from policy_studio.checker.kernel import contests
from policy_studio.checker.kernel.premises import WhyUndecided
from policy_studio.checker.kernel.priorities import RuleEvaluator
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.truth import Known, is_conflict


class Round:
    """It follows the readings of one round, and works out for itself what each must set aside."""

    def __init__(self, contested_before: set[Atom]) -> None:
        self.contested_before = contested_before
        self.is_stable = False  # A further reading would change nothing.
        self.oscillates = False  # It is stable only in that the readings repeat, since a conflict rests on itself.
        self.conflicts: set[Atom] = set()  # These are final once it is stable.
        self._found: list[set[Atom]] = [set()]  # These are the conflicts that each reading found, from number 1.
        self._suspects: set[Atom] = set()  # These are the last reading's conflicts, less those that are cleared.
        self._cleared: set[Atom] = set()  # These were only caught up in another's conflict, and are never set aside.

    @property
    def set_aside(self) -> set[Atom]:
        """Return the atoms that the next reading takes for unknown."""
        return self._suspects | self.contested_before

    def record(self, evaluator: RuleEvaluator, proved: Mapping[Atom, Known]) -> None:
        """Take in the next reading, which proved this much of each atom."""
        number = len(self._found)
        found = {atom for atom, known in proved.items() if is_conflict(known)}
        self._found.append(found)
        cleared: set[Atom] = set()
        repeats = False
        if number % 2 == 0:
            # This reading set aside all that may be in conflict, so what it still proves rests on none of that.
            if not evaluator.policy.is_format_1:
                cleared = {atom for atom in self._suspects - found if _is_cleared(evaluator, atom, proved[atom])}
            repeats = found == self._found[number - 2] and not cleared
        # The readings stop at a fixpoint, or when they alternate between two. The larger of those two then counts.
        self.is_stable = found == self._suspects or repeats
        self.oscillates = found != self._suspects and repeats
        self.conflicts = found | self._suspects
        self._cleared |= cleared
        self._suspects = found - self._cleared

    def why_undecided(
        self,
        evaluator: RuleEvaluator,
        proved: Mapping[Atom, Known],
        extensible: Mapping[Atom, Known],
        turns_on: Mapping[Atom, list[Atom]],
    ) -> WhyUndecided:
        """Return what the last reading leaves contested or waiting. Only `extensible` atoms can be contested."""
        why = WhyUndecided({atom: read for atom, read in turns_on.items() if atom not in self.conflicts})
        if evaluator.policy.has_contests:
            why.awaited = contests.awaited_outcomes(evaluator, proved, self.contested_before)
            why.contested = self.contested_before | contests.contested_atoms(evaluator, extensible, why.awaited)
            for atom in why.contested:
                why.awaited.update(contests.every_outcome(atom))
        return why


def _is_cleared(evaluator: RuleEvaluator, atom: Atom, known: Known) -> bool:
    """Return True if a suspect was only caught up in another's conflict: it is proved, and no rule could deny that."""
    return known != atom.predicate.blank and not contests.challengers(evaluator, atom, known)
