"""Which rows a workbook itself marks as totals."""

import io
import re
import zipfile

import pytest
import xlsxwriter
import xlwt
from odf import table
from odf.opendocument import OpenDocumentSpreadsheet

from policy_studio.evidence.content import Content
from policy_studio.evidence.formats.detection import workbook_grids
from policy_studio.evidence.grids import MarkedTotal
from policy_studio.evidence.spill import SpillStore

# Each formula stands in C5.
TOTALS = [
    "SUM(C2:C4)", "SUM($C$6:$C$9)", "SUBTOTAL(9,C4:C4)", "AVERAGE(C2:C4)", "COUNTA(C2:C4)", "ROUND(SUM(C2:C4),2)",
    "C2+C4", "SUM(C2,C4)", "SUMIF(B2:B4,B5,C2:C4)", "SUMPRODUCT(B2:B4,C2:C4)", "SUM(B2:D4)",
]  # fmt: skip
OTHERS = [
    "SUM(A5:B5)", "A5+B5", "C4+B5", "SUM(C4,B5)", "SUM(B$2:B5)", "SUM(B$2:B4)", "B5/SUM(B2:B9)", "C4+1", "C4",
    "MAX(C$1:C4)+1", "SUM(Other!C2:C4)", "SUMIF(Other!A2:A4,A5,Other!C2:C4)", "C4+B4",
]  # fmt: skip


def as_xlsx(fill):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        fill(book.add_worksheet("Claims"), book.add_worksheet("Other"))
    return file.getvalue()


def in_xlsx(formula):
    return as_xlsx(lambda sheet, _: sheet.write_formula("C5", formula, None, 1))


def in_xls(formula):
    book = xlwt.Workbook()
    sheet, _ = book.add_sheet("Claims"), book.add_sheet("Other")
    sheet.write(4, 2, xlwt.Formula(formula))
    book.save(file := io.BytesIO())
    return file.getvalue()


def in_ods(formula):
    def bracketed(found):
        return f"[{found[1] or ''}.{found[2].replace(':', ':.')}]"

    spelt = re.sub(r"(?:(\w+)!)?(\$?[A-D]\$?[0-9][$:A-D0-9]*)", bracketed, formula).replace(",", ";")
    book, sheet, row = OpenDocumentSpreadsheet(), table.Table(name="Claims"), table.TableRow()
    row.addElement(table.TableCell(numbercolumnsrepeated=2))
    row.addElement(table.TableCell(formula=f"of:={spelt}", valuetype="float", value=1))
    sheet.addElement(table.TableRow(numberrowsrepeated=4))
    sheet.addElement(row)
    book.spreadsheet.addElement(sheet)
    book.write(file := io.BytesIO())
    return file.getvalue()


def totals(content):
    return workbook_grids(Content([content], SpillStore()), "book")[0].totals


@pytest.mark.parametrize("written", [in_xlsx, in_xls, in_ods])
def test_only_a_formula_that_adds_up_other_rows_of_its_column_marks_a_total(written):
    expected = {formula: {5: MarkedTotal(columns={2})} if formula in TOTALS else {} for formula in TOTALS + OTHERS}
    assert {formula: totals(written(formula)) for formula in expected} == expected


@pytest.mark.parametrize("written", [in_xlsx, in_xls, in_ods])
@pytest.mark.parametrize("formula", ["SUM(Claims!C2:C4)", "Claims!C2+Claims!C3"])
def test_a_total_may_name_its_own_sheet(written, formula):
    assert totals(written(formula)) == {5: MarkedTotal(columns={2})}


def test_a_tables_total_row_is_declared_and_its_columns_are_known_by_name():
    def fill(sheet, other):
        share = {"header": "share", "formula": "=[@amount]/SUM([amount])"}
        columns = [{"header": "id", "total_string": "Ergebnis"}, {"header": "amount", "total_function": "sum"}, share]
        sheet.add_table("A1:C4", {"name": "Spent", "columns": columns, "total_row": True})
        other.add_table("A1:B4", {"name": "Paid", "columns": [{"header": "id"}, {"header": "amount"}]})
        sheet.write_formula("B6", "=SUM(Spent[amount])")
        sheet.write_formula("B7", "=SUM(Paid[amount])")

    assert totals(as_xlsx(fill)) == {4: MarkedTotal(True, {1}), 6: MarkedTotal(False, {1})}


def test_a_shared_formula_moves_with_its_cell():
    def fill(sheet, _):
        sheet.write_row("B5", ["=SUM(B2:B4)", "=COPY"])

    with zipfile.ZipFile(io.BytesIO(as_xlsx(fill))) as plain, zipfile.ZipFile(file := io.BytesIO(), "w") as shared:
        for name in plain.namelist():
            content = plain.read(name).replace(b"<f>COPY</f>", b'<f t="shared" si="0"/>')
            shared.writestr(name, content.replace(b"<f>", b'<f t="shared" ref="B5:C5" si="0">'))
    assert totals(file.getvalue()) == {5: MarkedTotal(columns={1, 2})}
