"""The editor's help with totals, dates, text and the rules about data and outcomes."""

import pytest

from policy_studio.language.compiler import compile_policy
from policy_studio.language.editing.strict_form import strict_form
from tests.language.orders import ORDERS
from tests.language.test_editing import offers, read, renamed, said_back

ODD = "An order is odd if "
SUM = "The sum of an order is "
RANGE = "between the order's order date and the order's due date"
# Each is in the words in which it is said back.
CONDITIONS = [
    "the part of the order's amount between £1 and £5 is £2",
    "the part of the order's amount above £1 is £2",
    "the end of the tax year of the order's due date is 2026-04-05",
    "the order's due date is not in the same pay period as the order's order date",
    "the order's due date is a Sunday",
    "the order's due date is a holiday",
    "the order's due date is not a holiday",
    "the time of day of the order's placing time is before 08:00",
    f"there is a date {RANGE} where the date is a Friday",
    'the order\'s postcode does not start with "B "',
    'the order\'s tag list includes "a"',
    "the order's due date is not given",
    "it is given whether the order is signed",
]
TOTALS = {
    "the total (the line's price times 2) of all lines": "the total of the line's price times 2, taking each line.",
    "the number of different values of (the line's maker) among all lines": "(the line's maker), taking each line.",
    "the line with the latest pack date of all lines": "is the line with the latest pack date, taking each line.",
    f"the number of dates {RANGE}": f"the number, taking each date {RANGE}.",
}
TOTALS_BY_NOUN = dict(zip(("sum", "mix", "pick", "span"), TOTALS, strict=True))
OTHERS = {
    'An order is odd (reason: "Late") if it is signed.': "it gives the reason “Late”",
    "Refuse the row of an order if its amount is £0.": "Then its row is refused.",
    "Decide the name of a customer, for the buyer of each order.": "Ask about the order's buyer, for each order.",
    "Decide the amount of an order if it is signed.": "Leave it out where the order is not signed",
}
RULES = [*(f"{ODD}{it}." for it in CONDITIONS), *(f"{SUM}{it}." for it in TOTALS)]


@pytest.mark.parametrize(
    ("sentence", "said"),
    [*zip(RULES, [*(f"If {it}\n" for it in CONDITIONS), *TOTALS.values()], strict=True), *OTHERS.items()],
)
def test_it_is_said_back(sentence, said):
    assert said in "\n".join(said_back(ORDERS + sentence))


@pytest.mark.parametrize("rule", [*RULES, 'An order is odd (reason: "Late") if the order is signed.'])
def test_an_everyday_rule_is_written_out_in_full(rule):
    everyday = rule.replace(" if ", " when ") if " if " in rule else rule[:-1] + ", when it is signed."
    compiled = read(ORDERS + everyday)
    edit = strict_form(compiled, compiled.source.sentences[-1], compile_policy)
    assert edit.text == (rule if " if " in rule else rule[:-1] + " if the order is signed.")


@pytest.mark.parametrize(
    ("at", "name"),
    [("due date", "last day"), ("maker", "brand"), ("pack date", "crate day"), ("buyer", "client"), ("line", "row")],
)
def test_renaming_reaches_into_each_form(at, name):
    totals = (f"The {noun} of an order is {TOTALS_BY_NOUN[noun]}." for noun in TOTALS_BY_NOUN)
    text = "\n".join([ORDERS, *RULES[: len(CONDITIONS)], *totals, *OTHERS])
    assert renamed(text, at, name) == text.replace(at, name)


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("Ref", "Refuse the row of", "If"),
        (ODD + "its postcode ", "starts with", "includes"),
        (ODD + "its tag list ", "includes", "contains"),
        (ODD + "its postcode is gi", "given", "a Sunday"),
        (ODD + "it is gi", "given whether", "given"),
        (ODD + "its due date is a Su", "Sunday", "holiday"),
        (ODD + "its due date is in the same ta", "tax year as", "month as"),
        (ODD + "the time of", "of day of", "the part of"),
        (SUM + "the par", "part of", "the total"),
        (SUM + "the end of the pa", "pay period of", "month of"),
        (SUM + "the line with the hi", "highest", "lowest"),
        (SUM + "the number of di", "different values of", "lines"),
        (SUM + "the number of da", "dates", "lines"),
    ],
)
def test_it_is_completed(typed, offered, withheld):
    found = offers(ORDERS + typed)
    assert (offered in found, withheld in found) == (True, False)
