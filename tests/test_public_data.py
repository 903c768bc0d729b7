"""The published reasoning data sets, and the shared policies with their expected answers.

Every tenth theory is run by default. POLICY_STUDIO_ALL_THEORIES=1 runs them all.
"""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from policy_studio import Policy, PolicyError
from tests.support import SHARED, command, needs_shared

pytestmark = needs_shared

STRIDE = 1 if os.environ.get("POLICY_STUDIO_ALL_THEORIES") else 10
# The suites stay in the shared folder. This one has the passages of their policies that we have rewritten.
SUITES = Path(__file__).parent / "suites"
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


def assert_expected_answers(policy, folder):
    """The command has the checker pass each answer's certificate."""
    result = command("test", policy, "--expected", folder / "expected.csv", "--data", folder / "data", "--json")
    rows = len((folder / "expected.csv").read_text(encoding="utf-8").splitlines()) - 1
    assert (result.status, result.json["failed"]) == (0, 0)
    assert result.json["passed"] >= rows


@pytest.mark.parametrize("name", ["expenses", "flights", "gifts", "lending", "sanctions"])
def test_shared_policy(name):
    folder = SHARED / "policies" / name
    assert_expected_answers(folder / f"{name}.policy", folder)


@pytest.mark.parametrize("name", ["cash-reports", "schengen", "stamp-duty"])
def test_shared_regulation(name):
    folder = SHARED / "regulations" / name
    assert_expected_answers(folder / f"{name}.policy", folder)


def test_the_rows_of_a_regulation_that_decides_groups(tmp_path):
    folder, out, log = SHARED / "regulations" / "cash-reports", tmp_path / "out.csv", tmp_path / "log.db"
    result = command("decide", folder / "cash-reports.policy", "--data", folder / "data", "--log", log, "--out", out)
    expected, found = (
        list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
        for path in (folder / "expected-rows.csv", out)
    )
    assert [row[:3] for row in found] == expected
    assert (result.status, command("verify", log).status) == (0, 0)


@pytest.fixture
def rewritten(tmp_path):
    """A folder of the suites' policies with our edits. `@@ 12 3` starts what replaces three lines from the twelfth."""
    for path in SUITES.glob("*.edits"):
        lines = (SHARED / "suites" / path.stem / f"{path.stem}.policy").read_text("utf-8").splitlines(keepends=True)
        for first, count, text in reversed(re.findall(r"@@ (\d+) (\d+)\n([^@]*)", path.read_text("utf-8"))):
            lines[int(first) - 1 : int(first) - 1 + int(count)] = [text]
        (tmp_path / f"{path.stem}.policy").write_text("".join(lines), "utf-8")
    shutil.copy(SUITES / "openfisca-reform.policy", tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["openfisca", "openfisca-reform", "sara-1", "sara-3306"])
def test_a_rewritten_policy_is_shorter_and_gives_the_suites_answers(rewritten, name):
    ours, folder = rewritten / f"{name}.policy", SHARED / "suites" / name
    assert len(ours.read_text("utf-8").split()) < len((folder / ours.name).read_text("utf-8").split())
    assert_expected_answers(ours, folder)


def test_a_suite_that_counts_the_days_of_five_years(rewritten, tmp_path):
    """A batch has its answers checked a set at a time, which is ten times quicker here than a proof of each."""
    folder, log = SHARED / "suites" / "catala-121", tmp_path / "log.db"
    assert command("decide", rewritten / "catala-121.policy", "--data", folder / "data", "--log", log).status == 0
    found = {row["question"]: row["answer"] for row in command("log", "list", log, "--json").json["decisions"]}
    rows = list(csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines()))
    assert [found[row["question"]] for row in rows] == [row["answer"] for row in rows] != []


@pytest.mark.parametrize("name", ["catala-132", "legalbench-diversity"])
def test_a_suite_with_its_shared_policy(name):
    folder = SHARED / "suites" / name
    assert_expected_answers(folder / f"{name}.policy", folder)
