"""Combine the facts and rules about one atom into its verdict, by priorities, presumptions and the closed world."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policy_studio.analysis.smt.evaluator import SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, equal, implies, negated, same_truth
from policy_studio.analysis.smt.values import (
    Amount,
    Truth,
    agree,
    blank,
    chosen,
    combined,
    exactly,
    within,
)
from policy_studio.analysis.smt.world import Arguments, GuardedOutcome
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Constant


class SymbolicInstance(NamedTuple):
    """A rule under one choice of its existential variables."""

    truth: Truth
    outcome: Any  # This is True, False or an Amount.


@dataclass(slots=True)
class SymbolicVerdict:
    """What is concluded about one atom, as formulas."""

    premise: Any  # This is a Truth or an Amount, in which a conflict reads as Unknown.
    conflict: Formula = False
    facts: Sequence[GuardedOutcome] = ()
    # These two are keyed by the rule's number.
    instances: dict[int, list[SymbolicInstance]] = field(default_factory=dict)
    applied: dict[int, list[GuardedOutcome]] = field(default_factory=dict)
    deontic_clash: Formula = False  # The act both must and must not be done.
    contested: Formula = False  # The premise then reads as Unknown.
    # A verdict that was taken from a run has this, to say whether a missing fact could give the atom an outcome.
    awaits: Callable[[bool | None], Formula] | None = None

    @property
    def unknown(self) -> Formula:
        """The formula that says that the answer is Unknown, and not Conflict."""
        undecided = self.premise.undecided if isinstance(self.premise, Truth) else self.premise.unknown
        return all_of(undecided, negated(self.conflict))

    def applies(self, rule: Rule) -> Formula:
        """Return the formula that says that the rule's conditions hold and nothing overrides it."""
        return any_of(*(stated for stated, _ in self.applied.get(rule.number, ())))

    def matches(self, rule: Rule) -> Formula:
        """Return the formula that says that the rule's conditions hold, whether or not it is overridden."""
        return any_of(*(instance.truth.holds for instance in self.instances.get(rule.number, ())))

    @property
    def every_rule_fails(self) -> Formula:
        return all_of(*(instance.truth.fails for instances in self.instances.values() for instance in instances))


class RuleEvaluation:
    """The rules of one atom, as one evaluator finds them. Contradiction rules are left to the encoding."""

    def __init__(self, evaluator: SymbolicEvaluator, key: str, arguments: Arguments) -> None:
        self._evaluator = evaluator
        self._plan = plan = evaluator.plan
        self._predicate = plan.predicates[key]
        self._unreadable = evaluator.world.unreadable(self._predicate, arguments)
        self._rules = [rule for rule in plan.rules.get(key, ()) if rule.mode != "contradiction"]
        self._facts = evaluator.world.facts(plan.book, self._predicate, arguments)
        self._instances = {rule.number: list(self._instances_of(rule, arguments)) for rule in self._rules}

    def _instances_of(self, rule: Rule, arguments: Arguments) -> Iterator[SymbolicInstance]:
        """Yield the rule's instances for the atom, apart from those that surely fail."""
        evaluator, bindings, fits = self._evaluator, dict[str, Amount](), []
        for place, argument in zip(rule.arguments, arguments, strict=True):
            if isinstance(place, Constant):
                fits.append(equal(evaluator.value(place, {}).at, argument))
            else:
                fits.append(equal(bindings.setdefault(place.name, exactly(argument)).at, argument))
                fits.append(evaluator.world.is_listed(place.kind, argument))
        if (about_it := all_of(*fits)) is False:
            return
        valued = rule if not isinstance(rule.outcome, bool) else None
        for choice in evaluator.encoding.choices(evaluator, rule.existentials, rule.condition, bindings, valued):
            truth = evaluator.truth(rule.condition, choice.bindings)
            truth = choice._replace(exists=all_of(about_it, choice.exists)).restricted(truth)
            if truth.fails is not True or truth.holds is not False:
                outcome = rule.outcome
                yield SymbolicInstance(
                    truth, outcome if isinstance(outcome, bool) else evaluator.value(outcome, choice.bindings)
                )

    def verdict(self) -> SymbolicVerdict:
        """Apply each rule that is unopposed, and combine the outcomes with the facts."""
        applied: dict[int, list[GuardedOutcome]] = {}
        for rule in self._rules:
            applied[rule.number] = [
                GuardedOutcome(
                    all_of(truth.holds, self._unopposed(rule, outcome), self._presumable(rule, outcome, applied)),
                    outcome,
                )
                for truth, outcome in self._instances[rule.number]
                if truth.holds is not False
            ]
        outcomes = [*self._facts, *(outcome for own in applied.values() for outcome in own)]
        premise, conflict = self._value(outcomes) if self._predicate.type else self._statement(outcomes)
        return SymbolicVerdict(premise, conflict, self._facts, self._instances, applied)

    def _statement(self, outcomes: Sequence[GuardedOutcome]) -> tuple[Truth, Formula]:
        """Return a statement's truth, and the formula that says that it is in conflict."""
        true, false = sides(outcomes)
        conflict = all_of(true, false) if len(outcomes) > 1 else False
        closed = self._plan.closed_world_covers(self._predicate.key) and self._unopposed(None, False)
        no_conflict = negated(conflict)
        return Truth(all_of(true, no_conflict), all_of(any_of(false, closed), no_conflict)), conflict

    def _value(self, outcomes: Sequence[GuardedOutcome]) -> tuple[Amount, Formula]:
        """Return what is known of a value, and the formula that says that it is in conflict."""
        predicate, world = self._predicate, self._evaluator.world
        assert predicate.type is not None
        if len(outcomes) == 1 and outcomes[0].stated is True and (not self._rules or outcomes[0].outcome.exact is True):
            return outcomes[0].outcome, False
        known, clash = combined(outcomes, predicate.optional)
        if predicate.is_input and not self._rules and not self._unreadable:
            declared = within(world.span(predicate.declared, predicate.type), predicate.optional)
            known = chosen(any_of(*(stated for stated, _ in outcomes)), known, declared)
        return chosen(clash, blank(predicate.optional), known), clash

    def _unopposed(self, rule: Rule | None, outcome: Any) -> Formula:
        """Return the formula that says that all that is superior to the rule fails or agrees.

        None stands for the closed world, to which every rule is superior.
        """
        above = self._instances if rule is None else sorted(self._plan.superiors[rule.number])
        facts = self._facts if rule is None or rule.mode == "otherwise" else ()
        return all_of(
            *(implies(stated, outcomes_agree(outcome, other)) for stated, other in facts),
            *(
                any_of(truth.fails, outcomes_agree(outcome, other))
                for number in above
                for truth, other in self._instances[number]
            ),
        )

    def _presumable(self, rule: Rule, outcome: Any, applied: dict[int, list[GuardedOutcome]]) -> Formula:
        """Return the formula that says that nothing stands in a presumption's way.

        The rules that could do so have been applied before it.
        """
        if rule.mode != "presumption":
            return True
        if self._unreadable:
            return False
        rivals = [number for number in applied if rule.number not in self._plan.superiors[number]]
        shown = [*self._facts, *(other for number in rivals for other in applied[number])]
        instances = []
        if self._plan.book.format != "1":
            instances = [instance for number in rivals for instance in self._instances[number]]
        contradicted = any_of(
            *(all_of(truth.holds, negated(outcomes_agree(outcome, other))) for truth, other in instances)
        )
        return all_of(negated(contradicted), self._fits(outcome, shown))

    def _fits(self, outcome: Any, shown: Sequence[GuardedOutcome]) -> Formula:
        """Return the formula that says that nothing is shown, or only bounds that the outcome lies within."""
        if self._predicate.type is None:
            return negated(any_of(*(stated for stated, _ in shown)))
        optional = self._predicate.optional
        known, clash = combined(shown, optional)
        untouched = all_of(
            negated(any_of(known.low.present, known.high.present)), same_truth(known.maybe_none, optional)
        )
        _, clash_with_outcome = combined([(True, known), (True, outcome)], optional)
        fits = all_of(outcome.decided, negated(clash_with_outcome))
        return all_of(negated(clash), known.unknown, any_of(untouched, fits))

    def defaults(self, side: bool) -> list[tuple[Formula, Rule | None]]:
        """Return each default that gives a statement this outcome, with its condition.

        None stands for the closed world.
        """
        found: list[tuple[Formula, Rule | None]] = [
            (any_of(*(instance.truth.holds for instance in self._instances[rule.number])), rule)
            for rule in self._rules
            if rule.mode == "otherwise" and rule.outcome is side
        ]
        if not side and self._plan.closed_world_covers(self._predicate.key):
            found.append((True, None))
        return found

    def admits(self, defaults: Iterable[tuple[Formula, Rule | None]], side: bool) -> Formula:
        """Return the formula that says that one of the defaults holds and is unopposed."""
        return any_of(*(all_of(holds, self._unopposed(rule, side)) for holds, rule in defaults))


def sides(outcomes: Sequence[GuardedOutcome]) -> tuple[Formula, Formula]:
    """Return the formulas that say that some outcome is True, and that some outcome is False."""
    true = any_of(*(all_of(stated, outcome) for stated, outcome in outcomes))
    return true, any_of(*(all_of(stated, negated(outcome)) for stated, outcome in outcomes))


def outcomes_agree(first: Any, second: Any) -> Formula:
    return agree(first, second) if isinstance(first, Amount) else same_truth(first, second)


def disagree(first: GuardedOutcome, second: GuardedOutcome, optional: bool) -> Formula:
    """Return the formula that says that both outcomes are given, and cannot both be so."""
    if isinstance(first.outcome, Amount):
        _, differ = combined([(True, first.outcome), (True, second.outcome)], optional)
    else:
        differ = negated(same_truth(first.outcome, second.outcome))
    return all_of(first.stated, second.stated, differ)
