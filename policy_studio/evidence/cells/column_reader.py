"""One column's cells to values of one declared type. Each different cell is read once."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any, Final

from policy_studio.evidence.cells.dates import DateColumn
from policy_studio.evidence.cells.numbers import NumberColumn
from policy_studio.evidence.cells.references import ListedNames, cell_text
from policy_studio.evidence.cells.spelling import NO_CLUES, Clues, ColumnReading
from policy_studio.evidence.cells.texts import read_choices, read_free_text, read_lists, read_truths
from policy_studio.evidence.cells.units import mark_fits
from policy_studio.evidence.grids import Cell, Fault, Figure, Grid
from policy_studio.evidence.names import shown
from policy_studio.evidence.options import COMMA, POINT, ReadingOptions
from policy_studio.language.literals import value_text
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.logic.field_columns import Decimals, plain_decimals
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.values import UNKNOWN, Type, Unknown, simplest

_POINT_SHOWN: Final = frozenset({("", POINT)})
_NOT_THOUSANDS: Final = re.compile(r"\.[0-9]{1,2}(?![0-9])")


@dataclass(frozen=True, slots=True)
class ColumnReader:
    """Reads cells by their declared type, under the user's options and against the listed names."""

    options: ReadingOptions
    zone: Zone
    names: Mapping[str, ListedNames]  # by kind
    book: Rulebook | None = None  # the policy, where its rules are to read the cells

    def read(
        self,
        grid: Grid,
        heading: str,
        cells: Iterable[Cell],
        wanted: Type | None,
        declared: Unknown = UNKNOWN,
        clues: Clues = NO_CLUES,
        placeholders: Collection[str] = (),
    ) -> ColumnReading:
        """Return the value or fault of each distinct cell that is not blank.

        A column without a type holds yes or no. The `clues` are those of its other cells. Free text that is one of the
        `placeholders` is refused.
        """
        if wanted and wanted.base == "record":
            return ColumnReading(self.names[wanted.unit].references(cells))
        if wanted and wanted.is_list:
            return read_lists(cells, wanted.choices, placeholders)
        faults: dict[Cell, Fault] = {}
        texts: dict[str | Figure, str] = {}
        numeric = wanted is not None and wanted.base == "number"
        for cell in dict.fromkeys(cells):
            # A stored number is read from its digits, so it need not be spelt as its format shows it.
            if isinstance(text := cell.text if numeric and isinstance(cell, Figure) else cell_text(cell), Fault):
                faults[cell] = text
            elif text:
                assert not isinstance(cell, Fault)
                texts[cell] = text
        if wanted is None:
            reading = read_truths(texts)
        elif wanted.base == "text":
            reading = read_choices(texts, wanted.choices) if wanted.choices else read_free_text(texts, placeholders)
        else:
            reading = self._spelt(grid, heading, texts, wanted, clues)
        if wanted and (wanted.whole or declared.low or declared.high):
            for cell, value in reading.values.items():
                if not isinstance(value, Fault) and (cause := _outside(value, wanted, declared)):
                    faults[cell] = Fault(f"{shown(cell)} {cause}.")
        reading.values.update(faults)
        return reading

    def plain_numbers(
        self, grid: Grid, heading: str, cells: Sequence[Any], wanted: Type | None, declared: Unknown, clues: Clues
    ) -> tuple[Decimals, ColumnReading] | None:
        """Read a column at once if `read` would find each cell a plain decimal in its range, and else return None.

        The reading that comes with the numbers has no values.
        """
        if not wanted or wanted.base != "number" or wanted.percent:
            return None
        typed = set(map(type, cells)) == {str}
        texts = cells if typed else _figure_texts(cells, wanted)
        column, reading = texts and plain_decimals(texts), ColumnReading(clues=clues)
        if not column or (column.scale > 1 and wanted.whole):
            return None
        if typed and column.scale > 1:
            # One with three places may be a thousand times as much, unless others show the point and none a comma.
            shows_point = column.scale != 1_000 or _NOT_THOUSANDS.search(" ".join(texts))
            if self._has_decimal_comma(grid, heading) or not shows_point or clues.spellings - _POINT_SHOWN:
                return None
            reading.clues, reading.spellings = clues._replace(spellings=_POINT_SHOWN), [f"decimal {POINT}"]
        if declared.low or declared.high:
            counts = list(compress(column.counts, map(bool, cells)))
            if any(_outside(simplest(Fraction(end(counts), column.scale)), wanted, declared) for end in (min, max)):
                return None
        return column, reading

    def _has_decimal_comma(self, grid: Grid, heading: str) -> bool:
        return self.options.column(grid.label, heading).decimal == COMMA

    def _spelt(
        self, grid: Grid, heading: str, texts: Mapping[str | Figure, str], wanted: Type, clues: Clues
    ) -> ColumnReading:
        """Read numbers, dates or times, whose spelling the settings or the other cells may have to settle."""
        settings = self.options.column(grid.label, heading)
        if wanted.base == "number":
            return NumberColumn(wanted, heading, settings, grid.point_likely).read(texts, clues)
        in_workbook = not (grid.counted or grid.keyed)
        return DateColumn(wanted.base == "time", heading, settings.dates, self.zone, in_workbook).read(texts, clues)


def _figure_texts(cells: Sequence[Any], wanted: Type) -> list[str]:
    """Return the digits of the cells if each is a blank or a stored number whose format adds nothing, and else []."""
    filled = list(filter(None, cells))
    if set(map(type, filled)) != {Figure}:
        return []
    for look in {it.look for it in filled}:
        if look.shows != "number" or look.power or look.misleading or (look.mark and not mark_fits(look.mark, wanted)):
            return []
    return [cell and cell.text for cell in cells]


def _outside(value: Any, wanted: Type, declared: Unknown) -> str:
    """Return how a value breaks its declaration, or "" if it does not."""
    if wanted.whole and not isinstance(value, int):
        return "is not a whole number"
    if (declared.low and (value, 0) < declared.low) or (declared.high and (value, 0) > declared.high):
        return f"is outside the declared range, which is {value_text(Unknown(declared.low, declared.high), wanted)}"
    return ""
