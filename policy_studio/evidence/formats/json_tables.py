"""Tables in JSON: a list of objects or of rows, an object of such lists, objects by id, or one object a line."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, Final

from policy_studio.evidence.grids import Budget, Cell, Fault, Figure, Grid, Row, is_filled, sheet_label
from policy_studio.evidence.names import folded, shown
from policy_studio.logic.errors import InputError

_TWICE: Final = Fault("The object gives this key twice. Keep one.")
_NESTED: Final = Fault("It holds a list or an object, where one value belongs.")


def json_grids(text: str, name: str) -> list[Grid]:
    Budget(name).spend_cells(text.count(","))
    budget, document = Budget(name), _parsed(text, name)
    if isinstance(document, list):
        return [_grid(name, "", document, budget)]
    if not isinstance(document, dict) or not document:
        raise InputError(f"{name} holds no table. Write a list of objects, one for each record.")
    if twice := next((key for key, value in document.items() if value is _TWICE), None):
        raise InputError(f"{name} gives the key {shown(twice)} twice. Keep one.")
    sheets = {key: value for key, value in document.items() if _is_table(value)}
    if sheets:
        return [_grid(sheet_label(name, key), key, value, budget) for key, value in sheets.items()]
    return [_grid(name, "", document if _is_table(document) else [document], budget)]


def _parsed(text: str, name: str) -> Any:
    decoder = json.JSONDecoder(
        parse_float=Figure,
        parse_int=Figure,
        parse_constant=lambda word: Fault(f"{word} is not a number."),
        object_pairs_hook=_object,
    )
    documents, at = [], 0
    try:
        while at < len(text):
            if text[at].isspace():
                at += 1
                continue
            document, at = decoder.raw_decode(text, at)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: this is not JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    if len(documents) > 1 and all(isinstance(document, dict) for document in documents):
        return documents
    if len(documents) != 1:
        raise InputError(f"{name} holds {len(documents)} JSON documents. Write one list of objects.")
    return documents[0]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        found = {}
        for key, value in pairs:
            found[key] = _TWICE if key in found else value
    return found


def _is_table(value: object) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(isinstance(item, dict) for item in value.values())
    return isinstance(value, list)


def _grid(label: str, sheet: str, items: list[Any] | dict[str, Any], budget: Budget) -> Grid:
    if isinstance(items, dict):
        items = [{"id": key} | item for key, item in items.items()]
    if keyed := not items or any(isinstance(item, dict) for item in items):
        rows = _object_rows(items, budget)
    else:
        rows = []
        for number, item in enumerate(items, 1):
            rows.append(Row(number, [*map(_cell, item if isinstance(item, list) else [item])]))
            budget.spend(1, len(rows[-1].cells))
    rows = [row for row in rows if row.fault or any(map(is_filled, row.cells))]
    return Grid(label, sheet, rows, counted=not keyed, point_likely=True, keyed=keyed)


def _object_rows(items: Sequence[Any], budget: Budget) -> list[Row]:
    """Keys that differ only as headings may are one column."""
    keys = dict.fromkeys(key for item in items if isinstance(item, dict) for key in item)
    headings = {folded(key): key for key in reversed(keys)}
    places = {heading: place for place, heading in enumerate(dict.fromkeys(map(folded, keys)))}
    budget.spend(len(items), len(places))
    place_of = {key: places[folded(key)] for key in keys}
    rows = [Row(0, [headings[heading] for heading in places])]
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            rows.append(Row(number, (), "it is not an object"))
            continue
        cells: list[Cell] = [""] * len(places)
        for key, value in item.items():
            cells[place_of[key]] = _TWICE if cells[place_of[key]] else _cell(value)
        rows.append(Row(number, cells))
    return rows


def _cell(value: object) -> Cell:
    if isinstance(value, str | Figure | Fault):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else _NESTED
