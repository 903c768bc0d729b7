"""That a selection leaves out no row of a large table, confirmed from its columns without reading every record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.values import read_value

_NOT_KNOWN: Final = object()


class Table(NamedTuple):
    """All the records of a kind. Each has no facts but its own cells, unless it stands `apart`."""

    names: Sequence[str]
    apart: Container[str]
    column: Callable[[str], tuple[Iterable[Json], bool]]  # a predicate's cells, and whether a blank says there is none


class Census:
    """It adds to the check of a selection against the records that are shown, which must include all those apart."""

    def __init__(self, policy: Json, tables: Mapping[str, Table]) -> None:
        self._policy = Policy(policy)
        self._tables = tables
        self._stated_by_policy = {fact["statement"][0] for fact in policy["facts"]}
        self._columns: dict[str, tuple[list[Any], dict[Any, list[int]]]] = {}

    def confirms(self, selection: Json) -> bool:
        """If not, only all of the records can tell."""
        if (table := self._tables.get(selection["kind"])) is None:
            return True
        fields = []
        for constraint in selection["where"]:
            (predicate, *names), outcome = constraint["statement"], constraint["outcome"]
            if not self._policy.only_input(predicate):
                if len(names) > 1 and outcome is True and len(selection["where"]) == 1:
                    return True  # it is met only by a fact about several records, and no cell is that
            elif names == [None] and predicate not in self._stated_by_policy:
                fields.append((*self._column(table, predicate), read_value(outcome, self._policy.sort(predicate))))
        options = [(rows.get(wanted, ()), rows.get(_NOT_KNOWN, ())) for _, rows, wanted in fields]
        listed, unsettled = min(options, key=lambda two: sum(map(len, two)), default=(range(len(table.names)), ()))
        members = set(selection["members"])
        return all(
            (name := table.names[row]) in members
            or name in table.apart
            or any(values[row] not in (wanted, _NOT_KNOWN) for values, _, wanted in fields)
            for row in (*listed, *unsettled)
        )

    def _column(self, table: Table, predicate: str) -> tuple[list[Any], dict[Any, list[int]]]:
        """The value of each row, and the rows of each value."""
        if predicate not in self._columns:
            (cells, optional), sort = table.column(predicate), self._policy.sort(predicate)
            values = [_NOT_KNOWN if cell is None and not optional else read_value(cell, sort) for cell in cells]
            rows = defaultdict(list)
            for row, value in zip(range(len(table.names)), values, strict=True):
                rows[value].append(row)
            self._columns[predicate] = values, rows
        return self._columns[predicate]
