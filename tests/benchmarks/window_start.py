"""How soon the window is ready to type: uv run python tests/benchmarks/window_start.py [RUNS]

The program is started on the expenses sample, and ends itself once a typed letter has been painted. An empty
PySide6 window with a text box does the same. Each is timed from outside, in turns.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from policy_studio.locations import resource as shipped

TYPE_AND_END = """
import os, sys
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit

def type_and_end():
    (box,) = (w for w in QApplication.allWidgets() if isinstance(w, QPlainTextEdit) and w.isVisible())
    before = box.toPlainText()
    QApplication.sendEvent(box, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a"))
    box.window().repaint()
    os._exit(box.toPlainText() == before)

def run(_, run=QApplication.exec):
    QTimer.singleShot(0, type_and_end)
    return run()

QApplication.exec = run
"""
PROGRAMS = {
    "An empty window": "application = QApplication([]); box = QPlainTextEdit(); box.resize(1280, 720); box.show()\n"
    "application.exec()",
    "Policy Studio": "from policy_studio.__main__ import main; main()",
}


def timed(program, policy):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    subprocess.run([sys.executable, "-c", TYPE_AND_END + program, policy], check=True, capture_output=True, timeout=120)
    return time.perf_counter() - started, cpu() - used


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["POLICY_STUDIO_HOME"] = folder
        os.environ["PYTHONPYCACHEPREFIX"] = folder  # an installed program is compiled: the first turn does that
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        sample = shutil.copytree(shipped("samples", "expenses"), Path(folder, "expenses")) / "expenses.policy"
        count = int(sys.argv[1]) if len(sys.argv) > 1 else 9
        runs = [[timed(program, sample) for program in PROGRAMS.values()] for _ in range(count + 1)][1:]
    medians = [[statistics.median(times) for times in zip(*own, strict=True)] for own in zip(*runs, strict=True)]
    for name, (wall, used) in zip(PROGRAMS, medians, strict=True):
        print(f"{name}: {wall:.2f} s, with {used:.2f} s of CPU time.")
    print(f"Ratio: {medians[1][0] / medians[0][0]:.2f} by the clock, {medians[1][1] / medians[0][1]:.2f} in CPU time.")
