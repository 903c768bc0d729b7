"""Headings that take more than one row: two rows of names, a row of units, or new headings further down."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from policy_studio.evidence.grids import MERGED, Cell, Row, filled_cells
from policy_studio.evidence.layout.shape import Profile, is_blank, is_number
from policy_studio.evidence.layout.unit_cells import changes_unit, is_unit, unit_text
from policy_studio.evidence.names import folded, tidy
from policy_studio.evidence.rows import RowBlock, Rows, cell_at
from policy_studio.logic.values import Type


def heading_texts(cells: Sequence[Cell]) -> list[str]:
    """Return the tidied text of each cell, and "" for a cell that is not text."""
    return [" ".join(tidy(cell).split()) if isinstance(cell, str) else "" for cell in cells]


def has_only_words(row: Row) -> bool:
    """Return True if the row has no number, date or code, as a row of headings has none."""
    cells = filled_cells(row).values()
    return not row.fault and all(
        isinstance(cell, str) and (is_unit(cell) or not any(map(str.isdigit, cell))) for cell in cells
    )


def _spread(row: Row, width: int) -> list[str]:
    """Return a row's headings, with one that spans columns repeated in each.

    It stands in the first of them, whether or not the cells are merged.
    """
    texts, merged = heading_texts([cell_at(row, column) for column in range(width)]), MERGED in row.cells
    for column in range(1, width):
        if not texts[column] and (not merged or cell_at(row, column) == MERGED):
            texts[column] = texts[column - 1]
    return texts


def two_row_headings(upper: Row, lower: Row, is_known: Callable[[str], bool]) -> list[str] | None:
    """Return one heading for each column, or None if the two rows cannot be headings together."""
    above, below = filled_cells(upper), filled_cells(lower)
    is_title = max(above, default=0) <= min(below, default=0) and len(above) < 2
    if lower.number != upper.number + 1 or is_title or not has_only_words(lower):
        return None
    pairs = list(zip_longest(heading_texts(upper.cells), heading_texts(lower.cells), fillvalue=""))
    repeats = Counter(folded(name) for _, name in pairs)
    headings = []
    for (own, name), group in zip(pairs, _spread(upper, len(pairs)), strict=True):
        if joined := [it for it in (f"{group} {name}", f"{name} {group}") if name and group and is_known(it)]:
            headings.append(joined[0])
        elif not name or (own and is_unit(name)):
            headings.append(own)
        else:
            headings.append(f"{group} {name}".strip() if repeats[folded(name)] > 1 else name)
    return headings


def is_row_of_units(row: Row, numbers: Mapping[int, Type], named: set[int]) -> bool:
    """Return True if the row gives units to the columns of `numbers`.

    `named` are the columns in which a record has its id or other words.
    """
    cells = {column: cell for column, cell in filled_cells(row).items() if not is_blank(cell)}
    if not has_only_words(row) or numbers.keys().isdisjoint(cells):
        return False
    if any(is_unit(cell, numbers[column]) for column, cell in cells.items() if column in numbers):
        return True
    return bool(named) and all(str(cells[column]).strip().startswith(("(", "[")) for column in named & cells.keys())


def with_units(headings: Sequence[str], units: Mapping[int, Cell], numbers: Mapping[int, Type]) -> list[str]:
    """Add a unit to its heading where it bears on how the column is read, as in "amount (EUR)" or "rate (%)"."""
    headings = list(headings)
    for column, wanted in numbers.items():
        unit = unit_text(units[column]) if column in units and not is_blank(units[column]) else ""
        if unit and changes_unit(unit, wanted):
            headings[column] += f" ({unit})"
        elif unit and wanted.percent and is_unit(unit) and "%" not in headings[column]:
            headings[column] += " (%)"
    return headings


def units_above(row: Row, width: int) -> dict[int, Cell]:
    """Return the units that a row just above the headings gives their columns."""
    texts = _spread(row, width) if MERGED in row.cells else heading_texts(row.cells)
    return {column: text for column, text in enumerate(texts) if is_unit(text)}


class LaterHeadings(NamedTuple):
    """A row of headings or units among the records, which holds for the rows below it."""

    row: Row
    order: Sequence[int | None] | None  # where each of the table's columns now is; None if they are other columns

    @property
    def changes_nothing(self) -> bool:
        return self.order is not None and all(new in (old, None) for old, new in enumerate(self.order))


def later_headings(rows: Rows, profile: Profile, unusual: Mapping[int, Row]) -> Iterator[LaterHeadings]:
    """Yield the rows of headings or units among the `unusual` rows, from the top."""
    shape = profile.shape
    last: Sequence[int | None] | None = range(len(shape.headings))
    for index, row in unusual.items():
        filled = filled_cells(row)
        if profile.has_coded_id(row) or any(is_number(cell) and not is_unit(cell) for cell in filled.values()):
            continue
        numbers = {last[old]: wanted for old, wanted in shape.numbers.items()} if last else {}
        only_above_numbers = filled.keys() <= (numbers.keys() | profile.figures)
        if only_above_numbers and any(is_unit(cell, numbers.get(column)) for column, cell in filled.items()):
            if any(changes_unit(cell, numbers[at]) for at, cell in filled.items() if at in numbers):
                last = None
        elif len(filled) > 1 and _are_headings(rows, index, row, profile):
            last = _order(heading_texts(row.cells), profile, is_translation=not index)
        else:
            continue
        yield LaterHeadings(row, last)


def _keys(headings: Sequence[str], profile: Profile) -> list[str]:
    """Return a key for each heading.

    Two headings with the same key are read alike. A % settles how bare numbers are meant.
    """
    keys = []
    for heading in headings:
        key = profile.shape.meaning(heading) or folded(heading)
        keys.append(f"{key}%" if "%" in heading else key)
    return keys


def _are_headings(rows: Rows, index: int, row: Row, profile: Profile) -> bool:
    """Return True if a row of words among the records is a row of headings."""
    texts = {column: text for column, text in enumerate(heading_texts(row.cells)) if not is_blank(text)}
    own = set(_keys(profile.shape.headings, profile))
    keys = _keys(list(texts.values()), profile)
    known = sum(key in own or bool(profile.shape.meaning(text)) for key, text in zip(keys, texts.values(), strict=True))
    if len(set(keys)) < len(keys) or known > 1:
        return known > 1 and 2 * len(set(keys)) > len(keys) and 2 * known >= len(keys)
    # Headings that we do not know stand where records have numbers, and have rows below them.
    out_of_place = {column for column, text in texts.items() if profile.is_out_of_place(column, text)}
    if index == len(rows) - 1 or not profile.figures & profile.usual & texts.keys() <= out_of_place:
        return False
    if not index:
        return len(out_of_place) > 1 and profile.has_coded_ids and not profile.figures.isdisjoint(out_of_place)
    return len(out_of_place) + known > 1 and (bool(known) or row.number > rows[index - 1].number + 1)


def _order(headings: Sequence[str], profile: Profile, is_translation: bool) -> Sequence[int | None] | None:
    """Return where each of the table's columns is under later headings, or None if they are other columns.

    Directly below the headings, other words for the same columns may follow.
    """
    shape = profile.shape
    old, new = _keys(shape.headings, profile), _keys(headings, profile)
    if is_translation and all(key not in old or old[at : at + 1] == [key] for at, key in enumerate(new)):
        return range(len(old))
    places = {key: column for column, key in enumerate(new) if key}
    # A column that is new may be a field under another name, or one that the table has lacked so far.
    added = [heading for heading, key in zip(headings, new, strict=True) if key and key not in old]
    if any(map(shape.meaning, added)) or len(places) > sum(map(bool, old)) or len(places) < sum(map(bool, new)):
        return None
    if not all(old[column] in places for column in shape.used):
        return None
    return [places.get(key) for key in old]


def rearranged(rows: Rows, found: Sequence[LaterHeadings], counted: bool) -> Rows:
    """Return the rows below later headings in the order of the first, or with a fault where that cannot be done."""
    numbers = [headings.row.number for headings in found]

    def moved(row: Row) -> Row:
        above = bisect_left(numbers, row.number)
        if not above or row.fault:
            return row
        headings = found[above - 1]
        if headings.changes_nothing:
            return row
        if headings.order is None:
            return Row(row.number, (), f"it stands below row {headings.row.number}, which has other headings or units")
        if counted and len(row.cells) != len(headings.row.cells):
            return Row(row.number, (), f"it has another number of cells than its headings in row {headings.row.number}")
        return Row(row.number, ["" if column is None else cell_at(row, column) for column in headings.order])

    def change(block: RowBlock) -> Iterator[Row]:
        return map(moved, block.rows())

    rows = rows.without(set(numbers))
    first = next((headings.row.number for headings in found if not headings.changes_nothing), None)
    return rows if first is None else rows.changed(lambda block: block.numbers[-1] > first, change)
