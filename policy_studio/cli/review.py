"""The `review` command, for decisions that were made elsewhere."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions import review as reviewing
from policy_studio.actions.policy import Policy
from policy_studio.cli.common import FILE, FOUND, data_options, json_option, print_json, print_lines, print_warnings
from policy_studio.cli.progress import progress_bar
from policy_studio.evidence.options import DataPaths


@click.command()
@click.argument("policy", type=FILE)
@click.argument("decisions", type=FILE)
@data_options
@click.option("--out", type=FILE, metavar="FILE.csv|.xlsx", help="Also write every row with its verdicts.")
@json_option
def review(policy: Path, decisions: Path, data: DataPaths, as_of: str | None, out: Path | None, as_json: bool) -> int:
    """Decide again what a person, an older system or a language model decided.

    DECISIONS is a table with the columns question, answer and cited. It reports how many answers are right, and apart
    from that, how many are proved by the rules that they cite.

    Example: policy-studio review expenses.policy decisions.csv --data data/
    """
    file = reviewing.ReviewFile(out, [policy, decisions, *data]) if out else None
    with progress_bar("Reviewing") as progress:
        found = reviewing.review(Policy.load(policy), decisions, data, as_of, progress)
    if file:
        file.write(found)
    if as_json:
        print_json(found.as_json())
    else:
        for row in (row for row in found.decisions if row.comment):
            print_lines([f"Row {row.row}: {row.verdict}. {row.question} {row.given}".rstrip(), f"    {row.comment}"])
        print_lines(["", *found.summary()])
        print_warnings(found.warnings)
    return FOUND if found.faulted else 0
