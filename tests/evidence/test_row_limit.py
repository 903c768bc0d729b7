"""No row is lost at the end of an Excel sheet, in writing or in reading."""

import pytest
from python_calamine import CalamineWorkbook

from policy_studio.logic.errors import LimitError
from policy_studio.reports import spreadsheet
from policy_studio.reports.spreadsheet import Sheet, write_sheets


@pytest.fixture
def sheets_of_four_rows(monkeypatch):
    monkeypatch.setattr(spreadsheet, "_EXCEL_ROWS", 4)


def test_a_later_sheet_that_is_too_long_goes_on_in_further_sheets(tmp_path, sheets_of_four_rows):
    problems = Sheet("Problems", ["cause"], [[letter] for letter in "abcdefg"])
    write_sheets(tmp_path / "out.xlsx", [Sheet("Outcomes", ["claim"], []), problems])
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    assert {name: [row[0] for row in book.get_sheet_by_name(name).to_python()] for name in book.sheet_names} == {
        "Outcomes": ["claim"],
        "Problems": ["cause", "a", "b", "c"],
        "Problems 2": ["cause", "d", "e", "f"],
        "Problems 3": ["cause", "g"],
    }


def test_a_first_sheet_that_is_too_long_is_refused(tmp_path, sheets_of_four_rows):
    outcomes = Sheet("Outcomes", ["claim"], [["C"]] * 4)
    with pytest.raises(LimitError, match="cannot hold 4 rows"):
        write_sheets(tmp_path / "out.xlsx", [outcomes])
    write_sheets(tmp_path / "out.csv", [outcomes])
    assert [file.name for file in tmp_path.iterdir()] == ["out.csv"]
