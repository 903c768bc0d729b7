"""The premises of a universal negation: that a pattern is false of every record but its exceptions.

It is false by default, so it is enough that whatever could affirm it is *confined* to the exceptions.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import assert_never

from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.errors import Rejected, describe, require
from policy_studio.checker.kernel.evaluator import UNEXAMINED_RECORD, Bindings, Evaluator, pattern_of
from policy_studio.checker.kernel.model import Constraint, Denial, Rule
from policy_studio.checker.kernel.premises import Exceptions
from policy_studio.checker.kernel.priorities import match_conclusion
from policy_studio.checker.kernel.terms import Binder, Condition, Pattern, Variable


def require_false_by_default(evaluator: Evaluator, denial: Denial) -> None:
    """Require that the denial's default covers every record, and that no contradiction rule could upset it."""
    policy, (predicate, arguments) = evaluator.policy, denial.pattern
    if denial.rule is None:
        is_default = policy.closed_world_covers(predicate)
    else:
        is_default = denial.rule.predicate is predicate and _denies_of_all(denial.rule)
    others_exist = all(
        argument is None or evaluator.evidence.exists(kind, argument)
        for kind, argument in zip(predicate.argument_kinds, arguments, strict=True)
    )
    can_be_contradicted = any(rule.mode == "contradiction" for rule in policy.rules_about(predicate))
    require(is_default and others_exist and not can_be_contradicted, "{} has no such default", denial.pattern)


def _denies_of_all(rule: Rule) -> bool:
    """Return True for an `otherwise` rule that denies its predicate of all records, with no condition."""
    variables = {argument for argument in rule.arguments if isinstance(argument, Variable)}
    is_general = len(variables) == len(rule.arguments) and not rule.existentials
    return is_general and rule.mode == "otherwise" and rule.outcome is False and rule.condition == terms.ALWAYS


def require_facts_confined(evaluator: Evaluator, pattern: Pattern, exceptions: Exceptions) -> None:
    """Require a selection of the records of which a fact affirms the pattern, and that all of them are excepted."""
    affirmed = _selected(evaluator, pattern)
    is_confined = affirmed is not None and all(name in exceptions[pattern] for name in affirmed)
    require(is_confined, "a fact could support {}", pattern)


def require_rules_confined(evaluator: Evaluator, pattern: Pattern, exceptions: Exceptions) -> None:
    """Require that no rule can affirm the pattern of a record that is not excepted."""
    for rule in evaluator.policy.rules_about(pattern.predicate):
        if rule.outcome is not False and not _is_rule_confined(evaluator, rule, pattern, exceptions):
            raise Rejected(f"the rule at line {rule.line} could support {describe(pattern)} for other records")


def _is_rule_confined(evaluator: Evaluator, rule: Rule, pattern: Pattern, exceptions: Exceptions) -> bool:
    bindings = match_conclusion(rule, pattern)
    if bindings is None:  # It is about other records altogether.
        return True
    excepted = exceptions[pattern]
    open_term = rule.arguments[pattern.arguments.index(None)]
    if isinstance(open_term, terms.Constant):
        return open_term.value in excepted
    if open_term.name in bindings:  # The variable also fills another place, which fixes it.
        return bindings[open_term.name] in excepted
    outsider = _Outsider(evaluator, open_term, excepted, exceptions)
    return outsider.fails_for_all(rule.existentials, rule.condition, {**bindings, open_term.name: UNEXAMINED_RECORD})


@dataclass(frozen=True, slots=True)
class _Outsider:
    """A variable that stands for any record that is not excepted. Nothing else is known of it."""

    evaluator: Evaluator
    variable: Variable
    excepted: Collection[str]
    own_exceptions: Exceptions  # These are the step's own denials, which it may assume as any unfounded set may.

    def fails_for_all(self, variables: Sequence[Binder], condition: Condition, bindings: Bindings) -> bool:
        """Return True if the condition fails for the outsider, whatever records the variables take."""
        if variables and variables[0].kind != terms.DATE and self.evaluator.evidence.is_complete(variables[0].kind):
            first, *rest = variables
            for part in terms.conjuncts(condition):
                # For any record but its exceptions, the condition needs a statement that this very step denies.
                pattern = pattern_of(part, first.name, bindings)
                if pattern is not None and pattern in self.own_exceptions:
                    names = self.own_exceptions[pattern]
                    return all(self.fails_for_all(rest, condition, {**bindings, first.name: name}) for name in names)
        choices = self.evaluator.choices(variables, condition, bindings)
        return all(truth.fails or self._fails_by_form(condition, chosen) for chosen, truth, _ in choices)

    def _fails_by_form(self, condition: Condition, bindings: Bindings) -> bool:
        """Return True if the condition, which evaluation does not show to fail, can hold only of excepted records."""
        match condition:
            case terms.Some():
                return self.fails_for_all([condition.variable], condition.condition, bindings)
            case terms.AtLeast():
                failing = sum(self.fails_for_all([], part, bindings) for part in condition.parts)
                return len(condition.parts) - failing < condition.count
            case terms.Comparison():
                if condition.operator != "=" or self.variable not in condition.operands:
                    return False
                left, right = condition.operands
                other, _ = self.evaluator.value(right if left == self.variable else left, bindings)
                return other is None or other in self.excepted
            case terms.Holds():
                pattern = pattern_of(condition, self.variable.name, bindings)
                possible = None if pattern is None else self._only_possible(pattern)
                return possible is not None and all(name in self.excepted for name in possible)
            case terms.Not() | terms.InCalendar() | terms.Given():
                return False
            case _:
                assert_never(condition)

    def _only_possible(self, pattern: Pattern) -> Collection[str] | None:
        """Return the only records of which the pattern could hold, or None if nothing shows which they are."""
        evaluator = self.evaluator
        if not evaluator.policy.is_pure_input(pattern.predicate):
            return self.own_exceptions.get(pattern, evaluator.premises.exceptions.get(pattern))
        if evaluator.evidence.is_complete(terms.open_kind(pattern)):
            return _selected(evaluator, pattern)
        return None


def _selected(evaluator: Evaluator, pattern: Pattern) -> Collection[str] | None:
    """Return the selection of the records of which the facts make the pattern true, or leave a pure input open."""
    return evaluator.evidence.selected(terms.open_kind(pattern), frozenset({Constraint(pattern, True)}))
