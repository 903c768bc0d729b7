"""How typing feels in a policy of 1,000 sentences: uv run python tests/benchmarks/window_latency.py [CASES]

Keys are posted through the event loop. First, sentences are typed into two such policies, and the time is taken from
each one's last key until its problem is listed. Then keys are timed with nothing else going on, and again while the
cases are being recorded. Where it can, it pins the window and its children to different cores.
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import long_policies

KEYS = 150
ROUNDS = 5
# Each bill reads another, so that every proof is made in full and the batch outlasts the typing.
SMALL = """\
A bill has an amount (money in USD) and a predecessor (a bill).
A bill is rising exactly when the bill's amount is more than the bill's predecessor's amount.
Decide whether a bill is rising.
"""
# Each is typed at the top, so that every other sentence moves. It brings a new wording, and has one problem.
TYPED = {
    "declared": (long_policies.declared(), "A claim is odd{} if its amount is $1."),
    "plain": (long_policies.plain(), "If a supplier is odd{} then it is listed."),
}


def pin():
    cores = sorted(os.sched_getaffinity(os.getppid())) if hasattr(os, "sched_getaffinity") else []
    if len(cores) > 1:
        os.sched_setaffinity(0, cores[:1])
        for child in multiprocessing.active_children():
            os.sched_setaffinity(child.pid, cores[1:])


def processor_seconds(child):
    """Of this process, and of the child where Linux tells. On a busy machine it says more than the clock does."""
    times = Path(f"/proc/{child}/task").glob("*/schedstat")
    return time.process_time() + sum(int(file.read_text().split()[0]) for file in times) / 1e9


def measure(folder, cases):
    from functools import partial

    from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
    from PySide6.QtGui import QKeyEvent, QTextCursor
    from PySide6.QtWidgets import QApplication

    from policy_studio.gui.background import Lanes
    from policy_studio.gui.jobs.inputs import Inputs
    from policy_studio.gui.jobs.recording import record
    from policy_studio.gui.main_window import MainWindow

    def wait(milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def until(condition):
        while not condition():
            wait(2)

    def press(letter="a"):
        """From posting a key until its letter is painted."""
        started = time.perf_counter()
        application.postEvent(
            editor, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, letter)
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

    def problems_follow(name, text, sentence):
        (path := folder / f"{name}.policy").write_text(text)
        window.workspace.note_saved(window.workspace.text)
        window.open(path)
        until(window.write.settled)
        if "error" in window.header.health.text():
            raise SystemExit(f"The policy has {window.header.health.text()}.")
        times, work, child = [], [], lanes["editing"].child.pid
        for turn in "bcdefghijk"[:ROUNDS]:
            editor.moveCursor(QTextCursor.MoveOperation.Start)
            editor.insertPlainText("\n")
            editor.moveCursor(QTextCursor.MoveOperation.Start)
            for letter in sentence.format(turn):
                wait(120)
                before, last_key = processor_seconds(child), time.perf_counter()
                press(letter)
            until(window.write.settled)
            times.append(time.perf_counter() - last_key)
            work.append(processor_seconds(child) - before)
            if not any(f"odd{turn}" in item.text(0) for item in window.write.problems.list.built()):
                raise SystemExit("The problem of the new sentence is not listed.")
        print(
            f"In the {name} policy, problems follow the last key by {statistics.median(times):.2f} s (at most "
            f"{max(times):.2f} s), with {statistics.median(work):.2f} s of processor time."
        )

    (table := folder / "bills.csv").write_text(
        "bill,amount,predecessor\n" + "".join(f"B{n},{n},B{n // 2}\n" for n in range(cases))
    )
    application, lanes = QApplication([]), Lanes()
    try:
        window = MainWindow(lanes)
        window.show()
        editor, batch = window.write.editor, window.services.batch
        for name, (text, sentence) in TYPED.items():
            problems_follow(name, text, sentence)
        editor.moveCursor(QTextCursor.MoveOperation.End)
        editor.insertPlainText("> ")
        wait(3_000)
        pin()
        idle = typing()
        recording = partial(record, Inputs(0, SMALL, None, (table,), ""), folder / "log.db", ())
        window.services.run_batch("Recording", recording, print)
        until(lambda: lanes["batch"].child.pid)
        pin()
        until(lambda: batch.progress.done or not batch.running)
        busy = typing()
        if not batch.running:
            raise SystemExit(f"The batch ended before the typing did. Give more cases. {window.notice.text()}")
        print(f"Median key: {idle * 1000:.1f} ms idle, {busy * 1000:.1f} ms during the batch: {busy / idle:.2f} times.")
    finally:
        lanes.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["POLICY_STUDIO_HOME"] = temporary
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        measure(Path(temporary), int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
