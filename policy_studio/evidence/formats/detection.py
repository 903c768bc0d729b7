"""Which format a file is in. Its first bytes say more than its name: exports call CSV files .xls."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from policy_studio.evidence.content import Content
from policy_studio.evidence.formats.delimited import delimited_grid
from policy_studio.evidence.formats.encodings import DecodedFile
from policy_studio.evidence.grids import Grid
from policy_studio.evidence.suffixes import JSON_SUFFIXES
from policy_studio.logic.errors import InputError

START_CHARACTERS: Final = 20_000  # as much of a text as shows what it is
_ZIP: Final = b"PK\x03\x04"
_COMPOUND: Final = b"\xd0\xcf\x11\xe0"
_MARKUP: Final = re.compile(r"\s*<(\?xml|!doctype|html|table|meta|head|body)", re.IGNORECASE)
_JSON: Final = re.compile(r'\s*(\{\s*"|\[\s*[\[{\]])')
_SAVE_AGAIN: Final = "Save it from a spreadsheet program as .xlsx or CSV."


def is_workbook(content: Content) -> bool:
    return content.read(len(_ZIP)) in (_ZIP, _COMPOUND)


def workbook_grids(content: Content, name: str) -> list[Grid]:
    """Return a grid for each sheet of a workbook. Raise InputError if it is damaged or protected."""
    try:
        return _workbook_grids(content, name)
    except (InputError, ImportError):
        raise
    except Exception as error:  # damage shows as nearly any exception, in zipfile, the XML parser and xlrd alike
        cause = f" ({str(error)[:100]})" if type(error) is ValueError or "encrypted" in str(error) else ""
        raise InputError(f"{name} is damaged, or is no workbook that can be read{cause}. {_SAVE_AGAIN}") from None


def _workbook_grids(content: Content, name: str) -> list[Grid]:
    # Imported late, since most runs read no workbook.
    if content.read(len(_COMPOUND)) == _COMPOUND:
        from policy_studio.evidence.formats.xls import xls_grids

        if "EncryptedPackage".encode("utf-16-le") in (whole := content.read()):
            raise InputError(f"{name} is protected by a password. Save a copy without one.")
        return xls_grids(whole, name, content.scratch)
    from policy_studio.evidence.formats import ods, xlsx, zipped

    with content.open() as file, zipped.open_zip(file, content.size, name) as archive:
        read = ods.ods_grids if "content.xml" in archive.namelist() else xlsx.xlsx_grids
        return read(archive, name, content.scratch)


def is_json(start: str) -> bool:
    return bool(_JSON.match(start))


def text_grids(text: DecodedFile, name: str, is_heading: Callable[[str], bool]) -> list[Grid]:
    """Return the grids of a JSON or delimited text. `is_heading` tells the headings that the policy knows."""
    if all(map(str.isspace, text.pieces())):
        raise InputError(f"{name} is empty. A table without records still needs its row of headings.")
    start = text.start(START_CHARACTERS)
    if _MARKUP.match(start) or start.startswith(("%PDF", "SQLite format", "{\\rtf")):
        raise InputError(f"{name} is a web page or a document, not a table. {_SAVE_AGAIN}")
    if name.lower().endswith(JSON_SUFFIXES) or is_json(start):
        from policy_studio.evidence.formats.json_tables import json_grids

        return json_grids(text.pieces, name, is_heading, text.content.scratch)
    return [delimited_grid(text.pieces(), name, is_heading, text.content.scratch)]
