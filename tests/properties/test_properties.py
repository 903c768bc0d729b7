"""What holds of every policy, tried on seeded random ones. `harness.py` says how to try more."""

import json
import os
import random
import re
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path

import jsonschema
import pytest

from policy_studio import Policy, verify
from policy_studio.locations import resource
from tests.properties.cases import ALWAYS, Sentence
from tests.properties.declared_policies import declared_case, input_atoms, possible_outcomes
from tests.properties.harness import answer_of, answers_of, fingerprint, generated, run_of
from tests.properties.naive import Naive
from tests.properties.naive_depths import least_depths
from tests.properties.plain_policies import plain_case
from tests.properties.regulation_policies import regulation_case

GENERATORS = {"plain": (plain_case, 30), "declared": (declared_case, 14), "regulations": (regulation_case, 10)}
every_generator = pytest.mark.parametrize("language", GENERATORS)


@cache
def cases(language):
    """Each case with its policy and the product's answers."""
    return [(seed, case, policy, answers_of(policy, case)) for seed, case, policy in generated(*GENERATORS[language])]


@cache
def programs():
    return list(generated(lambda seed: plain_case(seed, normal=True), 25))


@every_generator
def test_the_reasoner_agrees_with_the_naive_evaluator(language):
    """Every question has the answer that the definition of the language gives it."""
    seen = set()
    for seed, case, _, answers in cases(language):
        naive = Naive(case)
        assert answers == {question: naive.answer(query) for question, query in case.questions.items()}, seed
        seen |= {answer for answer in answers.values() if isinstance(answer, str)}
    assert seen == {"True", "False", "Unknown", "Conflict"}


def literals(condition):
    if condition[0] == "count":
        return [literal for part in condition[2] for literal in literals(part)]
    return [(False, condition[1]) if condition[0] == "not" else (True, condition)]


def test_the_closed_world_is_the_well_founded_model():
    """A logic program has the answers of Van Gelder's alternating fixpoint."""
    for seed, case, policy in programs():
        naive = Naive(case)
        ground = [(atom, []) for atom in case.facts]
        for atom in (atom for key in case.predicates for atom in naive.atoms(key)):
            for rule, bound, _ in naive.instances(atom):
                ground.append(
                    (
                        atom,
                        [(affirmed, naive.atom(statement, bound)) for affirmed, statement in literals(rule.condition)],
                    )
                )

        def consequences(supposed, ground=ground):
            found = set()
            for _ in ground:
                found = {c for c, body in ground if all(a in found if yes else a not in supposed for yes, a in body)}
            return found

        true = set()
        while (more := consequences(possible := consequences(true))) != true:
            true = more
        for question, answer in answers_of(policy, case).items():
            if (query := case.questions[question])[0] == "whether":
                [(affirmed, statement)] = literals(query[1])
                atom = naive.atom(statement, {})
                expected = "Unknown" if atom in possible - true else str((atom in true) == affirmed)
                assert answer == expected, (seed, question)


def test_the_proof_shown_has_the_least_depth():
    """No proof of a True or a False is shallower than the depth that is reported."""
    deepest = 0
    for seed, case, policy, *_ in (*cases("plain"), *programs()):
        naive, run = Naive(case), policy.run()
        depths = least_depths(naive)
        # A conditional Otherwise has depth 0 where it closes a circle, and the depth of a rule elsewhere.
        in_conflict = "Conflict" in map(naive.answer, case.questions.values())
        if in_conflict or any(rule.mode == "otherwise" and rule.condition != ALWAYS for rule in case.rules):
            continue
        for question, (form, term, *_) in case.questions.items():
            if form == "whether" and (decision := run.ask(question)).answer != "Unknown":
                [(affirmed, statement)] = literals(term)
                atom, outcome = naive.atom(statement, {}), (decision.answer == "True") == affirmed
                assert decision.depth == depths.get((atom, outcome), 0), (seed, question)
                deepest = max(deepest, decision.depth)
    assert deepest >= 3


@every_generator
def test_every_certificate_verifies_and_explains(language):
    """Each answer's proof passes in its whole run and alone, fits the schema, and can be put into words."""
    schema = jsonschema.Draft202012Validator(json.loads(resource("certificate.schema.json").read_text("utf-8")))
    for seed, case, policy, _ in cases(language):
        run = run_of(policy, case)
        decisions = [run.ask(question) for question in case.questions]
        for decision in decisions:
            decision.conclusion()
        for decision in random.Random(seed).sample(decisions, min(len(decisions), 3)):
            assert decision.explanation().reasons, (seed, decision.question)
        written = json.dumps(decision.certificate())
        assert verify(written).valid, seed
        schema.validate(json.loads(written))
        assert len(decision.trace()) > 0


@pytest.mark.parametrize("language", ["plain", "declared"])
def test_order_names_and_unrelated_facts_change_no_answer(language):
    """Shuffling the sentences, renaming the words and adding facts that no rule reads leave every answer as it was."""
    words = {"red": "mauve", "blue": "amber", "likes": "helps", "like": "help", "Ann": "Zed", "score": "mark"}

    def renamed(text):
        return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), text)

    unrelated = {"plain": "Ann is tall. Ann does not know Ann.", "declared": "A ship has a flag (text). S1 is a ship."}
    for seed, case, _, answers in cases(language)[::2]:
        sentences = [*case.sentences, Sentence(unrelated[language])]
        random.Random(seed).shuffle(sentences)
        in_order = (sentence for sentence in case.sentences if sentence.ordered)
        text = "\n".join((next(in_order) if sentence.ordered else sentence).text for sentence in sentences)
        run = run_of(Policy.from_text(renamed(text)), case)
        for question, answer in answers.items():
            expected = sorted(map(renamed, answer)) if isinstance(answer, list) else answer
            assert answer_of(run.ask(renamed(question))) == expected, (seed, question)


def test_filling_in_an_unknown_input_changes_nothing_that_was_decided():
    """More facts turn no True, False or value into anything else, not even into Conflict. Presumptions aside."""
    compared = 0
    for seed, case, policy, answers in cases("declared"):
        if any(rule.mode == "presumption" for rule in case.rules):
            continue
        rng, naive = random.Random(seed), Naive(case)
        for _ in range(3):
            fuller = replace(case, facts=deepcopy(case.facts), unreadable=set(), incomplete=set(), doubtful=set())
            for atom in input_atoms(case):
                if not naive.stated(atom) and (naive.unreadable(atom) or rng.random() < 0.7):
                    fuller.facts[atom] = [rng.choice(possible_outcomes(case, atom[0]))]
            after = answers_of(policy, fuller)
            for question, answer in answers.items():
                if answer not in ("Unknown", "Conflict") and not isinstance(answer, list):
                    assert after[question] == answer, (seed, question)
                    compared += 1
    assert compared > 50


def test_certificates_are_the_same_on_every_run():
    """Another process, with other hashes, writes the very same certificates."""
    script = "from tests.properties.harness import fingerprint; print(fingerprint())"
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], env=environment)
    assert printed.decode().strip() == fingerprint()
