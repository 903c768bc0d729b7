"""Choosing between two ways to spell a value, by what the rest of the column shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policy_studio.evidence.grids import Cell, Fault
from policy_studio.evidence.names import shown


class Spelt(NamedTuple):
    """A cell whose value depends on the spelling, with its value under each spelling that gives one."""

    values: Mapping[str, Any]
    family: str = ""  # only cells that look alike say anything about each other


@dataclass(slots=True)
class ColumnReading:
    # For each different cell that is not blank: a value or a Fault.
    values: dict[Cell, Any] = field(default_factory=dict)
    spellings: list[str] = field(default_factory=list)
    warnings: list[tuple[Cell, str]] = field(default_factory=list)  # each with the first cell that it is about


def settle(reading: ColumnReading, chosen: str, option: str, undecided: Callable[[Cell, Spelt], Any]) -> list[str]:
    """Replace each Spelt by its value, and give the spellings that were used. A chosen one is binding."""
    open_cells = {cell: value for cell, value in reading.values.items() if type(value) is Spelt}
    shown_by: dict[str, set[str]] = defaultdict(set)
    for spelt in open_cells.values():
        if len(spelt.values) == 1:
            shown_by[spelt.family].update(spelt.values)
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
            reading.values[cell] = Fault(f"{shown(cell)} cannot be read with {option} {chosen}.")
    return [chosen] if chosen and open_cells else sorted(set().union(*shown_by.values()))
