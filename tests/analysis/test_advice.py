import json
import os

import pytest

from policy_studio import Policy
from policy_studio.analysis.advice import what_if_runs
from policy_studio.locations import resource
from tests.support import SHARED, command, needs_shared

EXPENSES = resource("samples") / "expenses"
CLAIMS = """A claim has an amount (money in USD, at least $0), a fee (money in USD), a country (text),
a day (a date), a sending (a date and time) and a signer (a person, optional).
A person has a grade (a whole number, between 1 and 9).
A claim may or may not be receipted. A claim may or may not be urgent.
C1 is a claim. There are no other claims.
"""


def advice(text, question="Is C1 fine?"):
    return Policy.from_text(text).ask(question).advice()


def texts(found):
    return [suggestion.text for suggestion in found.suggestions]


@pytest.fixture(scope="module")
def expenses():
    return Policy.load(EXPENSES / "expenses.policy").run(EXPENSES / "data")


def test_a_total_over_other_records_sets_the_limit(expenses):
    found = expenses.ask("Is C2 payable?").advice()
    assert "C2 would be payable if the amount of C2 were at most $39.80." in texts(found)
    assert "C2 would be payable if the approver of C2 were E2 or E3." in texts(found)
    assert not any("claimant" in text for text in texts(found))


def test_two_obstacles_take_two_changes(expenses):
    found = expenses.ask("Is C11 payable?").advice()
    assert found.smallest
    assert {frozenset(suggestion.facts) for suggestion in found.suggestions} == {
        frozenset({"E4 is not under investigation.", "C11 is receipted."}),
        frozenset({"E4 is not under investigation.", "The amount of C11 is $1."}),
    }


def test_a_missing_grade_splits_where_the_table_does(expenses):
    decision = expenses.ask("Is C12 payable?")
    assert decision.missing == ["the grade of E5"]
    assert texts(decision.advice()) == [
        "C12 would not be payable if the grade of E5 were at most 5.",
        "C12 would be payable if the grade of E5 were at least 6.",
    ]
    assert decision.advice().inevitable is None


@pytest.mark.parametrize(
    ("facts", "condition", "change"),
    [
        ("C1's amount is $90.", "the claim's amount is at most $75", "the amount of C1 were at most $75"),
        ("C1's amount is $90.", "the claim's amount is less than $75", "the amount of C1 were less than $75"),
        ("C1's amount is $90.", "the claim's amount times 3 is at most $100", "the amount of C1 were at most $33.33"),
        (
            "C1's amount is $9.",
            "the claim's amount is between $20 and $30",
            "the amount of C1 were between $20 and $30",
        ),
        ("C1's amount is $9.", "the claim's amount is $12.34", "the amount of C1 were $12.34"),
        ("C1's fee is $9.", "the claim's fee is less than $0", "the fee of C1 were less than $0"),
        (
            "C1's amount is $90.",
            "(the claim's amount rounded up to $10) is at most $75",
            "the amount of C1 were at most $70",
        ),
        (
            "C1's day is 2026-05-01.",
            "1 month after the claim's day is before 2026-03-01",
            "the day of C1 were on or before 2026-01-31",
        ),
        ("C1's day is 2026-05-20.", "the month of the claim's day is 6", "the day of C1 were 2026-06-01"),
        (
            "C1's sending is 2026-05-01T12:00+02:00.",
            "the claim's sending is before 2026-05-01T08:00Z",
            "the sending of C1 were before 2026-05-01T10:00+02:00",
        ),
        ('C1\'s country is "US".', 'the claim\'s country is not "US"', 'the country of C1 were anything but "US"'),
        ("C1's signer is Al.", "the claim has no signer", "C1 had no signer"),
    ],
)
def test_the_change_is_said_as_exactly_as_it_is_known(facts, condition, change):
    found = advice(f"{CLAIMS}{facts} A claim is fine exactly when {condition}.")
    assert texts(found) == [f"C1 would be fine if {change}."]


def test_the_facts_of_a_suggestion_can_be_pasted_into_the_policy():
    text = f"{CLAIMS}A claim is fine if the claim is receipted and the claim's amount plus the claim's fee is $9."
    (suggestion,) = advice(text).suggestions
    assert len(suggestion.facts) == 3
    assert Policy.from_text(" ".join([text, *suggestion.facts])).ask("Is C1 fine?").answer == "True"


@pytest.mark.parametrize(
    ("first", "second", "inevitable"),
    [
        ("the claim is urgent", "the claim is not urgent", True),
        ("the claim's amount is at most $75", "the claim's amount is more than $75", True),
        ("the claim's amount is at most $75", "the claim's amount is at least $75.01", False),
        ("the claim's amount times 3 is less than $100", "the claim's amount times 3 is more than $100", False),
        ("the claim's day is before 2026-01-02", "the claim's day is after 2026-01-01", True),
        ('the claim\'s country is "US"', 'the claim\'s country is not "US"', True),
        ('the claim\'s country is "US"', 'the claim\'s country is "UK"', False),
        ("the claim's amount is at most the claim's fee", "the claim's amount is more than the claim's fee", True),
        ("the claim's amount is less than the claim's fee", "the claim's amount is more than the claim's fee", False),
    ],
)
def test_it_says_when_every_value_gives_the_same_answer(first, second, inevitable):
    found = advice(f"{CLAIMS}A claim is fine if {first}. A claim is fine if {second}.")
    assert (found.inevitable == "True") is inevitable
    assert ("Every possible value" in found.note) is inevitable


def test_an_answer_that_a_conflict_could_spoil_is_not_inevitable():
    rules = """A claim is fine if the claim is urgent. A claim is fine if the claim is not urgent.
    A claim is not fine if the claim is receipted and the claim is urgent. C1 is receipted."""
    assert advice(CLAIMS + rules).inevitable is None


def test_two_figures_that_must_move_together():
    text = """A box has a width (a whole number, between 1 and 9) and a depth (a whole number, between 1 and 9).
    A box is fine exactly when the box's width times the box's depth is 21. C1's width is 2. C1's depth is 4."""
    (suggestion,) = advice(text).suggestions
    assert sorted(change.value for change in suggestion.changes) == [3, 7]


def test_the_question_itself_is_never_offered():
    for question in ("Is C1 receipted?", "What is the amount of C1?"):
        decision = Policy.from_text(CLAIMS).ask(question)
        assert (decision.missing, decision.advice().suggestions) == ([], ())


def test_a_value_that_follows_its_input_gets_an_example():
    found = advice(f"{CLAIMS}The tax of a claim is 20% of the claim's amount.", "What is the tax of C1?")
    assert texts(found) == ["For example, C1's tax would be $0.20 if the amount of C1 were $1."]
    assert found.inevitable is None


def test_records_that_were_not_given_can_be_what_is_missing():
    text = "A gift has a size (a number). G1's size is 1. A box is a kind of record. B1 is a box.\n"
    text += "A box is light exactly when there is no gift where the gift's size is more than 5."
    assert texts(advice(text, "Is B1 light?")) == ["B1 would be light if there were no other gifts."]


def test_plain_sentences_list_only_the_smallest_sets():
    text = "Al is tall. Tall, shy people are seen. Loud, rich people are seen. Calm people are shy."
    decision = Policy.from_text(text).ask("Is Al seen?")
    assert decision.missing == ["Al is calm.", "Al is shy."]
    stranger = Policy.from_text("Al is tall. Shy people are seen.").ask("Is Bo seen?")
    assert stranger.missing == ["Bo is shy."]


def test_a_fact_that_would_bring_a_conflict_is_not_offered():
    text = "Al is tall. Shy people are seen. Shy people are not seen. Calm people are seen."
    assert Policy.from_text(text).ask("Is Al seen?").missing == ["Al is calm."]


def test_a_fact_of_the_policy_itself_can_be_changed():
    text = "Oak is screened. Screened things are cleared. Whatever cannot be shown is false."
    assert texts(advice(text, "Is Oak cleared?")) == ["Oak would not be cleared if Oak were not screened."]


def test_a_search_that_runs_out_of_work_says_so(monkeypatch):
    monkeypatch.setattr(what_if_runs, "_WORK", 150_000)
    words = [f"zo{letter}y" for letter in "abcdefghijkl"]
    found = advice(f"Al is tall. If someone is {' and they are '.join(words)} then they are seen.", "Is Al seen?")
    assert [len(suggestion.facts) for suggestion in found.suggestions] == [len(words)]
    assert not found.smallest
    assert "cut short" in found.note


def test_ask_advises_on_a_decided_answer_only_when_asked():
    arguments = ("ask", EXPENSES / "expenses.policy", "Is C6 payable?", "--data", EXPENSES / "data")
    assert "advice" not in command(*arguments, "--json").json
    expected = {
        "text": "C6 would be payable if the amount of C6 were at most $250.",
        "answer": "True",
        "facts": ["The amount of C6 is $250."],
    }
    assert expected in command(*arguments, "--advice", "--json").json["advice"]["suggestions"]
    assert f"  {expected['text']}\n" in command(*arguments, "--advice").out


@needs_shared
def test_the_published_missing_fact_is_offered_and_every_fact_offered_settles_it():
    lines = (SHARED / "data" / "reasoning" / "abductionrules.jsonl").read_text(encoding="utf-8").splitlines()
    for theory in map(json.loads, lines[:: 1 if os.environ.get("POLICY_STUDIO_ALL_THEORIES") else 130]):
        run = Policy.from_text(theory["theory"]).run()
        for question in theory["questions"]:
            missing = run.ask(question["text"]).missing
            assert set(question["missing"]) <= set(missing), (theory["id"], question["text"])
            for fact in missing:
                answer = Policy.from_text(f"{theory['theory']} {fact}").ask(question["text"]).answer
                assert answer == question["answer_with_missing"], (theory["id"], question["text"], fact)
