"""Finding the headings and the records of a sheet, before there is a vocabulary to know them by."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from policy_studio.actions.drafting.column_types import likely_types
from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.grids import Cell, Grid, Row, filled_cells, is_filled
from policy_studio.evidence.layout.body import likeness, read_body
from policy_studio.evidence.layout.heading_rows import has_only_words, heading_texts, two_row_headings
from policy_studio.evidence.layout.shape import TableShape, is_number
from policy_studio.evidence.layout.unit_cells import is_unit, unit_text
from policy_studio.evidence.rows import cell_at
from policy_studio.logic.errors import InputError
from policy_studio.logic.values import Type

_MOST_COLUMNS: Final = 300
_YEAR: Final = re.compile("(?:19|20)[0-9]{2}")


class FoundTable(NamedTuple):
    """The headings and records of a sheet, by column."""

    headings: list[str]
    columns: dict[int, list[Cell]]  # the cells of the records
    units: dict[int, str]  # those that a row of units gives


def find_table(grid: Grid) -> FoundTable | None:
    """Return the table in a grid, or None if it has no headings.

    They are the first row that is about as wide as the widest, since a title may stand above them.
    """
    rows = grid.possible_heading_rows()
    widths = [len(filled_cells(row)) for row in rows]
    texts = [heading_texts(row.cells) for row in rows]
    worded = [sum(any(map(str.isalpha, text)) and not looks_like_date(text) for text in row) for row in texts]
    usual = max(widths[:-1] or widths)
    at = next((at for at in range(len(rows)) if 3 * widths[at] > 2 * usual and 2 * worded[at] > widths[at]), None)
    at, headings = _in_two_rows(rows, at, usual) or (at, texts[at or 0])
    if at is None or (not grid.keyed and _is_record(rows[at], rows[at + 1 :])):
        return None
    used = {column for column, heading in enumerate(headings) if heading}
    if len(used) > _MOST_COLUMNS:
        raise InputError(f"{grid.label} has over {_MOST_COLUMNS} columns. Keep those that the policy needs.")
    units = {} if grid.keyed or at + 2 >= len(rows) else _units(rows[at + 1], rows[at + 2])
    if units:
        at += 1
    numbers: dict[int, Type] = {}
    below = list(grid.rows[at + 1 :])
    for column in used:
        likely = next(likely_types(headings[column], list(filter(is_filled, _column(below, column))), {}), None)
        if likely and likely.base == "number":
            numbers[column] = likely
    first = min(used)
    body = read_body(grid, at, TableShape(headings, used, numbers, None if first in numbers else first))
    whole = [row for row in body.rows if not row.fault and row.number not in body.in_doubt]
    return FoundTable(headings, {column: _column(whole, column) for column in sorted(used)}, units)


def _in_two_rows(rows: Sequence[Row], at: int | None, width: int) -> tuple[int, list[str]] | None:
    """Return the headings of two rows, if these name every column between them, and neither does alone."""
    end = len(rows) - 1  # A record must follow the lower row.
    if at is not None:
        end = min(end, at + 2)
    for lower in range(1, end):
        above, below = (filled_cells(rows[place]).keys() for place in (lower - 1, lower))
        together = above - below and below - above and len(above | below) >= width
        if together and not has_only_words(rows[lower + 1]) and has_only_words(rows[lower - 1]):
            headings = two_row_headings(rows[lower - 1], rows[lower], lambda _: False)
            return (lower, headings) if headings else None
    return None


def _units(row: Row, below: Row) -> dict[int, str]:
    """Return the units that a row gives to columns of numbers."""
    cells = filled_cells(row) if has_only_words(row) else {}
    return {at: unit_text(cell) for at, cell in cells.items() if is_unit(cell) and is_number(cell_at(below, at))}


def _is_record(row: Row, below: Sequence[Row]) -> bool:
    """Return True if the supposed headings have dates, numbers or codes just as the rows below them have."""
    cells = filled_cells(row).items()
    # A year may head a column of numbers.
    values = {at: cell for at, cell in cells if any(map(str.isdigit, str(cell))) and not _YEAR.fullmatch(str(cell))}
    return any(
        2 * sum(likeness(cell_at(other, column)) == likeness(cell) for other in below) > len(below)
        for column, cell in values.items()
    )


def _column(rows: Sequence[Row], column: int) -> list[Cell]:
    return [cell_at(row, column) for row in rows]
