"""A refused sentence gets all of its problems at once, and the nearest sentences that can be read."""

import pytest

from policy_studio.language.compiler import compile_policy
from policy_studio.language.diagnostics import edited
from policy_studio.language.editing.completion import complete
from policy_studio.language.editing.glossary import Glossary
from policy_studio.language.editing.renaming import renaming
from policy_studio.language.editing.repairs import with_repairs
from tests.language.everyday import TRIPS, meaning
from tests.support import command


def errors(sentence):
    found = with_repairs(compile_policy(TRIPS + sentence), compile_policy)
    return [problem for problem in found if problem.severity == "error"]


def mended(sentence):
    return [edited(TRIPS + sentence, fix.edits).removeprefix(TRIPS) for fix in errors(sentence)[0].fixes]


@pytest.mark.parametrize(
    ("conditions", "nearest"),
    [
        ("its cots exceeds €5 and its satus is Draft.", ["its cost exceeds €5 and its status is Draft."]),
        ("its cost >= 5000.", ["its cost is at least €5,000."]),
        ("it costs over €1.5 million.", ["it costs over €1,500,000."]),
        ("the total cost exceeds €5.", ["the cost exceeds €5."]),
        ("it is currently insured.", ["it is insured."]),
        ("the hotel's country is Peru.", ['the hotel\'s country is "Peru".']),
        ("the approver is missing.", ["the approver is not given."]),
        ("it is flagged.", ["it is flagged.\nA trip may or may not be flagged."]),
        (
            "the price is over €5.",
            ["the cost is over €5.", "the price is over €5.\nA trip has a price (money in EUR)."],
        ),
        ("the grade is over 3.", ["the trip's traveller's grade is over 3.", "the trip's approver's grade is over 3."]),
        (
            "the approver is not the traveller.",
            [
                "the trip has an approver and the approver is not the traveller.",
                "the trip has no approver or the approver is not the traveller.",
            ],
        ),
        (
            "it is insured and it is Draft or it is First class.",
            [
                "any of these is true:\n- it is insured and it is Draft\n- it is First class.",
                "all of these are true:\n- it is insured\n- it is Draft or it is First class.",
            ],
        ),
    ],
)
def test_the_fixes_are_the_nearest_sentences(conditions, nearest):
    assert mended(f"A trip is odd if {conditions}") == [f"A trip is odd if {text}" for text in nearest]


@pytest.mark.parametrize(
    ("sentence", "strict"),
    [
        ("Employees earning over €9 are odd.", "An employee is odd if its salary is more than €9."),
        ("All trips by interns are odd.", 'A trip is odd if its traveller\'s job title is "Intern".'),
        ("The cost of a trip must not exceed €9.", "A trip is not compliant if its cost is more than €9."),
        ("A trip's discount must be at most 5%.", "A trip is not compliant if its discount is not at most 5%."),
    ],
)
def test_a_fix_gives_the_rule_that_was_meant(sentence, strict):
    assert meaning(mended(sentence)[0]) == meaning(strict)


@pytest.mark.parametrize(
    ("conditions", "places"),
    [
        ("its cots exceeds €5 and its satus is Draft.", ["cots", "satus"]),
        ("it glows brightly and its satus is Draft and it hums.", ["glows brightly", "satus", "hums"]),
        ("all of these are true:\n- it glows\n- it is insured\n- its cost is 5.", ["glows", "5"]),
        ("it glows and insured.", ["glows"]),
    ],
)
def test_all_of_a_sentences_problems_come_at_once(conditions, places):
    sentence = f"A trip is odd if {conditions}"
    assert [(TRIPS + sentence)[problem.start : problem.end] for problem in errors(sentence)] == places


@pytest.mark.parametrize(
    "sentence",
    [
        "Before 1 July 2026 the salary of a Manager is €5.",
        "A trip is odd if there is no the hotel.",
        "A trip is odd if it breaches none of the rules above.",
        "A trip needs a hotel the cost of a trip.",
    ],
)
def test_no_suggestion_is_made_that_could_not_be_read(sentence):
    assert all("Did you mean" not in problem.message and not problem.fixes for problem in errors(sentence))
    assert errors(sentence)


def test_lint_gives_the_fixes_as_edits(tmp_path):
    (path := tmp_path / "trips.policy").write_text(text := TRIPS + "Trips are odd if their cots is €5.", "utf-8")
    assert "Fix: Change to “cost”" in command("lint", path).out
    (fix,) = command("lint", path, "--json").json["problems"][-1]["fixes"]
    assert [(text[edit["start"] : edit["end"]], edit["text"]) for edit in fix["edits"]] == [("cots", "cost")]


@pytest.mark.parametrize(
    ("begun", "offered", "withheld"),
    [
        ("Trips ", ["whose", "that", "are insured"], ["is insured", "'s cost"]),
        ("Trips whose ", ["cost", "traveller"], ["salary"]),
        ("Trips over €5 are ", ["insured"], ["Draft", "before"]),
        ("Trips over €5 are odd when the ", ["cost", "trip"], ["salary"]),
        ("A trip is odd if the cost is ov", ["over"], []),
        ("A trip is odd if the traveller is ", ["Director", "on probation"], ["Draft", "insured"]),
        ("A trip is odd if the booking date is wi", ["within the last"], []),
        ("A trip is odd if the cost is wi", [], ["within the last"]),
    ],
)
def test_completion_follows_the_everyday_forms(begun, offered, withheld):
    offers = {offer.text for offer in complete(TRIPS + begun, len(TRIPS + begun), compile_policy).offers}
    assert offers >= set(offered) and offers.isdisjoint(withheld)


@pytest.mark.parametrize(
    ("key", "name", "before", "after"),
    [
        ("trip", "journey", "Insured trips over €5 are odd.", "Insured journeys over €5 are odd."),
        ("a trip is insured", "covered", "All insured trips are odd.", "All covered trips are odd."),
        ("the cost of a trip", "price", "Trips are odd when the cost is €5.", "Trips are odd when the price is €5."),
        ("a trip is insured", "covered", "Uninsured trips are odd.", "A trip is odd if the trip is not covered."),
        (
            "the booking date of a trip",
            "order date",
            "Trips booked before 2026-01-01 are odd.",
            "A trip is odd if the trip's order date is before 2026-01-01.",
        ),
    ],
)
def test_renaming_follows_the_everyday_forms(key, name, before, after):
    compiled = compile_policy(TRIPS + before)
    assert edited(TRIPS + before, renaming(compiled, Glossary(compiled).terms[key], name)).splitlines()[-1] == after


def test_the_everyday_forms_are_highlighted_by_their_parts():
    text = TRIPS + "Draft trips over €5 are odd when the approver is on probation."
    roles = {text[start:end]: role for start, end, role in compile_policy(text).source.spans if start >= len(TRIPS)}
    assert [roles[words] for words in ("Draft", "trips", "over", "the approver")] == [
        "literal", "variable", "keyword", "term",
    ]  # fmt: skip
