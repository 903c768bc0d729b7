"""What follows from a policy's rules alone: its strata, which rule is above which, and which rules have rivals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from policy_studio.checker.kernel.model import Rule, Rulebook
from policy_studio.checker.kernel.terms import Predicate, predicates_read
from policy_studio.checker.kernel.values import Outcome

# For each predicate, this gives those that its rules read.
_Dependencies: TypeAlias = Mapping[Predicate, set[Predicate]]


@dataclass(frozen=True, slots=True, eq=False)
class Stratum:
    """Predicates that depend on one another, or a lone predicate. It is worked out after all that it reads."""

    predicates: tuple[Predicate, ...]
    is_recursive: bool = False  # It reads itself.
    recurs_through_value: bool = False  # It reads itself, and one of its predicates is no statement.


class Policy:
    """A rulebook, with the structure that the checker works out for itself and never takes from a certificate."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.is_format_1 = book.is_format_1
        self.has_contests = not book.is_format_1 and not book.is_plain
        self._rules: dict[Predicate, list[Rule]] = {}
        reads: dict[Predicate, set[Predicate]] = {predicate: set() for predicate in book.predicates}
        for rule in book.rules:
            self._rules.setdefault(rule.predicate, []).append(rule)
            reads[rule.predicate] |= predicates_read(rule.condition)
            if not isinstance(rule.outcome, bool):
                reads[rule.predicate] |= predicates_read(rule.outcome)
        self._reads = reads
        self._strata = _strata(reads)
        values = {predicate for predicate in reads if not predicate.is_statement}
        value_strata = _strata({predicate: reads[predicate] & values for predicate in values})
        # These need themselves through values alone, with no statement on the way.
        self.circular_values = {predicate for predicate in values if value_strata[predicate].is_recursive}
        self._superiority = _Superiority(list(self._rules.values()))
        self._has_rival_rule: dict[Rule, bool] = {}

    def rules_about(self, predicate: Predicate) -> Sequence[Rule]:
        return self._rules.get(predicate, ())

    def reads(self, predicate: Predicate) -> Collection[Predicate]:
        """Return the predicates that the rules about this one read."""
        return self._reads.get(predicate, ())

    def stratum_of(self, predicate: Predicate) -> Stratum:
        if predicate not in self._strata:  # A question or the data brought it, so no rule speaks of it.
            self._strata[predicate] = Stratum((predicate,))
        return self._strata[predicate]

    def is_pure_input(self, predicate: Predicate) -> bool:
        """Return True if only facts can give the predicate an outcome."""
        return predicate.is_input and predicate not in self._rules

    def closed_world_covers(self, predicate: Predicate) -> bool:
        """Return True if the predicate is false wherever nothing supports it. An input that is not given never is."""
        return self.book.has_closed_world and predicate.is_statement and not predicate.is_input

    def is_above(self, higher: Rule, lower: Rule) -> bool:
        """Return True if, of two rules about one predicate, the first has priority over the second."""
        return self._superiority.is_above(higher, lower)

    def rules_above(self, rule: Rule) -> list[Rule]:
        return [other for other in self._rules[rule.predicate] if self._superiority.is_above(other, rule)]

    def positions_above(self, rule: Rule) -> int:
        """Return the rules above this one as an integer, with a bit for the position of each in `rules_about`."""
        return self._superiority.above[rule]

    def is_rivalled(self, rule: Rule, stated: Sequence[Outcome] = ()) -> bool:
        """Return True if another rule, or one of the stated facts, might contradict the rule where it applies."""
        # Defaults and presumptions give way to facts, and a value is never known beforehand to match one.
        if rule.mode in ("plain", "contradiction") and any(fact is not rule.outcome for fact in stated):
            return True
        if rule not in self._has_rival_rule:
            self._has_rival_rule[rule] = any(self._may_clash(rule, other) for other in self._rules[rule.predicate])
        return self._has_rival_rule[rule]

    def _may_clash(self, rule: Rule, other: Rule) -> bool:
        """Return True if both rules could apply at once and give different outcomes."""
        if isinstance(rule.outcome, bool) and rule.outcome == other.outcome:
            return False
        if other is rule:
            return bool(rule.existentials)  # It may give another value for another choice of them.
        modes = rule.mode, other.mode
        if "presumption" in modes and "contradiction" not in modes:
            return False
        return not self.is_above(rule, other) and not self.is_above(other, rule)


class _Superiority:
    """The transitive closure of `_directly_above`, among the rules about each predicate.

    A table can have thousands of rows, each a rule. So a set of rules is held as an integer, with a bit for each.
    """

    def __init__(self, groups: Sequence[Sequence[Rule]]) -> None:
        self._bit = {rule: 1 << position for rules in groups for position, rule in enumerate(rules)}
        self.above: dict[Rule, int] = {}
        for rules in groups:
            direct = self._directly_above(rules)
            for rule in rules:
                self.above[rule] = self._reached_from(rule, rules, direct)

    def is_above(self, higher: Rule, lower: Rule) -> bool:
        return bool(self.above[lower] & self._bit[higher])

    def _directly_above(self, rules: Sequence[Rule]) -> dict[Rule, int]:
        """Return each rule's exceptions, the earlier rows of its first-match table, and what a default yields to."""
        exceptions: dict[int, int] = defaultdict(int)  # The key is a rule's number.
        of_sentence: dict[int, int] = defaultdict(int)
        for rule in rules:
            of_sentence[rule.sentence] |= self._bit[rule]
            for number in rule.despite:
                exceptions[number] |= self._bit[rule]
        plain = sum(self._bit[rule] for rule in rules if rule.mode == "plain")
        direct, earlier = {}, 0
        for rule in sorted(rules, key=lambda rule: rule.number):
            direct[rule] = exceptions[rule.number]
            if rule.below_earlier_rows:
                direct[rule] |= earlier & of_sentence[rule.sentence]
            if rule.mode == "otherwise":
                direct[rule] |= (earlier | plain) & ~of_sentence[rule.sentence]
            earlier |= self._bit[rule]
        return direct

    def _reached_from(self, rule: Rule, rules: Sequence[Rule], direct: Mapping[Rule, int]) -> int:
        """Return all the rules above this one. The search stops at a rule for which that is known already."""
        reached, searched = direct[rule], 0
        while pending := reached & ~searched:
            other = rules[pending.bit_length() - 1]
            reached |= self.above.get(other, direct[other])
            searched |= self.above.get(other, 0) | self._bit[other]
        return reached


def _strata(reads: _Dependencies) -> dict[Predicate, Stratum]:
    """Return the stratum of each predicate. Strata are the strongly connected components, by Kosaraju's algorithm."""
    readers = defaultdict(list)
    for reader, predicates in reads.items():
        for predicate in predicates:
            readers[predicate].append(reader)
    strata: dict[Predicate, Stratum] = {}
    for root in reversed(_finishing_order(reads)):
        if root in strata:
            continue
        members, pending = {root: None}, [root]
        while pending:
            for reader in readers[pending.pop()]:
                if reader not in strata and reader not in members:
                    members[reader] = None
                    pending.append(reader)
        is_recursive = len(members) > 1 or root in reads[root]
        has_value = not all(member.is_statement for member in members)
        strata |= dict.fromkeys(members, Stratum(tuple(members), is_recursive, is_recursive and has_value))
    return strata


def _finishing_order(reads: _Dependencies) -> list[Predicate]:
    """Return the predicates in the order in which a depth-first search leaves them."""
    finished, seen = [], set()
    pending = [(predicate, False) for predicate in reads]
    while pending:
        predicate, is_leaving = pending.pop()
        if is_leaving:
            finished.append(predicate)
        elif predicate not in seen:
            seen.add(predicate)
            pending.append((predicate, True))
            pending += [(read, False) for read in reads[predicate]]
    return finished
