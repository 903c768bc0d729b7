"""`Include`: what it brings in, what it refuses, and that a proof never needs the files again."""

import shutil
from pathlib import Path

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.test import run_examples
from tests.support import command

MAIN = """Include "common/sizes.policy".
Include "common/words.policy".
Decide whether a box is big.
Otherwise a box is not big.
B1's size is 7. B2's size is 1.
"""
SIZES = """Include "words.policy".
[Size] A box is big if its size is more than 5.
Decide the size of a box.
Guarantee that a box is big.

## Example: it stays behind
Expect that B1 is not big.
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "rules"
    (folder / "common").mkdir(parents=True)
    (folder / "main.policy").write_text(MAIN)
    (folder / "common" / "sizes.policy").write_text(SIZES)
    (folder / "common" / "words.policy").write_text("A box has a size (a number).\n")
    return folder


def test_a_file_is_read_once_and_without_its_outcomes_guarantees_and_examples(folder):
    policy = Policy.load(folder / "main.policy")
    assert {it.question: str(it.answer) for it in policy.decide()} == {"Is B1 big?": "True", "Is B2 big?": "False"}
    assert (policy.read.book.guarantees, run_examples(policy).results) == ((), ())


def test_its_sentences_stand_where_it_is_included(folder):
    (folder / "first.policy").write_text("Otherwise the fee of a box is 1 if it is big.")
    (folder / "main.policy").write_text(f'{MAIN}Include "first.policy".\nOtherwise the fee of a box is 2.')
    assert Policy.load(folder / "main.policy").ask("What is the fee of B1?").answer == "1"


def test_a_proof_gives_the_file_with_the_line(folder):
    (folder / "common" / "sizes.policy").write_text(SIZES.replace("[Size] ", ""))
    assert "line 2 of common/sizes.policy" in Policy.load(folder / "main.policy").ask("Is B1 big?").reason()


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ('Include "nowhere.policy".', "does not exist"),
        ('Include "sizes.policy".', "in a circle"),
        ('Include "../main.policy".', "in a circle"),
        ('Include "../../outside.policy".', "outside the main policy's folder"),
        ('Include "link.policy".', "is a link"),
        ('Include "/common/sizes.policy".', "no relative path"),
        ('Include "common\\sizes.policy".', "no relative path"),
        ('Include "sizes.txt".', "no policy file"),
        ("Include sizes.policy.", "in double quotes"),
        ("A box is odd if it is nonsense.", "not a term"),
    ],
)
def test_an_error_is_given_with_its_file_and_line(folder, added, message):
    (folder.parent / "outside.policy").write_text("A bag is a kind of record.")
    (folder / "common" / "link.policy").symlink_to(folder.parent / "outside.policy")
    (folder / "common" / "words.policy").write_text(f"A box has a size (a number).\n{added}\n")
    result = command("lint", "rules/main.policy", "--json")
    problem = result.json["problems"][0]
    assert (result.status, problem["file"], problem["line"]) == (1, "common/words.policy", 2)
    assert message in problem["message"]


def test_lint_shows_the_line_of_the_included_file(folder):
    (folder / "common" / "words.policy").write_text("A box has a size (a number).\nA box is odd if it is nonsense.")
    place, line, *_ = command("lint", "rules/main.policy").out.splitlines()
    assert ("common/words.policy:2:" in place, line.strip()) == (True, "A box is odd if it is nonsense.")


@pytest.mark.parametrize(
    ("added", "message"),
    [("[Size] A box is big if its size is 0.", r"\[Size\]"), ('## Example\nInclude "common/words.policy".', "example")],
)
def test_an_error_in_the_main_file(folder, added, message):
    (folder / "main.policy").write_text(MAIN + added)
    with pytest.raises(InputError, match=message):
        Policy.load(folder / "main.policy")


def test_neither_a_file_of_facts_nor_a_text_without_a_folder_can_include(folder):
    (folder / "more.facts").write_text('Include "common/words.policy".')
    with pytest.raises(InputError, match="Only facts"):
        Policy.load(folder / "main.policy").load_data(folder / "more.facts")
    with pytest.raises(InputError, match="Save the policy first"):
        Policy.from_text(MAIN)


def test_a_changed_file_is_a_new_version_and_nothing_is_verified_against_the_disk(folder):
    def version():
        return command("decide", "rules/main.policy", "--log", "log.db", "--json").json["policy"]

    assert command("ask", "rules/main.policy", "Is B1 big?", "--certificate", "proof.json").status == 0
    first = version()
    assert version() == first
    (folder / "common" / "sizes.policy").write_text(SIZES.replace("5", "9"))
    assert version() != first
    shutil.rmtree(folder)
    checks = [("verify", "proof.json"), ("verify", "log.db"), ("replay", "log.db"), ("log", "show", "log.db", 1)]
    assert [command(*check).status for check in checks] == [0, 0, 0, 0]


def test_a_finding_of_the_analysis_gives_its_own_file_and_line(folder):
    with (folder / "common" / "words.policy").open("a") as file:
        file.write("A box is big if its size is more than 9 and its size is less than 8.\n")
    assert f"{Path('rules/common/words.policy')}:2: dead rule" in command("analyze", "rules/main.policy").out
    (finding,) = command("analyze", "rules/main.policy", "--json").json["findings"]
    assert finding["lines"] == [2]
    assert [(it["file"], it["line"]) for it in finding["sentences"]] == [("common/words.policy", 2)]
