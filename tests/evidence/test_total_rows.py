"""Totals are never counted as records, and records are never dropped as totals."""

import io
import random

import pytest
import xlsxwriter

from policy_studio import Policy
from policy_studio.evidence import rows
from policy_studio.evidence.formats import delimited

POLICY = Policy.from_text("""
A budget is a kind of record.
A claim has a category (text), an amount (money in EUR) and a tax (money in EUR).
The spend of a budget is the total amount of all claims.
The tally of a budget is the number of claims.
""")
# Lines are separated by slashes.
BY_CATEGORY = "category,amount/meal,100/meal,400/taxi,250"
WITH_IDS = "id,category,amount/C1,meal,100/C2,meal,400/C3,taxi,250"
WITH_DATES = "date,payee,amount/2026-01-02,Oak,100/2026-01-03,Elm,400/2026-01-04,Ash,250"


@pytest.fixture
def read(tmp_path):
    """Return the spend, the tally and how many rows were refused."""

    def run(table):
        file = tmp_path / ("claims.csv" if isinstance(table, str) else "claims.xlsx")
        file.write_bytes(table.replace("/", "\n").encode() if isinstance(table, str) else table)
        (tmp_path / "budgets.csv").write_text("id\nB1\n")
        data = POLICY.load_data([file, tmp_path / "budgets.csv"])
        spend, tally = (str(POLICY.ask(f"What is the {it} of B1?", data).answer) for it in ("spend", "tally"))
        return spend, tally, data.refused_rows

    return run


def workbook(cells, table=None):
    """A formula is given with its stored result."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.calc_on_load = False
        sheet = book.add_worksheet()
        if table:
            sheet.add_table(0, 0, len(cells) - 1, len(cells[0]) - 1, table)
        for number, row in enumerate(cells):
            for column, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_formula(number, column, cell[0], None, cell[1])
                else:
                    sheet.write(number, column, cell)
    return content.getvalue()


@pytest.mark.parametrize(
    "table",
    [
        *(f"{BY_CATEGORY}/{label},750" for label in ("Total expenditure", "Gesamtbetrag", "Итого", "合計", "All", "")),
        f"{BY_CATEGORY}/Total,750/Average,250/Count,3",
        f"{WITH_IDS}/Ergebnis,,750",
        f"{WITH_IDS}/Guztira,,750",
        f"{WITH_IDS}/Total,3,750",
        f"{WITH_IDS}/3,,750",
        f"{WITH_IDS}/Total,,999",
        f"{WITH_IDS}/,Total for March,750",
        f"{WITH_DATES}/,,750",
        f"{WITH_DATES}/-,-,€750.00",
        f"{WITH_DATES}/Guztira,,750",
        "no,category,amount/1,meal,100/2,meal,400/3,taxi,250/4,Total,750",
        "no,amount/1,100/2,400/3,250/Total,750",
        "category,amount,currency/meal,100,EUR/meal,400,EUR/taxi,250,EUR/Total,750,EUR",
        "category;amount/meal;1.100,50/meal;-600,50/taxi;250/Summe Ausgaben;750,00",
        "category,amount,tax/meal,100,3.33/meal,400,3.33/taxi,250,3.33/,750,10.00",
        "category,amount/meal,1E2/meal,４００/taxi,2.5e+2/,750",
        # Subtotals.
        "category,amount/meal,100/meal,400/meal Total,500/taxi,250/taxi Total,250/Grand Total,750",
        "category,amount/meal,100/meal,400/meal Ergebnis,500/taxi,250/taxi Ergebnis,250/Gesamtergebnis,750",
        "category,amount/taxi,250/meal,100/meal,400/Total meal,500",
        "category,amount/meal,100/meal,400/Subtotal,500/taxi,250/Subtotal,250",
        "category,amount/meal,100/meal,400/,500/taxi,250/,250/,750",
        "id,category,amount/C1,meal,100/C2,meal,400/,,500/C3,taxi,250/,,250",
        "id,category,amount/C1,meal,100/C2,meal,400/,meal,500/C3,taxi,250/,taxi,250/,,750",
        "id,category,amount/C1,meal,100/C2,meal,400/,meal Guztira,500/C3,taxi,250/,taxi Guztira,250",
        "region,category,amount/N,meal,100/N,taxi,400/N,,500/S,taxi,250/S,,250/,,750",
        "region,category,amount/N,meal,100/N,taxi,400/N,Total,500/S,taxi,250/S,Total,250/Total,Total,750",
        "category,amount/meal,100/hotel,400/Carried forward,500/Brought forward,500/taxi,250/Total,750",
        # Totals above their rows.
        "category,amount/Total,750/meal,100/meal,400/taxi,250",
        "date,payee,amount/,,750/2026-01-02,Oak,100/2026-01-03,Elm,400/2026-01-04,Ash,250",
        "category,amount/meal Total,500/meal,100/meal,400/taxi Total,250/taxi,250/Grand Total,750",
    ],
)
def test_totals_are_not_counted(read, table):
    assert read(table) == ("750", "3", 0)


@pytest.mark.parametrize(
    ("table", "refused"),
    [
        (f"{BY_CATEGORY}/Guztira,750", 1),
        (f"{BY_CATEGORY}/Total,80", 1),
        (f"{BY_CATEGORY}/Total expenditure,800", 1),
        (f"{BY_CATEGORY}/Total meal,500/Total taxi,250", 2),
        (f"{BY_CATEGORY}/Total,750/Budget,900/Remaining,150", 2),
        (f"{WITH_IDS}/C4,Total,750", 1),
        (f"{WITH_IDS}/Guztira,,800", 1),
        (f"{WITH_IDS}/Total,,750/VAT,,150", 1),
        (f"{WITH_DATES}/,,800", 1),
        (f"{WITH_DATES}/,Guztira,750", 1),
        ("amount/100/400/250/750", 1),
        ("category,amount/meal,100/taxi,200/,300", 1),
        ("category,amount/Shell,100/BP,200/Total Energies,300", 1),
        ("id,amount/C1,100/C2,400/,500/C3,250", 1),
        ("category,amount/meal,100/meal,400/meal Guztira,500/taxi,250/taxi Guztira,250/Dena,750", 3),
        ("category,amount/meals,500/lunch,100/dinner,400/travel,250/taxi,200/bus,30/tram,20/Grand Total,750", 3),
        ("id,category,amount/Meals,,/C1,meal,100/C2,meal,400/Subtotal,,500/Travel,,/C3,taxi,250/Subtotal,,250", 2),
    ],
)
def test_a_row_that_stays_in_doubt_is_refused(read, table, refused):
    assert read(table) == ("Unknown", "Unknown", refused)


@pytest.mark.parametrize(
    "table",
    [
        f"{WITH_IDS}/C4,hotel,750",
        f"{WITH_IDS}/C4,,750",
        f"{WITH_IDS}/C4,Total Energies,750",
        f"{WITH_IDS}/C4,Total,80",
        f"{WITH_DATES}/2026-01-05,Fir,750",
        f"{WITH_DATES}/,,80",
        f"{BY_CATEGORY}/meal,750",
        f"{BY_CATEGORY}/Total Energies,80",
        f"{BY_CATEGORY}/,250",
        "category,amount/meal,100/taxi,200/hotel,300",
        "category,amount/meal,100/taxi,100/hotel,200/bus,5",
        "category,amount/Shell,100/Total,80/BP,50",
        "category,amount/good,10/average,20/poor,40",
        "id,amount/Ann,3/Bo,4/Cy,7",
    ],
)
def test_a_record_that_resembles_a_total_is_counted(read, table):
    amounts = [int(line.rpartition(",")[2]) for line in table.split("/")[1:]]
    assert read(table) == (str(sum(amounts)), str(len(amounts)), 0)


@pytest.mark.parametrize("seed", range(10))
def test_records_with_many_blanks_and_round_amounts_are_all_counted(read, monkeypatch, seed):
    rng = random.Random(seed)
    for module in (rows, delimited):
        monkeypatch.setattr(module, "BLOCK_ROWS", rng.choice([3, 2_000]))
    amounts = [10 * rng.randint(1, 9) for _ in range(150)]
    lines = [f"{rng.choice(['Oak', 'Elm', ''])},{rng.choice(['meal', 'taxi', ''])},{amount}" for amount in amounts]
    table = "/".join(["payee,category,amount", *lines, f"Total,,{sum(amounts)}"])
    assert read(table) == (str(sum(amounts)), "150", 0)


def test_the_verdict_on_a_row_is_logged_with_its_reason(read, caplog):
    with caplog.at_level("DEBUG", logger="policy_studio.evidence"):
        read(f"{BY_CATEGORY}/Total,750")
    assert "claims.csv, row 5, read downwards: TOTAL (LABELLED_SUM), since it has a plain label" in caplog.text


class TestWorkbooks:
    CELLS = (["id", "category", "amount"], ["C1", "meal", 100], ["C2", "meal", 400], ["C3", "taxi", 250])

    def test_the_total_row_of_a_table_is_not_counted_whatever_it_holds(self, read):
        table = {"total_row": True, "columns": [{"header": heading} for heading in self.CELLS[0]]}
        assert read(workbook([*self.CELLS, ["X9", "misc", 5]], table)) == ("750", "3", 0)

    @pytest.mark.parametrize(
        "footer",
        [
            ["Guztira", ("=SUBTOTAL(103,B2:B4)", 2), ("=SUBTOTAL(109,C2:C4)", 500)],
            ["", "", ("=AVERAGE(C2:C4)", 250)],
            [("=COUNTA(A2:A4)", 3), "", ("=SUM(C2:C4)", 750)],
        ],
    )
    def test_a_formula_over_the_column_marks_a_total(self, read, footer):
        assert read(workbook([*self.CELLS, footer])) == ("750", "3", 0)

    def test_a_formula_settles_a_label_that_is_not_known(self, read):
        cells = [*(row[1:] for row in self.CELLS), ["Guztira", ("=SUM(B2:B4)", 750)]]
        assert read(workbook(cells)) == ("750", "3", 0)

    def test_a_record_may_have_such_a_formula(self, read):
        assert read(workbook([*self.CELLS, ["C4", "hotel", ("=AVERAGE(C2:C3)", 251)]])) == ("1001", "4", 0)
        assert read(workbook([*self.CELLS, ["C4", "hotel", ("=SUM(C2:C4)", 750)]])) == ("Unknown", "Unknown", 1)


@pytest.mark.parametrize(
    "table",
    [
        "category,amount,vat/meal,100,20/taxi,250,50/,,0/,,0/,,0",
        "category,amount,vat/meal,100,20/taxi,250,50/,,€0.00/Total,350,70",
        "category,amount,vat/meal,100,20/,,0/taxi,250,50",
        "category,amount,tax/meal,100,20/taxi,250,50/,0,0/,0,0",
        "category,amount,share,large/meal,100,1,FALSE/taxi,250,2,TRUE/,,#NUM!,FALSE",
        "no,category,amount/1,meal,100/2,taxi,250/3,,/4,,",
        "category,amount,balance/meal,100,100/taxi,250,350/,,350/,,350",
        "id,amount,tax/C1,100,20/C2,250,50/,,0/,,0",
        "category,amount,vat/meal,100,20/taxi,250,50" + "/,,0" * 1_200,
    ],
    ids=range(9),
)
def test_rows_of_formulas_filled_down_past_the_records_are_not_counted(read, table):
    assert read(table) == ("350", "2", 0)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("category,amount,vat/meal,100,20/taxi,0,0", ("100", "2", 0)),
        ("id,amount/C1,100/C2,0", ("100", "2", 0)),
        ("amount,tax/100,20/0,0", ("100", "2", 0)),
        ("payee,amount/Oak,100/Elm,", ("Unknown", "2", 0)),
        ("category,amount/meal,100/,0", ("100", "Unknown", 1)),
        ("category,amount,status/meal,100,OK/,,OK/,,OK", ("Unknown", "Unknown", 2)),
        ("category,nights,amount/taxi,,291/hotel,1,9/,0,/taxi,3,44", ("Unknown", "Unknown", 1)),
        ("category,nights,amount/taxi,2,291/hotel,1,9/,1,", ("Unknown", "Unknown", 1)),
        ("id,category,amount/C0,,/C1,meal,100/C2,,/C3,,/C4,,", ("Unknown", "5", 0)),
        ("id,category,amount/C1,meal,100/C2,,/C3,,", ("Unknown", "3", 0)),
        ("id,category,amount/C1,meal,100/C2,,0/C3,,0/C4,,0/Total,,100", ("100", "Unknown", 3)),
    ],
)
def test_a_record_of_zeros_or_blanks_is_not_dropped(read, table, expected):
    assert read(table) == expected


@pytest.mark.parametrize(
    ("table", "refused"),
    [
        (f"{BY_CATEGORY}/Subtotal,750/VAT,150/Total,900", 1),
        ("category,amount/Travel,500/air,100/rail,400/Food,280/lunch,250/tea,30/Grand Total,780", 3),
    ],
)
def test_rows_that_only_a_grand_total_shows_to_be_calculated_are_refused(read, table, refused):
    assert read(table) == ("Unknown", "Unknown", refused)
