import json
import subprocess
import sys

from policy_studio.gui.recovery import abandoned_drafts
from policy_studio.locations import resource


def append(user, text):
    user.find("Policy text").setFocus()
    user.press("Ctrl+End")
    user.type("Policy text", text, replace=False)


def test_a_sample_opens_as_a_copy_with_its_data_and_an_edited_copy_is_kept(user):
    shipped = resource("samples", "suppliers", "suppliers.policy")
    original = shipped.read_text()
    user.click("Suppliers")
    first = user.window.workspace.path
    assert user.rows("Attached data") == ["data"]
    append(user, "> mine")
    user.press("Ctrl+S")
    user.click("Start")
    user.find("suppliers.policy")
    user.click("Suppliers")
    assert user.window.workspace.path != first
    assert (shipped.read_text(), first.read_text()) == (original, original + "> mine")
    assert user.window.workspace.text == original


def test_closing_with_changes_asks(user, tmp_path):
    (policy := tmp_path / "a.policy").write_bytes(b"Bob is blue.\r\n")
    user.open(policy)
    assert not user.window.isWindowModified()
    append(user, "Ann is red.\n")
    user.press("Ctrl+Q")
    user.click("Cancel")
    assert user.window.isVisible()
    user.press("Ctrl+Q")
    user.click("Save")
    assert not user.window.isVisible()
    assert policy.read_bytes() == b"Bob is blue.\r\nAnn is red.\r\n"


def test_a_save_that_fails_says_so_and_keeps_the_window_and_the_text(user, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    (policy := folder / "a.policy").write_text("Bob is blue.")
    user.open(policy)
    append(user, " Ann is red.")
    policy.unlink()
    folder.rmdir()
    user.window.files.watch.look()
    user.press("Ctrl+Q")
    user.click("Save")
    user.sees("Message", "could not be saved")
    assert user.window.isVisible()
    assert user.window.workspace.text == "Bob is blue. Ann is red."


def test_a_change_on_disk_is_read_again_but_never_over_unsaved_work_or_under_it(user, tmp_path):
    (policy := tmp_path / "a.policy").write_text("Bob is blue.")
    user.open(policy)
    policy.write_text("Bob is green.")
    user.until(lambda: user.window.write.editor.text() == "Bob is green.")
    append(user, " Ann is red.")
    policy.write_text("Bob is red.")
    user.window.files.watch.look()
    user.sees("Message", "changes of your own")
    user.press("Ctrl+S")
    user.find("Replace it")
    assert policy.read_text() == "Bob is red."
    user.click("Replace it")
    assert policy.read_text() == "Bob is green. Ann is red."


def test_files_that_cannot_be_opened_get_a_message(user, tmp_path):
    (tmp_path / "word.docx").write_bytes(b"PK\x03\x04")
    (tmp_path / "claims.csv").write_text("claim\n")
    (tmp_path / "broken.db").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    for name, words in (
        ("absent.policy", "No such file"),
        ("word.docx", "not a text file"),
        ("claims.csv", "Open a policy first"),
        ("broken.db", "broken.db"),
    ):
        user.window.open(tmp_path / name)
        user.sees("Message", words)
    assert not user.window.workspace.is_open


TYPIST = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.recovery import Recovery
from policy_studio.gui.workspace import Workspace
application = QApplication([])
workspace = Workspace(application)
recovery = Recovery(workspace)
workspace.open(Inputs(0, "", None, (), "2026-03-10"), "", None)
keys = QTimer(interval=50)
keys.timeout.connect(lambda: workspace.edit((workspace.text or "Bob is blue.") + " "))
keys.start()
QTimer.singleShot(30_000, application.quit)
application.exec()
"""


def test_work_survives_a_kill_in_the_middle_of_steady_typing(user, tmp_path):
    with subprocess.Popen([sys.executable, "-c", TYPIST]) as typist:
        try:
            user.until(lambda: typist.poll() is not None or list((tmp_path / "home" / "recovery").glob("*.json")))
            assert typist.poll() is None
            assert abandoned_drafts() == []  # its window is alive
        finally:
            typist.kill()
    (draft,) = abandoned_drafts()
    draft.file.with_suffix(".json.AbCdEf").write_text("{")  # as a kill in the middle of a save leaves
    user.click("Audit")
    user.click("Start")
    user.click("Recover Untitled policy")
    assert user.window.write.editor.text().strip() == "Bob is blue."
    assert user.find("As-of date").text() == "2026-03-10"
    assert user.window.isWindowModified()
    assert len(list((tmp_path / "home" / "recovery").glob("*.json"))) == 1
    user.press("Ctrl+Q")
    user.click("Don't save")
    assert list((tmp_path / "home" / "recovery").iterdir()) == []


def test_a_policy_saved_under_another_name_reads_its_columns_as_before(user, tmp_path):
    (policy := tmp_path / "a.policy").write_text("A bill has an amount (a number). Decide the amount of a bill.")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "bills.csv").write_text("bill,amount,net\nB1,120,100\n")
    columns = {"amount": {"field": "(ignored)"}, "net": {"field": "amount"}}
    (tmp_path / "a.columns.json").write_text(json.dumps({"tables": {"bills.csv": {"columns": columns}}}))
    user.open(policy)
    user.window.workspace.save(tmp_path / "b.policy")
    user.ask("What is the amount of B1?", "100")
    assert (tmp_path / "a.columns.json").exists()
