import json
import re
from pathlib import Path

import click
import pytest

from policy_studio import Policy, verify
from policy_studio.cli.program import COMMANDS, program
from policy_studio.locations import resource
from policy_studio.logic import limits
from tests.audit.support import FARES, fares
from tests.checker.forging import OWNERSHIP
from tests.support import command

EXPENSES = resource("samples", "expenses")


@pytest.fixture
def policy(tmp_path):
    def written(text):
        (path := tmp_path / "p.policy").write_text(text, encoding="utf-8")
        return path

    return written


def test_lint_underlines_the_words(policy):
    result = command("lint", path := policy("Al is tall.\nAl is very shy.\n"))
    assert result.status == 1
    assert result.out.splitlines()[0].startswith(f"{path}:2:7: error: “very”")
    assert result.out.splitlines()[1:] == ["    Al is very shy.", "          ^^^^", "1 error, 0 warnings."]


def test_lint_passes_with_only_warnings(policy):
    result = command("lint", policy("Tall people are seen."), "--json")
    (problem,) = result.json["problems"]
    assert (result.status, problem["severity"], problem["line"], problem["column"]) == (0, "warning", 1, 1)


def test_ask_as_json():
    result = command("ask", EXPENSES / "expenses.policy", "Is C10 payable?", "--data", EXPENSES / "data", "--json")
    expected = {"answer": "Unknown", "depth": None, "verified": True, "missing": ["C10 is receipted."], "warnings": []}
    assert (result.status, {key: result.json[key] for key in expected}) == (0, expected)


def test_ask_which_gives_a_list(policy):
    assert command("ask", policy("Al is tall. Bo is tall."), "Who is tall?", "--json").json["answer"] == ["Al", "Bo"]


def test_ask_writes_a_certificate_but_never_over_its_policy(policy, tmp_path):
    path = policy("Al is tall.")
    assert command("ask", path, "Is Al tall?", "--certificate", tmp_path / "c.json").status == 0
    assert verify(json.loads((tmp_path / "c.json").read_text(encoding="utf-8"))).valid
    assert command("ask", path, "Is Al tall?", "--certificate", path).status == 2
    assert path.read_text() == "Al is tall."


def test_a_trial_past_its_depth_budget_is_not_verified(policy, tmp_path):
    arguments = ("--max-depth", 0, "--certificate", tmp_path / "c.json", "--json")
    result = command("ask", policy("Al is tall. Tall people are seen."), "Is Al seen?", *arguments)
    assert (result.status, result.json["answer"], result.json["verified"]) == (0, "Unknown", False)
    assert not (tmp_path / "c.json").exists()


def test_the_trace_is_a_sequence_of_states(policy):
    text = "Al is tall. Shy people are calm. Calm people are shy.\nIf someone is tall and not shy then they are seen."
    result = command("ask", policy(text + "\nWhatever cannot be shown is false."), "Is Al seen?", "--trace")
    assert result.out.split("\n\n")[0].splitlines() == [
        "State 0: the facts (1)",
        "    Al is tall.",
        "State 1: close a set, since whatever cannot be shown is false, as only a circle could support the opposite",
        "    ✗ Al is not shy.",
        "    ✗ Al is not calm.",
        "    + Al is not shy and Al is not calm.",
        "State 2: apply a rule, by the rule at line 2",
        "    ✓ Al is tall.",
        "    ✓ Al is not shy.",
        "    + Al is seen.",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "absent.policy", "Is Al tall?"], "absent.policy cannot be read"),
        (["ask", EXPENSES, "Is Al tall?"], "cannot be read"),
        (["ask", EXPENSES / "expenses.policy", "Is C1 payble?"], "Did you mean “payable”?"),
        (["ask", EXPENSES / "expenses.policy", "Is C1 payable?"], "No claims were given"),
        (["ask", EXPENSES / "expenses.policy", "Is C1 payable?", "--data", "absent.csv"], "absent.csv"),
        (["ask", EXPENSES / "expenses.policy"], "Missing argument"),
        (["lnit"], "No such command"),
    ],
)
def test_unusable_input_gives_status_2_and_one_json_object(arguments, message):
    result = command(*arguments, "--json")
    assert (result.status, message in result.err, message in result.json["error"]) == (2, True, True)


def test_no_control_character_of_a_users_reaches_the_terminal(policy):
    assert "\x1b" not in command("ask", policy('"\x1b[2J" is tall.'), "Who is tall?").out


def test_a_failed_example_says_what_came_instead(policy):
    text = (
        "A claim has an amount (money in USD).\nThe fee of a claim is 10% of its amount.\n"
        "A claim is big if its amount is more than $1,000.\n"
        "## Example\nC1's amount is $90.\nExpect that the fee of C1 is $10.\nExpect that it is unknown whether C1 is "
        "big."
    )
    result = command("test", policy(text))
    assert result.status == 1
    assert "✗ 6: Expect that the fee of C1 is $10.\n      It is $9." in result.out
    assert result.out.endswith(
        "1 of 2.\n  not exercised, line 3: A claim is big if its amount is more than $1,000.\n1 passed, 1 failed\n"
    )


def test_an_example_has_no_clock_unless_it_sets_one(policy):
    text = (
        "A pass has an end (a date) and a holder (text, optional).\nA pass is over exactly when its end is before "
        "today.\n"
        "## Example\nP1's end is 2000-01-01.\nExpect that it is unknown whether P1 is over. Expect that P1 has no "
        "holder.\n"
        "## Example\nToday is 1 March 2026. P1's end is 2000-01-01.\nExpect that P1 is over."
    )
    result = command("test", policy(text), "--json")
    assert (result.json["passed"], result.json["failed"]) == (3, 0)


def test_a_file_of_expected_answers(tmp_path):
    rows = [
        "Question;Answer",
        "Is C1 payable?;true",
        "What is the excess of C2?;0.30",
        "Is C2 payable?;True",
        "Is C1 odd?;True",
    ]
    (expected := tmp_path / "expected.csv").write_text("\n".join(rows))
    result = command(
        "test", EXPENSES / "expenses.policy", "--expected", expected, "--data", EXPENSES / "data", "--json"
    )
    assert [row["passed"] for row in result.json["results"] if row["title"] == "expected.csv"] == [
        True,
        True,
        False,
        False,
    ]
    assert result.status == 1


def test_a_file_opens_the_window(policy):
    opened = []
    path = policy("Al is tall.")
    assert command(path, open_window=lambda file, log=None: opened.append(file) or 0).status == 0
    assert command(open_window=lambda file, log=None: opened.append(file) or 0).status == 0
    assert opened == [path, None]


def leaf_commands():
    for name in COMMANDS:
        found = program.get_command(click.Context(program), name)
        yield from (
            [(f"{name} {inner}", c) for inner, c in found.commands.items()]
            if hasattr(found, "commands")
            else [(name, found)]
        )


@pytest.mark.parametrize(
    ("name", "found"), list(leaf_commands()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_every_command_and_option_is_documented(name, found):
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    assert f"policy-studio {name}" in " ".join(found.help.split())
    assert re.search(rf"`{name}[ `]", manual)
    assert [
        flag for parameter in found.params for flag in parameter.opts if flag.startswith("--") and flag not in manual
    ] == []


def test_a_long_list_says_that_it_is_not_checked_unless_its_proof_is_asked_for(tmp_path, monkeypatch):
    (tmp_path / "fares.policy").write_text(FARES)
    asked = "ask", tmp_path / "fares.policy", "Which tickets are cheap?", "--data", fares(tmp_path, 30), "--json"
    proved = command(*asked).json
    monkeypatch.setattr("policy_studio.actions.decision._LONGEST_PROVED", 29)
    listed = command(*asked).json
    assert (listed["answer"], listed["verified"], proved["verified"]) == (proved["answer"], False, True)
    assert "is not checked" in listed["warnings"][0]
    assert command(*asked, "--certificate", tmp_path / "list.json").json["verified"]


def test_a_value_that_is_computed_inside_a_closing_step_exercises_its_rule(policy):
    example = (
        "\n## Example: a circle\n\nP1 is a party. P2 is a party. P1 is not listed. P2 is not listed.\n"
        "H1 is a holding. The owner of H1 is P1. The company of H1 is P2. The stake of H1 is 60%.\n"
        "H2 is a holding. The owner of H2 is P2. The company of H2 is P1. The stake of H2 is 60%.\n"
        "Expect that P1 is not blocked.\n"
    )
    tested = command("test", policy(OWNERSHIP + example), "--json").json
    assert (tested["passed"], tested["coverage"]["not_exercised"]) == (1, [6, 7])


def test_an_unknown_with_too_many_missing_facts_is_still_answered(policy, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORK_BASE", 3_000)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 0)
    chain = " ".join(f"N{number} likes N{number + 1}." for number in range(40))
    path = policy(f"{chain} If someone likes something and that thing is red then they are red.")
    asked = command("ask", path, "Is N5 red?", "--json")
    assert (asked.status, asked.json["answer"], asked.json["verified"], asked.json["missing"]) == (
        0,
        "Unknown",
        False,
        [],
    )
    assert "too many to list" in asked.json["warnings"][0]
    assert "Unknown (a trial, not checked)" in command("ask", path, "Is N5 red?").out
    assert command("ask", path, "Is N5 red?", "--certificate", tmp_path / "c.json").status == 2
    decision = Policy.load(path).ask("Is N5 red?")
    assert (decision.missing, decision.advice().suggestions, decision.advice().smallest) == ([], (), False)


def test_a_certificate_replaces_neither_a_log_nor_a_table_in_the_data_folder(policy, tmp_path):
    path, log, table = policy("A claim may or may not be late."), tmp_path / "log", tmp_path / "data" / "claims.csv"
    table.parent.mkdir()
    table.write_text("claim,late\nC1,yes\n")
    assert command("log", "submit", log, path).status == 0
    for target, cause in ((log, "is a log"), (table, "is one of the inputs")):
        before = target.read_bytes()
        refused = command("ask", path, "Is C1 late?", "--data", table.parent, "--certificate", target)
        assert (refused.status, cause in refused.err, target.read_bytes()) == (2, True, before)


def test_no_control_character_reaches_the_terminal_in_an_error(tmp_path):
    refused = command("lint", tmp_path / "bell\a.policy")
    assert (refused.status, "bell\ufffd.policy" in refused.err) == (2, True)
