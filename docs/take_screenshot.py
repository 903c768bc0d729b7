"""Retake the manual's pictures from the real window: uv run python docs/take_screenshot.py [--dark] [FOLDER]"""

import argparse
import contextlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))  # The tests' `User` works the window here too.

from policy_studio.gui.background import Lanes  # noqa: E402
from policy_studio.gui.main_window import MainWindow  # noqa: E402
from policy_studio.gui.theme.switching import theme  # noqa: E402
from policy_studio.locations import resource  # noqa: E402
from tests.gui.user import User  # noqa: E402

LONGEST_WAIT_SECONDS = 120
SETTLING_MILLISECONDS = 2000


class Photographer(User):
    """A user of the window who saves pictures of it."""

    def __init__(self, window, folder):
        super().__init__(None, window)
        self.folder = folder

    def until(self, condition):
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit(f"The window did not get there. {self.window.notice.text()}")
            QTest.qWait(50)

    def edit(self, old, new):
        """Replace the first `old` in the policy's text with `new`."""
        self.window.write.editor.document().find(old).insertText(new)

    def save(self, name):
        """Save the window as `name`.png in 256 colours, which makes the file much smaller."""
        self.window.notice.hide()  # A message may name a file in the temporary folder.
        QTest.qWait(SETTLING_MILLISECONDS)
        picture = Image.fromqpixmap(self.window.grab()).convert("RGB")
        picture = picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        picture.save(self.folder / f"{name}.png", optimize=True)


def write(user):
    page = user.window.write
    view = page.questions.view
    user.ask("Is C4 payable?", "False")
    user.until(page.trials.examples.topLevelItemCount)
    user.tab("Examples")
    user.click_row("Proof", "not approved")
    view.proof.setFocus()
    user.save("write")


def advice(user):
    user.ask("Is C2 payable?", "False")
    user.tab("Advice")
    user.until(lambda: user.rows("Advice"))
    user.save("advice")
    user.tab("Proof")


def cases(user):
    user.click("Cases")
    user.until(lambda: "Unknown" in user.cells("Cases", 1))
    user.click_cell("Cases", user.cells("Cases", 1).index("Unknown"), 1)
    user.sees("Answer", "Unknown")
    user.save("cases")


def audit(user):
    user.click("Record all outcomes")
    user.click("Record all")
    user.click("Show in the log")
    user.until(lambda: "Is C11 payable?" in user.cells("Decisions", 1))
    user.click_cell("Decisions", user.cells("Decisions", 1).index("Is C11 payable?"), 1)
    user.sees("Answer", "False")
    user.save("decisions")
    user.click("Verify")
    user.sees("State of the log", "Verified")
    user.save("verified")


def findings(user):
    user.edit("more than 5", "more than 6")  # This leaves grade 6 out of the table of hotel limits.
    user.click("Assure")
    user.sees("Result of the analysis", "finding")
    user.save("findings")
    user.edit("more than 6", "more than 5")


def changes(user):
    user.edit("$75", "$80")
    user.tab("Changes")
    user.sees("Over all possible cases", "differ")
    user.save("changes")


def take_all(folder, appearance):
    """Open the expenses sample in the current folder, and save each picture in `folder`."""
    application, lanes = QApplication([]), Lanes()
    # The font that ships with the program gives the same pictures on every machine.
    for font in resource("fonts").glob("*.ttf"):
        QFontDatabase.addApplicationFont(str(font))
    application.setFont(QFont("Noto Sans", 10))
    try:
        window = MainWindow(lanes)
        theme().choose(appearance)
        window.resize(1280, 720)
        window.show()
        window.open(shutil.copytree(resource("samples", "expenses"), Path.cwd() / "expenses") / "expenses.policy")
        window.workspace.record_in(Path("decisions.db"))  # A relative path keeps the temporary folder out of view.
        user = Photographer(window, folder)
        for picture in (write, advice, cases, audit, findings, changes):
            picture(user)
    finally:
        lanes.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DOCS / "pictures")
    parser.add_argument("--dark", action="store_true")
    arguments = parser.parse_args()
    pictures = arguments.folder.resolve()
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        os.environ["POLICY_STUDIO_HOME"] = temporary
        os.environ["LOGNAME"] = "clerk"  # The log shows the login of whoever records.
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        take_all(pictures, "dark" if arguments.dark else "light")
