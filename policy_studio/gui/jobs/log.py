"""The jobs that read a log, and the one that submits a policy to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from policy_studio.actions.log import change, read
from policy_studio.actions.log.policies import answers_with_units
from policy_studio.actions.log.show import show_decision, standing_sentences
from policy_studio.audit.model import PARTIAL_RUN, DecisionListing, DecisionRow, LogError, LoggedDecision, PolicyVersion
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import check_certificate
from policy_studio.gui.jobs.results import (
    PAGE_SIZE,
    CheckedAnswer,
    DataMessage,
    DecisionSelection,
    Headline,
    LogEntry,
    LogOverview,
    ResultLine,
    ShownPage,
    shown_time,
)


def page(listing: DecisionSelection, number: int) -> ShownPage:
    """Return one page of the listed decisions, the newest first."""
    first = number * PAGE_SIZE
    if listing.sample:
        drawn = _rows(listing)[::-1]
        found = DecisionListing(drawn[first : first + PAGE_SIZE], len(drawn))
    else:
        found = read.list_decisions(listing.log, listing.where, offset=first, limit=PAGE_SIZE, newest_first=True)
    return ShownPage(found.rows, _results_with_units(listing.log, found.rows), found.total)


def _results_with_units(log: Path, rows: Iterable[DecisionRow]) -> list[str]:
    """Return the answer that stands for each row, with its unit."""
    return answers_with_units(log, (replace(row, answer=row.result.answer_text) if row.result else row for row in rows))


def survey(log: Path) -> LogOverview:
    """Return the log's state, with the messages about each run's data."""
    messages = {
        run: [DataMessage(problem.severity, str(problem)) for problem in problems]
        for run, problems in read.data_problems(log).items()
    }
    return LogOverview(read.log_state(log), messages)


def listed_ids(listing: DecisionSelection) -> list[int]:
    """Return the ids of the listed decisions that are not erased."""
    return [row.id for row in _rows(listing) if not row.erased]


def _rows(listing: DecisionSelection) -> tuple[DecisionRow, ...]:
    if listing.sample:
        return read.sample_decisions(listing.log, *listing.sample, listing.where).rows
    return read.list_decisions(listing.log, listing.where).rows


def submit(inputs: Inputs, log: Path) -> PolicyVersion:
    return change.submit(log, inputs.policy(), actor=inputs.actor or None)


def show(entry: LogEntry) -> CheckedAnswer:
    """Return a logged decision. Nothing in a log is taken on trust: its proof and its receipt are checked each time."""
    shown = show_decision(*entry)
    row, logged, receipt = shown.row, shown.logged, shown.receipt
    if logged is None or receipt is None:
        raise LogError(f"{entry.log}: decision {entry.id} was erased.")
    standing = list(standing_sentences(row))
    findings = (
        *(ResultLine("Standing", sentence) for sentence in standing),
        ResultLine("In the log", f"Decision {row.id:,}, of run {row.run:,}.", receipt.included),
        ResultLine(
            "Recorded",
            f"By {row.actor} (key {logged.run.by.fingerprint}) at {shown_time(row.time)} UTC.",
            receipt.signed,
        ),
        *_circumstances(logged),
    )
    checked = check_certificate(logged.certificate, list(receipt.problems))
    headline = _headline(entry.log, row)
    return replace(checked, record=findings, standing=" ".join(standing), headline=headline, warnings=shown.warnings)


def _headline(log: Path, row: DecisionRow) -> Headline | None:
    """Return what stands in place of the policy's answer, if anything does."""
    if row.superseded_by:
        return Headline(None, f"Superseded by decision {row.superseded_by:,}")
    if row.result and row.result.answer is None:
        return Headline(None, "No standing answer")
    if row.result and row.result.override:
        (answer,) = _results_with_units(log, [row])
        return Headline(row.result.answer_text, f"{answer}, given by {row.result.override.by.actor}")
    return None


def _circumstances(logged: LoggedDecision) -> Iterator[ResultLine]:
    """Yield the decision's overrides, and the policy, the approval and the data of its run."""
    run, approval = logged.run, logged.run.approval
    for item in logged.row.overrides:
        yield ResultLine(
            "Override", f"“{item.answer_text}”, by {item.by.actor} at {shown_time(item.by.time)} UTC: {item.reason}"
        )
    yield ResultLine(
        "Policy", f"{run.policy.name or 'Version'} {run.policy.sha256[:12]}, by {run.policy.author.actor}."
    )
    yield ResultLine(
        "Approval", f"By {approval.by.actor}: {approval.meaning}" if approval else "None came before this run."
    )
    if run.as_of:
        yield ResultLine("As of", run.as_of)
    for file in run.files:
        yield ResultLine("Data", f"{file.name}, SHA-256 {file.sha256[:12]}…")
    if run.partial:
        yield ResultLine("Run", PARTIAL_RUN)
    if not run.finished:
        yield ResultLine("Run", "It was cut short, or is still going on.")
