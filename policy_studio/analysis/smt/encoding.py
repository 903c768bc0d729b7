"""One policy over one world: each atom's verdict as formulas, worked out when it is first read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Final

from policy_studio.analysis.smt.contests import Contests
from policy_studio.analysis.smt.evaluator import Choice, Evaluator, Premises
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, identity, implies, negated, same_truth
from policy_studio.analysis.smt.judging import Hearing, Verdict
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.analysis.smt.values import Amount, Truth, blank, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.analysis.versions import Topic, twins_of
from policy_studio.logic.graphs import groups_in_order, reachable
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Total, Variable, predicates_in
from policy_studio.reasoner.stratification import Plan

MOST_ATOMS: Final = 30_000
_SERIALS: Final = count(1)


def atom_key(key: str, arguments: Arguments) -> tuple[object, ...]:
    return key, *map(identity, arguments)


class Encoding(ABC):
    def __init__(self, plan: Plan, world: World) -> None:
        self.plan = plan
        self.world = world
        self.serial = next(_SERIALS)  # keeps its own unknowns apart from another version's
        self.evaluator = Evaluator(self, self.premise)
        self.verdicts: dict[tuple[object, ...], tuple[Arguments, Verdict]] = {}
        self.shared: dict[str, Encoding] = {}  # predicates that mean the same in another version, which encodes them
        self.twins = twins_of(plan.book)
        # The reasoner's loops, but for a `must` and a `may` that read each other only to find that they are torn.
        self.knots = {key: s.loop for key, s in plan.strata.items() if s.loop and not self._only_twins(s.loop)}
        self.loops = _loops(plan, set(self.knots.values()))
        self._surely, self._possibly = Contests(self, possibly=False), Contests(self, possibly=True)
        # No presumption applies past a contested atom, and the formulas do not follow that.
        presumed = (rule.predicate for rule in plan.book.rules if rule.mode == "presumption")
        self.beneath_presumptions = reachable((read for key in presumed for read in plan.needs[key]), plan.needs)

    def _only_twins(self, loop: frozenset[str]) -> bool:
        rules = (rule for key in loop for rule in self.plan.rules.get(key, ()) if rule.sentence > 0)
        read = {key for rule in rules for term in rule.terms for key in predicates_in(term)}
        return loop == set(self.twins.get(min(loop), ())) and not read & loop

    @abstractmethod
    def choices(
        self,
        evaluator: Evaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Total | None = None,
    ) -> Iterable[Choice]:
        """Enough to decide the condition; for a total or a rule that gives a value, enough to know that value."""

    @abstractmethod
    def total(self, evaluator: Evaluator, total: Total, bindings: Bindings) -> Amount: ...

    @abstractmethod
    def _judged(self, key: str, arguments: Arguments) -> Verdict: ...

    def suggest(self, kinds: Sequence[str], arguments: Arguments) -> None:  # noqa: B027
        """These records are about to be asked about."""

    def read(self, premises: Premises, key: str, arguments: Arguments) -> Any:
        return premises(key, arguments)

    def premise(self, key: str, arguments: Arguments) -> Any:
        return self.verdict(key, arguments).premise

    def verdict(self, key: str, arguments: Arguments) -> Verdict:
        if key in self.shared:
            return self.shared[key].verdict(key, arguments)
        if (atom := atom_key(key, arguments)) not in self.verdicts:
            with self.world.about(key):
                judge = self._twinned if key in self.twins and key not in self.knots else self._judged
                self.adopt(key, arguments, judge(key, arguments))
        return self.verdicts[atom][1]

    def _with_contest(self, key: str, arguments: Arguments, verdict: Verdict) -> Verdict:
        """Return the verdict with its premise unknown where it is contested. What the formulas miss is a doubt."""
        if not self.plan.can_be_contested(key, has_facts=bool(verdict.facts)) or (
            key in self.twins and key not in self.knots
        ):
            return verdict
        exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
        possibly = self._possibly.contested(key, arguments, verdict)
        if self.plan.strata[key].loop or key in self.beneath_presumptions:
            self.world.here.doubt(all_of(exists, possibly))
            return verdict
        surely = self._surely.contested(key, arguments, verdict)
        if identity(possibly) != identity(surely):
            self.world.here.doubt(all_of(exists, possibly, negated(surely)))
        if isinstance(verdict.premise, Truth):
            premise: Any = Truth(*(all_of(side, negated(surely)) for side in verdict.premise))
        else:
            premise = chosen(surely, blank(self.plan.predicates[key].optional), verdict.premise)
        return replace(verdict, premise=premise, contested=surely)

    def _twins_may_be_contested(self, key: str, arguments: Arguments, duty: Verdict, permission: Verdict) -> Formula:
        """Return the formula that says that a missing fact might yet put a duty or its permission in conflict."""
        if not self.plan.has_contests:
            return False
        (duty_key, permission_key), contests = self.twins[key], self._possibly
        return any_of(
            contests.contested(duty_key, arguments, duty),
            contests.contested(permission_key, arguments, permission),
            all_of(
                duty.premise.holds, permission.unknown, contests.awaits(permission_key, arguments, permission, False)
            ),
            all_of(permission.premise.fails, duty.unknown, contests.awaits(duty_key, arguments, duty, True)),
        )

    def _twinned(self, key: str, arguments: Arguments) -> Verdict:
        duty_key, permission_key = self.twins[key]
        duty = self.hearing(self.evaluator, duty_key, arguments).verdict()
        evaluator = Evaluator(self, lambda other, at: duty.premise if other == duty_key else self.premise(other, at))
        permission = self.hearing(evaluator, permission_key, arguments).verdict()
        exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
        self.world.here.doubt(all_of(exists, self._twins_may_be_contested(key, arguments, duty, permission)))
        forbidden = permission.premise.fails
        if self.plan.book.closed_world:  # a rule of its own then permits each duty, and so meets any ban head on
            written = (
                own for number, own in permission.applied.items() if self.plan.book.rules[number - 1].sentence > 0
            )
            allowed = (all_of(*outcome) for own in (permission.facts, *written) for outcome in own)
            forbidden = all_of(permission.conflict, negated(any_of(*allowed)))
        verdict, torn = duty if key == duty_key else permission, all_of(duty.premise.holds, forbidden)
        premise = Truth(*(all_of(side, negated(torn)) for side in verdict.premise))
        return replace(verdict, premise=premise, conflict=any_of(verdict.conflict, torn), torn=torn)

    def adopt(self, key: str, arguments: Arguments, verdict: Verdict) -> None:
        self.verdicts[atom_key(key, arguments)] = arguments, self._with_contest(key, arguments, verdict)
        self.world.here.require(self.in_line(key, arguments, verdict))

    def hearing(self, evaluator: Evaluator, key: str, arguments: Arguments) -> Hearing:
        self.world.deadline.left()
        if len(self.verdicts) > MOST_ATOMS:
            raise OutOfReach(f"it turns on over {MOST_ATOMS:,} statements and values")
        with self.world.about(key):
            return Hearing(evaluator, key, arguments)

    def in_line(self, key: str, arguments: Arguments, verdict: Verdict) -> Formula:
        """A case may fill in what the rules leave open, but never contradict one whose conditions hold."""
        if fact := self.world.fills_in(self.plan.predicates[key], arguments):
            rules = [rule for rule in self.plan.rules.get(key, ()) if rule.mode != "presumption"]
            against = (all_of(verdict.matches(rule), negated(same_truth(rule.outcome, fact.outcome))) for rule in rules)
            return implies(fact.stated, negated(any_of(*against)))
        return True

    def unstated(self, key: str, arguments: Arguments) -> Formula:
        """A case does not state the very thing that is asked of it."""
        fact = self.world.fills_in(self.plan.predicates[key], arguments)
        return fact is None or negated(fact.stated)

    def asked(self, topic: Topic, subject: Arguments) -> tuple[Formula, Verdict]:
        """Whether the topic is asked of this subject, and its verdict."""
        bindings = {variable.name: exactly(number) for variable, number in zip(topic.variables, subject, strict=True)}
        arguments = tuple(self.evaluator.value(place, bindings).at for place in topic.places)
        among = self.evaluator.truth(topic.among, bindings).holds
        return all_of(among, self.unstated(topic.key, arguments)), self.verdict(topic.key, arguments)

    def torn(self, key: str, arguments: Arguments) -> Formula:
        """It both must and must not be done, which puts both statements in conflict."""
        if key not in self.twins or key not in self.knots:
            return self.verdict(key, arguments).torn
        duty, permission = (self.premise(twin, arguments) for twin in self.twins[key])
        return all_of(duty.holds, permission.fails)

    def may_yet_be_torn(self, key: str, arguments: Arguments) -> Formula:
        """For a statement of a loop, return the formula that says that its twin may be waiting for a missing fact."""
        if key not in self.twins or not self.plan.has_contests or not self.world.may_lack_facts(self.plan.book):
            return False
        duty, permission = (self.premise(twin, arguments) for twin in self.twins[key])
        return any_of(all_of(duty.holds, permission.undecided), all_of(permission.fails, duty.undecided))


def _loops(plan: Plan, knots: Iterable[frozenset[str]]) -> dict[str, frozenset[str]]:
    """What is left of them without the contradiction rules, which never fire but in a conflict."""
    found: dict[str, frozenset[str]] = {}
    for knot in knots:
        rules = {
            key: [rule for rule in plan.rules.get(key, ()) if rule.mode != "contradiction"] for key in sorted(knot)
        }
        needs = {
            key: {read for r in own for term in r.terms for read in predicates_in(term)} for key, own in rules.items()
        }
        for group in [sorted(knot)] if knot & plan.value_loops else groups_in_order(needs):
            if len(group) > 1 or group[0] in needs[group[0]]:
                found |= dict.fromkeys(group, frozenset(group))
    return found
