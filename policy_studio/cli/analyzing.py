"""The `analyze` and `compare` commands."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click

from policy_studio.actions import analyze as analyzing
from policy_studio.actions.policy import Policy
from policy_studio.analysis.results import DEFAULT_RECORDS, DEFAULT_SECONDS, RECORDS_WITHOUT_LOOPS
from policy_studio.cli.analysis_json import analysis_json, comparison_json
from policy_studio.cli.analysis_text import analysis_lines, comparison_lines
from policy_studio.cli.common import FILE, FOUND, data_options, json_option, print_json, print_lines, scheduler_option
from policy_studio.cli.progress import progress_bar


def search_options(command: Callable[..., int]) -> Callable[..., int]:
    records = click.option(
        "--records",
        type=click.IntRange(1, 30),
        metavar="N",
        help="Where nothing can be proved, search cases with up to this many records of each kind. "
        f"By default {RECORDS_WITHOUT_LOOPS}, or {DEFAULT_RECORDS} under recursion.",
    )
    seconds = click.option(
        "--seconds",
        type=click.IntRange(1, 86_400),
        default=DEFAULT_SECONDS,
        show_default=True,
        metavar="N",
        help="What the solver has not settled by then is reported as not analysed.",
    )
    return records(seconds(command))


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
        print_json(analysis_json(analysis))
    else:
        print_lines(analysis_lines(analysis, str(policy)))
    return FOUND if analysis.findings else 0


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
    from policy_studio.actions import compare as comparing
    from policy_studio.workers.executors import executor_for

    versions = Policy.load(old), Policy.load(new)
    with executor_for(scheduler) as executor, progress_bar("Comparing") as progress:
        result = comparing.compare(
            *versions, data, log, as_of, records=records, seconds=seconds, progress=progress, executor=executor
        )
    print_lines((f"warning: {warning}" for warning in result.warnings), err=True)
    if as_json:
        print_json(comparison_json(result))
    else:
        print_lines(comparison_lines(result, used_data=bool(data or log)))
    return 0
