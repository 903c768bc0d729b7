"""Confirming that a selection leaves out no row of a large table, from its columns and without reading every record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.model import Selection
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.kernel.scalars import read_stated
from policy_studio.checker.kernel.terms import Predicate
from policy_studio.checker.kernel.values import Outcome

# This is the value of a cell that is blank, and so may meet any constraint.
_BLANK: Final = object()


class TableColumns(NamedTuple):
    """All the records of a kind. Each has no facts but its own cells, unless it stands `apart`."""

    names: Sequence[str]
    apart: Container[str]
    column: Callable[[str], tuple[Iterable[Json], bool]]  # It gives a predicate's cells, and whether a blank is none.


class _Field(NamedTuple):
    """One column of a table, with its index."""

    values: list[object]
    rows_with: Mapping[object, list[int]]

    def may_be(self, row: int, outcome: Outcome) -> bool:
        return self.values[row] in (outcome, _BLANK)

    def count_that_may_be(self, outcome: Outcome) -> int:
        return len(self.rows_with.get(outcome, ())) + len(self.rows_with.get(_BLANK, ()))

    def rows_that_may_be(self, outcome: Outcome) -> list[int]:
        return [*self.rows_with.get(outcome, ()), *self.rows_with.get(_BLANK, ())]


class SelectionCompleteness:
    """It adds to the kernel's check of a selection against the shown records, which must include all those apart."""

    def __init__(self, policy: Json, tables: Mapping[str, TableColumns]) -> None:
        self._reader = Reader(policy)
        self._policy = Policy(self._reader.rulebook)
        self._tables = tables
        self._stated_by_policy = {fact.atom.predicate for fact in self._reader.rulebook.facts}
        self._fields: dict[Predicate, _Field] = {}

    def confirms(self, written: Json) -> bool:
        """Return True if the columns show that the selection omits no row. False calls for the full check."""
        if written["kind"] not in self._tables:
            return True
        selection = self._reader.selection(written)
        assert isinstance(selection, Selection), "only an input selection has constraints"
        if self._is_met_by_no_cell(selection):
            return True
        table, members = self._tables[selection.kind], set(selection.members)
        # Only a constraint on a cell that nothing else can give rules a row out. The others are taken to be met.
        constraints = [
            (self._field(table, predicate), outcome)
            for (predicate, arguments), outcome in selection.where
            if arguments == (None,)
            and self._policy.is_pure_input(predicate)
            and predicate not in self._stated_by_policy
        ]
        for row in _candidate_rows(table, constraints):
            is_accounted_for = table.names[row] in members or table.names[row] in table.apart
            if not is_accounted_for and all(field.may_be(row, outcome) for field, outcome in constraints):
                return False
        return True

    def _is_met_by_no_cell(self, selection: Selection) -> bool:
        """Return True if the selection's one constraint is met only by a fact about several records."""
        if len(selection.where) != 1:
            return False
        ((pattern, outcome),) = selection.where
        return len(pattern.arguments) > 1 and outcome is True and not self._policy.is_pure_input(pattern.predicate)

    def _field(self, table: TableColumns, predicate: Predicate) -> _Field:
        if predicate not in self._fields:
            cells, blank_is_none = table.column(predicate.name)
            sort = predicate.sort
            values = [_BLANK if cell is None and not blank_is_none else read_stated(cell, sort) for cell in cells]
            rows_with = defaultdict(list)
            for row, value in zip(range(len(table.names)), values, strict=True):
                rows_with[value].append(row)
            self._fields[predicate] = _Field(values, rows_with)
        return self._fields[predicate]


def _candidate_rows(table: TableColumns, constraints: Sequence[tuple[_Field, Outcome]]) -> Iterable[int]:
    """Return the rows that may meet whichever constraint the fewest do."""
    if not constraints:
        return range(len(table.names))
    counts = [field.count_that_may_be(outcome) for field, outcome in constraints]
    field, outcome = constraints[counts.index(min(counts))]
    return field.rows_that_may_be(outcome)
