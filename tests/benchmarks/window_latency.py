"""How typing feels while a batch runs: uv run python tests/benchmarks/window_latency.py [CASES]

Keys are posted through the event loop into a policy of 1,000 sentences, first with nothing else going on, and then
while the cases are being recorded. Where it can, it pins the window and its children to different cores.
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

KEYS = 150
OPENING = "A bill has an amount (a number).\nDecide whether a bill is large.\nOtherwise a bill is not large.\n"


def policy_text():
    rules = (f"[R{n}] A bill is large if the bill's amount is more than {n + 1_000}." for n in range(997))
    return OPENING + "\n".join(rules) + "\n> "


def pin():
    cores = sorted(os.sched_getaffinity(os.getppid())) if hasattr(os, "sched_getaffinity") else []
    if len(cores) > 1:
        os.sched_setaffinity(0, cores[:1])
        for child in multiprocessing.active_children():
            os.sched_setaffinity(child.pid, cores[1:])


def measure(folder, cases):
    from functools import partial

    from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
    from PySide6.QtGui import QKeyEvent, QTextCursor
    from PySide6.QtWidgets import QApplication

    from policy_studio.gui.background import Lanes
    from policy_studio.gui.jobs import log
    from policy_studio.gui.jobs.inputs import Inputs
    from policy_studio.gui.main_window import MainWindow

    def wait(milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def until(condition):
        while not condition():
            wait(2)

    def press():
        """From posting a key until its letter is painted."""
        started = time.perf_counter()
        application.postEvent(
            editor, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a")
        )
        application.processEvents()
        editor.viewport().repaint()
        return time.perf_counter() - started

    def typing():
        times = []
        for _ in range(KEYS):
            times.append(press())
            wait(40)
        return statistics.median(times)

    (folder / "large.policy").write_text(policy_text())
    (table := folder / "bills.csv").write_text("bill,amount\n" + "".join(f"B{n},{n}\n" for n in range(cases)))
    small = OPENING + "A bill is large if its amount is more than 9."
    application, lanes = QApplication([]), Lanes()
    try:
        window = MainWindow(lanes)
        window.show()
        window.open(folder / "large.policy")
        editor, batch = window.write.editor, window.services.batch
        editor.moveCursor(QTextCursor.MoveOperation.End)
        until(window.write.settled)
        if window.header.health.text() != "No problems":
            raise SystemExit(f"The policy has {window.header.health.text()}.")
        wait(3_000)
        pin()
        idle = typing()
        last_key = time.perf_counter()
        press()
        until(window.write.settled)
        read = time.perf_counter() - last_key
        recording = partial(log.record, Inputs(0, small, None, (table,), ""), folder / "log.db", ())
        window.services.run_batch("Recording", recording, print)
        until(lambda: lanes["batch"].child.pid)
        pin()
        until(lambda: batch.progress.done or not batch.running)
        busy = typing()
        if not batch.running:
            raise SystemExit(f"The batch ended before the typing did. Give more cases. {window.notice.text()}")
        print(f"Median key: {idle * 1000:.1f} ms idle, {busy * 1000:.1f} ms during the batch: {busy / idle:.2f} times.")
        print(f"Problems are shown {read:.2f} s after the last key.")
    finally:
        lanes.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["POLICY_STUDIO_HOME"] = temporary
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        measure(Path(temporary), int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
