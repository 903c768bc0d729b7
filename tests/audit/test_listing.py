"""Listing a log a page at a time, and the filters on proofs."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change, read
from policy_studio.audit.log import reading
from policy_studio.audit.model import Filter
from policy_studio.evidence.model import Data
from policy_studio.runs import search
from policy_studio.runs.logged_proofs import LoggedProofs
from policy_studio.runs.proof_filter import ProofFilter
from tests.audit.support import EXPENSE_DATA, EXPENSES
from tests.properties.harness import evidence_of, generated
from tests.properties.join_policies import joining_case
from tests.support import command

LOANS = """A loan has an amount (a number).
[Large] A loan is large exactly when its amount is more than 5.
[Tiny] A loan is tiny exactly when its amount is less than 2.
Decide whether a loan is large. Decide whether a loan is tiny.
"""


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(search, "_FIRST_PAGE", 3)
    monkeypatch.setattr(search, "_LARGEST_PAGE", 5)


@pytest.fixture
def loans(tmp_path):
    (table := tmp_path / "loans.csv").write_text("loan,amount\n" + "".join(f"L{n},{n}\n" for n in range(1, 10)))
    record_run(Policy.from_text(LOANS), log := tmp_path / "loans.db", table)
    return log


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("answer", ["", "False"])
def test_pages_hold_the_same_rows_as_one_listing(tmp_path, small_pages, answer, newest_first):
    for _ in range(2):
        record_run(Policy.load(EXPENSES), log := tmp_path / "log.db", EXPENSE_DATA)
    every = [read.decision_row(log, number) for number in range(1, read.decision_count(log) + 1)]
    expected = [row for row in every if answer in ("", row.answer)][:: -1 if newest_first else 1]
    for offset, limit in [(0, None), (0, 0), (2, 7), (4, 1), (999, 5)]:
        found = read.list_decisions(log, Filter(answer=answer), offset=offset, limit=limit, newest_first=newest_first)
        assert (list(found.rows), found.total) == (expected[offset:][:limit], len(expected))


def test_the_headings_come_again_when_a_later_page_needs_another_column(loans, small_pages):
    change.override(loans, 13, "False", "Agreed", actor="bo")
    lines = command("log", "list", loans).out.splitlines()
    headings = [line for line in lines if line.startswith("Id")]
    assert ["Overridden by" in line for line in (headings[0], headings[-1])] == [False, True]
    assert [int(line.split()[0]) for line in lines[:-1] if line not in headings] == list(range(1, 19))
    assert lines[-1] == "18 shown. The log has 18."


def test_json_is_one_object_over_many_pages_or_none(loans, small_pages):
    listed = command("log", "list", loans, "--json", "--answer", "True").json
    assert ([row["id"] for row in listed["decisions"]], listed["total"]) == ([2, 11, 13, 15, 17], 5)
    empty = {"decisions": [], "total": 0, "unfinished_runs": []}
    assert command("log", "list", loans, "--json", "--answer", "Conflict").json == empty


def test_the_first_rows_come_before_the_rest_is_read_and_damage_there_is_reported(loans, small_pages):
    with closing(sqlite3.connect(loans)) as db, db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        db.execute("UPDATE leaves SET payload = replace(payload, 'False', 'True') WHERE decision = 18")
    result = command("log", "list", loans, "--json")
    assert (result.status, result.json["decisions"][0]["id"], "total" in result.json) == (2, 1, False)
    assert "does not match its hash" in result.json["error"]


def test_no_proof_is_built_that_the_policy_rules_out(loans, monkeypatch):
    proved = []
    for name in ("applies_rule", "uses_record"):
        monkeypatch.setattr(LoggedProofs, name, lambda self, entry, sought: proved.append(entry.id))
    read.list_decisions(loans, Filter(evidence="l3"))
    read.list_decisions(loans, Filter(rule="Tiny"))
    assert proved == [5, 6, *range(2, 19, 2)]


def test_what_is_ruled_out_is_in_no_proof(tmp_path):
    matches = 0
    for seed, case, policy in generated(joining_case, 4):
        book, path = policy.read.book, tmp_path / str(seed)
        record_run(policy, path, Data(evidence_of(book, case)), date.fromordinal(case.today))
        with reading(path) as log:
            proofs, entries = LoggedProofs(log), [leaf.as_decision for leaf in log.decisions()]
            for name in ("P1", "H2"):
                expected = [proofs.uses_record(entry, name) for entry in entries]
                assert list(map(ProofFilter(log, "", name).accepts, entries)) == expected, (seed, name)
                matches += sum(expected)
            for label in sorted({rule.origin.label for rule in book.rules} - {""})[:4]:
                meant = frozenset(rule.number for rule in book.rules if rule.origin.label == label)
                expected = [proofs.applies_rule(entry, meant) for entry in entries]
                assert list(map(ProofFilter(log, label, "").accepts, entries)) == expected, (seed, label)
    assert matches > 10
