# A folder bundle, which starts several times faster than a one-file build. Build it with packaging/build.py.

from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

root = Path(SPECPATH).parent

datas = [(str(root / "resources"), "policy_studio/_resources")]
# An audit pack carries these as source, with their licences. This also brings in the .lark grammars.
for package in ("policy_studio", "lark", "pypdf"):
    datas += collect_data_files(package, include_py_files=True)
datas += copy_metadata("lark") + copy_metadata("pypdf") + collect_data_files("qtawesome")

# The evaluation lab is for a clone. The bundle's `lab` command only says so.
lab = ["policy_studio.lab", "fontTools", "matplotlib", "numpy", "PIL", "scipy", "sklearn", "threadpoolctl", "torch"]

analysis = Analysis(
    [str(root / "packaging" / "launcher.py")],
    pathex=[str(root)],
    datas=datas,
    # z3 loads its library by path. The wheel also has a copy with a version in its name, which is left out.
    binaries=collect_dynamic_libs("z3"),
    # Commands are imported by name when they are run.
    hiddenimports=collect_submodules("policy_studio", lambda name: name.split(".")[:2] != ["policy_studio", "lab"]) + ["tzdata"],
    excludes=["tkinter", "pytest", "hypothesis", "mypy", "setuptools", "pip", *lab],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="policy-studio", console=True)
COLLECT(program, analysis.binaries, analysis.datas, name="policy-studio")
