"""What a notice tells by default, and what it keeps back."""

import pytest

from policy_studio import Policy
from policy_studio.analysis.advice.notice_text import Additions, NoticeWriter

STAFF = """An employee has a salary (money in USD), a band (one of "gold", "tin") and a mentor (an employee, optional).
An employee may or may not be under investigation.
A claim has a claimant (an employee), an amount (money in USD), a tier (one of "gold", "tin") and a day (a date).
A claim may or may not be receipted.
Ann is an employee. Ann's salary is $41,000. Ann's band is "gold". Ann's mentor is Bo. Ann is under investigation.
Bo is an employee. Bo's salary is $97,531. Bo's band is "tin". Bo is not under investigation.
C1 is a claim. C1's claimant is Ann. C1's amount is $40. C1's tier is "tin". C1's day is 2026-03-02.
C1 is not receipted.
C2 is a claim. C2's claimant is Ann. C2's amount is $777. C2's tier is "tin". C2's day is 2026-03-02. C2 is receipted.
There are no other claims. There are no other employees.
"""
SPEND = """The spend of a claim is the total amount of all claims (the other claim) where the other claim's claimant is
the claim's claimant.
"""


def told(policy, question, **additions):
    """The answer, and all the words but for the record's own facts."""
    case = Policy.from_text(policy).ask(question).notice_case()
    telling = NoticeWriter(case.session, case.question, Additions(**additions)).content(case.advice())
    quoted = [rule.origin.text for reason in telling.reasons for rule in reason.rules]
    return telling.answer, " ".join([*(reason.text for reason in telling.reasons), *quoted, *telling.changes])


@pytest.mark.parametrize(
    ("rules", "question", "answer"),
    [
        ("", "What is the salary of Ann's mentor?", "$97,531"),
        ("", "Is C1's claimant under investigation?", "True"),
        ("The cap of a claim is the claim's claimant's salary.", "What is the cap of C1?", "$41,000"),
        ("The cap of a claim is 10% of the claim's claimant's salary.", "What is the cap of C1?", "$4,100"),
        (
            "The base of a claim is the claim's claimant's salary. The cap of a claim is the claim's base plus $1,000.",
            "What is the cap of C1?",
            "$42,000",
        ),
        (
            "The payroll is the total salary of all employees. The cap of a claim is the payroll.",
            "What is the cap of C1?",
            "$138,531",
        ),
        (
            "The cap of a claim is $5 if the claim's claimant is under investigation.\n"
            "Otherwise the cap of a claim is $9.",
            "What is the cap of C1?",
            "$5",
        ),
        (
            "The cap of a claim is $5 if the claim's claimant's band is \"tin\".\n"
            "Unless shown otherwise, the cap of a claim is $9.",
            "What is the cap of C1?",
            "$9",
        ),
        (SPEND, "What is the spend of C1?", "$817"),
    ],
)
def test_an_answer_that_rests_on_another_record_is_withheld_until_it_is_added(rules, question, answer):
    withheld, words = told(STAFF + rules, question, suggest_amounts=True)
    assert withheld is None and not any(character.isdigit() for character in words)
    assert told(STAFF + rules, question, show_other_records=True)[0] == answer


@pytest.mark.parametrize(
    "rules",
    [
        "The cap of a claim is the claim's amount plus $1.",
        "The margin is $1. The cap of a claim is the claim's amount plus the margin.",
        'The cap of a claim is $41 if the claim\'s tier is "tin".\n'
        "Otherwise the cap of a claim is the claim's claimant's salary.",
        "The cap of a claim is the claim's claimant's salary if the claim is receipted.\n"
        "Otherwise the cap of a claim is $41.",
    ],
)
def test_a_value_that_follows_from_the_records_own_facts_is_told(rules):
    answer, words = told(STAFF + rules, "What is the cap of C1?", suggest_amounts=True)
    assert answer == "$41" and "salary" not in words and "41,000" not in words


@pytest.mark.parametrize(
    "rules",
    [
        "A claim is not payable if the claim's claimant is under investigation.",
        "A claim is payable exactly when the claim's claimant is not under investigation.",
        "A claim is not payable if the claim's amount is more than $1 and the claim's claimant is under investigation.",
        "A claim is frozen exactly when the claim's claimant is under investigation.\n"
        "A claim is payable exactly when the claim is not frozen.",
        "A claim is not payable if an employee is under investigation and the claim's claimant is the employee.",
        "A claim is not payable if there is an employee where the employee is under investigation.",
    ],
)
def test_a_yes_or_no_is_told_without_its_grounds_in_another_record(rules):
    answer, words = told(STAFF + rules, "Is C1 payable?", suggest_amounts=True)
    assert answer == "False" and "other records" in words
    assert "investigation" not in words and "frozen" not in words
    assert "under investigation" in told(STAFF + rules, "Is C1 payable?", show_other_records=True)[1]


def test_a_reason_of_the_records_own_is_preferred():
    rules = """[Pay] A claim is payable if the claim is receipted.
    Despite [Pay], a claim is not payable if the claim's claimant is under investigation.
    Otherwise a claim is not payable."""
    assert told(STAFF + rules, "Is C1 payable?")[1].startswith("C1 is not payable, because C1 is not receipted. A cl")


def test_plain_sentences_keep_others_facts_back_too():
    policy = """Ann is late. Ann is related to Bo. Bo is convicted.
    If someone is related to Bo and Bo is convicted then they are flagged.
    If someone is flagged and late then they are refused."""
    answer, words = told(policy, "Is Ann refused?")
    assert answer == "True" and "Ann is late" in words and "convicted" not in words and "flagged" not in words


def test_a_circle_of_the_records_own_rules_is_told():
    policy = "Ann is red. Red people are big. Big people are red. Big people are kind."
    assert told(policy, "Is Ann kind?")[1].startswith(
        "Ann is kind, because Ann is big. Ann is big, because Ann is red."
    )


@pytest.mark.parametrize(
    ("condition", "change"),
    [
        ("the claim's amount is at most $25", "the amount of C1 were at most $25"),
        ("the claim's day is after 2026-04-01", "the day of C1 were on or after 2026-04-02"),
        ("the claim's spend is at most $800", "the amount of C1 were lower by enough"),
        (
            "the claim's amount is at most $25 and the claim's claimant's band is \"gold\"",
            "the amount of C1 were lower by enough",
        ),
    ],
)
def test_a_change_to_an_amount_or_a_date_is_suggested_only_when_added(condition, change):
    policy = f"{STAFF}{SPEND}A claim is payable exactly when {condition}."
    assert "would" not in told(policy, "Is C1 payable?")[1]
    assert f"C1 would be payable if {change}." in told(policy, "Is C1 payable?", suggest_amounts=True)[1]


def test_a_choice_that_would_match_another_records_is_not_named():
    rules = """A claim is payable if the claim's tier is "gold" and the claim's claimant's band is "gold".
    A claim is payable if the claim's tier is "tin" and the claim's claimant's band is "tin".
    Otherwise a claim is not payable."""
    assert "C1 would be payable if the tier of C1 were different." in told(STAFF + rules, "Is C1 payable?")[1]


@pytest.mark.parametrize(
    "other_rule", ["", "A claim is odd if the claim's amount is less than $0.", "C3 is a claim. C3's amount is -$900."]
)
def test_no_impossible_amount_is_suggested(other_rule):
    facts = STAFF + (other_rule + " C3's claimant is Bo." * other_rule.startswith("C3"))
    policy = Policy.from_text(f"{facts}\n{SPEND}A claim is payable exactly when the claim's spend is at most $500.")
    texts = [suggestion.text for suggestion in policy.ask("Is C1 payable?").advice().suggestions]
    assert texts == ["C1 would be payable if the amount of C2 were at most $460."]


@pytest.mark.parametrize(
    ("declared", "value", "condition", "changes"),
    [
        ("a number", "5", "is less than 0", ["less than 0"]),
        ("a number", "-1", "plus 9 is less than 0", ["less than -9"]),
        ("a number, at least -50", "5", "plus 9 is less than 0", ["less than -9"]),
        ("a number", "5", "plus 9 is less than 0", []),
        ("a number", "50", "plus 9 is between 1 and 20", ["between 0 and 11"]),
        ("a percentage", "10%", "minus 70% is at least 50%", []),
        ("a percentage", "10%", "is at least 120%", ["at least 120%"]),
    ],
)
def test_a_number_leaves_its_usual_range_only_where_the_policy_or_the_case_does(declared, value, condition, changes):
    policy = f"""A site has a level ({declared}). A site is fine exactly when the site's level {condition}.
    S1 is a site. S1's level is {value}."""
    suggestions = Policy.from_text(policy).ask("Is S1 fine?").advice().suggestions
    assert [found.text for found in suggestions] == [f"S1 would be fine if the level of S1 were {c}." for c in changes]


@pytest.mark.parametrize(
    ("otherwise", "condition", "answer"),
    [
        ('"accept"', "is under investigation", '"refer"'),
        ('"accept"', "is not under investigation", '"accept"'),
        ("the claim's claimant's band", "is not under investigation", None),
    ],
)
def test_a_verdict_in_the_policys_words_is_told_without_its_grounds(otherwise, condition, answer):
    rules = f"""The verdict of a claim is "refer" if the claim's claimant {condition}.
    Otherwise the verdict of a claim is {otherwise}."""
    given, words = told(
        STAFF.replace('band (one of "gold", "tin")', "band (text)") + rules, "What is the verdict of C1?"
    )
    assert given == answer and "other records" in words
    assert "investigation" not in words and "gold" not in words


@pytest.mark.parametrize(("column", "ground"), [("spend", "other records"), ("amount", "$40")])
def test_a_tables_last_row_is_explained_by_the_rows_above_it(column, ground):
    rules = f"""The verdict of a claim is given by the first matching row of this table:
| {column} | verdict |
|---|---|
| at least $900 | "refer" |
| any | "accept" |
"""
    answer, words = told(STAFF + SPEND + rules, "What is the verdict of C1?")
    assert answer == '"accept"' and ground in words and "817" not in words
