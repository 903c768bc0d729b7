"""Narrowing down what a condition's variables can stand for if it is not to fail, by constraint propagation.

Only equalities of pure inputs, relations, and what "and", "or", "there is" and rules make of those are followed. So a
choice that is ruled out stays ruled out if other records are taken away, which is what lets a slice leave them out.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from typing import TypeAlias, assert_never

from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
    bound_variables,
    conjuncts,
)
from policy_studio.logic.values import UNKNOWN
from policy_studio.runs.slicing.cells import Cells, Possible

# A domain has all that something may be, or is None if that may be anything. In a variable's, UNKNOWN is the anonymous
# individual.
Domain: TypeAlias = AbstractSet[Possible] | None
Domains: TypeAlias = dict[Variable, AbstractSet[Possible]]  # A variable that is left out may be anything.


class TooWide(Exception):
    """So much is reached that it is quicker to take the whole run."""


class Narrowing:
    """Narrows domains over one run's cells, within an allowance of work."""

    def __init__(self, cells: Cells, allowance: int) -> None:
        self._cells = cells
        self._plan = cells.facts.plan
        self._allowance = allowance
        # The date of a range may be an unknown one, which equals any other, so it is never narrowed.
        binders = bound_variables(*(term for rule in self._plan.book.rules for term in rule.terms))
        self._days = {variable for variable in binders if variable.kind == DATE_KIND}

    def spend(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise TooWide

    def values(self, expression: Expression, domains: Domains) -> Domain:
        """Return what the expression may be."""
        match expression:
            case Variable():
                return domains.get(expression)
            case Constant():
                return {expression.value}
            case Read():
                if not self._is_field(expression) or (names := self.values(expression.arguments[0], domains)) is None:
                    return None
                self.spend(len(names))
                return {value for name in names for value in self._cells.values(expression.predicate, name)}
            case Operation() | Aggregate():
                return None
            case _:
                assert_never(expression)

    def restrict(self, expression: Expression, allowed: AbstractSet[Possible], domains: Domains) -> None:
        """Narrow the domains, given that the expression is one of these values."""
        if isinstance(expression, Variable) and expression not in self._days:
            if expression.kind == DATE_KIND or self._cells.facts.complete(expression.kind):
                allowed = allowed - {UNKNOWN}
            domains[expression] = domains[expression] & allowed if expression in domains else allowed
        elif isinstance(expression, Read) and self._is_field(expression):
            field, (record,) = expression.predicate, expression.arguments
            if (names := self.values(record, domains)) is None:
                holders = self._cells.holders(field, allowed) | (allowed & {UNKNOWN})
            else:
                holders = {name for name in names if not self._cells.values(field, name).isdisjoint(allowed)}
            self.spend(len(names or holders))
            self.restrict(record, holders, domains)

    def narrowed(self, conditions: Iterable[Condition], domains: Domains) -> Domains | None:
        """Return the domains within which none of the conditions need fail, or None if one must."""
        parts = [part for condition in conditions for part in conjuncts(condition)]
        # A text or a number may be shared by very many rows, so references go first, and literals last.
        joins = sorted((part for part in parts if not _tests_literal(part)), key=self._compares_values)
        domains, before = dict(domains), None
        for stage in (joins, parts):
            while (sizes := {variable: len(domain) for variable, domain in domains.items()}) != before:
                before = sizes
                self.spend(len(stage))
                if not all(self._narrow(part, domains) and all(domains.values()) for part in stage):
                    return None
            before = None
        return domains if all(domains.values()) else None

    def bound(self, head: Sequence[Expression], arguments: Sequence[Domain]) -> Domains | None:
        """Return the domains of a rule's variables for these arguments, or None if it is about none of them."""
        domains: Domains = {}
        for term, domain in zip(head, arguments, strict=True):
            if domain is not None:
                if isinstance(term, Constant) and term.value not in domain:
                    return None
                self.restrict(term, domain, domains)
        return domains

    def _narrow(self, part: Condition, domains: Domains) -> bool:
        """Narrow the domains by one conjunct. Return False if it is found to fail throughout them."""
        match part:
            case Comparison():
                if part.operator == "=":
                    for one, other in (part.arguments, part.arguments[::-1]):
                        if (values := self._known_values(other, domains)) is not None:
                            self.restrict(one, values | {UNKNOWN}, domains)
                return True
            case Statement():
                if len(part.arguments) == 2:
                    self._narrow_by_relation(part, domains)
                return True
            case Some():
                outer = {variable: domain for variable, domain in domains.items() if variable != part.variable}
                if (inner := self.narrowed([part.condition], outer)) is None:
                    return False
                domains.update((variable, domain) for variable, domain in inner.items() if variable != part.variable)
                return True
            case AtLeast():
                return part.count < 1 or self._narrow_to_any(part.parts, domains)
            case Not() | Given():
                return True
            case _:
                assert_never(part)

    def _narrow_to_any(self, alternatives: Iterable[Condition], domains: Domains) -> bool:
        ways = [way for part in alternatives if (way := self.narrowed([part], domains)) is not None]
        for variable in ways[0] if ways else ():
            if all(variable in way for way in ways):
                domains[variable] = set().union(*(way[variable] for way in ways))
        return bool(ways)

    def _narrow_by_relation(self, statement: Statement, domains: Domains) -> None:
        for position, argument in enumerate(statement.arguments):
            names = self._known_values(argument, domains)
            if names is not None and (partners := self._partners(statement.predicate, position, names)) is not None:
                self.restrict(statement.arguments[1 - position], partners | {UNKNOWN}, domains)

    def _partners(self, relation: str, position: int, names: AbstractSet[Possible]) -> Domain:
        """Return what a relation's other argument may be, unless it is to fail, with one of these in this position."""
        plan = self._plan
        predicate = plan.predicates[relation]
        if DATE_KIND in predicate.argument_kinds:
            return None
        if plan.is_pure_input(relation):
            return self._cells.partners(relation, position, names)
        may_be_stated = predicate.is_input or self._cells.facts.by_predicate[relation]
        if may_be_stated or plan.strata[relation].recursive or not plan.denied_by_default(relation):
            return None
        found: set[Possible] = set()
        for rule in plan.rules.get(relation, ()):
            domains = self.bound([rule.arguments[position]], [names]) if rule.outcome is True else None
            if domains is not None and (domains := self.narrowed([rule.condition], domains)) is not None:
                if (partners := self.values(rule.arguments[1 - position], domains)) is None:
                    return None
                found |= partners
        return found

    def _known_values(self, expression: Expression, domains: Domains) -> Domain:
        """Return what the expression may be besides none, or None if it may be unknown, which rules nothing out."""
        values = self.values(expression, domains)
        return None if values is None or UNKNOWN in values else values - {None}

    def _is_field(self, read: Read) -> bool:
        kinds = self._plan.predicates[read.predicate].argument_kinds
        return len(kinds) == 1 and kinds[0] != DATE_KIND and self._plan.is_pure_input(read.predicate)

    def _compares_values(self, part: Condition) -> bool:
        """Return True for a comparison of a field that is no reference."""
        operands = part.arguments if isinstance(part, Comparison) else ()
        types = (self._plan.predicates[it.predicate].type for it in operands if isinstance(it, Read))
        return any(held is not None and held.base != "record" for held in types)


def _tests_literal(part: Condition) -> bool:
    return isinstance(part, Comparison) and any(isinstance(operand, Constant) for operand in part.arguments)
