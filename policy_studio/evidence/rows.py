"""A table's rows, packed so that a million fit in memory and a column is read without going through them."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Final, overload

from policy_studio.evidence.grids import Cell, Row

PAGE_ROWS: Final = 2_000
_BETWEEN: Final = "\0"


class Page:
    """Rows of one width and without a fault, column by column; or any other rows, as they are."""

    def __init__(self, numbers: Sequence[int], cells: Sequence[Sequence[Cell]], faults: Sequence[str] = ()) -> None:
        self.numbers = array("q", numbers)
        self.loose: list[Row] = []
        self.width = max(map(len, cells))
        self._columns: list[Any] = []
        if self.width and not any(faults) and len(set(map(len, cells))) == 1:
            self._columns = list(map(_packed, zip(*cells, strict=True)))
        else:
            self.loose = list(map(Row, numbers, cells, faults or [""] * len(cells)))

    def column(self, at: int) -> Sequence[Cell]:
        if self.loose or at >= self.width:
            return [row.cells[at] if at < len(row.cells) else "" for row in self.loose] or [""] * len(self.numbers)
        packed = self._columns[at]
        return packed.split(_BETWEEN) if isinstance(packed, str) else list(packed)

    def rows(self) -> list[Row]:
        cells = map(list, zip(*map(self.column, range(self.width)), strict=True))
        return self.loose or list(map(Row, self.numbers, cells))


def _packed(cells: tuple[Any, ...]) -> str | tuple[Cell, ...]:
    try:
        text = _BETWEEN.join(cells)
    except TypeError:  # not all are text
        return cells
    return text if text.count(_BETWEEN) == len(cells) - 1 else cells


def pages_of(rows: Iterable[Row]) -> Iterator[Page]:
    rows = iter(rows)
    while some := list(islice(rows, PAGE_ROWS)):
        yield Page(*zip(*some, strict=True))


class Rows(Sequence[Row]):
    """In the order of their numbers."""

    def __init__(self, pages: Iterable[Page] = ()) -> None:
        self.pages = list(pages)
        self._ends = array("q")
        for page in self.pages:
            self._ends.append(len(self) + len(page.numbers))
        self._open: tuple[Page | None, list[Row]] = None, []

    @staticmethod
    def of(rows: Iterable[Row]) -> Rows:
        return rows if isinstance(rows, Rows) else Rows(pages_of(rows))

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(map(Page.rows, self.pages))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(Row.__eq__, self, other))

    @overload
    def __getitem__(self, at: int) -> Row: ...
    @overload
    def __getitem__(self, at: slice) -> list[Row]: ...
    def __getitem__(self, at: int | slice) -> Row | list[Row]:
        if isinstance(at, slice):
            return list(map(self.__getitem__, range(len(self))[at]))
        at = range(len(self))[at]
        page = self.pages[number := bisect_left(self._ends, at + 1)]
        if self._open[0] is not page:
            self._open = page, page.rows()
        return self._open[1][at - self._ends[number]]

    def numbers(self) -> array[int]:
        return array("q", chain.from_iterable(page.numbers for page in self.pages))

    def column(self, at: int) -> list[Cell]:
        """A row that stops short of it gives a blank."""
        return list(chain.from_iterable(page.column(at) for page in self.pages))

    def unlike(self, width: int) -> Iterator[Row]:
        """Those with a fault, or of another width."""
        suspects = (page.rows() for page in self.pages if page.loose or page.width != width)
        return (row for row in chain.from_iterable(suspects) if row.fault or len(row.cells) != width)

    def without(self, numbers: set[int]) -> Rows:
        def kept(page: Page) -> Iterable[Page]:
            if numbers.isdisjoint(page.numbers):
                return [page]
            return pages_of(row for row in page.rows() if row.number not in numbers)

        return Rows(chain.from_iterable(map(kept, self.pages))) if numbers else self
