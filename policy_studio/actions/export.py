"""Exporting logged decisions as a JSON report, a PDF report or an audit pack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import orjson

from policy_studio import __version__
from policy_studio.actions.destinations import REPORT, check_destination
from policy_studio.actions.log.read import list_decisions, logged_decisions, read_checkpoint
from policy_studio.actions.offline.certificates import verify
from policy_studio.actions.verify_report import explanation_of
from policy_studio.audit.model import LogError, LoggedDecision
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.evidence.files import replacing
from policy_studio.language.stored_policy import policy_of
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.limits import FILE_BYTES
from policy_studio.logic.progress import Progress
from policy_studio.reports import batch, block
from policy_studio.reports.attestation import attestation
from policy_studio.reports.document import Part, text_digest, text_of
from policy_studio.reports.phrases import Proved, counted, joined, number_ranges, records_in
from policy_studio.reports.proof_pages import proof_pages
from policy_studio.reports.standing import is_superseded, standing_json
from policy_studio.runs.verify.replay import replay

MOST_DECISIONS: Final = 50_000
# Up to this many, a batch report also prints each decision's own report.
MOST_PRINTED_IN_FULL: Final = 25

_FORMATS: Final = ("pdf", "json", "zip")
_MOST_NAMED: Final = 30
# A report is replayed if its runs hold no more than this many decisions, and so many more for each that it reports.
_REPLAY_BASE: Final = 5_000
_REPLAY_FACTOR: Final = 10


@dataclass(frozen=True, slots=True)
class Exported:
    """What an export wrote, and whose records it discloses."""

    path: Path
    format: str  # "pdf", "json" or "zip"
    decisions: tuple[int, ...]
    erased: tuple[int, ...]  # left out of an export of the whole log
    disclosed: dict[str, tuple[str, ...]]  # the names of records, by kind
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "format": self.format,
            "decisions": len(self.decisions),
            "ids": self.decisions,
            "erased_ids": self.erased,
            "disclosed": self.disclosed,
            "warnings": self.warnings,
        }

    def lines(self) -> list[str]:
        """Return the sentences that tell a user what was written."""
        alone = len(self.decisions) == 1
        if self.format == "zip":
            what = "an audit pack"
        elif alone:
            what = "a proof report"
        else:
            what = "a batch report"
        which = f"decision {self.decisions[0]}" if alone else f"{len(self.decisions):,} decisions"
        records = counted(sum(map(len, self.disclosed.values())), "record")
        return [
            f"Wrote {self.path}: {what} of {which}.",
            f"It discloses the policy's whole text, the names of the data files, and {records}.",
            *(f"  {kind}: {joined(names, _MOST_NAMED)}" for kind, names in self.disclosed.items()),
            *(f"warning: {warning}" for warning in self.warnings),
        ]


def export(
    log: Path, ids: Sequence[int], out: Path, *, checkpoint: Path | None = None, progress: Progress | None = None
) -> Exported:
    """Write these decisions, or with no ids all that are not erased, in the format that the name `out` ends in.

    Each is checked again before anything is written.
    """
    form = _format(out)
    check_destination(out, REPORT, [log, *filter(None, [checkpoint])])
    kept = read_checkpoint(checkpoint) if checkpoint else None
    chosen, erased = _chosen(log, ids)
    decisions, runs = [], {}
    proofs: dict[int, list[Part]] = {}
    # Typesetting, which cannot report its progress, is counted as a last tenth.
    total = len(chosen) + len(chosen) // 10 + 1
    for done, logged in enumerate(logged_decisions(log, chosen, checkpoint=kept)):
        if progress:
            progress(done, total)
        decision = _proved(log, logged, kept)
        decisions.append(decision)
        explanation = explanation_of(decision)
        decision.report["reasons"] = list(explanation.reasons)
        if len(chosen) <= MOST_PRINTED_IN_FULL:
            proofs[decision.number] = proof_pages(explanation)
        runs[logged.run.number] = logged.run
    # Replaying one decision can mean reasoning over its whole run, which must not hold up a small report for minutes.
    unsplit = sum(run.planned for run in runs.values() if run.has_stored_proofs)
    affordable = unsplit <= _REPLAY_BASE + _REPLAY_FACTOR * len(chosen)
    disagreeing = {mismatch.id for mismatch in replay(log, chosen).mismatches} if affordable else None
    content, spelt_out = _content(form, decisions, _json_report(decisions, proofs, disagreeing), proofs)
    with replacing(out) as draft:
        draft.write_bytes(content)
    if progress:
        progress(total, total)
    unanchored = [decision.number for decision in decisions if kept and not decision.receipt.anchored]
    cut_short = [number for number, run in runs.items() if not run.finished]
    superseded = [decision.number for decision in decisions if is_superseded(decision)]
    warnings = _warnings(erased, superseded, sorted(disagreeing or ()), unanchored, cut_short, spelt_out)
    return Exported(out, form, tuple(chosen), tuple(erased), records_in(d.report for d in decisions), tuple(warnings))


def _format(out: Path) -> str:
    form = out.suffix.lower().removeprefix(".")
    if form not in _FORMATS:
        raise InputError(f"{out}: end the name with .pdf or .json for a report, or with .zip for an audit pack.")
    return form


def _chosen(log: Path, ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the decisions to export, and those that are left out because they were erased."""
    page = None if ids else list_decisions(log, limit=2 * MOST_DECISIONS)
    rows = page.rows if page else ()
    chosen = sorted(set(ids)) or [row.id for row in rows if not row.erased]
    if len(chosen) > MOST_DECISIONS or (page and page.total > len(rows)):
        raise LimitError(
            f"A report holds at most {MOST_DECISIONS:,} decisions. Choose some, such as 1-{MOST_DECISIONS}."
        )
    if not chosen:
        raise InputError(
            f"{log} holds no decision{' that is not erased' if rows else ''}, so there is nothing to export."
        )
    return chosen, [row.id for row in rows if row.erased]


def _proved(log: Path, logged: LoggedDecision, checkpoint: Json | None) -> Proved:
    """Check a logged decision and its receipt. Raise LogError if either fails."""
    report = logged.certificate | {"receipt": logged.receipt}
    receipt = check_receipt(report, logged.receipt, checkpoint)
    if problems := (*verify(report).problems, *receipt.problems):
        raise LogError(
            f"Decision {logged.row.id} of {log} fails its check, so nothing is exported. {problems[0]} Verify the log."
        )
    decision = Proved(report, policy_of(report), receipt)
    decision.report.update(standing_json(decision))
    return decision


def _json_report(decisions: Sequence[Proved], proofs: dict[int, list[Part]], disagreeing: set[int] | None) -> Json:
    """Attest the decisions, and return the JSON report. `disagreeing` is None if they were not replayed."""

    def replayed(some: Sequence[Proved]) -> bool | None:
        return None if disagreeing is None else disagreeing.isdisjoint(decision.number for decision in some)

    for decision in decisions:
        if decision.number in proofs:
            digest = text_digest(text_of(proofs[decision.number]))
            decision.report["verification"] = attestation([decision], __version__, replayed([decision]), digest)
    if len(decisions) == 1:
        return decisions[0].report
    verification = attestation(decisions, __version__, replayed(decisions), None)
    return batch.gathered([decision.report for decision in decisions], verification)


def _content(
    form: str, decisions: Sequence[Proved], written: Json, proofs: dict[int, list[Part]]
) -> tuple[bytes, frozenset[str]]:
    """Return the file's bytes, and the characters that the PDF had to spell out."""
    attachment = orjson.dumps(written, option=orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if proofs else 0))
    if len(attachment) > FILE_BYTES:
        raise LimitError(
            f"The report would pass {FILE_BYTES:,} bytes, and could not be verified. Choose fewer decisions."
        )
    if form == "json":
        return attachment, frozenset()
    from policy_studio.reports.packing import audit_pack
    from policy_studio.reports.typesetting import typeset

    printed = typeset(block.document(decisions, written["verification"], attachment, proofs), attachment.decode())
    if form == "pdf":
        return printed.pdf, printed.spelt_out
    checkpoint = orjson.dumps(decisions[0].report["receipt"]["checkpoint"], option=orjson.OPT_INDENT_2)
    return audit_pack(attachment, printed.pdf, checkpoint), printed.spelt_out


def _warnings(
    erased: list[int],
    superseded: list[int],
    disagreeing: list[int],
    unanchored: list[int],
    cut_short: list[int],
    spelt_out: frozenset[str],
) -> Iterator[str]:
    """Yield a warning for each of these lists that is not empty."""
    for numbers, words in (
        (erased, "Erased decisions are left out"),
        (superseded, "These decisions are superseded by later ones, and the report says so"),
        (disagreeing, "Replay disagrees with the log, and the report says so, for these decisions"),
        (unanchored, "The checkpoint is older than these decisions, so it does not anchor them"),
        (cut_short, "These runs did not finish, so some of their records have no decision"),
    ):
        if numbers:
            yield f"{words}: {joined(number_ranges(numbers), _MOST_NAMED)}."
    if spelt_out:
        yield (
            f"For want of a font, the PDF spells out {counted(len(spelt_out), 'character')}: {min(spelt_out)} is "
            f"printed as [U+{ord(min(spelt_out)):04X}]. The attachment has the exact text."
        )
