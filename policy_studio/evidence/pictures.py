"""The text that a picture shows for a value. A picture is one section of a number format, such as `"INV-"0000`."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Final, Literal, NamedTuple

DAY_ZERO: Final = datetime(1899, 12, 30)
MILLISECONDS_A_DAY: Final = 86_400_000

_MONTHS: Final = "January February March April May June July August September October November December".split()
_WEEKDAYS: Final = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_LITERALS: Final = r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|(?P<padding>_.)|\*.'
# Beside digit placeholders a letter is no part of a date. Programs write `0.00 USD` and `INV-0000` without quotes.
_NUMBER_TOKEN: Final = re.compile(
    rf"{_LITERALS}|\[[^\]]*\]|(?P<code>[0#?]|general|@|e[-+](?=[0#])|%|\.(?=[0#?])|(?<=[0#?,]),)"
    r"|(?P<plain>[^\W\d_]+\.?|.)",
    re.IGNORECASE | re.DOTALL,
)
_DATE_TOKEN: Final = re.compile(
    rf"{_LITERALS}|(?P<code>\[(?:h+|m+|s+)\]|am/pm|a/p|y+|m+|d+|h+|s+|(?<=[s\]])[.,]0+|[eg]+|b+)"
    r"|\[[^\]]*\]|(?P<plain>.)",
    re.IGNORECASE | re.DOTALL,
)
_FRACTION: Final = re.compile(r"([0#?] +)?[0#?]+/([0#?]+|[1-9][0-9]*)")
PLACEHOLDERS: Final = ("0", "#", "?")


class PictureToken(NamedTuple):
    """One code of a picture, such as `0` or `mmm`, or a piece of its literal text."""

    sort: Literal["code", "literal"]
    text: str  # a code is in lower case

    def is_code(self, *codes: str) -> bool:
        return self.sort == "code" and self.text in codes


@lru_cache(maxsize=1024)
def tokens(picture: str, *, dated: bool) -> tuple[PictureToken, ...]:
    """Split a picture into codes and literal text. Colours, conditions and fill characters are dropped."""
    found = []
    for match in (_DATE_TOKEN if dated else _NUMBER_TOKEN).finditer(picture):
        if match["code"]:
            found.append(PictureToken("code", match["code"].lower()))
        elif match.lastgroup:
            found.append(PictureToken("literal", " " if match["padding"] else match[match.lastgroup]))
    return tuple(found)


def is_fraction(picture: str) -> bool:
    return bool(_FRACTION.search(picture))


def number_text(stored: str, picture: str) -> str:
    """Show a number, without thousands separators and with any digits that the picture would round away."""
    parts, number = tokens(picture, dated=False), Decimal(stored)
    codes = "".join(part.text for part in parts if part.sort == "code")
    if "e+" in stored or re.search(r"e[-+]|,$", codes):
        return stored  # the digits that such a cell shows are not its own
    if fraction := _FRACTION.search(picture):
        return _fraction_text(Fraction(number), bool(fraction[1]), fraction[2]) or stored
    digits = f"{(abs(number) * 100 ** codes.count('%')).normalize():f}"
    text = "".join(_filled(parts, digits)).strip()
    if not any(map(str.isalnum, text)):
        return stored  # a picture may hide the number, or show a dash for zero
    signed = number >= 0 or not codes or text[0] in "-(" or text[-1] in "-)"
    return text if signed else f"-{text}"


def _filled(parts: tuple[PictureToken, ...], digits: str) -> list[str]:
    """Return the text of each token, with the digits in place of the placeholders."""
    whole, _, decimals = digits.partition(".")
    whole = whole.lstrip("0")
    by_code = {"general": digits, "@": digits, ",": "", ".": ""}
    texts = [by_code.get(part.text, part.text) if part.sort == "code" else part.text for part in parts]
    point = next((at for at, part in enumerate(parts) if part.is_code(".")), len(parts))
    places = [at for at, part in enumerate(parts) if part.is_code(*PLACEHOLDERS)]
    before, after = [at for at in places if at < point], [at for at in places if at > point]
    for at in reversed(before):
        texts[at] = whole[-1:] or _padding(parts[at])
        whole = whole[:-1]
    for at in after:
        texts[at] = decimals[:1] or _padding(parts[at])
        decimals = decimals[1:]
    if after:
        texts[after[-1]] += decimals
        texts[point] = "." if any(texts[at] for at in after) else ""
    elif before and decimals:
        texts[before[-1]] += f".{decimals}"
    if places:
        first = before[0] if before else point
        texts[first] = whole + texts[first]
    return texts


def _padding(placeholder: PictureToken) -> str:
    """Return what a placeholder shows when no digit is left for it."""
    return "0" if placeholder.text == "0" else ""


def _fraction_text(number: Fraction, mixed: bool, denominator: str) -> str:
    """Return "" if no fraction of the picture's size is the number."""
    near = abs(number).limit_denominator(int(denominator) if denominator.strip("0#?") else 10 ** len(denominator) - 1)
    if abs(near - abs(number)) > Fraction(1, 10**12):
        return ""
    whole, rest = divmod(near, 1) if mixed else (0, near)
    sign = "-" if number < 0 else ""
    return sign + " ".join(str(part) for part in (whole, rest) if part)


def milliseconds(days: float) -> int:
    """Return a number of days in whole milliseconds.

    A float holds a time to a few microseconds only, and a spreadsheet keeps milliseconds.
    """
    return round(days * MILLISECONDS_A_DAY)


def moment(days: float) -> datetime:
    """Return the date and time that a spreadsheet means by a number of days."""
    return DAY_ZERO + timedelta(milliseconds=milliseconds(days))


def to_the_millisecond(when: datetime) -> datetime:
    return when + timedelta(microseconds=round(when.microsecond, -3) - when.microsecond)


def date_text(days: float, picture: str) -> str:
    """Show a date, with English names."""
    day = moment(days)
    month, weekday = _MONTHS[day.month - 1], _WEEKDAYS[day.weekday()]
    texts = {
        "d": f"{day.day}", "dd": f"{day.day:02}", "ddd": weekday[:3], "dddd": weekday,
        "m": f"{day.month}", "mm": f"{day.month:02}", "mmm": month[:3], "mmmm": month, "mmmmm": month[0],
        "y": f"{day.year % 100:02}", "yy": f"{day.year % 100:02}",
    }  # fmt: skip
    parts = tokens(picture, dated=True)
    return "".join(texts.get(part.text, f"{day.year}") if part.sort == "code" else part.text for part in parts)


def clock_text(days: float, picture: str) -> str:
    """Show a time of day or a duration."""
    parts = tokens(picture, dated=True)
    seconds, thousandths = divmod(milliseconds(abs(days)), 1000)
    hours, minutes = seconds // 3600, seconds // 60
    half_days = any(part.is_code("am/pm", "a/p") for part in parts)
    counts = {
        "[h]": hours, "[m]": minutes, "[s]": seconds,
        "h": (hours % 12 or 12) if half_days else hours % 24, "m": minutes % 60, "s": seconds % 60,
    }  # fmt: skip

    def shown(code: str) -> str:
        if "/" in code:
            morning, afternoon = code.upper().split("/")
            return afternoon if hours % 24 >= 12 else morning
        if code.endswith("0"):
            return f".{thousandths:03}"[: len(code)]
        return str(counts.get(re.sub(r"(\w)\1+", r"\1", code), "")).zfill(len(code.strip("[]")))

    sign = "-" if days < 0 else ""
    return sign + "".join(shown(part.text) if part.sort == "code" else part.text for part in parts)
