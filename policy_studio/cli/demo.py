"""The `demo` command, which shows the whole program at work."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from policy_studio.actions.demo import Demonstration, demonstrate
from policy_studio.cli.common import FILE, FOUND, WindowOpener, json_option, print_json, print_lines
from policy_studio.explain.text import ANSWER_SYMBOLS

_ANSWER_NAMES = {"value": "values", "names": "lists"}


@click.command()
@click.option("--out", type=FILE, default="policy-studio-demo", metavar="DIR", show_default=True, help="Where to work.")
@click.option("--no-window", is_flag=True, help="Do not open the window afterwards.")
@json_option
@click.pass_obj
def demo(open_window: WindowOpener, out: Path, no_window: bool, as_json: bool) -> int:
    """Decide a sample, record it, verify it and write reports. Then open the window on it.

    It overwrites nothing, so it is safe to run again after you have changed the sample.

    Example: policy-studio demo --out trial --no-window
    """
    done = demonstrate(out)
    if as_json:
        paths = {"policy": str(done.policy), "data": str(done.data), "log": str(done.log)}
        counts = {"decisions": done.decisions, "answers": done.answers, "replayed": done.replayed}
        reports = [str(path) for path in done.reports]
        print_json({**paths, "reports": reports, **counts, "notes": done.notes, "problems": done.problems})
    else:
        print_lines(_demonstration_lines(done))
    if done.problems:
        return FOUND
    if not (no_window or as_json):
        _offer_window(open_window, done)
    return 0


def _demonstration_lines(done: Demonstration) -> Iterator[str]:
    """Yield what was done, and some commands to try next."""
    width = min(shutil.get_terminal_size().columns, 110)
    counts = ", ".join(f"{count} {_ANSWER_NAMES.get(kind, kind)}" for kind, count in done.answers.items() if count)
    yield f"The sample policy is {done.policy}, and its cases are in {done.data}."
    yield from done.notes
    yield from ("", f"Made {done.decisions} decisions ({counts}). For example:")
    for example in done.examples:
        yield from ("", f"  {example.question}  {ANSWER_SYMBOLS[example.kind]} {example.answer}")
        yield from textwrap.wrap(example.reason, max(width, 40), initial_indent="    ", subsequent_indent="    ")
    yield from ("", f"An independent checker passed each proof before it was recorded in {done.log}.")
    yield from (f"Problem: {problem}" for problem in done.problems)
    if not done.problems:
        yield f"The log verifies, and replaying its {done.replayed} new decisions gives the same answers."
    yield from ("", "Reports:" if done.problems else "Reports, each verified:")
    longest = max(len(str(path)) for path in done.reports)
    yield from (f"  {path!s:<{longest}}  {what}" for path, what in done.reports.items())
    yield from ("", "To try next:")
    yield _command("ask", done.policy, done.examples[-1].question, "--data", done.data)
    yield _command("verify", next(iter(done.reports)))
    yield _command("log", "list", done.log)


def _command(*arguments: str | Path) -> str:
    """Return an indented command line, quoted for this system's shell."""
    words = ["policy-studio", *map(str, arguments)]
    return "  " + (subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words))


def _offer_window(open_window: WindowOpener, done: Demonstration) -> None:
    """Open the window, or say how to open it later. The demonstration has succeeded either way."""
    if sys.platform not in ("win32", "darwin") and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        print_lines(["", "There is no display, so the window stays shut. On a desktop, open it with:"])
    else:
        try:
            if open_window(done.policy, done.log) == 0:
                return
        except (ImportError, OSError) as error:
            print_lines([f"Qt, which draws the window, cannot be loaded: {error}"], err=True)
        print_lines(["", "The window could not start. Everything above is done. Once that is mended, open it with:"])
    print_lines([_command(done.policy)])
