"""Reading with a memory gives exactly what reading afresh gives, whatever was edited."""

import random
import re

import pytest

from policy_studio.evidence.included_files import whole_text
from policy_studio.language.compiler import compile_policy
from policy_studio.language.incremental import Memory
from policy_studio.locations import resource
from tests.benchmarks import long_policies

POLICIES = {
    path.stem: whole_text(path.read_text(encoding="utf-8"), path)
    for path in sorted(resource("samples").glob("*/*.policy"))
}
POLICIES["plain"] = (
    long_policies.plain(3) + "# More\nBirds can fly. The gas meter reads the dial. Bob is a bank manager."
)
STRAYS = [
    "A claim is a kind of record.", "Times are in Europe/Berlin.", "The cut-off is 2026-03-01T09:00.", "C1 is a party.",
    "A party has an amount (a number of km, optional).", "A claim has no excess.", "Dial is a person.", "Ann is late.",
    "Gas things are red.", "\n## Example: more\n", "\n# Rules\n", "optional", "\n",
]  # fmt: skip


def everything(compiled):
    source = compiled.source
    return repr([compiled.book, *compiled.meanings.values()]), compiled.problems, source.spans, source.mentions


def edited(text, chance):
    kind = chance.random()
    if kind < 0.2:  # a term changes wherever it stands before some point
        word, cut = chance.choice(re.findall(r"\w{3,}", text)), chance.randrange(len(text))
        return text[:cut].replace(word, chance.choice([word + "s", "USD", "EUR", "date"])) + text[cut:]
    parts = re.split(r"(?<=\.\s)" if kind < 0.65 else r"(?<=\s)", text)
    at = chance.randrange(len(parts))
    parts[at] = chance.choice(
        ["", parts[at][1:], *(f"{parts[at]}{more} " for more in chance.sample(parts + STRAYS * 3, 3))]
    )
    return "".join(parts)


@pytest.mark.parametrize("name", POLICIES)
def test_remembered_readings_equal_fresh_ones_after_random_edits(name):
    chance, memory, text = random.Random(name), Memory(), POLICIES[name]
    for _ in range(15):
        text = edited(POLICIES[name] if chance.random() < 0.4 else text, chance)
        assert everything(compile_policy(text, memory=memory)) == everything(compile_policy(text)), text


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("A bill has a sum (money in USD). A bill is big if its sum is $5.", "USD", "EUR"),
        ("A bill has a sum (a number). A bill is big if its sum is 5.", "number", "number, optional"),
        ("A bill has a sum (a number). The cap is 5. A bill is big if its sum is the cap.", "is 5", "is $5"),
        ("Times are in Europe/Berlin. The start is 2026-03-01T09:00.", "Europe/Berlin", "Asia/Tokyo"),
        (
            "A bill has a sum (a number). A fee has a sum (a number). X is a bill. X's sum is 1.",
            "is a bill",
            "is a fee",
        ),
        (
            "A bill has a twin (a bill). A bill is odd if its twin is Late.",
            "bill).",
            "bill). A bill may or may not be late.",
        ),
        ("If a person is red then they are big. Bob is a cat.", "cat", "person"),
        ("The vendor handles customer records. Bob handles customer records.", "Bob handles", "Bob sees"),
    ],
)
def test_an_edit_reaches_the_sentences_that_depend_on_it(text, old, new):
    memory, changed = Memory(), text.replace(old, new, 1)
    before = everything(compile_policy(text, memory=memory))
    assert before != everything(compile_policy(changed, memory=memory)) == everything(compile_policy(changed))


@pytest.mark.parametrize(
    ("text", "added"),
    [(long_policies.declared(4), "A claim is odd if its amount is $1.\n"), (long_policies.plain(4), "Elm is odd.\n")],
    ids=["declared", "plain"],
)
def test_a_new_predicate_leaves_the_other_sentences_unread(text, added):
    memory = Memory()
    assert compile_policy(text, memory=memory).book
    assert compile_policy(added + text, memory=memory).book
    assert memory.misses == 1
