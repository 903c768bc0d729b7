"""The command that turns logged decisions into reports."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

import click

from policy_studio.actions import exporting
from policy_studio.cli.common import FILE, json_option, print_json, print_lines
from policy_studio.cli.progress import progress_bar
from policy_studio.logic.errors import InputError


@click.command()
@click.argument("log", type=FILE)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--out", required=True, type=FILE, help="A .pdf or .json report, or a .zip audit pack.")
@click.option("--checkpoint", type=FILE, help="An auditor's earlier checkpoint, which the report is to be tied to.")
@json_option
def export(log: Path, ids: tuple[str, ...], out: Path, checkpoint: Path | None, as_json: bool) -> int:
    """Write a proof report, a batch report or an audit pack.

    Each ID is a decision's number, or a range such as 10-20. With none, every decision is exported.

    Example: policy-studio export decisions.db 7 --out decision-7.pdf
    """
    with progress_bar("Exporting") as progress:
        exported = exporting.export(log, _numbers(ids), out, checkpoint=checkpoint, progress=progress)
    if as_json:
        print_json(exported.as_json())
    else:
        print_lines(exported.lines())
    return 0


def _numbers(ids: Iterable[str]) -> list[int]:
    numbers: list[int] = []
    for written in ids:
        match = re.fullmatch("([0-9]{1,15})(?:-([0-9]{1,15}))?", written)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise InputError(f"“{written}” is not a decision's number, or a range such as 10-20.")
        numbers += span[: exporting.MOST_DECISIONS + 1]  # enough to be refused as too many
    return numbers
