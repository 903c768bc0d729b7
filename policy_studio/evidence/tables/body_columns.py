"""Reading the columns of a table's body, with a message for each cell that cannot be read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, Final, Literal

from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.decimal_marks import DecimalMarks
from policy_studio.evidence.cells.spelling import NO_CLUES, Clues, ColumnReading
from policy_studio.evidence.cells.texts import refused_placeholders
from policy_studio.evidence.grids import Cell, Fault, Grid
from policy_studio.evidence.layout.headings import TableHeader
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.rows import Rows
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.chunked import Chunk, Chunked
from policy_studio.logic.field_columns import Column, HeldColumn, joined
from policy_studio.logic.values import UNKNOWN, Type, Unknown

# The records that a message about a row is about, from the row's index.
About = Callable[[int], tuple[tuple[str, str], ...]]

UNSPLIT: Final = "The row cannot be split into its cells: {}."
CHUNK_ROWS: Final = 10_000
_MOST_REMEMBERED: Final = 100_000


@dataclass(slots=True)
class _Pass:
    """One reading of a column from its top."""

    clues: Clues
    parts: list[Column] = field(default_factory=list)
    faults: dict[int, Fault] = field(default_factory=dict)  # by the index of their row
    spellings: set[str] = field(default_factory=set)
    warnings: dict[str, tuple[int, str]] = field(default_factory=dict)
    known: dict[Cell, Any] = field(default_factory=dict)  # cells that were read already
    done: int = 0


class TableColumns:
    """Reads the columns of one table, and collects the problems and spellings."""

    def __init__(
        self,
        reader: ColumnReader,
        grid: Grid,
        rows: Rows,
        about: About,
        store: SpillStore | None = None,
        header: TableHeader | None = None,
    ) -> None:
        """Prepare to read.

        With a store, the values are put away there a chunk at a time. A table of records has a header.
        """
        self._fields = header.fields if header else {}
        types = {column: predicate.type for column, predicate in self._fields.items()}
        self._marks = DecimalMarks(rows, types, header.names if header else None)
        self._reader = reader
        self._grid = grid
        self._rows = rows
        self.numbers = rows.numbers()
        self._about = about
        self._store = store
        self.problems: list[DataProblem] = []
        self.spellings: dict[int, str] = {}

    def read(
        self, column: int, heading: str, wanted: Type | None, declared: Unknown = UNKNOWN
    ) -> tuple[Column, dict[int, Fault]]:
        """Return each row's value, which is None for a blank or a Fault; and the Faults by the index of their row."""
        found = _Pass(NO_CLUES)
        while (clues := self._read_pass(found, column, heading, wanted, declared)) is not None:
            # Whether a percentage is large turns on its spelling, so it is judged again under a new one.
            respelt = clues._replace(large=False) != found.clues._replace(large=False)
            found = _Pass(clues._replace(large=False) if respelt else clues)
        self.spellings[column] = ", ".join(sorted(found.spellings))
        for at, message in found.warnings.values():
            self.problems.append(DataProblem("warning", message, *self._place(at, heading), self._about(at)))
        ambiguous = [at for at, fault in found.faults.items() if fault.ambiguous]
        for at, fault in found.faults.items():
            if not fault.ambiguous:
                self._report(at, heading, fault)
        if ambiguous:  # One option settles them all, so they get one message.
            more = f" The same goes for {len(ambiguous) - 1:,} more of its cells." if len(ambiguous) > 1 else ""
            self._report(ambiguous[0], heading, found.faults[ambiguous[0]], more)
        return joined(found.parts), found.faults

    def _read_pass(
        self, found: _Pass, column: int, heading: str, wanted: Type | None, declared: Unknown
    ) -> Clues | None:
        """Read the column into `found`, and return None.

        If a new clue could change the cells above, stop and return it with the others, so that the column is read
        again.
        """
        reader, place = self._reader, (self._grid, heading)
        placeholders: frozenset[str] = frozenset()
        if reader.book and wanted and wanted.base == "text" and column in self._fields:
            placeholders = refused_placeholders(reader.book, self._fields[column])
        for cells in self._rows.column_chunks(column, CHUNK_ROWS if self._store else len(self._rows)):
            values: HeldColumn
            if plain := reader.plain_numbers(*place, cells, wanted, declared, found.clues):
                values, reading = plain
            else:
                # The listed names were tidied already, and are most references.
                known = reader.names[wanted.unit].names if wanted and wanted.base == "record" else found.known
                new = dict.fromkeys(filterfalse(known.__contains__, cells))
                reading = reader.read(*place, new, wanted, declared, found.clues, placeholders)
                if reading.needs_marks:
                    return reading.clues._replace(marks=self._marks.around(column))
                # Each cell is looked up among those just read, then among the known. A loop would be much slower.
                values = list(map(reading.values.get, cells, map(known.get, cells)))
                self._set_faults_apart(found, values, reading)
            if found.done and reading.clues != found.clues:
                return reading.clues
            found.clues = reading.clues
            found.spellings.update(reading.spellings)
            for topic, (cell, message) in reading.warnings.items():
                found.warnings.setdefault(topic, (found.done + cells.index(cell), message))
            if self._store:
                found.parts.append(Chunked([Chunk(len(cells), self._store.put_away(values))]))
            else:
                found.parts.append(values)
            found.done += len(cells)
        return None

    def _set_faults_apart(self, found: _Pass, values: list[Any], reading: ColumnReading) -> None:
        """Move the faults from `values` to `found`, and remember the cells that have none."""
        if Fault in map(type, reading.values.values()):
            for at, value in enumerate(values):
                if type(value) is Fault:
                    found.faults[found.done + at], values[at] = value, None
        if self._store and len(found.known) < _MOST_REMEMBERED:
            found.known |= {cell: value for cell, value in reading.values.items() if type(value) is not Fault}

    def _report(self, at: int, heading: str, fault: Fault, more: str = "") -> None:
        kind: Literal["needs option", "data"] = "needs option" if fault.needs_option else "data"
        self.problems.append(DataProblem("error", fault.cause + more, *self._place(at, heading), self._about(at), kind))

    def _place(self, at: int, heading: str) -> tuple[str, int, str]:
        return self._grid.label, self.numbers[at], heading
