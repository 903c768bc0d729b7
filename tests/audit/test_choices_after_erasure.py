"""After an erasure an honest run with a `for` or an `if` still verifies, and a forged one still does not."""

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.verify import verify_log
from policy_studio.runs import choosing, partition, run
from policy_studio.runs.erasure import plan
from policy_studio.runs.verify.replay import replay
from tests.audit.support import take_the_fallback

RULES = """A customer may or may not be trusted.
An order has a buyer (a customer), a payer (a customer), an amount (a number) and a day (a date).
An order is big exactly when its amount is more than 10.
An order is late exactly when its day is a holiday.
A working day is any day except a holiday.
A customer is active on a date exactly when the customer is trusted and the date is after 2025-01-01.
"""
OWN_SCOPE = "Decide whether an order is big if its amount is more than 5."
OTHERS_SCOPE = "Decide whether an order is big if its buyer is trusted."
GROUPS = "Decide whether a customer is active on a date, for the buyer and the day of each order."
ONE_HEADING = GROUPS + GROUPS.replace("buyer", "payer").replace("Decide", " Decide")
BY_CALENDAR = "Decide whether an order is big if it is late."
TABLES = {
    "customers": ["customer,trusted", "A,yes", "B,no", "Z,no"],
    "holidays": ["holiday", "2026-01-02", "2026-01-03"],
    "orders": [
        "order,buyer,payer,amount,day",
        "O1,A,B,20,2026-01-02",
        "O2,B,A,1,2026-01-02",
        "O3,A,A,unreadable,2026-01-03",
        "O4,Unlisted,A,30,2026-01-01",
    ],
}


@pytest.fixture(params=["sets", "steps"])
def record(request, tmp_path):
    def record(outcomes, forged=lambda subjects: subjects):
        def choose(*arguments):
            choice = choosing.choose(*arguments)
            return choice._replace(subjects=forged(choice.subjects))

        data = tmp_path / "data"
        data.mkdir()
        for name, lines in TABLES.items():
            (data / f"{name}.csv").write_text("\n".join(lines))
        with pytest.MonkeyPatch.context() as patch:
            for module in (partition, run):
                patch.setattr(module, "choose", choose)
            if request.param == "steps":
                take_the_fallback(patch)
            record_run(Policy.from_text(RULES + outcomes), tmp_path / "log", data)
        return tmp_path / "log"

    return record


@pytest.mark.parametrize("outcomes", [OWN_SCOPE, OTHERS_SCOPE, GROUPS, ONE_HEADING, BY_CALENDAR])
def test_an_honest_run_verifies_and_replays_after_each_erasure(record, outcomes):
    log = record(outcomes)
    for name in ("B", "O1", "holiday", "A"):
        change.erase(log, name, "asked")
        assert verify_log(log).problems == (), name
        assert replay(log).mismatches == [], name


@pytest.mark.parametrize(
    ("outcomes", "forged"),
    [
        (OWN_SCOPE, lambda subjects: subjects[:-1]),
        (GROUPS, lambda subjects: subjects[:-1]),
        (GROUPS, lambda subjects: subjects + subjects[:1]),
    ],
)
def test_an_erasure_does_not_hide_a_skipped_or_repeated_decision(record, monkeypatch, outcomes, forged):
    log = record(outcomes, forged)
    monkeypatch.setattr(plan, "run_problems", lambda *_: [])  # A forger would leave out this check.
    change.erase(log, "Z", "asked")
    assert verify_log(log).problems
