"""A run that is cut into partitions gives what the whole run gives, and one that cannot be is left whole."""

import random
from contextlib import suppress
from datetime import UTC, date, datetime

import pytest

from policy_studio import Policy
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.checker.batch import splitting
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.set_checker import SetChecker
from policy_studio.evidence.model import Data
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import OutcomeQuestions
from policy_studio.runs.record_entries import PackedRecords
from policy_studio.runs.set_check import members_in
from tests.properties.harness import evidence_of, generated, seeds
from tests.properties.join_policies import joining_case
from tests.properties.keyed_policies import FEATURES, VOCABULARY, policy_with, random_data, random_features

NOW = datetime(2026, 6, 30, tzinfo=UTC)


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(splitting, "_OWN_PER_SHARED_ROW", 0)


class Logged:
    """A run as the log would hold it."""

    def __init__(self, policy, data, now=NOW):
        self.policy, self.book, self.now = policy, policy.read.book, now
        records = PackedRecords.pack(Session(policy.plan, data.evidence, now), (), {})
        self.encoded, self.event = records.setting.encoded_policy, records.setting.run
        self.entries = {kind: list(records.parsed(kind)) for kind in records.payloads}
        self.outcomes = [OutcomeQuestions(policy.read, outcome) for outcome in self.book.outcomes]

    @property
    def queries(self):
        return [asked.encoded for asked in self.outcomes]

    def split(self, rows_wanted):
        sizes = {kind: len(entries) for kind, entries in self.entries.items()}
        return splitting.split_run(self.encoded, self.event, self.queries, sizes, self.entries.get, rows_wanted)

    def held_by(self, partition):
        return [self.entries[kind][row] for kind, rows in partition.rows.items() for row in rows]

    def decided_by(self, partition, asked, is_first):
        if not asked.outcome.variables:
            return [()] * is_first
        kind = asked.outcome.variables[0].kind
        return [((kind, self.entries[kind][row][2]),) for row in partition.own[kind]]

    def answers(self, partitions):
        """The reasoner's."""
        found = []
        for partition in partitions:
            evidence = unpacked_evidence(self.held_by(partition), self.event, self.book.predicates)
            session = Session(self.policy.plan, evidence, self.now)
            for position, asked in enumerate(self.outcomes):
                for about in self.decided_by(partition, asked, partition is partitions[0]):
                    found.append((position, about, session.answer(Question("", asked.query_about(about))).json))
        return sorted(found)

    def selections(self, partitions):
        """The set checker's. One that several partitions ask must be the same in each."""
        found = {}
        for partition in partitions:
            checker = SetChecker(self.encoded, self.event, self.held_by(partition), unasked=partition.unasked)
            for asked in self.outcomes:
                subjects = self.decided_by(partition, asked, is_first=True)
                kind = asked.outcome.variables[0].kind if asked.outcome.variables else None
                checker.answers(asked.encoded, kind, [name for about in subjects for _, name in about])
            selections = checker.selections()
            for key in selections.members:
                members = members_in(selections, *key)
                members = members if isinstance(members, str) else sorted(members)
                assert found.setdefault(key, members) == members
        return found

    def assert_as_whole(self, partitions):
        whole = self.split(1_000)
        assert self.answers(partitions) == self.answers(whole)
        with suppress(Declined):  # Such a run is not split.
            assert self.selections(partitions) == self.selections(whole)


@pytest.mark.parametrize("seed", seeds(20))
def test_partitions_give_the_whole_runs_answers_and_selections(seed):
    rng = random.Random(seed)
    features = random_features(rng)
    policy, gaps = policy_with(*features), rng.choice([0, 0.03, 0.12])
    run = Logged(policy, random_data(policy, seed, gaps))
    partitions = run.split(rng.choice([1, 7]))
    if not all(FEATURES[name].keeps_to_claimant for name in features):
        assert len(partitions) == 1
    elif not any(FEATURES[name].joins_rows for name in features) or not (gaps or "stated row" in features):
        assert len(partitions) > 1
    run.assert_as_whole(partitions)


def test_each_outcome_of_a_random_policy_that_splits_is_as_in_the_whole_run():
    split = 0
    for seed, case, policy in generated(joining_case, 12):
        print("seed", seed)
        now = policy.time_of_run(date.fromordinal(case.today))
        run = Logged(policy, Data(evidence_of(policy.read.book, case)), now)
        for asked in list(run.outcomes):
            run.outcomes = [asked]
            if len(partitions := run.split(1)) > 1:
                run.assert_as_whole(partitions)
                split += 1
    assert split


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


def test_a_partition_asks_what_an_outcome_needs_though_it_has_none_of_its_subjects():
    policy = policy_with("daily total", "second kind")
    run = Logged(policy, random_data(policy, 29, gaps=0))
    partitions = run.split(1)
    assert any(partition.own["claim"] and not partition.own["trip"] for partition in partitions)
    run.assert_as_whole(partitions)


def test_text_keys_that_differ_in_case_stay_together():
    policy = Policy.from_text(
        VOCABULARY
        + """The city total of a claim is the total amount of all claims (the other claim) where
        the other claim's city is the claim's city. Decide the city total of a claim."""
    )
    run = Logged(policy, random_data(policy, 0, gaps=0))
    partitions = run.split(1)
    assert sum(bool(partition.own["claim"]) for partition in partitions) > 1
    run.assert_as_whole(partitions)


def test_a_partition_is_several_times_the_size_of_the_shared_tables(monkeypatch):
    monkeypatch.undo()
    policy = policy_with("daily total")
    partitions = Logged(policy, random_data(policy, 0, gaps=0)).split(1)
    assert sum(bool(partition.own["claim"]) for partition in partitions) == 2
