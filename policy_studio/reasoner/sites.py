"""Sites: the places where a rule or a query ranges over records, and the keys by which their members are logged.

A site's members are the records for which its condition does not fail, leaving aside what its own recursive stratum has
yet to decide. They depend on the variables outside the site only through its *key terms*.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from policy_studio.logic.records import SiteName
from policy_studio.logic.rules import Question, Rule, Which, query_term
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Condition,
    Some,
    Term,
    Variable,
    conjuncts,
    free_variables,
    parts_of,
    predicates_in,
    variable_bound_by,
    walk,
)
from policy_studio.logic.value_object import identity_object

# An evaluator meets a site as a variable with a condition. The condition is known by its id, since two sites may have
# equal ones. The compiler gives each site a condition of its own.
SiteKey: TypeAlias = tuple[int, str]


@identity_object
class Site:
    """One variable that ranges over records."""

    name: SiteName
    variable: Variable
    written: Condition  # For an existential variable, this is the rule's condition.
    settled: Condition  # The members are the records for which this does not fail.
    key_terms: tuple[Term, ...]


def sites_of_rule(rule: Rule, loop: frozenset[str]) -> dict[SiteKey, Site]:
    """Return the rule's sites. `loop` has the predicates of its stratum, if that is recursive."""
    existentials = [
        (variable, rule.condition, quantified(rule.existentials[position + 1 :], rule.condition))
        for position, variable in enumerate(rule.existentials)
    ]
    return _numbered(rule.number, [*existentials, *_binders(rule.terms)], loop)


def sites_of_question(question: Question) -> dict[SiteKey, Site]:
    query = question.query
    listed = [(query.variable, query.condition, query.condition)] if isinstance(query, Which) else []
    return _numbered(question.text, [*listed, *_binders([query_term(query)])], frozenset())


def quantified(variables: Iterable[Variable], condition: Condition) -> Condition:
    """Return the condition inside one `there is` for each of the variables, the first outermost."""
    for variable in reversed(list(variables)):
        condition = Some(variable, condition)
    return condition


def settled_part(condition: Condition, loop: frozenset[str]) -> Condition:
    """Return the conjuncts that lower strata decide. Where they fail, so does the condition."""
    if loop.isdisjoint(predicates_in(condition)):
        return condition
    kept: list[Condition] = []
    for part in conjuncts(condition):
        if loop.isdisjoint(predicates_in(part)):
            kept.append(part)
        elif isinstance(part, Some):
            kept.append(Some(part.variable, settled_part(part.condition, loop)))
    return AtLeast(len(kept), tuple(kept))


def outer_terms(variable: Variable, terms: Iterable[Term]) -> tuple[Term, ...]:
    """Return the largest parts of the terms that read variables, but neither this one nor any that the terms bind."""

    def within(term: Term, inner: frozenset[Variable]) -> Iterator[Term]:
        free = free_variables(term)
        if free and inner.isdisjoint(free):
            yield term
        elif free:
            bound = variable_bound_by(term)
            for part in parts_of(term):
                yield from within(part, inner | {bound} if bound else inner)

    return tuple(found for term in terms for found in within(term, frozenset([variable])))


def _binders(terms: Iterable[Term]) -> Iterator[tuple[Variable, Condition, Condition]]:
    for term in walk(*terms):
        if isinstance(term, Some):
            yield term.variable, term.condition, term.condition
        elif isinstance(term, Aggregate):
            yield term.member, term.condition, term.condition


def _numbered(
    owner: int | str, binders: list[tuple[Variable, Condition, Condition]], loop: frozenset[str]
) -> dict[SiteKey, Site]:
    """Return a site for each variable, which comes with its condition as written and with its whole condition."""
    sites = {}
    copies: dict[SiteKey, SiteKey] = {}
    for index, (variable, written, whole) in enumerate(binders):
        settled = settled_part(whole, loop)
        key_terms = outer_terms(variable, conjuncts(settled))
        sites[id(written), variable.name] = Site((owner, index), variable, written, settled, key_terms)
        copies.update(_copied_sites(whole, settled, written))
    # A key term can be a `there is` that was built for a settled part. It ranges over the members of its original.
    return sites | {copy: sites[original] for copy, original in copies.items()}


def _copied_sites(whole: Condition, settled: Condition, written: Condition) -> Iterator[tuple[SiteKey, SiteKey]]:
    """Yield the key of each `there is` that was built for a settled part, with that of the site that it stands for."""
    originals = [part for part in conjuncts(whole) if isinstance(part, Some)]
    copies = [part for part in conjuncts(settled) if isinstance(part, Some)]
    for original, copy in zip(originals, copies, strict=True):
        is_existential = any(term is written for term in walk(original.condition))
        own = written if is_existential else original.condition
        yield (id(copy.condition), copy.variable.name), (id(own), original.variable.name)
        yield from _copied_sites(original.condition, copy.condition, written)
