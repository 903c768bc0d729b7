"""The reasons of a whole table, which rows share where they are alike."""

import csv
from collections import Counter

import pytest

from policy_studio import Policy
from policy_studio.reasoner.session import Session
from policy_studio.runs import reasons, record_entries
from policy_studio.runs.decide import decide_run
from tests.support import SHARED, needs_shared

CLAIMS = """An employee has a grade (a whole number).
A claim has a claimant (an employee), an amount (money in USD) and a count (a whole number).
A claim may or may not be receipted.
"""


@pytest.fixture
def worked(monkeypatch):
    """How many proofs are made, and how many searches for what an Unknown lacks."""
    counts, conclude, search = Counter(), Session.conclude, reasons.unknown_causes
    monkeypatch.setattr(Session, "conclude", lambda *given: counts.update(["proofs"]) or conclude(*given))
    monkeypatch.setattr(
        reasons, "unknown_causes", lambda *given, **how: counts.update(["searches"]) or search(*given, **how)
    )
    return counts


def run_of(tmp_path, rules, claims):
    """Each claim is a claimant's number, an amount, a count, and whether it is receipted."""
    tables = {
        "employees": [["employee", "grade"], *([f"E{number}", number % 3] for number in range(10))],
        "claims": [
            ["claim", "claimant", "amount", "count", "receipted"],
            *([f"C{number}", f"E{claimant}", *cells] for number, (claimant, *cells) in enumerate(claims)),
        ],
    }
    for name, rows in tables.items():
        with (tmp_path / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return Policy.from_text(CLAIMS + rules).run([tmp_path])


def reasons_of(run, *, with_reasons=True):
    decided = decide_run(run, with_reasons=with_reasons)
    return [decision.reason() for block in decided.blocks() for decision in decided.decisions(block)]


def test_partitions_share_one_proof_for_each_group(tmp_path, worked, monkeypatch):
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 10)
    rules = """[Senior] A claim is large exactly when the claim's amount is more than $50 and its claimant's grade is 1.
    Decide whether a claim is large."""
    found = reasons_of(run_of(tmp_path, rules, [(n % 10, n + 0.5, 1, "yes") for n in range(100)]))
    assert worked == {"proofs": 3}
    assert found[7] == "C7 is not large, by [Senior]: C7's amount ($7.50) is at most $50."
    assert found[92] == "C92 is not large, by [Senior]: C92's claimant's grade (2) is not 1."


def test_a_column_of_blanks_takes_one_search(tmp_path, worked):
    rules = """A claim is payable exactly when the claim is receipted and the claim's amount is more than $0.
    Decide whether a claim is payable."""
    found = reasons_of(run_of(tmp_path, rules, [(n % 10, n + 1, 1, "") for n in range(50)]))
    assert worked == {"searches": 1}
    assert found[41] == "It turns on what is not given: whether C41 is receipted."


def test_a_division_by_zero_is_quoted_with_each_rows_figures(tmp_path, worked):
    rules = "The price of a claim is the claim's amount divided by the claim's count.\nDecide the price of a claim."
    found = reasons_of(run_of(tmp_path, rules, [(0, n + 1, 0, "yes") for n in range(20)]))
    assert worked == {"searches": 1}
    assert found[8] == "C8's amount ($9) divided by C8's count (0) has no result: it is a division by zero."


def test_a_stated_answer_names_its_own_row(tmp_path, worked):
    found = reasons_of(run_of(tmp_path, "Decide whether a claim is receipted.", [(0, 1, 1, "yes")] * 20))
    assert worked == {"proofs": 1}
    assert found[11] == "C11 is receipted, given in claims.csv, row 13."


@pytest.mark.parametrize(
    ("rules", "most"),
    [
        (
            """The spend of an employee is the total amount of all claims where the claim's claimant is the employee.
            Decide the spend of an employee.""",
            4,
        ),
        (
            """A claim is repeated exactly when there is another claim where
            the other claim's count is the claim's count.
            Decide whether a claim is repeated.""",
            2,
        ),
        (
            """[A] The rate of a claim is the claim's count.\n[B] The rate of a claim is the claim's claimant's grade.
            Decide the rate of a claim.""",
            2,
        ),
        (
            """A claim is small exactly when the claim's amount is less than $60.
            A claim is easy if the claim is small or the claim is receipted.\nDecide whether a claim is easy.""",
            3,
        ),
    ],
    ids=["members", "witnesses", "conflicts", "the shallowest ground"],
)
def test_a_group_is_filled_in_as_each_rows_proof_has_it(tmp_path, worked, rules, most):
    sizes = [0, 2, 2, 6, 6, 7, 8, 15, 20, 31]
    claimants = [claimant for claimant, size in enumerate(sizes) for _ in range(size)]
    run = run_of(tmp_path, rules, [(at, n + 0.25, n % 70, "yes" if n % 2 else "no") for n, at in enumerate(claimants)])
    found = reasons_of(run)
    assert worked["proofs"] <= most
    assert found == reasons_of(run, with_reasons=False)


def test_the_rows_of_a_long_table_take_no_proofs(tmp_path, worked):
    rows = "".join(f"| at most {limit} | {limit * 2} |\n" for limit in range(60))
    rules = f"""The band of a claim is given by the first matching row of this table:
| count | band |\n|---|---|\n{rows}Decide the band of a claim."""
    run = run_of(tmp_path, rules, [(0, 1, n % 60, "yes") for n in range(90)])
    found = reasons_of(run)
    assert not worked
    assert found == reasons_of(run, with_reasons=False)


@needs_shared
@pytest.mark.parametrize("name", ["expenses", "flights", "gifts", "lending"])
def test_the_samples_get_the_reasons_of_their_proofs(name):
    folder = SHARED / "policies" / name
    run = Policy.from_text((folder / f"{name}.policy").read_text(encoding="utf-8")).run([folder / "data"], "2026-06-30")
    assert reasons_of(run) == reasons_of(run, with_reasons=False)


def test_a_witness_is_named_though_its_proof_reads_only_part_of_the_key(tmp_path):
    rules = """A claim is related exactly when there is another claim where
    the other claim's count is the claim's count or the other claim's amount is the claim's amount.
    Decide whether a claim is related."""
    found = reasons_of(run_of(tmp_path, rules, [(0, n, n // 2, "yes") for n in range(4)]))
    assert [reason[-4:] for reason in found] == [" C1.", " C0.", " C3.", " C2."]


def test_only_the_first_of_many_undecided_members_are_named(tmp_path, worked):
    rules = """The spend of an employee is the total amount of all claims where the claim's claimant is the employee.
    Decide the spend of an employee."""
    run = run_of(tmp_path, rules, [(n % 10, "" if n >= 20 else 1, 1, "yes") for n in range(100)])
    found = reasons_of(run)
    assert worked == {"searches": 1}
    assert found[4] == (
        "It turns on what is not given: the amount of C24, the amount of C34 and the amount of C44. "
        "It turns on further claims too."
    )
    assert len(run.ask("What is the spend of E4?").explanation().missing) == 8


def test_the_members_of_a_long_range_are_listed_in_the_order_of_their_rows(tmp_path):
    rules = """The rank of a claim is the number of claims (the peer) where
    the peer's amount is more than the claim's amount.
    Decide the rank of a claim."""
    found = reasons_of(run_of(tmp_path, rules, [(0, n * 37 % 300, 1, "yes") for n in range(300)]))
    assert found[0].endswith(": C1 counts, C2 counts, C3 counts, C4 counts, C5 counts and 294 more.")


def test_records_that_a_certificate_leaves_out_are_not_said_to_be_absent(tmp_path):
    rules = """[Rest] An employee is idle if any of these is true:
- there is no claim where the claim's claimant is the employee
- the employee's grade is 1."""
    decision = run_of(tmp_path, rules, [(1, 5, 1, "yes")]).ask("Is E1 idle?")
    assert decision.explanation().reasons == ("E1 is idle, by [Rest]: E1's grade is 1.",)
