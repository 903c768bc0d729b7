"""The fast paths do not waste the allowance of work on what the general reasoner answers within it."""

from itertools import product

import pytest

from policy_studio import Policy
from policy_studio.logic import limits

OUTRANKED = """\
An employee has a grade (a whole number).
A claim has a claimant (an employee) and an amount (money in USD).
A claim is outranked if the claim's claimant is an employee and another claim's claimant is the employee
and the other claim's amount is more than the claim's amount.
Otherwise a claim is not outranked.
Decide whether a claim is outranked.
"""


@pytest.fixture(autouse=True)
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "WORK_BASE", 0)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 20)


def test_a_witness_among_many_pairs_is_found_within_the_limit(tmp_path):
    (tmp_path / "employees.csv").write_text("employee,grade\nAnn,1\n")
    rows = "".join(f"C{n},Ann,{300 - n}\n" for n in range(300))
    (tmp_path / "claims.csv").write_text(f"claim,claimant,amount\n{rows}")
    assert [str(it.answer) for it in Policy.from_text(OUTRANKED).decide(tmp_path)] == ["False"] + ["True"] * 299


def test_a_rule_that_wins_in_many_ways_is_worked_out_once(tmp_path):
    colours = "red", "blue", "green", "pink"
    lower = "A claim may or may not be {0}. [{0}] The deadline of a claim is its start if the claim is {0}.\n"
    policy = Policy.from_text(
        "A business day is any day except a Saturday or a Sunday.\n"
        "A claim has a start (a date) and a term (a whole number).\n"
        + "".join(map(lower.format, colours))
        + "Despite [red], [blue], [green], [pink], the deadline of a claim is (its term) business days after its start."
        "\nDecide the deadline of a claim."
    )
    ways = enumerate(product(("yes", "no", ""), repeat=len(colours)))
    rows = "".join(f"C{n},2026-01-05,{5 + n % 2 * 195},{','.join(way)}\n" for n, way in ways)
    (tmp_path / "claims.csv").write_text(f"claim,start,term,{','.join(colours)}\n{rows}")
    assert [str(it.answer) for it in policy.decide(tmp_path)] == (["2026-01-12", "2026-10-12"] * 41)[:81]
