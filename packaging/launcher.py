"""The bundle's entry point. PyInstaller needs a script outside the package."""

import os
import sys

from policy_studio.__main__ import main

if sys.platform == "linux":
    # A PDF viewer that the window starts must not load the bundle's libraries or Qt plugins in place of its own.
    for variable in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(variable, None)
    if "LD_LIBRARY_PATH_ORIG" in os.environ:
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    # Our own child processes then have to set their path again.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

main()
