"""What tables make known, and above all what they leave unknown."""

import gc
import json

import pytest

from policy_studio import Policy
from policy_studio.evidence import limits
from policy_studio.evidence.options import ColumnCorrection, ReadingOptions, load_corrections, save_corrections
from policy_studio.logic.errors import InputError, LimitError
from tests.support import command

EMPLOYEES = "employee,grade\nE1,3\nE2,7\nE3,4\n"


def test_a_blank_is_unknown_or_none_and_a_missing_column_is_unknown(load):
    blank = load({"claims.csv": "claim,amount,approver,waived\nC1,,,\n"})
    assert [blank.answer(q) for q in ("Is C1 signed?", "Is C1 waived?", "C1's amount is at least $0.")] == [
        "False", "False", "True",
    ]  # fmt: skip
    missing = load({"claims.csv": "claim,aprover\nC1,E1\n"})
    assert missing.answer("Is C1 signed?") == "Unknown"
    assert (
        "column “aprover”: It matches no field of a claim, and is ignored. Did you mean “approver”?"
        in missing.warnings[0]
    )
    assert "“approver”" in missing.warnings[1]


def test_an_unreadable_cell_has_no_bounds_is_not_none_and_is_not_presumed(load):
    loaded = load({"claims.csv": "claim,claimant,amount,approver,waived\nC1,E1,lots,#REF!,perhaps\nC2,E2,5,,\n"})
    assert loaded.counts == [(1, 1)]
    for question in ("Is C1 signed?", "Is C1 waived?", "C1's amount is at least $0.", "Is E1 lavish?"):
        assert loaded.answer(question) == "Unknown"
    assert loaded.answer("What is the claim count of E1?") == "1"
    assert [decision.question for decision in loaded.policy.decide(loaded.data)] == ["Is C2 signed?"]


def test_a_heading_with_another_unit_matches_nothing(load):
    assert load({"claims.csv": "claim,amount (EUR),distance (thousands)\nC1,5,5\n"}).cells() == {"C1": {}}


def test_only_a_given_table_is_complete(load):
    assert load({"employees.csv": EMPLOYEES}).answer("Is E1 lavish?") == "Unknown"
    for name, empty in {"claims.csv": "claim,amount\n", "claims.json": "[]"}.items():
        assert load({"employees.csv": EMPLOYEES, name: empty}).answer("Is E1 lavish?") == "False"


def test_a_record_that_is_only_referred_to_exists_and_is_reported(load):
    loaded = load({"employees.csv": EMPLOYEES, "claims.csv": "claim,claimant\nC1,E9\n"})
    assert (loaded.counts, loaded.answer("Is C1 senior?")) == ([(1, 0), (3, 0)], "Unknown")
    assert "E9 is referred to, but not listed" in loaded.warnings[-1]


def test_names_are_exact_and_lookalikes_are_pointed_out(load):
    loaded = load({"employees.csv": "employee,grade\n007,1\n7,2\nann,3\nAnn,4\n"})
    assert (list(loaded.cells("employee")), loaded.errors) == (["007", "7", "ann", "Ann"], [])
    assert "“ann” and “Ann” differ only in letter case" in loaded.warnings[-1]


def test_several_files_of_one_kind_add_up_and_unnamed_rows_are_numbered_through(load):
    loaded = load({"a.csv": "grade,country\n1,US\n\n2,US\n", "b.csv": "country,grade\nUK,3\n"})
    assert {name: cells["grade"] for name, cells in loaded.cells("employee").items()} == {
        "Employee1": 1, "Employee2": 2, "Employee3": 3,
    }  # fmt: skip


def test_a_table_says_whether_its_records_have_ids_of_their_own(load):
    loaded = load({"claims.csv": "amount\n5\n", "employees.csv": EMPLOYEES})
    assert [table.has_ids for table in loaded.data.tables] == [False, True]


def test_a_copy_of_a_table_without_ids_is_refused(load):
    with pytest.raises(InputError, match="is a copy of"):
        load(dict.fromkeys(["claims.csv", "Claim.csv"], "claimant,amount\nE1,60\n"))


def test_columns_that_fit_two_kinds_are_refused(tmp_path):
    policy = Policy.from_text("A loan has a size (a number).\nA lease has a size (a number).")
    (tmp_path / "export.csv").write_text("id,size\nL1,3\n")
    with pytest.raises(InputError, match="fit leases and loans alike"):
        policy.load_data(tmp_path)


def test_a_folders_clutter_is_passed_over_and_a_file_given_twice_is_read_once(policy, tmp_path):
    for name in ("claims.csv", "~$claims.csv", ".claims.csv", "claims.csv.bak", "x.columns.json"):
        (tmp_path / name).write_text("claim,amount\nC1,5\n")
    (tmp_path / "decisions.csv").write_text("claim,signed,signed: reason\nC1,False,It has no approver.\n")
    data = policy.load_data([tmp_path, tmp_path / "claims.csv"])
    assert [(table.file, table.received, table.refused) for table in data.tables] == [("claims.csv", 1, 0)]
    assert gc.isenabled()


def test_files_of_one_name_are_told_apart(policy, tmp_path):
    for month in ("jan", "feb"):
        (tmp_path / month).mkdir()
        (tmp_path / month / "claims.csv").write_text("claim,amount\nC1,5\n")
    problems = policy.load_data([tmp_path / "jan", tmp_path / "feb"]).problems
    assert "jan/claims.csv, row 2: “C1” is also the id of feb/claims.csv, row 2." in "".join(map(str, problems))


def test_sentences_add_to_tables(load):
    loaded = load({"employees.csv": EMPLOYEES, "more.txt": "C1 is a claim. C1's claimant is E2."})
    assert loaded.answer("Is C1 senior?") == "True"
    with pytest.raises(InputError, match=r"more.txt, line 1: “e2” differs from the employee “E2”"):
        load({"employees.csv": EMPLOYEES, "more.txt": 'C1 is a claim. C1\'s claimant is "e2".'})


def test_a_plain_policy_takes_no_table(tmp_path):
    (tmp_path / "people.csv").write_text("person,blue\nBob,yes\n")
    with pytest.raises(InputError, match="declares no kind of record"):
        Policy.from_text("Bob is blue.").load_data(tmp_path)


class TestSharedIds:
    def test_all_are_refused_and_each_may_count(self, load):
        loaded = load({"claims.csv": "claim,claimant,amount\nC1,E1,60\nC1,E1,60\nC2,E2,5\nC3,E1,10\n"})
        assert loaded.counts == [(2, 2)]
        assert [problem.row for problem in loaded.data.problems if problem.severity == "error"] == [2, 3]
        assert loaded.answer("Is E1 lavish?") == "Unknown"
        assert loaded.answer("E1's spend is between $10 and $130.") == "True"
        assert loaded.answer("E1's spend is more than $10.") == "Unknown"
        assert loaded.answer("What is the spend of E2?") == "5"
        assert [decision.records[0][1] for decision in loaded.policy.decide(loaded.data)] == ["C2", "C3"]
        assert list(loaded.cells()) == ["C1", "C2", "C3", "C1 (claims.csv, row 3)"]

    def test_no_answer_comes_from_one_of_the_rows(self, load):
        claims = "claim,claimant,waived,approver\nC1,E2,,\nC2,E1,,\nC2,E1,yes,E3\n"
        loaded = load({"employees.csv": EMPLOYEES + "E2,2\n", "claims.csv": claims})
        for question in ("Is C1 senior?", "Is C2 waived?", "Is C2 signed?"):
            assert loaded.answer(question) == "Unknown"

    def test_a_total_that_is_past_its_limit_without_them_stays_decided(self, load):
        loaded = load({"claims.csv": "claim,claimant,amount\nC1,E1,60\nC1,E1,70\nC2,E1,101\n"})
        assert loaded.answer("Is E1 lavish?") == "True"

    def test_no_presumption_settles_what_turns_on_a_disputed_number(self, tmp_path):
        policy = Policy.from_text(
            "A gift has a value (money in USD, at least $0).\n"
            "A gift is large if the gift's value is more than $20.\nUnless shown otherwise, a gift is not large."
        )
        (tmp_path / "gifts.csv").write_text("gift,value\nG1,5\nG1,50\nG2,\n")
        assert [str(policy.ask(f"Is {gift} large?", tmp_path).answer) for gift in ("G1", "G2")] == ["Unknown", "False"]

    def test_a_row_without_an_id_may_count(self, load):
        loaded = load({"claims.csv": "claim,claimant,amount\nC1,E1,60\n,E1,60\nC2,E2,5\n"})
        assert loaded.counts == [(2, 1)]
        assert [loaded.answer(f"Is {name} lavish?") for name in ("E1", "E2")] == ["Unknown", "False"]


class TestRelations:
    @pytest.mark.parametrize(
        "pairs",
        [
            "manager,report\nE1,E2\n",
            "E1,E2\n",
            "Source,HR\nExported:,today\n\nboss,report\nE1,E2\n",
            "Reporting lines\n\nemployee;other employee\nE1;E2\n",
        ],
    )
    @pytest.mark.parametrize("others", [{}, {"employees.csv": EMPLOYEES}])
    def test_pairs_that_are_not_listed_are_false(self, load, pairs, others):
        loaded = load({"manages.csv": pairs + "E2,E3\n".replace(",", ";" if ";" in pairs else ","), **others})
        answers = [loaded.answer(f"Does {a} manage {b}?") for a, b in (("E1", "E2"), ("E2", "E1"), ("E3", "E1"))]
        assert answers == ["True", "False", "False"]
        assert loaded.counts[-1] == (2, 0)

    @pytest.mark.parametrize("name", ["works on.csv", "Works_On.csv", "employee-works-on-project.csv"])
    def test_headings_that_name_the_kinds_give_the_order(self, load, name):
        assert load({name: "project,employee\nP1,E1\n"}).answer("Does E1 work on P1?") == "True"

    @pytest.mark.parametrize("headings", ["other employee,employee", "Employee 2,Employee 1"])
    def test_the_other_record_is_the_second_place(self, load, headings):
        assert load({"manages.csv": f"{headings}\nE2,E1\n"}).answer("Does E1 manage E2?") == "True"

    def test_a_bad_second_cell_leaves_only_that_subject_open(self, load):
        loaded = load({"employees.csv": EMPLOYEES, "manages.csv": "a,b\nE1,E2\nE1,e3\n"})
        answers = [loaded.answer(f"Does {a} manage {b}?") for a, b in (("E1", "E2"), ("E1", "E3"), ("E2", "E3"))]
        assert (answers, loaded.counts[1]) == (["True", "Unknown", "False"], (1, 1))

    @pytest.mark.parametrize("row", [",E3", "#REF!,E3", "E2,E3,E1", "E2"])
    def test_a_row_whose_subject_is_not_known_leaves_every_pair_open(self, load, row):
        loaded = load({"employees.csv": EMPLOYEES, "manages.csv": f"a,b\nE1,E2\n{row}\n"})
        assert (loaded.answer("Does E2 manage E3?"), loaded.counts[1]) == ("Unknown", (1, 1))

    @pytest.mark.parametrize(
        ("pairs", "cause"),
        [
            ("a,b,active\nE1,E2,no\n", "in 2 columns"),
            ("employee,manager\nE2,E1\n", "Swap the columns"),
            ("managed employee,employee\nE2,E1\n", "Swap the columns"),
        ],
    )
    def test_a_table_that_may_mean_something_else_is_refused(self, load, pairs, cause):
        with pytest.raises(InputError, match=cause):
            load({"manages.csv": pairs})


class TestDayLists:
    CLAIMS = "claim,spend date\nC1,2026-12-24\n"

    @pytest.mark.parametrize("days", ["2026-12-25\n", "Holidays 2026\nname,date\nChristmas,25/12/2026\n"])
    def test_a_table_adds_days(self, load, days):
        assert load({"claims.csv": self.CLAIMS}).answer("What is the due date of C1?") == "Unknown"
        loaded = load({"claims.csv": self.CLAIMS, "bank holidays.csv": days})
        assert loaded.answer("What is the due date of C1?") == "2026-12-28"

    @pytest.mark.parametrize(
        "days", ["date\n2026-01-01\n2026-12-32\n", "2026-1x-25\n2026-01-01\n", "2026-01-01\nChristmas Day\n"]
    )
    def test_a_list_with_a_bad_row_is_not_used(self, load, days):
        with pytest.raises(InputError, match="the list of bank holidays cannot be used"):
            load({"bank-holidays.csv": days})


class TestCorrections:
    @pytest.fixture
    def path(self, policy, tmp_path):
        (tmp_path / "costs.policy").write_text(policy.text)
        (tmp_path / "Export 03.csv").write_text("Nr;Betrag;spend date;score\nC1;1.200;03/04/2026;oops\n")
        return tmp_path / "costs.policy"

    def test_those_saved_beside_the_policy_are_used_by_the_command_line(self, path):
        columns = {
            "nr": {"field": "(name)"},
            "Betrag": {"field": "amount", "decimal": "comma"},
            "score": {"field": "(ignored)"},
        }
        saved = {"dates": "month-first", "tables": {"export *.csv": {"holds": "claims", "columns": columns}}}
        path.with_name("costs.columns.json").write_text(json.dumps(saved))

        def answer(field, *options):
            return command("ask", path, f"What is the {field} of C1?", "--data", path.parent, "--json", *options).json[
                "answer"
            ]

        assert answer("amount") == "1200"
        assert answer("spend date") == "2026-03-04"
        assert answer("spend date", "--dates", "day-first") == "2026-04-03"
        data = Policy.load(path).load_data(path.parent)
        assert (data.corrections, data.refused_rows) == (saved, 0)

    def test_they_survive_saving(self, path):
        options = ReadingOptions(dates="day-first", earlier="use").corrected(
            "a.csv", "Betrag", ColumnCorrection("amount", decimal="comma")
        )
        save_corrections(path, options)
        assert load_corrections(path) == options

    @pytest.mark.parametrize(
        ("saved", "cause"),
        [
            ("{", "cannot be read as column corrections"),
            ('{"date": "day-first"}', "“date” is no setting"),
            ('{"dates": "european"}', "day-first or month-first"),
            ('{"earlier": "yes"}', "use or ignore"),
            ('{"encoding": "rot13"}', "is no encoding"),
            ('{"tables": {"*": {"holds": "cats"}}}', "which the policy lacks"),
            ('{"tables": {"*": {"holds": "claim", "columns": {"Nr": {"field": "cost"}}}}}', "no field of a claim"),
        ],
    )
    def test_a_mistake_in_them_is_refused(self, path, saved, cause):
        path.with_name("costs.columns.json").write_text(saved)
        with pytest.raises(InputError, match=cause):
            Policy.load(path).load_data(path.parent)


@pytest.mark.parametrize(("limit", "cause"), [("ROWS", "rows"), ("CELLS", "cells"), ("TABLE_BYTES", "bytes")])
@pytest.mark.parametrize("name", ["claims.csv", "claims.json"])
def test_a_table_past_a_limit_is_refused(load, monkeypatch, name, limit, cause):
    monkeypatch.setattr(limits, limit, 10)
    content = "claim\n" + "C1\n" * 11 if name == "claims.csv" else json.dumps([{"claim": "C1"}] * 11)
    with pytest.raises(LimitError, match=f"10 {cause}, which is the limit"):
        load({name: content})
