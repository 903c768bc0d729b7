"""The published reasoning data sets, and the shared policies with their expected answers.

Every tenth theory is run by default. POLICY_STUDIO_ALL_THEORIES=1 runs them all.
"""

import json
import os

import pytest

from policy_studio import Policy, PolicyError
from tests.support import SHARED, command, needs_shared

pytestmark = needs_shared

STRIDE = 1 if os.environ.get("POLICY_STUDIO_ALL_THEORIES") else 10
CONTROLLED = [
    "abductionrules",
    "pararule-plus",
    "prontoqa",
    "proofwriter-balanced",
    "proofwriter-birds-electricity",
    "proofwriter-cwa-d5",
    "proofwriter-owa-d5",
    "ruletaker-birds-electricity",
    "ruletaker-cwa",
]


def theories(name, stride=STRIDE):
    lines = (SHARED / "data" / "reasoning" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines[::stride]]


def policy_of(theory, field="theory"):
    return Policy.from_text(theory[field] + " Whatever cannot be shown is false." * (theory["world"] == "closed"))


def assert_published_answers(policy, theory, *, chains=False):
    run = policy.run()
    for question in theory["questions"]:
        decision = run.ask(question["text"])
        certificate, where = decision.certificate(), (theory["id"], question["text"])
        if "disputed" in question:
            continue
        assert decision.answer == question["answer"], where
        # Where nothing is proved, the published depth describes a failed attempt.
        proved = certificate["steps"][certificate["conclusion"]["uses"][0] - 1]["kind"] in ("input", "rule")
        if question["depth"] is not None and proved:
            # In pararule-plus it is the length of the intended chain, and a shorter proof may exist.
            assert decision.depth == question["depth"] or (chains and decision.depth < question["depth"]), where


@pytest.mark.parametrize("name", CONTROLLED)
def test_published_answers_and_depths(name):
    for theory in theories(name, 1 if name == "proofwriter-balanced" else STRIDE):
        assert_published_answers(policy_of(theory), theory, chains=name == "pararule-plus")


def test_free_english_is_refused_or_answered_rightly():
    for theory in theories("ruletaker-natlang", 1):
        try:
            policy = policy_of(theory)
        except PolicyError as error:
            assert all(problem.message for problem in error.problems)
        else:
            assert_published_answers(policy, theory)


def test_the_controlled_originals_of_the_free_english():
    for theory in theories("ruletaker-natlang"):
        assert_published_answers(policy_of(theory, "plain_theory"), theory)


@pytest.mark.parametrize("name", ["expenses", "flights", "gifts", "lending", "sanctions"])
def test_shared_policy(name):
    folder = SHARED / "policies" / name
    result = command(
        "test", folder / f"{name}.policy", "--expected", folder / "expected.csv", "--data", folder / "data", "--json"
    )
    rows = len((folder / "expected.csv").read_text(encoding="utf-8").splitlines()) - 1
    assert (result.status, result.json["failed"]) == (0, 0)
    assert result.json["passed"] >= rows
