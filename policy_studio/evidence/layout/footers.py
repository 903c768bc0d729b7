"""Rows among and below the data that are no records: totals, notes, ruled lines and rows of formulas alone.

Dropping a record would be as wrong as counting one of these, so a row that could be either is a suspect: it is
refused, and may or may not count.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from typing import Final

from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.grids import Cell, Grid, Row, filled_cells
from policy_studio.evidence.layout.shape import (
    RULED_LINE,
    SAMPLE_ROWS,
    Oddity,
    Profile,
    Shape,
    is_empty_result,
    is_number,
)
from policy_studio.evidence.layout.total_labels import read_label
from policy_studio.evidence.layout.total_rows import total_rows
from policy_studio.evidence.names import shown
from policy_studio.evidence.rows import Rows, cell_at

_PROSE: Final = re.compile(r" [a-z]{2}|: ")
_LEAST_SPARE_IDS: Final = 3
_MAYBE_FILLED_DOWN: Final = Oddity("This row may be a record, or only what was filled down a column", certain=False)


def oddities(grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row]) -> dict[int, Oddity]:
    """Return the rows that are or may be no records, by number. The `unusual` rows are those to look at, by place."""
    ruled = {place: Oddity("This is a ruled line") for place, row in unusual.items() if _is_ruled(row)}
    # An object in a JSON file was put there as a record, whatever it holds.
    empty = {} if grid.keyed else _empty_rows(rows, profile, unusual, ruled)
    found = {unusual[place].number: oddity for place, oddity in (empty | ruled).items()}
    found |= total_rows(grid, rows, profile, unusual, {*ruled, *empty})
    found |= _notes(rows.without(set(found)), profile.shape, grid.counted)
    if not grid.keyed and profile.shape.names is not None:
        found |= _spare_ids(rows.without(set(found)), profile)
    for place, row in unusual.items():
        if row.number not in found and (oddity := _caption(rows, place, row, profile, found)):
            found[row.number] = oddity
    return found


def _is_ruled(row: Row) -> bool:
    return all(isinstance(cell, str) and RULED_LINE.fullmatch(cell.strip()) for cell in filled_cells(row).values())


def _empty_rows(rows: Rows, profile: Profile, unusual: Mapping[int, Row], ruled: Collection[int]) -> dict[int, Oddity]:
    """Find the rows that hold only what formulas and numbering leave when they are filled down past the records."""
    shape = profile.shape
    empty = {place: row for place, row in unusual.items() if _is_filled_down(row, place, rows, profile)}
    foot = len(rows)  # from here on there is no record
    while foot - 1 in empty or foot - 1 in ruled or (foot - 1 in unusual and _is_footer(unusual[foot - 1], shape)):
        foot -= 1
    found = {}
    for place, row in empty.items():
        filled = filled_cells(row)
        lacks_much = len(profile.usual - filled.keys()) > 1
        in_a_run = place - 1 in empty or place + 1 in empty
        if not all(is_empty_result(cell) or is_number(cell) for cell in filled.values()):
            certain, doubtful = False, place >= foot and in_a_run
        elif shape.used.isdisjoint(filled):
            zeros = all(map(is_empty_result, filled.values()))
            certain = (place >= foot and (zeros or in_a_run)) or (zeros and lacks_much)
            doubtful = zeros or (place >= foot and lacks_much)
        else:
            certain, doubtful = place >= foot and (lacks_much or in_a_run), place >= foot or lacks_much
        # A formula starts at a record and leaves no gaps, and the row must lack something that records have.
        without_gaps = filled.keys() <= profile.regular
        if certain and place and without_gaps and profile.regular - filled.keys():
            found[place] = Oddity("This row holds only what was filled down a column")
        elif certain or (doubtful and without_gaps):
            found[place] = _MAYBE_FILLED_DOWN
    return found


def _spare_ids(rows: Rows, profile: Profile) -> dict[int, Oddity]:
    """Find the last rows of a form whose ids were filled in beforehand, by number. They may be unfinished records."""
    names = profile.shape.names
    spare = list(takewhile(lambda row: _has_only_id(row, names), (rows[at] for at in reversed(range(len(rows))))))
    if len(spare) < _LEAST_SPARE_IDS or len(spare) == len(rows):
        return {}
    # Records may well have only zeros, or blanks like those above them, or a blank in their one other column.
    records = rows[: min(len(rows) - len(spare), SAMPLE_ROWS)]
    always_filled = set.intersection(*(set(filled_cells(row)) for row in records))
    if len(always_filled) < 3 or any(always_filled <= filled_cells(row).keys() for row in spare):
        return {}
    return {row.number: _MAYBE_FILLED_DOWN for row in spare}


def _has_only_id(row: Row, names: int | None) -> bool:
    filled = filled_cells(row)
    return names in filled and all(is_empty_result(cell) for column, cell in filled.items() if column != names)


def _is_filled_down(row: Row, place: int, rows: Rows, profile: Profile) -> bool:
    filled, used = filled_cells(row), profile.shape.used
    if profile.shape.names in filled and not is_empty_result(filled[profile.shape.names]):
        return False
    if not all(is_empty_result(cell) for column, cell in filled.items() if column in used):
        return False
    # A record may well have zeros and noes, but then it also has its name or its other words.
    named = {column for column in profile.usual_texts if column in profile.shape.types or column not in used}
    if not used.isdisjoint(filled) and not (named or profile.shape.names is not None):
        return False
    others = [column for column, cell in filled.items() if not is_empty_result(cell)]
    return not others or (place > 0 and all(_continues(cell_at(rows[place - 1], at), filled[at]) for at in others))


def _continues(above: Cell, cell: Cell) -> bool:
    """Whether the cell repeats the one above it, as a running balance does, or counts on from it."""
    numbers = [str(it).strip() for it in (above, cell)]
    counted = all(text.isdecimal() and len(text) < 10 for text in numbers) and int(numbers[1]) == int(numbers[0]) + 1
    return cell == above or counted


def _is_footer(row: Row, shape: Shape) -> bool:
    return any(read_label(str(cell), shape.words) for cell in filled_cells(row).values())


def _caption(rows: Rows, place: int, row: Row, profile: Profile, found: Collection[int]) -> Oddity | None:
    """Find a row that has only words, where records have codes and numbers: a section's title, or a translation."""
    filled = filled_cells(row)
    out_of_place = [column for column, cell in filled.items() if profile.is_out_of_place(column, cell)]
    if not out_of_place or profile.has_coded_id(row) or any(map(is_number, filled.values())):
        return None
    above = rows[place - 1].number if place else 0
    starts_section = not place or above in found or row.number > above + 1
    only_words = len(out_of_place) > 1 and profile.figures & profile.usual <= {*out_of_place}
    if starts_section and (len(filled) == 1 or only_words):
        return Oddity(f"{shown(next(iter(filled.values())))} may be a heading or a record", certain=False)
    return None


def _notes(rows: Rows, shape: Shape, counted: bool) -> Iterator[tuple[int, Oddity]]:
    """The last rows, where each is one cell of prose."""
    columns: set[int] = set()
    first = len(rows)
    while first and (column := _prose_column(rows[first - 1], shape)) is not None:
        columns.add(column)
        first -= 1
    if first == len(rows) or not first or len(shape.headings) < 2:
        return
    above = (cell for at in columns & (shape.used - shape.numbers.keys()) for cell in set(rows.column(at)[:first]))
    unlike_data = not any(" " in str(cell).strip() and not looks_like_date(cell) for cell in above)
    set_off = rows[first].number > rows[first - 1].number + 1 or (counted and len(rows[first].cells) == 1)
    for row in rows[first:] if unlike_data or set_off else ():
        [text] = filled_cells(row).values()
        certain = unlike_data and set_off
        yield row.number, Oddity(f"{shown(text)} {'is a note' if certain else 'may be a note or a record'}", certain)


def _prose_column(row: Row, shape: Shape) -> int | None:
    filled = filled_cells(row)
    if row.fault or len(filled) != 1:
        return None
    [(column, text)] = filled.items()
    if not isinstance(text, str) or not _PROSE.search(text):
        return None
    # A row that was written with another separator is one cell too.
    return column if max(map(text.count, ",;\t|")) < max(len(shape.headings) - 1, 1) else None
