"""Entries to and from the bytes that are stored and hashed."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from policy_studio.logic.encoding import Json
from policy_studio.logic.records import Evidence


def dumps(data: Any) -> bytes:
    try:
        return orjson.dumps(data)
    except orjson.JSONEncodeError:  # a file name that is not Unicode, or an integer past 64 bits
        return json.dumps(data, separators=(",", ":")).encode()


def loads(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        return json.loads(payload)


def as_ranges(positions: Iterable[int]) -> list[list[int]]:
    """Each is [first, count]. The order is kept."""
    ranges: list[list[int]] = []
    for position in positions:
        if ranges and sum(ranges[-1]) == position:
            ranges[-1][1] += 1
        else:
            ranges.append([position, 1])
    return ranges


def positions_in(ranges: Iterable[list[int]]) -> Iterator[int]:
    for first, count in ranges:
        yield from range(first, first + count)


class RecordPacker:
    """The inverse of the checker's `unpacked_record`. What records share is written once, in their run."""

    def __init__(self, evidence: Evidence, wordings: Iterable[str]) -> None:
        # Only the policy's own words go in the run, which is never erased and which every receipt discloses.
        self._public = set(wordings)
        self._sources: dict[tuple[str, str], int] = {}
        self._fields: dict[str, dict[str, int]] = {kind: {} for kind in evidence.records}

    @property
    def layout(self) -> Json:
        fields = {kind: list(places) for kind, places in self._fields.items()}
        return {"sources": [list(source) for source in self._sources], "fields": fields}

    def packed(self, record: Json) -> bytes:
        extras = {key: value for key, value in record.items() if key not in ("kind", "name", "source", "facts")}
        kind, name, source, number = record["kind"], record["name"], None, None
        if "source" in record:
            file, unit, number = record["source"]
            source = self._sources.setdefault((file, unit), len(self._sources))
        items: list[Any] = []
        fields, expected = self._fields[kind], 0
        for fact in record["facts"]:
            wording, *arguments = fact["statement"]
            simple = fact["outcome"] is None or isinstance(fact["outcome"], str | bool)
            if len(fact) == 2 and simple and arguments == [name] and wording in self._public:
                field = fields.setdefault(wording, len(fields))
                items += [fact["outcome"]] if field == expected else [field, fact["outcome"]]
                expected = field + 1
            else:
                items.append(fact)
        return dumps(["record", kind, name, source, number, items, *([extras] if extras else [])])
