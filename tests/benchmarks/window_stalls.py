"""Whether large things freeze the window: uv run python tests/benchmarks/window_stalls.py [ROWS [STEPS]]

A timer ticks every 5 ms while a grid, a log and a proof are opened and used. A stall is the gap between two ticks.
It is given by the clock, and as the CPU time of the window's process, which other programs cannot stretch.
"""

import os
import random
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

BILLS = """A bill has an amount (money in USD), a due date (a date) and a supplier (text).
A bill may or may not be signed.
A bill is payable exactly when the bill is signed or the bill's amount is at most $500.
Decide whether a bill is payable.
"""
LEDGER = """An account has a limit (money in USD). An entry has an account (an account) and an amount (money in USD).
The balance of an account is the total amount of all entries where the entry's account is the account.
"""


def write_inputs(folder, rows, steps):
    rng, signed = random.Random(0), ("yes", "no", "")
    for name, text in {"bills": BILLS, "ledger": LEDGER}.items():
        (folder / name / "data").mkdir(parents=True)
        (folder / name / f"{name}.policy").write_text(text)
    bills = (
        f"B{n},{rng.randrange(200_000) / 100:.2f},2026-03-{rng.randint(10, 28)},Firm {n},{rng.choice(signed)}\n"
        for n in range(rows)
    )
    (folder / "bills/data/bills.csv").write_text("bill,amount,due date,supplier,signed\n" + "".join(bills))
    entries = (f"N{n},A1,{rng.randrange(1, 900)}\n" for n in range(steps // 2))  # two facts each
    (folder / "ledger/data/entries.csv").write_text("entry,account,amount\n" + "".join(entries))
    (folder / "ledger/data/accounts.csv").write_text("account,limit\nA1,100\n")


def measure(folder, rows):
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from policy_studio.gui.background import Lanes
    from policy_studio.gui.main_window import MainWindow

    def until(condition):
        deadline = time.monotonic() + 300
        while True:
            loop = QEventLoop()
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            if condition():
                return
            if time.monotonic() > deadline or window.notice.property("tone") == "bad":
                raise SystemExit(f"The window did not get there. {window.notice.text()}")

    def quiet():
        return not any(task.running for task in window.services.tasks)

    @contextmanager
    def timed(name, done=quiet):
        ticks = []

        def tick():
            ticks.append((time.perf_counter(), time.process_time()))

        timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
        timer.start()
        tick()
        yield
        until(done)
        timer.stop()
        wall, used = (max(b - a for a, b in pairwise(clock)) for clock in zip(*ticks, strict=True))
        took = ticks[-1][0] - ticks[0][0]
        print(f"{name:<34} {took:6.1f} s   longest stall {wall * 1000:4.0f} ms, {used * 1000:4.0f} ms of CPU time")

    def scroll(table):
        table.scrollToBottom()
        table.setCurrentIndex(table.model().index(table.model().rowCount() - 1, 1))

    _application, lanes = QApplication([]), Lanes()
    try:
        window = MainWindow(lanes)
        window.show()
        window.open(folder / "bills/bills.policy")
        with timed("Grid: the rows", lambda: window.cases.records.model.rowCount() == rows):
            window.header.go_to(window.pages["Cases"])
        records = window.cases.records
        with timed("Grid: the outcomes", lambda: "True" in records.tally.text()):
            pass
        with timed("Grid: sort by amount"):
            records.table.sortByColumn(2, Qt.SortOrder.DescendingOrder)
        with timed("Grid: the last row's proof", lambda: window.cases.view.checked):
            scroll(records.table)
        with timed("Grid: search", lambda: records.model.rowCount() < rows):
            QTest.keyClicks(records.search, "firm 7")
        with timed("Grid: a what-if", lambda: window.workspace.typed and "True" in records.tally.text()):
            records.model.setData(records.model.index(0, 2), "1")

        window.workspace.take_back()
        window.header.go_to(window.write)
        with timed("Log: recording", lambda: "Recorded" in window.notice.text()):
            window.recorder.record_outcomes()
            QTest.keyClick(QApplication.activeModalWidget().focusWidget(), Qt.Key.Key_Return)
        with timed("Log: open", lambda: window.audit.model.rowCount() == rows):
            window.open(window.workspace.log)
        with timed("Log: the oldest decision's proof", lambda: window.audit.view.checked):
            scroll(window.audit.table)
        with timed("Log: search", lambda: 0 < window.audit.model.rowCount() < rows):
            QTest.keyClicks(window.audit.filters.search, "B77")
        window.audit.verify()
        until(lambda: window.services.batch.progress.done or quiet())
        if quiet():
            raise SystemExit("The verification ended before it could be cancelled. Give more rows.")
        child = lanes["batch"].child
        started = time.perf_counter()
        window.status.cancel()
        while child.pid and time.perf_counter() < started + 5:
            time.sleep(0.001)
        print(f"Cancelling a verification ended its process in {(time.perf_counter() - started) * 1000:.0f} ms.")

        window.open(folder / "ledger/ledger.policy")
        view = window.write.questions.view
        with timed("Proof: open", lambda: view.checked):
            window.write.questions.box.setText("What is the balance of A1?")
            window.write.questions.ask()
        for place in range(view.tabs.count()):
            if view.tabs.isTabVisible(place):
                with timed(f"Proof: {view.tabs.tabText(place)}"):
                    view.tabs.setCurrentIndex(place)
        print(view.checker_verdict.text())
    finally:
        lanes.close()


if __name__ == "__main__":
    sizes = [*map(int, sys.argv[1:]), *(100_000, 10_000)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["POLICY_STUDIO_HOME"] = temporary
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        write_inputs(Path(temporary), *sizes)
        measure(Path(temporary), sizes[0])
