"""Keeping unsaved text where it outlives a crash."""

from __future__ import annotations

import json
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.workspace import Workspace, write_atomically
from policy_studio.locations import settings_folder
from policy_studio.logic.errors import InputError

_MILLISECONDS_AT_RISK: Final = 1_000


@dataclass(frozen=True, slots=True)
class UnsavedWork:
    """Unsaved work that a window left behind, and the file that holds it."""

    file: Path
    inputs: Inputs

    def discard(self) -> None:
        """Delete the file, with any half-written copy that the crash left beside it."""
        for file in self.file.parent.glob(f"{self.file.stem}.*"):
            file.unlink(missing_ok=True)


def _lock_of(draft: Path) -> QLockFile:
    """Return the lock that a draft's window holds for as long as it lives. Qt breaks it once that process is gone."""
    lock = QLockFile(str(draft.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock


def abandoned_drafts() -> list[UnsavedWork]:
    """Return the unsaved work of windows that are no longer running."""
    drafts = []
    for file in sorted((settings_folder() / "recovery").glob("*.json")):
        if (lock := _lock_of(file)).tryLock(0):
            lock.unlock()
            try:
                kept = json.loads(file.read_text(encoding="utf-8"))
                path = Path(kept["path"]) if kept["path"] else None
                data = tuple(map(Path, kept["data"]))
                drafts.append(UnsavedWork(file, Inputs(0, str(kept["text"]), path, data, str(kept["as_of"]))))
            except (OSError, ValueError, LookupError, TypeError):
                continue  # It is not one of ours, since drafts are written atomically.
    return drafts


class Recovery(QObject):
    """Writes the unsaved text to a file within a second of each change, and deletes that once the text is saved."""

    failed = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._file = settings_folder() / "recovery" / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._file)
        self._working = True
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS_AT_RISK)
        self._timer.timeout.connect(self.keep)
        workspace.file_changed.connect(self._follow)

    def keep(self) -> bool:
        """Write the unsaved work now, and return whether that succeeded.

        Only the first of several failures is reported.
        """
        inputs = self._workspace.inputs()
        data = list(map(str, inputs.data))
        kept = {"text": inputs.text, "path": str(inputs.path or ""), "data": data, "as_of": inputs.as_of}
        worked = self._working
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            write_atomically(self._file, json.dumps(kept))
            self._working = True
        except (OSError, InputError) as error:
            self._working = False
            if worked:
                self.failed.emit(f"Unsaved work cannot be kept against a crash, so save often. {error}")
        return self._working

    def forget(self) -> None:
        self._timer.stop()
        if self._lock.isLocked():
            self._file.unlink(missing_ok=True)
            self._lock.unlock()

    def _follow(self) -> None:
        if not self._workspace.modified:
            self.forget()
        elif not self._timer.isActive():  # The timer is not restarted, or steady typing would never be kept.
            self._timer.start()
