"""Deontic constraints: the rules, which no sentence states, that link a duty to its permission.

They make the two predicates recursive, but mostly so shallowly that two passes solve them.
"""

from __future__ import annotations

from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import predicates_in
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


def judge_with_constraints(judge: Judge, atom: Atom) -> Judgment:
    """Judge an atom that is not recursive, or only by deontic constraints.

    The constraints read what is shown without them.
    """
    if not (loop := judge.plan.strata[atom[0]].recursive):
        return judge.judge(atom)
    unconstrained = dict.fromkeys(loop, 0)

    def known(read: Atom) -> Any:
        return unconstrained[read[0]] if read[0] in unconstrained else judge.known(read)

    inner = Judge(judge.context, known)
    shown = {key: inner.judge((key, atom[1])).known for key in loop}
    unconstrained |= {key: 0 if bits & BOTH == BOTH else bits for key, bits in shown.items()}
    return inner.judge(atom)
