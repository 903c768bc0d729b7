"""What a report says of how its decisions were checked, and of the cells that it withholds."""

import json
import zipfile

import pytest

from policy_studio.actions.export import export
from policy_studio.actions.verify_report import verify_report
from tests.reports.support import exported, logged, page_texts

SALARIES = """# Pay

An employee has a team (text), a salary (money in USD) and a diagnosis (text).
The top salary of an employee is the highest salary of all employees (the peer) where the peer's team is the employee's team.
An employee is best paid exactly when the employee has a top salary and the employee's salary is the employee's top salary.
Decide whether an employee is best paid.
"""  # noqa: E501
TABLE = "employee,team,salary,diagnosis\nE1,a,10,GOUT\nE2,a,20,ASTHMA\nE3,b,30,MIGRAINE\n"
CLAIMS = (
    "in its own code, before it was logged",
    "was built from the log and checked when this",
    "The receipt ties each selection to the log",
    "left nobody out",
    "only the cells that the proof reads",
)


@pytest.fixture(scope="module")
def pay(tmp_path_factory):
    return logged(tmp_path_factory.mktemp("pay"), SALARIES, {"employees.csv": TABLE})


def test_the_pdf_the_json_and_the_pack_say_what_was_checked_and_when(pay, tmp_path):
    with zipfile.ZipFile(exported(pay, [1], tmp_path / "r.zip")) as pack:
        texts = [
            " ".join(pack.read("README.txt").decode().split()),
            json.dumps(json.loads(pack.read("report.json"))["verification"]),
            page_texts(pack.extract("report.pdf", tmp_path))[0],
        ]
    assert [(claim, at) for claim in CLAIMS for at, text in enumerate(texts) if claim not in text] == []


def test_a_withheld_cell_is_named_as_withheld(pay, tmp_path):
    done = export(pay, [1], tmp_path / "r.pdf")
    assert (done.disclosed, done.partly_disclosed) == ({"employee": ("E1", "E2")}, {"employee": ("E2",)})
    assert "Of 1 of these it shows only the cells that a proof reads. The rest are withheld." in done.lines()
    last = page_texts(done.path)[-1]
    assert "Cells withheld Of E2, only the cells that a proof reads are shown." in last
    assert "not to be taken for blank: “the diagnosis of an employee”." in last
    notes = " ".join(verify_report(done.path).notes)
    assert ("Of 1 record, only the cells" in notes, "Only verifying the log shows" in notes) == (True, True)
    written = exported(pay, [1], tmp_path / "r.json").read_text()
    assert ["GOUT" in written, "ASTHMA" in written, "MIGRAINE" in written] == [True, False, False]


def test_a_record_that_another_report_of_the_batch_shows_whole_is_not_called_withheld(pay, tmp_path):
    done = export(pay, [1, 2], tmp_path / "r.pdf")
    assert done.partly_disclosed == {}
    assert "Cells withheld" not in page_texts(done.path)[2]
    assert verify_report(done.path).problems == ()
