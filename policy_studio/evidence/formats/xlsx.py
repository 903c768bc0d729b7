"""Reading Excel workbooks (.xlsx and .xlsm) into grids.

A cell is judged by its error, its number format and whether it lies under a merged cell, and a large sheet must be
streamed. No library gives all of that: fastexcel reports error cells but no formats, and openpyxl, when it streams,
gives errors and formats but no merged cells.
"""

from __future__ import annotations

import posixpath
import re
from array import array
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Final
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from policy_studio.evidence.formats.addresses import DIGITS, area, column_index
from policy_studio.evidence.formats.marked_totals import SheetTable, TotalFinder
from policy_studio.evidence.formats.merged_cells import mark_merged
from policy_studio.evidence.formats.number_formats import NumberFormat, number_format
from policy_studio.evidence.formats.zipped import attributes, elements, local
from policy_studio.evidence.grids import UNCALCULATED, Budget, Cell, Grid, Row, error_value, is_filled, sheet_label
from policy_studio.evidence.names import shown
from policy_studio.evidence.rows import RowPacker, Rows
from policy_studio.evidence.spill import SpillStore

# The formats that a workbook names by number alone. Those for currency follow the reader's locale, and say nothing.
_BUILT_IN: Final = (
    dict.fromkeys((14, 15, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd")
    | dict.fromkeys((2, 4, 39, 40, 43), "0.00")
    | dict.fromkeys((20, 32, 34), "h:mm")
    | dict.fromkeys((21, 33, 35), "h:mm:ss")
    | {9: "0%", 10: "0.00%", 12: "# ?/?", 13: "# ??/??", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM"}
    | {19: "h:mm:ss AM/PM", 22: "yyyy-mm-dd h:mm", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"}
)
# Where a part is if the package does not link to it.
_USUAL_PARTS: Final = {
    "officeDocument": "xl/workbook.xml", "styles": "xl/styles.xml", "sharedStrings": "xl/sharedstrings.xml",
}  # fmt: skip
_ESCAPE: Final = re.compile("_x([0-9A-Fa-f]{4})_")
_MOST_REMEMBERED: Final = 100_000
_TRUE: Final = ("1", "true")
_TEXT_SORTS: Final = ("s", "str", "inlineStr")


def xlsx_grids(archive: ZipFile, name: str, scratch: SpillStore) -> list[Grid]:
    return list(_Workbook(archive, name, scratch).grids())


class _SharedStrings:
    """The texts of a workbook, to which cells refer by index.

    A million rows may have several million, so all but the first are packed end to end.
    """

    def __init__(self, texts: Iterator[str]) -> None:
        self.first = {str(place): text for place, text in enumerate(islice(texts, _MOST_REMEMBERED))}
        self._rest, self._ends = bytearray(), array("q", [0])
        for text in texts:
            self._rest += text.encode(errors="surrogatepass")
            self._ends.append(len(self._rest))

    def at(self, place: str) -> str:
        if (later := int(place) - len(self.first)) < 0:
            return self.first[place]
        return self._rest[self._ends[later] : self._ends[later + 1]].decode(errors="surrogatepass")


class _Formulas:
    """Passes a sheet's formulas to its TotalFinder. Of cells that share a formula, only the first spells it out."""

    def __init__(self, finder: TotalFinder) -> None:
        self._finder = finder
        self._shared: dict[str | None, tuple[str, tuple[int, int]]] = {}

    def add(self, formula: Element, row: int, column: int) -> None:
        text, written_at = formula.text or "", (row, column)
        if formula.get("t") == "shared":
            if text:
                self._shared[formula.get("si")] = text, written_at
            text, written_at = self._shared.get(formula.get("si"), ("", written_at))
        self._finder.add(text, row, column, written_at)


class _Workbook:
    """An open package, with the formats and texts that its sheets share."""

    def __init__(self, archive: ZipFile, name: str, scratch: SpillStore) -> None:
        self._archive = archive
        self._name = name
        self._scratch = scratch
        self._budget = Budget(name)
        filled = (member.filename for member in archive.infolist() if member.file_size)
        self._members = {member.lower().replace("\\", "/").lstrip("/"): member for member in filled}
        usual = {role: self._members[path] for role, path in _USUAL_PARTS.items() if path in self._members}
        main = (usual | {role: part for _, role, part in self._links("")})["officeDocument"]
        if not main.lower().endswith(".xml"):
            raise ValueError("it is in Excel's binary format")
        self._linked = list(self._links(main))
        parts = usual | {role: part for _, role, part in self._linked}
        entries = [entry for entry, _ in elements(archive, main, ("sheet", "workbookPr", "calcPr"))]
        self._sheets = [attributes(entry) for entry in entries if local(entry.tag) == "sheet"]
        self._from_1904 = any(entry.get("date1904") in _TRUE for entry in entries)
        self._never_calculated = any(entry.get("fullCalcOnLoad") in _TRUE for entry in entries)
        self._formats = dict(self._read_formats(parts["styles"])) if "styles" in parts else {}
        self._formats_add_to_text = any(form.adds_to_text for form in self._formats.values())
        strings = elements(archive, parts["sharedStrings"], ("si",)) if "sharedStrings" in parts else ()
        self._strings = _SharedStrings(_text(entry) for entry, _ in strings)
        self._number = lru_cache(_MOST_REMEMBERED)(self._read_number)

    def _links(self, part: str) -> Iterator[tuple[str, str, str]]:
        """Yield the id, role and member of each part that this one refers to, and that the package has."""
        folder, file = posixpath.split(part.replace("\\", "/").lstrip("/"))
        links = self._members.get(posixpath.join(folder, "_rels", f"{file}.rels").lower())
        if not links:
            return
        for link, _ in elements(self._archive, links, ("Relationship",)):
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", "").replace("\\", "/")))
            path = target.lstrip("/").lower()
            if member := self._members.get(path) or self._members.get(unquote(path)):
                yield link.attrib["Id"], posixpath.basename(link.attrib["Type"]), member

    def _read_formats(self, part: str) -> Iterator[tuple[str, NumberFormat]]:
        codes, styles = dict(_BUILT_IN), []
        for entry, path in elements(self._archive, part, ("numFmt", "xf")):
            if local(path[-1].tag) == "numFmts":
                codes[int(entry.attrib["numFmtId"])] = entry.get("formatCode", "")
            elif local(path[-1].tag) == "cellXfs":
                styles.append(int(entry.get("numFmtId", 0)))
        return ((str(place), number_format(codes.get(code, ""))) for place, code in enumerate(styles))

    def grids(self) -> Iterator[Grid]:
        parts = {link: (role, part) for link, role, part in self._linked}
        for sheet in self._sheets:
            name, hidden = sheet["name"], sheet.get("state", "visible") != "visible"
            if not sheet.get("id"):
                continue  # Excel lists the macro modules of an old workbook as sheets without a part.
            if sheet["id"] not in parts:
                raise ValueError(f"its sheet {shown(name)} is missing")
            role, part = parts.pop(sheet["id"])
            if role == "worksheet":
                finder = TotalFinder(name, self._tables(part))
                rows = self._rows(part, _Formulas(finder))
                yield Grid(sheet_label(self._name, name), name, rows, hidden=hidden, totals=finder.totals)

    def _tables(self, sheet: str) -> Iterator[SheetTable]:
        for part in {part for _, role, part in self._links(sheet) if role == "table"}:
            for table, _ in elements(self._archive, part, ("table",)):
                columns = (_unescaped(it.get("name", "")) for it in table.iter() if local(it.tag) == "tableColumn")
                has_total_row = table.get("totalsRowCount", "0") != "0"
                yield SheetTable(table.get("displayName", ""), tuple(columns), area(table.attrib["ref"]), has_total_row)

    def _rows(self, part: str, formulas: _Formulas) -> Rows:
        packer, merged, number = RowPacker(self._scratch), [], 0
        for element, _ in elements(self._archive, part, ("row", "mergeCell")):
            if local(element.tag) == "mergeCell":
                merged.append(area(element.attrib["ref"]))
                continue
            number = int(element.get("r", number + 1))
            if any(map(is_filled, cells := self._cells(element, number, formulas))):
                self._budget.spend(1, len(cells))
                packer.add(Row(number, cells))
        return mark_merged(packer.rows(), merged, self._budget)

    def _cells(self, row: Element, number: int, formulas: _Formulas) -> list[Cell]:
        """Return the cells of a row.

        This runs for every cell of a workbook, so the common cases are written out here.
        """
        space = row.tag.removesuffix("row")
        value_tag, formula_tag = f"{space}v", f"{space}f"
        cells: list[Cell] = []
        column, strings = -1, self._strings.first
        for element in row.findall(f"{space}c"):
            reference = element.get("r")
            column = column_index(reference.rstrip(DIGITS)) if reference else column + 1
            if (formula := element.find(formula_tag)) is not None:
                formulas.add(formula, number, column)
            sort, value = element.get("t", "n"), element.findtext(value_tag)
            cell: Cell
            if sort == "s" and value in strings:
                cell = strings[value]
            elif (not value or value == "0") and formula is not None and self._stale(sort, value):
                cell = UNCALCULATED
            elif sort == "inlineStr":
                cell = "".join(map(_text, element.findall(f"{space}is"))) or value or ""
            elif not value and sort != "e":
                continue
            elif sort == "n":
                cell = self._number(value, element.get("s", "0"))
            elif sort == "d":
                cell = self._format(element.get("s", "0")).iso_cell(value or "")
            else:
                cell = self._other(sort, value or "")
            if self._formats_add_to_text and sort in _TEXT_SORTS and isinstance(cell, str):
                cell = self._format(element.get("s", "0")).text_cell(cell)
            if column != len(cells):
                if column < len(cells):
                    raise ValueError(f"the cell {reference} is out of order")
                cells += [""] * (column - len(cells))
            cells.append(cell)
        return cells

    def _stale(self, sort: str, value: str | None) -> bool:
        """Return True if a formula's empty or zero result was never calculated.

        Programs that write formulas without calculating them leave no result, or a 0 and a request to calculate.
        """
        could_be_result = value == "0" or (sort == "str" and value == "")
        return self._never_calculated or not could_be_result

    def _read_number(self, value: str, style: str) -> Cell:
        try:
            number = float(value)
        except ValueError:
            return value  # Some programs write text without saying so.
        return self._format(style).number_cell(number, self._from_1904)

    def _format(self, style: str) -> NumberFormat:
        return self._formats.get(style) or number_format("")

    def _other(self, sort: str, value: str) -> Cell:
        if sort == "s":
            return self._strings.at(value.strip())
        if sort == "b":
            return "TRUE" if value.strip() in _TRUE else "FALSE"
        return error_value(value) if sort == "e" else _unescaped(value)


def _text(string: Element) -> str:
    """Return the text of a string's runs, without the reading aids of East Asian text."""
    runs = (run for run in string if local(run.tag) in ("t", "r"))
    return _unescaped("".join(part.text or "" for run in runs for part in run.iter() if local(part.tag) == "t"))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
