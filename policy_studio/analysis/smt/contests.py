"""When an atom is contested, as formulas: a rule that would contradict it is only waiting for a missing fact.

The formulas follow a rule down through its comparisons and through the predicates that it reads. They do not follow a
choice of records or a loop. So there are two: the atom is surely contested if those wait for nothing, and possibly so
if they do whenever they are undecided.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_least, identity, negated, same_truth
from policy_studio.analysis.smt.judging import Instance, Verdict, outcomes_agree
from policy_studio.analysis.smt.values import Amount, Truth, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Constant,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Total,
    Variable,
)

if TYPE_CHECKING:
    from policy_studio.analysis.smt.encoding import Encoding


class Contests:
    def __init__(self, encoding: Encoding, *, possibly: bool) -> None:
        self._encoding, self._plan, self._evaluator = encoding, encoding.plan, encoding.evaluator
        self._unfollowed_waits = possibly and encoding.world.may_lack_facts(encoding.plan.book)
        self._awaited: dict[tuple[object, ...], Formula] = {}

    def contested(self, key: str, arguments: Arguments, verdict: Verdict) -> Formula:
        """Return the formula that says that the atom is contested. The verdict is that of its rules and facts."""
        rules = [rule for rule in self._rules(verdict) if rule.mode != "presumption"]
        needs = {rule: self._rule_awaits(rule, arguments, verdict) for rule in rules}
        if all(need is False for need in needs.values()):
            return False
        live = [(rule, self._is_live(rule, it, verdict), it) for rule in rules for it in verdict.trials[rule.number]]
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

    def awaits(self, key: str, arguments: Arguments, verdict: Verdict, wanted: bool | None) -> Formula:
        """Return the formula that says that a missing fact could give an undecided atom the wanted outcome, or any."""
        if verdict.awaits is not None:
            return verdict.awaits(wanted)
        stated = any_of(*(fact.stated for fact in verdict.facts))
        ways = [verdict.contested, self._plan.predicates[key].is_input and negated(stated)]
        for rule in self._rules(verdict):
            if wanted is None or rule.outcome is wanted:
                is_live = any_of(*(self._is_live(rule, it, verdict) for it in verdict.trials[rule.number]))
                ways.append(all_of(is_live, negated(verdict.conflict), self._rule_awaits(rule, arguments, verdict)))
            if wanted is not True and rule.outcome is True and self._plan.closed_world_covers(key):
                ways.append(all_of(negated(verdict.conflict), self._own_parts(rule, arguments, verdict, None)))
        return any_of(*ways)

    def _rules(self, verdict: Verdict) -> list[Rule]:
        return [self._plan.book.rules[number - 1] for number in verdict.trials]

    def _is_live(self, rule: Rule, instance: Instance, verdict: Verdict) -> Formula:
        higher = (other for other in self._rules(verdict) if other.number in self._plan.above[rule.number])
        facts = verdict.facts if rule.mode == "otherwise" else ()
        return negated(any_of(instance.truth.fails, *map(verdict.matches, higher), *(fact.stated for fact in facts)))

    def _rule_awaits(self, rule: Rule, arguments: Arguments, verdict: Verdict) -> Formula:
        in_its_way = [
            other
            for other in self._rules(verdict)
            if other.number in self._plan.above[rule.number] or (rule.mode == "presumption" and other is not rule)
        ]
        others = (self._own_parts(other, arguments, verdict, None) for other in in_its_way)
        return any_of(self._own_parts(rule, arguments, verdict, True), *others)

    def _own_parts(self, rule: Rule, arguments: Arguments, verdict: Verdict, wanted: bool | None) -> Formula:
        memo = rule.number, wanted, *map(identity, arguments)
        if memo not in self._awaited:
            instances = verdict.trials[rule.number]
            if rule.further or self._encoding.knots.get(rule.predicate):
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
        if isinstance(term, Variable | Constant):
            return False
        if isinstance(term, Not):
            return self._term(term.condition, bindings, None if wanted is None else not wanted)
        waits: Formula = self._unfollowed_waits
        if not isinstance(term, Some | Total):
            parts = term.parts if isinstance(term, AtLeast) else term.arguments
            waits = any_of(
                *(self._term(part, bindings, wanted) for part in parts), self._itself(term, bindings, wanted)
            )
        if waits is False:
            return False
        if isinstance(term, Read | Operation | Total):
            return all_of(waits, self._evaluator.value(term, bindings).unknown)
        return all_of(waits, self._evaluator.truth(term, bindings).undecided)

    def _itself(
        self, term: AtLeast | Comparison | Operation | Read | Statement, bindings: Bindings, wanted: bool | None
    ) -> Formula:
        """Return the formula that says that what the term itself looks up, an atom or the calendar, is waited for."""
        if isinstance(term, AtLeast):
            return False
        if isinstance(term, Comparison | Operation):
            calendar = self._plan.book.calendars.get(term.calendar if isinstance(term, Comparison) else term.unit)
            if not (calendar and calendar.lists):
                return not term.arguments  # only the clock has none
            return all_of(*(self._evaluator.value(part, bindings).exact for part in term.arguments))
        arguments = [self._evaluator.value(part, bindings) for part in term.arguments]
        if (is_named := all_of(*(argument.exact for argument in arguments))) is False:
            return False
        if self._plan.strata[term.predicate].loop:
            return self._unfollowed_waits
        side = wanted if isinstance(term, Statement) else None

        def as_premise(key: str, at: Arguments) -> Amount | Truth:
            waits = self.awaits(key, at, self._encoding.verdict(key, at), side)
            return Amount(waits) if isinstance(term, Read) else Truth(waits, False)

        return all_of(is_named, self._encoding.read(as_premise, term.predicate, tuple(it.at for it in arguments))[0])


def _is_open(instance: Instance) -> Formula:
    value_unknown = isinstance(instance.outcome, Amount) and instance.outcome.unknown
    return any_of(instance.truth.undecided, all_of(instance.truth.holds, value_unknown))
