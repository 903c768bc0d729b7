"""What the facts and rules about one atom come to, under superiority, defaults and the closed world."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import CLASH, Unknown, combined, identical, within
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics.evaluator import Evaluator, Knowledge, Ranging
from policy_studio.reasoner.semantics.trace import Bindings, Judgment, RuleInstance, Trial, Trials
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
    """An evaluator that also applies the rules about an atom."""

    def __init__(self, context: Context, known: Knowledge, inlines: Callable[[Atom], bool] | None = None) -> None:
        """An atom for which `inlines` is true is judged afresh where it is read, and not looked up."""
        super().__init__(context, known)
        self.inlines = inlines
        self.inlined: dict[Atom, Judgment] = {}  # Its user clears it when knowledge or the assumption changes.

    def read(self, atom: Atom) -> Any:
        if self.inlines is None or not self.inlines(atom):
            return self.known(atom)
        if atom not in self.inlined:
            self.inlined[atom] = self.judge(atom)
        return self.inlined[atom].known

    def rules_for(self, atom: Atom) -> list[tuple[Rule, Bindings]]:
        """Return each rule whose conclusion is about the atom, with the bindings that make it so."""
        return self.unified(atom, self.plan.rules.get(atom[0], ()))

    def unified(self, atom: Atom, rules: Iterable[Rule]) -> list[tuple[Rule, Bindings]]:
        """Return those of the rules whose conclusions unify with the atom, each with its bindings."""
        found, arguments = [], atom[1]
        for rule in rules:
            bindings: Bindings = {}
            for position, term in enumerate(rule.arguments):
                name = arguments[position]
                if isinstance(term, Constant):
                    if term.value != name:
                        break
                elif bindings.setdefault(term.name, name) != name or not self.facts.exists(term.kind, name):
                    break
            else:
                found.append((rule, bindings))
        return found

    def try_rule(self, rule: Rule, bindings: Bindings, ranging: Ranging = Ranging.WITNESS) -> Trial:
        """Evaluate the rule for each choice of its existential variables.

        One that gives yes or no stops at a witness.
        """
        if not rule.existentials:
            truth = self.choice(rule.condition, bindings, negated=False, doubtful=False)
            return Trial(rule, [self.instance(rule, bindings, truth)])
        valued = not isinstance(rule.outcome, bool)
        instances = []
        if valued:  # Each choice may give another value, so one witness is not enough.
            ranging = Ranging.PROOF
        for chosen, truth in self.each(rule.existentials, rule.condition, bindings, ranging=ranging):
            instances.append(self.instance(rule, chosen, truth))
            if truth == HOLDS and not valued and self.decisive(HOLDS):
                break
        return Trial(rule, instances)

    def instance(self, rule: Rule, bindings: Bindings, truth: int) -> RuleInstance:
        """Return the rule's instance for one choice, with its outcome unless its condition only fails."""
        if isinstance(rule.outcome, bool):
            return RuleInstance(rule, bindings, truth, rule.outcome)
        return RuleInstance(rule, bindings, truth, None if truth == FAILS else self.value(rule.outcome, bindings))

    def try_rules(self, atom: Atom) -> Trials:
        """Evaluate every rule about the atom."""
        return {rule.number: self.try_rule(rule, bindings) for rule, bindings in self.rules_for(atom)}

    def judge(self, atom: Atom, trials: Trials | None = None) -> Judgment:
        """Return what is known of the atom from its facts and one application of its rules, and how.

        Where its rules have been tried already, `trials` need have only the instances that do not fail.
        """
        trials = self.try_rules(atom) if trials is None else trials
        applied: list[RuleInstance] = []
        for trial in trials.values():
            for instance in trial.instances:
                if not instance.truth & HOLDS or not self.unopposed(atom, trial.rule, instance.outcome, trials):
                    continue
                if trial.rule.mode != "presumption" or self._presumable(atom, instance, applied, trials):
                    applied.append(instance)
        known = self.combine(atom, applied)
        if self.plan.closed_world_covers(atom[0]) and self.unopposed(atom, None, False, trials):
            known |= 0 if self.facts.is_erased(atom) else CLOSED
        return Judgment(atom, known, applied, trials)

    def combine(self, atom: Atom, applied: list[RuleInstance]) -> Any:
        """Return what is known of the atom from its facts and these instances together."""
        predicate = self.plan.predicates[atom[0]]
        outcomes: Sequence[Any] = self.facts.stated(atom)
        if applied:
            outcomes = [*outcomes, *[instance.outcome for instance in applied]]
        if predicate.type is None:
            return (TRUE if True in outcomes else 0) | (FALSE if False in outcomes else 0)
        if len(outcomes) == 1 and outcomes[0] is not None and type(outcomes[0]) is not Unknown:
            return outcomes[0]
        if not outcomes:
            return self.not_given(atom[0], unreadable=self.facts.unreadable(atom))
        known: Any = predicate.blank
        for outcome in outcomes:
            known = combined(known, outcome)
        return known

    def not_given(self, key: str, *, unreadable: bool) -> Any:
        """Return what is known of a value that no fact or rule gives."""
        predicate = self.plan.predicates[key]
        if unreadable or not self.plan.is_pure_input(key):
            return predicate.blank
        return within(predicate.declared.low, predicate.declared.high, predicate.optional)

    def opponents(self, atom: Atom, rule: Rule | None, outcome: Any) -> Sequence[Rule]:
        """Return the rules superior to this one (for None, to the closed world) that might conclude something else."""
        return self.plan.opponents(atom[0], rule, outcome if isinstance(outcome, bool) else None)

    def unopposed(self, atom: Atom, rule: Rule | None, outcome: Any, trials: Trials) -> bool:
        """Return True if each opponent fails or agrees, for every choice. A default must agree with the facts too."""
        if rule is None or rule.mode == "otherwise":
            for stated in self.facts.stated(atom):
                if not agree(outcome, stated):
                    return False
        elif not self.plan.superiors[rule.number]:
            return True
        for number, trial in trials.items():
            is_superior = number in self.plan.superiors[rule.number] if rule else trial.rule.mode != "contradiction"
            for instance in trial.instances if is_superior else ():
                if not instance.truth & FAILS and not agree(outcome, instance.outcome):
                    return False
        return True

    def precedes(self, other: Rule, presumption: Rule) -> bool:
        """Return True if the presumption yields to what the other rule proves."""
        if other.mode == "contradiction" or (other.mode == "presumption" and other.number >= presumption.number):
            return False
        return presumption.number not in self.plan.superiors[other.number]

    def _presumable(self, atom: Atom, instance: RuleInstance, applied: list[RuleInstance], trials: Trials) -> bool:
        """Return True if a presumption, whose condition holds, applies beside the instances that are `applied`."""
        rule = instance.rule
        shown = self.combine(atom, [other for other in applied if self.precedes(other.rule, rule)])
        if not self._leaves_room(atom, shown, instance.outcome) or self.facts.unreadable(atom):
            return False
        rivals = [rival for trial in trials.values() if self.precedes(trial.rule, rule) for rival in trial.instances]
        holding = (rival for rival in rivals if rival.truth & HOLDS)
        if self.plan.book.format != "1" and not all(agree(instance.outcome, rival.outcome) for rival in holding):
            return False
        live = [rival.rule for rival in rivals if rival.truth != FAILS]
        return not (live and self.context.can_be_unreliable(atom[0]) and self.context.is_unreliable(atom, live))

    def _leaves_room(self, atom: Atom, shown: Any, presumed: Any) -> bool:
        """Return True if what is shown of the atom is nothing, or only bounds that the presumed value fits."""
        predicate = self.plan.predicates[atom[0]]
        if predicate.type is None:
            return not shown & BOTH
        if shown == predicate.blank:
            return True
        fits = presumed is CLASH or (not isinstance(presumed, Unknown) and combined(shown, presumed) is not CLASH)
        return isinstance(shown, Unknown) and fits

    def defaults(self, atom: Atom) -> list[Default]:
        """Return the statement's defaults whose own conditions hold. Call it with nothing assumed."""
        if self.plan.predicates[atom[0]].type is not None or self.facts.is_erased(atom):
            return []
        found = [Default(atom, None)] if self.plan.closed_world_covers(atom[0]) else []
        for rule, bindings in self.rules_for(atom):
            if rule.mode == "otherwise" and self.try_rule(rule, bindings).holds:
                found.append(Default(atom, rule))
        return found

    def try_opponents(self, atom: Atom, rule: Rule | None, outcome: Any) -> Trials:
        """Evaluate the rules that could oppose this outcome of this rule."""
        opponents = self.unified(atom, self.opponents(atom, rule, outcome))
        return {other.number: self.try_rule(other, bindings) for other, bindings in opponents}


def agree(first: Any, second: Any) -> bool:
    """Return True if two outcomes are the same exact value, or if neither is unknown and one is a clash."""
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return False
    return first is CLASH or second is CLASH or identical(first, second)
