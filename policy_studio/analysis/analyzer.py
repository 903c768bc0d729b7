"""Run all the checks of one policy, the most important first in case time runs out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from policy_studio.analysis.conflicts import find_conflicts
from policy_studio.analysis.dead_rules import DeadRuleCheck
from policy_studio.analysis.gaps import GapCheck
from policy_studio.analysis.guarantees import GuaranteeCheck
from policy_studio.analysis.results import Analysis, PolicyFault, SolverCheck
from policy_studio.analysis.searching import Searcher
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.compiler import ReadPolicy
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Whether


def analyse(policy: ReadPolicy, records: int | None, seconds: float, progress: Progress | None) -> Analysis:
    """Find broken guarantees, conflicts, gaps and dead rules.

    `records` is the most of each kind that a bounded search tries, or None for the default.
    """
    version = Version(policy)
    book, searcher = version.book, Searcher([version], records, seconds)
    keys = sorted(book.predicates, key=lambda key: version.plan.strata[key].number)
    permissions = {permission for _, permission in version.deontic_pairs.values()}
    duties_first = sorted(keys, key=lambda key: key in permissions)
    stated, gaps = {fact.predicate for fact in book.facts}, GapCheck(searcher)
    topics = [
        Topic.about(predicate) for predicate in book.predicates.values() if predicate.type and not predicate.is_input
    ]
    topics += [Topic.of(outcome) for outcome in book.outcomes if isinstance(outcome.query, Whether)]

    tasks: list[Callable[[], tuple[list[PolicyFault], SolverCheck]]] = [
        GuaranteeCheck(searcher, each).find for each in book.guarantees
    ]
    tasks += [
        partial(find_conflicts, searcher, key) for key in duties_first if key in version.plan.rules or key in stated
    ]
    tasks += [partial(gaps.find, topic) for topic in sorted(topics, key=lambda topic: keys.index(topic.key))]
    # The last rules come first, since their cases run through the others.
    tasks += [
        DeadRuleCheck(searcher, rule).find for key in keys[::-1] for rule in version.rules(key) if not rule.implied
    ]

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
