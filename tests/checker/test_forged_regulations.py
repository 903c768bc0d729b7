"""Forged certificates for ranges of dates, different values, text, recurring days and `is given`."""

from copy import deepcopy

import pytest

from policy_studio import Policy, verify
from policy_studio.checker.kernel.certificate import check
from tests.checker.forging import assert_rejected, certificate, passed_off, step_about, with_steps
from tests.checker.test_forged_declared import tables

STAYS = """
A guest has a note (text) and a tag list (a list of text).
A stay has a visitor (a guest), a first day (a date), a last day (a date), a town (text) and a stamp (a date and time).
An open day is any day except a feast. Every 3 March is a feast.
A guest is away on a date exactly when there is a stay where
the stay's visitor is the guest and the date is between the stay's first day and the stay's last day.
The count of a guest is the number of dates between 2026-03-01 and 2026-03-06 where
the guest is away on the date and the date is an open day.
The spread of a guest is the number of different values of (the stay's town) among all stays
where the stay's visitor is the guest.
A guest is seen exactly when there is a date between 2026-03-01 and 2026-03-06 where the guest is away on the date.
A stay is long exactly when there is a date between the stay's first day and the stay's last day
where the date is a Sunday.
A guest is silent exactly when the guest's note is not given.
A stay is quiet exactly when the stay's visitor's note is not given.
A guest is northern exactly when the guest's note starts with "north".
A guest is tagged exactly when the guest's tag list includes "vip".
A stay is late exactly when the time of day of the stay's stamp is after 21:00.
"""


@pytest.fixture
def data(tmp_path):
    return tables(
        tmp_path,
        guests="guest,note,tag list / Ann,Far north,vips; old / Bo,,vip",
        stays="stay,visitor,first day,last day,town,stamp"
        " / S1,Ann,2026-03-02,2026-03-04,Oak,2026-03-02T20:30-05:00"
        " / S2,Ann,2026-03-04,2026-03-05,OAK,2026-03-04T09:00Z"
        " / S3,Bo,2026-03-09,,,2026-03-09T09:00Z",
    )


@pytest.mark.parametrize(
    ("question", "answer", "claimed"),
    [
        ("What is the count of Ann?", "3", "4"),  # 4 March is in two stays, and 3 March is a feast.
        ("What is the spread of Ann?", "1", "2"),
        ("What is the spread of Bo?", "1", "0"),
    ],
)
def test_another_figure_for_a_total(data, question, answer, claimed):
    forged = certificate(STAYS, question, data)
    assert forged["answer"] == answer
    total = step_about(forged, question.split()[3], "total")
    total["outcome"] = claimed
    assert_rejected(forged | {"answer": claimed}, total, "gives another outcome")


def test_a_day_that_is_not_cited_is_undecided_and_not_out(data):
    forged = certificate(STAYS, "What is the count of Ann?", data)
    total = step_about(forged, "count", "total")
    total["uses"] = [it for it in total["uses"] if "2026-03-05" not in forged["steps"][it - 1].get("statement", ())]
    total["outcome"] = "2"
    assert_rejected(forged | {"answer": "2"}, total, "gives another outcome")


def test_a_range_with_one_day_left_out_does_not_fail(data):
    forged = certificate(STAYS, "Is Bo seen?", data)
    last = forged["steps"][-1]
    assert forged["answer"] == "False"
    last["uses"].pop()
    assert_rejected(forged, last, "does not apply")


@pytest.mark.parametrize("outcome", [True, False])
def test_a_range_with_an_unknown_end_decides_nothing(data, outcome):
    honest = certificate(STAYS, "Is S3 long?", data)
    assert honest["answer"] == "Unknown"
    assert_rejected(forged := by_its_rule(honest, "a stay is long", "S3", outcome), forged["steps"][-1], "the rule at")


def by_its_rule(honest, predicate, name, outcome):
    """The honest facts, and then a step by the half of `exactly when` that gives this outcome."""
    rule = next(it for it in honest["policy"]["rules"] if it["about"][0] == predicate and it["outcome"] is outcome)
    facts = [step for step in honest["steps"] if step["kind"] == "input"]
    step = {"kind": "rule", "rule": rule["rule"], "statement": [predicate, name], "outcome": outcome}
    return with_steps(honest, [*facts, step | {"uses": list(range(1, len(facts) + 1))}], str(outcome))


@pytest.mark.parametrize(
    ("name", "kind", "word", "answer"),
    [
        ("Ann", "guest", "northern", False),
        ("Ann", "guest", "tagged", False),
        ("Bo", "guest", "tagged", True),
        ("S1", "stay", "late", False),  # In UTC it is past 21:00.
        ("Ann", "guest", "silent", False),
        ("Bo", "guest", "silent", True),
    ],
)
def test_the_opposite_of_a_test(data, name, kind, word, answer):
    honest = certificate(STAYS, f"Is {name} {word}?", data)
    assert verify(by_its_rule(honest, f"a {kind} is {word}", name, answer)).valid
    forged = by_its_rule(honest, f"a {kind} is {word}", name, not answer)
    assert_rejected(forged, forged["steps"][-1], "the rule at")


@pytest.mark.parametrize("hiding", ["withheld", "left out", "unreadable", "doubtful"])
def test_a_cell_that_is_hidden_is_not_blank(data, hiding):
    forged = by_its_rule(certificate(STAYS, "Is S1 quiet?", data), "a stay is quiet", "S1", True)
    records = forged["evidence"]["records"]
    ann = next(record for record in records if record["name"] == "Ann")
    ann["facts"] = []
    assert verify(forged).valid  # Only a receipt can show that the record has been changed.
    if hiding == "left out":
        records.remove(ann)
    else:
        ann |= {"withheld": {"disclosed": []}, "unreadable": {"unreadable": ["the note of a guest"]}}.get(
            hiding, {"doubtful": True}
        )
    assert not verify(forged).valid


def test_not_given_is_a_premise_and_discloses_only_that_cell(data):
    decision = Policy.from_text(STAYS).ask("Is S3 quiet?", data)
    assert "The note of Bo is not given." in decision.explanation().premises
    (bo,) = (record for record in decision.certificate()["evidence"]["records"] if record["name"] == "Bo")
    assert (bo["disclosed"], bo["facts"]) == (["the note of a guest"], [])


def test_a_proof_under_other_recurring_days(data):
    honest = certificate(STAYS, "What is the count of Ann?", data)
    assert not verify(passed_off(honest, STAYS.replace("Every 3 March", "Every Monday 3 March"))).valid


def test_days_cannot_be_added_to_a_recurring_list(data):
    forged = certificate(STAYS, "What is the count of Ann?", data)
    forged["evidence"]["given"].append("list of days")
    fact = {"statement": ["feast", "2026-03-04"], "outcome": True}
    forged["evidence"]["records"].append({"kind": "list of days", "name": "feast", "facts": [fact]})
    assert_rejected(forged, None, "takes no dates")


def test_a_date_without_a_range_is_malformed(data):
    forged = deepcopy(certificate(STAYS, "Is Bo seen?", data))
    rule = next(it for it in forged["policy"]["rules"] if it["about"][0] == "a guest is seen")
    _, _, (_, _, _, rest) = rule["if"]
    rule["if"][2] = rest
    assert "has no range" in check(forged).problem
