"""The `notice` command, which writes the notice for the person affected."""

from __future__ import annotations

from pathlib import Path

import click

from policy_studio.actions.destinations import NOTICE, check_destination
from policy_studio.actions.notice import logged_case
from policy_studio.actions.policy import Policy
from policy_studio.analysis.advice.notice_text import Additions
from policy_studio.cli.common import FILE, data_options, json_option, print_json, print_lines
from policy_studio.evidence.options import DataPaths
from policy_studio.logic.errors import InputError


@click.command()
@click.argument("file", type=FILE, metavar="LOG|POLICY")
@click.argument("which", metavar="ID|QUESTION")
@click.option("--out", required=True, type=FILE, metavar="FILE.pdf", help="Where to write the notice.")
@click.option("--suggest-amounts", is_flag=True, help="Also suggest changes to amounts and dates.")
@click.option("--show-other-records", is_flag=True, help="Also show what rests on other records' fields.")
@data_options
@json_option
def notice(
    file: Path,
    which: str,
    out: Path,
    suggest_amounts: bool,
    show_other_records: bool,
    data: DataPaths,
    as_of: str | None,
    as_json: bool,
) -> int:
    """Write one page for the person affected: the main reasons, and what would change the answer.

    Give a log and a decision's number, or for a trial, a policy and a question. Unless you ask for them, it suggests
    no change to an amount or a date, and shows nothing that rests on another record's fields.

    Example: policy-studio notice decisions.db 3 --out notice.pdf
    """
    check_destination(out, NOTICE, [file, *data])
    is_decision_number = which.isdecimal() and len(which) <= 15
    if not is_decision_number:
        case = Policy.load(file).ask(which, data, as_of).notice_case()
    elif data or as_of:
        raise InputError("A logged decision has its own data and time. Leave out --data and --as-of.")
    else:
        case = logged_case(file, int(which))
    written = case.draft(Additions(suggest_amounts, show_other_records)).write(out)
    if as_json:
        print_json(written.as_json())
    else:
        print_lines(written.lines())
    return 0
