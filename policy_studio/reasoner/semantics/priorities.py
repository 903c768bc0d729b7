"""What the facts and rules about one atom come to: priorities, defaults and the closed world."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import CLASH, Unknown, combined, identical, within
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics.evaluator import Evaluator, Knowledge, Reach
from policy_studio.reasoner.semantics.trace import Bindings, Instance, Trial, Trials, Verdict
from policy_studio.reasoner.semantics.truth import BOTH, CLOSED, FAILS, FALSE, HOLDS, TRUE, bit_of


class Default(NamedTuple):
    """An outcome that a statement has unless something opposes it. No rule means the closed world."""

    atom: Atom
    rule: Rule | None

    @property
    def outcome(self) -> bool:
        return self.rule is not None and self.rule.outcome is True

    @property
    def bit(self) -> int:
        return CLOSED if self.rule is None else bit_of(self.outcome)


class Judge(Evaluator):
    def __init__(self, context: Context, known: Knowledge, inlines: Callable[[Atom], bool] | None = None) -> None:
        super().__init__(context, known)
        self.inlines = inlines
        self.inlined: dict[Atom, Verdict] = {}  # its user clears it when knowledge or the assumption changes

    def read(self, atom: Atom) -> Any:
        if self.inlines is None or not self.inlines(atom):
            return self.known(atom)
        if atom not in self.inlined:
            self.inlined[atom] = self.judge(atom)
        return self.inlined[atom].known

    def rules_for(self, atom: Atom) -> list[tuple[Rule, Bindings]]:
        return self._about(atom, self.plan.rules.get(atom[0], ()))

    def _about(self, atom: Atom, rules: Iterable[Rule]) -> list[tuple[Rule, Bindings]]:
        found, row = [], atom[1]
        for rule in rules:
            bindings: Bindings = {}
            for at, place in enumerate(rule.arguments):
                name = row[at]
                if isinstance(place, Constant):
                    if place.value != name:
                        break
                elif bindings.setdefault(place.name, name) != name or not self.facts.exists(place.kind, name):
                    break
            else:
                found.append((rule, bindings))
        return found

    def try_rule(self, rule: Rule, bindings: Bindings, reach: Reach = Reach.WITNESS) -> Trial:
        if not rule.further:
            return Trial(rule, [self.instance(rule, bindings, self.choice(rule.condition, bindings, False, False))])
        valued = not isinstance(rule.outcome, bool)
        instances = []
        for chosen, truth in self.each(rule.further, rule.condition, bindings, reach=Reach.PROOF if valued else reach):
            instances.append(self.instance(rule, chosen, truth))
            if truth == HOLDS and not valued and self.decisive(HOLDS):
                break
        return Trial(rule, instances)

    def instance(self, rule: Rule, bindings: Bindings, truth: int) -> Instance:
        if isinstance(rule.outcome, bool):
            return Instance(rule, bindings, truth, rule.outcome)
        return Instance(rule, bindings, truth, None if truth == FAILS else self.value(rule.outcome, bindings))

    def try_rules(self, atom: Atom) -> Trials:
        return {rule.number: self.try_rule(rule, bindings) for rule, bindings in self.rules_for(atom)}

    def judge(self, atom: Atom) -> Verdict:
        trials = self.try_rules(atom)
        applied: list[Instance] = []
        for trial in trials.values():
            for instance in trial.instances:
                if not instance.truth & HOLDS or not self.unopposed(atom, trial.rule, instance.outcome, trials):
                    continue
                if trial.rule.mode != "presumption" or self._presumable(atom, instance, applied, trials):
                    applied.append(instance)
        known = self.sum_up(atom, applied)
        if self.plan.closed_world_covers(atom[0]) and self.unopposed(atom, None, False, trials):
            known |= CLOSED
        return Verdict(atom, known, applied, trials)

    def sum_up(self, atom: Atom, applied: list[Instance]) -> Any:
        predicate = self.plan.predicates[atom[0]]
        outcomes: Sequence[Any] = self.facts.stated(atom)
        if applied:
            outcomes = [*outcomes, *[instance.outcome for instance in applied]]
        if predicate.type is None:
            return (TRUE if True in outcomes else 0) | (FALSE if False in outcomes else 0)
        if len(outcomes) == 1 and outcomes[0] is not None and type(outcomes[0]) is not Unknown:
            return outcomes[0]
        known: Any = predicate.blank
        if not outcomes:
            return self.not_given(atom[0], unreadable=self.facts.unreadable(atom))
        for outcome in outcomes:
            known = combined(known, outcome)
        return known

    def not_given(self, key: str, *, unreadable: bool) -> Any:
        """What is known of a value that no fact or rule gives."""
        predicate = self.plan.predicates[key]
        if unreadable or not self.plan.is_pure_input(key):
            return predicate.blank
        return within(predicate.declared.low, predicate.declared.high, predicate.optional)

    def opponents(self, atom: Atom, rule: Rule | None, outcome: Any) -> Sequence[Rule]:
        """The rules above this one (or above the closed world) that might conclude something else."""
        return self.plan.opponents(atom[0], rule, outcome if isinstance(outcome, bool) else None)

    def unopposed(self, atom: Atom, rule: Rule | None, outcome: Any, trials: Trials) -> bool:
        if rule is None or rule.mode == "otherwise":
            for stated in self.facts.stated(atom):
                if not agree(outcome, stated):
                    return False
        elif not self.plan.above[rule.number]:
            return True
        for other in self.opponents(atom, rule, outcome):
            for instance in trials[other.number].instances if other.number in trials else ():
                if not instance.truth & FAILS and not agree(outcome, instance.outcome):
                    return False
        return True

    def precedes(self, other: Rule, presumption: Rule) -> bool:
        """Whether the presumption yields to what the other rule proves."""
        if other.mode == "contradiction" or (other.mode == "presumption" and other.number >= presumption.number):
            return False
        return presumption.number not in self.plan.above[other.number]

    def _presumable(self, atom: Atom, instance: Instance, applied: list[Instance], trials: Trials) -> bool:
        rule = instance.rule
        shown = self.sum_up(atom, [other for other in applied if self.precedes(other.rule, rule)])
        predicate = self.plan.predicates[atom[0]]
        if predicate.type is None:
            room = not shown & BOTH
        elif shown == predicate.blank:
            room = True
        else:
            outcome = instance.outcome
            fits = outcome is CLASH or (not isinstance(outcome, Unknown) and combined(shown, outcome) is not CLASH)
            room = isinstance(shown, Unknown) and fits
        if not room or self.facts.unreadable(atom):
            return False
        rivals = [it for trial in trials.values() if self.precedes(trial.rule, rule) for it in trial.instances]
        if self.plan.book.format != "1" and any(
            it.truth & HOLDS and not agree(instance.outcome, it.outcome) for it in rivals
        ):
            return False
        standing = [it.rule for it in rivals if it.truth != FAILS]
        return not (standing and self.context.can_be_unreliable(atom[0]) and self.context.is_unreliable(atom, standing))

    def defaults(self, atom: Atom) -> list[Default]:
        """The statement's defaults whose own conditions hold. Call it with nothing assumed."""
        if self.plan.predicates[atom[0]].type is not None:
            return []
        found = [Default(atom, None)] if self.plan.closed_world_covers(atom[0]) else []
        for rule, bindings in self.rules_for(atom):
            if rule.mode == "otherwise" and any(i.truth & HOLDS for i in self.try_rule(rule, bindings).instances):
                found.append(Default(atom, rule))
        return found

    def try_opponents(self, atom: Atom, rule: Rule | None, outcome: Any) -> Trials:
        opponents = self._about(atom, self.opponents(atom, rule, outcome))
        return {other.number: self.try_rule(other, bindings) for other, bindings in opponents}


def agree(first: Any, second: Any) -> bool:
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return False
    return first is CLASH or second is CLASH or identical(first, second)
