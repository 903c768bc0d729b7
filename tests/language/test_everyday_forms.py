"""Rules as policy manuals put them. Each means just what its twin in strict words does, or is refused."""

import json

import pytest

from policy_studio import Policy
from policy_studio.actions.test import run_examples
from policy_studio.language.compiler import compile_policy
from policy_studio.language.diagnostics import edited
from policy_studio.language.editing.paraphrase import paraphrase
from policy_studio.language.editing.strict_form import strict_form
from tests.language.everyday import TRIPS, is_strict, meaning
from tests.language.helpers import only_problem, problems
from tests.support import SHARED, needs_shared

# A rule, and under it the conditions of “A trip is odd if …” that say the same.
CONDITIONS = """
Trips over €500 are odd.
    its cost is more than €500
All Business class trips of €500 or less are odd.
    its travel class is "Business" and its cost is at most €500
Any uninsured international trip is odd.
    it is not insured and it is international
Draft and Cancelled trips are odd.
    its status is one of "Draft", "Cancelled"
A trip whose traveller is a Director is odd.
    its traveller's job title is "Director"
Trips that are not insured are odd.
    it is not insured
A trip with a discount of 10% or more is odd.
    its discount is at least 10%
A trip without an approver is odd.
    it has no approver
Trips longer than 7 nights are odd.
    its number of nights is more than 7
Trips at hotels that are not approved are odd.
    it has a hotel and its hotel is not approved
Trips between €5 and €9 inclusive are odd.
    its cost is between €5 and €9
Trips booked before 1 May 2026 are odd.
    its booking date is before 2026-05-01
Trips are odd when their cost exceeds €5.
    its cost is more than €5
Where the cost is up to €5, the trip is odd.
    its cost is at most €5
A trip is odd whenever it isn't cancelled.
    its status is not "Cancelled"
A trip is odd provided that its status is neither Draft nor Cancelled.
    its status is not one of "Draft", "Cancelled"
A trip is odd if it is both international and insured.
    it is international and it is insured
A trip is odd if the traveller is a Manager or a Director.
    its traveller's job title is one of "Manager", "Director"
Unless it is insured, a trip over €5 is odd.
    its cost is more than €5 and it is not insured
Trips are odd, except where the traveller is in Sales.
    its traveller's department is not "Sales"
A trip is odd if the booking date is more than 12 months ago.
    its booking date is before 12 months before today
A trip is odd if the departure date is more than 60 days after the booking date.
    its departure date is after 60 days after its booking date
A trip is odd if the booking date is within 3 days of the departure date.
    its booking date is on or after 3 days before its departure date and its booking date is on or before 3 days after its departure date
A trip is odd if the booking date is within the last 90 days.
    its booking date is on or after 90 days before today and its booking date is on or before today
A trip is odd if the approver is the same as the traveller.
    it has an approver and its approver is its traveller
A trip is odd if the approver's department differs from the traveller's.
    it has an approver and its approver's department is not its traveller's department
A trip is odd if the approver has a lower grade than the traveller.
    it has an approver and its approver's grade is less than its traveller's grade
A trip is odd as long as the cost exceeds twice the traveller's salary.
    its cost is more than 2 times its traveller's salary
A trip is odd once the cost is zero.
    its cost is €0
A trip is odd if the traveller is above the grade of 5.
    its traveller's grade is more than 5
Trips booked after 2025 are odd.
    its booking date is after 2025-12-31
A trip that has a hotel but no approver is odd.
    it has a hotel and it has no approver
A trip with a travel class of Business or First is odd.
    its travel class is one of "Business", "First"
A trip is odd unless the approver is a Director.
    it has no approver or its approver's job title is not "Director"
A trip is odd if there is another trip with the same traveller and departure date.
    there is another trip where the other trip's traveller is the trip's traveller and the other trip's departure date is the trip's departure date
""".strip().splitlines()  # noqa: E501
TWINS = [
    *(
        (rule, f"A trip is odd if {same.strip()}.")
        for rule, same in zip(CONDITIONS[::2], CONDITIONS[1::2], strict=True)
    ),
    ("A trip may be booked only if it is insured.", "A trip must not be booked if it is not insured."),
    ("No Draft trip is payable.", 'A trip is not payable if its status is "Draft".'),
    ("Only Directors may fly first.", 'An employee must not fly first if its job title is not "Director".'),
    ("Managers are senior staff members.", 'An employee is a senior staff member if its job title is "Manager".'),
    (
        "The fee for a trip is €9 if the cost is over €90, otherwise €1.",
        "The fee of a trip is €9 if its cost is more than €90. Otherwise the fee of a trip is €1.",
    ),
    (
        "The fee for a trip is €9 if it is First class, €5 if it is Business class, and €1 otherwise.",
        'The fee of a trip is €9 if its travel class is "First". The fee of a trip is €5 if its travel class is '
        '"Business". Otherwise the fee of a trip is €1.',
    ),
    (
        "The fee for a trip is 3% of the cost, up to a maximum of €50.",
        "The fee of a trip is the lesser of (3% of its cost) and €50.",
    ),
    (
        "Trips over €5 are odd exactly when they are insured.",
        "A trip is odd if its cost is more than €5 and it is insured. "
        "Otherwise a trip is not odd if its cost is more than €5.",
    ),
]


@pytest.mark.parametrize(("everyday", "strict"), TWINS)
def test_it_means_what_its_twin_does_and_can_be_written_out(everyday, strict):
    assert is_strict(strict) and meaning(everyday) == meaning(strict)
    compiled = compile_policy(TRIPS + everyday)
    written_out = edited(TRIPS + everyday, [strict_form(compiled, compiled.source.sentences[-1], compile_policy)])
    assert is_strict(written_out, "") and meaning(written_out, "") == meaning(strict)


def test_writing_out_keeps_the_label_the_citation_and_the_exception():
    first = "[A] Trips are odd if they are insured.\n> 4.2\n[B] Despite [A], "
    compiled = compile_policy(text := f"{TRIPS}{first}Draft trips are not odd.")
    edit = strict_form(compiled, compiled.source.sentences[-1], compile_policy)
    assert edited(text, [edit]) == f'{TRIPS}{first}a trip is not odd if the trip\'s status is "Draft".'


def test_whatever_is_inferred_is_said_back():
    compiled = compile_policy(TRIPS + "Trips over €5 are odd if the approver is a Director.")
    *_, inferred = paraphrase(compiled, compiled.source.sentences[-1])
    assert [line.text for line in inferred.under] == [
        "“over €5” is about the trip's cost.",
        "“the approver” is the trip's approver.",
        "“Director” is about the trip's approver's job title.",
        '“Director” is the choice "Director".',
        "The condition on “the approver” fails unless the trip has an approver.",
    ]


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("Trips before 1 May 2026 are odd.", "could be about the booking date, the departure date or the refund date"),
        ("All trips by interns are odd.", "does not say which field is meant"),
        ("A trip is odd if the grade is over 3.", "No record in this sentence has a grade"),
        ("A trip is odd if the booking date is up to 1 May 2026.", "may include that day or not"),
        ("A trip must not be booked without an approver.", "would restrict no trip"),
        ("A trip needs a visa only in Peru.", "would restrict no trip"),
        ("A trip is odd once the traveller resigns.", "would restrict no trip"),
        ("An employee must be at least grade 3.", "nothing would be compared"),
        ("If the traveller of a trip is a Director, it is odd.", "could be “the trip” or “the trip's traveller”"),
        ("All trips are not odd.", "could mean none, or not all"),
        ("A trip must be booked only if it is insured.", "could end as “must not” or as “need not”"),
        ("Only Directors may fly if they are on probation.", "After “only”"),
        ("A trip is odd if its status is not Draft or Cancelled.", "could cover one"),
        ("Trips under €5 and over €9 are odd.", "Nothing is"),
        ("Trips over €5 are odd if they are insured, otherwise not.", "could cover only the records described, or all"),
        ("A trip is odd if the approver is not the traveller.", "can be none"),
        ("A trip is odd exactly when the approver is the traveller.", "“exactly when” would then prove the opposite"),
        ("A trip is odd if the approver is the traveller. Otherwise a trip is not odd.", "would then settle the case"),
        (
            "A trip is odd if the refund date is before today. Unless shown otherwise, a trip is not odd.",
            "the presumption at line",
        ),
    ],
)
def test_what_has_two_readings_is_refused(sentence, cause):
    assert cause in only_problem(TRIPS + sentence)[1]


def test_only_if_never_affirms_and_none_fails_a_difference():
    policy = Policy.from_text(
        TRIPS
        + """A trip is bookable only if it is insured. A trip is odd if the approver differs from the traveller.
        ## Example
        T1 is insured. T2 is not insured. T1's traveller is Ann. T2's traveller is Ann. T2's approver is Bo.
        Expect that it is unknown whether T1 is bookable. Expect that T2 is not bookable.
        Expect that it is unknown whether T1 is odd. Expect that T2 is odd."""
    )
    assert [result.passed for result in run_examples(policy).results] == [True] * 4


def test_a_wording_that_is_decided_or_has_conditions_may_name_a_field():
    assert meaning("A trip must be booked within 30 days. Decide whether a trip must be booked within 30 days.")
    assert meaning("Trips over €5 must be reviewed once a year by an approver.")


def test_a_strict_reading_always_wins():
    vocabulary = 'A box has a size (a number) and a grade (one of "Open", "Shut"). A box may or may not be open. '
    assert meaning("A box is odd if it is open.", vocabulary) != meaning(
        'A box is odd if its grade is "Open".', vocabulary
    )
    assert is_strict("The size is 5. A box is odd if its size is the size.", vocabulary)


CLAIMS = """A claim has an amount (money in USD). There are no other claims. A claim may or may not be urgent.
A claim is payable exactly when its amount is at most $50. A claim needs a stamp exactly when it is urgent.
A claim must not be paid if its amount is more than $80.
C1's amount is $10. C2's amount is $90. C3's amount is $20. C1 is urgent. C2 is not urgent.
"""


@pytest.mark.parametrize(
    ("asked", "question", "answer", "reason"),
    [
        ("Why is C2 not payable?", "Is C2 payable?", "False", "$90"),
        ("why isn’t C2 payable", "Is C2 payable?", "False", "$90"),
        ("Why is C1 not payable?", "Is C1 payable?", "True", "$10"),
        ("Why doesn't C2 need a stamp?", "Does C2 need a stamp?", "False", "urgent"),
        ("Why must C2 not be paid?", "May C2 be paid?", "False", "$90"),
        ("Why is C2's amount over $50?", "Is C2's amount over $50?", "True", "$90"),
        ("How many claims are payable?", "How many claims are payable?", "2", "C3"),
        ("How many claims are there?", "How many claims are there?", "3", "C2"),
        ("How many claims over $15 are payable?", "How many claims over $15 are payable?", "1", "C3"),
        ("How many claims are urgent?", "How many claims are urgent?", "Unknown", "at least 1 and at most 2"),
        ("Which claims over $15 are payable?", "Which claims over $15 are payable?", '["C3"]', "C3"),
    ],
)
def test_questions(asked, question, answer, reason):
    decision = Policy.from_text(CLAIMS).ask(asked)
    assert (decision.question, str(decision.answer)) == (question, answer)
    assert reason in " ".join(decision.explanation().reasons)
    assert decision.certificate()["question"] == question


@pytest.mark.parametrize(
    ("rules", "default"),
    [
        ("Decide whether a trip is odd. Trips over €5 are odd.", "Otherwise a trip is not odd."),
        ("Decide whether a trip may be booked. No Draft trip may be booked.", "Otherwise a trip may be booked."),
        ("Decide the fee of a trip. The fee of a trip is €5 if it is insured.", "Otherwise the fee of a trip is €0."),
        (
            "Decide whether a trip is fine. Trips over €5 are odd. A trip is fine exactly when it is not odd.",
            "Otherwise a trip is not odd.",
        ),
    ],
)
def test_an_outcome_with_only_if_rules_is_offered_its_default(rules, default):
    ((fix,),) = (problem.fixes for problem in problems(TRIPS + rules, "warning"))
    mended = edited(TRIPS + rules, fix.edits)
    assert default in mended and not compile_policy(mended).problems


@pytest.mark.parametrize(
    "rules",
    [
        "Decide whether a trip is odd. Trips over €5 are odd. Trips of €5 or less are not odd.",
        "Decide whether a trip is odd. Trips over €5 are odd. Whatever cannot be shown is false.",
        "Decide the fee of a trip. The fee of a trip is €5.",
    ],
)
def test_an_outcome_that_covers_the_other_cases_has_no_warning(rules):
    assert not compile_policy(TRIPS + rules).problems


@needs_shared
@pytest.mark.parametrize("domain", ["access", "gifts", "procurement"])
def test_the_shared_sentences_are_read_rightly_or_mended_to_be(domain):
    folder = SHARED / "phrasing" / domain
    vocabulary = (folder / "vocabulary.policy").read_text("utf-8") + "\n"
    for case in map(json.loads, (folder / "sentences.jsonl").read_text("utf-8").splitlines()):
        text = vocabulary + case["sentence"]
        for problem in problems(text):
            text = edited(text, problem.fixes[0].edits)
        run = Policy.from_text(text).run(folder / "data", "2026-06-30")
        assert {name: run.ask(case["question"].format(name)).answer for name in case["answers"]} == case["answers"]
