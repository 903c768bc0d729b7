"""When a rule applies: its conditions hold, and whatever is above it fails or agrees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from policy_studio.checker.calculation import NO, YES
from policy_studio.checker.conditions import Bindings, Conditions, Need
from policy_studio.checker.evidence import Evidence
from policy_studio.checker.policy import Policy
from policy_studio.checker.rejection import Cell, Json, describe
from policy_studio.checker.values import CLASH, Span, meet, narrowed, same


def bit(outcome: bool) -> int:
    return YES if outcome else NO


def agree(one: Any, other: Any) -> bool:
    unknown = isinstance(one, Span) or isinstance(other, Span)
    return not unknown and (one is CLASH or other is CLASH or same(one, other))


@dataclass(slots=True)
class OpenCells:
    """Why the cells that have been settled as unknown are so."""

    turns_on: dict[Cell, list[Cell]] = field(default_factory=dict)  # the undecided cells that each one's rules read
    contested: set[Cell] = field(default_factory=set)
    awaited: set[Need] = field(default_factory=set)  # the outcomes that a missing fact could bring about

    def add(
        self, turns_on: dict[Cell, list[Cell]], conflicts: set[Cell], contested: set[Cell], awaited: set[Need]
    ) -> None:
        self.turns_on |= {cell: cells for cell, cells in turns_on.items() if cell not in conflicts}
        self.contested |= contested
        self.awaited |= awaited


class Rules(Conditions):
    def __init__(
        self,
        policy: Policy,
        evidence: Evidence,
        now: datetime | None,
        loop: str | None,
        open_cells: OpenCells,
    ) -> None:
        super().__init__(policy, evidence, now, loop)
        self.open_cells = open_cells
        self.through: set[Cell] = set()  # values to compute afresh, under a closing set's assumption
        self._tried: dict[tuple[Cell, int], tuple[list[tuple[int, Any]], list[Cell | str], list[Need]]] = {}

    def assume(self, assumed: dict[Cell, int], through: set[Cell]) -> None:
        self.assumed, self.through, self._tried = assumed, through, {}

    def read(self, cell: Cell, wanted: bool | None = None) -> Any:
        return self.concluded(cell, self.policy.rules[cell[0]]) if cell in self.through else super().read(cell, wanted)

    def add(self, cell: Cell, known: Any, outcome: Any) -> Any:
        return known | bit(outcome) if self.policy.sort(cell[0]) == "yes/no" else meet(known, outcome)

    def about(self, rule: Json, cell: Cell) -> Bindings | None:
        """The bindings under which the rule speaks of the cell. Its variables range only over what exists."""
        bindings = self.policy.match(rule, cell) if rule["about"][0] == cell[0] else None
        for at, kind in enumerate(self.policy.wordings[cell[0]]["places"]) if bindings else ():
            if rule["about"][1 + at][0] == "variable" and not self.evidence.exists(kind, cell[1][at]):
                return None
        return bindings

    def tried(self, rule: Json, cell: Cell) -> list[tuple[int, Any]]:
        """The truth of the rule's conditions, and its outcome, for each choice of its further variables."""
        key, marks = (cell, rule["rule"]), (len(self.unexamined), len(self.undecided))
        if key in self._tried:
            self.unexamined += self._tried[key][1][:1]
            self.undecided += self._tried[key][2]
            return self._tried[key][0]
        bindings = self.about(rule, cell)
        choices = self.choices(rule.get("further", []), rule["if"], bindings) if bindings is not None else iter(())
        if isinstance(rule["outcome"], bool):
            found = [(self.tally((truth for _, truth in choices), 1, None), rule["outcome"])]
            if found[0][0]:
                del self.undecided[marks[1] :]
        else:
            found = [(truth, self.value(rule["outcome"], chosen)) for chosen, truth in choices if truth != NO]
        self._tried[key] = found, self.unexamined[marks[0] :], list(set(self.undecided[marks[1] :]))
        return found

    def needs(self, rule: Json, cell: Cell) -> list[Need]:
        """Return what the rule's undecided conditions, and its unknown value, turn on."""
        self.tried(rule, cell)
        return self._tried[cell, rule["rule"]][2]

    def obstacle(self, cell: Cell, rule: Json | None, outcome: Any) -> str | None:
        """What stands in the way of a rule whose conditions hold, or (for None) of the closed world."""
        below_facts = rule is None or rule["mode"] == "otherwise"
        if below_facts and not all(agree(outcome, fact) for fact in self.evidence.stated(cell)):
            return "a fact says otherwise"
        for other in self.policy.rules[cell[0]]:
            higher = self.policy.is_above(other, rule) if rule else other["mode"] != "contradiction"
            for truth, result in self.tried(other, cell) if higher and other["outcome"] is not outcome else ():
                if not truth & NO and not agree(outcome, result):
                    return f"the rule at line {other['line']} is not shown to fail"
        return self._against_presumption(cell, rule, outcome) if rule and rule["mode"] == "presumption" else None

    def _against_presumption(self, cell: Cell, rule: Json, outcome: Any) -> str | None:
        earlier = [
            other
            for other in self.policy.rules[cell[0]]
            if (other["mode"] in ("plain", "otherwise") or other["rule"] < rule["rule"])
            and not self.policy.is_above(rule, other)
        ]
        marks = len(self.unexamined), len(self.undecided)
        shown = self.concluded(cell, earlier)
        if len(self.unexamined) > marks[0]:
            return f"it is presumed without examining {describe(self.unexamined[marks[0]])}"
        fits = outcome is CLASH or (
            not isinstance(outcome, Span) and isinstance(shown, Span) and meet(shown, outcome) is not CLASH
        )
        if shown != self.policy.blank(cell[0]) and not (isinstance(shown, Span) and fits):
            return "it is presumed, but something is proved"
        for other in earlier if self.policy.format != "1" else ():
            if any(truth & YES and not agree(outcome, result) for truth, result in self.tried(other, cell)):
                return f"it is presumed, but the conditions of the rule at line {other['line']} hold"
        pending, seen = [cell, *(read for read, _ in self.undecided[marks[1] :] if read)], set()
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                if self.evidence.unreadable(current):
                    return "it is presumed, but turns on a cell that could not be read"
                if current != cell:
                    if current in self.open_cells.contested:
                        return "it is presumed, but turns on a cell that is contested"
                    pending += self.open_cells.turns_on.get(current, ())
        return None

    def outcomes(self, rule: Json, cell: Cell) -> Iterator[Any]:
        """What the rule concludes of the cell, wherever it applies."""
        for truth, outcome in self.tried(rule, cell):
            if truth & YES and self.obstacle(cell, rule, outcome) is None:
                yield outcome

    def concluded(self, cell: Cell, rules: list[Json]) -> Any:
        """What the facts and these rules make of the cell."""
        known = self.policy.blank(cell[0])
        stated = self.evidence.stated(cell)
        if isinstance(known, Span) and not stated and not self.evidence.unreadable(cell):
            declared = self.declared(cell[0])
            known = narrowed(declared.low, declared.high, declared.or_none)
        for outcome in [*stated, *(outcome for rule in rules for outcome in self.outcomes(rule, cell))]:
            known = self.add(cell, known, outcome)
        return known
