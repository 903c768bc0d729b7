"""Which terms and predicates can be worked out a column at a time."""

from __future__ import annotations

from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Read,
    Some,
    Statement,
    Term,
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
