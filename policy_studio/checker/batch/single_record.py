"""Working out one record's atoms by the kernel alone, where columns cannot tell whether they are contested."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from policy_studio.checker.kernel.completion import extensible_part, require_no_rule_adds
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.priorities import RuleEvaluator
from policy_studio.checker.kernel.rounds import Round
from policy_studio.checker.kernel.terms import Atom, Predicate
from policy_studio.checker.kernel.truth import CLOSED, Known, combine, is_undecided

# A line of a working lists the numbers of the rules that apply. A lone number stands bare.
Line: TypeAlias = int | list[int]


class AtomFinding(NamedTuple):
    """What follows about one atom."""

    known: Known  # This is what a later rule reads, so it is blank for a conflict or a contest.
    line: Line
    is_conflict: bool


def line_of(evaluator: RuleEvaluator, atom: Atom) -> Line:
    """Return the rules that apply to the atom and have none above them that applies."""
    policy, applying = evaluator.policy, []
    for rule in policy.rules_about(atom.predicate):
        outcomes, _ = evaluator.outcomes(rule, atom)
        if outcomes:
            applying.append(rule)
    line = [rule.number for rule in applying if not any(policy.is_above(other, rule) for other in applying)]
    return line[0] if len(line) == 1 else line


def proved_of(evaluator: RuleEvaluator, atom: Atom) -> Known:
    """Return what the facts, the rules and the closed world make of the atom."""
    known, _ = evaluator.concluded(atom, evaluator.policy.rules_about(atom.predicate))
    if not evaluator.policy.closed_world_covers(atom.predicate):
        return known
    obstacle, _ = evaluator.obstacle(atom, None, False)
    return combine(known, CLOSED) if obstacle is None else known


class SingleRecord:
    """It does for one record what a completion does, but finds the readings for itself."""

    def __init__(self, background: Background, known_of: Callable[[Predicate], Known]) -> None:
        """`known_of` gives the record's value in the column of a predicate that has been worked out."""
        self._background, self._known_of = background, known_of
        self._findings: dict[Atom, AtomFinding] = {}

    def finding(self, atom: Atom) -> AtomFinding:
        if atom not in self._findings:
            stratum = self._background.policy.stratum_of(atom.predicate)
            self._settle([Atom(predicate, atom.arguments) for predicate in stratum.predicates])
        return self._findings[atom]

    def _settle(self, atoms: list[Atom]) -> None:
        """Work out the atoms of one stratum. They are a lone atom, or else a duty and its permission."""
        is_lone = len(atoms) == 1
        round_ = Round(set())
        while True:
            evaluator, proved = self._reading(atoms, round_.set_aside)
            round_.record(evaluator, proved)
            if not round_.is_stable and not is_lone:
                continue
            extensible = extensible_part(proved, is_only_reading=False)
            why = round_.why_undecided(evaluator, proved, extensible, require_no_rule_adds(evaluator, extensible))
            if why.contested == round_.contested_before or is_lone:
                break
            round_ = Round(why.contested)
        self._background.why_undecided.update(why)
        for atom in atoms:
            is_conflict = atom in round_.conflicts
            known = atom.predicate.blank if is_conflict or atom in why.contested else proved[atom]
            self._findings[atom] = AtomFinding(known, line_of(evaluator, atom), is_conflict)

    def _reading(self, atoms: list[Atom], set_aside: set[Atom]) -> tuple[RuleEvaluator, dict[Atom, Known]]:
        """Apply the rules until nothing changes. Return the evaluator that shows it, and what is proved."""
        proved = {atom: atom.predicate.blank for atom in atoms}
        while True:
            so_far = proved | {atom: atom.predicate.blank for atom in set_aside}
            evaluator = RuleEvaluator(self._background, _RecordPremises(so_far, self._read_earlier))
            before, proved = proved, {atom: proved_of(evaluator, atom) for atom in atoms}
            if proved == before or len(atoms) == 1:
                return evaluator, proved

    def _read_earlier(self, atom: Atom) -> Known:
        known = self._known_of(atom.predicate)
        if is_undecided(known):
            self.finding(atom)  # This notes why it is undecided, which its column does not say.
        return known


class _RecordPremises(Premises):
    """The atoms of the stratum in hand as they stand so far, and any other as it was worked out before."""

    def __init__(self, own: Mapping[Atom, Known], read_earlier: Callable[[Atom], Known]) -> None:
        self._own, self._read_earlier = own, read_earlier

    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        return self._own[atom] if atom in self._own else self._read_earlier(atom), True
