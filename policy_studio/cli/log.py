"""The `log` commands: reading the log, and what people add to it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any

import click

from policy_studio.actions.log import change, read
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.policy import Policy
from policy_studio.audit.model import Erasure, Filter
from policy_studio.checker.receipts.checkpoint import fingerprint
from policy_studio.cli import log_json, log_text, recovering
from policy_studio.cli.common import FILE, FOUND, actor_option, json_option, print_json, print_lines
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json

log_argument = click.argument("log_file", type=FILE, metavar="LOG")
id_argument = click.argument("number", type=int, metavar="ID")


def _day(_: click.Context, __: click.Parameter, written: str | None) -> date | None:
    try:
        return None if written is None else date.fromisoformat(written)
    except ValueError:
        raise click.BadParameter(f"“{written}” is not a date. Write it like 2026-03-10.") from None


def filter_options(command: Callable[..., int]) -> Callable[..., int]:
    """They reach the command as one argument, `where`."""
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


def _report(as_json: bool, data: Callable[[], Json], lines: Callable[[], list[str]]) -> int:
    if as_json:
        print_json(data())
    else:
        print_lines(lines())
    return 0


@click.group()
def log() -> None:
    """Read the log, or add an approval, an override or an erasure.

    Example: policy-studio log list expenses.log --answer Unknown
    """


@log.command("list")
@log_argument
@filter_options
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Show at most this many.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip this many first.")
@click.option("--newest-first", is_flag=True, help="Start with the latest.")
@json_option
def list_(log_file: Path, where: Filter, limit: int | None, offset: int, newest_first: bool, as_json: bool) -> int:
    """List the decisions that meet every filter given.

    Example: policy-studio log list expenses.log --answer Unknown --since 2026-03-01
    """
    page = read.list_decisions(log_file, where, offset=offset, limit=limit, newest_first=newest_first)
    state = read.log_state(log_file)
    cut_short = [run.number for run in state.runs if not run.finished]
    return _report(
        as_json,
        lambda: log_json.rows_json(page.rows, page.total) | {"unfinished_runs": cut_short},
        lambda: log_text.list_lines(page, state),
    )


@log.command()
@log_argument
@click.option("--messages", is_flag=True, help="Also show why each run refused rows, and its warnings.")
@json_option
def status(log_file: Path, messages: bool, as_json: bool) -> int:
    """Show the log's policy versions, approvals, runs and erasures.

    Example: policy-studio log status expenses.log
    """
    state = read.log_state(log_file)
    cases = read.overridden_cases(log_file)
    problems = read.data_problems(log_file) if messages else None
    return _report(
        as_json,
        lambda: log_json.state_json(state, cases, problems),
        lambda: log_text.state_lines(state, cases, problems or {}),
    )


@log.command()
@log_argument
@id_argument
@json_option
def show(log_file: Path, number: int, as_json: bool) -> int:
    """Show one decision with its proof, checked again now.

    Example: policy-studio log show expenses.log 12
    """
    shown = show_decision(log_file, number)
    _report(as_json, lambda: log_json.shown_json(shown), lambda: log_text.shown_lines(shown))
    return FOUND if shown.problems else 0


@log.command()
@log_argument
@click.option("--size", type=click.IntRange(1), required=True, metavar="N", help="How many to draw.")
@click.option("--seed", required=True, metavar="S", help="Any text. The same seed draws the same sample.")
@filter_options
@json_option
def sample(log_file: Path, size: int, seed: str, where: Filter, as_json: bool) -> int:
    """Draw a sample of decisions, which anyone can draw again from its seed.

    Example: policy-studio log sample expenses.log --size 25 --seed 2026-Q1
    """
    page = read.sample_decisions(log_file, size, seed, where)
    data = {"seed": seed} | log_json.rows_json(page.rows, page.total)
    drawn = f"{len(page.rows):,} of {page.total:,} decisions, drawn with the seed “{seed}”."
    return _report(as_json, lambda: data, lambda: [*log_text.row_lines(page.rows), drawn])


@log.command()
@log_argument
@click.option("--out", type=FILE, required=True, metavar="FILE", help="Where to write it.")
@json_option
def checkpoint(log_file: Path, out: Path, as_json: bool) -> int:
    """Write a small file for an auditor to keep. It later shows a cut-off tail, or a rewrite.

    Example: policy-studio log checkpoint expenses.log --out march.json
    """
    kept = read.write_checkpoint(log_file, out)
    lines = [
        f"Wrote {out}: {kept['size']:,} entries, with the root {kept['root']}.",
        f"{kept['actor']} signed it on {kept['time']}, with the key {fingerprint(kept['key'])}.",
        "Keep it where those who write the log cannot change it.",
    ]
    return _report(as_json, lambda: kept, lambda: lines)


@log.command()
@log_argument
@click.argument("policy", type=FILE)
@actor_option
@json_option
def submit(log_file: Path, policy: Path, actor: str | None, as_json: bool) -> int:
    """Log a version of a policy, so that someone else can approve it.

    Example: policy-studio log submit expenses.log expenses.policy --actor Asha
    """
    version = change.submit(log_file, Policy.load(policy), actor=actor)
    return _report(as_json, lambda: log_json.version_json(version), lambda: log_text.version_lines(version))


@log.command()
@log_argument
@click.argument("policy", type=FILE)
@click.option("--meaning", required=True, metavar="TEXT", help="What your signature means.")
@actor_option
@json_option
def approve(log_file: Path, policy: Path, meaning: str, actor: str | None, as_json: bool) -> int:
    """Approve a logged version of a policy. Its author cannot.

    Example: policy-studio log approve expenses.log expenses.policy --meaning "Fit for use" --actor Ben
    """
    version = change.approve(log_file, Policy.load(policy), meaning, actor=actor)
    return _report(as_json, lambda: log_json.version_json(version), lambda: log_text.version_lines(version))


@log.command()
@log_argument
@id_argument
@click.option("--answer", required=True, metavar="A", help="The outcome that is to stand instead.")
@click.option("--reason", required=True, metavar="TEXT", help="Why.")
@actor_option
@json_option
def override(log_file: Path, number: int, answer: str, reason: str, actor: str | None, as_json: bool) -> int:
    """Record a person's answer, which then stands for the case. The policy's answer stays in the log.

    Example: policy-studio log override expenses.log 12 --answer True --reason "Receipt found"
    """
    row = change.override(log_file, number, answer, reason, actor=actor)
    return _report(as_json, lambda: log_json.row_json(row), lambda: log_text.decision_lines(row))


@log.command()
@log_argument
@click.argument("record")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It stays in the log, so leave the name out.")
@click.option("--kind", help="The record's kind, if records of several kinds have its name.")
@click.option("--dry-run", is_flag=True, help="Only show what would go and what would stay.")
@click.option("--yes", is_flag=True, help="Do not ask first. It is needed where there is no terminal.")
@actor_option
@json_option
def erase(
    log_file: Path,
    record: str,
    reason: str,
    kind: str | None,
    dry_run: bool,
    yes: bool,
    actor: str | None,
    as_json: bool,
) -> int:
    """Destroy a record in every run, with all that depends on it. This cannot be undone.

    Example: policy-studio log erase expenses.log E5 --reason "Request 2026-114"
    """

    def confirm(plan: Erasure) -> None:
        print_lines(log_text.erasure_lines(plan), err=as_json)
        if yes:
            return
        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
            raise InputError("Nothing was erased, as there is no terminal to ask at. Give --yes, or --dry-run to look.")
        click.confirm("Erase them?", abort=True, err=True)

    if dry_run:
        erasure = change.plan_erasure(log_file, record, kind=kind, reason=reason)
        lines = [*log_text.erasure_lines(erasure), "Nothing was erased."]
    else:
        erasure = change.erase(log_file, record, reason, kind=kind, actor=actor, confirm=confirm)
        lines = [
            f"Erased {sum(erasure.entries.values()):,} entries. Copies of the log and exported reports are untouched."
        ]
    return _report(as_json, lambda: log_json.erasure_json(erasure, erased=not dry_run), lambda: lines)


log.add_command(recovering.new_key)
log.add_command(recovering.resume)
