import shutil
from pathlib import Path

import pytest

from tests.reports.support import suppliers_log


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    """The suppliers sample, decided once. Tests must not add to it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.mktemp("keys")))
        return suppliers_log(tmp_path_factory.mktemp("suppliers"))


@pytest.fixture
def released_log(tmp_path):
    """A copy of a log whose runs are of format 1."""
    return shutil.copy(Path(__file__).parents[1] / "formats" / "1" / "decisions.db", tmp_path / "released.db")
