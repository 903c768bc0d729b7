"""Telling what a file is, so that it opens on the right page."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final, Literal

from policy_studio.evidence.suffixes import DATA_SUFFIXES

# The value must be digits, since data may have a column of that name too.
_REPORT_FORMAT: Final = re.compile(rb'"format"\s*:\s*"[0-9]+"')
_REPORT_OPENINGS: Final = (b"%PDF-", b"PK\x03\x04")


def kind_of_file(path: Path, *, dropped: bool = False) -> Literal["policy", "log", "report", "data"]:
    """Tell what a file is, by its content where that shows it.

    A text file is a policy when it is opened, and facts when it is dropped.
    """
    suffix = path.suffix.lower()
    if path.is_dir():
        return "data"
    with path.open("rb") as file:
        opening = file.read(4096)
    if opening.startswith(b"SQLite format"):
        return "log"
    if suffix == ".json":
        return "data" if dropped and not _REPORT_FORMAT.search(opening) else "report"
    if suffix in DATA_SUFFIXES and (dropped or suffix != ".txt"):
        return "data"
    if suffix in (".pdf", ".zip") or (opening.startswith(_REPORT_OPENINGS) and suffix not in (".docx", ".policy")):
        return "report"
    return "policy"
