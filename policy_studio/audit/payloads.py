"""Entries to and from the bytes that are stored and hashed."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

import orjson


def dumps(data: Any) -> bytes:
    try:
        return bytes(memoryview(orjson.dumps(data)))  # its own result keeps 4 KB, however short
    except orjson.JSONEncodeError:  # a file name that is not Unicode, or an integer past 64 bits
        return json.dumps(data, separators=(",", ":")).encode()


def loads(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        return json.loads(payload)


def array_of(payloads: Iterable[bytes]) -> bytes:
    """One JSON array of them, which is parsed several times faster than they are one by one."""
    return b"[%b]" % b",".join(payloads)


def as_ranges(positions: Iterable[int]) -> list[list[int]]:
    """Each is [first, count]. The order is kept."""
    ranges: list[list[int]] = []
    following = None
    for position in positions:
        if position == following:
            ranges[-1][1] += 1
        else:
            ranges.append([position, 1])
        following = position + 1
    return ranges


def positions_in(ranges: Iterable[list[int]]) -> Iterator[int]:
    for first, count in ranges:
        yield from range(first, first + count)
