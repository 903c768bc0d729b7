"""Which of several true grounds a cohort's proofs take. It is the shallowest, as `proof/min_depth.py` has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Final, TypeVar, assert_never

from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Constant,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import RuleInstance, Trial, Trials
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, HOLDS, VALUE, swapped
from policy_studio.runs.grouping.cohort import Cohort, Scope, Unshared
from policy_studio.runs.grouping.following import Atoms, Follower, Instance
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.grouping.term_columns import TermColumns

Option = TypeVar("Option")

_GREATEST_DEPTH: Final = 30


class DepthFollower(Follower):
    """Compares depths by iterative deepening, so that it looks no deeper than the shallowest ground lies."""

    def __init__(self, cohort: Cohort, terms: TermColumns, shapes: RuleShapes) -> None:
        super().__init__(cohort, terms, shapes)
        self._judged: dict[Atoms, tuple[list[tuple[Instance, object]], int]] = {}
        self._are_within: dict[tuple[Atoms, int], bool] = {}

    def applied(self, atoms: Atoms, live: Sequence[Instance]) -> list[tuple[Instance, object]]:
        """Return those of the atoms' live instances that apply, each with its outcome in the first row."""
        trials: Trials = {}
        origins = {}
        for instance, outcome in zip(live, self.outcomes(live, atoms), strict=True):
            tried = RuleInstance(instance.rule, self.cohort.example(instance.scope), instance.truth, outcome)
            trials.setdefault(instance.rule.number, Trial(instance.rule, [])).instances.append(tried)
            origins[tried] = instance
        modes = [instance.rule.mode for instance in live if instance.truth == HOLDS]
        has_other_ground = len(modes) > 1 or self.plan.closed_world_covers(atoms.key)
        if "presumption" in modes and has_other_ground and len(modes) < len(live):
            raise Unshared  # Whether the presumption applies as well may depend on why some rule is undecided.
        judge = Judge(self.terms.keyed, self.terms.model.known)
        return [(origins[it], it.outcome) for it in judge.judge(next(self.each(atoms)), trials).applied]

    def candidates(self, applied: Sequence[tuple[Instance, object]], want: int) -> list[Instance]:
        """Return the applied instances that could prove a statement with this truth, or else a known value."""
        if want != VALUE:
            return [instance for instance, outcome in applied if outcome is (want == HOLDS)]
        numbers = {instance.rule.number for instance, _ in applied}
        found = []
        for instance, outcome in applied:
            rule = instance.rule
            is_fallback = rule.mode == "otherwise" or rule.first_match
            if not is_fallback or numbers.isdisjoint(self.plan.superiors[rule.number]):
                found.append((instance, outcome))
        exact = [instance for instance, outcome in found if not isinstance(outcome, Unknown)]
        return exact or [instance for instance, _ in found]

    def shallowest(
        self, options: Sequence[Option], lies_within: Callable[[Option, int], bool], needed: int = 1
    ) -> list[Option]:
        """Return so many of the options, the shallowest first, and of equals the earliest."""
        if len(options) == 1:
            return list(options)

        def in_order() -> Iterator[int]:
            left = list(range(len(options)))
            for depth in range(_GREATEST_DEPTH):
                for position in tuple(left):
                    if len(left) == 1 or lies_within(options[position], depth):
                        left.remove(position)
                        yield position
            raise Unshared

        with self.cohort.aside():
            positions = tuple(islice(in_order(), needed))
        self._judged, self._are_within = {}, {}  # They speak of columns that are gone.
        return [options[position] for position in self.cohort.note(positions)]

    def instance_within(self, instance: Instance, depth: int) -> bool:
        """Return True if the instance, which applies, has a proof of at most this depth."""
        rule, scope, _ = instance
        is_constant = isinstance(rule.outcome, bool | Constant | Variable) and (rule.mode == "otherwise" or not scope)
        if rule.mode == "presumption" or (is_constant and rule.unconditional):
            return True
        if depth == 0 or not self.within(rule.condition, HOLDS, scope, depth - 1):
            return False
        return isinstance(rule.outcome, bool) or self.within(rule.outcome, VALUE, scope, depth - 1)

    def within(self, term: Term, want: int, scope: Scope, depth: int) -> bool:
        """Return True if the term's truth, or its value, rests on no premise that is deeper than this."""
        if self.shapes.greatest_depth(term) <= depth:
            return True
        match term:
            case Not():
                return self.within(term.condition, swapped(want), scope, depth)
            case AtLeast():
                needed = parts_needed(term, want)
                parts = term.parts if needed == len(term.parts) else self.have_truth(term.parts, scope, want)
                return _at_least(needed, (self.within(part, want, scope, depth) for part in parts), len(parts))
            case Some():
                choices = (
                    chosen for chosen, truth in self.tried([term.variable], term.condition, scope) if truth == want
                )
                shallow = (self.within(term.condition, want, chosen, depth) for chosen in choices)
                return any(shallow) if want == HOLDS else all(shallow)
            case Aggregate():
                return all(
                    (not truth or self.within(term.condition, truth, chosen, depth))
                    and (truth == FAILS or self.within(term.amount, VALUE, chosen, depth))
                    for chosen, truth in self.tried([term.member], term.condition, scope)
                )
            case Statement() | Given() | Read() | Comparison() | Operation():
                if not all(self.within(argument, VALUE, scope, depth) for argument in term.arguments):
                    return False
                atoms = self.atoms(term, scope) if isinstance(term, Statement | Read) else None
                return atoms is None or self._atoms_within(atoms, want, depth)
            case Variable() | Constant():
                return True
            case _:
                assert_never(term)

    def _atoms_within(self, atoms: Atoms, want: int, depth: int) -> bool:
        if atoms.key not in self.plan.rules:
            return True
        if atoms not in self._judged:
            self._judged[atoms] = self.applied(atoms, self.instances(atoms)), self.stated(atoms)
        applied, stated = self._judged[atoms]
        if (atoms, depth) not in self._are_within:
            is_plain = bool(stated) or (want == FAILS and self._is_closed(atoms))
            candidates = [] if is_plain else self.candidates(applied, want)
            is_within = not candidates or any(self.instance_within(instance, depth) for instance in candidates)
            self._are_within[atoms, depth] = is_within
        return self._are_within[atoms, depth]

    def _is_closed(self, atoms: Atoms) -> bool:
        """Return True if the closed world makes the statements false."""
        if not self.plan.closed_world_covers(atoms.key):
            return False
        return self.cohort.agree(lambda: [bool(self.terms.model.known(atom) & CLOSED) for atom in self.each(atoms)])


def parts_needed(junction: AtLeast, want: int) -> int:
    """Return how many parts must have this truth for the junction to have it."""
    return junction.count if want == HOLDS else len(junction.parts) - junction.count + 1


def _at_least(needed: int, tests: Iterable[bool], size: int) -> bool:
    """Return True if so many of the tests pass, making no more of them than it takes to tell."""
    spare = size - needed
    for passes in tests:
        needed -= passes
        spare -= not passes
        if needed <= 0 or spare < 0:
            break
    return needed <= 0
