"""A run of format 1 is still exported, searched, overridden and erased from, whichever form its proofs have."""

import pytest

from policy_studio import InputError, Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import latest_checkpoint, logged_decisions
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.database import DamagedLog
from policy_studio.runs.verify.replay import replay
from tests.audit.support import rewrite
from tests.audit.test_erasure import POLICY, all_hold, people
from tests.formats import format1
from tests.formats.format1 import BY_RECORD, FARES, PEOPLE, SAMPLES, TRACES, copy_of, everything_in
from tests.support import command


def listed_ids(log, *options):
    return [row["id"] for row in command("log", "list", log, *options, "--json").json["decisions"]]


@pytest.mark.parametrize(
    ("name", "ids"), [(TRACES, [1, 2, 41, 42, 44, 46]), (BY_RECORD, [1, 2, 61, 62, 65, 67])], ids=["traces", "steps"]
)
def test_a_report_holds_the_records_that_it_uses_and_no_others(tmp_path, name, ids):
    decisions = {item.row.id: item.certificate["evidence"] for item in all_hold(copy_of(name, tmp_path))}
    shown = [[record["name"] for record in decisions[number]["records"]] for number in ids]
    assert shown == [["C1"], ["C1", "bank holiday"], [], ["C4"], ["C4"], []]


@pytest.mark.parametrize("name", [FARES, BY_RECORD, PEOPLE])
def test_a_forged_answer_is_neither_shown_nor_exported(tmp_path, name):
    rewrite(log := copy_of(name, tmp_path), "decision = 7", format1.change(5, to="Conflict"))
    assert "not Conflict" in show_decision(log, 7).problems[0]
    assert command("export", log, 7, "--out", tmp_path / "report.json").status == 2


def test_it_is_searched_by_rule_and_by_evidence(tmp_path):
    fares, traces, steps = (copy_of(name, tmp_path) for name in (FARES, TRACES, BY_RECORD))
    assert listed_ids(fares, "--evidence", "t1") == [1, 2, 28]
    assert listed_ids(fares, "--rule", "Premium") == [9, 10, 19, 20]
    assert listed_ids(traces, "--evidence", "C4") == [7, 8, 42, 44]
    assert listed_ids(traces, "--evidence", "bank holiday") == list(range(2, 41, 2))
    assert listed_ids(steps, "--evidence", "C4") == [10, 11, 12, 62, 65]
    assert listed_ids(steps, "--rule", 9) == list(range(2, 61, 3))


def test_a_yes_or_no_and_a_value_are_overridden(tmp_path):
    log = copy_of(FARES, tmp_path)
    with pytest.raises(InputError, match="takes True, False or Unknown"):
        change.override(log, 7, "3", "Seen")
    for number, given, standing in ((7, "no", "False"), (8, "3", "3")):
        assert [it.answer for it in change.override(log, number, given, "Seen").overrides] == [standing]
        assert show_decision(log, number).problems == ()
    assert verify_log(log).problems == ()


def test_an_erasure_takes_the_record_and_its_workings_and_no_more(tmp_path):
    log = copy_of(FARES, tmp_path)
    assert change.erase(log, "Zorblax", "Asked").decisions == (25, 26, 27)
    assert "Zorblax" not in everything_in(log)
    assert "987654" not in everything_in(log)
    assert len(all_hold(log)) == 25


@pytest.mark.parametrize(
    ("name", "of_claim", "of_region", "of_days"),
    [
        (TRACES, (7, 8, 42), (46,), (2, 4, 6, *range(10, 41, 2))),
        (BY_RECORD, (10, 11, 12, 62), (67,), (2, 5, 8, *range(14, 61, 3))),
    ],
    ids=["traces", "steps"],
)
def test_an_erasure_takes_the_decisions_that_name_or_read_the_record(tmp_path, name, of_claim, of_region, of_days):
    log = copy_of(name, tmp_path)
    assert change.erase(log, "C4", "Asked", kind="claim").decisions == of_claim
    assert change.erase(log, "North", "Asked").decisions == of_region
    assert change.erase(log, "bank holiday", "Asked").decisions == of_days
    again = replay(log)
    assert (again.replayed, again.mismatches) == (len(all_hold(log)), [])


@pytest.mark.parametrize(("kind", "record"), [("claim", "C2"), ("employee", "E1")])
def test_exactly_the_decisions_whose_steps_use_the_record_go(tmp_path, kind, record):
    log = copy_of(SAMPLES, tmp_path)
    before, kept = list(logged_decisions(log, range(1, 40))), latest_checkpoint(log)

    def needs_it(evidence):
        members = [(it["kind"], name) for it in evidence["selections"] for name in it["members"]]
        return (kind, record) in [*members, *((it["kind"], it["name"]) for it in evidence["records"])]

    erasure = change.erase(log, record, "Asked", kind=kind)
    spared = [item for item in before if not needs_it(item.certificate["evidence"])]
    assert list(erasure.decisions) == [item.row.id for item in before if item not in spared] != []
    after = logged_decisions(log, [item.row.id for item in spared])
    assert [item.certificate for item in after] == [item.certificate for item in spared]
    assert all(verify(item.certificate) for item in spared)
    assert verify_log(log, kept).problems == ()


def test_one_erasure_reaches_runs_of_both_formats(tmp_path):
    log = copy_of(PEOPLE, tmp_path)
    rows = "Zanzibar,Zanzibar,zq-passport,7654321,", "Yves,y,y,1,Zanzibar"
    record_run(Policy.from_text(POLICY), log, people(tmp_path / "data", *rows))
    erasure = change.erase(log, "Zanzibar", "Asked", also=["person"])
    assert (erasure.also, erasure.survivals) == ((("person", "Yves"),), ())
    assert [word for word in ("Zanzibar", "zq-passport", "765432", "Yves") if word in everything_in(log)] == []
    assert len(all_hold(log)) == 2 * 48


def test_erasing_what_a_forged_selection_leaves_out_is_refused(tmp_path):
    log = copy_of(PEOPLE, tmp_path)
    rewrite(log, "kind = 'record' AND payload LIKE '%\"alert\",\"A1\"%'", format1.change(5, to=["pass4"]))
    with pytest.raises(DamagedLog, match="Nothing was erased"):
        change.erase(log, "A1", "To hide it")
