"""The main job through clicks and keys."""

from policy_studio.actions.log.read import list_decisions
from policy_studio.actions.verify_report import verify_report

POLICY = """An invoice has an amount (money in USD) and a due date (a date).
Decide whether an invoice is overdue.
[Due] An invoice is overdue exactly when today is after the invoice's due dte.
"""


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
