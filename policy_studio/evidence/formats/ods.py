"""OpenDocument spreadsheets."""

from __future__ import annotations

from typing import Final
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from policy_studio.evidence.formats.excel import NO_DAY, shown_figure
from policy_studio.evidence.formats.totals import TotalFinder, from_open_formula
from policy_studio.evidence.formats.zipped import attributes, elements, local
from policy_studio.evidence.grids import (
    MERGED,
    UNCALCULATED,
    Budget,
    Cell,
    Grid,
    Look,
    Row,
    error_value,
    is_filled,
    sheet_label,
)
from policy_studio.evidence.rows import Pager
from policy_studio.evidence.scratch import Scratch

_OFFICE: Final = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE: Final = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT: Final = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CALC_TYPE: Final = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_MOST_SPACES: Final = 100


def ods_grids(archive: ZipFile, name: str, scratch: Scratch) -> list[Grid]:
    budget, hidden_styles, number = Budget(name), set(), 1
    pagers: dict[Element, Pager] = {}
    finders: dict[Element, TotalFinder] = {}
    for element, path in elements(archive, "content.xml", ("table-row", "table-properties")):
        if local(element.tag) == "table-properties":
            if attributes(element).get("display") == "false":
                hidden_styles.add(attributes(path[-1]).get("name"))
            continue
        table = next(parent for parent in reversed(path) if parent.tag == f"{_TABLE}table")
        if table not in pagers:
            pagers[table], number = Pager(scratch), 1
            finders[table] = TotalFinder(table.get(f"{_TABLE}name", ""))
        times = _times(element, "rows")
        if any(map(is_filled, cells := _cells(element, name, number, finders[table]))):
            budget.spend(times, len(cells))
            for offset in range(times):
                pagers[table].add(Row(number + offset, cells))
        number += times
    grids = []
    for table, pager in pagers.items():
        sheet, hidden = table.get(f"{_TABLE}name", ""), table.get(f"{_TABLE}style-name", "") in hidden_styles
        grids.append(Grid(sheet_label(name, sheet), sheet, pager.rows(), hidden=hidden, totals=finders[table].totals))
    return grids


def _times(element: Element, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}-repeated", 1)), 1)


def _cells(row: Element, name: str, number: int, finder: TotalFinder) -> list[Cell]:
    """A run of blanks is made only when something follows it: a sheet pads its rows to the last column."""
    cells: list[Cell] = []
    blanks = 0
    for element in row:
        cell = MERGED if element.tag == f"{_TABLE}covered-table-cell" else _cell(element)
        times = _times(element, "columns")
        if formula := element.get(f"{_TABLE}formula"):
            finder.add(from_open_formula(formula), number, len(cells) + blanks)
        if cell == "":
            blanks += times
        elif blanks or times > 1:
            Budget(name).spend(1, len(cells) + blanks + times)
            cells += [""] * blanks + [cell] * times
            blanks = 0
        else:
            cells.append(cell)
    return cells


def _cell(element: Element) -> Cell:
    sort = element.get(f"{_OFFICE}value-type")
    text = "\n".join(map(_text, element.findall(f"{_TEXT}p")))
    formula = f"{_TABLE}formula" in element.attrib
    if element.get(_CALC_TYPE) == "error" or (formula and text.startswith(("#", "Err:"))):
        return error_value(text)
    if sort in ("float", "percentage", "currency"):
        if (value := element.get(f"{_OFFICE}value")) is None:
            return UNCALCULATED if formula else text
        mark = "%" if sort == "percentage" else element.get(f"{_OFFICE}currency", "")
        padded = len(text) if text.startswith("0") and text.isdigit() else 0
        return shown_figure(float(value), Look(mark, sort == "percentage", padded))
    if sort == "date":
        # A date and time at midnight is stored as a date. Only its text shows the time.
        day = element.attrib[f"{_OFFICE}date-value"]
        return f"{day}T00:00:00" if ":" in text and "T" not in day else day
    if sort == "time":
        return NO_DAY
    if sort == "boolean":
        return element.attrib[f"{_OFFICE}boolean-value"]
    if formula and not sort and element.find(f"{_TEXT}p") is None:
        return UNCALCULATED
    return element.get(f"{_OFFICE}string-value") or text


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return " "
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
