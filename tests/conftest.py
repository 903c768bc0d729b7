import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def pytest_addoption(pluginmanager):
    """Without Qt's system libraries pytest-qt would stop the whole run. The window's tests skip themselves."""
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError:
        pluginmanager.set_blocked("pytest-qt")


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own keys and settings."""
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
