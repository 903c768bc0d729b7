"""The program: the command line, which opens the window when it is given no command."""

from __future__ import annotations

import multiprocessing
from pathlib import Path


def _open_window(file: Path | None, log: Path | None = None) -> int:
    from policy_studio.gui.application import run

    return run(file, log)


def main() -> None:
    multiprocessing.freeze_support()
    from policy_studio.cli.program import run

    raise SystemExit(run(_open_window))


if __name__ == "__main__":
    main()
