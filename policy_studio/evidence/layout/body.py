"""The rows of a table that are data, each lined up with the headings or marked as broken."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from policy_studio.evidence import limits
from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.grids import Budget, Cell, Grid, Row, filled_cells, is_filled
from policy_studio.evidence.layout.footers import non_records
from policy_studio.evidence.layout.heading_rows import LaterHeadings, later_headings, rearranged
from policy_studio.evidence.layout.shape import SAMPLE_ROWS, Profile, TableShape
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.rows import Rows


@dataclass(slots=True)
class Body:
    """The rows below a table's headings, without those that are certainly no records."""

    rows: Rows  # those whose cells are under their headings
    broken: list[Row] = field(default_factory=list)  # each has a fault
    in_doubt: dict[int, str] = field(default_factory=dict)  # by row number: why it may be no record at all
    unheaded: list[int] = field(default_factory=list)  # the columns that have cells but no heading
    is_cut: bool = False  # further rows may have been lost
    problems: list[DataProblem] = field(default_factory=list)


def read_body(grid: Grid, header_at: int, shape: TableShape) -> Body:
    """Return the rows below the headings, sorted into data, broken rows and doubtful ones.

    `header_at` is the index of the last row of headings, or -1 if there are none.
    """
    rows = Rows.of(grid.rows).without({row.number for row in grid.rows[: header_at + 1]})
    body = Body(rows)
    body.broken += _misplaced(grid.rows[: max(header_at, 0)], rows[:SAMPLE_ROWS], shape)
    Budget(grid.label).spend(len(rows), max(shape.used, default=-1) + 1)
    profile = Profile(rows, shape)
    unusual = profile.unusual_rows(rows)
    headings = [] if grid.keyed else list(later_headings(rows, profile, unusual))
    if headings:
        body.problems += [DataProblem("warning", _effect(found), grid.label, found.row.number) for found in headings]
        rows = rearranged(rows, headings, grid.counted)
        profile = Profile(rows, shape)
        unusual = profile.unusual_rows(rows)
    widths = _widths(rows, shape) if grid.counted else set()
    found = dict(sorted(non_records(grid, rows, profile, unusual).items()))
    dropped = {number: row.description for number, row in found.items() if row.certain}
    body.problems += _not_counted(grid, dropped)
    advice = "Remove the row, or make it a clear record, with an id such as “R17” and its other cells."
    body.in_doubt = {number: f"{row.description}. {advice}" for number, row in found.items() if not row.certain}
    for row in rows.unlike(len(shape.headings) if grid.counted else None):
        if grid.counted and not row.fault:
            row = _counted(row, len(shape.headings), widths)
        if row.fault and row.number not in dropped:
            body.broken.append(row)
    body.rows = rows.without(dropped.keys() | {row.number for row in body.broken})
    body.unheaded = _unheaded(body.rows, shape)
    for column in body.unheaded:
        body.problems.append(DataProblem("warning", f"Column {column + 1} has no heading, and is ignored.", grid.label))
    if grid.sheet and not grid.keyed and rows and rows[-1].number in limits.SHEET_ROWS:
        message = "The sheet is full, so further rows may have been cut off. Export the table as CSV, or split it."
        body.problems.append(DataProblem("warning", message, grid.label, rows[-1].number))
        body.is_cut = True
    return body


def _effect(headings: LaterHeadings) -> str:
    """Return the warning about a later row of headings."""
    if headings.order is None:
        return "These headings or units differ from the table's. Move them and their rows to another sheet or file."
    if headings.changes_nothing:
        return "This is a row of headings or units, and is not counted."
    return "This has the headings in another order, and the rows below it are read in that order."


def _not_counted(grid: Grid, causes: Mapping[int, str]) -> Iterator[DataProblem]:
    """Yield the warnings about dropped rows.

    Rows that follow one another and are dropped for one cause get one message.
    """
    # Within a run of rows that follow one another, a row's number and its position rise alike.
    keyed = [(number - position, cause, number) for position, (number, cause) in enumerate(causes.items())]
    for (_, cause), run in groupby(keyed, key=lambda entry: entry[:2]):
        first, *more = (number for _, _, number in run)
        others = f" The same goes for the rows down to row {more[-1]}." if more else ""
        yield DataProblem("warning", f"{cause}, and is not counted.{others}", grid.label, first)


def likeness(cell: Cell) -> str:
    """Return what the cells of one column tend to have in common: E1 is like E27, and yes like no."""
    text = str(cell).strip().casefold()
    return "yes" if text.isalpha() and text in TRUTHS else re.sub("[0-9]+(?:[.,][0-9]+)*", "0", text)


def _misplaced(titles: Sequence[Row], below: Sequence[Row], shape: TableShape) -> Iterator[Row]:
    """Yield the rows above the headings that look like data, as broken rows.

    Sorting a sheet together with its headings leaves data above them.
    """
    columns = shape.used - {shape.names}
    if not any(len(filled_cells(row)) > 1 for row in titles):
        return
    usual = {(at, likeness(cell)) for row in below for at, cell in filled_cells(row).items() if at in columns}
    for row in titles:
        filled = filled_cells(row)
        compared = [(at, likeness(cell)) in usual for at, cell in filled.items() if at in columns]
        labelled = str(next(iter(filled.values()), "")).rstrip().endswith(":")
        mostly_alike = 2 * sum(compared) > len(compared)
        fills_enough = len(filled) > 1 and 3 * len(compared) >= len(columns)
        if mostly_alike and fills_enough and not labelled:
            yield Row(row.number, (), "it looks like data, but stands above the headings")


def _widths(rows: Rows, shape: TableShape) -> set[int]:
    """Return the numbers of cells that a sound row may have.

    A row of any other width has lost or gained a separator, so its cells may be under the wrong headings.
    """
    headed = max((column + 1 for column, heading in enumerate(shape.headings) if heading), default=len(shape.headings))
    counts = Counter(len(row.cells) for row in rows.unlike(headed) if not any(map(is_filled, row.cells[headed:])))
    return {headed} | {width for width, count in counts.items() if width >= headed and 2 * count > len(rows)}


def _counted(row: Row, width: int, widths: set[int]) -> Row:
    """Return the row, with a fault if it has too few or too many cells."""
    count = len(row.cells)
    if count in widths and not any(map(is_filled, row.cells[width:])):
        return row
    noun = "cell" if count == 1 else "cells"
    return row._replace(fault=f"it has {count:,} {noun}, and the headings have {width:,}")


def _unheaded(rows: Rows, shape: TableShape) -> list[int]:
    """Return the columns that have cells but no heading."""
    headed = shape.headed
    blocks = ((block, at) for block in rows.blocks for at in range(block.width) if at not in headed)
    return sorted({at for block, at in blocks if any(map(is_filled, set(block.cells(at))))})
