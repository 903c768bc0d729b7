"""What must hold before anything is added to a log: it is as it was signed, none of it is lost, and nor is the key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from policy_studio.audit.checks.integrity import tampering
from policy_studio.audit.checks.known_heads import KnownHead, KnownHeads, file_stamp
from policy_studio.audit.database import DamagedLog, schema_changes
from policy_studio.audit.keys import Actor, key_path, signature_holds
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.remedies import Remedy
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.checkpoint import check_checkpoint, fingerprint
from policy_studio.logic.json_codec import Json

# Checking a file of this size takes a few hundredths of a second, so nothing is gained by trusting its stamp.
ALWAYS_CHECKED_BYTES: Final = 1_000_000


class AdditionRefused(LogError):
    """Nothing was added, but the user can choose to go on."""

    def __init__(self, remedy: Remedy) -> None:
        super().__init__(remedy)
        self.remedy = remedy

    def __str__(self) -> str:
        return self.remedy.instructions


class Admission:
    """Checks a log before each of one writer's transactions, and remembers its head after each."""

    def __init__(self, log: Log) -> None:
        """Check all of the log, unless the file is as this computer left it. The caller holds the write lock."""
        _require_none(log, _head_faults(log))
        self._db, self._path = log.db, log.path
        self._heads = KnownHeads(log.head["log"], log.path)
        self._data_version = self._read_data_version()
        self._stamp = file_stamp(log.path)  # empty once somebody else has written to the file
        known = self._heads.here()
        if not known or known.stamp != self._stamp or log.path.stat().st_size <= ALWAYS_CHECKED_BYTES:
            _require_none(log, tampering(log.db))
        self.lost_head = self._heads.missing_from(log)
        self._heads.forget_moved(log)
        self._keep(log.head)

    def before_transaction(self, log: Log) -> None:
        """Check what a new signature would cover, since others may have written meanwhile."""
        _require_none(log, _head_faults(log))
        if not self._last.is_in(log):
            raise DamagedLog(log.path, "It was cut off or rewritten a moment ago.")
        if file_stamp(self._path) != self._stamp:
            self._stamp = ""

    def after_commit(self, head: Json) -> None:
        """Remember the head that was just signed, with the file's stamp if nobody else has written to it."""
        # The lock is released by now. Taking the stamp first keeps out of it any commit that the next test misses.
        stamp = file_stamp(self._path)
        self._stamp = stamp if self._stamp and self._read_data_version() == self._data_version else ""
        self._keep(head)

    def _keep(self, head: Json) -> None:
        self._last = KnownHead(str(self._path.resolve()), head["size"], head["root"], head["time"], self._stamp)
        if not self.lost_head:
            self._heads.keep(self._last)

    def _read_data_version(self) -> int:
        """Return a number that changes whenever another connection commits."""
        return int(self._db.execute("PRAGMA data_version").fetchone()[0])


def absent_keys(log: Log, actor: Actor) -> list[str]:
    """Return the keys with which the actor's name has signed the log, latest first, unless one of them is at hand."""
    name = actor.name.casefold()
    at_hand = actor.key if actor.has_key else None
    keys: dict[str, None] = {}
    for checkpoint in log.db.table("checkpoints").rows_where(select="actor, key", order_by="size DESC"):
        if checkpoint["actor"].casefold() == name:
            if checkpoint["key"] == at_hand:
                return []
            keys[checkpoint["key"]] = None
    return list(keys)


def lost_key_refusal(log: Path, actor: Actor, key: str) -> AdditionRefused:
    """Return the refusal of an actor who has signed with a key that is not on this computer."""
    finding = (
        f"Nothing was recorded, since {actor.name} has signed with the key {fingerprint(key)}, which is not on this "
        f"computer. If it is in a backup or on another computer, copy it to {key_path(actor.name)}. "
        "If it is another person's, use another name."
    )
    return AdditionRefused(Remedy("new key", log, actor.name, finding))


def lost_head_refusal(log: Log, actor: Actor, head: KnownHead) -> AdditionRefused:
    """Return the refusal of a log that does not continue a head which this computer saw in it."""
    if head.size > log.size:
        difference = f"It has {log.size:,} entries, but had {head.size:,} on {head.time}"
    else:
        difference = f"It does not start with the {head.size:,} entries that it had on {head.time}"
    place = "" if head.path == str(log.path.resolve()) else f", at {head.path}"
    finding = (
        f"{log.path}: nothing was recorded, since the log was cut off or is an older copy. {difference}{place}. "
        "If the newer file can be found, put it back."
    )
    return AdditionRefused(Remedy("resume", log.path, actor.name, finding))


def _head_faults(log: Log) -> Iterator[str]:
    """Yield what is wrong with the schema or the last checkpoint. It takes the same time at any size."""
    yield from schema_changes(log.db)
    try:
        check_checkpoint(log.head, signature_holds)
    except Rejected as rejection:
        yield f"The last checkpoint: {rejection}."
    (last,) = log.db.execute("SELECT max(position) FROM leaves").fetchone()
    if last != log.size - 1 or log.tree.frontier(log.size).root.hex() != log.head["root"]:
        yield "Its entries are not those that the last checkpoint signed."


def _require_none(log: Log, findings: Iterable[str]) -> None:
    """Raise DamagedLog with the first of the findings, if there is one."""
    for finding in findings:
        raise DamagedLog(log.path, finding)
