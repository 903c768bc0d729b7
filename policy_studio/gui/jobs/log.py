"""Recording in a log, and reading it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.actions import log_changes, log_reading
from policy_studio.actions.log_policies import answers_with_units
from policy_studio.actions.recording import record_run
from policy_studio.audit.actors import actor_named
from policy_studio.audit.model import DecisionRow, Filter, LoggedDecision, Page, PolicyVersion
from policy_studio.checker.receipt import check_receipt
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import Checked, Finding, check_certificate
from policy_studio.workers.serving import report_progress

PAGE_SIZE: Final = 200


class Entry(NamedTuple):
    log: Path
    id: int


class ShownPage(NamedTuple):
    rows: Sequence[DecisionRow]
    answers: Sequence[str]  # with their units
    total: int


@dataclass(frozen=True, slots=True)
class Run:
    decisions: int
    last_id: int
    answers: dict[str, int]
    refused_rows: int
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Listing:
    """Some of a log's decisions: those that meet a filter, or a sample of those."""

    log: Path
    where: Filter = field(default_factory=Filter)
    sample: tuple[int, str] | None = None  # its size and seed

    def page(self, number: int) -> ShownPage:
        """The newest come first."""
        found = self._page(number)
        return ShownPage(found.rows, answers_with_units(self.log, found.rows), found.total)

    def _page(self, number: int) -> Page:
        first = number * PAGE_SIZE
        if self.sample:
            rows = self._rows()[::-1]
            return Page(rows[first : first + PAGE_SIZE], len(rows))
        return log_reading.list_decisions(self.log, self.where, offset=first, limit=PAGE_SIZE, newest_first=True)

    def ids(self) -> list[int]:
        return [row.id for row in self._rows() if not row.erased]

    def _rows(self) -> tuple[DecisionRow, ...]:
        if self.sample:
            return log_reading.sample_decisions(self.log, *self.sample, self.where).rows
        return log_reading.list_decisions(self.log, self.where).rows


def shown_time(time: str) -> str:
    return time.replace("T", " ").removesuffix("Z")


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
    return replace(check_certificate(certificate, problems), record=findings, standing=standing)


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
