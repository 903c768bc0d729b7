"""The arguments, the filters and the printing that the `log` commands share."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any

import click

from policy_studio.actions.log import read
from policy_studio.audit.model import Filter
from policy_studio.cli.common import FILE, print_json, print_lines
from policy_studio.logic.json_codec import Json

log_argument = click.argument("log_file", type=FILE, metavar="LOG")


id_argument = click.argument("number", type=int, metavar="ID")


def _day(_: click.Context, __: click.Parameter, written: str | None) -> date | None:
    """Read an option's date."""
    try:
        return None if written is None else date.fromisoformat(written)
    except ValueError:
        raise click.BadParameter(f"“{written}” is not a date. Write it like 2026-03-10.") from None


def filter_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that choose decisions. They reach the command as one argument, `where`."""
    options: dict[str, dict[str, Any]] = {
        "since": {"callback": _day, "metavar": "DATE", "help": "Recorded on or after this day, in UTC."},
        "until": {"callback": _day, "metavar": "DATE", "help": "Recorded on or before this day, in UTC."},
        "policy": {"metavar": "VERSION", "help": "Under this version: the start of its hash, or its file."},
        "answer": {"help": "In which the policy gave this answer."},
        "record": {"metavar": "NAME", "help": "Whose question names this record."},
        "evidence": {"metavar": "NAME", "help": "Whose proof uses this record."},
        "rule": {"metavar": "LABEL-OR-LINE", "help": "Whose proof applies this rule."},
        "text": {"help": "With this text in the question, the answer or an override."},
        "actor": {"metavar": "NAME", "help": "Recorded by this person."},
        "run": {"type": click.IntRange(1), "metavar": "N", "help": "Of this run."},
        "overridden": {"is_flag": True, "help": "That have an override, their own or carried over."},
        "second_look": {"is_flag": True, "help": "Whose override has lapsed, because the policy's answer changed."},
    }

    @wraps(command)
    def filtered(**arguments: Any) -> int:
        given = {name: value for name in options if (value := arguments.pop(name))}
        if "policy" in given:
            given["policy"] = read.version_named(given["policy"])
        return command(where=Filter(**given), **arguments)

    for name, settings in reversed(options.items()):
        click.option(f"--{name.replace('_', '-')}", **settings)(filtered)
    return filtered


def print_result(as_json: bool, data: Callable[[], Json], lines: Callable[[], list[str]]) -> int:
    """Print either the JSON or the lines, and return the exit status 0. Only the one that is printed is built."""
    if as_json:
        print_json(data())
    else:
        print_lines(lines())
    return 0
