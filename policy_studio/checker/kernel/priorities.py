"""When a rule applies: its conditions hold, and whatever is above it fails or agrees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.errors import Atom, Json, describe
from policy_studio.checker.kernel.evaluator import Bindings, Conditions, Need
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.values import CLASH, Span, meet, narrowed, same


def bit(outcome: bool) -> int:
    return YES if outcome else NO


def agree(one: Any, other: Any) -> bool:
    unknown = isinstance(one, Span) or isinstance(other, Span)
    return not unknown and (one is CLASH or other is CLASH or same(one, other))


@dataclass(slots=True)
class OpenAtoms:
    """Why the atoms that have been settled as unknown are so."""

    turns_on: dict[Atom, list[Atom]] = field(default_factory=dict)  # the undecided atoms that each one's rules read
    contested: set[Atom] = field(default_factory=set)
    awaited: set[Need] = field(default_factory=set)  # the outcomes that a missing fact could bring about

    def add(
        self, turns_on: dict[Atom, list[Atom]], conflicts: set[Atom], contested: set[Atom], awaited: set[Need]
    ) -> None:
        self.turns_on |= {atom: atoms for atom, atoms in turns_on.items() if atom not in conflicts}
        self.contested |= contested
        self.awaited |= awaited


class Rules(Conditions):
    def __init__(
        self,
        policy: Policy,
        evidence: Evidence,
        now: datetime | None,
        loop: str | None,
        open_atoms: OpenAtoms,
    ) -> None:
        super().__init__(policy, evidence, now, loop)
        self.open_atoms = open_atoms
        self.through: set[Atom] = set()  # values to compute afresh, under a closing set's assumption
        self._tried: dict[tuple[Atom, int], tuple[list[tuple[int, Any]], list[Atom | str], list[Need]]] = {}

    def assume(self, assumed: dict[Atom, int], through: set[Atom]) -> None:
        self.assumed, self.through, self._tried = assumed, through, {}

    def read(self, atom: Atom, wanted: bool | None = None) -> Any:
        return self.concluded(atom, self.policy.rules[atom[0]]) if atom in self.through else super().read(atom, wanted)

    def add(self, atom: Atom, known: Any, outcome: Any) -> Any:
        return known | bit(outcome) if self.policy.sort(atom[0]) == "yes/no" else meet(known, outcome)

    def about(self, rule: Json, atom: Atom) -> Bindings | None:
        """The bindings under which the rule speaks of the atom. Its variables range only over what exists."""
        bindings = self.policy.match(rule, atom) if rule["about"][0] == atom[0] else None
        for at, kind in enumerate(self.policy.predicates[atom[0]]["places"]) if bindings else ():
            if rule["about"][1 + at][0] == "variable" and not self.evidence.exists(kind, atom[1][at]):
                return None
        return bindings

    def tried(self, rule: Json, atom: Atom) -> list[tuple[int, Any]]:
        """The truth of the rule's conditions, and its outcome, for each choice of its further variables."""
        key, marks = (atom, rule["rule"]), (len(self.unexamined), len(self.undecided))
        if key in self._tried:
            self.unexamined += self._tried[key][1][:1]
            self.undecided += self._tried[key][2]
            return self._tried[key][0]
        bindings = self.about(rule, atom)
        choices = self.choices(rule.get("further", []), rule["if"], bindings) if bindings is not None else iter(())
        if isinstance(rule["outcome"], bool):
            found = [(self.tally((truth for _, truth in choices), 1, None), rule["outcome"])]
            if found[0][0]:
                del self.undecided[marks[1] :]
        else:
            found = [(truth, self.value(rule["outcome"], chosen)) for chosen, truth in choices if truth != NO]
        self._tried[key] = found, self.unexamined[marks[0] :], list(set(self.undecided[marks[1] :]))
        return found

    def needs(self, rule: Json, atom: Atom) -> list[Need]:
        """Return what the rule's undecided conditions, and its unknown value, turn on."""
        self.tried(rule, atom)
        return self._tried[atom, rule["rule"]][2]

    def obstacle(self, atom: Atom, rule: Json | None, outcome: Any) -> str | None:
        """What stands in the way of a rule whose conditions hold, or (for None) of the closed world."""
        below_facts = rule is None or rule["mode"] == "otherwise"
        if below_facts and not all(agree(outcome, fact) for fact in self.evidence.stated(atom)):
            return "a fact says otherwise"
        for other in self.policy.rules[atom[0]]:
            higher = self.policy.is_above(other, rule) if rule else other["mode"] != "contradiction"
            for truth, result in self.tried(other, atom) if higher and other["outcome"] is not outcome else ():
                if not truth & NO and not agree(outcome, result):
                    return f"the rule at line {other['line']} is not shown to fail"
        return self._against_presumption(atom, rule, outcome) if rule and rule["mode"] == "presumption" else None

    def _against_presumption(self, atom: Atom, rule: Json, outcome: Any) -> str | None:
        earlier = [
            other
            for other in self.policy.rules[atom[0]]
            if (other["mode"] in ("plain", "otherwise") or other["rule"] < rule["rule"])
            and not self.policy.is_above(rule, other)
        ]
        marks = len(self.unexamined), len(self.undecided)
        shown = self.concluded(atom, earlier)
        if len(self.unexamined) > marks[0]:
            return f"it is presumed without examining {describe(self.unexamined[marks[0]])}"
        fits = outcome is CLASH or (
            not isinstance(outcome, Span) and isinstance(shown, Span) and meet(shown, outcome) is not CLASH
        )
        if shown != self.policy.blank(atom[0]) and not (isinstance(shown, Span) and fits):
            return "it is presumed, but something is proved"
        for other in earlier if self.policy.format != "1" else ():
            if any(truth & YES and not agree(outcome, result) for truth, result in self.tried(other, atom)):
                return f"it is presumed, but the conditions of the rule at line {other['line']} hold"
        pending, seen = [atom, *(read for read, _ in self.undecided[marks[1] :] if read)], set()
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                if self.evidence.unreadable(current):
                    return "it is presumed, but turns on a cell that could not be read"
                if current != atom:
                    if current in self.open_atoms.contested:
                        return "it is presumed, but turns on a cell that is contested"
                    pending += self.open_atoms.turns_on.get(current, ())
        return None

    def outcomes(self, rule: Json, atom: Atom) -> Iterator[Any]:
        """What the rule concludes of the atom, wherever it applies."""
        for truth, outcome in self.tried(rule, atom):
            if truth & YES and self.obstacle(atom, rule, outcome) is None:
                yield outcome

    def concluded(self, atom: Atom, rules: list[Json]) -> Any:
        """What the facts and these rules make of the atom."""
        known = self.policy.blank(atom[0])
        stated = self.evidence.stated(atom)
        if isinstance(known, Span) and not stated and not self.evidence.unreadable(atom):
            declared = self.declared(atom[0])
            known = narrowed(declared.low, declared.high, declared.or_none)
        for outcome in [*stated, *(outcome for rule in rules for outcome in self.outcomes(rule, atom))]:
            known = self.add(atom, known, outcome)
        return known
