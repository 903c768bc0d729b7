"""Sites: the places in rules and queries where a variable ranges over records, and the keys of their selections.

Which records a variable need range over depends on the variables around it only through a few values, its *key*. In
"the total of all claims where the claim's claimant is the employee", the key is the employee. A selection lists, for
one site and one key, the records for which the site's condition does not fail.

Inside a loop the condition may read atoms that are still being worked out. Only the rest of it, its *settled part*,
picks the records.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Final, TypeAlias, assert_never

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.model import Query, Rule, What, Whether, Which
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import (
    Aggregate,
    AtLeast,
    Binder,
    Condition,
    Predicate,
    Some,
    Term,
    children,
    conjuncts,
    free_variables,
    predicates_read,
)
from policy_studio.checker.kernel.truth import BOTH, UNDECIDED, Truth
from policy_studio.checker.kernel.values import Bound, BoundSide, Clash, Unknown, Value, answer_text

# This is a rule's number or a question's text, with the position of the binder among those in it.
SiteName: TypeAlias = tuple[int | str, int]

_COMPACT_JSON: Final = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """One binder: of a `some`, an aggregate or a `which`, or an existential variable of a rule."""

    name: SiteName
    variable: Binder
    condition: Condition
    settled: tuple[Condition, ...]  # These are the conjuncts of the settled part.
    loop: frozenset[Predicate]  # The settled part reads none of these.
    key_terms: tuple[Term, ...]
    takes_witness: bool  # One record for which the condition holds makes all other records beside the point.


class Sites:
    """The sites of a policy's rules, and of the queries that were added."""

    def __init__(self, policy: Policy) -> None:
        # Equal binders in two places are two sites, so a binder is looked up by its identity. Its site keeps it alive.
        self._by_binder: dict[int, Site] = {}
        self._by_name: dict[SiteName, Site] = {}
        for rule in policy.book.rules:
            self._add(rule.number, _binders_of_rule(rule), loop_of(policy, rule.predicate))

    def add_query(self, question: str, query: Query) -> None:
        """Add the sites of a query, which are named by the text of its question."""
        self._add(question, _binders_of_query(query), frozenset())

    def of(self, binder: Binder) -> Site:
        """Return the site of a binder, which must be the very object that stands in the rule or the query."""
        return self._by_binder[id(binder)]

    def named(self, name: SiteName) -> Site | None:
        return self._by_name.get(name)

    def _add(self, owner: int | str, binders: Iterable[_Bound], loop: frozenset[Predicate]) -> None:
        for index, (variable, condition, needs_only_one) in enumerate(binders):
            settled = settled_part(condition, loop)
            keys = tuple(key for part in settled for key in _key_terms(part, {variable.name}))
            takes_witness = needs_only_one and loop.isdisjoint(predicates_read(condition))
            site = Site((owner, index), variable, condition, settled, loop, keys, takes_witness)
            self._by_binder[id(variable)] = self._by_name[site.name] = site


# Finding the binders

# This is a binder, its condition, and whether it only asks if there is such a record.
_Bound: TypeAlias = tuple[Binder, Condition, bool]


def _binders_of_rule(rule: Rule) -> Iterator[_Bound]:
    for position, variable in enumerate(rule.existentials):
        condition = for_some(rule.existentials[position + 1 :], rule.condition)
        yield variable, condition, position == 0 and isinstance(rule.outcome, bool)
    yield from _binders_in(rule.condition)
    if not isinstance(rule.outcome, bool):
        yield from _binders_in(rule.outcome)


def _binders_of_query(query: Query) -> Iterator[_Bound]:
    match query:
        case Whether():
            yield from _binders_in(query.condition)
        case What():
            yield from _binders_in(query.expression)
        case Which():
            yield query.variable, query.condition, False
            yield from _binders_in(query.condition)
        case _:
            assert_never(query)


def _binders_in(term: Term) -> Iterator[_Bound]:
    """Yield the term's binders in preorder, from left to right."""
    if isinstance(term, Some):
        yield term.variable, term.condition, True
    elif isinstance(term, Aggregate):
        yield term.member, term.condition, False
    for child in children(term):
        yield from _binders_in(child)


def for_some(variables: Sequence[Binder], condition: Condition) -> Condition:
    """Return the condition inside one `some` for each variable. The first variable is the outermost."""
    for variable in reversed(variables):
        condition = Some(variable, condition)
    return condition


# Settled parts and key terms


def loop_of(policy: Policy, predicate: Predicate) -> frozenset[Predicate]:
    """Return the predicates of this one's stratum if that is recursive, and otherwise none."""
    stratum = policy.stratum_of(predicate)
    return frozenset(stratum.predicates if stratum.is_recursive else ())


def settled_part(condition: Condition, loop: frozenset[Predicate]) -> tuple[Condition, ...]:
    """Return conjuncts that read no predicate of the loop. If one of them fails, so does the condition."""
    settled = []
    for part in conjuncts(condition):
        if loop.isdisjoint(predicates_read(part)):
            settled.append(part)
        elif isinstance(part, Some):
            inner = settled_part(part.condition, loop)
            settled.append(Some(part.variable, AtLeast(len(inner), inner)))
    return tuple(settled)


def _key_terms(term: Term, inner: set[str]) -> Iterator[Term]:
    """Yield the maximal subterms that have a free variable, but none of the inner ones."""
    free = free_variables(term)
    if free.isdisjoint(inner):
        if free:
            yield term
        return
    if isinstance(term, Some):
        inner = inner | {term.variable.name}
    elif isinstance(term, Aggregate):
        inner = inner | {term.member.name}
    for child in children(term):
        yield from _key_terms(child, inner)


# Writing keys


def key_text(key: Iterable[Value | Truth]) -> str:
    """Return the one way in which a key is written. It has the value or the truth of each key term."""
    return json_text([written_key_value(value) for value in key])


def json_text(written: Json) -> str:
    """Return JSON with no spaces, and with no escapes but those that JSON requires."""
    return _COMPACT_JSON.encode(written)


def written_key_value(value: Value | Truth) -> Json:
    """Return one value of a key, as a certificate writes an outcome."""
    if value is BOTH or isinstance(value, Clash):
        return {"conflict": True}
    if isinstance(value, Truth):
        return {"unknown": {}} if value is UNDECIDED else value.holds
    if isinstance(value, Unknown):
        or_none = {"or none": True} if value.may_be_none else {}
        low = _written_bound(value.low, "at least", "more than")
        high = _written_bound(value.high, "at most", "less than")
        return {"unknown": or_none | low | high}
    if isinstance(value, date):
        return value.isoformat()
    return _exact_text(value) if isinstance(value, Fraction) else value


def _written_bound(bound: Bound | None, inclusive: str, exclusive: str) -> dict[str, Json]:
    if bound is None:
        return {}
    return {inclusive if bound.side is BoundSide.AT else exclusive: written_key_value(bound.value)}


def _exact_text(number: Fraction) -> str:
    """Write a number as a decimal with no trailing zeros if one is exact, and otherwise as a reduced ratio."""
    if pow(10, number.denominator.bit_length(), number.denominator) == 0:
        return answer_text(number)
    # Python refuses to write a very long integer, but not a very long Decimal.
    return f"{Decimal(number.numerator):f}/{Decimal(number.denominator):f}"
