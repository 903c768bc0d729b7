"""A key's holder cannot sign a run that skips records, miscounts its rows or names the wrong records."""

from dataclasses import replace

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.verify import verify_log
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.what_if import typed_fact, with_typed
from policy_studio.runs import record_entries
from policy_studio.runs.erasure import plan as erasure_plan
from policy_studio.runs.partition import Partition
from policy_studio.runs.recorder import RunRecorder
from tests.audit.support import (
    CLAIMS,
    FARES,
    ORDERS,
    SUPPLIER_DATA,
    SUPPLIERS,
    claims,
    fares,
    orders,
    proofs_of,
    query,
    rewrite,
    take_the_fallback,
)

UNTIDY_ROWS = "T20,1,much,no\nT2,3,4,no\n,1,2,no\nT21,1\n"  # a bad cell, a shared id, no id, and too few cells


@pytest.fixture(params=["sets", "steps"])
def decide(request, tmp_path, monkeypatch):
    """Records a run of each form over 13 tickets, of which T2 is refused, and four more rows that are refused."""
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 5)
    if request.param == "steps":
        take_the_fallback(monkeypatch)
    data, log = fares(tmp_path, 13), tmp_path / "log"
    data.write_text(data.read_text() + UNTIDY_ROWS)

    def run(leaving_out=None):
        with monkeypatch.context() as patch:
            if leaving_out:
                deciding_only(patch, lambda name, is_refused: not (is_refused or leaving_out(name)))
            record_run(Policy.from_text(FARES), log, data)
        assert proofs_of(log)[-1] == request.param
        return log

    return run


def deciding_only(patch, is_decided):
    """Make the program decide the records that `is_decided(name, is_refused)` picks, and sign a finished run."""
    left_out, cases = PolicyRun._left_out, Partition.cases

    def skipped(run, kind):
        names = run.session.model.facts.names[kind]
        return {name for name in names if not is_decided(name, name in left_out(run, kind))}

    def fewer_cases(partition, names, refused, evaluate):
        rows = {kind: enumerate(own) for kind, own in names.items()}
        skips = {
            kind: {row for row, it in own if not is_decided(it, row in refused[kind])} for kind, own in rows.items()
        }
        return cases(partition, names, skips, evaluate)

    patch.setattr(PolicyRun, "_left_out", skipped)
    patch.setattr(Partition, "cases", fewer_cases)


def set_counts(log, accepted, refused):
    def change(entry):
        entry[1]["tables"][0][2:] = [accepted + refused, accepted, refused]

    rewrite(log, "kind = 'run end'", change)


def only_problem(log):
    verdict = verify_log(log)
    assert not {check.name: check.passed for check in verdict.checks}["Proof"]
    (problem,) = verdict.problems
    return problem


def test_an_honest_run_over_untidy_rows_holds_before_and_after_erasures(decide):
    log = decide()
    assert verify_log(log).problems == ()
    for name in ("T1", "T2", "T20"):
        log_changes.erase(log, name, "Asked")
        assert verify_log(log).problems == ()
    assert not any("partial" in note for note in verify_log(log).notes)


def test_a_skipped_record_is_named_and_no_erasure_covers_it(decide, monkeypatch):
    log = decide(leaving_out="T5".__eq__)
    found = "its records call for 24 decisions, but it planned 22. It skips “cheap” for T5 and “refund” for T5."
    assert only_problem(log).endswith(found)
    monkeypatch.setattr(erasure_plan, "run_problems", lambda *_: [])
    log_changes.erase(log, "T6", "Asked")
    assert only_problem(log).endswith(found)


def test_another_run_s_erasure_does_not_cover_missing_decisions(decide):
    log_changes.erase(decide(), "T6", "Asked")
    log = decide(leaving_out="T5".__eq__)
    last = "position = (SELECT max(position) FROM leaves WHERE kind = '{}')"
    rewrite(log, last.format("run"), lambda entry: entry[1].update(planned=24))
    rewrite(log, last.format("run end"), lambda entry: entry[1].update(decisions=24))
    assert "it counts 24 decisions, which is not what the run holds" in verify_log(log).problems[0]


def test_a_skipped_record_cannot_pass_for_an_earlier_run_s(decide):
    decide()
    log = decide(leaving_out="T5".__eq__)
    ((position,),) = query(log, "SELECT max(position) FROM leaves WHERE kind = 'record' AND payload LIKE '%\"T5\"%'")
    last_run = "position = (SELECT max(position) FROM leaves WHERE kind = 'run')"
    rewrite(log, last_run, lambda entry: entry[1].update(earlier=[[position, 1]], earlier_choice="use"))
    assert "it passes records off as those of an earlier run" in verify_log(log).problems[0]


def test_a_run_that_decides_nothing_of_its_records(decide):
    assert "call for 24 decisions, but it planned 0" in only_problem(decide(leaving_out=lambda _: True))


def test_counts_of_rows_must_be_those_of_the_records(decide):
    log = decide()
    for accepted, refused, found in (
        (5000, 5, "it counts 5,000 accepted rows in tickets.csv, but holds 12."),
        (11, 5, "it counts 11 accepted rows in tickets.csv, but holds 12."),
        (12, 5000, "it counts 5,000 refused rows in tickets.csv, but holds 5."),
        (12, 0, "it counts 0 refused rows in tickets.csv, but holds 5."),
    ):
        set_counts(log, accepted, refused)
        assert only_problem(log).endswith(found)
    set_counts(log, 12, 5)
    log_changes.erase(log, "T1", "Asked")
    set_counts(log, 13, 5)
    assert "it counts 13 accepted rows" in verify_log(log).problems[0]


@pytest.mark.parametrize("about", [[["ticket", "T3"]], [], [["ticket", "T1"], ["ticket", "T3"]]])
def test_a_decision_that_names_the_wrong_record(decide, about):
    rewrite(log := decide(), "decision = 1", lambda entry: entry.__setitem__(8, about))
    assert verify_log(log).problems[0].startswith("Decision 1: ")


def test_a_run_of_questions_is_partial_and_names_its_records_rightly(tmp_path):
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 3), questions=["Is T1 cheap?"])
    verdict = verify_log(log)
    assert verdict.valid and verdict.notes[0].startswith("Run 1 is partial: it answers 1 question that")
    rewrite(log, "decision = 1", lambda entry: entry.__setitem__(8, [["ticket", "T3"]]))
    assert only_problem(log) == "Decision 1: it names other records than its question does."


def test_a_run_of_questions_cannot_pass_for_a_complete_one(tmp_path):
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 3), questions=["Is T1 cheap?"])
    rewrite(log, "kind = 'run'", lambda entry: entry[1].pop("asked"))
    rewrite(log, "decision = 1", lambda entry: entry.__setitem__(7, "cheap"))
    assert "call for 6 decisions, but it planned 1" in only_problem(log)


def test_a_refused_record_cannot_stand_in_for_a_skipped_one(tmp_path, monkeypatch):
    (data := fares(tmp_path, 2)).write_text(data.read_text() + "T3,1,much,no\n")
    with monkeypatch.context() as patch:
        deciding_only(patch, lambda name, _: name != "T2")
        record_run(Policy.from_text(FARES), tmp_path / "log", data)
    assert verify_log(tmp_path / "log").problems[0].startswith("Decision 3: no decision with its heading and records")


def test_plain_sentences_skip_nobody_whom_their_outcome_picks(tmp_path, monkeypatch):
    deciding_only(monkeypatch, lambda name, _: name != "Cobalt Cloud")
    record_run(Policy.load(SUPPLIERS), tmp_path / "log", SUPPLIER_DATA)
    assert only_problem(tmp_path / "log").endswith("It skips “approved” for Cobalt Cloud.")


def test_a_run_that_was_cut_short_must_have_planned_everything(tmp_path, monkeypatch):
    commit = RunRecorder.commit
    monkeypatch.setattr(RunRecorder, "commit", lambda self, made: commit(self, list(made)[:2]))
    record_run(Policy.load(SUPPLIERS), log := tmp_path / "log", SUPPLIER_DATA)
    assert verify_log(log).valid
    rewrite(log, "kind = 'run'", lambda entry: entry[1].update(planned=2))
    assert "call for 5 decisions, but it planned 2" in only_problem(log)


def test_a_run_of_questions_that_was_cut_short_before_its_answers_verifies(tmp_path, monkeypatch):
    monkeypatch.setattr(RunRecorder, "commit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        record_run(Policy.from_text(ORDERS), tmp_path / "log", orders(tmp_path), questions=["Is O1 excessive?"])
    assert query(tmp_path / "log", "SELECT 1 FROM leaves WHERE kind = 'selection'")
    assert verify_log(tmp_path / "log").problems == ()


@pytest.mark.parametrize(("label", "held"), [("repeats.csv", 3), ("bank holidays.csv", 2)])
def test_rows_of_relations_and_of_lists_of_days_are_counted(tmp_path, label, held):
    policy = Policy.from_text(f"{CLAIMS}A claim may or may not repeat another claim.")
    (folder := claims(tmp_path, 5)).joinpath("repeats.csv").write_text("claim,other claim\nC1,C2\nC1,C2\nC2,C3\nC4,\n")
    data = policy.load_data(folder)
    pair = typed_fact(policy, data, (next(it.holds for it in data.tables if "repeat" in it.file), ("C1", "C2")), "no")
    record_run(policy, tmp_path / "honest", data)
    record_run(policy, tmp_path / "honest", with_typed(policy, data, [pair], "Asha"))
    assert verify_log(tmp_path / "honest").problems == ()
    tables = tuple(replace(table, accepted=9) if table.file == label else table for table in data.tables)
    record_run(policy, tmp_path / "log", replace(data, tables=tables))
    assert only_problem(tmp_path / "log").endswith(f"it counts 9 accepted rows in {label}, but holds {held}.")
