"""Advice, notices and review through clicks and keys."""

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from tests.reports.support import page_texts


def test_a_suggestion_is_tried_and_the_notice_is_saved(user, expenses, tmp_path):
    user.open(expenses)
    user.ask("Is C6 payable?", "False")
    user.tab("Advice")
    user.click_row("Advice", "C6 would be payable if the amount of C6 were at most $250.")
    user.click("Notice…")
    preview = user.find("Preview")
    assert "C6 is not approved" in preview.toPlainText() and "amount of C6 were" not in preview.toPlainText()
    user.find("Suggest changes to amounts and dates").click()
    assert "amount of C6 were lower by enough" in preview.toPlainText() and "Germany" not in preview.toPlainText()
    user.find("Show what rests on other records' fields").click()
    assert "at most $250" in preview.toPlainText()
    user.click("Save…")
    user.name_file(tmp_path / "letter")
    user.sees("Message", "a notice about C6. It may show")
    assert "at most $250" in page_texts(tmp_path / "letter.pdf")[0]

    user.click("Try it")
    user.sees("Answer", "True")
    user.sees("Typed facts", "The amount of C6 is $250.")
    user.click_row("Advice", "C6 would not be payable if the amount of C6 were more than $250.")
    assert not any(text.startswith("C6 would be payable") for text in user.rows("Advice"))


def test_a_logged_decision_has_a_notice(user, expenses, tmp_path):
    record_run(
        Policy.load(expenses), log := tmp_path / "log.db", expenses.parent / "data", questions=["Is C2 payable?"]
    )
    user.open(log)
    user.until(lambda: user.cells("Decisions", 0) == ["1"])
    user.click_cell("Decisions", 0, 0)
    user.sees("Answer", "False")
    user.pick("Export", "Notice for the person affected…")
    user.click("Save…")
    user.name_file(tmp_path / "letter")
    user.sees("Message", "a notice about C2")
    assert "decision 1, recorded on" in page_texts(tmp_path / "letter.pdf")[0]


def test_a_review_gives_two_rates_and_follows_its_file(user, expenses, tmp_path):
    (table := tmp_path / "old.csv").write_text("question,answer,cited\nIs C11 payable?,no,Late\nIs C2 payable?,yes,\n")
    user.open(expenses)
    user.click("Assure")
    user.tab("Review")
    user.click("Choose decisions…")
    user.name_file(table)
    user.sees("Right answers", "1 of 2")
    user.sees("Valid reasons", "0 of 2")
    assert any("also needs [Hold]" in note for note in user.rows("Reviewed decisions", "note"))

    table.write_text("question,answer,cited\nIs C11 payable?,no,Hold\n")
    user.sees("Valid reasons", "1 of 1")
    user.click("Save the review…")
    user.name_file(tmp_path / "result.csv")
    user.sees("Message", "Wrote")
    assert "Is C11 payable?,no,Hold,False,yes,yes" in (tmp_path / "result.csv").read_text()
