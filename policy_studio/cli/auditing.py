"""The `verify` and `replay` commands. Neither changes anything."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from policy_studio.actions.log.read import decision_count
from policy_studio.actions.log.verify import LogVerification
from policy_studio.actions.verify_file import verify_file
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines, scheduler_option
from policy_studio.cli.decision_ids import decision_numbers, ids_argument
from policy_studio.cli.progress import progress_bar
from policy_studio.language.inflection import counted
from policy_studio.language.printer import listed
from policy_studio.logic.json_codec import Json
from policy_studio.runs.verify import replay as replaying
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


@click.command()
@click.argument("log", type=FILE)
@ids_argument
@scheduler_option
@json_option
def replay(log: Path, ids: tuple[str, ...], scheduler: str | None, as_json: bool) -> int:
    """Decide again from what the log holds, and compare.

    Each ID is a decision's number, or a range such as 10-20. With none, every decision is replayed.

    Example: policy-studio replay expenses.log 12 20-25
    """
    numbers = decision_numbers(ids, decision_count(log)) if ids else []
    with progress_bar("Replaying") as progress, executor_for(scheduler) as executor:
        result = replaying.replay(log, numbers, progress=progress, executor=executor)
    if as_json:
        print_json(_replay_json(result))
    else:
        print_lines(_replay_lines(result))
    return FOUND if result.mismatches or result.problems else 0


def _replay_json(result: replaying.Replay) -> Json:
    return {
        "replayed": result.replayed,
        "mismatches": len(result.mismatches),
        "mismatched": [
            {"id": each.id, "question": each.question, "recorded": each.recorded, "replayed": each.replayed}
            for each in result.mismatches
        ],
        "erased_decisions": result.erased,
        "skipped_ids": result.skipped,
        "problems": result.problems,
    }


def _replay_lines(result: replaying.Replay) -> Iterator[str]:
    if result.problems:
        yield "Nothing was replayed, since the log was changed."
        yield from result.problems
        return
    yield from map(str, result.mismatches)
    differing = len(result.mismatches)
    verdict = f"{differing:,} {'differs' if differing == 1 else 'differ'}" if differing else "no answer differs"
    yield f"Replayed {counted(result.replayed, 'decision')}: {verdict}."
    if result.erased:
        yield f"{result.erased:,} more {'was' if result.erased == 1 else 'were'} erased."
    if result.skipped:
        ids = listed(list(map(str, result.skipped)), most=10)
        yield f"Decision {ids} cannot be replayed without a record that was erased."
