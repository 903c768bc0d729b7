"""An override's value must fit its outcome, and is stored in the form of an answer."""

import shutil

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change

POLICY = """\
A claim has an amount (money in USD, at least $0), an approver (an employee, optional) and a filing date (a date).
A claim has a distance (a number of km) and a filing time (a date and time).
An employee has a grade (a whole number).
The refund of a claim is the claim's amount.
The band of a claim is "high" if the claim's amount is more than $50.
Otherwise the band of a claim is "low".
The rate of a claim is 5%.
The deadline of a claim is 3 days after the claim's filing date.
A claim is large exactly when the claim's amount is more than $50.
"""
QUESTIONS = {
    **{noun: f"What is the {noun} of C1?" for noun in ("refund", "amount", "band", "rate", "deadline", "approver")},
    "distance": "What is the distance of C1?",
    "time": "What is the filing time of C1?",
    "names": "Which claims are large?",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("override values")
    (folder / "claims.csv").write_text("claim,amount,approver,filing date\nC1,60,E1,2026-03-01\nC2,5,,2026-03-01\n")
    (folder / "employees.csv").write_text("employee,grade\nE1,1\nE2,2\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
        data = [folder / "claims.csv", folder / "employees.csv"]
        record_run(Policy.from_text(POLICY), folder / "log", data, questions=list(QUESTIONS.values()))
    return folder / "log"


@pytest.fixture
def override(original, tmp_path):
    log = shutil.copyfile(original, tmp_path / "log")
    return lambda asked, typed: change.override(log, list(QUESTIONS).index(asked) + 1, typed, "Why", actor="Ben")


@pytest.mark.parametrize(
    ("asked", "typed", "stored"),
    [
        ("refund", "$1,250.50", "1250.5"),
        ("refund", "0", "0"),
        ("refund", "unknown", "Unknown"),
        ("band", "LOW", "low"),
        ("rate", "12.5%", "0.125"),
        ("rate", "0.125", "0.125"),
        ("deadline", "5 March 2026", "2026-03-05"),
        ("approver", "E2", "E2"),
        ("approver", "None", "none"),
        ("distance", "12 km", "12"),
        ("time", "2026-03-05T09:00:00+00:00", "2026-03-05T09:00:00+00:00"),
        ("names", "C2, C1", ["C1", "C2"]),
        ("names", "none", []),
    ],
)
def test_a_value_is_stored_as_an_answer(override, asked, typed, stored):
    assert override(asked, typed).standing.answer == stored


@pytest.mark.parametrize(
    ("asked", "typed"),
    [
        *((asked, "banana") for asked in QUESTIONS),
        ("refund", "True"),
        ("refund", "€5"),
        ("refund", "none"),
        ("amount", "-$5"),
        ("rate", "12"),
        ("deadline", "2026-02-30"),
        ("deadline", "03/04/2026"),
        ("distance", "12 miles"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(override, asked, typed):
    with pytest.raises(InputError, match="must be a possible answer to"):
        override(asked, typed)


def test_the_same_value_in_other_words_is_no_override(override):
    with pytest.raises(InputError, match="already stands as 60"):
        override("refund", "$60.00")
