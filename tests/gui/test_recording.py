"""What the log means for the window's answers: records of earlier runs, and overrides."""

import csv
import json

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import list_decisions
from policy_studio.gui.jobs import proofs
from policy_studio.gui.jobs.cases import decide_cases
from policy_studio.gui.jobs.inputs import Inputs
from tests.actions.test_earlier_runs import IDS, M1, M2, Office
from tests.gui.test_cases import NAME, PAYABLE, open_cases
from tests.support import command


def test_the_window_asks_once_about_earlier_records_and_keeps_the_choice(user, tmp_path):
    office, log = Office(tmp_path), tmp_path / "decisions.db"
    record_run(Policy.load(office.policy), log, office.file("jan.csv", IDS, M1))
    user.open(office.policy)
    user.until(lambda: user.window.workspace.path)
    user.window.workspace.attach([office.file("feb.csv", IDS, M2)])
    user.click("Cases")
    user.click("Record all outcomes")
    user.click("Record all")
    user.click("Use them")
    user.sees("Message", "Recorded as decision 2")
    assert json.loads((tmp_path / "meals.columns.json").read_text()) == {"earlier": "use"}
    user.until(lambda: (user.cells("Cases", NAME), user.cells("Cases", PAYABLE)) == (["M2"], ["False"]))

    user.menu("Records of earlier runs…")
    user.click("Leave them out")
    user.until(lambda: user.cells("Cases", PAYABLE) == ["True"])
    user.click("Record all outcomes")
    user.click("Record all")
    user.sees("Message", "Recorded as decision 3")
    assert [row.answer for row in list_decisions(log).rows] == ["True", "False", "True"]


def test_the_grid_and_its_spreadsheet_follow_an_override(user, expenses, tmp_path):
    log = expenses.with_name("decisions.db")
    record_run(Policy.load(expenses), log, expenses.parent / "data")
    open_cases(user, expenses)
    assert user.cells("Cases", PAYABLE)[0] == "True"
    command("log", "override", log, 1, "--answer", "False", "--reason", "Forged receipt", "--actor", "Ben")
    user.until(lambda: user.cells("Cases", PAYABLE)[0] == "False")
    assert user.cells("Cases", 3)[:2] == ["Ben", ""]
    user.click_cell("Cases", 0, PAYABLE)
    user.until(lambda: user.window.cases.view.trial and "Forged receipt" in user.window.cases.view.checked.standing)
    assert user.window.cases.view.checked.headline == ("False", "False, given by Ben")
    user.click("Save as a spreadsheet…")
    user.name_file(tmp_path / "out.csv")
    user.sees("Message", "26 trial answers")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert (first["payable"], first["payable: overridden by"]) == ("False", "Ben")


def test_the_grid_marks_a_lapsed_override_and_outlives_a_damaged_log(expenses):
    log, data = expenses.with_name("decisions.db"), expenses.parent / "data"
    record_run(Policy.load(expenses), log, data)
    command("log", "override", log, 2, "--answer", "$5", "--reason", "Tip")
    command("log", "override", log, 4, "--answer", "$7.50", "--reason", "Tip")
    text = expenses.read_text()
    inputs = Inputs(0, text, expenses, (data,), "", log=log)
    assert decide_cases(inputs).sheets[0].outcomes[1].text(1) == "$7.50"
    assert proofs.ask(inputs, "Is C1 payable?").headline is None
    question = list_decisions(log).rows[3].question
    assert proofs.ask(inputs, question).headline.text.startswith("$7.50, given by ")
    sheet = decide_cases(
        Inputs(0, text.replace("limit is $75", "limit is $74"), expenses, (data,), "", log=log)
    ).sheets[0]
    assert (sheet.outcomes[1].text(0), sheet.overrides[0].text(0)) == ("$1.00", "needs a second look")
    log.write_bytes(b"no log")
    assert decide_cases(inputs).sheets[0].overrides == ()
    assert "no override can be read" in proofs.ask(inputs, "Is C1 payable?").standing
