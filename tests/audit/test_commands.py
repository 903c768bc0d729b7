"""`decide`, `verify`, `replay` and `log`, as a person calls them."""

import csv
import hashlib
import io
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import date, timedelta

import pytest

from policy_studio import Policy
from policy_studio.audit.keys import key_path
from policy_studio.cli.progress import progress_bar
from policy_studio.runs.policy import CompiledPolicy
from tests.audit.support import EXPENSE_DATA, EXPENSES, SUPPLIER_DATA, SUPPLIERS, many_suppliers
from tests.checker.forging import OWNERSHIP
from tests.support import command


def ids(*arguments):
    return [row["id"] for row in command("log", *arguments, "--json").json["decisions"]]


def test_decide_records_every_answer_and_writes_the_table(tmp_path):
    path, out = tmp_path / "new.log", tmp_path / "out.csv"
    result = command("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log", path, "--out", out, "--json")
    assert (result.status, result.err, result.json["decisions"], result.json["refused_rows"]) == (0, "", 5, 0)
    answers = ["True", "True", "Unknown", "False", "Conflict"]
    assert [row["answer"] for row in command("log", "list", path, "--json").json["decisions"]] == answers
    assert [row[1] for row in csv.reader(io.StringIO(out.read_text(encoding="utf-8-sig")))][1:] == answers
    assert command("verify", path, "--json").json["valid"] is True


def test_decide_shows_refused_rows_and_accounts_for_them(tmp_path):
    data = shutil.copytree(EXPENSE_DATA, tmp_path / "data")
    (data / "claims.csv").write_text((data / "claims.csv").read_text().replace("1480.00", "lots"))
    result = command("decide", EXPENSES, "--data", data, "--log", tmp_path / "log")
    assert result.status == 1 and "claims.csv, row 11" in result.err and "1 row was refused" in result.out
    status = command("log", "status", tmp_path / "log", "--messages").out
    assert "claims.csv: 13 rows = 12 accepted + 1 refused" in status and "error: claims.csv, row 11" in status
    assert ids("list", tmp_path / "log", "--record", "C10") == []


def test_questions_of_every_form(tmp_path):
    asked = ["Which claims are late?", "What is the hotel limit of E2?", "Is C1's filing date before today?"]
    options = [part for question in asked for part in ("--ask", question)]
    assert command("decide", EXPENSES, "--data", EXPENSE_DATA, "--log", tmp_path / "log", *options).status == 0
    rows = command("log", "list", tmp_path / "log", "--json").json["decisions"]
    assert [row["answer"] for row in rows] == [["C8", "C9"], "320", "True"]
    assert all(command("log", "show", tmp_path / "log", row["id"], "--json").json["verified"] for row in rows)
    assert command("verify", tmp_path / "log").status == 0


@pytest.mark.parametrize(
    "extra", [("--ask", "Is C1 payable?", "--ask", "Is C99 payable?"), ("--out", "x.doc"), ("--actor", " ")]
)
def test_a_bad_call_creates_no_log(tmp_path, extra):
    assert command("decide", EXPENSES, "--data", EXPENSE_DATA, "--log", tmp_path / "log", *extra).status == 2
    assert list(tmp_path.iterdir()) == []


def test_what_is_no_log_is_never_written_to(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE mine (x)")
    shutil.copyfile(EXPENSES, tmp_path / "text")
    (tmp_path / "tiny").write_text("x")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in (*before, tmp_path):
        for call in (("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log"), ("log", "list"), ("replay",)):
            result = command(*call, path)
            assert result.status == 2 and "not a Policy Studio log" in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_log_is_not_created(tmp_path):
    path = tmp_path / "log"
    for call in (
        ("verify", path),
        ("replay", path),
        ("log", "show", path, 1),
        ("log", "erase", path, "X", "--reason", "Y"),
    ):
        assert command(*call).status == 2 and not path.exists()


def test_verify_goes_by_content(log, tmp_path):
    assert command("verify", log.rename(tmp_path / "log.pdf"), "--json").json["kind"] == "log"
    certificate = Policy.from_text("Bob is blue.").ask("Is Bob blue?").certificate()
    for answer, status in (("True", 0), ("False", 1)):
        (tmp_path / "proof.db").write_text(json.dumps(certificate | {"answer": answer}))
        result = command("verify", tmp_path / "proof.db", "--json")
        assert (result.status, result.json["valid"], bool(result.json["problems"])) == (
            status,
            not status,
            bool(status),
        )


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a way to change the time zone")
def test_replay_needs_neither_the_files_nor_the_clock(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    (folder / "due.policy").write_text(
        'Times are in "Pacific/Auckland".\nA bill has a deadline (a date).\n'
        "A bill is late exactly when the bill's deadline is before today.\nDecide whether a bill is late.\n"
    )
    days = [date.today() + timedelta(days) for days in range(-3, 4)]
    (folder / "bills.csv").write_text("bill,deadline\n" + "".join(f"B{n},{day}\n" for n, day in enumerate(days)))
    path = tmp_path / "log"
    result = command("decide", folder / "due.policy", "--data", folder / "bills.csv", "--log", path, "--json")
    assert result.json["answers"].keys() == {"True", "False"}
    shutil.rmtree(folder)
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "America/Los_Angeles")
            time.tzset()
            patch.delattr(CompiledPolicy, "_present")
            patch.setattr(time, "time", lambda: 4e9)
            replayed = command("replay", path, "--json")
    finally:
        time.tzset()
    assert (replayed.status, replayed.json["replayed"], replayed.json["mismatches"]) == (0, 7, 0)


def test_replay_of_chosen_decisions(log):
    assert command("replay", log, 2, 6, 2, "--json").json["replayed"] == 2
    assert "1 more was erased" in command("replay", log).out
    for number, message in ((4, "was erased"), (0, "are 1 to 6"), (10**30, "are 1 to 6")):
        result = command("replay", log, number)
        assert result.status == 2 and message in result.err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), [1, 2, 3, 4, 5, 6]),
        (("--newest-first", "--offset", 1, "--limit", 2), [5, 4]),
        (("--answer", "true"), [1, 2]),
        (("--answer", "True", "--text", "PAYROLL"), [2]),
        (("--text", "audit was seen"), [3]),
        (("--text", "%"), []),
        (("--record", "Alder Print"), [1, 6]),
        (("--evidence", "Ferrum Metals"), [5]),
        (("--rule", "[Audit]"), [2]),
        (("--rule", "22"), [5]),
        (("--actor", "asha"), [6]),
        (("--run", 1), [1, 2, 3, 5]),
        (("--overridden",), [3]),
        (("--policy", SUPPLIERS), [1, 2, 3, 5, 6]),
        (("--policy", EXPENSES), []),
        (("--until", "2001-01-01"), []),
        (("--since", "2999-01-01"), []),
    ],
)
def test_filters(log, options, expected):
    assert ids("list", log, *options) == expected


def test_a_day_includes_both_of_its_ends_and_a_version_goes_by_its_start(log):
    row = command("log", "show", log, 1, "--json").json
    assert 1 in ids(
        "list", log, "--since", row["time"][:10], "--until", row["time"][:10], "--policy", row["policy"][:8]
    )


def test_rule_and_evidence_filters_follow_shared_steps(tmp_path):
    command("decide", EXPENSES, "--data", EXPENSE_DATA, "--log", tmp_path / "log")
    filters = ("--evidence", "C2", "--rule", "2.1", "--text", "excess")
    rows = command("log", "list", tmp_path / "log", *filters, "--json").json["decisions"]
    assert [row["question"] for row in rows] == ["What is the excess of C2?", "What is the excess of C3?"]


@pytest.mark.parametrize("options", [("--rule", "Nonesuch"), ("--since", "March"), ("--policy", "nonesuch.policy")])
def test_a_filter_that_can_match_nothing_is_refused(log, options):
    result = command("log", "list", log, *options)
    assert result.status == 2 and options[1] in result.err


def test_a_sample_can_be_drawn_again_by_anyone(tmp_path):
    path = tmp_path / "log"
    command("decide", SUPPLIERS, "--data", many_suppliers(tmp_path / "facts.txt", 30), "--log", path)
    by_hand = sorted(range(1, 31), key=lambda number: hashlib.sha256(f"Q1:{number}".encode()).hexdigest())
    assert (
        ids("sample", path, "--size", 6, "--seed", "Q1")
        == sorted(by_hand[:6])
        != ids("sample", path, "--size", 6, "--seed", 2)
    )
    assert ids("sample", path, "--size", 99, "--seed", 1, "--answer", "False") == list(range(2, 31, 2))


def test_show(log):
    shown = command("log", "show", log, 3).out
    for part in ("? Unknown", "Overridden to True by Ben", "Cobalt Cloud is high-risk", "“Fit for use”", "steps valid"):
        assert part in shown
    erased = command("log", "show", log, 4).out
    assert erased.startswith("Decision 4 was erased by Asha") and erased.endswith("“They asked”\n")


def test_approval(tmp_path):
    path, approve = tmp_path / "log", ("--meaning", "Fit for use", "--actor")
    decide = ("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log", path, "--json", "--actor")
    assert command(*decide, "Asha").json["approved"] is False
    assert command("log", "submit", path, SUPPLIERS, "--actor", "Ben", "--json").json["author"]["actor"] == "Asha"
    for refused, message in (
        ((SUPPLIERS, *approve, " asha "), "is the author"),
        ((EXPENSES, *approve, "Ben"), "must submit"),
    ):
        result = command("log", "approve", path, *refused)
        assert result.status == 2 and message in result.err
    assert command("log", "approve", path, SUPPLIERS, *approve, "Ben").status == 0
    assert command(*decide, "Asha").json["approved"] is True
    assert command("log", "show", path, 1, "--json").json["approval"] is None
    assert command("log", "show", path, 6, "--json").json["approval"]["by"]["actor"] == "Ben"


def test_an_override_keeps_the_original(log):
    row = command(
        "log", "override", log, 3, "--answer", "false", "--reason", "On appeal\n 9  forged row", "--json"
    ).json
    assert (row["answer"], [item["answer"] for item in row["overrides"]]) == ("Unknown", ["True", "False"])
    assert "On appeal 9 forged row" in command("log", "show", log, 3).out
    for number, answer, reason in (
        (3, "False", "Again"),
        (3, "Ture", "Typed"),
        (4, "True", "Erased"),
        (9, "True", "None"),
        (1, "False", " "),
    ):
        assert command("log", "override", log, number, "--answer", answer, "--reason", reason).status == 2
    assert command("verify", log).status == 0


def test_a_checkpoint_replaces_only_one_that_the_log_continues(log, tmp_path):
    kept = tmp_path / "kept"
    assert command("log", "checkpoint", log, "--out", kept).status == 0
    assert command("verify", log, "--checkpoint", kept, "--json").json["anchored"] is True
    assert command("log", "checkpoint", log, "--out", log).status == 2
    shorter = shutil.copyfile(log, tmp_path / "shorter")
    command("log", "override", log, 1, "--answer", "no", "--reason", "Later", "--actor", "Asha")
    assert command("log", "checkpoint", log, "--out", kept).status == 0
    assert "were cut off" in command("log", "checkpoint", shorter, "--out", kept).err
    assert command("verify", log, "--checkpoint", kept, "--json").json["anchored"] is True
    kept.write_text(kept.read_text().replace("Asha", "Ben"))
    result = command("verify", log, "--checkpoint", kept)
    assert result.status == 2 and "signature does not hold" in result.err


def test_a_key_is_private_and_a_damaged_one_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "home"))
    call = ("log", "submit", tmp_path / "log", SUPPLIERS, "--actor", "../../Eve")
    assert command(*call).status == 0
    (key,) = (tmp_path / "home" / "keys").iterdir()
    assert key == key_path("../../eve") and (os.name != "posix" or key.stat().st_mode & 0o077 == 0)
    key.write_text("spoiled")
    assert "is damaged" in command(*call).err and key.read_text() == "spoiled"


def test_the_progress_bar_shows_only_on_a_terminal(monkeypatch):
    for is_terminal in (False, True):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr("sys.stderr", stream := io.StringIO())
        stream.isatty = lambda answer=is_terminal: answer
        with progress_bar("Deciding") as progress:
            assert (progress is not None) == is_terminal
        assert ("Deciding" in stream.getvalue()) == is_terminal


def test_the_rule_of_a_value_that_is_computed_inside_a_closing_step_is_found(tmp_path):
    (policy := tmp_path / "p.policy").write_text(OWNERSHIP)
    (data := tmp_path / "data").mkdir()
    (data / "parties.csv").write_text("party,listed\nP1,no\nP2,no\nP3,yes\n")
    (data / "holdings.csv").write_text("holding,owner,company,stake\nH1,P1,P2,60%\nH2,P2,P1,60%\n")
    assert command("decide", policy, "--data", data, "--log", tmp_path / "log").status == 0
    rows = command("log", "list", tmp_path / "log", "--rule", 4, "--json").json["decisions"]
    assert [row["question"] for row in rows] == ["Is P1 blocked?", "Is P2 blocked?"]
