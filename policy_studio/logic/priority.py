"""The superiority relation, which orders the rules about one predicate. A certificate calls it *above*."""

from __future__ import annotations

from collections.abc import Sequence

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Rule


def superior_rules(rules: Sequence[Rule]) -> dict[int, frozenset[int]]:
    """Return the numbers of the rules superior to each of one predicate's rules. A rule on a circle is its own."""
    if not any(rule.despite or rule.mode == "otherwise" or rule.first_match for rule in rules):
        return dict.fromkeys([rule.number for rule in rules], frozenset())
    superiors: dict[int, set[int]] = {rule.number: set() for rule in rules}
    for rule in rules:
        for lower in rule.despite:
            superiors[lower].add(rule.number)
        if rule.mode == "otherwise" or rule.first_match:
            superiors[rule.number].update(other.number for other in rules if _yields_to(rule, other))
    if not any(rule.despite for rule in rules):  # Only `Despite` calls for a transitive closure.
        return {number: frozenset(higher) for number, higher in superiors.items()}
    return {number: frozenset(reachable(superiors[number], superiors)) for number in superiors}


def _yields_to(rule: Rule, other: Rule) -> bool:
    """Return True if a default or a table's row is below the other rule by its place in the text."""
    if other.sentence == rule.sentence:
        return other.number < rule.number and (rule.first_match or rule.implied)
    return rule.mode == "otherwise" and (other.number < rule.number or other.mode == "plain")
