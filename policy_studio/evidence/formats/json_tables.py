"""Tables in JSON: a list of objects or of rows, an object of such lists, objects by id, or one object a line."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Final

from policy_studio.evidence.formats.json_text import TWICE, JsonText
from policy_studio.evidence.grids import Budget, Cell, Fault, Figure, Grid, Row, is_filled, sheet_label
from policy_studio.evidence.names import folded, shown
from policy_studio.evidence.rows import Pager, Rows
from policy_studio.evidence.scratch import Scratch
from policy_studio.logic.errors import InputError

_NESTED: Final = Fault("It holds a list or an object, where one value belongs.")
_NO_OBJECT: Final = "it is not an object"


def json_grids(pieces: Callable[[], Iterable[str]], name: str, scratch: Scratch) -> list[Grid]:
    """`pieces` gives the text from its start."""
    try:
        document = _Document(JsonText(iter(pieces()), name), name, scratch)
        grids = document.grids()
        if document.text.peek():
            return [_Document(JsonText(iter(pieces()), name), name, scratch).by_lines()]
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    if document.twice is not None:
        raise InputError(f"{name} gives the key {shown(document.twice)} twice. Keep one.")
    if not grids:
        raise InputError(f"{name} holds no table. Write a list of objects, one for each record.")
    return grids


class _Document:
    def __init__(self, text: JsonText, name: str, scratch: Scratch) -> None:
        self.text = text
        self.twice: str | None = None  # the name of two tables, or of two records
        self._name = name
        self._scratch = scratch
        self._budget = Budget(name)

    def _table(self, items: Iterable[Any] = ()) -> _Table:
        table = _Table(self._scratch, self._budget)
        for item in items:
            table.add(item)
        return table

    def by_lines(self) -> Grid:
        table, all_objects = self._table(), True
        while self.text.peek():
            table.add(item := self.text.value())
            all_objects &= isinstance(item, dict)
        if not all_objects:
            raise InputError(f"{self._name} holds {table.count} JSON documents. Write one list of objects.")
        return table.grid(self._name)

    def grids(self) -> list[Grid]:
        """Of the first value in the text."""
        if self.text.peek() == "[":
            return [self._table(self.text.items()).grid(self._name)]
        if self.text.peek() != "{":
            self.text.value()
            return []
        sheets, by_id, record = [], self._table(), dict[str, Any]()
        for key in self.text.keys():  # noqa: SIM118  it is no dict
            member = self._member()
            self.twice = key if key in record else self.twice
            record[key] = _NESTED if isinstance(member, _Table) else _cell(member)
            if isinstance(member, _Table):
                sheets.append(member.grid(sheet_label(self._name, key), key))
            elif isinstance(member, dict):
                by_id.add({"id": key} | member)
        if sheets or not record:
            return sheets
        return [(by_id if by_id.count == len(record) else self._table([record])).grid(self._name)]

    def _member(self) -> Any:
        """A table if it is a list, or an object of nothing but objects."""
        if self.text.peek() == "[":
            return self._table(self.text.items())
        if self.text.peek() != "{":
            return self.text.value()
        by_id, record, twice = self._table(), dict[str, Any](), None
        for key in self.text.keys():  # noqa: SIM118
            value = self.text.value()
            twice = key if key in record else twice
            record[key] = TWICE if key in record else _cell(value)
            if isinstance(value, dict):
                by_id.add({"id": key} | value)
        if not record or by_id.count < len(record):
            return record
        self.twice = self.twice if twice is None else twice
        return by_id


class _Table:
    """Its items are rows until one is an object. Keys that differ only as headings may are one column."""

    def __init__(self, scratch: Scratch, budget: Budget) -> None:
        self.count = 0
        self._scratch = scratch
        self._budget = budget
        self._pager = Pager(scratch)
        self._keyed = False
        self._headings: dict[str, tuple[int, str]] = {}  # by their folded form: the place, and the first spelling
        self._places: dict[str, int] = {}

    def add(self, item: Any) -> None:
        self.count += 1
        if isinstance(item, dict):
            if not self._keyed:
                self._keyed = True
                self._pager = Pager(self._scratch, (Row(number, (), _NO_OBJECT) for number in range(1, self.count)))
            row = Row(self.count, self._cells(item))
        elif self._keyed:
            row = Row(self.count, (), _NO_OBJECT)
        else:
            row = Row(self.count, [*map(_cell, item if isinstance(item, list) else [item])])
        self._budget.spend(1, len(row.cells))
        if row.fault or any(map(is_filled, row.cells)):
            self._pager.add(row)

    def _cells(self, item: dict[str, Any]) -> list[Cell]:
        places = self._places
        for key in () if item.keys() <= places.keys() else item:
            places[key], _ = self._headings.setdefault(folded(key), (len(self._headings), key))
        cells: list[Cell] = [""] * len(self._headings)
        for key, value in item.items():
            cells[places[key]] = TWICE if cells[places[key]] else _cell(value)
        return cells

    def grid(self, label: str, sheet: str = "") -> Grid:
        keyed, headings = self._keyed or not self.count, [heading for _, heading in self._headings.values()]
        head = Pager(self._scratch, [Row(0, headings)] if any(map(is_filled, headings)) else ())
        rows = Rows(self._scratch, [*head.pages(), *self._pager.pages()])
        return Grid(label, sheet, rows, counted=not keyed, point_likely=True, keyed=keyed)


def _cell(value: object) -> Cell:
    if isinstance(value, (str, Figure, Fault)):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else _NESTED
