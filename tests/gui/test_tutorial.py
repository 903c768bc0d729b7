"""The tutorial, followed click by click. What is typed, and what should then be seen, are taken from its page."""

import re

import openpyxl
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from policy_studio.gui.help.viewer import Manual
from policy_studio.locations import shipped
from tests.gui.user import User

PAGE = shipped("docs/guide/tutorial.md").read_text(encoding="utf-8")
VOCABULARY, RULES, EXAMPLE, MENDING, FINISHED = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)


def said(words):
    assert words in " ".join(PAGE.split())
    return words


def save_table(path):
    """As Excel does: an amount becomes a formatted number, and a blank cell is left out."""
    book = openpyxl.Workbook()
    for line in re.findall(r"^\| (.*)\|$", PAGE, re.MULTILINE):
        cells = [cell.strip() or None for cell in line.split("|")]
        book.active.append([int(re.sub(r"\D", "", cell)) if cell and "$" in cell else cell for cell in cells])
    for cell in book.active["B"][1:]:
        cell.number_format = '"$"#,##0'
    book.save(path)
    return path


def sentences(text):
    return [line for line in text.splitlines() if line and line[0] not in "#>"]


def test_the_start_page_leads_a_newcomer_to_the_tutorial(user):
    user.click("Tutorial and manual")
    manual = user.window.findChild(Manual)
    assert manual.isVisible() and manual.place.page == "docs/guide/tutorial.md"
    assert User(user.qtbot, manual).rows("Contents")[:2] == ["Guide", "Tutorial"]


def test_the_tutorial_does_what_it_promises(user, tmp_path):
    def go_to_end_of(words):
        editor.go_to_line(editor.text().partition(words)[0].count("\n") + 1)
        QTest.keyClick(editor, Qt.Key.Key_End)

    user.click(said("Start from a spreadsheet"))
    user.name_file(save_table(tmp_path / said("invoices.xlsx")))
    user.until(lambda: user.front().windowTitle() == "Save the new policy")
    user.name_file(tmp_path / "invoices")
    user.sees("Message", "reads 6 rows.")
    editor = user.find("Policy text")
    assert sentences(editor.text()) == sentences(VOCABULARY)

    user.type("Policy text", RULES, replace=False)
    user.until(lambda: [said("Did you mean “approved”?") in problem for problem in user.rows("Problems")] == [True])
    user.sees("Quick fix", said("Change to “approved”"))
    user.click("Quick fix")
    user.sees("Problems in the policy", said("1 warning"))

    go_to_end_of("Decide")
    user.click(said("Add an example"))
    user.until(lambda: "## Example" in editor.text())
    user.type("Policy text", "the limit itself needs no approval", replace=False)
    go_to_end_of("I1 is approved.")
    for _ in "approved.":
        QTest.keyClick(editor, Qt.Key.Key_Left)
    user.type("Policy text", "not ", replace=False)
    assert editor.text().endswith(EXAMPLE)
    user.until(lambda: user.window.write.tabs.tabText(1) == said("Examples (1 passed)"))

    user.ask(said("Is A2 payable?"), "True")
    assert user.window.write.questions.view.checker_verdict.text() == said("Checker: 4 of 4 steps valid")
    user.ask(said("Is A5 payable?"), "Unknown")
    user.click(f"{said('Is A5 approved?')} Yes")
    user.sees("Answer", "True")

    user.click("Cases")
    assert user.window.notice.text() == "", "a hint about the example does not follow to another page"
    user.until(lambda: user.cells("Cases", 1) == ["True", "True", "Unknown", "False", "True", "True"])
    assert user.window.recorder.what_if.isVisible()
    user.click("Assure")
    user.sees("Kind of finding", said("Gap"))
    assert not user.window.recorder.what_if.isVisible(), "the analysis leaves typed facts out"
    user.click("Write")
    go_to_end_of("Decide")
    user.type("Policy text", f"\n{MENDING.strip()}", replace=False)
    assert sentences(editor.text()) == sentences(FINISHED)
    user.click("Assure")
    user.sees("Result of the analysis", said("No findings in any possible case"))

    user.click(said("Record all outcomes"))
    user.click("Record all")
    user.sees("Message", said("Recorded 6 decisions in decisions.db: 4 True, 2 False."))
    user.click(said("Show in the log"))
    user.until(lambda: "Is A3 payable?" in user.cells("Decisions", 1))
    user.click_cell("Decisions", user.cells("Decisions", 1).index("Is A3 payable?"), 1)
    user.sees("Answer", "False")
    user.pick("Export", said("PDF report of decision 3…"))
    user.name_file(tmp_path / "a3.pdf")
    user.find(said("Open it"))

    user.click("Start")
    user.click(said("Verify a report"))
    user.name_file(tmp_path / "a3.pdf")
    user.sees("Verdict", said("The PDF report is valid"))
