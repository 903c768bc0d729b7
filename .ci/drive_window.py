"""Use the bundle's real window on a virtual screen, with keys alone: drive_window.py BUNDLE POLICY ENV-COMMAND…

Keys that come before the window is ready for them are lost, so each step is repeated until its effect shows.
"""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

QUESTION, ANSWER = "Is C4 payable?", "False"
PATIENCE = 600


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True, check=False).stdout.split()


def windows(title):
    return xdotool("search", "--onlyvisible", "--name", title)


def press(window, *keys):
    xdotool("windowfocus", window)  # there is no window manager to do it
    xdotool("key", *keys)


def until(program, what, seen, act=lambda attempt: None):
    deadline, attempt = time.monotonic() + PATIENCE, 0
    while not (found := seen()):
        if program.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"Waited in vain for {what}. The program's status is {program.poll()}.")
        act(attempt)
        attempt += 1
        time.sleep(1)
    print(f"Saw {what}.", flush=True)
    return found


def logged_answer(log):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{log.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute("SELECT answer FROM decisions WHERE question = ?", [QUESTION]).fetchone()


def children(parent):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\nPPid:\t{parent}\n" in (process / "status").read_text(errors="replace"):
                yield (process / "cmdline").read_text(errors="replace")


def use(program, bundle, policy):
    window = until(program, "the window", lambda: windows(f"^{policy.stem}.*Policy Studio"))[0]

    def ask_and_record(attempt):
        # Asking again starts the work again, so it is done ever more seldom.
        if attempt in (0, 8, 24, 60, 150, 300):
            press(window, "Escape", "ctrl+k")
            xdotool("type", QUESTION)
            xdotool("key", "Return")
        press(window, "ctrl+r")

    log = policy.with_name("decisions.db")
    (answer,) = until(program, "a decision in the log", lambda: logged_answer(log), ask_and_record)
    assert answer == ANSWER, answer
    until(program, "a child process", lambda: any("--multiprocessing-fork" in line for line in children(program.pid)))
    loaded = Path(f"/proc/{program.pid}/maps").read_text().splitlines()
    for library in ("libpython", "libxcb-cursor", "libxcb-icccm", "libxcb-keysyms", "libxkbcommon-x11", "libEGL"):
        assert {str(bundle) in line for line in loaded if library in line} == {True}, f"{library} is not the bundle's"
    until(program, "the manual", lambda: windows("Policy Studio Manual"), lambda _: press(window, "F1"))


def main():
    bundle, policy = (Path(argument).resolve() for argument in sys.argv[1:3])
    with ExitStack() as stack:
        # It takes a free display, and prints the number when it is ready.
        server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
        screen = stack.enter_context(running(server, stdout=subprocess.PIPE, text=True))
        display = os.environ["DISPLAY"] = f":{int(screen.stdout.readline())}"
        program = stack.enter_context(running([*sys.argv[3:], f"DISPLAY={display}", bundle / "policy-studio", policy]))
        use(program, bundle, policy)


if __name__ == "__main__":
    main()
