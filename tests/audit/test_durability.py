"""No acknowledged decision is lost, and the log verifies, whatever happens to the writer."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import list_decisions, log_state
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit import writer
from policy_studio.audit.model import LogError
from policy_studio.logic.answers import TRUE_ANSWER
from policy_studio.logic.errors import CheckFailed
from policy_studio.reasoner.session import Session
from policy_studio.runs import collation, record_entries
from tests.audit.support import ORDERS, SUPPLIER_DATA, SUPPLIERS, many_suppliers, orders
from tests.support import command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")

# It prints each decision that it is told is recorded, and commits often so that a kill is likely to land in one.
DECIDER = """
import sys
from pathlib import Path
from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.runs import collation
collation.BLOCK_SUBJECTS = 2
policy, (log, data, actor) = Policy.load(sys.argv[1]), sys.argv[2:]
print("ready", flush=True)
sys.stdin.readline()
def acknowledge(number, decision):
    print(number, decision.question, decision.answer, flush=True)
record_run(policy, Path(log), data, actor=actor, on_decision=acknowledge)
"""
INTERRUPTED = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")
db.executemany("INSERT INTO leaves VALUES (?, 'record', NULL, '', ?, '')", [(n, 'x' * 900) for n in range(999, 1500)])
os._exit(0)
"""


def deciders(log, data, actors):
    """They are all loaded and waiting."""
    calls = ([sys.executable, "-c", DECIDER, SUPPLIERS, log, data, actor] for actor in actors)
    children = [subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for call in calls]
    assert [child.stdout.readline() for child in children] == ["ready\n"] * len(children)
    return children


def start(child):
    child.stdin.write("\n")
    child.stdin.flush()


def assert_holds(log, acknowledged):
    assert verify_log(log).problems == ()
    assert set(acknowledged) <= {f"{row.id} {row.question} {row.answer}\n" for row in list_decisions(log).rows}


def test_killing_the_writer_at_random_moments(tmp_path):
    log, rng, acknowledged = tmp_path / "log", random.Random(4), []
    for child in deciders(log, many_suppliers(tmp_path / "facts.txt", 200), "ABC"):
        with child:
            start(child)
            acknowledged += [child.stdout.readline() for _ in range(rng.randint(1, 9))]
            time.sleep(rng.random() / 50)
            child.kill()
            acknowledged += [line for line in child.stdout if line.endswith("\n")]
        assert_holds(log, acknowledged)
    assert [run.finished for run in log_state(log).runs] == [False] * 3
    assert "Run 3 was cut short" in command("log", "list", log).out


def test_an_interrupted_transaction_is_rolled_back_in_a_copy_and_later_by_a_writer(log):
    subprocess.run([sys.executable, "-c", INTERRUPTED, log], check=True)
    before = {path: path.read_bytes() for path in log.parent.iterdir()}
    assert len(before) == 2 and b"x" * 900 in before[log]
    assert verify_log(log).valid
    assert list_decisions(log).total == 6
    assert {path: path.read_bytes() for path in log.parent.iterdir()} == before
    change.override(log, 1, "False", "After the crash")
    assert list(log.parent.iterdir()) == [log]
    assert verify_log(log).valid


def test_writers_at_once_on_a_log_that_does_not_exist_yet(tmp_path):
    log, acknowledged = tmp_path / "log", []
    children = deciders(log, many_suppliers(tmp_path / "facts.txt", 20), ["New", "New"])
    for child in children:
        start(child)
    for child in children:
        with child:
            acknowledged += child.stdout
        assert child.returncode == 0
    assert sorted(int(line.split()[0]) for line in acknowledged) == list(range(1, 41))
    assert_holds(log, acknowledged)
    assert len(verify_log(log).signers) == 1
    assert {path.name for path in tmp_path.iterdir()} == {"log", "facts.txt"}


def test_another_run_between_two_commits_and_a_copy_after_each(tmp_path, monkeypatch):
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 2)
    log, policy = tmp_path / "log", Policy.load(SUPPLIERS)

    def meanwhile(number, _):
        copy = shutil.copyfile(log, tmp_path / "copy")
        assert verify_log(copy).decisions >= number
        if number == 2:
            record_run(policy, log, SUPPLIER_DATA, actor="Other")

    assert record_run(policy, log, SUPPLIER_DATA, on_decision=meanwhile).ids == (1, 2, 8, 9, 10)
    assert verify_log(log).problems == ()


def test_a_full_disk(tmp_path, monkeypatch):
    open_for_writing, log = writer.open_for_writing, tmp_path / "log"
    data = many_suppliers(tmp_path / "facts.txt", 120)

    def cramped(path):
        db = open_for_writing(path)
        db.execute("PRAGMA max_page_count = 20").fetchall()
        return db

    with monkeypatch.context() as patch:
        patch.setattr(collation, "BLOCK_SUBJECTS", 5)
        patch.setattr(writer, "open_for_writing", cramped)
        result = command("decide", SUPPLIERS, "--data", data, "--log", log)
    verdict = verify_log(log)
    assert verdict.valid and 0 < verdict.decisions < 120
    assert result.status == 2 and "the disk is full" in result.err
    assert f"with {verdict.decisions} of its 120 decisions recorded" in result.err
    assert command("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log", log).status == 0
    assert verify_log(log).decisions == verdict.decisions + 5


@posix_only
@pytest.mark.parametrize("room", [0, 5_000, 20_000])
def test_writes_that_the_system_refuses(log, tmp_path, room):
    import resource

    data, limits = many_suppliers(tmp_path / "facts.txt", 100), resource.getrlimit(resource.RLIMIT_FSIZE)
    policy = Policy.load(SUPPLIERS)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room and log.stat().st_size + room, limits[1]))
    try:
        with pytest.raises(LogError, match="full"):
            record_run(policy, log, data, actor="Cleo")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    verdict = verify_log(log)
    assert verdict.valid and verdict.decisions >= 5


@contextmanager
def bound_by_permissions():
    """They do not bind root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@posix_only
def test_a_read_only_folder(log, monkeypatch):
    policy = Policy.load(SUPPLIERS)
    data = policy.load_data(SUPPLIER_DATA)
    assert verify_log(log).valid
    content = log.read_bytes()
    with bound_by_permissions(), tempfile.TemporaryDirectory() as temporary:
        monkeypatch.setenv("POLICY_STUDIO_HOME", temporary)
        (folder := Path(temporary, "archive")).mkdir()
        (folder / "old.log").write_bytes(content)
        folder.chmod(0o555)
        with pytest.raises(LogError, match="read-only"):
            record_run(policy, folder / "old.log", data, actor="Cleo")
        with pytest.raises(LogError, match="cannot be created"):
            record_run(policy, folder / "new.log", data, actor="Cleo")
        assert verify_log(folder / "old.log").valid
        assert [path.read_bytes() for path in folder.iterdir()] == [content]


def test_nothing_is_logged_if_any_answer_fails_its_check(tmp_path, monkeypatch):
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 1)
    answer = Session.answer
    monkeypatch.setattr(Session, "answer", lambda s, q: TRUE_ANSWER if "Dunmore" in q.text else answer(s, q))
    with pytest.raises(CheckFailed):
        record_run(Policy.load(SUPPLIERS), tmp_path / "log", SUPPLIER_DATA)
    assert not (tmp_path / "log").exists()


def test_a_run_that_is_split_by_a_key_verifies_after_each_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 25)
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 10)
    log, notes = tmp_path / "log", []

    def meanwhile(commit):
        verdict = verify_log(shutil.copyfile(log, tmp_path / "copy"))
        assert (verdict.problems, verdict.decisions) == ((), commit.ids[-1])
        notes.append(verdict.notes[0])

    record_run(Policy.from_text(ORDERS), log, orders(tmp_path), on_commit=meanwhile)
    assert "holds 50 of its 120 decisions" in notes[0]
