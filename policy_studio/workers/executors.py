"""Running the pieces of a job: in this process, on all of its cores, or on a Dask cluster.

A piece's function must stand at the top of a module and change nothing, since a piece may be run again.
"""

from __future__ import annotations

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Final, Protocol, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Starting the other processes takes about this long, so shorter jobs are spared it.
_SECONDS_ALONE: Final = 0.4


class Executor(Protocol):
    def map(self, function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        """The results come in the order of the pieces, of which only a few are drawn ahead."""


class ThisProcess:
    def map(self, function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        return map(function, pieces)


THIS_PROCESS: Final = ThisProcess()


class AllCores:
    def __init__(self, cores: int, seconds_alone: float = _SECONDS_ALONE) -> None:
        self._cores = cores
        self._seconds_alone = seconds_alone
        self._pool: Any = None

    def map(self, function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        pieces, due = iter(pieces), time.monotonic() + self._seconds_alone
        while self._pool is None and time.monotonic() < due:
            if not (first := list(islice(pieces, 1))):
                return
            yield function(first[0])
        ahead = list(islice(pieces, 2))
        if len(ahead) < 2:
            yield from map(function, ahead)
        else:
            yield from self._shared_out(function, chain(ahead, pieces))

    def _shared_out(self, function: Callable[[Piece], Result], pieces: Iterator[Piece]) -> Iterator[Result]:
        import multiprocessing
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        unfinished: deque[Piece] = deque()

        def submit(piece: Piece) -> Any:
            unfinished.append(piece)
            return self._pool.submit(function, piece)

        self._pool = self._pool or ProcessPoolExecutor(self._cores, multiprocessing.get_context("spawn"), _join_pool)
        try:
            for result in in_order(submit, pieces, 2 * self._cores):
                unfinished.popleft()
                yield result
        except BrokenExecutor:  # a worker was killed, perhaps for its memory
            yield from map(function, chain(unfinished, pieces))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def in_order(submit: Callable[[Piece], Any], pieces: Iterator[Piece], ahead: int) -> Iterator[Any]:
    """`submit` gives a future."""
    running = deque(map(submit, islice(pieces, ahead)))
    while running:
        result = running.popleft().result()
        running.extend(map(submit, islice(pieces, 1)))
        yield result


def _join_pool() -> None:
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says that it was interrupted
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def executor_for(scheduler: str | None) -> Iterator[Executor]:
    """The cluster at that address, or else this machine's cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if scheduler is not None:
        from policy_studio.workers.cluster import connected

        with connected(scheduler) as cluster:
            yield cluster
    elif cores == 1:
        yield THIS_PROCESS
    else:
        local = AllCores(min(cores, 60))  # Windows can wait for no more
        try:
            yield local
        finally:
            local.close()
