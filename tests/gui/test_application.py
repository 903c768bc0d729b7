import subprocess
import sys

import pytest

from policy_studio.gui.application import run

pytestmark = pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="these systems always have a display")


def test_without_a_display_it_says_so(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert run(None) == 2
    assert "there is no display" in capsys.readouterr().err


def test_a_platform_plugin_that_cannot_load_does_not_abort_the_program(monkeypatch, capsys):
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    assert run(None) == 2
    message = capsys.readouterr().err
    assert '"absent"' in message
    assert "system libraries" in message


WHOLE_PROGRAM = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from policy_studio.gui.application import run
from policy_studio.gui.main_window import MainWindow

def begin(window, *given, begin=MainWindow.begin):
    begin(window, *given)
    QTimer.singleShot(0, lambda: 1 / 0)
    QTimer.singleShot(0, lambda: (print(window.workspace.log.name, window.notice.text()), window.close()))

MainWindow.begin = begin
sys.exit(run(Path(sys.argv[1]), Path(sys.argv[2])))
"""


def test_the_program_opens_its_file_shows_a_fault_as_a_message_and_ends_cleanly(expenses, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    call = [sys.executable, "-c", WHOLE_PROGRAM, expenses, tmp_path / "given.db"]
    ended = subprocess.run(call, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0
    assert ended.stdout.startswith("given.db Policy Studio has a fault of its own (ZeroDivisionError")
    assert "Traceback" not in ended.stderr


def test_the_program_itself_says_why_there_is_no_window(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    ended = subprocess.run([sys.executable, "-m", "policy_studio"], capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2
    assert ended.stderr.startswith("The window cannot open. Qt says:")


def test_no_page_loads_the_reasoner_or_the_log_into_the_window_s_process():
    pages = ("main_window", "cases.page", "assure.page", "audit.page", "audit.report_page")
    program = "".join(f"import policy_studio.gui.{page}\n" for page in pages) + "import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"policy_studio.reasoner", "policy_studio.checker", "lark", "sqlite3", "qtawesome", "z3"}
    assert heavy & set(loaded) == set()
