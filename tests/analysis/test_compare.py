"""`compare` over data, over a log, and over all possible cases."""

import shutil

import pytest

from policy_studio import Policy
from policy_studio.actions.compare import compare
from policy_studio.actions.decide import record_run
from policy_studio.locations import resource
from policy_studio.runs.compare import changes
from policy_studio.workers.executors import AllCores
from tests.support import command

SAMPLE = resource("samples") / "expenses"
EXPENSES = (SAMPLE / "expenses.policy").read_text(encoding="utf-8")
RAISED = EXPENSES.replace("limit is $75", "limit is $80")
LIMIT_LINE = RAISED.split("\n").index("The meal limit is $80.") + 1


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "raised.policy").write_text(RAISED, encoding="utf-8")
    return tmp_path


@pytest.fixture
def log(folder):
    assert (
        command("decide", folder / "expenses.policy", "--data", folder / "data", "--log", folder / "x.log").status == 0
    )
    return folder / "x.log"


def compared(old, new, *arguments, **options):
    return compare(old, new, *arguments, seconds=600, **options)


def payable(result):
    return [(c["question"], c["before"], c["after"]) for c in result.json["changed"] if c["outcome"] == "payable"]


def test_raising_the_meal_limit_flips_one_claim_and_names_the_sentence(folder):
    arguments = "compare", folder / "expenses.policy", folder / "raised.policy", "--data", folder / "data"
    result = command(*arguments, "--json")
    assert result.status == 0 and payable(result) == [("Is C2 payable?", "False", "True")]
    (group,) = result.json["groups"]
    assert group["lines"] == [LIMIT_LINE] and group["moves"] == {"excess: lower": 2, "payable: False → True": 1}
    assert result.json["equivalent"] is False
    shown = command(*arguments).out
    assert "The meal limit is $80." in shown and "█" in shown


def test_a_case_tells_the_versions_apart_without_data(folder):
    versions = folder / "expenses.policy", folder / "raised.policy"
    result = command("compare", *versions, "--json").json
    assert result["changed"] == [] and len(result["differences"]) == 2
    for difference in result["differences"]:
        (facts := folder / "case.txt").write_text("\n".join(difference["case"]), encoding="utf-8")
        answers = [
            command("ask", each, difference["question"], "--data", facts, "--json").json["answer"] for each in versions
        ]
        assert answers == [difference["before"], difference["after"]] and answers[0] != answers[1]


def test_two_edits_are_each_blamed_for_their_own_flips():
    new = RAISED.replace("after 60 days", "after 600 days")
    causes = {
        c.question: [s.label or s.text for s in c.cause.new] for c in compared(EXPENSES, new, SAMPLE / "data").changed
    }
    assert causes.pop("Is C2 payable?") == ["The meal limit is $80."]
    assert [cause for question, cause in causes.items() if "payable" in question] == [["3.1"]]


def test_a_removed_rule_is_named_by_its_old_line():
    new = "\n".join(line for line in EXPENSES.split("\n") if not line.startswith("[Hold]"))
    (group,) = compared(EXPENSES, new, SAMPLE / "data").groups
    assert [sentence.label for sentence in group.cause.old] == ["Hold"] and not group.cause.new


def test_a_rewording_beneath_a_total_is_proved_equivalent():
    new = EXPENSES.replace("The meal limit is $75.", "The base is $25.\nThe meal limit is the base times 3.")
    result = compared(EXPENSES, new.replace("is at most $25", "is not more than $25"))
    assert result.equivalent is True and "are equivalent" in result.verdict


def test_dropping_a_presumption_differs_only_with_blanks():
    (difference,) = compared(
        EXPENSES, EXPENSES.replace("Unless shown otherwise, a claim is not waived by finance.", "")
    ).differences
    assert not difference.fully_known and (difference.before, difference.after) == ("False", "Unknown")


def test_versions_that_differ_only_for_many_records_are_not_called_equivalent():
    old = """A person is a kind of record. A deposit has an owner (a person). Decide whether a person is busy.
    The tally of a person is the number of deposits where the deposit's owner is the person.
    A person is busy exactly when the person's tally is at least 50."""
    result = compared(old, old.replace("50", "51"), records=2)
    assert result.equivalent is None and "no case with up to 2 records" in result.verdict


def test_a_narrower_range_is_not_called_equivalent_and_refuses_rows(tmp_path):
    old = """A claim has an amount (money in USD, at least $0). Decide whether a claim is small.
    A claim is small exactly when the claim's amount is at most $25."""
    (claims := tmp_path / "claims.csv").write_text("claim,amount\nC1,20\nC2,500\n")
    result = compared(old, old.replace("at least $0", "between $0 and $100"), claims)
    assert result.equivalent is None and "both accept" in result.verdict
    assert [(each.question, each.after) for each in result.changed] == [("Is C2 small?", "no decision")]


def test_recorded_decisions_flip_as_loaded_ones_do(folder, log):
    before = log.read_bytes()
    result = command("compare", folder / "expenses.policy", folder / "raised.policy", "--log", log, "--json")
    assert payable(result) == [("Is C2 payable?", "False", "True")] and log.read_bytes() == before
    first = result.json["changed"][0]
    assert first["question"] in command("log", "show", log, first["id"]).out and first["lines"] == [LIMIT_LINE]


def test_corrected_data_shows_the_recorded_decisions_that_would_differ(folder, log):
    policy, claims = folder / "expenses.policy", folder / "data" / "claims.csv"
    arguments = "compare", policy, policy, "--log", log, "--json", "--data"
    assert command(*arguments, claims).json["changed"] == []
    (facts := folder / "receipt.txt").write_text("C10 is receipted.")
    result = command(*arguments, facts)
    assert payable(result) == [("Is C10 payable?", "Unknown", "True")]
    assert result.json["changed"][0]["cause"] == "Corrected data: a claim is receipted"
    # One table is enough, and a row that it drops no longer counts towards a total.
    rows = claims.read_text(encoding="utf-8").split("\n")
    claims.write_text("\n".join(row for row in rows if not row.startswith("C3,")), encoding="utf-8")
    result = command(*arguments, claims)
    assert payable(result) == [("Is C2 payable?", "False", "True")] and "lacks the record" in result.err


def test_erased_decisions_are_counted_and_left_out(folder, log):
    assert command("log", "erase", log, "C2", "--reason", "Asked to", "--yes").status == 0
    result = command("compare", folder / "expenses.policy", folder / "raised.policy", "--log", log, "--json")
    assert payable(result) == [] and "not compared: erased" in result.err


def test_a_missing_log_is_refused_and_not_created(folder):
    result = command("compare", folder / "expenses.policy", folder / "raised.policy", "--log", folder / "none.log")
    assert result.status == 2 and not (folder / "none.log").exists()


def test_other_processes_find_the_same_causes(monkeypatch):
    alone = compared(EXPENSES, RAISED, SAMPLE / "data").changed
    monkeypatch.setattr(changes, "_CHANGES_A_PIECE", 1)
    executor = AllCores(2, seconds_alone=0)
    try:
        assert compared(EXPENSES, RAISED, SAMPLE / "data", executor=executor).changed == alone
    finally:
        executor.close()


AGES = """\
A claim has a filing date (a date). A claim may or may not be frozen on a date.
The age of a claim on a date is the number of days from the claim's filing date to the date.
"""


def by_data_and_by_log(folder, old, new):
    (data := folder / "claims.csv").write_text("claim,filing date\nC1,2026-11-01\nC2,\n")
    record_run(Policy.from_text(old), folder / "log", data)
    return compared(old, new, data), compared(old, new, log=folder / "log")


def moves(comparison):
    return [(change.outcome, change.before, change.after) for change in comparison.changed]


def test_one_value_on_two_dates_is_two_outcomes(tmp_path):
    old = AGES + "Decide the age of a claim on 2026-12-01. Decide the age of a claim on 2026-12-05."
    new = old.replace("to the date.", "to the later of the date and 2026-12-05.")
    for found in by_data_and_by_log(tmp_path, old, new):
        assert (found.compared, moves(found)) == (4, [("age on 2026-12-01", "30", "34")])
    assert [it.outcome for it in found.differences] == ["the age of a claim on 2026-12-01"]
    assert [it.subject for it in found.checks if it.status == "proved"] == ["the age of a claim on 2026-12-05"]


def test_outcomes_that_share_a_heading_are_each_compared(tmp_path):
    old = f"""{AGES}The delay of a claim is the age of the claim on 2026-12-01.
A claim is delay exactly when the claim's delay is more than 5.
Decide the delay of a claim. Decide whether a claim is delay."""
    for found in by_data_and_by_log(tmp_path, old, old.replace("on 2026-12-01", "on 2026-12-02")):
        assert (found.compared, moves(found)) == (4, [("delay", "30", "31")])


def test_a_case_can_turn_on_an_input_with_a_date():
    old = AGES + "A claim is held exactly when the claim is frozen on 2026-12-01. Decide whether a claim is held."
    (difference,) = compared(old, old.replace("12-01", "12-02")).differences
    assert sum("frozen on 2026-12-0" in fact for fact in difference.case.facts) == 2


def test_a_question_about_a_kind_that_was_renamed_is_left_out(tmp_path):
    old = AGES + "Decide the age of a claim on 2026-12-01."
    _, found = by_data_and_by_log(tmp_path, old, old.replace("claim", "ticket"))
    assert (found.compared, found.changed) == (0, ())
    assert "2 decisions were not compared: the question means something else in the new version." in found.warnings
