"""The spreadsheet of `decide --out`."""

import csv
import errno
import os

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from policy_studio import Policy
from policy_studio.actions.spreadsheets.outcome_table import OutcomeTable
from policy_studio.evidence import spill
from policy_studio.logic.errors import InputError
from policy_studio.runs import collation
from policy_studio.runs.decide import decide_run
from tests.support import command

POLICY = """An account has a balance (money in EUR) and a memo (text).
An account is overdrawn exactly when the account's balance is less than €0.
The closing balance of an account is the account's balance.
The remark of an account is the account's memo.
Decide whether an account is overdrawn.
Decide the closing balance of an account.
Decide the remark of an account.
"""
ACCOUNTS = """account;balance;memo
007;-40.5;=1+1
=HYPERLINK(A1);1234567890.123456789;<r>&</r>
Zoë;;@cmd
A4;lots;refused
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "accounts.csv").write_text(ACCOUNTS, encoding="utf-8")
    (tmp_path / "bank.policy").write_text(POLICY, encoding="utf-8")
    return tmp_path


def decide(folder, out, *more):
    return command(
        "decide",
        folder / "bank.policy",
        "--data",
        folder / "data",
        "--log",
        folder / "log.db",
        "--out",
        folder / out,
        *more,
    )


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_has_a_row_a_record_with_a_reason_beside_each_outcome(folder):
    assert decide(folder, "out.csv").status == 1
    headings, *rows = csv_rows(folder / "out.csv")
    assert headings[:4] == ["account", "overdrawn", "overdrawn: reason", "closing balance"]
    assert [[row[0], *row[1::2]] for row in rows] == [
        ["007", "True", "-40.5", "'=1+1"],
        ["'=HYPERLINK(A1)", "False", "1234567890.123456789", "<r>&</r>"],
        ["Zoë", "Unknown", "Unknown", "'@cmd"],
    ]
    assert "less than €0" in rows[0][2]


def test_a_workbook_keeps_text_as_text_and_numbers_exact(folder):
    decide(folder, "out.xlsx")
    book = CalamineWorkbook.from_path(folder / "out.xlsx")
    assert [[row[0], *row[1::2]] for row in book.get_sheet_by_name("Decisions").to_python()[1:]] == [
        ["007", "True", -40.5, "=1+1"],
        ["=HYPERLINK(A1)", "False", "1234567890.123456789", "<r>&</r>"],
        ["Zoë", "Unknown", "Unknown", "@cmd"],
    ]
    assert book.get_sheet_by_name("Data problems").to_python()[1][:4] == ["accounts.csv", 5, "balance", "refused"]
    book.close()
    assert {cell.data_type for row in openpyxl.load_workbook(folder / "out.xlsx").active for cell in row} == {"s", "n"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_long_table_waits_by_pages_and_leaves_nothing_behind(folder, monkeypatch, suffix):
    def written(name):
        decide(folder, name)
        if suffix == "csv":
            return csv_rows(folder / name)
        return list(openpyxl.load_workbook(folder / name).active.values)

    short = written(f"short.{suffix}")
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 2)
    monkeypatch.setattr(spill, "HELD_BYTES", 0)
    assert written(f"long.{suffix}") == short
    assert not list(folder.glob(".*"))


def test_questions_get_a_row_each(folder):
    decide(folder, "out.csv", "--ask", 'Is "007" overdrawn?', "--ask", "Which accounts are overdrawn?")
    assert [row[:2] for row in csv_rows(folder / "out.csv")] == [
        ["question", "answer"],
        ['Is "007" overdrawn?', "True"],
        ["Which accounts are overdrawn?", '["007"]'],
    ]


def test_outcomes_about_different_kinds_have_a_file_each(tmp_path):
    policy = Policy.from_text(
        "A bus may or may not be late.\nA tram may or may not be full.\nB1 is a bus. B1 is late. T1 is a tram.\n"
        "Decide whether a bus is late.\nDecide whether a tram is full."
    )
    table = OutcomeTable(tmp_path / "out.csv", [])
    table.expect(policy.read)
    for block in decide_run(policy.run()).blocks():
        table.add_block(block._replace(reasons=[["why"]]), 1, {})
    table.write()
    assert csv_rows(tmp_path / "out.csv") == [["bus", "late", "late: reason"], ["B1", "True", "why"]]
    assert csv_rows(tmp_path / "out-trams.csv") == [["tram", "full", "full: reason"], ["T1", "Unknown", "why"]]


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("data/accounts.csv", "one of the inputs"),
        ("link.csv", "one of the inputs"),
        ("out.pdf", ".csv or .xlsx"),
        ("no/out.csv", "no folder"),
    ],
)
def test_a_bad_path_is_refused_before_anything_is_recorded(folder, out, cause):
    os.link(folder / "data" / "accounts.csv", folder / "link.csv")
    result = decide(folder, out)
    assert (result.status, cause in result.err) == (2, True)
    assert (folder / "data" / "accounts.csv").read_text(encoding="utf-8") == ACCOUNTS
    assert not (folder / "log.db").exists()


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch, name):
    def disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    table = OutcomeTable(tmp_path / name, [])
    table.expect(Policy.from_text(POLICY).read)
    table.write()
    before = (tmp_path / name).read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        table.write()
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [(name, before)]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_no_control_character_is_written_but_tabs_and_line_breaks(tmp_path, name):
    policy = Policy.from_text("A bus may or may not be late.\nB1 is a bus.\nDecide whether a bus is late.")
    (block,) = decide_run(policy.run()).blocks()
    table = OutcomeTable(tmp_path / name, [])
    table.expect(policy.read)
    table.add_block(block._replace(reasons=[["a\x1b[2J\x00\x1a\x9b\u202eb\rc\td\ne\u200df"]]), 1, {})
    table.write()
    rows = (
        csv_rows(tmp_path / name) if name == "out.csv" else list(openpyxl.load_workbook(tmp_path / name).active.values)
    )
    assert rows[1][2] == "a\ufffd[2J\ufffd\ufffd\ufffd\ufffdb\ufffdc\td\ne\u200df"
