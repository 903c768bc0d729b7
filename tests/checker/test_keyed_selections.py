"""The step checker uses a keyed selection for its own site and key, and for nothing else."""

import json
from copy import deepcopy

import pytest

from policy_studio import Policy, verify
from policy_studio.checker.kernel.certificate import RunChecker, check
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.reasoner.session import Session
from tests.checker.forging import OWNERSHIP, assert_rejected, settled, step_about, with_steps
from tests.checker.payroll import COST_OF_ANN, SALARY, TEAM, payroll

TEAMS = {'["sales"]': ["Ann", "Bob", "Cat"], '["legal"]': ["Dan"]}


def keyed_certificate(run, question, members):
    """`members` gives the members by the text of the key, whatever the site."""
    whole = run.session
    session = Session.on_demand(whole.model.plan, whole.evidence, whole.now, lambda _, key: members[key])
    asked = run.parse(question)
    answer = session.answer(asked)
    return json.loads(json.dumps(session.certificate(asked, answer, session.conclude(asked, answer))))


@pytest.fixture
def run(tmp_path):
    policy, table = payroll(tmp_path)
    return policy.run(table)


@pytest.fixture
def total(run):
    return keyed_certificate(run, COST_OF_ANN, TEAMS)


def test_a_total_passes_with_the_selection_of_its_key(total):
    selection = {"kind": "employee", "site": [1, 0], "key": ["sales"], "members": ["Ann", "Bob", "Cat"]}
    assert (total["answer"], total["evidence"]["selections"]) == ("700", [selection])
    assert verify(total).valid


SPOILT = {
    "lists one twice": {"members": ["Ann", "Bob", "Cat", "Bob"]},
    "is no list": {"members": "Ann"},
    "claim records where employee records belong": {"kind": "claim", "members": []},
    "site [1, 1], which does not exist": {"site": [1, 1]},
    "site [99, 0], which does not exist": {"site": [99, 0]},
    "True is no integer": {"site": [True, 0]},
    "key does not fit its site": {"key": ["sales", "sales"]},
    "both a site and constraints": {"where": []},
}


@pytest.mark.parametrize("because", SPOILT)
def test_a_selection_of_the_wrong_form(total, because):
    total["evidence"]["selections"][0] |= SPOILT[because]
    assert_rejected(total, None, because)


def test_two_selections_for_one_key(total):
    selections = total["evidence"]["selections"]
    selections.append(selections[0] | {"members": ["Ann"]})
    assert_rejected(total, None, "a selection stands twice")


@pytest.mark.parametrize("change", [{"key": ["legal"]}, {"key": ["Sales"]}, {"site": [COST_OF_ANN, 0]}])
def test_a_selection_of_another_key_or_site_is_not_used(total, change):
    total["evidence"]["selections"][0] |= change
    assert_rejected(total, step_about(total, "team cost"), "it does not account for each record")


def test_a_member_counts_only_if_the_steps_show_that_it_meets_the_condition(run):
    padded = keyed_certificate(run, COST_OF_ANN, {'["sales"]': ["Ann", "Bob", "Cat", "Dan"]})
    assert (padded["answer"], step_about(padded, "team cost")["out"]) == ("700", ["Dan"])
    assert verify(padded).valid


def test_a_key_that_is_not_cited_does_not_pick_the_selection_of_a_blank_key(total):
    # Were Ann's team read as unknown for want of a citation, this selection would make her team cost nothing.
    total["evidence"]["selections"] = [{"kind": "employee", "site": [1, 0], "key": [{"unknown": {}}], "members": []}]
    step = step_about(total, "team cost") | {"outcome": "0", "in": [], "uses": []}
    assert_rejected(with_steps(total, [step], "0"), 1, "gives another outcome")


def test_a_key_that_is_shown_to_be_blank_picks_it(tmp_path):
    policy, table = payroll(tmp_path, "employee,team,salary\nAnn,,100\nBob,Sales,200\n")
    honest = keyed_certificate(policy.run(table), COST_OF_ANN, {'[{"unknown":{}}]': ["Ann", "Bob"]})
    assert honest["answer"] == "Unknown" and verify(honest).valid
    honest["evidence"]["selections"].clear()
    assert not verify(honest).valid


def test_a_key_cannot_be_passed_off_as_blank(total):
    total["evidence"]["selections"] = [{"kind": "employee", "site": [1, 0], "key": [{"unknown": {}}], "members": []}]
    step = step_about(total, "team cost") | {"outcome": "0", "in": [], "uses": [1]}
    forged = with_steps(total, [settled({(TEAM, "Ann"): {"unknown": {}}}), step], "0")
    assert_rejected(forged, 1, "more follows about")


def test_format_1_has_no_keyed_selection(total):
    del total["policy"]["format"]
    assert "format 1 has no keyed selections" in check(total | {"format": "1"}).problem


def test_a_selection_of_a_question_serves_that_question_alone(run):
    question = "Which employees are pregnant?"
    honest = keyed_certificate(run, question, {"[]": ["Cat"]})
    assert honest["evidence"]["selections"][0]["site"] == [question, 0] and verify(honest).valid
    assert "which is not examined" in check(honest | {"question": "Which employees are protected?"}).problem

    checker = RunChecker(honest["policy"], honest["evidence"], honest["as_of"], whole=False)
    for step in honest["steps"]:
        checker.step(step)
    checker.query(honest["conclusion"]["query"], question)
    checker.answer(honest["conclusion"], ["Cat"])
    other = deepcopy(honest["conclusion"])
    other["query"]["such_that"] = ["not", other["query"]["such_that"]]
    with pytest.raises(Rejected, match="which is not examined"):
        checker.answer(other, [])


def test_with_all_the_records_at_hand_a_member_must_exist(run, total):
    selections = [total["evidence"]["selections"][0] | {"members": ["Ann", "Zed"]}]
    with pytest.raises(Rejected, match="includes Zed"):
        RunChecker(total["policy"], run.session.encoded_evidence() | {"selections": selections}, total["as_of"])


def test_a_member_whose_record_is_left_out_leaves_the_total_open(total):
    evidence = total["evidence"]
    evidence["records"] = [record for record in evidence["records"] if record["name"] != "Cat"]
    steps = [step for step in total["steps"] if step["statement"] in ([TEAM, "Ann"], [SALARY, "Ann"])]
    steps += [step for step in total["steps"] if step["statement"] in ([TEAM, "Bob"], [SALARY, "Bob"])]
    step = step_about(total, "team cost") | {"outcome": "300", "in": ["Ann", "Bob"], "uses": [1, 2, 3, 4]}
    assert_rejected(with_steps(total, [*steps, step], "300"), 5, "does not account for each record")
    step |= {"undecided": ["Cat"]}
    assert_rejected(with_steps(total, [*steps, step], "300"), 5, "gives another outcome")


def test_in_a_loop_the_members_are_those_of_the_settled_part(tmp_path):
    (tmp_path / "parties.csv").write_text("party,listed\nA,no\nB,no\nC,yes\n")
    (tmp_path / "holdings.csv").write_text("holding,owner,company,stake\nH1,A,B,60%\nH2,B,A,60%\nH3,C,A,10%\n")
    members = {'["A"]': ["H2", "H3"], '["B"]': ["H1"], '["C"]': []}
    honest = keyed_certificate(Policy.from_text(OWNERSHIP).run(tmp_path), "Is A blocked?", members)
    assert honest["answer"] == "False" and verify(honest).valid
    honest["evidence"]["selections"] = [it for it in honest["evidence"]["selections"] if it["key"] != ["B"]]
    assert "could still be supported" in verify(honest).problems[0]
