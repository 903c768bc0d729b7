"""Build the desktop bundle and its archive in dist/. Run it with `uv run python packaging/build.py`."""

import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import PyInstaller.__main__
from contents import ROOT, SHIPPED
from icons import write_icon

from policy_studio import __version__

_DIST = ROOT / "dist"
_FOLDER = _DIST / "policy-studio"


def freeze():
    places = ["--distpath", str(_DIST), "--workpath", str(ROOT / "build")]
    spec = str(Path(__file__).with_name("policy-studio.spec"))
    PyInstaller.__main__.run([spec, "--noconfirm", "--clean", "--log-level=WARN", *places])
    for name in ("LICENSE", "THIRD-PARTY.txt"):
        shutil.copyfile(_FOLDER / "_internal" / SHIPPED / name, (_FOLDER / name).with_suffix(".txt"))
    if sys.platform == "linux":
        write_icon(_FOLDER / "policy-studio.png")  # a program there has no icon of its own: this is for a shortcut


def archive():
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    stem = _DIST / f"policy-studio-{__version__}-{system}-{platform.machine().lower()}"
    if system == "windows":
        return shutil.make_archive(str(stem), "zip", _DIST, _FOLDER.name)
    if system == "macos":
        # Python's zipfile would turn the app's links into copies, which breaks its signature.
        subprocess.run(["ditto", "-c", "-k", "--keepParent", _DIST / "Policy Studio.app", f"{stem}.zip"], check=True)
        return f"{stem}.zip"
    with tarfile.open(f"{stem}.tar.gz", "w:gz", compresslevel=6) as packed:
        packed.add(_FOLDER, _FOLDER.name, filter=_ownerless)
    return packed.name


def _ownerless(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    freeze()
    print(archive())
