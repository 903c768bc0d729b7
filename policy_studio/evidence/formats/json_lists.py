"""A JSON list as a table. Its items are objects, rows or single values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, Literal

from policy_studio.evidence import limits
from policy_studio.evidence.formats.json_text import TWICE
from policy_studio.evidence.grids import Budget, Cell, Fault, Figure, Grid, Row, is_filled
from policy_studio.evidence.names import folded
from policy_studio.evidence.rows import RowPacker, Rows
from policy_studio.evidence.spill import SpillStore

_NESTED: Final = Fault("It holds a list or an object, where one value belongs.")
_NO_OBJECT: Final = "it is not an object"


class JsonList:
    """A JSON list, packed as rows while it is read.

    Its items are rows until one is an object. Keys that differ only as headings may are one column.
    """

    def __init__(self, scratch: SpillStore, budget: Budget) -> None:
        self.count = 0
        self.holds: Literal["", "values", "rows", "objects"] = ""
        self.headings: list[str] = []  # the first spelling of each
        self._scratch = scratch
        self._budget = budget
        self._packer = RowPacker(scratch)
        self._places: dict[str, int] = {}  # by key
        self._folded_places: dict[str, int] = {}

    def add(self, item: Any) -> None:
        self.count += 1
        if isinstance(item, dict):
            if self.holds != "objects":
                self.holds = "objects"
                self._packer = RowPacker(
                    self._scratch, (Row(number, (), _NO_OBJECT) for number in range(1, self.count))
                )
            row = Row(self.count, self._cells(item))
        elif self.holds == "objects":
            row = Row(self.count, (), _NO_OBJECT)
        else:
            self.holds = "rows" if isinstance(item, list) else self.holds or "values"
            row = Row(self.count, [*map(json_cell, item if isinstance(item, list) else [item])])
        if self.holds == "values" and self.count <= limits.ROWS:
            self._budget.spend_cells(1)  # it may be one column of a table, whose rows count once
        else:
            self._budget.spend(self.count if self.holds == "values" else 1, len(row.cells))
        if row.fault or any(map(is_filled, row.cells)):
            self._packer.add(row)

    def _cells(self, item: dict[str, Any]) -> list[Cell]:
        places = self._places
        if not item.keys() <= places.keys():
            for key in item:
                places[key] = self._folded_places.setdefault(folded(key), len(self.headings))
                if places[key] == len(self.headings):
                    self.headings.append(key)
        cells: list[Cell] = [""] * len(self.headings)
        for key, value in item.items():
            cells[places[key]] = TWICE if cells[places[key]] else json_cell(value)
        return cells

    def column(self, key: str = "") -> list[Cell]:
        """Return each single value, or each object's value for a key."""
        place = self._folded_places.get(key) if self.holds == "objects" else 0
        if place is None:
            return []
        rows = self._packer.rows()
        filled = dict(zip(rows.numbers(), rows.column(place), strict=True))
        return [filled.get(number, "") for number in range(1, self.count + 1)]

    def headed(self, headings: Sequence[str], ids: Sequence[Cell] | None) -> JsonList:
        """Give a list of rows its headings, and a first column of ids if they are apart. Return the list."""
        self.headings = [*headings] if ids is None else ["id", *headings]
        if ids is not None:
            rows = {row.number: row.cells for row in self._packer.rows()}
            named = (Row(at, [name, *rows.get(at, [""] * len(headings))]) for at, name in enumerate(ids, 1))
            self._packer = RowPacker(self._scratch, named)
        return self

    def grid(self, label: str, sheet: str = "") -> Grid:
        keyed = self.holds in ("objects", "") or bool(self.headings)
        head = RowPacker(self._scratch, [Row(0, self.headings)] if any(map(is_filled, self.headings)) else ())
        rows = Rows(self._scratch, [*head.blocks(), *self._packer.blocks()])
        return Grid(label, sheet, rows, counted=self.holds in ("values", "rows"), point_likely=True, keyed=keyed)


def json_cell(value: object) -> Cell:
    """Return the cell of a parsed value. Null is a blank, and a list or an object is a fault."""
    if isinstance(value, (str, Figure, Fault)):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else _NESTED
