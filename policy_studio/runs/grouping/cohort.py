"""A cohort: rows that are followed through the rules together, for as long as they come out alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from operator import eq
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from policy_studio.logic.terms import Variable

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

# For each variable, this has the position of the cohort's column that it stands for.
Scope: TypeAlias = Mapping[Variable, int]

MOST_TESTS: Final = 400


class Unshared(Exception):
    """The cohort's rows cannot share a reason, so each must be given its own."""


class Waiting(NamedTuple):
    """Rows that have yet to be followed, with the results that they are known to share in the first tests."""

    rows: list[int]
    results: Sequence[Any] = ()


class Cohort:
    """Rows that have come out as the first has, in every test so far.

    Code that reads as if it were about the first row alone holds of them all, provided that it learns nothing about
    that row but through `agree`. Two cohorts with the same `path` were then treated in exactly the same way.
    """

    def __init__(self, waiting: Waiting, unique: Mapping[Any, str]) -> None:
        """`unique` maps to itself each name that is like no other, since the policy mentions it."""
        self.rows = waiting.rows
        self.path: list[Hashable] = []
        self.split_off: list[Waiting] = []
        self.columns: list[list[Any]] = []  # Each has a record or a date for each row. No two are equal in any row.
        self._results = list(waiting.results)
        self._tests = 0
        self._carried: list[list[Any]] = []
        self._unique = unique

    def agree(self, test: Callable[[], Iterable[Key]]) -> Key:
        """Return the first row's result, and split off the rows that have another. The test gives one for each row."""
        if self._tests >= MOST_TESTS:  # Few rows could come out alike in so many.
            raise Unshared
        if self._tests == len(self._results):
            results = test()
            self._results.append(self._narrowed(results if isinstance(results, list | bytes) else list(results)))
        result: Key = self._results[self._tests]
        self._tests += 1
        return self.note(result)

    def kept(self, work_out: Callable[[], Iterable[Item]]) -> list[Item]:
        """Return a list that has an item for each row, and carry it. Rows that are split off later keep their items."""
        if self._tests == len(self._results):
            self._results.append(dict(zip(self.rows, work_out(), strict=True)))
        by_row = self._results[self._tests]
        self._tests += 1
        return self.carry(list(map(by_row.__getitem__, self.rows)))

    def _narrowed(self, results: Sequence[Any]) -> Any:
        """Keep the rows whose result is the first row's, and return that."""
        first = results[0]
        if results.count(first) < len(results):
            classes = defaultdict(list)
            for row, result in zip(self.rows, results, strict=True):
                classes[result].append(row)
            self.rows = classes.pop(first)
            self.split_off += [Waiting(rows, [*self._results, result]) for result, rows in classes.items()]
            stays = [result == first for result in results]
            for values in self._carried:
                values[:] = list(compress(values, stays))
        return first

    def note(self, result: Key) -> Key:
        """Return a result that all the rows are known to share, having added it to the path."""
        self.path.append(result)
        return result

    def carry(self, values: list[Any]) -> list[Any]:
        """Return the list, which has an item for each row, and from now on loses those of rows that are split off."""
        self._carried.append(values)
        return values

    def bind(self, values: list[Any]) -> int:
        """Return the position of the column that has these records or dates, adding one if none does."""
        self.carry(values)
        if self._unique:
            self.agree(lambda: map(self._unique.get, values))
        if self.columns:
            equal = self.agree(lambda: zip(*(map(eq, values, column) for column in self.columns), strict=True))
            if True in equal:
                return equal.index(True)
        self.columns.append(values)
        return len(self.columns) - 1

    def example(self, scope: Scope) -> dict[str, Any]:
        """Return what the variables stand for in the first row."""
        return {variable.name: self.columns[position][0] for variable, position in scope.items()}

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Leave the tests that are made meanwhile out of the path, where only their upshot bears on the words."""
        steps, columns = len(self.path), len(self.columns)
        yield
        del self.path[steps:], self.columns[columns:]
