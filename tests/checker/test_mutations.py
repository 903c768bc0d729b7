"""A certificate that passes fixes the answer: seeded searches for one that does not."""

import random
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import pytest

from policy_studio import Policy
from policy_studio.checker.kernel.certificate import RunChecker, check
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.logic.json_codec import encode_selection
from tests.properties.declared_policies import declared_case
from tests.properties.harness import generated, run_of
from tests.properties.plain_policies import plain_case

WORDS = ["True", "False", "Unknown", "Conflict"]
ODDITIES = [None, True, False, 0, 1, 2, -1, "", "1", "1/0", [], [[]], {}, {"unknown": {}}, {"conflict": True}, *WORDS]
both_languages = pytest.mark.parametrize(("generator", "usual"), [(plain_case, 10), (declared_case, 4)])


def places_in(data):
    """Every container in the data, with each of its keys."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from places_in(data[key])


def mutate(part, rng):
    places = list(places_in(part))
    (container, key), (other, other_key) = rng.choice(places), rng.choice(places)
    action = rng.choice(["drop", "repeat", "borrow", "borrow", "spoil"])
    if action == "drop":
        del container[key]
    elif action == "repeat" and isinstance(container, list):
        container.append(deepcopy(container[key]))
    else:
        container[key] = deepcopy(rng.choice(ODDITIES) if action == "spoil" else other[other_key])


@both_languages
def test_no_mutant_passes_with_another_answer_and_none_raises(generator, usual):
    passed = rejected = 0
    for seed, case, policy in generated(generator, usual):
        rng, run = random.Random(seed), run_of(policy, case)
        for question in rng.sample(list(case.questions), 3):
            honest = run.ask(question).certificate()
            for _ in range(12):
                mutant = deepcopy(honest)
                mutate(proof := {"steps": mutant["steps"], "uses": mutant["conclusion"]["uses"]}, rng)
                mutant["steps"], mutant["conclusion"]["uses"] = proof.get("steps"), proof.get("uses")
                mutant["answer"] = rng.choice([honest["answer"], *WORDS])
                valid = check(mutant).problem is None
                assert not valid or mutant["answer"] == honest["answer"], (seed, question)
                passed, rejected = passed + valid, rejected + (not valid)
            for _ in range(4):  # a changed policy or evidence may have another answer, but is never a traceback
                mutate(mutant := deepcopy(honest), rng)
                check(mutant)
    assert rejected > 5 * passed


def misinformed(case, policy, rng):
    """A run of the same rules on some of the facts. Its proofs are coherent, and often of other answers."""
    facts = {cell: outcomes for cell, outcomes in case.facts.items() if rng.random() < 0.75}
    if not policy.read.book.plain:
        return run_of(policy, replace(case, facts=facts, unreadable=set(), doubtful=set(), incomplete=set()))
    kept = [
        s for s in case.sentences if s.text.startswith(("[", "Whatever")) or "present" in s.text or rng.random() < 0.6
    ]
    return Policy.from_text(replace(case, sentences=kept).text).run()


def accept_what_passes(checker, graph, rng):
    """Offer every step, leaving out the citations of those that were refused, and now and then of others."""
    for selection in graph.selections:
        with suppress(Rejected):
            checker.selection(encode_selection(selection))
    numbers = {}
    for body in (step.body for step in graph.steps):
        for care in (0.8, 1):
            cited = {used: numbers[used] for used in body["uses"] if used in numbers and rng.random() < care}
            step = body | {"step": checker.valid_steps + 1, "uses": list(cited.values())}
            readings = [
                it | {"steps": [cited[n] for n in it["steps"] if n in cited]} for it in body.get("readings", ())
            ]
            with suppress(Rejected):
                checker.step(step | {"readings": readings})
                numbers[body["step"]] = checker.valid_steps
                break
    return numbers


@both_languages
def test_no_proof_from_other_facts_passes_with_another_answer(generator, usual):
    tempted = 0
    for seed, case, policy in generated(generator, usual):
        rng, true = random.Random(seed), run_of(policy, case)
        false = misinformed(case, policy, rng)
        decisions = [false.ask(question) for question in case.questions]
        conclusions = [decision.conclusion().body for decision in decisions]
        decisions[0].trace()
        checker = RunChecker(true.session.encoded_policy, true.session.encoded_evidence(), true.session.encoded_now)
        for conclusion in conclusions:
            with suppress(Rejected):
                checker.query(conclusion["query"])
        numbers = accept_what_passes(checker, false.session.graph, rng)
        for decision, conclusion in zip(decisions, conclusions, strict=True):
            truth = true.ask(decision.question).answer
            tempted += decision.answer != truth
            cone = [numbers[n] for n in false.session.graph.cone(conclusion["uses"]) if n in numbers]
            for uses in ([numbers[n] for n in conclusion["uses"] if n in numbers], *([n] for n in cone[-6:])):
                for answer in (answer for answer in (decision.answer.json, *WORDS) if truth != answer):
                    with pytest.raises(Rejected):
                        checker.answer(conclusion | {"uses": uses}, answer)
    assert tempted
