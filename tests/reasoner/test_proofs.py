"""Which proof is shown, and proofs that once failed their own check."""

import pytest

from policy_studio import Policy

CLAIM = """
A claim has an amount (a whole number, between 0 and 99) and an approver (an employee, optional).
An employee has a grade (a whole number, between 1 and 9).
C1 is a claim. C1's amount is 20. There are no other claims.
"""
TABLE = "The fee of a claim is given by the first matching row of this table:\n| amount | fee |\n|---|---|\n"


@pytest.mark.parametrize(
    "rules",
    [
        "The fee of a claim is 0 if the claim's amount is at most 50. Otherwise the fee of a claim is 0.",
        "The cost of a claim is the claim's amount.\n"
        + TABLE.replace("amount", "cost")
        + "| at most 50 | 0 |\n| any | 0 |\n",
    ],
    ids=["default", "later row"],
)
def test_a_value_is_shown_by_the_rule_that_applies_and_not_by_one_below_that_agrees(rules):
    policy = Policy.from_text(CLAIM + rules)
    assert policy.ask("What is the fee of C1?").certificate()["steps"][-1]["rule"] == len(policy.read.book.rules) - 1


@pytest.mark.parametrize(
    ("rules", "question", "answer"),
    [
        (
            "The fee of a claim is the claim's amount. The fee of a claim is the lesser of the claim's fee and 2.",
            "What is the fee of C1?",
            "Conflict",
        ),
        (
            "The fee of a claim is 1 if the claim is not odd. "
            "The fee of a claim is 2 if the claim is not odd and the claim's amount is 20. "
            "A claim is even if the claim's fee is 7. A claim is odd if the claim is even and the claim's amount is 3. "
            "Whatever cannot be shown is false.",
            "Is C1 even?",
            "Unknown",
        ),
        (
            "A claim is twinned if there is a claim (the twin) where the twin's amount is the claim's amount and "
            "the twin's amount is 20. A claim is lone exactly when the claim is not twinned.",
            "Is C1 lone?",
            "False",
        ),
        (
            "A claim is covered exactly when the claim has an approver and "
            "the claim's approver's grade is more than 9.",
            "Is C1 covered?",
            "False",
        ),
        (
            "A claim is not odd if the claim's amount is 20. A claim is odd if the claim's fee is at most 3.\n"
            + TABLE.replace("amount", "odd")
            + "| no | 3 |\n| any | 2 |\n",
            "What is the fee of C1?",
            "Conflict",
        ),
    ],
    ids=[
        "a value that clashes with what is computed from it",
        "a clash that a loop computes again",
        "one constraint given twice",
        "declared bounds through a missing reference",
        "two rows of a first-match table that a conflict lets both apply",
    ],
)
def test_a_hard_case_has_a_proof_that_passes(rules, question, answer):
    assert Policy.from_text(CLAIM + rules).ask(question).certificate()["answer"] == answer


@pytest.mark.parametrize("world", ["", "Whatever cannot be shown is false."], ids=["open", "closed"])
def test_a_conflict_that_only_the_proof_meets_has_the_loop_read_again(world):
    policy = Policy.from_text(f"""
A party has a start date (a date). A party may or may not be listed.
P1 is a party. P1 is listed. P1's start date is 2026-01-31.
A party is red if the party is listed.
A party is not red if the party is listed.
A party is red if the party is not listed and the party's score is 1.
A party is open on a date exactly when the party is red and the date is after 2020-01-01.
A party is green exactly when the party is red and the party is not listed.
The score of a party is 1 if the party is green and the party is open on the party's start date.
{world}""")
    decision = policy.ask("What is the score of P1?")
    assert (str(decision.answer), decision.verification.valid) == ("Unknown", True)
