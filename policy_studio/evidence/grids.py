"""A table as any format gives it: rows of cells whose meaning is not yet known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeAlias

from policy_studio.evidence import limits, pictures
from policy_studio.logic.errors import LimitError


class Look(NamedTuple):
    """What a spreadsheet's number format adds to a number."""

    mark: str = ""  # the signs and words beside it: a currency, a unit or %
    power: int = 0  # the mark goes with the number times ten to this power, so it is 2 where 0.5 is shown as 50%
    picture: str = ""  # the section of the format that shows it
    # All but a number count days. A clock is `h:mm`, a duration `[h]:mm`, and a part of a date `mmm-yy`.
    shows: Literal["number", "date", "time", "clock", "duration", "part of a date"] = "number"
    misleading: bool = False  # what it shows reads as another number


class Figure(NamedTuple):
    """A number that the file stores as one, so that its spelling is not in doubt."""

    text: str
    look: Look = Look()

    def __str__(self) -> str:
        """Return what the cell shows."""
        picture, shows = self.look.picture, self.look.shows
        if shows == "number":
            return pictures.number_text(self.text, picture) if picture else self.text
        return (pictures.date_text if shows == "part of a date" else pictures.clock_text)(float(self.text), picture)


@dataclass(frozen=True, slots=True)
class Fault:
    """A cell that cannot be read."""

    cause: str
    needs_option: bool = False  # the cause advises an option of the command line
    ambiguous: bool = False  # one option would settle all such cells of the column
    finding: str = ""  # the cause without its advice, for callers that have better advice; by default all of it

    def __post_init__(self) -> None:
        if not self.finding:
            object.__setattr__(self, "finding", self.cause)

    @staticmethod
    def correctable(finding: str) -> Fault:
        """Return the fault of a cell that may as well be left blank."""
        return Fault(f"{finding} Correct it, or leave the cell blank.", finding=finding)

    @staticmethod
    def of_ambiguity(finding: str, advice: str) -> Fault:
        """Return the fault of a cell with two readings. The advice names the option that chooses one."""
        return Fault(f"{finding} {advice}", needs_option=True, ambiguous=True, finding=finding)


# Whole dates and truth values are given as text that has one reading. A blank is "".
Cell: TypeAlias = str | Figure | Fault

MERGED: Final = Fault("It is merged with another cell, so it has no value of its own. Unmerge them, and fill it in.")
UNCALCULATED: Final = Fault(
    "Its formula has not been calculated. Open the workbook in a spreadsheet program and save it."
)


class Row(NamedTuple):
    """A row of a grid, with the number that a spreadsheet would show for it."""

    number: int
    cells: Sequence[Cell]
    fault: str = ""  # why it cannot be split into cells


class MarkedTotal(NamedTuple):
    """What a workbook says of a row that it marks as a total."""

    declared: bool = False  # it is the total row of a range that was formatted as a table
    columns: frozenset[int] = frozenset()  # those whose formula adds up cells above or below it in the same column


@dataclass(frozen=True, slots=True)
class Grid:
    """One sheet or table of a file, with what its format says about how to read it."""

    label: str  # "claims.csv", or "data.xlsx (Claims)"
    sheet: str
    rows: Sequence[Row]  # without the blank ones
    counted: bool = False  # cells are told apart by separators, so a row with too few or too many is broken
    point_likely: bool = False  # its format comes from programs that write a decimal point
    keyed: bool = False  # the first row is the headings, as with JSON objects
    hidden: bool = False
    totals: Mapping[int, MarkedTotal] = field(default_factory=dict)  # by row number

    def possible_heading_rows(self) -> Sequence[Row]:
        """Return the first rows, among which the headings must be."""
        return self.rows[:1] if self.keyed else self.rows[: limits.TITLE_ROWS + 1]


class Budget:
    """Counts a file's rows and cells while they are read, so that a refusal comes before the memory is spent."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._rows = self._cells = 0

    def spend(self, rows: int, columns: int) -> None:
        """Count so many rows of so many columns. Raise LimitError if the file is then past a limit."""
        self._rows += rows
        if self._rows > limits.ROWS:
            raise self._past(limits.ROWS, "rows")
        if columns > limits.COLUMNS:
            raise self._past(limits.COLUMNS, "columns")
        self.spend_cells(rows * columns)

    def spend_cells(self, cells: int) -> None:
        self._cells += cells
        if self._cells > limits.CELLS:
            raise self._past(limits.CELLS, "cells")

    def _past(self, most: int, things: str) -> LimitError:
        return LimitError(f"{self._file} has more than {most:,} {things}, which is the limit. Split it.")


def error_value(text: str) -> Fault:
    """Return the fault of a cell that holds a spreadsheet's error, such as #REF!."""
    return Fault(f"It holds the spreadsheet error {text[:20]}. Mend its formula.")


def is_filled(cell: Cell) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell != MERGED


def filled_cells(row: Row) -> dict[int, Cell]:
    """Return the cells that are not blank, by column."""
    return {column: cell for column, cell in enumerate(row.cells) if is_filled(cell)}


def sheet_label(file: str, sheet: str) -> str:
    return f"{file} ({sheet})"
