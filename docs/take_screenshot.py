"""Retake docs/screenshot.png from the real window: uv run python docs/take_screenshot.py [--dark] [OUT.png]"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path


def take(folder, out, appearance):
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from policy_studio.gui.background import Lanes
    from policy_studio.gui.main_window import MainWindow
    from policy_studio.gui.theme.switching import theme
    from policy_studio.locations import resource

    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit(f"The window did not get there. {window.notice.text()}")
            QTest.qWait(50)

    _application, lanes = QApplication([]), Lanes()
    try:
        window = MainWindow(lanes)
        theme().choose(appearance)
        window.resize(1280, 720)
        window.show()
        window.open(shutil.copytree(resource("samples", "expenses"), folder / "expenses") / "expenses.policy")
        window.workspace.record_in(Path("decisions.db"))  # so that the picture holds no temporary path
        write, view = window.write, window.write.questions.view
        write.questions.box.setText("Is C4 payable?")
        write.questions.ask()
        until(lambda: view.checked and write.trials.examples.topLevelItemCount())
        write.tabs.setCurrentWidget(write.trials.examples)
        view.proof.setCurrentItem(next(item for item in view.proof.built() if "not approved" in item.text(0)))
        view.proof.setFocus()
        QTest.qWait(500)
        if not window.grab().save(str(out)):
            raise SystemExit(f"{out} could not be written.")
    finally:
        lanes.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=Path(__file__).with_name("screenshot.png"))
    parser.add_argument("--dark", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["POLICY_STUDIO_HOME"] = temporary
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        take(Path(temporary), arguments.out, "dark" if arguments.dark else "light")
