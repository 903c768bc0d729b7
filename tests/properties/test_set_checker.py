"""The set checker gives the naive evaluator's answers, and selections that are exact and are enough for every proof."""

import json
import random
from collections import Counter
from datetime import date

import pytest

from policy_studio.checker.batch.asked import differences
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.set_checker import UNEXAMINED
from policy_studio.checker.kernel.certificate import check
from policy_studio.evidence.model import Data
from policy_studio.logic.values import plain_text
from policy_studio.reasoner.session import Session
from tests.checker.sets import LoggedRun, require_exact_members, take_short_cuts_early
from tests.properties.bulk_policies import join_case, row_case
from tests.properties.declared_policies import declared_case
from tests.properties.harness import evidence_of, generated
from tests.properties.join_policies import joining_case
from tests.properties.naive import Naive
from tests.properties.regulation_policies import regulation_case
from tests.properties.split_policies import arithmetic_case, own_loop_case, split_case, split_evidence

GENERATORS = [
    (joining_case, 16),
    (declared_case, 8),
    (regulation_case, 10),
    (row_case, 4),
    (join_case, 4),
    (split_case, 4),
    (arithmetic_case, 2),
    (own_loop_case, 2),
]


def run_of(generator, policy, case):
    evidence = split_evidence if generator in (split_case, arithmetic_case, own_loop_case) else evidence_of
    return policy.run(Data(evidence(policy.read.book, case)), date.fromordinal(case.today))


def as_written(expected, answer):
    """The naive evaluator holds a date as a number, and a list of names in the order of the case."""
    if not isinstance(expected, tuple):
        return sorted(expected) if isinstance(expected, list) else expected
    _, value = expected
    is_date = isinstance(answer, str) and answer.count("-") == 2 and value is not None
    return plain_text(date.fromordinal(int(value)) if is_date else value)


def answered(checker, logged, questions):
    """The answer to each question that is not declined."""
    answers = {}
    for question in questions:
        try:
            answers[question] = logged.ask(checker, question)
        except Declined:
            continue
    return answers


@pytest.mark.parametrize(("generator", "count"), GENERATORS)
def test_answers_selections_and_proofs(generator, count, monkeypatch):
    require_exact_members(monkeypatch)
    questions = Counter()
    for seed, case, policy in generated(generator, count):
        take_short_cuts_early(monkeypatch, seed)
        naive, run = Naive(case), run_of(generator, policy, case)
        expected = {question: naive.answer(asked) for question, asked in case.questions.items()}
        logged = LoggedRun(run)
        checker = logged.checker()
        checker.validate()
        answers = answered(checker, logged, case.questions)
        questions.update(asked=len(case.questions), answered=len(answers))
        for question, answer in answers.items() if not naive.swung else ():
            found = sorted(answer) if isinstance(answer, list) else answer
            assert found == as_written(expected[question], answer), (seed, question)
        written = logged.members_in(checker.selections())
        for question in random.Random(seed).sample(sorted(answers), min(len(answers), 6)):
            session = Session.on_demand(policy.plan, run.session.evidence, run.session.now, checker.members)
            asked = run.parse(question)
            answer = session.answer(asked)
            certificate = json.loads(json.dumps(session.certificate(asked, answer, session.conclude(asked, answer))))
            assert check(certificate | {"answer": answers[question]}).problem is None, (seed, question)
        for name, members in written.items():
            assert sorted([members] if isinstance(members, str) else members) == sorted(checker.members(*name)), seed
    assert questions["answered"] > 0.3 * questions["asked"]


@pytest.mark.parametrize(
    ("generator", "count"), [(joining_case, 12), (declared_case, 3), (join_case, 2), (regulation_case, 4)]
)
def test_an_erasure_leaves_an_answer_as_it_was_or_unexamined(generator, count, monkeypatch):
    after = Counter()
    for seed, case, policy in generated(generator, count):
        take_short_cuts_early(monkeypatch, seed)
        logged = LoggedRun(run_of(generator, policy, case))
        whole = logged.checker()
        answers = answered(whole, logged, case.questions)
        selections = whole.selections()
        _, _, name, *_ = random.Random(seed).choice(logged.entries)
        checker = logged.checker_without(name, selections)
        for question, answer in answered(checker, logged, answers).items():
            assert answer in (answers[question], UNEXAMINED), (seed, question)
            after[answer is UNEXAMINED] += 1
        left = checker.selections()
        for it in differences(left, selections).wrong:
            assert isinstance(left.members[it], str) and isinstance(selections.members[it], str), (seed, it)
        assert f'"{name}"' not in json.dumps([list(left.parts.values()), list(left.members.values())]), seed
        is_held = any(name in json.dumps(entry) for entry in logged.entries if entry[2] != name)
        assert is_held or not any(f'"{name}"' in key for _, key in left.members), seed
    assert after[True] and after[False]
