import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own keys and settings."""
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
