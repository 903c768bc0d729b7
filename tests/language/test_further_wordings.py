"""Wordings beyond the basic ones, each of which has a single reading."""

import pytest

from policy_studio import Policy, PolicyError
from policy_studio.actions.test import run_examples
from policy_studio.language.diagnostics import edited
from tests.language.helpers import answer, only_problem, problems

POSTS = """A user is a kind of record. A post has an author (a user). A post may or may not be removed.
A post counts against {author} if the post is removed. Otherwise a post does not count against a user.
P1's author is Ann. P1 is removed. P2's author is Bo. P2 is not removed. P3 is removed.
"""
LOANS = """A loan has an amount (a number). An officer has a cap (a number). There are no other loans.
An officer may approve a loan exactly when the loan's amount is at most the officer's cap.
An officer handles a loan if the officer may approve the loan.
An officer is named on a loan if the officer handles the loan.
P's cap is 5. L1's amount is 3. L2's amount is 9.
"""
PLAIN_LOANS = "L1 is a loan. L2 is a loan. P may approve L1. P must not approve L2. P looks after L2. L1 may approve P."


@pytest.mark.parametrize("author", ["its author", "the post's author"])
def test_a_conclusion_may_name_a_field_of_its_subject(author):
    text = POSTS.format(author=author)
    asked = ["P1 count against Ann", "P1 count against Bo", "P2 count against Bo", "P3 count against Bo"]
    assert [answer(text, f"Does {words}?") for words in asked] == ["True", "False", "False", "Unknown"]


def test_a_field_that_is_no_record_is_still_no_place():
    text = "A post has a size (a number). A post counts against its size if its size is 1."
    assert only_problem(text)[0] == "its"


@pytest.mark.parametrize(
    ("text", "question", "names"),
    [
        (LOANS, "Which loans may P approve?", ["L1"]),
        (LOANS, "Which loans must P not approve?", ["L2"]),
        (LOANS, "Which loans does P handle?", ["L1"]),
        (LOANS, "Which loans is P named on?", ["L1"]),
        (PLAIN_LOANS, "Which loans may P approve?", ["L1"]),
        (PLAIN_LOANS, "Which loans must P not approve?", ["L2"]),
        (PLAIN_LOANS, "Which loans does P look after?", ["L2"]),
    ],
)
def test_a_question_may_ask_for_the_last_place(text, question, names):
    assert list(Policy.from_text(text).ask(question).answer.names) == names


@pytest.mark.parametrize(
    ("text", "question"),
    [(LOANS, "Which officers may P approve?"), *((t, "Which loans may P approve L1?") for t in (LOANS, PLAIN_LOANS))],
)
def test_such_a_question_needs_a_place_that_fits(text, question):
    with pytest.raises(PolicyError):
        Policy.from_text(text).ask(question)


def test_the_word_before_a_preposition_may_take_the_plural():
    text = """A request for leave has a length (a number). There are no other requests for leave.
    R1's length is 2. R2's length is 3. The days off is the total length of all requests for leave."""
    assert answer(text, "What is the days off?") == "5"


def test_a_heading_may_be_denied():
    text = """A job may or may not be urgent. J1 is urgent. J2 is not urgent. J3 is a job.
    The wait of a job is given by this table:\n| not urgent | wait |\n| yes | 9 |\n| no | 1 |"""
    assert [answer(text, f"What is the wait of {job}?") for job in ("J1", "J2", "J3")] == ["1", "9", "Unknown"]


def test_facts_may_say_that_there_are_no_others_unless_the_policy_says_that_there_may_be():
    text, facts = "A bill has a sum (a number).", "B1 is a bill. There are no other bills."
    assert Policy.from_text(text).read.statements(facts, "facts.txt").closed_kinds == {"bill"}
    with pytest.raises(PolicyError, match="both"):
        Policy.from_text(text + " There may be other bills.").read.statements(facts, "facts.txt")


@pytest.mark.parametrize(
    "text",
    [
        "A bill has a sum (a numbr).",
        "A bill has a payer (a customer).",
        "A bill has a sum (a number). A bill is large exactly when its sum is 9.",
        "A bill has a sum (a number). Decide whether a bill is large. A bill is large if its sum is 9.\n"
        "A bill is not lrage if its sum is 1. Otherwise a bill is not large.",
    ],
)
def test_one_fix_mends_it(text):
    (problem,) = problems(text) + problems(text, "warning")
    (fix,) = problem.fixes
    mended = edited(text, fix.edits)
    assert problems(mended) + problems(mended, "warning") == []


def test_a_long_list_of_adjectives_is_one_rule():
    adjectives = [f"zo{letter}y" for letter in "abcdefghijklmn"]
    facts = " ".join(f"Al is {adjective}." for adjective in adjectives[1:])
    rule = f"If someone is {' and '.join(adjectives)} then they are seen. {facts}"
    assert [answer(text, "Is Al seen?") for text in (rule, f"{rule} Al is zoay.")] == ["Unknown", "True"]


def test_an_example_that_expects_a_known_value_to_be_unknown_fails_and_says_what_it_is():
    text = "A bill has a sum (a number).\n## Example\nB1's sum is 4. Expect that the sum of B1 is unknown."
    (result,) = run_examples(Policy.from_text(text)).results
    assert not result.passed
    assert result.found.startswith("It is 4.")


def test_an_unfinished_sentence_does_not_spoil_the_declaration_under_it():
    text = "A bill is\nA bill has a sum (a number).\nA bill is large if its sum is 9."
    assert {problem.line for problem in problems(text)} == {1}


def test_an_example_may_expect_a_conflict_over_a_value():
    rules = "A bill has a sum (a number). The fee of a bill is 1. The fee of a bill is 2 if its sum is 4.\n## Example\n"
    facts = "B1's sum is 4. B2's sum is 5."
    expected = "".join(f" Expect that there is a conflict over the fee of {name}." for name in ("B1", "B2"))
    assert [result.passed for result in run_examples(Policy.from_text(rules + facts + expected)).results] == [
        True,
        False,
    ]


def test_a_word_of_the_language_is_not_offered_for_correction():
    (problem,) = problems("A bill has a sum (a number). The fee of a bill is its sum minus the cap.")
    assert (problem.fixes, problem.message[:9]) == ((), "“the cap”")
