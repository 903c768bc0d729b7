"""What format 1 stored keeps the meaning that it had, and `verify` notes where today's would differ.

The first release wrote the files. Decision 1 pays a claim whose amount is blank, decision 2 is under a policy that is
now refused, and decision 9, of a run with workings, presumes a penalty beside a rule that holds.
"""

import shutil
from pathlib import Path

import pytest

from tests.support import command

PAYABLE = "“Is C1 payable?” was True, and today it would be Unknown."
PENALTY = "“What is the penalty of C7?” was 0, and today it would be Unknown."
REFUSED = "Today it would be refused, at line 4"


@pytest.fixture
def kept(tmp_path):
    return shutil.copytree(Path(__file__).parent / "1-changed-meaning", tmp_path / "kept")


def noted(path):
    """Return the notes on what has changed, of a file that must be valid."""
    found = command("verify", path, "--json").json
    assert (found["valid"], found["problems"]) == (True, [])
    return [note for note in found["notes"] if "today it would" in note.lower()]


def test_a_certificate(kept):
    assert noted(kept / "certificate.json") == [PAYABLE]


def test_a_report_of_the_release_and_one_that_is_exported_now(kept):
    assert command("export", kept / "decisions.db", 1, 2, 9, "--out", kept / "again.pdf").status == 0
    for report in ("batch.json", "again.pdf"):
        refusal, *changes = noted(kept / report)
        assert REFUSED in refusal and changes == [PAYABLE, PENALTY]


def test_a_log(kept):
    refusal, *changes = noted(kept / "decisions.db")
    assert refusal.startswith("The policy of run 2") and REFUSED in refusal
    assert changes == [f"Decision 1: {PAYABLE}", f"Decision 9: {PENALTY}"]
    replayed = command("replay", kept / "decisions.db", "--json").json
    assert (replayed["replayed"], replayed["mismatches"]) == (202, 0)


def test_what_is_unchanged_gets_no_note():
    assert noted(Path(__file__).parent / "1" / "decision.json") == []


@pytest.mark.parametrize(("number", "answer"), [(1, "True"), (2, "True"), (9, "0")])
def test_each_decision_is_shown_and_can_be_overridden(kept, number, answer):
    log = kept / "decisions.db"
    shown = command("log", "show", log, number, "--json").json
    assert (shown["verified"], shown["answer"]) == (True, answer)
    other = "False" if answer == "True" else "$5"
    assert (
        command("log", "override", log, number, "--answer", other, "--reason", "Seen", "--actor", "Auditor").status == 0
    )
    assert command("notice", log, number, "--out", kept / "notice.pdf").status == 0
    assert len(noted(log)) == 3


def test_comparing_the_log_with_the_same_text_shows_the_answer_that_changed(kept):
    text = command("log", "show", kept / "decisions.db", 1, "--json").json["certificate"]["policy"]["text"]
    (policy := kept / "claims.policy").write_text(text)
    changed = command("compare", policy, policy, "--log", kept / "decisions.db", "--json").json["changed"]
    assert [(it["id"], it["before"], it["after"]) for it in changed][:1] == [(1, "True", "Unknown")]
