"""Which terms and predicates can be worked out a column at a time."""

from __future__ import annotations

from policy_studio.logic.rules import DATE_KIND, Rule
from policy_studio.logic.terms import (
    Aggregate,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    walk,
)
from policy_studio.reasoner.stratification import Plan


def goes_by_columns(plan: Plan, term: Term) -> bool:
    """Return True if the term can be evaluated a column at a time.

    It must range over no records. Nor may it read what is worked out only on demand, which it would force.
    """
    for part in walk(term):
        if isinstance(part, Some | Aggregate):
            return False
        if isinstance(part, Read | Statement) and part.predicate in plan.rules:
            kinds = plan.predicates[part.predicate].argument_kinds
            if len(kinds) > 1 or DATE_KIND in kinds:
                return False
    return True


def is_columnar(plan: Plan, key: str) -> bool:
    """Return True if the predicate is about at most one record, is not recursive, and its rules go by columns."""
    kinds = plan.predicates[key].argument_kinds
    if len(kinds) > 1 or DATE_KIND in kinds or plan.strata[key].recursive:
        return False
    return all(
        not rule.existentials
        and rule.mode != "contradiction"
        and is_general(rule)
        and all(goes_by_columns(plan, term) for term in rule.terms)
        for rule in plan.rules.get(key, ())
    )


def is_general(rule: Rule) -> bool:
    """Return True if the rule's conclusion names no record."""
    return all(isinstance(argument, Variable) for argument in rule.arguments)
