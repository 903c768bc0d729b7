"""Keeping a few tasks running while their results are taken in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def results_in_order(submit: Callable[[Task], Any], tasks: Iterator[Task], ahead: int) -> Iterator[Any]:
    """Yield the result of each task, with at most `ahead` of them submitted at a time. `submit` returns a future."""
    running = deque(map(submit, islice(tasks, ahead)))
    while running:
        result = running.popleft().result()
        running.extend(map(submit, islice(tasks, 1)))
        yield result
