"""A windowed program on Windows has no standard streams."""

import os
import subprocess
import sys

import pytest

from policy_studio.locations import resource

WINDOWED = "import sys; sys.stdin = sys.stdout = sys.stderr = None; from policy_studio.__main__ import main; main()"
SAMPLE = resource("samples", "sanctions")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["decide", SAMPLE / "sanctions.policy", "--data", SAMPLE / "data"], 0), (["lint", "absent.policy"], 2)],
)
def test_a_command_ends_as_it_does_with_them(tmp_path, arguments, status):
    log = ["--log", tmp_path / "decisions.db"] * (arguments[0] == "decide")
    environment = os.environ | {"POLICY_STUDIO_DEBUG": "1"}
    ended = subprocess.run([sys.executable, "-c", WINDOWED, *arguments, *log], env=environment, check=False)
    assert ended.returncode == status
    assert (tmp_path / "decisions.db").exists() == bool(log)
