"""Deontic constraints: the rules, which no sentence states, that link a duty to its permission.

They make the two predicates recursive, but mostly so shallowly that two passes solve them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import predicates_in
from policy_studio.reasoner.relational.given_judge import GivenJudge, trials_of
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Judgment
from policy_studio.reasoner.semantics.truth import BOTH
from policy_studio.reasoner.stratification import Plan, Stratum


def is_deontic_constraint(rule: Rule) -> bool:
    """Return True if the rule is a deontic constraint."""
    return rule.sentence < 0


def is_only_deontic(plan: Plan, stratum: Stratum) -> bool:
    """Return True if nothing but deontic constraints makes the stratum recursive, so that two passes solve it.

    A presumed permission rules that out under the closed world, where it would race with its constraint.
    """
    for key in stratum.recursive:
        constraints = [rule for rule in plan.rules[key] if is_deontic_constraint(rule)]
        written = [rule for rule in plan.rules[key] if not is_deontic_constraint(rule)]
        if any(not stratum.recursive.isdisjoint(predicates_in(rule.condition)) for rule in written):
            return False
        has_presumption = any(rule.mode == "presumption" for rule in plan.rules[key])
        if has_presumption and any(rule.mode == "plain" for rule in constraints):
            return False
    return all(plan.predicates[key].type is None for key in stratum.recursive)


def judged_with_constraints(
    judge: GivenJudge, atom: Atom, instances: Sequence[tuple[Rule, int, Any]]
) -> dict[str, Judgment]:
    """Judge a duty and its permission, given the instances of their written rules.

    The constraints read what is shown without them.
    """
    key, arguments = atom
    shown = dict.fromkeys(judge.plan.strata[key].recursive, 0)

    def known(read: Atom) -> Any:
        return shown[read[0]] if read[0] in shown else judge.known(read)

    constraints = Judge(judge.context, known)

    def judged(own: str) -> Judgment:
        trials = trials_of(instance for instance in instances if instance[0].predicate == own)
        for rule, bindings in constraints.rules_for((own, arguments)):
            if is_deontic_constraint(rule):
                trials[rule.number] = constraints.try_rule(rule, bindings)
        in_order = {rule.number: trials[rule.number] for rule in judge.plan.rules[own] if rule.number in trials}
        return judge.judged((own, arguments), in_order)

    first = {own: judged(own).known for own in shown}
    shown |= {own: 0 if bits & BOTH == BOTH else bits for own, bits in first.items()}
    return {own: judged(own) for own in shown}
