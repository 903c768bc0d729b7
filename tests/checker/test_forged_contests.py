"""Forged certificates that pass a contested cell off as decided, or a decided one as contested."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from policy_studio import Policy, verify
from policy_studio.logic.json_codec import encode_policy
from tests.checker.forging import assert_rejected, certificate, step_about, with_steps

CLAIMS = """
A claim has an amount (money in USD). A claim may or may not be approved. C1 is approved.
A claim is payable if the claim is approved.
"""
BLANK_AMOUNT = CLAIMS + "A claim is not payable if the claim's amount is more than $100."
DUTY = CLAIMS + "A claim must proceed if the claim is approved. A claim must not proceed if the claim's amount is $5."


def as_released(text, question):
    """Return the certificate that format 1 gives, labelled as format 2."""
    policy = Policy.from_text(text)
    released = Policy(replace(policy.read, book=replace(policy.read.book, format="1"))).ask(question).certificate()
    return released | {"format": "2", "policy": encode_policy(policy.read.book)}


@pytest.mark.parametrize(
    ("text", "question", "because"),
    [
        (BLANK_AMOUNT, "Is C1 payable?", "it misstates"),
        (DUTY, "Must C1 proceed?", "its last round finds a further cell to be contested"),
        (
            CLAIMS + "The fee of a claim is the claim's amount if the claim is payable. "
            "Unless shown otherwise, the fee of a claim is $0.",
            "What is the fee of C1?",
            "it is presumed, but the conditions of the rule at line 4 hold",
        ),
    ],
    ids=["a rival that waits for a blank", "a duty that may be forbidden", "a presumption beside a rule that holds"],
)
def test_an_answer_of_format_1_is_not_one_of_format_2(text, question, because):
    forged = as_released(text, question)
    assert forged["answer"] != "Unknown"
    assert_rejected(forged, forged["steps"][-1], because)


def test_the_policy_is_read_under_the_certificates_own_format():
    forged = as_released(BLANK_AMOUNT, "Is C1 payable?")
    del forged["policy"]["format"]
    assert_rejected(forged, None, "its policy was read under another format")


def test_a_contested_statement_is_no_premise():
    forged = certificate(BLANK_AMOUNT, "Is C1 payable?")
    forged["conclusion"]["uses"].append(step_about(forged, "payable", "rule")["step"])
    assert_rejected(forged | {"answer": "True"}, None, "the steps give the answer Unknown, not True")


def test_a_gap_contests_nothing():
    rules = (
        "C1's amount is $90. A claim is small if the claim's amount is $5. "
        "A claim is not payable if the claim is small."
    )
    forged = certificate(CLAIMS + rules, "Is C1 payable?")
    last = forged["steps"][-1]
    last["statements"][0] |= {"outcome": {"unknown": {}}, "contested": True}
    assert_rejected(forged | {"answer": "Unknown"}, last, "it misstates")


def test_a_presumption_past_a_contested_statement():
    text = BLANK_AMOUNT + " A claim is not free if the claim is payable. Unless shown otherwise, a claim is free."
    forged = certificate(text, "Is C1 free?")
    last = forged["steps"][-1]
    presumed = {"kind": "rule", "rule": 4, "statement": ["a claim is free", "C1"], "outcome": True}
    forged["steps"][-1] = presumed | {"step": last["step"], "uses": last["uses"]}
    assert_rejected(forged | {"answer": "True"}, last, "turns on a cell that is contested")


@pytest.mark.parametrize(("name", "step"), [("genuine", 13), ("edited", None)])
def test_neither_answer_to_a_spreading_conflict_of_format_1_is_vouched_for(name, step):
    written = json.loads((Path(__file__).parent / "spreading_conflict" / f"{name}.json").read_text())
    assert_rejected(written, step, "can no longer be vouched for")


def test_of_those_two_only_the_right_answer_passes_in_format_2():
    folder = Path(__file__).parent / "spreading_conflict"
    genuine, edited = (json.loads((folder / f"{name}.json").read_text()) for name in ("genuine", "edited"))
    for written in (genuine, edited):
        written["format"] = written["policy"]["format"] = "2"
    assert verify(edited).valid and edited["answer"] == "False"
    assert_rejected(genuine, 13, "its readings stop before the conflicts are stable")


def test_a_circle_that_a_conflict_has_spread_to_is_not_closed_without_settling(tmp_path):
    text = json.loads((Path(__file__).parent / "spreading_conflict" / "genuine.json").read_text())["policy"]["text"]
    text += "A party has a parent (a party, optional).\n"
    text += "A party is blocked if the party has a parent and the party's parent is blocked."
    (tmp_path / "parties.csv").write_text("party,listed,parent\nP1,yes,\nP2,no,P3\nP3,no,P2\n")
    (tmp_path / "holdings.csv").write_text("holding,owner,company,stake\nH1,P1,P2,10%\n")
    (tmp_path / "more.facts").write_text("P1 is not blocked.")
    forged = certificate(text, "Is P2 blocked?", tmp_path)
    assert forged["answer"] == "Conflict"
    inputs = [step | {"uses": []} for step in forged["steps"] if step["kind"] == "input"]
    inputs = [step for step in inputs if step["statement"][0] != "a party is blocked"]
    circle = {
        "kind": "closing",
        "statements": [{"statement": ["a party is blocked", name], "rule": 4} for name in ("P2", "P3")],
        "circular": True,
        "through": [["the blocked share of a party", name] for name in ("P2", "P3")],
        "uses": list(range(1, len(inputs) + 1)),
    }
    assert_rejected(with_steps(forged, [*inputs, circle], "False"), None, "without showing that it is free of conflict")
