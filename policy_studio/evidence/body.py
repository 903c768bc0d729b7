"""The rows of a table that are data, each lined up with the headings or marked as broken."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

from policy_studio.evidence.cells.columns import TRUTHS
from policy_studio.evidence.footers import Shape, oddities
from policy_studio.evidence.grids import Budget, Cell, Grid, Row, filled_cells, is_filled
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.rows import Rows

_SAMPLE_ROWS: Final = 1_000


@dataclass(slots=True)
class Body:
    rows: Rows  # those whose cells are under their headings
    broken: list[Row] = field(default_factory=list)  # each has a fault
    suspects: dict[int, str] = field(default_factory=dict)  # by row number: why it may be no record at all
    problems: list[DataProblem] = field(default_factory=list)


def read_body(grid: Grid, header_at: int, shape: Shape) -> Body:
    """A `header_at` of -1 means that there are no headings."""
    body = Body(rows := Rows.of(grid.rows).without({row.number for row in grid.rows[: header_at + 1]}))
    body.broken += _misplaced(grid.rows[: max(header_at, 0)], rows[:_SAMPLE_ROWS], shape)
    Budget(grid.label).spend(len(rows), max(shape.used, default=-1) + 1)
    widths = _widths(rows, shape) if grid.counted else set()
    dropped = set()
    for number, oddity in sorted(oddities(rows, shape, grid.counted).items()):
        if oddity.certain:
            body.problems.append(DataProblem("warning", f"{oddity.what}, and is not counted.", grid.label, number))
            dropped.add(number)
        else:
            body.suspects[number] = f"{oddity.what}. Remove the row, or fill it in."
    for row in rows.unlike(len(shape.headings) if grid.counted else None):
        if grid.counted and not row.fault:
            row = _counted(row, len(shape.headings), widths)
        if row.fault and row.number not in dropped:
            body.broken.append(row)
    body.rows = rows.without(dropped | {row.number for row in body.broken})
    for column in _unheaded(body.rows, shape):
        body.problems.append(DataProblem("warning", f"Column {column + 1} has no heading, and is ignored.", grid.label))
    return body


def likeness(cell: Cell) -> str:
    """What the cells of one column tend to have in common: E1 is like E27, and yes like no."""
    text = str(cell).strip().casefold()
    return "yes" if text.isalpha() and text in TRUTHS else re.sub("[0-9]+(?:[.,][0-9]+)*", "0", text)


def _misplaced(titles: Sequence[Row], below: Sequence[Row], shape: Shape) -> Iterator[Row]:
    """Sorting a sheet together with its headings leaves data above them."""
    columns = shape.used - {shape.names}
    if not any(len(filled_cells(row)) > 1 for row in titles):
        return
    usual = {(at, likeness(cell)) for row in below for at, cell in filled_cells(row).items() if at in columns}
    for row in titles:
        filled = filled_cells(row)
        compared = [(at, likeness(cell)) in usual for at, cell in filled.items() if at in columns]
        labelled = str(next(iter(filled.values()), "")).rstrip().endswith(":")
        if len(filled) > 1 and 2 * sum(compared) > len(compared) and not labelled and 3 * len(compared) >= len(columns):
            yield Row(row.number, (), "it looks like data, but stands above the headings")


def _widths(rows: Rows, shape: Shape) -> set[int]:
    """A row of any other width has lost or gained a separator, so its cells may be under the wrong headings."""
    headed = max((column + 1 for column, heading in enumerate(shape.headings) if heading), default=len(shape.headings))
    counts = Counter(len(row.cells) for row in rows.unlike(headed) if not any(map(is_filled, row.cells[headed:])))
    return {headed} | {width for width, count in counts.items() if width >= headed and 2 * count > len(rows)}


def _counted(row: Row, width: int, widths: set[int]) -> Row:
    count = len(row.cells)
    if count in widths and not any(map(is_filled, row.cells[width:])):
        return row
    return row._replace(fault=f"it has {count:,} cell{'s' * (count != 1)}, and the headings have {width:,}")


def _unheaded(rows: Rows, shape: Shape) -> list[int]:
    headed = shape.used | {column for column, heading in enumerate(shape.headings) if heading}
    pages = ((page, at) for page in rows.pages for at in range(page.width) if at not in headed)
    return sorted({at for page, at in pages if any(map(is_filled, set(page.cells(at))))})
