import sqlite3
from contextlib import closing

import pypdf
import pytest

from policy_studio import Policy
from policy_studio.actions import notice
from policy_studio.actions.decide import record_run
from policy_studio.locations import resource
from tests.reports.support import logged, page_texts
from tests.support import command, logged_decision

EXPENSES = resource("samples") / "expenses"
GRANTS = """# Grants

A sponsor has a budget (money in USD), a region (text), a start date (a date) and a motto (text).
A sponsor may or may not be suspended.
A bid has a sponsor (a sponsor), an amount (money in USD, at least $0), an area (text) and a day (a date).

The ceiling of a bid is the bid's sponsor's budget.
The home of a bid is the bid's sponsor's region.
The opening of a bid is the bid's sponsor's start date.
The rival total of a bid is the total amount of all bids (the rival) where the rival's sponsor is the bid's sponsor
and the rival is not the bid.
[Size] A bid is affordable exactly when the bid's amount is at most the bid's ceiling.
[Place] A bid is local exactly when the bid's area is the bid's home.
[Time] A bid is timely exactly when the bid's day is after the bid's opening.
[Share] A bid is leading exactly when the bid's amount is more than the bid's rival total.
[Grant] A bid is granted exactly when the bid is affordable and the bid is local and the bid is timely and the bid is
leading and the bid's sponsor is not suspended.

Decide whether a bid is granted.
"""
TABLES = {
    "sponsors.csv": "sponsor,budget,region,start date,motto,suspended\nS1,8765.43,Zanzibar,2019-07-23,Xyzzy,no\n",
    "bids.csv": "bid,sponsor,amount,area,day\nB1,S1,9000,Plugh,2019-01-05\nRIVAL9,S1,4321.98,Quux,2011-11-11\n",
}
# Fields of the sponsor and of the other bid, and the values next to them.
MARKERS = ("765.4", "Zanzibar", "2019-07-2", "Xyzzy", "321.9", "Quux", "2011-11", "RIVAL9")


def text_of(path):
    (text,) = page_texts(path)
    assert not list(pypdf.PdfReader(path).attachment_list)
    return text


@pytest.fixture
def grants(tmp_path):
    return logged(tmp_path, GRANTS, TABLES)


def test_a_trial_gives_the_reasons_and_what_would_change_it(tmp_path):
    decision = Policy.load(EXPENSES / "expenses.policy").ask("Is C8 payable?", EXPENSES / "data")
    text = text_of(decision.notice(tmp_path / "n.pdf").path)
    assert "a trial, not a recorded decision" in text
    assert "C8 is not payable, because C8 is late and C8 is not waived by finance." in text
    assert "What would change it C8 would be payable if C8 were waived by finance. The facts given" in text
    text = text_of(decision.notice(tmp_path / "n.pdf", suggest_amounts=True).path)
    assert "C8 would be payable if the filing date of C8 were on or before 2026-03-02." in text


@pytest.mark.parametrize(
    ("options", "shown", "absent"),
    [
        ([], "C6 is not approved, because C6 has no approver.", ["amount of C6 were", "$0.01", "$250."]),
        (["--suggest-amounts"], "amount of C6 were lower by enough", ["$0.01", "$250."]),
        (["--show-other-records"], "C6's excess ($0.01) is not $0", ["amount of C6 were"]),
        (["--suggest-amounts", "--show-other-records"], "amount of C6 were at most $250.", []),
    ],
)
def test_the_officer_can_add_either(tmp_path, options, shown, absent):
    trial = EXPENSES / "expenses.policy", "Is C6 payable?", "--data", EXPENSES / "data"
    assert command("notice", *trial, "--out", tmp_path / "n.pdf", *options).status == 0
    text = text_of(tmp_path / "n.pdf").replace("$250.01", "")
    assert (shown in text, [words for words in absent if words in text]) == (True, [])


@pytest.mark.parametrize(
    ("outcome", "change"),
    [
        ("granted", "the amount of B1 were lower by enough"),
        ("affordable", "the amount of B1 were lower by enough"),
        ("local", "the area of B1 were different"),
        ("timely", "the day of B1 were later by enough"),
        ("leading", "the amount of B1 were lower by enough"),
    ],
)
def test_no_field_of_another_record_is_printed_or_passed_on(tmp_path, outcome, change):
    for name, content in TABLES.items():
        (tmp_path / name).write_text(content)
    decision = Policy.from_text(GRANTS).ask(f"Is B1 {outcome}?", [tmp_path / name for name in TABLES])
    offered = " ".join(suggestion.text for suggestion in decision.advice().suggestions)
    assert any(marker in offered for marker in MARKERS)
    text = text_of(decision.notice(out := tmp_path / "n.pdf", suggest_amounts=True).path)
    assert change in text
    assert [marker for marker in MARKERS if marker in text or marker.encode() in out.read_bytes()] == []


def test_a_logged_decision_needs_only_the_log(grants, tmp_path):
    for name in TABLES:
        (tmp_path / name).unlink()
    result = command("notice", grants, 1, "--out", tmp_path / "n.pdf", "--json")
    assert (result.status, result.json["record"]) == (0, "B1")
    text = text_of(tmp_path / "n.pdf")
    assert "Grants · decision 1, recorded on" in text
    assert [marker for marker in MARKERS if marker in text] == []
    assert "a notice has none" in command("verify", tmp_path / "n.pdf").out


def test_an_override_is_the_outcome(grants, tmp_path):
    command("log", "override", grants, 1, "--answer", "True", "--reason", "Hardship #set <b>", "--actor", "ben")
    result = command("notice", grants, 1, "--out", tmp_path / "n.pdf")
    text = text_of(tmp_path / "n.pdf")
    assert "as it was typed" in result.out
    assert "Is B1 granted? Yes A person made this decision" in text
    assert "Hardship #set <b>" in text
    assert "would be" not in text


def decide_again(folder, bids):
    (folder / "bids.csv").write_text(bids)
    tables = [argument for name in TABLES for argument in ("--data", folder / name)]
    assert command("decide", folder / "grants.policy", *tables, "--log", folder / "log.db").status == 0


@pytest.fixture
def overridden(tmp_path):
    """A folder whose log has decided B1 and RIVAL9 once, and in which a person has granted B1."""
    (tmp_path / "grants.policy").write_text(GRANTS)
    (tmp_path / "sponsors.csv").write_text(TABLES["sponsors.csv"])
    decide_again(tmp_path, TABLES["bids.csv"])
    assert command("log", "override", tmp_path / "log.db", 1, "--answer", "True", "--reason", "Hardship").status == 0
    return tmp_path


@pytest.mark.parametrize("number", [1, 3])
def test_an_override_that_carries_over_is_still_the_outcome(overridden, number):
    decide_again(overridden, TABLES["bids.csv"])
    assert command("notice", overridden / "log.db", number, "--out", overridden / "n.pdf").status == 0
    text = text_of(overridden / "n.pdf")
    assert "decision 3, recorded on" in text and "Is B1 granted? Yes A person made this decision" in text
    assert ("Decision 1 is superseded by decision 3." in text) == (number == 1)


def test_a_superseded_decision_gets_the_answer_that_now_stands(overridden):
    decide_again(overridden, TABLES["bids.csv"].replace("9000,Plugh,2019-01-05", "5000,Zanzibar,2020-01-05"))
    result = command("notice", overridden / "log.db", 1, "--out", overridden / "n.pdf")
    text = text_of(overridden / "n.pdf")
    assert "superseded by decision 3" in text and "Is B1 granted? Yes The main reasons" in text
    assert "superseded" in result.out and "Hardship" not in text


def test_a_persons_figure_is_told_though_the_policys_is_withheld(tmp_path):
    log = logged(tmp_path, GRANTS, TABLES, questions=["What is the ceiling of B1?"])
    command("log", "override", log, 1, "--answer", "$60", "--reason", "Agreed")
    assert command("notice", log, 1, "--out", tmp_path / "n.pdf").status == 0
    text = text_of(tmp_path / "n.pdf")
    assert "What is the ceiling of B1? $60 A person made this decision" in text and "765" not in text


def test_no_notice_comes_from_a_changed_log_or_an_erased_decision(grants, tmp_path):
    out = tmp_path / "n.pdf"
    (copy := tmp_path / "copy.db").write_bytes(grants.read_bytes())
    command("log", "erase", grants, "B1", "--reason", "Asked", "--yes")
    assert "was erased" in command("notice", grants, 1, "--out", out).err
    db = sqlite3.connect(copy)
    for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
        db.execute(f"DROP TRIGGER {trigger}")
    db.execute("UPDATE leaves SET salt = zeroblob(16) WHERE kind = 'record'")
    db.commit()
    db.close()
    assert command("notice", copy, 1, "--out", out).status == 2
    assert not out.exists()


def test_long_words_and_other_scripts_still_make_one_page(tmp_path):
    name = "Ωμέγα " * 60 + "X"
    conditions = "\n".join(f"- the thing is {'long' * 9}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    facts = " ".join(f'"{name}" is {"long" * 9}{letter}.' for letter in "abcdefghijklmnopqrstuvwxyz")
    rule = f"Something is fine if all of these are true:\n{conditions.replace('the thing', 'it')}."
    decision = Policy.from_text(f"{facts}\n{rule}").ask(f'Is "{name}" fine?')
    assert "Ωμέγα" in text_of(decision.notice(tmp_path / "n.pdf").path)


@pytest.mark.parametrize(
    ("question", "out", "message"),
    [("Which claims are payable?", "n.pdf", "one record"), ("Is C1 payable?", "n.txt", "should end in .pdf")],
)
def test_what_cannot_be_a_notice_is_refused(tmp_path, question, out, message):
    result = command(
        "notice", EXPENSES / "expenses.policy", question, "--data", EXPENSES / "data", "--out", tmp_path / out
    )
    assert (result.status, message in result.err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.fixture
def large_run(tmp_path, monkeypatch):
    """The expenses sample, in a log from which a notice reads only the records that it needs."""
    monkeypatch.setattr(notice, "MOST_READ_WHOLE", 0)
    record_run(Policy.load(EXPENSES / "expenses.policy"), log := tmp_path / "log.db", EXPENSES / "data", actor="amara")
    return log


def test_a_notice_from_a_large_run_says_which_changes_it_did_not_try(large_run, tmp_path):
    options = "--out", tmp_path / "n.pdf", "--suggest-amounts"
    result = command("notice", large_run, 3, *options)
    text = text_of(tmp_path / "n.pdf")
    assert "C2 would be payable if the amount of C2 were lower by enough" in text
    assert "records count together: the category of a claim, the claimant of a claim and the spend date" in text
    assert "spend date of C2 were" not in text
    assert "39.8" not in text
    assert "Only the records that the decision needs were read" in result.out
    command("notice", large_run, 3, *options, "--show-other-records")
    assert "the amount of C2 were at most $39.80" in text_of(tmp_path / "n.pdf")


def test_a_notice_from_a_large_run_checks_the_records_that_only_its_advice_reads(large_run, tmp_path):
    used = {record["name"] for record in logged_decision(large_run, 3).certificate["evidence"]["records"]}
    spare = min(set(notice.logged_case(large_run, 3).session.evidence.records["employee"]) - used)
    with closing(sqlite3.connect(large_run)) as db, db:
        db.execute("DROP TRIGGER leaves_no_update")
        is_spare = f"kind = 'record' AND instr(payload, '\"employee\",\"{spare}\"')"
        db.execute(f"UPDATE leaves SET salt = zeroblob(length(salt)) WHERE {is_spare}")
    assert command("notice", large_run, 3, "--out", tmp_path / "n.pdf").status != 0
    assert not (tmp_path / "n.pdf").exists()
