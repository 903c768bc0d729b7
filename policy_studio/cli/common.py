"""Options and output that commands share."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Final, Protocol, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

FOUND: Final = 1
UNUSABLE: Final = 2

FILE: Final = click.Path(path_type=Path)
_CONTROLS: Final = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class WindowOpener(Protocol):
    def __call__(self, file: Path | None, log: Path | None = None) -> int: ...


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")


def data_options(command: Command) -> Command:
    command = click.option(
        "--as-of", metavar="DATE-OR-TIME", help="What `today` and `now` mean. By default, the present."
    )(command)
    help_text = "A table, a workbook, a folder of tables, or a file of fact sentences. Repeatable."
    return click.option("--data", multiple=True, type=FILE, help=help_text)(command)


def print_json(data: Mapping[str, Any]) -> None:
    click.echo(json.dumps(data, indent=2))


def print_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Users' text stays text: no control character of theirs reaches the terminal."""
    for line in lines:
        click.echo(_CONTROLS.sub("\ufffd", line), err=err)
