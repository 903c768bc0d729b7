"""Dates and times as people write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any, Final

from policy_studio.evidence import pictures
from policy_studio.evidence.cells.spelling import Clues, ColumnReading, Spelt, settle
from policy_studio.evidence.grids import Cell, Fault, Figure
from policy_studio.evidence.names import narrow, shown, tidy
from policy_studio.evidence.options import DAY_FIRST, MONTH_FIRST
from policy_studio.language.lowering.datetimes import MONTHS, Zone

_LONGEST: Final = 80
_FIRST_YEAR: Final = 1000
# Every spreadsheet program reads 00 to 29 as this century. They disagree about the rest.
_LAST_SHORT_YEAR: Final = 29
_FIRST_BIRTH_YEAR: Final = 1910  # of anyone who may still be alive
_BIRTH: Final = re.compile(r"birth|born|\bd\.?o\.?b\b", re.IGNORECASE)
_YEAR_FIRST: Final = "year-first"
_MONTHS: Final = MONTHS | {"sept": 9}
_CLOCK: Final = re.compile(
    r"(?:t|,? +(?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<part>[0-9]+))?)?"
    r" *(?:(?P<half>[ap])\.?m\.?)? *(?P<utc>z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-5][0-9])?)?$"
)
_ISO_DATE: Final = re.compile(r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}")
_ISO_TIME: Final = re.compile(
    rf"{_ISO_DATE.pattern}[T ](?:[01][0-9]|2[0-3])(?::[0-5][0-9]){{1,2}}(?:Z|[-+][01][0-9]:[0-5][0-9])?"
)
# No clock is finer than nine digits. More are the error of the float in which a spreadsheet holds a time.
_FLOAT_TIME: Final = re.compile(rf"{_ISO_DATE.pattern}[t ][0-9:]{{8}}\.[0-9]{{10,}}")
_WEEKDAY: Final = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_ORDINAL: Final = re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b(?: of\b)?")
_YEAR_MONTH_DAY: Final = re.compile(r"([0-9]{4})(?:[-/.年] ?)([0-9]{1,2})(?:[-/.月] ?)([0-9]{1,2})[.日]?")
_COMPACT: Final = re.compile(r"((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})")
_YEAR_LAST: Final = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_NAMED: Final = tuple(
    re.compile(pattern.replace("_", "[-/., ]"))
    for pattern in (
        r"(?P<day>[0-9]{1,2})_*(?P<month>[a-z]+)_*(?P<year>[0-9]{4}|[0-9]{2})",
        r"(?P<month>[a-z]+)_*(?P<day>[0-9]{1,2})_+(?P<year>[0-9]{4}|[0-9]{2})",
        r"(?P<year>[0-9]{4})_*(?P<month>[a-z]+)_*(?P<day>[0-9]{1,2})",
    )
)


def looks_like_date(cell: Cell) -> bool:
    """Return True if the cell is spelt like a date, whether or not the calendar has it."""
    if not isinstance(cell, str):
        return isinstance(cell, Figure) and cell.look.shows == "part of a date"
    text = _plain(_CLOCK.sub("", narrow(tidy(cell[:_LONGEST])).lower()))
    return any(form.fullmatch(text) for form in (_YEAR_MONTH_DAY, _YEAR_LAST)) or _named(text) is not None


class DateColumn:
    """Reads the cells of one column of dates, or of dates with times."""

    def __init__(self, with_time: bool, heading: str, order: str, zone: Zone, in_workbook: bool) -> None:
        self._of_births = bool(_BIRTH.search(heading))
        self._in_workbook = in_workbook
        self._with_time = with_time
        self._order = order
        self._zone = zone
        self._warnings: dict[str, Cell] = {}

    def read(self, texts: Mapping[str | Figure, str], clues: Clues) -> ColumnReading:
        reading = ColumnReading(clues=clues)
        texts = {cell: _stored_date(cell) if isinstance(cell, Figure) else text for cell, text in texts.items()}
        reading.values = {
            cell: self._iso(text) or self._cell(cell, narrow(text).lower()) for cell, text in texts.items()
        }
        reading.spellings = settle(reading, self._order, "--dates", _undecided)
        if self._in_workbook:
            _refuse_swapped(reading, texts)
        reading.warnings = {message: (cell, message) for message, cell in self._warnings.items()}
        return reading

    def _iso(self, text: str) -> date | datetime | None:
        """Return a date or time in the common ISO form quickly, or None for a text that needs a closer look."""
        if not (_ISO_TIME if self._with_time else _ISO_DATE).fullmatch(text):
            return None
        try:
            if not self._with_time:
                return date.fromisoformat(text)
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        found = self._at(text, moment.date(), moment.timetz())
        return None if isinstance(found, Fault) else found

    def _cell(self, cell: Cell, text: str) -> Any:
        """Return a cell's date or time, a Spelt if that depends on the order of day and month, or a Fault."""
        if isinstance(cell, Figure) and cell.look.shows in ("clock", "duration"):
            return Fault(f"{shown(cell)} is a time of day or a duration, without a date.")
        text = _without_float_error(text)
        clock = _CLOCK.search(text) if len(text) <= _LONGEST else None
        try:
            days, family = self._days(cell, _plain(text[: clock.start() if clock else _LONGEST + 1]))
            moment = _time(clock) if clock else None
            if self._with_time and moment is None:
                raise ValueError("has no time of day, but the column holds a date and time. Add the time")
            if not self._with_time and moment and moment.replace(tzinfo=None) != time():
                if moment.tzinfo:
                    raise ValueError("is a time with a zone, but the column holds dates. Write the date alone")
                self._warnings.setdefault("The column holds dates, so its times of day are left out.", cell)
        except ValueError as error:
            return Fault(f"{shown(cell)} {error}.")
        values = {
            order: self._at(cell, day, moment) if self._with_time and moment else day for order, day in days.items()
        }
        if family and (len(days) == 1 or len(set(days.values())) > 1):
            return Spelt(values, family)
        return next(iter(values.values()))

    def _days(self, cell: Cell, text: str) -> tuple[dict[str, date], str]:
        """Return the day under each order that gives one; and the separator, if the order is not plain to see."""
        family = ""
        if found := _YEAR_MONTH_DAY.fullmatch(text) or _COMPACT.fullmatch(text):
            orders = {"": (int(found[1]), int(found[2]), int(found[3]))}
        elif found := _YEAR_LAST.fullmatch(text):
            first, family, second, year = int(found[1]), found[2], int(found[3]), self._year(cell, found[4])
            orders = {DAY_FIRST: (year, second, first), MONTH_FIRST: (year, first, second)}
            if len(text) == len("26-03-02") and len(found[4]) == 2 and first <= _LAST_SHORT_YEAR:
                orders[_YEAR_FIRST] = (2000 + first, second, int(found[4]))
        elif found := _named(text):
            orders = {"": (self._year(cell, found["year"]), _MONTHS[found["month"]], int(found["day"]))}
        elif re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
            raise ValueError(
                "is a number, perhaps a spreadsheet's serial number for a date. Format the column as dates"
            )
        else:
            example = "2026-03-31 14:30 or 2026-03-31T14:30+02:00" if self._with_time else "2026-03-31"
            wanted = "date and time" if self._with_time else "date"
            raise ValueError(f"is not a {wanted}. Write it like {example}")
        days = {order: day for order, parts in orders.items() if (day := _day(*parts))}
        if not days.keys() - {_YEAR_FIRST}:
            raise ValueError("is not a day of the calendar")
        return days, family

    def _year(self, cell: Cell, digits: str) -> int:
        if len(digits) == 4:
            return int(digits)
        if int(digits) > _LAST_SHORT_YEAR or (self._of_births and 1900 + int(digits) >= _FIRST_BIRTH_YEAR):
            raise ValueError(f"is ambiguous: it may be in 19{digits} or 20{digits}. Write the year with four digits")
        self._warnings.setdefault(f"Years of two digits are read as 2000 to 20{_LAST_SHORT_YEAR}.", cell)
        return 2000 + int(digits)

    def _at(self, cell: Cell, day: date, moment: time) -> datetime | Fault:
        try:
            found = self._zone.resolve(datetime.combine(day, moment))
            found.astimezone(UTC)
        except ValueError as error:
            return Fault(f"{shown(cell)} cannot be read: {error}.")
        except OverflowError:
            return Fault(f"{shown(cell)} is past the end of the calendar.")
        return found


def _stored_date(cell: Figure) -> str:
    """Return the whole date of a cell that shows only a part of it, and what any other shows."""
    if cell.look.shows == "part of a date":
        return pictures.moment(float(cell.text)).isoformat().removesuffix("T00:00:00")
    return str(cell)


def _without_float_error(text: str) -> str:
    if found := _FLOAT_TIME.match(text):
        with suppress(ValueError, OverflowError):
            return pictures.to_the_millisecond(datetime.fromisoformat(found[0])).isoformat(" ") + text[found.end() :]
    return text


def _refuse_swapped(reading: ColumnReading, texts: Mapping[str | Figure, str]) -> None:
    """Refuse the date cells of a column that a spreadsheet seems to have converted with day and month swapped.

    Given day-first text, a month-first spreadsheet turns 03/04 into 4 March and leaves 14/04 as text. So the sign is
    that no date cell has a day above 12, and every date that is still text has one.
    """
    stored = {cell: (text[5:7], text[8:10]) for cell, text in texts.items() if _ISO_DATE.match(text)}
    typed = [max(int(found[1]), int(found[3])) for text in texts.values() if (found := _YEAR_LAST.match(text))]
    unswapped = any(int(day) > 12 for _, day in stored.values()) or any(day <= 12 for day in typed)
    clues = reading.clues
    reading.clues = clues._replace(text_dates=clues.text_dates or bool(typed), unswapped=clues.unswapped or unswapped)
    if reading.clues.text_dates and not reading.clues.unswapped:
        for cell, (month, day) in stored.items():
            if month != day:
                reading.values[cell] = Fault(
                    f"{shown(texts[cell])} may have its day and month swapped: only the dates with a day above 12 are "
                    "still text, as when a spreadsheet converts dates in the wrong order. Import the column again, "
                    "as text or in the right order."
                )


def _plain(text: str) -> str:
    """Return a date's text without its weekday and the ending of its ordinal."""
    return _ORDINAL.sub("", _WEEKDAY.sub("", text))


def _named(text: str) -> re.Match[str] | None:
    return next((found for form in _NAMED if (found := form.fullmatch(text)) and found["month"] in _MONTHS), None)


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year >= _FIRST_YEAR else None
    except ValueError:
        return None


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    try:
        if clock["half"]:
            if not 1 <= hour <= 12:
                raise ValueError
            hour = hour % 12 + (12 if clock["half"] == "p" else 0)
        offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset) if clock["sign"] or clock["utc"] else None
        part = clock["part"] or ""
        # What is finer than a microsecond is dropped, but a moment just after a full second stays after it.
        microseconds = int(part[:6].ljust(6, "0")) or int(bool(part.strip("0")))
        return time(hour, int(clock["minute"]), int(clock["second"] or 0), microseconds, zone)
    except ValueError:
        raise ValueError("has a time that no clock shows") from None


def _undecided(cell: Cell, spelt: Spelt) -> Fault:
    days = dict.fromkeys(value.isoformat()[:10] for value in spelt.values.values() if isinstance(value, date))
    return Fault.of_ambiguity(
        f"{shown(cell)} is ambiguous: it may be {' or '.join(days) or 'one of two days'}, and the column does not "
        "settle it.",
        "Give --dates day-first or --dates month-first.",
    )
