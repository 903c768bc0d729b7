"""Damaged policies give messages or checked answers, and never an exception."""

import random
import re

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.test import run_examples
from policy_studio.evidence.included_files import whole_text
from policy_studio.language.compiler import compile_policy
from policy_studio.locations import resource

SAMPLES = sorted(resource("samples").glob("*/*.policy"))
ODD = [
    *".,:()[]\"|-#>$%'?\n\t",
    "not",
    "and",
    "or",
    "if",
    "then",
    "a",
    "the",
    "is",
    "of",
    "where",
    "unless",
    "it",
    "its",
    "another",
]
ODD += ["0", "-1", "none", "any", "today", "'s", "Otherwise", "Despite", "9" * 30, "2026-02-30", "\x00", "😀", "has no"]


def mutated(text, rng):
    parts = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = parts or [" "]
        at, other = rng.randrange(len(parts)), rng.randrange(len(parts))
        match rng.randrange(5):
            case 0:
                del parts[at : at + rng.choice([1, 2, 6])]
            case 1:
                parts.insert(at, f" {rng.choice(ODD)} ")
            case 2:
                parts[at] = rng.choice(ODD)
            case 3:
                parts[at], parts[other] = parts[other], parts[at]
            case _:
                parts[at:at] = parts[other : other + rng.randrange(12)]
    return "".join(parts)


def exercise(text):
    """Whether it could be read. What can be read is run, with every proof checked and explained."""
    compiled = compile_policy(text)
    for problem in compiled.problems:
        assert 0 <= problem.start <= problem.end <= len(text) and problem.message
    if compiled.book is not None:
        try:
            run_examples(Policy.from_text(text))
        except InputError as error:
            assert str(error)
    return compiled.book is not None


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_mutated_sample(sample):
    rng, text = random.Random(sample.stem), whole_text(sample.read_text(encoding="utf-8"), sample)
    assert {exercise(mutated(text, rng)) for _ in range(30)} == {True, False}
