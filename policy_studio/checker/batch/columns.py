"""A column: one value for each row of a page, held so that what many rows share is worked out once.

A page has thousands of rows, so the loops over rows here are left to `map`, `zip` and `dict`, which run in C.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple


class Column(NamedTuple):
    """Row n holds `values[codes[n]]`. This is dictionary encoding, but that a value may stand more than once."""

    values: Sequence[Any]  # They are all of one type, which each user of a column states.
    codes: Sequence[int]

    @staticmethod
    def of(rows: Sequence[Hashable]) -> Column:
        """Return the column of these rows, with each distinct value once."""
        code_of = dict(zip(dict.fromkeys(rows), count()))
        codes = map(code_of.__getitem__, rows)
        return Column(list(code_of), bytes(codes) if len(code_of) <= 256 else list(codes))

    @staticmethod
    def constant(value: object, size: int) -> Column:
        return Column([value], bytes(size))

    @staticmethod
    def unshared(rows: Sequence[object]) -> Column:
        """Return the column of these rows, without looking for rows that are alike."""
        return Column(rows, range(len(rows)))

    def at(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def listed(self) -> list[Any]:
        """Return the value of each row."""
        return list(map(self.values.__getitem__, self.codes))

    def as_bytes(self) -> bytes:
        """Return the value of each row, where all values are small integers."""
        if isinstance(self.codes, bytes):
            return self.codes.translate(bytes(self.values).ljust(256))
        return bytes(map(self.values.__getitem__, self.codes))


def each(function: Callable[..., object], *columns: Column) -> Column:
    """Return the function of every row of the columns. It is called once for rows that are seen to be alike."""
    varying = [column for column in columns if len(column.values) > 1] or [columns[0]]
    cases, size, codes = _distinct_cases(varying)
    arguments = [cases.pop(0) if len(column.values) > 1 else repeat(column.values[0], size) for column in columns]
    return Column(list(map(function, *arguments)), codes)


def _distinct_cases(columns: list[Column]) -> tuple[list[Iterable[object]], int, Sequence[int]]:
    """Group the rows into cases. Return each column's value in each case, the number of cases, and each row's case."""
    first = columns[0]
    if all(column.codes is first.codes for column in columns):  # They group their rows in the same way already.
        return [column.values for column in columns], len(first.values), first.codes
    rows = len(first.codes)
    if any(2 * len(column.values) > rows for column in columns):  # Too few rows can be alike to pay for finding them.
        return [column.listed() for column in columns], rows, range(rows)
    cases = Column.of(list(zip(*(column.codes for column in columns), strict=True)))
    codes_by_column = zip(*cases.values, strict=True)
    values: list[Iterable[object]] = [
        map(column.values.__getitem__, codes) for column, codes in zip(columns, codes_by_column, strict=True)
    ]
    return values, len(cases.values), cases.codes
