"""Build the desktop bundle in dist/policy-studio. Run it with `uv run python packaging/build.py`."""

from pathlib import Path

import PyInstaller.__main__

if __name__ == "__main__":
    root = Path(__file__).resolve().parent.parent
    places = ["--distpath", str(root / "dist"), "--workpath", str(root / "build")]
    PyInstaller.__main__.run([str(root / "packaging" / "policy-studio.spec"), "--noconfirm", "--log-level=WARN", *places])
