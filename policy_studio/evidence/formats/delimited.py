"""CSV, TSV and their kin."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Final

from policy_studio.evidence import limits
from policy_studio.evidence.grids import Budget, Grid, Row
from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    import _csv

_SEPARATORS: Final = ",;\t|"
_SAMPLE_CHARACTERS: Final = 20_000
_MOST_REREAD_LINES: Final = 100_000
_DECLARED: Final = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*+\s*', re.IGNORECASE)


def delimited_grid(text: str, name: str, is_heading: Callable[[str], bool]) -> Grid:
    Budget(name).spend(max(text.count("\n"), text.count("\r")), 1)
    Budget(name).spend_cells(max(map(text.count, _SEPARATORS)))
    lines = io.StringIO(text.rstrip("\x1a"), newline="").readlines()
    if declared := _DECLARED.fullmatch(lines[0] if lines else ""):
        separator, lines[0] = declared[1], "\n"
    else:
        start = [line[:_SAMPLE_CHARACTERS] for line in islice(filter(str.strip, lines), 2 * limits.TITLE_ROWS)]
        separator = max(_SEPARATORS, key=lambda candidate: _fit(start, candidate, is_heading))
    budget, rows = Budget(name), []
    try:
        for row in _rows(lines, separator):
            budget.spend(1, len(row.cells))
            rows.append(row)
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Export the table again.") from None
    return Grid(name, "", rows, counted=True, point_likely=separator == ",")


def _fit(lines: Sequence[str], separator: str, is_heading: Callable[[str], bool]) -> tuple[int, int]:
    """The right separator uncovers the headings, and cuts many rows into as many cells."""
    rows = list(islice(_rows(lines, separator), limits.TITLE_ROWS + 1))
    headings = max((sum(is_heading(str(cell)) for cell in row.cells[: limits.COLUMNS]) for row in rows), default=0)
    widths = Counter(len(row.cells) for row in rows)
    alone = bool(headings) and len(rows[0].cells) == 1
    return headings, max((count for width, count in widths.items() if width > 1 and not alone), default=0)


def _rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """Numbered as a spreadsheet would show them. After a broken line, reading starts afresh on the next."""
    number = start = reread = 0
    while start < len(lines):
        reader, first = _reader(map(lines.__getitem__, range(start, len(lines))), separator), start
        try:
            for cells in reader:
                number, end = number + 1, first + reader.line_num
                if end - start > 1 and _swallows_rows(lines[start:end], separator, len(cells)):
                    yield Row(number, (), f"a quotation mark joins it to the next {end - start - 1:,} line(s)")
                    number += end - start - 1
                elif "".join(cells).strip():
                    yield Row(number, cells)
                start = end
        except csv.Error:
            number += 1
            yield _mended(number, lines[start], separator)
            start += 1
            reread += first + reader.line_num - start
            if reread > len(lines) + _MOST_REREAD_LINES:
                raise csv.Error(f"row {number}: its quotation marks, and those of many rows, do not pair up") from None


def _reader(lines: Iterator[str], separator: str) -> _csv.Reader:
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != " ")


def _swallows_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Two stray quotation marks make one cell of all that lies between them."""
    return width > 1 and all(line.count(separator) >= width - 1 for line in lines if line.strip())


def _mended(number: int, line: str, separator: str) -> Row:
    """Spaces after a closing quotation mark do no harm. Anything else leaves the cells in doubt."""
    try:
        unpadded = re.sub(f'" +(?={re.escape(separator)}|[\r\n]|$)', '"', line)
        return Row(number, next(_reader(iter([unpadded]), separator)))
    except csv.Error:
        cause = "a cell is too long" if len(line) > csv.field_size_limit() else "its quotation marks do not pair up"
        return Row(number, line.split(separator, 1)[:1], cause)
