"""Opening the window. Qt is imported only once it is known to work here."""

from __future__ import annotations

import signal
import sys
from functools import partial
from pathlib import Path

from policy_studio import __version__
from policy_studio.gui.display import UNUSABLE, start_qt, why_no_window


def run(file: Path | None, log: Path | None = None) -> int:
    """Open the window and return its exit status.

    If it cannot open, say why and return, for a command with more to say.
    """
    if reason := why_no_window():
        print(reason, file=sys.stderr)
        return UNUSABLE
    return run_or_end(file, log)


def run_or_end(file: Path | None, log: Path | None = None) -> int:
    """Open the window on a policy, a log or a report, and return its exit status. If it cannot open, the process ends.

    A policy's decisions go to `log`, if one is given.
    """
    application = start_qt(partial(print, file=sys.stderr, flush=True))
    from policy_studio.gui.background import Lanes
    from policy_studio.gui.main_window import MainWindow

    application.setApplicationName("Policy Studio")
    application.setApplicationVersion(__version__)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would raise inside some slot, and carry on
    lanes = Lanes()
    try:
        window = MainWindow(lanes)
        sys.excepthook = lambda _, error, __: window.report_fault(error)
        window.show_within_screen()
        window.begin(file, log)
        return application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        lanes.close()
