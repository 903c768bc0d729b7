"""A long sequence that is kept elsewhere, and fetched a chunk at a time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import Any, Final, NamedTuple, overload

# A reader that goes back more often than this is not reading in order, and is better served from memory.
_MOST_REWINDS: Final = 16


class Chunk(NamedTuple):
    """Consecutive items of a sequence: how many there are, and how to fetch them."""

    size: int
    fetch: Callable[[], Any]


class Chunked(Sequence[Any]):
    """A sequence made of chunks. As long as it is read in order, it holds only one of them in memory."""

    def __init__(self, parts: Iterable[Chunk]) -> None:
        self.chunks = [part for part in parts if part.size]
        self.starts = [0, *accumulate(part.size for part in self.chunks)]
        self._held: dict[int, Any] = {}
        self._last_fetched = 0
        self._rewinds = 0

    def __len__(self) -> int:
        return self.starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(part.fetch() for part in self.chunks)

    @overload
    def __getitem__(self, at: int) -> Any: ...
    @overload
    def __getitem__(self, at: slice) -> list[Any]: ...
    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return [item for part, rows in self.covering(at) for item in part[rows]]
        row = range(len(self))[at]  # This resolves a negative index, and raises IndexError as a list does.
        number = bisect_right(self.starts, row) - 1
        return self._fetched(number)[row - self.starts[number]]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the items themselves, since another process cannot fetch them."""
        return held_chunks, ([part.fetch() for part in self.chunks],)

    def covering(self, rows: slice) -> Iterator[tuple[Any, slice]]:
        """Yield the items of each chunk that holds some of these consecutive rows, with where it has them."""
        start, stop, _ = rows.indices(len(self))
        while start < stop:
            number = bisect_right(self.starts, start) - 1
            first, end = self.starts[number : number + 2]
            yield self._fetched(number), slice(start - first, min(stop, end) - first)
            start = end

    def _fetched(self, number: int) -> Any:
        if number not in self._held:
            if number < self._last_fetched:
                self._rewinds += 1
            if self._rewinds <= _MOST_REWINDS:
                self._held.clear()
            self._held[number] = self.chunks[number].fetch()
            self._last_fetched = number
        return self._held[number]


def held_chunks(parts: Sequence[Any]) -> Chunked:
    """Return a chunked sequence whose chunks are already in memory."""
    return Chunked(Chunk(len(part), partial(parts.__getitem__, at)) for at, part in enumerate(parts))
