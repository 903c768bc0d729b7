"""The arithmetic by which a total is told from a record.

Floating point is enough here, since no value of a record comes from it.
"""

from __future__ import annotations

import math
import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Final, NamedTuple, TypeAlias

from policy_studio.evidence.grids import Cell, Figure
from policy_studio.evidence.names import narrow

Amounts: TypeAlias = Sequence[float]

_MOST_LEVELS: Final = 8  # of subtotals within subtotals
_SMALL: Final = 20
_PLAIN: Final = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_DIGITS: Final = re.compile(r"([.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)([eE][-+]?[0-9]+)?")
_SHOWS_COMMA: Final = re.compile(r",(?:[0-9]{1,2}|[0-9]{4,})(?![0-9,.])|\.[0-9]{3}[.,]|(?<![0-9])0,")
_SHOWS_POINT: Final = re.compile(r"\.(?:[0-9]{1,2}|[0-9]{4,})(?![0-9,.])|,[0-9]{3}[.,]|(?<![0-9])0\.")


class SummedRows(NamedTuple):
    """The rows whose sum a row is."""

    start: int
    addends: int  # those that are not zero
    columns: int  # how many of the row's numbers are such sums
    by_chance: bool  # records often add up like this, as 100, 200 and 300 do


def amounts_of(cells: Sequence[Cell], point_likely: bool) -> Amounts:
    """Return a column's numbers, with 0 for any cell that has none."""
    distinct = set(cells)
    texts = narrow("\n".join([cell for cell in distinct if isinstance(cell, str)]))
    mark = "." if _SHOWS_POINT.search(texts) else "," if _SHOWS_COMMA.search(texts) else "." * point_likely
    values = {cell: _amount(cell, mark) for cell in distinct}
    return array("d", map(values.__getitem__, cells))


def _amount(cell: Cell, decimal_mark: str) -> float:
    if isinstance(cell, Figure):
        value = float(cell.text)
    elif isinstance(cell, str) and decimal_mark == "." and _PLAIN.fullmatch(cell):
        value = float(cell)
    elif isinstance(cell, str) and (found := _DIGITS.search(text := narrow(cell))):
        whole, _, part = found[1].partition(decimal_mark) if decimal_mark else (found[1], "", "")
        value = float(f"0{_only_digits(whole)}.{_only_digits(part)}{found[2] or ''}")
        beside = text[: found.start()] + text[found.end() :]
        value *= -1 if any(sign in beside for sign in "-−(") else 1
    else:
        value = 0.0
    return value if math.isfinite(value) else 0.0


def _only_digits(text: str) -> str:
    return text if text.isdigit() else "".join(filter(str.isdigit, text))


def _slack(total: float, addends: int) -> float:
    """A file that shows rounded numbers may be half a cent out for each of them."""
    return max(1e-9 * abs(total), min(0.005 * (addends + 1), 0.001 * abs(total)), 1e-9)


def _by_chance(total: float, last_addend: float, addends: int) -> bool:
    if addends != 2:
        return addends < 2
    in_steps = any(math.isclose(total, times * last_addend) for times in (1.5, 2, 3))
    return in_steps or (total.is_integer() and abs(total) < _SMALL)


class _Column:
    """Sums over a column's rows, without those that have been set aside."""

    def __init__(self, amounts: Amounts) -> None:
        self.amounts = amounts
        self.sums = array("d", accumulate(amounts, initial=0.0))
        self._counts = array("q", accumulate(map(bool, amounts), initial=0))
        self._aside: list[int] = []
        self._sums_aside, self._counts_aside = [0.0], [0]

    def set_aside(self, place: int) -> None:
        self._aside.append(place)
        self._sums_aside.append(self._sums_aside[-1] + self.amounts[place])
        self._counts_aside.append(self._counts_aside[-1] + bool(self.amounts[place]))

    def since(self, start: int, place: int) -> tuple[float, int]:
        """Return the sum of the rows from `start` up to the one in hand, and how many of them are not zero."""
        first = bisect_left(self._aside, start)
        return (
            self.sums[place] - self.sums[start] - (self._sums_aside[-1] - self._sums_aside[first]),
            self._counts[place] - self._counts[start] - (self._counts_aside[-1] - self._counts_aside[first]),
        )

    def adds_up(self, start: int, place: int) -> bool:
        total, addends = self.since(start, place)
        return abs(total - self.amounts[place]) <= _slack(self.amounts[place], addends)


class Ledger:
    """It goes through a table's rows in order, and finds the earlier rows of which a row is the sum."""

    def __init__(self, columns: Mapping[int, Amounts], declared: Collection[int]) -> None:
        """The `declared` columns are fields of the policy. The others may hold row numbers, so they count last."""
        self._columns = {at: _Column(amounts) for at, amounts in columns.items()}
        self._declared = declared
        self._starts = [0]  # for each level of totals, the row after its last one

    def _filled(self, place: int) -> list[_Column]:
        filled = {at: column for at, column in self._columns.items() if column.amounts[place]}
        return [column for at, column in filled.items() if at in self._declared] or list(filled.values())

    def summed_rows(self, place: int, is_group: Callable[[int], bool]) -> SummedRows | None:
        """A run starts at the top, after an earlier total, or at a row that `is_group` accepts."""
        columns = self._filled(place) or list(self._columns.values())
        for start in self._starts:
            if run := self._run(columns, start, place):
                return run
        for column in columns[:1]:
            wanted = column.sums[place] - column.amounts[place] - _slack(column.amounts[place], 1)
            start = bisect_left(column.sums, wanted, self._starts[0], place)
            if (run := self._run(columns, start, place)) and run.addends and is_group(start):
                return run
        return None

    def _run(self, columns: Sequence[_Column], start: int, place: int) -> SummedRows | None:
        """Beside its sums, a total may have as many averages or ratios."""
        adding = [column for column in columns if column.adds_up(start, place)] if start < place else []
        if not adding or 2 * len(adding) < len(columns):
            return None
        amounts, addends = adding[0].amounts, adding[0].since(start, place)[1]
        by_chance = _by_chance(amounts[place], amounts[place - 1], addends) and (len(adding) == 1 or addends < 2)
        return SummedRows(start, addends, len(adding), by_chance)

    def set_aside(self, place: int, run: SummedRows | None) -> None:
        """Leave a row out of later sums. With a run it is a total, and closes that level and those within it."""
        for column in self._columns.values():
            column.set_aside(place)
        level = self._starts.index(run.start) if run and run.start in self._starts else 0
        self._starts[: level + 1] = [place + 1] * (level + 1)
        if self._starts[-1]:
            self._starts[_MOST_LEVELS:] = [0]

    def is_statistic(self, place: int) -> bool:
        """Whether the row has the mean or the count of the rows before it."""
        for column in self._filled(place):
            total, count = column.since(0, place)
            if count > 1 and (column.amounts[place] == count or abs(total / count - column.amounts[place]) < 0.01):
                return True
        return False


def sums_throughout(amounts: Amounts) -> dict[int, SummedRows]:
    """Return the places of the totals, if the rows are all in runs that each end in their sum.

    A last row may be the sum of those sums. This finds totals that have nothing else to tell them from records.
    """
    last = len(amounts) - 1
    has_grand_total = last > 0 and abs(sum(amounts) - 3 * amounts[last]) <= _slack(amounts[last], last)
    if has_grand_total and len(subtotals := _runs_backwards(amounts, last - 1)) > 1:
        return subtotals | {last: SummedRows(0, len(subtotals), 1, by_chance=False)}
    return _runs_backwards(amounts, last)


def _runs_backwards(amounts: Amounts, place: int) -> dict[int, SummedRows]:
    runs = {}
    while place >= 0:
        total = amounts[place]
        sums: Iterable[float] = accumulate(amounts[before] for before in range(place - 1, -1, -1))
        size = next((size for size, it in enumerate(sums, 1) if abs(it - total) <= _slack(total, size)), 0)
        if not size or not total:
            return {}
        addends = sum(map(bool, amounts[place - size : place]))
        runs[place] = SummedRows(place - size, addends, 1, _by_chance(total, amounts[place - 1], addends))
        place -= size + 1
    return runs
