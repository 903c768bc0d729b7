"""A case has one standing answer, which every reader of the log gets."""

import random
import shutil
from pathlib import Path

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import list_decisions, log_state, logged_decisions, overrides_for
from policy_studio.actions.what_if import typed_fact, with_typed
from policy_studio.audit.model import LogError
from policy_studio.audit.writer import Batch
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.language.compiler import read_policy
from tests.audit.support import EXPENSE_DATA, query
from tests.support import command

CLAIMS = """\
A claim has an amount (money in USD, at least $0).
A claim is payable exactly when the claim's amount is at most $100.
Decide whether a claim is payable.
"""
RELEASED = Path(__file__).parents[1] / "formats" / "1"


class Office:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log.db"

    def policy(self, name="claims.policy", text=CLAIMS):
        (self.folder / name).write_text(text, encoding="utf-8")
        return Policy.load(self.folder / name)

    def decide(self, table="claim,amount\nC1,50", *, policy=None, ask=()):
        """Return the id of the run's first decision."""
        (data := self.folder / "data.csv").write_text(table, encoding="utf-8")
        return record_run(policy or self.policy(), self.log, data, questions=ask).ids[0]

    def override(self, number, answer):
        return change.override(self.log, number, answer, "Looked into", actor="Ben")

    def readers(self):
        """For each decision: its answer, who gave it, what supersedes it, and whether it needs a second look.

        The listing, the view and the receipts must agree.
        """
        rows = [row for row in list_decisions(self.log).rows if not row.erased]
        listed = [
            (
                it.result.answer,
                it.result.override and it.result.override.by.actor,
                it.superseded_by,
                bool(it.result.lapsed),
            )
            for it in rows
        ]
        columns = "answer, overridden_by, superseded_by, second_look"
        assert query(self.log, f"SELECT {columns} FROM decisions WHERE NOT erased ORDER BY id") == listed
        for row, logged in zip(rows, logged_decisions(self.log), strict=True):
            verdict = check_receipt(logged.certificate, logged.receipt)
            assert verdict.problems == ()
            proved, standing = verdict.standing, row.standing
            assert (proved.decision, proved.answer) == (standing.decision, standing.answer)
            assert (bool(proved.override), bool(proved.lapsed)) == (bool(standing.override), bool(standing.lapsed))
        return listed


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture
def runs_as_in_format_1(monkeypatch):
    """Runs say neither their file name, nor which tables have no ids, nor that they were asked."""
    add_event = Batch.add_event

    def add_older_event(batch, kind, details):
        newer = ("name", "numbered", "numbered_rows", "asked") if kind == "run" else ()
        return add_event(batch, kind, {key: value for key, value in details.items() if key not in newer})

    monkeypatch.setattr(Batch, "add_event", add_older_event)


def test_an_override_carries_over_to_the_next_run(office):
    office.override(office.decide(), "no")
    office.decide()
    assert office.readers() == [("False", "Ben", 2, False), ("False", "Ben", None, False)]
    assert query(office.log, "SELECT policy_answer, override_reason FROM decisions WHERE id = 2") == [
        ("True", "Looked into")
    ]
    first, second = command("log", "list", office.log, "--overridden", "--json").json["decisions"]
    assert (first["superseded_by"], first["standing"]) == (2, second["standing"])
    assert (second["answer"], second["overrides"], second["superseded_by"]) == ("True", [], None)
    assert (second["standing"]["answer"], second["standing"]["override"]["decision"]) == ("False", 1)
    headings, earlier, latest, _ = command("log", "list", office.log).out.splitlines()
    assert latest[headings.index("Overridden by") :].startswith("Ben") and "✗ False" in latest
    assert "superseded by 2" in earlier and "Superseded by decision 2." in command("log", "show", office.log, 1).out
    assert "False (a person's answer)" in command("log", "show", office.log, 2).out.splitlines()[0]
    assert "A person's answer stands for decision 2." in command("log", "status", office.log).out


def test_an_override_lapses_while_the_answer_is_another(office):
    office.override(office.decide(), "False")
    office.decide("claim,amount\nC1,")
    assert office.readers()[-1] == ("Unknown", None, None, True)
    assert command("log", "status", office.log, "--json").json["second_look_ids"] == [2]
    assert [row["id"] for row in command("log", "list", office.log, "--second-look", "--json").json["decisions"]] == [2]
    office.decide()
    assert office.readers()[-1] == ("False", "Ben", None, False)
    assert command("log", "list", office.log, "--second-look", "--json").json["total"] == 0


def test_a_second_look_ends_when_a_person_agrees_with_the_policy(office):
    office.override(office.decide(), "Unknown")
    office.override(office.decide("claim,amount\nC1,500"), "False")
    office.decide("claim,amount\nC1,600")
    assert office.readers()[-1] == ("False", "Ben", None, False)
    with pytest.raises(LogError, match="already stands as False"):
        office.override(3, "False")


def test_an_override_of_a_superseded_decision_stands_or_is_refused(office):
    office.decide()
    office.decide()
    assert office.override(1, "False").standing.answer == "False"
    office.override(2, "Unknown")
    with pytest.raises(LogError, match="superseded by decision 2"):
        office.override(1, "Conflict")
    office.decide("claim,amount\nC1,500")
    with pytest.raises(LogError, match="superseded by decision 3"):
        office.override(2, "True")


@pytest.mark.parametrize("question", ['is the claim "C1" payable', "C1 is payable."])
def test_a_question_that_means_an_outcome_is_the_same_case(office, question):
    office.override(office.decide(ask=[question]), "False")
    office.decide()
    office.decide(ask=["Is C1 not payable?"])
    assert office.readers() == [("False", "Ben", 2, False), ("False", "Ben", None, False), ("False", None, None, False)]


def test_outcomes_that_share_a_heading_or_a_name_are_different_cases(office):
    text = CLAIMS + "Decide whether C2 is payable.\nDecide whether C3 is payable.\nC2 is a claim. C3 is a claim.\n"
    office.decide("claim,amount\nC2,5\nC3,5", policy=office.policy(text=text))
    assert [superseded_by for _, _, superseded_by, _ in office.readers()] == [None] * 4


def test_a_case_keeps_its_override_when_a_version_words_its_question_otherwise(office):
    office.override(office.decide(), "False")
    vouchers = "A voucher has a worth (a number).\nA voucher is payable if the voucher's worth is 1.\n"
    office.decide(policy=office.policy(text=CLAIMS + vouchers))
    assert len({row.question for row in list_decisions(office.log).rows}) == 2
    assert office.readers()[-1] == ("False", "Ben", None, False)


def test_versions_are_one_policy_by_their_file_names(office):
    office.override(office.decide(), "False")
    office.decide(policy=office.policy("other.policy", "# Another\n" + CLAIMS))
    office.decide(policy=office.policy("claims.policy", "# Amended\n" + CLAIMS))
    office.decide(policy=office.policy("renamed.policy", "# Amended\n" + CLAIMS))
    amended_again = office.policy("renamed.policy", "# Amended again\n" + CLAIMS)
    expected = overrides_for(office.log, amended_again, {}).standing("Is C1 payable?", (("claim", "C1"),), "True")
    office.decide(policy=amended_again)
    office.decide(policy=Policy.from_text("# Never saved\n" + CLAIMS))
    carried = [("False", "Ben", 5, False)] * 2 + [("False", "Ben", None, False)]
    assert office.readers() == [carried[0], ("True", None, None, False), *carried, ("True", None, None, False)]
    assert expected.answer == "False"


@pytest.mark.parametrize("kind", ["claim", "travel claim", "état"])
@pytest.mark.parametrize("older", [False, True])
def test_records_without_ids_are_never_matched_across_runs(office, request, kind, older):
    if older:
        request.getfixturevalue("runs_as_in_format_1")
    policy = office.policy(text=CLAIMS.replace("claim", kind))
    office.override(office.decide("amount\n50", policy=policy), "False")
    office.decide("amount\n50", policy=policy)
    assert office.readers() == [("False", "Ben", None, False), ("True", None, None, False)]


@pytest.mark.parametrize(
    ("name", "older", "matched"),
    [("Claim1", False, True), ("Claim1", True, False), ("Claim2", True, True), ("CLAIM1", True, True)],
)
def test_an_id_that_looks_like_a_row_s_name_is_matched_where_the_log_shows_it_is_none(
    office, request, name, older, matched
):
    if older:
        request.getfixturevalue("runs_as_in_format_1")
    office.override(office.decide(f"claim,amount\n{name},50"), "False")
    office.decide(f"claim,amount\n{name},50")
    assert office.readers()[-1][0] == ("False" if matched else "True")


@pytest.mark.parametrize("seed", range(2))
def test_random_histories_give_what_a_plain_model_gives(office, seed):
    dice, latest, overrides = random.Random(seed), {}, {}
    answers = {"50": "True", "500": "False", "": "Unknown"}
    for _ in range(7):
        name, amounts = dice.choice("ab"), {claim: dice.choice(list(answers)) for claim in ("C1", "C2", "C3")}
        policy = office.policy(f"{name}.policy", f"# {name} {dice.randrange(2)}\n{CLAIMS}")
        first = office.decide("claim,amount\n" + "\n".join(map(",".join, amounts.items())), policy=policy)
        latest |= {(name, claim): (n, answers[amount]) for n, (claim, amount) in enumerate(amounts.items(), first)}
        case = dice.choice(list(latest))
        number, answer = latest[case]
        given = dice.choice([it for it in answers.values() if it not in (answer, overrides.get(case, "..")[1])])
        office.override(number, given)
        overrides[case] = answer, given
    expected = {}
    for case, (number, answer) in latest.items():
        replaced, given = overrides.get(case, (None, None))
        expected[number] = (given, "Ben", None, False) if replaced == answer else (answer, None, None, bool(given))
    assert {number: row for number, row in enumerate(office.readers(), 1) if row[2] is None} == expected


def test_an_override_in_a_released_log_carries_over(tmp_path):
    kept = shutil.copytree(RELEASED, tmp_path / "kept")
    log = kept / "decisions.db"
    (row,) = command("log", "list", log, "--overridden", "--json").json["decisions"]
    assert (row["id"], row["answer"], row["standing"]["answer"]) == (7, "False", "True")
    assert command("decide", kept / "expenses.policy", "--data", EXPENSE_DATA, "--log", log).status == 0
    columns = "question, answer, superseded_by IS NULL"
    assert query(log, f"SELECT {columns} FROM decisions WHERE overridden_by = 'Approver'") == [
        (row["question"], "True", False),
        (row["question"], "True", True),
    ]


def test_a_run_of_questions_is_shown_as_partial(office, request):
    for _ in range(2):
        office.decide()
        office.decide(ask=["Is C1 payable?"])
        request.getfixturevalue("runs_as_in_format_1")
    assert [run.partial for run in log_state(office.log).runs] == [False, True, False, True]
    assert command("log", "status", office.log).out.count("Partial") == 2


MANAGED = """\
A claim has an amount (money in USD) and an approver (an employee).
An employee has a limit (money in USD).
A claim is payable exactly when the claim's amount is at most the claim's approver's limit.
Decide whether a claim is payable.
"""


def decide_with_approver(office, approver):
    (data := office.folder / "data").mkdir(exist_ok=True)
    (data / "claims.csv").write_text(f"claim,amount,approver\nC1,50,{approver}\n")
    (data / "employees.csv").write_text("employee,limit\nE1,100\nE2,100\nE3,10\n")
    return record_run(office.policy(text=MANAGED), office.log, data).ids[0]


def test_erasing_the_latest_decision_does_not_bring_an_earlier_answer_back(office):
    decide_with_approver(office, "E1")
    decide_with_approver(office, "E3")
    erased = command("log", "erase", office.log, "E3", "--reason", "Asked", "--yes", "--json")
    assert (erased.json["ids"], erased.json["unsettled_ids"]) == ([2], [1]) and "no standing answer" in erased.err
    assert office.readers() == [(None, None, 2, False)]
    office.override(1, "False")
    assert office.readers() == [("False", "Ben", None, False)]


def test_erasing_an_override_does_not_give_the_policy_s_answer_in_its_place(office):
    office.override(decide_with_approver(office, "E1"), "False")
    decide_with_approver(office, "E2")
    change.erase(office.log, "E1", "Asked")
    assert office.readers() == [(None, None, None, False)]
    status = command("log", "status", office.log, "--json").json
    assert (status["overrides"], status["erased_overrides"]) == (1, 1)
    assert command("export", office.log, "--out", office.folder / "r.pdf").status == 0
    assert "Standing answer: erased" in command("verify", office.folder / "r.pdf").out


def test_erasing_a_row_s_name_takes_only_the_row_that_is_meant(office):
    office.decide("amount\n50")
    office.decide("amount\n500")
    with pytest.raises(LogError, match=r"“Claim1 \(run 1\)” or “Claim1 \(run 2\)”"):
        change.erase(office.log, "Claim1", "Asked")
    assert change.erase(office.log, "Claim1 (run 2)", "Asked").decisions == (2,)
    assert office.readers() == [("True", None, None, False)] and command("verify", office.log).status == 0


def test_without_a_terminal_an_erasure_must_be_confirmed(office):
    office.decide()
    before = office.log.read_bytes()
    refused = command("log", "erase", office.log, "C1", "--reason", "Asked")
    assert (refused.status, "--yes" in refused.err, office.log.read_bytes()) == (2, True, before)


def test_a_shown_decision_warns_of_its_run_s_typed_facts(office):
    office.decide("claim,amount\nC1,50\nC2,")
    policy = office.policy()
    data = policy.load_data(office.folder / "data.csv")
    typed = typed_fact(policy, data, ("the amount of a claim", ("C2",)), "70")
    number = record_run(policy, office.log, with_typed(policy, data, [typed], "Asha")).ids[0]
    (warning,) = command("log", "show", office.log, number, "--json").json["warnings"]
    assert "in no file" in warning and "Typed by Asha" in warning and "$70" in warning
    assert f"warning: {warning}" in command("log", "show", office.log, number).out
    assert command("log", "show", office.log, 1, "--json").json["warnings"] == []


@pytest.mark.parametrize(("logged", "saved"), [("\r\n", "\n"), ("\n", "\r\n"), ("\r\n", "\r\n"), ("\r\n", "\r")])
def test_line_endings_make_no_new_version(office, logged, saved):
    file = office.folder / "claims.policy"
    version = change.submit(office.log, Policy(read_policy(CLAIMS.replace("\n", logged)), file), actor="Asha")
    file.write_bytes(CLAIMS.replace("\n", saved).encode())
    assert command("log", "submit", office.log, file, "--actor", "Ben", "--json").json["author"]["actor"] == "Asha"
    assert command("log", "approve", office.log, file, "--meaning", "Fit", "--actor", "Asha").status == 2
    assert command("log", "approve", office.log, file, "--meaning", "Fit", "--actor", "Ben").status == 0
    office.decide(policy=Policy.load(file))
    state = log_state(office.log)
    assert [it.sha256 for it in state.policies] == [version.sha256] and state.runs[0].approval
    assert command("log", "list", office.log, "--policy", file, "--json").json["total"] == 1
    assert command("export", office.log, 1, "--out", office.folder / "r.json").status == 0
    assert command("verify", office.log).status == 0
