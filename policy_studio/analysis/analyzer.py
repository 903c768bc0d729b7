"""All the checks of one policy, in the order of their importance should time run out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from policy_studio.analysis.conflicts import find_conflicts
from policy_studio.analysis.dead_rules import DeadRule
from policy_studio.analysis.gaps import Gaps
from policy_studio.analysis.guarantees import Promise
from policy_studio.analysis.results import Analysis, Check, Finding
from policy_studio.analysis.searching import Searcher
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.compiler import ReadPolicy
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Whether


def analyse(policy: ReadPolicy, records: int | None, seconds: float, progress: Progress | None) -> Analysis:
    version = Version(policy)
    book, searcher = version.book, Searcher([version], records, seconds)
    keys = sorted(book.predicates, key=lambda key: version.plan.strata[key].number)
    duties_first = sorted(keys, key=lambda key: version.twins.get(key, (key,))[0] != key)
    stated, gaps = {fact.predicate for fact in book.facts}, Gaps(searcher)
    topics = [
        Topic.about(predicate) for predicate in book.predicates.values() if predicate.type and not predicate.is_input
    ]
    topics += [Topic.of(outcome) for outcome in book.outcomes if isinstance(outcome.query, Whether)]

    tasks: list[Callable[[], tuple[list[Finding], Check]]] = [Promise(searcher, each).find for each in book.guarantees]
    tasks += [
        partial(find_conflicts, searcher, key) for key in duties_first if key in version.plan.rules or key in stated
    ]
    tasks += [partial(gaps.find, topic) for topic in sorted(topics, key=lambda topic: keys.index(topic.key))]
    # The last rules come first, since their cases run through the others.
    tasks += [DeadRule(searcher, rule).find for key in keys[::-1] for rule in version.rules(key) if not rule.implied]

    results = searcher.work(tasks, progress)
    # A `must` and its `may` are torn by the same sentences.
    findings = list(
        {
            (each.kind, each.sentences, each.kind == "gap" and each.message): each
            for found, _ in results[::-1]
            for each in found
        }.values()
    )
    order = ["broken guarantee", "conflict", "gap", "dead rule"]
    findings.sort(key=lambda finding: (order.index(finding.kind), finding.lines))
    return Analysis(tuple(findings), tuple(check for _, check in results))
