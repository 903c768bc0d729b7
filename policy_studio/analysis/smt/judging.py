"""What the facts and rules about one atom come to: priorities, presumptions and the closed world."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policy_studio.analysis.smt.evaluator import Evaluator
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
from policy_studio.analysis.smt.world import Arguments, Stated
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Constant


class Instance(NamedTuple):
    """A rule under one choice of its further variables."""

    truth: Truth
    outcome: Any  # True, False or an Amount


@dataclass(slots=True)
class Verdict:
    premise: Any  # a Truth or an Amount, in which a conflict reads as Unknown
    conflict: Formula = False
    facts: Sequence[Stated] = ()
    trials: dict[int, list[Instance]] = field(default_factory=dict)  # by rule
    applied: dict[int, list[Stated]] = field(default_factory=dict)
    torn: Formula = False  # it both must and must not be done
    contested: Formula = False  # the premise then reads as Unknown
    # For a verdict that was taken from a run: whether a missing fact could give the atom this outcome.
    awaits: Callable[[bool | None], Formula] | None = None

    @property
    def unknown(self) -> Formula:
        """As an answer."""
        undecided = self.premise.undecided if isinstance(self.premise, Truth) else self.premise.unknown
        return all_of(undecided, negated(self.conflict))

    def applies(self, rule: Rule) -> Formula:
        return any_of(*(stated for stated, _ in self.applied.get(rule.number, ())))

    def matches(self, rule: Rule) -> Formula:
        return any_of(*(instance.truth.holds for instance in self.trials.get(rule.number, ())))

    @property
    def every_rule_fails(self) -> Formula:
        return all_of(*(instance.truth.fails for instances in self.trials.values() for instance in instances))


class Hearing:
    """One atom's rules, tried by one evaluator. Contradiction rules are left to the encoding."""

    def __init__(self, evaluator: Evaluator, key: str, arguments: Arguments) -> None:
        self._evaluator = evaluator
        self._plan = plan = evaluator.plan
        self._predicate = plan.predicates[key]
        self._unreadable = evaluator.world.unreadable(self._predicate, arguments)
        self._rules = [rule for rule in plan.rules.get(key, ()) if rule.mode != "contradiction"]
        self._facts = evaluator.world.facts(plan.book, self._predicate, arguments)
        self._trials = {rule.number: list(self._tried(rule, arguments)) for rule in self._rules}

    def _tried(self, rule: Rule, arguments: Arguments) -> Iterator[Instance]:
        evaluator, bindings, fits = self._evaluator, dict[str, Amount](), []
        for place, argument in zip(rule.arguments, arguments, strict=True):
            if isinstance(place, Constant):
                fits.append(equal(evaluator.value(place, {}).at, argument))
            else:
                fits.append(equal(bindings.setdefault(place.name, exactly(argument)).at, argument))
                fits.append(evaluator.world.is_given(place.kind, argument))
        if (about_it := all_of(*fits)) is False:
            return
        valued = rule if not isinstance(rule.outcome, bool) else None
        for choice in evaluator.encoding.choices(evaluator, rule.further, rule.condition, bindings, valued):
            truth = evaluator.truth(rule.condition, choice.bindings)
            truth = choice._replace(exists=all_of(about_it, choice.exists)).restricted(truth)
            if truth.fails is not True or truth.holds is not False:
                outcome = rule.outcome
                yield Instance(
                    truth, outcome if isinstance(outcome, bool) else evaluator.value(outcome, choice.bindings)
                )

    def verdict(self) -> Verdict:
        applied: dict[int, list[Stated]] = {}
        for rule in self._rules:
            applied[rule.number] = [
                Stated(all_of(truth.holds, self._unopposed(rule, outcome), self._room(rule, outcome, applied)), outcome)
                for truth, outcome in self._trials[rule.number]
                if truth.holds is not False
            ]
        outcomes = [*self._facts, *(outcome for own in applied.values() for outcome in own)]
        premise, conflict = self._value(outcomes) if self._predicate.type else self._statement(outcomes)
        return Verdict(premise, conflict, self._facts, self._trials, applied)

    def _statement(self, outcomes: Sequence[Stated]) -> tuple[Truth, Formula]:
        true, false = _sides(outcomes)
        conflict = all_of(true, false) if len(outcomes) > 1 else False
        closed = self._plan.closed_world_covers(self._predicate.key) and self._unopposed(None, False)
        calm = negated(conflict)
        return Truth(all_of(true, calm), all_of(any_of(false, closed), calm)), conflict

    def _value(self, outcomes: Sequence[Stated]) -> tuple[Amount, Formula]:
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
        """Whatever is above the rule, or above the closed world, fails or agrees."""
        above = self._trials if rule is None else sorted(self._plan.above[rule.number])
        facts = self._facts if rule is None or rule.mode == "otherwise" else ()
        return all_of(
            *(implies(stated, outcomes_agree(outcome, other)) for stated, other in facts),
            *(
                any_of(truth.fails, outcomes_agree(outcome, other))
                for number in above
                for truth, other in self._trials[number]
            ),
        )

    def _room(self, rule: Rule, outcome: Any, applied: dict[int, list[Stated]]) -> Formula:
        """Whether nothing stands in a presumption's way. The rules that could have been heard before it."""
        if rule.mode != "presumption":
            return True
        if self._unreadable:
            return False
        rivals = [number for number in applied if rule.number not in self._plan.above[number]]
        shown = [*self._facts, *(other for number in rivals for other in applied[number])]
        trials = (it for number in rivals for it in self._trials[number]) if self._plan.book.format != "1" else ()
        outspoken = any_of(*(all_of(truth.holds, negated(outcomes_agree(outcome, other))) for truth, other in trials))
        return all_of(negated(outspoken), self._fits(outcome, shown))

    def _fits(self, outcome: Any, shown: Sequence[Stated]) -> Formula:
        """Return the formula that says that nothing is shown, or only bounds that the outcome lies within."""
        if self._predicate.type is None:
            return negated(any_of(*(stated for stated, _ in shown)))
        optional = self._predicate.optional
        known, clash = combined(shown, optional)
        untouched = all_of(
            negated(any_of(known.low.present, known.high.present)), same_truth(known.maybe_none, optional)
        )
        fits = all_of(outcome.decided, negated(combined([(True, known), (True, outcome)], optional)[1]))
        return all_of(negated(clash), known.unknown, any_of(untouched, fits))

    def defaults(self, side: bool) -> list[tuple[Formula, Rule | None]]:
        """Each default that gives a statement this outcome, with its own condition. No rule is the closed world."""
        found: list[tuple[Formula, Rule | None]] = [
            (any_of(*(instance.truth.holds for instance in self._trials[rule.number])), rule)
            for rule in self._rules
            if rule.mode == "otherwise" and rule.outcome is side
        ]
        return found + [(True, None)] * (not side and self._plan.closed_world_covers(self._predicate.key))

    def admits(self, defaults: Iterable[tuple[Formula, Rule | None]], side: bool) -> Formula:
        """Whether one of them is unopposed here."""
        return any_of(*(all_of(holds, self._unopposed(rule, side)) for holds, rule in defaults))


def _sides(outcomes: Sequence[Stated]) -> tuple[Formula, Formula]:
    true = any_of(*(all_of(stated, outcome) for stated, outcome in outcomes))
    return true, any_of(*(all_of(stated, negated(outcome)) for stated, outcome in outcomes))


def outcomes_agree(first: Any, second: Any) -> Formula:
    return agree(first, second) if isinstance(first, Amount) else same_truth(first, second)


def disagree(first: Stated, second: Stated, optional: bool) -> Formula:
    """Both are given, and cannot both be so."""
    if isinstance(first.outcome, Amount):
        differ = combined([(True, first.outcome), (True, second.outcome)], optional)[1]
    else:
        differ = negated(same_truth(first.outcome, second.outcome))
    return all_of(first.stated, second.stated, differ)
