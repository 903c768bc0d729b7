"""The set checker gives the naive evaluator's answers, and selections that are exact and are enough for every proof."""

import json
import random
from collections import Counter
from datetime import date
from itertools import product

import pytest

from policy_studio import Policy
from policy_studio.checker.batch.asked import differences
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.frames.columns import Column
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.batch.joins import binders, index, segments, selector
from policy_studio.checker.batch.rules import conclusions
from policy_studio.checker.batch.set_checker import UNEXAMINED
from policy_studio.checker.kernel.certificate import check
from policy_studio.evidence.model import Data
from policy_studio.logic.values import plain_text
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import OutcomeQuestions
from tests.checker.sets import LoggedRun
from tests.properties.bulk_policies import join_case, row_case
from tests.properties.declared_policies import declared_case
from tests.properties.harness import evidence_of, generated, seeds
from tests.properties.join_policies import joining_case
from tests.properties.naive import Naive
from tests.properties.split_policies import arithmetic_case, own_loop_case, split_case, split_evidence

GENERATORS = [
    (joining_case, 30),
    (declared_case, 8),
    (row_case, 4),
    (join_case, 4),
    (split_case, 4),
    (arithmetic_case, 2),
    (own_loop_case, 2),
]


def take_short_cuts_early(monkeypatch, seed):
    """The cases have few records and few rules, so each seed lowers some of the thresholds."""
    monkeypatch.setattr(selector, "_FEW_CANDIDATES", 8 if seed % 4 == 0 else 0)
    monkeypatch.setattr(selector, "_FIRST_TRIES", 1 + seed % 3)
    for module in (selector, binders):
        monkeypatch.setattr(module, "PAIRS_PER_BATCH", 1000 if seed % 3 else 2)
    monkeypatch.setattr(segments, "SMALLEST_BLOCK", 32 if seed % 5 == 0 else 1 + seed % 2)
    monkeypatch.setitem(index._MOST_GAPS, HOLDS, 1 + 7 * (seed % 2))
    monkeypatch.setattr(conclusions, "_MANY_RULES", 24 if seed % 7 < 3 else 0)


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


@pytest.fixture
def members_are_exact(monkeypatch):
    """Each selection that is found is compared with the settled part's truth for every record of the kind."""
    find = selector.Selector._members

    def find_and_compare(self, frame, logged):
        found, names = find(self, frame, logged), self.table.names
        pairs = list(product(range(frame.size), range(len(names))))
        bound = frame.take([owner for owner, _ in pairs])
        bound = bound.binding(self.site.variable.name, Column.unshared([names[row] for _, row in pairs]))
        truths = dict(zip(pairs, self._evaluator.all_hold(self.site.settled, bound), strict=True))
        for owner, own in enumerate(found):
            members = [row for row in range(len(names)) if truths[owner, row] != FAILS]
            holding = [row for row in members if truths[owner, row] == HOLDS == self.table.existence[row]]
            assert sorted(segments.rows_of(own)) == (holding[:1] if holding and self.site.takes_witness else members)
        return found

    monkeypatch.setattr(selector.Selector, "_members", find_and_compare)


@pytest.mark.parametrize(("generator", "count"), GENERATORS)
def test_answers_selections_and_proofs(generator, count, monkeypatch, members_are_exact):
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


PEERS = """\
A sale has a shop (text), a buyer (text, optional), a price (a number, at least 0), a margin (a number, between 0 and 4),
a day (a date) and a start (a date and time). A sale may or may not be paid.
"""
HAVE_BUYERS = "the peer has a buyer and the sale has a buyer"
LINKS = [
    "the peer's shop is the sale's shop",
    f"{HAVE_BUYERS} and the peer's buyer is the sale's buyer",
    "the peer's price is the sale's margin",
    f"{HAVE_BUYERS} and the peer's buyer is not the sale's buyer",
    "the peer's margin is not the sale's price",
    "the peer's price is more than the sale's price",
    "the sale's margin divided by 3 is at least the peer's price",
    "the peer's price plus the peer's margin is less than the sale's margin plus 3",
    "the peer's price is between the sale's margin and the sale's price",
    "the peer's price minus the sale's price is at least the sale's margin",
    "the sale's price minus the peer's margin is more than 1.5",
    "the difference between the peer's price and the sale's price is at most 1",
    "the difference between the sale's price and the peer's price is less than the sale's margin",
    "the number of days from the peer's day to the sale's day is between 0 and 2",
    "the number of hours from the sale's start to the peer's start is less than the sale's margin",
    "the peer's start is on or before the sale's start",
    "the peer's start is the sale's start",
    "the peer's day is after 1 day before the sale's day",
    "the peer is paid",
    "the sale is paid",
]
RANGING = [
    "The result of a sale is the total margin of all sales (the peer) where {}.\nDecide the result of a sale.",
    "The result of a sale is the average price of all sales (the peer) where {}.\nDecide the result of a sale.",
    "The result of a sale is the highest margin of all sales (the peer) where {}.\nDecide the result of a sale.",
    "A sale is matched exactly when there is a sale (the peer) where {}.\nDecide whether a sale is matched.",
]


def random_sales(rng, blanks):
    yield "sale,shop,buyer,price,margin,day,start,paid"
    for number in range(24):
        cells = [
            rng.choice("aAb"),
            rng.choice("xyz"),
            rng.choice(["0", "0.5", "1", "1.50", "2", "4", "6"]),
            rng.choice(["0", "1", "2.5", "4"]),
            f"2026-01-0{rng.randint(1, 5)}",
            f"2026-01-01T0{rng.randint(1, 6)}:00:00+0{rng.randint(0, 1)}:00",
            rng.choice(["yes", "yes", "no"]),
        ]
        yield ",".join([f"S{number}", *("" if rng.random() < blanks else cell for cell in cells)])


def test_every_kind_of_link_finds_just_the_members(tmp_path, monkeypatch, members_are_exact):
    for seed in seeds(40):
        rng = random.Random(seed)
        take_short_cuts_early(monkeypatch, seed)
        links = [LINKS[seed % len(LINKS)], *rng.sample(LINKS, rng.randint(0, 2))]
        policy = Policy.from_text(PEERS + rng.choice(RANGING).format("all of these are true:\n- " + "\n- ".join(links)))
        (tmp_path / "sales.csv").write_text("\n".join(random_sales(rng, rng.choice([0, 0.05, 0.2]))))
        run, (outcome,) = policy.run(tmp_path), policy.read.book.outcomes
        logged = LoggedRun(run)
        for name, answer in logged.decide(logged.checker(), outcome).items():
            asked = OutcomeQuestions(policy.read, outcome).about([("sale", name)])
            assert answer == run.session.answer(asked).json, (seed, name)


@pytest.mark.parametrize(("generator", "count"), [(joining_case, 20), (declared_case, 3), (join_case, 2)])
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
