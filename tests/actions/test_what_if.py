"""Typed facts take the place of cells, and are logged as typed."""

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.export import export
from policy_studio.actions.log.change import erase
from policy_studio.actions.log.read import data_problems
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.log.verify import verify_log
from policy_studio.actions.verify_report import verify_report
from policy_studio.actions.what_if import blanks, typed_fact, with_typed
from policy_studio.locations import resource
from policy_studio.runs.verify.replay import replay
from tests.reports.support import page_texts

EXPENSES = resource("samples", "expenses")
AMOUNT, RECEIPTED = "the amount of a claim", "a claim is receipted"


@pytest.fixture(scope="module")
def expenses():
    policy = Policy.load(EXPENSES / "expenses.policy")
    return policy, policy.load_data(EXPENSES / "data")


def typed(policy, data, *entries):
    facts = [typed_fact(policy, data, (predicate, tuple(names)), text) for predicate, *names, text in entries]
    return with_typed(policy, data, facts, "Olga")


def test_a_typed_value_replaces_the_cell_and_leaves_the_data_as_it_was(expenses):
    policy, data = expenses
    changed = typed(policy, data, (AMOUNT, "C4", "$1,200.50"), (AMOUNT, "C4", "200"))
    assert policy.ask("Is C4 payable?", changed).answer == "True"
    assert policy.ask("Is C4 payable?", data).answer == "False"


def test_it_is_logged_as_typed_and_the_log_verifies_replays_and_erases(expenses, tmp_path):
    policy, data = expenses
    log = tmp_path / "log.db"
    changed = typed(policy, data, (RECEIPTED, "C10", "yes"), (AMOUNT, "C4", "199.17"))
    record_run(policy, log, changed, questions=["Is C10 payable?", "Is C4 payable?"], actor="Olga")
    how = {step.claim: step.how for number in (1, 2) for step in show_decision(log, number).explanation.facts}
    assert how["C10 is receipted."] == how["The amount of C4 is $199.17."] == "typed by Olga"
    assert how['The category of C4 is "hotel".'] == "given in claims.csv, row 5"
    assert [str(problem) for problem in data_problems(log)[1]] == [
        "Typed by Olga: C10 is receipted.",
        "Typed by Olga: The amount of C4 is $199.17.",
    ]
    assert verify_log(log).valid
    assert (replay(log).replayed, list(replay(log).mismatches)) == (2, [])
    erase(log, "C4", "On request", actor="Olga")
    assert b"199.17" not in log.read_bytes()


@pytest.mark.parametrize(
    ("predicate", "name", "text", "message"),
    [
        (AMOUNT, "C1", "", "Nothing was typed"),
        (AMOUNT, "C1", "none", "“none”"),
        (AMOUNT, "C1", "€5", "“€5”"),
        (AMOUNT, "C1", "12,5", "more than one way"),
        (AMOUNT, "C1", "-1", "outside the declared range"),
        (AMOUNT, "C99", "1", "no claim named C99"),
        (RECEIPTED, "C1", "maybe", "neither yes nor no.$"),
        ("the spend date of a claim", "C1", "03/04/2026", "Type a date like 2026-03-31"),
        ("the category of a claim", "C1", "hotl", "Did you mean"),
        ("the approver of a claim", "C1", "E77", "no employee named E77"),
        ("a claim is payable", "C1", "yes", "not among the policy's inputs"),
    ],
)
def test_what_is_no_value_is_refused(expenses, predicate, name, text, message):
    with pytest.raises(InputError, match=message):
        typed_fact(*expenses, (predicate, (name,)), text)


def test_an_optional_field_can_be_none(expenses):
    assert typed_fact(*expenses, ("the approver of a claim", ("C3",)), "None").sentence == "C3 has no approver."


def test_a_fact_whose_meaning_has_changed_is_refused(expenses):
    policy, data = expenses
    fact = typed_fact(policy, data, (AMOUNT, ("C1",)), "90")
    in_euros = Policy.from_text(policy.text.replace("USD", "EUR").replace("$", "€"))
    with pytest.raises(InputError, match="would now mean “The amount of C1 is €90"):
        with_typed(in_euros, data, [fact], "Olga")


def test_what_the_policy_states_cannot_be_typed_over():
    policy = Policy.from_text("Bob is young. Young people are blue.")
    (cell,) = [fact[:2] for fact in policy.read.book.facts]
    with pytest.raises(InputError, match="states this, at line 1"):
        typed_fact(policy, policy.load_data(None), cell, "no")


def test_typing_an_unreadable_cell_makes_it_known(tmp_path):
    (table := tmp_path / "bills.csv").write_text("bill,amount\nB1,lots\n")
    policy = Policy.from_text("A bill has an amount (a number). A bill is big exactly when its amount is more than 9.")
    data = policy.load_data(table)
    (blank,) = blanks(policy.read.book, policy.ask("Is B1 big?", data).explanation().open_atoms)
    changed = with_typed(policy, data, [typed_fact(policy, data, blank.atom, "10")], "Olga")
    assert policy.ask("Is B1 big?", changed).certificate()["answer"] == "True"


def test_plain_sentences_without_data_ask_first_for_what_no_rule_concludes():
    policy = Policy.from_text("Bob is big. Ann is red. Young people are blue. Blue people are kind.")
    data = policy.load_data(None)
    asked = blanks(policy.read.book, policy.ask("Is Bob kind?").explanation().open_atoms)
    assert [blank.question for blank in asked] == ["Is Bob young?", "Is Bob blue?"]
    changed = with_typed(policy, data, [typed_fact(policy, data, asked[0].atom, "yes")], "Olga")
    assert policy.ask("Is Bob kind?", changed).certificate()["answer"] == "True"
    assert policy.ask("Which things are red?", changed).certificate()["answer"] == ["Ann"]


@pytest.mark.parametrize("sample", ["access", "expenses", "flights", "moderation", "sanctions", "suppliers"])
def test_every_fact_that_a_sample_asks_for_can_be_supplied(sample):
    policy = Policy.load(resource("samples", sample, f"{sample}.policy"))
    data = policy.load_data(resource("samples", sample, "data"))
    unknown = [decision for decision in policy.decide(data, "2026-03-15") if decision.answer == "Unknown"]
    for decision in unknown:
        for blank in blanks(policy.read.book, decision.explanation().open_atoms):
            wanted = policy.read.book.predicates[blank.atom[0]].type
            if not blank.choices and " like " not in blank.hint:
                assert wanted.base in ("record", "text", "number")
                continue
            text = blank.choices[0] if blank.choices else blank.hint.split(" like ")[1].removesuffix(", or none")
            changed = with_typed(policy, data, [typed_fact(policy, data, blank.atom, text)], "Olga")
            assert blank.atom not in policy.ask(decision.question, changed, "2026-03-15").explanation().open_atoms


def test_a_report_warns_that_its_run_used_a_typed_fact(expenses, tmp_path):
    policy, data = expenses
    log = tmp_path / "log.db"
    for evidence in (data, typed(policy, data, (AMOUNT, "C4", "199.17"))):
        record_run(policy, log, evidence, questions=["Is C1 payable?"])
    for ids, warns in (([1], False), ([2], True), ([1, 2], True)):
        path = export(log, ids, tmp_path / "report.pdf").path
        verdict, pages = verify_report(path), page_texts(path)
        assert verdict.valid and "199.17" not in " ".join(pages)
        for text in (pages[0], " ".join(verdict.lines())):
            assert ("The run of decision 2 used a fact that a person typed" in text) == warns


def test_a_listed_name_that_looks_like_a_list_can_be_typed(tmp_path):
    policy = Policy.from_text("A vendor has a rating (a number). An order has a seller (a vendor).")
    (tmp_path / "vendors.csv").write_text('vendor,rating\n"Smith; Sons",1\nV1,2\nV2,3\n')
    (tmp_path / "orders.csv").write_text("order,seller\nO1,V1\n")
    data, seller = policy.load_data(tmp_path), "the seller of an order"
    changed = typed(policy, data, (seller, "O1", "Smith; Sons"))
    assert policy.ask("What is the rating of O1's seller?", changed).answer == "1"
    with pytest.raises(InputError, match="no vendor named"):
        typed(policy, data, (seller, "O1", "V1; V2"))
