"""`export`: what it chooses, what it discloses, and what it refuses to do."""

import sqlite3
from contextlib import closing

import pytest

from policy_studio import Policy
from policy_studio.actions import export
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import decision_count, write_checkpoint
from policy_studio.reports.attachment import Attachment
from policy_studio.runs.verify import replay
from policy_studio.runs.verify.replay import Mismatch, Replay
from tests.reports.support import (
    SPENDING,
    SPENDING_TABLES,
    SUPPLIERS,
    TRUE,
    exported,
    logged,
    page_texts,
    suppliers_log,
)
from tests.support import command


@pytest.mark.parametrize("name", ["r.json", "r.PDF", "r.zip"])
def test_what_it_writes_verifies(log, tmp_path, name):
    done = command("export", log, 4, "1-2", 2, "--out", tmp_path / name, "--json")
    assert (done.status, done.json["ids"]) == (0, [1, 2, 4])
    checked = command("verify", tmp_path / name, "--json")
    assert (checked.status, checked.json["valid"]) == (0, True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_it_discloses_the_records_that_the_proof_uses_and_no_others(tmp_path):
    log = logged(tmp_path, SPENDING, SPENDING_TABLES)
    done = command("export", log, 1, "--out", tmp_path / "r.json")
    assert "  claim: C1, C2\n  employee: E1\n" in done.out
    assert export.export(log, [1], tmp_path / "r.json").disclosed == {"claim": ("C1", "C2"), "employee": ("E1",)}
    written = (tmp_path / "r.json").read_text(encoding="utf-8")
    assert "350.5" in written
    assert "PRIVATE7" not in written
    assert "UNDECLARED-MARKER" not in written


def test_after_an_erasure_old_reports_verify_and_other_decisions_export(tmp_path):
    log = logged(tmp_path, SPENDING, SPENDING_TABLES)
    earlier = exported(log, [3], tmp_path / "earlier.pdf")
    change.erase(log, "PRIVATE7", "On request.", actor="amara")
    assert command("verify", earlier).status == 0
    done = command("export", log, "--out", tmp_path / "rest.pdf", "--json")
    assert (done.json["ids"], done.json["erased_ids"]) == ([1, 2], [3, 4])
    assert command("verify", tmp_path / "rest.pdf").status == 0
    refused = command("export", log, 3, "--out", tmp_path / "gone.pdf")
    assert (refused.status, "erased" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "r.docx"], "end the name with .pdf or .json"),
        (["--out", "nowhere/r.pdf"], "there is no folder"),
        (["99", "--out", "r.pdf"], "99"),
        (["0", "--out", "r.pdf"], "0"),
        (["first", "--out", "r.pdf"], "“first” is not a decision's number"),
        (["5-2", "--out", "r.pdf"], "“5-2” is not a decision's number"),
        (["1-999999999999", "--out", "r.pdf"], "at most 50,000 decisions"),
        (["--out", "r.pdf", "--checkpoint", "absent.json"], "absent.json"),
    ],
)
def test_an_unusable_call_writes_nothing(log, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = command("export", log, *arguments)
    assert (done.status, message in done.err, list(tmp_path.iterdir())) == (2, True, [])


def test_it_never_overwrites_a_log_or_a_checkpoint(tmp_path):
    log = suppliers_log(tmp_path).rename(tmp_path / "log.json")
    (tmp_path / "other.pdf").write_bytes(log.read_bytes())
    write_checkpoint(log, tmp_path / "kept.json")
    for name in ("log.json", "other.pdf", "kept.json"):
        before = (tmp_path / name).read_bytes()
        done = command("export", log, 1, "--out", tmp_path / name)
        assert (done.status, "never overwritten" in done.err, (tmp_path / name).read_bytes()) == (2, True, before)


def test_a_full_disk_leaves_the_earlier_report_whole(log, tmp_path, monkeypatch):
    out = exported(log, [1], tmp_path / "r.json")
    before = out.read_bytes()

    def fill(attachment):
        yield attachment.content()[:100]
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Attachment, "pieces", fill)
    done = command("export", log, 2, "--out", out)
    assert (done.status, "No space left" in done.err) == (2, True)
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (before, [out])


def test_a_decision_that_was_changed_in_the_log_is_not_exported(tmp_path):
    log = suppliers_log(tmp_path)
    log.write_bytes(log.read_bytes().replace(b'"suppliers.txt"', b'"suppliers.csv"'))
    with closing(sqlite3.connect(log)) as database:
        assert database.execute("pragma quick_check").fetchone() == ("ok",)
    done = command("export", log, TRUE, "--out", tmp_path / "r.pdf")
    assert (done.status != 0, (tmp_path / "r.pdf").exists()) == (True, False)


def test_a_replay_that_disagrees_is_on_page_one(released_log, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "replay", lambda *_: Replay(1, (Mismatch(TRUE, "", "True", "False"),), ()))
    done = export.export(released_log, [TRUE], tmp_path / "r.pdf")
    assert "did not agree" in page_texts(done.path)[0]
    assert done.warnings[0].startswith("Replay disagrees")


def test_a_small_report_does_not_wait_for_the_replay_of_a_large_run(released_log, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_REPLAY_BASE", 0)
    monkeypatch.setattr(export, "_REPLAY_FACTOR", 1)
    monkeypatch.setattr(replay, "replay", None)
    path = exported(released_log, [TRUE], tmp_path / "r.pdf")
    assert ("Not done at export" in page_texts(path)[0], command("verify", path).status) == (True, 0)


def test_a_proof_that_is_built_from_the_log_needs_no_replay(log, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "replay", None)
    first = page_texts(exported(log, [TRUE], tmp_path / "r.pdf"))[0]
    assert "The step-by-step proof was built from the log and checked when this report was made." in first
    assert "Replay" not in first


def test_a_batch_of_both_formats_says_which_decisions_were_confirmed(released_log, tmp_path):
    record_run(Policy.load(SUPPLIERS / "suppliers.policy"), released_log, SUPPLIERS / "data", actor="amara")
    last = decision_count(released_log)
    path = exported(released_log, [TRUE, last - 1, last], tmp_path / "r.pdf")
    first = page_texts(path)[0]
    assert f"confirmed every answer in decisions {last - 1}\u2013{last}, in its own code" in first
    assert ("deciding again from the log gave the same answers" in first, command("verify", path).status) == (True, 0)


def test_progress_reaches_its_total_and_can_cancel(log, tmp_path):
    seen = []
    exported(log, [], tmp_path / "r.json", progress=lambda *step: seen.append(step))
    assert seen == [(done, 7) for done in (0, 1, 2, 3, 4, 7)]

    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        exported(log, [], tmp_path / "cancelled.json", progress=cancel)
    assert not (tmp_path / "cancelled.json").exists()
