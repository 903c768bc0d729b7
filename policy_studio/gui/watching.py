"""Noticing that files have changed on disk."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal


def _stamp(path: Path) -> object:
    """Return a value that changes whenever the file, or a file in the folder, does."""
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        # Excel keeps a hidden lock file beside a workbook that is merely open.
        states = [(file.name, file.stat()) for file in files if file == path or not file.name.startswith((".", "~$"))]
    except OSError:
        return None
    return [(name, state.st_mtime_ns, state.st_size, state.st_ino) for name, state in states]


class FileWatch(QObject):
    """A watch on some files.

    It looks once a second, since the system's own events miss shared drives and saving by renaming.
    """

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._stamps: dict[Path, object] = {}
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self.look)
        self._timer.start()

    def watch(self, paths: Iterable[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def look(self) -> bool:
        """Look at the files now, and return whether any has changed."""
        before = self._stamps
        self.watch(before)
        if differs := self._stamps != before:
            self.changed.emit()
        return differs
