"""Each error closes a way to a silently wrong answer. A case is a sentence, the words pointed at, and the advice."""

import pytest

from policy_studio.language.diagnostics import edited
from tests.language.helpers import VOCABULARY, only_problem, problems

FINE = "A claim is fine if "
TABLE = "The fee of a claim is given by this table:\n"


@pytest.mark.parametrize(
    ("text", "words", "advice"),
    [
        # Terms
        (FINE + "the claim is purple.", "purple", "Declare it, or write a rule that concludes it"),
        (FINE + "the claim's grade is 3.", "the claim's grade", "the policy has only “the grade of an employee”"),
        (FINE + "the claim is Recieted.", "Recieted", "Did you mean “receipted”?"),
        (FINE + "the claim's claimant's country is france.", "france", "Text goes in double quotes"),
        (
            "A claim is payable if it is receipted. A claim is not payble if it has a stamp. Decide whether a claim "
            "is payable.",
            "is not payble",
            "one letter from “a claim is payable”",
        ),
        ("A claim is reciepted if it has a stamp.", "is reciepted", "one letter from “a claim is receipted”"),
        # Types
        (FINE + "its amount is more than €5.", "€5", "money in EUR, but “its amount” is money in USD"),
        (FINE + "its distance is more than 5 miles.", "5 miles", "a number of miles"),
        (FINE + "its spend date is before its filing time.", "its filing time", "the date of"),
        (FINE + "its spend date is more than today.", "more than", "“before”, “after”"),
        (FINE + 'its category is at least "meal".', "at least", "“is one of”"),
        (FINE + "its amount is between $9 and $1.", "between $9 and $1", "lower end first"),
        ("The fee of a claim is its amount times its amount.", "its amount times its amount", "has no type"),
        ("The fee of a claim is its amount plus its distance.", "its distance", "cannot be mixed"),
        ("The due of a claim is its spend date plus 5.", "its spend date", "15 days after"),
        ("The due of a claim is 5 hours after its spend date.", "5 hours after its spend date", "no time of day"),
        ("The fee of a claim is its term to the power of 0.5.", "0.5", "whole number"),
        (
            "The fee of a claim is $5 if it is receipted. The fee of a claim is €5 if it has a stamp.",
            "€5",
            "by its other rules",
        ),
        ("The fee of a claim is its fee plus $1.", "fee", "Nothing shows what type"),
        (FINE + "its amount is more than $1.200,50.", "$1.200,50", "is not a number"),
        (FINE + "its term is one of 100,200.", "100,200", "reads as one number"),
        (FINE + "its spend date is 2026-02-30.", "2026-02-30", "is no date"),
        ("Times are in Europe/Berlin. The start is 2026-03-29T02:30.", "2026-03-29T02:30", "needs an offset"),
        ("C1's amount is -$5.", "-$5", "declared to be at least $0"),
        ("C1's term is 1.5.", "1.5", "whole number"),
        ("C1 has no claimant.", "C1 has no claimant", "not optional"),
        # None
        (
            FINE + "the claim's approver is not Bo.",
            "the claim's approver",
            "“the claim has an approver”, or “the claim has no approver”",
        ),
        (
            FINE + "its fee is $1. The fee of a claim is $1 if it is receipted. Otherwise a claim has no fee.",
            "its fee",
            "can be none",
        ),
        (FINE + "the top is $1. The top is the highest amount of all claims.", "the top", "can be none"),
        (TABLE + "| approver | fee |\n| Bo | $1 |", "approver", "can be none"),
        # Variables
        ("The claim is fine if the claim is receipted.", "The claim", "Write “a claim” where it first appears"),
        (FINE + "the employee is under investigation.", "the employee", "no employee to refer to"),
        (
            FINE + "it is receipted, unless an employee manages its claimant.",
            "an employee",
            "there is no employee where",
        ),
        (FINE + "none of these is true:\n- an employee manages its claimant.", "an employee", "after “none of”"),
        (FINE + "its claimant does not manage an employee.", "an employee", "after “not”"),
        ("An employee is odd if another employee manages the employee and its grade is 3.", "its", "could be"),
        (FINE + "there is a claim where the claim is receipted.", "the claim", "another claim"),
        (FINE + "every employee is under investigation.", "every employee", "for every employee where"),
        ("If a claim is receipted then a claim is fine.", "a claim", "new in the conclusion"),
        ("A claim is attributed to an employee if the claim is receipted.", "an employee", "would hold of every one"),
        (FINE + "its spend date is before a date.", "a date", "must appear in a rule's conclusion"),
        (FINE + "a claim is receipted.", "a claim", "would be a second claim"),
        ("A claim needs no review if it is receipted.", "no", "“does not”"),
        (FINE + "its claimant manages no employee.", "no", "there is no employee where"),
        # Grouping
        (FINE + "it is receipted and it has a stamp or its term is 3.", "or", "Put the conditions in bullets"),
        (FINE + "it is not receipted or fine.", "it is not receipted or fine", "could cover one part or both"),
        (FINE + 'its category is not "meal" or "hotel".', 'its category is not "meal" or "hotel"', "could cover"),
        (FINE + "its amount is more than $5 and $10.", "$10", "lacks its verb"),
        (
            FINE + "there is an employee where the employee's grade is 3 and the claim is receipted.",
            "the claim is receipted",
            "does not mention the employee",
        ),
        (
            "The fee of a claim is the lesser of $50 and its amount plus $5.",
            "the lesser of $50 and its amount plus $5",
            "parentheses",
        ),
        (
            "The fee of a claim is its amount plus $5 rounded up to $1.",
            "its amount plus $5 rounded up to $1",
            "parentheses",
        ),
        (
            FINE + "the number of claims where the claim is receipted is 2.",
            "the number of claims where the claim is receipted is 2",
            "stands alone",
        ),
        ("The fee is -2 to the power of 2.", "-2 to the power of 2", "parentheses"),
        (
            FINE + "any of these is true:\n- its term is 2\n- its term is 3\nand it is receipted.",
            "and it is receipted.",
            "or with the whole list",
        ),
        (
            "The due of a claim is 3 working days after its spend date.",
            "working days",
            "A working day is any day except",
        ),
        ("[A] Every claim must be paid. Despite [A], a claim must not be paid.", "[A]", "“need not”"),
        # Conclusions
        ("A claim is fine and good if it is receipted.", "and", "Write a rule for each"),
        (
            "The amount of a claim is more than $5 if it is receipted.",
            "The amount of a claim is more than $5",
            "cannot be concluded",
        ),
        (FINE + "it is receipted\nA claim is good if it is fine.", "receipted", "full stop"),
        ("Every claim must be recorded\nA claim is good if it is receipted.", "recorded", "full stop"),
        # Order
        ("Otherwise a claim is not receipted.", "Otherwise a claim is not receipted.", "is an input"),
        ("Otherwise a claim is not fine.", "Otherwise a claim is not fine.", "no other is about"),
        (
            "A claim is fine exactly when it is receipted. " + FINE + "it has a stamp.",
            FINE + "it has a stamp.",
            "Begin this one with “Despite",
        ),
        (
            "The fee of a claim is $1 exactly when it is receipted.",
            "The fee of a claim is $1 exactly when it is receipted",
            "Write “if”",
        ),
        ("[A] " + FINE + "it is receipted. Despite [B], a claim is not fine.", "[B]", "No rule has the label"),
        ("[A] " + FINE + "it is receipted. Despite [A], a claim is not good.", "[A]", "cannot override it"),
        (
            "[A] Despite [B], a claim is fine.\n[B] Despite [A], a claim is not fine.",
            "[B] Despite [A], a claim is not fine.",
            "in a circle",
        ),
        (
            FINE + "it is good. A claim is good if it is fine. Unless shown otherwise, a claim is not fine.",
            "Unless shown otherwise, a claim is not fine.",
            "could defeat itself",
        ),
        (
            "Otherwise the run of a claim on a date is 0. The run of a claim on a date is its run on 1 day before "
            "the date.",
            "The run of a claim on a date is its run on 1 day before the date.",
            "a variable or a declared field",
        ),
        # Tables
        (TABLE + "| term | fee |\n| 1 |", "| 1 |", "1 cells under 2 headings"),
        (TABLE + "| term | fee |\n|   | $1 |", "|   | $1 |", "with “any”"),
        (TABLE + "| receipted | fee |\n| 1 | $1 |", "1", "Write “yes”, “no” or “any”"),
        (TABLE + "| term | amount |\n| 1 | $1 |", "amount", "last column is the result"),
        (TABLE + "| term | fee |", "by this table:", "at least one more"),
        (TABLE + "| term | receipted |\n| 1 | $1 |", "receipted", "last column is the result"),
        # Declarations
        ("A trip has a cost (money).", "money", "three-letter code"),
        ("A trip has a driver (an emploee).", "an emploee", "Did you mean “employee”?"),
        ("A trip has a cost (money in USD, at least €0).", "€0", "field's own terms"),
        ("A trip has a rank (a number, between 9 and 1).", "a number, between 9 and 1", "lower limit first"),
        ("A claim has a term (a date).", "term", "declared twice"),
        ("A trip has a mode (one of bus, car).", "bus, car", "double quotes"),
        ("Times are in Europe/Berln.", "Europe/Berln", "Did you mean “Europe/Berlin”?"),
        ("A work day is any day except a Sundy.", "a Sundy", "not a day of the week"),
        ("There are no other trips.", "trips", "not a kind of record"),
        ("There are no other claims. There may be other claims.", "claims", "Keep one"),
        ("Decide whether a claim is receipted and fine.", "and", "one"),
        (
            'Ann is an employee. C1\'s claimant is "ann".',
            'C1\'s claimant is "ann".',
            "differs from Ann only in letter case or spacing",
        ),
    ],
)
def test_error(text, words, advice):
    pointed, message = only_problem(VOCABULARY + text)
    assert (pointed, advice in message) == (words, True), message


@pytest.mark.parametrize(
    ("mistaken", "mended"),
    [
        (FINE + "the claim is recieted.", FINE + "the claim is receipted."),
        (FINE + "the claim's amuont is $5.", FINE + "the claim's amount is $5."),
        (FINE + "the cliam is receipted.", FINE + "the claim is receipted."),
        (FINE + "its spend dat is today.", FINE + "its spend date is today."),
        (FINE + "its amount is at leats $5.", FINE + "its amount is at least $5."),
        (FINE + "its amount > $5.", FINE + "its amount is more than $5."),
        (FINE + "its amount is 5.", FINE + "its amount is $5."),
        (FINE + "its rate is 50.", FINE + "its rate is 50%."),
        (FINE + 'its category is "meel".', FINE + 'its category is "meal".'),
        (FINE + "its claimant's country is Peru.", FINE + 'its claimant\'s country is "Peru".'),
        (FINE + "it is receipted", FINE + "it is receipted."),
        (
            "The age is the number of years from today to today.",
            "The age is the number of whole years from today to today.",
        ),
        (
            "[Base] A claim is fine. Despite [Bsae], a claim is not fine.",
            "[Base] A claim is fine. Despite [Base], a claim is not fine.",
        ),
    ],
)
def test_the_offered_fix_mends_it(mistaken, mended):
    text = VOCABULARY + mistaken
    (problem,) = problems(text)
    assert edited(text, problem.fixes[0].edits) == VOCABULARY + mended
    assert problems(VOCABULARY + mended) == []


def test_a_conclusion_that_nothing_uses_is_a_warning():
    message = only_problem(VOCABULARY + FINE + "it is receipted.", "warning")[1]
    assert "Nothing uses or decides “a claim is fine”" in message


def test_a_value_computed_from_one_that_can_be_none_needs_no_test():
    rules = "The rank of a claim is its approver's grade if it has an approver. " + FINE + "its rank is 3."
    assert problems(VOCABULARY + rules) == []


def test_a_bad_definition_is_reported_once_and_not_at_each_use():
    text = (
        VOCABULARY
        + "A trip has a cost (mony). The fee of a claim is its amuont. "
        + FINE
        + "its fee is $1. A trip is dear if its cost is $1."
    )
    assert [text[problem.start : problem.end] for problem in problems(text)] == ["mony", "amuont"]


@pytest.mark.parametrize(
    "text",
    ['A "" is any day.', "A trip has (a cost (text).", "The is the number of claims where the claim is receipted."],
)
def test_a_term_with_no_words_is_an_error(text):
    assert [problem.line for problem in problems(VOCABULARY + text)] == [22]
