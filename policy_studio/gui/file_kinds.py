"""Telling what a file is, so that it opens on the right page."""

from __future__ import annotations

from pathlib import Path
from typing import Final, Literal

DATA_SUFFIXES: Final = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".txt", ".facts")
_REPORT_OPENINGS: Final = (b"%PDF-", b"PK\x03\x04")


def kind_of_file(path: Path, *, dropped: bool = False) -> Literal["policy", "log", "report", "data"]:
    """By its content where that tells. A text file is a policy when it is opened, and facts when it is dropped."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return "data"
    with path.open("rb") as file:
        opening = file.read(4096)
    if opening.startswith(b"SQLite format"):
        return "log"
    if suffix == ".json":
        return "data" if dropped and b'"format"' not in opening else "report"
    if suffix in DATA_SUFFIXES and (dropped or suffix != ".txt"):
        return "data"
    if suffix in (".pdf", ".zip") or (opening.startswith(_REPORT_OPENINGS) and suffix not in (".docx", ".policy")):
        return "report"
    return "policy"
