"""The `verify` command."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions.log.verify import LogVerification
from policy_studio.actions.verify_file import verify_file
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines, scheduler_option
from policy_studio.cli.progress import progress_bar
from policy_studio.logic.json_codec import Json
from policy_studio.workers.executors import executor_for


@click.command()
@click.argument("file", type=FILE)
@click.option("--checkpoint", type=FILE, metavar="FILE", help="One that you kept, from `log checkpoint`.")
@scheduler_option
@json_option
def verify(file: Path, checkpoint: Path | None, scheduler: str | None, as_json: bool) -> int:
    """Check a certificate, a report, a log or an audit pack.

    Example: policy-studio verify expenses.log --checkpoint march.json
    """
    with progress_bar("Verifying") as progress, executor_for(scheduler) as executor:
        verdict = verify_file(file, checkpoint, progress=progress, executor=executor)
    if as_json:
        print_json(_log_json(verdict) if isinstance(verdict, LogVerification) else verdict.as_json())
    else:
        print_lines(verdict.lines())
    return 0 if verdict.valid else FOUND


def _log_json(verdict: LogVerification) -> Json:
    return verdict.as_json() | {
        "decisions": verdict.decisions,
        "entries": verdict.entries,
        "erased_entries": verdict.erased_entries,
        "erased_decisions": verdict.erased_decisions,
        "anchored": verdict.anchored,
    }
