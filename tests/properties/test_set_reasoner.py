"""The set reasoner gives the naive evaluator's answers, by whichever way it joins and indexes."""

from collections import Counter
from datetime import date

import pytest

from policy_studio.reasoner.relational import matching, rule_cases, solver, vectors
from tests.properties.bulk_policies import join_case, row_case
from tests.properties.declared_policies import declared_case
from tests.properties.harness import answer_of, evidence_of, generated
from tests.properties.join_policies import joining_case
from tests.properties.naive import Naive
from tests.properties.regulation_policies import regulation_case
from tests.properties.test_fast_paths import packed


@pytest.mark.parametrize(
    ("generator", "count"),
    [(joining_case, 50), (declared_case, 6), (row_case, 2), (join_case, 4), (regulation_case, 14)],
)
def test_answers_are_the_naive_ones(generator, count, monkeypatch):
    monkeypatch.setattr(solver, "FEWEST_FACTS", 0)
    strata = Counter()
    for seed, case, policy in generated(generator, count):
        monkeypatch.setattr(matching, "FEW_PAIRS_EACH", 4 * (seed % 2))
        monkeypatch.setattr(matching, "BATCH_PAIRS", 1000 if seed % 3 else 2)
        monkeypatch.setattr(rule_cases, "FEWEST_INDEXED", 12 if seed % 5 < 2 else 0)
        monkeypatch.setattr(vectors, "_MOST_CODES", 256 if seed % 7 < 4 else 2)
        naive, book = Naive(case), policy.read.book
        expected = {question: naive.answer(asked) for question, asked in case.questions.items()}
        if naive.swung:
            continue
        run = policy.run(packed(book, evidence_of(book, case)), date.fromordinal(case.today))
        assert {question: answer_of(run.ask(question)) for question in case.questions} == expected, seed
        solved = run.session.model.relational.evaluator.solved
        strata.update("loop" if policy.plan.strata[key].recursive else "other" for key in solved)
    assert strata["other"] > 0
    assert strata["loop"] > 0 or generator is not joining_case
