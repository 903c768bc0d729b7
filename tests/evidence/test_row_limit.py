"""No row is lost at the end of an Excel sheet, in writing or in reading."""

import io

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from policy_studio.logic.errors import LimitError
from policy_studio.reports import spreadsheet
from policy_studio.reports.spreadsheet import OutputSheet, write_sheets


@pytest.fixture
def sheets_of_four_rows(monkeypatch):
    monkeypatch.setattr(spreadsheet, "_EXCEL_ROWS", 4)


def test_a_later_sheet_that_is_too_long_goes_on_in_further_sheets(tmp_path, sheets_of_four_rows):
    problems = OutputSheet("Problems", ["cause"], [[letter] for letter in "abcdefg"])
    write_sheets(tmp_path / "out.xlsx", [OutputSheet("Outcomes", ["claim"], []), problems])
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    assert {name: [row[0] for row in book.get_sheet_by_name(name).to_python()] for name in book.sheet_names} == {
        "Outcomes": ["claim"],
        "Problems": ["cause", "a", "b", "c"],
        "Problems 2": ["cause", "d", "e", "f"],
        "Problems 3": ["cause", "g"],
    }


def test_a_first_sheet_that_is_too_long_is_refused(tmp_path, sheets_of_four_rows):
    outcomes = OutputSheet("Outcomes", ["claim"], [["C"]] * 4)
    with pytest.raises(LimitError, match="cannot hold 4 rows"):
        write_sheets(tmp_path / "out.xlsx", [outcomes])
    write_sheets(tmp_path / "out.csv", [outcomes])
    assert [file.name for file in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize(("last_row", "lavish"), [(1_048_576, "Unknown"), (1_048_575, "False")])
def test_a_full_sheet_may_have_lost_records(load, last_row, lavish):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(last_row - 2, 0, ["claim", "claimant", "amount"])
        sheet.write_row(last_row - 1, 0, ["C1", "E1", 5])
    assert load({"claims.xlsx": content.getvalue()}).answer("Is E1 lavish?") == lavish
