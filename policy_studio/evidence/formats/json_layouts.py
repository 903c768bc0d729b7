"""How the members of a JSON object make tables: by kind, by id, by columns, or as one record."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final

from policy_studio.evidence import limits
from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.formats.json_lists import JsonList, json_cell
from policy_studio.evidence.formats.json_text import TWICE, JsonText
from policy_studio.evidence.grids import Budget, Cell, is_filled
from policy_studio.evidence.names import folded, shown
from policy_studio.evidence.spill import SpillStore
from policy_studio.language.inflection import plurals

# The keys under which programs put a table without saying what it holds.
_WRAPPERS: Final = ("data", "records", "rows", "values", "value", "results", "result", "response", "payload")
_HEADINGS: Final = ("columns", "headers", "header", "headings", "fields", "cols")
_ID_KEY: Final = re.compile(r"(?i:(?:^|[ _-])id)$|[a-z]I[dD]$")
_SAMPLE_KEYS: Final = 50
_DEEPEST: Final = 4

Tables = list[tuple[str, JsonList]]  # each with its name, which is "" if the file's name speaks for it


@dataclass(slots=True)
class _Object:
    """An object that has been read. Its members are cells, lists, plain objects, or objects that may hold tables."""

    members: dict[str, Any]
    by_id: JsonList | None = None  # its plain objects, once they are too many to be columns
    repeated: str | None = None  # a key that it gives twice


class Layouts:
    """Reads a JSON value, and finds the tables in it by its shape and by the headings that the policy knows."""

    def __init__(self, text: JsonText, name: str, is_heading: Callable[[str], bool], scratch: SpillStore) -> None:
        self.problem = ""  # why the value is unusable, which does not matter if it is only the first of many lines
        self._text = text
        self._name = name
        self._is_heading = is_heading
        self._scratch = scratch
        self._budget = Budget(name)

    def listed(self, items: Iterable[Any] = ()) -> JsonList:
        table = JsonList(self._scratch, self._budget)
        for item in items:
            table.add(item)
        return table

    def tables(self) -> Tables:
        """Read the next value of the text, and return the tables that it holds."""
        value = self._value(0)
        if isinstance(value, JsonList):
            return [("", value)]
        if not isinstance(value, _Object) or not value.members:
            return []
        return self._tables(value) or [("", self._record(value))]

    def _value(self, depth: int) -> Any:
        text = self._text
        if text.peek() == "[":
            return self.listed(text.items())
        if text.peek() != "{":
            return json_cell(text.value())
        found = _Object({})
        for key in text.keys():  # noqa: SIM118  it is no dict
            # Below the top, only lists and wrappers are followed. Records are parsed whole, which is faster.
            followed = depth == 0 or (depth < _DEEPEST and (text.peek() == "[" or folded(key) in _WRAPPERS))
            member = self._value(depth + 1) if followed else text.value()
            if key in found.members:
                # Two tables or records of one name must not pass for one bad cell.
                found.repeated, member = key, TWICE if _is_cell(member) else member
            found.members[key] = member
            if found.by_id is None and len(found.members) == limits.COLUMNS + 1 and self._are_records(found):
                found.by_id = self._by_id(found)
            elif found.by_id is not None and _is_object(member):
                found.by_id.add({"id": key} | _plain(member))
                found.members[key] = {}
        return found

    def _tables(self, found: _Object) -> Tables:
        """Return the tables that an object is or holds. There are none if it is one record, or holds no data."""
        members = found.members
        if table := self._with_headings_apart(members) or self._by_columns(members):
            tables = [("", table)]
        elif self._are_records(found):
            tables = [("", found.by_id or self._by_id(found))]
        else:
            tables = self._held_tables(found)
        if tables and found.repeated is not None:
            self.problem = f"gives the key {shown(found.repeated)} twice. Keep one."
        return tables

    def _held_tables(self, found: _Object) -> Tables:
        """Return the tables among an object's members.

        A list inside a record, such as its lines, must not be taken for the records themselves.
        """
        held: Tables = []
        for key, member in found.members.items():
            inner = [("", member)] if isinstance(member, JsonList) else []
            if isinstance(member, _Object):
                inner = self._tables(member)
            held += [(key if folded(name) in ("", *_WRAPPERS) else name, table) for name, table in inner]
        own = [key for key, member in found.members.items() if _is_cell(member) and self._is_heading(key)]
        if not own or not held:
            return held
        wrapped = any(folded(name) in _WRAPPERS for name, _ in held)
        named = [name for name, table in held if self._is_heading(name) and table.holds != "values"]
        if named and not wrapped:
            kind = self._own_kind(own, named)
            return [(kind, self._record(found)), *held] if kind else held
        # An export's own details, such as its id or date, may have the keys of fields too.
        matches = {name: sum(map(self._is_heading, table.headings)) for name, table in held}
        fullest = max(matches, key=matches.__getitem__)
        list_fits_better = matches[fullest] > len(own)
        if (len(own) == 1 and (wrapped or list_fits_better)) or (wrapped and list_fits_better):
            return held
        if list_fits_better or (wrapped and matches[fullest] > 1):
            advice = "Write a list of objects, one for each record."
            self.problem = f"may be one record, or hold its records under {shown(fullest)}. {advice}"
        return []

    def _own_kind(self, keys: Collection[str], named: Collection[str]) -> str:
        """Return the word of the file's name that tells what a record with lists of other kinds is, or ""."""
        taken = {folded(name) for name in named}
        for word in re.findall(r"[^\W\d_]+", self._name.rpartition("/")[2].rpartition(".")[0].casefold()):
            has_id = any(_ID_KEY.search(key) or word in (folded(key), *plurals(folded(key))) for key in keys)
            if has_id and self._is_heading(word) and taken.isdisjoint([word, *plurals(word)]):
                return str(word)
        return ""

    def _record(self, found: _Object) -> JsonList:
        return self.listed([found.members])

    def _are_records(self, found: _Object) -> bool:
        """Return True if its members are records by id, and none of them holds tables instead."""
        members = found.members
        if not members or not all(map(_is_object, members.values())):
            return False
        return not any(self._holds_tables(key, member) for key, member in islice(members.items(), _SAMPLE_KEYS))

    def _holds_tables(self, key: str, found: _Object | dict[str, Any]) -> bool:
        if not isinstance(found, _Object) or not found.members:
            return False
        if all(map(_is_object, found.members.values())):
            return True
        lists = [name for name, member in found.members.items() if isinstance(member, JsonList)]
        has_fields = any(_is_cell(member) and self._is_heading(name) for name, member in found.members.items())
        return bool(lists) and not has_fields and (folded(key) in _WRAPPERS or self._is_heading(key))

    def _by_id(self, found: _Object) -> JsonList:
        return self.listed({"id": key} | _plain(member) for key, member in found.members.items())

    def _with_headings_apart(self, members: Mapping[str, Any]) -> JsonList | None:
        """Read `{"columns": [...], "data": [[...], ...]}`, in which a data frame also gives its `index`."""
        lists = {folded(key): member for key, member in members.items() if isinstance(member, JsonList)}
        head = next((lists[key] for key in _HEADINGS if key in lists), None)
        body = next((lists[key] for key in _WRAPPERS if key in lists and lists[key].holds in ("rows", "")), None)
        if head is None or body is None or not (headings := [str(it) for it in head.column("name")]):
            return None
        index = lists["index"].column() if "index" in lists and lists["index"].count == body.count else None
        ids = None if index is None else _ids(index, headings)
        return body.headed(headings, ids)

    def _by_columns(self, members: Mapping[str, Any]) -> JsonList | None:
        """Read `{"amount": [5, 7]}`, or `{"amount": {"0": 5, "1": 7}}`, as data frames write them."""
        ids = None
        if len(members) > 1 and all(isinstance(it, JsonList) and it.holds == "values" for it in members.values()):
            columns = [member.column() for member in members.values()]
            days = all(looks_like_date(cell) for column in columns for cell in column[-1:] if is_filled(cell))
            if len(set(map(len, columns))) > 1 or (days and not any(map(self._is_heading, members))):
                return None  # they are lists of their own, such as two lists of days
        elif (index := self._index(members)) is not None:
            objects = map(_plain, members.values())
            columns, ids = [[json_cell(it.get(key)) for key in index] for it in objects], _ids(index, members)
        else:
            return None
        return self.listed(map(list, zip(*columns, strict=True))).headed(list(members), ids)

    def _index(self, members: Mapping[str, Any]) -> list[str] | None:
        """Return the keys of the rows if the members are columns, and None if they are records or anything else."""
        if not members or len(members) > limits.COLUMNS or not all(map(_is_object, members.values())):
            return None
        objects = {key: _plain(member) for key, member in members.items()}
        if not any(self._is_heading(key) and all(map(_is_cell, own.values())) for key, own in objects.items()):
            return None
        index = list(dict.fromkeys(key for own in objects.values() for key in own))
        return index if index and not any(map(self._is_heading, index[:_SAMPLE_KEYS])) else None


def _ids(index: list[Any], headings: Collection[str]) -> list[Cell] | None:
    """Return the keys of a data frame's rows if they name its records, and None if they only count them."""
    keys = list(map(str, index))
    counting = all(map(str.isdigit, keys)) and ("0" in keys or any(map(_ID_KEY.search, headings)))
    return None if counting or "id" in map(folded, headings) else index


def _is_object(member: object) -> bool:
    return isinstance(member, (dict, _Object))


def _is_cell(member: object) -> bool:
    return not isinstance(member, (dict, list, _Object, JsonList))


def _plain(member: _Object | dict[str, Any]) -> dict[str, Any]:
    return member.members if isinstance(member, _Object) else member
