"""Verifying a log. Three things are reported apart: the entries, the answers, and who signed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from policy_studio.audit.checks.integrity import MOST_FINDINGS, tampering
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.history import History
from policy_studio.audit.log import Log, reading
from policy_studio.audit.model import RunInfo
from policy_studio.audit.schema import GUARDS
from policy_studio.checker.receipts.checkpoint import fingerprint
from policy_studio.checker.receipts.receipt import NOT_ANCHORED
from policy_studio.language.inflection import counted
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.reports.verdict import Check, FileVerdict
from policy_studio.runs.receipts import departure
from policy_studio.runs.verify.changed_meaning import notes_on_log
from policy_studio.runs.verify.decisions import DecisionAudit
from policy_studio.runs.verify.replay import Replay
from policy_studio.workers.executors import THIS_PROCESS, Executor


@dataclass(frozen=True, slots=True)
class LogVerification(FileVerdict):
    """The verdict on a log, with its counts and who signed it."""

    entries: int = 0
    decisions: int = 0  # not counting the erased
    erased_entries: int = 0
    erased_decisions: int = 0
    anchored: bool = False  # a kept checkpoint covers every entry
    signers: tuple[tuple[str, str], ...] = ()  # each name with its key's fingerprint

    def as_json(self) -> Json:
        signers = [{"actor": actor, "fingerprint": key} for actor, key in self.signers]
        return FileVerdict.as_json(self) | {"signers": signers}


def verify_log(
    log: Path, checkpoint: Json | None = None, *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> LogVerification:
    """Check a log's entries and answers. `checkpoint` is one that the auditor kept.

    The file is never changed.
    """
    try:
        with reading(log, snapshot=True) as opened:
            findings = tampering(opened.db)
            return _tampered(findings) if findings else _verified(opened, checkpoint, progress, executor)
    except DamagedLog as damage:
        return _tampered([damage.finding])


def _tampered(findings: list[str]) -> LogVerification:
    checks = [Check("In the log", False, "The file is not what its checkpoints signed.")]
    checks += [Check(name, None, "Not checked, since the log was changed.") for name in ("Proof", "Signed by")]
    return LogVerification("log", tuple(findings), tuple(checks))


def _verified(log: Log, kept: Json | None, progress: Progress | None, executor: Executor) -> LogVerification:
    audit = DecisionAudit(log, progress, executor)
    audit.audit_log()
    anchor = _anchor(log, kept)
    state = History(log).state()
    erased = sum(erasure.entries for erasure in state.erasures)
    erased_decisions = log.erased_decision_count
    signers = tuple((actor, fingerprint(key)) for actor, key in log.signers())
    entries = f"All {log.size:,} entries are as they were signed."
    if erased:
        entries += f" Signed erasures blanked {erased:,} of them, with {counted(erased_decisions, 'decision')}."
    checks = (
        Check("In the log", True, entries),
        *_decision_checks(audit),
        Check("Signed by", True, "; ".join(f"{actor} (key {key})" for actor, key in signers)),
        anchor,
    )
    problems = [anchor.text] if anchor.passed is False else []
    problems += [
        *(audit.problems + audit.miscounts)[:MOST_FINDINGS],
        *map(str, audit.replay.mismatches[:MOST_FINDINGS]),
    ]
    notes = (
        *(() if problems else notes_on_log(log)),
        *_run_notes(log, state.runs, audit.partial_runs),
        *_recovery_notes(log),
        *_key_notes(signers),
        *_other_notes(log, audit.replay),
    )
    found = LogVerification("log", tuple(problems), checks, notes, log.size, audit.total, erased, erased_decisions)
    return replace(found, anchored=bool(anchor.passed), signers=signers)


def _decision_checks(audit: DecisionAudit) -> Iterator[Check]:
    text = f"The checker confirms the answers of {audit.confirmed:,} of {counted(audit.total, 'decision')}."
    if audit.miscounts:
        text += " A run's counts of rows or decisions do not agree with its records."
    yield Check("Proof", not (audit.problems or audit.miscounts), text)
    replay = audit.replay
    if tried := replay.replayed + len(replay.skipped):
        agreeing = replay.replayed - len(replay.mismatches)
        passed = False if replay.mismatches else None if replay.skipped else True
        old = f"{counted(tried, 'decision')} of format 1"
        yield Check("Replay", passed, f"Deciding again gives the same answer for {agreeing:,} of {old}.")


def _anchor(log: Log, kept: Json | None) -> Check:
    """Return the check of the log against a kept checkpoint. It passes only if that covers every entry."""
    if kept is None:
        return Check("Anchored", None, NOT_ANCHORED)
    if finding := departure(log, kept) or _signed_again(log, kept):
        return Check("Anchored", False, finding)
    covered = f"Your checkpoint of {kept['time']} covers entries 0 to {kept['size'] - 1}"
    if kept["size"] == log.size:
        return Check("Anchored", True, f"{covered}, which is all of them.")
    later = [leaf.decision for leaf in log.between(kept["size"], log.size) if leaf.decision]
    since = f", from decision {later[0]} on," if later else ""
    return Check("Anchored", None, f"{covered}. Later ones{since} are not anchored.")


def _signed_again(log: Log, kept: Json) -> str | None:
    if log.checkpoint_over(kept["size"] - 1) != kept:
        return f"The checkpoint at size {kept['size']}: the log's is not the one that you kept, so it was signed again."
    return None


def _run_notes(log: Log, runs: Iterable[RunInfo], partial: Container[int]) -> Iterator[str]:
    for run in runs:
        if run.position in partial:
            yield (
                f"Run {run.number} is partial: it answers {counted(run.planned, 'question')} that {run.by.actor} "
                "asked, and not every outcome of every record."
            )
        if not run.finished:
            decided = log.count_decisions_of(run.position)
            yield (
                f"Run {run.number}, which {run.by.actor} started on {run.by.time}, was cut short or is still going: "
                f"the log holds {decided:,} of its {counted(run.planned, 'decision')}."
            )


def _recovery_notes(log: Log) -> Iterator[str]:
    for leaf in log.recoveries():
        kind, event = leaf.data
        if kind == "new key":
            yield f"{event['actor']} took the new key {fingerprint(event['key'])} on {event['time']}."
        else:
            yield (
                f"{event['actor']} resumed the log on {event['time']}, from a copy with {leaf.position:,} entries. "
                f"On {event['lost']['time']} it had {event['lost']['size']:,}, and some of those are lost. "
                "The numbers of lost decisions may have been given again."
            )


def _key_notes(signers: tuple[tuple[str, str], ...]) -> Iterator[str]:
    """Yield a note for each name with several keys, and for each key with several names."""
    keys: dict[str, set[str]] = defaultdict(set)
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for actor, key in signers:
        keys[actor.casefold()].add(key)
        names[key][actor.casefold()] = actor
    for name, used in keys.items():
        if len(used) > 1:
            yield f"{names[min(used)][name]} signed with {len(used)} different keys. Confirm that each is theirs."
    for key, actors in names.items():
        if len(actors) > 1:
            yield f"{listed(list(actors.values()))} signed with the same key, {key}."
    yield "A name is only a claim. Confirm each key's fingerprint with its holder."


def _other_notes(log: Log, replay: Replay) -> Iterator[str]:
    if replay.skipped:
        ids = listed(list(map(str, replay.skipped)), most=10)
        yield f"Decision {ids} cannot be replayed without a record that was erased. Its proof is checked all the same."
    if GUARDS.keys() - {trigger.name for trigger in log.db.triggers}:
        yield "Someone dropped triggers that keep the log append-only."
