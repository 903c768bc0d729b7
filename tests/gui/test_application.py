import sys

import pytest

from policy_studio.gui.application import run
from policy_studio.gui.display import why_no_window

pytestmark = pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="these systems always have a display")


def test_without_a_display_it_says_so(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert run(None) == 2
    assert "there is no display" in capsys.readouterr().err


def test_a_platform_plugin_that_cannot_load_does_not_abort_the_program(monkeypatch, capsys):
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    assert run(None) == 2
    message = capsys.readouterr().err
    assert '"absent"' in message
    assert "system libraries" in message


def test_a_platform_that_works_passes(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert why_no_window() is None
