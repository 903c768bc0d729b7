"""What goes into the bundle, and what is kept out. An entry is PyInstaller's: destination, source and kind."""

import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PyInstaller.depend.bindepend import get_imports, resolve_library_path

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = "policy_studio/_shipped"

# Readline is under the GPL. The rest are required by something, but never run.
_UNUSED_MODULES = ("readline", "tkinter", "pip", "qtpy", "PySide6.QtNetwork", "PySide6.QtDBus", "policy_studio.lab")
# Without a plugin for Wayland, Qt takes XWayland there, and so never needs a graphics driver.
_QT_PLUGINS = {
    *("qxcb", "qwindows", "qcocoa", "qoffscreen", "qsvg", "qsvgicon", "qxdgdesktopportal"),
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
}
# Qt links to these, though it never draws with them here. PyInstaller leaves them to the system, which may lack them.
_GRAPHICS_LIBRARIES = ("libEGL.so.1", "libGL.so.1", "libGLX.so.0", "libGLdispatch.so.0")
_ON_EVERY_DESKTOP = (
    "ld-linux",
    "libc.so",
    "libm.so",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libutil.so",
    "libxcb.so",
)


def shipped_files():
    """The same files as in the wheel, as PyInstaller's `datas`."""
    manual = [file for file in (ROOT / "docs").rglob("*") if file.suffix in (".md", ".png", ".svg")]
    top = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE")]
    files = [*top, *manual, *filter(Path.is_file, (ROOT / "resources").rglob("*"))]
    return [(str(file), str(SHIPPED / file.parent.relative_to(ROOT))) for file in files]


def unwanted_modules():
    """Libraries import whatever they find, so all that is installed but not required is named."""
    required, waiting = set(), ["policy-studio"]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in required:
            required.add(name)
            needs = map(Requirement, requires(name) or ())
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    owners = packages_distributions()
    others = [module for module in owners if required.isdisjoint(map(canonicalize_name, owners[module]))]
    return [*_UNUSED_MODULES, *(name for name in others if name.isidentifier() and name not in sys.stdlib_module_names)]


def graphics_libraries():
    found = map(resolve_library_path, _GRAPHICS_LIBRARIES if sys.platform == "linux" else ())
    return [(library, ".") for library in found if library]


def trimmed(entries):
    """Without the parts of Qt and QtAwesome that the window does not use, and the libraries that only they need."""
    kept = [entry for entry in entries if _is_used(Path(entry[0]))]
    return _linked_to(kept) if sys.platform == "linux" else kept


def _is_used(file):
    if file.parts[0] == "qtawesome":
        return file.name.startswith("materialdesignicons6")
    if file.parts[0] == "PySide6" and "plugins" in file.parts:
        return file.stem.removeprefix("lib") in _QT_PLUGINS
    if file.parts[0] == "PySide6":
        return "translations" not in file.parts and file.name != "opengl32sw.dll"
    # An editable install records the path of the checkout.
    return file.name != "direct_url.json" and file.parts[:2] != ("policy_studio", "lab")


def _linked_to(entries):
    """It stops the build if this machine lacks a library, since the bundle would then lack it too."""
    binaries = {Path(name).name: (name, source) for name, source, kind in entries if kind in ("BINARY", "EXTENSION")}
    libraries = {name for name, (place, _) in binaries.items() if place == name or "Qt/lib/" in place}
    loaded = {name for name in libraries if name.startswith("libpython") or not name.startswith("lib")}
    needed, waiting = set(), list(binaries.keys() - libraries | loaded)
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            if name in binaries:
                waiting += [Path(linked).name for linked, _ in get_imports(binaries[name][1])]
    if missing := sorted(name for name in needed - binaries.keys() if not name.startswith(_ON_EVERY_DESKTOP)):
        raise SystemExit(
            f"The bundle needs {', '.join(missing)}. Install them, and build again: see docs/internals/packaging.md."
        )
    return [entry for entry in entries if Path(entry[0]).name not in libraries - needed]
