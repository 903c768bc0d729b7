"""Reading workbooks in Excel's format of 1997 to 2003 into grids, with xlrd."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import xlrd
from xlrd.biffh import XL_EOF, XL_FORMULA, XL_SHRFMLA
from xlrd.formula import FMLA_TYPE_NAME, FMLA_TYPE_SHARED, decompile_formula

from policy_studio.evidence.formats.addresses import Area
from policy_studio.evidence.formats.marked_totals import TotalFinder
from policy_studio.evidence.formats.merged_cells import mark_merged
from policy_studio.evidence.formats.number_formats import NumberFormat, number_format
from policy_studio.evidence.grids import UNCALCULATED, Budget, Cell, Grid, Row, error_value, is_filled, sheet_label
from policy_studio.evidence.rows import RowPacker
from policy_studio.evidence.spill import SpillStore

_EXCEL_5: Final = 50  # earlier versions lay their records out differently
# Where the file does not spell these out, xlrd gives them a dollar sign, whatever the workbook's locale.
_LOCAL_CURRENCY: Final = (5, 6, 7, 8, 42, 44)
# What stands before a formula's tokens: its row, its column and their size; and for a shared formula only their size.
_FORMULA_HEAD: Final = struct.Struct("<HH16xH")
_SHARED_FORMULA_HEAD: Final = struct.Struct("<8xH")


class _Formula(NamedTuple):
    """The formula of one cell, as text."""

    text: str  # empty if xlrd cannot spell it
    row: int  # from 0
    column: int


def xls_grids(content: bytes, name: str, scratch: SpillStore) -> list[Grid]:
    # Loading on demand keeps the workbook's bytes, in which the formulas are.
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
    )
    codes = {key: entry.format_str or "" for key, entry in book.format_map.items() if key not in _LOCAL_CURRENCY}
    codes |= {entry.format_key: entry.format_str for entry in book.format_list}
    formats = [number_format(codes.get(style.format_key, "")) for style in book.xf_list]

    def read(cell: Any) -> Cell:
        form: NumberFormat = formats[cell.xf_index] if cell.ctype else number_format("")
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return form.number_cell(cell.value, bool(book.datemode))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return error_value(xlrd.error_text_from_code.get(cell.value, ""))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        return form.text_cell(cell.value)

    formulas = {sheet: list(_formulas(book, sheet.number)) for sheet in book.sheets()}
    calculated = _were_calculated(formulas)
    budget, grids = Budget(name), []
    for sheet, own_formulas in formulas.items():
        packer, finder = RowPacker(scratch), TotalFinder(sheet.name)
        uncalculated = set() if calculated else {(formula.row, formula.column) for formula in own_formulas}
        for row in range(sheet.nrows):
            cells = [UNCALCULATED if (row, at) in uncalculated else read(it) for at, it in enumerate(sheet.row(row))]
            if any(map(is_filled, cells)):
                budget.spend(1, len(cells))
                packer.add(Row(row + 1, cells))
        for formula in own_formulas:
            finder.add(formula.text, formula.row + 1, formula.column)
        merged = (Area(top + 1, end, left, right - 1) for top, end, left, right in sheet.merged_cells)
        rows = mark_merged(packer.rows(), merged, budget)
        label = sheet_label(name, sheet.name)
        grids.append(Grid(label, sheet.name, rows, hidden=bool(sheet.visibility), totals=finder.totals))
    return grids


def _were_calculated(formulas: dict[Any, list[_Formula]]) -> bool:
    """Return False if the stored results of the formulas mean nothing.

    A program that writes formulas without calculating them gives every one the result of empty text.
    """
    results = (sheet.cell_value(it.row, it.column) for sheet, own in formulas.items() for it in own)
    may_be_empty = ('""' in it.text for own in formulas.values() for it in own)
    return any(result != "" for result in results) or all(may_be_empty)


def _formulas(book: Any, sheet: int) -> Iterator[_Formula]:
    """Yield the formulas of a sheet. xlrd can spell a formula, but passes over those of cells."""
    if book.biff_version < _EXCEL_5:
        return
    cells, shared = [], {}
    for code, record in _records(book.mem, book._sh_abs_posn[sheet]):
        if code == XL_FORMULA:
            row, column, size = _FORMULA_HEAD.unpack_from(record)
            cells.append((row, column, record[_FORMULA_HEAD.size :][:size]))
        elif code == XL_SHRFMLA and cells:
            # It follows the first of the cells that share it, whose own tokens only point to it.
            _, _, pointer = cells[-1]
            [size] = _SHARED_FORMULA_HEAD.unpack_from(record)
            shared[pointer] = record[_SHARED_FORMULA_HEAD.size :][:size]
    for row, column, own in cells:
        # xlrd fails on `Claims!C2:C4` in a cell's formula. Read as a name's, from A1, it has the same addresses.
        tokens, *how = (shared[own], FMLA_TYPE_SHARED, row, column) if own in shared else (own, FMLA_TYPE_NAME, 0, 0)
        try:
            text = decompile_formula(book, tokens, len(tokens), *how)
        except Exception:  # xlrd fails in many ways on tokens that it does not know, and the stored result still holds
            text = None
        yield _Formula(text or "", row, column)


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the code and content of each record of the sheet that starts here. Its cells come before any end mark."""
    while at + 4 <= len(stream):
        code, size = struct.unpack_from("<HH", stream, at)
        if code == XL_EOF:
            return
        yield code, stream[at + 4 : at + 4 + size]
        at += 4 + size
