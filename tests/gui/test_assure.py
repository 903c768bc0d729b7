"""The Assure page: findings, what an edit flips, and the map."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from policy_studio import Policy
from policy_studio.explain.dependencies import map_of_terms

BILLS = """A bill has an amount (money in USD, at least $0).
Decide whether a bill is large.
[Over] A bill is large if its amount is more than $100.
[Under] A bill is not large if its amount is less than $100.
"""


def edit(user, old, new):
    user.click("Write")
    assert user.window.write.editor.find(old)
    user.type("Policy text", new, replace=False)


def test_a_finding_becomes_an_example_and_goes_when_the_rule_is_mended(user, tmp_path):
    (policy := tmp_path / "bills.policy").write_text(BILLS)
    user.open(policy)
    user.click("Assure")
    user.sees("Result of the analysis", "1 finding")
    (card,) = user.window.assure.findings.cards.cards
    assert (card.kind, card.answer) == ("Gap", "Unknown")
    assert "$100" in " ".join(card.case.relevant)
    user.click("Add case 1 as an example")
    assert user.find("Result of the analysis").text() == "1 finding"
    assert not user.find("Add case 1 as an example").isEnabled()
    assert len(Policy.from_text(user.window.workspace.text).read.book.examples) == 1

    user.click("Line 3")
    assert user.window.write.editor.textCursor().block().text().startswith("[Over]")
    edit(user, "more than", "at least")
    user.click("Assure")
    assert not user.window.assure.findings.headline.isVisible()
    user.sees("Result of the analysis", "No findings in any possible case")


def test_an_analysis_can_be_cancelled_and_needs_a_policy_without_errors(user, expenses):
    user.open(expenses)
    user.click("Assure")
    user.click("Cancel")
    hint = user.window.assure.findings.hint
    assert hint.title.text() == "Cancelled"
    edit(user, "The meal limit is", "The meal limit iz")
    user.click("Assure")
    user.until(lambda: "Line 23" in hint.text.text())


def test_an_unsaved_edit_shows_what_it_flips_until_it_is_saved(user, expenses):
    user.open(expenses)
    edit(user, "$75", "$80")
    user.click("Assure")
    user.tab("Changes")
    user.sees("Decisions that change", "3 of 26 decisions")
    rows = user.rows("Changes")
    assert "The meal limit is $80." in rows[0]
    assert [row for row in rows if "payable" in row] == ["Is C2 payable?  False → True"]
    assert "What is the excess of C2?  $0.30 → $0" in rows
    assert user.find("Chart of the changes").accessibleDescription().endswith("(3)")
    user.sees("Over all possible cases", "differ")

    user.pick("Decisions to compare", "The recorded decisions")
    hint = user.window.assure.changes.hint
    user.until(lambda: hint.title.text() == "Nothing is recorded yet")
    user.pick("Decisions to compare", "The attached data")
    user.click("Save")
    user.until(lambda: hint.title.text() == "The text is as it was saved")


def test_the_map_shows_what_concludes_a_term_and_what_uses_it(user, expenses):
    user.open(expenses)
    user.click("Assure")
    user.tab("Map")
    diagram, drawn = user.find("Map of the rules"), user.window.assure.map.drawn
    arrows = {(drawn[upper].name, drawn[lower].name) for upper, lower in diagram.drawing.arrows}
    assert {needed for name, needed in arrows if name == "A claim is late"} == {
        "The filing date of a claim",
        "The spend date of a claim",
    }
    late = diagram.drawing.places[[term.name for term in drawn].index("A claim is late")]
    QTest.mouseClick(diagram.viewport(), Qt.MouseButton.LeftButton, pos=diagram.mapFromScene(late.center()))
    assert [note for note in user.rows("Rules of the term", "note") if note] == ["Line 45", "Line 63"]
    QTest.keyClick(diagram, Qt.Key.Key_Return)
    assert len(diagram.drawing.boxes) == 3


def test_a_term_that_no_outcome_needs_is_marked():
    book = Policy.from_text(BILLS + "A bill is odd if its amount is $7.").read.book
    assert {(term.name, term.decided, term.idle) for term in map_of_terms(book)} == {
        ("A bill is large", True, False),
        ("The amount of a bill", False, False),
        ("A bill is odd", False, True),
    }
