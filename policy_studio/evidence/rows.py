"""A table's rows, packed in blocks, so that few are in memory and a column is read without going through them."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, Final, NamedTuple, overload

from policy_studio.evidence.grids import Cell, Figure, Look, Row
from policy_studio.evidence.spill import SpillStore

BLOCK_ROWS: Final = 2_000
_BLOCK_CELLS: Final = 500_000
_BETWEEN: Final = "\0"
_LOOSE_CELL_BYTES: Final = 100


def cell_at(row: Row, column: int) -> Cell:
    """Return a row's cell in a column. A workbook's row ends at its last filled cell, so any later one is a blank."""
    return row.cells[column] if column < len(row.cells) else ""


class _Figures(NamedTuple):
    """A packed column of blanks and of numbers that all have one format."""

    texts: str
    look: Look


class RowBlock:
    """Some consecutive rows, stored column by column. A column has no entry for the rows that stop short of it."""

    def __init__(
        self, scratch: SpillStore, numbers: Sequence[int], cells: Sequence[Sequence[Cell]], faults: Sequence[str] = ()
    ) -> None:
        self.numbers = array("q", numbers)
        self._faults = faults if any(faults) else ()
        widths = array("i", map(len, cells))
        self.width, self._narrowest = max(widths), min(widths)
        self._widths = widths if self.width > self._narrowest else ()  # empty if all rows are equally wide
        self._columns = [scratch.keep(*_packed(column)) for column in zip(*cells, strict=False)]
        for at in range(self._narrowest, self.width):
            cells = [row for row in cells if len(row) > at]
            self._columns.append(scratch.keep(*_packed(tuple([row[at] for row in cells]))))

    def is_even(self, width: int | None) -> bool:
        """Return True if no row has a fault and, where a width is given, all have that width."""
        return not self._faults and (width is None or self._narrowest == self.width == width)

    def cells(self, at: int) -> list[Cell]:
        """Return the cells of the rows that reach this column."""
        return _unpacked(self._columns[at]()) if at < self.width else []

    def column(self, at: int) -> list[Cell]:
        """Return one cell for each row, with a blank for a row that stops short of this column."""
        if at < self._narrowest:
            return self.cells(at)
        if not self._widths:
            return [""] * len(self.numbers)
        cells = iter(self.cells(at))
        return [next(cells) if width > at else "" for width in self._widths]

    def rows(self) -> list[Row]:
        columns = [iter(self.cells(at)) for at in range(self.width)]
        if self._widths:
            cells = [list(map(next, columns[:width])) for width in self._widths]
        elif columns:
            cells = list(map(list, zip(*columns, strict=True)))
        else:
            cells = [[] for _ in self.numbers]
        return list(map(Row, self.numbers, cells, self._faults or repeat("")))


def _packed(cells: tuple[Any, ...]) -> tuple[object, int]:
    """Return a column in its most compact form, and about how many bytes that takes."""
    try:
        text = _BETWEEN.join(cells)
    except TypeError:  # Not all of them are text.
        filled = list(filter(None, cells))
        if set(map(type, filled)) == {Figure} and len(looks := {cell.look for cell in filled}) == 1:
            text = _BETWEEN.join([cell and cell.text for cell in cells])
            return _Figures(text, looks.pop()), len(text)
    else:
        if text.count(_BETWEEN) == len(cells) - 1:
            return text, len(text)
    return cells, sum(len(cell) + _LOOSE_CELL_BYTES if isinstance(cell, str) else _LOOSE_CELL_BYTES for cell in cells)


def _unpacked(packed: Any) -> list[Any]:
    if isinstance(packed, _Figures):
        texts = packed.texts.split(_BETWEEN)
        figures = {text: text and Figure(text, packed.look) for text in set(texts)}
        return list(map(figures.__getitem__, texts))
    return packed.split(_BETWEEN) if isinstance(packed, str) else list(packed)


class RowPacker:
    """Packs rows into blocks as they come."""

    def __init__(self, scratch: SpillStore, rows: Iterable[Row] = ()) -> None:
        self._scratch = scratch
        self._blocks: list[RowBlock] = []
        self._waiting: list[Row] = []
        self._cells = 0
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        self._waiting.append(row)
        self._cells += len(row.cells)
        if len(self._waiting) >= BLOCK_ROWS or self._cells >= _BLOCK_CELLS:
            self.blocks()

    def blocks(self) -> list[RowBlock]:
        """Pack the rows that are still waiting, and return all the blocks."""
        if self._waiting:
            self._blocks.append(RowBlock(self._scratch, *zip(*self._waiting, strict=True)))
            self._waiting, self._cells = [], 0
        return self._blocks

    def rows(self) -> Rows:
        return Rows(self._scratch, self.blocks())


class Rows(Sequence[Row]):
    """The rows of a table, in the order of their numbers."""

    def __init__(self, scratch: SpillStore, blocks: Iterable[RowBlock] = ()) -> None:
        self.scratch = scratch
        self.blocks = list(blocks)
        self._ends = array("q")
        for block in self.blocks:
            self._ends.append(len(self) + len(block.numbers))

    @staticmethod
    def of(rows: Iterable[Row]) -> Rows:
        """Return the rows packed, unless they already are."""
        return rows if isinstance(rows, Rows) else RowPacker(SpillStore(), rows).rows()

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(map(RowBlock.rows, self.blocks))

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
        number = bisect_left(self._ends, at + 1)
        block = self.blocks[number]
        # Rows are mostly asked for near one another, so the block that was last unpacked is kept.
        unpacked_block, rows = self.scratch.last_unpacked
        if unpacked_block is not block:
            rows = block.rows()
            self.scratch.last_unpacked = block, rows
        start = self._ends[number] - len(block.numbers)
        row: Row = rows[at - start]
        return row

    def numbers(self) -> array[int]:
        """Return the number that each row has in its file."""
        numbers = array("q")
        for block in self.blocks:
            numbers += block.numbers
        return numbers

    def column(self, at: int) -> list[Cell]:
        """Return a whole column, with a blank for a row that stops short of it."""
        return next(self.column_chunks(at, len(self)), [])

    def column_chunks(self, at: int, least: int) -> Iterator[list[Cell]]:
        """Yield a column in chunks, each but the last of at least `least` rows."""
        cells: list[Cell] = []
        for block in self.blocks:
            cells += block.column(at)
            if len(cells) >= least or block is self.blocks[-1]:
                yield cells
                cells = []

    def unlike(self, width: int | None) -> Iterator[Row]:
        """Yield the rows that have a fault or, where a width is given, another width."""
        in_doubt = (block.rows() for block in self.blocks if not block.is_even(width))
        return (row for row in chain.from_iterable(in_doubt) if row.fault or width not in (None, len(row.cells)))

    def changed(self, touches: Callable[[RowBlock], bool], change: Callable[[RowBlock], Iterable[Row]]) -> Rows:
        """Return the rows with each block for which `touches` holds replaced by what `change` makes of it."""
        parts = (
            RowPacker(self.scratch, change(block)).blocks() if touches(block) else [block] for block in self.blocks
        )
        return Rows(self.scratch, chain.from_iterable(parts))

    def without(self, numbers: set[int]) -> Rows:
        """Return the rows but for those with these numbers."""

        def kept(block: RowBlock) -> Iterable[Row]:
            return compress(block.rows(), [number not in numbers for number in block.numbers])

        return self.changed(lambda block: not numbers.isdisjoint(block.numbers), kept) if numbers else self
