"""Going on after a key or the end of a log was lost. Each step is signed into the log, where `verify` notes it."""

from __future__ import annotations

from pathlib import Path

from policy_studio.audit.checks.admission import absent_keys
from policy_studio.audit.keys import actor_named
from policy_studio.audit.remedies import Remedy
from policy_studio.audit.writer import opened_writer
from policy_studio.checker.receipts.checkpoint import fingerprint


def use_new_key(log: Path, *, actor: str | None = None) -> str:
    """Let the actor sign the log with this computer's key, which is made if need be. Return its fingerprint."""
    signer = actor_named(actor)
    if log.exists():
        with opened_writer(log, signer) as writer, writer.transaction() as (opened, batch):
            if replaced := absent_keys(opened, signer):
                batch.add_event("new key", {"replaces": replaced})
    return fingerprint(signer.key)


def resume(log: Path, *, actor: str | None = None) -> bool:
    """Go on from a log that lacks entries which this computer saw in it. Return False if it lacks none."""
    with opened_writer(log, actor_named(actor)) as writer:
        if (lost := writer.admission.lost_head) is None:
            return False
        writer.require_own_key()
        with writer.transaction() as (_, batch):
            batch.add_event("resumption", {"lost": {"size": lost.size, "root": lost.root, "time": lost.time}})
            writer.admission.lost_head = None
    return True


def apply_remedy(remedy: Remedy) -> None:
    """Take the step that a refusal offered."""
    step = use_new_key if remedy.step == "new key" else resume
    step(remedy.log, actor=remedy.actor)
