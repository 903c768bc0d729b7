"""Deciding again from what a log holds, and comparing the answers with those that it recorded."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from policy_studio.logic.progress import Progress
from policy_studio.runs.verify import replay as replaying
from policy_studio.runs.verify.replay import Replay
from policy_studio.workers.executors import THIS_PROCESS, Executor

__all__ = ["Replay", "replay"]


def replay(
    log: Path, ids: Sequence[int] = (), *, progress: Progress | None = None, executor: Executor = THIS_PROCESS
) -> Replay:
    """Replay the decisions with these ids, or all if none is given. A log that was changed is not replayed."""
    return replaying.replay(log, ids, progress=progress, executor=executor)
