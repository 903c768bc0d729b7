"""The readings by which a loop finds its conflicts: what each sets aside, and when they may stop."""

from __future__ import annotations

from typing import Any

from policy_studio.checker.kernel import contests
from policy_studio.checker.kernel.completion import in_conflict, open_to_addition
from policy_studio.checker.kernel.errors import Atom
from policy_studio.checker.kernel.evaluator import Need
from policy_studio.checker.kernel.priorities import Rules


class Round:
    """Readings of the same atoms, in which the atoms that earlier rounds found contested are always set aside.

    The first reading sets no conflict aside, and each later one those that the one before it found. So an
    odd-numbered reading may find too many conflicts, and an even-numbered one too few.
    """

    def __init__(self, held: set[Atom]) -> None:
        self.held = held
        self.is_stable = False
        self.swings = False  # it is stable, but a conflict rests on itself
        self.conflicts: set[Atom] = set()  # final, once it is stable
        self._found: list[set[Atom]] = [set()]
        self._suspects: set[Atom] = set()
        self._cleared: set[Atom] = set()

    @property
    def aside(self) -> set[Atom]:
        """The atoms that the next reading takes for unknown."""
        return self._suspects | self.held

    def record(self, view: Rules, proved: dict[Atom, Any]) -> None:
        """Take in the next reading, which proved this much of each atom."""
        found = {atom for atom, known in proved.items() if in_conflict(view, atom, known)}
        self._found.append(found)
        is_even = len(self._found) % 2 == 1
        cleared = set()
        if is_even and view.policy.format != "1":
            # What is proved without any conflict, and that no rule could contradict, was only caught up in another's.
            shown = {atom for atom in self._suspects - found if proved[atom] != view.policy.blank(atom[0])}
            cleared = {atom for atom in shown if not contests.challengers(view, atom, proved[atom])}
        self.swings = found != self._suspects and is_even and found == self._found[-3] and not cleared
        self.is_stable = found == self._suspects or self.swings
        self.conflicts = found | self._suspects
        self._cleared |= cleared
        self._suspects = found - self._cleared

    def contests(self, view: Rules, proved: dict[Atom, Any], *, consistent: bool) -> tuple[set[Atom], set[Need]]:
        """Return the contested atoms, and the outcomes that await a missing fact, as the last reading has them."""
        awaited = contests.awaiting(view, proved, self.held)
        contested = self.held | contests.contested(view, open_to_addition(view, proved, consistent=consistent), awaited)
        return contested, awaited.union(*map(contests.every_side, contested))
