"""A long sequence that is kept elsewhere, and fetched a stretch at a time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import Any, Final, NamedTuple, overload

# What goes back more often than this is not reading in order, and is better served from memory.
_MOST_TURNS: Final = 16


class Stretch(NamedTuple):
    size: int
    fetch: Callable[[], Any]


class Stretches(Sequence[Any]):
    """Read in order, it holds one stretch in memory."""

    def __init__(self, parts: Iterable[Stretch]) -> None:
        self.parts = [part for part in parts if part.size]
        self.starts = [0, *accumulate(part.size for part in self.parts)]
        self._held: dict[int, Any] = {}
        self._last = self._turns = 0

    def __len__(self) -> int:
        return self.starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(part.fetch() for part in self.parts)

    @overload
    def __getitem__(self, at: int) -> Any: ...
    @overload
    def __getitem__(self, at: slice) -> list[Any]: ...
    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return [item for part, rows in self.covering(at) for item in part[rows]]
        number = bisect_right(self.starts, at := range(len(self))[at]) - 1
        return self._part(number)[at - self.starts[number]]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot fetch its parts, so it is sent them."""
        return held, ([part.fetch() for part in self.parts],)

    def covering(self, rows: slice) -> Iterator[tuple[Any, slice]]:
        """Each stretch that holds some of these consecutive rows, with where it has them."""
        start, stop, _ = rows.indices(len(self))
        while start < stop:
            number = bisect_right(self.starts, start) - 1
            first, end = self.starts[number : number + 2]
            yield self._part(number), slice(start - first, min(stop, end) - first)
            start = end

    def _part(self, number: int) -> Any:
        if number not in self._held:
            self._turns += number < self._last
            if self._turns <= _MOST_TURNS:
                self._held.clear()
            self._held[number], self._last = self.parts[number].fetch(), number
        return self._held[number]


def held(parts: Sequence[Any]) -> Stretches:
    return Stretches(Stretch(len(part), partial(parts.__getitem__, at)) for at, part in enumerate(parts))
