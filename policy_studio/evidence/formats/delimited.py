"""Reading CSV, TSV and their kin into a grid."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Final

from policy_studio.evidence import limits
from policy_studio.evidence.formats.lines import LineBuffer
from policy_studio.evidence.grids import Budget, Grid, Row
from policy_studio.evidence.rows import BLOCK_ROWS, RowBlock, RowPacker, Rows
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    import _csv

_SEPARATORS: Final = ",;\t|"
_SAMPLE_CHARACTERS: Final = 20_000
_MOST_REREAD_LINES: Final = 100_000
_LINE_END: Final = re.compile(r"\r\n?|\n")
_DECLARED: Final = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*+\s*', re.IGNORECASE)


@dataclass(slots=True)
class _Position:
    """How far the reading of a text has come."""

    line: int = 0  # the next to read
    row: int = 0  # the last that was read, numbered as a spreadsheet would show it
    reread: int = 0  # how many lines were read in vain


def delimited_grid(text: Iterator[str], name: str, is_heading: Callable[[str], bool], scratch: SpillStore) -> Grid:
    """Return the grid of a text, split at the separator that it declares or that fits best.

    The text comes in pieces of any size.
    """
    lines = LineBuffer(text, name)
    if declared := _DECLARED.fullmatch(next(lines.onward(0), "")):
        separator, place = declared[1], _Position(1, 1)
    else:
        filled = islice(filter(str.strip, lines.onward(0)), 2 * limits.TITLE_ROWS)
        start = LineBuffer.of([line[:_SAMPLE_CHARACTERS] for line in filled])
        separator, place = max(_SEPARATORS, key=lambda candidate: _fit(start, candidate, is_heading)), _Position()
    try:
        rows = Rows(scratch, _blocks(lines, separator, place, Budget(name), scratch))
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Export the table again.") from None
    return Grid(name, "", rows, counted=True, point_likely=separator == ",")


def _blocks(
    lines: LineBuffer, separator: str, place: _Position, budget: Budget, scratch: SpillStore
) -> Iterator[RowBlock]:
    """Yield the rows in blocks.

    Where each line is one filled row, a block is read at once, and otherwise row by row.
    """
    while chunk := lines.move_to(place.line, BLOCK_ROWS):
        try:
            cells = list(_reader(iter(chunk), separator))
        except csv.Error:
            cells = []
        if len(cells) == len(chunk) and _all_filled(cells):
            budget.spend(0, max(map(len, cells)))
            budget.spend(len(cells), 0)
            budget.spend_cells(sum(map(len, cells)))
            yield RowBlock(scratch, range(place.row + 1, place.row + len(cells) + 1), cells)
            place.line, place.row = place.line + len(cells), place.row + len(cells)
            continue
        packer = RowPacker(scratch)
        for row in _rows(lines, separator, place, place.line + len(chunk)):
            budget.spend(1, len(row.cells))
            packer.add(row)
        yield from packer.blocks()


def _all_filled(rows: list[list[str]]) -> bool:
    by_first_cells = all(rows) and all(map(str.strip, map(itemgetter(0), rows)))
    return by_first_cells or all(map(str.strip, map("".join, rows)))


def _fit(lines: LineBuffer, separator: str, is_heading: Callable[[str], bool]) -> tuple[int, int]:
    """Return how well a separator fits, as a key for sorting.

    The right separator uncovers the headings, and cuts many rows into as many cells.
    """
    rows = list(islice(_rows(lines, separator, _Position(), lines.count), limits.TITLE_ROWS + 1))
    headings = max((sum(is_heading(str(cell)) for cell in row.cells[: limits.COLUMNS]) for row in rows), default=0)
    widths = Counter(len(row.cells) for row in rows)
    alone = bool(headings) and len(rows[0].cells) == 1
    return headings, max((count for width, count in widths.items() if width > 1 and not alone), default=0)


def _rows(lines: LineBuffer, separator: str, place: _Position, stop: int) -> Iterator[Row]:
    """Yield the rows that start before the line `stop`. After a broken line, reading starts afresh on the next."""
    while place.line < stop:
        reader, first = _reader(lines.onward(place.line), separator), place.line
        try:
            while place.line < stop:
                cells, start, end = next(reader), place.line, first + reader.line_num
                place.row, place.line = place.row + 1, end
                if end - start > 1 and _swallows_rows(lines.between(start, end), separator, cells):
                    yield Row(place.row, (), f"a quotation mark joins it to the next {end - start - 1:,} line(s)")
                    place.row += end - start - 1
                elif "".join(cells).strip():
                    yield Row(place.row, cells)
        except csv.Error:
            place.row += 1
            yield _mended(place.row, next(lines.onward(place.line)), separator)
            place.line += 1
            place.reread += first + reader.line_num - place.line
            if place.reread > lines.count + _MOST_REREAD_LINES:
                cause = "its quotation marks, and those of many rows, do not pair up"
                raise csv.Error(f"row {place.row}: {cause}") from None


def _reader(lines: Iterator[str], separator: str) -> _csv.Reader:
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != " ")


def _swallows_rows(lines: Sequence[str], separator: str, cells: Sequence[str]) -> bool:
    """Return True if two stray quotation marks have made one cell of several rows.

    An address may have as many commas.
    """
    width = len(cells)
    if width < 2 or not all(line.count(separator) >= width - 1 for line in lines if line.strip()):
        return False
    padded = f"{separator} " in lines[0].partition('"')[0] + "\n" + lines[-1].rpartition('"')[2]
    return not all(_is_prose(cells, at, separator, padded) for at, cell in enumerate(cells) if _LINE_END.search(cell))


def _is_prose(cells: Sequence[str], column: int, separator: str, padded: bool) -> bool:
    """Return True if a cell of several lines is unlike the parts of rows.

    `padded` rows have a space after a separator.
    """
    first, *rest = _LINE_END.split(cells[column])
    if cells[column].count(separator) < len(cells) - 1:
        return True  # The end of one row and the start of the next would have more.
    unspaced = re.search(rf"{re.escape(separator)}\S", cells[column])
    if not padded and not unspaced and f"{separator} " in cells[column]:
        return True  # A space follows each of its separators, as in a sentence.
    # As rows, the lines would put these pieces under the row's own numbers and codes.
    pieces = list(enumerate(first.split(separator), column))
    for line in rest:
        pieces += enumerate(line.split(separator))
    compared = [
        (_sort(cells[at]), _sort(piece))
        for at, piece in pieces
        if at != column and at < len(cells) and piece.strip() and _sort(cells[at]) != "words"
    ]
    return bool(compared) and all(own != other for own, other in compared)


def _sort(text: str) -> str:
    """Return "words", "number" for a text such as 4.50, or "code" for one such as V1."""
    if not any(map(str.isdigit, text)):
        return "words"
    if not any(map(str.isalpha, text)):
        return "number"
    return "words" if " " in text.strip() else "code"


def _mended(number: int, line: str, separator: str) -> Row:
    """Return the row of a line that the CSV reader refused.

    Spaces after a closing quotation mark do no harm. Anything else leaves the cells in doubt.
    """
    try:
        unpadded = re.sub(f'" +(?={re.escape(separator)}|[\r\n]|$)', '"', line)
        return Row(number, next(_reader(iter([unpadded]), separator)))
    except csv.Error:
        cause = "a cell is too long" if len(line) > csv.field_size_limit() else "its quotation marks do not pair up"
        return Row(number, line.split(separator, 1)[:1], cause)
