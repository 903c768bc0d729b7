"""The `export` command, which turns logged decisions into reports."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions import export as exporting
from policy_studio.cli.common import FILE, json_option, print_json, print_lines
from policy_studio.cli.decision_ids import decision_numbers, ids_argument
from policy_studio.cli.progress import progress_bar


@click.command()
@click.argument("log", type=FILE)
@ids_argument
@click.option("--out", required=True, type=FILE, help="A .pdf or .json report, or a .zip audit pack.")
@click.option("--checkpoint", type=FILE, help="An auditor's earlier checkpoint, which the report is to be tied to.")
@json_option
def export(log: Path, ids: tuple[str, ...], out: Path, checkpoint: Path | None, as_json: bool) -> int:
    """Write a proof report, a batch report or an audit pack.

    Each ID is a decision's number, or a range such as 10-20. With none, every decision is exported.

    Example: policy-studio export decisions.db 7 --out decision-7.pdf
    """
    numbers = decision_numbers(ids, exporting.MOST_DECISIONS)
    with progress_bar("Exporting") as progress:
        exported = exporting.export(log, numbers, out, checkpoint=checkpoint, progress=progress)
    if as_json:
        print_json(exported.as_json())
    else:
        print_lines(exported.lines())
    return 0
