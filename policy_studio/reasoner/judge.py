"""What the facts and rules about one cell come to: priorities, defaults and the closed world."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from policy_studio.logic.records import Cell
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import CLASH, Unknown, combined, identical, within
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.evaluator import Evaluator, Knowledge, Reach
from policy_studio.reasoner.trials import Bindings, Instance, Trial, Trials, Verdict
from policy_studio.reasoner.truth import BOTH, CLOSED, FAILS, HOLDS, bit_of


class Default(NamedTuple):
    """An outcome that a statement has unless something opposes it. No rule means the closed world."""

    cell: Cell
    rule: Rule | None

    @property
    def outcome(self) -> bool:
        return self.rule is not None and self.rule.outcome is True

    @property
    def bit(self) -> int:
        return CLOSED if self.rule is None else bit_of(self.outcome)


class Judge(Evaluator):
    def __init__(self, context: Context, known: Knowledge, inlines: Callable[[Cell], bool] | None = None) -> None:
        super().__init__(context, known)
        self.inlines = inlines
        self.inlined: dict[Cell, Verdict] = {}  # its user clears it when knowledge or the assumption changes

    def read(self, cell: Cell) -> Any:
        if self.inlines is None or not self.inlines(cell):
            return self.known(cell)
        if cell not in self.inlined:
            self.inlined[cell] = self.judge(cell)
        return self.inlined[cell].known

    def rules_for(self, cell: Cell) -> Iterator[tuple[Rule, Bindings]]:
        for rule in self.plan.rules.get(cell[0], ()):
            bindings: Bindings = {}
            for place, argument in zip(rule.arguments, cell[1], strict=True):
                if isinstance(place, Constant):
                    if place.value != argument:
                        break
                elif bindings.setdefault(place.name, argument) != argument or not self.facts.exists(
                    place.kind, argument
                ):
                    break
            else:
                yield rule, bindings

    def try_rule(self, rule: Rule, bindings: Bindings, reach: Reach = Reach.WITNESS) -> Trial:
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

    def try_rules(self, cell: Cell) -> Trials:
        return {rule.number: self.try_rule(rule, bindings) for rule, bindings in self.rules_for(cell)}

    def judge(self, cell: Cell) -> Verdict:
        trials = self.try_rules(cell)
        applied: list[Instance] = []
        for trial in trials.values():
            for instance in trial.instances:
                if not instance.truth & HOLDS or not self.unopposed(cell, trial.rule, instance.outcome, trials):
                    continue
                if trial.rule.mode != "presumption" or self._presumable(cell, instance, applied):
                    applied.append(instance)
        known = self.sum_up(cell, applied)
        if self.plan.closed_world_covers(cell[0]) and self.unopposed(cell, None, False, trials):
            known |= CLOSED
        return Verdict(cell, known, applied, trials)

    def sum_up(self, cell: Cell, applied: list[Instance]) -> Any:
        wording = self.plan.wordings[cell[0]]
        outcomes = [*self.facts.stated(cell), *(instance.outcome for instance in applied)]
        if wording.type is None:
            return sum({bit_of(outcome) for outcome in outcomes})
        known: Any = wording.blank
        if not outcomes:
            return self.not_given(cell[0], unreadable=self.facts.unreadable(cell))
        for outcome in outcomes:
            known = combined(known, outcome)
        return known

    def not_given(self, key: str, *, unreadable: bool) -> Any:
        """What is known of a value that no fact or rule gives."""
        wording = self.plan.wordings[key]
        if unreadable or not self.plan.is_pure_input(key):
            return wording.blank
        return within(wording.declared.low, wording.declared.high, wording.optional)

    def opponents(self, cell: Cell, rule: Rule | None, outcome: Any) -> Iterator[Rule]:
        """The rules above this one (or above the closed world) that might conclude something else."""
        return (
            other
            for other in self.plan.rules.get(cell[0], ())
            if (other.mode != "contradiction" if rule is None else other.number in self.plan.above[rule.number])
            and (not isinstance(other.outcome, bool) or other.outcome != outcome)
        )

    def unopposed(self, cell: Cell, rule: Rule | None, outcome: Any, trials: Trials) -> bool:
        if rule is None or rule.mode == "otherwise":
            if not all(_agree(outcome, stated) for stated in self.facts.stated(cell)):
                return False
        elif not self.plan.above[rule.number]:
            return True
        return all(
            instance.truth & FAILS or _agree(outcome, instance.outcome)
            for other in self.opponents(cell, rule, outcome)
            if other.number in trials
            for instance in trials[other.number].instances
        )

    def precedes(self, other: Rule, presumption: Rule) -> bool:
        """Whether the presumption yields to what the other rule proves."""
        if other.mode == "contradiction" or (other.mode == "presumption" and other.number >= presumption.number):
            return False
        return presumption.number not in self.plan.above[other.number]

    def _presumable(self, cell: Cell, instance: Instance, applied: list[Instance]) -> bool:
        rule = instance.rule
        shown = self.sum_up(cell, [other for other in applied if self.precedes(other.rule, rule)])
        wording = self.plan.wordings[cell[0]]
        if wording.type is None:
            room = not shown & BOTH
        elif shown == wording.blank:
            room = True
        else:
            outcome = instance.outcome
            fits = outcome is CLASH or (not isinstance(outcome, Unknown) and combined(shown, outcome) is not CLASH)
            room = isinstance(shown, Unknown) and fits
        if not room or not self.facts.any_unreadable:
            return room
        earlier = [other for other in self.plan.rules[cell[0]] if self.precedes(other, rule)]
        return not self.facts.unreadable(cell) and not self.context.rests_on_unreadable(cell, earlier)

    def defaults(self, cell: Cell) -> list[Default]:
        """The statement's defaults whose own conditions hold. Call it with nothing assumed."""
        if self.plan.wordings[cell[0]].type is not None:
            return []
        found = [Default(cell, None)] if self.plan.closed_world_covers(cell[0]) else []
        for rule, bindings in self.rules_for(cell):
            if rule.mode == "otherwise" and any(i.truth & HOLDS for i in self.try_rule(rule, bindings).instances):
                found.append(Default(cell, rule))
        return found

    def try_opponents(self, cell: Cell, rule: Rule | None, outcome: Any) -> Trials:
        opponents = set(self.opponents(cell, rule, outcome))
        return {
            other.number: self.try_rule(other, bound) for other, bound in self.rules_for(cell) if other in opponents
        }


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return False
    return first is CLASH or second is CLASH or identical(first, second)
