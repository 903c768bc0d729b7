import contextlib
import io
import json
import sys

import pytest

from policy_studio.__main__ import main
from tests.support import Result


@pytest.fixture
def program(monkeypatch, tmp_path):
    """The whole program, as `__main__` joins it, run in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["policy-studio", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main()
        assert "fault of its own" not in err.getvalue(), err.getvalue()
        return Result(ended.value.code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def theories(tmp_path):
    """Writes a file of theories, each given as its text and then pairs of question and answer."""

    def written(name, *rows, world="open"):
        lines = (
            {"theory": text, "world": world, "questions": [{"text": q, "answer": a} for q, a in questions]}
            for text, *questions in rows
        )
        (path := tmp_path / name).write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
        return path

    return written
