"""What many tests share."""

import contextlib
import io
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from policy_studio.actions.log.read import logged_decisions
from policy_studio.cli.program import run
from policy_studio.runs.decide import decide_run

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the folder ../shared, which is not in the repository"
)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments, open_window=None):
    """Run the command line in this process."""

    def no_window(file, log=None):
        raise AssertionError("the window was not expected to open")

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run(open_window or no_window, [str(argument) for argument in arguments])
    assert "fault of its own" not in err.getvalue(), err.getvalue()
    return Result(status, out.getvalue(), err.getvalue())


def checked_decisions(run):
    """Every outcome's decision, checked as it would be for the log."""
    decided = decide_run(run)
    return [decision for block in decided.blocks() for decision in decided.decisions(block)]


def logged_decision(log, number, checkpoint=None):
    (found,) = logged_decisions(log, [number], checkpoint=checkpoint)
    return found
