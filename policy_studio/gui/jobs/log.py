"""Recording in a log, and reading it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from policy_studio.actions import log_changes, log_reading
from policy_studio.actions.log_policies import answers_with_units
from policy_studio.actions.recording import record_run
from policy_studio.actions.what_if import TYPED_NOTE
from policy_studio.audit.actors import actor_named
from policy_studio.audit.model import DecisionRow, LoggedDecision, Page, PolicyVersion
from policy_studio.checker.receipt import check_receipt
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import check_certificate
from policy_studio.gui.jobs.results import (
    PAGE_SIZE,
    Checked,
    Entry,
    Finding,
    Listing,
    Run,
    ShownPage,
    Survey,
    shown_time,
)
from policy_studio.workers.serving import report_progress


def page(listing: Listing, number: int) -> ShownPage:
    """The newest come first."""
    first = number * PAGE_SIZE
    if listing.sample:
        drawn = _rows(listing)[::-1]
        found = Page(drawn[first : first + PAGE_SIZE], len(drawn))
    else:
        found = log_reading.list_decisions(listing.log, listing.where, offset=first, limit=PAGE_SIZE, newest_first=True)
    return ShownPage(found.rows, answers_with_units(listing.log, found.rows), found.total)


def survey(log: Path) -> Survey:
    messages = {
        run: [(problem.severity, str(problem)) for problem in problems]
        for run, problems in log_reading.data_problems(log).items()
    }
    return Survey(log_reading.log_state(log), messages)


def listed_ids(listing: Listing) -> list[int]:
    return [row.id for row in _rows(listing) if not row.erased]


def _rows(listing: Listing) -> tuple[DecisionRow, ...]:
    if listing.sample:
        return log_reading.sample_decisions(listing.log, *listing.sample, listing.where).rows
    return log_reading.list_decisions(listing.log, listing.where).rows


def record(inputs: Inputs, log: Path, questions: tuple[str, ...]) -> Run:
    """The files are read afresh, and typed facts get the very name that signs."""
    actor = actor_named(inputs.actor or None).name
    policy, data = replace(inputs, edition=0, actor=actor).loaded()
    run = record_run(
        policy, log, data, inputs.as_of or None, questions=questions, actor=actor, progress=report_progress
    )
    return Run(run.decisions, run.ids[-1] if run.ids else 0, run.answers, run.refused_rows, run.warnings)


def submit(inputs: Inputs, log: Path) -> PolicyVersion:
    return log_changes.submit(log, inputs.policy(), actor=inputs.actor or None)


def show(entry: Entry) -> Checked:
    """Nothing in a log is taken on trust: its proof and its receipt are checked each time."""
    logged = log_reading.logged_decision(*entry)
    row, certificate = logged.row, logged.certificate
    receipt = check_receipt(certificate, logged.receipt)
    problems = list(receipt.problems)
    if (row.question, row.answer) != (certificate["question"], certificate["answer"]):
        problems.append("The question or the answer that the log lists is not the one that its proof is about.")
    messages = map(str, log_reading.data_problems(entry.log).get(row.run, ()))
    typed = tuple(message for message in messages if message.startswith(TYPED_NOTE))
    findings = (
        Finding("In the log", f"Decision {row.id:,}, of run {row.run:,}.", receipt.included),
        Finding(
            "Recorded",
            f"By {row.actor} (key {logged.run.by.fingerprint}) at {shown_time(row.time)} UTC.",
            receipt.signed,
        ),
        *_circumstances(logged),
    )
    last = row.overrides[-1] if row.overrides else None
    standing = f"Overridden to “{last.answer}” by {last.by.actor}: {last.reason}" if last else ""
    warnings = tuple(f"Its run used a fact that is in no file. {message}" for message in typed)
    return replace(check_certificate(certificate, problems), record=findings, standing=standing, warnings=warnings)


def _circumstances(logged: LoggedDecision) -> Iterator[Finding]:
    run, approval = logged.run, logged.run.approval
    for item in logged.row.overrides:
        yield Finding(
            "Override", f"“{item.answer}”, by {item.by.actor} at {shown_time(item.by.time)} UTC: {item.reason}"
        )
    yield Finding("Policy", f"{run.policy.name or 'Version'} {run.policy.sha256[:12]}, by {run.policy.author.actor}.")
    yield Finding(
        "Approval", f"By {approval.by.actor}: {approval.meaning}" if approval else "None came before this run."
    )
    if run.as_of:
        yield Finding("As of", run.as_of)
    for file in run.files:
        yield Finding("Data", f"{file.name}, SHA-256 {file.sha256[:12]}…")
    if not run.finished:
        yield Finding("Run", "It was cut short, or is still going on.")
