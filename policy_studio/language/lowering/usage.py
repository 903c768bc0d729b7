"""What a policy reads and what it asserts, worked out once for the checks that look at it as a whole."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import Any

from policy_studio.language.lowering.deontic import duties_with_permissions
from policy_studio.logic.rules import Rule, Rulebook, query_term
from policy_studio.logic.terms import Expression, predicates_in


class Usage:
    """Indexes of a rulebook by predicate, each of which is built when it is first needed."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.findings: dict[object, Any] = {}  # A check keeps here what it has worked out about a predicate.

    @cached_property
    def rules(self) -> dict[str, list[Rule]]:
        """The rules that the author wrote, by the predicate that they conclude."""
        found = defaultdict(list)
        for rule in self.book.rules:
            if rule.sentence > 0:
                found[rule.predicate].append(rule)
        return dict(found)

    @cached_property
    def needs(self) -> dict[str, set[str]]:
        """For each concluded predicate, the predicates that its rules read."""
        return {
            key: {read for rule in rules for read in predicates_in(*rule.terms)} for key, rules in self.rules.items()
        }

    @cached_property
    def decided(self) -> set[str]:
        """The predicates that the outcomes ask for."""
        return set(predicates_in(*(query_term(outcome.query) for outcome in self.book.outcomes)))

    @cached_property
    def read(self) -> set[str]:
        """The predicates that are declared, or that a rule, an outcome, a guarantee or an expectation reads."""
        book = self.book
        terms = [term for guarantee in book.guarantees for term in (guarantee.condition, guarantee.claim)]
        asked = [query_term(it.question.query) for example in book.examples for it in example.expectations]
        found = {*self.decided, *predicates_in(*terms, *asked, *(term for it in book.outcomes for term in it.choosing))}
        found.update(key for key, predicate in book.predicates.items() if predicate.is_input)
        found.update(*self.needs.values())
        return found

    @cached_property
    def consulted(self) -> set[str]:
        """The predicates that are read, and the `must` and `may` that can put those in Conflict."""
        pairs = ({duty.key, permission.key} for duty, permission in duties_with_permissions(self.book.predicates))
        return self.read.union(*(pair for pair in pairs if pair & self.read))

    @cached_property
    def asserted(self) -> dict[str, set[bool]]:
        """For each predicate that rules or facts speak of, whether they affirm it, deny it or both."""
        found = defaultdict(set)
        for rules in self.rules.values():
            for rule in rules:
                found[rule.predicate].add(rule.outcome is not False)
        for fact in self.book.facts:
            found[fact.predicate].add(fact.outcome is not False)
        return dict(found)

    def definitions(self, key: str) -> list[Expression]:
        """Return what the rules give for a value that is not an input."""
        rules = () if self.book.predicates[key].is_input else self.rules.get(key, ())
        return [rule.outcome for rule in rules if not isinstance(rule.outcome, bool)]
