"""Drafts: a vocabulary from spreadsheets, and an example from a rule."""

from datetime import date

import pytest
import xlsxwriter

from policy_studio import InputError, Policy
from policy_studio.actions.drafting.examples import draft_example
from policy_studio.actions.drafting.vocabulary import draft_vocabulary
from policy_studio.actions.test import run_examples
from policy_studio.locations import resource

SAMPLES = ["access", "expenses", "flights", "moderation", "sanctions"]


def drafted(*paths):
    """The draft, and a run of it over the same files."""
    draft = draft_vocabulary(paths)
    policy = Policy.from_text(draft.text)
    assert policy.warnings == []
    return draft, policy.run(policy.load_data(paths, draft.corrections))


def from_csv(tmp_path, text, name="bills.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return drafted(tmp_path / name)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_samples_data_is_read_whole_by_its_draft(name):
    folder = resource("samples", name, "data")
    draft, run = drafted(folder)
    rows = sum(len(file.read_text(encoding="utf-8").splitlines()) - 1 for file in folder.glob("*.csv"))
    assert (draft.accepted, draft.refused) == (rows, 0)
    assert [problem for problem in run.data.problems if "ignored" in problem.message] == []


@pytest.mark.parametrize(
    ("heading", "cells", "declared"),
    [
        ("Amount", ["$5", '"$1,200.50"'], "- an amount (money in USD)"),
        ("Net (EUR)", ["5", "7.25"], "- a net (money in EUR)"),
        ("weight", ['"1,200"', "7.5"], "- a weight (a number)"),
        ("share", ["5%", "50%"], "- a share (a percentage)"),
        ("distance", ["5 km", "12 km"], "- a distance (a number of km)"),
        ("dueDate", ["31/03/2026", "01/02/2026"], "- a due date (a date)"),
        ("SENT_AT", ["2026-03-01 09:30", "2026-03-02 10:00"], "- a sent at (a date and time)"),
        ("zip", ["01234", "90210"], "- a zip (text)"),
        ("count", ["0", "1"], "- a count (a number)"),
        ("is_paid", ["0", "1"], "A bill may or may not be paid."),
        ("Has receipt?", ["Y", ""], "A bill may or may not have receipt."),
        ("state", ["Open", "open", "Open", "shut"], '- a state (one of "Open", "shut")'),
        ("country", ["Iran;", "Iran;", "Peru", "Peru"], "- a country (text)"),
        ("parent", ["B0", "B0", ""], "- a parent (a bill)"),
        ("due", ["03/04/2026", "01/02/2026"], "- a due (text)"),
        ("size", ["1", "2", "n/a"], "- a size (text)"),
    ],
)
def test_a_columns_type_comes_from_its_cells(tmp_path, heading, cells, declared):
    rows = "".join(f"B{number},{cell}\n" for number, cell in enumerate(cells))
    draft, _ = from_csv(tmp_path, f"bill,{heading}\n{rows}")
    assert declared in draft.text
    assert (draft.accepted, draft.refused) == (len(cells), 0)
    assert ("is read as text for now" in draft.text) == (heading in ("due", "size"))


def test_an_export_with_a_title_a_total_and_odd_headings_is_read_through_corrections(tmp_path):
    text = "Unpaid invoices\n\nInvoice No.;Cost / unit;If late;Check\nI-1;2,50;a;#N/A\nI-2;4,00;b;1\nTotal;6,50;;\n"
    draft, run = from_csv(tmp_path, text, "export 2026.csv")
    assert (draft.accepted, draft.refused) == (2, 0)
    assert str(run.ask('What is the cost unit of "I-1"?').answer) == "2.5"
    assert "“Check” is left out" in draft.text


def test_a_workbooks_sheets_become_kinds_that_refer_to_one_another(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "Book1.xlsx") as book:
        orders, clients = book.add_worksheet("Orders"), book.add_worksheet("Clients")
        for number, cells in enumerate([["ID", "Buyer", "Value"], ["O1", "K1"]]):
            orders.write_row(number, 0, cells)
        orders.write_number(1, 2, 9.5, book.add_format({"num_format": "[$€-x-euro2] #,##0.00"}))
        for number, cells in enumerate([["Client ID", "Listed"], ["K1", True]]):
            clients.write_row(number, 0, cells)
    draft, run = drafted(path)
    assert "a value (money in EUR)" in draft.text
    assert run.ask("Is O1's buyer listed?").answer == "True"


def test_a_workbooks_rows_may_end_in_blanks(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "bills.xlsx") as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([["bill", "sum", "signed"], ["B1", 5, "yes"], ["B2", 6], ["B3"]]):
            sheet.write_row(number, 0, cells)
    draft, run = drafted(path)
    assert (draft.accepted, draft.refused) == (3, 0)
    assert [str(run.ask(f"Is {name} signed?").answer) for name in ("B1", "B2")] == ["True", "Unknown"]


def test_ids_that_repeat_do_not_name_the_records(tmp_path):
    draft, _ = from_csv(tmp_path, "id,sum\n1,5\n1,6\n")
    assert (draft.accepted, draft.refused) == (2, 0)


def test_any_number_of_sheets_without_telling_names_become_kinds_of_their_own(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "Book1.xlsx") as book:
        for letter in "bcdfghjkl":
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, [f"size {letter}", 5, 6])
    draft, run = drafted(path)
    assert (len({table.holds for table in run.data.tables}), draft.accepted) == (9, 18)


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("bill,Money,\n,amount,tax\nB1,5,1\nB2,6,2\n", "- an amount (a number)\n- a tax (a number)"),
        ("bill,amount\n,EUR\nB1,5\nB2,6\n", "- an amount (money in EUR)"),
        ("payee,amount\nOak,50\nElm,60\nTotal spend,110\n", "- a payee (text)\n- an amount (a number)"),
    ],
)
def test_further_rows_of_headings_and_totals_are_no_records(tmp_path, text, declared):
    draft, _ = from_csv(tmp_path, text)
    assert declared in draft.text
    assert (draft.accepted, draft.refused) == (2, 0)


def test_repeated_headings_are_named(tmp_path):
    with pytest.raises(InputError, match=r"“region” is left out\. That heading is repeated"):
        from_csv(tmp_path, ",region,region,region\n,A,B,C\nRent,1,2,3\n")


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n3,4\n",
        "",
        "2026-03-02,Cafe,Card,Out,1.40\n2026-03-03,Rail,Card,Out,48\n",
        "C1,meal,Ann\nC2,taxi,Bo\n",
    ],
)
def test_a_file_without_headings_gets_a_message(tmp_path, text):
    with pytest.raises(InputError, match="headings"):
        from_csv(tmp_path, text)


@pytest.mark.parametrize("name", [*SAMPLES, "suppliers"])
def test_a_drafted_example_passes(name):
    policy = Policy.load(resource("samples", name, f"{name}.policy"))
    text = policy.text.partition("## Example")[0]
    policy = Policy.from_text(text)
    lines = [0, *sorted({rule.origin.line for rule in policy.read.book.rules})[::4]]
    examples = [draft_example(policy, line, "a case", date(2026, 3, 10)) for line in lines]
    report = run_examples(Policy.from_text("\n".join([text, *examples])))
    assert (report.passed, report.failed) == (len(lines), 0)


def test_a_drafted_example_meets_the_rule_under_the_cursor():
    text = """A bill has a sum (money in USD). A bill may or may not be paid.
    A bill is due if its sum is more than $25 and it is not paid.
    The third of a bill is its sum divided by 3."""
    due, third = (draft_example(Policy.from_text(text), line, "one", date(2026, 3, 10)) for line in (2, 3))
    assert due.split("\n")[2:] == [
        "B1 is a bill.",
        "The sum of B1 is $26.",
        "B1 is not paid.",
        "Expect that B1 is due.",
        "",
    ]
    assert third.endswith("Expect that the third of B1 is between $3.3333 and $3.3334.\n")
