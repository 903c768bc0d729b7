"""No answer is given that a missing fact could overturn, and a case that lacks nothing keeps its answer."""

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log
from policy_studio.logic import limits
from policy_studio.reasoner.relational import solver
from tests.audit.support import query

VOCABULARY = """
A claim has an amount (money in USD, at least $0), a tip (money in USD, optional) and a nights count (a whole number).
A claim may or may not be approved. A claim may or may not be late. A claim may or may not be waived.
"""
PAYABLE = "Decide whether a claim is payable.\nA claim is payable if the claim is approved.\n"
TOO_LARGE = "A claim is not payable if the claim's amount is more than $100.\n"
SMALL = "A claim is small if the claim's amount is at most $25.\n"
FEE = "Decide the fee of a claim.\n"
MUST = "Decide whether a claim must proceed.\nA claim must proceed if the claim is approved.\n"
FULL = {"amount": "50", "tip": "", "nights count": "0", "approved": "yes", "late": "yes", "waived": "no"}

# The rules, the cells that differ from FULL, and the answer.
CASES = {
    "a prohibition on a blank": (PAYABLE + TOO_LARGE, {"amount": ""}, "Unknown"),
    "a prohibition that fails": (PAYABLE + TOO_LARGE, {}, "True"),
    "a prohibition that holds": (PAYABLE + TOO_LARGE, {"amount": "500"}, "Conflict"),
    "a permission on a blank": (PAYABLE + TOO_LARGE, {"amount": "500", "approved": ""}, "Unknown"),
    "a conflict beside a blank": (
        PAYABLE + TOO_LARGE + "A claim is not payable if the claim is waived.",
        {"amount": "500", "waived": ""},
        "Conflict",
    ),
    "a blank beneath a conclusion": (
        PAYABLE + SMALL + "A claim is not payable if the claim is small.",
        {"amount": ""},
        "Unknown",
    ),
    "a gap, which no fact can fill": (PAYABLE + SMALL + "A claim is not payable if the claim is small.", {}, "True"),
    "a side that no rule gives": (
        PAYABLE + SMALL + "A claim is not small if the claim is waived. "
        "A claim is not payable if the claim is not small.",
        {"amount": ""},
        "True",
    ),
    "a blank that only a rule of the same side reads": (
        PAYABLE + TOO_LARGE + "A claim is payable if the claim is waived.",
        {"waived": ""},
        "True",
    ),
    "a blank optional field is none": (
        PAYABLE + "A claim is not payable if the claim has a tip and the claim's tip is more than $5.",
        {},
        "True",
    ),
    "a prohibition that waits for its exception": (
        PAYABLE + "[Late] A claim is not payable if the claim is late. "
        "Despite [Late], a claim is payable if the claim is waived.",
        {"waived": ""},
        "Unknown",
    ),
    "a prohibition that is overruled": (
        PAYABLE + "[Large] " + TOO_LARGE + "Despite [Large], a claim is payable if the claim is late.",
        {"amount": ""},
        "True",
    ),
    "what follows from a contested statement": (
        PAYABLE.replace("payable.", "closed.", 1) + TOO_LARGE + "A claim is closed exactly when the claim is payable.",
        {"amount": ""},
        "Unknown",
    ),
    "a presumption past a contested statement": (
        PAYABLE.replace("payable.", "free.", 1)
        + TOO_LARGE
        + "A claim is not free if the claim is payable. Unless shown otherwise, a claim is free.",
        {"amount": ""},
        "Unknown",
    ),
    "a second value that is undecided": (
        FEE + "The fee of a claim is $5 if the claim is late. The fee of a claim is $0 if the claim is waived.",
        {"waived": ""},
        "Unknown",
    ),
    "a second value that would agree": (
        FEE + "The fee of a claim is $5 if the claim is late. The fee of a claim is $5 if the claim is waived.",
        {"waived": ""},
        "5",
    ),
    "a second value that is unknown": (
        FEE + "The fee of a claim is $5 if the claim is late. "
        "The fee of a claim is the claim's amount if the claim is approved.",
        {"amount": ""},
        "Unknown",
    ),
    "overlapping rows": (
        FEE + "The fee of a claim is given by this table:\n"
        "| late | amount | fee |\n|-|-|-|\n| yes | any | $5 |\n| any | more than $100 | $9 |\n",
        {"amount": ""},
        "Unknown",
    ),
    "bounds that a second rule could break": (
        "Decide whether a claim is cheap. A claim is cheap exactly when the claim's fee is at most $10.\n"
        "The fee of a claim is the lesser of $10 and the claim's amount. "
        "The fee of a claim is $50 if the claim is waived.",
        {"amount": "", "waived": ""},
        "Unknown",
    ),
    "a duty that may be forbidden": (
        MUST + "A claim must not proceed if the claim is waived.",
        {"waived": ""},
        "Unknown",
    ),
    "a duty that is not forbidden": (MUST + "A claim must not proceed if the claim is waived.", {}, "True"),
    "a duty that may also be permitted": (MUST + "A claim may proceed if the claim is waived.", {"waived": ""}, "True"),
    "a duty that may be forbidden, in a closed world": (
        MUST + "A claim must not proceed if the claim is waived. Whatever cannot be shown is false.",
        {"waived": ""},
        "Unknown",
    ),
    "a presumption beside a rule with an unknown value": (
        FEE + "The fee of a claim is 10% of the claim's amount if the claim is late. "
        "Unless shown otherwise, the fee of a claim is $0.",
        {"amount": ""},
        "Unknown",
    ),
    "a presumption beside a division by zero": (
        FEE + "The fee of a claim is the claim's amount divided by the claim's nights count. "
        "Unless shown otherwise, the fee of a claim is $0.",
        {},
        "Unknown",
    ),
    "a presumption beside a rule that waits for its exception": (
        FEE + "[Late] The fee of a claim is $5 if the claim is late. "
        "Despite [Late], the fee of a claim is $2 if the claim is waived.\n"
        "Unless shown otherwise, the fee of a claim is $0.",
        {"waived": ""},
        "Unknown",
    ),
    "a presumption beside a rule that is undecided": (
        FEE + "The fee of a claim is $5 if the claim is late. Unless shown otherwise, the fee of a claim is $0.",
        {"late": ""},
        "0",
    ),
}


def claims(folder, cells):
    (path := folder / "claims.csv").write_text(f"claim,{','.join(FULL)}\nC1,{','.join((FULL | cells).values())}\n")
    return path


@pytest.mark.parametrize(("rules", "cells", "answer"), CASES.values(), ids=CASES)
def test_the_answer_is_proved_in_steps_and_in_columns(rules, cells, answer, tmp_path, monkeypatch):
    policy, data = Policy.from_text(VOCABULARY + rules), claims(tmp_path, cells)
    (decision,) = policy.decide(data)
    assert decision.certificate()["answer"] == answer
    monkeypatch.setattr(solver, "FEWEST_FACTS", 0)
    record_run(policy, log := tmp_path / "log.db", data)
    assert query(log, "SELECT answer FROM decisions") == [(answer,)]
    assert verify_log(log).problems == ()


def test_the_reason_names_the_fact_and_the_rule(tmp_path):
    rules = PAYABLE + "[Large] " + TOO_LARGE + "A claim is payable if the claim is waived.\n"
    rules += "A claim is early if the claim is not late. A claim is not payable if the claim is early."
    decision = Policy.from_text(VOCABULARY + rules).ask(
        "Is C1 payable?", claims(tmp_path, {"amount": "", "waived": ""})
    )
    assert decision.missing == ["the amount of C1"]
    assert decision.explanation().reasons == (
        "It turns on what is not given: the amount of C1.",
        "[Large] could yet cause a conflict over whether C1 is payable.",
    )


@pytest.mark.parametrize(
    ("rival", "complete", "answer"),
    [
        ("there is a dispute where the dispute's subject is the claim", "", "Unknown"),
        ("there is a dispute where the dispute's subject is the claim", "There are no other disputes.", "True"),
        ("2 business days after 2027-03-01 is after 2027-03-02", "", "Unknown"),
    ],
    ids=["records that were not given", "a complete table", "a year with no listed days"],
)
def test_records_and_days_can_be_missing_too(rival, complete, answer):
    policy = Policy.from_text(
        f"{VOCABULARY}{PAYABLE}A dispute has a subject (a claim). C1 is approved. {complete}\n"
        "A business day is any day except a Sunday or a bank holiday. 2026-01-01 is a bank holiday.\n"
        f"A claim is not payable if the claim is approved and {rival}."
    )
    assert policy.ask("Is C1 payable?").certificate()["answer"] == answer


def test_plain_sentences_have_no_inputs_to_miss():
    policy = Policy.from_text("Oak is screened. Screened things are cleared. Listed things are not cleared.")
    assert policy.ask("Is Oak cleared?").answer == "True"


OWNERSHIP = """
A party may or may not be listed. A party may or may not be exempt.
A holding has an owner (a party), a company (a party) and a stake (a percentage, between 0% and 100%).
The blocked share of a party is the total stake of all holdings
where the holding's company is the party and the holding's owner is blocked.
A party is blocked if the party's blocked share is at least 50%.
"""


def ownership(folder, first_party, stake, facts=""):
    (folder / "parties.csv").write_text(f"party,listed,exempt\nP1,{first_party}\nP2,no,no\n")
    (folder / "holdings.csv").write_text(f"holding,owner,company,stake\nH1,P1,P2,{stake}\n")
    if facts:
        (folder / "more.facts").write_text(facts)
    return folder


@pytest.mark.parametrize(("stake", "answer"), [("10%", "False"), ("60%", "Unknown")])
def test_a_contested_owner_passes_nothing_on_round_a_loop(stake, answer, tmp_path):
    policy = Policy.from_text(
        OWNERSHIP + "A party is blocked if the party is listed. A party is not blocked if the party is exempt.\n"
        "Otherwise a party is not blocked."
    )
    data = ownership(tmp_path, "yes,", stake)
    assert [policy.ask(f"Is {name} blocked?", data).certificate()["answer"] for name in ("P1", "P2")] == [
        "Unknown",
        answer,
    ]


@pytest.mark.parametrize(
    ("in_policy", "in_data"),
    [
        ("", "P1 is not blocked."),
        ("", "P1 is not blocked. P2 is not blocked."),
        ("P1 is not blocked.", ""),
        ("A party is not blocked if the party is exempt.", ""),
    ],
    ids=["a fact in the data", "facts about both", "a fact in the policy", "a rule"],
)
def test_a_conflict_that_rests_on_itself_does_not_spread_to_what_is_proved_without_it(in_policy, in_data, tmp_path):
    policy = Policy.from_text(
        f"{OWNERSHIP}A party is blocked if the party is listed and the party is not blocked.\n{in_policy}\n"
        "Otherwise a party is not blocked."
    )
    data = ownership(tmp_path, "yes,yes", "10%", in_data)
    answers = [policy.ask(f"Is {name} blocked?", data).certificate()["answer"] for name in ("P1", "P2")]
    assert answers == ["Conflict", "False"]


def test_a_duty_that_no_rule_settles_is_a_gap_and_no_circle(tmp_path):
    policy = Policy.from_text(VOCABULARY + MUST + "A claim must not proceed if the claim is late.")
    reasons = policy.ask("Must C1 proceed?", claims(tmp_path, {"approved": "no"})).explanation().reasons
    assert reasons == ("The policy has a gap: no rule settles whether C1 must proceed.",)


def test_a_chain_of_contested_records_past_the_limit_is_refused_with_the_remedy(tmp_path, monkeypatch):
    policy = Policy.from_text(
        "An invoice has an amount (a number) and a predecessor (an invoice, optional). An invoice is valid.\n"
        "An invoice is not valid if the invoice's amount is more than 100.\n"
        "An invoice is not valid if the invoice has a predecessor and the invoice's predecessor is not valid."
    )
    (data := tmp_path / "invoices.csv").write_text("invoice,amount,predecessor\nI1,,\nI2,1,I1\nI3,1,I2\n")
    assert policy.ask("Is I3 valid?", data).certificate()["answer"] == "Unknown"
    monkeypatch.setattr(limits, "ROUNDS", 3)
    with pytest.raises(InputError, match="say with “Despite” which"):
        policy.ask("Is I3 valid?", data)
