"""Records of a policy's earlier runs that are not in today's data."""

import csv
import shutil
from pathlib import Path

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.what_if import typed_fact, with_typed
from policy_studio.audit.log import reading
from policy_studio.runs.earlier import choice
from tests.support import command

MEALS = """An employee has a limit (money in USD).
A meal has an employee (an employee), a day (a date) and an amount (money in USD).
The daily total of a meal is the total amount of all meals (the other meal) where
the other meal's employee is the meal's employee and the other meal's day is the meal's day.
A meal is payable exactly when the meal's daily total is at most $75.
Decide whether a meal is payable.
"""
IDS = "meal,employee,day,amount"
NO_IDS = "employee,day,amount"
M1, M2 = "M1,E1,2026-01-31,70", "M2,E1,2026-01-31,70"
OTHER_DAYS = ["E1,2026-01-05,60", "E1,2026-01-06,60", "E1,2026-01-07,60"]


class Office:
    """A folder with a policy and its log, in which files are decided one after another."""

    def __init__(self, folder):
        self.folder, self.log, self.policy = folder, folder / "log.db", folder / "meals.policy"
        self.policy.write_text(MEALS)

    def file(self, name, *lines):
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return self.folder / name

    def decide(self, *arguments):
        given = [
            it for argument in arguments for it in (("--data", argument) if isinstance(argument, Path) else (argument,))
        ]
        return command("decide", self.policy, "--log", self.log, "--out", self.folder / "out.csv", *given)

    def answers(self, *arguments):
        result = self.decide(*arguments)
        assert result.status < 2, result.err
        with (self.folder / "out.csv").open(encoding="utf-8-sig") as table:
            return {row[0]: row[1] for row in list(csv.reader(table))[1:]}

    def using(self, *arguments):
        """Return the answers with the earlier records, once the log has been shown to verify."""
        answers = self.answers(*arguments, "--earlier", "use")
        verified = command("verify", self.log)
        assert verified.status == 0, verified.out
        return answers

    def runs(self):
        with reading(self.log) as log:
            return list(log.events["run"].values())


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture
def february(office):
    """A second $70 meal on the day of one that January's run has decided."""
    assert office.answers(office.file("jan.csv", IDS, M1)) == {"M1": "True"}
    return office.file("feb.csv", IDS, M2, "M3,E2,2026-02-02,70")


def test_nothing_is_recorded_until_somebody_chooses(office, february):
    before = office.log.read_bytes(), (office.folder / "out.csv").read_bytes()
    refused = office.decide(february)
    assert refused.status == 2
    assert "Is M2 payable? True from today's data alone, but False with M1." in refused.err
    assert "M3" not in refused.err
    assert "Is M2 payable?" in office.decide(february, "--json").json["error"]
    assert (office.log.read_bytes(), (office.folder / "out.csv").read_bytes()) == before
    assert office.answers(february, "--earlier", "ignore") == {"M2": "True", "M3": "True"}
    assert office.runs()[-1]["earlier_choice"] == "ignore"


def test_used_records_are_read_but_not_decided_and_the_run_can_be_audited(office, february):
    assert office.using(february) == {"M2": "False", "M3": "True"}
    assert command("replay", office.log).status == 0
    assert "jan.csv of run 1, row 2" in command("log", "show", office.log, 2).out
    assert command("export", office.log, 2, "--out", office.folder / "report.json").status == 0
    assert command("verify", office.folder / "report.json").status == 0
    raised = office.file("raised.policy", MEALS.replace("$75", "$150"))
    compared = command("compare", office.policy, raised, "--log", office.log).out
    assert "M2" in compared
    assert "M3" not in compared


def test_the_choice_in_the_settings_holds_unless_the_command_makes_another(office, february):
    office.file("meals.columns.json", '{"earlier": "use"}')
    assert office.answers(february)["M2"] == "False"
    assert office.answers(february, "--earlier", "ignore")["M2"] == "True"


def test_records_that_change_no_answer_need_no_choice(office, february):
    assert office.answers(office.file("mar.csv", IDS, "M4,E1,2026-01-31,5")) == {"M4": "True"}
    assert office.answers(office.file("all.csv", IDS, M1, "M4,E1,2026-01-31,5", M2))["M2"] == "False"


def test_any_version_under_the_file_name_counts_but_no_other_policy(office, february):
    office.policy.write_text(MEALS.replace("$75", "$80"))
    assert office.decide(february).status == 2
    office.policy = office.file("other.policy", MEALS.replace("$75", "$90"))
    assert office.answers(february)["M2"] == "True"


def test_the_latest_state_of_a_record_wins(office, february):
    office.answers(office.file("corrected.csv", IDS, "M1,E1,2026-01-31,5"))
    assert office.answers(february)["M2"] == "True"
    office.answers(office.folder / "jan.csv", "--earlier", "ignore")
    assert office.using(february)["M2"] == "False"


@pytest.mark.parametrize(("heading", "row", "name"), [(IDS, M1, "M1"), (NO_IDS, "E1,2026-01-31,69", "Meal1")])
def test_an_erased_record_never_comes_back(office, heading, row, name):
    office.answers(office.file("jan.csv", heading, row))
    february = office.file("feb.csv", IDS, M2)
    assert office.using(february) == {"M2": "False"}
    assert command("log", "erase", office.log, name, "--reason", "Asked", "--yes").status == 0
    assert office.using(february) == {"M2": "True"}


def test_an_erased_row_does_not_come_back_from_an_older_edition_of_its_file(office):
    office.answers(office.file("jan.csv", NO_IDS, *OTHER_DAYS, "E1,2026-01-31,68"))
    office.answers(office.file("jan.csv", NO_IDS, *OTHER_DAYS, "E1,2026-01-31,69"))
    assert command("log", "erase", office.log, "Meal4 (run 2)", "--reason", "Asked", "--yes").status == 0
    assert office.using(office.file("feb.csv", IDS, M2)) == {"M2": "True"}


def test_a_question_needs_the_choice_too_and_its_run_counts_later(office, february):
    assert office.decide(february, "--ask", "Is M2 payable?").status == 2
    assert office.answers(february, "--ask", "Is M3 payable?") == {"Is M3 payable?": "True"}
    assert office.using(february, "--ask", "Is M2 payable?") == {"Is M2 payable?": "False"}
    assert office.using(office.file("mar.csv", IDS, "M4,E2,2026-02-02,6")) == {"M4": "False"}


def test_a_policy_whose_records_stand_alone_does_not_read_earlier_runs(office, february, monkeypatch):
    office.policy.write_text(MEALS.replace("the meal's daily total is", "the meal's amount is"))
    monkeypatch.setattr(choice, "reading", None)
    assert office.using(february) == {"M2": "True", "M3": "True"}
    assert office.using(february, "--ask", "Is M2 payable?") == {"Is M2 payable?": "True"}


@pytest.mark.parametrize(
    "unsure",
    [
        ["M1,E1,2026-01-31,lots"],
        [",E1,2026-01-31,70"],
        ["M1,E1,2026-01-31,1", M1],
        ["M1,E1,2026-01-31,70,more,cells"],
        ["x;y,E1,2026-01-31,70,more,cells"],
    ],
)
def test_a_refused_row_leaves_totals_unknown_until_its_file_is_mended(office, unsure):
    sure = "M0,E1,2026-01-02,10"
    assert office.decide(office.file("jan.csv", IDS, sure, *unsure)).status == 1
    february = office.file("feb.csv", IDS, M2)
    assert office.decide(february).status == 2
    assert office.using(february) == {"M2": "Unknown"}
    office.answers(office.file("jan.csv", IDS, sure, "M1,E1,2026-01-31,4"))
    assert office.using(february) == {"M2": "True"}


def test_a_typed_fact_holds_for_its_own_run_only(office):
    january, february = office.file("jan.csv", IDS, M1), office.file("feb.csv", IDS, M2)
    policy = Policy.load(office.policy)
    data = policy.load_data(january)
    cheap = with_typed(policy, data, [typed_fact(policy, data, ("the amount of a meal", ("M1",)), "$1")], "Olga")
    record_run(policy, office.log, cheap)
    assert office.using(february) == {"M2": "Unknown"}
    office.answers(january, "--earlier", "ignore")
    record_run(policy, office.log, cheap, earlier="ignore")
    assert office.using(february) == {"M2": "False"}


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("a day (a date)", "a day (a date), a place (text)", "False"),
        ("amount", "cost", "Unknown"),
        ("meal", "dinner", "Unknown"),
    ],
)
def test_what_an_earlier_version_did_not_read_is_unknown(office, february, old, new, answer):
    office.policy.write_text(MEALS.replace(old, new))
    february = office.file("feb.csv", IDS.replace(old, new), M2)
    assert office.decide(february).status == 2
    assert office.using(february) == {"M2": answer}


def test_no_presumption_settles_a_field_that_an_earlier_version_lacked(office, february):
    waivers = "A meal may or may not be sponsored.\nA meal is presumed to be sponsored.\n"
    office.policy.write_text(waivers + MEALS.replace("day.\n", "day and the other meal is not sponsored.\n"))
    assert office.using(office.file("feb.csv", IDS + ",sponsored", M2 + ",no")) == {"M2": "Unknown"}


@pytest.mark.parametrize("name", ["feb.csv", "jan.csv"])
def test_rows_without_ids_in_another_file_are_other_records(office, name):
    office.answers(office.file("jan.csv", NO_IDS, "E1,2026-01-31,69"))
    february = office.file(name, NO_IDS, "E1,2026-01-31,5", "E1,2026-01-31,2")
    assert '"Meal1 (run 1)"' in office.decide(february).err
    assert office.using(february) == {"Meal1": "False", "Meal2": "False"}


@pytest.mark.parametrize(
    "again",
    [
        [*OTHER_DAYS, "E1,2026-01-31,70"],
        [*OTHER_DAYS, "E1,2026-01-31,70", "E1,2026-02-01,70"],
        [*OTHER_DAYS, "E1,2026-01-31,71"],
        ["E1,2026-01-31,70.00", *OTHER_DAYS],
    ],
    ids=["unchanged", "added to", "corrected", "sorted"],
)
def test_a_file_without_ids_that_is_decided_again_counts_once(office, again):
    office.answers(office.file("jan.csv", NO_IDS, *OTHER_DAYS, "E1,2026-01-31,70"))
    assert set(office.answers(office.file("jan.csv", NO_IDS, *again)).values()) == {"True"}
    assert office.using(office.file("feb.csv", NO_IDS, "E1,2026-01-31,4")) == {"Meal1": "True"}
    assert office.using(office.file("mar.csv", NO_IDS, "E1,2026-01-31,2")) == {"Meal1": "False"}


@pytest.mark.parametrize(("heading", "row"), [(NO_IDS, "E1,2026-01-31,70"), (IDS, M2)])
def test_a_row_without_an_id_that_recurs_in_another_file_may_or_may_not_count(office, heading, row):
    office.answers(office.file("jan.csv", NO_IDS, "E1,2026-01-31,70"))
    february = office.file("feb.csv", heading, row)
    assert "feb.csv has rows like those of jan.csv of run 1" in office.decide(february).err
    assert list(office.using(february).values()) == ["Unknown"]


def test_a_row_that_has_no_id_is_not_the_record_that_has_its_name(office):
    office.answers(office.file("jan.csv", IDS, "Meal1,E1,2026-01-31,69"))
    assert office.using(office.file("feb.csv", NO_IDS, "E1,2026-01-31,70")) == {"Meal1": "False"}


def test_a_record_that_is_only_referred_to_gets_its_earlier_fields(office):
    rule = "A meal is payable exactly when the meal's amount is at most the limit of the meal's employee.\n"
    office.policy.write_text("".join(MEALS.splitlines(True)[:2]) + rule + "Decide whether a meal is payable.")
    office.answers(office.file("jan.csv", IDS, M1), office.file("employees.csv", "employee,limit", "E1,60", "E2,90"))
    today = office.file("feb.csv", IDS, M2), office.file("employees.csv", "employee,limit", "E2,90")
    assert "Unknown from today's data alone, but False with E1" in office.decide(*today).err
    assert office.using(*today) == {"M2": "False"}
    assert "earlier" not in office.runs()[-1]  # January's meal is of no use to this policy.


def test_a_record_that_today_refers_to_is_decided_on_all_that_is_known(office):
    office.policy.write_text(
        MEALS.partition("The daily")[0]
        + "The spend of an employee is the total amount of all meals where the meal's employee is the employee.\n"
        "An employee is frugal exactly when the employee's spend is at most the employee's limit.\n"
        "Decide whether an employee is frugal."
    )
    office.answers(office.file("jan.csv", IDS, M1), office.file("employees.csv", "employee,limit", "E1,99", "E2,90"))
    assert office.using(office.file("feb.csv", IDS, M2)) == {"E1": "False"}


def test_a_table_that_is_empty_today_takes_earlier_records(office):
    office.answers(office.file("meals.csv", IDS, M1))
    question = "What is the daily total of M1?"
    assert office.using(office.file("meals.csv", IDS), "--ask", question) == {question: "70"}


HOSTS = """An employee has a limit (money in USD).
A meal has an amount (money in USD).
An employee may or may not host a meal.
The spend of an employee is the total amount of all meals where the employee hosts the meal.
An employee is frugal exactly when the employee's spend is at most $75.
Decide whether an employee is frugal.
"""


@pytest.mark.parametrize(("pairs", "answer"), [(["E1,M1"], "False"), (["E2,M1"], "True"), (["E1,"], "Unknown")])
def test_a_pair_comes_with_the_earlier_record_that_it_names(office, pairs, answer):
    def month(meal, *pairs):
        return (
            office.file("employees.csv", "employee,limit", "E1,1", "E2,1"),
            office.file("meals.csv", "meal,amount", f"{meal},70"),
            office.file("hosts.csv", "employee,meal", *pairs),
        )

    office.policy.write_text(HOSTS)
    office.answers(*month("M1", *pairs))
    assert office.using(*month("M2", "E1,M2"))["E1"] == answer
    assert office.using(*month("M2", "E1,M2", "E2,M1"))["E1"] == "True"
    assert office.using(*month("M3", "E2,M3"))["E1"] == "True"


def test_plain_sentences_of_an_earlier_run_count(office):
    office.policy.write_text("If someone is red and they like Bob then Bob is popular.")
    office.answers(office.file("one.facts", "Cy is red. Cy likes Bob."), "--ask", "Is Bob popular?")
    today = office.file("two.facts", "Bob is blue."), "--ask", "Is Bob popular?"
    assert office.decide(*today).status == 2
    assert office.using(*today) == {"Is Bob popular?": "True"}


def test_the_runs_of_a_released_log_count(office):
    released = Path(__file__).parents[1] / "formats" / "1"
    office.policy = Path(shutil.copy(released / "expenses.policy", office.folder))
    shutil.copy(released / "decisions.db", office.log)
    heading = "claim,claimant,category,amount,spend date,filing date"
    today = office.file("claims.csv", heading, "C99,E1,meal,70,2026-03-02,2026-03-09"), "--as-of", "2026-03-31"
    assert "0 from today's data alone, but 70 with C1" in office.decide(*today).err
    assert list(office.using(*today, "--ask", "What is the excess of C99?").values()) == ["70"]


def test_each_earlier_record_is_stored_once_however_many_runs_read_it(office):
    for month in range(1, 5):
        rows = [f"M{month}{day},E1,2026-01-0{day},20" for day in range(1, 4)]
        answers = office.answers(office.file(f"{month}.csv", IDS, *rows), "--earlier", "use")
        assert set(answers.values()) == {str(month < 4)}
    with reading(office.log) as log:
        assert sum(leaf.data[1] == "meal" for leaf in log.live("record")) == 12


def test_a_run_that_slips_in_before_ours_is_not_missed(office):
    policy, january = Policy.load(office.policy), [office.file("jan.csv", IDS, M1)]

    def meanwhile(_):
        if january:
            record_run(policy, office.log, january.pop())

    with pytest.raises(choice.ChoiceNeeded, match="False with M1"):
        record_run(policy, office.log, office.file("feb.csv", IDS, M2), before_start=meanwhile)
    assert len(office.runs()) == 1


@pytest.mark.parametrize("choosing", ["", ", for the employee of each meal"])
def test_a_record_that_today_is_only_referred_to_gets_its_earlier_cells(office, choosing):
    rule = "An employee is uncapped exactly when its limit is not given."
    office.policy.write_text(
        f"{MEALS.partition('The daily')[0]}{rule} Decide whether an employee is uncapped{choosing}."
    )
    office.answers(office.file("employees.csv", "employee,limit", "E1,75"), office.file("meals.csv", IDS, M1))
    today = office.file("meals.csv", IDS, M2)
    assert office.decide(today).status == 2
    assert office.using(today) == {"E1": "False"}
