"""The rows that a sheet itself marks as totals, by a table's total row or by a formula over other rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final, NamedTuple

from policy_studio.evidence.formats.addresses import Area, column_index
from policy_studio.evidence.grids import MarkedTotal

_LONGEST_FORMULA: Final = 8_192  # as in Excel
_AGGREGATE: Final = re.compile(
    r"\b(?:SUBTOTAL|AGGREGATE|SUMPRODUCT|MEDIAN|(?:SUM|AVERAGE|COUNT|MIN|MAX)(?:A|(?P<conditional>IFS?))?)\("
)
_QUOTED: Final = re.compile(r'"[^"]*"')
_ADDRESS: Final = r"(\$?)([A-Z]{1,3})(\$?)([0-9]{1,7})"
_REFERENCE: Final = re.compile(
    rf"(?<![\w.$])(?P<sheet>(?:'[^']*'|[\w.]+)!)?(?P<first>{_ADDRESS})(?::(?P<last>{_ADDRESS}))?(?![\w(\[])"
)
_RELATIVE_ROW: Final = re.compile(r"\b[A-Z]{1,3}([0-9]+)(?![\w(\[\]])")
_TERM: Final = rf"{_ADDRESS}(?::{_ADDRESS})?"
_ADDITION: Final = re.compile(rf"\+?\(?{_TERM}(?:[-+]{_TERM})+\)?")
# `MAX(A$1:A4)+1` numbers the rows, and `SUM(B4+7)` steps through the weeks.
_STEP: Final = re.compile(r"[-+][0-9.]+\)*$")
_TABLE_REFERENCE: Final = re.compile(r"(?<![\w.\\])([\w.\\]*+)\[((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_OPEN_REFERENCE: Final = re.compile(r"\[([^\[\].]*)\.([$\w]+)(?::[^\[\].]*\.([$\w]+))?\]")


class SheetTable(NamedTuple):
    """A range that was formatted as a table. Formulas refer to its columns by name."""

    name: str
    columns: tuple[str, ...]
    area: Area  # with its headings and its total row
    has_total_row: bool


class TotalFinder:
    """Collects the totals of one sheet while its formulas go by."""

    def __init__(self, sheet: str, tables: Iterable[SheetTable] = ()) -> None:
        name = re.escape(sheet.replace("'", "''"))
        self._own_sheet = re.compile(rf"(?<![\w.:'\]])(?:'{name}'|{name})!", re.IGNORECASE)
        self._tables = list(tables)
        self.totals = {table.area.bottom: MarkedTotal(declared=True) for table in self._tables if table.has_total_row}

    def add(self, formula: str, row: int, column: int, written_at: tuple[int, int] | None = None) -> None:
        """Note the formula of a cell. One that several cells share is spelt for the cell `written_at`."""
        formula = formula[:_LONGEST_FORMULA]
        text, conditional = _aggregating(self._own_sheet.sub("", formula) if "!" in formula else formula)
        if not text:
            return
        first_row, first_column = written_at or (row, column)
        if not conditional and "!" not in text and str(first_row) in _RELATIVE_ROW.findall(text):
            return  # Most formulas name their own row, which is quicker to see than what they cover.
        areas = [*self._areas(text, row - first_row, column - first_column), *self._table_areas(text, row, column)]
        # A sum across the row and a running balance both read their own row. SUMIF reads it for its criterion.
        own_row = [area for area in areas if area.has_row(row) and not (conditional and area.top == area.bottom)]
        own_column = [area for area in areas if area.has_column(column)]
        if own_column and not own_row and (own_column == areas or _AGGREGATE.search(text)):
            total = self.totals.get(row, MarkedTotal())
            self.totals[row] = total._replace(columns=total.columns | {column})

    def _areas(self, formula: str, down: int, across: int) -> Iterator[Area]:
        """Yield the areas of this sheet that the formula gives by address, moved as copying would move them."""
        for found in _REFERENCE.finditer(_TABLE_REFERENCE.sub("", formula) if "[" in formula else formula):
            if not found["sheet"]:
                corners = (_moved(found[end] or found["first"], down, across) for end in ("first", "last"))
                rows, columns = zip(*corners, strict=True)
                yield Area(min(rows), max(rows), min(columns), max(columns))

    def _table_areas(self, formula: str, row: int, column: int) -> Iterator[Area]:
        """Yield the areas that the formula gives as in `Claims[amount]`, `[amount]` or `[@amount]`."""
        if not self._tables:
            return
        for name, inside in _TABLE_REFERENCE.findall(formula):
            parts = re.findall(r"\[([^\]]*)\]", inside) or [inside]
            for table in self._tables:
                around = table.area.has_row(row) and table.area.has_column(column)
                if name == table.name.upper() or (not name and around):
                    top = table.area.top
                    bottom = table.area.bottom - 1 if table.has_total_row else table.area.bottom
                    if inside.startswith("@") or "#THIS ROW" in parts:
                        top = bottom = row
                    for place, heading in enumerate(table.columns, table.area.left):
                        if heading.upper() in parts or f"@{heading.upper()}" in parts:
                            yield Area(top, bottom, place, place)


def from_open_formula(formula: str) -> str:
    """Respell an OpenDocument formula such as `of:=SUM([.C2:.C4])` as Excel has it."""

    def respelt(found: re.Match[str]) -> str:
        sheet, first, last = found.groups()
        return (f"{sheet.lstrip('$')}!" if sheet else "") + first + (f":{last}" if last else "")

    return _OPEN_REFERENCE.sub(respelt, formula[:_LONGEST_FORMULA].partition("=")[2])


@lru_cache(maxsize=1024)
def _aggregating(formula: str) -> tuple[str, bool]:
    """Return the formula without its strings, or "" if it adds nothing up; and whether it takes a criterion."""
    text = _QUOTED.sub("", formula).upper().strip("= ")
    unspaced, calls = "".join(text.split()), _AGGREGATE.findall(text)
    adds_up = _ADDITION.fullmatch(unspaced) or (calls and not _STEP.search(unspaced))
    return text if adds_up else "", any(calls)


def _moved(address: str, down: int, across: int) -> tuple[int, int]:
    [(fixed_column, letters, fixed_row, digits)] = re.findall(_ADDRESS, address)
    return int(digits) + (0 if fixed_row else down), column_index(letters) + (0 if fixed_column else across)
