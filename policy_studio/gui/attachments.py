"""Which data each policy was last used with, so that it is attached again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QSettings

from policy_studio.locations import settings_folder


class Attachments:
    """The data that was last attached to each policy, kept in the user's settings."""

    def __init__(self) -> None:
        self._stored = QSettings(str(settings_folder() / "attachments.ini"), QSettings.Format.IniFormat)

    def of(self, policy: Path) -> list[Path]:
        """Return a policy's data, or else the folder `data` beside it.

        A file that has gone is still listed, so that its absence is reported.
        """
        try:
            kept = [Path(name) for name in json.loads(str(self._stored.value(_key(policy))))]
        except (ValueError, TypeError):
            kept = []
        beside = policy.parent / "data"
        return kept or ([beside] if beside.is_dir() else [])

    def keep(self, policy: Path, data: Iterable[Path]) -> None:
        self._stored.setValue(_key(policy), json.dumps(list(map(str, data))))
        self._stored.sync()


def _key(policy: Path) -> str:
    return hashlib.sha256(bytes(policy)).hexdigest()
