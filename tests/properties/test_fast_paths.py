"""Each fast path gives the naive evaluator's answers, with proofs that the checker passes."""

import random
from collections import Counter
from datetime import date

import pytest

from policy_studio import verify
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import RecordPacker, unpacked_evidence
from policy_studio.evidence.model import Data
from policy_studio.logic.json_codec import encode_policy, encode_scope
from policy_studio.reasoner.fixpoint import universal_negation
from policy_studio.reasoner.relational import join_plan, relations, seminaive, solver
from tests.properties.bulk_policies import join_case, path_case, row_case
from tests.properties.declared_policies import declared_case
from tests.properties.harness import answer_of, evidence_of, generated
from tests.properties.naive import Naive


@pytest.fixture(autouse=True)
def however_few_the_records(monkeypatch):
    monkeypatch.setattr(solver, "FEWEST_FACTS", 0)
    for module in (join_plan, seminaive, relations):
        monkeypatch.setattr(module, "BATCH_ROWS", 2)
    monkeypatch.setattr(relations, "_LONGEST_SCANNED", 2)


def in_columns(policy, case):
    return packed(policy.read.book, evidence_of(policy.read.book, case))


def packed(book, evidence):
    """Through the log's packing, which holds in columns whatever records it can."""
    packer = RecordPacker(evidence, encode_policy(book), ())
    entries = [loads(payload) for table in packer.tables.values() for payload in packer.packed(table)]
    return Data(unpacked_evidence(entries, packer.layout | encode_scope(evidence), book.predicates))


def naive_answers(case):
    naive = Naive(case)
    return {question: naive.answer(asked) for question, asked in case.questions.items()}


@pytest.mark.parametrize(
    ("generator", "count", "path"), [(declared_case, 14, "columns"), (row_case, 8, "columns"), (join_case, 10, "joins")]
)
def test_answers_and_their_proofs(generator, count, path):
    taken = Counter()
    for seed, case, policy in generated(generator, count):
        run = policy.run(in_columns(policy, case), date.fromordinal(case.today))
        decisions = {question: run.ask(question) for question in case.questions}
        assert {question: answer_of(it) for question, it in decisions.items()} == naive_answers(case), seed
        for decision in random.Random(seed).sample(list(decisions.values()), min(len(decisions), 12)):
            decision.conclusion()
        assert verify(decision.certificate()).valid, seed
        assert decision.trace(), seed
        bulk = run.session.model.relational
        taken.update(columns=len(bulk.columns("party").solved), joins=len(bulk.joined))
    assert taken[path] > 0


def test_paths_of_every_shape(monkeypatch):
    taken = 0
    for seed, case, policy in generated(path_case, 40):
        monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 99 * (seed % 2))
        run = policy.run(in_columns(policy, case), date.fromordinal(case.today))
        decisions = {question: run.ask(question) for question in case.questions}
        assert {question: answer_of(it) for question, it in decisions.items()} == naive_answers(case), seed
        for decision in random.Random(seed).sample(list(decisions.values()), 3):
            assert verify(decision.certificate()).valid, seed
        taken += "a party likes a party" in run.session.model.relational.joined
    assert taken > 0


def expected_decisions(case):
    """In order: the outcomes about one kind go together, record by record, and so do those with no variable."""
    naive, refused = Naive(case), case.doubtful | {name for _, name in case.unreadable}
    for kind in dict.fromkeys(kind for kind, _ in case.decides):
        for name in (name for name in case.records.get(kind, [""]) if name not in refused):
            about = ((kind, name),) if kind else ()
            yield from ((about, naive.answer(query(name))) for own, query in case.decides if own == kind)
