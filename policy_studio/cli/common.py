"""Options and output that commands share."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Final, Protocol

import click

from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.options import CHOICES, DataPaths, ReadingOptions
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.terminal import safe_line
from policy_studio.workers.addresses import is_private

FOUND: Final = 1  # This exit status says that a check found something.
UNUSABLE: Final = 2  # This one says that the input or the call is unusable.

FILE: Final = click.Path(path_type=Path)


class WindowOpener(Protocol):
    """Opens the window on a file, with a log to record in, and returns its exit status."""

    def __call__(self, file: Path | None, log: Path | None = None) -> int: ...


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
actor_option = click.option("--actor", metavar="NAME", help="Who signs. By default, your login.")


def scheduler_option(command: Callable[..., int]) -> Callable[..., int]:
    """Add `--scheduler`. An address that would expose the case data is refused before the command starts."""

    @click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, which is sent the case data.")
    @click.option("--allow-clear-text", is_flag=True, help="Accept a scheduler on another computer without TLS.")
    @functools.wraps(command)
    def with_scheduler(scheduler: str | None, allow_clear_text: bool, **others: Any) -> int:
        if scheduler and not (allow_clear_text or is_private(scheduler)):
            raise InputError(
                f"The scheduler at “{scheduler}” is not on loopback, so the policy and the case data would cross the "
                "network in clear text. Use a tls:// address, or give --allow-clear-text if clear text will do."
            )
        return command(scheduler=scheduler, **others)

    return with_scheduler


def data_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options about data. The command gets `as_of`, and `data`, which carries how tables are to be read."""

    @click.option(
        "--data",
        multiple=True,
        type=FILE,
        help="A table, a workbook, a folder of tables, or a file of fact sentences. Repeatable.",
    )
    @click.option("--as-of", metavar="DATE-OR-TIME", help="What `today` and `now` mean. By default, the present.")
    @click.option("--dates", type=click.Choice(CHOICES["dates"]), help="How tables write 03/04/2026.")
    @click.option("--decimal", type=click.Choice(CHOICES["decimal"]), help="The decimal mark in tables.")
    @click.option("--percent", type=click.Choice(CHOICES["percent"]), help="Whether a bare 50 or a bare 0.5 is 50%.")
    @click.option("--encoding", metavar="NAME", help="The encoding of CSV files that are not UTF-8, such as cp1250.")
    @functools.wraps(command)
    def with_data(data: tuple[Path, ...], **others: Any) -> int:
        chosen: dict[str, Any] = {name: others.pop(name) or "" for name in (*CHOICES, "encoding")}
        return command(data=DataPaths(data, ReadingOptions(**chosen)), **others)

    return with_data


def print_json(data: Mapping[str, Any]) -> None:
    print_text(json.dumps(data, indent=2) + "\n")


def print_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Print each item as exactly one line. Commands print all text through this, since any of it may be a user's."""
    for line in lines:
        print_text(safe_line(line) + "\n", err=err)


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each warning as a line on standard error."""
    print_lines((f"warning: {warning}" for warning in warnings), err=True)


def print_text(text: str, *, err: bool = False) -> bool:
    """Print a text that is already safe for a terminal, as it is.

    Return False if a reader such as `head` has just left. The command may still finish, and give its own status.
    """
    try:
        click.echo(text, err=err, nl=False)
    except BrokenPipeError:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        return False
    return True


def fault_json(message: str) -> Json:
    """Return a fault that lies in no sentence, as `--json` gives it.

    `problems` is never empty, or a script would take a file that `lint` or `verify` cannot open for a sound one.
    """
    whole = {"severity": "error", "line": 0, "column": 0, "message": message}
    return {"error": message, "source": "", "problems": [whole]}


def problem_json(problem: DataProblem) -> Json:
    """Return a problem with the data as `--json` gives it."""
    place = {"file": problem.file, "row": problem.row, "column": problem.column}
    return {"severity": problem.severity, **place, "message": problem.message}
