"""Rows among and below the data that are no records: totals, notes, ruled lines and repeated headings.

Dropping a record would be as wrong as counting a total, so a row that could be either is a suspect: it is refused,
and may or may not count.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Final, NamedTuple

from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.cells.numbers import NumberColumn, looks_like_number, mark_fits
from policy_studio.evidence.cells.references import all_codes
from policy_studio.evidence.grids import Cell, Fault, Row, filled_cells, is_filled
from policy_studio.evidence.headings import heading_texts
from policy_studio.evidence.names import shown, tidy
from policy_studio.evidence.options import ColumnCorrection
from policy_studio.evidence.rows import Rows
from policy_studio.logic.values import Type

_SUM: Final = (
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|gesamtergebnis|totaal|totale|合计|合計)|average|count"
)
_SUM_WORD: Final = re.compile(rf"(?:^|\W)(?:{_SUM})(?:$|\W)")
_SUM_ALONE: Final = re.compile(rf"\W*(?:{_SUM})(?:\W+(?:of|for|all|rows|records|[0-9]+)\b)*\W*")
_RULE: Final = re.compile(r"[-=_+|: ]{3,}|```\w*")
_PROSE: Final = re.compile(r" [a-z]{2}|: ")
_LONGEST_LABEL: Final = 100


@dataclass(frozen=True, slots=True)
class Shape:
    """What the columns are for, as far as it tells data from the rest."""

    headings: Sequence[str]
    used: set[int]
    numbers: Mapping[int, Type] = field(default_factory=dict)
    names: int | None = None
    words: Collection[str] = ()  # what a footer's label may add to "Total": the kind, and the fields

    @property
    def others(self) -> set[int]:
        """The columns that a total leaves blank."""
        return self.used - self.numbers.keys()


class Oddity(NamedTuple):
    what: str
    certain: bool = True


def oddities(rows: Rows, shape: Shape, counted: bool) -> dict[int, Oddity]:
    """By row number."""
    # Such a row has its label or a blank in any column that holds no numbers, so one is enough to look at.
    probe = shape.names if shape.names is not None else min(shape.others or shape.used, default=0)
    found = {}
    for page in rows.pages:
        odd = _unordinary(set(cells := page.column(probe)), shape.headings[probe : probe + 1])
        for row in compress(page.rows(), map(odd.__contains__, cells)) if odd else ():
            last = row.number == rows.pages[-1].numbers[-1]
            if not row.fault and (oddity := _furniture(row, shape) or _labelled_sum(row, shape, last)):
                found[row.number] = oddity
    rest = rows.without(set(found))
    found |= _notes(rest, shape, counted)
    rest = rest.without(set(found))
    if len(rest) > 2 and (oddity := _unlabelled_sum(rest, shape)):
        found[rest[-1].number] = oddity
    return found


def _unordinary(cells: set[Cell], heading: Sequence[str]) -> set[Cell]:
    """Codes such as C17 are most of the cells, and are ordinary unless they are the heading."""
    if all_codes(cells) and cells.isdisjoint(heading):
        return set()
    return {cell for cell in cells if not _is_ordinary(cell, heading)}


def _is_ordinary(cell: Cell, heading: Sequence[str]) -> bool:
    if not isinstance(cell, str):
        return is_filled(cell)
    return bool(text := tidy(cell)) and not _names_sum(text) and not _RULE.fullmatch(text) and text not in heading


def _names_sum(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and bool(_SUM_WORD.search(cell.casefold()))


def _furniture(row: Row, shape: Shape) -> Oddity | None:
    filled = filled_cells(row)
    if all(isinstance(cell, str) and _RULE.fullmatch(cell.strip()) for cell in filled.values()):
        return Oddity("This is a ruled line")
    if len(filled) > 1 and heading_texts(row.cells)[: len(shape.headings)] == list(shape.headings):
        return Oddity("This repeats the headings")
    if all(
        at in shape.numbers and mark_fits(str(cell).strip("()[] "), shape.numbers[at]) for at, cell in filled.items()
    ):
        return Oddity("This is a row of units")
    return None


def _labelled_sum(row: Row, shape: Shape, last: bool) -> Oddity | None:
    filled = filled_cells(row)
    column = next((column for column, cell in filled.items() if _names_sum(cell)), None)
    if column is None:
        return None
    label = filled.pop(column)
    figures = {at: cell for at, cell in filled.items() if at in shape.used}
    if shape.names in figures or not all(
        looks_like_number(cell) and (at in shape.numbers or not str(cell)[0].isalpha()) for at, cell in figures.items()
    ):
        return None
    words = tidy(str(label)).casefold()
    for word in sorted(shape.words, key=len, reverse=True):
        words = words.replace(word.casefold(), "")
    others, alone = shape.others - {column}, bool(_SUM_ALONE.fullmatch(words))
    if alone and not (others and others <= figures.keys()):
        return Oddity(f"{shown(label)} is a footer")
    if (alone and last) or (others and others.isdisjoint(figures)):
        return Oddity(f"{shown(label)} may be a total or a record", certain=False)
    return None


def _unlabelled_sum(rows: Rows, shape: Shape) -> Oddity | None:
    """A last row that has only numbers, each the sum of those above it. It has no label that we know."""
    figures = {at: cell for at, cell in filled_cells(rows[-1]).items() if at in shape.used}
    label = str(figures.pop(shape.names, "")) if shape.names is not None else ""
    if rows[-1].fault or not figures or not figures.keys() <= shape.numbers.keys() or any(map(str.isdigit, label)):
        return None
    if len(shape.others) <= bool(label):
        return None
    for at in figures:
        cells = list(filter(is_filled, rows.column(at)))
        texts = {cell: tidy(str(cell)) for cell in cells if not isinstance(cell, Fault)}
        values = NumberColumn(shape.numbers[at], "", ColumnCorrection(percent="points"), True).read(texts).values
        *above, total = (values.get(cell) for cell in cells)
        if not total or total != sum(value for value in above if value and not isinstance(value, Fault)):
            return None
    if shape.names is not None and not label:
        return Oddity("This row is the sum of those above it")
    return Oddity("This row is the sum of those above it, so it may be a total or a record", certain=False)


def _notes(rows: Rows, shape: Shape, counted: bool) -> Iterator[tuple[int, Oddity]]:
    """The last rows, where each is one cell of prose."""
    columns: set[int] = set()
    first = len(rows)
    while first and (column := _prose_column(rows[first - 1], shape)) is not None:
        columns.add(column)
        first -= 1
    if first == len(rows) or not first or len(shape.headings) < 2:
        return
    above = (cell for at in columns & shape.others for cell in set(rows.column(at)[:first]))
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
