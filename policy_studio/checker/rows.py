"""Working out one record's cells singly, where a column cannot tell whether they are contested."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any

from policy_studio.checker.conditions import CLOSED
from policy_studio.checker.evidence import Evidence
from policy_studio.checker.policy import Policy
from policy_studio.checker.readings import Round
from policy_studio.checker.rejection import Cell
from policy_studio.checker.rules import OpenCells, Rules
from policy_studio.checker.settling import no_rule_adds, open_to_addition
from policy_studio.checker.values import Span


def line_of(view: Rules, cell: Cell) -> int | list[int]:
    """Return the rules that apply to the cell and have none above them that applies. A lone one stands bare."""
    applying = [rule for rule in view.policy.rules[cell[0]] if list(view.outcomes(rule, cell))]
    line = [rule["rule"] for rule in applying if not any(view.policy.is_above(other, rule) for other in applying)]
    return line[0] if len(line) == 1 else line


def proved_of(view: Rules, cell: Cell) -> Any:
    """Return what the facts, the rules and the closed world make of the cell."""
    known = view.concluded(cell, view.policy.rules[cell[0]])
    is_closed = view.policy.closes(cell[0]) and view.obstacle(cell, None, False) is None
    return known | CLOSED if is_closed else known


class Row:
    def __init__(self, policy: Policy, facts: Evidence, now: datetime | None, premise: Callable[[str], Any]) -> None:
        """`premise` gives the record's value in the column of a wording that has been worked out."""
        self._policy, self._facts, self._now, self._premise = policy, facts, now, premise
        self._open_cells = OpenCells()
        self._verdicts: dict[Cell, tuple[Any, Any, bool]] = {}

    def verdict(self, cell: Cell) -> tuple[Any, Any, bool]:
        """Return what is known of the cell as a premise, its line, and whether it is in conflict."""
        if cell not in self._verdicts:
            self._settle([(wording, cell[1]) for wording in self._policy.members(cell[0])])
        return self._verdicts[cell]

    def _settle(self, cells: list[Cell]) -> None:
        """The cells are a single one, or a duty and its permission."""
        readings = Round(set())
        while True:
            view, proved = self._reading(cells, readings.aside)
            readings.record(view, proved)
            if readings.is_stable or len(cells) == 1:
                contested, awaited = readings.contests(view, proved, consistent=False)
                if contested == readings.held or len(cells) == 1:
                    break
                readings = Round(contested)
        turns_on = no_rule_adds(view, open_to_addition(view, proved, consistent=False))
        self._open_cells.add(turns_on, readings.conflicts, contested, awaited)
        for cell in cells:
            known = self._policy.blank(cell[0]) if cell in readings.conflicts | contested else proved[cell]
            self._verdicts[cell] = known, line_of(view, cell), cell in readings.conflicts

    def _reading(self, cells: list[Cell], aside: set[Cell]) -> tuple[Rules, dict[Cell, Any]]:
        """Apply the rules until nothing changes. Return the view that shows it, and what is proved."""
        proved = {cell: self._policy.blank(cell[0]) for cell in cells}
        while True:
            view = Rules(self._policy, self._facts, self._now, None, self._open_cells)
            view.known = {cell: self._policy.blank(cell[0]) if cell in aside else proved[cell] for cell in cells}
            view.exact = set(cells)
            view.settled = lambda cell: None if cell in cells else {cell: self._read(cell)}
            before, proved = proved, {cell: proved_of(view, cell) for cell in cells}
            if proved == before or len(cells) == 1:
                return view, proved

    def _read(self, cell: Cell) -> Any:
        known = self._premise(cell[0])
        if isinstance(known, Span) or (self._policy.sort(cell[0]) == "yes/no" and not known):
            self.verdict(cell)  # this notes why it is undecided
        return known
