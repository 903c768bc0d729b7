"""Appending to the log. Every transaction ends with a checkpoint that its actor signs."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from policy_studio.audit import schema
from policy_studio.audit.actors import Actor, signature_holds
from policy_studio.audit.database import (
    DamagedLog,
    open_for_writing,
    plain_faults,
    require_our_format,
    schema_changes,
)
from policy_studio.audit.log import Log, well_formed
from policy_studio.audit.model import LogError
from policy_studio.audit.new_files import created_whole
from policy_studio.audit.payloads import dumps
from policy_studio.audit.tree import Frontier, Node
from policy_studio.checker.checkpoint import LOG_FORMAT, check_checkpoint, signed_message
from policy_studio.checker.entries import utc_text
from policy_studio.checker.merkle import leaf_hash
from policy_studio.checker.rejection import Rejected
from policy_studio.logic.encoding import Json


class Batch:
    """The entries of one transaction."""

    def __init__(self, actor: Actor, identity: str, frontier: Frontier, decisions: int) -> None:
        self.actor = actor
        self.seconds = int(time.time())
        self.decisions = decisions
        self._identity = identity
        self._frontier = frontier
        self._previous = frontier.size
        self._leaves: list[tuple[Any, ...]] = []
        self._nodes: list[Node] = []

    @property
    def size(self) -> int:
        return self._frontier.size

    @property
    def _signer(self) -> Json:
        return {"actor": self.actor.name, "key": self.actor.key, "time": utc_text(self.seconds)}

    def add(self, kind: str, payload: bytes) -> int:
        """Gives its position."""
        position, salt = self.size, os.urandom(schema.SALT_BYTES)
        digest = leaf_hash(salt, payload)
        self.decisions += kind == "decision"
        number = self.decisions if kind == "decision" else None
        stored = payload if kind == "steps" else payload.decode()
        self._leaves.append((position, kind, number, salt, stored, digest[: schema.HINT_BYTES]))
        self._nodes += self._frontier.append(digest)
        return position

    def add_event(self, kind: str, details: Json) -> int:
        return self.add(kind, dumps([kind, self._signer | details]))

    def write(self, db: Database) -> None:
        if not self._leaves:
            return
        db.conn.executemany("INSERT INTO leaves VALUES (?, ?, ?, ?, ?, ?)", self._leaves)
        db.conn.executemany("INSERT INTO nodes VALUES (?, ?, ?)", self._nodes)
        tree = {"log": self._identity, "size": self.size, "root": self._frontier.root.hex(), "previous": self._previous}
        checkpoint = tree | self._signer
        db.table("checkpoints").insert(
            checkpoint | {"signature": self.actor.secret.sign(signed_message(checkpoint)).hex()}
        )


class Writer:
    def __init__(self, db: Database, path: Path, actor: Actor) -> None:
        self.db = db
        self.path = path
        self.actor = actor

    @contextmanager
    def transaction(self) -> Iterator[tuple[Log, Batch]]:
        """The log as it now stands, which no one else can change meanwhile, and a batch to add to it."""
        with plain_faults(self.path), _exclusively(self.db):
            require_our_format(self.db, self.path)
            with well_formed(self.path):
                log, frontier = self._sound_head()
            batch = Batch(self.actor, log.head["log"], frontier, log.decision_count)
            yield log, batch
            batch.write(self.db)

    def _sound_head(self) -> tuple[Log, Frontier]:
        """Our signature must not cover what someone slipped in after the last one."""
        for change in schema_changes(self.db):
            raise DamagedLog(self.path, change)
        log = Log(self.db, self.path)
        try:
            check_checkpoint(log.head, signature_holds)
        except Rejected as rejection:
            raise DamagedLog(self.path, f"The last checkpoint: {rejection}.") from None
        frontier = log.tree.frontier(log.size)
        (last,) = self.db.execute("SELECT max(position) FROM leaves").fetchone()
        if last != log.size - 1 or frontier.root.hex() != log.head["root"]:
            raise DamagedLog(self.path, "Its entries are not those that the last checkpoint signed.")
        return log, frontier


@contextmanager
def _exclusively(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()


@contextmanager
def writing(path: Path, actor: Actor, *, create: bool) -> Iterator[Writer]:
    if create and not path.exists():
        try:
            with plain_faults(path), created_whole(path.resolve()) as draft, closing(open_for_writing(draft)) as db:
                _begin(db, actor)
        except OSError as error:
            raise LogError(f"{path}: the log cannot be created ({error.strerror}).") from None
    with plain_faults(path), closing(open_for_writing(path)) as db:
        if create:
            _begin(db, actor)
        yield Writer(db, path, actor)


def _begin(db: Database, actor: Actor) -> None:
    """Make a log of an empty file."""
    with _exclusively(db):
        if db.table_names():
            return
        db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {LOG_FORMAT}")
        for statement in (schema.OBJECTS | schema.GUARDS).values():
            db.execute(statement)
        identity = secrets.token_hex(16)
        batch = Batch(actor, identity, Frontier(), 0)
        batch.add_event("log", {"log": identity, "format": LOG_FORMAT})
        batch.write(db)
