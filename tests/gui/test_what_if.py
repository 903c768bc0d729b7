"""Supplying what an Unknown asks for, and editing cells."""

from policy_studio.actions.log.show import show_decision


def test_an_unknown_asks_for_a_fact_which_is_then_recorded_as_typed(user, expenses):
    user.open(expenses)
    user.ask("Is C10 payable?", "Unknown")
    user.click("Is C10 receipted? Yes")
    user.sees("Answer", "True")
    user.sees("Typed facts", "C10 is receipted.")
    view = user.window.write.questions.view
    assert view.standing.text() == "What-if, not recorded"
    user.click("Record")
    user.until(lambda: view.standing.text() == "Recorded as decision 1")
    facts = show_decision(expenses.with_name("decisions.db"), 1).explanation.facts
    assert next(step.source.unit for step in facts if step.claim == "C10 is receipted.") == "typed"
    assert view.checked.warnings[0].endswith(": C10 is receipted.")

    user.click("Take back all")
    assert view.verdict.text() == "Out of date"
    user.sees("Answer", "Unknown")


def test_a_typed_value_is_checked_before_it_counts(user, expenses):
    user.open(expenses)
    user.ask("Is C12 payable?", "Unknown")
    user.type("The grade of E5?", "12\n")
    user.until(lambda: "outside the declared range" in user.find("What it turns on").refusal.text())
    assert user.window.workspace.typed == ()
    user.type("The grade of E5?", "7")
    user.click("The grade of E5? Use")
    user.sees("Answer", "True")

    user.press("Ctrl+N")
    assert user.window.workspace.typed == ()
