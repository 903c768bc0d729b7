"""What Excel's two formats share: a number means what its format shows, and cells can be merged."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import repeat
from typing import Final, Literal, NamedTuple

from policy_studio.evidence.grids import MERGED, Budget, Cell, Fault, Figure, Look, Row, is_filled
from policy_studio.evidence.rows import Page, Rows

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


def mark_merged(rows: Rows, ranges: Iterable[tuple[int, int, int, int]], budget: Budget) -> Rows:
    """A cell under a merged one is not a blank. A range is its first and last row, and first and last column from 0."""
    starting = defaultdict(list)
    for top, *rest in ranges:
        starting[top].append(rest)
    reaching: list[list[int]] = []  # the ranges that cover the row in hand, and whose first cell is filled

    def marked(row: Row) -> Row:
        reaching[:] = [merged for merged in reaching if merged[0] >= row.number]
        own = [it for it in starting.get(row.number, ()) if any(map(is_filled, row.cells[it[1] : it[1] + 1]))]
        cells = list(row.cells)
        for first, (_, left, right) in [*zip(repeat(False), reaching), *zip(repeat(True), own)]:
            budget.spend(1, right + 1)
            cells += [""] * (right + 1 - len(cells))
            cells[left + first : right + 1] = [MERGED] * (right + 1 - left - first)
        reaching.extend(own)
        return row._replace(cells=cells)

    def touches(page: Page) -> bool:
        return bool(reaching) or not starting.keys().isdisjoint(page.numbers)

    return rows.changed(touches, lambda page: map(marked, page.rows()))
