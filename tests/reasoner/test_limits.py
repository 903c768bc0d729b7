"""Deep proofs need no recursion, work grows in proportion, and what is too much is refused."""

from itertools import islice, pairwise, product

import pytest

from policy_studio import Policy
from policy_studio.evidence.model import Data
from policy_studio.logic import limits
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Evidence, Fact, Record, Source
from policy_studio.reasoner.context import Context
from tests.checker.forging import OWNERSHIP

ITEMS = "An item has a size (a number). There are no other items.\n"
WORDS = ["q" + "".join(letters) * 2 for letters in islice(product("bdfgklmnprt", repeat=3), 150)]


def chain_of_holdings(folder, length, first_listed, ring):
    parties = [f"P{number},no" for number in range(length, 0, -1)] + [f"P0,{first_listed}"]
    holdings = [f"H{number},P{number},P{(number + 1) % (length + 1)},60%" for number in range(length + ring)]
    (folder / "parties.csv").write_text("\n".join(["party,listed", *parties]))
    (folder / "holdings.csv").write_text("\n".join(["holding,owner,company,stake", *holdings]))
    return folder


def items(count):
    return ITEMS + " ".join(f"I{number} is an item. I{number}'s size is {number}." for number in range(count)) + "\n"


@pytest.fixture
def work(monkeypatch):
    """The units of work that the reasoner has counted."""
    spent, spend = [], Context.spend
    monkeypatch.setattr(Context, "spend", lambda self, units: (spent.append(units), spend(self, units)))
    return spent


def test_a_chain_of_facts_deeper_than_the_stack():
    source, length = Source("chain.txt", "line", 1), 1_200
    facts = {f"N{n}": [Fact("something likes something", (f"N{n}", f"N{n + 1}"), True, source)] for n in range(length)}
    facts["N0"].append(Fact("something is red", ("N0",), True, source))
    records = {name: Record("thing", name, tuple(facts.get(name, ())), source) for name in (*facts, f"N{length}")}
    policy = Policy.from_text("If a person is red and that person likes something then that thing is red.")
    decision = policy.ask(f"Is N{length} red?", Data(Evidence({"thing": records})))
    assert (decision.answer, decision.depth, decision.verification.valid) == ("True", length, True)


@pytest.mark.parametrize(
    ("first_listed", "ring", "answer"),
    [
        ("yes", False, "True"),
        ("no", False, "False"),
        ("", False, "Unknown"),
        ("no", True, "False"),
        ("", True, "Unknown"),
    ],
)
def test_ownership_takes_work_in_proportion_to_its_length(tmp_path, work, first_listed, ring, answer):
    policy, totals = Policy.from_text(OWNERSHIP), []
    for length in (20, 80):
        work.clear()
        decisions = list(policy.decide(chain_of_holdings(tmp_path, length, first_listed, ring)))
        assert all(decision.answer == answer and decision.conclusion() for decision in decisions)
        totals.append(sum(work))
    assert totals[1] < 4.5 * totals[0]
    assert decisions[0].verification.valid


def test_values_that_share_their_parts_inside_a_loop_are_proved_once_each():
    text = items(1) + f"Every item is big. The {WORDS[0]} of an item is 1 if the item is big.\n"
    text += "".join(
        f"The {word} of an item is the item's {before} plus the item's {before}.\n"
        for before, word in pairwise(WORDS[:41])
    )
    text += f"An item is huge if the item's {WORDS[40]} is more than 5. An item is big if the item is huge."
    decision = Policy.from_text(text).ask("Is I0 huge?")
    assert (decision.answer, decision.depth, decision.verification.valid) == ("True", 43, True)


def test_too_many_nested_values_are_refused():
    text = items(1) + f"The {WORDS[0]} of an item on a date is 1.\n"
    text += "".join(
        f"The {word} of an item on a date is the {before} of the item on the date.\n"
        for before, word in pairwise(WORDS)
    )
    with pytest.raises(LimitError, match="Too many values"):
        Policy.from_text(text).ask(f"What is the {WORDS[149]} of I0 on 2026-01-01?")


@pytest.mark.parametrize(
    "rule",
    [
        "An item is odd if there is an item (the left item) where all of these are true:\n"
        "- there is an item (the right item) where the right item's size plus the left item's size is less than 0.",
        "An item is odd if (3 to the power of 60,000) plus the item's size is less than 0.",
        "A busy day is any day except a Sunday. "
        "An item is odd if 9,000 busy days after 2026-01-01 is before 2026-01-01.",
    ],
    ids=["joins", "large numbers", "calendar shifts"],
)
def test_too_much_work_is_refused_and_the_run_goes_on(monkeypatch, rule):
    monkeypatch.setattr(limits, "WORK_BASE", 10_000)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 0)
    run = Policy.from_text(items(30) + rule).run()
    for _ in range(2):
        with pytest.raises(LimitError, match="more than 10,000 units of work"):
            run.ask("Is I1 odd?")
    assert run.ask("What is the size of I7?").certificate()["answer"] == "7"


def test_too_many_derived_facts_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "DERIVED_FACTS", 100)
    policy = Policy.from_text(
        items(30) + "An item exceeds another item if the item's size is more than the other item's size."
    )
    with pytest.raises(LimitError, match="derive more than 100 facts"):
        policy.ask("Does I2 exceed I1?")


def test_a_run_whose_loop_was_cut_short_answers_no_more(monkeypatch):
    monkeypatch.setattr(limits, "WORK_BASE", 500)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 0)
    rule = "The load of an item on a date is the number of items (the next item) "
    rule += "where the load of the next item on the date is more than 3."
    run = Policy.from_text(items(30) + rule).run()
    with pytest.raises(LimitError, match="units of work"):
        run.ask("What is the load of I1 on 2026-01-01?")
    with pytest.raises(LimitError, match="cut short"):
        run.ask("What is the load of I1 on 2026-01-01?")


@pytest.mark.parametrize(
    "expression",
    [
        "1 divided by 0",
        "2 to the power of 200,000",
        "0 to the power of -1",
        "the year of (9,000 years after 2026-01-01)",
    ],
)
def test_a_result_that_cannot_be_had_is_unknown(expression):
    decision = Policy.from_text(items(1) + f"The result of an item is {expression}.").ask("What is the result of I0?")
    assert decision.certificate()["answer"] == "Unknown"
