"""The grid of cases, what-ifs in it, and correcting how columns are read."""

import csv
import json
import os
import signal
from dataclasses import replace

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.log.read import list_decisions
from policy_studio.actions.log.show import show_decision
from policy_studio.gui.jobs.cases import decide_cases
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.locations import resource
from policy_studio.logic.answers import TRUE_ANSWER
from policy_studio.reasoner.session import Session

NAME, PAYABLE, EXCESS, AMOUNT, RECEIPTED = 0, 1, 2, 5, 9


def open_cases(user, policy):
    user.open(policy)
    user.click("Cases")
    user.until(lambda: user.find("Save as a spreadsheet…").isEnabled())


def test_cases_are_counted_sorted_filtered_proved_and_saved(user, expenses, tmp_path):
    decisions = list(Policy.load(expenses).decide(expenses.parent / "data"))
    payable = [str(decision.answer) for decision in decisions if decision.outcome == "payable"]
    open_cases(user, expenses)
    assert user.cells("Cases", PAYABLE) == payable
    user.click(f"Payable: {payable.count('False')} False")
    assert user.cells("Cases", PAYABLE) == ["False"] * payable.count("False")
    user.click_heading("Cases", EXCESS)
    amounts = [float(text.removeprefix("$")) for text in user.cells("Cases", EXCESS)]
    assert amounts == sorted(amounts) != sorted(amounts, reverse=True)
    user.click_cell("Cases", len(amounts) - 1, EXCESS)
    user.sees("Answer", user.cells("Cases", EXCESS)[-1].removesuffix(".00"))
    assert user.window.cases.view.checked.question == f"What is the excess of {user.cells('Cases', NAME)[-1]}?"
    user.pick("Filter", "Amount: 1 not given")
    assert user.cells("Cases", NAME) == ["C11"]
    user.click("Show all")
    user.type("Search the cases", "ALCO")
    user.until(lambda: user.cells("Cases", NAME) == ["C13"])

    user.click("Save as a spreadsheet…")
    user.name_file(tmp_path / "out.csv")
    user.sees("Message", "26 trial answers")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["payable"] for row in csv.DictReader(file)] == payable
    assert not expenses.with_name("decisions.db").exists()

    user.window.workspace.detach(expenses.parent / "data")
    assert user.cells("Cases", PAYABLE) == ["…"]
    user.until(lambda: user.window.cases.hint.title.text() == "There are no cases")


def test_an_edited_cell_is_a_what_if_and_is_recorded_as_typed(user, expenses):
    table = expenses.parent / "data" / "claims.csv"
    before = table.read_bytes()
    open_cases(user, expenses)
    user.edit_cell("Cases", 2, AMOUNT, "lots")
    user.sees("Message", "“lots”")
    user.edit_cell("Cases", 2, AMOUNT, "34.90")
    user.click("Payable: 1 changed")
    assert (user.cells("Cases", NAME), user.cells("Cases", PAYABLE)) == (["C2"], ["True"])  # it shares C3's meal limit
    user.click("Show all")
    user.edit_cell("Cases", 9, RECEIPTED, "n")
    user.until(lambda: user.cells("Cases", PAYABLE)[9] == "False")
    user.sees("Answer", "False")
    user.edit_cell("Cases", 2, AMOUNT, "")
    user.until(lambda: user.cells("Cases", AMOUNT)[2] == "$35.20")

    user.click("Record all outcomes")
    user.click("Record all")
    user.sees("Message", "Recorded 26 decisions")
    log = expenses.with_name("decisions.db")
    (row,) = (row for row in list_decisions(log).rows if row.question == "Is C10 payable?")
    sources = {step.claim: step.source.unit for step in show_decision(log, row.id).explanation.facts}
    assert (row.answer, sources["C10 is not receipted."]) == ("False", "typed")
    assert table.read_bytes() == before


@pytest.mark.parametrize("page", ["Cases", "Assure"])
def test_a_page_that_an_error_holds_up_leads_to_it(user, tmp_path, page):
    (policy := tmp_path / "bills.policy").write_text("A bill has a due date (a date).\n\nDecide the du date of a bill.")
    user.open(policy)
    user.click(page)
    user.click("Go to the error")
    assert user.find("Policy text").textCursor().blockNumber() + 1 == 3


def test_a_table_that_fits_nothing_is_corrected_once_for_the_commands_too(user, tmp_path):
    (policy := tmp_path / "bills.policy").write_text("A bill has a due date (a date). Decide the due date of a bill.")
    (tmp_path / "data").mkdir()
    (table := tmp_path / "data" / "Export.csv").write_text("Nr,Termin\nB1,03/04/2026\n")
    user.open(policy)
    user.click("Cases")
    user.click("See how it was read")
    for name, choice, message in (
        ("What Export.csv holds", "bills", "no row of headings"),
        ("Read “Nr” as", "The record's name", "matches no field"),
        ("Read “Termin” as", "due date", "--dates"),
        ("Notation of “Termin”", "03/04 is 3 April", ""),
    ):
        user.pick(name, choice)
        user.until(user.find("Tables").isEnabled)
        assert message in " ".join(user.rows("Problems in the data"))
    assert user.rows("Problems in the data") == []
    user.tab("Records")
    user.until(lambda: user.cells("Cases", 1) == ["2026-04-03"])
    assert [str(decision.answer) for decision in Policy.load(policy).decide(table)] == ["2026-04-03"]
    assert json.loads((tmp_path / "bills.columns.json").read_text())["tables"]["Export.csv"]["holds"] == "bills"


def test_every_sample_s_grid_holds_the_answers_that_deciding_gives():
    for folder in resource("samples").iterdir():
        path = folder / f"{folder.name}.policy"
        sheets = decide_cases(Inputs(0, path.read_text("utf-8"), path, (folder / "data",), "2026-03-15")).sheets
        shown = {
            (sheet.records(row), column.heading.casefold()): column.status(row)
            for sheet in sheets
            for column in sheet.outcomes
            for row in range(sheet.size)
            if column.status(row) != "out of scope"
        }
        decisions = Policy.load(path).decide(folder / "data", "2026-03-15")
        assert shown == {(found.records, found.outcome.casefold()): found.answer.kind for found in decisions}


def large_bills(tmp_path):
    rows = "".join(f"B{n},{['', 'lots', n, f'{n}.5'][n % 4]}\n" for n in range(201))
    (table := tmp_path / "bills.csv").write_text("bill,amount\n" + rows)
    text = "A bill has an amount (a number). A bill is big exactly when its amount is more than 99. "
    text += "Decide whether a bill is big."
    return Inputs(0, text, None, (table,), "")


def test_a_large_table_shows_the_same_and_takes_typed_facts(tmp_path):
    inputs = large_bills(tmp_path)
    inputs = replace(inputs, typed=(inputs.typed_fact(("the amount of a bill", ("B4",)), "100"),))
    (sheet,) = decide_cases(inputs).sheets
    (big,), (amount,) = sheet.outcomes, sheet.fields
    assert [(amount.text(row), big.text(row)) for row in (0, 1, 2, 4, 99)] == [
        ("", "Unknown"), ("unreadable", "row refused"), ("2", "False"), ("100", "True"), ("99.5", "True"),
    ]  # fmt: skip
    assert big.before == {4: "Unknown"}
    assert amount.texts[:4] == ("2", "3.5", "6", "7.5")


@pytest.mark.parametrize("large", [False, True])
def test_a_wrong_answer_never_reaches_the_grid(tmp_path, expenses, monkeypatch, large):
    small = Inputs(0, expenses.read_text(), expenses, (expenses.parent / "data",), "")
    answer, answers = Session.answer, Session.answers
    monkeypatch.setattr(Session, "answer", lambda *given: TRUE_ANSWER if (it := answer(*given)) == "False" else it)
    monkeypatch.setattr(Session, "answers", lambda *given: (found := answers(*given)) and [TRUE_ANSWER] * len(found))
    with pytest.raises(InputError, match="check"):
        decide_cases(large_bills(tmp_path) if large else small)


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="holds the child still with a signal")
def test_outcomes_of_the_policy_and_of_pairs_have_sheets_and_a_dead_child_is_reported(user, lanes, tmp_path):
    (policy := tmp_path / "pairs.policy").write_text(
        "A firm has a cap (a number). A bill has an amount (a number). The limit is 5. Decide the limit.\n"
        "A firm can pay a bill exactly when the firm's cap is at least the bill's amount.\n"
        "Decide whether a firm can pay a bill. F1 is a firm. F1's cap is 4. B1 is a bill. B1's amount is 3."
    )
    open_cases(user, policy)
    assert [user.cells("Cases", column) for column in range(3)] == [["F1"], ["B1"], ["True"]]
    user.sees("Answer", "True")
    user.tab("The policy")
    user.click_cell("Cases", 0, 0)
    user.sees("Answer", "5")
    user.tab("Firms  1")
    user.edit_cell("Cases", 0, 1, "2")
    user.sees("Message", "The policy itself states this, at line 3")

    os.kill(pid := lanes["cases"].child.pid, signal.SIGSTOP)  # so that it cannot answer before it is killed
    user.click("Decide again")
    user.find("Cancel")
    os.kill(pid, signal.SIGKILL)
    user.until(lambda: "ended unexpectedly" in user.window.cases.hint.text.text())
    user.click("Decide again")
    user.until(lambda: user.cells("Cases", 2) == ["True"])
