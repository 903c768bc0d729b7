"""Dates and times as sentences write them, and the zone that reads those without an offset."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timezone, tzinfo
from functools import cache
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.lexer import Word, quote

MONTHS: Final = {
    name: number
    for number, month in enumerate(
        "january february march april may june july august september october november december".split(),
        1,
    )
    for name in (month, month[:3])
}
WEEKDAYS: Final = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@cache
def shipped_zones() -> Mapping[str, str]:
    """Return the names of the zones in the tzdata package, by their lower case. An audit pack's checker has none."""
    import pkgutil

    return {name.casefold(): name for name in (pkgutil.get_data("tzdata", "zones") or b"").decode().split()}


@cache
def _rules_of(name: str) -> tzinfo:
    """Load a zone from the tzdata package. The machine's own database is never used, since machines differ."""
    import io
    import pkgutil
    from zoneinfo import ZoneInfo

    shipped = shipped_zones().get(name.casefold())
    if shipped is None:
        raise ValueError(f"the rules of the time zone {name} are not at hand")
    return ZoneInfo.from_file(io.BytesIO(pkgutil.get_data("tzdata", f"zoneinfo/{shipped}") or b""), shipped)


class Zone:
    """A policy's time zone. `recorded` holds the offsets that a certificate noted, which overrule the zone's rules."""

    def __init__(self, name: str = "UTC", recorded: Mapping[str, str] | None = None) -> None:
        self.name = name
        self._recorded = recorded or {}
        self.is_recorded = recorded is not None  # a certificate is being read again, perhaps with no zone database
        self.noting = True  # while the policy's own text is being read
        self.used: dict[str, str] = {}  # each local time that was read, with the time that it was read as

    def resolve(self, moment: datetime) -> datetime:
        """Give a time a fixed offset. Raises ValueError for one that the zone's clocks skip or repeat."""
        if moment.tzinfo is not None or self.name == "UTC":
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        local = moment.isoformat()
        if local in self._recorded:
            fixed = moment.replace(tzinfo=datetime.fromisoformat(self._recorded[local]).tzinfo or UTC)
        else:
            first, second = (moment.replace(tzinfo=_rules_of(self.name), fold=fold).utcoffset() for fold in (0, 1))
            if first is None or first != second:
                raise ValueError(f"the clocks in {self.name} change then, so it needs an offset such as +01:00")
            fixed = moment.replace(tzinfo=timezone(first))
        if self.noting:
            self.used[local] = fixed.isoformat()
        return fixed

    def local(self, instant: datetime) -> datetime:
        """Return the same instant as the zone's clocks show it."""
        if self.name == "UTC":
            return instant.astimezone(UTC)
        return datetime.fromisoformat(instant.astimezone(_rules_of(self.name)).isoformat())

    def start_of(self, day: date) -> datetime:
        """Return the time at which the day begins."""
        try:
            return self.resolve(datetime.combine(day, time()))
        except ValueError:  # Some zones change their clocks at midnight.
            return self.resolve(datetime.combine(day, time(2)))


def moment_length(words: Sequence[Word], at: int) -> int:
    """Return how many words a date or a time takes up here, or 0 if none starts."""
    if words[at].kind in ("date", "time"):
        return 1
    if words[at].key not in MONTHS and not words[at].key.isdigit():
        return 0
    shape = [_part_of_date(word) for word in words[at : at + 4]]
    for form in (["number", "month", "number"], ["month", "number", "number"], ["month", "number", ",", "number"]):
        if shape[: len(form)] == form:
            year = words[at + len(form) - 1].key
            return len(form) if len(year) == 4 else 0
    return 0


def _part_of_date(word: Word) -> str:
    if word.key in MONTHS:
        return "month"
    if word.key.isdigit():
        return "number"
    return "," if word.key == "," else "other"


def read_date_or_time(words: Sequence[Word], zone: Zone) -> date:
    """Read words that `moment_length` has measured, or raise Refusal if there is no such date or time."""
    try:
        if words[0].kind == "time":
            return zone.resolve(datetime.fromisoformat(words[0].text.upper()))
        if words[0].kind == "date":
            return date.fromisoformat(words[0].text)
        month, day = (words[0], words[1]) if words[0].key in MONTHS else (words[1], words[0])
        return date(int(words[-1].key), MONTHS[month.key], int(day.key))
    except (ValueError, OverflowError) as error:
        raise Refusal(words, f"{quote(words)} is no date or time: {error}. Correct it.") from None


def read_moment(words: Sequence[Word], zone: Zone) -> datetime:
    """Read a clock's setting, or raise Refusal. A date alone means its start."""
    if not words or moment_length(words, 0) != len(words):
        raise Refusal(words, f"{quote(words)} is not a date. Write it like 2026-03-10 or 2026-03-10T09:00+01:00.")
    moment = read_date_or_time(words, zone)
    return moment if isinstance(moment, datetime) else zone.start_of(moment)


def clock_time_length(words: Sequence[Word], at: int) -> int:
    """Return how many words a time of day such as `08:00` or `21:00:30` takes up here, or 0 if there is none."""
    end = at + 1
    while words[at].kind == "number" and end + 1 < min(len(words), at + 5) and words[end].key == ":":
        if words[end + 1].kind != "number" or words[end + 1].start != words[end - 1].end + 1:
            break
        end += 2
    return end - at if end > at + 1 else 0


def read_clock_time(words: Sequence[Word]) -> int:
    """Return the seconds since midnight, for words that `clock_time_length` has measured."""
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", "".join(word.key for word in words))
    if found is None:
        raise Refusal(words, f"{quote(words)} is no time of day. Write one from 00:00 to 23:59:59.")
    hours, minutes, seconds = map(int, found.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
