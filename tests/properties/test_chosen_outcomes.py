"""Groups, scopes and the author's reasons are the naive evaluator's, and their runs verify, also after erasures."""

import random
import re
from dataclasses import replace
from datetime import date

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.runs import choosing, partition, questions, record_entries, run
from policy_studio.runs.decide import decide_run
from tests.audit.support import take_the_fallback
from tests.properties.cases import Open, Sentence
from tests.properties.harness import answer_of, evidence_of, generated
from tests.properties.naive import Naive
from tests.properties.regulation_policies import regulation_case
from tests.properties.test_erasure import erase_some
from tests.properties.test_fast_paths import packed
from tests.properties.test_logged_runs import assert_holds

OUTCOMES = """Decide whether a party is open on a date, for the owner and the first day of each holding.
Decide the load of a party on a date, for the owner and the first day of each holding.
Decide whether a party is red if the party is blue.
Decide whether a holding is amber if the holding is voting."""


def choosing_case(seed):
    case = regulation_case(seed)
    case.sentences = [*(it for it in case.sentences if not it.text.startswith("Decide")), Sentence(OUTCOMES)]
    return case


def expected_decisions(case):
    """Each decision's names and answer, and the number that are out of scope."""
    naive, found, out_of_scope = Naive(case), [], 0
    values = (
        tuple(naive.value(("read", key, (("literal", name),)), {}) for key in ("owner", "first day"))
        for name in case.records["holding"]
    )
    for party, day in dict.fromkeys(it for it in values if not any(isinstance(value, Open) for value in it)):
        places = ("literal", party), ("literal", day)
        for query in ("whether", ("holds", "open", places)), ("what", ("read", "load", places)):
            found.append(((party, str(date.fromordinal(day))), naive.answer(query)))
    refused = case.doubtful | {name for _, name in case.unreadable}
    for kind, key, scope in ("party", "red", "blue"), ("holding", "amber", "voting"):
        for name in (name for name in case.records[kind] if name not in refused):
            if naive.shown(("holds", scope, (("literal", name),)), {}, False):
                out_of_scope += 1
            else:
                found.append(((name,), naive.answer(("whether", ("holds", key, (("literal", name),))))))
    return found, out_of_scope


def cases(count):
    return generated(choosing_case, count)


@pytest.mark.parametrize(("proofs", "count"), [("sets", 5), ("steps", 1)])
def test_the_chosen_decisions_are_logged(tmp_path, monkeypatch, proofs, count):
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 3)
    monkeypatch.setattr(questions, "_FEWEST_BY_SHAPE", 0)
    if proofs == "steps":
        take_the_fallback(monkeypatch)
    for seed, case, policy in cases(count):
        book, made, log = policy.read.book, {}, tmp_path / str(seed)
        summary = record_run(policy, log, packed(book, evidence_of(book, case)), on_decision=made.__setitem__)
        decisions = [(tuple(name for _, name in it.records), answer_of(it)) for it in made.values()]
        assert (decisions, summary.out_of_scope) == expected_decisions(case), seed
        assert_holds(log, len(made), seed)


@pytest.mark.parametrize("proofs", ["sets", "steps"])
def test_a_run_that_passes_over_a_group_does_not_verify(tmp_path, monkeypatch, proofs):
    _, case, policy = next(cases(1))

    def all_but_one(outcome, *arguments):
        choice = choosing.choose(outcome, *arguments)
        return choice._replace(subjects=choice.subjects[:-1]) if outcome.grouping else choice

    with monkeypatch.context() as patch:
        for module in (partition, run):
            patch.setattr(module, "choose", all_but_one)
        if proofs == "steps":
            take_the_fallback(patch)
        record_run(policy, tmp_path / "log", packed(policy.read.book, evidence_of(policy.read.book, case)))
    assert any("It skips “open” for" in problem for problem in verify_log(tmp_path / "log").problems)


def test_a_question_that_means_a_group_is_the_same_case(tmp_path):
    _, case, policy = next(cases(1))
    data, log = packed(policy.read.book, evidence_of(policy.read.book, case)), tmp_path / "log"
    record_run(policy, log, data)
    first = next(logged_decisions(log)).row
    (again,) = record_run(policy, log, data, questions=[first.question]).ids
    assert next(logged_decisions(log)).row.standing.decision == again
    assert verify_log(log).problems == ()


def test_an_erasure_leaves_a_run_of_groups_whole(tmp_path):
    for seed, case, policy in cases(2):
        erase_some(tmp_path / f"{seed}.log", policy, replace(case, questions=list(case.questions)[:1]), seed)


def test_the_reasons_in_a_table_are_the_naive_ones_and_those_of_each_decision():
    seen = set()
    for seed, case, _ in cases(8):
        text, naive = case.text, Naive(case)
        plain = [rule for rule in case.rules if rule.predicate == "amber" and rule.mode == "plain"]
        for rule in plain:
            opening = rf"(\[R{rule.sentence}\] A holding is (not )?amber) if"
            text = re.sub(opening, rf'\1 (reason: "Rule {rule.sentence}") if', text)
        policy = Policy.from_text(text)
        trial = policy.run(packed(policy.read.book, evidence_of(policy.read.book, case)))
        tabled, singly = (decide_run(trial, with_reasons=wanted) for wanted in (True, False))
        for ours, theirs in zip(tabled.blocks(), singly.blocks(), strict=True):
            pairs = list(zip(tabled.decisions(ours), singly.decisions(theirs), strict=True))
            for in_table, decision in random.Random(seed).sample(pairs, min(len(pairs), 5)):
                assert in_table.reason() == decision.reason(), (seed, decision.question)
                for rule in plain if decision.outcome == "amber" else ():
                    applies = naive.shown(rule.condition, {"holding": decision.records[0][1]}, True)
                    is_reason = applies and decision.answer == str(rule.outcome) and f'"Rule {rule.sentence}"' in text
                    assert (f"Rule {rule.sentence}" in decision.messages.true) == is_reason, seed
                    seen.add(is_reason)
    assert seen == {True, False}
