"""Encode one policy over one world. Each atom's verdict becomes formulas when it is first read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Final

from policy_studio.analysis.smt.contests import Contests
from policy_studio.analysis.smt.evaluator import Choice, Premises, SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, identity, implies, negated, same_truth
from policy_studio.analysis.smt.judging import RuleEvaluation, SymbolicVerdict
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.analysis.smt.values import Amount, Truth, blank, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.analysis.versions import Topic, deontic_pairs_of
from policy_studio.logic.graphs import components_in_order, reachable
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Aggregate, Condition, Variable, predicates_in
from policy_studio.reasoner.stratification import Plan

MOST_ATOMS: Final = 30_000
_SERIALS: Final = count(1)


def atom_key(key: str, arguments: Arguments) -> tuple[object, ...]:
    """Return a hashable key for an atom whose arguments may be z3 terms."""
    return key, *map(identity, arguments)


def bindings_of(variables: Sequence[Variable], subject: Arguments) -> Bindings:
    return {variable.name: exactly(number) for variable, number in zip(variables, subject, strict=True)}


class SmtEncoding(ABC):
    """What the finite and the unbounded encoding share. They differ in how they treat quantifiers and recursion."""

    def __init__(self, plan: Plan, world: World) -> None:
        self.plan = plan
        self.world = world
        self.serial = next(_SERIALS)  # It keeps this encoding's unknowns apart from another version's.
        self.evaluator = SymbolicEvaluator(self, self.premise)
        self.verdicts: dict[tuple[object, ...], tuple[Arguments, SymbolicVerdict]] = {}
        # A predicate that means the same in another version is left to that version's encoding.
        self.shared: dict[str, SmtEncoding] = {}
        self.deontic_pairs = deontic_pairs_of(plan.book)
        # These are the reasoner's recursive strata, by predicate. A `must` and a `may` that read each other only to
        # find a deontic clash are left out.
        self.recursive_strata = {
            key: stratum.recursive
            for key, stratum in plan.strata.items()
            if stratum.recursive and not self._is_only_deontic_pair(stratum.recursive)
        }
        self.loops = _loops(plan, set(self.recursive_strata.values()))
        self._surely = Contests(self.evaluator, self.verdict, self.recursive_strata, possibly=False)
        self._possibly = Contests(self.evaluator, self.verdict, self.recursive_strata, possibly=True)
        # No presumption applies past a contested atom, and the formulas do not follow that.
        presumed = (rule.predicate for rule in plan.book.rules if rule.mode == "presumption")
        self.beneath_presumptions = reachable((read for key in presumed for read in plan.needs[key]), plan.needs)

    def _is_only_deontic_pair(self, loop: frozenset[str]) -> bool:
        """Return True if the stratum is just a deontic pair, and no written rule makes it recursive."""
        rules = (rule for key in loop for rule in self.plan.rules.get(key, ()) if rule.sentence > 0)
        read = {key for rule in rules for term in rule.terms for key in predicates_in(term)}
        return loop == set(self.deontic_pairs.get(min(loop), ())) and not read & loop

    @abstractmethod
    def choices(
        self,
        evaluator: SymbolicEvaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Aggregate | None = None,
    ) -> Iterable[Choice]:
        """Return enough choices of records to decide the condition.

        If `purpose` is a total or a rule that gives a value, they are also enough to know that value.
        """

    @abstractmethod
    def total(self, evaluator: SymbolicEvaluator, total: Aggregate, bindings: Bindings) -> Amount:
        """Return the value of a total, a count, an extreme or an average."""

    @abstractmethod
    def _judged(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        """Encode the verdict of an atom that has not been read before."""

    def suggest(self, kinds: Sequence[str], arguments: Arguments) -> None:  # noqa: B027
        """Take a hint that these records are about to be asked about. By default it is ignored."""

    def read(self, premises: Premises, key: str, arguments: Arguments) -> Any:
        """Look the atom up in the premises, and return its Truth or Amount."""
        return premises(key, arguments)

    def premise(self, key: str, arguments: Arguments) -> Any:
        """Return the atom's Truth or Amount as a rule reads it."""
        return self.verdict(key, arguments).premise

    def verdict(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        """Return the atom's verdict, and encode it if this is the first time that it is read."""
        if key in self.shared:
            return self.shared[key].verdict(key, arguments)
        if (atom := atom_key(key, arguments)) not in self.verdicts:
            with self.world.about(key):
                if self._is_plain_pair(key):
                    verdict = self._deontic_verdict(key, arguments)
                else:
                    verdict = self._judged(key, arguments)
                self.adopt(key, arguments, verdict)
        _, verdict = self.verdicts[atom]
        return verdict

    def _is_plain_pair(self, key: str) -> bool:
        """Return True if the predicate is one of a deontic pair that lies in no recursive stratum."""
        return key in self.deontic_pairs and key not in self.recursive_strata

    def _with_contest(self, key: str, arguments: Arguments, verdict: SymbolicVerdict) -> SymbolicVerdict:
        """Return the verdict with its premise unknown where it is contested.

        The cases in which the two approximations of a contest differ are marked as inexact.
        """
        if not self.plan.can_be_contested(key, has_facts=bool(verdict.facts)) or self._is_plain_pair(key):
            return verdict
        exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
        possibly = self._possibly.contested(key, arguments, verdict)
        if self.plan.strata[key].recursive or key in self.beneath_presumptions:
            self.world.current.mark_inexact(all_of(exists, possibly))
            return verdict
        surely = self._surely.contested(key, arguments, verdict)
        if identity(possibly) != identity(surely):
            self.world.current.mark_inexact(all_of(exists, possibly, negated(surely)))
        if isinstance(verdict.premise, Truth):
            premise: Any = Truth(*(all_of(side, negated(surely)) for side in verdict.premise))
        else:
            premise = chosen(surely, blank(self.plan.predicates[key].optional), verdict.premise)
        return replace(verdict, premise=premise, contested=surely)

    def _pair_may_be_contested(
        self, key: str, arguments: Arguments, duty: SymbolicVerdict, permission: SymbolicVerdict
    ) -> Formula:
        """Return the formula that says that a missing fact might yet put a duty or its permission in conflict."""
        if not self.plan.has_contests:
            return False
        (duty_key, permission_key), contests = self.deontic_pairs[key], self._possibly
        return any_of(
            contests.contested(duty_key, arguments, duty),
            contests.contested(permission_key, arguments, permission),
            all_of(
                duty.premise.holds, permission.unknown, contests.awaits(permission_key, arguments, permission, False)
            ),
            all_of(permission.premise.fails, duty.unknown, contests.awaits(duty_key, arguments, duty, True)),
        )

    def _deontic_verdict(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        """Encode a duty together with its permission, and return the verdict of the one that `key` names."""
        duty_key, permission_key = self.deontic_pairs[key]
        duty = self.evaluate_rules(self.evaluator, duty_key, arguments).verdict()
        evaluator = SymbolicEvaluator(
            self, lambda other, at: duty.premise if other == duty_key else self.premise(other, at)
        )
        permission = self.evaluate_rules(evaluator, permission_key, arguments).verdict()
        exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
        self.world.current.mark_inexact(all_of(exists, self._pair_may_be_contested(key, arguments, duty, permission)))
        forbidden = permission.premise.fails
        # In a closed world an implied rule permits each duty, and so meets any ban head on.
        if self.plan.book.closed_world:
            written = (
                own for number, own in permission.applied.items() if self.plan.book.rules[number - 1].sentence > 0
            )
            allowed = (all_of(*outcome) for own in (permission.facts, *written) for outcome in own)
            forbidden = all_of(permission.conflict, negated(any_of(*allowed)))
        verdict = duty if key == duty_key else permission
        deontic_clash = all_of(duty.premise.holds, forbidden)
        premise = Truth(*(all_of(side, negated(deontic_clash)) for side in verdict.premise))
        return replace(
            verdict, premise=premise, conflict=any_of(verdict.conflict, deontic_clash), deontic_clash=deontic_clash
        )

    def adopt(self, key: str, arguments: Arguments, verdict: SymbolicVerdict) -> None:
        """Store the atom's verdict, and require that the case's own fact about it is consistent with its rules."""
        self.verdicts[atom_key(key, arguments)] = arguments, self._with_contest(key, arguments, verdict)
        self.world.current.require(self.consistent_with_rules(key, arguments, verdict))

    def evaluate_rules(self, evaluator: SymbolicEvaluator, key: str, arguments: Arguments) -> RuleEvaluation:
        """Evaluate the atom's rules. Raise OutOfReach if time has run out or the encoding has grown too large."""
        self.world.deadline.left()
        if len(self.verdicts) > MOST_ATOMS:
            raise OutOfReach(f"it turns on over {MOST_ATOMS:,} statements and values")
        with self.world.about(key):
            return RuleEvaluation(evaluator, key, arguments)

    def consistent_with_rules(self, key: str, arguments: Arguments, verdict: SymbolicVerdict) -> Formula:
        """Return the formula that says that the case's own fact contradicts no rule whose conditions hold."""
        if fact := self.world.fills_in(self.plan.predicates[key], arguments):
            rules = [rule for rule in self.plan.rules.get(key, ()) if rule.mode != "presumption"]
            against = (all_of(verdict.matches(rule), negated(same_truth(rule.outcome, fact.outcome))) for rule in rules)
            return implies(fact.stated, negated(any_of(*against)))
        return True

    def unstated(self, key: str, arguments: Arguments) -> Formula:
        """Return the formula that says that the case does not itself state the atom that is asked about."""
        fact = self.world.fills_in(self.plan.predicates[key], arguments)
        return fact is None or negated(fact.stated)

    def asked(self, topic: Topic, subject: Arguments) -> tuple[Formula, SymbolicVerdict]:
        """Return the formula that says that the topic is asked of this subject, and the verdict on it."""
        bindings = bindings_of(topic.variables, subject)
        arguments = tuple(self.evaluator.value(place, bindings).at for place in topic.places)
        among = self.evaluator.truth(topic.among, bindings).holds
        in_scope = negated(self.evaluator.truth(topic.scope, bindings).fails)
        return all_of(among, in_scope, self.unstated(topic.key, arguments)), self.verdict(topic.key, arguments)

    def deontic_clash(self, key: str, arguments: Arguments) -> Formula:
        """Return the formula that says that an act both must and must not be done, which puts both in conflict."""
        if key not in self.deontic_pairs or key not in self.recursive_strata:
            return self.verdict(key, arguments).deontic_clash
        duty, permission = (self.premise(other, arguments) for other in self.deontic_pairs[key])
        return all_of(duty.holds, permission.fails)

    def may_yet_clash(self, key: str, arguments: Arguments) -> Formula:
        """Return the formula that says that a missing fact may yet bring a deontic clash in a recursive stratum."""
        if key not in self.deontic_pairs or not self.plan.has_contests or not self.world.may_lack_facts(self.plan.book):
            return False
        duty, permission = (self.premise(other, arguments) for other in self.deontic_pairs[key])
        return any_of(all_of(duty.holds, permission.undecided), all_of(permission.fails, duty.undecided))


def _loops(plan: Plan, recursive_strata: Iterable[frozenset[str]]) -> dict[str, frozenset[str]]:
    """Return, by predicate, the cycles that are left of the recursive strata without their contradiction rules.

    Those rules fire only in a conflict.
    """
    found: dict[str, frozenset[str]] = {}
    for stratum in recursive_strata:
        needs: dict[str, set[str]] = {}
        for key in sorted(stratum):
            rules = [rule for rule in plan.rules.get(key, ()) if rule.mode != "contradiction"]
            needs[key] = {read for rule in rules for read in predicates_in(*rule.terms)}
        groups = [sorted(stratum)] if stratum & plan.value_loops else components_in_order(needs)
        for group in groups:
            if len(group) > 1 or group[0] in needs[group[0]]:
                found |= dict.fromkeys(group, frozenset(group))
    return found
