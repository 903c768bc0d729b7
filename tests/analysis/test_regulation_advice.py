"""Advice, notices, reviews and drafted examples on the forms that regulations need."""

from datetime import date

import pytest

from policy_studio import Policy
from policy_studio.actions.drafting.examples import draft_example
from policy_studio.analysis.review.citations import Citations
from tests.analysis.test_telling import told

VOCABULARY = """A person has a salary (money in USD), a town (text) and a note (text).
A claim has an owner (a person), an amount (money in USD, at least $0), a code (text), a day (a date), an end (a date),
a receipt date (a date), a tag list (any of "meal", "wine", "taxi") and a word list (a list of text).
"""
CLAIMS = f"""{VOCABULARY}Ann's salary is $41,000. Ann's town is "Leeds".
C1's owner is Ann. C1's code is "AB1". C1's day is 2026-03-01. C1's end is 2026-03-04.
C1's tag list is "meal; wine". C1's word list is "red; blue".
C2's owner is Ann. C2's code is "Secret". C2's amount is $777. There are no other claims. There are no other people.
"""
LENGTH = "The length of a claim is the number of dates between the claim's day and the claim's end where {}.\n"
CODES = """The code count of a claim is the number of different values of (the other claim's code) among all claims
(the other claim) where the other claim's owner is the claim's owner.
"""


def advice(rules):
    return Policy.from_text(CLAIMS + rules).ask("Is C1 fine?").advice()


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("its receipt date is given", "the receipt date of C1 were anything at all"),
        ('its tag list does not include "wine"', 'the tag list of C1 were "meal"'),
        ('its word list includes "green"', 'the word list of C1 were "blue; green; red"'),
        ('its code starts with "XY"', 'the code of C1 were "XY"'),
        ("its day is a Wednesday", "the day of C1 were 2026-03-04"),
        ("its code count is 1", 'the code of C1 were "Secret"'),
    ],
)
def test_a_change_is_found_through_each_form(condition, wanted):
    found = advice(f"{CODES}A claim is fine exactly when {condition}.")
    assert any(wanted in suggestion.text for suggestion in found.suggestions), found.lines()


def test_no_span_is_claimed_through_a_test_of_text_or_a_range():
    (suggestion,) = advice('A claim is fine exactly when its code does not contain "B".').suggestions
    assert "anything" not in suggestion.text
    found = advice(LENGTH.format("the date is a Sunday") + "A claim is fine exactly when its length is 2.")
    assert found.suggestions and not any(change.span for each in found.suggestions for change in each.changes)


def test_an_answer_is_not_inevitable_if_filling_in_a_blank_changes_it():
    rules = "A claim is known exactly when its amount is at most $5 or its amount is more than $5.\n"
    rules += "A claim is fine exactly when {}the claim is known."
    assert advice(rules.format("")).inevitable == "True"
    assert advice(rules.format("its receipt date is not given and ")).inevitable is None


def test_no_change_is_suggested_that_has_the_row_refused():
    found = advice(
        "Refuse the row of a claim if its end is before its day.\n"
        "A claim is fine exactly when its end is before 2026-03-03."
    )
    assert found.lines() == ["C1 would be fine if the end of C1 were between 2026-03-01 and 2026-03-02."]


@pytest.mark.parametrize(
    "condition",
    [
        "its owner's note is not given",
        'its owner\'s town starts with "L"',
        "its code count is 2",
        "its length is 4",
        "the claim has a rival",
        "the claim is sketchy",
    ],
)
def test_a_notice_keeps_back_what_rests_on_other_records(condition):
    rules = (
        CODES
        + LENGTH.format("the date is before (the claim's owner's salary divided by $1,000) days after the claim's day")
        + "The rival of a claim is the claim with the highest amount of all claims (the other claim) "
        "where the other claim is not the claim.\n" + "A claim is sketchy exactly when its owner's note is not given.\n"
    )
    answer, words = told(f"{CLAIMS}{rules}A claim is fine exactly when {condition}.", "Is C1 fine?")
    assert answer == "True" and "other records" in words
    assert not any(secret in words for secret in ("Ann", "note", "town", "salary", "Secret", "C2", "777", "sketchy"))


def test_a_notice_tells_what_rests_on_the_records_own_blanks_and_days():
    rules = LENGTH.format("the date is not a Sunday")
    assert told(CLAIMS + rules, "What is the length of C1?")[0] == "3"
    _, words = told(f"{CLAIMS}A claim is fine exactly when its receipt date is given.", "Is C1 fine?")
    assert "receipt date is not given" in words and "other records" not in words


def test_a_reason_cites_its_rule():
    book = Policy.from_text(f'{VOCABULARY}A claim is fine (reason: "Small sum") if its amount is at most $5.').read.book
    for text in ("Small sum", "A claim is fine if its amount is at most $5."):
        assert Citations(book).read(text) == ({1}, ())


@pytest.mark.parametrize(
    "condition",
    [
        "its receipt date is not given",
        "its receipt date is given",
        'its tag list includes "wine"',
        'its code contains "x"',
        "there is a date between its day and its end where the date is after 2020-01-01",
    ],
)
def test_a_drafted_example_meets_its_rule(condition):
    policy = Policy.from_text(f"{VOCABULARY}A claim is fine exactly when {condition}.")
    assert draft_example(policy, 4, "one", date(2026, 3, 2)).endswith("Expect that C1 is fine.\n")
