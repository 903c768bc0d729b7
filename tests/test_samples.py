"""The samples that ship with the program."""

import pytest

from policy_studio import Policy
from policy_studio.locations import resource
from tests.support import command

ANSWERS = {
    "expenses": {"Is C1 payable?": "True", "What is the excess of C2?": "0.3", "Is C10 payable?": "Unknown"},
    "sanctions": {"Is C2 blocked?": "True", "Is A9 blocked?": "False", "Must A7 be reviewed?": "True"},
    "flights": {"What is the compensation of E5?": "250", "Does E6 qualify for compensation?": "False"},
    "moderation": {
        "Must P9 be removed?": "False",
        "What is the strike count of U1?": "3",
        "What is the sanction of U3?": "suspension",
        "What is the sanction of U6?": "Unknown",
        "Is A4 overdue?": "True",
    },
    "access": {
        "May R2 be granted?": "False",
        "May R3 be granted?": "True",
        "May R9 be granted?": "Unknown",
        "Must Ben Lindqvist be reviewed?": "True",
    },
    "cash-reports": {
        "Is Acorn Laundry reportable on 2026-05-18?": "False",
        "Is Bluebell Cafe reportable on 2026-05-26?": "True",
        "Is Dormouse Bakery reportable on 2026-05-27?": "Unknown",
        "Does D8 need a review?": "True",
    },
    "short-stays": {"Is T1 allowed?": "True", "Is T2 allowed?": "False", "Is T7 allowed?": "Unknown"},
}


@pytest.mark.parametrize("name", ANSWERS)
def test_its_examples_pass_and_exercise_every_rule(name):
    result = command("test", resource("samples", name, f"{name}.policy"))
    assert result.status == 0
    assert "Rules exercised" in result.out
    assert "not exercised" not in result.out


@pytest.mark.parametrize("name", ANSWERS)
def test_its_data_is_clean_and_decided_with_checked_proofs(name):
    policy = Policy.load(resource("samples", name, f"{name}.policy"))
    data = policy.load_data(resource("samples", name, "data"))
    assert (policy.warnings, data.problems) == ([], ())
    decisions = {decision.question: decision for decision in policy.decide(data, "2026-06-01T12:00")}
    assert all(decision.conclusion() for decision in decisions.values())
    assert {question: str(decisions[question].answer) for question in ANSWERS[name]} == ANSWERS[name]
