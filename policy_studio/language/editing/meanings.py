"""A form of a rule in which two ways of saying the same thing are equal."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import assert_never

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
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
    all_of,
    for_some,
    free_variables,
)

# The variables in scope, in the order in which they were bound. A variable goes by its place here.
Scope = tuple[Variable, ...]


def meaning_of(rules: Sequence[Rule]) -> list[Hashable]:
    """Return the rules without their wording, their variables' names, and their conditions' order and grouping."""
    return list(map(_rule, rules))


def _rule(rule: Rule) -> Hashable:
    scope = tuple(dict.fromkeys(it for it in rule.arguments if isinstance(it, Variable)))
    given = set() if isinstance(rule.outcome, bool) else free_variables(rule.outcome)
    # A further variable says what `there is` does, unless the rule's value depends on it.
    condition = for_some([it for it in rule.existentials if it not in given], rule.condition)
    scope += tuple(variable for variable in rule.existentials if variable in given)
    outcome = rule.outcome if isinstance(rule.outcome, bool) else _value(rule.outcome, scope)
    head = rule.predicate, tuple(_value(it, scope) for it in rule.arguments), outcome
    return head, _condition(condition, scope), rule.mode, rule.despite, rule.first_match, rule.reason


def _condition(condition: Condition, scope: Scope, negated: bool = False) -> Hashable:
    """Return the condition in negation normal form."""
    match condition:
        case Not():
            return _condition(condition.condition, scope, not negated)
        case Statement() | Given():
            return (
                negated,
                type(condition).__name__,
                condition.predicate,
                *(_value(it, scope) for it in condition.arguments),
            )
        case Comparison():
            return negated, condition.operator, condition.calendar, *(_value(it, scope) for it in condition.arguments)
        case Some():
            inner = _condition(all_of(condition.condition), (*scope, condition.variable))
            return negated, "some", condition.variable.kind, inner
        case AtLeast():
            return _junction(condition, scope, negated)
        case _:
            assert_never(condition)


def _junction(junction: AtLeast, scope: Scope, negated: bool) -> Hashable:
    parts = [_condition(part, scope, negated) for part in junction.parts]
    needed = len(parts) + 1 - junction.count if negated else junction.count
    if needed not in (1, len(parts)):
        return "at least", needed, tuple(parts)
    joiner = "and" if needed == len(parts) else "or"
    flat: set[Hashable] = set()
    for part in parts:
        flat |= part[1] if isinstance(part, tuple) and part[0] == joiner else {part}
    return flat.pop() if len(flat) == 1 else (joiner, frozenset(flat))


def _value(value: Expression, scope: Scope) -> Hashable:
    match value:
        case Variable():
            return scope.index(value)
        case Constant():
            return "constant", value.value, value.type.base, value.type.unit
        case Read():
            return value.predicate, *(_value(it, scope) for it in value.arguments)
        case Operation():
            return value.operator, value.unit, *(_value(it, scope) for it in value.arguments)
        case Aggregate():
            inner = (*scope, value.member)
            return value.operator, value.member.kind, _condition(value.condition, inner), _value(value.amount, inner)
        case _:
            assert_never(value)
