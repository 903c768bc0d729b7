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
    """The consecutive rows whose sum a row is."""

    start: int  # the position of the first
    addends: int  # those that are not zero
    columns: int  # how many of the row's numbers are such sums
    by_chance: bool  # records often add up like this, as 100, 200 and 300 do


def amounts_of(cells: Sequence[Cell], point_likely: bool) -> Amounts:
    """Return a column's numbers, with 0 for any cell that has none."""
    distinct = set(cells)
    texts = narrow("\n".join([cell for cell in distinct if isinstance(cell, str)]))
    if _SHOWS_POINT.search(texts):
        mark = "."
    elif _SHOWS_COMMA.search(texts):
        mark = ","
    else:
        mark = "." if point_likely else ""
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
    """Return how far a sum may be from its total.

    A file that shows rounded numbers may be half a cent out for each of them.
    """
    return max(1e-9 * abs(total), min(0.005 * (addends + 1), 0.001 * abs(total)), 1e-9)


def _by_chance(total: float, last_addend: float, addends: int) -> bool:
    """Return True for a sum that records often make: one repeated figure, even steps, or two small whole numbers."""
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

    def set_aside(self, position: int) -> None:
        self._aside.append(position)
        self._sums_aside.append(self._sums_aside[-1] + self.amounts[position])
        self._counts_aside.append(self._counts_aside[-1] + bool(self.amounts[position]))

    def since(self, start: int, position: int) -> tuple[float, int]:
        """Return the sum of the rows from `start` up to the one in hand, and how many of them are not zero."""
        first = bisect_left(self._aside, start)
        return (
            self.sums[position] - self.sums[start] - (self._sums_aside[-1] - self._sums_aside[first]),
            self._counts[position] - self._counts[start] - (self._counts_aside[-1] - self._counts_aside[first]),
        )

    def adds_up(self, start: int, position: int) -> bool:
        total, addends = self.since(start, position)
        return abs(total - self.amounts[position]) <= _slack(self.amounts[position], addends)


class Ledger:
    """Goes through a table's rows in order, and finds the earlier rows of which a row is the sum."""

    def __init__(self, columns: Mapping[int, Amounts], declared: Collection[int]) -> None:
        """Start at the first row.

        The `declared` columns are fields of the policy. The others may hold row numbers, so they count last.
        """
        self._columns = {at: _Column(amounts) for at, amounts in columns.items()}
        self._declared = declared
        self._starts = [0]  # for each level of totals, the row after its last one

    def _filled(self, position: int) -> list[_Column]:
        filled = {at: column for at, column in self._columns.items() if column.amounts[position]}
        return [column for at, column in filled.items() if at in self._declared] or list(filled.values())

    def summed_rows(self, position: int, is_group: Callable[[int], bool]) -> SummedRows | None:
        """Return the rows whose sum this one is, or None.

        They start at the top, after an earlier total, or at a position that `is_group` accepts.
        """
        columns = self._filled(position) or list(self._columns.values())
        for start in self._starts:
            if summed := self._summed_from(columns, start, position):
                return summed
        if columns:
            # Where the amounts are positive their running sums rise, so the start can be found by bisection.
            column = columns[0]
            wanted = column.sums[position] - column.amounts[position] - _slack(column.amounts[position], 1)
            start = bisect_left(column.sums, wanted, self._starts[0], position)
            if (summed := self._summed_from(columns, start, position)) and summed.addends and is_group(start):
                return summed
        return None

    def _summed_from(self, columns: Sequence[_Column], start: int, position: int) -> SummedRows | None:
        """Return the rows from `start` on if this row is their sum, or None.

        Beside its sums, a total may have as many averages or ratios.
        """
        adding = [column for column in columns if column.adds_up(start, position)] if start < position else []
        if not adding or 2 * len(adding) < len(columns):
            return None
        amounts, addends = adding[0].amounts, adding[0].since(start, position)[1]
        by_chance = _by_chance(amounts[position], amounts[position - 1], addends) and (len(adding) == 1 or addends < 2)
        return SummedRows(start, addends, len(adding), by_chance)

    def set_aside(self, position: int, summed: SummedRows | None) -> None:
        """Leave a row out of later sums. If it sums rows it is a total, and closes that level and those within it."""
        for column in self._columns.values():
            column.set_aside(position)
        level = self._starts.index(summed.start) if summed and summed.start in self._starts else 0
        self._starts[: level + 1] = [position + 1] * (level + 1)
        if self._starts[-1]:
            self._starts[_MOST_LEVELS:] = [0]

    def is_statistic(self, position: int) -> bool:
        """Return True if the row has the mean or the count of the rows before it."""
        for column in self._filled(position):
            total, count = column.since(0, position)
            amount = column.amounts[position]
            if count > 1 and (amount == count or abs(total / count - amount) < 0.01):
                return True
        return False


def sums_throughout(amounts: Amounts) -> dict[int, SummedRows]:
    """Return the places of the totals, if the rows are all in runs that each end in their sum.

    A last row may be the sum of those sums. This finds totals that have nothing else to tell them from records.
    """
    last = len(amounts) - 1
    # With subtotals and a grand total, every amount is there three times.
    has_grand_total = last > 0 and abs(sum(amounts) - 3 * amounts[last]) <= _slack(amounts[last], last)
    if has_grand_total and len(subtotals := _sums_from_the_end(amounts, last - 1)) > 1:
        return subtotals | {last: SummedRows(0, len(subtotals), 1, by_chance=False)}
    return _sums_from_the_end(amounts, last)


def _sums_from_the_end(amounts: Amounts, position: int) -> dict[int, SummedRows]:
    """Split the rows up to this one into groups that each end in their sum. Return {} if that cannot be done."""
    found = {}
    while position >= 0:
        total = amounts[position]
        sums: Iterable[float] = accumulate(amounts[before] for before in range(position - 1, -1, -1))
        size = next((size for size, it in enumerate(sums, 1) if abs(it - total) <= _slack(total, size)), 0)
        if not size or not total:
            return {}
        addends = sum(map(bool, amounts[position - size : position]))
        found[position] = SummedRows(position - size, addends, 1, _by_chance(total, amounts[position - 1], addends))
        position -= size + 1
    return found
