"""Each random run logs the naive evaluator's decisions, verifies and replays, and each of its decisions exports."""

from datetime import date

import pytest

from policy_studio import verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.reasoner.relational import vectors
from policy_studio.runs import collation, record_entries
from policy_studio.runs.verify.replay import replay
from tests.audit.support import proofs_of, query, take_the_fallback
from tests.properties.declared_policies import declared_case
from tests.properties.harness import answer_of, evidence_of, generated
from tests.properties.join_policies import joining_case
from tests.properties.naive import Naive
from tests.properties.regulation_policies import regulation_case
from tests.properties.split_policies import arithmetic_case, own_loop_case, split_case, split_evidence
from tests.properties.test_fast_paths import expected_decisions, packed


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 3)
    monkeypatch.setattr(collation, "BLOCK_SUBJECTS", 4)


def assert_holds(log, count, seed):
    assert verify_log(log).problems == (), seed
    replayed = replay(log)
    assert (replayed.replayed, replayed.mismatches) == (count, []), seed
    exported = list(logged_decisions(log))
    assert len(exported) == count
    for item in exported:
        assert verify(item.certificate).problems == (), (seed, item.row.question)
        assert check_receipt(item.certificate, item.receipt).problems == (), (seed, item.row.question)


def decided(seed, case, policy, log):
    """The decisions, which must be the naive evaluator's and those of a run that is not logged."""
    data, today = packed(policy.read.book, split_evidence(policy.read.book, case)), date.fromordinal(case.today)
    made = {}
    record_run(policy, log, data, today, on_decision=made.__setitem__)
    assert [(it.records, answer_of(it)) for it in made.values()] == list(expected_decisions(case)), seed
    unlogged = [(it.question, str(it.answer)) for it in policy.decide(data, today)]
    assert query(log, "SELECT question, answer FROM decisions ORDER BY id") == unlogged, seed
    assert_holds(log, len(made), seed)
    return made.values()


def features(case):
    found = {"duties": "must pay" in case.predicates, "days": case.days_given, "facts": case.in_policy}
    return [name for name, present in (found | {"unlogged": case.not_given}).items() if present]


def test_records_that_read_only_themselves(tmp_path, monkeypatch):
    seen = set()
    cases = [*generated(split_case, 6), *generated(arithmetic_case, 3), *generated(own_loop_case, 4)]
    for at, (seed, case, policy) in enumerate(cases):
        monkeypatch.setattr(vectors, "_MOST_CODES", 256 if seed % 2 else 2)
        made = decided(seed, case, policy, log := tmp_path / str(at))
        if proofs_of(log) == ["sets"]:
            seen.update([it.answer.kind for it in made], features(case))
    assert seen == {"True", "False", "Unknown", "Conflict", "value", "duties", "days", "facts", "unlogged"}


def is_judged_rightly(case):
    """The naive evaluator does not settle a loop whose totals swing."""
    naive = Naive(case)
    for asked in case.questions.values():
        naive.answer(asked)
    return not naive.swung


@pytest.mark.parametrize(
    ("generator", "proofs", "count"),
    [
        (joining_case, "sets", 12),
        (joining_case, "steps", 3),
        (regulation_case, "sets", 3),
        (regulation_case, "steps", 1),
    ],
)
def test_records_that_read_one_another(tmp_path, monkeypatch, generator, proofs, count):
    if proofs == "steps":
        take_the_fallback(monkeypatch)
    with_selections = []
    for seed, case, policy in generated(generator, count):
        if is_judged_rightly(case):
            decided(seed, case, policy, log := tmp_path / str(seed))
            with_selections += proofs_of(log) if query(log, "SELECT 1 FROM leaves WHERE kind = 'selection'") else []
    assert proofs in with_selections


@pytest.mark.parametrize("generator", [declared_case, joining_case])
def test_questions(tmp_path, generator):
    for seed, case, policy in generated(generator, 3):
        if not is_judged_rightly(case):
            continue
        book, made, naive = policy.read.book, {}, Naive(case)
        questions = list(case.questions)[seed % 4 :: 4]
        data, today = packed(book, evidence_of(book, case)), date.fromordinal(case.today)
        record_run(policy, tmp_path / str(seed), data, today, questions=questions, on_decision=made.__setitem__)
        assert list(map(answer_of, made.values())) == [naive.answer(case.questions[text]) for text in questions], seed
        assert_holds(tmp_path / str(seed), len(questions), seed)
