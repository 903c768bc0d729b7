"""Forged certificates for policies with records, totals, tables and dates, each named after its defect."""

from copy import deepcopy

import pytest

from policy_studio import Policy, verify
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from tests.checker.forging import OWNERSHIP, assert_rejected, certificate, passed_off, settled, step_about, with_steps

CLAIMS = """
An employee has a grade (a whole number, between 1 and 9).
A claim has a claimant (an employee), an amount (money in USD) and a spend date (a date).
A claim may or may not be disputed.
C1 is a claim. C1's amount is $80. C1's spend date is 2026-01-31.
"""


def tables(folder, **rows):
    for name, text in rows.items():
        (folder / f"{name}.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
    return folder


def ownership(folder, *stakes):
    holdings = "".join(f" / H{number},X,A,{stake}" for number, stake in enumerate(stakes, 1))
    return tables(folder, parties="party,listed / X,yes / A,no", holdings="holding,owner,company,stake" + holdings)


def test_member_left_out_of_a_total(tmp_path):
    forged = certificate(OWNERSHIP, "What is the blocked share of A?", ownership(tmp_path, "30%", "25%"))
    total = step_about(forged, "blocked share", "total")
    total |= {"in": ["H1"], "outcome": "0.3"}
    assert_rejected(forged | {"answer": "0.3"}, total, "it does not account for each record")


def test_member_whose_premises_are_not_cited_is_undecided_and_not_out(tmp_path):
    forged = certificate(OWNERSHIP, "What is the blocked share of A?", ownership(tmp_path, "30%", "25%"))
    total = step_about(forged, "blocked share", "total")
    total["uses"] = [number for number in total["uses"] if "H2" not in forged["steps"][number - 1]["statement"]]
    total |= {"in": ["H1"], "undecided": ["H2"], "outcome": "0.3"}
    assert_rejected(forged | {"answer": "0.3"}, total, "gives another outcome")


def test_member_left_out_of_the_selection_too(tmp_path):
    honest = certificate(OWNERSHIP, "What is the blocked share of A?", ownership(tmp_path, "30%", "25%"))
    forged = certificate(OWNERSHIP, "What is the blocked share of A?", ownership(tmp_path, "30%"))
    forged["evidence"]["records"] = honest["evidence"]["records"]
    assert_rejected(forged, None, "a selection leaves out H2")


def test_record_with_a_blank_left_out_after_a_selection_of_another_kind(tmp_path):
    forged = certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "30%"))
    data = tables(tmp_path, holdings="holding,owner,company,stake / H1,X,A,30% / H2,X,,30%")
    honest = certificate(OWNERSHIP, "Is A blocked?", data)
    assert (honest["answer"], forged["answer"]) == ("Unknown", "False")
    forged["evidence"]["records"] = honest["evidence"]["records"]
    assert_rejected(forged, None, "a selection leaves out H2")
    selections = forged["evidence"]["selections"]
    selections[:0] = [it | {"kind": "nothing", "members": []} for it in selections if it["where"]]
    assert_rejected(forged, None, "which is of another kind")


def test_member_left_out_of_the_evidence_as_well_is_caught_against_the_whole_run(tmp_path):
    whole = Policy.from_text(OWNERSHIP).run(ownership(tmp_path, "30%", "25%")).session
    forged = certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "30%"))
    assert verify(forged).valid  # alone, its selections are taken on trust
    with pytest.raises(Rejected, match="a selection leaves out H2"):
        RunChecker(forged["policy"], whole.encoded_evidence() | {"selections": forged["evidence"]["selections"]}, None)


def test_member_counted_twice_as_a_witness(tmp_path):
    forged = certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "60%"))
    for holder in (*forged["evidence"]["records"], {"facts": forged["steps"]}):
        for fact in holder["facts"]:
            fact |= {"outcome": "0.3"} if fact["outcome"] == "0.6" else {}
    forged["evidence"]["selections"] = []
    total = step_about(forged, "blocked share", "total")
    total |= {"witnesses": [["holding", "H1"]] * 2, "in": ["H1", "H1"], "outcome": {"unknown": {"at least": "0.6"}}}
    assert_rejected(forged, total, "it does not account for each record")


def test_unreadable_member_given_its_declared_bounds_by_dropping_the_selection(tmp_path):
    assert certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "60%", "much"))["answer"] == "Unknown"
    forged = certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "60%"))
    forged["evidence"]["selections"] = []
    total = step_about(forged, "blocked share", "total")
    total |= {"witnesses": [["holding", "H1"]], "outcome": {"unknown": {"at least": "0.6"}}}
    assert_rejected(forged, total, "gives another outcome")


def test_unreadable_cell_given_its_declared_bounds_by_not_citing_the_reference(tmp_path):
    text = CLAIMS + "C1's claimant is E1. A claim is ordinary if the claim's claimant's grade is at most 9."
    honest = certificate(text, "Is C1 ordinary?", tables(tmp_path, employees="employee,grade / E1,12"))
    assert honest["answer"] == "Unknown"
    step = {"kind": "rule", "rule": 1, "statement": ["a claim is ordinary", "C1"], "outcome": True}
    assert_rejected(with_steps(honest, [step], "True"), 1, "do not meet the conditions")


def test_presumption_that_settles_an_unreadable_cell(tmp_path):
    text = CLAIMS + "Unless shown otherwise, a claim is not disputed."
    forged = certificate(text, "Is C2 disputed?", tables(tmp_path, claims="claim,disputed / C2,"))
    forged["evidence"] = certificate(text, "Is C2 disputed?", tables(tmp_path, claims="claim,disputed / C2,?!"))[
        "evidence"
    ]
    assert_rejected(forged, 1, "a cell that could not be read")


def test_kind_taken_for_complete_against_the_policy(tmp_path):
    honest = certificate(OWNERSHIP, "Is A blocked?", ownership(tmp_path, "30%"))
    forged = passed_off(honest, OWNERSHIP + "There may be other holdings.")
    assert_rejected(forged, step_about(forged, "blocked share", "total"), "gives another outcome")


def test_circle_of_holdings_claimed_to_be_unknown(tmp_path):
    data = tables(tmp_path, parties="party,listed / A,no", holdings="holding,owner,company,stake / H1,A,A,60%")
    honest = certificate(OWNERSHIP, "Is A blocked?", data)
    assert honest["answer"] == "False"
    inputs = [step for step in honest["steps"] if step["kind"] == "input"]
    inputs.append({"kind": "input", "statement": ["the stake of a holding", "H1"], "outcome": "0.6"})
    inputs.append({"kind": "input", "statement": ["the company of a holding", "H1"], "outcome": "A"})
    share = {"unknown": {"at least": "0", "at most": "0.6"}}
    cells = {("a party is blocked", "A"): {"unknown": {}}, ("the blocked share of a party", "A"): share}
    cited = list(range(1, len(inputs) + 1))
    total = {"kind": "total", "rule": 1, "statement": ["the blocked share of a party", "A"], "outcome": share}
    total |= {"in": [], "out": [], "undecided": ["H1"], "uses": cited}
    steps = [*inputs, total, settled(cells, [len(inputs) + 1], [[0, 4]], cited)]
    assert_rejected(with_steps(honest, steps, "Unknown"), len(steps), "no support but circular ones")


def test_skipped_exception_to_a_value():
    general = CLAIMS + "[Usual] The limit of a claim is $75. "
    exception = "Despite [Usual], the limit of a claim is $10 if the claim is disputed."
    forged = passed_off(certificate(general, "What is the limit of C1?"), general + exception)
    assert_rejected(forged, 1, "is not shown to fail")


def test_hidden_applicable_rule_for_a_value():
    first = CLAIMS + "The limit of a claim is $75 if the claim's amount is more than $1. "
    second = "The limit of a claim is $10 if the claim's amount is more than $2."
    forged = passed_off(certificate(first, "What is the limit of C1?"), first + second)
    assert_rejected(forged, None, "without showing that it is free of conflict")


def test_skipped_row_of_a_first_match_table():
    table = "The fee of a claim is given by the first matching row of this table:\n| amount | fee |\n|---|---|\n"
    forged = certificate(CLAIMS + table + "| more than $50 | $5 |\n| any | $1 |\n", "What is the fee of C1?")
    step = step_about(forged, "fee")
    step |= {"rule": 2, "outcome": "1"}
    assert_rejected(forged | {"answer": "1"}, step, "is not shown to fail")


@pytest.mark.parametrize(
    ("shift", "right", "wrong"),
    [
        ("1 month after", "2026-02-28", "2026-03-03"),
        ("30 days after", "2026-03-02", "2026-03-01"),
        ("1 business day after", "2026-02-03", "2026-02-02"),
        ("400 business days after", "Unknown", "2027-08-13"),
    ],
)
def test_miscomputed_date(shift, right, wrong):
    calendar = "A business day is any day except a Saturday, a Sunday or a bank holiday. 2026-02-02 is a bank holiday. "
    text = CLAIMS + calendar + f"The deadline of a claim is {shift} the claim's spend date."
    honest = certificate(text, "What is the deadline of C1?")
    assert honest["answer"] == right
    step = {"kind": "value", "rule": 1, "statement": ["the deadline of a claim", "C1"], "outcome": wrong, "uses": [1]}
    assert_rejected(with_steps(honest, [honest["steps"][0], step], wrong), 2, "gives another outcome")


def test_miscomputed_number():
    forged = certificate(
        CLAIMS + "The third of a claim is the claim's amount divided by 3.", "What is the third of C1?"
    )
    assert (forged["steps"][1]["outcome"], forged["answer"]) == ("80/3", "26.666666666666667")
    assert_rejected(deepcopy(forged) | {"answer": "26.67"}, None, "the steps give the answer")
    forged["steps"][1]["outcome"] = forged["answer"]
    assert_rejected(forged, 2, "gives another outcome")


def test_record_dropped_from_the_evidence(tmp_path):
    forged = certificate(OWNERSHIP, "Is X blocked?", ownership(tmp_path))
    forged["evidence"]["records"] = []
    assert_rejected(forged, 1, "the record of X is missing")
