"""Working out one record's atoms singly, where a column cannot tell whether they are contested."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any

from policy_studio.checker.kernel.completion import no_rule_adds, open_to_addition
from policy_studio.checker.kernel.errors import Atom
from policy_studio.checker.kernel.evaluator import CLOSED
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.priorities import OpenAtoms, Rules
from policy_studio.checker.kernel.rounds import Round
from policy_studio.checker.kernel.values import Span


def line_of(view: Rules, atom: Atom) -> int | list[int]:
    """Return the rules that apply to the atom and have none above them that applies. A lone one stands bare."""
    applying = [rule for rule in view.policy.rules[atom[0]] if list(view.outcomes(rule, atom))]
    line = [rule["rule"] for rule in applying if not any(view.policy.is_above(other, rule) for other in applying)]
    return line[0] if len(line) == 1 else line


def proved_of(view: Rules, atom: Atom) -> Any:
    """Return what the facts, the rules and the closed world make of the atom."""
    known = view.concluded(atom, view.policy.rules[atom[0]])
    is_closed = view.policy.closes(atom[0]) and view.obstacle(atom, None, False) is None
    return known | CLOSED if is_closed else known


class Row:
    def __init__(self, policy: Policy, facts: Evidence, now: datetime | None, premise: Callable[[str], Any]) -> None:
        """`premise` gives the record's value in the column of a predicate that has been worked out."""
        self._policy, self._facts, self._now, self._premise = policy, facts, now, premise
        self._open_atoms = OpenAtoms()
        self._verdicts: dict[Atom, tuple[Any, Any, bool]] = {}

    def verdict(self, atom: Atom) -> tuple[Any, Any, bool]:
        """Return what is known of the atom as a premise, its line, and whether it is in conflict."""
        if atom not in self._verdicts:
            self._settle([(predicate, atom[1]) for predicate in self._policy.members(atom[0])])
        return self._verdicts[atom]

    def _settle(self, atoms: list[Atom]) -> None:
        """The atoms are a single one, or a duty and its permission."""
        readings = Round(set())
        while True:
            view, proved = self._reading(atoms, readings.aside)
            readings.record(view, proved)
            if readings.is_stable or len(atoms) == 1:
                contested, awaited = readings.contests(view, proved, consistent=False)
                if contested == readings.held or len(atoms) == 1:
                    break
                readings = Round(contested)
        turns_on = no_rule_adds(view, open_to_addition(view, proved, consistent=False))
        self._open_atoms.add(turns_on, readings.conflicts, contested, awaited)
        for atom in atoms:
            known = self._policy.blank(atom[0]) if atom in readings.conflicts | contested else proved[atom]
            self._verdicts[atom] = known, line_of(view, atom), atom in readings.conflicts

    def _reading(self, atoms: list[Atom], aside: set[Atom]) -> tuple[Rules, dict[Atom, Any]]:
        """Apply the rules until nothing changes. Return the view that shows it, and what is proved."""
        proved = {atom: self._policy.blank(atom[0]) for atom in atoms}
        while True:
            view = Rules(self._policy, self._facts, self._now, None, self._open_atoms)
            view.known = {atom: self._policy.blank(atom[0]) if atom in aside else proved[atom] for atom in atoms}
            view.exact = set(atoms)
            view.settled = lambda atom: None if atom in atoms else {atom: self._read(atom)}
            before, proved = proved, {atom: proved_of(view, atom) for atom in atoms}
            if proved == before or len(atoms) == 1:
                return view, proved

    def _read(self, atom: Atom) -> Any:
        known = self._premise(atom[0])
        if isinstance(known, Span) or (self._policy.sort(atom[0]) == "yes/no" and not known):
            self.verdict(atom)  # this notes why it is undecided
        return known
