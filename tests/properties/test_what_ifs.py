"""A what-if decides again only some rows, over only some records, and yet gives a fresh run's answers."""

import random
from collections import ChainMap
from dataclasses import replace
from datetime import date

import pytest

from policy_studio.actions.case_table import CaseTables
from policy_studio.evidence.model import Data
from policy_studio.logic.records import DAY_LIST, Fact, Source
from policy_studio.logic.values import Text
from policy_studio.runs.slicing.sliced_runs import IndexedRun
from tests.properties.harness import evidence_of, generated, seeds
from tests.properties.join_policies import joining_case
from tests.properties.keyed_policies import FEATURES, NAMES, policy_with, random_data
from tests.properties.regulation_policies import regulation_case

TYPED = Source("Ann", "typed", 0)


def with_changes(policy, data, rng):
    """One to three inputs get an outcome that some record has, as if it had been typed."""
    records = {kind: own for kind, own in data.evidence.records.items() if kind != DAY_LIST}
    facts = [fact for own in records.values() for record in own.values() for fact in record.facts]
    changed = {kind: {} for kind in records}
    for model in rng.sample(facts, rng.choice([1, 1, 3])):
        kinds = policy.read.book.predicates[model.predicate].argument_kinds
        names = tuple(rng.choice(list(records[kind])) for kind in kinds)
        outcome = rng.random() < 0.5 if isinstance(model.outcome, bool) else model.outcome
        old = changed[kinds[0]].get(names[0]) or records[kinds[0]][names[0]]
        kept = [fact for fact in old.facts if fact[:2] != (model.predicate, names)]
        unreadable = old.unreadable - {model.predicate} if len(names) == 1 else old.unreadable
        new_facts = (*kept, Fact(model.predicate, names, outcome, TYPED))
        changed[kinds[0]][names[0]] = replace(old, facts=new_facts, unreadable=unreadable)
    overlaid = {kind: ChainMap(own, records[kind]) for kind, own in changed.items() if own}
    return Data(replace(data.evidence, records={**data.evidence.records, **overlaid}))


def cells(answers):
    return {(at, records): cell for at, column in answers.standing.items() for records, cell in column.items()}


def unchecked_cells(run):
    book = run.policy.read.book
    return {
        (book.outcomes.index(asked.outcome), records): (answer.kind, answer.value)
        for records, outcomes in run.subjects().items()
        for asked in outcomes
        for answer in [run.session.answer(asked.about(records))]
    }


def assert_what_ifs_are_fresh_runs(policy, data, rng, as_of=None):
    cases = CaseTables(policy.run(data, as_of), None)
    before = unchecked_cells(cases.run)
    for _ in range(3):
        run = policy.run(with_changes(policy, data, rng), as_of)
        assert before | cells(cases.what_if(run).decide()) == unchecked_cells(run)


@pytest.mark.parametrize("seed", seeds(12))
def test_what_ifs_over_claims_give_a_fresh_runs_answers(seed):
    rng = random.Random(seed)
    policy = policy_with(*dict.fromkeys([rng.choice(["daily total", "duplicates"]), *rng.sample(list(FEATURES), 2)]))
    assert_what_ifs_are_fresh_runs(policy, random_data(policy, seed, rng.choice([0, 0.05, 0.15])), rng)


@pytest.mark.parametrize("seed", seeds(4))
@pytest.mark.parametrize("relation", ["concluded relation", "stated relation"])
def test_what_ifs_through_a_relation_give_a_fresh_runs_answers(relation, seed):
    policy = policy_with(relation)
    assert_what_ifs_are_fresh_runs(policy, random_data(policy, seed, gaps=seed % 2 / 5), random.Random(seed))


@pytest.mark.parametrize(("generator", "count"), [(joining_case, 8), (regulation_case, 4)])
def test_what_ifs_over_random_joins_give_a_fresh_runs_answers(generator, count):
    for seed, case, policy in generated(generator, count):
        data = Data(evidence_of(policy.read.book, case))
        print("seed", seed)
        assert_what_ifs_are_fresh_runs(policy, data, random.Random(seed), date.fromordinal(case.today))


def changed_run(policy, data, kind, name, field, value):
    old = data.evidence.records[kind][name]
    kept = (fact for fact in old.facts if fact.predicate != field)
    new = replace(old, facts=(*kept, Fact(field, (name,), value, TYPED)))
    records = {**data.evidence.records, kind: ChainMap({name: new}, data.evidence.records[kind])}
    return IndexedRun(policy.run(data)).changed_to(policy.run(Data(replace(data.evidence, records=records))))


def field_of(data, name, field):
    return next(fact.outcome for fact in data.evidence.records["claim"][name].facts if f" {field} " in fact.predicate)


def test_a_moved_claim_reaches_its_old_and_its_new_group_and_no_other():
    policy = policy_with("daily total")
    data = random_data(policy, 1, gaps=0)
    group_of = {
        name: (field_of(data, name, "claimant"), field_of(data, name, "spend date"))
        for name in data.evidence.records["claim"]
    }
    claimant, day = group_of["C1"]
    other_day = next(its_day for who, its_day in group_of.values() if who == claimant and its_day != day)
    affected = changed_run(policy, data, "claim", "C1", "the spend date of a claim", other_day).affected()
    expected = {name for name, group in group_of.items() if group in ((claimant, day), (claimant, other_day))}
    assert affected.decisions == {0: [expected]}
    assert set(affected.run.data.evidence.records["claim"]) == expected


def test_a_cell_that_no_outcome_reads_reaches_nothing():
    policy = policy_with("daily total")
    changed = changed_run(policy, random_data(policy, 1, gaps=0), "claim", "C1", "the city of a claim", Text("Rome"))
    assert changed.affected().decisions == {}


def test_a_total_over_a_concluded_relation_is_reached_only_for_those_in_it():
    policy = policy_with("concluded relation")
    data = random_data(policy, 1, gaps=0)
    affected = changed_run(policy, data, "claim", "C1", "the amount of a claim", 100).affected()
    run = policy.run(data)
    concerned = [name for name in NAMES["employee"] if run.ask(f"Does C1 concern {name}?").answer.kind == "True"]
    assert len(concerned) < len(NAMES["employee"])
    assert affected.decisions[1] == [set(concerned)]


def test_a_record_whose_pairs_are_not_all_listed_may_be_in_a_relation_with_anyone():
    policy = policy_with("stated relation")
    data = random_data(policy, 1, gaps=0)
    employees = data.evidence.records["employee"]
    employees["E6"] = replace(employees["E6"], facts=(), complete=frozenset())
    affected = changed_run(policy, data, "claim", "C1", "the amount of a claim", 100).affected()
    (reached,) = affected.decisions[0]
    assert "E6" in reached
    assert reached < employees.keys()
