"""What this computer last saw of each log that it adds to. It is kept in the user's settings.

A log that lost whole transactions is sound in itself, so only a head from outside it can show the loss. The file's
stamp is kept too, which spares hashing a large log again when nothing has touched it.
"""

from __future__ import annotations

import hashlib
import json
import os
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from policy_studio.audit.log import Log
from policy_studio.audit.schema import GUARDS
from policy_studio.locations import settings_folder


@dataclass(frozen=True, slots=True)
class KnownHead:
    """The last checkpoint that this computer saw in the log at one path."""

    path: str
    size: int
    root: str
    time: str
    stamp: str  # of the file when all of it was known to be sound; otherwise empty

    @property
    def file_remains(self) -> bool:
        return bool(file_stamp(Path(self.path)))

    def is_in(self, log: Log) -> bool:
        """Return True if the log starts with the entries that this head covers."""
        return self.size <= log.size and log.tree.root(0, self.size).hex() == self.root


def file_stamp(path: Path) -> str:
    """Return a text that changes whenever the file is written to or replaced, or an empty one if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class KnownHeads:
    """The heads of one log, with one for each path at which it was added to. Copies of a log may go separate ways."""

    def __init__(self, identity: str, path: Path) -> None:
        self._folder = settings_folder() / "logs" / identity
        self._path = str(path.resolve())

    def _file_for(self, path: str) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:32]}.json"

    def here(self) -> KnownHead | None:
        """Return the head that was last seen at this path, if any was."""
        return _read(self._file_for(self._path))

    def _all(self) -> list[KnownHead]:
        return list(filter(None, map(_read, self._folder.glob("*.json"))))

    def missing_from(self, log: Log) -> KnownHead | None:
        """Return a head that the log ought to continue and does not."""
        if here := self.here():
            return None if here.is_in(log) else here
        elsewhere = self._all()
        if any(head.is_in(log) for head in elsewhere):
            return None
        # An older copy loses nothing while its original is still there. But no mere copy lacks the triggers.
        untouched = GUARDS.keys() <= {trigger.name for trigger in log.db.triggers}
        lost = [head for head in elsewhere if not (untouched and head.file_remains)]
        return max(lost, key=lambda head: head.size, default=None)

    def forget_moved(self, log: Log) -> None:
        """Drop the heads of files that are gone and that the log continues, since it is now kept here."""
        if self.here():
            return
        for head in self._all():
            if not head.file_remains and head.is_in(log):
                with suppress(OSError):
                    self._file_for(head.path).unlink()

    def keep(self, head: KnownHead) -> None:
        """Replace this path's head. What was committed stands even if the settings cannot be written."""
        draft = self._folder / f"{secrets.token_hex(6)}.draft"
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(asdict(head)), encoding="utf-8")
            draft.replace(self._file_for(self._path))
        with suppress(OSError):
            draft.unlink(missing_ok=True)


def _read(file: Path) -> KnownHead | None:
    """Return the head in a file, or None if there is no such file or a power cut left it incomplete."""
    try:
        return KnownHead(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
