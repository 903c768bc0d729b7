"""What a change to a policy does: to given or recorded decisions, and over all possible cases."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from policy_studio.actions.analyze import as_policy
from policy_studio.actions.policy import DataLike, Moment, Policy
from policy_studio.analysis.results import (
    DEFAULT_SECONDS,
    Cause,
    Change,
    Difference,
    Group,
    SolverCheck,
    VersionComparison,
)
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.prose import listed
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import What, Which
from policy_studio.logic.terms import Read
from policy_studio.logic.values import Type, exact_number
from policy_studio.runs.compare.changes import ChangedDecision
from policy_studio.runs.compare.on_data import changes_in_data
from policy_studio.runs.compare.on_log import changes_in_log
from policy_studio.runs.questions import outcome_name
from policy_studio.workers.executors import THIS_PROCESS, Executor

_FIGURE: Final = "a figure"


def compare(
    old: Policy | str,
    new: Policy | str,
    data: DataLike = None,
    log: Path | None = None,
    as_of: Moment = None,
    *,
    records: int | None = None,
    seconds: float = DEFAULT_SECONDS,
    progress: Progress | None = None,
    executor: Executor = THIS_PROCESS,
) -> VersionComparison:
    """Compare two versions of a policy, or their texts, on the data or the log and over all possible cases.

    With a log, `data` corrects the evidence that the log holds.
    """
    from policy_studio.analysis.equivalence import Equivalence  # z3 is slow to load.

    old, new = as_policy(old), as_policy(new)
    report = progress or (lambda done, total: None)
    if log:
        tally = changes_in_log(old, new, log, data, as_of, executor, report)
    else:
        tally = changes_in_data(old, new, data, as_of, executor, report)
    changed = [_change(decision, new) for decision in tally.changed]
    changed.sort(key=lambda change: change.decision or 0)

    differences, checks = Equivalence(Version(old.read), Version(new.read), records, seconds).find(progress)
    if changed and not log and not differences:
        checks = [_refuted(check) for check in checks]
    verdict = _verdict(differences, checks)
    return VersionComparison(
        tally.compared, tuple(changed), _groups(changed), tuple(differences), tuple(checks), verdict, tally.warnings
    )


def _change(changed: ChangedDecision, policy: Policy) -> Change:
    assert changed.cause
    # A text may look like a list, so the question settles it. No outcome is a list.
    lists_names = not changed.outcome and isinstance(policy.read.question(changed.question).query, Which)
    return Change(
        changed.question, changed.before, changed.after, changed.outcome, changed.cause, changed.decision, lists_names
    )


def _groups(changed: Sequence[Change]) -> tuple[Group, ...]:
    """Group the changed decisions by their cause, the largest group first, and count how their answers move."""
    moves: dict[Cause, Counter[str]] = defaultdict(Counter)
    new_answers: dict[Cause, Counter[str]] = defaultdict(Counter)
    for change in changed:
        before, after = _sort_of(change.before), _sort_of(change.after)
        if before == after == _FIGURE:
            move = "higher" if exact_number(change.after) > exact_number(change.before) else "lower"
        else:
            move = f"{before} → {after}"
        moves[change.cause][f"{change.outcome}: {move}" if change.outcome else move] += 1
        new_answers[change.cause][after] += 1
    groups = (
        Group(cause, counts.total(), tuple(counts.most_common()), tuple(new_answers[cause].most_common()))
        for cause, counts in moves.items()
    )
    return tuple(sorted(groups, key=lambda group: -group.count))


def _sort_of(answer: str) -> str:
    """Return the answer, or only its type for figures, dates and lists, which are too many to count one by one."""
    if re.fullmatch(r"-?\d+(\.\d+)?", answer):
        return _FIGURE
    if re.match(r"\d{4}-\d\d-\d\d", answer):
        return "a date"
    return "a list" if answer.startswith("[") else answer


def _refuted(check: SolverCheck) -> SolverCheck:
    """Weaken a proof of equivalence that the data contradicts.

    The data can hold what the solver's cases do not, such as a table that is not complete.
    """
    if check.status != "proved":
        return check
    return replace(check, status="proved within limits", detail="proved, for complete tables without bad rows")


def _verdict(differences: Sequence[Difference], checks: Sequence[SolverCheck]) -> str:
    """Return the sentence that says whether the versions are equivalent."""
    if fully := [f"“{each.outcome}”" for each in differences if each.fully_known]:
        return f"The versions differ on {listed(fully, most=5)}."
    if differences:
        names = listed([f"“{each.outcome}”" for each in differences], most=5)
        return f"No fully known case was found to tell the versions apart, but with blanks they differ on {names}."
    if not checks:
        return "Neither version concludes anything, so there is nothing to compare."
    open_points = list(dict.fromkeys(check.detail for check in checks if check.status != "proved"))
    if not open_points:
        return "The versions are equivalent: every outcome has the same answer in every possible case."
    return (
        f"No case was found that tells the versions apart, but that is not proved in full ({'; '.join(open_points)})."
    )


def answer_types(policy: Policy) -> dict[str, Type | None]:
    """Return the type of each answer, by the names that a comparison gives to outcomes.

    Those are predicates, outcomes, and the short names of outcomes. A short name that stands for two types has None.
    """
    book, short = policy.read.book, dict[str, Type | None]()
    for outcome in book.outcomes:
        if isinstance(outcome.query, What) and isinstance(outcome.query.value, Read):
            name, own = outcome_name(book, outcome), book.predicates[outcome.query.value.predicate].type
            short[name] = own if short.get(name, own) == own else None
            short[Topic.of(outcome).name(book)] = own
    return short | {key: predicate.type for key, predicate in book.predicates.items()}
