import pytest

from tests.reports.support import suppliers_log


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    """The suppliers sample, decided once. Tests must not add to it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.mktemp("keys")))
        return suppliers_log(tmp_path_factory.mktemp("suppliers"))
