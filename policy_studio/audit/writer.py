"""Appending to the log. Every transaction ends with a checkpoint that its actor signs."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Final

from sqlite_utils import Database

from policy_studio.audit import schema
from policy_studio.audit.actors import Actor, signature_holds
from policy_studio.audit.database import (
    DamagedLog,
    format_of,
    open_for_writing,
    plain_faults,
    require_our_format,
    schema_changes,
)
from policy_studio.audit.log import Log, well_formed
from policy_studio.audit.model import LogError
from policy_studio.audit.new_files import created_whole
from policy_studio.audit.payloads import dumps
from policy_studio.audit.tree import Frontier
from policy_studio.checker.checkpoint import check_checkpoint, signed_message
from policy_studio.checker.entries import utc_text
from policy_studio.checker.merkle import leaf_hash
from policy_studio.checker.rejection import Rejected
from policy_studio.logic.encoding import Json

_PAGE: Final = 10_000
_STATEMENT_ROWS: Final = 160  # an older SQLite takes at most 999 values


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
        self._waiting: list[tuple[str, int | None, bytes]] = []

    @property
    def _signer(self) -> Json:
        return {"actor": self.actor.name, "key": self.actor.key, "time": utc_text(self.seconds)}

    def add(self, kind: str, payload: bytes) -> int:
        """Gives its position."""
        self.decisions += kind == "decision"
        self._waiting.append((kind, self.decisions if kind == "decision" else None, payload))
        self.size += 1
        if len(self._waiting) >= _PAGE:
            self._insert_waiting()
        return self.size - 1

    def add_all(self, kind: str, payloads: Iterable[bytes]) -> range:
        """Gives their positions."""
        self._insert_waiting()
        first, payloads = self.size, iter(payloads)
        while page := list(islice(payloads, _PAGE)):
            ids = range(self.decisions + 1, self.decisions + len(page) + 1) if kind == "decision" else ()
            self._insert([kind] * len(page), ids or [None] * len(page), page)
            self.decisions += len(ids)
            self.size += len(page)
        return range(first, self.size)

    def add_event(self, kind: str, details: Json) -> int:
        return self.add(kind, dumps([kind, self._signer | details]))

    def _insert_waiting(self) -> None:
        if self._waiting:
            self._insert(*zip(*self._waiting, strict=True))
            self._waiting = []

    def _insert(self, kinds: Sequence[str], ids: Sequence[int | None], payloads: Sequence[bytes]) -> None:
        noise = os.urandom(schema.SALT_BYTES * len(payloads))
        salts = [noise[at : at + schema.SALT_BYTES] for at in range(0, len(noise), schema.SALT_BYTES)]
        digests = list(map(leaf_hash, salts, payloads))
        stored = [
            payload if kind == "steps" else payload.decode() for kind, payload in zip(kinds, payloads, strict=True)
        ]
        hints = [digest[: schema.HINT_BYTES] for digest in digests]
        rows = zip(count(self._frontier.size), kinds, ids, salts, stored, hints)
        _insert_rows(self._db, "leaves", 6, rows)
        _insert_rows(self._db, "nodes", 3, self._frontier.extend(digests))

    def sign(self) -> None:
        if self.size == self._previous:
            return
        self._insert_waiting()
        tree = {"log": self._identity, "size": self.size, "root": self._frontier.root.hex(), "previous": self._previous}
        checkpoint = tree | self._signer
        signature = self.actor.secret.sign(signed_message(checkpoint)).hex()
        self._db.table("checkpoints").insert(checkpoint | {"signature": signature})


def _insert_rows(db: Database, table: str, width: int, rows: Iterable[Iterable[object]]) -> None:
    """Many to a statement, which takes less than half the time of one each."""
    values, marks = list(chain.from_iterable(rows)), f"({', '.join('?' * width)})"
    size = width * _STATEMENT_ROWS
    for start in range(0, len(values), size):
        part = values[start : start + size]
        db.conn.execute(f"INSERT INTO {table} VALUES {', '.join([marks] * (len(part) // width))}", part)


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
            batch = Batch(self.db, self.actor, log.head["log"], frontier, log.decision_count)
            yield log, batch
            if batch.size > log.size and format_of(self.db) != schema.LOG_FORMAT:
                _upgrade(self.db, batch)
            batch.sign()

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
        db.execute(f"PRAGMA user_version = {schema.LOG_FORMAT}")
        for statement in (schema.OBJECTS | schema.GUARDS).values():
            db.execute(statement)
        identity = secrets.token_hex(16)
        batch = Batch(db, actor, identity, Frontier(), 0)
        batch.add_event("log", {"log": identity, "format": schema.LOG_FORMAT})
        batch.sign()
