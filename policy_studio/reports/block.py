"""Word the decision block: the pages of a PDF report that `verify` words again and compares.

Every word here, in `phrases.py` and in `attestation.py` belongs to format 1. Changing one makes every report that was
already exported fail, so new wording needs a new format. A report's format is that of its receipts. Format 2 adds the
words for a standing answer, which only its receipts show, and those for proofs that are built on demand and for
withheld cells, which only its certificates have.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import THING
from policy_studio.reports.attestation import moment, signature
from policy_studio.reports.document import Document, DocumentSection, Part
from policy_studio.reports.phrases import Proved, clipped, counted, inflected, joined, number_ranges, records_in
from policy_studio.reports.standing import (
    is_superseded,
    notable_standing,
    standing_answer,
    standing_cells,
    standing_parts,
)

_MOST_FACTS: Final = 2_000
_MOST_NAMED: Final = 200
_MOST_NUMBERED: Final = 20
_MOST_CHARTS: Final = 8
_CELL_CHARACTERS: Final = 300
_CHECK_SYMBOLS: Final = {True: "holds", False: "fails", None: "note"}
_GLOSSES: Final = {
    "holds": "The policy proves it.",
    "fails": "The policy proves the opposite.",
    "unknown": "The policy and the facts given do not settle it.",
    "conflict": "The policy proves answers that contradict each other.",
    "value": "",
}
_LEGEND: Final = {
    "holds": "True",
    "fails": "False",
    "value": "Answered",
    "unknown": "Unknown",
    "conflict": "Conflict",
    "note": "Erased",
}
_HOW_TO_CHECK: Final = (
    "The complete proof and its receipt are attached to this PDF as report.json. To check them, open this file in "
    "Policy Studio or run “policy-studio verify” on it. That also compares the text of these pages with the "
    "attachment. It cannot vouch for how a page looks, so rely on the answer that it prints."
)


def document(
    decisions: Sequence[Proved], verification: Json, digest: str, proofs: Mapping[int, Sequence[Part]]
) -> Document:
    """Return the pages of a proof report or a batch report.

    `digest` is the attachment's SHA-256. A decision has pages of its own if it has a `verification` of its own.
    `proofs` are needed only to print, and not to verify.
    """
    sections = list(_batch(decisions, verification, digest)) if len(decisions) > 1 else []
    for decision in decisions:
        if "verification" in decision.report:
            sections.append(DocumentSection(list(_summary(decision))))
            proof = proofs.get(decision.number, ())
            sections.append(DocumentSection(proof, digest=decision.report["verification"]["proof_text_sha256"]))
            sections.append(DocumentSection([*_facts(decision), *_particulars([decision], digest)]))
    if len(decisions) == 1:
        return Document(f"Proof report, decision {decisions[0].number}", sections)
    return Document(f"Batch report, {len(decisions):,} decisions", sections)


def _summary(decision: Proved) -> Iterator[Part]:
    """Yield a decision's first page: its answer, its reasons and its verification."""
    report = decision.report
    subtitle = f"{decision.policy_title} · decision {decision.number}"
    if is_superseded(decision):
        subtitle += " · superseded"
    yield _masthead("Proof report", subtitle, report["verification"])
    standing = notable_standing(decision)
    if standing:
        yield from standing_parts(decision, standing, _GLOSSES[decision.status])
    else:
        yield from _answer(decision)
    yield Part("heading", "Why the policy gave its answer" if standing else "Why")
    yield Part("sentences", report["reasons"])
    yield from _verification(report["verification"])


def _answer(decision: Proved) -> Iterator[Part]:
    words = ("QUESTION", decision.report["question"], "ANSWER", decision.answer, _GLOSSES[decision.status])
    yield Part("answer", words, decision.status)
    if overrides := decision.receipt.overrides:
        yield Part("heading", "A person overrode this answer")
        yield Part("sentences", [f"To {o.answer}, by {signature(o)}. Reason: “{o.text}”" for o in overrides])


def _masthead(title: str, subtitle: str, verification: Json) -> Part:
    return Part("masthead", (title, subtitle, f"Policy Studio {clipped(verification['program'], 20)}"))


def _verification(verification: Json) -> Iterator[Part]:
    checks = verification["checks"]
    yield Part("heading", "Verification")
    yield Part("checks", [(c["name"], c["text"]) for c in checks], [_CHECK_SYMBOLS[c["passed"]] for c in checks])
    yield Part("heading", "What this shows")
    shown, *trusted = verification["scope"]
    yield Part("paragraph", shown)
    yield from (Part("remark", words) for words in trusted)


def _facts(decision: Proved) -> Iterator[Part]:
    facts = list(decision.facts())
    yield Part("heading", "Facts relied on")
    yield Part("facts", facts[:_MOST_FACTS]) if facts else Part("paragraph", "The proof uses no stated fact.")
    if len(facts) > _MOST_FACTS:
        yield Part("remark", f"The attachment holds {len(facts) - _MOST_FACTS:,} more.")


def _particulars(decisions: Sequence[Proved], digest: str) -> Iterator[Part]:
    """Yield the last page, which identifies the policy, the evidence, the log and the attachment."""
    receipt = decisions[0].receipt
    yield Part("heading", "Policy and evidence")
    yield Part("particulars", list(_policy_and_evidence(decisions)))
    numbers = joined(number_ranges(decision.number for decision in decisions), _MOST_NAMED)
    signers = dict.fromkeys(tuple(signer) for decision in decisions for signer in decision.receipt.signers)
    noun = inflected("Decision", len(decisions))
    yield Part("heading", "Receipt")
    yield Part(
        "particulars",
        [
            ("Audit log", f"{noun} {numbers} of the log with this identity", receipt.log),
            ("Checkpoint", f"The log's root hash when it had {receipt.size:,} entries", receipt.root),
            ("Signatures", joined([f"{actor} (key {key})" for actor, key in signers], _MOST_NAMED), ""),
            ("Attachment", "report.json", digest),
        ],
    )
    yield Part("remark", f"{_HOW_TO_CHECK} Hashes are SHA-256.")


def _policy_and_evidence(decisions: Sequence[Proved]) -> Iterator[tuple[str, str, str]]:
    """Yield rows of a name, its words, and its hash if it has one."""
    for version, decision in _versions(decisions).items():
        yield "Policy version", decision.policy_title, version
    approvals = dict.fromkeys(decision.receipt.approval for decision in decisions if decision.receipt.approval)
    for approval in approvals:
        yield "Approval", f"{signature(approval)}: “{approval.text}”", ""
    if not approvals:
        yield "Approval", "None before the decision", ""
    if times := dict.fromkeys(decision.report["as_of"] for decision in decisions if decision.report["as_of"]):
        yield "Decided as of", joined([moment(time) for time in times], _MOST_NAMED), ""
    if asked := [decision.number for decision in decisions if decision.receipt.asked and decision.receipt.standing]:
        yield "Partial run", f"Only questions that were asked were answered: {_numbered(asked)}", ""
    for name, file_digest in dict.fromkeys(tuple(file) for decision in decisions for file in decision.receipt.files):
        yield "Data file", name, file_digest
    for kind, records in records_in(decisions).items():
        prefix = "" if kind == THING else f"{kind}: "
        yield "Records disclosed", prefix + joined(list(records), _MOST_NAMED), ""
        if partial := [name for name, withheld in records.items() if withheld]:
            cells = joined([f"“{key}”" for key in sorted(frozenset().union(*records.values()))], _MOST_NAMED)
            which = "each of these" if len(partial) == len(records) else joined(partial, _MOST_NAMED)
            shown = f"Of {which}, only the cells that a proof reads are shown."
            yield "Cells withheld", f"{shown} Withheld from one or more, and not to be taken for blank: {cells}.", ""


def _batch(decisions: Sequence[Proved], verification: Json, digest: str) -> Iterator[DocumentSection]:
    """Yield the sections that open a batch report: the summary, the list of decisions and the particulars."""
    titles = list(dict.fromkeys(decision.policy_title for decision in _versions(decisions).values()))
    opening = [
        _masthead("Batch report", f"{joined(titles, 3)} · {len(decisions):,} decisions", verification),
        Part("heading", "Answers"),
        *_charts(decisions),
    ]
    if attention := list(_for_attention(decisions)):
        opening += [Part("heading", "For attention"), Part("sentences", attention)]
    selective = "The decisions are listed from the next page. They were chosen at export, and the log may hold others."
    yield DocumentSection([*opening, *_verification(verification), Part("remark", selective)])
    has_standing = any(map(notable_standing, decisions))
    rows = [_row(decision, has_standing) for decision in decisions]
    answers = ("Standing answer", "Overridden by") if has_standing else ("Answer",)
    listing = Part("rows", rows, [standing_answer(decision)[0] for decision in decisions])
    yield DocumentSection([listing], columns=("No.", "Question", *answers, "Main reason"))
    yield DocumentSection(list(_particulars(decisions, digest)))


def _one_for_each_case(decisions: Sequence[Proved]) -> list[Proved]:
    """Return the last of each case's decisions. In format 1 each decision counts."""
    by_latest = {(it.receipt.standing.decision if it.receipt.standing else it.number): it for it in decisions}
    return sorted(by_latest.values(), key=lambda decision: decision.number)


def _for_attention(decisions: Sequence[Proved]) -> Iterator[str]:
    """Yield the sentences on the cases that a reader should look at first."""
    cases = _one_for_each_case(decisions)
    standings = {it.number: it.receipt.standing for it in cases if it.receipt.standing}
    if not standings and (numbers := [decision.number for decision in decisions if decision.receipt.overrides]):
        yield f"Overridden by a person: {_numbered(numbers)}. The counts are of the policy's own answers."
    if numbers := [number for number, standing in standings.items() if standing.override]:
        yield f"Overridden by a person: {_numbered(numbers)}. The counts are of the standing answers."
    if numbers := [number for number, standing in standings.items() if standing.lapsed]:
        yield f"For a second look, since the policy's answer changed after an override: {_numbered(numbers)}."
    if numbers := [decision.number for decision in decisions if is_superseded(decision)]:
        yield f"Superseded by later decisions: {_numbered(numbers)}. Each case counts once, with its standing answer."
    for status in ("unknown", "conflict"):
        if numbers := [decision.number for decision in cases if standing_answer(decision)[0] == status]:
            yield f"{_LEGEND[status]}: {_numbered(numbers)}."


def _numbered(numbers: Sequence[int]) -> str:
    """Return the decisions' numbers in words. Of a long list, give the first few and say how many are left."""
    more = f" and {len(numbers) - _MOST_NUMBERED:,} more" if len(numbers) > _MOST_NUMBERED else ""
    return f"{inflected('decision', len(numbers))} {', '.join(number_ranges(numbers[:_MOST_NUMBERED]))}{more}"


def _versions(decisions: Sequence[Proved]) -> dict[str, Proved]:
    """Return one decision under each version of the policy, by the version's hash."""
    return {decision.report["policy"]["sha256"]: decision for decision in decisions}


def _charts(decisions: Sequence[Proved]) -> Iterator[Part]:
    """Yield a chart of the standing answers for each topic."""
    topics: dict[str, Counter[str]] = {}
    noun = "case" if any(map(is_superseded, decisions)) else "decision"
    for decision in _one_for_each_case(decisions):
        topic = decision.topic
        topic = topic if topic in topics or len(topics) < _MOST_CHARTS else "Other questions"
        topics.setdefault(topic, Counter())[standing_answer(decision)[0]] += 1
    for topic, counts in topics.items():
        total, statuses = counts.total(), [status for status in _LEGEND if counts[status]]
        legend = [(_LEGEND[status], f"{counts[status]:,}", _percentage(counts[status], total)) for status in statuses]
        thousandths = [(status, 1000 * counts[status] // total) for status in statuses]
        yield Part("chart", (topic, counted(total, noun), legend), thousandths)


def _percentage(count: int, total: int) -> str:
    """Return a rounded percentage. Some is never shown as 0%, nor nearly all as 100%."""
    whole = (200 * count + total) // (2 * total)
    if whole == 0:
        return "<1%"
    if whole == 100 and count < total:
        return ">99%"
    return f"{whole}%"


def _row(decision: Proved, has_standing: bool) -> tuple[str, ...]:
    """Return a decision's cells in a batch's list."""
    reason = " ".join(decision.report["reasons"][: 3 if decision.status == "conflict" else 1])
    if decision.receipt.standing is None and decision.receipt.overrides:
        override = decision.receipt.overrides[-1]
        reason = f"OVERRIDDEN to {override.answer} by {override.actor}: “{override.text}” The policy's reason: {reason}"
    answers = standing_cells(decision, reason) if has_standing else (decision.answer, reason)
    cells = str(decision.number), decision.report["question"], *answers
    return tuple(clipped(" ".join(cell.split()), _CELL_CHARACTERS) for cell in cells)
