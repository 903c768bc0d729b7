"""Entries are found by their keys, and a record's lines are cut as its run says."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.log import reading
from policy_studio.audit.payloads import dumps, dumps_each, loads
from policy_studio.audit.schema import OBJECTS
from policy_studio.audit.stored.records import RecordPacker
from policy_studio.audit.stored.selections import logged_members
from policy_studio.checker.receipts.entries import compact, unpacked_record
from policy_studio.checker.receipts.record_lines import require_well_cut
from policy_studio.logic.json_codec import encode_policy, encode_record, encode_scope
from tests.audit.support import FARES, fares, meddle, query, sign_again
from tests.checker.payroll import STAFF, payroll
from tests.properties.declared_policies import declared_case
from tests.properties.harness import evidence_of, generated

AWKWARD = ['O"Neil', "a\\b", "Zoë 🙂", "100%", "x,y", "[z]"]


def logged(folder, staff=STAFF, log=None):
    policy, table = payroll(folder, staff)
    record_run(policy, log := log or folder / "log", table, earlier="ignore", actor="Asha")
    return log


def test_each_run_finds_its_own_record_and_selection(tmp_path):
    logged(tmp_path)
    log = logged(tmp_path, STAFF.replace("Bob,Sales", "Bob,Legal"))
    with reading(log) as opened:
        first, second = opened.events["run"]
        assert [opened.find_record(run, "employee", "Bob").data[5][0] for run in (first, second)] == ["Sales", "Legal"]
        assert opened.find_record(first, "employee", "Ann") == opened.find_record(second, "employee", "Ann")
        assert [logged_members(opened, run, (1, 0), '["legal"]') for run in (first, second)] == [
            ["Dan"],
            ["Bob", "Dan"],
        ]
        assert opened.find_record(first, "employee", "An") is opened.find_selection(first, (1, 0), "[]") is None


def test_a_name_or_a_key_with_any_characters_is_found(tmp_path):
    quoted = ['"' + text.replace('"', '""') + '"' for text in AWKWARD]
    log = logged(tmp_path, "employee,team,salary\n" + "".join(f"{text},{text},1\n" for text in quoted))
    with reading(log) as opened:
        (run,) = opened.events["run"]
        for text in AWKWARD:
            assert opened.find_record(run, "employee", text).record_name == text
            assert logged_members(opened, run, (1, 0), compact([text.casefold()]).decode()) == [text]
    assert verify_log(log).problems == ()


def test_the_writer_and_the_checker_write_a_text_alike():
    texts = [*AWKWARD, "", "a,\n  b", "\t\x00\x7f\u2028"]
    for some in (texts, [*texts, "é\ud800"]):
        assert dumps_each(some) == list(map(compact, some)) == list(map(dumps, some))
        assert list(map(loads, dumps_each(some))) == some


def test_an_erased_name_leaves_the_index(tmp_path):
    crowd = "".join(f"E{number},Team{number},1,,,no\n" for number in range(400))
    log = logged(tmp_path, STAFF + crowd + "Zebedee,Zoology,1,,,no\n")
    log_changes.erase(log, "Zebedee", "They asked", actor="Asha")
    assert b"zebedee" not in log.read_bytes().lower() and b"zoology" not in log.read_bytes().lower()
    assert verify_log(log).problems == ()


def test_the_index_needs_no_json_function():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute(OBJECTS["leaves"])
        db.execute(OBJECTS["entry_keys"])
        db.execute("INSERT INTO leaves VALUES (0, 'record', NULL, x'', ?, x'')", ['["record","claim","C1",\t0,2,[]]'])
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_format_1_log_takes_a_run_whose_entries_are_found(tmp_path):
    log = shutil.copyfile(Path(__file__).parents[1] / "formats" / "1" / "decisions.db", tmp_path / "log")
    before = query(log, "SELECT * FROM leaves")
    logged(tmp_path, log=log)
    assert query(log, "SELECT * FROM leaves WHERE position < ?", len(before)) == before
    with reading(log) as opened:
        assert opened.find_record(max(opened.events["run"]), "employee", "Bob").record_name == "Bob"
    assert verify_log(log).problems == ()


def test_a_kind_that_no_other_proof_can_cite_is_one_line(tmp_path):
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    payloads = [payload for (payload,) in query(log, "SELECT payload FROM leaves WHERE kind = 'record'")]
    assert len(payloads) >= 5 and not any("\n" in payload for payload in payloads)


def test_any_record_is_cut_as_the_format_says_and_unpacks_to_itself():
    def in_order(record):
        return record | {"facts": sorted(record["facts"], key=str)}

    further_lines = 0
    for seed, case, policy in generated(declared_case, 10):
        evidence = evidence_of(policy.read.book, case)
        packer = RecordPacker(evidence, encode_policy(policy.read.book), ())
        payloads = [payload for table in packer.tables.values() for payload in packer.packed(table)]
        run = packer.layout | encode_scope(evidence)
        require_well_cut(payloads, run)
        records = [encode_record(record) for table in evidence.records.values() for record in table.values()]
        assert [in_order(unpacked_record(loads(it), run)) for it in payloads] == list(map(in_order, records)), seed
        further_lines += sum(payload.count(b"\n,{") for payload in payloads)
    assert further_lines > 20


# Each of these leaves the JSON as it was, or as good, and would let a receipt show something else.
MISCUT = {
    "two cells on one line": (b'"Sales",\n"200",\n', b'"Sales","200",\n\n'),
    "a cell on the first line": (b'[\n"Sales",\n', b'["Sales",\n\n'),
    "a line too many": (b"]\n]", b"]\n\n]"),
    "one line": (b"\n", b""),
    "a fact on the last line": (b"]\n]", b']\n,{"facts":[]}]'),
    "no tab": (b"\t", b""),
    "a name that is escaped": (b'"Bob"', b'"\\u0042ob"'),
}


@pytest.mark.parametrize("defect", MISCUT)
def test_verify_rejects_a_record_that_is_not_cut_as_the_format_says(tmp_path, defect):
    log = logged(tmp_path)
    with reading(log) as opened:
        bob = opened.find_record(min(opened.events["run"]), "employee", "Bob")
    forged = bob.payload.replace(*MISCUT[defect])
    assert forged != bob.payload
    meddle(log, ("UPDATE leaves SET payload = ? WHERE position = ?", (forged.decode(), bob.position)))
    sign_again(log)
    (problem, *_) = verify_log(log).problems
    assert "not cut as the format says" in problem or "key is malformed" in problem


def test_verify_rejects_a_line_that_speaks_of_another_predicate(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Bob likes Ann. Bob is diabetic.")
    policy = Policy.from_text("If someone likes Ann then they are red.")
    record_run(policy, log := tmp_path / "log", facts, questions=["Is Bob red?"])
    with reading(log) as opened:
        bob = opened.find_record(min(opened.events["run"]), "thing", "Bob")
    *start, liking, private, last = bob.payload.decode().split("\n")
    meddle(
        log,
        (
            "UPDATE leaves SET payload = ? WHERE position = ?",
            ("\n".join([*start, private, liking, last]), bob.position),
        ),
    )
    sign_again(log)
    assert "speaks of another predicate than its own" in verify_log(log).problems[0]
