"""One column's cells to values of one declared type. Each different cell is read once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any, Final

from policy_studio.evidence.cells.dates import DateColumn
from policy_studio.evidence.cells.numbers import NumberColumn, mark_fits
from policy_studio.evidence.cells.references import PLACEHOLDERS, ListedNames, cell_text
from policy_studio.evidence.cells.spelling import NO_CLUES, Clues, ColumnReading
from policy_studio.evidence.grids import Cell, Fault, Figure, Grid
from policy_studio.evidence.names import narrow, shown
from policy_studio.evidence.options import COMMA, POINT, ReadingOptions
from policy_studio.language.english import listed, value_text
from policy_studio.language.moments import Zone
from policy_studio.language.problems import closest, did_you_mean
from policy_studio.logic.columns import Decimals, plain_decimals
from policy_studio.logic.values import UNKNOWN, Text, Type, Unknown, simplest

TRUTHS: Final = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí"), True)
TRUTHS.update(dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux"), False))

_POINT_SHOWN: Final = frozenset({("", POINT)})
_NOT_THOUSANDS: Final = re.compile(r"\.[0-9]{1,2}(?![0-9])")


@dataclass(frozen=True, slots=True)
class ColumnReader:
    options: ReadingOptions
    zone: Zone
    names: Mapping[str, ListedNames]  # by kind

    def read(
        self,
        grid: Grid,
        heading: str,
        cells: Iterable[Cell],
        wanted: Type | None,
        declared: Unknown = UNKNOWN,
        clues: Clues = NO_CLUES,
    ) -> ColumnReading:
        """A column without a type holds yes or no. The clues are those of its other cells."""
        if wanted and wanted.base == "record":
            return ColumnReading(self.names[wanted.unit].references(cells))
        faults: dict[Cell, Fault] = {}
        texts: dict[str | Figure, str] = {}
        for cell in dict.fromkeys(cells):
            if isinstance(text := cell_text(cell), Fault):
                faults[cell] = text
            elif text:
                assert not isinstance(cell, Fault)
                texts[cell] = text
        reading = self._typed(grid, heading, texts, wanted, clues)
        if wanted and (wanted.whole or declared.low or declared.high):
            for cell, value in reading.values.items():
                if not isinstance(value, Fault) and (cause := _outside(value, wanted, declared)):
                    faults[cell] = Fault(f"{shown(cell)} {cause}.")
        reading.values.update(faults)
        return reading

    def plain_numbers(
        self, grid: Grid, heading: str, cells: Sequence[Any], wanted: Type | None, declared: Unknown, clues: Clues
    ) -> tuple[Decimals, ColumnReading] | None:
        """All at once, where `read` would find each to be a plain decimal in its range. The reading has no values."""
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

    def _typed(
        self, grid: Grid, heading: str, texts: Mapping[str | Figure, str], wanted: Type | None, clues: Clues
    ) -> ColumnReading:
        if wanted is None:
            return ColumnReading({cell: _truth(text) for cell, text in texts.items()})
        if wanted.base == "text":
            return _choices(texts, wanted.choices) if wanted.choices else _free_text(texts)
        settings = self.options.column(grid.label, heading)
        if wanted.base == "number":
            return NumberColumn(wanted, heading, settings, grid.point_likely).read(texts, clues)
        return DateColumn(wanted.base == "time", settings.dates, self.zone).read(texts, clues)


def _figure_texts(cells: Sequence[Any], wanted: Type) -> list[str]:
    """Nothing unless each is a blank, or a stored number whose format says no more than the declaration."""
    filled = list(filter(None, cells))
    if set(map(type, filled)) != {Figure}:
        return []
    if any(look.scaled or (look.mark and not mark_fits(look.mark, wanted)) for look in {it.look for it in filled}):
        return []
    return [cell and cell.text for cell in cells]


def _truth(text: str) -> bool | Fault:
    truth = TRUTHS.get(narrow(text).casefold())
    return (
        Fault(f"{shown(text)} is neither yes nor no. Correct it, or leave the cell blank.") if truth is None else truth
    )


def _choices(texts: Mapping[str | Figure, str], choices: tuple[str, ...]) -> ColumnReading:
    def key(text: str) -> str:
        return " ".join(narrow(text).casefold().split())

    declared, reading = {key(choice): Text(choice) for choice in choices}, ColumnReading()
    known = listed([f"“{choice}”" for choice in choices], "or", most=10)
    for place, (cell, text) in enumerate(texts.items()):
        if key(text) in declared:
            reading.values[cell] = declared[key(text)]
        else:
            advice = did_you_mean(closest(text[:100], choices) if place < 1_000 else None)
            reading.values[cell] = Fault(f"{shown(text)} is not one of {known}.{advice}")
    return reading


def _free_text(texts: Mapping[str | Figure, str]) -> ColumnReading:
    reading = ColumnReading({cell: Text(" ".join(text.split())) for cell, text in texts.items()})
    if cell := next((cell for cell, text in texts.items() if text.casefold() in PLACEHOLDERS), None):
        advice = f"{shown(cell)} is read as text. Leave the cell blank if the value is missing."
        reading.warnings["placeholder"] = cell, advice
    return reading


def _outside(value: Any, wanted: Type, declared: Unknown) -> str:
    if wanted.whole and not isinstance(value, int):
        return "is not a whole number"
    if (declared.low and (value, 0) < declared.low) or (declared.high and (value, 0) > declared.high):
        return f"is outside the declared range, which is {value_text(Unknown(declared.low, declared.high), wanted)}"
    return ""
