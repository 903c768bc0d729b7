"""All the checks of one policy, in the order of their importance should time run out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from policy_studio.analysis.conflicts import Conflicts
from policy_studio.analysis.dead_rules import DeadRule
from policy_studio.analysis.gaps import Gaps
from policy_studio.analysis.guarantees import Promise
from policy_studio.analysis.results import DEFAULT_RECORDS, DEFAULT_SECONDS, Analysis, Check, Finding, Status
from policy_studio.analysis.searching import Searcher
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.rules import Whether


def analyse(policy: ReadPolicy, records: int, seconds: float, progress: Callable[[int, int], None] | None) -> Analysis:
    version = Version(policy)
    book, searcher = version.book, Searcher([version], records, seconds)
    keys = sorted(book.wordings, key=lambda key: version.plan.strata[key].number)
    stated, gaps = {fact.wording for fact in book.facts}, Gaps(searcher)
    topics = [Topic.about(wording) for wording in book.wordings.values() if wording.type and not wording.is_input]
    topics += [Topic.of(outcome) for outcome in book.outcomes if isinstance(outcome.query, Whether)]

    tasks: list[Callable[[], tuple[list[Finding], Check]]] = [Promise(searcher, each).find for each in book.guarantees]
    tasks += [Conflicts(searcher, key).find for key in keys if key in version.plan.rules or key in stated]
    tasks += [partial(gaps.find, topic) for topic in sorted(topics, key=lambda topic: keys.index(topic.key))]
    tasks += [DeadRule(searcher, rule).find for key in keys for rule in version.rules(key) if not rule.implied]

    findings, checks = list[Finding](), []
    for done, task in enumerate(tasks):
        if progress:
            progress(done, len(tasks))
        found, check = task()
        findings += found
        checks.append(check)
    if progress:
        progress(len(tasks), len(tasks))
    order = ["broken guarantee", "conflict", "gap", "dead rule"]
    findings.sort(key=lambda finding: (order.index(finding.kind), finding.lines))
    return Analysis(tuple(findings), tuple(checks), records)


def guarantee_statuses(policy: ReadPolicy, seconds: float = DEFAULT_SECONDS) -> list[Status]:
    """Of each guarantee, in order and without a case: "proved", "found" if it is broken, or one that is neither."""
    searcher = Searcher([Version(policy)], DEFAULT_RECORDS, seconds)
    return [Promise(searcher, guarantee).result(cases=False).status for guarantee in policy.book.guarantees]
