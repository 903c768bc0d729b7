"""The program: the command line, which opens the window when it is given no command."""

from __future__ import annotations

import multiprocessing
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from policy_studio.actions.lab_runs import LabReport, LabRequest, ProgressBars


def _open_window(file: Path | None, log: Path | None = None) -> int:
    from policy_studio.gui.application import run

    return run(file, log)


def _run_lab(request: LabRequest, bars: ProgressBars) -> LabReport:
    from policy_studio.lab.running import run

    return run(request, bars)


def main() -> None:
    multiprocessing.freeze_support()
    from policy_studio.cli.experiments import lab_commands
    from policy_studio.cli.program import program, run

    program.add_command(lab_commands(_run_lab))
    raise SystemExit(run(_open_window))


if __name__ == "__main__":
    main()
