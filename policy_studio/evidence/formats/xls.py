"""Excel's format of 1997 to 2003."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd
from xlrd.biffh import XL_EOF, XL_FORMULA, XL_SHRFMLA
from xlrd.formula import FMLA_TYPE_CELL, FMLA_TYPE_SHARED, decompile_formula

from policy_studio.evidence.formats.excel import NumberFormat, mark_merged, number_cell, number_format
from policy_studio.evidence.formats.totals import TotalFinder
from policy_studio.evidence.grids import Budget, Cell, Grid, Row, error_value, is_filled, sheet_label
from policy_studio.evidence.rows import Pager
from policy_studio.evidence.scratch import Scratch

_EXCEL_5 = 50  # earlier versions lay their records out differently
_LOCAL_CURRENCY = (5, 6, 7, 8, 42, 44)  # xlrd spells these with a dollar sign, whatever the workbook's locale


def xls_grids(content: bytes, name: str, scratch: Scratch) -> list[Grid]:
    # Loading on demand keeps the workbook's bytes, in which the formulas are.
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
    )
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
        finder = TotalFinder(sheet.name)
        for formula, row, column in _formulas(book, sheet.number):
            finder.add(formula, row + 1, column)
        label = sheet_label(name, sheet.name)
        grids.append(Grid(label, sheet.name, rows, hidden=bool(sheet.visibility), totals=finder.totals))
    return grids


def _formulas(book: Any, sheet: int) -> Iterator[tuple[str, int, int]]:
    """Yield each formula of a sheet with its row and column from 0. xlrd can spell formulas, but passes them over."""
    cells, shared = [], {}
    for code, record in _records(book.mem, book._sh_abs_posn[sheet]) if book.biff_version >= _EXCEL_5 else ():
        if code == XL_FORMULA:
            row, column, size = struct.unpack_from("<HH16xH", record)
            cells.append((row, column, record[22 : 22 + size]))
        elif code == XL_SHRFMLA and cells:
            # It follows the first of the cells that share it, whose own tokens only point to it.
            shared[cells[-1][2]] = record[10 : 10 + int.from_bytes(record[8:10], "little")]
    for row, column, own in cells:
        tokens, sort = (shared[own], FMLA_TYPE_SHARED) if own in shared else (own, FMLA_TYPE_CELL)
        try:
            yield decompile_formula(book, tokens, len(tokens), sort, row, column) or "", row, column
        except Exception:  # xlrd fails in many ways on tokens that it does not know, and the stored result still holds
            continue


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the code and content of each record of the sheet that starts here, up to its end or its first chart's."""
    while at + 4 <= len(stream):
        code, size = struct.unpack_from("<HH", stream, at)
        if code == XL_EOF:
            return
        yield code, stream[at + 4 : at + 4 + size]
        at += 4 + size
