"""How the cells of one column are read."""

from datetime import date, datetime
from fractions import Fraction

import pytest

from policy_studio import Policy
from policy_studio.logic.values import identical


@pytest.fixture
def column(load):
    """The values of a column, with None for a refused cell; and the messages."""

    def run(heading, cells, separator=";", **options):
        quoted = (cell.replace('"', '""') for cell in cells)
        lines = [f"claim{separator}{heading}", *(f'C{row}{separator}"{cell}"' for row, cell in enumerate(quoted))]
        loaded = load({"claims.csv": "\n".join(lines), "employees.csv": "employee\nAnn Lee\n007"}, **options)
        values = [next(iter(found.values()), None) for found in loaded.cells().values()]
        refused = [loaded.record(name).refused for name in loaded.cells()]
        assert refused == [value is None for value in values]
        return values, loaded

    return run


@pytest.mark.parametrize(
    ("heading", "cell", "value"),
    [
        ("amount", "$1,200.50", "1200.5"), ("amount", " 75.00 ", "75"), ("amount", "USD 40", "40"),
        ("amount", "40 usd", "40"), ("amount", "US$.5", "0.5"), ("amount", "$1,200", "1200"), ("amount", "$ -", "0"),
        ("amount", "1,234,567", "1234567"), ("amount", "12,34,567.50", "1234567.5"), ("amount", "７５．５", "75.5"),
        ("amount", '="75.10"', "75.1"), ("amount (USD)", "3", "3"), ("Amount $", "3", "3"), ("amount_usd", "3", "3"),
        ("balance", "1.200,50", "1200.5"), ("balance", "1\u202f200,50\u00a0€", "1200.5"),
        ("balance", "1’200.50", "1200.5"),
        ("balance", "(40.00)", "-40"), ("balance", "(€40.00)", "-40"), ("balance", "€(40.00)", "-40"),
        ("balance", "-€40", "-40"), ("balance", "€-40", "-40"), ("balance", "40.00-", "-40"), ("balance", "−40", "-40"),
        ("balance", "12EUR", "12"), ("distance", "1 500 km", "1500"), ("distance", "0,125", "0.125"),
        ("score", "1.5E+3", "1500"), ("score", "1e-2", "0.01"), ("score", "+007", "7"), ("score", "0.1", "0.1"),
        ("score", "1234.567", "1234.567"),
        ("score", "123456789012345678901234567890", "123456789012345678901234567890"),
        ("share", "50%", "0.5"), ("share", "49,99 %", "0.4999"), ("share", "0.0395", "0.0395"),
        ("share (%)", "50", "0.5"),
    ],
)  # fmt: skip
def test_a_number_is_read_exactly(column, heading, cell, value):
    [read], loaded = column(heading, [cell])
    assert read == Fraction(value), loaded.errors
    assert type(read) is (int if Fraction(value).denominator == 1 else Fraction)


@pytest.mark.parametrize(
    ("heading", "cell", "value"),
    [
        *(
            ("spend date", cell, date(2026, 3, 31))
            for cell in (
                "2026-03-31", "2026/3/31", "20260331", "31/03/2026", "3/31/2026", "31.03.2026", "31. 3. 2026",
                "3/31/26",
                "31 March 2026", "March 31, 2026", "Mar. 31st, 2026", "31-Mar-26", "31MAR2026",
                "Tuesday, 31 March 2026",
                "2026-03-31 00:00:00", "2026-03-31T00:00:00.000Z", "2026年3月31日", "2026-03-31 14:30",
            )
        ),
        ("spend date", "04/04/2026", date(2026, 4, 4)),
        *(
            ("filing time", cell, datetime.fromisoformat(value))
            for cell, value in {
                "2026-01-31T14:30": "2026-01-31T14:30+01:00", "31/07/2026 14:30:05": "2026-07-31T14:30:05+02:00",
                "7/31/2026 2:30 PM": "2026-07-31T14:30+02:00", "2026-07-31 12:05 am": "2026-07-31T00:05+02:00",
                "2026-07-31T14:30Z": "2026-07-31T14:30+00:00",
                "2026-07-31 14:30:00.25 -0530": "2026-07-31T14:30:00.25-05:30",
                "31 July 2026 at 14:30 UTC+2": "2026-07-31T14:30+02:00",
            }.items()
        ),
        *(("receipted", cell, True) for cell in ("yes", "Y", " TRUE ", "1")),
        *(("Is_Receipted?", cell, False) for cell in ("No", "n", "false", "0")),
        ("starts-in-the-eu", "yes", True),
        ("claimant", " Ann Lee\u00a0", "Ann Lee"),
        ("claimant", "007", "007"),
    ],
)  # fmt: skip
def test_other_cells_are_read_as_people_write_them(column, heading, cell, value):
    [read], loaded = column(heading, [cell])
    assert identical(read, value), loaded.errors


def test_a_choice_takes_its_declared_spelling(column):
    values, _ = column("category", ["MEAL", " hotel"])
    assert list(map(str, values)) == ["meal", "Hotel"]


def test_text_is_spelt_as_a_policy_would_be(load):
    loaded = load({"employees.csv": "employee,country\nE1,Co\u0302te  d’Ivoire\n"})
    assert loaded.answer('E1\'s country is "côte d’ivoire".') == "True"


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("amount", "€40", "the column holds money in USD"), ("amount", "40 CAD", "“CAD”"), ("amount", "C$40", "“C$”"),
        ("amount", "40%", "“%”"), ("amount", "1.2k", "“k”"), ("amount", "about 75", "“about”"),
        ("amount", "n/a", "not a number"),
        ("amount", "-", "not a number"), ("amount", "NaN", "not a number"), ("amount", "10-20", "not a number"),
        ("amount", "12 34", "not a number"), ("amount", "1,2,3", "not a number"), ("amount", "10²", "“²”"),
        ("amount", "(5)", "outside the declared range, which is at least $0"), ("amount", "#DIV/0!", "error #DIV/0!"),
        ("balance", "(-5)", "not a number"), ("balance", "$5", "money in EUR"),
        ("distance", "900 miles", "numbers of km"),
        ("score", "$5", "plain numbers"), ("score", "9" * 101, "100 digits"), ("score", "1e999999999", "100 digits"),
        ("score", "9" * 5000, "100 digits"), ("category", "meel", "Did you mean “meal”?"),
        ("receipted", "maybe", "neither"),
        ("receipted", "2", "neither"), ("spend date", "2026-02-30", "not a day"),
        ("spend date", "46083", "serial number"),
        ("spend date", "March 2026", "not a date"), ("spend date", "1 Jan 45", "1945 or 2045"),
        ("spend date", "2026-03-01T23:00Z", "with a zone"), ("filing time", "2026-03-01", "no time of day"),
        ("filing time", "2026-03-29 02:30", "clocks in Europe/Berlin change"),
        ("filing time", "2026-10-25 02:30", "change"),
        ("filing time", "2026-03-01 25:00", "no clock"), ("filing time", "2026-03-01 10:00 EST", "not a date and time"),
        ("claimant", "ann lee", "letter case or spacing"), ("claimant", "AnnLee", "letter case or spacing"),
        ("claimant", "7", "the employee “007”"), ("approver", "N/A", "names no employee"),
        ("approver", "#N/A", "error"),
        ("claimant", "1.23457E+17", "rounded"), ("claimant", "A\x1b[0m", "control character"),
    ],
    ids=lambda text: text[:20].encode("unicode_escape").decode(),
)  # fmt: skip
def test_a_bad_cell_is_reported_with_its_place_and_cause(column, heading, cell, cause):
    values, loaded = column(heading, [cell])
    [message] = loaded.errors
    assert values == [None]
    assert message.startswith(f"claims.csv, row 2, column “{heading}”: ")
    assert cause in message


def test_whole_numbers_and_both_ends_of_a_range(load):
    loaded = load({"employees.csv": "employee,grade\nA,1\nB,9.0\nC,10\nD,0\nE,2.5\n"})
    assert loaded.cells("employee") == {"A": {"grade": 1}, "B": {"grade": 9}, "C": {}, "D": {}, "E": {}}
    assert "not a whole number" in loaded.errors[-1]


@pytest.mark.parametrize(
    ("heading", "cells", "options", "first"),
    [
        ("spend date", ["03/04/2026", "13/04/2026"], {}, date(2026, 4, 3)),
        ("spend date", ["03/04/2026", "04/13/2026"], {}, date(2026, 3, 4)),
        ("spend date", ["03/04/2026"], {"dates": "day-first"}, date(2026, 4, 3)),
        ("spend date", ["03/04/26"], {"dates": "month-first"}, date(2026, 3, 4)),
        ("balance", ["1,200", "3.50"], {}, 1200),
        ("balance", ["1,200", "3,50"], {}, Fraction("1.2")),
        ("balance", ["1.200", "1.000.000"], {}, 1200),
        ("balance", ["1.200"], {"decimal": "comma"}, 1200),
        ("share", ["1", "50"], {"percent": "points"}, Fraction("0.01")),
        ("share", ["1.5", "50%"], {"percent": "fractions"}, Fraction("1.5")),
    ],
)
def test_the_column_or_an_option_settles_a_spelling(column, heading, cells, options, first):
    values, loaded = column(heading, cells, **options)
    assert (values[0], loaded.errors) == (first, [])
    assert loaded.data.corrections == options
    assert loaded.data.tables[0].columns[1].spelling


@pytest.mark.parametrize(
    ("heading", "cells", "option"),
    [
        ("spend date", ["03/04/2026", "2026-04-13"], "--dates day-first"),
        ("spend date", ["03/04/2026", "13/04/2026", "04/13/2026"], "--dates"),
        ("spend date", ["03/04/2026", "13.04.2026"], "--dates"),
        ("spend date", ["26-03-02"], "--dates"),
        ("filing time", ["03/04/2026 10:00"], "--dates"),
        ("balance", ["1,200", "7"], "--decimal point"),
        ("share", ["1", "50"], "--percent points"),
        ("share", ["0.5", "25%"], "--percent"),
        ("share %", ["0.5"], "--percent"),
    ],
)
def test_an_ambiguous_cell_is_refused_and_the_message_names_the_option(column, heading, cells, option):
    values, loaded = column(heading, cells)
    [message] = loaded.errors
    assert values[0] is None
    assert "is ambiguous" in message
    assert option in message


def test_a_cell_that_contradicts_the_option_is_refused(column):
    values, loaded = column("spend date", ["04/13/2026", "2026-01-02"], dates="day-first")
    assert values == [None, date(2026, 1, 2)]
    assert "cannot be read with --dates day-first" in loaded.errors[0]


@pytest.mark.parametrize(
    ("heading", "cell", "value"),
    [
        ("amount", "1,200", 1200), ("score", "1.125", None), ("share", "1.125%", Fraction("0.01125")),
        ("balance", "€1,200", 1200), ("balance", "1,859 €", None),
        ("distance", "1.500", None), ("distance", "1,250", None), ("balance", "1,859", None), ("score", "1,250", None),
    ],
)  # fmt: skip
def test_a_comma_separated_file_settles_only_what_its_type_makes_plain(column, heading, cell, value):
    assert column(heading, [cell], separator=",")[0] == [value]


@pytest.mark.parametrize(
    ("headings", "cells", "value"),
    [
        ("distance,balance", '"1,250","3,50"', Fraction("1.25")),
        ("distance,balance", '1.250,"3,50"', 1250),
        ("distance,balance", '"1,250",3.50', 1250),
        ("distance;balance", "1,250;€1,000.50", 1250),
        ("score,balance", '1.250,"3,50"', 1250),
        ("amount,balance", '"1,250","3,50"', Fraction("1.25")),
        ("distance,balance,score", '"1,250","3,50",0.5', None),
        # A column that the policy does not read may hold anything, so it can only confirm the file or cast doubt.
        ("distance,price", '"1,250",3.50', 1250),
        ("amount,price", '"1,250","3,50"', None),
        ("distance;section", "1.250;4.10", None),
    ],
)
def test_a_tables_other_columns_settle_the_decimal_mark_or_the_row_is_refused(load, headings, cells, value):
    separator = ";" if ";" in headings else ","
    loaded = load({"claims.csv": f"claim{separator}{headings}\nC1{separator}{cells}\n"})
    assert loaded.cells()["C1"].get(headings.split(separator)[0]) == value
    assert loaded.record("C1").refused == (value is None)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,250.00", "12,5000", "3.40"], [1250, None, Fraction("3.4")]),
        (["3,50", "3,50", "12.50", "7"], [Fraction("3.5"), Fraction("3.5"), None, 7]),
        (["1.200", "3,50", "3.50", "7"], [None, None, None, 7]),
    ],
)
def test_a_decimal_mark_that_contradicts_its_column_is_refused(column, cells, values):
    assert column("balance", cells)[0] == values


def test_errors_are_known_in_any_language_and_other_text_may_start_with_a_hash(load):
    errors = ["#N/D", "#¡REF!", "#NOM?", "#ZAHL!", "#¿NOMBRE?", "#DEEL/0!", "#Н/Д", "#ЗНАЧ!", "#I/T", "#YOK", "Err:502"]
    texts = ["#1001", "#FF0000", "#urgent", "#TODO", "#1 fan!", "#A/12"]
    rows = (f"E{row},{cell}" for row, cell in enumerate(errors + texts))
    loaded = load({"employees.csv": "\n".join(["employee,country", *rows])})
    assert [cells.get("country") for cells in loaded.cells("employee").values()] == [None] * len(errors) + texts


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2026-03-02T11:59:59.99999979045242400Z", "2026-03-02T12:00Z"),
        ("2026-03-02 23:59:59.9999999Z", "2026-03-02T23:59:59.999999Z"),
        ("2026-03-02 12:00:00.000000001Z", "2026-03-02T12:00:00.000001Z"),
    ],
)
def test_a_long_fraction_of_a_second_stays_on_its_side_unless_it_is_a_floats_error(column, cell, value):
    assert column("filing time", [cell])[0] == [datetime.fromisoformat(value)]


def test_a_birth_date_needs_its_century(tmp_path):
    policy = Policy.from_text("A person has a birth date (a date).")
    (tmp_path / "people.csv").write_text("person,birth date\nP1,1 Mar 28\nP2,1 Mar 05\n")
    [problem] = (problem for problem in policy.load_data(tmp_path).problems if problem.severity == "error")
    assert "row 2" in str(problem)
    assert "1928 or 2028" in str(problem)


def test_a_placeholder_is_refused_where_a_rule_would_take_it_for_text(tmp_path):
    policy = Policy.from_text(
        "A vendor has a country (text), a status (text) and a note (text).\n"
        'A vendor is allowed exactly when its country is not "Atlantis" and its status is not "unknown".\n'
        "Decide whether a vendor is allowed."
    )
    rows = "vendor,country,status,note\nV1,N/A,new,\nV2,Peru,Unknown,\nV3,Peru,none,N/A\nV4,1.23457E+17,new,\n"
    (tmp_path / "vendors.csv").write_text(rows)
    assert {it.records[0][1]: str(it.answer) for it in policy.decide(tmp_path)} == {"V2": "False", "V3": "True"}


LISTED = ["V-011", "V-012", "Smith, John", "Marks & Spencer", "Smith; Jones and Co", "Acme Ltd", "Dvořák", "INV-0007"]


def claimant(load, cell):
    employees = "\n".join(["employee", *(f'"{name}"' for name in LISTED)])
    loaded = load({"employees.csv": employees, "claims.csv": f'claim,claimant\nC1,"{cell}"\n'})
    return loaded.cells()["C1"].get("claimant"), loaded.errors


@pytest.mark.parametrize(
    "cell",
    [
        "V-011; V-012", "V-011,V-012", "V-011/V-012", "V-011 and V-012", "V-011\nV-012", "V-011 V-012", "V-011/12",
        "v-011 & V-099", "V-098, V-099", "Ann Lee; Bo Day", "Marks & Spencer / Smith, John", "101, 102", "V-011 (Acme)",
    ],
)  # fmt: skip
def test_a_reference_to_several_records_is_refused(load, cell):
    value, [error] = claimant(load, cell)
    assert value is None
    assert "more than the name of one employee" in error


@pytest.mark.parametrize("cell", [*LISTED[2:5], "Lee, Ann", "Johnson & Johnson", "PO/2026/17", "2026/17", "V-099"])
def test_one_name_may_hold_the_marks_of_a_list(load, cell):
    assert claimant(load, cell) == (cell, [])


@pytest.mark.parametrize(("cell", "cause"), [("Acme Ltd.", "punctuation"), ("Dvoøák", "encoding"), ("7", "INV-0007")])
def test_another_spelling_of_a_listed_name_is_no_new_record(load, cell, cause):
    value, [error] = claimant(load, cell)
    assert value is None
    assert cause in error


def test_a_problem_says_whether_it_advises_an_option(load):
    loaded = load({"claims.csv": "claim,spend date,score\nC1,03/04/2026,1\nC2,,lots --\n"})
    errors = [problem for problem in loaded.data.problems if problem.severity == "error"]
    assert [(problem.column, problem.kind) for problem in errors] == [("spend date", "needs option"), ("score", "data")]
