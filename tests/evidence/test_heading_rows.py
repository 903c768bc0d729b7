"""Headings in two rows, rows of units, and further headings among the records."""

import io
from fractions import Fraction

import pytest
import xlsxwriter

from policy_studio import Policy
from policy_studio.actions.survey_data import survey_data
from policy_studio.evidence.options import ColumnCorrection, ReadingOptions

POLICY = Policy.from_text("""
A claim has an amount (money in USD), a tax (money in USD), a net cost (money in USD), a weight (a number of kg)
and a rate (a percentage).
""")


@pytest.fixture
def read(tmp_path):
    """Return the cells of each accepted record, and how many rows were refused. Slashes separate lines."""

    def run(table, options=None):
        file = tmp_path / ("claims.csv" if isinstance(table, str) else "claims.xlsx")
        file.write_bytes(table.replace("/", "\n").encode() if isinstance(table, str) else table)
        data, predicates = POLICY.load_data(file, options), POLICY.read.book.predicates
        records = [record for record in data.evidence.records["claim"].values() if not record.refused]
        cells = {it.name: {predicates[fact.predicate].noun: fact.outcome for fact in it.facts} for it in records}
        return cells, data.refused_rows

    return run


C1, C2 = {"C1": {"amount": 100, "tax": 20}}, {"C2": {"amount": 300, "tax": 60}}


@pytest.mark.parametrize(
    "table",
    [
        "id,amount,tax/C1,100,20//id,tax,amount/C2,60,300",
        "id,amount,tax/C1,100,20/Tax (USD),AMOUNT,Claim/60,300,C2",
        "id,amount,tax,note/C1,100,20,a/id,tax,amount/C2,60,300",
        "id,amount,tax/id,tax,amount/C1,20,100/ID,Amount,Tax/C2,300,60",
        "id,amount,tax/Nr,Betrag,Steuer/C1,100,20/C2,300,60",
        "id,amount,tax/,$,(in dollars)/C1,100,20/C2,300,60",
        "id,amount,tax/text,number,USD/C1,100,20/C2,300,60",
        "id,amount,tax/C1,100,20/,USD,USD/C2,300,60",
        "id,Money,/,amount,tax/C1,100,20/C2,300,60",
        "Claims for March/,amount,tax/id,USD,USD/C1,100,20/C2,300,60",
        "Claims in March (over $50)//id,amount,tax/C1,100,20/C2,300,60",
        "Amounts,in USD/id,amount,tax/C1,100,20/C2,300,60",
    ],
)
def test_each_layout_gives_the_same_records(read, table):
    assert read(table) == (C1 | C2, 0)


@pytest.mark.parametrize(
    "later",
    ["/id,amount (EUR),tax", "id,amount,weight", "/Nr,Steuer,Betrag", ",EUR,", ",in thousands,", "/employee,age,grade"],
)
def test_the_rows_below_other_headings_or_units_are_refused(read, later):
    assert read(f"id,amount,tax/C1,100,20/{later}/C2,60,300/C3,1,2") == (C1, 2)


@pytest.mark.parametrize(
    "headings",
    [
        *(f"id,amount,tax/,{unit}," for unit in ("EUR", "(€)", "USD thousands", "$000", "cents", "net")),
        "id,amount,tax/Unit,GBP,USD",
        ",EUR,USD/id,amount,tax",
        "id,EUR,/,amount,tax",
        ",amount,tax/id,EUR,USD",
        *(f"{title}//id,amount,Tax (USD)" for title in ("All amounts in EUR", "Claims (£)", "Currency:,GBP")),
    ],
)
def test_a_column_in_another_unit_is_not_read(read, headings):
    assert read(f"{headings}/C1,100,20") == ({"C1": {"tax": 20}}, 0)


@pytest.mark.parametrize("title", ["Claims ($000)", "USD, in thousands"])
def test_amounts_under_a_title_that_scales_them_are_not_read(read, title):
    assert read(f"{title}/id,amount (USD),weight/C1,100,20") == ({"C1": {"weight": 20}}, 0)


def test_a_row_of_units_settles_percentages_and_keeps_corrections(read):
    options = ReadingOptions().corrected("claims.csv", "Satz", ColumnCorrection("rate"))
    cells, _ = read("id,Satz,weight/,%,lb/C1,0.5,3/C2,20,4", options)
    assert cells == {"C1": {"rate": Fraction(1, 200)}, "C2": {"rate": Fraction(1, 5)}}


def test_merged_headings_in_two_rows_name_their_columns_together(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for cells, heading in (("A1:A2", "id"), ("B1:C1", "Money"), ("D1:E1", "Cost")):
            sheet.merge_range(cells, heading)
        sheet.write_row("B2", ["amount", "tax", "gross", "net"])
        sheet.write_row("A3", ["C1", 100, 20, 9, 8])
    assert read(content.getvalue()) == ({"C1": C1["C1"] | {"net cost": 8}}, 0)


@pytest.mark.parametrize("row", ["C9,pending,unknown", "C9,amount,tax", "Ann,n.a.,tbd"])
@pytest.mark.parametrize("layout", ["{}/C1,100,20/C2,300,60", "C1,100,20//{}/C2,300,60"])
def test_a_record_with_words_for_numbers_is_refused_alone(read, layout, row):
    assert read("id,amount,tax/" + layout.format(row)) == (C1 | C2, 1)


def test_the_survey_offers_the_headings_as_they_are_read(tmp_path):
    (tmp_path / "claims.csv").write_text("id,amount,tax\n,EUR,\nC1,100,20\n")
    [table] = survey_data(POLICY, [tmp_path]).tables
    assert [(column.heading, column.samples, column.unmatched) for column in table.columns] == [
        ("id", ("C1",), False),
        ("amount (EUR)", ("100",), True),
        ("tax", ("20",), False),
    ]
