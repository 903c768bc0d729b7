"""The command that writes the notice for the person affected."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions.destinations import NOTICE, check_destination
from policy_studio.actions.notices import logged_notice
from policy_studio.actions.policy import Policy
from policy_studio.cli.common import FILE, data_options, json_option, print_json, print_lines
from policy_studio.evidence.options import DataPaths
from policy_studio.logic.errors import InputError


@click.command()
@click.argument("file", type=FILE, metavar="LOG|POLICY")
@click.argument("which", metavar="ID|QUESTION")
@click.option("--out", required=True, type=FILE, metavar="FILE.pdf", help="Where to write the notice.")
@data_options
@json_option
def notice(file: Path, which: str, out: Path, data: DataPaths, as_of: str | None, as_json: bool) -> int:
    """Write one page for the person affected: the main reasons, and what would change the answer.

    Give a log and a decision's number, or for a trial, a policy and a question. The PDF has no attachment, and no
    other record's fields.

    Example: policy-studio notice decisions.db 3 --out notice.pdf
    """
    check_destination(out, NOTICE, [file, *data])
    if not (which.isdecimal() and len(which) <= 15):
        written = Policy.load(file).ask(which, data, as_of).notice(out)
    elif data or as_of:
        raise InputError("A logged decision has its own data and time. Leave out --data and --as-of.")
    else:
        written = logged_notice(file, int(which), out)
    if as_json:
        print_json(written.as_json())
    else:
        print_lines(written.lines())
    return 0
