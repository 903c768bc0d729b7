"""The `analyze` command."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

import click

from policy_studio.actions import analyze as analyzing
from policy_studio.actions.policy import Policy
from policy_studio.analysis.results import (
    Analysis,
    PolicyFault,
    SolverCheck,
)
from policy_studio.cli.analysis_common import (
    MOST_SHOWN,
    WIDTH,
    case_json,
    case_lines,
    check_json,
    line_json,
    search_options,
    wrapped,
)
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines
from policy_studio.cli.progress import progress_bar
from policy_studio.language.diagnostics import file_and_line, path_of
from policy_studio.language.inflection import counted
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import Json

_SEARCHES: Final = {"conflict": "conflicts", "gap": "gaps", "dead rule": "rules that never apply"}
_GUARANTEE_SYMBOLS: Final = {"proved": "✓", "found": "✗"}


@click.command()
@click.argument("policy", type=FILE)
@search_options
@json_option
def analyze(policy: Path, records: int | None, seconds: int, as_json: bool) -> int:
    """Find conflicts, gaps, dead rules and broken guarantees.

    Example: policy-studio analyze expenses.policy
    """
    loaded = Policy.load(policy)
    with progress_bar("Analysing") as progress:
        analysis = analyzing.analyze(loaded, records=records, seconds=seconds, progress=progress)
    if as_json:
        print_json(_analysis_json(analysis))
    else:
        print_lines(_analysis_lines(analysis, str(policy)))
    return FOUND if analysis.findings else 0


def _analysis_json(analysis: Analysis) -> Json:
    return {
        "findings": list(map(_finding_json, analysis.findings)),
        "guarantees": list(map(check_json, analysis.guarantees)),
        "unsettled": list(map(check_json, analysis.unsettled)),
    }


def _finding_json(finding: PolicyFault) -> Json:
    return {
        "kind": finding.kind,
        "message": finding.message,
        "lines": [line_json(line)["line"] for line in finding.lines],
        "sentences": [{**line_json(each.line), "label": each.label, "text": each.text} for each in finding.sentences],
        **case_json(finding.case),
        "answer": finding.answer,
    }


def _analysis_lines(analysis: Analysis, file: str) -> Iterator[str]:
    for finding in analysis.findings:
        included, line = file_and_line(finding.sentences[0].line if finding.sentences else 1)
        yield f"{path_of(included, file)}:{line}: {finding.kind}"
        yield from wrapped(finding.message, 2)
        for sentence in finding.sentences[:MOST_SHOWN]:
            yield f"  {sentence.line:>5}  {textwrap.shorten(sentence.text, 2 * WIDTH, placeholder=' …')}"
        if len(finding.sentences) > MOST_SHOWN:
            yield f"         and {len(finding.sentences) - MOST_SHOWN:,} more"
        yield from case_lines(finding.case)
        yield ""
    for check in analysis.guarantees:
        yield f"{_GUARANTEE_SYMBOLS.get(check.status, '?')} Line {check.line}: {check.subject}"
        yield f"    {check.detail}"
    if analysis.guarantees:
        yield ""
    for about, title in _SEARCHES.items():
        yield from _coverage(title, [check for check in analysis.checks if check.about == about])
    kinds = Counter(finding.kind for finding in analysis.findings)
    summary = listed([counted(count, kind) for kind, count in kinds.items()]) or "nothing"
    skipped = sum(check.status == "not analysed" for check in analysis.checks)
    unfinished = f" {counted(skipped, 'check')} could not be finished." if skipped else ""
    yield f"Found {summary}.{unfinished}"


def _coverage(title: str, checks: Sequence[SolverCheck]) -> Iterator[str]:
    """Say how far a search reached where it found nothing."""
    by_detail: dict[str, list[SolverCheck]] = {}
    for check in checks:
        if check.status not in ("proved", "found"):
            by_detail.setdefault(check.detail, []).append(check)
    if not by_detail and all(check.status == "proved" for check in checks):
        yield f"There are no {title}, in any possible case."
    for detail, own in by_detail.items():
        lines = list(map(str, sorted({check.line for check in own})))
        where = f"{'lines' if len(lines) > 1 else 'line'} {listed(lines, most=MOST_SHOWN)}"
        if own[0].about != "dead rule":
            yield f"Search for {title} at {where}: {own[0].as_search_result}."
        else:
            yield f"Search for a case that uses {where}: {detail}."
