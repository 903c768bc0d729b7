"""The checker and the reasoner do their sums apart, and must agree, above all on times with offsets."""

import random
from datetime import date, datetime, timedelta, timezone
from fractions import Fraction

import pytest

from policy_studio.checker.kernel import arithmetic as calculation
from policy_studio.checker.kernel import dates as checked_dates
from policy_studio.checker.kernel.values import ANYTHING, answer_text
from policy_studio.logic import limits
from policy_studio.logic.values import UNKNOWN, plain_text
from policy_studio.reasoner.semantics import arithmetic, dates

UNITS = ["minute", "hour", "day", "week", "month", "year"]


def moment(rng, timed):
    day = date(rng.choice([1, 2023, 2024, 2024, 9999]), rng.choice([1, 2, 3, 12]), 2) + timedelta(
        rng.choice([0, 26, 27, 29])
    )
    zone = timezone(timedelta(minutes=rng.choice([0, -720, 330, 840])))
    return (
        datetime(day.year, day.month, day.day, rng.choice([0, 11, 23]), rng.choice([0, 59]), tzinfo=zone)
        if timed
        else day
    )


def written(result):
    return "unknown" if result is UNKNOWN or result is ANYTHING else str(result)


@pytest.mark.parametrize("unit", UNITS)
def test_shifts_and_measures_agree(unit):
    rng = random.Random(unit)
    for _ in range(300):
        start, end = moment(rng, timed := rng.random() < 0.7), moment(rng, timed)
        amount = Fraction(rng.choice([0, 1, -1, 13, -36, 1_440, 10**12]), rng.choice([1, 1, 2, 7]))
        checked = calculation.apply([amount, start], lambda n, at: checked_dates.shift(unit, n, at))
        assert written(checked) == written(dates.shifted(start, amount, unit)), (amount, start)
        assert checked_dates.measure(unit, start, end) == dates.measured(start, end, unit), (start, end)


@pytest.mark.parametrize(
    "exponent", [limits.NUMBER_BITS - 1, limits.NUMBER_BITS, -limits.NUMBER_BITS + 1, -limits.NUMBER_BITS]
)
def test_both_give_up_at_the_same_size_of_number(exponent):
    checked = calculation.apply([Fraction(2), Fraction(exponent)], *calculation.OPERATIONS["power"])
    too_large = abs(exponent) == limits.NUMBER_BITS
    assert (checked == ANYTHING, arithmetic.calculate("power", [2, exponent]) == UNKNOWN) == (too_large, too_large)


@pytest.mark.parametrize("days", [limits.CALENDAR_SHIFT_DAYS, limits.CALENDAR_SHIFT_DAYS + 1])
def test_both_give_up_at_the_same_length_of_calendar_shift(days):
    start = date(2026, 1, 1)
    expected = str(start + timedelta(days)) if days == limits.CALENDAR_SHIFT_DAYS else "unknown"
    assert written(checked_dates.walk_calendar(lambda _: True, Fraction(days), start)) == expected
    assert written(dates.shifted_in_calendar(start, days, lambda _: True)) == expected


@pytest.mark.parametrize(
    ("number", "text"),
    [("1200", "1200"), ("-1/8", "-0.125"), ("-2/3", "-0.666666666666667"), (f"-1/{3 * 10**20}", "0.000000000000000")],
)
def test_both_write_an_answer_alike(number, text):
    assert (answer_text(Fraction(number)), plain_text(Fraction(number))) == (text, text)
