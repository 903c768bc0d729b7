"""What people add to a log besides runs: policy versions, approvals and overrides."""

from __future__ import annotations

from typing import Final

from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.stored_runs import StoredRuns
from policy_studio.audit.writer import Batch
from policy_studio.logic.encoding import Json, text_hash
from policy_studio.logic.rules import Whether

_YES_OR_NO: Final = {"yes": "True", "no": "False"} | {
    word.lower(): word for word in ("True", "False", "Unknown", "Conflict")
}


def policy_event(log: Log, sha256: str) -> Json | None:
    return next((event for event in log.events["policy"].values() if event["sha256"] == sha256), None)


def same_person(one: Json, other: Json) -> bool:
    return bool(one["key"] == other["key"] or one["actor"].casefold() == other["actor"].casefold())


def ensure_policy(log: Log, batch: Batch, text: str, name: str) -> None:
    """A version is stored once. Its author is whoever logs it first."""
    if policy_event(log, text_hash(text)) is None:
        batch.add_event("policy", {"sha256": text_hash(text), "name": name, "text": text})


def add_approval(log: Log, batch: Batch, sha256: str, meaning: str) -> None:
    version = policy_event(log, sha256)
    if version is None:
        raise LogError(
            f"{log.path} does not hold this version of the policy ({sha256[:12]}). "
            "Its author must submit it before someone else can approve it."
        )
    if same_person(version, {"actor": batch.actor.name, "key": batch.actor.key}):
        raise LogError(f"{version['actor']} is the author of this version, so someone else must approve it.")
    batch.add_event("approval", {"policy": sha256, "meaning": meaning})


def add_override(log: Log, batch: Batch, decision: int, answer: str, reason: str) -> None:
    entry = log.live_decision(decision).as_decision
    standing = entry.answer
    if isinstance(StoredRuns(log).policy(entry.run)[0].question(entry.question).query, Whether):
        if answer.casefold() not in _YES_OR_NO:
            raise LogError(f"“{entry.question}” takes True, False or Unknown, and not “{answer}”.")
        answer = _YES_OR_NO[answer.casefold()]
    for event in log.events["override"].values():
        standing = event["answer"] if event["decision"] == decision else standing
    if answer == standing:
        raise LogError(f"The answer of decision {decision} already stands as {answer}. An override gives another.")
    batch.add_event("override", {"decision": decision, "answer": answer, "reason": reason})
