"""A condition as conjunctions that a join can look up, with its relations, its `or`s and its `there is` opened up.

Wherever the condition does not fail, one of the conjunctions does not either, for some choice of its further variables.
The reverse need not hold, so they only give candidates.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Final, NamedTuple

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    DATE_KIND,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Some,
    Statement,
    Variable,
    all_of,
    bound_variables,
    conjuncts,
    free_variables,
    substituted,
)
from policy_studio.logic.values import UNKNOWN, Type
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.sites import quantified

# Past this many conjunctions, further conjuncts are left as they are.
_MOST_CONJUNCTIONS: Final = 32


class StatedTuples(NamedTuple):
    """Variables that together range over the tuples of a relation which its facts do not deny."""

    predicate: str
    variables: tuple[Variable, ...]


class Conjunction(NamedTuple):
    """Conjuncts, with the further variables that they have."""

    scans: tuple[Variable | StatedTuples, ...]
    parts: tuple[Condition, ...]


class Unfolding:
    """Unfolds conditions. Each further variable gets a name that no other has."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._plan = facts.plan
        self._numbers = count()

    def conjunctions(self, condition: Condition, member: Variable) -> list[Conjunction]:
        """Return the conjunctions of a condition by which the member is selected."""
        found = [Conjunction((), ())]
        for part in conjuncts(condition):
            options = self._options(part, member) if len(free_variables(part)) > 1 else None
            if options is None or len(found) * len(options) > _MOST_CONJUNCTIONS:
                options = [Conjunction((), (part,))]
            found = [
                Conjunction(one.scans + other.scans, one.parts + other.parts) for one in found for other in options
            ]
        return found

    def _options(self, part: Condition, member: Variable) -> list[Conjunction] | None:
        """Return the ways in which a conjunct may not fail, or None if it cannot be opened up."""
        if isinstance(part, AtLeast) and part.count == 1:
            return [option for alternative in part.parts for option in self.conjunctions(alternative, member)]
        if isinstance(part, Some) and part.variable.kind != DATE_KIND:
            return self._choices(part, member)
        if isinstance(part, Statement) and len(part.arguments) > 1:
            return self._supports(part, member)
        return None

    def _choices(self, some: Some, member: Variable) -> list[Conjunction]:
        variable = self._fresh(some.variable.kind)
        inner = self.conjunctions(substituted(some.condition, {some.variable: variable}), member)
        options = [Conjunction((variable, *option.scans), option.parts) for option in inner]
        if not self._facts.complete(variable.kind):
            anonymous = Constant(UNKNOWN, Type("record", variable.kind))  # type: ignore[arg-type]
            options += self.conjunctions(substituted(some.condition, {some.variable: anonymous}), member)
        return options

    def _supports(self, statement: Statement, member: Variable) -> list[Conjunction] | None:
        """Return what could keep a relation from being false: a fact, a rule, or an argument that is unknown."""
        plan, key = self._plan, statement.predicate
        if not plan.is_pure_input(key) and (plan.strata[key].recursive or not plan.denied_by_default(key)):
            return None
        # Only a value that is not exact can differ from itself.
        inexact = (Not(Comparison("=", (term, term))) for term in statement.arguments if term != member)
        options = [Conjunction((), (test,)) for test in inexact]
        if plan.is_pure_input(key) or self._facts.by_predicate[key]:
            variables = tuple(map(self._fresh, plan.predicates[key].argument_kinds))
            equalities = (Comparison("=", pair) for pair in zip(variables, statement.arguments, strict=True))
            options.append(Conjunction((StatedTuples(key, variables),), tuple(equalities)))
        for rule in plan.rules.get(key, ()):
            if rule.outcome is True:
                options += self.conjunctions(self._condition_for(rule, statement.arguments), member)
        return options

    def _condition_for(self, rule: Rule, arguments: Sequence[Expression]) -> Condition:
        """Return the condition under which the rule speaks of these arguments and holds."""
        condition = quantified(rule.existentials, rule.condition)
        binders = bound_variables(condition)
        values: dict[Variable, Expression] = {binder: self._fresh(binder.kind) for binder in binders}
        equalities = []
        for own, given in zip(rule.arguments, arguments, strict=True):
            if isinstance(own, Variable) and own not in values:
                values[own] = given
            else:
                equalities.append(Comparison("=", (given, substituted(own, values))))
        return all_of(*equalities, substituted(condition, values))

    def _fresh(self, kind: str) -> Variable:
        return Variable(f"#{next(self._numbers)}", kind)
