"""A duty and its permission. Two rules that no sentence states tie them into a loop, which is mostly a shallow one."""

from __future__ import annotations

from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import predicates_in
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Verdict
from policy_studio.reasoner.semantics.truth import BOTH
from policy_studio.reasoner.stratification import Plan, Stratum


def is_tie(rule: Rule) -> bool:
    return rule.sentence < 0


def is_only_tied(plan: Plan, stratum: Stratum) -> bool:
    """Nothing but the ties makes it a loop. Under the closed world, a presumed permission would race with its tie."""
    for rules in (plan.rules[key] for key in stratum.loop):
        if any(not is_tie(it) and not stratum.loop.isdisjoint(predicates_in(it.condition)) for it in rules):
            return False
        if any(is_tie(it) and it.mode == "plain" for it in rules) and any(it.mode == "presumption" for it in rules):
            return False
    return all(plan.predicates[key].type is None for key in stratum.loop)


def settled(judge: Judge, cell: Atom) -> Verdict:
    """For a cell that is in no loop, or is only tied. The ties read what is shown without them."""
    if not (loop := judge.plan.strata[cell[0]].loop):
        return judge.judge(cell)
    untied = dict.fromkeys(loop, 0)

    def known(read: Atom) -> Any:
        return untied[read[0]] if read[0] in untied else judge.known(read)

    inner = Judge(judge.context, known)
    shown = {key: inner.judge((key, cell[1])).known for key in loop}
    untied |= {key: 0 if bits & BOTH == BOTH else bits for key, bits in shown.items()}
    return inner.judge(cell)
