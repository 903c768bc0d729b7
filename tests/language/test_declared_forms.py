"""Each form of the declared language, with the answer that it must give."""

import pytest

from policy_studio import InputError, Policy, PolicyError, verify
from tests.language.helpers import VOCABULARY, answer

CASES = """
There are no other claims. There are no other employees.
Ann is an employee. Ann's grade is 3. Ann's country is "US". Ann's date of birth is 2000-02-29. Ann's manager is Bo.
Bo is an employee. Bo's grade is 7. Bo has no manager. Bo manages Ann. Bo is under investigation.
C1 is a claim. C1's claimant is Ann. The amount of C1 is $80. C1's category is "Meal". C1 is receipted.
C1's spend date is 2026-12-23. C1's filing time is 2026-12-31T23:30-05:00. C1's distance is 1,500 km. C1's rate is 20%.
C1's term is 2. C1's approver is Bo. C1's final APR is 5.5%. C1's research and development spend is $1,250.50.
C2 is a claim. C2's claimant is Ann. C2's amount is $20.25. C2's category is "hotel". C2 is not receipted.
C2's spend date is 31 January 2026. C2 has no approver. C2 does not have a stamp.
C3 is a claim. C3's claimant is Bo.
"""
POLICY = VOCABULARY + CASES


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("the amount of C1", "80"),
        ("C1's category", "meal"),
        ("the grade of the claimant of C1", "3"),
        ("the grade of C1's claimant's manager", "7"),
        ("C1's research and development spend", "1250.5"),
        ("C1's final APR", "0.055"),
        ("C2's approver", "none"),
        ("C2's approver's grade plus 1", "none"),
        ("C3's amount", "Unknown"),
        ("1 plus 2 times 3 minus 4 divided by 8", "6.5"),
        ("(1 plus 2) times 3", "9"),
        ("10 minus 3 minus 2", "5"),
        ("0.1 plus 0.2", "0.3"),
        ("1 divided by 3", "0.333333333333333"),
        ("2 times 2 to the power of -2", "0.5"),
        ("2 to the power of 3 to the power of 2", "512"),
        ("20% of C1's amount plus $1", "17"),
        ("C1's rate of C1's amount", "16"),
        ("C1's amount divided by $16", "5"),
        ("C1's distance divided by 500 km", "3"),
        ("C1's amount divided by (C1's term minus 2)", "Unknown"),
        ("the greater of $0 and (C2's amount minus $75)", "0"),
        ("the lesser of $50 and C1's amount", "50"),
        ("the difference between C2's amount and C1's amount", "59.75"),
        ("the earlier of 1 March 2026 and March 2, 2026", "2026-03-01"),
        ("the later of C1's spend date and C2's spend date", "2026-12-23"),
        ("C2's amount rounded up to $1", "21"),
        ("C2's amount rounded down to $5", "20"),
        ("C2's amount rounded to the nearest $0.10", "20.3"),
        ("-2.5 rounded to the nearest 1", "-3"),
        ("15 days after C1's spend date", "2027-01-07"),
        ("2 weeks before C1's spend date", "2026-12-09"),
        ("1 month after C2's spend date", "2026-02-28"),
        ("12 months before 2024-02-29", "2023-02-28"),
        ("(C1's term) years after Ann's date of birth", "2002-02-28"),
        ("72 hours after C1's filing time", "2027-01-03T23:30:00-05:00"),
        ("90 minutes before 2026-03-01T09:00", "2026-03-01T07:30:00+00:00"),
        ("2 business days after C1's spend date", "2026-12-28"),
        ("3 business days before 2026-12-28", "2026-12-22"),
        ("6 business days after C1's spend date", "Unknown"),
        ("the number of days from C1's spend date to 2026-12-20", "-3"),
        ("the number of days from C1's spend date to today plus 1", "4"),
        ("the number of hours from 2026-03-01T09:00+01:00 to 2026-03-01T09:30Z", "1.5"),
        ("the number of minutes from 2026-03-01T09:00 to 2026-03-01T08:59", "-1"),
        ("the number of whole months from C2's spend date to 2026-02-28", "1"),
        ("the number of whole years from Ann's date of birth to 2026-02-27", "25"),
        ("the year of C1's filing time", "2026"),
        ("the month of C2's spend date", "1"),
        ("the date of C1's filing time", "2026-12-31"),
        ("now", "2026-12-26T01:00:00+09:00"),
        ("today", "2026-12-26"),
    ],
)
def test_value(expression, expected):
    assert answer(POLICY, f"What is {expression}?", as_of="2026-12-26T01:00+09:00") == expected


@pytest.mark.parametrize(
    ("condition", "for_c1", "for_c2", "for_c3"),
    [
        ("the claim is receipted", "True", "False", "Unknown"),
        ("it is not receipted", "False", "True", "Unknown"),
        ("its amount is $80", "True", "False", "Unknown"),
        ("that claim's amount is more than $20.25", "True", "False", "Unknown"),
        ("the claim's amount is less than $80", "False", "True", "Unknown"),
        ("the claim's amount is at least $0", "True", "True", "True"),
        ("the claim's amount is at most $20.25", "False", "True", "Unknown"),
        ("the claim's amount is between $80 and $90", "True", "False", "Unknown"),
        ("the claim's amount is not between $80 and $90", "False", "True", "Unknown"),
        ("the claim's amount is more than $1 and less than $50", "False", "True", "Unknown"),
        ("the claim's amount plus $10,500 is more than $10,000", "True", "True", "True"),
        ("the claim's spend date is before 2026-12-23", "False", "True", "Unknown"),
        ("the claim's spend date is on or before 2026-12-23", "True", "True", "Unknown"),
        ("the claim's spend date is after 60 days after 2026-01-01", "True", "False", "Unknown"),
        ("the claim's spend date is on or after 2026-12-23", "True", "False", "Unknown"),
        ("the claim's spend date is a business day", "True", "False", "Unknown"),
        ("2 days after the claim's spend date is a bank holiday", "True", "False", "Unknown"),
        ('the claim\'s category is one of "MEAL", "travel"', "True", "False", "Unknown"),
        ('the claim\'s category is not one of "meal", "travel"', "False", "True", "Unknown"),
        ('the claim\'s category is "meal" or "hotel"', "True", "True", "Unknown"),
        ("the claim's claimant is Ann", "True", "True", "False"),
        ("the claim has an approver", "True", "False", "Unknown"),
        ("the claim has no approver or the claim's approver's grade is more than 7", "False", "True", "Unknown"),
        ("the claim has a stamp and the claim's claimant is Ann", "Unknown", "False", "False"),
        ("the claim has a stamp or is receipted", "True", "False", "Unknown"),
        ("the claim is receipted, unless the claim has a stamp", "Unknown", "False", "Unknown"),
        ("an employee manages the claim's claimant and the employee is under investigation", "True", "True", "Unknown"),
        ("another claim's claimant is the claim's claimant", "True", "True", "False"),
        ("a claim (the twin)'s claimant is the claim's claimant", "True", "True", "True"),
        (
            "there is another claim where the other claim's amount is more than the claim's amount",
            "Unknown",
            "True",
            "Unknown",
        ),
        (
            "there is no employee where the employee's grade is more than the claim's claimant's grade",
            "False",
            "False",
            "True",
        ),
        (
            "for every employee where the employee is the claim's claimant, the employee's grade is 3",
            "True",
            "True",
            "False",
        ),
        (
            "for every employee where the employee's grade is 9, the employee manages the claim's claimant",
            "True",
            "True",
            "True",
        ),
        ("for every employee where the employee's grade is 3, the claim is receipted", "True", "False", "Unknown"),
        ("none of these is true:\n- the claim is receipted\n- the claim's claimant is Bo", "False", "True", "False"),
        (
            "at least 2 of these are true:\n- the claim is receipted\n- the claim has a stamp\n- the claim's "
            "claimant is Ann",
            "True",
            "False",
            "Unknown",
        ),
        (
            "there is an employee where:\n- the employee is the claim's claimant\n- any of these is true:\n"
            "  - the employee is under investigation\n  - the claim is receipted",
            "True",
            "Unknown",
            "True",
        ),
    ],
)
def test_condition(condition, for_c1, for_c2, for_c3):
    text = f"{POLICY}A claim is fine exactly when {condition}."
    assert [answer(text, f"Is {name} fine?") for name in ("C1", "C2", "C3")] == [for_c1, for_c2, for_c3]


OF_ANN = "all claims where the claim's claimant is the employee"
HOTELS = """The hotel limit of an employee is given by this table:
| country  | grade                      | hotel limit |
|----------|----------------------------|-------------|
| "US"     | at most 5                  | $200        |
| "US"     | more than 5 and at most 9  | $320        |
| not "US" | any                        | $250        |
"""
BANDS = """The band of a claim is given by the first matching row of this table:
| receipted | has an approver | claimant's grade | band   |
| yes       | any             | one of 3, 4      | "low"  |
| any       | no              | any              | none   |
| any       | any             | any              | "high" |
"""
PAY = "[Standard] A claim is payable if the claim's amount is at least $0. "


@pytest.mark.parametrize(
    ("rules", "question", "expected"),
    [
        ("If a claim's amount is more than $25 then the claim is sizeable.", "Is C1 sizeable?", "True"),
        ("If a claim's amount is more than $25 then the claim is sizeable.", "Is C2 sizeable?", "Unknown"),
        ("If a claim is receipted then it needs a review.", "Does C1 need a review?", "True"),
        (
            "If all of these are true:\n- a claim is receipted\n- its term is 2\nthen the claim is fine.",
            "C1 is fine.",
            "True",
        ),
        ("Every claim must be recorded.", "Must C3 be recorded?", "True"),
        ("A claim need not be recorded if it is receipted.", "Must C1 be recorded?", "False"),
        ("A claim may not be paid if it is receipted.", "May C1 be paid?", "False"),
        ("A claim cannot be reopened if it is receipted.", "Can C1 be reopened?", "False"),
        ("A claim does not need a review if it is receipted.", "C1 needs a review.", "False"),
        ("Every claim must be paid. A claim must not be paid if it is receipted.", "Must C1 be paid?", "Conflict"),
        ("Every claim must be paid. A claim must not be paid if it is receipted.", "May C1 be paid?", "Conflict"),
        ("Every claim must be paid. A claim must not be paid if it is receipted.", "Must C2 be paid?", "True"),
        (
            "A claim is attributed to an employee if the employee manages the claim's claimant.",
            "Is C1 attributed to Bo?",
            "True",
        ),
        ("A claim's claimant is flagged if the claim is not receipted.", "Which employees are flagged?", '["Ann"]'),
        (
            "A claim is due on a date exactly when the date is 2 days after its spend date.",
            "Is C1 due on 2026-12-25?",
            "True",
        ),
        (
            "An employee outranks another employee exactly when the employee's grade is at least the other "
            "employee's grade.",
            "Does Bo outrank Bo?",
            "False",
        ),
        (
            "A line of credit is open if its limit is more than €0. L1's limit is €5.",
            "Which lines of credit are open?",
            '["L1"]',
        ),
        ("A claim is a duplicate exactly when it is receipted.", "Which claims are not duplicates?", '["C2"]'),
        (
            "There are no other lines of credit. A claim is fine exactly when any line of credit's limit is €1 or "
            "the claim is receipted.",
            "Is C1 fine?",
            "True",
        ),
        ("", "Is C1 a claim?", "True"),
        ("", "C1 is a claim.", "True"),
        ("A claim needs an employee signature if it is receipted.", "Does C1 need an employee signature?", "True"),
        (
            "A claim makes an employee liable if the employee is the claim's claimant.",
            "Does C1 make Ann liable?",
            "True",
        ),
        (
            "A claim is fine exactly when any of these is true:\n- its term is 2\n- its term is 3,\nunless it is "
            "receipted.",
            "Is C1 fine?",
            "False",
        ),
        ("An employee is an employee of note if its grade is 3.", "Is Ann an employee of note?", "True"),
        (
            "An employee must pay a claim fee if a claim's claimant is the employee and the claim is receipted.",
            "Must Ann pay a claim fee?",
            "True",
        ),
        # Values
        ("The trip is 1 mile plus 2 miles.", "What is the trip?", "3"),
        ("A loan has a loan amount (a number). The loan amount of L1 is .5.", "What is L1's loan amount?", "0.5"),
        ("The date of birth of Bo is 2001-01-01.", "What is the date of birth of Bo?", "2001-01-01"),
        ("The tier 1 cap is $5. The tier 2 cap is $6.", "What is the tier 2 cap?", "6"),
        (
            "The meal limit is $75. The excess of a claim is the claim's amount minus the meal limit.",
            "What is the excess of C1?",
            "5",
        ),
        ("A claim's bonus is CHF 40 if it is receipted.", "What is C1's bonus?", "40"),
        ("A claim's bonus is £10 if it is receipted.", "What is the bonus of C2?", "Unknown"),
        (
            "The fee of a claim is $1. The fee of a claim is $2 if it is receipted.",
            "What is the fee of C1?",
            "Conflict",
        ),
        ("The fee of a claim is $1. The fee of a claim is $1 if it is receipted.", "What is the fee of C1?", "1"),
        (
            "The owner of a claim is its claimant's manager if its claimant has a manager.",
            "What is the owner of C1?",
            "Bo",
        ),
        (
            "The level of an employee is 1 if it has no manager. The level of an employee is its manager's level "
            "plus 1 if it has a manager.",
            "What is the level of Ann?",
            "2",
        ),
        (
            "The loop of a claim is $1 plus its loop. Otherwise the loop of a claim is $0.",
            "What is the loop of C1?",
            "Unknown",
        ),
        # Totals
        (f"The spend of an employee is the total amount of {OF_ANN}.", "What is the spend of Ann?", "100.25"),
        (f"The spend of an employee is the total amount of {OF_ANN}.", "Is the spend of Bo at least $0?", "True"),
        (f"The top of an employee is the highest amount of {OF_ANN}.", "What is the top of Ann?", "80"),
        (f"The least of an employee is the lowest amount of {OF_ANN}.", "What is the least of Ann?", "20.25"),
        (f"The mean of an employee is the average amount of {OF_ANN}.", "What is the mean of Ann?", "50.125"),
        (
            f"The start of an employee is the earliest spend date of {OF_ANN}.",
            "What is the start of Ann?",
            "2026-01-31",
        ),
        (f"The end of an employee is the latest spend date of {OF_ANN}.", "What is the end of Ann?", "2026-12-23"),
        ("The count is the number of claims where the claim is receipted.", "Is the count between 1 and 2?", "True"),
        ("The count is the number of lines of credit.", "What is the count?", "Unknown"),
        (
            "There are no other lines of credit. The sum is the total limit of all lines of credit.",
            "What is the sum?",
            "0",
        ),
        (
            "There are no other lines of credit. The top is the highest limit of all lines of credit.",
            "What is the top?",
            "none",
        ),
        (
            "The prior spend of a claim is the total amount of all claims (the earlier claim) where "
            "the earlier claim's claimant is the claim's claimant and the earlier claim's spend date is before the "
            "claim's spend date.",
            "What is the prior spend of C1?",
            "20.25",
        ),
        (
            f"The daily total of an employee on a date is the total amount of {OF_ANN} and the claim's spend date is "
            "the date. "
            "A claim is big exactly when the daily total of its claimant on its spend date is more than $50.",
            "Which claims are big?",
            '["C1"]',
        ),
        # Tables
        (HOTELS, "What is the hotel limit of Ann?", "200"),
        (HOTELS, "What is the hotel limit of Bo?", "Unknown"),
        (BANDS, "What is the band of C1?", "low"),
        (BANDS, "What is the band of C2?", "none"),
        (BANDS, "What is the band of C3?", "Unknown"),
        # Exceptions and defaults
        (PAY + "A claim is not payable if it is receipted.", "Is C1 payable?", "Conflict"),
        (PAY + "Despite [Standard], a claim is not payable if it is receipted.", "Is C1 payable?", "False"),
        (PAY + "Despite [Standard], a claim is not payable if it is receipted.", "Is C2 payable?", "True"),
        (PAY + "Despite [Standard], a claim is not payable if it is receipted.", "Is C3 payable?", "Unknown"),
        (PAY + "Despite [Standard], a claim is payable if it is receipted.", "Is C3 payable?", "True"),
        (
            "The fee of a claim is $1 if it is receipted. Otherwise the fee of a claim is $2 if it has a stamp. "
            "Otherwise a claim has no fee.",
            "What is the fee of C2?",
            "none",
        ),
        (
            "The fee of a claim is $1 if it is receipted. Otherwise the fee of a claim is $1.",
            "What is the fee of C3?",
            "1",
        ),
        ("A claim is fine if it is receipted. Otherwise a claim is not fine. C2 is fine.", "Is C2 fine?", "True"),
        ("Unless shown otherwise, a claim is not receipted.", "Is C3 receipted?", "False"),
        ("Unless shown otherwise, a claim is not receipted.", "Is C1 receipted?", "True"),
        ("Unless shown otherwise, the amount of a claim is $5.", "What is the amount of C3?", "5"),
        ("A claim is fine if it is receipted. Unless shown otherwise, a claim is not fine.", "Is C3 fine?", "False"),
        ("A claim is fine if it is receipted. Whatever cannot be shown is false.", "Is C2 fine?", "False"),
        ("A claim is fine if it is receipted. Whatever cannot be shown is false.", "Is C3 fine?", "Unknown"),
        ("A claim is fine exactly when it is good. A claim is good exactly when it is fine.", "Is C1 fine?", "False"),
        ("A claim is fine exactly when it is not fine.", "Is C1 fine?", "Unknown"),
        (
            "Times are in Europe/Berlin. The start is 2026-07-01T09:00.",
            "What is the start?",
            "2026-07-01T09:00:00+02:00",
        ),
    ],
)
def test_rule(rules, question, expected):
    assert answer(POLICY + rules, question) == expected


def test_a_guarantee_parses_and_decides_nothing():
    text = (
        POLICY
        + "Guarantee that a claim is receipted if its amount is $20.25. Guarantee that a claim's amount is at least $0."
    )
    assert [guarantee.variables[0].kind for guarantee in Policy.from_text(text).read.book.guarantees] == [
        "claim",
        "claim",
    ]
    assert answer(text, "Is C2 receipted?") == "False"


def test_a_question_about_a_record_that_nobody_gave_is_refused():
    with pytest.raises(InputError, match=r"no claim named C11\. Did you mean “C1”"):
        Policy.from_text(POLICY).ask("Is C11 receipted?")


class TestPredicatesThatKindsShare:
    TEXT = (
        "An order may or may not be late. A bill may or may not be late. Decide whether an order is late. Decide "
        "whether a bill is late."
    )

    @pytest.fixture
    def data(self, tmp_path):
        (tmp_path / "orders.csv").write_text("order,late\n1,yes\nO2,yes\n")
        (tmp_path / "bills.csv").write_text("bill,late\n1,no\n")
        return tmp_path

    def test_the_data_tells_the_kind_and_the_certificate_says_it(self, data):
        decision = Policy.from_text(self.TEXT).ask("Is O2 late?", data)
        assert (decision.question, decision.answer) == ("Is the order O2 late?", "True")
        assert verify(decision.certificate()).valid

    def test_a_name_of_two_kinds_must_be_told_apart(self, data):
        with pytest.raises(PolicyError, match="could be an order or a bill"):
            Policy.from_text(self.TEXT).ask("Is 1 late?", data)
        assert answer(self.TEXT, "Is the bill 1 late?", data=data) == "False"

    def test_outcomes_are_asked_in_words_that_read_back(self, data):
        decisions = list(Policy.from_text(self.TEXT).decide(data))
        assert [str(decision.answer) for decision in decisions] == ["True", "True", "False"]
        assert all(verify(decision.certificate()).valid for decision in decisions)


def test_a_certificate_keeps_the_offsets_that_the_zone_gave():
    text = POLICY + "Times are in Europe/Berlin. The start is 2026-07-01T09:00."
    certificate = Policy.from_text(text).ask("Is the start before 2026-12-01T09:00?").certificate()
    assert certificate["question"] == "Is the start before 2026-12-01T09:00:00+01:00?"
    assert certificate["policy"]["offsets"] == {"2026-07-01T09:00:00": "2026-07-01T09:00:00+02:00"}
