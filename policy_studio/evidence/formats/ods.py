"""Reading OpenDocument spreadsheets into grids.

The reader is our own for the reason that `xlsx` gives: it must stream a sheet with its errors, formats and merged
cells.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Final
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from policy_studio.evidence.cells.errors import is_error
from policy_studio.evidence.cells.units import CURRENCIES
from policy_studio.evidence.formats.marked_totals import TotalFinder, from_open_formula
from policy_studio.evidence.formats.number_formats import NumberFormat, number_format
from policy_studio.evidence.formats.ods_styles import DATA_STYLES, Styles
from policy_studio.evidence.formats.zipped import elements, local
from policy_studio.evidence.grids import (
    MERGED,
    UNCALCULATED,
    Budget,
    Cell,
    Figure,
    Grid,
    Row,
    error_value,
    is_filled,
    sheet_label,
)
from policy_studio.evidence.rows import RowPacker
from policy_studio.evidence.spill import SpillStore

_OFFICE: Final = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE: Final = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT: Final = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CALC_TYPE: Final = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_MOST_SPACES: Final = 100
_STYLES: Final = ("style", *DATA_STYLES)
_DURATION: Final = re.compile(r"(-?)P(?:0Y)?(?:0M)?(?:([0-9]+)D)?T?(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?")
_PARTS_OF_A_DAY: Final = (1, 24, 24 * 60, 24 * 60 * 60)


def ods_grids(archive: ZipFile, name: str, scratch: SpillStore) -> list[Grid]:
    styles, budget = Styles(), Budget(name)
    if "styles.xml" in archive.namelist():
        for style, _ in elements(archive, "styles.xml", _STYLES):
            styles.add(style)
    sheets: dict[Element, _Sheet] = {}
    for element, path in elements(archive, "content.xml", ("table-row", "table-column", *_STYLES)):
        sort = local(element.tag)
        if sort in _STYLES:
            styles.add(element)
            continue
        table = next(parent for parent in reversed(path) if parent.tag == f"{_TABLE}table")
        if table not in sheets:
            sheets[table] = _Sheet(table, name, styles, budget, scratch)
        if sort == "table-row":
            sheets[table].add_row(element)
        else:
            sheets[table].add_column(element)
    return [sheet.grid() for sheet in sheets.values()]


class _Sheet:
    """One sheet, while its columns and rows go by."""

    def __init__(self, table: Element, file: str, styles: Styles, budget: Budget, scratch: SpillStore) -> None:
        self._file = file
        self._name = table.get(f"{_TABLE}name", "")
        self._hidden = table.get(f"{_TABLE}style-name") in styles.hidden_tables
        self._styles = styles
        self._budget = budget
        self._packer = RowPacker(scratch)
        self._finder = TotalFinder(self._name)
        self._number = 1  # of the next row
        # Where each run of columns starts, and the style of its cells that have none. The last run has no end.
        self._column_starts, self._column_styles = [0], [""]

    def add_column(self, column: Element) -> None:
        self._column_styles.insert(-1, column.get(f"{_TABLE}default-cell-style-name", ""))
        self._column_starts.append(self._column_starts[-1] + _times(column, "columns"))

    def add_row(self, row: Element) -> None:
        times = _times(row, "rows")
        if any(map(is_filled, cells := self._cells(row))):
            self._budget.spend(times, len(cells))
            for offset in range(times):
                self._packer.add(Row(self._number + offset, cells))
        self._number += times

    def grid(self) -> Grid:
        label = sheet_label(self._file, self._name)
        return Grid(label, self._name, self._packer.rows(), hidden=self._hidden, totals=self._finder.totals)

    def _cells(self, row: Element) -> list[Cell]:
        """Return the cells of a row.

        A run of blanks is made only when something follows it: a sheet pads its rows to the last column.
        """
        cells: list[Cell] = []
        column, row_style = 0, row.get(f"{_TABLE}default-cell-style-name")
        for element in row:
            times = _times(element, "columns")
            if formula := element.get(f"{_TABLE}formula"):
                self._finder.add(from_open_formula(formula), self._number, column)
            style = element.get(f"{_TABLE}style-name", row_style)
            cell = self._cell(element, style, column)
            if cell != "":
                if column > len(cells) or times > 1:
                    Budget(self._file).spend(1, column + times)
                    cells += [""] * (column - len(cells))
                cells.append(cell)
                # Equal values are written once, even where their columns give them different styles.
                cells += (self._cell(element, style, at) for at in range(column + 1, column + times))
            column += times
        return cells

    def _cell(self, element: Element, style: str | None, column: int) -> Cell:
        if element.tag == f"{_TABLE}covered-table-cell":
            return MERGED
        sort = element.get(f"{_OFFICE}value-type")
        text = "\n".join(map(_text, element.findall(f"{_TEXT}p")))
        formula = f"{_TABLE}formula" in element.attrib
        if element.get(_CALC_TYPE) == "error" or (formula and is_error(text)):
            return error_value(text)
        if sort == "boolean":
            return element.attrib[f"{_OFFICE}boolean-value"]
        if sort not in ("float", "percentage", "currency", "date", "time"):
            if formula and not sort and element.find(f"{_TEXT}p") is None:
                return UNCALCULATED
            return text or element.get(f"{_OFFICE}string-value", "")
        value = element.get(f"{_OFFICE}{sort}-value" if sort in ("date", "time") else f"{_OFFICE}value")
        if value is None:
            return UNCALCULATED if formula else text
        code = self._styles.code(style or self._column_styles[bisect_right(self._column_starts, column) - 1])
        if sort == "date":
            # A date and time at midnight is stored as a date. Without a style, only its text shows the time.
            return _date_format(code, ":" in text).iso_cell(value)
        if sort == "time":
            return number_format(code).duration_cell(_days(value))
        return _number_cell(float(value), sort, element.get(f"{_OFFICE}currency", ""), code, text)


def _times(element: Element, what: str) -> int:
    """Return how many rows or columns an element stands for."""
    return max(int(element.get(f"{_TABLE}number-{what}-repeated", 1)), 1)


def _date_format(code: str, timed: bool) -> NumberFormat:
    form = number_format(code)
    return form if form.look(1).shows != "number" else number_format("yyyy-mm-dd h:mm" if timed else "yyyy-mm-dd")


def _days(duration: str) -> float:
    if not (found := _DURATION.fullmatch(duration)):
        raise ValueError("a cell's time cannot be read")
    sign, *counts = found.groups("0")
    days = sum(float(count) / parts for count, parts in zip(counts, _PARTS_OF_A_DAY, strict=True))
    return -days if sign else days


def _number_cell(number: float, sort: str, currency: str, code: str, text: str) -> Cell:
    """Return the cell of a number.

    The cell's own type and currency add to its style, which a formula's result may lack.
    """
    if sort == "percentage" and not number_format(code).look(number).power:
        code = "0%"
    elif code in ("", "General") and text.startswith("0") and text.isdigit():
        code = "0" * len(text)
    cell = number_format(code).number_cell(number)
    if isinstance(cell, Figure) and currency:
        mark = cell.look.mark
        if not mark or currency in CURRENCIES.get(mark.casefold(), ()):
            return cell._replace(look=cell.look._replace(mark=currency))
    return cell


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return " " if element.tag == f"{_TEXT}tab" else "\n"
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
