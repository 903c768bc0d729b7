"""Find the inputs that decide which records a question's totals and `there is` take in.

While these stay as they are, so do the records that the question reads. So advice on just those records holds of the
whole run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from policy_studio.analysis.advice.situation import NO_OTHERS
from policy_studio.logic.graphs import reachable
from policy_studio.logic.terms import (
    Aggregate,
    Read,
    Some,
    Statement,
    Term,
    predicates_in,
    predicates_mentioned,
    ranges_over_records,
    walk,
)
from policy_studio.reasoner.stratification import Plan


def join_inputs(plan: Plan, question: Term) -> frozenset[str]:
    """Return each predicate on which it depends which joins are asked, with which keys, and with which members.

    NO_OTHERS is among them if that depends on another join, which a record that was not given could change.
    """
    rules = [rule for key in reachable(predicates_in(question), plan.needs) for rule in plan.rules.get(key, ())]
    readers = defaultdict(set)
    for rule in rules:
        for key in predicates_in(*rule.terms):
            readers[key].add(rule.predicate)
    binding = (rule for rule in rules if rule.existentials or ranges_over_records(*rule.terms))
    ranging = reachable((rule.predicate for rule in binding), readers)

    def ranges(*terms: Term) -> bool:
        return ranges_over_records(*terms) or any(key in ranging for key in predicates_in(*terms))

    def steering() -> Iterator[Term]:
        for rule in rules:
            # A rule's value is asked only where its condition does not fail.
            if rule.existentials or ranges(*rule.terms[1:]):
                yield rule.condition
        for part in walk(question, *(term for rule in rules for term in rule.terms)):
            if isinstance(part, Some | Aggregate) and ranges(part):
                yield part.condition
            elif isinstance(part, Read | Statement) and part.predicate in ranging:
                yield from part.arguments

    terms = list(steering())
    found = frozenset(reachable(predicates_mentioned(*terms), plan.mentions))
    return found | {NO_OTHERS} if ranges(*terms) else found
