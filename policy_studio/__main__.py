"""The program: the command line, which opens the window when it is given no command."""

from __future__ import annotations

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from policy_studio.actions.lab import LabReport, LabRequest, ProgressBars


def _open_window(file: Path | None, log: Path | None = None) -> int:
    from policy_studio.gui.application import run

    return run(file, log)


def _run_lab(request: LabRequest, bars: ProgressBars) -> LabReport:
    from policy_studio.lab.running import run

    return run(request, bars)


def _supply_streams() -> None:
    """Supply the standard streams, which a windowed program on Windows and its child processes lack."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8", errors="replace"))  # noqa: SIM115


def main() -> None:
    """Open the window or run a command, and exit with its status."""
    _supply_streams()
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()
    files = [Path(argument) for argument in sys.argv[1:]]
    # No command has a dot in its name. The window need not wait for the commands to load.
    if len(files) <= 1 and all(file.suffix and os.path.isfile(file) for file in files):  # noqa: PTH113
        from policy_studio.gui.application import run_or_end

        raise SystemExit(run_or_end(files[0] if files else None))
    # Looking for cycles every 700 objects, and once more on the way out, is a sixth of a short command's time.
    gc.set_threshold(100_000)
    from policy_studio.cli.lab import lab_commands
    from policy_studio.cli.program import program, run

    program.add_command(lab_commands(_run_lab))
    status = run(_open_window)
    gc.freeze()
    raise SystemExit(status)


if __name__ == "__main__":
    main()
