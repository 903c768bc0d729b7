"""What a person adds to a log by hand: a policy version, an approval, an override, an erasure."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path

from policy_studio.actions.log.override_values import read_answer
from policy_studio.actions.log.read import decision_row, log_state
from policy_studio.actions.policy import Policy
from policy_studio.audit import approvals
from policy_studio.audit.checks.integrity import require_untampered
from policy_studio.audit.database import plain_faults
from policy_studio.audit.erased_record import NoSuchRecord
from policy_studio.audit.keys import actor_named
from policy_studio.audit.log import Log, reading
from policy_studio.audit.model import DecisionRow, Erasure, LogError, PolicyVersion
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.audit.versions import text_as_logged
from policy_studio.audit.writer import Writer, writing
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import text_hash
from policy_studio.runs.erasure import plan as erasure


def submit(log: Path, policy: Policy, *, actor: str | None = None) -> PolicyVersion:
    """Log a version so that someone else can approve it. One that is there already keeps its author."""
    with writing(log, actor_named(actor), create=True) as writer, writer.transaction() as (opened, batch):
        text = text_as_logged(opened, policy.text)
        approvals.ensure_policy(opened, batch, text, policy.name)
    return _version(log, text_hash(text))


def approve(log: Path, policy: Policy | str, meaning: str, *, actor: str | None = None) -> PolicyVersion:
    """Sign an approval of a version, which may be given by its SHA-256. Its author is refused."""
    meaning = _required_text(meaning, "Say what the approval means, such as “Reviewed against the 2026 travel rules”.")
    with writing(log, actor_named(actor), create=False) as writer, writer.transaction() as (opened, batch):
        sha256 = policy if isinstance(policy, str) else text_hash(text_as_logged(opened, policy.text))
        approvals.add_approval(opened, batch, sha256, meaning)
    return _version(log, sha256)


def override(log: Path, number: int, answer: str, reason: str, *, actor: str | None = None) -> DecisionRow:
    """Record a person's answer, which then stands for the decision's case. The policy's answer stays in the log."""
    answer = _required_text(answer, "Give the answer that is to stand instead.")
    reason = _required_text(reason, "Give the reason for the override.")
    with writing(log, actor_named(actor), create=False) as writer, writer.transaction() as (opened, batch):
        entry = opened.live_decision(number).as_decision
        approvals.add_override(opened, batch, entry, _fitting_answer(opened, entry, answer), reason)
    return decision_row(log, number)


def _fitting_answer(log: Log, entry: DecisionEntry, typed: str) -> str | list[str]:
    """Return the typed answer as it is logged. Raise InputError unless the decision's question could have it."""
    runs = StoredRuns(log)
    policy = runs.policy(entry.run)

    def names_of(kind: str) -> Collection[str]:
        evidence, _ = runs.evidence(entry.run)
        return evidence.records.get(kind) or policy.book.names.get(kind, ())

    return read_answer(policy.book, policy.question(entry.question), typed, names_of)


def records_naming(log: Path, record: str, *, kind: str | None = None) -> list[tuple[str, str]]:
    """Return the kind and name of each other record that refers to this one, such as a person's claims."""
    with reading(log) as opened:
        return erasure.records_naming(opened, record, kind)


def plan_erasure(
    log: Path, record: str, *, kind: str | None = None, reason: str = "", also: Collection[str] = ()
) -> Erasure:
    """Return what `erase` would destroy, and where the name would stay. It changes nothing."""
    with reading(log, snapshot=True) as opened:
        return erasure.ErasurePlan(opened, record, kind, also, reason).summary


def erase(
    log: Path,
    record: str,
    reason: str,
    *,
    kind: str | None = None,
    also: Collection[str] = (),
    actor: str | None = None,
    confirm: Callable[[Erasure], None] | None = None,
) -> Erasure:
    """Destroy a record in every run, with the decisions, selections, overrides and messages that need it.

    Those records of the `also` kinds that name it go too. `confirm` is first shown the plan, while the log is not
    locked. It raises to call the erasure off.
    """
    reason = _required_text(reason, "Give the reason for the erasure.")
    with writing(log, actor_named(actor), create=False) as writer:
        try:
            with reading(log, snapshot=True) as copy:
                plan = erasure.ErasurePlan(copy, record, kind, also, reason)
            if confirm:
                confirm(plan.summary)
            with writer.transaction() as (opened, batch):
                if opened.head == plan.head:
                    require_untampered(opened)  # The file may have been changed while the user was asked.
                else:
                    plan = erasure.ErasurePlan(opened, record, kind, also, reason)
                plan.carry_out(opened, batch)
        except NoSuchRecord:
            if Log(writer.db, log).events["erasure"]:  # An earlier attempt may have been stopped just before this.
                _scrub(writer)
            raise
        _scrub(writer)
    return plan.summary


def _scrub(writer: Writer) -> None:
    """Rewrite the file. SQLite zeroes what it deletes, but rearranging a page can leave old copies of its rows."""
    try:
        with plain_faults(writer.path):
            writer.db.vacuum()
    except LogError as error:
        raise LogError(f"{error} The erasure is recorded, but traces may be left in the file: erase again.") from None


def _required_text(text: str, otherwise: str) -> str:
    """Return the text without the space around it, or raise InputError with `otherwise` if it is blank."""
    if not text.strip():
        raise InputError(otherwise)
    return text.strip()


def _version(log: Path, sha256: str) -> PolicyVersion:
    return next(version for version in log_state(log).policies if version.sha256 == sha256)
