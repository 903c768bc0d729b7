"""Appending to the log. Every transaction ends with a checkpoint that its actor signs."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from struct import unpack
from typing import Final

from sqlite_utils import Database

from policy_studio.audit import schema
from policy_studio.audit.checks.admission import Admission, absent_keys, lost_head_refusal, lost_key_refusal
from policy_studio.audit.database import (
    format_of,
    journal_of,
    open_draft,
    open_for_writing,
    plain_faults,
    require_our_format,
)
from policy_studio.audit.keys import Actor
from policy_studio.audit.log import Log, well_formed
from policy_studio.audit.merkle_tree import Frontier
from policy_studio.audit.model import LogError
from policy_studio.audit.new_files import created_whole, give_to_group, share_like_folder
from policy_studio.audit.payloads import dumps
from policy_studio.checker.receipts.checkpoint import signed_message
from policy_studio.checker.receipts.entries import utc_text
from policy_studio.checker.receipts.merkle import SALT_BYTES, leaf_hash
from policy_studio.logic.json_codec import Json

_ROWS_AT_ONCE: Final = 10_000
_STATEMENT_ROWS: Final = 100  # SQLite compiles a statement for each number of rows, and Python keeps 128 of those.
_HASH_BYTES: Final = 32


class Batch:
    """The entries of one transaction."""

    def __init__(self, db: Database, actor: Actor, identity: str, frontier: Frontier, decisions: int) -> None:
        self.actor = actor
        self.seconds = int(time.time())
        self.decisions = decisions
        self.size = self._previous = frontier.size
        self._db = db
        self._identity = identity
        self._frontier = frontier
        self._waiting: list[bytes] = []  # These are all of one kind.
        self._waiting_kind = ""

    @property
    def _signer(self) -> Json:
        return {"actor": self.actor.name, "key": self.actor.key, "time": utc_text(self.seconds)}

    def add(self, kind: str, payload: bytes) -> int:
        """Add an entry, and return its position."""
        return self.add_all(kind, [payload]).start

    def add_all(self, kind: str, payloads: Iterable[bytes]) -> range:
        """Add many entries of one kind, and return their positions."""
        first, payloads = self.size, iter(payloads)
        if kind != self._waiting_kind:
            self._insert_waiting()
            self._waiting_kind = kind
        while chunk := list(islice(payloads, _ROWS_AT_ONCE)):
            self._waiting += chunk
            self.size += len(chunk)
            if kind == "decision":
                self.decisions += len(chunk)
            if len(self._waiting) >= _ROWS_AT_ONCE:
                self._insert_waiting()
        return range(first, self.size)

    def add_event(self, kind: str, details: Json) -> int:
        """Add an event in the actor's name, and return its position."""
        return self.add(kind, dumps([kind, self._signer | details]))

    def _insert_waiting(self) -> None:
        """Salt and hash the waiting entries, and insert them with the nodes that they complete."""
        kind, payloads, self._waiting = self._waiting_kind, self._waiting, []
        salts = os.urandom(SALT_BYTES * len(payloads))
        digests = list(map(leaf_hash, unpack(f"{SALT_BYTES}s" * len(payloads), salts), payloads))
        hashes, position = b"".join(digests), self._frontier.size
        stored = payloads if kind == "steps" else list(map(bytes.decode, payloads))
        for start in range(0, len(payloads), _STATEMENT_ROWS):
            end = min(start + _STATEMENT_ROWS, len(payloads))
            decision = self.decisions - len(payloads) + start + 1 if kind == "decision" else None
            blobs = salts[start * SALT_BYTES : end * SALT_BYTES], hashes[start * _HASH_BYTES : end * _HASH_BYTES]
            values = position + start, kind, decision, *blobs, *stored[start:end]
            self._db.conn.execute(_insertion(end - start), values)
        self._db.conn.executemany("INSERT INTO nodes VALUES (?, ?, ?)", self._frontier.extend(digests))

    def commit(self) -> Json:
        """Sign the tree and end the transaction. Return what was signed."""
        self._insert_waiting()
        tree = {"log": self._identity, "size": self.size, "root": self._frontier.root.hex(), "previous": self._previous}
        checkpoint = tree | self._signer
        signature = self.actor.secret.sign(signed_message(checkpoint)).hex()
        self._db.table("checkpoints").insert(checkpoint | {"signature": signature})
        self._db.execute("COMMIT")
        return checkpoint


@cache
def _insertion(rows: int) -> str:
    """Return SQL that inserts so many leaves of one kind. Binding a value costs more than having SQLite work it out.

    It takes the first position, the kind, the first decision's id, all the salts, all the hashes, and each payload.
    """
    values = (
        f"(?1 + {row}, ?2, ?3 + {row}, substr(?4, {row * SALT_BYTES + 1}, {SALT_BYTES}), ?{row + 6}, "
        f"substr(?5, {row * _HASH_BYTES + 1}, {schema.HINT_BYTES}))"
        for row in range(rows)
    )
    return f"INSERT INTO leaves VALUES {', '.join(values)}"


class Writer:
    """Adds to one log in one actor's name. The log is checked when it is opened, and before each transaction."""

    def __init__(self, db: Database, path: Path, actor: Actor) -> None:
        self.db = db
        self.path = path
        self.actor = actor
        with _locked(db), well_formed(path):
            self._start_journal()  # This finds a read-only log before any other refusal is made.
            self.admission = Admission(Log(db, path))

    def require_own_key(self) -> None:
        """Refuse an actor whose key is lost, so that no other takes its place unasked."""
        absent = absent_keys(Log(self.db, self.path), self.actor)
        if key := absent[0] if absent else self.actor.lost_key:
            raise lost_key_refusal(self.path, self.actor, key)

    @contextmanager
    def transaction(self) -> Iterator[tuple[Log, Batch]]:
        """Yield the log as it now stands, which no one else can change meanwhile, and a batch to add to it."""
        with plain_faults(self.path), _locked(self.db):
            require_our_format(self.db, self.path)
            with well_formed(self.path):
                log = Log(self.db, self.path)
                self.admission.before_transaction(log)
            self._start_journal()
            batch = Batch(self.db, self.actor, log.head["log"], log.tree.frontier(log.size), log.decision_count)
            yield log, batch
            if batch.size > log.size:
                if format_of(self.db) != schema.LOG_FORMAT:
                    _upgrade(self.db, batch)
                self.admission.after_commit(batch.commit())

    def _start_journal(self) -> None:
        """Make SQLite create its journal, and give that the log's group before an entry is in it.

        SQLite gives its journal the log's permissions, but not its group.
        """
        self.db.execute(f"PRAGMA user_version = {format_of(self.db)}")
        with suppress(OSError):
            give_to_group(journal_of(self.path), self.path.stat().st_gid)


def _upgrade(db: Database, batch: Batch) -> None:
    """Give an older log the present format's indexes and views. Its entries stay as they are."""
    older = schema.OBJECTS_BY_FORMAT[format_of(db)]
    for name, statement in older.items():
        if schema.OBJECTS.get(name) != statement:
            db.execute(f"DROP {statement.split()[1]} {name}")
    for name, statement in schema.OBJECTS.items():
        if older.get(name) != statement:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {schema.LOG_FORMAT}")
    # The header is not signed. Without this entry, anyone could put the older views back unnoticed.
    batch.add_event("upgrade", {"format": schema.LOG_FORMAT})


@contextmanager
def _locked(db: Database) -> Iterator[None]:
    """Keep other writers out. Whatever is not committed by the end is rolled back."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
    finally:
        db.rollback()


@contextmanager
def writing(path: Path, actor: Actor, *, create: bool) -> Iterator[Writer]:
    """Open a log to add to it. Refuse if it was changed or cut off, or if the actor's key is lost."""
    if create and not path.exists():
        if key := actor.lost_key:
            raise lost_key_refusal(path, actor, key)
        _create(path, actor)
    with opened_writer(path, actor) as writer:
        writer.require_own_key()
        if head := writer.admission.lost_head:
            raise lost_head_refusal(Log(writer.db, path), actor, head)
        yield writer


@contextmanager
def opened_writer(path: Path, actor: Actor) -> Iterator[Writer]:
    """Open a log that is as it was signed. Only the remedies for a lost key or head use this in place of `writing`."""
    with plain_faults(path), closing(open_for_writing(path)) as db:
        yield Writer(db, path, actor)


def _create(path: Path, actor: Actor) -> None:
    """Make a log that holds only its identity, unless another process makes one at this path first."""
    try:
        with plain_faults(path), created_whole(path.resolve()) as draft, closing(open_draft(draft)) as db, _locked(db):
            share_like_folder(draft)
            db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {schema.LOG_FORMAT}")
            for statement in (schema.OBJECTS | schema.GUARDS).values():
                db.execute(statement)
            identity = secrets.token_hex(16)
            batch = Batch(db, actor, identity, Frontier(), 0)
            batch.add_event("log", {"log": identity, "format": schema.LOG_FORMAT})
            batch.commit()
    except OSError as error:
        raise LogError(f"{path}: the log cannot be created ({error.strerror}).") from None
