"""What a number format says about a cell: whether it is a date, its currency or unit, and how it is shown.

Formats are spelt as Excel's codes. The styles of an OpenDocument file are translated into these.
"""

from __future__ import annotations

import locale
import math
import operator
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Final, NamedTuple

from policy_studio.evidence import pictures
from policy_studio.evidence.cells.units import CURRENCIES, local_currency
from policy_studio.evidence.grids import Cell, Fault, Figure, Look
from policy_studio.evidence.pictures import DAY_ZERO, PLACEHOLDERS, PictureToken, tokens

_LONGEST_CODE: Final = 1_000
_FIRST_SURE_DAY: Final = 61  # Excel counts a 29 February 1900 that never was
_DAYS_TO_1904: Final = 1_462
_DAYS_TO_10000: Final = 2_958_465.999_999
_LONGEST_DURATION: Final = 20_000  # days; a larger number is a date and time of which only the time is shown
_SECTION: Final = re.compile(r'((?:"[^"]*"?|[\\_*].?|\[[^\]]*\]?|[^;])*);', re.DOTALL)
_NOT_CODE: Final = re.compile(r'"[^"]*"?|[\\_*].|\[(?![hms]+\])[^\]]*\]|(?<!r)ss?\]?[.,]0+', re.IGNORECASE)
_CONDITION: Final = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?[0-9]+(?:\.[0-9]+)?)\]")
_COMPARISONS: Final = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_LOCALE: Final = re.compile(r"\[\$([^\]-]*)-([^\]]+)\]")
_WORD: Final = re.compile(r"(?:[^\W\d_]|[%‰°$¢£¥฿\u20a0-\u20bf])[^\s()]*")
# By the number of commas that divide a number by a thousand: the words that tell the reader so.
_MAGNITUDES: Final = {
    1: re.compile(r"\b(?:thousands?|ths|tsd\.?|k)(?![\w.])|\b[kt](?=€|[A-Z]{3}\b)", re.IGNORECASE),
    2: re.compile(r"\b(?:millions?|mio\.?|mill?|mln|mn|mm|m)(?![\w.])|\bm(?=[A-Z]{3}\b)", re.IGNORECASE),
    3: re.compile(r"\b(?:billions?|mrd\.?|bn|b)(?![\w.])", re.IGNORECASE),
}
_DEBIT_OR_CREDIT: Final = re.compile(r"\b[cd]r\b\.?", re.IGNORECASE)


class FormatSection(NamedTuple):
    """The part of a format that applies to numbers that meet its condition."""

    condition: tuple[str, float] | None
    look: Look


class NumberFormat:
    """A parsed format code, which turns what a file stores into cells."""

    def __init__(self, code: str) -> None:
        parts = _SECTION.findall(f"{code[:_LONGEST_CODE]};") or [""]
        for_text = parts[-1] if any(token.is_code("@") for token in tokens(parts[-1], dated=False)) else "@"
        if len(parts) > 1 and (len(parts) > 3 or parts[-1] == for_text):
            parts.pop()
        self._sections = _sections(parts)
        self._text_tokens = tokens(for_text, dated=False)
        self.adds_to_text = any(token.sort == "literal" and token.text.strip() for token in self._text_tokens)

    def look(self, number: float) -> Look:
        """Return the look of the first section whose condition the number meets."""
        for condition, look in self._sections:
            if condition is None:
                return look
            comparison, limit = condition
            if _COMPARISONS[comparison](number, limit):
                return look
        return Look()

    def text_cell(self, text: str) -> str:
        """Return what a cell of text shows, which a format such as `"INV-"@` adds to."""
        if not (self.adds_to_text and text.strip()):
            return text
        return "".join(text if token.is_code("@") else token.text for token in self._text_tokens)

    def number_cell(self, number: float, from_1904: bool = False) -> Cell:
        """Return the cell of a stored number, which the format may make a date. `from_1904` is the workbook's epoch."""
        if not math.isfinite(number):
            return Fault(f"{number} is not a number.")
        look = self.look(number)
        if look.shows == "number":
            return Figure(f"{number:.15g}", look)  # a spreadsheet shows 15 significant digits
        if look.shows in ("clock", "duration") and abs(number) < _LONGEST_DURATION:
            return Figure(repr(number), look)
        days = number
        if from_1904:
            days += _DAYS_TO_1904
        elif number < _FIRST_SURE_DAY:
            days += 1
        if number < 1 or days >= _DAYS_TO_10000:
            return Fault(f"It is formatted as a date or time, but holds {number:.15g}, which is no day.")
        return _moment_cell(pictures.moment(days), look)

    def iso_cell(self, text: str) -> Cell:
        """Return the cell of a date or time that the file spells out. Programs leave a float's error in its seconds."""
        try:
            if re.match("[0-9]{2}:", text):
                since_midnight = datetime.fromisoformat(f"{DAY_ZERO.date()}T{text}".removesuffix("Z")) - DAY_ZERO
                return self.duration_cell(since_midnight / timedelta(days=1))
            moment = pictures.to_the_millisecond(datetime.fromisoformat(text))
        except (ValueError, OverflowError, TypeError):
            return text
        look = self.look(1)
        if look.shows == "number":
            look = Look(shows="time" if "T" in text else "date")
        return moment.isoformat() if moment.tzinfo else _moment_cell(moment, look)

    def duration_cell(self, days: float) -> Cell:
        """Return the cell of a number that the file itself calls a time."""
        known = self.look(days).shows in ("clock", "duration")
        return (self if known else number_format("h:mm:ss" if 0 <= days < 1 else "[h]:mm:ss")).number_cell(days)


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat:
    return NumberFormat(code)


def _moment_cell(moment: datetime, look: Look) -> Cell:
    if look.shows == "part of a date":
        return Figure(repr((moment - DAY_ZERO) / timedelta(days=1)), look)
    return moment.isoformat().removesuffix("T00:00:00" if look.shows == "date" else "")


def _sections(parts: Sequence[str]) -> list[FormatSection]:
    """Return the sections of a format's pictures.

    Without conditions of their own, the sections are for positive numbers, negative ones and zero.
    """
    usual: list[tuple[str, float] | None] = [(">", 0), ("<", 0)] if len(parts) > 2 else [(">=", 0)] * (len(parts) - 1)
    usual += [None] * (len(parts) - len(usual))
    looks = list(map(_look, parts))
    if len({word.lower() for look in looks for word in _DEBIT_OR_CREDIT.findall(look.mark)}) > 1:
        # Where one section says Dr and another Cr, these only spell the sign.
        looks = [look._replace(mark=_DEBIT_OR_CREDIT.sub("", look.mark).strip()) for look in looks]
    sections = []
    for part, condition, look in zip(parts, usual, looks, strict=True):
        if found := _CONDITION.search(part):
            condition = found[1], float(found[2])
        if looks[0].shows != "number" and not look.picture.strip():
            look = looks[0]
        elif not look.mark and not _CONDITION.search(parts[0]):
            # A dash for zero, or a bare negative number, is still in the first section's currency or unit.
            look = look._replace(mark=looks[0].mark, power=looks[0].power)
        sections.append(FormatSection(condition, look))
    return sections


def _look(picture: str) -> Look:
    """Return what a picture shows: a number, a date, a time or a duration."""
    codes = _NOT_CODE.sub(lambda found: "s" if found[0].lower().startswith("s") else "", picture).lower()
    has_digits = re.search("[0#?@]|general", codes) and not re.search("yy|h:m", codes)
    if has_digits or not re.search("[dmyhs]", codes):
        return _number_look(picture)
    if "[" in codes:
        return Look(mark="hours", picture=picture, shows="duration")
    if re.search("[hs]", codes):
        return Look(picture=picture, shows="time" if re.search("[dy]", codes) else "clock")
    whole_date = re.search("(?<!d)dd?(?!d)", codes) and "m" in codes and re.search("[yeb]", codes)
    foreign = any(not _locale(found[2]).startswith("en") for found in _LOCALE.finditer(picture))
    return Look(picture=picture, shows="date" if whole_date or foreign else "part of a date")


def _number_look(picture: str) -> Look:
    parts = tokens(_LOCALE.sub(_with_currency_code, picture), dated=False)
    codes = "".join(part.text for part in parts if part.sort == "code")
    if codes in ("general", "@", "") and not any(part.sort == "literal" for part in parts):
        return Look()
    if not codes:
        return Look(picture=picture)  # it shows a word in place of the number
    beside = "".join(part.text if part.sort == "literal" or part.text == "%" else " " for part in parts)
    mark, power = " ".join(word.rstrip("-+") for word in _WORD.findall(beside)), 2 * codes.count("%")
    if thousands := sum(map(len, re.findall(r",+(?![0#?,])", codes))):
        mark, named = _MAGNITUDES[min(thousands, 3)].subn("", mark)
        # `0.0," km"` shows stored metres as kilometres, but `$0,` is only an amount in thousands.
        if not named and re.fullmatch("[a-z]+", mark) and mark not in CURRENCIES:
            power -= 3 * thousands
    misleading = not pictures.is_fraction(picture) and _shows_another_number(parts)
    return Look(" ".join(mark.split()), power, picture, misleading=misleading)


def _shows_another_number(parts: Sequence[PictureToken]) -> bool:
    """Return True if literal text poses as part of the number: `0\\.00` shows 1234 as 12.34."""
    visible = [part for part in parts if part.sort == "literal" or part.is_code(*PLACEHOLDERS)]
    shape = "".join(part.text if part.sort == "literal" else "x" for part in visible)
    last_group = re.search(r"x[.,:](x+)[^x]*$", shape)
    false_point = last_group and len(last_group[1]) != 3 and not any(part.is_code(".") for part in parts)
    return bool(false_point or re.search("x[0-9]|[0-9]x", shape))


def _with_currency_code(found: re.Match[str]) -> str:
    """Return a currency's code in place of a sign that several share: `[$$-1009]` is the dollar of Canada."""
    sign, country = found[1], _locale(found[2]).partition("_")[2][-2:]
    return f'"{local_currency(sign, country) or sign}"'


def _locale(tag: str) -> str:
    """Return a name such as `en_CA` for a Windows locale number or a language tag."""
    if re.fullmatch("[0-9A-Fa-f]{3,8}", tag):
        return locale.windows_locale.get(int(tag, 16) & 0xFFFF, "")
    return tag.replace("-", "_")
