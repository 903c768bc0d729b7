"""Wordings that have only `if` rules, and so leave an outcome Unknown wherever no rule applies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Addition, Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.literals import value_text
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.printer import filled_in
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Predicate, Rule
from policy_studio.logic.terms import Not, Statement, Term, Variable, parts_of


def missing_defaults(usage: Usage) -> Iterator[Refusal]:
    """Yield a warning for each outcome with only `if` rules, and each such wording that one needs to fail."""
    needed = reachable(usage.decided, usage.needs)
    waited_for = {key for reader in needed for key in _needed_both_ways(usage.rules.get(reader, ()), usage)}
    for key, rules in usage.rules.items():
        predicate = usage.book.predicates[key]
        if predicate.is_input or not (key in usage.decided or key in waited_for) or not all(map(_is_if_rule, rules)):
            continue
        if predicate.type is None and len(usage.asserted[key]) == 1:
            yield from _of_a_statement(predicate, rules, usage)
        elif predicate.type and len(rules) == 1:
            yield _of_a_value(predicate, rules[0])


def _is_if_rule(rule: Rule) -> bool:
    is_general = all(isinstance(argument, Variable) for argument in rule.arguments)
    return rule.mode == "plain" and not (is_general and rule.unconditional)


def _needed_both_ways(rules: Sequence[Rule], usage: Usage) -> Iterator[str]:
    """Yield the wordings that these rules need to come out in a way which no rule gives."""
    has_default = any(rule.mode == "otherwise" for rule in rules)
    for rule in rules:
        # A rule below this one waits until this one fails.
        must_fail = (has_default and rule.mode == "plain") or bool(rule.despite)
        for term in rule.terms:
            for key, is_affirmed in _statements(term):
                if must_fail or is_affirmed not in usage.asserted.get(key, ()):
                    yield key


def _statements(term: Term, is_affirmed: bool = True) -> Iterator[tuple[str, bool]]:
    if isinstance(term, Statement):
        yield term.predicate, is_affirmed
    for part in parts_of(term):
        yield from _statements(part, is_affirmed != isinstance(term, Not))


def _of_a_statement(predicate: Predicate, rules: Sequence[Rule], usage: Usage) -> Iterator[Refusal]:
    affirms = rules[0].outcome
    if affirms and usage.book.closed_world:
        return
    default = f"Otherwise {filled_in(predicate.denied if affirms else predicate.affirmed, _arguments(predicate))}."
    message = (
        f"The rules about “{predicate.key}” only say when it is {affirms}, so every other case is Unknown. "
        f"If those are {not affirms}, add “{default}”"
    )
    yield Refusal(rules[-1].origin, message, Addition(default))


def _of_a_value(predicate: Predicate, rule: Rule) -> Refusal:
    assert predicate.type is not None
    opening = f"Otherwise {filled_in(predicate.affirmed, _arguments(predicate))} is"
    message = f"“{predicate.key}” is Unknown wherever this rule does not apply. For those cases add “{opening} …”."
    zero = Addition(f"{opening} {value_text(0, predicate.type)}.") if predicate.type.base == "number" else None
    return Refusal(rule.origin, message, zero)


def _arguments(predicate: Predicate) -> list[str]:
    kinds = predicate.argument_kinds
    return [f"another {kind}" if kind in kinds[:at] else with_article(kind) for at, kind in enumerate(kinds)]
