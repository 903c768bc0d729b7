"""Checking that a certificate is what a log recorded, from its receipt alone. The proof itself is checked apart.

There are three checks, and the last two are made only if the first passes:

1. *Included*: the receipt's entries are in the log that its checkpoint describes, and say what the certificate says.
2. *Signed*: each act among them is signed by the key that it names.
3. *Anchored*: that log continues a checkpoint that the auditor kept, so it was not rewritten since.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Final

from policy_studio.checker.kernel.errors import MALFORMED, Json, Rejected, require
from policy_studio.checker.receipts import merkle
from policy_studio.checker.receipts.cases import Cases
from policy_studio.checker.receipts.checkpoint import check_checkpoint, fingerprint
from policy_studio.checker.receipts.disclosure import Disclosure, read_hashes
from policy_studio.checker.receipts.evidence import canonical, require_same_evidence

RECEIPT_FORMAT: Final = "2"
NOT_ANCHORED: Final = (
    "Not anchored: without a checkpoint that you kept, a cut-off tail or a rewrite by a key's holder would not show."
)

_FAULTS: Final = (Rejected, *MALFORMED, OSError)  # A time that is out of range raises OSError.


@dataclass(frozen=True, slots=True)
class Signed:
    """Who did something that the log records, with which key, and when."""

    actor: str
    fingerprint: str
    time: str
    text: str = ""  # This is what an approval means, or the reason for an override.
    answer: str | list[str] = ""  # This is the answer that an override gives.
    decision: int = 0  # This is the id of the decision that it overrides.


@dataclass(frozen=True, slots=True)
class ProvedStanding:
    """The standing answer of a decision's case, as far as its receipt shows."""

    decision: int  # This is the id of the case's latest decision.
    time: str  # This is the time of that decision, and is empty if it was erased.
    same_version: bool  # It was made under the same version of the policy.
    answer: str | list[str] | None  # It is None if an erasure took it.
    override: Signed | None  # There is one if the answer is a person's.
    lapsed: Signed | None  # There is one if the policy's answer is no longer the one that was overridden.


@dataclass(frozen=True, slots=True)
class ReceiptVerdict:
    """Which of the three checks a receipt passes, and what its entries say."""

    problems: tuple[str, ...] = ()
    included: bool = False
    signed: bool = False
    anchored: bool = False
    anchoring: str = NOT_ANCHORED
    # The rest is what the proved entries say.
    decision: int | None = None
    log: str = ""
    size: int = 0
    root: str = ""
    recorded: Signed | None = None
    asked: bool = False  # Its run answered questions, and not every outcome.
    typed: bool = False  # Its run used a fact that a person typed.
    approval: Signed | None = None
    overrides: tuple[Signed, ...] = ()
    files: tuple[tuple[str, str], ...] = ()  # Each name comes with its file's hash.
    signers: tuple[tuple[str, str], ...] = ()  # Each name comes with its key's fingerprint.
    standing: ProvedStanding | None = None  # A receipt of format 1 does not show it.

    @property
    def valid(self) -> bool:
        return not self.problems


def check_receipt(certificate: Json, receipt: Json, checkpoint: Json | None = None) -> ReceiptVerdict:
    """Return what the receipt shows of the certificate. `checkpoint` is one that the auditor kept."""
    try:
        version = receipt["receipt"]
        unknown = f"its format is {version!r} and this version reads formats up to {RECEIPT_FORMAT!r}"
        require(version in ("1", RECEIPT_FORMAT), unknown)
        disclosure = Disclosure(receipt)
        _require_same_decision(certificate, disclosure)
        _require_acts_on_decision(disclosure)
        require_same_evidence(certificate["evidence"], disclosure)
        included = _describe(disclosure)
    except _FAULTS as error:
        return _with_problem(ReceiptVerdict(), "The receipt", error)
    signed = _attempt(included, "The receipt's signatures", lambda: _check_signatures(included, receipt, disclosure))
    if checkpoint is None:
        return signed
    unanchored = replace(signed, anchoring="Not anchored: the receipt does not agree with your checkpoint.")
    return _attempt(unanchored, "Your checkpoint", lambda: _check_anchor(signed, receipt, disclosure, checkpoint))


def _attempt(so_far: ReceiptVerdict, place: str, check: Callable[[], ReceiptVerdict]) -> ReceiptVerdict:
    """Return the check's verdict or, if it fails, the verdict so far with its problem."""
    try:
        return check()
    except _FAULTS as error:
        return _with_problem(so_far, place, error)


def _with_problem(verdict: ReceiptVerdict, place: str, error: Exception) -> ReceiptVerdict:
    if isinstance(error, Rejected):
        problem = f"{place}: {str(error).removesuffix('.')}."
    else:
        problem = f"{place}: something is missing or malformed ({type(error).__name__}: {str(error)[:200]})."
    return replace(verdict, problems=(*verdict.problems, problem))


# 1. Included


def _require_same_decision(certificate: Json, disclosure: Disclosure) -> None:
    """Require that the certificate has the question, the answer, the policy and the setting that were logged."""
    decision, run = disclosure.decision.entry, disclosure.run.details
    require(decision.run == disclosure.run.position, "the decision belongs to another run")
    policy, evidence = certificate["policy"], certificate["evidence"]
    pairs = {
        "question": (certificate["question"], decision.question),
        "answer": (certificate["answer"], decision.answer),
        "policy": (sha256(policy["text"].encode()).hexdigest(), run["policy"]),
        "time zone offsets": (policy["offsets"], run["offsets"]),
        "as-of time": (certificate["as_of"], run["as_of"]),
        "format": (certificate["format"], run["format"]),
        "kinds that were given": (evidence["given"], run["given"]),
        "kinds that were complete": (evidence["complete"], run["complete"]),
    }
    for name, (shown, logged) in pairs.items():
        require(canonical(shown) == canonical(logged), f"the certificate and the log differ on the {name}")


def _require_acts_on_decision(disclosure: Disclosure) -> None:
    """Require that the approval is of this policy and came before the run, and that overrides are of this decision."""
    approvals, overrides = disclosure.own.events["approval"], disclosure.own.events["override"]
    require(len(approvals) <= 1, "it holds more than one approval")
    for approval in approvals:
        require(approval.details["policy"] == disclosure.run.details["policy"], "the approval is of another policy")
        require(approval.position < disclosure.run.position, "the approval came after the run")
    positions = [override.position for override in overrides]
    require(positions == sorted(set(positions)), "its overrides are out of order")
    for override in overrides:
        require(override.details["decision"] == disclosure.decision.entry.id, "an override is of another decision")


def _describe(disclosure: Disclosure) -> ReceiptVerdict:
    """Return the verdict on a receipt whose entries are included, with what they say."""
    decision, run, events = disclosure.decision.entry, disclosure.run.details, disclosure.own.events
    approvals = [_signed(approval, approval["meaning"]) for _, approval in events["approval"]]
    return ReceiptVerdict(
        included=True,
        standing=_standing(disclosure) if disclosure.shows_case else None,
        decision=decision.id,
        log=disclosure.checkpoint["log"],
        size=disclosure.checkpoint["size"],
        root=disclosure.checkpoint["root"],
        recorded=replace(_signed(run), time=decision.time),
        asked=not decision.outcome,
        typed=bool(run.get("typed")),
        approval=approvals[0] if approvals else None,
        overrides=tuple(_override(override.details) for override in events["override"]),
        files=tuple((name, digest) for name, digest in run["files"]),
    )


def _signed(event: Json, text: str = "") -> Signed:
    return Signed(event["actor"], fingerprint(event["key"]), event["time"], text)


def _override(event: Json) -> Signed:
    return replace(_signed(event, event["reason"]), answer=event["answer"], decision=event["decision"])


def _standing(disclosure: Disclosure) -> ProvedStanding:
    """Confirm that the further decisions are of the same case, and return what stands for it."""
    runs, overrides = disclosure.events["run"], disclosure.events["override"]
    cases, own = Cases(disclosure.events), disclosure.decision.entry
    by_id = {own.id: own}
    for _, other in disclosure.of_case.decisions:
        require(other.run in runs, f"it lacks the run of decision {other.id}")
        require(cases.case_of(other) == cases.case_of(own), f"decision {other.id} is not shown to be of the same case")
        by_id[other.id] = other
    require(cases.overrides.keys() <= by_id.keys(), "an override is of another case")
    ruling = cases.ruling([by_id[number] for number in sorted(by_id)])
    latest = by_id.get(ruling.decision)
    return ProvedStanding(
        decision=ruling.decision,
        time=latest.time if latest else "",
        same_version=latest is not None and runs[latest.run]["policy"] == runs[own.run]["policy"],
        answer=ruling.answer,
        override=_override(overrides[ruling.override]) if ruling.override else None,
        lapsed=_override(overrides[ruling.lapsed]) if ruling.lapsed else None,
    )


# 2. Signed


def _check_signatures(verdict: ReceiptVerdict, receipt: Json, disclosure: Disclosure) -> ReceiptVerdict:
    """Require that each act is signed by the key that it names, in the checkpoint that ended its transaction."""
    head = disclosure.checkpoint
    checkpoints = [*(item["checkpoint"] for item in receipt["signatures"]), head]
    for checkpoint in checkpoints:
        check_checkpoint(checkpoint)
    for item in receipt["signatures"]:
        require(_continues(head, item["checkpoint"], item["consistency"]), "a checkpoint is not of the same log")
    # A decision is the act of whoever started its run.
    events, decisions = disclosure.events, [disclosure.decision, *disclosure.of_case.decisions]
    acts = [(decision.position, events["run"][decision.entry.run]) for decision in decisions]
    acts += [*disclosure.own.events["approval"], *events["override"].items(), *events["erasure"].items()]
    for position, act in acts:
        signers = [(it["actor"], it["key"]) for it in checkpoints if it["previous"] <= position < it["size"]]
        require((act["actor"], act["key"]) in signers, f"entry {position} is not signed by {act['actor']}")
    everyone = dict.fromkeys((checkpoint["actor"], fingerprint(checkpoint["key"])) for checkpoint in checkpoints)
    return replace(verdict, signed=True, signers=tuple(everyone))


def _continues(head: Json, older: Json, proof: Json) -> bool:
    """Return True if the proof shows that the log of one checkpoint is that of an older one, with entries added."""
    if head["log"] != older["log"]:
        return False
    root, old_root = read_hashes([head["root"], older["root"]])
    return merkle.extends(root, head["size"], old_root, older["size"], read_hashes(proof))


# 3. Anchored


def _check_anchor(verdict: ReceiptVerdict, receipt: Json, disclosure: Disclosure, kept: Json) -> ReceiptVerdict:
    """Require that the receipt's log does not contradict the kept checkpoint. Say whether that covers the decision."""
    check_checkpoint(kept)
    head = disclosure.checkpoint
    require(kept["log"] == head["log"], "it is of another log")
    proofs = {item["checkpoint"]["size"]: item["consistency"] for item in receipt["signatures"]}
    if "anchor" in receipt:
        proofs[receipt["anchor"]["size"]] = receipt["anchor"]["consistency"]
    proofs[head["size"]] = []
    if kept["size"] not in proofs:
        reason = "the receipt has no proof that links it to your checkpoint. Export it again with that checkpoint."
        return replace(verdict, anchoring=f"Not anchored: {reason}")
    require(_continues(head, kept, proofs[kept["size"]]), "the receipt's log does not continue it, so it was rewritten")
    if disclosure.decision.position >= kept["size"]:
        return replace(verdict, anchoring="Not anchored: the decision was recorded after your checkpoint.")
    has_later_override = any(position >= kept["size"] for position in disclosure.events["override"])
    caveat = ", but not a later override" if has_later_override else ""
    anchoring = f"Anchored: your checkpoint of {kept['time']} covers the decision{caveat}."
    return replace(verdict, anchored=True, anchoring=anchoring)
