"""Checking that a certificate is what a log recorded, from its receipt alone. The proof itself is checked apart."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import MALFORMED, Json, Rejected, require
from policy_studio.checker.receipts import merkle
from policy_studio.checker.receipts.cases import Cases
from policy_studio.checker.receipts.checkpoint import check_checkpoint, fingerprint
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges, unpacked_record

RECEIPT_FORMAT: Final = "2"
NOT_ANCHORED: Final = (
    "Not anchored: without a checkpoint that you kept, a cut-off tail or a rewrite by a key's holder would not show."
)
_KINDS: Final = ("decision", "run", "approval", "override", "record", "selection")
_KINDS_OF_CASE: Final = ("decision", "run", "run end", "policy", "override", "erasure")


@dataclass(frozen=True, slots=True)
class Signed:
    actor: str
    fingerprint: str
    time: str
    text: str = ""  # what an approval means, or the reason for an override
    answer: str | list[str] = ""  # of an override
    decision: int = 0  # the id of the one that it overrides


@dataclass(frozen=True, slots=True)
class ProvedStanding:
    """The standing answer of a decision's case, as far as its receipt shows."""

    decision: int  # the id of the case's latest decision
    time: str  # of that decision; empty if it was erased
    same_version: bool  # whether it was made under the same version of the policy
    answer: str | list[str] | None  # None if an erasure took it
    override: Signed | None  # if the answer is a person's
    lapsed: Signed | None  # if the policy's answer is no longer the one that was overridden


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
    asked: bool = False  # its run answered questions, and not every outcome
    typed: bool = False  # its run used a fact that a person typed
    approval: Signed | None = None
    overrides: tuple[Signed, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    signers: tuple[tuple[str, str], ...] = ()  # each name with its key's fingerprint
    standing: ProvedStanding | None = None  # a format-1 receipt does not show it

    @property
    def valid(self) -> bool:
        return not self.problems


class _Entry(NamedTuple):
    position: int
    data: Json


_Entries: TypeAlias = dict[str, list[_Entry]]  # by kind


def check_receipt(certificate: Json, receipt: Json, checkpoint: Json | None = None) -> ReceiptVerdict:
    """`checkpoint` is one that the auditor kept."""
    verdict = ReceiptVerdict()
    entries, of_case = defaultdict[str, list[_Entry]](list), defaultdict[str, list[_Entry]](list)

    def inclusion() -> ReceiptVerdict:
        version = receipt["receipt"]
        unknown = f"its format is {version!r} and this version reads formats up to {RECEIPT_FORMAT!r}"
        require(version in ("1", RECEIPT_FORMAT), unknown)
        for written in receipt["entries"]:
            entry = _proved(written, receipt["checkpoint"], _KINDS)
            entries[entry.data[0]].append(entry)
        further = receipt["case"] if version != "1" else []
        require(isinstance(further, list), "the entries of its case are not a list")
        for written in further:
            entry = _proved(written, receipt["checkpoint"], _KINDS_OF_CASE)
            of_case[entry.data[0]].append(entry)
        _confirm_decision(certificate, entries)
        _confirm_evidence(certificate["evidence"], entries)
        standing = _standing(entries, of_case) if version != "1" else None
        return replace(_described(receipt["checkpoint"], entries), standing=standing)

    verdict = _attempt(verdict, "The receipt", inclusion)
    if verdict.included:
        verdict = _attempt(verdict, "The receipt's signatures", lambda: _signatures(verdict, receipt, entries, of_case))
    if verdict.included and checkpoint is not None:
        verdict = replace(verdict, anchoring="Not anchored: the receipt does not agree with your checkpoint.")
        verdict = _attempt(verdict, "Your checkpoint", lambda: _anchor(verdict, receipt, entries, of_case, checkpoint))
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


def _proved(written: Json, head: Json, kinds: tuple[str, ...]) -> _Entry:
    position, salt, payload = written["position"], bytes.fromhex(written["salt"]), written["payload"].encode()
    require(type(position) is int and len(salt) == 16, "an entry's position or salt is malformed")
    leaf, root = merkle.leaf_hash(salt, payload), bytes.fromhex(head["root"])
    included = merkle.includes(root, head["size"], position, leaf, _hashes(written["path"]))
    require(included, f"entry {position} is not in the log that the checkpoint describes")
    data = load_json(payload)
    require(data[0] in kinds, f"entry {position} is of no kind that a receipt holds")
    return _Entry(position, data)


def _exactly(data: Json) -> str:
    """Python takes True for 1, and a certificate must not."""
    return json.dumps(data, sort_keys=True)


def _confirm_decision(certificate: Json, entries: _Entries) -> None:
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


def _confirm_evidence(evidence: Json, entries: _Entries) -> None:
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


def _signed(event: Json, text: str = "") -> Signed:
    return Signed(event["actor"], fingerprint(event["key"]), event["time"], text)


def _override(event: Json) -> Signed:
    return replace(_signed(event, event["reason"]), answer=event["answer"], decision=event["decision"])


def _events(entries: _Entries, of_case: _Entries) -> dict[str, dict[int, Json]]:
    kinds = (kind for kind in _KINDS_OF_CASE if kind != "decision")
    return {kind: {position: data[1] for position, data in (*entries[kind], *of_case[kind])} for kind in kinds}


def _standing(entries: _Entries, of_case: _Entries) -> ProvedStanding:
    """Confirm that the further decisions are of the same case, and work out what stands for it."""
    events = _events(entries, of_case)
    own, *others = (DecisionEntry(*data[1:]) for _, data in (*entries["decision"], *of_case["decision"]))
    cases, by_id = Cases(events), {decision.id: decision for decision in (own, *others)}
    for other in others:
        require(other.run in events["run"], f"it lacks the run of decision {other.id}")
        require(cases.case_of(other) == cases.case_of(own), f"decision {other.id} is not shown to be of the same case")
    require(cases.overrides.keys() <= by_id.keys(), "an override is of another case")
    ruling = cases.ruling([by_id[number] for number in sorted(by_id)])
    override, lapsed = (_override(events["override"][at]) if at else None for at in (ruling.override, ruling.lapsed))
    latest = by_id.get(ruling.decision)
    same_version = latest is not None and events["run"][latest.run]["policy"] == events["run"][own.run]["policy"]
    return ProvedStanding(ruling.decision, latest.time if latest else "", same_version, ruling.answer, override, lapsed)


def _described(head: Json, entries: _Entries) -> ReceiptVerdict:
    decision, run = DecisionEntry(*entries["decision"][0].data[1:]), entries["run"][0].data[1]
    return ReceiptVerdict(
        included=True,
        decision=decision.id,
        log=head["log"],
        size=head["size"],
        root=head["root"],
        recorded=replace(_signed(run), time=decision.time),
        asked=not decision.outcome,
        typed=bool(run.get("typed")),
        approval=next((_signed(event, event["meaning"]) for _, (_, event) in entries["approval"]), None),
        overrides=tuple(_override(event) for _, (_, event) in entries["override"]),
        files=tuple((name, digest) for name, digest in run["files"]),
    )


def _extends(head: Json, older: Json, proof: Json) -> bool:
    root, old_root = _hashes([head["root"], older["root"]])
    return head["log"] == older["log"] and merkle.extends(root, head["size"], old_root, older["size"], _hashes(proof))


def _signatures(verdict: ReceiptVerdict, receipt: Json, entries: _Entries, of_case: _Entries) -> ReceiptVerdict:
    """Each act is signed by the key that it names, in the checkpoint that ended its transaction."""
    head, earlier = receipt["checkpoint"], [item["checkpoint"] for item in receipt["signatures"]]
    for checkpoint in (*earlier, head):
        check_checkpoint(checkpoint)
    for item in receipt["signatures"]:
        require(_extends(head, item["checkpoint"], item["consistency"]), "a checkpoint is not of the same log")
    events, decisions = _events(entries, of_case), (*entries["decision"], *of_case["decision"])
    acts = [(position, events["run"][DecisionEntry(*data[1:]).run]) for position, data in decisions]
    acts += [(position, data[1]) for position, data in entries["approval"]]
    acts += [*events["override"].items(), *events["erasure"].items()]
    for position, event in acts:
        signers = [(c["actor"], c["key"]) for c in (*earlier, head) if c["previous"] <= position < c["size"]]
        require((event["actor"], event["key"]) in signers, f"entry {position} is not signed by {event['actor']}")
    everyone = dict.fromkeys((checkpoint["actor"], fingerprint(checkpoint["key"])) for checkpoint in (*earlier, head))
    return replace(verdict, signed=True, signers=tuple(everyone))


def _anchor(verdict: ReceiptVerdict, receipt: Json, entries: _Entries, of_case: _Entries, kept: Json) -> ReceiptVerdict:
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
    later = any(entry.position >= kept["size"] for entry in (*entries["override"], *of_case["override"]))
    covered = f"Anchored: your checkpoint of {kept['time']} covers the decision{', but not a later override' * later}."
    return replace(verdict, anchored=True, anchoring=covered)
