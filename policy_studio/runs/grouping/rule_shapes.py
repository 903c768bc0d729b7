"""What the grouping needs to know of a policy's rules, whatever the records are."""

from __future__ import annotations

import math
from collections import defaultdict

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Read, Term, Variable, predicates_in
from policy_studio.reasoner.relational.deontic import is_only_deontic
from policy_studio.reasoner.sites import quantified
from policy_studio.reasoner.stratification import Plan


class RuleShapes:
    """Each predicate's rules by their form, its loop if it has one, and how deep its proofs can be."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._own_values: dict[str, Read] = {}
        self._quantified: dict[Rule, Condition] = {}
        self.general: dict[str, list[Rule]] = defaultdict(list)  # These have exactly one instance for every atom.
        self.particular: dict[str, list[Rule]] = defaultdict(list)
        for key, rules in plan.rules.items():
            for rule in rules:
                variables = {argument for argument in rule.arguments if isinstance(argument, Variable)}
                is_general = not rule.existentials and len(variables) == len(rule.arguments)
                (self.general if is_general else self.particular)[key].append(rule)
        # These are recursive by more than the constraints between a duty and its permission.
        self.in_loops: set[str] = set()
        self._heights: dict[str, float] = {}  # It has the length of the longest chain of rules that ends in each.
        for stratum in sorted(set(plan.strata.values()), key=lambda stratum: stratum.number):
            if stratum.recursive and not is_only_deontic(plan, stratum):
                self.in_loops |= stratum.recursive
            for key in stratum.predicates:
                below = [math.inf] if stratum.recursive else [self._heights[needed] for needed in plan.needs[key]]
                self._heights[key] = max(below, default=0) + (key in plan.rules)

    def own_value(self, key: str) -> Read:
        """Return the expression that reads the predicate of any arguments. It is always the same object."""
        if key not in self._own_values:
            kinds = enumerate(self._plan.predicates[key].argument_kinds)
            self._own_values[key] = Read(key, tuple([Variable(f"{kind} {number}", kind) for number, kind in kinds]))
        return self._own_values[key]

    def quantified(self, rule: Rule) -> Condition:
        """Return the condition that the rule's holds for some choice of records. It is always the same object."""
        if rule not in self._quantified:
            self._quantified[rule] = quantified(rule.existentials, rule.condition)
        return self._quantified[rule]

    def greatest_depth(self, term: Term) -> float:
        """Return a depth that no proof of what the term reads can exceed."""
        return max(map(self._heights.__getitem__, predicates_in(term)), default=0)
