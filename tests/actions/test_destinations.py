"""An output replaces an earlier output of its own kind, and no other file."""

import errno
import shutil
import tempfile
import zipfile
from pathlib import Path

import pypdf
import pytest
import xlsxwriter

from policy_studio import InputError
from policy_studio.actions import destinations
from policy_studio.actions.destinations import check_destination
from tests.reports.support import rewritten
from tests.support import command

POLICY = """A claim has an amount (a number).
A claim is small exactly when the claim's amount is at most 5.
Decide whether a claim is small.
"""
DATA = ("--data", "claims.csv")
# Each command ends with the option that names its output.
WRITERS = {
    "report.json": ("export", "log.db", 1, "--out"),
    "batch.json": ("export", "log.db", "--out"),
    "report.pdf": ("export", "log.db", 1, "--out"),
    "pack.zip": ("export", "log.db", 1, "--out"),
    "notice.pdf": ("notice", "log.db", 1, "--out"),
    "certificate.json": ("ask", "p.policy", "Is C1 small?", *DATA, "--certificate"),
    "checkpoint.json": ("log", "checkpoint", "log.db", "--out"),
    "outcomes.csv": ("decide", "p.policy", *DATA, "--log", "other.db", "--out"),
    "outcomes.xlsx": ("decide", "p.policy", *DATA, "--log", "other.db", "--out"),
    "asked.csv": ("decide", "p.policy", *DATA, "--log", "other.db", "--ask", "Is C1 small?", "--out"),
    "review.csv": ("review", "p.policy", "answers.csv", *DATA, "--out"),
    "review.xlsx": ("review", "p.policy", "answers.csv", *DATA, "--out"),
}
USERS_FILES = ("p.columns.json", "list.json", "contract.pdf", "photos.zip", "last month.csv", "budget.xlsx")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A folder with one output of each kind, and a user's own file with each ending."""
    folder = tmp_path_factory.mktemp("outputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
        patch.chdir(folder)
        Path("p.policy").write_text(POLICY)
        Path("claims.csv").write_text("claim,amount\nC1,3\nC2,9\n")
        Path("answers.csv").write_text("question,answer\nIs C1 small?,yes\n")
        Path("p.columns.json").write_text("{}")
        Path("list.json").write_text('[{"format": "1"}]')
        Path("last month.csv").write_text("claim,amount,reason\nC0,4,taxi\n")
        contract = pypdf.PdfWriter()
        contract.add_blank_page(100, 100)
        contract.write("contract.pdf")
        with zipfile.ZipFile("photos.zip", "w") as archive:
            archive.writestr("report.pdf", "mine")
        with xlsxwriter.Workbook("budget.xlsx") as workbook:
            workbook.add_worksheet("Decisions").write_row(0, 0, ["claim", "amount"])
        assert command("decide", "p.policy", *DATA, "--log", "log.db").status == 0
        for name, arguments in WRITERS.items():
            assert command(*arguments, name).status == 0
    return folder


@pytest.fixture
def folder(written, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(written, tmp_path / "copy"))
    return Path.cwd()


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_output_can_be_written_again(folder, name):
    before = Path(name).stat().st_ino
    assert command(*WRITERS[name], name).status == 0
    assert Path(name).stat().st_ino != before


@pytest.mark.parametrize("name", WRITERS)
def test_no_other_file_is_replaced(folder, name):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    own_kind = [other for other, arguments in WRITERS.items() if arguments[0] == WRITERS[name][0]]
    for other in (*USERS_FILES, *WRITERS):
        if other not in own_kind and Path(other).suffix == Path(name).suffix:
            refused = command(*WRITERS[name], other)
            assert (refused.status, other in refused.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_report_that_someone_has_added_to_is_theirs(folder):
    Path("report.pdf").write_bytes(rewritten(Path("report.pdf"), lambda pdf: pdf.add_blank_page(), incremental=True))
    with pytest.raises(InputError, match="is not a report as Policy Studio wrote it"):
        check_destination(Path("report.pdf"), destinations.REPORT)


def test_a_table_with_a_column_of_someones_notes_is_theirs(folder):
    Path("outcomes.csv").write_text("claim,small,small: reason,my notes\nC1,True,why,ask Ann\n")
    assert "never overwritten" in command(*WRITERS["outcomes.csv"], "outcomes.csv").err


@pytest.mark.parametrize("name", ["decision.json", "decision.pdf", "batch.pdf"])
def test_a_report_of_format_1_is_still_ours(tmp_path, name):
    copy = shutil.copy(Path(__file__).parents[1] / "formats" / "1" / name, tmp_path)
    assert destinations.REPORT.recognises(Path(copy))


def test_an_empty_file_holds_nothing_to_lose(folder):
    Path("empty.json").touch()
    assert command(*WRITERS["certificate.json"], "empty.json").status == 0


def test_a_name_that_the_disk_refuses_is_found_before_anything_is_recorded(folder):
    refused = command("decide", "p.policy", *DATA, "--log", "new.db", "--out", "long" * 100 + ".csv")
    assert (refused.status, "cannot be written" in refused.err, Path("new.db").exists()) == (2, True, False)


def test_a_full_disk_is_found_before_anything_is_recorded(folder, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    refused = command("decide", "p.policy", *DATA, "--log", "new.db", "--out", "new.csv")
    assert (refused.status, "No space left" in refused.err, Path("new.db").exists()) == (2, True, False)


def test_a_workbook_that_another_program_has_locked_is_found_beforehand(folder, monkeypatch):
    def locked(path, mode="r", *others, open_file=Path.open, **options):
        if path.name == "outcomes.xlsx" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_file(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(InputError, match="cannot be written: Permission denied"):
        check_destination(Path("outcomes.xlsx"), destinations.OUTCOMES)
