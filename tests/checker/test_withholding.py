"""A certificate shows of other records only what its proof reads, and a withheld cell is never taken for blank."""

import json
import random

import pytest

from policy_studio import Policy, verify
from policy_studio.checker.kernel.certificate import RunChecker, check
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.withholding import partial_record, withhold
from policy_studio.explain.explanation import explain
from policy_studio.logic.json_codec import encode_record
from tests.checker.forging import assert_rejected, settled, with_steps
from tests.checker.payroll import COST_OF_ANN, DIAGNOSIS, PAYROLL, SALARY, TEAM, payroll, record_of
from tests.properties.declared_policies import declared_case
from tests.properties.harness import generated, run_of
from tests.support import command


@pytest.fixture
def run(tmp_path):
    policy, table = payroll(tmp_path)
    return policy.run(table)


def test_the_subject_is_whole_and_the_others_show_what_the_total_reads(run):
    certificate = run.ask(COST_OF_ANN).certificate()
    assert verify(certificate).valid
    assert [record["name"] for record in certificate["evidence"]["records"]] == ["Ann", "Bob", "Cat"]
    assert record_of(certificate, "Ann") == encode_record(run.session.evidence.records["employee"]["Ann"])
    # Bob has a diagnosis and Cat has none, and the certificate does not tell them apart.
    assert record_of(certificate, "Bob")["disclosed"] == record_of(certificate, "Cat")["disclosed"] == [SALARY, TEAM]
    assert "BULIMIA" not in json.dumps(certificate)


def test_the_file_of_ask_withholds(tmp_path):
    _, table = payroll(tmp_path)
    (policy := tmp_path / "pay.policy").write_text(PAYROLL)
    command("ask", policy, COST_OF_ANN, "--data", table, "--certificate", out := tmp_path / "proof.json")
    assert "ASTHMA" in out.read_text() and "BULIMIA" not in out.read_text()
    verified = command("verify", out)
    assert verified.status == 0 and "Of 2 records, only the cells that a proof reads are shown" in verified.out


def test_a_word_that_plain_sentences_never_use_is_withheld(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Bob is big. Bob is diabetic. Bob likes Ann. Ann is small.")
    policy = Policy.from_text("If someone is big and they like Ann then Ann is happy.")
    certificate = policy.ask("Is Ann happy?", facts).certificate()
    assert certificate["answer"] == "True" and verify(certificate).valid
    assert "diabetic" not in json.dumps(certificate)


def test_a_record_and_a_selection_that_nothing_needs_are_dropped(run):
    needed, total = run.ask("Is Cat protected?").certificate(), run.ask(COST_OF_ANN).certificate()
    padded = needed["evidence"] | {"selections": total["evidence"]["selections"]}
    padded["records"] = [*padded["records"], record_of(total, "Bob")]
    assert withhold(needed | {"evidence": padded}, [("employee", "Cat")]) == needed


def test_a_withheld_cell_passed_off_as_blank(run):
    honest = run.ask("What is the salary of Bob?").certificate()
    honest["evidence"]["records"] = [partial_record(record_of(honest, "Bob"), [TEAM])]
    forged = with_steps(honest, [settled({(SALARY, "Bob"): {"unknown": {}}})], "Unknown")
    assert_rejected(forged, 1, "“the salary of an employee” (Bob), which is withheld")


def test_a_withheld_fact_cannot_hide_a_conflict(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Bob is big. Bob is not red.")
    policy = Policy.from_text("If someone is big then they are red.")
    assert policy.ask("Is Bob red?", facts).answer == "Conflict"
    facts.write_text("Bob is big.")
    forged = policy.ask("Is Bob red?", facts).certificate()
    bob = record_of(forged, "Bob")
    forged["evidence"]["records"] = [partial_record(bob, [bob["facts"][0]["statement"][0]])]
    assert_rejected(forged, 2, "which is withheld")


def test_a_record_that_states_what_it_withholds(run):
    forged = run.ask(COST_OF_ANN).certificate()
    record_of(forged, "Bob")["facts"].append({"statement": [DIAGNOSIS, "Bob"], "outcome": None})
    assert_rejected(forged, None, "speaks of a cell that it withholds")


def test_a_selection_is_still_checked_against_the_cells_that_are_shown(run):
    forged = run.ask(COST_OF_ANN).certificate()
    forged["evidence"]["selections"][0]["members"].remove("Bob")
    assert_rejected(forged, None, "a selection leaves out Bob")


def test_nothing_is_withheld_in_format_1_or_where_the_evidence_is_said_to_be_whole(run):
    certificate = run.ask(COST_OF_ANN).certificate()
    with pytest.raises(Rejected, match="the record Bob is not whole"):
        RunChecker(certificate["policy"], certificate["evidence"], certificate["as_of"], whole=True)
    del certificate["policy"]["format"]
    assert "in format 1 no record can withhold" in check(certificate | {"format": "1"}).problem


def test_a_certificate_that_does_not_pass_is_not_cut_down(run):
    with pytest.raises(Rejected, match="not 1"):
        withhold(run.ask(COST_OF_ANN).certificate() | {"answer": "1"}, [])


def test_withholding_all_that_it_can_changes_no_reason_and_no_step():
    withheld = 0
    for seed, case, policy in generated(declared_case, 8):
        run = run_of(policy, case)
        for text in random.Random(seed).sample(list(case.questions), 4):
            question, session = run.parse(text), run.session
            answer = session.answer(question)
            whole = session.certificate(question, answer, session.conclude(question, answer))
            least = withhold(whole, [])
            before, after = (explain(policy.plan, question, certificate) for certificate in (whole, least))
            assert (before.reasons, before.steps) == (after.reasons, after.steps), (seed, text)
            assert set(after.premises) <= set(before.premises), (seed, text)
            withheld += json.dumps(whole).count('"statement"') - json.dumps(least).count('"statement"')
    assert withheld > 50
