"""Checking a certificate, a JSON report, a PDF report or an audit pack.

An audit pack's checker carries this file, so it imports only what `reports/packing.py` lists.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, TypeAlias

from policy_studio.actions.offline.certificates import verify
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import MALFORMED, Rejected, require
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.reports import attestation, batch, block, pack
from policy_studio.reports.phrases import Proved, clipped, counted, records_in
from policy_studio.reports.printed import PrintedReport
from policy_studio.reports.standing import standing_json, standing_notes
from policy_studio.reports.verdict import Check, ReportVerdict, VerifiedDecision

# It says whether this release would explain a decision in the report's own words.
WordedAlike: TypeAlias = Callable[[Proved], bool]

_STANDING_KEYS: Final = ("standing", "superseded_by")
_WORDED: Final = frozenset({"verification", "reasons", *_STANDING_KEYS})  # what a report adds to its receipt
_MOST_NOTES: Final = 20
_APPEARANCE: Final = (
    "The check reads the PDF's text. It cannot vouch for how the pages look, so rely on the verified answer."
)
_SELECTIONS: Final = (
    "Its selections of records are those that were logged. Only verifying the log shows that they left nobody out."
)
_PACK_CODE: Final = "The pack's own checker was not examined. Prefer a copy that you obtained yourself."


def kind_of(name: str, data: bytes) -> str:
    """Return what a file is, by its first bytes. Any JSON object is taken for a certificate until it is read."""
    if data.startswith(b"%PDF-"):
        return "PDF report"
    if data.startswith(b"PK\x03\x04"):
        return "audit pack"
    if data[:1000].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        return "certificate"
    raise InputError(f"{name} is not a certificate, a report or an audit pack.")


class Examination:
    """Carries out one file's checks and gathers their findings. Use it once."""

    def __init__(
        self, checkpoint: Json | None, progress: Progress | None = None, worded_alike: WordedAlike | None = None
    ) -> None:
        self._checkpoint = checkpoint
        self._progress = progress
        self._worded_alike = worded_alike
        self._kind = "certificate"
        self._problems: list[str] = []
        self._checks: list[Check] = []
        self._notes: list[str] = []
        self._decisions: list[VerifiedDecision] = []
        self._proved: list[Proved] = []
        self.certificates: list[Json] = []  # those of the file, once it is read

    def of_file(self, name: str, data: bytes) -> ReportVerdict:
        self._kind = kind_of(name, data)
        if self._kind == "audit pack":
            return self._verdict(lambda: self._check_pack(pack.unpacked(data)))
        if self._kind == "PDF report":
            return self._verdict(lambda: self._check_pdf(data))
        return self._verdict(lambda: self._check_json(data))

    def of_unzipped_pack(self, files: Mapping[str, bytes]) -> ReportVerdict:
        self._kind = "audit pack"
        return self._verdict(lambda: self._check_pack(files))

    def _verdict(self, examine: Callable[[], object]) -> ReportVerdict:
        """Run the checks and return their verdict. A rejection, or data of the wrong shape, is one more problem."""
        try:
            examine()
        except Rejected as rejection:
            self._problems.append(str(rejection))
        except MALFORMED as error:
            self._problems.append(f"The {self._kind} is malformed ({type(error).__name__}: {str(error)[:200]}).")
        return ReportVerdict(
            self._kind, tuple(self._problems), tuple(self._checks), tuple(self._notes), tuple(self._decisions)
        )

    def _check_pack(self, files: Mapping[str, bytes]) -> None:
        self._notes.append(_PACK_CODE)
        self._check_pdf(files[pack.PDF_REPORT], files[pack.JSON_REPORT])
        kept = load_json(files[pack.CHECKPOINT])
        same = all(decision.report["receipt"]["checkpoint"] == kept for decision in self._proved)
        require(same, f"The pack's {pack.CHECKPOINT} is not the checkpoint of its receipts.")

    def _check_pdf(self, data: bytes, beside: bytes | None = None) -> None:
        """Check a PDF's attachment, and its pages against that. `beside` is the JSON report of the same pack."""
        self._notes.append(_APPEARANCE)
        printed = PrintedReport(data)
        if printed.revised():
            self._problems.append("The PDF was changed and saved after it was exported. Ask for the original.")
        attachment = printed.attachment()
        if beside not in (None, attachment):
            self._problems.append(f"The pack's {pack.JSON_REPORT} is not the one that is attached to its PDF.")
        written = self._check_json(attachment)
        if self._decisions and len(self._proved) == len(self._decisions):
            digest = hashlib.sha256(attachment).hexdigest()
            difference = printed.difference(block.document(self._proved, written["verification"], digest, {}))
            self._add_check(
                "Printed text", [difference] if difference else [], "The pages say what the attachment says."
            )
        else:
            require(self._problems, "The PDF's attachment has no receipt.")

    def _check_json(self, data: bytes) -> Any:
        """Check a certificate, a report or a batch of reports, and return it as data."""
        with collector_paused():
            written = load_json(data)
        reports = self.certificates = batch.reports_in(written)
        logged = batch.is_batch(written) or bool({"receipt", *_WORDED} & written.keys())
        if logged and self._kind == "certificate":
            self._kind = "report"
        bad_proofs, bad_receipts = [], []
        for done, report in enumerate(reports):
            if self._progress:
                self._progress(done, len(reports))
            place = f"Report {done + 1} of the batch. " if len(reports) > 1 else ""
            of_proof, of_receipt = self._check_report(report, logged=logged)
            bad_proofs += [place + problem for problem in of_proof]
            bad_receipts += [place + problem for problem in of_receipt]
        steps = sum(decision.steps for decision in self._decisions)
        self._add_check("Proof", bad_proofs, attestation.proof_check(len(reports), steps).text)
        if not logged:
            self._check_lone_certificate(written)
        elif bad_receipts:
            self._add_check("In the log", bad_receipts, "")
        elif not bad_proofs:
            self._check_receipts_together(written)
        return written

    def _check_report(self, report: Json, *, logged: bool) -> tuple[Sequence[str], Sequence[str]]:
        """Check one decision, and return the problems of its proof and those of its receipt."""
        proof = verify(report)
        number, standing = None, None
        of_receipt: tuple[str, ...] = ()
        if logged and "receipt" not in report:
            of_receipt = ("The report's receipt is missing.",)
        elif logged:
            receipt = check_receipt(report, report["receipt"], self._checkpoint)
            number, of_receipt = receipt.decision, receipt.problems
            if proof.valid and receipt.valid:
                self._proved.append(Proved.of(report, receipt))
                standing = standing_json(self._proved[-1]).get("standing")
        answer = report.get("answer")
        self._decisions.append(
            VerifiedDecision(
                number,
                str(report.get("question", "")),
                list(map(str, answer)) if isinstance(answer, list) else str(answer),
                proof.valid and not of_receipt,
                proof.steps,
                proof.valid_steps,
                proof.bad_step,
                standing,
            )
        )
        return proof.problems, of_receipt

    def _add_check(self, name: str, problems: Sequence[str], otherwise: str) -> None:
        """Add a named check, which fails with these problems or else passes with the text `otherwise`."""
        self._problems += problems
        failure = f"{counted(len(problems), 'problem')}." if len(problems) != 1 else clipped(problems[0], 100)
        self._checks.append(Check(name, not problems, failure if problems else otherwise))

    def _check_lone_certificate(self, certificate: Json) -> None:
        self._checks.append(Check("In the log", None, "Not shown: a certificate alone has no receipt."))
        require(self._checkpoint is None, "A certificate alone has no receipt, so no checkpoint can anchor it.")
        if not self._problems:
            selections = len(certificate["evidence"]["selections"])
            listed = f", and so {'is' if selections == 1 else 'are'} its {counted(selections, 'selection')} of records"
            self._notes.append(f"Its facts are taken on trust{listed if selections else ''}.")
            listed_first = certificate["evidence"]["selections"][:_MOST_NOTES]
            self._notes += [_selection_note(selection, certificate["policy"]) for selection in listed_first]
            self._notes += _withheld_notes(sum("disclosed" in it for it in certificate["evidence"]["records"]))

    def _check_receipts_together(self, written: Json) -> None:
        """Check that the valid receipts are of one log at one time, and add what they show of it."""
        decisions = self._proved
        numbers = [decision.number for decision in decisions]
        require(numbers == sorted(set(numbers)), "The batch holds a decision twice, or out of order.")
        states = {(decision.receipt.log, decision.receipt.root) for decision in decisions}
        require(len(states) == 1, "The batch's receipts are not all from one log at one time.")
        unanchored = [decision.receipt for decision in decisions if not decision.receipt.anchored]
        self._checks += [
            Check("Replay", None, "Not checked: it needs the log."),
            attestation.log_check(decisions),
            attestation.signer_check(decisions),
            attestation.approval_check(decisions),
            *attestation.typed_checks(decisions),
            Check("Anchored", None if unanchored else True, (unanchored or [decisions[0].receipt])[0].anchoring),
        ]
        notes = list(dict.fromkeys(note for decision in decisions for note in standing_notes(decision)))
        self._notes += notes[:_MOST_NOTES]
        if len(notes) > _MOST_NOTES:
            self._notes.append(f"There are {len(notes) - _MOST_NOTES:,} more overrides or later decisions.")
        self._notes += _withheld_notes(sum(bool(it) for own in records_in(decisions).values() for it in own.values()))
        if any(decision.report["evidence"]["selections"] for decision in decisions):
            self._notes.append(_SELECTIONS)
        self._check_wording(written)

    def _check_wording(self, written: Json) -> None:
        """Check what a report says in words against its receipts.

        A report that is stripped to its certificate and receipt says nothing else that could be wrong.
        """
        if not _WORDED & written.keys():
            return
        for decision in self._proved:
            stated = {key: decision.report[key] for key in _STANDING_KEYS if key in decision.report}
            wrong = f"The standing answer of decision {decision.number} is not the one that its receipt proves."
            require(stated == standing_json(decision), wrong)
        holders = [(written, self._proved)] if batch.is_batch(written) else []
        holders += [(one.report, [one]) for one in self._proved if "verification" in one.report or not holders]
        for holder, decisions in holders:
            stated = holder["verification"]
            exporters_word = stated["program"], stated["replayed"], stated["proof_text_sha256"]
            same = stated == attestation.attestation(decisions, *exporters_word)
            require(same, "The report's reasons, or its account of the verification, are not those that were exported.")
        if self._worded_alike is None:
            self._checks.append(Check("Explanation", None, "Not checked: this checker cannot word the reasons again."))
        elif other := next((decision for decision in self._proved if not self._worded_alike(decision)), None):
            text = (
                f"Not vouched for: this version would explain decision {other.number} in other words. Another "
                "version wrote it, or someone rewrote it. Open the report in Policy Studio to read its proof."
            )
            self._checks.append(Check("Explanation", None, text))
        else:
            self._checks.append(Check("Explanation", True, "The reasons are those that the proof gives."))


def _selection_note(selection: Json, policy: Json) -> str:
    if "site" in selection:
        owner, _ = selection["site"]
        lines = {rule["rule"]: rule["line"] for rule in policy["rules"]}
        place = "of the question" if isinstance(owner, str) else f"at line {lines[owner]}"
        key = f", for {', '.join(map(_key_value, selection['key']))}," if selection["key"] else ""
        which = f" that may meet the conditions {place}{key}"
    else:
        tests = [f"“{item['statement'][0]}” is or may be {item['outcome']}" for item in selection["where"]]
        which = f" where {' and '.join(tests)}" if tests else ""
    members = ", ".join(selection["members"]) or "none"
    return clipped(f"The {selection['kind']} records{which} are exactly: {members}.", 300)


def _key_value(written: Any) -> str:
    if isinstance(written, bool):
        return "yes" if written else "no"
    if isinstance(written, dict):
        return "an unknown value"
    return "none" if written is None else str(written)


def _withheld_notes(records: int) -> list[str]:
    """Return a note on the records that are shown only in part, if there are any."""
    note = f"Of {counted(records, 'record')}, only the cells that a proof reads are shown. The rest are withheld."
    return [note] if records else []
