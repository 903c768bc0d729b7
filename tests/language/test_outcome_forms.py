"""Reasons, groups, scope, and the tables that outcomes about different things are written to."""

import csv

import openpyxl
import pytest

from policy_studio import Policy
from tests.language.orders import ORDERS, error_in, failures
from tests.reports.support import page_texts
from tests.support import command

REASONS = """
[Big] An order is not sent (reason: "Too big") if its amount is more than £10.
[Far] An order is not sent (reason: "Too far") if its postcode starts with "Z".
[Held] If an order's status is "on hold" then the order is not sent (reason: "Too big").
Despite [Big], [Far], [Held], an order is sent (reason: "Signed off") as long as it is signed.
"""


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ("O1 is not signed. O1's amount is £11.", '"Too big" is a reason why O1 is not sent'),
        ('O1 is not signed. O1\'s status is "on hold".', '"Too big" is a reason why O1 is not sent'),
        ("O1 is not signed. O1's amount is £1.", 'it is unknown whether "Too big" is a reason why O1 is not sent'),
        ("O1's amount is £1. O1's status is \"open\".", '"Too big" is not a reason why O1 is not sent'),
        ("O1's amount is £11.", 'it is unknown whether "Too big" is a reason why O1 is not sent'),
        ("O1 is signed. O1's amount is £11.", '"Too big" is not a reason why O1 is not sent'),
        ("O1 is signed.", '"Signed off" is a reason why O1 is sent | O1 is sent'),
    ],
)
def test_a_message_is_a_reason_where_its_rule_applies(facts, expected):
    assert failures(REASONS, facts, expected) == []


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ('The fee of an order is £1 (reason: "x") if it is signed.', "gives a value"),
        ('The fee of an order is given by this table (reason: "x"):\n| signed | fee |\n| yes | £1 |', "reason"),
        ('Unless shown otherwise, an order is signed (reason: "x").', "cannot follow"),
        (REASONS + 'Otherwise an order is sent (reason: "x").', "cannot follow"),
        ('An order is odd (reason: "x") exactly when it is signed.', "a rule with “if”"),
        ('An order is odd (reason: "x").', "a rule with “if”"),
        ('An order is odd if it is signed (reason: "x").', "straight after its conclusion"),
        ('An order is odd (reason "x") if it is signed.', "Write a reason as"),
        (REASONS + 'An order is odd if "Too big" is a reason why the order is not sent.', "is no condition"),
        (REASONS + '## Example\nExpect that "Too bug" is a reason why O1 is not sent.', 'Did you mean “"Too big"”'),
        (REASONS + '## Example\nExpect that "Too big" is a reason why O1 is sent.', "No rule gives"),
        ("Decide the name of a customer, for the buyer and the due date of each order.", "one value for each"),
        ("Decide the name of a customer, for the amount of each order.", "cannot be mixed"),
        ("The cap of a date is 1. Decide the cap of a date.", "endless dates"),
        ("The cap of a date is 1. Decide the cap of a date, for the end of the week of each order.", "names of values"),
    ],
)
def test_an_error(sentences, message):
    assert message in error_in(sentences)


BANK = """A customer is a kind of record.
A deposit has a payer (a customer, optional), a day (a date) and an amount (a number, at least 0).
A deposit may or may not be reversed.
The first day of a deposit is the start of the month of its day.
The sum of a customer in a date is the total amount of all deposits where
the deposit has a payer and the deposit's payer is the customer and the deposit's first day is the date.
A customer is busy in a date exactly when the sum of the customer in the date is more than 10.
A deposit is not clean (reason: "No amount") if its amount is not given.
A deposit is not clean (reason: "Large") if its amount is more than 7.
A deposit is not clean (reason: "No payer") if it has no payer.
A deposit is not clean (reason: "No amount") if its amount is not given and its day is given.
Otherwise a deposit is clean.
Decide whether a customer is busy in a date, for the payer and the first day of each deposit.
Decide the sum of a customer in a date, for the payer and the first day of each deposit.
Decide whether a deposit is clean if the deposit is not reversed.
"""
DEPOSITS = """deposit,payer,day,amount,reversed
D1,Bo,2026-04-02,8,no
D2,Al,2026-03-02,2,yes
D3,Bo,2026-04-30,4,
D4,,2026-05-01,,no
D5,Cy,,1,no
D6,Al,2026-06-01,lots,no
"""
GROUPS = [
    ["Bo", "2026-04-01", "True", "12"],
    ["Al", "2026-03-01", "False", "2"],
    ["Al", "2026-06-01", "Unknown", "Unknown"],
]


@pytest.fixture
def bank(tmp_path, monkeypatch):
    """The arguments that name the policy and its data."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bank.policy").write_text(BANK)
    (tmp_path / "deposits.csv").write_text(DEPOSITS)
    (tmp_path / "customers.csv").write_text("customer\nAl\nBo\nCy\n")
    return "bank.policy", "--data", "deposits.csv", "--data", "customers.csv"


def tables_in(folder, suffix):
    if suffix == "csv":
        files = [folder / "outcomes.csv", folder / "outcomes-deposits.csv"]
        return [list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines())) for file in files]
    workbook = openpyxl.load_workbook(folder / "outcomes.xlsx")
    assert workbook.sheetnames == ["Decisions", "Deposits", "Data problems"]
    return [[list(map(str, row)) for row in sheet.values] for sheet in workbook.worksheets[:2]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_groups_and_scope_choose_the_rows_of_a_table_each(bank, tmp_path, suffix):
    result = command("decide", *bank, "--log", "log.db", "--out", f"outcomes.{suffix}", "--json").json
    assert (result["decisions"], result["out_of_scope"], result["refused_rows"]) == (10, 1, 1)
    assert [("D5" in it, "D4" in it) for it in result["warnings"]] == [(True, False)]
    groups, deposits = tables_in(tmp_path, suffix)
    assert [[*row[:3], row[4]] for row in groups[1:]] == GROUPS
    assert [groups[0][:2], deposits[0]] == [["customer", "date"], ["deposit", "clean", "clean: reason"]]
    assert [row[:2] for row in deposits[1:]] == [["D1", "False"], ["D3", "True"], ["D4", "False"], ["D5", "True"]]
    assert deposits[1][2] == "Large"
    assert deposits[3][2] == "No amount; No payer; Large (unknown)"
    assert command("verify", "log.db").status == command("replay", "log.db").status == 0


def test_what_a_batch_passes_over_can_still_be_asked(bank):
    questions = ["Is D2 clean?", "What is the sum of Bo in 2026-01-01?", "What is the sum of Cy in 2026-01-01?"]
    assert [command("ask", *bank, it, "--json").json["answer"] for it in questions] == ["True", "0", "Unknown"]


def test_ask_and_a_notice_give_each_true_reason_once_and_then_those_that_are_unknown(bank, tmp_path):
    reasons = command("ask", *bank, "Is D4 clean?", "--json").json["reasons"]
    assert reasons[:3] == ["No amount", "No payer", "Large (unknown)"]
    assert command("notice", *bank, "Is D4 clean?", "--out", "notice.pdf").status == 0
    (text,) = page_texts(tmp_path / "notice.pdf")
    assert 0 < text.index(reasons[0]) < text.index(reasons[1]) < text.index(reasons[2])


@pytest.mark.parametrize(
    ("outcome", "questions"),
    [
        ("the amount of an order unless it is signed", ["O2"]),
        ("the name of a customer, for the buyer of the order of each line", ["Bo"]),
        ("the name of a customer, for the order's buyer of each line", ["Bo"]),
        ('the name of a customer, for the buyer of each order if its name is "b"', ["Bo"]),
        ('the name of a customer if its name is "b", for the buyer of each order', ["Bo"]),
    ],
)
def test_other_ways_to_choose_the_questions(outcome, questions):
    facts = "O1 is signed. O1's buyer is Al. O2's buyer is Bo. L1's order is O2. Al's name is \"a\"."
    decisions = Policy.from_text(f"{ORDERS}{facts} Decide {outcome}.").decide()
    assert [name for decision in decisions for _, name in decision.records] == questions


@pytest.mark.parametrize(
    ("wording", "heading"), [("is busy on", "busy"), ("is busy in", "busy"), ("may cover", "may cover the date")]
)
def test_a_heading_leaves_out_the_date_that_has_a_column_but_not_its_verb(wording, heading):
    policy = Policy.from_text(
        "A clerk is a kind of record. A shift has a worker (a clerk) and a day (a date).\n"
        f"A clerk {wording} a date exactly when there is a shift where the shift's day is the date.\n"
        f"Decide whether a clerk {wording} a date, for the worker and the day of each shift.\n"
        "S1's worker is Ann. S1's day is 2026-03-02."
    )
    assert [it.outcome for it in policy.decide()] == [heading]


def test_the_warning_names_every_record_that_gives_no_group():
    shifts = [f"S{number}" for number in range(1, 26)]
    policy = Policy.from_text(
        "A clerk may or may not be busy. A shift has a worker (a clerk).\n"
        "Decide whether a clerk is busy, for the worker of each shift.\n"
        + " ".join(f"{name} is a shift." for name in shifts)
    )
    _, (warning,) = policy.run().passed_over()
    assert set(shifts) <= set(warning.replace(",", "").split())
