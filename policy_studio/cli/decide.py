"""The `decide` command."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final

import click

from policy_studio.actions import decide as deciding
from policy_studio.actions.decide import RunSummary
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.standing_answers import OverriddenCase
from policy_studio.actions.policy import Policy
from policy_studio.cli.common import (
    FILE,
    FOUND,
    UNUSABLE,
    actor_option,
    data_options,
    json_option,
    print_json,
    print_lines,
    print_warnings,
    problem_json,
    scheduler_option,
)
from policy_studio.cli.progress import progress_bar
from policy_studio.evidence.options import EARLIER_CHOICES, corrections_path
from policy_studio.explain.text import ANSWER_SYMBOLS
from policy_studio.language.inflection import counted
from policy_studio.logic.errors import InputError
from policy_studio.runs.earlier.choice import ChoiceNeeded
from policy_studio.workers.executors import executor_for

_TOTALS: Final = {"value": "with a value", "names": "with a list"}


@click.command()
@click.argument("policy", type=FILE)
@click.option("--ask", "questions", multiple=True, metavar="QUESTION", help="Decide this instead. Repeatable.")
@click.option("--log", type=FILE, required=True, metavar="LOG", help="The log. It is created if need be.")
@click.option("--out", type=FILE, metavar="FILE.csv|.xlsx", help="Also write a table with one row a record.")
@click.option(
    "--earlier",
    type=click.Choice(EARLIER_CHOICES),
    help="Whether rules read the records of this policy's earlier runs that are not in the data.",
)
@data_options
@actor_option
@scheduler_option
@json_option
def decide(
    policy: Path,
    questions: tuple[str, ...],
    log: Path,
    out: Path | None,
    earlier: str | None,
    data: tuple[Path, ...],
    as_of: str | None,
    actor: str | None,
    scheduler: str | None,
    as_json: bool,
) -> int:
    """Decide every outcome of every record, check each proof, and log it.

    Example: policy-studio decide expenses.policy --data data/ --log expenses.log --out outcomes.xlsx
    """
    loaded = Policy.load(policy)
    try:
        with progress_bar("Deciding") as progress, executor_for(scheduler) as executor:
            decided = deciding.decide(
                loaded,
                log,
                data,
                as_of,
                out=out,
                questions=questions,
                earlier=earlier or "",
                actor=actor,
                progress=progress,
                executor=executor,
            )
    except ChoiceNeeded as needed:
        lines = list(_refusal_lines(needed, policy))
        if as_json:
            raise InputError(" ".join(line.strip() for line in lines)) from None
        print_lines(lines, err=True)
        return UNUSABLE
    summary = decided.summary
    print_lines((f"{problem.severity}: {problem}" for problem in summary.problems), err=True)
    print_warnings(summary.warnings)
    if not as_json:
        print_lines(_summary_lines(summary, decided.first_decisions, log))
    decided.write_table()
    if decided.table and not as_json:
        print_lines(f"The outcomes about other things are in {path}." for path in decided.table.further_files)
    if as_json:
        print_json(_summary_json(summary))
    return FOUND if summary.refused_rows else 0


def _refusal_lines(needed: ChoiceNeeded, policy: Path) -> Iterator[str]:
    """Yield why nothing was recorded, and how to choose whether the records of earlier runs are read."""
    yield f"Nothing was recorded. {needed.finding}"
    yield from (f"  {case}" for case in needed.cases())
    yield from needed.warnings
    yield "Give `--earlier use` to read them without deciding them again, or `--earlier ignore` to leave them out."
    yield f"To keep the choice, set “earlier” in {corrections_path(policy).name}."


def _summary_json(summary: RunSummary) -> dict[str, object]:
    return {
        "decisions": summary.decisions,
        "ids": list(summary.ids),
        "answers": summary.answers,
        "run": summary.run,
        "policy": summary.policy,
        "approved": summary.approved,
        "refused_rows": summary.refused_rows,
        "out_of_scope": summary.out_of_scope,
        "problems": list(map(problem_json, summary.problems)),
        "warnings": summary.warnings,
        "earlier_records": summary.earlier_records,
        "overridden": [_overridden_json(case) for case in summary.overridden],
        "second_look": [_overridden_json(case) for case in summary.second_look],
    }


def _overridden_json(case: OverriddenCase) -> dict[str, object]:
    return {
        "id": case.standing.decision,
        "question": case.question,
        "answer": case.standing.answer,
        "policy_answer": case.policys_answer.json,
        "override": {
            "decision": case.override.decision,
            "actor": case.override.by.actor,
            "answer": case.override.answer,
            "reason": case.override.reason,
        },
    }


def _decision_line(number: int, decision: Decision, case: OverriddenCase | None) -> str:
    start = f"{number:>6}  {decision.question}"
    if case is None or case.has_lapsed:
        return f"{start}  {ANSWER_SYMBOLS[decision.answer.kind]} {decision.answer}"
    mark = f"overridden by {case.override.by.actor}; the policy gives {decision.answer}"
    return f"{start}  {ANSWER_SYMBOLS[case.kind]} {case.override.answer_text} ({mark})"


def _summary_lines(summary: RunSummary, shown: Mapping[int, Decision], log: Path) -> Iterator[str]:
    yield from (_decision_line(number, decision, summary.reviewed.get(number)) for number, decision in shown.items())
    if summary.decisions > len(shown):
        yield f"        and {summary.decisions - len(shown):,} more, which `log list` shows"
    if summary.decisions:
        totals = ", ".join(f"{count:,} {_TOTALS.get(kind, kind)}" for kind, count in summary.answers.items())
        yield ""
        yield f"Checked and recorded {counted(summary.decisions, 'decision')} in {log}: {totals}."
    elif summary.out_of_scope or summary.warnings:
        yield f"There was no case to decide, as run {summary.run} in {log} says."
    else:
        yield f"There was no record to decide, as run {summary.run} in {log} says. Give the records with --data."
    if summary.out_of_scope:
        yield f"{counted(summary.out_of_scope, 'case')} {'is' if summary.out_of_scope == 1 else 'are'} out of scope."
    if summary.earlier_records:
        yield f"The rules also read {counted(summary.earlier_records, 'record')} of earlier runs."
    approval = "was approved beforehand" if summary.approved else "has no approval"
    yield f"Policy version {summary.policy[:12]} {approval}."
    if summary.refused_rows:
        yield f"{summary.refused_rows:,} row{' was' if summary.refused_rows == 1 else 's were'} refused."
    lapsed = summary.second_look
    if summary.overridden:
        yield f"{counted(len(summary.overridden), 'override')} carried over. The totals count the person's answer."
    if lapsed:
        yield f"{counted(len(lapsed), 'override')} lapsed, as the policy's answer has changed. Take a second look at:"
        yield from (f"{case.standing.decision:>6}  {case.question}  {case.remark}" for case in lapsed)
