"""Run all the checks of one policy, the most important first in case time runs out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from policy_studio.analysis.conflicts import find_conflicts
from policy_studio.analysis.dead_rules import DeadRuleCheck
from policy_studio.analysis.gaps import GapCheck
from policy_studio.analysis.guarantees import GuaranteeCheck
from policy_studio.analysis.results import Analysis, PolicyFault, SolverCheck
from policy_studio.analysis.searching import Searcher
from policy_studio.analysis.versions import Topic, Version, tested_inputs
from policy_studio.language.compiler import ReadPolicy
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Rule, Rulebook, Whether
from policy_studio.logic.terms import ALWAYS, predicates_in


def analyse(policy: ReadPolicy, records: int | None, seconds: float, progress: Progress | None) -> Analysis:
    """Find broken guarantees, conflicts, gaps and dead rules.

    `records` is the most of each kind that a bounded search tries, or None for the default.
    """
    version = Version(policy)
    book, fully_known = version.book, Searcher([version], records, seconds)
    # A rule about a blank has a say only where there is one. A blank that leaves an answer Unknown is no gap.
    tested = _tested_inputs(book)
    searcher = fully_known.with_blanks(tested) if tested else fully_known
    written = (key for key in book.predicates if key not in version.helpers)
    keys = sorted(written, key=lambda key: version.plan.strata[key].number)
    permissions = {permission for _, permission in version.deontic_pairs.values()}
    duties_first = sorted(keys, key=lambda key: key in permissions)
    stated, gaps = {fact.predicate for fact in book.facts}, GapCheck(fully_known)
    topics = [topic for key in keys for topic in _topics_of_value(book, key)]
    topics += [Topic.of(outcome) for outcome in book.outcomes if isinstance(outcome.query, Whether)]

    tasks: list[Callable[[], tuple[list[PolicyFault], SolverCheck]]] = [
        GuaranteeCheck(searcher, each).find for each in book.guarantees
    ]
    tasks += [
        partial(find_conflicts, searcher, key) for key in duties_first if key in version.plan.rules or key in stated
    ]
    tasks += [partial(gaps.find, topic) for topic in sorted(topics, key=lambda topic: keys.index(topic.key))]
    # The last rules come first, since their cases run through the others.
    tasks += [DeadRuleCheck(searcher, rules).find for key in keys[::-1] for rules in _as_written(version, key)]

    results = searcher.work(tasks, progress)
    # The same sentences put both a `must` and its `may` in conflict, so only the first such finding is kept.
    distinct = {}
    for found, _ in reversed(results):
        for finding in found:
            message = finding.message if finding.kind == "gap" else ""
            distinct[finding.kind, finding.sentences, message] = finding
    findings = list(distinct.values())
    order = ["broken guarantee", "conflict", "gap", "dead rule"]
    findings.sort(key=lambda finding: (order.index(finding.kind), finding.lines))
    return Analysis(tuple(findings), tuple(check for _, check in results))


def _tested_inputs(book: Rulebook) -> set[str]:
    terms = [term for rule in book.rules for term in rule.terms]
    terms += [term for guarantee in book.guarantees for term in (guarantee.condition, guarantee.claim)]
    return tested_inputs(*terms)


def _topics_of_value(book: Rulebook, key: str) -> list[Topic]:
    """Return where a defined value should have no gap: within its outcomes' scopes if all have one, or everywhere."""
    predicate = book.predicates[key]
    if predicate.type is None or predicate.is_input:
        return []
    decided = [topic for topic in map(Topic.of, book.outcomes) if topic.key == key]
    return decided if decided and all(topic.scope != ALWAYS for topic in decided) else [Topic.about(predicate)]


def _as_written(version: Version, key: str) -> Iterator[list[Rule]]:
    """Yield each of the predicate's rules alone, but together those that one `the record with …` comes to."""
    picks: dict[int, list[Rule]] = {}
    for rule in version.rules(key):
        if version.helpers.intersection(predicates_in(rule.condition)):
            picks.setdefault(rule.sentence, []).append(rule)
        elif not rule.implied:
            yield [rule]
    yield from picks.values()
