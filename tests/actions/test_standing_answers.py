"""What `decide` gives for a case that a person has overridden."""

import csv

import openpyxl
import pytest

from policy_studio.reports import spreadsheet
from tests.support import command

POLICY = """A claim has an amount (money in USD).
A claim is payable exactly when the claim's amount is at most $75.
The refund of a claim is the claim's amount.
Decide whether a claim is payable.
Decide the refund of a claim.
"""
HEADINGS = ["claim", "payable", "payable: reason", "refund", "refund: reason"]


def decide(folder, *more, first="70", rows=2, ids=True, out="out.csv"):
    (folder / "claims.policy").write_text(POLICY)
    lines = ["claim,amount", f"C1,{first}", *(f"C{number},10" for number in range(2, rows + 1))]
    (folder / "claims.csv").write_text("\n".join(line if ids else line.split(",")[1] for line in lines))
    places = "--data", folder / "claims.csv", "--log", folder / "log.db", "--out", folder / out
    return command("decide", folder / "claims.policy", *places, *more)


def override(folder, number, answer):
    result = command(
        "log", "override", folder / "log.db", number, "--answer", answer, "--reason", "No receipt", "--actor", "Ben"
    )
    assert result.status == 0, result.err


def table(folder):
    with (folder / "out.csv").open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("rows", [2, 200])
def test_an_override_carries_over_into_every_output(tmp_path, rows):
    decide(tmp_path, rows=rows)
    assert table(tmp_path)[0] == HEADINGS
    override(tmp_path, 1, "False")
    shown = decide(tmp_path, rows=rows).out
    assert "False (overridden by Ben; the policy gives True)" in shown.splitlines()[0]
    headings, first, second, *_ = table(tmp_path)
    assert headings == [*HEADINGS, "payable: overridden by"]
    assert (first[1], first[3], first[5], second[1], second[5]) == ("False", "70", "Ben", "True", "")
    assert first[2] == "Overridden to False by Ben: No receipt. The policy gives True."
    result = decide(tmp_path, "--json", rows=rows).json
    assert result["answers"] == {"True": rows - 1, "False": 1, "value": rows}
    assert [(it["id"], it["answer"], it["policy_answer"]) for it in result["overridden"]] == [
        (result["ids"][0], "False", "True")
    ]
    assert result["second_look"] == []


def test_an_override_lapses_when_the_policys_answer_changes(tmp_path):
    decide(tmp_path)
    override(tmp_path, 2, "20")
    decide(tmp_path, out="out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1][3::2] == (20, "Ben")
    assert "second look at:\n    10  What is the refund of C1?" in decide(tmp_path, first="71").out
    headings, first, _ = table(tmp_path)
    assert (headings[5:], first[3]) == (["refund: second look"], "71")
    assert "It gave 70 in decision 2, which Ben overrode to 20" in first[5]
    result = decide(tmp_path, "--json", first="71").json
    assert ([it["answer"] for it in result["second_look"]], result["overridden"]) == (["71"], [])


def test_a_question_about_the_case_gets_its_standing_answer(tmp_path):
    decide(tmp_path)
    override(tmp_path, 1, "False")
    decide(tmp_path, "--ask", "Is the claim C1 payable?", "--ask", "Is C2 payable?")
    assert [[*row[:2], row[3]] for row in table(tmp_path)] == [
        ["question", "answer", "overridden by"],
        ["Is the claim C1 payable?", "False", "Ben"],
        ["Is C2 payable?", "True", ""],
    ]


def test_no_override_carries_over_to_a_row_without_an_id(tmp_path):
    decide(tmp_path, ids=False)
    override(tmp_path, 1, "False")
    decide(tmp_path, ids=False)
    assert [row[:2] for row in table(tmp_path)[1:]] == [["Claim1", "True"], ["Claim2", "True"]]


@pytest.mark.parametrize("rows", [3, 200])
def test_a_table_too_long_for_a_workbook_is_refused_before_anything_is_recorded(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(spreadsheet, "_EXCEL_ROWS", rows)
    result = decide(tmp_path, rows=rows, out="out.xlsx")
    assert (result.status, f"cannot hold {rows} rows" in result.err) == (2, True)
    assert not (tmp_path / "log.db").exists()
    assert decide(tmp_path, rows=rows - 1, out="out.xlsx").status == 0


def test_the_table_never_takes_the_place_of_the_settings(tmp_path):
    (tmp_path / "out.csv").symlink_to(tmp_path / "claims.columns.json")
    assert "one of the inputs" in decide(tmp_path).err
    assert not (tmp_path / "log.db").exists()


def test_line_endings_make_no_new_version(tmp_path):
    version = decide(tmp_path, "--json").json["policy"]
    (tmp_path / "claims.policy").write_bytes(POLICY.replace("\n", "\r\n").encode())
    assert (
        command("decide", tmp_path / "claims.policy", "--log", tmp_path / "log.db", "--json").json["policy"] == version
    )
