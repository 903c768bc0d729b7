"""Running the tasks of a job: in this process, on all of its cores, or on a Dask cluster.

A task's function must stand at the top of a module and change nothing, since a task may be run again.
"""

from __future__ import annotations

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Final, Protocol

from policy_studio.workers.futures import Result, Task, results_in_order

# Starting the other processes takes about this long, so shorter jobs are spared it.
_SECONDS_ALONE: Final = 0.4
_MOST_PROCESSES: Final = 60  # Windows can wait for no more.


class Executor(Protocol):
    """Something that applies a function to each of a job's tasks."""

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield the results in the order of the tasks, of which only a few are drawn ahead."""


class ThisProcess:
    """The executor that runs each task here, when its result is asked for."""

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        return map(function, tasks)


THIS_PROCESS: Final = ThisProcess()


class AllCores:
    """The executor that starts in this process, and moves to a pool of processes once a job proves long."""

    def __init__(self, cores: int, seconds_alone: float = _SECONDS_ALONE) -> None:
        self._cores = cores
        self._seconds_alone = seconds_alone
        self._pool: Any = None

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        tasks, due = iter(tasks), time.monotonic() + self._seconds_alone
        while self._pool is None and time.monotonic() < due:
            if not (first := list(islice(tasks, 1))):
                return
            yield function(first[0])
        ahead = list(islice(tasks, 2))
        if len(ahead) < 2:
            yield from map(function, ahead)
        else:
            yield from self._on_pool(function, chain(ahead, tasks))

    def _on_pool(self, function: Callable[[Task], Result], tasks: Iterator[Task]) -> Iterator[Result]:
        import multiprocessing
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        unfinished: deque[Task] = deque()

        def submit(task: Task) -> Any:
            unfinished.append(task)
            return self._pool.submit(function, task)

        self._pool = self._pool or ProcessPoolExecutor(self._cores, multiprocessing.get_context("spawn"), _join_pool)
        try:
            for result in results_in_order(submit, tasks, 2 * self._cores):
                unfinished.popleft()
                yield result
        except BrokenExecutor:  # A worker was killed, perhaps for its memory.
            yield from map(function, chain(unfinished, tasks))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _join_pool() -> None:
    """Set up a worker of the pool, so that it ignores Ctrl+C and ends with its parent."""
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent says that it was interrupted.
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def executor_for(scheduler: str | None) -> Iterator[Executor]:
    """Yield the executor for the cluster at this address, or else for this machine's cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if scheduler is not None:
        from policy_studio.workers.cluster import connected

        with connected(scheduler) as cluster:
            yield cluster
    elif cores == 1:
        yield THIS_PROCESS
    else:
        local = AllCores(min(cores, _MOST_PROCESSES))
        try:
            yield local
        finally:
            local.close()
