"""The `log` commands that add an entry: `submit`, `approve`, `override` and `erase`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from policy_studio.actions.log import change
from policy_studio.actions.policy import Policy
from policy_studio.audit.erased_record import NoSuchRecord
from policy_studio.audit.model import Erasure, named_by_kind
from policy_studio.cli.common import FILE, actor_option, json_option, print_lines
from policy_studio.cli.log import json_output, text_output
from policy_studio.cli.log.common import id_argument, log_argument, print_result
from policy_studio.logic.errors import InputError


@click.command()
@log_argument
@click.argument("policy", type=FILE)
@actor_option
@json_option
def submit(log_file: Path, policy: Path, actor: str | None, as_json: bool) -> int:
    """Log a version of a policy, so that someone else can approve it.

    Example: policy-studio log submit expenses.log expenses.policy --actor Asha
    """
    version = change.submit(log_file, Policy.load(policy), actor=actor)
    return print_result(as_json, lambda: json_output.version_json(version), lambda: text_output.version_lines(version))


@click.command()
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
    return print_result(as_json, lambda: json_output.version_json(version), lambda: text_output.version_lines(version))


@click.command()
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
    return print_result(as_json, lambda: json_output.row_json(row), lambda: text_output.decision_lines(row))


@click.command()
@log_argument
@click.argument("record")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It stays in the log, so leave the name out.")
@click.option("--kind", help="The record's kind, if records of several kinds have its name.")
@click.option("--also", multiple=True, metavar="KIND", help="Erase the records of this kind that name it, too.")
@click.option("--dry-run", is_flag=True, help="Only show what would go and what would stay.")
@click.option("--yes", is_flag=True, help="Do not ask first. It is needed where there is no terminal.")
@actor_option
@json_option
def erase(
    log_file: Path,
    record: str,
    reason: str,
    kind: str | None,
    also: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    actor: str | None,
    as_json: bool,
) -> int:
    """Destroy a record in every run, with the decisions that need it. This cannot be undone.

    Example: policy-studio log erase expenses.log E5 --also claim --reason "Request 2026-114"
    """

    def confirm(plan: Erasure) -> None:
        print_lines(text_output.erasure_lines(plan), err=as_json)
        if yes:
            return
        if not _is_at_terminal():
            raise InputError("Nothing was erased, as there is no terminal to ask at. Give --yes, or --dry-run to look.")
        click.confirm("Erase them?", abort=True, err=True)

    if dry_run:
        erasure = change.plan_erasure(log_file, record, kind=kind, reason=reason, also=also)
        lines = [*text_output.erasure_lines(erasure), "Nothing was erased."]
    else:
        if _is_at_terminal() and not yes:
            also += _offer_naming_records(log_file, record, kind, also)
        erasure = change.erase(log_file, record, reason, kind=kind, also=also, actor=actor, confirm=confirm)
        lines = [
            f"Erased {sum(erasure.entries.values()):,} entries. Copies of the log and exported reports are untouched."
        ]
    return print_result(as_json, lambda: json_output.erasure_json(erasure, erased=not dry_run), lambda: lines)


def _is_at_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _offer_naming_records(log: Path, record: str, kind: str | None, chosen: tuple[str, ...]) -> tuple[str, ...]:
    """Ask, for each kind of record that names this one, whether those are to go too. Return the kinds that are."""
    try:
        naming = named_by_kind(change.records_naming(log, record, kind=kind))
    except NoSuchRecord:  # Erasing says so too, once it has finished any erasure that was stopped.
        return ()
    agreed = []
    for other, words in naming.items():
        if other not in chosen:
            print_lines([f"“{record}” is named by {words}."], err=True)
            if click.confirm("Erase those too?", err=True):
                agreed.append(other)
    return tuple(agreed)
