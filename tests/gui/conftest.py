import shutil

import pytest

try:
    from PySide6 import QtCore, QtWidgets
except ImportError as error:
    if isinstance(error, ModuleNotFoundError):
        raise
    pytest.skip(f"Qt's system libraries are missing: {error}", allow_module_level=True)

from policy_studio.gui.background import Lanes
from policy_studio.gui.main_window import MainWindow
from policy_studio.locations import resource
from tests.gui.user import User


def pytest_itemcollected(item):
    """The offscreen platform warns of each thing that a real desktop would do with a window."""
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support"))


@pytest.fixture(scope="session")
def lanes(qapp):
    """Shared, since starting a process is the slowest thing that these tests do."""
    QtWidgets.QApplication.setAttribute(QtCore.Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    made = Lanes()
    yield made
    made.close()


@pytest.fixture
def user(qtbot, lanes, tmp_path, tmp_path_factory, monkeypatch, private_settings):
    # A shared child keeps the settings folder of the test that started it, and must sign with the same keys.
    (keys := tmp_path_factory.getbasetemp() / "window keys").mkdir(mode=0o700, exist_ok=True)
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "keys").symlink_to(keys, target_is_directory=True)
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "home"))
    window = MainWindow(lanes)
    with qtbot.waitActive(window):
        window.show()
    yield User(qtbot, window)
    for task in window.services.tasks:
        task.drop()
    window.files.recovery.forget()
    window.deleteLater()
    QtCore.QCoreApplication.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)


@pytest.fixture
def expenses(tmp_path):
    return shutil.copytree(resource("samples", "expenses"), tmp_path / "expenses") / "expenses.policy"
