"""The readings by which a loop finds its conflicts: what each sets aside, and when they may stop."""

from __future__ import annotations

from typing import Any

from policy_studio.checker import contests
from policy_studio.checker.conditions import Need
from policy_studio.checker.rejection import Cell
from policy_studio.checker.rules import Rules
from policy_studio.checker.settling import in_conflict, open_to_addition


class Round:
    """Readings of the same cells, in which the cells that earlier rounds found contested are always set aside.

    The first reading sets no conflict aside, and each later one those that the one before it found. So an
    odd-numbered reading may find too many conflicts, and an even-numbered one too few.
    """

    def __init__(self, held: set[Cell]) -> None:
        self.held = held
        self.is_stable = False
        self.swings = False  # it is stable, but a conflict rests on itself
        self.conflicts: set[Cell] = set()  # final, once it is stable
        self._found: list[set[Cell]] = [set()]
        self._suspects: set[Cell] = set()
        self._cleared: set[Cell] = set()

    @property
    def aside(self) -> set[Cell]:
        """The cells that the next reading takes for unknown."""
        return self._suspects | self.held

    def record(self, view: Rules, proved: dict[Cell, Any]) -> None:
        """Take in the next reading, which proved this much of each cell."""
        found = {cell for cell, known in proved.items() if in_conflict(view, cell, known)}
        self._found.append(found)
        is_even = len(self._found) % 2 == 1
        cleared = set()
        if is_even and view.policy.format != "1":
            # What is proved without any conflict, and that no rule could contradict, was only caught up in another's.
            shown = {cell for cell in self._suspects - found if proved[cell] != view.policy.blank(cell[0])}
            cleared = {cell for cell in shown if not contests.challengers(view, cell, proved[cell])}
        self.swings = found != self._suspects and is_even and found == self._found[-3] and not cleared
        self.is_stable = found == self._suspects or self.swings
        self.conflicts = found | self._suspects
        self._cleared |= cleared
        self._suspects = found - self._cleared

    def contests(self, view: Rules, proved: dict[Cell, Any], *, consistent: bool) -> tuple[set[Cell], set[Need]]:
        """Return the contested cells, and the outcomes that await a missing fact, as the last reading has them."""
        awaited = contests.awaiting(view, proved, self.held)
        contested = self.held | contests.contested(view, open_to_addition(view, proved, consistent=consistent), awaited)
        return contested, awaited.union(*map(contests.every_side, contested))
