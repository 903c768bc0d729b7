"""The `replay` command."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from policy_studio.actions import replay as replaying
from policy_studio.actions.log.read import decision_count
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines, scheduler_option
from policy_studio.cli.decision_ids import decision_numbers, ids_argument
from policy_studio.cli.progress import progress_bar
from policy_studio.language.inflection import counted
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import Json
from policy_studio.workers.executors import executor_for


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
    verb = "differs" if differing == 1 else "differ"
    verdict = f"{differing:,} {verb}" if differing else "no answer differs"
    yield f"Replayed {counted(result.replayed, 'decision')}: {verdict}."
    if result.erased:
        yield f"{result.erased:,} more {'was' if result.erased == 1 else 'were'} erased."
    if result.skipped:
        ids = listed(list(map(str, result.skipped)), most=10)
        yield f"Decision {ids} cannot be replayed without a record that was erased."
