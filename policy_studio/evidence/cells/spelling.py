"""Choosing between two ways to spell a value, by what the rest of the column shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from policy_studio.evidence.grids import Cell, Fault
from policy_studio.evidence.names import shown


class Spelt(NamedTuple):
    """A cell whose value depends on the spelling, with its value under each spelling that gives one."""

    values: Mapping[str, Any]
    family: str = ""  # only cells that look alike say anything about each other


class TableMarks(NamedTuple):
    """The decimal marks that a table shows, as they bear on one of its columns."""

    usual: str = ""  # the mark of most of the column's cells, or at a tie that of the other columns
    others: frozenset[str] = frozenset()  # those of its other columns of numbers
    unread: frozenset[str] = frozenset()  # those of the columns that hold no field, which may hold no amounts either


class Clues(NamedTuple):
    """What a column's cells show of how the others are meant. With these, a part reads as it does in the whole."""

    spellings: frozenset[tuple[str, str]] = frozenset()  # by family, each that is some cell's only one
    marks: TableMarks | None = None  # they are counted only if a column asks for them
    text_dates: bool = False  # a workbook's column has dates such as 14/04/2026 as text
    unswapped: bool = False  # a date shows that no spreadsheet has swapped the day and month of the date cells
    marked: bool = False  # a percentage has its sign
    large: bool = False  # a bare percentage is above 1, when it is read by the other clues


NO_CLUES: Final = Clues()


@dataclass(slots=True)
class ColumnReading:
    """What some cells of one column were read as."""

    # For each different cell that is not blank: a value or a Fault.
    values: dict[Cell, Any] = field(default_factory=dict)
    spellings: list[str] = field(default_factory=list)
    # By topic: the first cell that it is about, and the message.
    warnings: dict[str, tuple[Cell, str]] = field(default_factory=dict)
    clues: Clues = NO_CLUES  # those that were given, and those of these cells
    needs_marks: bool = False  # the table's decimal marks could settle some of its cells


def settle(reading: ColumnReading, chosen: str, option: str, undecided: Callable[[Cell, Spelt], Any]) -> list[str]:
    """Replace each Spelt by its value, and return the spellings that were used.

    A spelling that was `chosen` with the `option` is binding. `undecided` gives the value of a cell that nothing
    settles.
    """
    open_cells = {cell: value for cell, value in reading.values.items() if type(value) is Spelt}
    own = {(spelt.family, *spelt.values) for spelt in open_cells.values() if len(spelt.values) == 1}
    reading.clues = reading.clues._replace(spellings=reading.clues.spellings.union(own))  # type: ignore[arg-type]
    shown_by: dict[str, set[str]] = defaultdict(set)
    for family, spelling in reading.clues.spellings:
        shown_by[family].add(spelling)
    for cell, spelt in open_cells.items():
        if len(spelt.values) == 1 and not chosen:
            [reading.values[cell]] = spelt.values.values()
            continue
        spellings = {chosen} if chosen else spelt.values.keys() & shown_by[spelt.family]
        if len(spellings) != 1:
            reading.values[cell] = undecided(cell, spelt)
        elif (spelling := spellings.pop()) in spelt.values:
            reading.values[cell] = spelt.values[spelling]
        else:
            reading.values[cell] = Fault(f"{shown(cell)} cannot be read with {option} {chosen}.", needs_option=True)
    if chosen:
        return [chosen] if open_cells else []
    return sorted(set().union(*shown_by.values()))
