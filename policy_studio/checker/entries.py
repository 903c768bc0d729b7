"""What the log's two compact kinds of entry mean: a decision, and a record."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import NamedTuple

from policy_studio.checker.rejection import Json


class DecisionEntry(NamedTuple):
    """The payload is these, after the word "decision"."""

    id: int
    run: int  # the position of the run's start
    seconds: int  # since 1970, in UTC
    question: str
    answer: Json
    proof: int  # the position of the steps that end in its conclusion
    outcome: str
    about: Json  # [[kind, name], …]

    @property
    def time(self) -> str:
        return utc_text(self.seconds)


def utc_text(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def in_ranges(position: int, ranges: Json) -> bool:
    return any(first <= position < first + count for first, count in ranges)


def unpacked_record(entry: Json, run: Json) -> Json:
    """The record as a certificate shows it. Its run lists the sources, and the fields of each kind."""
    _, kind, name, source, number, items, *extras = entry
    record = {"kind": kind, "name": name}
    if source is not None:
        record["source"] = [*run["sources"][source], number]
    facts, field = [], 0
    for item in items:
        if isinstance(item, dict):
            facts.append(item)
        elif type(item) is int:
            field = item
        else:
            facts.append({"statement": [run["fields"][kind][field], name], "outcome": item})
            field += 1
    return record | (extras[0] if extras else {}) | {"facts": facts}
