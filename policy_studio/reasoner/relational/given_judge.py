"""The ordinary judge, for rules whose conditions and values were worked out elsewhere."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.values import CLASH
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Judgment, RuleInstance, Trial, Trials
from policy_studio.reasoner.semantics.truth import BOTH
from policy_studio.reasoner.stratification import Plan


def trials_of(instances: Iterable[tuple[Rule, int, Any]]) -> Trials:
    """Return the trials that have these instances, each a rule with its truth and its outcome. Other rules fail."""
    trials: Trials = {}
    for rule, truth, outcome in instances:
        trials.setdefault(rule.number, Trial(rule, [])).instances.append(RuleInstance(rule, {}, truth, outcome))
    return trials


class GivenJudge(Judge):
    """Applies the facts, the priorities and the defaults to the trials that it is given."""

    trials: Trials

    def judged(self, atom: Atom, trials: Trials) -> Judgment:
        self.trials = trials
        return self.judge(atom)

    def try_rules(self, atom: Atom) -> Trials:
        return self.trials


def in_conflict(plan: Plan, judgment: Judgment) -> bool:
    return judgment.known is CLASH or (plan.predicates[judgment.atom[0]].type is None and judgment.known & BOTH == BOTH)
