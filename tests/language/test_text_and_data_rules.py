"""Tests on text and lists, `is given`, and `Refuse the row`."""

import openpyxl
import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.what_if import typed_fact, with_typed
from tests.language.orders import ORDERS, asked, error_in, failures

ODD = "An order is odd if "
FACTS = """O1's postcode is "BT1 Straße*, é". O1's status is "on hold". O1's tag list is " Red wine,b ;; B;".
O1's diet is "EGG". O1 is not signed. O1's buyer is Ann. O2 is an order."""
STAYS = """A stay has an entry date (a date), an exit date (a date) and a cost (a number, at least 1).
Refuse the row of a stay if its exit date is before its entry date.
Decide the cost of a stay.
"""


@pytest.mark.parametrize(
    ("condition", "stated", "blank"),
    [
        ('its postcode contains "STRASSE"', True, None),
        ('its postcode contains "1 s"', True, None),
        ('its postcode contains "1s"', False, None),
        ('its postcode contains " t"', False, None),
        ('its postcode contains " "', True, None),
        ('its postcode contains "*,"', True, None),
        ('its postcode contains "B*"', False, None),
        ('its postcode starts with "bt "', False, None),
        ('its postcode starts with "bt1 straße*, é"', True, None),
        ('its postcode does not start with "t"', True, None),
        ('its postcode ends with "e"', False, None),
        ('its postcode does not end with "É"', False, None),
        ('its status contains "hold" and does not contain "open"', True, None),
        ('it is signed or its note contains "x"', False, None),
        ('it is signed or its note does not contain "x"', True, True),
        ('its tag list includes "red WINE" and includes "b"', True, None),
        ('its tag list includes "red"', False, None),
        ("its tag list does not include its status", True, None),
        ('it has a diet and its diet includes "egg"', True, False),
        ("its postcode is given", True, False),
        ("the note of the order is not given", True, True),
        ("its tag list is given", True, False),
        ("its buyer's name is given", False, None),
        ("it is given whether it is signed", True, False),
        ("it is not given whether the order is signed", False, True),
    ],
)
def test_a_condition(condition, stated, blank):
    # The last bullet tests the note for none, and is never what settles the answer.
    rule = f"An order is odd exactly when all of these are true:\n- {condition}\n- it has no note."
    said = {True: "{} is odd", False: "{} is not odd", None: "it is unknown whether {} is odd"}
    assert failures(rule, FACTS, f"{said[stated].format('O1')} | {said[blank].format('O2')}") == []


def test_cells_and_headings_of_a_table():
    rules = """The zone of an order is given by the first matching row of this table:
    | it is given whether it is signed | postcode         | tag list     | note      | zone |
    | no                               | any              | any          | not given | 1    |
    | yes                              | starts with "JE" | any          | any       | 2    |
    | yes                              | starts with "BT" | includes "b" | any       | 3    |"""
    assert failures(rules, FACTS, "the zone of O1 is 3 | the zone of O2 is 1") == []


@pytest.mark.parametrize(
    "question",
    ['Does O1\'s postcode start with "BT"?', "Is O1's postcode given?", "Is it given whether O1 is signed?"],
)
def test_a_question(question):
    assert asked(question, FACTS) == "True"


def test_only_the_data_makes_an_input_given():
    rules = """Unless shown otherwise, an order is signed. The postcode of an order is "X" if it is signed."""
    facts = "O1's amount is £1. O1's amount is £2."
    expected = """O1 is signed | it is not given whether O1 is signed | O1's postcode is "X"
    | O1's postcode is not given | O1's amount is given | O1's due date is not given | the due date of O1 is unknown"""
    assert failures(rules, facts, expected) == []


def test_a_proof_lists_what_was_not_given_as_a_premise():
    decision = Policy.from_text(f"{ORDERS}{ODD}its postcode is not given. O1 is an order.").ask("Is O1 odd?")
    assert [it for it in decision.explanation().premises if "postcode" in it and "not given" in it]


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (ODD + 'its amount contains "1".', "takes is text"),
        (ODD + 'its postcode contains "".', "nothing between these quotes"),
        (ODD + 'its postcode includes "a".', "only a list has items"),
        (ODD + 'its tag list contains "a".', "can only be tested"),
        (ODD + 'its tag list is "a".', "can only be tested"),
        (ODD + 'its tag list includes "a; b".', "several items"),
        (ODD + 'it has a diet and its diet includes "soy".', 'it is "milk" or "egg"'),
        (ODD + "its tag list includes cheddar.", "double quotes"),
        ("The copy of an order is its tag list.", "can only be tested"),
        ('A box has a size list (any of "a, b", "c").', "cannot be one item"),
        ('O1\'s diet is "milk; soy".', 'never “"soy"”'),
        ('O1\'s tag list is ";".', "has no item"),
        ("The sum of an order is £1. " + ODD + "its sum is given.", "not a declared input"),
        ("An order is big if it is signed. " + ODD + "it is given whether it is big.", "not a declared input"),
        (ODD + "it is given whether its amount is £1.", "no yes/no input"),
        (ODD + 'its note is given and its note does not contain "x".', "can be none"),
        ("Refuse the row of a line if its order is signed.", "its own cells alone"),
        ("Refuse the row of a line if its pack date is after today.", "“today” is none of those"),
        ("Refuse the row of a line if there is another line where the other line's price is £1.", "another line"),
        ("A line is big if its price is £9. Refuse the row of a line if it is big.", "its own cells alone"),
        ("Refuse the row of an order if its ship date is before its order date.", "can be none"),
    ],
)
def test_an_error(sentences, message):
    assert message in error_in(sentences)


def table(folder, name, rows):
    """The rows as a workbook, in which a cell may have line breaks."""
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.active.title = name
    workbook.save(folder / f"{name}.xlsx")
    return folder / f"{name}.xlsx"


def test_list_cells(tmp_path):
    policy = Policy.from_text(
        'A dish has a diet (any of "milk", "egg", optional) and a tag list (a list of text).\n'
        'A dish is eggy exactly when it has a diet and its diet includes "egg".\n'
        'A dish is tagged exactly when its tag list includes "7".'
    )
    cells = [(" Milk ,,EGG; egg", "a b\n7"), ("milk\r\negg", 7), (None, None), ("egg; soy", "77"), ("milk", " ; ")]
    rows = [("dish", "diet", "tag list"), *((f"D{at}", *row) for at, row in enumerate(cells, 1))]
    data = policy.load_data(table(tmp_path, "dishes", rows))
    run = policy.run(data)
    found = [[str(run.ask(f"Is D{at} {it}?").answer) for at in range(1, 6)] for it in ("eggy", "tagged")]
    assert found == [["True", "True", "False", "Unknown", "False"], ["True", "True", "Unknown", "False", "Unknown"]]
    assert [(it.row, it.column) for it in data.problems if it.severity == "error"] == [(5, "diet"), (6, "tag list")]


def test_what_is_given_by_a_table(tmp_path):
    policy = Policy.from_text("A box has a size (a number), a label (text) and a twin (a box, optional).")
    run = policy.run(table(tmp_path, "boxes", [("box", "size", "twin"), ("B1", 1, "B9"), ("B2", None), ("B3", "big")]))
    questions = [f"Is {it} given?" for it in ("B1's size", "B2's size", "B3's size", "B1's label", "B9's size")]
    assert [str(run.ask(it).answer) for it in questions] == ["True", "False", "Unknown", "False", "False"]


@pytest.fixture
def stays(tmp_path):
    (tmp_path / "stays.csv").write_text(
        "stay,entry date,exit date,cost\nS1,2026-03-01,2026-03-01,5\nS2,2026-03-02,2026-03-01,6\nS3,2026-03-02,,7\n"
    )
    policy = Policy.from_text(STAYS)
    return policy, policy.load_data(tmp_path / "stays.csv")


def test_a_row_is_refused_only_where_the_conditions_hold_and_its_other_cells_stand(stays):
    policy, data = stays
    assert [(it.row, "its exit date is before its entry date" in it.message) for it in data.problems] == [(3, True)]
    assert [decision.records for decision in policy.decide(data)] == [(("stay", "S1"),), (("stay", "S3"),)]
    questions = [
        "What is the entry date of S2?",
        "What is the cost of S2?",
        "Is S3's exit date on or after 2026-03-02?",
    ]
    assert [str(policy.ask(it, data).answer) for it in questions] == ["Unknown", "6", "Unknown"]


def test_every_refusal_is_judged_on_the_row_as_it_was_read(tmp_path):
    policy = Policy.from_text(
        "A box has a size (a number, at least 1) and a cost (a number).\n"
        "Unless shown otherwise, the size of a box is 9.\n"
        "Refuse the row of a box if its size is 9. Refuse the row of a box unless its size is less than its cost."
    )
    data = policy.load_data(table(tmp_path, "boxes", [("box", "size", "cost"), ("B1", 9, 2), ("B2", None, 20)]))
    assert [it.row for it in data.problems] == [2, 2]
    assert [policy.ask(it, data).answer for it in ("Is B1's size at least 1?", "Is B1's cost 2?")] == ["Unknown"] * 2


BACKWARDS = "S9's entry date is 2026-03-02. S9's exit date is 2026-03-01.\n"


@pytest.mark.parametrize("facts", [BACKWARDS, f"## Example\n{BACKWARDS}Expect that the cost of S9 is unknown."])
def test_a_policys_own_facts_may_not_meet_a_refusal(facts):
    with pytest.raises(InputError, match="facts about S9 are refused"):
        Policy.from_text(STAYS + facts)


def test_nor_may_a_file_of_facts(tmp_path):
    (tmp_path / "more.facts").write_text(BACKWARDS)
    with pytest.raises(InputError, match=r"more\.facts.*facts about S9 are refused"):
        Policy.from_text(STAYS).load_data(tmp_path / "more.facts")


def test_nor_may_a_typed_fact(stays):
    policy, data = stays

    def typed(day):
        return with_typed(policy, data, [typed_fact(policy, data, ("the exit date of a stay", ("S3",)), day)], "Olga")

    assert policy.ask("What is the exit date of S3?", typed("2026-03-02")).answer == "2026-03-02"
    with pytest.raises(InputError, match="facts about S3 are refused"):
        typed("2026-03-01")


def test_a_row_is_judged_under_its_own_name_even_if_another_shares_it(tmp_path):
    policy = Policy.from_text(
        "A box has a twin (a box, optional). Refuse the row of a box if it has a twin and its twin is the box."
    )
    rows = [("box", "twin"), (1, None), (2, 1), (3, 3), (4, 2), (4, 4)]
    problems = policy.load_data(table(tmp_path, "boxes", rows)).problems
    assert [it.row for it in problems if "is refused by" in it.message] == [4, 6]
