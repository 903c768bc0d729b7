"""Narrowing a cohort to the rows whose proofs end in the same step, on the same grounds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, assert_never

from policy_studio.explain.explanation import MOST_CLAUSES, MOST_LINES
from policy_studio.language.printer import English
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Read,
    Some,
    Statement,
    Variable,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, VALUE, swapped
from policy_studio.runs.grouping.cohort import MOST_TESTS, Cohort, Scope, Unshared
from policy_studio.runs.grouping.depths import DepthFollower, parts_needed
from policy_studio.runs.grouping.following import Atoms, Instance, Shown, order_of
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.grouping.term_columns import TermColumns

# A list that is longer than this is cut short, and ends in the number of the rest.
_LONGEST_LIST: Final = MOST_LINES + 1


class GroundsFollower(DepthFollower):
    """Goes through all that the main reason for a known answer, or for a conflict, puts into words."""

    def __init__(self, cohort: Cohort, terms: TermColumns, shapes: RuleShapes) -> None:
        super().__init__(cohort, terms, shapes)
        self.is_stated = False  # The reason names the place of a fact.
        self.instance: Instance | None = None  # The last step applies this. Otherwise it is a fact or the closed world.
        self.opponents: list[Rule] = []  # These are the rules against it that the reason needs.
        self.takes_first = True  # Where several grounds are true, the shallowest are also the first.
        self.claims: list[int] = []  # These positions in `shown` have the values that are proved.
        self.member_counts: list[int] = []  # It is for a total that has more members than the reason lists.
        self._had_choice = False

    def follow_known(self, atoms: Atoms, want: int) -> None:
        """Follow statements that have this truth in every row, or with VALUE, values that are known."""
        stated = self._stated(atoms)
        live = self._live(atoms)
        if stated:
            if want == VALUE:
                self._claim(*self.own_value(atoms), atoms)
            return
        applied = self.applied(atoms, live)
        if candidates := self.candidates(applied, want):
            (self.instance,) = self.shallowest(candidates, self.instance_within)
            if any(isinstance(outcome, Unknown) for instance, outcome in applied if instance is self.instance):
                raise Unshared  # The value is where the bounds of several rules meet.
            self._own_grounds(self.instance, atoms)
        elif want != FAILS:
            raise Unshared
        self._opponents(atoms, want, {instance.rule for instance in live})

    def follow_conflict(self, atoms: Atoms) -> None:
        """Follow atoms that are in conflict. The reason gives each side with its rule or its fact, and no grounds."""
        stated, live = self._stated(atoms), self._live(atoms)
        if self.plan.strata[atoms.key].recursive:
            # The constraint between a duty and its permission no longer shows, so only its premises can be compared.
            if len({instance.rule.outcome for instance in live}) < len(live):
                raise Unshared
            return
        applied = self.applied(atoms, live)
        if self.plan.predicates[atoms.key].type is None:
            for want in (HOLDS, FAILS):
                if candidates := self.candidates(applied, want):
                    self.shallowest(candidates, self.instance_within)
            return
        if stated or any(isinstance(outcome, Unknown) or instance.rule.first_match for instance, outcome in applied):
            raise Unshared
        for instance in self.shallowest([instance for instance, _ in applied], self.instance_within, len(applied)):
            assert not isinstance(instance.rule.outcome, bool)
            self._claim(instance.rule.outcome, instance.scope, atoms)

    def _stated(self, atoms: Atoms) -> bool:
        outcomes = self.stated(atoms)
        if outcomes > 1:
            raise Unshared
        self.is_stated = bool(outcomes)
        return self.is_stated

    def _live(self, atoms: Atoms) -> list[Instance]:
        """Return the atoms' live instances. A duty and its permission are proved together, so both must be alike."""
        if atoms.key not in self.shapes.in_loops:
            for key in sorted(self.plan.strata[atoms.key].recursive - {atoms.key}):
                self.stated(paired := Atoms(key, atoms.arguments))
                self.instances(paired)
        return self.instances(atoms)

    def _claim(self, value: Expression, scope: Scope, atoms: Atoms) -> None:
        value_type = self.plan.predicates[atoms.key].type
        assert value_type is not None
        self.state(value, scope)
        self.claims.append(len(self.shown))
        self.shown.append(Shown(value, scope, value_type))

    # The rule that applies

    def _own_grounds(self, instance: Instance, atoms: Atoms) -> None:
        rule, scope, _ = instance
        if not isinstance(value := rule.outcome, bool):
            self._claim(value, scope, atoms)
            if isinstance(value, Aggregate):
                self._total(value, scope, atoms)
            else:
                self.show_figures(value, scope)
                if isinstance(value, Read):
                    self.atoms(value, scope)  # Its figure is left out where an argument is none.
        self._show(rule.condition, HOLDS, scope, by_depth=True)

    def _total(self, total: Aggregate, scope: Scope, atoms: Atoms) -> None:
        """Follow the members that the reason lists. Outside a loop each has a line, and the rest are only counted."""
        cohort, is_in_loop = self.cohort, atoms.key in self.shapes.in_loops
        most = MOST_TESTS if is_in_loop else _LONGEST_LIST + 1
        every = partial(self.terms.members, cohort, total.member, total.condition, scope)
        heads = cohort.kept(lambda: ((names[:most], len(names)) for names in every()))
        if not is_in_loop and cohort.agree(lambda: [size > _LONGEST_LIST for _, size in heads]):
            self.member_counts, most = cohort.carry([size for _, size in heads]), MOST_LINES
        members = [names[:most] for names, _ in heads]
        for chosen in self.among(total.member, members, scope):
            truth = self.truth_of_choice([total.member], total.condition, chosen)
            if truth != FAILS and not isinstance(total.amount, Variable | Constant):
                self.state(total.amount, chosen)
                self.shown.append(Shown(total.amount, chosen, English(self.plan.predicates).type_of_amount(total)))

    # The rules against it

    def _opponents(self, atoms: Atoms, want: int, live: set[Rule]) -> None:
        """Follow the opponents that fail, as far as the reason quotes them."""
        rule = self.instance.rule if self.instance else None
        opponents = self.plan.opponents(atoms.key, rule, None if want == VALUE else want == HOLDS)
        is_quoted = want != HOLDS or rule is None or rule.unconditional
        # What an opponent's failure rests on may happen to prove an earlier ground, which the reason then gives.
        most = len(opponents) if self._had_choice or (rule and rule.implied) else (MOST_CLAUSES + 1) * is_quoted
        failing: list[Rule] = []
        for opponent in opponents:
            if len(failing) == most:
                break
            if opponent not in live and (scope := self.unified(opponent, atoms)) is not None:
                failing.append(opponent)
                for chosen in self.choices(opponent.existentials, opponent.condition, scope):
                    self._show(opponent.condition, FAILS, chosen, by_depth=False)
        agreeing = live.intersection(opponents) if live - {rule} else ()
        self.opponents = sorted([*failing, *agreeing], key=order_of)

    # Conditions

    def _show(self, condition: Condition, want: int, scope: Scope, *, by_depth: bool) -> None:
        """Follow a condition that has this truth. Of several grounds a proof takes the first, or the shallowest."""
        match condition:
            case Not():
                self._show(condition.condition, swapped(want), scope, by_depth=by_depth)
            case AtLeast():
                for part in self._deciding(condition, want, scope, by_depth=by_depth):
                    self._show(part, want, scope, by_depth=by_depth)
            case Some():
                if want == HOLDS:
                    self._witness(condition, scope, by_depth=by_depth)
            case Statement() | Given() | Comparison():
                self.show_figures(condition, scope)
            case _:
                assert_never(condition)

    def _deciding(self, junction: AtLeast, want: int, scope: Scope, *, by_depth: bool) -> Sequence[Condition]:
        """Return the parts that the reason may give for the junction's truth."""
        needed = parts_needed(junction, want)
        if needed in (0, len(junction.parts)):
            return junction.parts[:needed]
        if not by_depth:
            first: list[Condition] = []
            for part in junction.parts:
                if len(first) < needed:
                    first += self.have_truth([part], scope, want)
            return first
        parts = self.have_truth(junction.parts, scope, want)
        if len(parts) > needed:
            self._choose(len(parts), lambda at, depth: self.within(parts[at], want, scope, depth), needed)
        return parts

    def _witness(self, some: Some, scope: Scope, *, by_depth: bool) -> None:
        """Follow the record that the reason names. Outside a loop the selection has just the one."""
        witnesses: list[Scope] = []
        for chosen, truth in self.tried([some.variable], some.condition, scope):
            if truth == HOLDS:
                witnesses.append(chosen)
                if not by_depth:
                    break
        if len(witnesses) > 1:
            self._choose(len(witnesses), lambda at, depth: self.within(some.condition, HOLDS, witnesses[at], depth), 1)

    def _choose(self, options: int, lies_within: Callable[[int, int], bool], needed: int) -> None:
        self._had_choice = True
        self.takes_first &= max(self.shallowest(range(options), lies_within, needed)) < needed
