"""Entries to and from the bytes that are stored and hashed."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from policy_studio.checker.receipts.entries import compact


def dumps(data: Any) -> bytes:
    """Return the data as compact JSON in UTF-8."""
    try:
        return bytes(memoryview(orjson.dumps(data)))  # Its own result keeps 4 KB, however short.
    except orjson.JSONEncodeError:  # It refuses a file name that is not Unicode, and an integer past 64 bits.
        return compact(data)


def dumps_each(values: Sequence[str | int | None]) -> list[bytes]:
    """Return each of these values as JSON. They are written together, which is many times faster than one by one."""
    try:  # Indenting puts each on a line of its own, between two lines for the brackets.
        return orjson.dumps(list(values), option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ") if values else []
    except orjson.JSONEncodeError:
        return list(map(dumps, values))


def loads(payload: bytes) -> Any:
    """Return the data in a payload, including any that only the standard library could write."""
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        return json.loads(payload)


def array_of(payloads: Iterable[bytes]) -> bytes:
    """Join payloads into one JSON array, which is parsed several times faster than they are one by one."""
    return b"[%b]" % b",".join(payloads)


def as_ranges(positions: Iterable[int]) -> list[list[int]]:
    """Return the positions as ranges of the form [first, count], in the same order."""
    ranges: list[list[int]] = []
    following = None
    for position in positions:
        if position == following:
            ranges[-1][1] += 1
        else:
            ranges.append([position, 1])
        following = position + 1
    return ranges
