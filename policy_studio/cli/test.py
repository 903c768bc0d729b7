"""The `test` command."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from textwrap import shorten

import click

from policy_studio.actions.policy import Policy
from policy_studio.actions.test import TestReport, run_examples
from policy_studio.cli.common import FILE, FOUND, data_options, json_option, print_json, print_lines
from policy_studio.evidence.options import DataPaths
from policy_studio.logic.json_codec import Json


@click.command()
@click.argument("policy", type=FILE)
@click.option(
    "--expected",
    type=FILE,
    metavar="FILE.csv",
    help="Also check a table with the columns question, answer and (optionally) as of. "
    "Without --data, the folder `data` beside it is used.",
)
@data_options
@json_option
def test(policy: Path, expected: Path | None, data: DataPaths, as_of: str | None, as_json: bool) -> int:
    """Run a policy's examples, and show which rules they exercise.

    Example: policy-studio test expenses.policy --expected expected.csv --data data/
    """
    report = run_examples(Policy.load(policy), expected, data, as_of)
    if as_json:
        print_json(_report_json(report))
    else:
        print_lines(_report_lines(report))
    return FOUND if report.failed else 0


def _report_json(report: TestReport) -> Json:
    return {
        "passed": report.passed,
        "failed": report.failed,
        "results": [
            {"title": each.title, "line": each.line, "text": each.text, "passed": each.passed, "found": each.found}
            for each in report.results
        ],
        "coverage": {
            "rules": len(report.rules),
            "exercised": report.exercised,
            "not_exercised": [rule.line for rule in report.unexercised],
        },
    }


def _report_lines(report: TestReport) -> Iterator[str]:
    for title, results in groupby(report.results, key=lambda result: result.title):
        yield title
        for result in results:
            yield f"  {'✓' if result.passed else '✗'} {result.line}: {' '.join(result.text.split())}"
            if result.found:
                yield f"      {result.found}"
    if not report.results:
        yield "There is nothing to test. Add a heading “## Example: …”, some facts, and “Expect that …”."
    yield ""
    yield f"Rules exercised: {report.exercised} of {len(report.rules)}."
    for rule in report.unexercised:
        yield f"  not exercised, line {rule.line}: {shorten(rule.text, 100, placeholder=' …')}"
    yield f"{report.passed} passed, {report.failed} failed"
