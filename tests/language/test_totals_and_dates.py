"""Totals of expressions, picks of a record, bands, periods, times of day, recurring days and ranges of dates."""

import pytest

from policy_studio import Policy, PolicyError
from tests.language.orders import ORDERS, asked, error_in, failures

SUM = "The sum of an order is "
ODD = "An order is odd if "
OWN = "all lines where the line's order is the order"
LINES = """L1's order is O1. L1's maker is "Acme". L1's quantity is 3. L1's price is £2. L1's pack date is 2026-03-09.
L2's order is O1. L2's maker is "ACME". L2's quantity is 1. L2's price is £5. L2's pack date is 2026-03-02.
L2's rebate is £1. O2 is an order. """
BLANK_LINE = "L3's order is O1."
DATES = "O1's order date is 2026-03-01. O1's due date is 2026-03-10. "
RANGE = "between its order date and its due date"


@pytest.mark.parametrize(
    ("total", "facts", "expected"),
    [
        (f"the total (the line's quantity times the line's price) of {OWN}", "", "O1 is £11 | O2 is £0"),
        (f"the total (its quantity times its price) of {OWN}", BLANK_LINE, "O1 is unknown | O2 is £0"),
        (f"the total (the line's price plus £1) of {OWN}", BLANK_LINE, "O1 is unknown | O1 is at least £10"),
        (f"the total (the line's price minus the line's rebate) of {OWN}", "", "O1 is £4"),
        (f"the lowest (the line's price plus the order's amount) of {OWN}", "O1's amount is £1.", "O1 is £3"),
        (f"the highest (2 times the line's price) of {OWN}", "", "O1 is £10 | O2 is none"),
        (f"the average (the line's price minus £1) of {OWN}", "", "O1 is £2.50"),
        (f"the earliest (1 day after the line's pack date) of {OWN}", "", "O1 is 2026-03-03"),
        (f"the latest (1 day after the line's pack date) of {OWN}", "", "O1 is 2026-03-10"),
        (f"the number of different values of (the line's maker) among {OWN}", "", "O1 is 1 | O2 is 0"),
        (f"the number of different values of (the line's rebate) among {OWN}", "", "O1 is 1"),
        (
            f"the number of different values of (the line's maker) among {OWN}",
            BLANK_LINE,
            "O1 is unknown | O1 is between 1 and 2",
        ),
        (f"the number of different values of (the line's maker) among {OWN}", "L3's order is O2.", "O2 is 1"),
        (f"the number of different values of (the line's maker) among {OWN}", 'L3\'s maker is "acme".', "O1 is 1"),
        (f"the line with the highest price of {OWN}", "", "O1 is L2 | O2 is none"),
        (f"the line with the lowest price of {OWN}", "", "O1 is L1"),
        (f"the line with the latest pack date of {OWN}", "", "O1 is L1"),
        (f"the line with the earliest pack date of {OWN}", "", "O1 is L2"),
        (f"the line with the highest (the line's price times the line's quantity) of {OWN}", "", "O1 is L1"),
        (f"the line with the highest price of {OWN}", BLANK_LINE, "O1 is unknown"),
        (f"the line with the highest price of {OWN}", "L3's price is £5.", "O1 is unknown"),
        (f"the line with the highest price of {OWN}", "L3's price is £4.", "O1 is L2"),
        ("the other order with the highest amount of all other orders", "O2's amount is £1.", "O1 is O2"),
        ("the part of its amount above £10", "O1's amount is £25. O2's amount is £5.", "O1 is £15 | O2 is £0"),
        ("the part of its amount between £10 and £20", "O1's amount is £25.", "O1 is £10 | O2 is between £0 and £10"),
        ("(2% of the part of its amount above (£5 times 2)) plus £1", "O1's amount is £60.", "O1 is £2"),
        (f"the number of dates {RANGE}", DATES, "O1 is 10 | O2 is unknown"),
        (f"the number of dates {RANGE} where the date is a business day", DATES, "O1 is 7"),
        ("the number of dates between its due date and its order date", DATES, "O1 is 0"),
        ("the number of dates between 2000-01-01 and (40,000 days after 2000-01-01)", "", "O1 is unknown"),
        (
            "the number of dates between its order date and its ship date, if it is signed or it has a ship date",
            DATES + "O1 is signed.",
            "O1 is 0",
        ),
        (f"the latest (the day) of all dates (the day) {RANGE} where the day is a Friday", DATES, "O1 is 2026-03-06"),
        (f"the total (the month of the date) of all dates {RANGE}", DATES, "O1 is 30"),
        (
            f"the number of different values of (the end of the week of the date) among all dates {RANGE}",
            DATES,
            "O1 is 3",
        ),
    ],
)
def test_a_value(total, facts, expected):
    expectations = "|".join(f"the sum of {it.strip()}" for it in expected.split("|"))
    assert failures(f"{SUM}{total}.", LINES + facts, expectations) == []


def test_a_tie_is_a_conflict_and_what_reads_it_is_unknown():
    rules = f"""{SUM}the line with the highest price of {OWN}.
    The top price of an order is the price of its sum if it has a sum."""
    expected = "there is a conflict over the sum of O1 | the top price of O1 is unknown"
    assert failures(rules, LINES + "L3's order is O1. L3's price is £5.", expected) == []


def test_a_field_is_read_from_the_record_that_is_picked_on_a_date():
    rules = """The last line of an order on a date is the line with the latest pack date of all lines where
    the line's order is the order and the line's pack date is on or before the date.
    The sum of an order is the price of the last line of the order on its due date
    if it has a last line on its due date."""
    assert failures(rules, LINES + "O1's due date is 2026-03-08.", "the sum of O1 is £5") == []


def test_records_that_were_not_given_leave_a_count_of_values_without_an_upper_bound():
    facts = f"{LINES}{SUM}the number of different values of (the line's maker) among {OWN}."
    assert [asked(f"Is the sum of O1 {it}?", facts) for it in ("at least 1", "at most 99")] == ["True", "Unknown"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the start of the week of 2026-03-01?", "2026-02-23"),
        ("What is the end of the week of 2026-03-02?", "2026-03-08"),
        ("What is the end of the month of 2024-02-01?", "2024-02-29"),
        ("What is the start of the quarter of 2026-06-30?", "2026-04-01"),
        ("What is the end of the year of 9999-03-01?", "9999-12-31"),
        ("What is the start of the tax year of 2001-04-05?", "2000-04-06"),
        ("What is the end of the tax year of 2026-04-06?", "2027-04-05"),
        ("What is the start of the pay period of 2026-01-04?", "2025-12-22"),
        ("Is 2025-03-01 in the same month as 2026-03-01?", "False"),
        ("2026-04-05 is not in the same tax year as 2026-04-06.", "True"),
        ("Is 2026-03-01 a Sunday?", "True"),
        ("2026-03-01 is not a Monday.", "True"),
        ("Is the time of day of 2026-03-01T23:30-05:00 after 23:00?", "True"),
        ("Is the time of day of 2026-03-01T21:00:01 after 21:00?", "True"),
        ("Is the time of day of 2026-03-01T21:00:30 between 08:00 and 21:00:30?", "True"),
        ("Is the time of day of 2026-03-01T09:00+09:00 before the time of day of 2026-03-02T08:00Z?", "False"),
    ],
)
def test_a_question_about_a_date(question, answer):
    assert asked(question) == answer


@pytest.mark.parametrize(
    ("day", "listed", "unlisted"),
    [
        ("4 July", "1999-07-04", "1999-07-05"),
        ("29 February", "2028-02-29", "2027-03-01"),
        ("Monday 5 July", "2027-07-05", "2028-07-05"),
        ("third Monday of January", "2029-01-15", "2029-01-22"),
        ("first Monday in May", "2029-05-07", "2029-05-14"),
        ("last Monday of May", "2027-05-31", "2027-05-24"),
    ],
)
def test_a_recurring_day_is_listed_in_every_year(day, listed, unlisted):
    expected = f"{listed} is a holiday | {unlisted} is not a holiday | {listed} is not a business day"
    assert failures(f"Every {day} is a holiday.", "", expected) == []


def test_a_dated_list_beside_a_recurring_one_still_covers_only_its_years():
    rules = "A shop day is any day except a holiday or a feast. 2026-04-03 is a feast."
    expected = (
        "2026-04-02 is a shop day | 2027-12-25 is not a shop day | it is unknown whether 2027-04-02 is a shop day"
    )
    assert failures(rules, "", expected) == []


@pytest.mark.parametrize(("day", "reason"), [("25", "is a holiday."), ("24", "is not a holiday.")])
def test_a_proof_says_that_a_listed_day_is_listed(day, reason):
    assert Policy.from_text(ORDERS).ask(f"Is 2031-12-{day} a holiday?").reason() == f"2031-12-{day} {reason}"


@pytest.mark.parametrize(
    ("condition", "known", "blank"),
    [
        (f"there is a date {RANGE} where the date is a Sunday", "True", "Unknown"),
        (f"there is no date {RANGE} where the date is a holiday", "True", "Unknown"),
        (f"for every date {RANGE}, the date is a business day", "False", "Unknown"),
        (f"for every date {RANGE} where the date is a Monday, the date is a business day", "True", "Unknown"),
        (f"there is a date {RANGE} where:\n- the date is a Monday\n- it is signed", "False", "False"),
        (f"there is a date {RANGE} where there is a date (the day) between the date and 2026-03-01", "True", "Unknown"),
    ],
)
def test_a_range_with_an_unknown_end_can_make_a_condition_fail_but_never_hold(condition, known, blank):
    facts = f"{DATES} O1 is not signed. O2 is not signed. An order is odd exactly when {condition}."
    assert [asked(f"Is {name} odd?", facts) for name in ("O1", "O2")] == [known, blank]


def test_a_period_of_an_unknown_date_is_unknown():
    expected = "the end of the month of O1's due date is unknown | it is unknown whether O1's due date is a Sunday"
    assert failures("", "O1 is an order.", expected) == []


def test_the_policys_own_terms_come_first():
    rules = "A shift has a time of day (text) and a start (a date). An order may or may not be a Sunday."
    facts = "S1's time of day is \"late\". S1's start is 2026-03-09. O1 is a Sunday."
    expected = (
        'the time of day of S1 is "late" | the start of the month of the start of S1 is 2026-03-01 | O1 is a Sunday'
    )
    assert failures(rules, facts, expected) == []


PERIOD = "A term is a period of {}, such as the one that starts on {}."


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (SUM + "the total (the order's amount) of all lines.", "does not mention the line"),
        (SUM + "the total of (the line's price) of all lines.", "an expression in parentheses"),
        (SUM + "£1 plus the total (the line's price) of all lines.", "stands alone"),
        (SUM + "1 plus the number of different values of (the line's maker) among all lines.", "stands alone"),
        (SUM + "the number of different makers among all lines.", "with the parentheses"),
        (SUM + "the price of the line with the highest price of all lines.", "stands alone"),
        (SUM + "the customer with the highest price of all lines.", "one of the lines"),
        (SUM + "the line with the latest price of all lines.", "take dates"),
        (f"{SUM}the line with the highest price of all lines. {ODD}its sum's quantity is 1.", "can be none"),
        (f"{SUM}the date with the latest (the date) of all dates {RANGE}.", "Only a record"),
        (SUM + "the part of its amount between £20 and £10.", "lower end first"),
        (SUM + "the part of its amount above 10.", "Write “£10”"),
        (SUM + "the part of its amount above £10 times 2.", "parentheses"),
        (SUM + "the part of its amount below £10.", "Write a band as"),
        (SUM + "the end of the month of its placing time.", "the date of its placing time"),
        (SUM + "the end of the decade of its due date.", "“decade” is no period"),
        (PERIOD.format("0 days", "2026-01-01"), "positive whole number"),
        (PERIOD.format("1.5 weeks", "2026-01-01"), "positive whole number"),
        (PERIOD.format("1 year", "2026-01-01"), "days, weeks or months"),
        (PERIOD.format("1 month", "2026-01-29"), "28th or before"),
        (PERIOD.format("1 day", "2026-01-01") + " " + PERIOD.format("2 days", "2026-01-01"), "already a period"),
        (PERIOD.format("7 days", "2026-01-04").replace("term", "week"), "already a period"),
        ("A term is a period of 14 days.", "such as the one that starts on"),
        (ODD + "its placing time is a Sunday.", "the date of its placing time"),
        (ODD + "its due date is Sunday.", "Write “a Sunday”"),
        (ODD + "its placing time is after 21:00.", "the time of day of"),
        (ODD + "the time of day of its due date is after 21:00.", "takes a date and time"),
        (ODD + "the time of day of its placing time is after 24:00.", "no time of day"),
        (ODD + "the time of day of its placing time is more than 08:00.", "“before”, “after”"),
        (ODD + "the time of day of its placing time is between 22:00 and 06:00.", "two conditions with “or”"),
        (SUM + "the time of day of its placing time.", "can only be compared"),
        ("Every 30 February is a holiday.", "No year has"),
        ("Every fifth Monday of May is a holiday.", "“first” to “fourth”"),
        ("Every Monday is a holiday.", "Write a day like"),
        ("Every 4 July is a feast.", "No calendar has a list"),
        ("Every 4 July is a business day.", "is a calendar"),
        ("2026-04-03 is a holiday.", "recurring list"),
        (f"The sum of an order on a date is the number of dates {RANGE}.", "needs a name"),
        (ODD + "there is a date between its due date and the date.", "no date to refer to"),
        (SUM + "the number of dates between its order date and its ship date.", "can be none"),
        (SUM + "the number of dates between its placing time and today.", "takes a date"),
        (f"{SUM}the number of business days {RANGE}.", "the number of dates between"),
        (f"{ODD}the number of dates {RANGE} is 3.", "stands alone"),
        (
            "A date is odd if there is a date (the day) between 2026-01-01 and the date where the day is odd.",
            "recursion",
        ),
    ],
)
def test_an_error(sentences, message):
    assert message in error_in(sentences)


def test_a_time_of_day_is_no_answer():
    with pytest.raises(PolicyError, match="can only be compared"):
        asked("What is the time of day of 2026-03-01T09:00?")
