"""Checking that a certificate is what a log recorded, from its receipt alone. The proof itself is checked apart."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Final, NamedTuple

from policy_studio.checker import merkle
from policy_studio.checker.certificate import load_json
from policy_studio.checker.checkpoint import check_checkpoint, fingerprint
from policy_studio.checker.entries import DecisionEntry, in_ranges, unpacked_record
from policy_studio.checker.rejection import MALFORMED, Json, Rejected, require

RECEIPT_FORMAT: Final = "1"
NOT_ANCHORED: Final = (
    "Not anchored: without a checkpoint that you kept, a cut-off tail or a rewrite by a key's holder would not show."
)
_KINDS: Final = ("decision", "run", "approval", "override", "record", "selection")


@dataclass(frozen=True, slots=True)
class Signed:
    actor: str
    fingerprint: str
    time: str
    text: str = ""  # what an approval means, or the reason for an override
    answer: str = ""  # of an override


@dataclass(frozen=True, slots=True)
class ReceiptVerdict:
    problems: tuple[str, ...] = ()
    included: bool = False
    signed: bool = False
    anchored: bool = False
    anchoring: str = NOT_ANCHORED
    # What the proved entries say:
    decision: int | None = None
    log: str = ""
    size: int = 0
    root: str = ""
    recorded: Signed | None = None
    approval: Signed | None = None
    overrides: tuple[Signed, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    signers: tuple[tuple[str, str], ...] = ()  # each name with its key's fingerprint

    @property
    def valid(self) -> bool:
        return not self.problems


class _Entry(NamedTuple):
    position: int
    data: Json


def check_receipt(certificate: Json, receipt: Json, checkpoint: Json | None = None) -> ReceiptVerdict:
    """`checkpoint` is one that the auditor kept."""
    verdict, entries = ReceiptVerdict(), defaultdict[str, list[_Entry]](list)

    def inclusion() -> ReceiptVerdict:
        version = receipt["receipt"]
        require(version == RECEIPT_FORMAT, f"its format is {version!r} and this version reads {RECEIPT_FORMAT!r}")
        for written in receipt["entries"]:
            entry = _proved(written, receipt["checkpoint"])
            entries[entry.data[0]].append(entry)
        _confirm_decision(certificate, entries)
        _confirm_evidence(certificate["evidence"], entries)
        return _described(receipt["checkpoint"], entries)

    verdict = _attempt(verdict, "The receipt", inclusion)
    if verdict.included:
        verdict = _attempt(verdict, "The receipt's signatures", lambda: _signatures(verdict, receipt, entries))
    if verdict.included and checkpoint is not None:
        verdict = replace(verdict, anchoring="Not anchored: the receipt does not agree with your checkpoint.")
        verdict = _attempt(verdict, "Your checkpoint", lambda: _anchor(verdict, receipt, entries, checkpoint))
    return verdict


def _attempt(so_far: ReceiptVerdict, place: str, check: Callable[[], ReceiptVerdict]) -> ReceiptVerdict:
    try:
        return check()
    except Rejected as rejection:
        problem = f"{place}: {str(rejection).removesuffix('.')}."
    except (*MALFORMED, OSError) as error:
        problem = f"{place}: something is missing or malformed ({type(error).__name__}: {str(error)[:200]})."
    return replace(so_far, problems=(*so_far.problems, problem))


def _hashes(written: Json) -> list[bytes]:
    hashes = [bytes.fromhex(item) for item in written]
    require(all(len(item) == 32 for item in hashes), "a hash is not 32 bytes long")
    return hashes


def _proved(written: Json, head: Json) -> _Entry:
    position, salt, payload = written["position"], bytes.fromhex(written["salt"]), written["payload"].encode()
    require(type(position) is int and len(salt) == 16, "an entry's position or salt is malformed")
    leaf, root = merkle.leaf_hash(salt, payload), bytes.fromhex(head["root"])
    included = merkle.includes(root, head["size"], position, leaf, _hashes(written["path"]))
    require(included, f"entry {position} is not in the log that the checkpoint describes")
    data = load_json(payload)
    require(data[0] in _KINDS, f"entry {position} is of no kind that a receipt holds")
    return _Entry(position, data)


def _exactly(data: Json) -> str:
    """Python takes True for 1, and a certificate must not."""
    return json.dumps(data, sort_keys=True)


def _confirm_decision(certificate: Json, entries: dict[str, list[_Entry]]) -> None:
    require(len(entries["decision"]) == len(entries["run"]) == 1, "it must hold one decision and one run")
    decision = DecisionEntry(*entries["decision"][0].data[1:])
    start, (_, run) = entries["run"][0]
    require(decision.run == start, "the decision belongs to another run")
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
        require(_exactly(shown) == _exactly(logged), f"the certificate and the log differ on the {name}")
    require(len(entries["approval"]) <= 1, "it holds more than one approval")
    for position, (_, approval) in entries["approval"]:
        require(approval["policy"] == run["policy"], "the approval is of another policy")
        require(position < start, "the approval came after the run")
    positions = [entry.position for entry in entries["override"]]
    require(positions == sorted(set(positions)), "its overrides are out of order")
    for _, (_, override) in entries["override"]:
        require(override["decision"] == decision.id, "an override is of another decision")


def _confirm_evidence(evidence: Json, entries: dict[str, list[_Entry]]) -> None:
    start, (_, run) = entries["run"][0]
    for position, _ in entries["record"]:
        require(in_ranges(position, run["records"]), f"entry {position} is a record of another run")
    for position, data in entries["selection"]:
        require(data[1] == start, f"entry {position} is a selection of another run")
    logged = {
        "records": [unpacked_record(data, run) for _, data in entries["record"]],
        "selections": [data[2] for _, data in entries["selection"]],
    }
    for part, items in logged.items():
        shown, proved = ({_exactly(item): item for item in side} for side in (evidence[part], items))
        for key, item in shown.items():
            require(key in proved, f"the certificate's {_name(item)} is not the one that was logged")
        for key, item in proved.items():
            require(key in shown, f"the certificate leaves out the {_name(item)} that was logged")


def _name(item: Json) -> str:
    return f"record of {item['name']}" if "name" in item else f"selection of {item['kind']} records"


def _signed(event: Json, text: str = "", answer: str = "") -> Signed:
    return Signed(event["actor"], fingerprint(event["key"]), event["time"], text, answer)


def _described(head: Json, entries: dict[str, list[_Entry]]) -> ReceiptVerdict:
    decision, run = DecisionEntry(*entries["decision"][0].data[1:]), entries["run"][0].data[1]
    return ReceiptVerdict(
        included=True,
        decision=decision.id,
        log=head["log"],
        size=head["size"],
        root=head["root"],
        recorded=replace(_signed(run), time=decision.time),
        approval=next((_signed(event, event["meaning"]) for _, (_, event) in entries["approval"]), None),
        overrides=tuple(_signed(event, event["reason"], event["answer"]) for _, (_, event) in entries["override"]),
        files=tuple((name, digest) for name, digest in run["files"]),
    )


def _extends(head: Json, older: Json, proof: Json) -> bool:
    root, old_root = _hashes([head["root"], older["root"]])
    return head["log"] == older["log"] and merkle.extends(root, head["size"], old_root, older["size"], _hashes(proof))


def _signatures(verdict: ReceiptVerdict, receipt: Json, entries: dict[str, list[_Entry]]) -> ReceiptVerdict:
    """Each act is signed by the key that it names, in the checkpoint that ended its transaction."""
    head, earlier = receipt["checkpoint"], [item["checkpoint"] for item in receipt["signatures"]]
    for checkpoint in (*earlier, head):
        check_checkpoint(checkpoint)
    for item in receipt["signatures"]:
        require(_extends(head, item["checkpoint"], item["consistency"]), "a checkpoint is not of the same log")
    acts = [(entries["decision"][0].position, entries["run"][0].data[1])]
    acts += [(position, data[1]) for kind in ("approval", "override") for position, data in entries[kind]]
    for position, event in acts:
        signers = [(c["actor"], c["key"]) for c in (*earlier, head) if c["previous"] <= position < c["size"]]
        require((event["actor"], event["key"]) in signers, f"entry {position} is not signed by {event['actor']}")
    everyone = dict.fromkeys((checkpoint["actor"], fingerprint(checkpoint["key"])) for checkpoint in (*earlier, head))
    return replace(verdict, signed=True, signers=tuple(everyone))


def _anchor(verdict: ReceiptVerdict, receipt: Json, entries: dict[str, list[_Entry]], kept: Json) -> ReceiptVerdict:
    check_checkpoint(kept)
    head = receipt["checkpoint"]
    require(kept["log"] == head["log"], "it is of another log")
    proofs = {item["checkpoint"]["size"]: item["consistency"] for item in receipt["signatures"]}
    if "anchor" in receipt:
        proofs[receipt["anchor"]["size"]] = receipt["anchor"]["consistency"]
    proofs[head["size"]] = []
    if kept["size"] not in proofs:
        reason = "the receipt has no proof that links it to your checkpoint. Export it again with that checkpoint."
        return replace(verdict, anchoring=f"Not anchored: {reason}")
    require(_extends(head, kept, proofs[kept["size"]]), "the receipt's log does not continue it, so it was rewritten")
    if entries["decision"][0].position >= kept["size"]:
        return replace(verdict, anchoring="Not anchored: the decision was recorded after your checkpoint.")
    later = any(entry.position >= kept["size"] for entry in entries["override"])
    covered = f"Anchored: your checkpoint of {kept['time']} covers the decision{', but not a later override' * later}."
    return replace(verdict, anchored=True, anchoring=covered)
