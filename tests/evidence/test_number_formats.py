"""What a cell shows through its number format, in each sort of workbook."""

import io
import zipfile
from fractions import Fraction

import openpyxl
import pytest
import xlwt

from policy_studio import Policy
from policy_studio.actions.drafting.vocabulary import draft_vocabulary

POLICY = Policy.from_text("""
An item has an amount (money in USD), a distance (a number of miles), a weight (a number of kg), a score (a number),
a rate (a percentage), a length (a number of hours), a code (text), a day (a date) and a parent (an item).
""")
# A heading, a stored value, its format, and what is read, which is None for a refusal.
READ = [
    ("amount", 900, '"$"#,##0.00', 900), ("amount", 900, "[$$-409]#,##0.00", 900), ("amount", 5, '0.00" USD"', 5),
    ("amount", -5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', -5), ("amount", 5, '"US $"0" per night"', 5),
    ("amount", 12500, '"$"0.0,"K"', 12500), ("amount", 2500000, '"$"0.0,,"M"', 2500000),
    ("amount", 1200, "#,##0,", 1200), ("weight", 1500, '0.0," t"', None),
    ("amount", 0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 0), ("amount", 0, '0;-0;"nil"', 0),
    ("amount", -5, '0.00" Dr";0.00" Cr"', -5), ("amount", 1234567, "#\\ ###\\ ##0", 1234567),
    ("amount", 5, '#,##0.00\\ "zł"', None), ("amount", 5, "[$$-1009]0.00", None), ("amount", 5, '"$"0.00" CAD"', None),
    ("amount", 5, "0.00\\ [$kr-41D]", None), ("amount", -5, '0.00\\ "€";-0.00', None), ("amount", 12, '"$"0"k"', None),
    ("amount", 1234, "0\\.00", None), ("amount", 5, '[<10]0" Ft";"$"0', None), ("amount", 0.5, "[h]:mm", None),
    ("distance", 100, '0" miles"', 100), ("distance", 100, '0" mi"', 100), ("distance", 100, '0" km"', None),
    ("distance", 100, 'General" km"', None), ("weight", 1500, '0.0," kg"', "1.5"),
    ("score", 5, '0" days"', 5), ("score", 5, '0"k"', None), ("score", 0.5, "0%", None),
    ("rate", 0.5, '0.0"%"', "0.005"), ("rate", 0.005, "0.0%", "0.005"), ("rate", 0.5, '0.0" bp"', None),
    ("length", 0.3125, "[h]:mm", "7.5"), ("length", 75.5, "[h]:mm", 1812), ("length", 22 / 72, "h:mm", "22/3"),
    ("length", 0.3125, "h:mm AM/PM", None), ("length", 1.25, "h:mm", None),
]  # fmt: skip
SHOWN = [
    (91234, "00\\-00\\-00", "09-12-34"), (7, '"INV-"0000', "INV-0007"), (12345, '"INV-"0000', "INV-12345"),
    (4.1, "0.00", "4.10"), (4.125, "0.00", "4.125"), (21340001, "00000\\-0000", "02134-0001"),
    (7, '"2026/"000', "2026/007"),
    (5551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"), (12345, "#,##0", "12345"),
    (2125551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-1234"), ("0007", '"INV-"@', "INV-0007"),
    (0.5, "0%", "50%"), (1, '"Yes";"Yes";"No"', "Yes"), (1.5, "# ?/?", "1 1/2"), (-4, "0.0", "-4.0"),
    (46083, "mmm\\-yy", "Mar-26"), (46083, "dddd", "Monday"), (46083, "dd/mm/yyyy", "2026-03-02"),
    (0.375, "hh:mm", "09:00"), (75.5, "[h]:mm", "1812:00"),
]  # fmt: skip


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, 1):
        for column, (value, code) in enumerate(cells, 1):
            book.active.cell(row, column, value).number_format = code
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for row, cells in enumerate(rows):
        for column, (value, code) in enumerate(cells):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    book.save(file := io.BytesIO())
    return file.getvalue()


def plain(*values):
    return [(value, "General") for value in values]


def values_in(path):
    """Return the one value of each item, or None where its row is refused."""
    items = POLICY.load_data(path).evidence.records["item"]
    return {name: None if item.refused else item.facts[0].outcome for name, item in items.items()}


@pytest.fixture(params=[as_xlsx, as_xls])
def read(request, tmp_path):
    def run(rows):
        (path := tmp_path / "items.xls").write_bytes(request.param(rows))
        return values_in(path)

    return run


@pytest.mark.parametrize("heading", dict.fromkeys(case[0] for case in READ))
def test_a_number_is_read_in_the_currency_or_unit_that_it_shows_or_is_refused(read, heading):
    cases = {f"I{at}": case for at, case in enumerate(READ) if case[0] == heading}
    found = read([plain("item", heading), *([*plain(name), case[1:3]] for name, case in cases.items())])
    assert {cases[name][:3]: value for name, value in found.items()} == {
        case[:3]: None if case[3] is None else Fraction(case[3]) for case in cases.values()
    }


def test_text_is_what_the_cell_shows(read):
    found = read([plain("item", "code"), *([*plain(f"I{at}"), case[:2]] for at, case in enumerate(SHOWN))])
    assert list(map(str, found.values())) == [text for _, _, text in SHOWN]


def test_an_id_is_what_the_cell_shows_and_a_reference_finds_it_or_is_refused(read):
    invoice = '"INV-"0000'
    rows = [[(7, invoice), (8, invoice)], [(8, invoice), *plain(7)], [(1001, "0.00"), (1001, invoice)]]
    assert read([plain("item", "parent"), *rows]) == {"INV-0007": "INV-0008", "INV-0008": None, "1001": "1001"}


def test_a_column_of_formatted_codes_is_drafted_as_text(tmp_path):
    (tmp_path / "items.xlsx").write_bytes(as_xlsx([plain("item", "code"), [*plain("I1"), (91234, "00\\-00\\-00")]]))
    assert "a code (text)" in draft_vocabulary([tmp_path]).text


def test_a_date_that_is_shown_in_part_is_whole_in_a_column_of_dates(read):
    assert str(read([plain("item", "day"), [*plain("I1"), (46083, "d\\-mmm")]])["I1"]) == "2026-03-02"


def test_a_duration_that_cannot_be_read_is_called_one(tmp_path):
    (tmp_path / "items.xlsx").write_bytes(as_xlsx([plain("item", "score"), [*plain("I1"), (75.5, "[h]:mm")]]))
    [error] = (problem for problem in POLICY.load_data(tmp_path).problems if problem.severity == "error")
    assert "“1812:00” is a duration, but the column holds plain numbers. Convert it" in str(error)


def test_a_built_in_currency_format_counts_only_where_the_file_spells_it(tmp_path):
    rows = [plain("item", "amount"), [*plain("I1"), (5, '"£"0.00')]]
    # The first custom format of the file becomes number 7, in its own record and in the cell's style.
    content = as_xls(rows).replace(b'\xa5\x00\x07\x00\x00"', b'\x07\x00\x07\x00\x00"')
    (tmp_path / "items.xls").write_bytes(content.replace(b"\xa5\x00\x01\x00", b"\x07\x00\x01\x00"))
    assert content != as_xls(rows)
    assert values_in(tmp_path) == {"I1": None}


NUMBER = '<number:number number:decimal-places="{}" number:min-integer-digits="{}">{}</number:number>'
AMOUNT = NUMBER.format(2, 1, "")
DASHES = "".join(f'<number:embedded-text number:position="{at}">-</number:embedded-text>' for at in (2, 4))
DOLLAR = '<number:currency-symbol number:language="en" number:country="{}">$</number:currency-symbol>'
HOURS = '<number:hours/><number:text>:</number:text><number:minutes number:style="long"/>'
FLOAT = 'office:value-type="float" office:value="{}"'
# A heading, the cell's attributes, the sort of its style with any attributes, the style's parts, and what is read.
STYLED = [
    ("rate", FLOAT.format(0.5), "number-style", f"{AMOUNT}<number:text>%</number:text>", "1/200"),
    ("rate", FLOAT.format(0.005), "percentage-style", f"{AMOUNT}<number:text> %</number:text>", "1/200"),
    ("amount", FLOAT.format(9), "number-style", f"{AMOUNT}<number:text> €</number:text>", "None"),
    ("amount", FLOAT.format(9), "currency-style", DOLLAR.format("US") + AMOUNT, "9"),
    ("amount", FLOAT.format(9), "currency-style", DOLLAR.format("CA") + AMOUNT, "None"),
    (
        "amount",
        FLOAT.format(9),
        "text-style",
        '<style:map style:condition="value()&gt;0" style:apply-style-name="euro"/>',
        "None",
    ),
    ("code", FLOAT.format(91234), "number-style", NUMBER.format(0, 6, DASHES), "09-12-34"),
    ("code", FLOAT.format(7), "number-style", f"<number:text>INV-</number:text>{NUMBER.format(0, 4, '')}", "INV-0007"),
    ("code", FLOAT.format(4.1), "number-style", AMOUNT, "4.10"),
    ("code", 'office:value-type="string" table:formula="of:=A1"', "text-style", "<number:text-content/>", "#1001"),
    (
        "length",
        'office:value-type="time" office:time-value="PT31H30M00S"',
        'time-style number:truncate-on-overflow="false"',
        HOURS,
        "63/2",
    ),
]


@pytest.mark.parametrize(("heading", "cell", "sort", "parts", "value"), STYLED, ids=range(len(STYLED)))
def test_the_styles_of_an_ods_file_are_read_as_formats_are(tmp_path, heading, cell, sort, parts, value):
    def document(body):
        prefixes = {"office": "office", "table": "table", "text": "text", "style": "style", "number": "datastyle"}
        spaces = (f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for it, name in prefixes.items())
        return f"<office:document {' '.join(spaces)}>{body}</office:document>"

    def text(words, attributes='office:value-type="string"'):
        return f"<table:table-cell {attributes}><text:p>{words}</text:p></table:table-cell>"

    styles = f"""
        <number:number-style style:name="euro">{AMOUNT}<number:text>€</number:text></number:number-style>
        <number:{sort} style:name="data">{parts}</number:{sort.split()[0]}>
        <style:style style:name="parent" style:family="table-cell" style:data-style-name="data"/>"""
    # The cell takes its style from its column, and that style takes the number style from its parent.
    content = f"""
        <style:style style:name="own" style:family="table-cell" style:parent-style-name="parent"/>
        <table:table table:name="Items">
        <table:table-column/><table:table-column table:default-cell-style-name="own"/>
        <table:table-row>{text("item")}{text(heading)}</table:table-row>
        <table:table-row>{text("I1")}{text("#1001", cell)}</table:table-row>
        </table:table>"""
    with zipfile.ZipFile(tmp_path / "items.ods", "w") as archive:
        archive.writestr("styles.xml", document(styles))
        archive.writestr("content.xml", document(content))
    assert str(values_in(tmp_path)["I1"]) == value
