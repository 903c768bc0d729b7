"""Whatever a SQLite client does to the log, `verify` fails and names the place."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log import recover
from policy_studio.actions.log.read import latest_checkpoint, list_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.checks import root_check
from policy_studio.audit.model import LogError
from policy_studio.audit.schema import OBJECTS
from policy_studio.checker.receipts.merkle import leaf_hash
from tests.audit.support import SUPPLIER_DATA, SUPPLIERS, busy_log, meddle, position_of, query, rewrite, sign_again
from tests.support import command

KEYS = {"leaves": "position", "nodes": "level || ':' || number", "checkpoints": "size"}


@pytest.fixture(autouse=True)
def few_hashes_at_once(monkeypatch):
    monkeypatch.setattr(root_check, "_HASHES_AT_ONCE", 7)


def first_problem(log, *statements):
    copy = shutil.copyfile(log, log.with_name("meddled.log"))
    meddle(copy, *statements)
    verdict = verify_log(copy)
    assert not verdict.valid, statements
    return verdict.problems[0]


def names_entry(problem, position):
    spans = re.findall(r"[Ee]ntr(?:y|ies) (-?\d+)(?: to (\d+))?", problem)
    return any(int(first) <= position <= int(last or first) for first, last in spans)


def other_values(value):
    if value is None:
        return [7]
    if isinstance(value, int):
        return [value + 1000, None]
    if isinstance(value, bytes):
        return [value[:-1] + bytes([value[-1] ^ 1]), None]
    return [value[:-1] + ("0" if value[-1] != "0" else "1"), value.encode(), None]


def test_an_untouched_log_verifies_and_is_left_alone(log):
    before = log.read_bytes(), log.stat().st_mtime_ns
    verdict = verify_log(log)
    assert (verdict.problems, verdict.decisions, verdict.erased_decisions) == ((), 5, 1)
    assert [actor for actor, _ in verdict.signers] == ["Asha", "Ben", "Cleo"]
    assert "not anchored" in " ".join(verdict.lines()).lower()
    assert (log.read_bytes(), log.stat().st_mtime_ns) == before
    assert list(log.parent.iterdir()) == [log]


def test_the_triggers_stop_slips_and_their_loss_is_noted(log):
    for statement in ("DELETE FROM leaves", "UPDATE leaves SET payload = 'x'", "UPDATE checkpoints SET actor = 'x'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            query(log, statement)
    meddle(log)
    assert verify_log(log).valid
    assert any("dropped triggers" in note for note in verify_log(log).notes)


@pytest.mark.parametrize("table", KEYS)
def test_a_change_to_any_column_is_found(log, table):
    assert {name for (name,) in query(log, "SELECT name FROM sqlite_master WHERE type = 'table'")} == KEYS.keys()
    columns = query(log, f"SELECT name, \"notnull\" OR pk FROM pragma_table_info('{table}')")
    one_of_each = "GROUP BY kind, payload IS NULL" if table == "leaves" else "LIMIT 2"
    for key, *row in query(log, f"SELECT {KEYS[table]}, * FROM {table} {one_of_each}"):
        for (column, required), value in zip(columns, row, strict=True):
            for other in (item for item in other_values(value) if item is not None or not required):
                problem = first_problem(log, (f"UPDATE {table} SET {column} = ? WHERE {KEYS[table]} = ?", (other, key)))
                named = names_entry(problem, key) if table == "leaves" else table.removesuffix("s") in problem
                assert named, (column, key, problem)


@pytest.mark.parametrize("table", KEYS)
def test_deleting_any_row_is_found(log, table):
    for (key,) in query(log, f"SELECT {KEYS[table]} FROM {table}"):
        problem = first_problem(log, (f"DELETE FROM {table} WHERE {KEYS[table]} = ?", (key,)))
        assert problem.startswith(f"Entry {key}: deleted") if table == "leaves" else table[:-1] in problem
    assert first_problem(log, f"DELETE FROM {table}")


def test_inserted_rows_are_found(log):
    size = latest_checkpoint(log)["size"]
    copy = "INSERT INTO leaves SELECT {}, kind, 7, salt, payload, hash FROM leaves WHERE decision = 1"
    for position in (size, size + 9, -1):
        assert first_problem(log, copy.format(position)).startswith(f"Entry {position} (decision 7): no checkpoint")
    for node in ("9, 0", "3, 0", "4, -1", "4, 0.5", "4.5, 0", "99, 0", "'x', 0", f"4, {size >> 4}"):
        assert "a node was inserted" in first_problem(log, f"INSERT INTO nodes VALUES ({node}, x'00')")
    again = "INSERT INTO checkpoints SELECT 999, log, root, size, time, key, actor, signature FROM checkpoints LIMIT 1"
    assert first_problem(log, again) == "The checkpoint at size 999: its signature does not hold."


def test_reordered_rows_are_found(log):
    one, other = position_of(log, "decision = 1"), position_of(log, "decision = 2")
    moves = [
        f"UPDATE leaves SET position = {to} WHERE position = {at}" for at, to in ((one, -5), (other, one), (-5, other))
    ]
    assert names_entry(first_problem(log, *moves), one)
    renumber = "UPDATE leaves SET decision = 3 - decision WHERE decision < 3"
    assert first_problem(log, renumber) == f"Entry {one} (decision 2): its decision number was changed."


@pytest.mark.parametrize(
    ("condition", "old", "new"),
    [
        ("decision = 1", '"True"', '"False"'),
        ("decision = 1", "Alder", "Elder"),
        ("kind = 'run'", "Cleo", "Asha"),
        ("kind = 'policy'", "are not approved", "are approved"),
        ("kind = 'record'", "true", "false"),
        ("kind = 'override'", "seen", "lost"),
    ],
)
def test_a_changed_entry_is_found_even_with_its_hashes_made_to_fit(log, condition, old, new):
    position = position_of(log, condition)
    meddle(log, ("UPDATE leaves SET payload = replace(payload, ?, ?) WHERE position = ?", (old, new, position)))
    assert first_problem(log).startswith(f"Entry {position} (")
    sign_again(log, sign=False)
    assert names_entry(first_problem(log), position)


def test_a_changed_answer_is_not_listed_replayed_or_built_upon(log, tmp_path):
    meddle(log, "UPDATE leaves SET payload = replace(payload, 'True', 'False') WHERE decision = 1")
    with pytest.raises(LogError, match="decision 1"):
        list_decisions(log)
    assert command("replay", log).status == command("verify", log).status == 1
    assert command("log", "checkpoint", log, "--out", tmp_path / "kept").status == 2
    assert command("log", "erase", log, "Alder Print", "--reason", "To hide it", "--yes").status == 2


def test_a_writer_never_signs_what_was_slipped_in(log):
    meddle(log, "INSERT INTO leaves SELECT max(position) + 1, kind, NULL, salt, payload, hash FROM leaves")
    with pytest.raises(LogError, match="not those that the last checkpoint signed"):
        log_changes.override(log, 1, "False", "Why not")


@pytest.mark.parametrize(
    ("statements", "name"),
    [
        (["DROP VIEW decisions", OBJECTS["decisions"].replace("'$[5]'", "'$[7]'")], "decisions"),
        (["DROP VIEW decisions"], "decisions"),
        (["DROP TABLE nodes"], "nodes"),
        (["DROP TABLE checkpoints"], "checkpoints"),
        (["ALTER TABLE leaves ADD COLUMN remark"], "leaves"),
        (["CREATE TABLE more_decisions (id)"], "more_decisions"),
        (["CREATE TRIGGER lose BEFORE INSERT ON leaves BEGIN SELECT RAISE(IGNORE); END"], "lose"),
    ],
)
def test_a_changed_schema_is_found(log, statements, name):
    assert name in first_problem(log, *statements)


def test_an_index_that_hides_a_decision_is_found(log):
    hiding = OBJECTS["decision_ids"].replace("IS NOT NULL", "> 1")
    restore = ("UPDATE sqlite_master SET sql = ? WHERE name = 'decision_ids'", (OBJECTS["decision_ids"],))
    assert "decision_ids" in first_problem(
        log, "DROP INDEX decision_ids", hiding, "PRAGMA writable_schema = ON", restore
    )


def test_a_blank_that_no_erasure_names_is_found(log):
    ((position, salt, payload),) = query(log, "SELECT position, salt, payload FROM leaves WHERE decision = 2")
    blank = "UPDATE leaves SET salt = NULL, payload = NULL, hash = ? WHERE decision = 2"
    problem = first_problem(log, (blank, (leaf_hash(salt, payload.encode()),)))
    assert problem == f"Entry {position} (decision 2): it is blank, but no erasure names it."
    assert problem in command("log", "list", log.with_name("meddled.log")).err


def test_a_file_cut_in_half_is_not_valid(log):
    log.write_bytes(log.read_bytes()[: log.stat().st_size // 2])
    assert command("verify", log).status == 1


def test_only_a_kept_checkpoint_shows_a_cut_off_tail(log):
    record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA)
    kept = latest_checkpoint(log)
    assert verify_log(log, kept).anchored
    size = kept["previous"]
    cuts = (
        f"leaves WHERE position >= {size}",
        f"checkpoints WHERE size > {size}",
        f"nodes WHERE number + 1 << level > {size}",
    )
    meddle(log, *(f"DELETE FROM {cut}" for cut in cuts))
    assert verify_log(log).valid
    assert any("cut short" in note for note in verify_log(log).notes)
    assert verify_log(log, kept).problems[0].startswith(f"Entries {size} to {kept['size'] - 1} were cut off")


def test_only_a_kept_checkpoint_shows_a_log_that_was_signed_again(log, tmp_path):
    kept = latest_checkpoint(log)
    rewrite(log, "kind = 'override'", lambda entry: entry[1].update(reason="Another reason"))
    assert verify_log(log).valid
    assert "were rewritten" in verify_log(log, kept).problems[0]
    assert "rebuilt from the start" in verify_log(busy_log(tmp_path / "rebuilt.log"), kept).problems[0]


def test_a_checkpoint_does_not_anchor_what_came_later(log):
    kept = latest_checkpoint(log)
    record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA)
    verdict = verify_log(log, kept)
    assert verdict.valid and not verdict.anchored
    assert "from decision 7 on, are not anchored" in verdict.checks[-1].text


def test_a_wrong_answer_fails_its_proof_and_its_replay_however_well_it_is_signed(log):
    rewrite(log, "decision = 1", lambda entry: entry.__setitem__(5, "False"))
    verdict = verify_log(log)
    passed = {check.name: check.passed for check in verdict.checks}
    assert passed == {"In the log": True, "Proof": False, "Signed by": True, "Anchored": None}
    assert verdict.problems[0].startswith("Decision 1: its proof is not valid")
    replayed = command("replay", log, "--json")
    assert (replayed.status, replayed.json["replayed"], replayed.json["mismatches"]) == (1, 5, 1)
    shown = command("log", "show", log, 1)
    assert shown.status == 1 and "✗ False" not in shown.out


@pytest.mark.parametrize(
    ("condition", "change", "expected"),
    [
        ("decision = 1", lambda entry: entry.__setitem__(4, "Is Cobalt Cloud approved?"), "Decision 1: "),
        ("decision = 1", lambda entry: entry.__setitem__(4, "Eh?"), "cannot be read"),
        ("decision = 1", lambda entry: entry.__setitem__(6, 0), "stores no proofs"),
        ("decision = 1", lambda entry: entry.pop(), "malformed"),
        ("kind = 'record'", lambda entry: entry[5].clear(), "Entry"),
        ("kind = 'policy'", lambda entry: entry[1].update(text="Bob is blue."), "does not match its hash"),
        ("kind = 'approval'", lambda entry: entry[1].update(actor="Asha"), "own author"),
        ("kind = 'override'", lambda entry: entry[1].update(actor="Cleo"), "another name or key signed it"),
        ("kind = 'run end'", lambda entry: entry[1].update(decisions=4), "counts 4 decisions"),
    ],
)
def test_signed_nonsense_is_found(log, condition, change, expected):
    rewrite(log, condition, change)
    assert expected in verify_log(log).problems[0]


def test_signing_again_with_other_keys_is_found(log, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "someone else"))
    sign_again(log)
    assert "another name or key signed it" in verify_log(log).problems[0]


def test_one_name_with_two_keys_is_noted(log, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "another computer"))
    recover.use_new_key(log, actor="Ben")
    log_changes.override(log, 1, "False", "From elsewhere", actor="Ben")
    assert "Ben signed with 2 different keys. Confirm that each is theirs." in verify_log(log).notes


@pytest.mark.parametrize(
    "call", [("verify",), ("replay",), ("log", "list"), ("decide", SUPPLIERS, "--data", SUPPLIER_DATA, "--log")]
)
def test_a_log_from_a_newer_version_is_refused_and_left_alone(log, call):
    with closing(sqlite3.connect(log)) as db:
        db.execute("PRAGMA user_version = 3")
    before = log.read_bytes()
    result = command(*call, log)
    assert result.status == 2 and "newer Policy Studio" in result.err
    assert log.read_bytes() == before


def test_an_event_with_a_key_given_twice_is_refused_though_it_is_signed(tmp_path):
    log = busy_log(tmp_path / "log")
    twice = """replace(payload, '{"actor":', '{"actor":"Someone else","actor":')"""
    meddle(log, f"UPDATE leaves SET payload = {twice} WHERE kind = 'run'")
    sign_again(log)
    assert "the key “actor” stands twice" in verify_log(log).problems[0]
