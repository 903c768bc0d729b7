"""Forged certificates for plain sentences, each named after its defect."""

import json

import pytest

from policy_studio import verify
from tests.checker.forging import assert_rejected, certificate, passed_off, settled, step_about, with_steps, with_text

CHAIN = "Bob is red. If someone is red then they are blue. If someone is blue then they are green."
CLOSED_WORLD = " Whatever cannot be shown is false."
CIRCLE = "Bob is big. If someone is red then they are blue. If someone is blue then they are red."
RED, BLUE, GREEN = ((f"something is {colour}", "Bob") for colour in ("red", "blue", "green"))
UNKNOWN = {"unknown": {}}


def fact(cell, outcome=True):
    return {"kind": "input", "statement": list(cell), "outcome": outcome}


def rule(number, cell, uses, outcome=True):
    return {"kind": "rule", "rule": number, "statement": list(cell), "outcome": outcome, "uses": uses}


def closing(*cells, rule=None, **more):
    return {"kind": "closing", "statements": [{"statement": list(cell), "rule": rule} for cell in cells], **more}


@pytest.fixture
def green():
    return certificate(CHAIN, "Is Bob green?")


def test_steps_written_by_hand_pass_where_they_are_right(green):
    assert verify(with_steps(green, [fact(RED), rule(1, BLUE, [1]), rule(2, GREEN, [2])], "True")).valid


@pytest.mark.parametrize("answer", ["False", "Unknown", "Conflict", "true", True, ["Bob"], None])
def test_changed_answer(green, answer):
    assert_rejected(green | {"answer": answer}, None, "the steps give the answer True")


def test_changed_question(green):
    assert_rejected(green | {"question": "Is Bob blue?"}, None, "its words do not mean the query")


def test_dropped_step(green):
    del green["steps"][1]
    assert_rejected(green, 2, "one is missing or out of order")


def test_dropped_step_with_the_rest_renumbered(green):
    assert_rejected(with_steps(green, [fact(RED), rule(2, GREEN, [1])], "True"), 2, "do not meet the conditions")


def test_swapped_steps(green):
    steps = [fact(RED), rule(2, GREEN, [3]), rule(1, BLUE, [1])]
    assert_rejected(with_steps(green, steps, "True", [2]), 2, "no earlier step")


@pytest.mark.parametrize("cited", [1, 2, 0, -1, True, "1"])
def test_circular_step(cited):
    steps = [rule(2, RED, [cited]), rule(1, BLUE, [1])]
    assert_rejected(with_steps(certificate(CIRCLE, "Is Bob blue?"), steps, "True"), 1, "no earlier step")


def test_invented_fact(green):
    assert_rejected(with_steps(green, [fact(GREEN)], "True"), 1, "no fact says this")


def test_fact_turned_round(green):
    assert_rejected(with_steps(green, [fact(RED, False)], "True"), 1, "no fact says this")


def test_invented_fact_planted_in_the_policy():
    forged = with_text(certificate(CHAIN, "Is Bob green?"), CHAIN.replace("Bob is red", "Bob is big"))
    assert_rejected(forged, None, "its text does not mean the rules that were checked")


def test_altered_rule(green):
    green["policy"]["rules"][1]["if"] = ["holds", RED[0], ["variable", green["policy"]["rules"][1]["about"][1][1]]]
    assert_rejected(with_steps(green, [fact(RED), rule(2, GREEN, [1])], "True"), None, "the rule at line 1 differs")


def test_rule_given_the_opposite_outcome(green):
    steps = [fact(RED), rule(1, BLUE, [1]), rule(2, GREEN, [2], False)]
    assert_rejected(with_steps(green, steps, "False"), 3, "gives another outcome")


def test_rule_about_something_else(green):
    assert_rejected(with_steps(green, [fact(RED), rule(1, GREEN, [1])], "True"), 2, "does not speak of")


def test_rule_applied_to_someone_whom_only_the_question_names():
    honest = certificate("Bob is red. Everyone is blue.", "Is Zed blue?")
    assert_rejected(with_steps(honest, [rule(1, (BLUE[0], "Zed"), [])], "True"), 1, "does not speak of")


def test_text_that_no_longer_matches(green):
    assert_rejected(with_text(green, CHAIN.replace("are green", "are not green")), None, "its text does not mean")


def test_text_that_no_longer_matches_its_hash(green):
    green["policy"]["text"] += " "
    assert_rejected(green, None, "its text was changed")


def test_unknown_with_no_steps(green):
    assert_rejected(with_steps(green, [], "Unknown", []), None, "which is not examined")


def test_unknown_claimed_for_something_provable(green):
    steps = [fact(RED), rule(1, BLUE, [1]), settled({GREEN: UNKNOWN}, uses=[2])]
    assert_rejected(with_steps(green, steps, "Unknown"), 3, "more follows about")


def test_unknown_claimed_by_not_looking_at_a_premise(green):
    assert_rejected(with_steps(green, [settled({GREEN: UNKNOWN})], "Unknown"), 1, "which is not examined")


@pytest.mark.parametrize(
    ("order", "because"),
    [
        ([], "no way is given"),
        ([[0, None], [1, None]], "no support but circular ones"),
        ([[1, None], [0, None]], "no support but circular ones"),
    ],
)
def test_unknown_that_only_the_ranking_shows_to_be_false(order, because):
    """No rule adds anything, but red and blue could be supported only by each other."""
    step = settled({RED: UNKNOWN, BLUE: UNKNOWN}, order=order)
    assert verify(with_steps(certificate(CIRCLE, "Is Bob red?"), [settled({RED: UNKNOWN, BLUE: UNKNOWN})], "Unknown"))
    assert_rejected(with_steps(certificate(CIRCLE + CLOSED_WORLD, "Is Bob red?"), [step], "Unknown"), 1, because)


def test_closed_world_that_the_policy_does_not_have():
    forged = passed_off(certificate(CIRCLE + CLOSED_WORLD, "Is Bob red?"), CIRCLE)
    assert_rejected(forged, 1, "has no such default")


def test_closed_set_with_support_from_outside():
    forged = passed_off(
        certificate(CIRCLE + CLOSED_WORLD, "Is Bob red?"), CIRCLE + CLOSED_WORLD + " Big things are red."
    )
    assert_rejected(forged, 1, "could still be supported")


def test_closed_set_whose_assumption_proves_a_not():
    honest = certificate(
        "If Bob is not red then Bob is blue. If Bob is not blue then Bob is red." + CLOSED_WORLD, "Is Bob red?"
    )
    assert honest["answer"] == "Unknown"
    assert_rejected(with_steps(honest, [closing(RED, BLUE, circular=True)], "False"), 1, "could still be supported")


def test_hidden_conflict():
    forged = passed_off(certificate(CHAIN, "Is Bob green?"), CHAIN + " Red things are not green.")
    assert_rejected(forged, None, "without showing that it is free of conflict")


def test_hidden_conflict_in_a_premise():
    forged = passed_off(certificate(CHAIN, "Is Bob green?"), CHAIN + " Bob is not blue.")
    assert_rejected(forged, step_about(forged, "green"), "without showing that it is free of conflict")


def test_hidden_conflict_that_is_said_to_be_settled():
    honest = certificate(CHAIN + " Red things are not blue.", "Is Bob blue?")
    steps = [fact(RED), rule(1, BLUE, [1]), settled({BLUE: True}, steps=[2], uses=[1])]
    assert_rejected(with_steps(honest, steps, "True"), 3, "more follows about")


def test_hidden_conflict_between_a_duty_and_a_default_ban():
    honest = certificate("Bob must pay. Ann may pay. Otherwise a person must not pay.", "Bob may pay.")
    assert honest["answer"] == "Conflict"
    forged = with_steps(honest, [closing(("something may pay", "Bob"), rule=1)], "False")
    assert_rejected(forged, None, "without showing that it is free of conflict")


def test_invented_conflict(green):
    steps = [*green["steps"], settled({GREEN: {"conflict": True}}, steps=[3])]
    assert_rejected(with_steps(green, steps, "Conflict"), 4, "it misstates")


def test_skipped_exception():
    general = "Bob is red. Bob is big. [General] Red things are blue."
    forged = passed_off(certificate(general, "Is Bob blue?"), general + " Despite [General], big things are not blue.")
    assert_rejected(forged, 2, "is not shown to fail")


def test_default_that_hides_an_applicable_rule():
    text = "Bob is big. Bob is not red. Red things are blue. Otherwise a person is not blue."
    forged = passed_off(certificate(text, "Is Bob blue?"), text + " Big things are blue.")
    assert_rejected(forged, step_about(forged, "blue"), "is not shown to fail")


def test_presumption_against_a_proof():
    text = "Bob is big. Unless shown otherwise, a person is not blue."
    forged = passed_off(certificate(text, "Is Bob blue?"), text + " Big things are blue.")
    assert_rejected(forged, 1, "presumed without examining")


def test_someone_left_out_of_which():
    forged = certificate("Bob is red. Ann is red.", "Which things are red?")
    forged["answer"] = forged["evidence"]["selections"][0]["members"] = ["Bob"]
    assert_rejected(forged, None, "a selection leaves out Ann")


def test_duplicate_keys(green):
    written = json.dumps(green).replace('"answer": "True"', '"answer": "False", "answer": "True"')
    assert json.loads(written) == green
    assert_rejected(written, None, "the key “answer” stands twice")


def test_unknown_kind_of_step(green):
    green["steps"][1]["kind"] = "obvious"
    assert_rejected(green, 2, "is no kind of step")


@pytest.mark.parametrize(
    ("member", "written", "because"),
    [("uses", "", "is no list"), ("bindings", [], "is no object"), ("witnesses", [["thing", 1]], "is no string")],
)
def test_member_of_a_step_with_the_wrong_type(green, member, written, because):
    green["steps"][1][member] = written
    assert_rejected(green, 2, because)


def test_malformed_rule_that_no_step_uses():
    forged = certificate(CHAIN, "Is Bob blue?")
    forged["policy"]["rules"][1]["if"] = ["perhaps"]
    assert_rejected(forged, None, "is no condition")


def test_newer_format(green):
    assert_rejected(green | {"format": "3"}, None, "its format is '3'")


@pytest.mark.parametrize(
    "written", ["", "[]", "null", "{}", '{"format": "1"}', "[" * 100_000, "NaN", b"\xff", "9" * 5000]
)
def test_not_a_certificate(written):
    verification = verify(written)
    assert not verification.valid
    assert verification.bad_step is None
