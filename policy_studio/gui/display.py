"""Starting Qt. Where it cannot open a window it aborts the process, so it is stopped just before, with a message."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

UNUSABLE: Final = 2

_WITHOUT: Final = "The commands work without a window: see “policy-studio --help”."
_LIBRARIES: Final = (
    "Check that the display can be reached, and that Qt's system libraries are installed. On Debian or Ubuntu: "
    "apt-get install libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
_ALWAYS_A_DISPLAY: Final = sys.platform in ("win32", "darwin")


def start_qt(explain: Callable[[str], object]) -> QApplication:
    """Start Qt and return its application. If it cannot start, `explain` is told why, and the process ends."""
    said: list[str] = []

    def give_up(why: str) -> None:
        explain(why)
        os._exit(UNUSABLE)  # Qt is about to abort, which would leave a core file.

    def note(text: object, fatal: bool) -> None:
        said.append("  " + str(text).partition("\n")[0])
        if fatal:
            give_up("\n".join(["The window cannot open. Qt says:", *said, _LIBRARIES, _WITHOUT]))

    if not (_ALWAYS_A_DISPLAY or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))):
        give_up(f"The window cannot open, since there is no display. {_WITHOUT}")
    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        note(error, fatal=True)
    QtCore.qInstallMessageHandler(lambda kind, _, text: note(text, kind == QtCore.QtMsgType.QtFatalMsg))
    application = QtWidgets.QApplication(["policy-studio"])
    QtCore.qInstallMessageHandler(None)
    return application


def why_no_window() -> str | None:
    """Return why no window can open, or None if one can. A child tries it, so that this process survives."""
    import tempfile
    from functools import partial

    from policy_studio.workers.child import Child
    from policy_studio.workers.messages import Done

    if _ALWAYS_A_DISPLAY:
        return None
    child = Child()
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "messages")
        notes.touch()
        ending = child.run(partial(_try_qt, notes))
        child.end()
        return None if isinstance(ending, Done) else notes.read_text(encoding="utf-8") or ending.message


def _try_qt(notes: Path) -> None:
    start_qt(lambda why: notes.write_text(why, encoding="utf-8"))
