"""The main job through clicks and keys."""

import json
import sqlite3
from contextlib import closing

import pytest

from policy_studio import Policy
from policy_studio.actions.log_reading import list_decisions, log_state
from policy_studio.actions.recording import record_run
from policy_studio.actions.report_verification import verify_report

POLICY = """An invoice has an amount (money in USD) and a due date (a date).
Decide whether an invoice is overdue.
[Due] An invoice is overdue exactly when today is after the invoice's due dte.
"""


@pytest.fixture
def log(expenses):
    path = expenses.with_name("theirs.db")
    record_run(Policy.load(expenses), path, expenses.parent / "data", actor="Olga")
    return path


def test_an_officer_writes_asks_records_finds_and_exports(user, tmp_path):
    table = tmp_path / "invoices.csv"
    table.write_text("invoice,amount,due date\nN1,$10,2031-03-01\nN2,$20,2031-04-01\nN3,$30,\n")
    user.click("New policy")
    user.type("Policy text", POLICY)
    user.sees("Problems in the policy", "1 error")
    assert user.rows("Problems")[0].startswith("Line 3:")
    user.click("Quick fix")
    user.sees("Problems in the policy", "No problems")
    assert user.window.workspace.text == POLICY.replace("dte", "date")

    user.click("Attach data files")
    user.name_file(table)
    user.type("As-of date", "2031-03-15")
    user.ask("Is N1 overdue?", "True")
    view = user.window.write.questions.view
    assert "N1 is overdue." in user.rows("Proof")
    assert 3 in user.window.write.editor.proof_lines
    steps = view.checked.verification.steps
    assert view.checker_verdict.text() == f"Checker: {steps} of {steps} steps valid"
    assert view.standing.text() == "Trial, not recorded"

    user.click("Record")
    user.click("Save…")
    user.name_file(tmp_path / "invoices")
    user.until(lambda: view.standing.text() == "Recorded as decision 1")
    assert (tmp_path / "invoices.policy").read_text() == user.window.workspace.text
    user.click("Record all outcomes")
    user.click("Record all")
    user.sees("Message", "Recorded 3 decisions in decisions.db: 1 True, 1 False, 1 Unknown.")
    assert [row.answer for row in list_decisions(tmp_path / "decisions.db").rows] == [
        "True",
        "True",
        "False",
        "Unknown",
    ]

    user.click("Show in the log")
    user.until(lambda: user.cells("Decisions", 0) == ["4", "3", "2", "1"])
    user.type("Search the log", "n2")
    user.until(lambda: user.cells("Decisions", 1) == ["Is N2 overdue?"])
    user.click_cell("Decisions", 0, 1)
    user.sees("Answer", "False")
    assert "N2 is not overdue." in user.rows("Proof")
    user.click("Verify")
    user.sees("State of the log", "Verified")
    user.pick("Replay", "Replay decision 3")
    user.sees("Verdict", "Replay agrees")
    for name, file in (("PDF report", "n2.pdf"), ("JSON report", "n2.json")):
        user.pick("Export", f"{name} of decision 3…")
        user.name_file(tmp_path / file)
        user.sees("Message", file)
        verdict = verify_report(tmp_path / file)
        assert verdict.valid
        assert [(found.question, found.answer) for found in verdict.decisions] == [("Is N2 overdue?", "False")]


def test_an_auditor_verifies_samples_replays_and_packs_without_changing_the_log(user, log, tmp_path):
    before = log.read_bytes()
    user.open(log)
    user.until(lambda: len(user.cells("Decisions", 0)) == log_state(log).decisions)
    user.pick("More", "Save a checkpoint…")
    user.name_file(tmp_path / "kept.json")
    user.sees("Message", "kept.json")
    user.pick("More", "Verify against a checkpoint…")
    user.name_file(tmp_path / "kept.json")
    user.sees("Verdict", "The log is valid")
    assert not any("not anchored" in text.lower() for text in user.rows("Findings", "note"))

    user.pick("Filter", "Answer is False")
    user.click("Sample…")
    user.type("Size", "3")
    user.type("Seed, in any words", "spring")
    user.click("Draw")
    user.until(lambda: user.cells("Decisions", 2) == ["False"] * 3)
    drawn = sorted(map(int, user.cells("Decisions", 0)))
    user.pick("Replay", "Replay all 3 listed")
    user.sees("Verdict", "Replay agrees")
    assert "alone: 3." in user.rows("Findings", "note")[0]

    user.click_cell("Decisions", 0, 1)
    user.sees("Answer", "False")
    user.tab("Steps")
    assert user.rows("State of the reasoning")[0] == "The facts that it starts from"
    for _ in range(user.find("Position in the reasoning").maximum()):
        user.click("Step forward")
    assert user.rows("State of the reasoning")[1].endswith("is not payable.")
    user.pick("Export", "Audit pack of all 3 listed…")
    user.name_file(tmp_path / "pack.zip")
    user.sees("Message", "an audit pack of 3 decisions")
    assert sorted(found.id for found in verify_report(tmp_path / "pack.zip").decisions) == drawn
    assert log.read_bytes() == before


def test_a_forged_certificate_opens_at_its_first_bad_step_and_shows_no_answer(user, expenses, tmp_path):
    certificate = Policy.load(expenses).ask("What is the excess of C4?", expenses.parent / "data").certificate()
    (tmp_path / "honest.json").write_text(json.dumps(certificate))
    user.open(tmp_path / "honest.json")
    user.sees("Verdict", "The certificate is valid")
    user.sees("Answer", "$60")

    bad = next(number for number, step in enumerate(certificate["steps"], 1) if '"60"' in json.dumps(step))
    certificate["steps"][bad - 1] = json.loads(json.dumps(certificate["steps"][bad - 1]).replace('"60"', '"0"'))
    (tmp_path / "forged.json").write_text(json.dumps(certificate))
    user.open(tmp_path / "forged.json")
    user.sees("Verdict", "The certificate is not valid")
    user.sees("Answer", "no answer is shown")
    view = user.window.report.view
    assert view.checker_verdict.text().startswith(f"Checker: step {bad} of")
    assert user.find("Checker").row_of(view.checker.currentItem()).subject == bad
    assert "It claims “the excess of a claim” (C4): 0" in user.rows("Checker", "note")[bad - 1]
    assert not view.tabs.isTabVisible(view.tabs.indexOf(view.proof))


def test_a_log_that_is_changed_loses_its_verified_state_and_then_fails(user, log):
    user.open(log)
    user.click("Verify")
    user.sees("State of the log", "Verified")
    with closing(sqlite3.connect(log)) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f'DROP TRIGGER "{trigger}"')
        database.execute("UPDATE leaves SET salt = zeroblob(16) WHERE rowid = (SELECT max(rowid) - 1 FROM leaves)")
    user.sees("State of the log", "Not verified")
    user.click("Verify")
    user.sees("State of the log", "Not valid")
    user.sees("Verdict", "The log is not valid")


def test_overriding_approving_and_erasing(user, log):
    user.open(log)
    user.type("Search the log", "Is C4 payable")
    user.until(lambda: user.cells("Decisions", 2) == ["False"])
    user.click_cell("Decisions", 0, 1)
    user.pick("More", "Override the selected decision…")
    user.type("Your answer", "True")
    assert not user.find("Override").isEnabled()
    user.type("Reason", "The director agreed")
    user.click("Override")
    user.until(lambda: user.cells("Decisions", 2) == ["False → True"])
    user.sees("Answer", "False")
    assert "The director agreed" in user.window.audit.view.checked.standing

    user.pick("More", "Approve its policy version…")
    user.type("What your signature means", "Reviewed")
    user.click("Approve")
    user.sees("Message", "Your approval")
    assert [approval.meaning for approval in log_state(log).policies[0].approvals] == ["Reviewed"]

    user.pick("More", "Erase a record…")
    assert user.find("Name of the record").text() == "C4"
    user.type("Reason", "On request")
    user.click("Continue")
    user.find("Erase")
    assert log_state(log).erased_decisions == 0
    user.click("Erase")
    user.sees("Message", "C4 is erased")
    user.click("Show all")
    user.until(lambda: user.cells("Decisions", 1).count("(erased)") == log_state(log).erased_decisions > 0)
