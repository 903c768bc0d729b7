"""CSV, TSV and their kin."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Final

from policy_studio.evidence import limits
from policy_studio.evidence.grids import Budget, Grid, Row
from policy_studio.evidence.rows import PAGE_ROWS, Page, Rows, pages_of
from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    import _csv

_SEPARATORS: Final = ",;\t|"
_SAMPLE_CHARACTERS: Final = 20_000
_MOST_REREAD_LINES: Final = 100_000
_DECLARED: Final = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*+\s*', re.IGNORECASE)


@dataclass(slots=True)
class _Place:
    line: int = 0  # the next to read
    row: int = 0  # the last that was read, numbered as a spreadsheet would show it
    reread: int = 0  # how many lines were read in vain


def delimited_grid(text: str, name: str, is_heading: Callable[[str], bool]) -> Grid:
    Budget(name).spend(max(text.count("\n"), text.count("\r")), 1)
    Budget(name).spend_cells(max(map(text.count, _SEPARATORS)))
    lines = _lines(text.rstrip("\x1a"))
    if declared := _DECLARED.fullmatch(lines[0] if lines else ""):
        separator, lines[0] = declared[1], "\n"
    else:
        start = [line[:_SAMPLE_CHARACTERS] for line in islice(filter(str.strip, lines), 2 * limits.TITLE_ROWS)]
        separator = max(_SEPARATORS, key=lambda candidate: _fit(start, candidate, is_heading))
    try:
        rows = Rows(_pages(lines, separator, Budget(name)))
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Export the table again.") from None
    return Grid(name, "", rows, counted=True, point_likely=separator == ",")


def _lines(text: str) -> list[str]:
    """str.splitlines also breaks at characters that may stand in a cell, and StringIO takes four bytes for each."""
    stored = io.BytesIO(text.encode(errors="surrogatepass"))
    return io.TextIOWrapper(stored, "utf-8", "surrogatepass", newline="").readlines()


def _pages(lines: Sequence[str], separator: str, budget: Budget) -> Iterator[Page]:
    """A stretch in which each line is one filled row is read at once. Others are read row by row."""
    place = _Place()
    while place.line < len(lines):
        stretch = lines[place.line : place.line + PAGE_ROWS]
        try:
            cells = list(_reader(iter(stretch), separator))
        except csv.Error:
            cells = []
        if len(cells) == len(stretch) and all(map(str.strip, map("".join, cells))):
            budget.spend(0, max(map(len, cells)))
            budget.spend(len(cells), 0)
            budget.spend_cells(sum(map(len, cells)))
            yield Page(range(place.row + 1, place.row + len(cells) + 1), cells)
            place.line, place.row = place.line + len(cells), place.row + len(cells)
            continue
        rows = []
        for row in _rows(lines, separator, place, place.line + len(stretch)):
            budget.spend(1, len(row.cells))
            rows.append(row)
        yield from pages_of(rows)


def _fit(lines: Sequence[str], separator: str, is_heading: Callable[[str], bool]) -> tuple[int, int]:
    """The right separator uncovers the headings, and cuts many rows into as many cells."""
    rows = list(islice(_rows(lines, separator, _Place(), len(lines)), limits.TITLE_ROWS + 1))
    headings = max((sum(is_heading(str(cell)) for cell in row.cells[: limits.COLUMNS]) for row in rows), default=0)
    widths = Counter(len(row.cells) for row in rows)
    alone = bool(headings) and len(rows[0].cells) == 1
    return headings, max((count for width, count in widths.items() if width > 1 and not alone), default=0)


def _rows(lines: Sequence[str], separator: str, place: _Place, stop: int) -> Iterator[Row]:
    """Those that start before the line `stop`. After a broken line, reading starts afresh on the next."""
    while place.line < stop:
        reader, first = _reader(map(lines.__getitem__, range(place.line, len(lines))), separator), place.line
        try:
            while place.line < stop:
                cells, start, end = next(reader), place.line, first + reader.line_num
                place.row, place.line = place.row + 1, end
                if end - start > 1 and _swallows_rows(lines[start:end], separator, len(cells)):
                    yield Row(place.row, (), f"a quotation mark joins it to the next {end - start - 1:,} line(s)")
                    place.row += end - start - 1
                elif "".join(cells).strip():
                    yield Row(place.row, cells)
        except csv.Error:
            place.row += 1
            yield _mended(place.row, lines[place.line], separator)
            place.line += 1
            place.reread += first + reader.line_num - place.line
            if place.reread > len(lines) + _MOST_REREAD_LINES:
                cause = "its quotation marks, and those of many rows, do not pair up"
                raise csv.Error(f"row {place.row}: {cause}") from None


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
