"""The relation *above*, which orders the rules about one predicate."""

from __future__ import annotations

from collections.abc import Sequence

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Rule


def rules_above(rules: Sequence[Rule]) -> dict[int, frozenset[int]]:
    """For each of one predicate's rules, the rules above it. A rule on a circle is above itself."""
    if not any(rule.despite or rule.mode == "otherwise" or rule.first_match for rule in rules):
        return dict.fromkeys([rule.number for rule in rules], frozenset())
    direct: dict[int, set[int]] = {rule.number: set() for rule in rules}
    for rule in rules:
        for lower in rule.despite:
            direct[lower].add(rule.number)
        if rule.mode == "otherwise" or rule.first_match:
            direct[rule.number].update(other.number for other in rules if _yields_to(rule, other))
    if not any(rule.despite for rule in rules):
        return {number: frozenset(higher) for number, higher in direct.items()}
    return {number: frozenset(reachable(direct[number], direct)) for number in direct}


def _yields_to(rule: Rule, other: Rule) -> bool:
    if other.sentence == rule.sentence:
        return other.number < rule.number and (rule.first_match or rule.implied)
    return rule.mode == "otherwise" and (other.number < rule.number or other.mode == "plain")
