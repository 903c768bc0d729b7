"""Exporting logged decisions as a JSON report, a PDF report or an audit pack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from policy_studio import __version__
from policy_studio.actions.destinations import REPORT, check_destination
from policy_studio.actions.log.read import decision_count, erased_decisions, logged_decisions, read_checkpoint
from policy_studio.actions.verify_report import explanation_of, reasons_of
from policy_studio.audit.model import LogError, LoggedDecision, RunInfo
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.evidence.files import replacing
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.reports import block
from policy_studio.reports.attachment import Attachment, BatchWriter, attachment_of
from policy_studio.reports.attestation import attestation
from policy_studio.reports.document import Part, text_digest, text_of
from policy_studio.reports.phrases import Proved, counted, joined, number_ranges, records_in
from policy_studio.reports.proof_pages import proof_pages
from policy_studio.reports.standing import is_superseded, standing_json

MOST_DECISIONS: Final = 50_000
# Up to this many, a batch report also prints each decision's own report.
MOST_PRINTED_IN_FULL: Final = 25

_FORMATS: Final = ("pdf", "json", "zip")
_MOST_NAMED: Final = 30
# Stored proofs are replayed if their runs hold no more than this many decisions, and so many more for each of them.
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
    partly_disclosed: dict[str, tuple[str, ...]]  # those of them that have withheld cells

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "format": self.format,
            "decisions": len(self.decisions),
            "ids": self.decisions,
            "erased_ids": self.erased,
            "disclosed": self.disclosed,
            "partly_disclosed": self.partly_disclosed,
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
        partly = sum(map(len, self.partly_disclosed.values()))
        return [
            f"Wrote {self.path}: {what} of {which}.",
            f"It discloses the policy's whole text, the names of the data files, and {records}.",
            *(f"  {kind}: {joined(names, _MOST_NAMED)}" for kind, names in self.disclosed.items()),
            *(
                [f"Of {partly:,} of these it shows only the cells that a proof reads. The rest are withheld."]
                * (partly > 0)
            ),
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
    batch = _Batch(log, chosen)
    # Typesetting, which cannot report its progress, is counted as a last fifth.
    total = len(chosen) + len(chosen) // 4 + 1
    for done, logged in enumerate(logged_decisions(log, chosen, checkpoint=kept)):
        if progress:
            progress(done, total)
        batch.add(_proved(log, logged, kept), logged)
        checkpoint_of_receipts = logged.receipt["checkpoint"]
    disagreeing = batch.replay()
    attachment, verification = batch.close(disagreeing)
    spelt_out: frozenset[str] = frozenset()
    if form == "json":
        content: Iterable[bytes] = attachment.pieces()
    else:
        from policy_studio.reports.packing import audit_pack
        from policy_studio.reports.typesetting import typeset

        printed = typeset(block.document(batch.decisions, verification, attachment.sha256, batch.proofs), attachment)
        spelt_out = printed.spelt_out
        content = [printed.pdf if form == "pdf" else audit_pack(attachment, printed.pdf, checkpoint_of_receipts)]
    with replacing(out) as draft, draft.open("wb") as file:
        file.writelines(content)
    if progress:
        progress(total, total)
    unanchored = [decision.number for decision in batch.decisions if kept and not decision.receipt.anchored]
    cut_short = [number for number, run in batch.runs.items() if not run.finished]
    superseded = [decision.number for decision in batch.decisions if is_superseded(decision)]
    warnings = _warnings(erased, superseded, sorted(disagreeing or ()), unanchored, cut_short, spelt_out)
    records = records_in(batch.decisions)
    disclosed = {kind: tuple(own) for kind, own in records.items()}
    partly = {kind: names for kind, own in records.items() if (names := tuple(filter(own.get, own)))}
    return Exported(out, form, tuple(chosen), tuple(erased), disclosed, tuple(warnings), partly)


class _Batch:
    """The decisions of one export. Of a large one, each report is written as it comes, and its proof is let go."""

    def __init__(self, log: Path, ids: Sequence[int]) -> None:
        self._log = log
        self._in_full = len(ids) <= MOST_PRINTED_IN_FULL
        self._writer = BatchWriter(indented=self._in_full)
        self.decisions: list[Proved] = []
        self.proofs: dict[int, list[Part]] = {}
        self.runs: dict[int, RunInfo] = {}

    def add(self, decision: Proved, logged: LoggedDecision) -> None:
        self.runs[logged.run.number] = logged.run
        decision.report["reasons"] = reasons_of(decision, logged.question)
        if self._in_full:
            self.proofs[decision.number] = proof_pages(explanation_of(decision, logged.question))
        else:
            self._writer.add(decision.report)
        self.decisions.append(decision if self._in_full else decision.without_proof())

    def replay(self) -> set[int] | None:
        """Decide again those whose proofs were stored, and return those that disagree. None means that it was skipped.

        The other proofs have just been built from the log, which is deciding them again.
        """
        stored = [decision.number for decision in self.decisions if decision.has_stored_proof]
        if not stored:
            return set()
        # Replaying one decision means reasoning over its whole run, which must not hold up a small report for minutes.
        planned = sum(run.planned for run in self.runs.values() if run.has_stored_proofs)
        if planned > _REPLAY_BASE + _REPLAY_FACTOR * len(stored):
            return None
        from policy_studio.runs.verify.replay import replay

        return {mismatch.id for mismatch in replay(self._log, stored).mismatches}

    def close(self, disagreeing: set[int] | None) -> tuple[Attachment, Json]:
        """Attest the decisions, and return the JSON report with its `verification`."""

        def attested(some: Sequence[Proved], proof_digest: str | None) -> Json:
            stored = [decision.number for decision in some if decision.has_stored_proof]
            replayed = None if stored and disagreeing is None else not (disagreeing or set()).intersection(stored)
            return attestation(some, __version__, replayed, proof_digest)

        for decision in self.decisions if self._in_full else ():
            decision.report["verification"] = attested([decision], text_digest(text_of(self.proofs[decision.number])))
            if len(self.decisions) == 1:
                return attachment_of(decision.report), decision.report["verification"]
            self._writer.add(decision.report)
        verification = attested(self.decisions, None)
        return self._writer.close(verification), verification


def _format(out: Path) -> str:
    form = out.suffix.lower().removeprefix(".")
    if form not in _FORMATS:
        raise InputError(f"{out}: end the name with .pdf or .json for a report, or with .zip for an audit pack.")
    return form


def _chosen(log: Path, ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the decisions to export, and those that are left out because they were erased."""
    count, erased = (0, []) if ids else (decision_count(log), erased_decisions(log))
    if (len(set(ids)) or count - len(erased)) > MOST_DECISIONS:
        raise LimitError(
            f"A report holds at most {MOST_DECISIONS:,} decisions. Choose some, such as 1-{MOST_DECISIONS}."
        )
    chosen = sorted(set(ids) or set(range(1, count + 1)).difference(erased))
    if not chosen:
        raise InputError(
            f"{log} holds no decision{' that is not erased' if erased else ''}, so there is nothing to export."
        )
    return chosen, erased


def _proved(log: Path, logged: LoggedDecision, checkpoint: Json | None) -> Proved:
    """Check a logged decision's receipt. Raise LogError if that fails, or if its proof did."""
    report = logged.certificate | {"receipt": logged.receipt}
    receipt = check_receipt(report, logged.receipt, checkpoint)
    if problem := logged.problem or next(iter(receipt.problems), None):
        raise LogError(
            f"Decision {logged.row.id} of {log} fails its check, so nothing is exported. {problem} Verify the log."
        )
    decision = Proved.of(report, receipt)
    decision.report.update(standing_json(decision))
    return decision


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
