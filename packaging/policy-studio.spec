# A folder bundle, which starts several times faster than a one-file build. Build it with packaging/build.py.

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import contents
from icons import write_icon
from notices import third_party_notices

from policy_studio import __version__

TITLE, NAME = "Policy Studio", "policy-studio"
work = Path(workpath)

datas = contents.shipped_files() + copy_metadata("pypdf") + collect_data_files("qtawesome")
# An audit pack carries parts of these as source. This also brings in the grammars and their parse tables.
for package in ("policy_studio", "pypdf"):
    datas += collect_data_files(package, include_py_files=True)

# Commands and the window's jobs are imported by name when they are run.
ours = collect_submodules("policy_studio", lambda name: name.split(".")[:2] != ["policy_studio", "lab"])

analysis = Analysis(
    [str(Path(SPECPATH, "launcher.py"))],
    pathex=[str(contents.ROOT)],
    datas=datas,
    # z3 loads its library by path. The wheel also has a copy with a version in its name, which is left out.
    binaries=collect_dynamic_libs("z3") + contents.graphics_libraries(),
    hiddenimports=[*ours, "tzdata"],
    excludes=contents.unwanted_modules(),
)
files = contents.trimmed(analysis.binaries + analysis.datas)

notices, unknown = third_party_notices(source for _, source, _ in [*files, *analysis.pure, *analysis.scripts])
for what in unknown:
    print(f"No licence was found for {what}. Add it before you pass the bundle on.", file=sys.stderr)
(work / "THIRD-PARTY.txt").write_text(notices, encoding="utf-8")
files.append((f"{contents.SHIPPED}/THIRD-PARTY.txt", str(work / "THIRD-PARTY.txt"), "DATA"))

modules = PYZ(analysis.pure)


def program(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, upx=False, **options)


def windows_program(name, console):
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")[:3]), 0)
    texts = {
        "ProductName": TITLE,
        "FileDescription": TITLE,
        "ProductVersion": __version__,
        "FileVersion": __version__,
        "OriginalFilename": f"{name}.exe",
    }
    english = info.StringTable("040904B0", [info.StringStruct(*text) for text in texts.items()])
    parts = [info.StringFileInfo([english]), info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])]
    version = info.VSVersionInfo(info.FixedFileInfo(filevers=numbers, prodvers=numbers), parts)
    return program(name, console=console, version=version, icon=write_icon(work / "icon.ico"))


if sys.platform == "win32":
    programs = [windows_program(TITLE, console=False), windows_program(NAME, console=True)]
else:
    programs = [program(NAME, console=sys.platform != "darwin")]
folder = COLLECT(*programs, files, name=NAME, upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=write_icon(work / "icon.icns"),
        version=__version__,
        bundle_identifier=NAME,
        info_plist={"CFBundleVersion": __version__, "NSHighResolutionCapable": True},
    )
