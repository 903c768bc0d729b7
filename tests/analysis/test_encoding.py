"""The formulas say what the reasoner says. `tests/properties/harness.py` tells how to try more seeds."""

import random
from collections import Counter
from itertools import product

import pytest
import z3

from policy_studio import Policy
from policy_studio.analysis.smt.fixed_case import FixedCase
from policy_studio.analysis.smt.formulas import negated
from policy_studio.analysis.smt.solving import OutOfReach, entails
from policy_studio.logic.rules import Which
from tests.properties.declared_policies import declared_case
from tests.properties.harness import generated, run_of
from tests.properties.plain_policies import plain_case


def pinned(session, seed=0, share=0.9):
    """The run with most of its atoms handed to the solver, and formulas that put their facts back."""
    facts, chance = session.model.facts, random.Random(seed).random
    atoms = [
        (key, row)
        for key, predicate in session.book.predicates.items()
        if predicate.is_input or session.book.plain
        for row in product(*(facts.names[kind] for kind in predicate.argument_kinds))
        if len(facts.stated((key, row))) < 2 and chance() < share
    ]
    case = FixedCase(session, atoms, blanks=True, seconds=120)
    pins = [
        free.equals(*facts.stated(atom)) if facts.stated(atom) else negated(free.stated)
        for atom, free in case.atoms.items()
    ]
    return case, pins


@pytest.mark.parametrize(("generator", "usual"), [(plain_case, 8), (declared_case, 5)])
def test_given_its_facts_a_question_has_the_reasoners_answer_and_no_other(generator, usual):
    seen = Counter()
    for seed, written, policy in generated(generator, usual):
        run = run_of(policy, written)
        decisions = [(policy.read.question(text).query, run.ask(text).answer) for text in written.questions]
        case, pins = pinned(run.session, seed)
        try:
            asked = [(case.answer(query), answer) for query, answer in decisions if not isinstance(query, Which)]
        except OutOfReach as reason:
            assert "could not be read" in str(reason), seed
            continue
        solver, (constraints, inexact) = case._solver, case._side_constraints()
        solver.require(call.definition for call in constraints.approximations if call.definition is not None)
        if solver.model(*pins, inexact):
            # Only two things make it inexact: a real conflict, and a rule that is undecided and has a rival.
            kinds = {answer.kind for _, answer in decisions}
            has_rivals = any(map(run.session.model.can_be_contested, run.session.book.predicates))
            assert "Conflict" in kinds or (has_rivals and "Unknown" in kinds), seed
            seen["doubted"] += 1
            continue
        assert solver.model(*pins), seed
        for (answers, answer), text in zip(asked, written.questions, strict=False):
            assert solver.model(*pins, negated(answers.equals(answer))) is None, (seed, text, answer)
            seen[answer.kind] += 1
    assert {"True", "False", "Unknown"} <= set(seen)


TIMES = """
A business day is any day except a Saturday, a Sunday or a bank holiday.
2024-01-01 is a bank holiday. 2024-03-01 is a bank holiday. 2023-12-29 is a bank holiday.
A trip has a start (a date and time), an end (a date and time) and a count (a number).
"""
MOMENTS = [
    "2024-01-31T23:30-05:00",
    "2024-02-01T04:30+00:00",
    "2024-02-29T00:15+09:00",
    "2023-12-28T12:00+00:00",
    "1900-02-28T23:59:59.5+05:45",
    "9999-12-31T23:00-03:00",
]


@pytest.mark.parametrize(
    "calculation",
    [
        "(the trip's count) months after the trip's start",
        "(the trip's count) hours before the trip's start",
        "(the trip's count) business days after the trip's start",
        "the number of whole months from the trip's start to the trip's end",
        "the number of hours from the trip's start to the trip's end",
        "the later of the trip's start and the trip's end",
        "the date of the trip's start",
        "the month of the trip's end",
        "the trip's count to the power of 9",
    ],
)
def test_times_with_offsets_are_calculated_as_the_reasoner_does(calculation, tmp_path):
    policy, chance = Policy.from_text(f"{TIMES}The result of a trip is {calculation}."), random.Random(calculation)
    for start in MOMENTS:
        end, count = chance.choice(MOMENTS), chance.choice([-13, -2, 0, 1, 1.5, 3])
        (facts := tmp_path / "facts.txt").write_text(
            f"T1's start is {start}. T1's end is {end}. T1's count is {count}."
        )
        run, question = policy.run(facts), "What is the result of T1?"
        case, pins = pinned(run.session, share=1)
        same = case.answer(policy.read.question(question).query).equals(run.ask(question).answer)
        assert case.solve(*pins, same) is not None and case.solve(*pins, negated(same)) is None, (start, end, count)


def test_a_free_cell_ranges_over_what_the_reader_accepts_and_prefers_cents():
    policy = Policy.from_text(
        "A claim has an amount (money in USD, at least $0, at most $100).\n"
        "A claim is odd exactly when the claim's amount times 3 is between $100 and $101.\n"
        "A claim is large exactly when the claim's amount is more than $100. C1 is a claim."
    )
    case = FixedCase(policy.run().session, [atom := ("the amount of a claim", ("C1",))], seconds=60)
    odd, large = (case.answer(policy.read.question(f"Is C1 {word}?").query) for word in ("odd", "large"))
    amount = case.solve(odd.true)[atom]
    assert 100 <= 3 * amount <= 101 and (100 * amount).denominator == 1
    assert case.solve(large.true) is None


def test_entailment_is_classical():
    rain, wet = z3.Bools("rain wet")
    assert entails([z3.Implies(rain, wet), z3.Not(wet)], z3.Not(rain))
    assert not entails([z3.Implies(rain, wet), wet], rain)
