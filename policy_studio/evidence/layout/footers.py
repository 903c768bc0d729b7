"""Rows among and below the data that are no records: totals, notes, ruled lines and rows of formulas alone.

Dropping a record would be as wrong as counting one of these, so a row that could be either is in doubt: it is
refused, and may or may not count.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Final

from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.grids import Cell, Grid, Row, filled_cells
from policy_studio.evidence.layout.shape import (
    RULED_LINE,
    SAMPLE_ROWS,
    NonRecord,
    Profile,
    TableShape,
    is_empty_result,
    is_number,
)
from policy_studio.evidence.layout.total_labels import read_label
from policy_studio.evidence.layout.total_rows import total_rows
from policy_studio.evidence.names import shown
from policy_studio.evidence.rows import Rows, cell_at

_PROSE: Final = re.compile(r" [a-z]{2}|: ")
_LEAST_SPARE_IDS: Final = 3
_LEAST_FILLED_COLUMNS: Final = 3  # an id and two others, which all records must fill for a bare id to stand out
_LONGEST_ROW_NUMBER: Final = 9  # digits
_RULED: Final = NonRecord("This is a ruled line")
_FILLED_DOWN: Final = NonRecord("This row holds only what was filled down a column")
_MAYBE_FILLED_DOWN: Final = NonRecord("This row may be a record, or only what was filled down a column", certain=False)


def non_records(grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row]) -> dict[int, NonRecord]:
    """Return the rows that are or may be no records, by number. The `unusual` rows are those to look at, by index.

    Each search leaves out the rows that the earlier ones found.
    """
    ruled = {index: _RULED for index, row in unusual.items() if _is_ruled(row)}
    # An object in a JSON file was put there as a record, whatever it holds.
    filled_down = {} if grid.keyed else _filled_down_rows(rows, profile, unusual, ruled)
    excluded = filled_down | ruled
    found = {unusual[index].number: described for index, described in excluded.items()}
    found |= total_rows(grid, rows, profile, unusual, set(excluded))
    found |= _notes(rows.without(set(found)), profile.shape, grid.counted)
    if not grid.keyed and profile.shape.names is not None:
        found |= _spare_ids(rows.without(set(found)), profile.shape.names)
    for index, row in unusual.items():
        if row.number not in found and _may_be_caption(row, profile) and _starts_section(rows, index, row, found):
            first_cell = next(iter(filled_cells(row).values()))
            found[row.number] = NonRecord(f"{shown(first_cell)} may be a heading or a record", certain=False)
    return found


def _is_ruled(row: Row) -> bool:
    return all(isinstance(cell, str) and RULED_LINE.fullmatch(cell.strip()) for cell in filled_cells(row).values())


# Rows that were filled down


@dataclass(frozen=True, slots=True)
class _FillSigns:
    """What speaks for a row being left over from filling formulas or numbers down, rather than a record of zeros."""

    is_first: bool
    at_foot: bool  # no record follows it
    in_series: bool  # the row above or below is of the same sort
    has_words: bool  # which it repeats from the row above
    all_empty_results: bool  # it has nothing but zeros, dashes, errors and the like
    fills_read_column: bool  # one that the policy reads
    lacks_much: bool  # two or more of the columns that records usually fill
    lacks_regular_column: bool  # one that nearly all records fill
    only_regular_columns: bool  # a formula leaves no gaps, so nearly all records fill the columns that it is in

    @property
    def is_strong(self) -> bool:
        """True if the row is at least in doubt, whichever columns it fills."""
        if self.has_words:
            return False
        if self.fills_read_column:
            return self.at_foot and (self.lacks_much or self.in_series)
        if self.all_empty_results:
            return self.at_foot or self.lacks_much
        return self.at_foot and self.in_series

    @property
    def is_weak(self) -> bool:
        """True if the row is in doubt, provided that it fills only columns that could hold formulas."""
        if self.has_words:
            return self.at_foot and self.in_series
        if self.fills_read_column:
            return self.at_foot or self.lacks_much
        return self.all_empty_results or (self.at_foot and self.lacks_much)

    def verdict(self) -> NonRecord | None:
        """Return what the row is or may be, or None if it is a record."""
        # A formula starts at a record, and what it leaves must lack something that records have.
        if self.is_strong and self.only_regular_columns and self.lacks_regular_column and not self.is_first:
            return _FILLED_DOWN
        if self.is_strong or (self.is_weak and self.only_regular_columns):
            return _MAYBE_FILLED_DOWN
        return None


def _filled_down_rows(
    rows: Rows, profile: Profile, unusual: Mapping[int, Row], ruled: Collection[int]
) -> dict[int, NonRecord]:
    """Return the rows that hold only what formulas and numbering leave past the last record, by index."""
    candidates = {index: row for index, row in unusual.items() if _has_nothing_of_its_own(row, index, rows, profile)}

    def is_no_record(index: int) -> bool:
        return index in candidates or index in ruled or (index in unusual and _has_label(unusual[index], profile.shape))

    foot = len(rows)
    while is_no_record(foot - 1):
        foot -= 1
    found = {}
    for index, row in candidates.items():
        filled = filled_cells(row)
        signs = _FillSigns(
            is_first=index == 0,
            at_foot=index >= foot,
            in_series=index - 1 in candidates or index + 1 in candidates,
            has_words=not all(is_empty_result(cell) or is_number(cell) for cell in filled.values()),
            all_empty_results=all(map(is_empty_result, filled.values())),
            fills_read_column=not profile.shape.used.isdisjoint(filled),
            lacks_much=len(profile.usual - filled.keys()) > 1,
            lacks_regular_column=bool(profile.regular - filled.keys()),
            only_regular_columns=filled.keys() <= profile.regular,
        )
        if verdict := signs.verdict():
            found[index] = verdict
    return found


def _has_nothing_of_its_own(row: Row, index: int, rows: Rows, profile: Profile) -> bool:
    """Return True if each cell is an empty result or, in a column that is not read, continues the one above it."""
    filled, shape = filled_cells(row), profile.shape
    with_content = [column for column, cell in filled.items() if not is_empty_result(cell)]
    if shape.names in with_content or not shape.used.isdisjoint(with_content):
        return False
    # A record may well have only zeros and noes. It differs from a leftover only where records have a name or words.
    has_word_column = any(column in shape.types or column not in shape.used for column in profile.usual_texts)
    records_are_named = shape.names is not None or has_word_column
    if not shape.used.isdisjoint(filled) and not records_are_named:
        return False
    if not with_content:
        return True
    return index > 0 and all(_continues(cell_at(rows[index - 1], column), filled[column]) for column in with_content)


def _continues(above: Cell, cell: Cell) -> bool:
    """Return True if the cell repeats the one above it, as a running balance does, or counts on from it."""
    previous, current = str(above).strip(), str(cell).strip()
    are_row_numbers = all(text.isdecimal() and len(text) <= _LONGEST_ROW_NUMBER for text in (previous, current))
    return cell == above or (are_row_numbers and int(current) == int(previous) + 1)


def _has_label(row: Row, shape: TableShape) -> bool:
    return any(read_label(str(cell), shape.words) for cell in filled_cells(row).values())


# Ids that were filled in beforehand


def _spare_ids(rows: Rows, id_column: int) -> dict[int, NonRecord]:
    """Return the last rows of a form whose ids were filled in beforehand, by number. They may be unfinished records."""
    from_last = (rows[index] for index in reversed(range(len(rows))))
    spare = list(takewhile(lambda row: _has_only_id(row, id_column), from_last))
    if len(spare) < _LEAST_SPARE_IDS or len(spare) == len(rows):
        return {}
    # Records may well have only zeros, or blanks like those above them, or a blank in their one other column.
    records = rows[: min(len(rows) - len(spare), SAMPLE_ROWS)]
    always_filled = set.intersection(*(set(filled_cells(row)) for row in records))
    if len(always_filled) < _LEAST_FILLED_COLUMNS or any(always_filled <= filled_cells(row).keys() for row in spare):
        return {}
    return {row.number: _MAYBE_FILLED_DOWN for row in spare}


def _has_only_id(row: Row, id_column: int) -> bool:
    filled = filled_cells(row)
    return id_column in filled and all(is_empty_result(cell) for column, cell in filled.items() if column != id_column)


# Captions and notes


def _may_be_caption(row: Row, profile: Profile) -> bool:
    """Return True if a row has only words where records have codes and numbers, as a title or a translation has."""
    filled = filled_cells(row)
    out_of_place = {column for column, cell in filled.items() if profile.is_out_of_place(column, cell)}
    if not out_of_place or profile.has_coded_id(row) or any(map(is_number, filled.values())):
        return False
    is_title = len(filled) == 1
    is_translation = len(out_of_place) > 1 and (profile.figures & profile.usual) <= out_of_place
    return is_title or is_translation


def _starts_section(rows: Rows, index: int, row: Row, found: Collection[int]) -> bool:
    """Return True if the row is the first, or follows a blank row or one of those `found` to be no records."""
    if index == 0:
        return True
    above = rows[index - 1].number
    return above in found or row.number > above + 1


def _notes(rows: Rows, shape: TableShape, counted: bool) -> dict[int, NonRecord]:
    """Return the last rows that are each one cell of prose, by number.

    They are notes if they are set off from the table and the records have no such text in their column. With only one
    of these two signs they are in doubt.
    """
    columns: set[int] = set()
    first = len(rows)
    while first and (column := _prose_column(rows[first - 1], shape)) is not None:
        columns.add(column)
        first -= 1
    if first in (0, len(rows)) or len(shape.headings) < 2:
        return {}
    text_columns = columns & (shape.used - shape.numbers.keys())
    above = (cell for column in text_columns for cell in set(rows.column(column)[:first]))
    is_unlike_data = not any(" " in str(cell).strip() and not looks_like_date(cell) for cell in above)
    follows_blank_row = rows[first].number > rows[first - 1].number + 1
    lacks_separators = counted and len(rows[first].cells) == 1
    is_set_off = follows_blank_row or lacks_separators
    if not (is_unlike_data or is_set_off):
        return {}
    certain = is_unlike_data and is_set_off
    verdict = "is a note" if certain else "may be a note or a record"
    notes = {}
    for row in rows[first:]:
        [text] = filled_cells(row).values()
        notes[row.number] = NonRecord(f"{shown(text)} {verdict}", certain)
    return notes


def _prose_column(row: Row, shape: TableShape) -> int | None:
    """Return the column of the row's only cell if that is prose, and otherwise None."""
    filled = filled_cells(row)
    if row.fault or len(filled) != 1:
        return None
    [(column, text)] = filled.items()
    if not isinstance(text, str) or not _PROSE.search(text):
        return None
    # A row that was written with another separator is one cell too.
    separators_in_a_row = max(len(shape.headings) - 1, 1)
    return column if max(map(text.count, ",;\t|")) < separators_in_a_row else None
