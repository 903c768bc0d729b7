"""Word a report's `verification`: what was checked, and what that shows.

These words are part of the format, as `block.py` explains.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from policy_studio.checker.receipts.receipt import Signed
from policy_studio.logic.json_codec import Json
from policy_studio.reports.document import text_digest
from policy_studio.reports.phrases import Proved, clipped, counted, inflected, joined, number_ranges
from policy_studio.reports.verdict import Check

SCOPE: Final = (
    "A proof shows that the answer follows from the policy and the facts that were given. It does not show that "
    "those facts are true, or that the policy matches the law.",
    "The checker shares no code with the reasoner. The parser that reads the policy's English and the reader of "
    "spreadsheets are trusted. A signer's name is only a claim: compare the key's fingerprint with one that you know.",
)
OTHER_RECORDS: Final = (
    "A total, or a statement about other records, rests on a selection, which lists the records that take part. The "
    "receipt ties each selection to the log, and “policy-studio verify” on the log confirms that it left nobody out. "
    "Other records show only the cells that the proof reads. Their other cells are withheld, which does not mean blank."
)


def attestation(decisions: Sequence[Proved], program: str, replayed: bool | None, proof_digest: str | None) -> Json:
    """Return a report's `verification`.

    The last three arguments are the exporter's word, and the rest follows from the decisions.
    """
    on_demand = [decision.number for decision in decisions if not decision.has_stored_proof]
    proof = proof_check(len(decisions), sum(decision.steps for decision in decisions))
    checks = [
        *_confirmed_checks(len(decisions), on_demand),
        _built_check(proof, len(decisions), on_demand) if on_demand else proof,
        # Building a proof from the log is deciding again, so only a stored proof has a replay of its own.
        *([_replay_check(len(decisions), replayed)] if len(on_demand) < len(decisions) else []),
        log_check(decisions),
        signer_check(decisions),
        approval_check(decisions),
        *typed_checks(decisions),
    ]
    return {
        "valid": True,
        "program": program,
        "replayed": replayed,
        "checks": [check.as_json() for check in checks],
        "scope": [SCOPE[0], OTHER_RECORDS, SCOPE[1]] if on_demand else list(SCOPE),
        "reasons_sha256": text_digest("".join(text for decision in decisions for text in decision.report["reasons"])),
        "proof_text_sha256": proof_digest,
    }


def moment(time: str) -> str:
    """Return a time of the log as a report prints it."""
    return time.replace("T", " ").replace("Z", " UTC")


def signature(signed: Signed) -> str:
    """Return who signed, with which key and when."""
    return f"{signed.actor} (key {signed.fingerprint}) on {moment(signed.time)}"


def proof_check(decisions: int, steps: int) -> Check:
    proofs = "the proof" if decisions == 1 else f"all {decisions:,} proofs"
    accepted = f"An independent checker accepted {proofs} ({counted(steps, 'step')})"
    return Check("Proof", True, f"{accepted}, and the rules are those of the policy's text.")


def _confirmed_checks(decisions: int, on_demand: Sequence[int]) -> list[Check]:
    if not on_demand:
        return []
    answer = _those("answer", decisions, on_demand)
    return [
        Check("Answer", True, f"The independent checker confirmed {answer}, in its own code, before it was logged.")
    ]


def _built_check(proof: Check, decisions: int, on_demand: Sequence[int]) -> Check:
    built = _those("step-by-step proof", decisions, on_demand)
    when = f"{built[0].upper()}{built[1:]} was built from the log and checked when this report was made."
    return Check(proof.name, True, f"{when} {proof.text}")


def _those(noun: str, decisions: int, numbers: Sequence[int]) -> str:
    """Return “the answer”, “every answer”, or for only some of the decisions “every answer in decisions 3, 9”."""
    words = f"{'the' if len(numbers) == 1 else 'every'} {noun}"
    if len(numbers) == decisions:
        return words
    return f"{words} in {inflected('decision', len(numbers))} {joined(number_ranges(numbers), 10)}"


def _replay_check(decisions: int, replayed: bool | None) -> Check:
    if replayed is None:
        return Check("Replay", None, "Not done at export, since a far larger run would have had to be decided again.")
    if not replayed:
        return Check("Replay", False, "At export, deciding again from the log did not agree with what was recorded.")
    answers = inflected("answer", decisions)
    return Check("Replay", True, f"At export, deciding again from the log gave the same {answers}.")


def log_check(decisions: Sequence[Proved]) -> Check:
    one = (
        f"Its receipt proves that decision {decisions[0].number}, with the evidence that it uses, is in the audit log."
    )
    many = "Receipts prove that each decision, with the evidence that it uses, is in the audit log."
    return Check("In the log", True, one if len(decisions) == 1 else many)


def signer_check(decisions: Sequence[Proved]) -> Check:
    recorded = [decision.receipt.recorded for decision in decisions if decision.receipt.recorded]
    if len(recorded) == 1:
        return Check("Signed", True, f"Recorded by {signature(recorded[0])}.")
    signers = list(dict.fromkeys(f"{signed.actor} (key {signed.fingerprint})" for signed in recorded))
    first, last = min(signed.time for signed in recorded), max(signed.time for signed in recorded)
    when = f"on {moment(first)}" if first == last else f"from {moment(first)} to {moment(last)}"
    return Check("Signed", True, f"Recorded by {joined(signers, 10)} {when}.")


def approval_check(decisions: Sequence[Proved]) -> Check:
    approvals = [decision.receipt.approval for decision in decisions if decision.receipt.approval]
    if len(approvals) < len(decisions):
        lacking = len(decisions) - len(approvals)
        if approvals:
            which = f"{lacking:,} of these decisions"
        else:
            which = "these decisions" if lacking > 1 else "the decision"
        return Check("Approval", None, f"No approval of the policy version came before {which}.")
    said = list(dict.fromkeys(f"{signature(signed)}: “{clipped(signed.text, 300)}”" for signed in approvals))
    return Check("Approval", True, f"The policy version was approved beforehand by {joined(said, 5)}.")


def typed_checks(decisions: Sequence[Proved]) -> list[Check]:
    """Return a warning if any of the decisions' runs used a typed fact. No run of format 1 says that it did."""
    numbers = [decision.number for decision in decisions if decision.receipt.typed]
    if not numbers:
        return []
    which = f"{inflected('decision', len(numbers))} {joined(number_ranges(numbers), 10)}"
    used = f"The run of {which} used a fact that a person typed and that is in no file."
    effect = "Such a fact can keep a record out of a total, and so out of this report. The log lists each one."
    return [Check("Typed facts", None, f"{used} {effect}")]
