"""Whole columns give what the general reasoner gives, for the values that the naive evaluator does not model."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log
from policy_studio.reasoner.relational import solver, vectors
from tests.audit.support import query

TRIPS = """\
A trip has a start (a date and time), an end (a date and time, optional), a rate (a number) and a term (a whole number).
The length of a trip is the number of hours from the trip's start to the trip's end if the trip has an end.
The span of a trip is the number of days from 2026-03-01T09:00+01:00 to the trip's start.
The first day of a trip is the date of the trip's start.
A trip is backward exactly when the trip has an end and the trip's end is on or before the trip's start.
The growth of a trip is (1 plus the trip's rate divided by 12) to the power of the trip's term.
The payment of a trip is (1000 divided by (1 minus 1 divided by the trip's growth)) rounded to the nearest 0.01.
The excess of a trip is (the trip's growth times the trip's growth times the trip's growth) rounded down to 0.5.
Decide the length of a trip. Decide the span of a trip. Decide the first day of a trip.
Decide whether a trip is backward. Decide the payment of a trip. Decide the excess of a trip.
"""


def trip(number, pick):
    start = datetime(2026, 3, 1, 23, tzinfo=UTC) + timedelta(minutes=pick([0, 0, 90, -4_000]))
    end = start + timedelta(minutes=pick([0, 1, -45, 600]))
    times = (it.astimezone(timezone(timedelta(hours=pick([0, 2, -5])))).isoformat() for it in (start, end))
    cells = [*times, pick(["0.0395", "0.08", "0", "-12", "-24.5"]), pick([0, 1, -3, 360, 1_500, 3_000, 20_000])]
    return ",".join([f"T{number}", *(pick([str(cell)] * 6 + [""]) for cell in cells)])


@pytest.mark.parametrize("most_codes", [2, 256])
def test_times_with_offsets_and_very_long_numbers(tmp_path, monkeypatch, most_codes):
    pick, policy, data = random.Random(most_codes).choice, Policy.from_text(TRIPS), tmp_path / "trips.csv"
    data.write_text("\n".join(["trip,start,end,rate,term", *(trip(number, pick) for number in range(40))]))
    monkeypatch.setattr(solver, "FEWEST_FACTS", 10**6)
    expected = [(str(decision.answer),) for decision in policy.decide(data)]
    monkeypatch.setattr(vectors, "_MOST_CODES", most_codes)
    record_run(policy, tmp_path / "log", data)
    assert query(tmp_path / "log", "SELECT answer FROM decisions ORDER BY id") == expected
    assert verify_log(tmp_path / "log").problems == ()
