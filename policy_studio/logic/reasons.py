"""The condition under which each of the author's messages is a reason for a conclusion."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from policy_studio.logic.priority import superior_rules
from policy_studio.logic.rules import Query, Rule, Whether
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Expression,
    Not,
    Statement,
    Variable,
    all_of,
    bound_variables,
    for_some,
    substituted,
)


class ReasonTest(NamedTuple):
    """A message is a reason for a statement, or for its opposite, where the condition holds of its arguments."""

    message: str
    outcome: bool
    parameters: tuple[Variable, ...]
    condition: Condition

    def about(self, arguments: Sequence[Expression]) -> Condition:
        return substituted(self.condition, dict(zip(self.parameters, arguments, strict=True)))


def reason_tests(rules: Sequence[Rule]) -> dict[str, tuple[ReasonTest, ...]]:
    """Return the tests of each predicate that has any, in the order in which the policy first gives their messages."""
    by_predicate: dict[str, list[Rule]] = {rule.predicate: [] for rule in rules if rule.reason}
    for rule in rules:
        if rule.predicate in by_predicate:
            by_predicate[rule.predicate].append(rule)
    return {key: _tests(own) for key, own in by_predicate.items()}


def reasons_to_try(tests: Mapping[str, Sequence[ReasonTest]], query: Query, answer: bool) -> dict[str, Condition]:
    """Return each message that could be a reason for this answer, with the condition under which it is one."""
    asked = query.condition if isinstance(query, Whether) else None
    if isinstance(asked, Not):
        asked, answer = asked.condition, not answer
    if not isinstance(asked, Statement):
        return {}
    own = tests.get(asked.predicate, ())
    return {test.message: test.about(asked.arguments) for test in own if test.outcome == answer}


class Messages(NamedTuple):
    """The author's messages that are reasons for an answer, and those of which that is Unknown."""

    true: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    @classmethod
    def of(cls, messages: Iterable[str], truths: Iterable[object]) -> Messages:
        """Sort the messages by their truths. Each is True, False or an Unknown."""
        pairs = list(zip(messages, truths, strict=True))
        unknown = (message for message, truth in pairs if not isinstance(truth, bool))
        return cls(tuple(message for message, truth in pairs if truth is True), tuple(unknown))

    def lines(self) -> list[str]:
        return [*self.true, *(f"{message} (unknown)" for message in self.unknown)]

    def as_reason(self, by_the_proof: str = "") -> str:
        """Return them as one text. Where none is true, the reason that the proof gives must come first."""
        return " ".join(filter(None, [by_the_proof, "; ".join(self.lines())]))


def _tests(rules: Sequence[Rule]) -> tuple[ReasonTest, ...]:
    above, writer = superior_rules(rules), _Conditions(rules[0])
    ways: dict[tuple[str, bool], list[Condition]] = defaultdict(list)
    for rule in rules:
        if rule.reason:
            opposing = [
                other for other in rules if other.number in above[rule.number] and other.outcome != rule.outcome
            ]
            failing = (Not(writer.holds(other)) for other in opposing)
            ways[rule.reason, rule.outcome is True].append(all_of(writer.holds(rule), *failing))
    # Even a lone way stands in a junction, so that a statement in conflict makes the reason Unknown and no Conflict.
    return tuple(ReasonTest(*key, writer.parameters, AtLeast(1, tuple(own))) for key, own in ways.items())


class _Conditions:
    """Restates the conditions of rules about one predicate over one list of parameters."""

    def __init__(self, first: Rule) -> None:
        kinds = [it.kind if isinstance(it, Variable) else it.type.unit or it.type.base for it in first.arguments]
        self._numbers = count(1)
        self.parameters = tuple(Variable(f"argument {next(self._numbers)}", kind) for kind in kinds)

    def holds(self, rule: Rule) -> Condition:
        """Return the condition that the rule is about the parameters, and that its conditions hold for some choice."""
        values: dict[Variable, Expression] = {}
        fits = []
        for argument, parameter in zip(rule.arguments, self.parameters, strict=True):
            if isinstance(argument, Variable) and argument not in values:
                values[argument] = parameter
            else:
                fits.append(Comparison("=", (parameter, substituted(argument, values))))
        condition = for_some(rule.existentials, rule.condition)
        # One condition takes in several rules, and a variable's name must be unique in it.
        for bound in bound_variables(condition):
            values[bound] = Variable(f"{bound.name.rstrip(' 0123456789')} {next(self._numbers)}", bound.kind)
        return all_of(*fits, substituted(condition, values))
