"""Columns and frames: a value, or a binding of variables, for each of many rows.

There are thousands of rows, so the loops over them here are left to `map`, `zip` and `dict`, which run in C.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple, TypeVar

from policy_studio.checker.kernel.terms import Term

_Key = TypeVar("_Key", bound=Hashable)


class Column(NamedTuple):
    """Row n holds `values[codes[n]]`. This is dictionary encoding, but that a value may stand more than once."""

    values: Sequence[Any]  # They are all of one type, which each user of a column states.
    codes: Sequence[int]  # If this is a `range`, each row has the value at its own position.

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

    @staticmethod
    def merged(size: int, pieces: Sequence[tuple[Sequence[int], Column]]) -> Column:
        """Return the column that has each piece at its rows, which ascend. Other rows hold None. Later pieces win."""
        if pieces and len(pieces[-1][0]) == size:
            return pieces[-1][1]
        values: list[object] = [None]
        codes = [0] * size
        for rows, piece in pieces:
            offset = len(values)
            values += piece.values
            for row, code in zip(rows, piece.codes, strict=True):
                codes[row] = offset + code
        return Column(values, codes)

    def at(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def listed(self) -> list[Any]:
        """Return the value of each row."""
        return list(self.values if type(self.codes) is range else map(self.values.__getitem__, self.codes))

    def as_bytes(self) -> bytes:
        """Return the value of each row, where all values are small integers."""
        if isinstance(self.codes, bytes) and len(self.values) <= 256:
            return self.codes.translate(bytes(self.values).ljust(256))
        return bytes(map(self.values.__getitem__, self.codes))

    def take(self, rows: Sequence[int]) -> Column:
        """Return the column of just these rows, in this order. It has no more values than rows."""
        values, codes = self
        if type(rows) is range and len(rows) == len(codes):
            return self
        if len(values) == 1:
            return Column(values, bytes(len(rows)))
        taken = rows if type(codes) is range and type(rows) is not range else list(map(codes.__getitem__, rows))
        if len(rows) < len(values):
            return Column(list(map(values.__getitem__, taken)), range(len(rows)))
        return Column(values, taken)


def each(function: Callable[..., object], *columns: Column) -> Column:
    """Return the function of every row of the columns. It is called once for rows that are seen to be alike."""
    if len(columns) == 1:
        return Column(list(map(function, columns[0].values)), columns[0].codes)
    varying = [column for column in columns if len(column.values) != 1] or [columns[0]]
    cases, size, codes = _distinct_cases(varying)
    arguments = [cases.pop(0) if len(column.values) != 1 else repeat(column.values[0], size) for column in columns]
    return Column(list(map(function, *arguments)), codes)


def _distinct_cases(columns: list[Column]) -> tuple[list[Iterable[object]], int, Sequence[int]]:
    """Group the rows into cases. Return each column's value in each case, the number of cases, and each row's case."""
    first = columns[0]
    if all(column.codes is first.codes and len(column.values) == len(first.values) for column in columns):
        return [column.values for column in columns], len(first.values), first.codes  # They are grouped alike already.
    rows = len(first.codes)
    if any(2 * len(column.values) >= rows for column in columns):  # Too few rows can be alike to pay for finding them.
        return [column.listed() for column in columns], rows, range(rows)
    cases = Column.of(list(zip(*(column.codes for column in columns), strict=True)))
    codes_by_column = zip(*cases.values, strict=True)
    values: list[Iterable[object]] = [
        map(column.values.__getitem__, codes) for column, codes in zip(columns, codes_by_column, strict=True)
    ]
    return values, len(cases.values), cases.codes


def tuples_of(columns: Sequence[Column], size: int) -> list[tuple[Any, ...]]:
    """Return, for each row, the tuple of its values in the columns. There may be no columns."""
    return list(zip(*(column.listed() for column in columns), strict=True)) if columns else [()] * size


def rows_by_key(keys: Iterable[_Key], rows: Iterable[int] | None = None) -> dict[_Key, list[int]]:
    """Return the rows that have each key. Unless they are given, the rows are counted from 0."""
    groups = defaultdict(list)
    for key, row in zip(keys, count() if rows is None else rows, strict=False):
        groups[key].append(row)
    return dict(groups)


class Frame:
    """Rows of bindings: a column of `Packed` values for each variable."""

    __slots__ = ("columns", "results", "size")

    def __init__(self, size: int, columns: Mapping[str, Column]) -> None:
        self.size = size
        self.columns = columns
        self.results: dict[Term, Column] = {}  # The evaluator keeps here what several rules may ask for again.

    @staticmethod
    def over(variable: str, values: Sequence[object]) -> Frame:
        """Return the frame that binds one variable to each of the values."""
        return Frame(len(values), {variable: Column.unshared(values)})

    def take(self, rows: Sequence[int]) -> Frame:
        """Return the frame of just these rows, in this order."""
        return Frame(len(rows), {name: column.take(rows) for name, column in self.columns.items()})

    def only(self, rows: Sequence[int]) -> Frame:
        """Return the frame of just these rows, which ascend."""
        return self if len(rows) == self.size else self.take(rows)

    def binding(self, variable: str, column: Column) -> Frame:
        """Return the frame with one more variable."""
        return Frame(self.size, {**self.columns, variable: column})
