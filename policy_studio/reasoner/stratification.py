"""What follows from a policy's rules alone: its strata, the superiority relation, and which rules can disagree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import pairwise

from policy_studio.logic.graphs import components_in_order
from policy_studio.logic.priority import superior_rules
from policy_studio.logic.reasons import ReasonTest, reason_tests
from policy_studio.logic.rules import Predicate, Rule, Rulebook
from policy_studio.logic.terms import Given, Operation, Read, Statement, Term, Variable, predicates_in, walk
from policy_studio.logic.value_object import identity_object
from policy_studio.logic.values import Unknown, Value
from policy_studio.reasoner.sites import Site, SiteKey, sites_of_rule


@identity_object
class Stratum:
    """Predicates that depend on one another, or a single one. Its number is higher than those of all that it needs."""

    number: int
    predicates: tuple[str, ...]
    recursive: frozenset[str]  # It has the same predicates if they are recursive, and is otherwise empty.


class Plan:
    """A rulebook, with all that can be worked out from it before any evidence is seen."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.predicates = dict(book.predicates)
        self.has_contests = book.format != "1" and not book.plain
        grouped: dict[str, list[Rule]] = defaultdict(list)
        for rule in book.rules:
            grouped[rule.predicate].append(rule)
        # Presumptions come last, since they look at what the other rules conclude.
        self.rules = {key: sorted(rules, key=_is_presumption) for key, rules in grouped.items()}
        self.superiors: dict[int, Set[int]] = {}  # It has the rules that are superior to each, by number.
        # This is the dependency graph. Its inner dicts serve as ordered sets.
        self.needs: dict[str, dict[str, None]] = {key: {} for key in self.predicates}
        # This adds the inputs that a rule tests with `is given`. Their cells matter to it, but their rules do not.
        self.mentions: dict[str, dict[str, None]] = {key: {} for key in self.predicates}
        self._catch_alls: dict[str, Rule] = {}
        self._with_otherwise: set[str] = set()
        self.reads_clock = False
        for key, rules in grouped.items():
            self.superiors |= superior_rules(rules)
            for rule in rules:
                self._index_rule(key, rule)
        self.strata: dict[str, Stratum] = {}
        for group in _simplest_first(self.needs):
            self._add_stratum(group)
        values = {
            key: self.needs[key]
            for key, predicate in self.predicates.items()
            if predicate.type and self.strata[key].recursive
        }
        # These give one another only exact values, so that bounds cannot creep round a loop for ever.
        self.value_loops = {key for group in components_in_order(values) if self._is_recursive(group) for key in group}
        self._opponents: dict[tuple[str, Rule | None, bool | None], list[Rule]] = {}
        self._rivalled: dict[int, bool] = {}
        self._ranked: dict[str, bool] = {}
        self._denied: dict[str, bool] = {}
        self._contestable: dict[tuple[str, bool], bool] = {}
        # In format 1 a conflict spreads through a loop's values, so in these strata no step stands without completion.
        stated = {fact.predicate for fact in book.facts} if values else ()
        self.volatile = {
            stratum
            for stratum in {self.strata[key] for key in values}
            if book.format == "1" and any(key in stated or self.can_conflict(key, ()) for key in stratum.predicates)
        }

    @cached_property
    def sites(self) -> dict[SiteKey, Site]:
        found: dict[SiteKey, Site] = {}
        for rule in self.book.rules:
            found |= sites_of_rule(rule, self.strata[rule.predicate].recursive)
        return found

    @cached_property
    def reasons(self) -> dict[str, tuple[ReasonTest, ...]]:
        return reason_tests(self.book.rules)

    def _index_rule(self, key: str, rule: Rule) -> None:
        """Note what the rule reads, and whether it is a default."""
        for term in walk(*rule.terms):
            if type(term) is Statement or type(term) is Read:
                self.needs[key][term.predicate] = self.mentions[key][term.predicate] = None
            elif type(term) is Given:
                self.mentions[key][term.predicate] = None
            elif type(term) is Operation and term.operator in ("now", "today"):
                self.reads_clock = True
        if rule.mode == "otherwise":
            self._with_otherwise.add(key)
            variables = {argument for argument in rule.arguments if isinstance(argument, Variable)}
            if rule.unconditional and len(variables) == len(rule.arguments):
                self._catch_alls.setdefault(key, rule)

    def _is_recursive(self, group: Sequence[str]) -> bool:
        return len(group) > 1 or group[0] in self.needs[group[0]]

    def _add_stratum(self, group: Sequence[str]) -> None:
        stratum = Stratum(len(self.strata), tuple(group), frozenset(group if self._is_recursive(group) else ()))
        self.strata.update(dict.fromkeys(group, stratum))

    def admit(self, predicates: Iterable[Predicate]) -> None:
        """Take in predicates that only a question or the evidence uses."""
        for predicate in predicates:
            if predicate.key not in self.predicates:
                self.predicates[predicate.key] = predicate
                self.needs[predicate.key], self.mentions[predicate.key] = {}, {}
                self._add_stratum([predicate.key])

    def blank(self, key: str) -> Unknown | int:
        """Return what is known of an atom before anything is: for a statement, no bits."""
        predicate = self.predicates[key]
        return predicate.blank if predicate.type else 0

    def is_pure_input(self, key: str) -> bool:
        """Return True for an input that no rule is about."""
        return self.predicates[key].is_input and key not in self.rules

    def reads_only_inputs(self, term: Term) -> bool:
        return all(map(self.is_pure_input, predicates_in(term)))

    def is_inlined(self, key: str, stratum: Stratum) -> bool:
        """Return True for a value in a recursion through statements. It is computed afresh wherever that reads it."""
        return key in stratum.recursive and self.predicates[key].type is not None and key not in self.value_loops

    def closed_world_covers(self, key: str) -> bool:
        """Return True if the predicate's statements are false where they cannot be shown."""
        if self.book.closed_world is None:
            return False
        predicate = self.predicates[key]
        return predicate.type is None and not predicate.is_input

    def has_default(self, key: str) -> bool:
        """Return True if an Otherwise rule or the closed world speaks of the predicate."""
        return key in self._with_otherwise or self.closed_world_covers(key)

    def catch_all(self, key: str) -> Rule | None:
        """Return the first Otherwise rule that speaks of every statement with this predicate, if there is one."""
        return self._catch_alls.get(key)

    def opponents(self, key: str, rule: Rule | None, outcome: bool | None) -> Sequence[Rule]:
        """Return the rules superior to this one (for None, to the closed world), but for those with this outcome."""
        if (found := self._opponents.get((key, rule, outcome))) is None:
            rules = self.rules.get(key, [])
            if rule is None:
                superiors = [other for other in rules if other.mode != "contradiction"]
            else:
                superiors = [other for other in rules if other.number in self.superiors[rule.number]]
            found = self._opponents[key, rule, outcome] = [other for other in superiors if other.outcome is not outcome]
        return found

    def denied_by_default(self, key: str) -> bool:
        """Return True if a statement that nothing could support is false, and in no conflict."""
        if key not in self._denied:
            catch_all = self.catch_all(key)
            is_denied = self.closed_world_covers(key) or (catch_all is not None and catch_all.outcome is False)
            has_contradiction_rule = any(rule.mode == "contradiction" for rule in self.rules.get(key, ()))
            self._denied[key] = is_denied and not has_contradiction_rule
        return self._denied[key]

    def has_rival(self, key: str, rule: Rule | None, outcome: object, stated: Sequence[Value]) -> bool:
        """Return True if a different outcome could be proved, though this rule (or for None, a fact) applies."""
        valued = self.predicates[key].type is not None
        if rule is None:
            if key not in self.rules:
                return len(stated) > 1
            plain = (other for other in self.rules.get(key, ()) if other.mode in ("plain", "contradiction"))
            return len(stated) > 1 or any(valued or other.outcome != outcome for other in plain)
        if stated and rule.mode in ("plain", "contradiction") and any(valued or fact != outcome for fact in stated):
            return True
        if rule.number not in self._rivalled:
            others = () if self.is_ranked(key) else self.rules[key]
            self._rivalled[rule.number] = (valued and bool(rule.existentials)) or any(
                self._unordered(rule, other) and (valued or other.outcome != outcome) for other in others
            )
        return self._rivalled[rule.number]

    def is_ranked(self, key: str) -> bool:
        """Return True if each of the predicate's rules is superior to all later ones, as in a first-match table."""
        if key not in self._ranked:
            pairs = pairwise(self.rules[key])
            self._ranked[key] = all(higher.number in self.superiors[lower.number] for higher, lower in pairs)
        return self._ranked[key]

    def can_conflict(self, key: str, stated: Sequence[Value]) -> bool:
        """Return True if an atom of the predicate, with these stated outcomes, could be in conflict."""
        rules = self.rules.get(key, ())
        return len(stated) > 1 or any(self.has_rival(key, rule, rule.outcome, stated) for rule in rules)

    def can_be_contested(self, key: str, *, has_facts: bool) -> bool:
        """Return True if two of the predicate's rules, or a rule and a fact, could contradict each other."""
        if not self.has_contests or key not in self.rules:
            return False
        if (key, has_facts) not in self._contestable:
            has_rival_fact = has_facts and self.has_rival(key, None, None, ())
            self._contestable[key, has_facts] = has_rival_fact or self.can_conflict(key, ())
        return self._contestable[key, has_facts]

    def _unordered(self, rule: Rule, other: Rule) -> bool:
        """Return True if these are two rules of which neither gives way to the other."""
        modes = {rule.mode, other.mode}
        if rule is other or ("presumption" in modes and "contradiction" not in modes):
            return False
        return other.number not in self.superiors[rule.number] and rule.number not in self.superiors[other.number]


def _simplest_first(needs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """Return the strata's predicates, ordered by how many predicates they rest on, and then as the policy has them.

    That puts each stratum after those that it needs. Logged rule traces and the findings of an analysis follow it.
    """
    position = {key: index for index, key in enumerate(needs)}
    groups = components_in_order(needs)
    # A set of predicates is held as the bits of a number, since real sets would be slow for a long chain of rules.
    rests_on: dict[str, int] = {}
    for group in groups:
        bits = 0
        for key in group:
            bits |= 1 << position[key]
            for needed in needs[key]:
                bits |= rests_on.get(needed, 0)
        rests_on.update(dict.fromkeys(group, bits))
    return sorted(groups, key=lambda group: (rests_on[group[0]].bit_count(), position[group[0]]))


def _is_presumption(rule: Rule) -> bool:
    return rule.mode == "presumption"
