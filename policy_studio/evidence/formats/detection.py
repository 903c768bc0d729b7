"""Which format a file is in. Its first bytes say more than its name: exports call CSV files .xls."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from policy_studio.evidence.formats.delimited import delimited_grid
from policy_studio.evidence.formats.json_tables import json_grids
from policy_studio.evidence.grids import Grid
from policy_studio.evidence.suffixes import JSON_SUFFIXES
from policy_studio.logic.errors import InputError

_ZIP: Final = b"PK\x03\x04"
_COMPOUND: Final = b"\xd0\xcf\x11\xe0"
_MARKUP: Final = re.compile(r"\s*<(\?xml|!doctype|html|table|meta|head|body)", re.IGNORECASE)
_JSON: Final = re.compile(r'\s*(\{\s*"|\[\s*[\[{\]])')
_SAVE_AGAIN: Final = "Save it from a spreadsheet program as .xlsx or CSV."


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND))


def workbook_grids(content: bytes, name: str) -> list[Grid]:
    if content.startswith(_COMPOUND) and "EncryptedPackage".encode("utf-16-le") in content:
        raise InputError(f"{name} is protected by a password. Save a copy without one.")
    try:
        return _workbook_grids(content, name)
    except (InputError, ImportError):
        raise
    except Exception as error:  # damage shows as nearly any exception, in zipfile, the XML parser and xlrd alike
        cause = f" ({str(error)[:100]})" if type(error) is ValueError or "encrypted" in str(error) else ""
        raise InputError(f"{name} is damaged, or is no workbook that can be read{cause}. {_SAVE_AGAIN}") from None


def _workbook_grids(content: bytes, name: str) -> list[Grid]:
    # Imported late, since most runs read no workbook.
    if content.startswith(_COMPOUND):
        from policy_studio.evidence.formats.xls import xls_grids

        return xls_grids(content, name)
    from policy_studio.evidence.formats import ods, xlsx, zipped

    with zipped.open_zip(content, name) as archive:
        return (ods.ods_grids if "content.xml" in archive.namelist() else xlsx.xlsx_grids)(archive, name)


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def text_grids(text: str, name: str, is_heading: Callable[[str], bool]) -> list[Grid]:
    if not text.strip():
        raise InputError(f"{name} is empty. A table without records still needs its row of headings.")
    if _MARKUP.match(text) or text.startswith(("%PDF", "SQLite format", "{\\rtf")):
        raise InputError(f"{name} is a web page or a document, not a table. {_SAVE_AGAIN}")
    if name.lower().endswith(JSON_SUFFIXES) or is_json(text):
        return json_grids(text, name)
    return [delimited_grid(text, name, is_heading)]
