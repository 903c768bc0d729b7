"""The `log new-key` and `log resume` commands, which a refusal to record names when they apply."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions.log import recover
from policy_studio.cli.common import actor_option, json_option, print_json, print_lines
from policy_studio.cli.log.common import log_argument


@click.command("new-key")
@log_argument
@actor_option
@json_option
def new_key(log_file: Path, actor: str | None, as_json: bool) -> int:
    """Sign with this computer's key from now on, in place of one that is lost.

    Example: policy-studio log new-key expenses.log --actor Asha
    """
    key = recover.use_new_key(log_file, actor=actor)
    if as_json:
        print_json({"fingerprint": key})
    else:
        print_lines([f"You now sign {log_file} with the key {key}. Give that fingerprint to its auditor."])
    return 0


@click.command()
@log_argument
@actor_option
@json_option
def resume(log_file: Path, actor: str | None, as_json: bool) -> int:
    """Go on from a restored backup, and record that later entries were lost.

    Example: policy-studio log resume expenses.log
    """
    resumed = recover.resume(log_file, actor=actor)
    if as_json:
        print_json({"resumed": resumed})
    elif resumed:
        print_lines([f"{log_file} now records the loss, and takes new entries. Record again what was lost."])
    else:
        print_lines([f"{log_file} lacks nothing that this computer has seen in it, so nothing was changed."])
    return 0
