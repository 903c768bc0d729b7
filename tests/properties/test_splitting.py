"""A run that is cut into partitions gives what the whole run gives, and one that cannot be is left whole."""

import random
from datetime import UTC, datetime

import pytest

from policy_studio import Policy
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import RecordPacker, unpacked_evidence
from policy_studio.checker.batch import splitting
from policy_studio.logic.json_codec import encode_query, encode_scope
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import OutcomeQuestions
from tests.properties.harness import seeds
from tests.properties.keyed_policies import FEATURES, VOCABULARY, policy_with, random_data, random_features

NOW = datetime(2026, 6, 30, tzinfo=UTC)


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(splitting, "_OWN_PER_SHARED_ROW", 0)


class Logged:
    """A run as the log would hold it."""

    def __init__(self, policy, data):
        self.policy, self.book = policy, policy.read.book
        session = Session(policy.plan, data.evidence, NOW)
        self.encoded = session.encoded_policy
        packer = RecordPacker(data.evidence, self.encoded, ())
        self.entries = {kind: list(map(loads, packer.packed(table))) for kind, table in packer.tables.items()}
        self.event = {"as_of": session.encoded_now, **encode_scope(data.evidence), **packer.layout}
        self.queries = [encode_query(Question("", outcome.query)) for outcome in self.book.outcomes]

    def split(self, rows_wanted):
        sizes = {kind: len(entries) for kind, entries in self.entries.items()}
        return splitting.split_run(self.encoded, self.event, self.queries, sizes, self.entries.get, rows_wanted)

    def held_by(self, partition):
        return [self.entries[kind][row] for kind, rows in partition.rows.items() for row in rows]

    def decided_by(self, partition, outcome, is_first):
        if not outcome.variables:
            return [()] * is_first
        kind = outcome.variables[0].kind
        return [((kind, self.entries[kind][row][2]),) for row in partition.own[kind]]

    def answers(self, partitions):
        found = []
        for partition in partitions:
            evidence = unpacked_evidence(self.held_by(partition), self.event, self.book.predicates)
            session = Session(self.policy.plan, evidence, NOW)
            for position, outcome in enumerate(self.book.outcomes):
                asked = OutcomeQuestions(self.policy.read, outcome)
                for about in self.decided_by(partition, outcome, partition is partitions[0]):
                    found.append((position, about, session.answer(Question("", asked.query_about(about))).json))
        return sorted(found)


@pytest.mark.parametrize("seed", seeds(30))
def test_partitions_give_the_whole_runs_answers(seed):
    rng = random.Random(seed)
    features = random_features(rng)
    policy, gaps = policy_with(*features), rng.choice([0, 0.03, 0.12])
    run = Logged(policy, random_data(policy, seed, gaps))
    partitions = run.split(rng.choice([1, 7]))
    if not all(FEATURES[name].keeps_to_claimant for name in features):
        assert len(partitions) == 1
    elif not any(FEATURES[name].joins_rows for name in features) or not (gaps or "stated row" in features):
        assert len(partitions) > 1
    assert run.answers(partitions) == run.answers(run.split(1_000))


@pytest.mark.parametrize("name", [name for name, feature in FEATURES.items() if not feature.keeps_to_claimant])
def test_a_policy_that_reads_across_claimants_is_left_whole(name):
    policy = policy_with("daily total", name)
    assert len(Logged(policy, random_data(policy, 0, gaps=0)).split(1)) == 1


def test_a_blank_key_leaves_the_run_whole_only_if_rows_range_over_their_own_key():
    def count(feature):
        policy = policy_with(feature)
        return len(Logged(policy, random_data(policy, 0, gaps=0.3)).split(7))

    assert count("daily total") > 1
    assert count("duplicates") == 1


def test_rows_that_nothing_ranges_over_are_cut_into_ranges_without_being_read():
    policy = policy_with("own fields", "referred record")
    run = Logged(policy, random_data(policy, 0, gaps=0.1))
    sizes = {"claim": 24, "employee": 6}
    partitions = splitting.split_run(run.encoded, run.event, run.queries, sizes, pytest.fail, 10)
    assert [partition.rows["claim"] for partition in partitions] == [range(8), range(8, 16), range(16, 24)]
    assert [len(partition.own["employee"]) for partition in partitions] == [6, 0, 0]


def test_text_keys_that_differ_in_case_stay_together():
    policy = Policy.from_text(
        VOCABULARY
        + """The city total of a claim is the total amount of all claims (the other claim) where
        the other claim's city is the claim's city. Decide the city total of a claim."""
    )
    run = Logged(policy, random_data(policy, 0, gaps=0))
    partitions = run.split(1)
    assert sum(bool(partition.own["claim"]) for partition in partitions) == 3
    assert run.answers(partitions) == run.answers(run.split(1_000))


def test_a_partition_is_several_times_the_size_of_the_shared_tables(monkeypatch):
    monkeypatch.undo()
    policy = policy_with("daily total")
    partitions = Logged(policy, random_data(policy, 0, gaps=0)).split(1)
    assert sum(bool(partition.own["claim"]) for partition in partitions) == 2
