"""Reading the columns of a table's body, with a message for each cell that cannot be read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from policy_studio.evidence.cells.columns import ColumnReader
from policy_studio.evidence.grids import Fault, Grid
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.options import POINT
from policy_studio.evidence.rows import Rows
from policy_studio.logic.columns import Decimals
from policy_studio.logic.values import UNKNOWN, Type, Unknown

# The records that a message about a row is about, from the row's place.
About = Callable[[int], tuple[tuple[str, str], ...]]

UNSPLIT: Final = "The row cannot be split into its cells: {}."


class TableColumns:
    def __init__(self, reader: ColumnReader, grid: Grid, rows: Rows, about: About) -> None:
        self._reader = reader
        self._grid = grid
        self._rows = rows
        self.numbers = rows.numbers()
        self._about = about
        self.problems: list[DataProblem] = []
        self.spellings: dict[int, str] = {}

    def read(
        self, column: int, heading: str, wanted: Type | None, declared: Unknown = UNKNOWN
    ) -> tuple[list[Any] | Decimals, list[int]]:
        """Each row's value, which is None for a blank; and the places of the rows whose cell is a Fault."""
        cells = self._rows.column(column)
        if plain := self._reader.plain_numbers(self._grid, heading, cells, wanted, declared):
            self.spellings[column] = f"decimal {POINT}" if plain.scale > 1 else ""
            return plain, []
        reading = self._reader.read(self._grid, heading, cells, wanted, declared)
        self.spellings[column] = ", ".join(reading.spellings)
        values: list[Any] = list(map(reading.values.get, cells))
        for cell, message in reading.warnings:
            self._report(cells.index(cell), heading, message, warning=True)
        if Fault not in map(type, reading.values.values()):
            return values, []
        bad = [at for at, value in enumerate(values) if type(value) is Fault]
        ambiguous = [at for at in bad if values[at].ambiguous]
        for at in bad:
            if not values[at].ambiguous:
                self._report(at, heading, values[at].cause)
        if ambiguous:  # one option settles them all, so they get one message
            more = f" The same goes for {len(ambiguous) - 1:,} more of its cells." if len(ambiguous) > 1 else ""
            self._report(ambiguous[0], heading, values[ambiguous[0]].cause + more)
        return values, bad

    def _report(self, at: int, heading: str, message: str, warning: bool = False) -> None:
        place = self._grid.label, self.numbers[at], heading
        self.problems.append(DataProblem("warning" if warning else "error", message, *place, self._about(at)))
