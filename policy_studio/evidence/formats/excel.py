"""What Excel's two formats share: a number means what its format shows, and cells can be merged."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Final, Literal, NamedTuple

from policy_studio.evidence.grids import MERGED, Budget, Cell, Fault, Figure, Look, Row, is_filled

_LITERAL: Final = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_MARK: Final = re.compile(r"%|[A-Z]{0,2}[$£¥\u20a0-\u20bf]|\b[A-Z]{3}\b")
_LONGEST_CODE: Final = 255
_FIRST_SURE_DAY: Final = 61  # Excel counts a 29 February 1900 that never was
NO_DAY: Final = Fault("It holds a time of day or a duration, without a date.")


class NumberFormat(NamedTuple):
    shows: Literal["number", "date", "time", "duration"] = "number"
    look: Look = Look()


def number_format(code: str) -> NumberFormat:
    code = code[:_LONGEST_CODE]
    literals = "".join("".join(found) for found in _LITERAL.findall(code.split(";")[0]))
    bare = _LITERAL.sub("", code).split(";")[0].lower().replace("general", "")
    if re.search("[hs]", bare):
        return NumberFormat("time" if re.search("[dy]", bare) else "duration")
    if re.search("[dmy]", bare):
        return NumberFormat("date")
    mark = _MARK.search(f"{bare} {literals}")
    return NumberFormat(look=Look(mark[0] if mark else "", "%" in bare, len(bare) if set(bare) == {"0"} else 0))


def shown_figure(number: float, look: Look) -> Cell:
    """The decimal that a spreadsheet shows, which has 15 significant digits."""
    return Figure(f"{number:.15g}", look) if math.isfinite(number) else Fault(f"{number} is not a number.")


def number_cell(number: float, form: NumberFormat, from_1904: bool) -> Cell:
    if form.shows == "number":
        return shown_figure(number, form.look)
    if (form.shows == "duration" and number < _FIRST_SURE_DAY) or number < 1:
        return NO_DAY
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (number < _FIRST_SURE_DAY))
    try:
        # A float holds a time to a few microseconds only, and a spreadsheet keeps milliseconds.
        moment = start + timedelta(milliseconds=round(number * 86_400_000))
    except (OverflowError, ValueError):
        return Fault(f"It is formatted as a date, but {number:.15g} is none.")
    return moment.isoformat().removesuffix("T00:00:00" if form.shows == "date" else "")


def mark_merged(rows: list[Row], ranges: Iterable[tuple[int, int, int, int]], budget: Budget) -> None:
    """A cell under a merged one is not a blank. A range is its first and last row, and first and last column from 0."""
    numbers = [row.number for row in rows]
    for top, bottom, left, right in ranges:
        first, end = bisect_left(numbers, top), bisect_left(numbers, bottom + 1)
        if first == end or numbers[first] != top or not any(map(is_filled, rows[first].cells[left : left + 1])):
            continue
        budget.spend(end - first, right + 1)
        for at in range(first, end):
            cells = [*rows[at].cells, *[""] * (right + 1 - len(rows[at].cells))]
            for column in range(left + (at == first), right + 1):
                cells[column] = MERGED
            rows[at] = rows[at]._replace(cells=cells)
