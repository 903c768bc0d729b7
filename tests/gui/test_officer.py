"""From a spreadsheet to a PDF, with no terminal."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from policy_studio.actions.log.read import list_decisions
from policy_studio.actions.verify_report import verify_report

INVOICES = "Invoice No.,Amount,Signed\nN1,$900,yes\nN2,$40,no\nN3,$700,\nN4,$800,no\n"


def test_an_officer_goes_from_a_spreadsheet_to_a_report(user, tmp_path):
    (table := tmp_path / "invoices.csv").write_text(INVOICES)
    user.click("Start from a spreadsheet")
    user.name_file(table)
    user.until(lambda: user.front().windowTitle() == "Save the new policy")
    user.name_file(tmp_path / "paying")
    user.sees("Message", "reads 4 rows.")
    user.sees("Problems in the policy", "No problems")
    editor = user.find("Policy text")

    def complete(keys, wanted):
        QTest.keyClicks(editor, keys)
        user.until(lambda: user.window.write.assistant.settled() and editor.suggestions.texts()[:1] == [wanted])
        QTest.keyClick(editor, Qt.Key.Key_Tab)

    complete("An inv", "invoice")
    complete(" is payable ex", "exactly when")
    complete(" the invoice's a", "amount")
    complete(" is at m", "most")
    QTest.keyClicks(editor, " $100 or the invoice is singed.")
    user.until(lambda: "Did you mean “signed”?" in "".join(user.rows("Problems")))
    user.click("Quick fix")
    user.sees("Problems in the policy", "1 warning")
    user.click("Quick fix")
    user.sees("Problems in the policy", "No problems")
    assert editor.text().endswith(
        "An invoice is payable exactly when the invoice's amount is at most $100 or the invoice is signed.\n"
        "Decide whether an invoice is payable."
    )

    user.click("Add an example")
    user.until(lambda: user.window.write.tabs.tabText(1) == "Examples (1 passed)")
    assert user.rows("Attached data") == ["invoices.csv"]
    user.until(lambda: "Is N3 payable?" in user.rows("Questions to try"))

    user.click_row("Questions to try", "Is N3 payable?")
    user.sees("Answer", "Unknown")
    user.click("Is N3 signed? Yes")
    user.sees("Answer", "True")

    user.click("Record all outcomes")
    user.click("Record all")
    user.sees("Message", "Recorded 4 decisions")
    assert [row.answer for row in list_decisions(tmp_path / "decisions.db").rows] == ["True", "True", "True", "False"]

    user.click("Show in the log")
    user.until(lambda: "Is N3 payable?" in user.cells("Decisions", 1))
    user.click_cell("Decisions", user.cells("Decisions", 1).index("Is N3 payable?"), 1)
    user.sees("Answer", "True")
    user.pick("Export", "PDF report of decision 3…")
    user.name_file(tmp_path / "n3.pdf")
    user.sees("Message", "n3.pdf")
    verdict = verify_report(tmp_path / "n3.pdf")
    assert verdict.valid
    assert [(found.question, found.answer) for found in verdict.decisions] == [("Is N3 payable?", "True")]

    user.press("Ctrl+S")
    user.press("Ctrl+N")
    user.click("Start")
    user.click("paying.policy")
    assert user.rows("Attached data") == ["invoices.csv"]
