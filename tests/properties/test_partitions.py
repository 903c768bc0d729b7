"""Splitting a run into partitions changes no answer, and no comparison of two versions."""

import pickle
import random
import re
from collections import Counter
from dataclasses import replace
from datetime import date
from itertools import count

import pytest

from policy_studio import Policy, PolicyError
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log
from policy_studio.checker.batch import splitting
from policy_studio.evidence.model import Data
from policy_studio.logic.chunked import held_chunks
from policy_studio.logic.field_columns import sliced
from policy_studio.logic.records import Evidence
from policy_studio.reasoner.relational import solver
from policy_studio.runs import answering, record_entries
from policy_studio.runs.compare import on_data, on_log
from policy_studio.workers.executors import THIS_PROCESS
from tests.audit.support import query
from tests.properties.harness import answer_of, generated
from tests.properties.join_policies import joining_case
from tests.properties.split_policies import own_loop_case, split_case, split_evidence
from tests.properties.test_fast_paths import expected_decisions, packed


@pytest.fixture(autouse=True)
def however_few_the_records(monkeypatch):
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 3)
    monkeypatch.setattr(splitting, "_OWN_PER_SHARED_ROW", 0)


def keyed_case(seed):
    return next(case for case in map(joining_case, count(100 * seed)) if case.shape == "keyed")


def streamed(policy, case):
    evidence = packed(policy.read.book, split_evidence(policy.read.book, case)).evidence

    def in_stretches(table):
        def stretches(cells):
            return held_chunks([sliced(cells, slice(start, start + 3)) for start in range(0, len(table), 3)])

        return replace(table, fields={key: it._replace(cells=stretches(it.cells)) for key, it in table.fields.items()})

    return Data(Evidence({kind: in_stretches(table) for kind, table in evidence.records.items()}, evidence.complete))


@pytest.mark.parametrize("generator", [split_case, own_loop_case, keyed_case])
def test_a_streamed_table_gets_the_naive_answers(generator, monkeypatch):
    monkeypatch.setattr(solver, "FEWEST_FACTS", 0)
    split, answered = [], answering.answered_by_partition
    monkeypatch.setattr(answering, "answered_by_partition", lambda *given: split.append(given) or answered(*given))
    for seed, case, policy in generated(generator, 6):
        data = pickle.loads(pickle.dumps(streamed(policy, case)))
        decisions = list(policy.decide(data, date.fromordinal(case.today)))
        assert [(it.records, answer_of(it)) for it in decisions] == list(expected_decisions(case)), seed
        assert all(it.verification.valid for it in random.Random(seed).sample(decisions, min(len(decisions), 3))), seed
    assert split


def about_each_record(text):
    return re.sub(r"(?m)^Decide (?!.*\ba (party|holding)\b).*$", "", text)


def test_a_split_run_logs_what_a_whole_one_does(monkeypatch, tmp_path):
    most_partitions = 0
    for seed, case, policy in generated(keyed_case, 8):
        policy, data = Policy.from_text(about_each_record(policy.text)), streamed(policy, case)
        today, counting, logs = date.fromordinal(case.today), Counting(), [tmp_path / f"{seed}{it}" for it in "ab"]
        record_run(policy, logs[0], data, today, executor=counting)
        with monkeypatch.context() as patch:
            patch.setattr(record_entries, "PARTITION_ROWS", 1000)
            record_run(policy, logs[1], data, today)
            assert verify_log(logs[0]).problems == (), seed
        assert verify_log(logs[1]).problems == (), seed
        for sql in ("SELECT question, answer FROM decisions", "SELECT payload FROM leaves WHERE kind = 'selection'"):
            assert query(logs[0], sql) == query(logs[1], sql), seed
        most_partitions = max(most_partitions, counting.pieces.total())
    assert most_partitions > 1


def edited(text, rng):
    """With other figures in some of its sentences, or a narrower range for a field."""
    for _ in range(20):
        try:
            return Policy.from_text(re.sub(r"(?<= )\d(?=[ .,)])", lambda it: rng.choice(it[0] * 4 + "13"), text))
        except PolicyError:
            continue
    return Policy.from_text(text)


class Counting:
    def __init__(self):
        self.pieces = Counter()

    def map(self, function, pieces):
        for piece in pieces:
            self.pieces[function] += 1
            yield function(pickle.loads(pickle.dumps(piece)))


def test_comparing_by_partitions_finds_the_same_flips_and_causes(monkeypatch, tmp_path):
    counting, flips = Counting(), 0
    for seed, case, policy in generated(keyed_case, 8):
        old = Policy.from_text(about_each_record(policy.text)) if seed % 3 else policy
        new, log = edited(old.text, random.Random(seed)), tmp_path / str(seed)
        data, today = streamed(policy, case), date.fromordinal(case.today)
        record_run(old, log, data, today)
        found = []
        for executor in (counting, THIS_PROCESS):
            with monkeypatch.context() as patch:
                for module in (on_data, on_log) if executor is THIS_PROCESS else ():
                    patch.setattr(module, "shared_partitions", lambda *records: None)
                tallies = (
                    on_data.changes_in_data(old, new, data, today, executor, lambda *_: None),
                    on_log.changes_in_log(old, new, log, None, None, executor, lambda *_: None),
                )
            found.append(
                [(it.compared, sorted(it.changed, key=lambda it: it.decision or 0), it.warnings) for it in tallies]
            )
        assert found[0] == found[1], seed
        flips += len(tallies[0].changed)
    assert flips and counting.pieces[on_data._compare_partition] and counting.pieces[on_log._compare_partition]
