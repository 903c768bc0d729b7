"""A vocabulary for the tests of totals, dates, text and rules about the data."""

from policy_studio import Policy
from policy_studio.actions.test import run_examples
from tests.language.helpers import problems

ORDERS = """\
A customer has a name (text).
An order has a buyer (a customer), an amount (money in GBP, at least £0), an order date (a date), a due date (a date),
a ship date (a date, optional), a placing time (a date and time), a postcode (text), a note (text, optional),
a status (one of "open", "on hold"), a tag list (a list of text) and a diet (any of "milk", "egg", optional).
An order may or may not be signed.
A line has an order (an order), a maker (text), a quantity (a whole number, at least 1),
a price (money in GBP, at least £0), a pack date (a date) and a rebate (money in GBP, optional).
A business day is any day except a Saturday, a Sunday or a holiday. Every 25 December is a holiday.
A tax year is a period of 12 months, such as the one that starts on 2025-04-06.
A pay period is a period of 2 weeks, such as the one that starts on 2026-01-05.
"""


def failures(rules, facts, expectations):
    """The expectations, parted by “|”, that an example with these facts does not meet. Each answer is checked."""
    expected = [f"Expect that {it.strip()}." for it in expectations.split("|")]
    report = run_examples(Policy.from_text("\n".join([ORDERS, rules, "## Example", facts, *expected])))
    assert len(report.results) == len(expected)
    return [f"{result.text} {result.found}" for result in report.results if not result.passed]


def error_in(sentences):
    return problems(ORDERS + sentences)[0].message


def asked(question, facts=""):
    """The answer, once its certificate has passed the checker and has been explained."""
    decision = Policy.from_text(ORDERS + facts).ask(question)
    assert decision.explanation().reasons
    return str(decision.answer)
