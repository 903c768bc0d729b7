"""Report progress, and measure CPU time."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import Self, TypeVar

from policy_studio.actions.lab import Progress

_Item = TypeVar("_Item")


class Meter:
    """Reports progress towards a total, over several loops."""

    def __init__(self, progress: Progress = None, total: int = 0) -> None:
        self._progress = progress
        self._total = total
        self._done = 0

    def over(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """Yield the items, and count each as one unit of the total."""
        for item in items:
            if self._progress:
                self._progress(self._done, self._total)
            yield item
            self._done += 1


class Stopwatch:
    """Measures a block's CPU time, which other programs disturb less than they do the clock."""

    seconds = 0.0

    def __enter__(self) -> Self:
        self._start = time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.process_time() - self._start
