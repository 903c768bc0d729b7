"""Opening the log's file, and saying what is wrong when SQLite fails."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Final

from sqlite_utils import Database

from policy_studio.audit.model import LogError
from policy_studio.audit.schema import APPLICATION_ID, GUARDS, LOG_FORMAT, OBJECTS_BY_FORMAT

# Reading an entry of the wrong shape raises one of these.
UNREADABLE: Final = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, zlib.error)
_PATIENCE_SECONDS: Final = 120
_COPY_CACHE_KB: Final = 64_000
_SMALLEST_PAGE: Final = 512
_PRIMARY_CODE_MASK: Final = 0xFF  # SQLite's extended error codes have the primary one in their lowest byte.


class DamagedLog(LogError):
    """The file is a log, but not as we wrote it."""

    def __init__(self, path: Path, finding: str) -> None:
        super().__init__(path, finding)
        self.path, self.finding = path, finding

    def __str__(self) -> str:
        advice = "Run `verify` on it. To record more, restore it from a backup or start another log."
        return f"{self.path}: the log was changed or is damaged. {self.finding} {advice}"


def malformed(error: Exception) -> str:
    """Return the words for a finding about an entry whose reading raised this error."""
    return f"it is malformed ({type(error).__name__}: {str(error)[:200]})"


@contextmanager
def plain_faults(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into a LogError that says in plain words what is wrong."""
    try:
        yield
    except sqlite3.Error as error:
        causes = {
            sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
            sqlite3.SQLITE_IOERR: "the disk failed to read or write, as it does when it is full",
            sqlite3.SQLITE_BUSY: "another program has kept it locked for too long. Close that and try again",
            sqlite3.SQLITE_READONLY: "it, or its folder, is read-only",
            sqlite3.SQLITE_CANTOPEN: "it cannot be opened, or its folder is read-only",
            sqlite3.SQLITE_PERM: "access to it is denied",
        }
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK:
            raise LogError(f"{path}: a writer was interrupted while the log was being read. Try again.") from None
        code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE_MASK
        if code == sqlite3.SQLITE_NOTADB:
            raise LogError(f"{path} is not a Policy Studio log.") from None
        if cause := causes.get(code):
            raise LogError(f"{path}: the log cannot be used, because {cause}.") from None
        raise DamagedLog(path, f"SQLite says: {error}.") from None


def _connect(path: Path, mode: str) -> Database:
    address = f"{path.resolve().as_uri()}?mode={mode}"
    return _wrapped(sqlite3.connect(address, uri=True, timeout=_PATIENCE_SECONDS))


def _wrapped(connection: sqlite3.Connection) -> Database:
    connection.isolation_level = None
    connection.text_factory = lambda text: text.decode("utf-8", "replace")
    return Database(connection, execute_plugins=False)


def _require_file(path: Path) -> None:
    """Refuse a path that cannot be a log. The file is not opened, since closing it would drop our locks on it."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise LogError(f"{path}: the log cannot be opened ({error.strerror}).") from None
    if not path.is_file() or 0 < size < _SMALLEST_PAGE:
        raise LogError(f"{path} is not a Policy Studio log.")
    if not size:
        raise LogError(
            f"{path} is empty. If it held a log, restore that from a backup. To start a new log, delete the empty file."
        )


def format_of(db: Database) -> str:
    """Return the format that the file's header gives."""
    return str(db.execute("PRAGMA user_version").fetchone()[0])


def require_our_format(db: Database, path: Path) -> None:
    """Raise LogError unless the header is that of a log in a format that this version reads."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    version = format_of(db)
    if application != APPLICATION_ID and not {"leaves", "checkpoints"} <= set(db.table_names()):
        raise LogError(f"{path} is a SQLite database, but not a Policy Studio log.")
    if application == APPLICATION_ID and int(version) > int(LOG_FORMAT):
        raise LogError(
            f"{path}: this log has format {version}, from a newer Policy Studio. "
            f"This one reads formats up to {LOG_FORMAT}, so it leaves the log alone. Use the newer version."
        )
    if application != APPLICATION_ID or version not in OBJECTS_BY_FORMAT:
        raise DamagedLog(path, "The file's header: its application id or its format number was changed.")


def schema_changes(db: Database) -> Iterator[str]:
    """Yield how the schema differs from its format's. A guard may be missing, but nothing may be changed or added."""
    found = dict(db.execute("SELECT name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_stat[1-4]'").fetchall())
    expected = OBJECTS_BY_FORMAT[format_of(db)]
    for name, sql in expected.items():
        if found.get(name) != sql:
            yield f"The schema: the {sql.split()[1].lower()} “{name}” was {'changed' if name in found else 'removed'}."
    for name, sql in found.items():
        if name not in expected and GUARDS.get(name) != sql:
            yield f"The schema: “{name}” was added or changed."


def open_draft(path: Path) -> Database:
    """Open the empty file of which a new log is made. It needs no journal, since it is dropped if anything fails."""
    db = _connect(path, "rw")
    db.execute("PRAGMA journal_mode = MEMORY").fetchall()
    return db


def journal_of(path: Path) -> Path:
    real = path.resolve()
    return real.with_name(f"{real.name}-journal")


def open_for_writing(path: Path) -> Database:
    _require_file(path)
    db = _connect(path, "rw")
    try:
        require_our_format(db, path)
        # With a rollback journal the one file is complete after each commit, which a write-ahead log does not give.
        for setting in ("journal_mode = DELETE", "synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
            db.execute(f"PRAGMA {setting}").fetchall()
    except BaseException:
        db.close()
        raise
    return db


def open_for_reading(path: Path, *, snapshot: bool) -> Database:
    """Open a log without ever changing its file.

    A snapshot is a private copy, so that long work neither blocks writers nor sees them.
    """
    _require_file(path)
    db = _connect(path, "ro")
    try:
        require_our_format(db, path)
    except BaseException as error:
        db.close()
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK:
            return _recovered(path) or open_for_reading(path, snapshot=snapshot)
        raise
    if not snapshot:
        return db
    with closing(db):
        return _private_copy(db)


def _private_copy(db: Database) -> Database:
    copy = sqlite3.connect("")  # It is on disk, and SQLite deletes it however the process ends.
    try:
        copy.execute(f"PRAGMA cache_size = -{_COPY_CACHE_KB}")
        db.conn.backup(copy)
    except BaseException:
        copy.close()
        raise
    return _wrapped(copy)


def _recovered(path: Path) -> Database | None:
    """Return a copy with an interrupted transaction rolled back, or None if a writer has meanwhile done that."""
    journal = journal_of(path)
    with tempfile.TemporaryDirectory(prefix="policy-studio-") as folder:
        try:
            before = journal.stat().st_mtime_ns
            shutil.copyfile(journal, Path(folder, "log-journal"))
            shutil.copyfile(path, Path(folder, "log"))
            if journal.stat().st_mtime_ns != before:
                return None
        except FileNotFoundError:
            return None
        with closing(_connect(Path(folder, "log"), "rw")) as db:
            require_our_format(db, path)
            return _private_copy(db)
