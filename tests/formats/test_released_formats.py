"""What a release stored opens, verifies and replays in every later one. The numbered folders are never changed."""

import json
import shutil
from pathlib import Path

import pytest

from policy_studio.audit.schema import LOG_FORMAT
from policy_studio.logic.rules import FORMAT
from tests.audit.support import EXPENSE_DATA, query, rewrite
from tests.formats.format1 import change, copy_of
from tests.support import command

FOLDERS = sorted(folder for folder in Path(__file__).parent.iterdir() if folder.name.isdigit())


@pytest.fixture(params=FOLDERS, ids=lambda folder: f"format {folder.name}")
def kept(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "kept")


def test_the_present_format_has_its_files():
    assert {FORMAT, LOG_FORMAT} <= {folder.name for folder in FOLDERS}


def test_the_policy_passes_its_examples(kept):
    tested = command("test", kept / "expenses.policy", "--json").json
    assert (tested["passed"], tested["failed"]) == (12, 0)


def test_the_certificate_verifies(kept):
    assert command("verify", kept / "certificate.json", "--json").json["valid"]


@pytest.mark.parametrize("name", ["decision.pdf", "decision.json", "batch.pdf", "decisions.db"])
def test_reports_and_the_log_verify_against_the_kept_checkpoint(kept, name):
    found = command("verify", kept / name, "--checkpoint", kept / "kept.checkpoint", "--json").json
    assert (found["valid"], found["problems"]) == (True, [])


def test_the_log_is_whole_and_replays(kept):
    expected = [tuple(json.loads(line)) for line in (kept / "decisions.jsonl").read_text().splitlines()]
    assert query(kept / "decisions.db", "SELECT id, question, answer FROM decisions") == expected
    replayed = command("replay", kept / "decisions.db", "--json").json
    assert (replayed["replayed"], replayed["mismatches"]) == (sum(row[1] is not None for row in expected), 0)


def test_a_format_1_log_of_steps_by_record_verifies_and_exports(tmp_path):
    log = shutil.copyfile(FOLDERS[0] / "paged.db", tmp_path / "paged.db")
    assert command("verify", log, "--json").json["problems"] == []
    assert command("replay", log, "--json").json["replayed"] == 400
    assert command("export", log, 2, 400, "--out", tmp_path / "again.json").status == 0


@pytest.mark.parametrize("name", ["2/decisions.db", "2/selections.db"])
def test_every_decision_of_a_log_without_proofs_is_proved_and_exported(tmp_path, name):
    log = shutil.copyfile(Path(__file__).parent / name, tmp_path / "log")
    assert command("verify", log, "--json").json["problems"] == []
    assert command("export", log, "--out", tmp_path / "all.json").status == 0
    found = command("verify", tmp_path / "all.json", "--json").json
    assert (found["problems"], found["decisions"]) == ([], query(log, "SELECT count(question) FROM decisions")[0][0])


def test_the_log_can_be_added_to_and_exported(kept):
    log, checkpoint = kept / "decisions.db", ("--checkpoint", kept / "kept.checkpoint")
    assert command("decide", kept / "expenses.policy", "--data", EXPENSE_DATA, "--log", log).status == 0
    assert command("verify", log, *checkpoint, "--json").json["problems"] == []
    ((last,),) = query(log, "SELECT max(id) FROM decisions")
    assert command("export", log, 7, 300, last, "--out", kept / "again.json", *checkpoint).status == 0
    assert command("verify", kept / "again.json", *checkpoint).status == 0


@pytest.mark.parametrize("name", ["1/decisions.db", "1/paged.db", "2/decisions.db", "2/selections.db"])
@pytest.mark.parametrize("item", [5, 7], ids=["answer", "heading"])
def test_a_decision_that_was_changed_and_signed_again_is_found(tmp_path, name, item):
    log = copy_of(name, tmp_path)
    ((number,),) = query(log, "SELECT min(decision) FROM leaves WHERE payload IS NOT NULL")
    rewrite(log, f"decision = {number}", change(item, to="Conflict"))
    assert command("verify", log, "--json").json["problems"][0].startswith(f"Decision {number}: ")
