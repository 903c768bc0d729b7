import shutil

import pytest

from tests.audit.support import busy_log


@pytest.fixture
def log(tmp_path, tmp_path_factory):
    """A private copy of `busy_log`, which is made once."""
    original = tmp_path_factory.getbasetemp() / "busy.log"
    if not original.exists():
        busy_log(original)
    return shutil.copyfile(original, tmp_path / "copy.log")
