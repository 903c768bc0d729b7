"""Write tables as CSV or as an Excel workbook. Users' text stays text: no cell is a formula or a command."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.evidence.files import replacing
from policy_studio.logic.errors import InputError, LimitError

SUFFIXES: Final = (".csv", ".xlsx")

_FORMULA_START: Final = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
# These could command a terminal, end a file early or reorder the text beside them. Tabs and line breaks cannot.
_CONTROL: Final = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_BATCH_ROWS: Final = 2_000
_EXCEL_ROWS: Final = 1_048_576
_EXCEL_CHARACTERS: Final = 32_767
_TITLE_CHARACTERS: Final = 27  # Excel allows 31, and a number may follow.
_EXCEL_DIGITS: Final = 15
_WIDEST_COLUMN: Final = 90
_MEASURED_ROWS: Final = 500

Entry: TypeAlias = str | Decimal


class OutputSheet(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Entry]]


def require_room(path: Path, rows: int) -> None:
    """Raise LimitError if the file is a workbook, and its first sheet cannot hold so many rows below its headings."""
    if path.suffix.lower() != ".csv" and rows >= _EXCEL_ROWS:
        raise LimitError(f"{path} cannot hold {rows:,} rows, since no Excel sheet can. Write a .csv file.")


def write_sheets(path: Path, sheets: Sequence[OutputSheet]) -> None:
    """Write the sheets, or only the first if the file is CSV. The file is replaced whole or not at all."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".csv":
            _write_csv(draft, sheets[0])
        else:
            # Rows wait beside the workbook, so that no copy of the decisions is left among the temporary files.
            with TemporaryDirectory(".draft", ".", draft.parent, ignore_cleanup_errors=True) as waiting:
                _write_workbook(draft, sheets, path, waiting)


def _write_csv(draft: Path, sheet: OutputSheet) -> None:
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    plain = all(all(map(str.isascii, map(str, chain(*batch)))) for batch in _batches(sheet))
    with draft.open("w", encoding="utf-8" if plain else "utf-8-sig", errors="replace", newline="") as file:
        for batch in _batches(sheet):
            rows = zip(*map(_csv_column, zip(*batch, strict=True)), strict=True)
            file.write("\r\n".join(map(",".join, rows)) + "\r\n")


def _batches(sheet: OutputSheet) -> Iterator[list[Sequence[Entry]]]:
    rows = chain([sheet.headings], sheet.rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


def _csv_column(entries: Sequence[Any]) -> list[str]:
    """Return the entries as CSV holds them. Most columns need only quoting, which is quicker seen of all at once."""
    is_text = Decimal not in set(map(type, entries))
    if not (is_text and "".join(entries).isprintable()) or any(map(_FORMULA_START.match, entries)):
        entries = list(map(_csv_cell, entries))
    # This quotes as the `csv` module does, which takes three times as long over sentences.
    return [
        '"' + text.replace('"', '""') + '"' if "," in text or '"' in text or "\n" in text else text for text in entries
    ]


def _csv_cell(entry: Entry) -> str:
    if isinstance(entry, Decimal):
        return format(entry, "f")
    return _without_controls(f"'{entry}" if _FORMULA_START.match(entry) else entry)


def _without_controls(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub("\ufffd", text)


def _write_workbook(draft: Path, sheets: Sequence[OutputSheet], path: Path, waiting: str) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxFileError

    require_room(path, len(sheets[0].rows))
    workbook = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": waiting, "use_zip64": True})
    heading = workbook.add_format({"bold": True, "bg_color": "#E8EDF4", "bottom": 1})
    for sheet in sheets:
        rows, room = iter(sheet.rows), _EXCEL_ROWS - 1
        # What does not fit on a sheet goes on in "Data problems 2", and so on.
        for start in range(0, len(sheet.rows) or 1, room):
            page = workbook.add_worksheet(_free_title(sheet.title, workbook.sheetnames))
            _write_headings(page, sheet, heading)
            for number, row in enumerate(islice(rows, room), 1):
                for column, entry in enumerate(row):
                    _write_cell(page, number, column, entry)
            page.autofilter(0, 0, min(len(sheet.rows) - start, room), len(sheet.headings) - 1)
    try:
        workbook.close()
    except XlsxFileError as error:
        cause = getattr(error.args[0], "strerror", None) or error
        raise InputError(f"{path} cannot be written: {cause}.") from None


def _free_title(wanted: str, taken: Iterable[str]) -> str:
    """Return a title that Excel allows for a sheet and that none has yet, by cutting it short and numbering it."""
    stem, used = re.sub(r"[][:*?/\\']", " ", wanted)[:_TITLE_CHARACTERS].strip(), set(map(str.casefold, taken))
    titles = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(title for title in titles if title.casefold() not in used)


def _write_headings(page: Any, sheet: OutputSheet, style: Any) -> None:
    measured = sheet.rows[:_MEASURED_ROWS]
    for column, text in enumerate(sheet.headings):
        widest = max((len(str(row[column])) for row in measured), default=0)
        page.set_column(column, column, min(max(widest + 2, len(text) + 5), _WIDEST_COLUMN))
        page.write_string(0, column, text, style)
    page.freeze_panes(1, 1)


def _write_cell(page: Any, row: int, column: int, entry: Entry) -> None:
    if isinstance(entry, Decimal):
        if Decimal(f"{float(entry):.{_EXCEL_DIGITS}g}") == entry:
            page.write_number(row, column, float(entry))
            return
        entry = format(entry, "f")  # Excel would round it, so it is written as text.
    text = entry if len(entry) <= _EXCEL_CHARACTERS else entry[: _EXCEL_CHARACTERS - 1] + "…"
    text = _without_controls(text).encode(errors="replace").decode()
    if text.startswith("<r>"):  # XlsxWriter would pass such a string on as markup.
        page.write_rich_string(row, column, "<", "r", text[2:])
    elif text:
        page.write_string(row, column, text)
