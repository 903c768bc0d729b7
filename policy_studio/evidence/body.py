"""Which of a table's rows are data, and which are titles, footers and notes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Final

from policy_studio.evidence.cells.columns import TRUTHS
from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.cells.numbers import looks_like_number
from policy_studio.evidence.grids import Cell, Figure, Grid, Row, is_filled
from policy_studio.evidence.headings import heading_texts
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.names import shown, tidy

_SUM: Final = (
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|gesamtergebnis|totaal|totale|合计|合計)|average|count"
)
_SUM_WORD: Final = re.compile(rf"(?:^|\W)(?:{_SUM})(?:$|\W)")
_SUM_ALONE: Final = re.compile(rf"\W*(?:{_SUM})(?:\W+(?:of|for|all|rows|records|[0-9]+)\b)*\W*")
_RULE: Final = re.compile(r"[-=_+|: ]{3,}|```\w*")
_LONGEST_LABEL: Final = 100


@dataclass(frozen=True, slots=True)
class Shape:
    """What the columns are for, as far as it tells data from the rest."""

    headings: Sequence[str]
    used: Collection[int]
    numbers: Collection[int] = ()
    names: int | None = None
    words: Collection[str] = ()  # what a footer's label may add to "Total": the kind, and the fields


@dataclass(slots=True)
class Body:
    rows: list[Row] = field(default_factory=list)  # as wide as the headings, unless they have a fault
    suspects: dict[int, str] = field(default_factory=dict)  # by row number: why it may be no record at all
    problems: list[DataProblem] = field(default_factory=list)


def read_body(grid: Grid, header_at: int, shape: Shape) -> Body:
    """A `header_at` of -1 means that there are no headings."""
    body, width = Body(), len(shape.headings)
    rows = grid.rows[header_at + 1 :]
    for row in grid.rows[: max(header_at, 0)]:
        if _looks_like_data(row, shape):
            body.rows.append(Row(row.number, (), "it looks like data, but stands above the headings"))
    widths = _widths(rows, shape) if grid.counted else None
    notes = _notes(rows, shape, body) if not grid.keyed else 0
    # A footer leaves some column of text blank, or has its label in one. Other rows need no closer look.
    probe = (
        shape.names if shape.names is not None else min(set(shape.used) - set(shape.numbers) or shape.used, default=0)
    )
    odd = _odd_cells(rows, probe, shape.headings[probe : probe + 1])
    for row in rows[: len(rows) - notes]:
        if len(row.cells) != width or row.fault or row.cells[probe] in odd:
            if not row.fault and (what := _furniture(row, shape, body)):
                body.problems.append(DataProblem("warning", f"{what}, and is not counted.", grid.label, row.number))
                continue
            row = _fitted(row, width, widths)
        body.rows.append(row)
    for row in rows[len(rows) - notes :]:
        message = f"{shown(_filled(row)[0][1])} is a note below the table, and is not counted."
        body.problems.append(DataProblem("warning", message, grid.label, row.number))
    _report_unheaded(grid, body, shape, rows)
    return body


def _odd_cells(rows: Sequence[Row], column: int, heading: Sequence[str]) -> set[Cell]:
    def ordinary(cell: Cell) -> bool:
        return (
            is_filled(cell)
            and not _names_sum(cell)
            and not _RULE.fullmatch(text := tidy(str(cell)))
            and text not in heading
        )

    return {cell for cell in {row.cells[column] for row in rows if len(row.cells) > column} if not ordinary(cell)}


def _filled(row: Row) -> list[tuple[int, Cell]]:
    return [(column, cell) for column, cell in enumerate(row.cells) if is_filled(cell)]


def _widths(rows: Sequence[Row], shape: Shape) -> set[int]:
    """A row of any other width has lost or gained a separator, so its cells may be under the wrong headings."""
    headed = max((column + 1 for column, heading in enumerate(shape.headings) if heading), default=0)
    counts = Counter(len(row.cells) for row in rows if not any(map(is_filled, row.cells[headed:])))
    usual = {width for width, count in counts.items() if width >= headed and 2 * count > len(rows)}
    return usual | {len(shape.headings), headed}


def _fitted(row: Row, width: int, widths: set[int] | None) -> Row:
    count = len(row.cells)
    if row.fault or count == width:
        return row
    if widths is not None and (count not in widths or any(map(is_filled, row.cells[width:]))):
        return row._replace(fault=f"it has {count:,} cell{'s' * (count != 1)}, and the headings have {width:,}")
    return row._replace(cells=[*row.cells[:width], *[""] * (width - count)])


def _looks_like_data(row: Row, shape: Shape) -> bool:
    """Sorting a sheet with its headings leaves rows above them."""
    cells = [cell for _, cell in _filled(row)]
    typed = (
        isinstance(cell, Figure) or looks_like_date(cell) or str(cell).casefold() in TRUTHS or str(cell)[0].isdigit()
        for cell in cells
    )
    label = bool(cells) and str(cells[0]).rstrip().endswith(":")
    return len(cells) > max(1, len(shape.headings) / 2) and not label and any(typed)


def _furniture(row: Row, shape: Shape, body: Body) -> str:
    """What the row is, if it is no data."""
    filled = _filled(row)
    if all(isinstance(cell, str) and _RULE.fullmatch(cell.strip()) for _, cell in filled):
        return "This is a ruled line"
    if len(filled) > 1 and heading_texts(row.cells)[: len(shape.headings)] == list(shape.headings):
        return "This repeats the headings"
    labels = [(column, cell) for column, cell in filled if _names_sum(cell)]
    if not labels:
        return ""
    column, label = labels[0]
    others = [(place, cell) for place, cell in filled if place != column]
    if not all(place not in shape.used or looks_like_number(cell) for place, cell in others):
        return ""
    if any(place in shape.used and place not in shape.numbers and not str(cell).isdigit() for place, cell in others):
        return ""
    if any(place == shape.names for place, _ in others):
        return ""
    words = tidy(str(label)).casefold()
    for word in sorted(shape.words, key=len, reverse=True):
        words = words.replace(word.casefold(), "")
    if _SUM_ALONE.fullmatch(words):
        return f"{shown(label)} is a footer"
    expected = set(shape.used) - set(shape.numbers) - {column}
    if expected and not expected & {place for place, _ in others}:
        body.suspects[row.number] = f"{shown(label)} may be a subtotal or a record. Remove the row, or fill it in."
    return ""


def _names_sum(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and bool(_SUM_WORD.search(cell.casefold()))


def _notes(rows: Sequence[Row], shape: Shape, body: Body) -> int:
    """How many of the last rows are remarks: one cell of several words, under a column whose cells have one."""

    def remark(row: Row) -> int | None:
        filled = _filled(row)
        if row.fault or len(filled) != 1 or not isinstance(text := filled[0][1], str):
            return None
        other_separators = max(map(text.count, ",;\t|")) >= max(len(shape.headings) - 1, 1)
        return filled[0][0] if " " in text.strip() and not other_separators and not _names_sum(text) else None

    count = next((count for count, row in enumerate(reversed(rows)) if remark(row) is None), len(rows))
    above, below = rows[: len(rows) - count], rows[len(rows) - count :]
    if not below or not above or len(shape.headings) < 2:
        return 0
    columns = {column for row in below if (column := remark(row)) is not None} & set(shape.used)
    spaced = (
        " " in str(cell).strip() and not _names_sum(cell) and not looks_like_date(cell)
        for row in above
        for column in columns - set(shape.numbers)
        for cell in row.cells[column : column + 1]
    )
    if not any(spaced):
        return count
    if below[0].number > above[-1].number + 1:
        body.suspects |= dict.fromkeys(
            (row.number for row in below), "It may be a note or a record. Remove the row, or fill it in."
        )
    return 0


def _report_unheaded(grid: Grid, body: Body, shape: Shape, rows: Sequence[Row]) -> None:
    width = len(shape.headings)
    blank = [column for column, heading in enumerate(shape.headings) if not heading and column not in shape.used]
    columns = {column for column in blank if any(not row.fault and is_filled(row.cells[column]) for row in body.rows)}
    if not grid.counted:
        columns |= {column for row in rows if len(row.cells) > width for column, _ in _filled(row) if column >= width}
    for column in sorted(columns):
        body.problems.append(DataProblem("warning", f"Column {column + 1} has no heading, and is ignored.", grid.label))
