"""The jobs that verify, replay and export. The PDF libraries are slow to load, so only a child that needs them does."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from policy_studio.actions.log import verify
from policy_studio.actions.log.read import read_checkpoint
from policy_studio.actions.log.verify import LogVerification
from policy_studio.actions.replay import replay as decide_again
from policy_studio.gui.jobs.log import listed_ids
from policy_studio.gui.jobs.proofs import check_certificate
from policy_studio.gui.jobs.results import (
    CheckedAnswer,
    DecisionSelection,
    Headline,
    LogEntry,
    Report,
    Reported,
    ResultLine,
    VerdictSummary,
)
from policy_studio.language.prose import capitalised
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.reports.verdict import ReportVerdict, VerifiedDecision
from policy_studio.workers.serving import report_progress


def _kept(checkpoint: Path | None) -> Json | None:
    return read_checkpoint(checkpoint) if checkpoint else None


def _verdict(found: LogVerification | ReportVerdict) -> VerdictSummary:
    said = {check.text for check in found.checks}
    findings = (
        *(ResultLine("Problem", problem, False) for problem in found.problems if problem not in said),
        *(ResultLine(check.name, check.text, check.passed) for check in found.checks),
        *(ResultLine("Note", note) for note in found.notes),
    )
    return VerdictSummary(found.valid, f"The {found.kind} is {'valid' if found.valid else 'not valid'}", findings)


def verify_log(log: Path, checkpoint: Path | None) -> VerdictSummary:
    return _verdict(verify.verify_log(log, _kept(checkpoint), progress=report_progress))


def _ids(chosen: LogEntry | DecisionSelection) -> list[int]:
    """Return the ids of the chosen decisions. There must be some, since to a use case none means all."""
    ids = [chosen.id] if isinstance(chosen, LogEntry) else listed_ids(chosen)
    if not ids:
        raise InputError("No decision is listed, or all that are listed have been erased.")
    return ids


def replay(chosen: LogEntry | DecisionSelection) -> VerdictSummary:
    found = decide_again(chosen.log, _ids(chosen), progress=report_progress)
    if found.problems:
        return VerdictSummary(
            False,
            "Not replayed: the log is not valid",
            tuple(ResultLine("Problem", text, False) for text in found.problems),
        )
    differing = [
        ResultLine(
            f"Decision {item.id:,}", f"{item.question} Recorded: {item.recorded}. Replayed: {item.replayed}.", False
        )
        for item in found.mismatches
    ]
    text = f"Decided again from the log alone: {found.replayed:,}. With another answer: {len(differing):,}."
    findings = [ResultLine("Replay", text, not differing), *differing]
    if found.skipped:
        findings.append(
            ResultLine("Skipped", f"{len(found.skipped):,} cannot be decided again, because of an erasure.")
        )
    if differing:
        return VerdictSummary(False, "Replay disagrees", tuple(findings))
    if not found.replayed:
        return VerdictSummary(False, "Nothing was replayed", tuple(findings))
    return VerdictSummary(True, "Replay agrees", tuple(findings))


def export(chosen: LogEntry | DecisionSelection, out: Path, checkpoint: Path | None) -> str:
    """Export the decisions, and return an account of what was written and what it discloses."""
    from policy_studio.actions import export as exporting

    lines = exporting.export(chosen.log, _ids(chosen), out, checkpoint=checkpoint, progress=report_progress).lines()
    return " ".join(capitalised(line.strip()).removesuffix(".") + "." for line in lines)


def verify_report(path: Path, checkpoint: Path | None) -> Report:
    from policy_studio.actions import verify_report as report_verification

    digest = report_verification.file_digest(path)
    found = report_verification.verify_report(path, _kept(checkpoint), report_progress)
    decisions = tuple(Reported(one.question, one.valid, _headline(one)) for one in found.decisions)
    return Report(path, digest, _verdict(found), found.problems, decisions)


def _headline(decision: VerifiedDecision) -> Headline | None:
    """Return what stands in place of the policy's answer, if anything does."""
    if not (decision.standing and decision.standing_text):
        return None
    answer = decision.standing["answer"]
    return Headline(None if answer is None else str(answer), decision.standing_text)


def show_reported(report: Report, index: int) -> CheckedAnswer:
    """Return one decision of a verified report, with its proof checked again."""
    from policy_studio.actions.verify_report import certificates_as_verified

    certificate, decision = certificates_as_verified(report.path, report.sha256)[index], report.decisions[index]
    checked = check_certificate(certificate)
    if checked.explanation and not decision.valid:  # The proof holds, but the report around it does not.
        return check_certificate(certificate, report.problems[:5])
    return replace(checked, headline=decision.headline)
