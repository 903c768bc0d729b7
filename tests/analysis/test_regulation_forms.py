"""`analyze` and `compare` on the forms that regulations need: blanks, texts, dates, picks, scopes and refusals."""

import pytest

from policy_studio import Policy
from policy_studio.actions.analyze import analyze
from policy_studio.actions.compare import compare
from policy_studio.analysis.smt.formulas import negated
from tests.analysis.test_encoding import pinned
from tests.support import command

CLAIM = """A claim has an amount (money in USD, at least $0), a code (text), a day (a date), an end (a date),
a sending (a date and time), a tag list (any of "meal", "wine", "taxi") and a word list (a list of text).
A line has a claim (a claim), a maker (text), a quantity (a whole number, at least 1) and a price (money in USD).
A working day is any day except a Saturday, a Sunday or a holiday.
Every last Monday of May is a holiday. Every 4 July is a holiday.
"""
OF_CLAIM = "all lines where the line's claim is the claim"
TOP = f"The top line of a claim is the line with the highest price of {OF_CLAIM}.\n"
DAYS = "the number of dates between the claim's day and {} where the date is a working day"


def analysed(text):
    return analyze(CLAIM + text, seconds=600, records=2)


def kinds(text):
    return [finding.kind for finding in analysed(text).findings]


def compared(old, new):
    return compare(CLAIM + old, CLAIM + new, seconds=600, records=2)


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("its day is not given", "its amount is more than $5", True),
        ("its day is not given", "its day is given", False),
        ('its code starts with "AB"', 'its code ends with "z" and its code contains "mid"', True),
        ('its code starts with "AB"', 'its code starts with "AC"', False),
        ('its code ends with "abc"', 'its code does not contain "B"', False),
        ('its code contains "x"', 'its code is "box"', True),
        ('its code contains "q"', 'its code is "box"', False),
        ('its tag list includes "meal"', 'its tag list includes "wine"', True),
        ('its word list includes "a" and its word list includes its code', 'its word list does not include "b"', True),
        ("its tag list includes its code", 'its code is "bus"', False),
        ("the time of day of its sending is after 17:00", "the time of day of its sending is before 17:01", True),
        ("the time of day of its sending is after 17:00", "the time of day of its sending is before 17:00", False),
        ("its day is not a working day", "its day is a Monday and the month of its day is 5", True),
        ("its day is not a working day", "its day is a Tuesday and the month of its day is 5", False),
        ("its day is in the same week as its end", "its end is after 5 days after its day", True),
    ],
)
def test_two_rules_conflict_only_where_both_can_hold(one, other, overlap):
    result = analysed(f"A claim is fine if {one}.\nA claim is not fine if {other}.")
    (check,) = (check for check in result.checks if check.about == "conflict")
    assert check.status == ("found" if overlap else "proved"), check.detail
    assert [finding.kind for finding in result.findings] == ["conflict"] * overlap


def test_a_rule_about_a_blank_is_alive_and_the_blank_is_no_gap():
    result = analysed(
        "Decide whether a claim is fine.\n[Blank] A claim is not fine if its day is not given.\n"
        "Otherwise a claim is fine if its day is after 2026-01-01. Otherwise a claim is not fine.\n"
        "The due date of a claim is its day."
    )
    assert not result.findings and not result.unsettled


def test_a_guarantee_about_a_blank_is_tried_on_blanks():
    assert kinds("A claim is fine. Guarantee that a claim is not fine if its day is not given.") == ["broken guarantee"]


def test_a_list_with_choices_has_at_least_one():
    rules = "".join(f'A claim is fine if its tag list includes "{tag}".\n' for tag in ("meal", "wine"))
    assert kinds(f"Decide whether a claim is fine.\n{rules}") == ["gap"]
    assert kinds(f'Decide whether a claim is fine.\n{rules}A claim is fine if its tag list includes "taxi".') == []


def test_a_pick_is_faulted_only_for_its_tie():
    result = analysed(TOP)
    assert [finding.kind for finding in result.findings] == ["conflict"]
    assert {check.subject for check in result.checks} == {"the top line of a claim", TOP.strip()}


def test_different_values_are_counted():
    count = f"The count of a claim is the number of different values of (the line's maker) among {OF_CLAIM}.\n"
    assert kinds(f"{count}Guarantee that the count of a claim is at most 1.") == ["broken guarantee"]
    assert analysed(f"{count}Guarantee that the count of a claim is at least 0.").guarantees[0].status == "proved"


def test_a_range_is_searched_only_if_its_length_is_fixed():
    policy = f"The length of a claim is {DAYS}.\nGuarantee that the length of a claim is at least 2."
    assert kinds(policy.format("(2 days after the claim's day)")) == ["broken guarantee"]
    (check,) = analysed(policy.format("the claim's end")).guarantees
    assert check.status == "not analysed" and "range of dates" in check.detail


@pytest.mark.parametrize("outcome", ["whether a claim is fine", "the fee of a claim"])
def test_gaps_are_sought_only_in_scope(outcome):
    rule = "The fee of a claim is $1" if "fee" in outcome else "A claim is fine"
    policy = f"{rule} if its amount is at most $10.\nDecide {outcome} if the claim's amount is at most "
    assert (kinds(policy + "$10."), kinds(policy + "$11.")) == ([], ["gap"])


def test_a_refused_row_is_no_counterexample():
    policy = "Decide whether a claim is fine. A claim is fine if its end is after its day.\n"
    refusal = "Refuse the row of a claim if its end is {} its day."
    assert not analysed(policy + refusal.format("on or before")).unsettled
    assert kinds(policy + refusal.format("on or before")) == []
    assert kinds(policy + refusal.format("before")) == ["gap"]


FINE = 'Decide whether a claim is fine.\nA claim is fine (reason: "Small") if its amount is less than $5.\n'
FINE += "Otherwise a claim is not fine.\n"
SCOPED = FINE.replace("fine.", "fine if the claim is new.", 1) + 'A claim is new exactly when its code is "N".'


@pytest.mark.parametrize(
    ("old", "new", "answers", "cause"),
    [
        (FINE, FINE.replace("Small", "Tiny"), ('with the reason "Small"', 'without the reason "Small"'), "Tiny"),
        (SCOPED.replace(" if the claim is new", ""), SCOPED, ("in scope", "out of scope"), "Decide"),
        (SCOPED, SCOPED.replace('is "N"', 'starts with "N"'), ("out of scope", "in scope"), "starts with"),
        (FINE, FINE.replace("$5", "$5 and its day is given"), ("True", "False"), "is given"),
    ],
)
def test_a_change_of_reason_scope_or_blank_has_a_case(old, new, answers, cause):
    first = compared(old, new).differences[0]
    assert (first.before, first.after) == answers and cause in first.cause.title
    assert compared(new, new).equivalent


def test_a_change_of_recurring_days_has_a_case():
    old = CLAIM + "Decide the due date of a claim. The due date of a claim is its day if its day is a working day."
    (difference,) = compare(old, old.replace("4 July", "5 July"), seconds=600).differences
    assert difference.cause.title == "Which days are a working day"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FINE, FINE + "Refuse the row of a claim if its end is before its day."),
        (FINE, FINE.replace("fine.", "fine, for the claim of each line.", 1)),
    ],
)
def test_a_change_of_rows_is_named_and_is_no_equivalence(old, new):
    result = compared(old, new)
    assert result.equivalent is None and ("Refuse the row of" in result.verdict or "of each line" in result.verdict)
    assert compared(new, new).equivalent


FACTS = """C1's amount is $3. C1's code is "Box". C1's day is 2026-05-22. C1's tag list is "wine, meal".
C1's sending is 2026-05-22T17:00:00.5-05:00. C1's word list is "box; cup". C2 is a claim.
L1's claim is C1. L1's maker is "A". L1's quantity is 2. L1's price is $3.
L2's claim is C1. L2's maker is "a". L2's quantity is 1. L2's price is $4.
L3's claim is C2. L3's price is $4. L4's claim is C2. L4's maker is "B". L4's price is $4. There are no other lines.
"""


@pytest.mark.parametrize(
    "value",
    [
        "1 if its end is given, and otherwise 2",
        "1 if its word list includes its code, and otherwise 2",
        '1 if its code ends with "OX", and otherwise 2',
        "1 if the time of day of its sending is after 17:00, and otherwise 2",
        "2 working days after its day",
        "the end of the quarter of its day",
        DAYS.format("(4 days after the claim's day)"),
        f"the number of different values of (the line's maker) among {OF_CLAIM}",
        f"the total (the line's quantity times the line's price) of {OF_CLAIM}",
        f"the line with the highest price of {OF_CLAIM}",
    ],
)
def test_the_formulas_give_the_reasoners_answer_and_no_other(value, tmp_path):
    policy = Policy.from_text(f"{CLAIM}The result of a claim is {value}.")
    (facts := tmp_path / "facts.txt").write_text(FACTS, encoding="utf-8")
    run = policy.run(facts)
    for question in ("What is the result of C1?", "What is the result of C2?"):
        case, pins = pinned(run.session, share=1)
        same = case.answer(policy.read.question(question).query).equals(run.ask(question).answer)
        assert case.solve(*pins, same) is not None and case.solve(*pins, negated(same)) is None, question


def test_logged_rows_are_read_as_the_new_version_would(tmp_path):
    old = 'A claim has an amount (a number) and a tag list (any of "a", "b").\n' + FINE.replace("$", "")
    (policy := tmp_path / "old.policy").write_text(old, encoding="utf-8")
    (data := tmp_path / "claims.csv").write_text("id,amount,tag list\nC1,1,a; b\nC2,9,a\n", encoding="utf-8")
    log = tmp_path / "x.log"
    assert command("decide", policy, "--data", data, "--log", log).status == 0
    assert not compare(old, old.replace('"b"', '"b", "c"'), log=log).changed
    result = compare(old, old + "Refuse the row of a claim if its amount is more than 8.", log=log)
    assert [(change.question, change.before) for change in result.changed] == [("Is C2 fine?", "False")]
