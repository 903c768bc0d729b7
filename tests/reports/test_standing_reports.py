"""A report gives its case's standing answer, and its receipt proves that."""

import json

import pytest

from policy_studio.actions.export import export
from policy_studio.actions.verify_report import verify_report
from policy_studio.checker.receipts.receipt import check_receipt
from tests.audit.test_standing import CLAIMS, Office
from tests.reports.support import page_texts
from tests.support import logged_decision


@pytest.fixture
def office(tmp_path):
    """Decisions 4 to 6 supersede 1 to 3. C1's override carries over, and C2's has lapsed."""
    made = Office(tmp_path)
    made.decide("claim,amount\nC1,50\nC2,50\nC3,50")
    made.override(1, "False")
    made.override(2, "Unknown")
    made.decide("claim,amount\nC1,50\nC2,500\nC3,500", policy=made.policy(text="# Amended\n" + CLAIMS))
    return made


def exported(office, ids, name):
    path = export(office.log, ids, office.folder / name).path
    assert verify_report(path).problems == ()
    return path


def test_page_one_gives_the_standing_answer(office):
    carried, lapsed, earlier = (page_texts(exported(office, [number], "r.pdf"))[0] for number in (4, 5, 3))
    assert "STANDING ANSWER False A person gave this answer. THE POLICY'S ANSWER True" in carried
    assert "carried over from decision 1" in carried
    assert "STANDING ANSWER False" in lapsed and "needs a second look" in lapsed
    assert "STANDING ANSWER False The policy's answer in decision 6. This decision is superseded" in earlier


def test_a_batch_counts_each_case_once_and_names_the_person_in_a_column(office):
    path = exported(office, [], "all.pdf")
    first, listing, *_ = page_texts(path)
    assert "3 cases False 3 100%" in first and "Superseded by later decisions: decisions 1–3." in first
    assert "Standing answer Overridden by" in listing and "4 Is C1 payable? False Ben OVERRIDDEN" in listing
    assert "Decision 4: Is C1 payable?  Verified answer: True  Standing answer: False (a person's)" in (
        verify_report(path).lines()
    )


@pytest.mark.parametrize(
    "forge",
    [
        lambda report: report["standing"].update(answer="True"),
        lambda report: report["standing"].update(override=None),
        lambda report: report.update(superseded_by=9),
        lambda report: report.pop("standing"),
        lambda report: report["receipt"].update(case=[]),
        lambda report: report["receipt"].update(receipt="1"),
        lambda report: report["receipt"].update(signatures=[]),
    ],
)
def test_a_standing_answer_that_the_receipt_does_not_prove_is_rejected(office, forge):
    path = exported(office, [4], "r.json")
    report = json.loads(path.read_text())
    assert (report["answer"], report["standing"]["answer"], report["superseded_by"]) == ("True", "False", None)
    forge(report)
    path.write_text(json.dumps(report))
    assert not verify_report(path).valid


def test_an_override_of_another_record_or_policy_cannot_be_passed_off(office):
    other_policy = office.decide(policy=office.policy("other.policy", "# Other\n" + CLAIMS))
    borrowed = logged_decision(office.log, 4).receipt
    for number in (6, other_policy):
        logged = logged_decision(office.log, number)
        forged = logged.receipt | {"case": borrowed["case"], "signatures": borrowed["signatures"]}
        assert "not shown to be of the same case" in check_receipt(logged.certificate, forged).problems[0]
