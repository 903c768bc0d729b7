"""xlsx, xls and ods, written by other people's libraries."""

import io
import zipfile
from datetime import date, datetime, timedelta, timezone
from fractions import Fraction

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import table, text
from odf.opendocument import OpenDocumentSpreadsheet

from policy_studio.evidence import limits
from policy_studio.logic.errors import InputError, LimitError

# A cell is a value, or a value with its number format.
SHEETS = {
    "Read me": [["Exported from the finance system"]],
    "Employees": [["Employee", "Grade"], [(7, "000"), 3], [1001, 9]],
    "Claims": [
        ["Claims for March"],
        [],
        ["", "Claim", "Claimant", "Amount", "Share", "Spend date", "Filing time", "Receipted", "Approver"],
        ["", "C1", "007", 0.1 + 0.2, (0.07, "0%"), date(2026, 3, 2), datetime(2026, 3, 9, 14, 59), True, ""],
        [],
        ["", "C2", 1001, "$1,200.50", "12.5%", "2 March 2026", datetime(2026, 3, 9), "no", (7, "000")],
        ["", "Total", "", 1200.8],
    ],
}
WINTER = timezone(timedelta(hours=1))
EXPECTED = {
    "C1": {
        "claimant": "007", "amount": Fraction("0.3"), "share": Fraction("0.07"), "spend date": date(2026, 3, 2),
        "filing time": datetime(2026, 3, 9, 14, 59, tzinfo=WINTER), "is receipted": True, "approver": None,
    },
    "C2": {
        "claimant": "1001", "amount": Fraction("1200.5"), "share": Fraction("0.125"), "spend date": date(2026, 3, 2),
        "filing time": datetime(2026, 3, 9, tzinfo=WINTER), "is receipted": False, "approver": "007",
    },
}  # fmt: skip


def filled_cells(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            dated = {date: "dd/mm/yyyy", datetime: "yyyy-mm-dd hh:mm"}.get(type(cell), "General")
            if cell != "":
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, dated))


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def with_openpyxl(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, column, value, code in filled_cells(rows):
            sheet.cell(row + 1, column + 1, value).number_format = code
    change(book)
    return saved(book.save)


def with_xlsxwriter(sheets, **options):
    def save(file):
        with xlsxwriter.Workbook(file, options) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for row, column, value, code in filled_cells(rows):
                    sheet.write(row, column, value, book.add_format({"num_format": code}))

    return saved(save)


def with_xlwt(sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, value, code in filled_cells(rows):
            if value == "#N/A":
                sheet.row(row).set_cell_error(column, 42)
            elif str(value).startswith("="):
                sheet.write(row, column, xlwt.Formula(value[1:]))
            else:
                sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    return saved(book.save)


def ods_cell(cell):
    value, code = cell if isinstance(cell, tuple) else (cell, "")
    words = str(value).zfill(len(code))
    if isinstance(value, bool):
        attributes = {"valuetype": "boolean", "booleanvalue": words.lower()}
    elif isinstance(value, date):
        attributes = {"valuetype": "date", "datevalue": value.isoformat().removesuffix("T00:00:00")}
    elif "€" in code:
        attributes = {"valuetype": "currency", "currency": "EUR", "value": value}
    elif not isinstance(value, str):
        attributes = {"valuetype": "percentage" if "%" in code else "float", "value": value}
    elif value.startswith("="):
        return table.TableCell(formula=f"of:{value}")
    elif value == "#N/A":
        attributes = {"valuetype": "float", "value": 0, "formula": "of:=NA()"}
    else:
        attributes = {"valuetype": "string"} if value else {}
    made = table.TableCell(**attributes)
    made.addElement(text.P(text=words))
    return made


def with_odfpy(sheets, repeated=1):
    book = OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for cells in rows:
            row = table.TableRow(numberrowsrepeated=repeated)
            for cell in cells:
                row.addElement(ods_cell(cell))
            row.addElement(table.TableCell(numbercolumnsrepeated=16_000))
            sheet.addElement(row)
        padding = table.TableRow(numberrowsrepeated=1_000_000)
        padding.addElement(table.TableCell(numbercolumnsrepeated=16_384))
        sheet.addElement(padding)
        book.spreadsheet.addElement(sheet)
    return saved(book.write)


WRITERS = {
    "openpyxl.xlsx": with_openpyxl,
    "xlsxwriter.xlsx": with_xlsxwriter,
    "inline strings.xlsx": lambda sheets: with_xlsxwriter(sheets, constant_memory=True),
    "dates from 1904.xlsx": lambda sheets: with_xlsxwriter(sheets, date_1904=True),
    "xlwt.xls": with_xlwt,
    "odfpy.ods": with_odfpy,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_workbook_gives_what_its_cells_show(load, name):
    loaded = load({name: WRITERS[name](SHEETS)})
    assert loaded.cells() == EXPECTED
    assert loaded.cells("employee") == {"007": {"grade": 3}, "1001": {"grade": 9}}
    assert (loaded.counts, loaded.errors) == ([(2, 0), (2, 0)], [])
    assert str(loaded.record("C2").source) == f"{name} (Claims), row 6"


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("approver", "#N/A", "error #N/A"),
        ("amount", (40, "#,##0.00 [$€-407]"), "the column holds money in USD"),
        ("amount", (0.4, "0%"), "formatted as “%”"),
        ("amount", date(2026, 3, 4), "not a number"),
        ("claimant", 123456789012345678, "rounded"),
    ],
)
def test_a_bad_cell_is_never_a_blank_or_a_plain_number(load, name, heading, cell, cause):
    loaded = load({name: WRITERS[name]({"Claims": [["claim", heading], ["C1", cell]]})})
    assert loaded.cells() == {"C1": {}}
    assert cause in loaded.errors[0]


@pytest.mark.parametrize("name", ["openpyxl.xlsx", "xlsxwriter.xlsx", "odfpy.ods", "xlwt.xls"])
def test_a_formula_that_was_never_calculated_is_not_zero(load, name):
    loaded = load({name: WRITERS[name]({"Claims": [["claim", "amount"], ["C1", "=40+2"]]})})
    assert "has not been calculated" in loaded.errors[0]
    assert loaded.answer("What is the amount of C1?") == "Unknown"


def test_a_formula_gives_its_stored_result(load):
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["claim", "amount", "approver"])
            for column, result in enumerate(["C1", 42, "#REF!"]):
                sheet.write_formula(1, column, "=Other!A1", None, result)

    loaded = load({"claims.xlsx": saved(save)})
    assert loaded.cells() == {"C1": {"amount": 42}}
    assert "#REF!" in loaded.errors[0]


def test_a_cell_under_a_merged_one_is_not_none(load):
    sheets = {"Claims": [["Title"], ["claim", "approver"], ["C1", "E1"], ["C2"]]}
    merge = lambda book: [book["Claims"].merge_cells(cells) for cells in ("A1:B1", "B3:B4")]  # noqa: E731
    loaded = load({"data.xlsx": with_openpyxl(sheets, merge)})
    assert loaded.counts == [(1, 1)]
    assert loaded.answer("Is C2 signed?") == "Unknown"


def test_summaries_and_hidden_copies_add_no_records(load):
    claims = [["claim", "category", "amount"], ["C1", "meal", 5]]
    sheets = {"March": claims, "Summary": [["category", "amount"], ["meal", 5]], "Old": claims}
    loaded = load({"claims.xlsx": with_openpyxl(sheets, lambda book: setattr(book["Old"], "sheet_state", "hidden"))})
    assert loaded.counts == [(1, 0)]
    assert sum("so it is ignored" in warning for warning in loaded.warnings) == 2


def repacked(content, rename=str, changes=()):
    """Return the workbook with other names for its members, of which None drops one, and with bytes replaced."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in filter(rename, old.namelist()):
            member = old.read(name)
            for before, after in changes:
                member = member.replace(before, after)
            new.writestr(rename(name), member)
    return file.getvalue()


ODD_PACKAGES = {
    "backslashes": {"rename": lambda name: name.replace("/", "\\")},
    "capitals": {"rename": str.upper},
    "no styles part": {"rename": lambda name: None if "styles" in name else name},
    "no strings part": {"rename": lambda name: None if "sharedStrings" in name else name},
    "macro module": {"changes": [(b"</sheets>", b'<sheet name="Module1" sheetId="2" r:id=""/></sheets>')]},
    "no links from the root": {"rename": lambda name: None if name == "_rels/.rels" else name},
    "leading slashes": {"rename": lambda name: f"/{name}"},
    "blank line first": {"changes": [(b"<?xml", b"\r\n<?xml")]},
    "small letters in an address": {"changes": [(b'r="B2"', b'r="b2"')]},
    "text that is typed as a number": {"changes": [(b"<v>5</v>", b"<v>$5</v>")]},
}


@pytest.mark.parametrize("oddity", ODD_PACKAGES)
def test_a_package_that_excel_opens_is_read(load, oddity):
    plain = with_xlsxwriter({"Claims": [["claim", "amount"], ["C1", 5]]}, constant_memory=True)
    assert load({"data.xlsx": repacked(plain, **ODD_PACKAGES[oddity])}).cells() == {"C1": {"amount": 5}}


def test_a_missing_sheet_is_not_passed_over(load):
    with pytest.raises(InputError, match="its sheet “Claims” is missing"):
        load({"data.xlsx": repacked(with_xlsxwriter(SHEETS), lambda name: None if "sheet3" in name else name)})


@pytest.mark.parametrize("name", ["data.xlsx", "data.ods"])
def test_the_error_of_a_float_is_no_part_of_a_spelt_out_time(load, name):
    sheets = {"Claims": [["claim", "filing time"], ["C1", datetime(2026, 3, 2, 11, 11)]]}
    plain = with_odfpy(sheets) if "ods" in name else with_openpyxl(sheets, lambda it: setattr(it, "iso_dates", True))
    loaded = load({name: repacked(plain, changes=[(b"11:11:00", b"11:59:59.99999979")])})
    assert loaded.cells()["C1"] == {"filing time": datetime(2026, 3, 2, 12, tzinfo=WINTER)}


@pytest.mark.parametrize("name", ["openpyxl.xlsx", "xlwt.xls", "odfpy.ods"])
@pytest.mark.parametrize(
    ("last", "refused"), [("27/04/2026", 1), ("4/27/2026", 1), (date(2026, 4, 27), 0), ("03/04/2026", 0)]
)
def test_dates_that_a_spreadsheet_converted_only_where_it_could_swap_them_are_refused(load, name, last, refused):
    days = [date(2026, 3, 4), date(2026, 4, 4), "14/04/2026", last]
    loaded = load({name: WRITERS[name]({"Claims": [["claim", "spend date"], *enumerate(days, 1)]})})
    assert loaded.counts == [(4 - refused, refused)]
    assert loaded.record("1").refused == bool(refused)


def test_an_option_for_the_text_dates_does_not_vouch_for_the_converted_ones(load):
    sheets = {"Claims": [["claim", "spend date"], ["C1", date(2026, 3, 4)], ["C2", "14/04/26"]]}
    loaded = load({"data.xlsx": with_openpyxl(sheets)}, dates="day-first")
    assert loaded.cells() == {"C1": {}, "C2": {"spend date": date(2026, 4, 14)}}


def test_a_cell_in_the_far_corner_costs_nothing(load):
    corner = with_openpyxl(
        {"Claims": [["claim", "amount"], ["C1", 5]]}, lambda book: book["Claims"].cell(50_000, 16_384, "x")
    )
    loaded = load({"data.xlsx": corner})
    assert loaded.cells()["C1"] == {"amount": 5}


def test_a_workbook_that_unpacks_to_too_much_is_refused_unread(load):
    file = io.BytesIO(with_openpyxl(SHEETS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(limits.UNPACKED_FREE_BYTES))
    with pytest.raises(LimitError, match="unpacks to"):
        load({"data.xlsx": file.getvalue()})


def test_repeated_rows_count_against_the_limit_before_they_are_made(load):
    with pytest.raises(LimitError, match="rows, which is the limit"):
        load({"data.ods": with_odfpy({"Claims": [["claim"]]}, repeated=10**12)})


def test_xml_entities_are_refused(load):
    def save(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("content.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')

    with pytest.raises(InputError, match="declares XML entities"):
        load({"claims.ods": saved(save)})
