"""Opening the window. Qt is imported only once it is known to work here."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

from policy_studio import __version__
from policy_studio.gui.display import why_no_window


def run(file: Path | None, log: Path | None = None) -> int:
    """`file` is a policy, a log or a report. A policy's decisions go to `log`, if one is given."""
    if reason := why_no_window():
        print(reason, file=sys.stderr)
        return 2
    from PySide6.QtWidgets import QApplication

    from policy_studio.gui.background import Lanes
    from policy_studio.gui.main_window import MainWindow

    application = QApplication(["policy-studio"])
    application.setApplicationName("Policy Studio")
    application.setApplicationVersion(__version__)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would raise inside some slot, and carry on
    lanes = Lanes()
    try:
        window = MainWindow(lanes)
        sys.excepthook = lambda _, error, __: window.report_fault(error)
        window.show()
        window.begin(file, log)
        return application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        lanes.close()
