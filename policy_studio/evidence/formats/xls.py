"""Excel's format of 1997 to 2003."""

from __future__ import annotations

import io
from typing import Any

import xlrd

from policy_studio.evidence.formats.excel import NumberFormat, mark_merged, number_cell, number_format
from policy_studio.evidence.grids import Budget, Cell, Grid, Row, error_value, is_filled, sheet_label
from policy_studio.evidence.rows import Pager
from policy_studio.evidence.scratch import Scratch

_LOCAL_CURRENCY = (5, 6, 7, 8, 42, 44)  # xlrd spells these with a dollar sign, whatever the workbook's locale


def xls_grids(content: bytes, name: str, scratch: Scratch) -> list[Grid]:
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    by_key = {key: number_format(entry.format_str or "") for key, entry in book.format_map.items()}
    by_key |= dict.fromkeys(_LOCAL_CURRENCY, NumberFormat())
    formats = [by_key.get(style.format_key, NumberFormat()) for style in book.xf_list]

    def read(cell: Any) -> Cell:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return number_cell(cell.value, formats[cell.xf_index], bool(book.datemode))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return error_value(xlrd.error_text_from_code.get(cell.value, ""))
        return ("TRUE" if cell.value else "FALSE") if cell.ctype == xlrd.XL_CELL_BOOLEAN else str(cell.value)

    budget, grids = Budget(name), []
    for sheet in book.sheets():
        pager = Pager(scratch)
        for place in range(sheet.nrows):
            if any(map(is_filled, cells := [read(cell) for cell in sheet.row(place)])):
                budget.spend(1, len(cells))
                pager.add(Row(place + 1, cells))
        merged = ((top + 1, end, left, right - 1) for top, end, left, right in sheet.merged_cells)
        rows = mark_merged(pager.rows(), merged, budget)
        grids.append(Grid(sheet_label(name, sheet.name), sheet.name, rows, hidden=bool(sheet.visibility)))
    return grids
