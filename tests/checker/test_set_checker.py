"""The set checker on worked cases: its selections, its limits, erasures, and entries that are malformed."""

from datetime import date

import pytest

from policy_studio import Policy
from policy_studio.checker.batch import declined
from policy_studio.checker.batch.asked import Selections, differences
from policy_studio.checker.batch.declined import Declined, TooMuchWork
from policy_studio.checker.batch.rules import heads
from policy_studio.checker.batch.set_checker import UNEXAMINED
from policy_studio.checker.kernel.errors import Rejected
from tests.checker.sets import LoggedRun

CLAIMS = """\
An employee has a grade (a whole number, between 1 and 9).
A claim has a claimant (an employee) and an amount (money in USD, at least $0). A claim may or may not be late.
"""
PAYOUT = f"""{CLAIMS}Decide the payout of an employee.
The payout of an employee is the total amount of all claims where the claim's claimant is the employee.
"""
TARDY = f"""{CLAIMS}Decide whether an employee is tardy.
An employee is tardy exactly when there is a claim where the claim's claimant is the employee and the claim is late.
"""
TABLES = {
    "employees": "employee,grade\nAnn,1\nBob,2\nCat,3\n",
    "claims": "claim,claimant,amount,late\nC1,Ann,10,no\nC2,Ann,20.50,yes\nC3,Bob,5,\nC4,Ann,1,yes\n",
}
OWNERS = """\
A firm has an owner (a firm, optional). A firm may or may not be listed.
A firm is blocked if the firm is listed.
A firm is blocked if the firm has an owner and the firm's owner is blocked.
Otherwise a firm is not blocked.
Decide whether a firm is blocked.
"""
SITE = (1, 0)


@pytest.fixture
def logged(tmp_path):
    def run(text, **tables):
        for name, rows in tables.items():
            (tmp_path / f"{name}.csv").write_text(rows if isinstance(rows, str) else "\n".join(rows) + "\n")
        policy = Policy.from_text(text)
        found = LoggedRun(policy.run(tmp_path, date(2026, 6, 30)))
        found.outcome = policy.read.book.outcomes[0]
        return found

    return run


def decided(run, checker=None):
    """The answers of the policy's first outcome, with the selections."""
    checker = checker or run.checker()
    return run.decide(checker, run.outcome), checker.selections()


# Selections


def test_a_total_asks_each_key_even_if_it_has_no_members(logged):
    answers, selections = decided(logged(PAYOUT, **TABLES))
    assert answers == {"Ann": "31.5", "Bob": "5", "Cat": "0"}
    assert selections == Selections(
        {(SITE, '["Ann"]'): ["C1", "C2", "C4"], (SITE, '["Bob"]'): ["C3"], (SITE, '["Cat"]'): []}, {}
    )


def test_the_witness_is_the_first_record_that_holds(logged):
    answers, selections = decided(logged(TARDY, **TABLES))
    assert answers == {"Ann": "True", "Bob": "Unknown", "Cat": "False"}
    assert list(selections.members.values()) == ["C2", ["C3"], []]


def test_a_key_is_written_in_one_way(logged):
    text = """A claim has a city (text), an amount (a number, at least 0) and a start (a date and time).
    The count of a claim is the number of claims (the peer) where the peer's city is the claim's city and
    the peer's amount is at most the claim's amount divided by 3 and the peer's start is before the claim's start.
    Decide the count of a claim."""
    rows = [
        "claim,city,amount,start",
        "C1,Köln,1,2026-01-01T10:00:00+01:00",
        "C2,KÖLN,1.50,2026-01-01T09:00:00Z",
        "C3,,,",
    ]
    _, selections = decided(logged(text, claims=rows))
    assert [key for _, key in selections.members] == [
        '["köln","1/3","2026-01-01T10:00:00+01:00"]',
        '["köln","0.5","2026-01-01T09:00:00+00:00"]',
        '[{"unknown":{}},{"unknown":{"at least":"0"}},{"unknown":{}}]',
    ]


def test_a_record_that_another_partition_asks_is_left_out(logged):
    run = logged(PAYOUT, **TABLES)
    _, selections = decided(run, run.checker(unasked={run.outcome.query.value.predicate: {"Bob", "Cat"}}))
    assert list(selections.members) == [(SITE, '["Ann"]')]


def running_total(logged, size):
    text = """A payment has an entry (a whole number) and an amount (money in USD).
    The balance of a payment is the total amount of all payments (the earlier payment) where
    the earlier payment's entry is at most the payment's entry.
    Decide the balance of a payment."""
    return logged(text, payments=["payment,entry,amount", *(f"P{n},{size - n},2" for n in range(size))])


def test_overlapping_selections_share_parts(logged, monkeypatch):
    monkeypatch.setattr(declined, "_PAIRS_PER_RECORD", 0)
    monkeypatch.setattr(declined, "_PAIRS_IN_ANY_RUN", 0)
    run = running_total(logged, 2000)
    answers, selections = decided(run)
    assert answers == {f"P{n}": str(2 * (2000 - n)) for n in range(2000)}
    assert sum(map(len, [*selections.members.values(), *selections.parts.values()])) < 30 * 2000
    assert sorted(run.members_in(selections)[SITE, '["1500"]']) == sorted(f"P{n}" for n in range(500, 2000))


def test_selections_are_compared_as_sets_of_members(logged):
    run = running_total(logged, 100)
    _, asked = decided(run)
    flat = {name: members[::-1] for name, members in run.members_in(asked).items()}
    assert asked.parts and differences(asked, Selections(flat, {})) == ([], [], [])
    short, missing, extra = (SITE, '["99"]'), (SITE, '["7"]'), (SITE, '["0"]')
    flat |= {short: flat[short][1:], extra: flat.pop(missing)}
    assert differences(asked, Selections(flat, {})) == ([missing], [extra], [short])
    assert short in differences(asked, Selections(asked.members, {})).wrong


# Loops, tables and limits


def firms(size, owner_of, listed):
    rows = (f"F{n},{owner_of(n)},{listed.get(n, 'no')}" for n in range(size))
    return ["firm,owner,listed", *rows]


def test_a_chain_is_deeper_than_the_stack(logged):
    answers, _ = decided(logged(OWNERS, firms=firms(1500, lambda n: f"F{n + 1}" if n < 1499 else "", {1400: "yes"})))
    assert list(answers.values()) == ["True"] * 1401 + ["False"] * 99


@pytest.mark.parametrize(("cell", "answer"), [("no", "False"), ("", "Unknown"), ("yes", "True")])
def test_one_firm_decides_a_whole_ring(logged, cell, answer):
    answers, _ = decided(logged(OWNERS, firms=firms(50, lambda n: f"F{(n + 1) % 50}", {7: cell})))
    assert set(answers.values()) == {answer}


def test_a_conflict_in_a_loop_is_declined(logged):
    text = f"{OWNERS}A firm is not blocked if the firm has no owner."
    with pytest.raises(Declined, match="in conflict or contested"):
        decided(logged(text, firms=firms(2, lambda n: "", {0: "yes"})))


def test_only_the_atom_in_conflict_answers_conflict(logged):
    text = f"""{CLAIMS}Decide the refund of a claim. The refund of a claim is the claim's fee.
    The fee of a claim is $1 if the claim is late. The fee of a claim is $2 if the claim's amount is more than $15."""
    answers, _ = decided(logged(text, **TABLES))
    assert (answers["C2"], answers["C4"]) == ("Unknown", "1")


def test_a_long_table_tries_few_rules_for_each_record(logged, monkeypatch):
    rows = "".join(
        f'| "Z{zone}" | at most {10 * step} | ${zone}.{step} |\n' for zone in range(9) for step in range(1, 10)
    )
    text = f"""A parcel has a zone (text) and a weight (a number). Decide the fee of a parcel.
The fee of a parcel is given by the first matching row of this table:
| zone | weight | fee |\n|---|---|---|\n{rows}Otherwise the fee of a parcel is $99."""
    cases = [(zone, weight) for zone in range(10) for weight in range(1, 100, 3)]
    run = logged(text, parcels=["parcel,zone,weight", "P,Z1,", *(f"P{z}-{w},z{z},{w}" for z, w in cases)])
    tried, truths = [], heads.Head.truths
    monkeypatch.setattr(heads.Head, "truths", lambda *given: tried.append(given[-1].size) or truths(*given))
    expected = {f"P{z}-{w}": f"{z}.{-(-w // 10)}" if z < 9 and w <= 90 else "99" for z, w in cases}
    assert decided(run)[0] == {"P": "Unknown"} | expected
    assert sum(tried) < 2 * len(cases)


@pytest.mark.parametrize(
    "binder",
    [
        "Decide whether a claim is odd. A claim is odd exactly when there is a claim",
        "Decide the count of a claim. The count of a claim is the number of claims",
    ],
)
def test_a_cross_product_is_refused(logged, monkeypatch, binder):
    monkeypatch.setattr(declined, "_PAIRS_IN_ANY_RUN", 1000)
    monkeypatch.setattr(declined, "_PAIRS_PER_RECORD", 1)
    text = f"""A claim has a size (a number).
    {binder} (the peer) where the peer's size times the claim's size is 0.5."""
    run = logged(text, claims=["claim,size", *(f"C{n},{n}" for n in range(50))])
    with pytest.raises(TooMuchWork, match="The rule at line 2 would compare more than 1,050 pairs"):
        decided(run)


# Erasure


def without(run, name):
    _, before = decided(run)
    answers, after = decided(run, run.checker_without(name, before))
    return answers, after, differences(after, before)


def test_a_total_with_an_erased_member_is_unexamined(logged):
    answers, _, changes = without(logged(PAYOUT, **TABLES), "C2")
    assert answers == {"Ann": UNEXAMINED, "Bob": "5", "Cat": "0"}
    assert changes == ([], [(SITE, '["Ann"]')], [])


def test_an_erased_witness_has_a_successor(logged):
    answers, after, _ = without(logged(TARDY, **TABLES), "C2")
    assert (answers["Ann"], after.members[SITE, '["Ann"]']) == ("True", "C4")


def test_a_junction_that_its_other_parts_decide_survives(logged):
    text = f"""{CLAIMS}Decide whether a claim is queried.
    A claim is queried exactly when the claim is late and the claim's claimant's grade is at most 2."""
    answers, _, _ = without(logged(text, **TABLES), "Ann")
    assert answers == {"C1": "False", "C2": UNEXAMINED, "C3": "Unknown", "C4": UNEXAMINED}


def test_an_erasure_spreads_round_a_ring_and_no_further(logged):
    owners = {0: "F1", 1: "F0", 2: "F3", 3: "F4", 4: "F2"}
    answers, _, _ = without(logged(OWNERS, firms=firms(5, owners.get, {})), "F4")
    assert answers == {"F0": "False", "F1": "False", "F2": UNEXAMINED, "F3": UNEXAMINED, "F4": UNEXAMINED}


# Entries that are wrong


SPOILT = {
    "the record of Ann is missing": lambda entries: [entry for entry in entries if entry[2] != "Ann"],
    "a record stands twice": lambda entries: entries + entries[-1:],
    "no ghost was given": lambda entries: [*entries, ["record", "ghost", "G1", None, None, []]],
    "a number is malformed": lambda entries: with_cell(entries, "20.5", "1e9"),
    "cannot be none": lambda entries: with_cell(entries, "20.5", None),
    "must be true or false": lambda entries: with_cell(entries, True, 1),
}


def with_cell(entries, old, new):
    return [[*entry[:5], [new if cell == old else cell for cell in entry[5]], *entry[6:]] for entry in entries]


@pytest.mark.parametrize("because", SPOILT)
def test_wrong_entries_are_rejected(logged, because):
    run = logged(PAYOUT, **TABLES)
    run.entries = SPOILT[because](run.entries)
    with pytest.raises(Rejected, match=because):
        run.checker().validate()
