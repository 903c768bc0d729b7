"""Verifying any file that Policy Studio makes. Its content says what it is, and its name does not."""

from __future__ import annotations

from pathlib import Path

from policy_studio.actions.log.read import read_checkpoint
from policy_studio.actions.log.verify import LogVerification, verify_log
from policy_studio.audit.schema import SQLITE_HEADER
from policy_studio.logic.errors import InputError
from policy_studio.logic.progress import Progress
from policy_studio.reports.verdict import ReportVerdict
from policy_studio.workers.executors import THIS_PROCESS, Executor


def verify_file(
    path: Path, checkpoint: Path | None = None, *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> LogVerification | ReportVerdict:
    """Verify a log, a report, a certificate or an audit pack.

    Either result has `kind`, `valid`, `problems`, `checks`, `notes`, `lines()` and `as_json()`.
    """
    try:
        with path.open("rb") as file:
            is_log = file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from None
    kept = read_checkpoint(checkpoint) if checkpoint else None
    if is_log:
        return verify_log(path, kept, progress=progress, executor=executor)
    from policy_studio.actions.verify_report import verify_report  # The PDF reader is slow to load.

    return verify_report(path, kept, progress)
