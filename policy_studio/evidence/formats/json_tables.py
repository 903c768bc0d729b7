"""Tables in JSON: one document, or one object a line."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from policy_studio.evidence.formats.json_layouts import Layouts
from policy_studio.evidence.formats.json_lists import JsonList
from policy_studio.evidence.formats.json_text import JsonText
from policy_studio.evidence.grids import Budget, Grid, sheet_label
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.errors import InputError


def json_grids(
    pieces: Callable[[], Iterable[str]], name: str, is_heading: Callable[[str], bool], scratch: SpillStore
) -> list[Grid]:
    """Return a grid for each table in a JSON text.

    `pieces` gives the text from its start, each time that it is called.
    """
    text = JsonText(iter(pieces()), name)
    layouts = Layouts(text, name, is_heading, scratch)
    try:
        tables = layouts.tables()
        if text.peek():
            return [_by_lines(JsonText(iter(pieces()), name), name, scratch)]
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    if layouts.problem:
        raise InputError(f"{name} {layouts.problem}")
    if not tables:
        raise InputError(f"{name} holds no table. Write a list of objects, one for each record.")
    return [table.grid(sheet_label(name, sheet) if sheet else name, sheet) for sheet, table in tables]


def _by_lines(text: JsonText, name: str, scratch: SpillStore) -> Grid:
    table, all_objects = JsonList(scratch, Budget(name)), True
    while text.peek():
        table.add(item := text.value())
        all_objects &= isinstance(item, dict)
    if not all_objects:
        raise InputError(f"{name} holds {table.count} JSON documents. Write one list of objects.")
    return table.grid(name)
