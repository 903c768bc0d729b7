"""What the log's two compact kinds of entry mean, a decision and a record, and the keys by which entries are found."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import lru_cache
from typing import Final, NamedTuple

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.sites import SiteName, json_text

NO_FACT: Final = ""  # This fills a record's cell where no fact gives the field. A null would state that it is none.
_LISTS: Final = ("complete", "unreadable")  # Several of a record's further objects may add to these.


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
    for further in extras:
        if "kind" in further or "name" in further:
            raise ValueError(f"the record {name} gives its kind or its name twice")
        if "disclosed" in further:
            raise ValueError(f"the record {name} is not whole")
        facts += further.get("facts", [])
        marks = {key: sorted([*record[key], *further[key]]) for key in _LISTS if key in record and key in further}
        record |= further | marks
    record.pop("facts", None)  # They stand last.
    return record | {"facts": facts}


# The payload of a record, a selection or a part starts with its key, which ends with the payload's only tab.


def record_key(kind: str, name: str) -> bytes:
    return b'["record",%b,%b,\t' % (compact(kind), compact(name))


def selection_key(run: int, site: SiteName | None, key_text: str) -> bytes:
    return b"%b%b,\t" % (site_prefix(run, site), _utf8(key_text))


@lru_cache(maxsize=4096)
def site_prefix(run: int, site: SiteName | None) -> bytes:
    """Return how the keys of a site's selections start. An input selection has no site."""
    return b'["selection",%d,%b,' % (run, compact(site))


def part_key(run: int, digest: str) -> bytes:
    return b'["part",%d,%b,\t' % (run, compact(digest))


def compact(data: Json) -> bytes:
    """Return the data as JSON in UTF-8, with no spaces and no escapes but those that it needs."""
    return _utf8(json_text(data))


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # Half of a surrogate pair becomes its escape in JSON.
