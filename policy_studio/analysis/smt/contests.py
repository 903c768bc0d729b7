"""Encode when an atom is contested: a rule that would contradict it is only waiting for a missing fact.

The formulas follow a rule down through its comparisons and through the predicates that it reads. They do not follow a
quantifier or a recursive stratum. So there are two approximations: the atom is surely contested if it is so when those
wait for nothing, and possibly contested if it is so when they wait whenever they are undecided.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import assert_never

from policy_studio.analysis.smt.evaluator import SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_least, identity, negated, same_truth
from policy_studio.analysis.smt.judging import SymbolicInstance, SymbolicVerdict, outcomes_agree
from policy_studio.analysis.smt.values import Amount, Truth, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings
from policy_studio.logic.rules import Rule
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
    ranges_over_dates,
)


class Contests:
    """One of the two approximations of contests: the upper one if `possibly`, and otherwise the lower one."""

    def __init__(
        self,
        evaluator: SymbolicEvaluator,
        verdict_of: Callable[[str, Arguments], SymbolicVerdict],
        recursive: Container[str],
        *,
        possibly: bool,
    ) -> None:
        self._evaluator = evaluator
        self._plan = evaluator.plan
        self._verdict_of = verdict_of
        self._recursive = recursive
        # A range of dates whose end is unknown waits for its days, even where no fact is missing.
        book = evaluator.plan.book
        terms = (term for rule in book.rules for term in rule.terms)
        self._unfollowed_waits = possibly and (evaluator.world.may_lack_facts(book) or ranges_over_dates(*terms))
        self._awaited: dict[tuple[object, ...], Formula] = {}

    def contested(self, key: str, arguments: Arguments, verdict: SymbolicVerdict) -> Formula:
        """Return the formula that says that the atom is contested. The verdict is that of its rules and facts."""
        rules = [rule for rule in self._rules(verdict) if rule.mode != "presumption"]
        needs = {rule: self._rule_awaits(rule, arguments, verdict) for rule in rules}
        if all(need is False for need in needs.values()):
            return False
        live = [(rule, self._is_live(rule, it, verdict), it) for rule in rules for it in verdict.instances[rule.number]]
        known = verdict.premise
        if isinstance(known, Truth):
            challenges = [
                all_of(alive, needs[rule], known.fails if it.outcome else known.holds) for rule, alive, it in live
            ]
        else:
            stricter = negated(same_truth(known.maybe_none, self._plan.predicates[key].optional))
            is_bounded = all_of(known.unknown, any_of(known.low.present, known.high.present, stricter))
            has_rivals = all_of(is_bounded, at_least(2, (alive for _, alive, _ in live)))
            challenges = [
                all_of(
                    alive,
                    needs[rule],
                    any_of(has_rivals, all_of(known.decided, negated(outcomes_agree(known, it.outcome)))),
                )
                for rule, alive, it in live
            ]
        presumed = any_of(*(verdict.applies(rule) for rule in self._rules(verdict) if rule.mode == "presumption"))
        return all_of(any_of(*challenges), negated(presumed))

    def awaits(self, key: str, arguments: Arguments, verdict: SymbolicVerdict, wanted: bool | None) -> Formula:
        """Return the formula that says that a missing fact could give an undecided atom the wanted outcome, or any."""
        if verdict.awaits is not None:
            return verdict.awaits(wanted)
        stated = any_of(*(fact.stated for fact in verdict.facts))
        ways = [verdict.contested, self._plan.predicates[key].is_input and negated(stated)]
        for rule in self._rules(verdict):
            if wanted is None or rule.outcome is wanted:
                is_live = any_of(*(self._is_live(rule, it, verdict) for it in verdict.instances[rule.number]))
                ways.append(all_of(is_live, negated(verdict.conflict), self._rule_awaits(rule, arguments, verdict)))
            if wanted is not True and rule.outcome is True and self._plan.closed_world_covers(key):
                ways.append(all_of(negated(verdict.conflict), self._own_parts(rule, arguments, verdict, None)))
        return any_of(*ways)

    def _rules(self, verdict: SymbolicVerdict) -> list[Rule]:
        return [self._plan.book.rules[number - 1] for number in verdict.instances]

    def _is_live(self, rule: Rule, instance: SymbolicInstance, verdict: SymbolicVerdict) -> Formula:
        """Return the formula that says that the instance does not fail, and that nothing overrides it."""
        higher = (other for other in self._rules(verdict) if other.number in self._plan.superiors[rule.number])
        facts = verdict.facts if rule.mode == "otherwise" else ()
        return negated(any_of(instance.truth.fails, *map(verdict.matches, higher), *(fact.stated for fact in facts)))

    def _rule_awaits(self, rule: Rule, arguments: Arguments, verdict: SymbolicVerdict) -> Formula:
        """Return the formula that says that the rule, or one that stands in its way, waits for a missing fact."""
        in_its_way = [
            other
            for other in self._rules(verdict)
            if other.number in self._plan.superiors[rule.number] or (rule.mode == "presumption" and other is not rule)
        ]
        others = (self._own_parts(other, arguments, verdict, None) for other in in_its_way)
        return any_of(self._own_parts(rule, arguments, verdict, True), *others)

    def _own_parts(self, rule: Rule, arguments: Arguments, verdict: SymbolicVerdict, wanted: bool | None) -> Formula:
        """Return the formula that says that the rule's own condition or value waits for a missing fact."""
        memo = rule.number, wanted, *map(identity, arguments)
        if memo not in self._awaited:
            instances = verdict.instances[rule.number]
            if rule.existentials or rule.predicate in self._recursive:
                waits = self._unfollowed_waits and any_of(*map(_is_open, instances))
            else:
                places = zip(rule.arguments, arguments, strict=True)
                bindings = {place.name: exactly(at) for place, at in places if isinstance(place, Variable)}
                parts = [self._term(term, bindings, wanted) for term in rule.terms] if instances else []
                waits = all_of(any_of(*parts), any_of(*(negated(it.truth.fails) for it in instances)))
            self._awaited[memo] = waits
        return self._awaited[memo]

    def _term(self, term: Term, bindings: Bindings, wanted: bool | None) -> Formula:
        """Return the formula that says that the term is undecided, and waits for a missing fact."""
        waits: Formula
        match term:
            case Variable() | Constant():
                return False
            case Not():
                return self._term(term.condition, bindings, None if wanted is None else not wanted)
            case Some() | Aggregate():
                waits = self._unfollowed_waits
            case AtLeast():
                waits = any_of(*self._each(term.parts, bindings, wanted))
            case Comparison():
                parts = self._each(term.arguments, bindings, wanted)
                waits = any_of(*parts, self._calendar_or_clock(term, term.calendar, bindings))
            case Operation():
                parts = self._each(term.arguments, bindings, wanted)
                waits = any_of(*parts, self._calendar_or_clock(term, term.unit, bindings))
            case Given():
                is_named = all_of(*(self._evaluator.value(part, bindings).exact for part in term.arguments))
                waits = any_of(*self._each(term.arguments, bindings, wanted), is_named)
            case Read() | Statement():
                waits = any_of(*self._each(term.arguments, bindings, wanted), self._atom(term, bindings, wanted))
            case _:
                assert_never(term)
        if waits is False:
            return False
        if isinstance(term, Read | Operation | Aggregate):
            return all_of(waits, self._evaluator.value(term, bindings).unknown)
        return all_of(waits, self._evaluator.truth(term, bindings).undecided)

    def _each(self, terms: tuple[Term, ...], bindings: Bindings, wanted: bool | None) -> list[Formula]:
        return [self._term(term, bindings, wanted) for term in terms]

    def _calendar_or_clock(self, term: Comparison | Operation, calendar_name: str, bindings: Bindings) -> Formula:
        """Return the formula that says that the term looks up a list of days or the clock, which may be missing."""
        calendar = self._plan.book.calendars.get(calendar_name)
        if not (calendar and calendar.lists):
            return not term.arguments  # Only the clock has no arguments.
        return all_of(*(self._evaluator.value(part, bindings).exact for part in term.arguments))

    def _atom(self, term: Read | Statement, bindings: Bindings, wanted: bool | None) -> Formula:
        """Return the formula that says that the atom which the term reads waits for a missing fact."""
        arguments = [self._evaluator.value(part, bindings) for part in term.arguments]
        if (is_named := all_of(*(argument.exact for argument in arguments))) is False:
            return False
        if self._plan.strata[term.predicate].recursive:
            return self._unfollowed_waits
        side = wanted if isinstance(term, Statement) else None

        def waits(key: str, at: Arguments) -> Formula:
            return self.awaits(key, at, self._verdict_of(key, at), side)

        numbers = tuple(argument.at for argument in arguments)
        return all_of(is_named, self._evaluator.formula_about(waits, term.predicate, numbers))


def _is_open(instance: SymbolicInstance) -> Formula:
    """Return the formula that says that the instance is undecided, or holds but has an unknown value."""
    value_unknown = isinstance(instance.outcome, Amount) and instance.outcome.unknown
    return any_of(instance.truth.undecided, all_of(instance.truth.holds, value_unknown))
