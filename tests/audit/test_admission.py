"""Nothing is added to a log that was changed or cut off, and no key is replaced, unless the user says so."""

import os
import shutil
import stat
import time

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log import recover
from policy_studio.actions.log.read import latest_checkpoint
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.checks import admission
from policy_studio.audit.database import journal_of
from policy_studio.audit.keys import actor_named, key_path, signature_holds
from policy_studio.audit.model import LogError
from policy_studio.audit.writer import writing
from policy_studio.checker.receipts.ed25519 import signed_by
from tests.audit.support import SUPPLIER_DATA, SUPPLIERS, meddle
from tests.support import command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
FLIP_AN_ANSWER = "UPDATE leaves SET payload = replace(payload, 'True', 'False') WHERE decision = 1"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def own(tmp_path, home):
    """A log with one run by Asha, whose settings no other test shares."""
    assert decide(tmp_path / "own.db").status == 0
    return tmp_path / "own.db"


def decide(log, actor="Asha"):
    return command("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log", log, "--actor", actor)


def refusal(log, actor="Asha"):
    before = log.read_bytes()
    result = decide(log, actor)
    assert (result.status, log.read_bytes()) == (2, before)
    return result.err


def cut_back_to(log, size):
    tails = f"leaves WHERE position >= {size}", f"checkpoints WHERE size > {size}"
    meddle(log, *(f"DELETE FROM {tail}" for tail in (*tails, f"nodes WHERE number + 1 << level > {size}")))


@pytest.mark.parametrize(
    "change",
    [
        FLIP_AN_ANSWER,
        "DELETE FROM leaves WHERE position = 3",
        "UPDATE checkpoints SET actor = 'Ben' WHERE previous = 0",
        "DELETE FROM checkpoints WHERE previous = 0",
    ],
)
@pytest.mark.parametrize("always_checked", [0, admission.ALWAYS_CHECKED_BYTES])
def test_no_act_adds_to_a_log_with_an_old_entry_changed(own, change, always_checked, monkeypatch):
    monkeypatch.setattr(admission, "ALWAYS_CHECKED_BYTES", always_checked)
    decide(own)
    time.sleep(0.02)  # A file's times move only with the system's clock tick.
    meddle(own, change)
    assert "restore it from a backup" in refusal(own)
    for act in (
        lambda: log_changes.submit(own, Policy.from_text("Bob is blue."), actor="Ben"),
        lambda: log_changes.approve(own, Policy.load(SUPPLIERS), "Fit", actor="Ben"),
        lambda: log_changes.override(own, 7, "False", "Why not", actor="Ben"),
        lambda: recover.resume(own, actor="Ben"),
    ):
        with pytest.raises(LogError, match="was changed or is damaged"):
            act()


@pytest.mark.parametrize("lost", [1, 700, 4096])
def test_a_file_that_lost_its_last_bytes_is_refused(own, lost):
    own.write_bytes(own.read_bytes()[:-lost])
    assert "damaged" in refusal(own)


def test_an_emptied_file_does_not_become_a_new_log(own):
    own.write_bytes(b"")
    assert "delete the empty file" in refusal(own)
    own.unlink()
    assert decide(own).status == 0


def test_a_large_log_is_read_again_only_if_it_was_touched(own, monkeypatch):
    checked, tampering = [], admission.tampering
    monkeypatch.setattr(admission, "ALWAYS_CHECKED_BYTES", 0)
    monkeypatch.setattr(admission, "tampering", lambda db: checked.append(db) or tampering(db))
    assert (decide(own).status, decide(own, "Ben").status, len(checked)) == (0, 0, 0)
    os.utime(own, (0, 0))
    assert (decide(own).status, decide(own).status, len(checked)) == (0, 0, 1)


def test_a_change_during_a_run_is_not_taken_for_the_run_s_own(own, monkeypatch):
    monkeypatch.setattr(admission, "ALWAYS_CHECKED_BYTES", 0)
    monkeypatch.setattr("policy_studio.runs.collation.BLOCK_SUBJECTS", 2)

    def meanwhile(number, _):
        if number == 6:
            meddle(own, FLIP_AN_ANSWER)

    record_run(Policy.load(SUPPLIERS), own, SUPPLIER_DATA, actor="Asha", on_decision=meanwhile)
    assert "decision 1" in refusal(own)


@pytest.mark.parametrize("place", ["in place", "moved", "copied"])
def test_a_log_that_lost_whole_transactions_is_refused(own, place):
    size = latest_checkpoint(own)["size"]
    decide(own)
    other = own.with_name("other.db")
    log = own if place == "in place" else own.rename(other) if place == "moved" else shutil.copyfile(own, other)
    cut_back_to(log, size)
    assert verify_log(log).valid
    assert f"It has {size} entries, but had" in refusal(log)


def test_a_restored_backup_is_resumed_only_on_request_and_says_so(own):
    backup = own.read_bytes()
    decide(own)
    own.write_bytes(backup)
    assert f'policy-studio log resume "{own}"' in refusal(own)
    twice = [command("log", "resume", own, "--actor", "Asha", "--json").json for _ in range(2)]
    assert twice == [{"resumed": True}, {"resumed": False}]
    assert decide(own).status == 0
    verdict = verify_log(own)
    assert verdict.valid and any(note.startswith("Asha resumed the log") for note in verdict.notes)


def test_a_log_that_went_another_way_is_refused_however_long_it_is(own):
    fork = shutil.copyfile(own, own.with_name("fork.db"))
    assert [decide(log).status for log in (own, fork, fork)] == [0, 0, 0]
    shutil.copyfile(fork, own)
    assert "does not start with the" in refusal(own)


def test_a_moved_log_and_another_computer_s_additions_are_taken(own, home, monkeypatch):
    moved = own.rename(own.with_name("moved.db"))
    assert decide(moved).status == 0
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(home.with_name("Ben's")))
    assert decide(moved, "Ben").status == 0
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(home))
    assert decide(moved.rename(own)).status == 0


@pytest.mark.parametrize("lost", ["keys", "."])
def test_a_lost_key_is_replaced_only_on_request(own, home, lost):
    shutil.rmtree(home / lost)
    assert "log new-key" in refusal(own, "ASHA")
    assert not key_path("Asha").exists()
    key = command("log", "new-key", own, "--actor", "Asha", "--json").json["fingerprint"]
    assert decide(own).status == 0
    verdict = verify_log(own)
    assert verdict.valid and any(note.startswith(f"Asha took the new key {key}") for note in verdict.notes)


def test_a_key_that_is_put_back_signs_again(own):
    secret = key_path("Asha").read_bytes()
    key_path("Asha").unlink()
    assert str(key_path("Asha")) in refusal(own)
    key_path("Asha").write_bytes(secret)
    assert decide(own).status == 0 and len(verify_log(own).signers) == 1


def test_a_lost_key_is_not_replaced_by_way_of_another_log(own):
    key_path("Asha").unlink()
    other = own.with_name("other.db")
    assert decide(other).status == 2 and not other.exists()
    recover.use_new_key(other, actor="Asha")
    assert decide(other).status == 0
    assert "log new-key" in refusal(own)


def test_a_new_key_does_not_excuse_a_cut_off_log(own):
    backup = own.read_bytes()
    decide(own)
    own.write_bytes(backup)
    key_path("Asha").unlink()
    recover.use_new_key(own, actor="Asha")
    assert "log resume" in refusal(own)


PRIME = 2**255 - 19
ORDER_8 = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826


@pytest.mark.parametrize("y", [0, 1, PRIME - 1, ORDER_8, PRIME - ORDER_8, PRIME, PRIME + 1])
@pytest.mark.parametrize("sign", [0, 2**255])
def test_neither_signature_check_takes_a_key_of_small_order(y, sign):
    key, for_anyone = (y + sign).to_bytes(32, "little"), (1).to_bytes(64, "little")
    for message in (b"%d" % number for number in range(40)):
        assert not signature_holds(key, message, for_anyone) and not signed_by(key, message, for_anyone)


def test_both_signature_checks_agree_on_a_signature_and_its_variants():
    actor, order = actor_named("Asha"), 2**252 + 27742317777372353535851937790883648493
    key, good = bytes.fromhex(actor.key), actor.secret.sign(b"text")
    unreduced = good[:32] + (int.from_bytes(good[32:], "little") + order).to_bytes(32, "little")
    for signature in (good, unreduced, good[:-1], good + b"\0", bytes(64), good[32:] + good[:32]):
        assert signature_holds(key, b"text", signature) == signed_by(key, b"text", signature) == (signature == good)


@posix_only
@pytest.mark.parametrize(
    ("folder_mode", "log_mode"), [(0o755, 0o600), (0o1777, 0o600), (0o770, 0o660), (0o2775, 0o660)], ids=oct
)
def test_a_new_log_and_its_journal_are_private_unless_a_group_shares_the_folder(tmp_path, folder_mode, log_mode):
    (folder := tmp_path / "folder").mkdir()
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(folder, -1, group)
    folder.chmod(folder_mode)
    with writing(folder / "log", actor_named("Asha"), create=True) as writer, writer.transaction():
        files = [path.stat() for path in (folder / "log", journal_of(folder / "log"))]
    assert [stat.S_IMODE(file.st_mode) for file in files] == [log_mode] * 2
    assert log_mode == 0o600 or [file.st_gid for file in files] == [group] * 2
