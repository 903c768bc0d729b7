"""Checking where an output is to go, before any work is done.

An output replaces only an earlier output of its own kind, which is known by its content. Any other file is the user's.
"""

from __future__ import annotations

import csv
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, NamedTuple

from policy_studio.audit.schema import SQLITE_HEADER
from policy_studio.evidence.files import read_bytes
from policy_studio.evidence.sources import data_files
from policy_studio.logic.errors import InputError
from policy_studio.reports import pack
from policy_studio.reports.spreadsheet import SUFFIXES

_HEADINGS_BYTES: Final = 1 << 20
_INLINE_TEXT: Final = re.compile(r"<is><t[^>]*>([^<]*)</t>")


class Output(NamedTuple):
    """A kind of file that Policy Studio writes."""

    name: str  # as a message calls it: "a notice"
    suffixes: Sequence[str]  # with none, any ending will do
    recognises: Callable[[Path], bool]  # it may raise an exception for a file of another kind


def check_destination(path: Path, output: Output, inputs: Iterable[Path] = ()) -> None:
    """Raise InputError unless the output can be written at `path` without destroying anything else."""
    if output.suffixes and path.suffix.lower() not in output.suffixes:
        raise InputError(f"{path} should end in {' or '.join(output.suffixes)}.")
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path} cannot be written: it is not a file.")
        if not target.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
        if any(_is_same_file(file, target) for given in inputs for file in data_files(given)):
            raise InputError(f"{path} is one of the inputs, and is never overwritten. Write somewhere else.")
        if target.exists() and target.stat().st_size:
            _require_replaceable(path, output)
        _try_writing(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def _is_same_file(file: Path, target: Path) -> bool:
    """Return True if the two paths lead to one file, even if that is yet to be made."""
    with suppress(OSError):
        return file.samefile(target)
    return Path(os.path.realpath(file)) == target  # One of them is yet to be made, as a new log is.


def _require_replaceable(path: Path, output: Output) -> None:
    with path.open("rb") as existing:
        if existing.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            raise InputError(f"{path} is a log, and is never overwritten. Write somewhere else.")
    with suppress(Exception):  # The file may hold anything, and each library has its own ways to fail on it.
        if output.recognises(path):
            return
    raise InputError(
        f"{path} exists and is not {output.name} as Policy Studio wrote it, so it is never overwritten. "
        "Choose another name, or delete that file first."
    )


def _try_writing(target: Path) -> None:
    """Raise OSError if the target cannot be written.

    Permission bits do not show a full disk, a forbidden name, or a workbook that Excel holds open. Trying does.
    """
    with tempfile.TemporaryFile(dir=target.parent, buffering=0) as draft:
        draft.write(b"\0")
    if target.exists():
        target.open("r+b").close()
    else:
        target.touch(exist_ok=False)
        target.unlink()


def json_object(path: Path) -> dict[str, Any]:
    """Return the object that a JSON file holds, or an empty one if it holds something else."""
    content = json.loads(read_bytes(path))
    return content if isinstance(content, dict) else {}


def pdf_title(path: Path) -> str:
    """Return the title of a PDF that is as Typst made it. One that was since signed or annotated has none."""
    import pypdf  # It is slow to load.

    from policy_studio.reports.printed import PrintedReport

    details = pypdf.PdfReader(path).metadata
    if details and (details.creator or "").startswith("Typst") and not PrintedReport(read_bytes(path)).revised():
        return details.title or ""
    return ""


def _headings(path: Path) -> list[str]:
    """Return the first row of a table. A workbook that Excel has saved has none, since Excel writes no inline text."""
    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return next(csv.reader(file))
    with zipfile.ZipFile(path) as workbook, workbook.open("xl/worksheets/sheet1.xml") as sheet:
        first_row = sheet.read(_HEADINGS_BYTES).partition(b"</row>")[0]
    return _INLINE_TEXT.findall(first_row.decode())


def _is_report(path: Path) -> bool:
    match path.suffix.lower():
        case ".pdf":
            return pdf_title(path).startswith(("Proof report, ", "Batch report, "))
        case ".zip":
            with zipfile.ZipFile(path) as archive:
                return set(archive.namelist()) == {*pack.CHECKED, pack.CHECKER, pack.INSTRUCTIONS}
        case _:
            keys = json_object(path).keys()
            return keys >= {"format", "policy", "receipt"} or keys >= {"format", "policies", "reports"}


def _is_certificate(path: Path) -> bool:
    keys = json_object(path).keys()
    return keys >= {"format", "policy", "question", "steps"} and "receipt" not in keys


def _is_table_of_outcomes(path: Path) -> bool:
    headings = _headings(path)
    outcomes = [heading for heading in headings if f"{heading}: reason" in headings]
    if not outcomes:
        return headings[:3] == ["question", "answer", "reason"] or headings == ["record"]
    # A column that someone has added after the records' names makes the table theirs.
    about_outcomes = tuple(f"{outcome}: " for outcome in outcomes)
    later = headings[headings.index(outcomes[0]) :]
    return all(heading in (*outcomes, "kind") or heading.startswith(about_outcomes) for heading in later)


def _is_review(path: Path) -> bool:
    return _headings(path)[4:] == ["policy's answer", "right", "valid reasons", "comment"]


REPORT: Final = Output("a report", (".pdf", ".json", ".zip"), _is_report)
CERTIFICATE: Final = Output("a certificate", (), _is_certificate)
CHECKPOINT: Final = Output("a checkpoint", (), lambda path: json_object(path).keys() >= {"checkpoint", "log", "root"})
NOTICE: Final = Output("a notice", (".pdf",), lambda path: pdf_title(path) == "Notice of a decision")
OUTCOMES: Final = Output("a table of outcomes", SUFFIXES, _is_table_of_outcomes)
REVIEW: Final = Output("a review", SUFFIXES, _is_review)
