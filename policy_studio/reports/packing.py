"""Make an audit pack, with a checker that needs only Python."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Final

import orjson
import pypdf

from policy_studio.locations import resource
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.reports import pack
from policy_studio.reports.attachment import Attachment

_PACKAGE: Final = Path(__file__).resolve().parents[1]
_FOLDERS: Final = ("actions/offline", "checker", "language", "logic")
_MODULES: Final = {
    "": ("__init__",),
    "actions": ("__init__",),
    "reports": (
        *("__init__", "attestation", "batch", "block", "characters"),
        *("document", "pack", "phrases", "printed", "standing", "verdict"),
    ),
}
_ENTRY: Final = _PACKAGE / "cli" / "pack_checker.py"


def audit_pack(json_report: Attachment, pdf_report: bytes, checkpoint: Json) -> bytes:
    return _zipped(
        {
            pack.INSTRUCTIONS: resource("report-pack.txt").read_bytes(),
            pack.PDF_REPORT: pdf_report,
            pack.JSON_REPORT: json_report.content(),
            pack.CHECKPOINT: orjson.dumps(checkpoint, option=orjson.OPT_INDENT_2),
            pack.CHECKER: _checker(),
        }
    )


def _checker() -> bytes:
    """Return a zipapp of source files, which an auditor can read and any recent Python can run."""
    try:
        return _zipped({name: path.read_bytes() for name, path in _sources()} | {"pypdf/LICENSE": _licence()})
    except (OSError, ImportError) as error:
        raise InputError(f"This copy of Policy Studio lacks the sources of the pack's checker ({error}).") from None


def _sources() -> Iterator[tuple[str, Path]]:
    """Yield each file of the pack's checker: its name in the zipapp, and its path here."""
    yield "__main__.py", _ENTRY
    for folder, modules in _MODULES.items():
        for path in (_PACKAGE / folder / f"{module}.py" for module in modules):
            yield path.relative_to(_PACKAGE.parent).as_posix(), path
    trees = [(_PACKAGE.parent, _PACKAGE / folder) for folder in _FOLDERS]
    trees.append((Path(pypdf.__file__).parents[1], Path(pypdf.__file__).parent))
    for base, tree in trees:
        for path in sorted({tree / "__init__.py", *tree.rglob("*.py"), *tree.rglob("*.lark"), *tree.rglob("*.tables")}):
            yield path.relative_to(base).as_posix(), path


def _licence() -> bytes:
    installed = distribution("pypdf")
    text = installed.read_text("licenses/LICENSE") or installed.read_text("LICENSE")
    if text is None:
        raise FileNotFoundError("the licence of pypdf")
    return text.encode()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
