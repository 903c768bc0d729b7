"""Verifying a file that was handed over: a certificate, a JSON or PDF report, or an audit pack."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from policy_studio.actions.offline.reports import Examination, kind_of
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.evidence.files import read_bytes
from policy_studio.explain.explanation import explain, explain_reasons
from policy_studio.explain.model import Explanation
from policy_studio.language.stored_policy import reread
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question
from policy_studio.reasoner.stratification import Plan
from policy_studio.reports import batch, pack
from policy_studio.reports.document import text_digest, text_of
from policy_studio.reports.phrases import Proved
from policy_studio.reports.printed import PrintedReport
from policy_studio.reports.proof_pages import proof_pages
from policy_studio.reports.verdict import ReportVerdict
from policy_studio.runs.verify.changed_meaning import notes_on_certificates


def verify_report(path: Path, checkpoint: Json | None = None, progress: Progress | None = None) -> ReportVerdict:
    """Return the verdict on a file. Raise InputError only if it cannot be read, or is of none of these kinds."""
    examination = Examination(checkpoint, progress, _worded_alike)
    verdict = examination.of_file(str(path), read_bytes(path))
    notes = notes_on_certificates(examination.certificates) if verdict.valid else []
    return replace(verdict, notes=(*notes, *verdict.notes))


def certificates_in(path: Path) -> list[Json]:
    """Return the certificates that a file holds, without verifying them."""
    return _certificates(path, read_bytes(path))


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, by which `certificates_as_verified` knows it again."""
    return hashlib.sha256(read_bytes(path)).hexdigest()


def certificates_as_verified(path: Path, digest: str) -> list[Json]:
    """Return the certificates of a file that had this digest when it was verified. Raise InputError if it changed."""
    certificates = certificates_in(path)
    if file_digest(path) != digest:
        raise InputError(f"{path} has changed since it was verified. Open it again.")
    return certificates


def _certificates(path: Path, data: bytes) -> list[Json]:
    kind = kind_of(str(path), data)
    try:
        if kind == "audit pack":
            data = pack.unpacked(data)[pack.PDF_REPORT]
        return batch.reports_in(load_json(data if kind == "certificate" else PrintedReport(data).attachment()))
    except Rejected as rejection:
        raise InputError(f"{path}: {rejection}") from None


def explanation_of(decision: Proved, question: Question) -> Explanation:
    return explain(_plan_of(decision), question, decision.report)


def reasons_of(decision: Proved, question: Question) -> list[str]:
    """Return the reasons of its explanation, without wording the rest."""
    return explain_reasons(_plan_of(decision), question, decision.report)


def _plan_of(decision: Proved) -> Plan:
    """Return the plan of a reported decision's policy, read as the format of its certificate does."""
    policy = decision.report["policy"]
    return _plan(policy["text"], tuple(policy["offsets"].items()), decision.report["format"])


@lru_cache(maxsize=8)
def _plan(text: str, offsets: tuple[tuple[str, str], ...], format: str) -> Plan:
    return Plan(reread(text, offsets, format)[0].book)


def _worded_alike(decision: Proved) -> bool:
    """Return whether a report's reasons and printed proof are the words that its certificate gives."""
    if decision.report["reasons"] != reasons_of(decision, decision.question):
        return False
    stated = decision.report.get("verification")
    if stated is None:
        return True
    pages = proof_pages(explanation_of(decision, decision.question))
    return bool(stated["proof_text_sha256"] == text_digest(text_of(pages)))
