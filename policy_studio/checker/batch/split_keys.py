"""Which kinds of record a policy lets a run be split by, and by what key. It is told from the rules alone.

A *split* kind has its rows dealt out among the partitions. Its *key* is a pure input, or the row itself. Every other
kind is *shared*, and goes to all partitions. If the keys refer to records, that shared kind is their *home*.

A predicate is *local* if it has an argument of a split kind, or ranges over one, directly or not. Its *anchors* are
its arguments of split kinds, or else its first of the home kind. A partition asks it only at anchors that have one of
the partition's keys. So the split is sound if each rule keeps to the rows that have its anchor's key.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Final, NamedTuple

from policy_studio.checker.kernel.model import DAY_LIST, Query, Rule, What, Whether
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import (
    Aggregate,
    Binder,
    Comparison,
    Condition,
    Constant,
    Expression,
    Holds,
    Not,
    Predicate,
    Read,
    Some,
    Term,
    Variable,
    conjuncts,
    subterms,
)

# Two times can be equal and yet be different values, so a time is no key.
_KEY_SORTS: Final = ("record", "text", "number", "date")
_MOST_TRIED: Final = 1_000  # If none of so many choices of keys is sound, the run is left whole.


class SplitKeys(NamedTuple):
    """A sound way to split runs."""

    keys: Mapping[str, Predicate | None]  # This has each split kind. None stands for the row itself.
    home: str | None
    local: frozenset[Predicate]  # Only those that have rules matter once the split is known to be sound.
    joins_rows: bool  # A row ranges over those with its own key, so one whose key is unknown ranges over all.


class _RuleParts(NamedTuple):
    """What a rule reads, and what it ranges over under which condition, at any depth."""

    rule: Rule
    reads: list[Read | Holds]
    sites: list[tuple[Binder, Condition]]


def find_keys(policy: Policy, queries: Iterable[Query], sizes: Mapping[str, int], most_shared: int) -> SplitKeys | None:
    """Return a way to split that takes in the largest kind, or None if there is none.

    `sizes` has the kinds that were given. One with up to `most_shared` records is split only if it must be.
    """
    asked = [_asked_predicate(query) for query in queries]
    if policy.book.is_plain or None in asked:
        return None
    rules = _needed_rules(policy, filter(None, asked))
    for keys in islice(_choices(policy, rules, sizes, most_shared), _MOST_TRIED):
        if found := _if_sound(keys, rules, sizes):
            return found
    return None


def _asked_predicate(query: Query) -> Predicate | None:
    """Return the predicate of a query that is one atom about each record of a kind or about none, or else None."""
    if not isinstance(query, Whether | What):
        return None
    term: Term = query.condition if isinstance(query, Whether) else query.expression
    term = term.condition if isinstance(term, Not) else term
    if not isinstance(term, Read | Holds):
        return None
    match [it for it in term.arguments if not (isinstance(it, Constant) and it.sort == "date")]:
        case [] | [Variable()]:
            return term.predicate
    return None


def _needed_rules(policy: Policy, asked: Iterable[Predicate]) -> list[_RuleParts]:
    """Return the rules about these predicates, and about all that they read, directly or not."""
    needed = list(dict.fromkeys(asked))
    found = []
    for predicate in needed:  # The list grows as it is walked.
        for rule in policy.rules_about(predicate):
            terms = subterms(rule.condition) + ([] if isinstance(rule.outcome, bool) else subterms(rule.outcome))
            reads = [term for term in terms if isinstance(term, Read | Holds)]
            sites = [(binder, rule.condition) for binder in rule.existentials]
            sites += [(term.variable, term.condition) for term in terms if isinstance(term, Some)]
            sites += [(term.member, term.condition) for term in terms if isinstance(term, Aggregate)]
            found.append(_RuleParts(rule, reads, sites))
            needed += [it for it in dict.fromkeys(read.predicate for read in reads) if it not in needed]
    return found


def _choices(
    policy: Policy, rules: Sequence[_RuleParts], sizes: Mapping[str, int], most_shared: int
) -> Iterator[dict[str, Predicate | None]]:
    """Yield each choice of split kinds and their keys, the best first."""
    # A partition could not hold all the records that its facts mention, if those could be of a split kind.
    inputs = [predicate for predicate in policy.book.predicates if predicate.is_input]
    referred_to = {kind for it in inputs for kind in (it.value_kind, *it.argument_kinds[1:])}
    ranged_over = {binder.kind for parts in rules for binder, _ in parts.sites}
    read = dict.fromkeys(term.predicate for parts in rules for term in parts.reads)
    fields = [it for it in read if policy.is_pure_input(it) and it.sort in _KEY_SORTS]

    def ways(kind: str) -> list[dict[str, Predicate | None]]:
        if kind in referred_to or kind == DAY_LIST:
            return []
        by_row: list[dict[str, Predicate | None]] = [] if kind in ranged_over else [{kind: None}]
        return by_row + [{kind: field} for field in fields if field.argument_kinds == (kind,)]

    largest, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)
    of_others = ([{}, *ways(kind)] if sizes[kind] <= most_shared else [*ways(kind), {}] for kind in others)
    for choice in product(ways(largest), *of_others):
        yield {kind: key for way in choice for kind, key in way.items()}


def _if_sound(
    keys: Mapping[str, Predicate | None], rules: Sequence[_RuleParts], given: Collection[str]
) -> SplitKeys | None:
    """Return the split by these keys, or None if some rule could read across its partitions."""
    types = {(key.sort, key.value_kind) for key in keys.values() if key}
    home = next((kind for _, kind in types), None)
    if len(types) > 1 or (home is not None and home not in given):
        return None
    split = SplitKeys(keys, home, _local_predicates(keys, rules), joins_rows=False)
    local_rules = [parts for parts in rules if parts.rule.predicate in split.local]
    if not all(_keeps_to_its_key(split, parts) for parts in local_rules):
        return None
    ranging = (parts.rule for parts in local_rules if any(binder.kind in keys for binder, _ in parts.sites))
    joins_rows = any(kind in keys for rule in ranging for kind in rule.predicate.argument_kinds)
    return SplitKeys(keys, home, frozenset(parts.rule.predicate for parts in local_rules), joins_rows)


def _local_predicates(split_kinds: Collection[str], rules: Sequence[_RuleParts]) -> frozenset[Predicate]:
    predicates = {term.predicate for parts in rules for term in parts.reads} | {it.rule.predicate for it in rules}
    local = {it for it in predicates if any(kind in split_kinds for kind in it.argument_kinds)}
    local |= {it.rule.predicate for it in rules if any(binder.kind in split_kinds for binder, _ in it.sites)}
    while readers := {it.rule.predicate for it in rules if any(read.predicate in local for read in it.reads)} - local:
        local |= readers
    return frozenset(local)


def _keeps_to_its_key(split: SplitKeys, parts: _RuleParts) -> bool:
    """Return True if the rule, at anchors of one partition, asks nothing local at those of another."""
    rule = parts.rule
    anchors = _anchors(split, rule.predicate, rule.arguments)
    anchor_keys = {_key_of(split, kind, anchor) for kind, anchor in anchors} - {None}
    if not anchors or any(Variable(binder.name) in rule.arguments for binder, _ in parts.sites):
        return False
    for binder, condition in parts.sites:
        if binder.kind in split.keys:
            member_key = _key_of(split, binder.kind, Variable(binder.name))
            if anchor_keys.isdisjoint(_equated_with(member_key, condition)):
                return False

    # So every variable of a split kind stands for a row of this partition, or for one whose key is unknown.
    def is_own(kind: str, argument: Expression) -> bool:
        if kind in split.keys:
            return isinstance(argument, Variable) or (kind, argument) in anchors
        if isinstance(argument, Read) and argument.predicate in split.keys.values():
            return True  # The row whose key this reads is among the rule's reads, and is judged there.
        return argument in anchor_keys

    local_reads = (read for read in parts.reads if read.predicate in split.local)
    return all(is_own(*anchor) for read in local_reads for anchor in _anchors(split, read.predicate, read.arguments))


def _anchors(split: SplitKeys, predicate: Predicate, arguments: Sequence[Expression]) -> list[tuple[str, Expression]]:
    """Return the arguments that tell which partition an atom of a local predicate belongs to, with their kinds."""
    typed = list(zip(predicate.argument_kinds, arguments, strict=True))
    return [it for it in typed if it[0] in split.keys] or [it for it in typed if it[0] == split.home][:1]


def _key_of(split: SplitKeys, kind: str, record: Expression) -> Expression | None:
    """Return the term for a record's key, or None if its kind splits by rows. A home record is its own key."""
    if kind == split.home:
        return record
    key = split.keys[kind]
    return Read(key, (record,)) if key else None


def _equated_with(term: Expression | None, condition: Condition) -> Iterator[Expression]:
    """Yield each expression that the term must equal, lest the condition fail."""
    for part in conjuncts(condition):
        if isinstance(part, Comparison) and part.operator == "=":
            left, right = part.operands
            if term in (left, right):
                yield right if term == left else left
