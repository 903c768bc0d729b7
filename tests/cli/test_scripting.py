"""What a command prints, and its status, where a script could be misled."""

import os
import subprocess
import sys

import pytest

from tests.support import command

POLICY = """A claim has an amount (a number) and a remark (text).
A claim is small exactly when the claim's amount is less than 5. Decide whether a claim is small."""


@pytest.fixture
def decide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.policy").write_text(POLICY)
    (tmp_path / "new.policy").write_text(POLICY.replace("5", "9"))
    (tmp_path / "claims.csv").write_text("claim,amount,remark\nC1,1,[1]\nC2,7,x\nC3,9,x\nC4,lots,x\n")
    return lambda *extra: printed("decide", "old.policy", "--data", "claims.csv", "--log", "log", *extra)


def printed(*arguments):
    return command(*arguments, "--json").json


@pytest.mark.parametrize("name", ["lint", "verify", "replay"])
def test_a_file_that_cannot_be_read_is_not_free_of_problems(tmp_path, name):
    failure = printed(name, tmp_path / "absent")
    assert [problem["message"] for problem in failure["problems"]] == [failure["error"]]


def test_a_failure_names_the_text_that_its_lines_are_in(decide, tmp_path):
    (tmp_path / "facts.txt").write_text("C1 is smal.")
    assert printed("ask", "old.policy", "Is C1 smal?")["source"] == "question"
    assert printed("ask", "old.policy", "Is C1 small?", "--data", "facts.txt")["source"] == "facts.txt"


def test_a_list_of_names_is_a_list_in_every_command(decide):
    decide("--ask", "Which claims are small?")
    printed("export", "log", "--out", "report.json")
    [change] = printed("compare", "old.policy", "new.policy", "--log", "log")["changed"]
    assert (change["id"], change["before"], change["after"]) == (1, ["C1"], ["C1", "C2"])
    assert printed("log", "show", "log", 1)["answer"] == ["C1"]
    assert printed("verify", "report.json")["results"][0]["answer"] == ["C1"]


def test_a_text_that_looks_like_a_list_stays_text(decide, tmp_path):
    decide("--ask", "What is the remark of C1?")
    (tmp_path / "claims.csv").write_text("claim,amount,remark\nC1,1,[2]\n")
    [change] = printed("compare", "old.policy", "old.policy", "--log", "log", "--data", "claims.csv")["changed"]
    assert (change["before"], change["after"]) == ("[1]", "[2]")


def test_commands_agree_on_a_version_a_count_and_a_refused_row(decide):
    decided, state = decide(), printed("log", "status", "log", "--messages")
    assert state["runs"][0]["policy"] == printed("log", "show", "log", 1)["policy"] == decided["policy"]
    assert state["messages"] == [{"run": 1} | decided["problems"][0]]
    others = (
        printed("export", "log", "--out", "report.json"),
        printed("verify", "log"),
        printed("verify", "report.json"),
    )
    assert [found["decisions"] for found in (decided, state, *others)] == [3] * 5


def test_an_erased_decision_is_shown_with_every_field(decide):
    decide()
    assert printed("log", "erase", "log", "C1", "--reason", "Asked", "--yes")["ids"] == [1]
    erased, kept = (printed("log", "show", "log", number) for number in (1, 2))
    assert (erased.keys(), erased["verified"], erased["certificate"]) == (kept.keys(), False, None)


def test_a_reader_that_leaves_early_changes_neither_the_work_nor_the_status(decide, tmp_path):
    def status(*arguments):
        reading, writing = os.pipe()
        os.close(reading)
        with os.fdopen(writing, "wb") as pipe:
            return subprocess.run([sys.executable, "-m", "policy_studio", *arguments], stdout=pipe).returncode

    assert status("lint", "old.policy", "--json") == 0
    assert status("decide", "old.policy", "--data", "claims.csv", "--log", "log", "--out", "outcomes.csv") == 1
    assert (tmp_path / "outcomes.csv").exists()


def test_replay_takes_ranges_as_export_does(decide):
    decide()
    assert [printed("replay", "log", *ids)["replayed"] for ids in (["1-3"], ["2-3", "2"], ["1-1"])] == [3, 2, 1]
    assert "no decision 4" in printed("replay", "log", "1-999999999999999")["error"]
    assert "not a decision's number" in printed("replay", "log", "3-1")["error"]
