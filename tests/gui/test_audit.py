"""The auditor's journey, and the other things that are done with a log."""

import json
import sqlite3
from contextlib import closing

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.export import export
from policy_studio.actions.log.change import records_naming
from policy_studio.actions.log.policies import answers_with_units
from policy_studio.actions.log.read import list_decisions, log_state, write_checkpoint
from policy_studio.actions.verify_report import verify_report
from policy_studio.audit.model import named_by_kind
from tests.reports.support import reattach, rewritten


@pytest.fixture
def log(expenses):
    path = expenses.with_name("theirs.db")
    record_run(Policy.load(expenses), path, expenses.parent / "data", actor="Olga")
    return path


def forge(certificate):
    """Make C4's excess nothing, and give the number of the step that now says so."""
    steps = certificate["steps"]
    bad = next(number for number, step in enumerate(steps, 1) if '"60"' in json.dumps(step))
    steps[bad - 1] = json.loads(json.dumps(steps[bad - 1]).replace('"60"', '"0"'))
    return bad


def sees_the_bad_step(user, bad):
    user.sees("Verdict", "is not valid")
    user.sees("Answer", "no answer is shown")
    view = user.window.report.view
    assert view.checker_verdict.text().startswith(f"Checker: step {bad} of")
    assert user.find("Checker").row_of(view.checker.currentItem()).subject == bad
    assert any("It claims “the excess of a claim” (C4): 0" in note for note in user.rows("Checker", "note"))
    assert [view.tabs.tabText(at) for at in range(view.tabs.count()) if view.tabs.isTabVisible(at)] == ["Checker"]


def test_the_auditor_s_journey(user, log, tmp_path):
    write_checkpoint(log, tmp_path / "kept.json")
    before = log.read_bytes()
    user.click("Audit")
    user.click("Open a log…")
    user.name_file(log)
    user.sees("Access to the log", "Read-only")
    user.until(lambda: len(user.cells("Decisions", 0)) == log_state(log).decisions)
    assert (
        dict(zip(user.cells("Decisions", 1), user.cells("Decisions", 2), strict=True))["What is the excess of C6?"]
        == "$0.01"
    )
    user.pick("More", "Verify against a checkpoint…")
    user.name_file(tmp_path / "kept.json")
    user.sees("State of the log", "Verified against a checkpoint")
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
    pack = verify_report(tmp_path / "pack.zip", json.loads((tmp_path / "kept.json").read_text()))
    assert pack.valid
    assert sorted(found.id for found in pack.decisions) == drawn
    assert log.read_bytes() == before

    (excess,) = (row.id for row in list_decisions(log).rows if row.question == "What is the excess of C4?")
    honest, bad = export(log, [excess], tmp_path / "honest.pdf").path, []
    forged = rewritten(honest, lambda writer: reattach(writer, lambda report: bad.append(forge(report))))
    (tmp_path / "forged.pdf").write_bytes(forged)
    user.open(tmp_path / "forged.pdf")
    sees_the_bad_step(user, *bad)


def test_a_certificate_shows_its_answer_unless_it_is_forged(user, expenses, tmp_path):
    certificate = Policy.load(expenses).ask("What is the excess of C4?", expenses.parent / "data").certificate()
    (tmp_path / "honest.json").write_text(json.dumps(certificate))
    user.open(tmp_path / "honest.json")
    user.sees("Verdict", "The certificate is valid")
    user.sees("Answer", "$60")
    assert user.rows("Checker")[0] == "Taken on trust"

    bad = forge(certificate)
    (tmp_path / "forged.json").write_text(json.dumps(certificate))
    user.open(tmp_path / "forged.json")
    sees_the_bad_step(user, bad)


def test_a_log_that_is_changed_loses_its_verified_state_and_then_fails(user, log):
    user.open(log)
    user.click("Verify")
    user.sees("State of the log", "Verified, not anchored")
    with closing(sqlite3.connect(log)) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f'DROP TRIGGER "{trigger}"')
        database.execute("UPDATE leaves SET salt = zeroblob(16) WHERE rowid = (SELECT max(rowid) - 1 FROM leaves)")
    user.sees("State of the log", "Not verified")
    user.click("Verify")
    user.sees("State of the log", "Not valid")
    user.sees("Verdict", "The log is not valid")


def test_the_history_says_why_rows_were_refused(user, expenses):
    claims = expenses.parent / "data" / "claims.csv"
    claims.write_text(claims.read_text().replace("meal", "snack", 1))
    record_run(Policy.load(expenses), log := expenses.with_name("theirs.db"), claims.parent)
    user.open(log)
    user.until(lambda: user.cells("Decisions", 1))
    user.tab("History")
    user.click_row("History of the log", "Run 1")
    user.press("Right")
    [refusal] = [text for text in user.rows("History of the log") if "snack" in text]
    assert refusal.startswith("claims.csv, row 2, column “category”")


def test_overriding_and_erasing_need_leave_to_change_the_log(user, log, tmp_path):
    user.open(log)
    user.pick("More", "Save a checkpoint…")
    user.name_file(tmp_path / "kept.json")
    user.sees("Message", "kept.json")
    user.type("Search the log", "Is C4 payable")
    user.until(lambda: user.cells("Decisions", 2) == ["False"])
    user.click_cell("Decisions", 0, 1)
    user.pick("More", "Override the selected decision…")
    user.click("Allow changes")
    user.type("Your answer", "True")
    assert not user.find("Override").isEnabled()
    user.type("Reason", "The director agreed")
    user.click("Override")
    user.until(lambda: user.cells("Decisions", 2) == ["True"])
    assert user.cells("Decisions", 3)[0].startswith("overridden by ")
    user.click_cell("Decisions", 0, 1)
    user.sees("Answer", "True, given by ")
    assert user.window.audit.view.reason.text().startswith("The policy's answer is False.")
    assert "The director agreed" in user.window.audit.view.checked.standing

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
    user.tab("History")
    user.until(lambda: "On request" in user.rows("History of the log"))


def test_the_records_that_name_an_erased_one_are_offered(user, log):
    user.open(log)
    user.until(lambda: user.cells("Decisions", 1))
    user.pick("More", "Erase a record…")
    user.click("Allow changes")
    user.type("Name of the record", "E2")
    user.type("Reason", "On request")
    user.click("Continue")
    naming = records_naming(log, "E2")
    user.click(named_by_kind(naming)["claim"])
    user.click("Continue")
    user.click("Erase")
    user.sees("Message", "E2 is erased")
    left = {record for row in list_decisions(log).rows for record in row.about}
    assert left and left.isdisjoint(record for record in naming if record[0] == "claim")


def test_a_submitted_version_is_read_and_approved_by_someone_else(user, expenses):
    def approve():
        user.click("Approve…")
        user.type("What your signature means", "Reviewed")
        user.click("Approve")

    user.open(expenses)
    user.menu("Submit for approval")
    user.click("Show in the log")
    user.until(lambda: user.find("Text of the version").toPlainText() == expenses.read_text())
    approve()
    user.sees("Message", "author")
    user.menu("Your name in logs…")
    user.type("Your name", "Priya\n")
    approve()
    user.sees("Message", "Your approval")
    user.until(lambda: "Approved by Priya" in " ".join(user.rows("History of the log", "note")))

    user.click("Record all outcomes")
    user.click("Record all")
    user.click_row("History of the log", "Run 1: 26 decisions")
    assert "approved beforehand" in " ".join(user.rows("History of the log", "note"))
    user.click("Show its decisions")
    user.until(lambda: user.cells("Decisions", 5) == ["Priya"] * 26)


def test_only_numbers_get_units(tmp_path):
    policy = Policy.from_text(
        'A loan has a rate (a percentage), a code (text) and a sum (money in EUR). L1 is a loan. L1\'s code is "12".'
        " L1's rate is 12.5%. L1's sum is €1,000. The third of a loan is the loan's sum divided by 3."
    )
    questions = [f"What is the {noun} of L1?" for noun in ("rate", "code", "sum", "third")]
    record_run(policy, log := tmp_path / "log.db", questions=questions)
    assert answers_with_units(log, list_decisions(log).rows) == ["12.5%", "12", "€1,000", "about €333.333333"]
