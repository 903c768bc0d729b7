"""What the window remembers between runs."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Final

from PySide6.QtCore import QByteArray, QSettings

from policy_studio.gui.theme.switching import Appearance
from policy_studio.locations import settings_folder

_MOST_RECENT: Final = 8


class Preferences:
    """The recent files, each policy's log, the appearance, the user's name and the window's place."""

    def __init__(self) -> None:
        self._stored = QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat)

    def recent_files(self) -> list[Path]:
        names = self._stored.value("recent") or []
        paths = map(Path, [str(name) for name in names] if isinstance(names, list) else [str(names)])
        return [path for path in paths if path.is_file()]

    def add_recent(self, path: Path) -> None:
        paths = list(dict.fromkeys([path, *self.recent_files()]))[:_MOST_RECENT]
        self._store("recent", list(map(str, paths)))

    def log_of(self, policy: Path) -> Path:
        """Return where a policy's decisions are recorded: beside it, unless another log was chosen."""
        chosen = self._stored.value(_log_key(policy))
        return Path(str(chosen)) if chosen else policy.with_name("decisions.db")

    def choose_log(self, policy: Path, log: Path) -> None:
        self._store(_log_key(policy), str(log))

    def appearance(self) -> Appearance:
        chosen = self._stored.value("appearance")
        if chosen == "light":
            return "light"
        if chosen == "dark":
            return "dark"
        return "system"

    def choose_appearance(self, appearance: Appearance) -> None:
        self._store("appearance", appearance)

    def actor(self) -> str:
        """Return the name that signs, or "" for the login name."""
        return str(self._stored.value("actor") or "")

    def choose_actor(self, name: str) -> None:
        self._store("actor", name)

    def geometry(self) -> QByteArray:
        stored = self._stored.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def keep_geometry(self, geometry: QByteArray) -> None:
        self._store("geometry", geometry)

    def _store(self, key: str, value: object) -> None:
        self._stored.setValue(key, value)
        self._stored.sync()


def _log_key(policy: Path) -> str:
    return f"logs/{hashlib.sha256(bytes(policy)).hexdigest()[:24]}"
