"""The usual plural is displayed, and both it and the regular one are read."""

import sys

import pytest

from policy_studio.language.compiler import compile_policy, read_policy
from policy_studio.language.editing.glossary import Glossary
from policy_studio.language.editing.renaming import renaming
from policy_studio.language.inflection import _usual_plural, plural, regular_plural
from policy_studio.logic.terms import Statement
from tests.language.helpers import answer, problems

PLURALS = {
    "claim": "claims",
    "analysis": "analyses",
    "risk analysis": "risk analyses",
    "criterion": "criteria",
    "basis of claim": "bases of claim",
    "request for leave": "requests for leave",
    "chairman": "chairmen",
    "salesperson": "salespeople",
    "series": "series",
    "premium": "premiums",
    "bonus": "bonuses",
    "schema": "schemas",
    "specimen": "specimens",
}


@pytest.mark.parametrize(("noun", "many"), [*PLURALS.items(), ("PO", "POs")])
def test_the_usual_plural_is_displayed(noun, many):
    assert plural(noun) == many


@pytest.mark.parametrize("kind", PLURALS)
def test_a_kind_is_read_in_both_plurals(kind):
    for many in {plural(kind), regular_plural(kind)}:
        text = f"""A {kind} has a cost (a number). X1's cost is 2. X2's cost is 3. There are no other {many}.
        The budget is the total cost of all {many}."""
        assert answer(text, "What is the budget?") == "5"


@pytest.mark.parametrize("verb_phrase", ["are criteria", "are criterions", "are not criteria"])
def test_a_complement_is_read_in_both_plurals(verb_phrase):
    policy = read_policy("A test may or may not be a criterion.")
    singular = "is not a criterion" if "not" in verb_phrase else "is a criterion"
    assert policy.question(f"Which tests {verb_phrase}?").query == policy.question(f"Which test {singular}?").query


def test_an_irregular_plural_never_takes_the_place_of_another_term():
    policy = read_policy("A firm may or may not be a medium. A firm may or may not be media.")
    condition = policy.question("Which firms are media?").query.condition
    assert isinstance(condition, Statement) and condition.predicate == "a firm is media"


def test_the_bare_noun_is_no_complement_after_is():
    assert problems(
        "A test may or may not be a criterion. A test is hard if it is criterion. Decide whether a test is hard."
    )


def test_reading_a_policy_needs_no_library(monkeypatch):
    """An audit pack's checker has none."""
    monkeypatch.setitem(sys.modules, "pluralizer", None)
    _usual_plural.cache_clear()
    text = """An analysis has a cost (a number). An analysis may or may not be a criterion.
    The budget is the total cost of all analyses. Decide the budget."""
    assert read_policy(text).question("Which analyses are criteria?").query.variable.kind == "analysis"


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("A test has a cost (a number). The budget is the total cost of all tests. Decide the budget.", "test"),
        ("Bob is a dog. All dogs are red.", "dog"),
    ],
)
def test_renaming_writes_the_usual_plural(text, old):
    compiled = compile_policy(text)
    (term,) = [term for term in Glossary(compiled).terms.values() if term.name == old]
    assert "criteria" in [edit.text for edit in renaming(compiled, term, "criterion")]
