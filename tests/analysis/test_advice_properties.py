"""Advice on seeded random policies, held against the naive evaluator and against trying every case."""

import random
from dataclasses import replace
from datetime import date
from fractions import Fraction
from itertools import product
from operator import ne

import pytest

from policy_studio import Policy
from policy_studio.analysis.advice import situation, what_if_runs
from policy_studio.analysis.advice.situation import NO_OTHERS
from tests.properties.declared_policies import INPUTS, declared_case
from tests.properties.harness import generated, run_of, seeds
from tests.properties.naive import Naive
from tests.properties.plain_policies import plain_case

OPEN = ("Unknown", "Conflict")


@pytest.fixture(autouse=True)
def as_with_much_data(monkeypatch):
    """Suggestions are then tried on the narrowed records alone, so that a fault in narrowing shows."""
    monkeypatch.setattr(situation, "_SMALL", 0)


def naive_answer(case, question, supposed):
    facts = case.facts | {cell: [value] for cell, value in supposed.items() if cell[0] != NO_OTHERS}
    unreadable = case.unreadable - {(key, *row) for key, row in supposed}
    incomplete = case.incomplete - {row[0] for key, row in supposed if key == NO_OTHERS}
    found = Naive(replace(case, facts=facts, unreadable=unreadable, incomplete=incomplete))
    return found.answer(case.questions[question])


def naive_cell(case, cell):
    return next((name for name in case.predicates if f" {name} " in f"{cell[0]} "), cell[0]), cell[1]


def naive_value(value):
    return value.toordinal() if isinstance(value, date) else value


def naive_form(answer):
    return ("value", naive_value(answer.value)) if answer.kind == "value" else answer.kind


def claimed_values(change, case, rng):
    """The value that was confirmed, and some of those that the words also cover."""
    yield from map(naive_value, (change.value, *change.also))
    if change.span:
        name, near = naive_cell(case, change.atom)[0], naive_value(change.value)
        steps = [1, 2, 7, 40, 400] + [Fraction(1, 1000), Fraction(7, 3)] * (name in ("budget", "gain"))
        low, high = (end and (naive_value(end[0]), end[1]) for end in (change.span.low, change.span.high))
        low, high = low or INPUTS[name].declared.low, high or INPUTS[name].declared.high
        inside = [at for step in steps for at in (near - step, near + step) if low <= (at, 0) <= high]
        yield from rng.sample(inside, min(len(inside), 3))


def advised(generator, count, each):
    for seed, case, policy in generated(generator, count):
        run, rng = run_of(policy, case), random.Random(seed)
        questions = [question for question, query in case.questions.items() if query[0] != "which"]
        for question in rng.sample(questions, min(len(questions), each)):
            yield seed, rng, case, run.ask(question)


@pytest.mark.parametrize(("generator", "count", "each"), [(plain_case, 6, 2), (declared_case, 3, 3)])
def test_every_suggestion_gives_the_answer_that_it_promises(generator, count, each, monkeypatch):
    monkeypatch.setattr(what_if_runs, "_WORK", 30_000)
    tried = 0
    for seed, rng, case, decision in advised(generator, count, each):
        for suggestion in decision.advice().suggestions[:6]:
            assert suggestion.answer.kind not in OPEN
            assert suggestion.answer != decision.answer
            cells = [naive_cell(case, change.atom) for change in suggestion.changes]
            for values in product(*(list(claimed_values(change, case, rng)) for change in suggestion.changes)):
                found = naive_answer(case, decision.question, dict(zip(cells, values, strict=True)))
                assert found == naive_form(suggestion.answer), (seed, decision.question, suggestion.text, values)
                tried += 1
    assert tried > 1


SMALL = {"size": range(10), "load": range(6), "paid": (True, False), "late": (True, False)}
SMALL_VOCABULARY = """A job has a size (a whole number, between 0 and 9) and a load (a whole number, between 0 and 5).
A job may or may not be paid. A job may or may not be late.
"""
FORMS = [
    *("{} plus {}", "{} minus {}", "{} times {}", "the greater of {} and {}", "the difference between {} and {}"),
    *("{} rounded down to 3", "{} divided by 2"),
]


def small_policy(rng):
    def figure(depth):
        if not depth or rng.random() < 0.4:
            return rng.choice(["the job's size", "the job's size", "the job's load", "3"])
        return f"({rng.choice(FORMS).format(figure(depth - 1), figure(depth - 1))})"

    def test():
        if rng.random() < 0.35:
            return f"the job is {rng.choice(['', 'not '])}{rng.choice(['paid', 'late'])}"
        subject = rng.choice([figure(2), "the job's score"])
        return f"{subject} is {rng.choice(['at most ', 'more than ', '', 'not '])}{rng.randint(0, 9)}"

    rules = [
        f"The score of a job is {figure(2)} if the job's size is at most {rng.randint(0, 9)}.",
        f"Otherwise the score of a job is {figure(1)}.",
        *(f"A job is fine if {' and '.join(test() for _ in range(rng.randint(1, 2)))}." for _ in range(4)),
        "Otherwise a job is not fine.",
    ]
    return Policy.from_text(SMALL_VOCABULARY + "\n".join(rules))


def test_advice_agrees_with_trying_every_case(tmp_path):
    """No smaller change flips an answer, every value in a span does, and what is called inevitable is."""
    seen = set()
    cases = list(product(*SMALL.values()))
    for seed in seeds(8):
        rng = random.Random(seed)
        policy = small_policy(rng)
        blanked = [tuple(None if rng.random() < 0.35 else value for value in rng.choice(cases)) for _ in range(5)]
        names = {case: f"J{number}" for number, case in enumerate(dict.fromkeys([*cases, *blanked]))}
        rows = (",".join([name, *("" if v is None else str(v) for v in case)]) for case, name in names.items())
        (tmp_path / "jobs.csv").write_text("\n".join([f"job,{','.join(SMALL)}", *rows]))
        run = policy.run(tmp_path / "jobs.csv")
        answers = {case: str(run.ask(f"{name} is fine.").answer) for case, name in names.items()}
        for case in [*rng.sample(cases, 2), *blanked]:
            advice = run.ask(f"{names[case]} is fine.").advice()
            for suggestion in advice.suggestions:
                covered = covered_by(suggestion, case)
                assert {answers[other] for other in covered} == {str(suggestion.answer)}, (seed, case, suggestion.text)
                seen |= {"span" for change in suggestion.changes if change.span}
            if None not in case:
                apart = [sum(map(ne, case, other)) for other in cases if answers[other] != answers[case]]
                assert {len(s.changes) for s in advice.suggestions} == set(sorted(apart)[:1]), (seed, case)
                seen |= set(sorted(apart)[:1])
            elif advice.inevitable is not None:
                fillings = [other for other in cases if all(a in (None, b) for a, b in zip(case, other, strict=True))]
                assert {answers[other] for other in fillings} == {str(advice.inevitable)}, (seed, case)
                seen.add("inevitable")
    assert seen >= {"span", "inevitable", 1, 2}


def covered_by(suggestion, case):
    """The fully known cases that its words speak of."""
    allowed = {name: SMALL[name] if value is None else [value] for name, value in zip(SMALL, case, strict=True)}
    for change in suggestion.changes:
        name, span = next(name for name in SMALL if name in change.atom[0]), change.span
        inside = [v for v in SMALL[name] if span and (span.low or (0, 0)) <= (v, 0) <= (span.high or (9, 0))]
        allowed[name] = inside or [change.value]
    return product(*allowed.values())
