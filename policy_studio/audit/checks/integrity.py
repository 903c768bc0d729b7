"""Checking that the file is exactly what its checkpoints signed. Every column of every table is accounted for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, repeat
from typing import Any, Final

from sqlite_utils import Database

from policy_studio.audit.checks.root_check import RootCheck, entries_named
from policy_studio.audit.database import UNREADABLE, DamagedLog, format_of, malformed, schema_changes
from policy_studio.audit.keys import signature_holds
from policy_studio.audit.log import Log, entry_name
from policy_studio.audit.schema import HINT_BYTES, OBJECTS_BY_FORMAT
from policy_studio.checker.batch.event_invariants import EventRules
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.checkpoint import CHECKPOINT_FORMAT, check_checkpoint
from policy_studio.checker.receipts.merkle import SALT_BYTES, leaf_hash
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json

MOST_FINDINGS: Final = 20
_HASH_BYTES: Final = 32
_CHUNK_ROWS: Final = 250
_STEPS_MARK: Final = b"S"  # Format 1 stored compressed steps after this.
_LEAVES: Final = """SELECT position, kind, decision, salt, CAST(payload AS BLOB), hash, typeof(payload) = 'blob'
FROM leaves ORDER BY position"""


def tampering(db: Database) -> list[str]:
    """Return what was changed, in order. A stage that finds something is the last, as the rest would only echo it."""
    checkpoints: list[Json] = []
    events = _EventCheck(checkpoints)
    stages = (
        schema_changes(db),
        _file_faults(db),
        _checkpoint_faults(db, checkpoints),
        _tree_faults(db, checkpoints, events),
        events.faults(format_of(db)),
    )
    with collector_paused():
        for stage in stages:
            if findings := list(islice(stage, MOST_FINDINGS)):
                return findings
    return []


def require_untampered(log: Log) -> None:
    """Raise DamagedLog unless the log is exactly what was signed."""
    if findings := tampering(log.db):
        raise DamagedLog(log.path, findings[0])


def _file_faults(db: Database) -> Iterator[str]:
    """Yield what SQLite finds damaged. That includes an index unlike its table, which could make the view lie."""
    for (finding,) in db.execute("PRAGMA integrity_check(3)").fetchall():
        if finding != "ok":
            yield f"The file: SQLite finds it damaged ({' '.join(finding.split())})."


def _checkpoint_faults(db: Database, checkpoints: list[Json]) -> Iterator[str]:
    """Yield what is wrong with the chain of checkpoints, and append to `checkpoints` each whose signature holds."""
    previous: int | None = 0
    for row in db.table("checkpoints").rows_where(order_by="size"):
        checkpoint = {"checkpoint": CHECKPOINT_FORMAT, **row}
        place = f"The checkpoint at size {row['size']}"
        try:
            check_checkpoint(checkpoint, signature_holds)
        except Rejected as rejection:
            yield f"{place}: {rejection}."
            previous = None
            continue
        if previous not in (None, row["previous"]):
            yield f"{place}: it follows one at size {row['previous']}, which was deleted or displaced."
        if checkpoints and row["log"] != checkpoints[0]["log"]:
            yield f"{place}: it is of another log."
        checkpoints.append(checkpoint)
        previous = row["size"]
    if previous == 0:
        yield "The checkpoints: there is none, so nothing in the log is signed."


def _leaf_faults(db: Database, signed: int, roots: RootCheck, events: _EventCheck) -> Iterator[str]:
    """Yield what is wrong with the leaves themselves, and pass the sound ones on to `roots` and `events`."""
    expected, rows = 0, db.execute(_LEAVES)
    while chunk := rows.fetchmany(_CHUNK_ROWS):
        if 0 < expected <= signed - len(chunk) and (hashes := _hashes_if_uniform(chunk, expected, events)):
            roots.add(hashes)
            expected += len(chunk)
            continue
        for position, kind, decision, salt, payload, kept, is_blob in chunk:
            if expected < min(position, signed):
                yield _missing(expected, min(position, signed))
            expected = position + 1 if position >= 0 else 0
            try:
                if not 0 <= position < signed:
                    raise Rejected("no checkpoint covers it, so it was inserted or its checkpoint was deleted")
                roots.add([_hash_of(kind, salt, payload, kept, is_blob)])
                events.accept(position, kind, decision, payload)
            except Rejected as rejection:
                yield f"{entry_name(position, kind, decision)}: {rejection}."
    if expected < signed:
        yield _missing(expected, signed)


def _hashes_if_uniform(chunk: list[Any], first: int, events: _EventCheck) -> list[bytes]:
    """Return the hashes of a chunk of sound entries of one kind, if it needs no closer look. Otherwise return none.

    Most of a log is such chunks, which are checked here a column at a time. Any other is read leaf by leaf.
    """
    positions, kinds, decisions, salts, payloads, kept, are_blobs = zip(*chunk, strict=True)
    last, kind = first + len(chunk) - 1, kinds[0]
    in_place = positions[0] == first and positions[-1] == last and kinds.count(kind) == len(chunk)
    whole = set(map(type, salts + payloads)) == {bytes} and set(map(len, salts)) == {SALT_BYTES} and not any(are_blobs)
    if not (in_place and whole):
        return []
    hashes = list(map(leaf_hash, salts, payloads))
    if tuple([digest[:HINT_BYTES] for digest in hashes]) != kept:
        return []
    if kind in ("record", "selection", "part"):  # These are checked with their run, by no rule among entries.
        are_of_kind = all(map(bytes.startswith, payloads, repeat(_start_of(kind))))
        return hashes if are_of_kind and decisions.count(None) == len(chunk) else []
    return hashes if kind == "decision" and events.accept_alike(last, decisions, payloads) else []


def _hash_of(kind: Any, salt: Any, payload: bytes | None, kept: Any, is_blob: int) -> bytes:
    """Return a leaf's hash. Raise Rejected if its columns do not agree with one another."""
    if payload is None:
        require(
            salt is None and isinstance(kept, bytes) and len(kept) == _HASH_BYTES, "it is blank, but not by an erasure"
        )
        return bytes(kept)
    if type(salt) is not bytes or len(salt) != SALT_BYTES:
        raise Rejected("its salt was changed")
    if (digest := leaf_hash(salt, payload))[:HINT_BYTES] != kept:
        raise Rejected("it does not match its hash, so it was changed")
    if type(kind) is not str or not payload.startswith(_start_of(kind)):
        raise Rejected("its kind was changed")
    if is_blob != (kind == "steps"):
        raise Rejected(f"its payload was changed from {'text to blob' if is_blob else 'blob to text'}")
    return digest


@lru_cache(maxsize=32)
def _start_of(kind: str) -> bytes:
    """Return how the payload of an entry of this kind must start."""
    return _STEPS_MARK if kind == "steps" else f'["{kind}",'.encode()


def _missing(start: int, end: int) -> str:
    return f"{entries_named(start, end)}: deleted, or moved to another position."


def _tree_faults(db: Database, checkpoints: list[Json], events: _EventCheck) -> Iterator[str]:
    """Yield what is wrong with the leaves or, if they are sound, with the roots and nodes over them."""
    roots = RootCheck(db, checkpoints)
    in_leaves = list(islice(_leaf_faults(db, checkpoints[-1]["size"], roots, events), MOST_FINDINGS))
    yield from in_leaves or roots.faults()


class _EventCheck:
    """Gives the checker's rules each entry as it is hashed. Its findings count only if the hashes are sound."""

    def __init__(self, checkpoints: list[Json]) -> None:
        self._rules = EventRules(OBJECTS_BY_FORMAT)
        self._covering = iter(checkpoints)
        self._checkpoint: Json = {"size": 0}
        self._found: list[str] = []

    def accept(self, position: int, kind: str, decision: object, payload: bytes | None) -> None:
        while position >= self._checkpoint["size"]:
            self._checkpoint = next(self._covering)
        try:
            self._rules.accept(position, kind, decision, payload, self._checkpoint)
        except Rejected as rejection:
            self._found.append(f"{entry_name(position, kind, decision)}: {rejection}.")
        except UNREADABLE as error:
            self._found.append(f"{entry_name(position, kind, decision)}: {malformed(error)}.")

    def accept_alike(self, last: int, numbers: Sequence[object], payloads: Sequence[bytes]) -> bool:
        """Take all of these decisions, which end at position `last`, or take none and return False."""
        return last < self._checkpoint["size"] and self._rules.accept_alike(numbers, payloads, self._checkpoint)

    def faults(self, header_format: str) -> Iterator[str]:
        yield from self._found
        if not self._found and self._rules.format != header_format:
            yield f"The file's header: it gives format {header_format}, but format {self._rules.format} was signed."
        for position in self._rules.stray_selections:
            yield f"Entry {position}: it is a selection that was added after its run's, and by no erasure."
        for position, (kind, decision) in self._rules.unexplained_blanks.items():
            yield f"{entry_name(position, kind, decision)}: it is blank, but no erasure names it."
