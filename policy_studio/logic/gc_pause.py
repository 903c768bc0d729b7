"""A way to pause Python's cycle collector during work that makes no cycles."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the cycle collector, which would take most of the time of work that makes millions of objects."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def free_recent_cycles() -> None:
    """Free what the last piece of a long job has left behind, without going through all that the job keeps."""
    gc.collect(1)
