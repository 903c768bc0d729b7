"""The `decide` command."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Final

import click

from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import Policy
from policy_studio.actions.recording import RunSummary, record_run
from policy_studio.cli.common import (
    FILE,
    FOUND,
    actor_option,
    data_options,
    json_option,
    print_json,
    print_lines,
    scheduler_option,
)
from policy_studio.cli.log_json import problem_json
from policy_studio.cli.progress import progress_bar
from policy_studio.explain.text import ANSWER_SYMBOLS
from policy_studio.language.inflection import counted
from policy_studio.workers.executors import executor_for

_MOST_SHOWN: Final = 30
_TOTALS: Final = {"value": "with a value", "names": "with a list"}


@click.command()
@click.argument("policy", type=FILE)
@click.option("--ask", "questions", multiple=True, metavar="QUESTION", help="Decide this instead. Repeatable.")
@click.option("--log", type=FILE, required=True, metavar="LOG", help="The log. It is created if need be.")
@click.option("--out", type=FILE, metavar="FILE.csv|.xlsx", help="Also write a table with one row a record.")
@data_options
@actor_option
@scheduler_option
@json_option
def decide(
    policy: Path,
    questions: tuple[str, ...],
    log: Path,
    out: Path | None,
    data: tuple[Path, ...],
    as_of: str | None,
    actor: str | None,
    scheduler: str | None,
    as_json: bool,
) -> int:
    """Decide every outcome of every record, check each proof, and log it.

    Example: policy-studio decide expenses.policy --data data/ --log expenses.log --out outcomes.xlsx
    """
    loaded, table, shown = Policy.load(policy), None, list[str]()
    if out:
        from policy_studio.actions.outcome_table import OutcomeTable

        table = OutcomeTable(out, inputs=[policy, log, *data])

    def recorded(number: int, decision: Decision) -> None:
        if len(shown) < _MOST_SHOWN:
            shown.append(f"{number:>6}  {decision.question}  {ANSWER_SYMBOLS[decision.answer.kind]} {decision.answer}")
        if table is not None:
            table.add(decision)

    with progress_bar("Deciding") as progress, executor_for(scheduler) as executor:
        summary = record_run(
            loaded,
            log,
            data,
            as_of,
            questions=questions,
            actor=actor,
            progress=progress,
            on_decision=recorded,
            with_reasons=table is not None,
            executor=executor,
        )
    print_lines((f"{problem.severity}: {problem}" for problem in summary.problems), err=True)
    print_lines((f"warning: {warning}" for warning in summary.warnings), err=True)
    if not as_json:
        print_lines(_summary_lines(summary, shown, log))
    if table is not None:
        table.write(summary.problems)
    if as_json:
        print_json(_summary_json(summary))
    return FOUND if summary.refused_rows else 0


def _summary_json(summary: RunSummary) -> dict[str, object]:
    return {
        "decisions": summary.decisions,
        "ids": list(summary.ids),
        "answers": summary.answers,
        "run": summary.run,
        "policy": summary.policy,
        "approved": summary.approved,
        "refused_rows": summary.refused_rows,
        "problems": list(map(problem_json, summary.problems)),
        "warnings": summary.warnings,
    }


def _summary_lines(summary: RunSummary, shown: list[str], log: Path) -> Iterator[str]:
    yield from shown
    if summary.decisions > len(shown):
        yield f"        and {summary.decisions - len(shown):,} more, which `log list` shows"
    if summary.decisions:
        totals = ", ".join(f"{count:,} {_TOTALS.get(kind, kind)}" for kind, count in summary.answers.items())
        yield ""
        yield f"Checked and recorded {counted(summary.decisions, 'decision')} in {log}: {totals}."
    else:
        yield f"There was no record to decide, as run {summary.run} in {log} says. Give the records with --data."
    approval = "was approved beforehand" if summary.approved else "has no approval"
    yield f"Policy version {summary.policy[:12]} {approval}."
    if summary.refused_rows:
        yield f"{summary.refused_rows:,} row{' was' if summary.refused_rows == 1 else 's were'} refused."
