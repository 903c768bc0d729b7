"""One policy over one world: each cell's verdict as formulas, worked out when it is first read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Final

from policy_studio.analysis.formulas import Formula, all_of, any_of, identity, implies, negated, same_truth
from policy_studio.analysis.solving import OutOfReach
from policy_studio.analysis.symbolic.evaluator import Choice, Evaluator, Premises
from policy_studio.analysis.symbolic.judging import Hearing, Verdict
from policy_studio.analysis.symbolic.values import Amount, exactly
from policy_studio.analysis.symbolic.world import Arguments, Bindings, World
from policy_studio.analysis.versions import Topic, twins_of
from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Total, Variable, wordings_in
from policy_studio.reasoner.plan import Plan

MOST_CELLS: Final = 30_000
_SERIALS: Final = count(1)


def cell_key(key: str, arguments: Arguments) -> tuple[object, ...]:
    return key, *map(identity, arguments)


class Encoding(ABC):
    def __init__(self, plan: Plan, world: World) -> None:
        self.plan = plan
        self.world = world
        self.serial = next(_SERIALS)  # keeps its own unknowns apart from another version's
        self.evaluator = Evaluator(self, self.premise)
        self.verdicts: dict[tuple[object, ...], tuple[Arguments, Verdict]] = {}
        self.shared: dict[str, Encoding] = {}  # wordings that mean the same in another version, which encodes them
        self.loops = _loops(plan)
        self.twins = twins_of(plan.book)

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
        if (cell := cell_key(key, arguments)) not in self.verdicts:
            with self.world.about(key):
                self.adopt(key, arguments, self._judged(key, arguments))
        return self.verdicts[cell][1]

    def adopt(self, key: str, arguments: Arguments, verdict: Verdict) -> None:
        self.verdicts[cell_key(key, arguments)] = arguments, verdict
        self._keep_facts_in_line(key, arguments, verdict)

    def hearing(self, evaluator: Evaluator, key: str, arguments: Arguments) -> Hearing:
        self.world.deadline.left()
        if len(self.verdicts) > MOST_CELLS:
            raise OutOfReach(f"it turns on over {MOST_CELLS:,} statements and values")
        with self.world.about(key):
            return Hearing(evaluator, key, arguments)

    def _keep_facts_in_line(self, key: str, arguments: Arguments, verdict: Verdict) -> None:
        """A case may fill in what the rules leave open, but never contradict one whose conditions hold."""
        if fact := self.world.fills_in(self.plan.wordings[key], arguments):
            rules = [rule for rule in self.plan.rules.get(key, ()) if rule.mode != "presumption"]
            against = (all_of(verdict.matches(rule), negated(same_truth(rule.outcome, fact.outcome))) for rule in rules)
            self.world.here.require(implies(fact.stated, negated(any_of(*against))))

    def unstated(self, key: str, arguments: Arguments) -> Formula:
        """A case does not state the very thing that is asked of it."""
        fact = self.world.fills_in(self.plan.wordings[key], arguments)
        return fact is None or negated(fact.stated)

    def asked(self, topic: Topic, subject: Arguments) -> tuple[Formula, Verdict]:
        """Whether the topic is asked of this subject, and its verdict."""
        bindings = {variable.name: exactly(number) for variable, number in zip(topic.variables, subject, strict=True)}
        arguments = tuple(self.evaluator.value(place, bindings).at for place in topic.places)
        among = self.evaluator.truth(topic.among, bindings).holds
        return all_of(among, self.unstated(topic.key, arguments)), self.verdict(topic.key, arguments)

    def torn(self, key: str, arguments: Arguments) -> Formula:
        """It both must and must not be done, which puts both statements in conflict."""
        if key not in self.twins:
            return False
        duty, permission = (self.premise(twin, arguments) for twin in self.twins[key])
        return all_of(duty.holds, permission.fails)

    def doubt_loop(self, key: str, conflict: Formula) -> None:
        """A conflict inside a loop makes the reasoner read the loop again, which no encoding follows."""
        self.world.notes[key].doubt(conflict, f"“{key}” is in a loop of rules that can be in conflict")


def _loops(plan: Plan) -> dict[str, frozenset[str]]:
    """The reasoner's loops, less those that only a contradiction rule closes: it never fires without a conflict."""
    found: dict[str, frozenset[str]] = {}
    for knot in {stratum.loop for stratum in plan.strata.values() if stratum.loop}:
        rules = {
            key: [rule for rule in plan.rules.get(key, ()) if rule.mode != "contradiction"] for key in sorted(knot)
        }
        needs = {
            key: {read for r in own for term in r.terms for read in wordings_in(term)} for key, own in rules.items()
        }
        for group in [sorted(knot)] if knot & plan.value_loops else groups_in_order(needs):
            if len(group) > 1 or group[0] in needs[group[0]]:
                found |= dict.fromkeys(group, frozenset(group))
    return found
