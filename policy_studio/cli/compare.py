"""The `compare` command."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import click

from policy_studio.actions import compare as comparing
from policy_studio.actions.policy import Policy
from policy_studio.analysis.results import (
    Cause,
    Change,
    Difference,
    VersionComparison,
)
from policy_studio.cli.analysis_common import (
    MOST_SHOWN,
    case_json,
    case_lines,
    check_json,
    line_json,
    search_options,
    wrapped,
)
from policy_studio.cli.common import (
    FILE,
    data_options,
    json_option,
    print_json,
    print_lines,
    print_warnings,
    scheduler_option,
)
from policy_studio.cli.progress import progress_bar
from policy_studio.language.inflection import counted
from policy_studio.logic.json_codec import Json
from policy_studio.workers.executors import executor_for

_LONGEST_BAR: Final = 30


@click.command()
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
@click.option("--log", type=FILE, metavar="LOG", help="Compare its decisions. --data then corrects their evidence.")
@data_options
@search_options
@scheduler_option
@json_option
def compare(
    old: Path,
    new: Path,
    log: Path | None,
    data: tuple[Path, ...],
    as_of: str | None,
    records: int | None,
    seconds: int,
    scheduler: str | None,
    as_json: bool,
) -> int:
    """Show the decisions that a change to a policy flips, and a case that tells the versions apart.

    Example: policy-studio compare expenses.policy draft.policy --data data/
    """

    versions = Policy.load(old), Policy.load(new)
    with executor_for(scheduler) as executor, progress_bar("Comparing") as progress:
        result = comparing.compare(
            *versions, data, log, as_of, records=records, seconds=seconds, progress=progress, executor=executor
        )
    print_warnings(result.warnings)
    if as_json:
        print_json(_comparison_json(result))
    else:
        print_lines(_comparison_lines(result, used_data=bool(data or log)))
    return 0


def _comparison_json(comparison: VersionComparison) -> Json:
    return {
        "changed": list(map(_change_json, comparison.changed)),
        "compared": comparison.compared,
        "groups": [
            {**_cause_json(group.cause), "count": group.count, "moves": dict(group.moves)}
            for group in comparison.groups
        ],
        "equivalent": comparison.equivalent,
        "verdict": comparison.verdict,
        "differences": list(map(_difference_json, comparison.differences)),
        "checks": list(map(check_json, comparison.checks)),
        "warnings": comparison.warnings,
    }


def _change_json(change: Change) -> Json:
    return {
        "id": change.decision,
        "question": change.question,
        "before": json.loads(change.before) if change.lists_names else change.before,
        "after": json.loads(change.after) if change.lists_names else change.after,
        "outcome": change.outcome,
        **_cause_json(change.cause),
    }


def _difference_json(difference: Difference) -> Json:
    return {
        "outcome": difference.outcome,
        "before": difference.before,
        "after": difference.after,
        **_cause_json(difference.cause),
        **case_json(difference.case),
        "old_case": difference.old_case,
        "fully_known": difference.fully_known,
    }


def _cause_json(cause: Cause) -> Json:
    return {
        "cause": cause.title,
        "lines": [line_json(sentence.line)["line"] for sentence in cause.new],
        "old_lines": [line_json(sentence.line)["line"] for sentence in cause.old],
    }


def _comparison_lines(comparison: VersionComparison, *, used_data: bool) -> Iterator[str]:
    if used_data or comparison.compared:
        count = len(comparison.changed)
        yield f"{count:,} of {counted(comparison.compared, 'decision')} {'changes' if count == 1 else 'change'}."
        yield ""
    most = max((count for group in comparison.groups for _, count in group.moves), default=0)
    for group in comparison.groups:
        yield from wrapped(f"{group.cause.title}: {counted(group.count, 'decision')}", 0)
        width = max(len(move) for move, _ in group.moves)
        for move, count in group.moves:
            yield f"  {move:<{width}}  {'█' * max(1, round(_LONGEST_BAR * count / most))} {count:,}"
        own = [change for change in comparison.changed if change.cause == group.cause]
        for change in own[:MOST_SHOWN]:
            number = f"{change.decision}. " if change.decision else ""
            yield f"    {number}{change.question}  {change.before} → {change.after}"
        if len(own) > MOST_SHOWN:
            yield f"    and {len(own) - MOST_SHOWN:,} more, which --json lists"
        yield ""
    yield from wrapped(comparison.verdict, 0)
    for difference in comparison.differences:
        yield ""
        yield f"{difference.case.question}  {difference.before} → {difference.after}"
        yield from wrapped(difference.cause.title, 2)
        yield from case_lines(difference.case)
    others = [check for check in comparison.checks if check.status != "found"]
    if comparison.differences and others:
        yield ""
        yield from (f"That they agree on “{check.subject}”: {check.detail}." for check in others)
