"""What the log's two compact kinds of entry mean: a decision, and a record."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Final, NamedTuple

from policy_studio.checker.kernel.errors import Json

NO_FACT: Final = ""


class DecisionEntry(NamedTuple):
    """The payload is these, after the word "decision"."""

    id: int
    run: int  # the position of the run's start
    seconds: int  # since 1970, in UTC
    question: str
    answer: Json
    proof: Json  # the position of the steps that end in its conclusion; or a working: [its record's position, line…]
    outcome: str
    about: Json  # [[kind, name], …]

    @property
    def has_working(self) -> bool:
        return isinstance(self.proof, list)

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
    cells = zip(run["fields"][kind][: len(items)], items, strict=True)
    facts = [{"statement": [predicate, name], "outcome": item} for predicate, item in cells if item != NO_FACT]
    further = extras[0] if extras else {}
    if "kind" in further or "name" in further:
        raise ValueError(f"the record {name} gives its kind or its name twice")
    return record | further | {"facts": facts + further.get("facts", [])}
