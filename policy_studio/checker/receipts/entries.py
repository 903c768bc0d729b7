"""What the log's two compact kinds of entry mean: a decision, and a record."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Final, NamedTuple

from policy_studio.checker.kernel.errors import Json

NO_FACT: Final = ""  # This fills a record's cell where no fact gives the field. A null would state that it is none.


class DecisionEntry(NamedTuple):
    """A logged decision. Its payload is these fields, after the word "decision"."""

    id: int
    run: int  # This is the position of the run's start.
    seconds: int  # They are counted from 1970, in UTC.
    question: str
    answer: Json
    # The proof is the position of the steps that end in its conclusion, or a working: [its record's position, line…].
    proof: Json
    outcome: str  # This is the heading that it was decided under, and is empty for a question that was asked.
    about: Json  # These are its records, as [[kind, name], …].

    @property
    def has_working(self) -> bool:
        return isinstance(self.proof, list)

    @property
    def time(self) -> str:
        return utc_text(self.seconds)


def utc_text(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def in_ranges(position: int, ranges: Json) -> bool:
    """Return True if the position lies in one of the ranges, each of which is a first position and a count."""
    return any(first <= position < first + count for first, count in ranges)


def unpacked_record(entry: Json, run: Json) -> Json:
    """Return the record as a certificate shows it. Its run lists the sources, and the fields of each kind."""
    _, kind, name, source, row_or_line, cells, *extras = entry
    record = {"kind": kind, "name": name}
    if source is not None:
        record["source"] = [*run["sources"][source], row_or_line]
    fields = zip(run["fields"][kind][: len(cells)], cells, strict=True)
    facts = [{"statement": [predicate, name], "outcome": cell} for predicate, cell in fields if cell != NO_FACT]
    further = extras[0] if extras else {}
    if "kind" in further or "name" in further:
        raise ValueError(f"the record {name} gives its kind or its name twice")
    return record | further | {"facts": facts + further.get("facts", [])}
