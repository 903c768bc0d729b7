"""The `log` commands that change nothing: `list`, `status`, `show`, `sample` and `checkpoint`."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from policy_studio.actions.log import read
from policy_studio.actions.log.show import show_decision
from policy_studio.audit.model import Filter
from policy_studio.checker.receipts.checkpoint import fingerprint
from policy_studio.cli.common import FILE, FOUND, json_option
from policy_studio.cli.log import json_output, listing, text_output
from policy_studio.cli.log.common import filter_options, id_argument, log_argument, print_result
from policy_studio.cli.progress import progress_bar


@click.command("list")
@log_argument
@filter_options
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Show at most this many.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip this many first.")
@click.option("--newest-first", is_flag=True, help="Start with the latest.")
@json_option
def list_(log_file: Path, where: Filter, limit: int | None, offset: int, newest_first: bool, as_json: bool) -> int:
    """List the decisions that meet every filter given.

    Example: policy-studio log list expenses.log --answer Unknown --since 2026-03-01
    """
    state = read.log_state(log_file)
    search = partial(read.decision_pages, log_file, where, offset=offset, limit=limit, newest_first=newest_first)
    pages = search() if where == Filter() else listing.with_progress(lambda progress: search(progress=progress))
    return listing.print_object(pages, state) if as_json else listing.print_table(pages, state)


@click.command()
@log_argument
@click.option("--messages", is_flag=True, help="Also show why each run refused rows, and its warnings.")
@json_option
def status(log_file: Path, messages: bool, as_json: bool) -> int:
    """Show the log's policy versions, approvals, runs and erasures.

    Example: policy-studio log status expenses.log
    """
    state = read.log_state(log_file)
    cases = read.overridden_cases(log_file)
    problems = read.data_problems(log_file) if messages else None
    return print_result(
        as_json,
        lambda: json_output.state_json(state, cases, problems),
        lambda: text_output.state_lines(state, cases, problems or {}),
    )


@click.command()
@log_argument
@id_argument
@json_option
def show(log_file: Path, number: int, as_json: bool) -> int:
    """Show one decision with its proof, checked again now.

    Example: policy-studio log show expenses.log 12
    """
    shown = show_decision(log_file, number)
    print_result(as_json, lambda: json_output.shown_json(shown), lambda: text_output.shown_lines(shown))
    return FOUND if shown.problems else 0


@click.command()
@log_argument
@click.option("--size", type=click.IntRange(1), required=True, metavar="N", help="How many to draw.")
@click.option("--seed", required=True, metavar="S", help="Any text. The same seed draws the same sample.")
@filter_options
@json_option
def sample(log_file: Path, size: int, seed: str, where: Filter, as_json: bool) -> int:
    """Draw a sample of decisions, which anyone can draw again from its seed.

    Example: policy-studio log sample expenses.log --size 25 --seed 2026-Q1
    """
    with progress_bar("Searching") as progress:
        page = read.sample_decisions(log_file, size, seed, where, progress)
    data = {"seed": seed} | json_output.rows_json(page.rows, page.total)
    drawn = f"{len(page.rows):,} of {page.total:,} decisions, drawn with the seed “{seed}”."
    return print_result(as_json, lambda: data, lambda: [*text_output.DecisionTable().lines(page.rows), drawn])


@click.command()
@log_argument
@click.option("--out", type=FILE, required=True, metavar="FILE", help="Where to write it.")
@json_option
def checkpoint(log_file: Path, out: Path, as_json: bool) -> int:
    """Write a small file for an auditor to keep. It later shows a cut-off tail, or a rewrite.

    Example: policy-studio log checkpoint expenses.log --out march.json
    """
    kept = read.write_checkpoint(log_file, out)
    lines = [
        f"Wrote {out}: {kept['size']:,} entries, with the root {kept['root']}.",
        f"{kept['actor']} signed it on {kept['time']}, with the key {fingerprint(kept['key'])}.",
        "Keep it where those who write the log cannot change it.",
    ]
    return print_result(as_json, lambda: kept, lambda: lines)
