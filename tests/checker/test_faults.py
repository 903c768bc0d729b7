"""Faults planted in the reasoner. Each gives a wrong answer, which the checker stops from being shown."""

from datetime import timedelta

import pytest

from policy_studio import CheckFailed, Policy
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.fixpoint import grounding, well_founded
from policy_studio.reasoner.semantics import aggregates, arithmetic, dates, evaluator
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.stratification import Plan

CLAIMS = """
An employee is a kind of record. There are no other claims.
A claim has a claimant (an employee), an amount (money in USD, at least $0) and a spend date (a date).
A business day is any day except a Saturday, a Sunday or a bank holiday. 2026-02-02 is a bank holiday.
E1 is an employee. E2 is an employee.
C1 is a claim. C1's claimant is E1. C1's amount is $25. C1's spend date is 2026-01-31.
C2 is a claim. C2's claimant is E1. C2's amount is $2.50.
C3 is a claim. C3's claimant is E2.
The spend of an employee is the total amount of all claims where the claim's claimant is the employee.
"""

# For each fault: what is replaced, by what (given the original), a policy, a question and the right answer.
FAULTS = {
    "forward chaining stops early": (
        (grounding.Grounder, "_fire"),
        lambda fire: lambda self, join, *rest: join.rule.number < 2 and fire(self, join, *rest),
        "Bob is red. Red things are blue. Blue things are green.",
        "Is Bob green?",
        "True",
    ),
    "a presumption stands against a fact": (
        (Judge, "_presumable"),
        lambda _: lambda *_: True,
        "Bob is blue. Unless shown otherwise, a person is not blue.",
        "Is Bob blue?",
        "True",
    ),
    "exceptions are ignored": (
        (Judge, "unopposed"),
        lambda _: lambda *_: True,
        "Bob is red. [A] Red things are blue. Despite [A], big things are not blue.",
        "Is Bob blue?",
        "Unknown",
    ),
    "conflicts go unnoticed": (
        (well_founded.WellFoundedModel, "_store"),
        lambda _: lambda self, cell, known: self.table.update({cell: known & 1 or known}),
        "Bob is red. Red things are blue. Red things are not blue.",
        "Is Bob blue?",
        "Conflict",
    ),
    "circles are never closed": (
        (well_founded.WellFoundedModel, "_close"),
        lambda _: lambda self: False,
        "Bob is red. If Bob is blue or is not red then Bob is blue. "
        "Blue things are red. Whatever cannot be shown is false.",
        "Is Bob blue?",
        "False",
    ),
    "the closed world is assumed": (
        (Plan, "closed_world_covers"),
        lambda _: lambda *_: True,
        "Bob is big. Red things are blue.",
        "Is Bob blue?",
        "Unknown",
    ),
    "more than is taken for at least": (
        (evaluator, "compare"),
        lambda compare: lambda operator, arguments: compare(operator.replace(">", ">="), arguments),
        CLAIMS + "A claim is large exactly when the claim's amount is more than $25.",
        "Is C1 large?",
        "False",
    ),
    "halves are rounded to even": (
        (evaluator, "calculate"),
        lambda calculate: lambda operator, both: 2 if both[0] == 2.5 else calculate(operator, both),
        CLAIMS + "The refund of a claim is the claim's amount rounded to the nearest $1.",
        "What is the refund of C2?",
        "3",
    ),
    "a month is thirty days": (
        (dates, "_months_later"),
        lambda _: lambda moment, months: moment + timedelta(30 * months),
        CLAIMS + "The deadline of a claim is 1 month after the claim's spend date.",
        "What is the deadline of C1?",
        "2026-02-28",
    ),
    "holidays are forgotten": (
        (Context, "counts_in"),
        lambda _: lambda self, calendar, day, passing: day.weekday() < 5,
        CLAIMS + "The deadline of a claim is 1 business day after the claim's spend date.",
        "What is the deadline of C1?",
        "2026-02-03",
    ),
    "an index loses a record": (
        (Facts, "_matching"),
        lambda matching: lambda *arguments: matching(*arguments)[:1],
        CLAIMS,
        "What is the spend of E1?",
        "27.5",
    ),
    "a missing amount counts as zero": (
        (evaluator, "aggregate_of"),
        lambda _: lambda operator, members: aggregates.aggregate_of(operator, []),
        CLAIMS,
        "What is the spend of E2?",
        "Unknown",
    ),
    "bounds are lost": (
        (evaluator, "calculate"),
        lambda _: lambda operator, arguments: arithmetic.calculate(operator, [UNKNOWN, 1]),
        CLAIMS + "A claim is costly if the claim's amount plus $10 is more than $5.",
        "Is C3 costly?",
        "True",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_checker_catches(fault, monkeypatch):
    (owner, name), spoil, text, question, right = FAULTS[fault]
    assert Policy.from_text(text).ask(question).certificate()["answer"] == right
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    decision = Policy.from_text(text).ask(question)
    assert decision.answer != right
    with pytest.raises(CheckFailed):
        decision.certificate()
