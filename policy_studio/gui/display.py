"""Finding out whether a window can be opened. Qt aborts the process where it cannot, so a child tries first."""

from __future__ import annotations

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Final

from policy_studio.workers.child import Child
from policy_studio.workers.messages import Done

_WITHOUT: Final = "The commands work without a window: see “policy-studio --help”."
_LIBRARIES: Final = (
    "Check that the display can be reached, and that Qt's system libraries are installed. On Debian or Ubuntu: "
    "apt-get install libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)


def why_no_window() -> str | None:
    if sys.platform in ("win32", "darwin"):
        return None
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        return f"The window cannot open, since there is no display. {_WITHOUT}"
    child = Child()
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "messages")
        notes.touch()
        ending = child.run(partial(_try_qt, notes))
        child.end()
        if isinstance(ending, Done):
            return None
        said = notes.read_text(encoding="utf-8").strip() or ending.message
    return f"The window cannot open. Qt says:\n{said}\n{_LIBRARIES}\n{_WITHOUT}"


def _try_qt(notes: Path) -> None:
    def note(text: object, fatal: bool) -> None:
        with notes.open("a", encoding="utf-8") as file:
            print(" ", str(text).partition("\n")[0], file=file)
        if fatal:
            os._exit(1)  # before Qt aborts, which would leave a core file

    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        note(error, fatal=True)
    QtCore.qInstallMessageHandler(lambda kind, _, text: note(text, kind == QtCore.QtMsgType.QtFatalMsg))
    QtWidgets.QApplication([])
