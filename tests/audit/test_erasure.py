import shutil

import click
import pytest

from policy_studio import Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import latest_checkpoint, list_decisions, logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.model import LogError
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.cli.log import writing
from policy_studio.evidence.model import Data, DataProblem
from policy_studio.runs import collation
from policy_studio.runs.verify.replay import replay
from tests.audit.support import (
    EXPENSE_DATA,
    EXPENSES,
    SUPPLIER_DATA,
    SUPPLIERS,
    meddle,
    ownership_chain,
    query,
    rewrite,
)
from tests.support import command, logged_decision

POLICY = """\
A person has a nickname (text), a passport (text), a salary (a whole number) and a mentor (a person, optional).
An alert has a number (text).
A person is flagged if there is an alert where the alert's number is the person's passport.
Otherwise a person is not flagged.
A person is mentored exactly when the person has a mentor.
The bonus of a person is the person's salary plus 1.
Decide whether a person is flagged.
Decide whether a person is mentored.
Decide the bonus of a person.
"""
MARKERS = ["Zanzibar", "zq-passport", "7654321", "7654322", "unreadable-wxyz", "second-row", "override-remark"]


def people(folder, *rows):
    folder.mkdir()
    crowd = [f"P{n},nick{n},pass{n},{n}," for n in range(16)]
    (folder / "people.csv").write_text(
        "\n".join(["person,nickname,passport,salary,mentor", *crowd[:8], *rows, *crowd[8:]])
    )
    (folder / "alerts.csv").write_text("alert,number\nA1,pass3\n")
    return folder


def everything_in(log):
    return log.read_text(errors="replace")


def all_hold(log, kept=None):
    decisions = list(logged_decisions(log, checkpoint=kept))
    for item in decisions:
        assert verify(item.certificate).problems == ()
        assert check_receipt(item.certificate, item.receipt, kept).problems == ()
    assert verify_log(log, kept).problems == ()
    return decisions


def test_no_marker_is_left_in_any_run(tmp_path):
    log, policy = tmp_path / "logs" / "people.log", Policy.from_text(POLICY)
    log.parent.mkdir()
    rows = {
        "whole": [f"Zanzibar,{'long ' * 2000}Zanzibar,zq-passport,7654321,"],
        "bad cell": ["Zanzibar,x,zq-passport,unreadable-wxyz,"],
        "twice": ["Zanzibar,x,zq-passport,1,", "Zanzibar,second-row,zq-passport,2,"],
    }
    for name, lines in rows.items():
        record_run(policy, log, people(tmp_path / name, *lines))
    record_run(policy, log, tmp_path / "whole", questions=["Is Zanzibar flagged?", "Is P1 flagged?"])
    its = [row.id for row in list_decisions(log).rows if "Zanzibar" in row.question]
    change.override(log, its[0], "True", "override-remark")
    earlier, kept = logged_decision(log, its[0]), latest_checkpoint(log)
    assert [marker for marker in MARKERS if marker not in everything_in(log)] == []

    erasure = change.erase(log, "Zanzibar", "Request 7")

    assert [marker for marker in MARKERS if marker in everything_in(log)] == []
    assert list(log.parent.iterdir()) == [log]
    assert (list(erasure.decisions), erasure.survivals) == (its, ())
    assert [row.id for row in list_decisions(log).rows if row.erased] == its
    verdict = verify_log(log, kept)
    assert verdict.problems == ()
    assert (verdict.decisions, verdict.erased_decisions) == (3 * 48 + 1, len(its))
    assert verdict.erased_entries == sum(erasure.entries.values())
    assert check_receipt(earlier.certificate, earlier.receipt, kept).anchored
    assert (replay(log).replayed, replay(log).mismatches) == (verdict.decisions, [])
    with pytest.raises(LogError, match="was erased"):
        logged_decision(log, its[0])


@pytest.mark.parametrize("record", ["C2", "E1", "E2"])
def test_exactly_the_decisions_that_need_the_record_go(tmp_path, record):
    log = tmp_path / "log"
    record_run(Policy.load(EXPENSES), log, EXPENSE_DATA)
    before, kept = list(logged_decisions(log)), latest_checkpoint(log)

    def needs_it(evidence):
        members = [name for selection in evidence["selections"] for name in selection["members"]]
        return record in [*members, *(item["name"] for item in evidence["records"])]

    change.erase(log, record, "Asked")
    spared = [item.certificate for item in before if not needs_it(item.certificate["evidence"])]
    assert 0 < len(spared) < len(before)
    assert [item.certificate for item in all_hold(log, kept)] == spared
    again = replay(log)
    assert (again.mismatches, again.replayed + len(again.skipped)) == ([], len(spared))


def test_erasing_a_link_takes_the_chain_below_it(tmp_path):
    folder, log = ownership_chain(tmp_path, 12), tmp_path / "log"
    record_run(Policy.load(folder / "chain.policy"), log, folder / "data")
    erasure = change.erase(log, "C8", "Asked")
    assert erasure.decisions == (8, 9, 10, 11, 12)
    assert erasure.survivals == ("Its name stays in other records that mention it: C9.",)
    assert len(all_hold(log)) == 7
    assert change.erase(log, "C7", "Asked too").decisions == (7,)
    assert len(all_hold(log)) == 6


def test_it_first_lists_where_the_name_stays(tmp_path):
    log, facts = tmp_path / "log", tmp_path / "Bob.txt"
    facts.write_text("Bob is zorblish. Ann likes Bob. Cy is round.")
    record_run(Policy.from_text("Cy is red.\nBob is blue."), log, facts, questions=["Is Bob zorblish?", "Is Cy red?"])
    change.override(log, 2, "False", "Bob said so")
    before = log.read_bytes()
    trial = command("log", "erase", log, "Bob", "--reason", "Bob asked", "--dry-run")
    assert log.read_bytes() == before
    done = command("log", "erase", log, "Bob", "--reason", "Bob asked", "--yes")
    assert trial.out.splitlines()[:-1] == done.out.splitlines()[:-1]
    for place in ("mention it: Ann.", "stays: line 2.", "name of a file", "another decision", "reason that you give"):
        assert place in done.out
    assert "zorblish" not in everything_in(log)
    assert len(all_hold(log)) == 1


def test_a_name_that_only_a_question_holds(log):
    record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA, questions=["Is Quixote approved?"])
    assert change.erase(log, "Quixote", "Asked").decisions == (7,)
    assert "Quixote" not in everything_in(log)
    assert len(all_hold(log)) == 5


def test_a_name_that_only_a_message_holds(log):
    refusal = DataProblem("error", "Quixote has too many cells.", "people.csv", 4, records=(("thing", "Quixote"),))
    record_run(Policy.from_text("Bob is blue."), log, Data(problems=(refusal,)), questions=["Is Bob blue?"])
    assert change.erase(log, "Quixote", "Asked").entries == {"message": 1}
    assert "Quixote" not in log.read_text(errors="replace")
    assert len(all_hold(log)) == 6


def test_a_name_of_two_kinds_needs_its_kind(tmp_path):
    log = tmp_path / "log"
    record_run(Policy.from_text(POLICY), log, people(tmp_path / "data", "A1,x,y,1,"))
    result = command("log", "erase", log, "A1", "--reason", "Asked")
    assert result.status == 2 and "alert and person" in result.err
    assert (
        command("log", "erase", log, "A1", "--reason", "Asked", "--kind", "person", "--yes", "--json").json["kind"]
        == "person"
    )
    assert query(log, 'SELECT count(*) FROM leaves WHERE payload LIKE \'["record","%","A1"%\'') == [(1,)]


def test_an_unknown_name_erases_nothing(log):
    head = latest_checkpoint(log)
    with pytest.raises(LogError, match="Did you mean “Alder Print”"):
        change.erase(log, "alder print", "Asked")
    assert latest_checkpoint(log) == head


def test_putting_an_erased_entry_back_is_tampering(log, tmp_path):
    backup = shutil.copyfile(log, tmp_path / "backup")
    change.erase(log, "Alder Print", "Asked")
    (row,) = query(backup, "SELECT salt, payload, hash FROM leaves WHERE decision = 1")
    meddle(log, ("UPDATE leaves SET salt = ?, payload = ?, hash = ? WHERE decision = 1", row))
    assert "no longer blank" in verify_log(log).problems[0]


def test_a_run_in_progress_does_not_write_an_erased_record_back(tmp_path, monkeypatch):
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 1)
    log = tmp_path / "log"

    def meanwhile(number, _):
        change.erase(log, "Ferrum Metals", "Asked", actor="Dee")

    with pytest.raises(LogError, match="Dee has just erased"):
        record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA, on_decision=meanwhile)
    assert "Ferrum" not in everything_in(log)
    assert len(all_hold(log)) == 1


def test_a_later_run_stores_an_erased_record_afresh(log):
    assert record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA).decisions == 5
    assert len(all_hold(log)) == 10


EXPENSE_POLICY = """\
An employee has a grade (a whole number) and a manager (an employee, optional).
A claim has a claimant (an employee), an amount (a whole number) and a vendor (text).
A claim may or may not be urgent.
An alert has a subject (text).
The spending of a claim is the total amount of all claims (the other) where the other's vendor is the claim's vendor.
A claim is watched if there is an alert where the alert's subject is the claim's vendor.
Otherwise a claim is not watched.
[Grade] A claim is fast exactly when the claim's claimant's grade is more than 2.
Despite [Grade], a claim is fast if the claim is urgent.
Decide the spending of a claim.
Decide whether a claim is watched.
Decide whether a claim is fast.
"""


@pytest.fixture
def claims_log(tmp_path):
    """Each claim has three decisions: its spending, whether it is watched, and whether it is fast."""
    (data := tmp_path / "data").mkdir()
    (data / "employees.csv").write_text("employee,grade,manager\nAda,3,\nBo,1,Ada\n")
    rows = ["C1,Ada,10,Acme,no", "C2,Ada,20,Acme,yes", "C3,Bo,30,Solitaire,no", "C4,Bo,40,Acme,no"]
    (data / "claims.csv").write_text("\n".join(["claim,claimant,amount,vendor,urgent", *rows]))
    (data / "alerts.csv").write_text("alert,subject\nA1,acme\nA2,Elsewhere\nA3,ACME\n")
    record_run(Policy.from_text(EXPENSE_POLICY), tmp_path / "log", data)
    return tmp_path / "log"


def test_a_member_takes_its_groups_totals_and_no_other_decision(claims_log):
    assert change.erase(claims_log, "C2", "Asked").decisions == (1, 4, 5, 6, 10)
    assert len(all_hold(claims_log)) == 7


def test_a_key_that_only_the_record_held_goes_with_it(claims_log):
    assert "solitaire" in everything_in(claims_log)
    assert change.erase(claims_log, "C3", "Asked").decisions == (7, 8, 9)
    assert "solitaire" not in everything_in(claims_log).lower()
    assert len(all_hold(claims_log)) == 9


def test_a_decision_stays_if_a_rule_settles_it_without_the_record(claims_log):
    assert change.erase(claims_log, "Ada", "Asked").decisions == (3,)
    (urgent,) = [item.certificate for item in all_hold(claims_log) if item.row.id == 6]
    assert (urgent["answer"], [record["name"] for record in urgent["evidence"]["records"]]) == ("True", ["C2"])


SORTED_BY_QUEUE = """\
An employee has a grade (a whole number).
A claim has a claimant (an employee) and an amount (a whole number).
A claim may or may not be urgent.
[Usual] The queue of a claim is the claim's claimant's grade.
Despite [Usual], the queue of a claim is 0 if the claim is urgent.
The backlog of a claim is the total amount of all claims (the other) where the other's queue is the claim's queue.
Decide the backlog of a claim.
"""


@pytest.fixture
def queues_log(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "employees.csv").write_text("employee,grade\nAda,3\nBo,3\n")
    (data / "claims.csv").write_text(
        "claim,claimant,amount,urgent\nC1,Ada,1,yes\nC2,Ada,2,no\nC3,Bo,4,no\nC4,Ada,8,yes\n"
    )
    record_run(Policy.from_text(SORTED_BY_QUEUE), tmp_path / "log", data)
    return tmp_path / "log"


def test_a_total_stays_if_its_key_and_its_members_can_be_proved_without_the_record(queues_log):
    assert change.erase(queues_log, "Ada", "Asked").decisions == (2, 3)
    assert [item.certificate["answer"] for item in all_hold(queues_log)] == ["9", "9"]


def test_no_selection_stays_whose_members_would_tell_the_records_cells(queues_log):
    """That C2 is listed under Bo's grade would show that Ada had it too."""
    change.erase(queues_log, "Ada", "Asked")
    left = query(queues_log, "SELECT payload ->> '$[4]' FROM leaves WHERE kind = 'selection' AND payload IS NOT NULL")
    assert left == [('["C1","C4"]',)]


def test_a_selection_that_is_kept_by_a_proof_is_still_confirmed(queues_log):
    change.erase(queues_log, "Ada", "Asked")
    rewrite(queues_log, "kind = 'selection' AND payload IS NOT NULL", lambda entry: entry[-1].remove("C4"))
    for number in (1, 4):
        rewrite(queues_log, f"decision = {number}", lambda entry: entry.__setitem__(5, "1"))
    assert "does not list the records that the rules select" in verify_log(queues_log).problems[0]


def test_another_witness_takes_the_place_of_an_erased_one(claims_log):
    assert change.erase(claims_log, "A1", "Asked").decisions == ()
    assert len(all_hold(claims_log)) == 12
    assert [record["name"] for record in logged_decision(claims_log, 2).certificate["evidence"]["records"]].count("A3")
    assert '"A1"' not in everything_in(claims_log)
    assert change.erase(claims_log, "A3", "Asked").decisions == (2, 5, 11)
    assert len(all_hold(claims_log)) == 9


def test_a_large_group_leaves_no_part_that_lists_the_record(tmp_path):
    policy = Policy.from_text(
        "A payment has an amount (a whole number) and a slot (a whole number).\n"
        "The load of a payment is the total amount of all payments (the other) where the other's slot is at most "
        "the payment's slot and the other's slot is more than the payment's slot minus 90.\n"
        "Decide the load of a payment."
    )
    rows = "".join(f"P{n},1,{n}\n" for n in range(1, 301))
    (data := tmp_path / "payments.csv").write_text(f"payment,amount,slot\n{rows}")
    record_run(policy, log := tmp_path / "log", data)
    erasure = change.erase(log, "P100", "Asked")
    assert erasure.decisions == tuple(range(100, 190))
    assert erasure.entries["part"] > 0
    assert "P100" not in everything_in(log)
    assert verify_log(log).problems == ()
    (selection,) = logged_decision(log, 190).certificate["evidence"]["selections"]
    assert selection["members"] == [f"P{n}" for n in range(101, 191)]


def test_the_records_that_name_it_are_listed_and_erased_by_kind(claims_log):
    erase = "log", "erase", claims_log, "Ada", "--reason", "Asked"
    trial = command(*erase, "--dry-run")
    assert "“Ada” is named by 2 claims (C1 and C2). To erase those too, give --also claim." in trial.out
    assert "“Ada” is named by 1 employee (Bo). To erase those too, give --also employee." in trial.out
    assert "Did you mean “claim”" in command(*erase, "--also", "claims", "--yes").err
    done = command(*erase, "--also", "claim", "--yes", "--json").json
    assert done["also_erased"] == [{"kind": "claim", "record": "C1"}, {"kind": "claim", "record": "C2"}]
    assert (done["named_by"], done["ids"]) == ([{"kind": "employee", "record": "Bo"}], [1, 2, 3, 4, 5, 6, 10])
    assert len(all_hold(claims_log)) == 5


def test_at_a_terminal_each_kind_that_names_it_is_offered(claims_log, monkeypatch):
    answers = {"2 claims": True, "1 employee": False}
    offered = []
    monkeypatch.setattr(writing, "_is_at_terminal", lambda: True)
    monkeypatch.setattr(writing, "print_lines", lambda lines, err: offered.extend(lines))
    monkeypatch.setattr(
        click, "confirm", lambda *_, **__: next((answers[it] for it in answers if it in offered[-1]), True)
    )
    done = command("log", "erase", claims_log, "Ada", "--reason", "Asked", "--json").json
    assert [other["record"] for other in done["also_erased"]] == ["C1", "C2"]
    assert "Erasing the employee “Ada”, with 2 claims (C1 and C2), destroys:" in offered


def test_what_was_recorded_while_the_user_was_asked_is_erased_too(claims_log):
    def meanwhile(_):
        record_run(Policy.from_text(EXPENSE_POLICY), claims_log, claims_log.parent / "data", actor="Dee")

    assert change.erase(claims_log, "C3", "Asked", confirm=meanwhile).decisions == (7, 8, 9, 19, 20, 21)
    assert len(all_hold(claims_log)) == 18


def test_a_forged_total_does_not_pass_once_the_record_that_it_left_out_is_erased(claims_log):
    rewrite(claims_log, "kind = 'selection' AND payload LIKE '%\"C4\"%'", lambda entry: entry[-1].remove("C4"))
    for number in (1, 4, 10):
        rewrite(claims_log, f"decision = {number}", lambda entry: entry.__setitem__(5, "30"))
    assert command("log", "resume", claims_log).status == 0
    with pytest.raises(LogError, match="Nothing was erased, since that could hide this"):
        change.erase(claims_log, "C4", "To hide it")
    assert not verify_log(claims_log).valid


@pytest.mark.parametrize("answer", ["False", "Unknown"])
def test_an_answer_that_the_set_checker_can_no_longer_confirm_cannot_be_forged(claims_log, answer):
    change.erase(claims_log, "Ada", "Asked")
    rewrite(claims_log, "decision = 6", lambda entry: entry.__setitem__(5, answer))
    assert verify_log(claims_log).problems[0].startswith("Decision 6: ")
