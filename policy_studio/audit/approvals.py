"""What people add to a log besides runs: policy versions, approvals and overrides."""

from __future__ import annotations

from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.standing import Standings
from policy_studio.audit.versions import logged_copies
from policy_studio.audit.writer import Batch
from policy_studio.checker.batch.event_invariants import same_person
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.json_codec import Json, text_hash


def policy_event(log: Log, sha256: str) -> Json | None:
    """Return the event that logged the version with this hash, if there is one."""
    return next((event for event in log.events["policy"].values() if event["sha256"] == sha256), None)


def ensure_policy(log: Log, batch: Batch, text: str, name: str) -> None:
    """Log this version unless the log has it. Its author is whoever logs it first."""
    if policy_event(log, text_hash(text)) is None:
        batch.add_event("policy", {"sha256": text_hash(text), "name": name, "text": text})


def add_approval(log: Log, batch: Batch, sha256: str, meaning: str) -> None:
    """Log an approval of a version. It is refused if the version is not logged, or is the actor's own."""
    version = policy_event(log, sha256)
    if version is None:
        raise LogError(
            f"{log.path} does not hold this version of the policy ({sha256[:12]}). "
            "Its author must submit it before someone else can approve it."
        )
    for copy in logged_copies(log, version["text"]):
        if same_person(copy, {"actor": batch.actor.name, "key": batch.actor.key}):
            raise LogError(f"{copy['actor']} is the author of this version, so someone else must approve it.")
    batch.add_event("approval", {"policy": sha256, "meaning": meaning})


def add_override(log: Log, batch: Batch, entry: DecisionEntry, answer: str | list[str], reason: str) -> None:
    """Log a person's answer for the decision's case. It is refused unless it then stands."""
    standings = Standings(log)
    later = [other for other in standings.decisions_of_case(entry) if other.id > entry.id]
    if any(other.id in standings.cases.overrides for other in later):
        then_stands = standings.of(entry).answer
    elif later and later[-1].answer != entry.answer:
        then_stands = later[-1].answer
    else:
        then_stands = answer
    if then_stands != answer:
        raise LogError(f"Decision {entry.id} is superseded by decision {later[-1].id}. Override that one.")
    # After a lapse, the policy's own answer is how a person says that they have looked again and agree.
    result = standings.while_latest(entry)
    if answer == result.answer and not result.lapsed:
        raise LogError(
            f"The answer of decision {entry.id} already stands as {result.answer_text}. An override gives another."
        )
    batch.add_event("override", {"decision": entry.id, "answer": answer, "reason": reason})
