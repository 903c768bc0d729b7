"""Numbers, money and percentages as people write them, to exact rationals."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Final

from policy_studio.evidence.cells.spelling import NO_CLUES, Clues, ColumnReading, Spelt, settle
from policy_studio.evidence.grids import Cell, Fault, Figure
from policy_studio.evidence.names import narrow, shown, tidy
from policy_studio.evidence.options import COMMA, POINT, ColumnCorrection
from policy_studio.language.inflection import plurals
from policy_studio.logic.limits import WRITTEN_DIGITS
from policy_studio.logic.values import Number, Type, decimal_text, simplest

# Signs and words for currencies, with the codes that each can stand for.
_CURRENCIES: Final = {
    mark: codes.split()
    for marks, codes in {
        "$ dollar dollars": "USD CAD AUD NZD SGD HKD MXN TWD ARS CLP COP", "us$ $us": "USD", "c$ ca$": "CAD",
        "a$ au$": "AUD", "nz$": "NZD", "s$": "SGD", "hk$": "HKD", "r$": "BRL", "€ euro euros": "EUR",
        "£ pound pounds": "GBP", "¥": "JPY CNY", "円": "JPY", "元": "CNY", "₹ rs rs.": "INR", "₩": "KRW", "₽": "RUB",
        "₺": "TRY", "₪": "ILS", "₦": "NGN", "₱": "PHP", "฿": "THB", "₴": "UAH", "₫": "VND", "zł": "PLN", "kč": "CZK",
        "fr. sfr.": "CHF", "kr kr.": "SEK NOK DKK ISK", "r": "ZAR",
    }.items()
    for mark in marks.split()
}  # fmt: skip
_PARTS: Final = re.compile(r"(.*?)((?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?)(?:[eE]([-+]?[0-9]+))?([^0-9]*)")
_SIGNS: Final = {("", ""): 1, ("+", ""): 1, ("-", ""): -1, ("", "-"): -1, ("(", ")"): -1}
_NOT_SIGN: Final = re.compile(r"[^-+()]")
_SIGN: Final = re.compile(r"[-+()]")
_PLAIN: Final = re.compile(r"([0-9]{1,20})\.([0-9]{1,2})")  # most amounts, which are spared the rest
_STORED: Final = re.compile(r"(-?)([0-9]+)(?:\.([0-9]+))?(?:[eE]([-+]?[0-9]+))?")


def _grammar(point: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<group>[{group}' ])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return re.compile(rf"(?P<whole>[0-9]*|{thousands}{lakhs})(?:[{point}](?P<part>[0-9]+))?")


_GRAMMARS: Final = {POINT: _grammar(".", ","), COMMA: _grammar(",", ".")}
_GROUPING: Final = str.maketrans("", "", ".,' ")
_TOO_LONG: Final = Fault(f"The number has more than {WRITTEN_DIGITS} digits, which is the limit.")


def mark_fits(mark: str, wanted: Type) -> bool:
    """Whether a sign or a word beside a number names the declared currency or unit."""
    mark, unit = mark.casefold(), wanted.unit.casefold()
    if wanted.percent:
        return mark in ("%", "percent", "per cent")
    if wanted.money:
        return mark == unit or wanted.unit in _CURRENCIES.get(mark, ())
    return bool(unit) and (mark == unit or (len(mark) > 2 and (mark in plurals(unit) or unit in plurals(mark))))


def looks_like_number(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return True  # an error stands where a formula was
    parts = _PARTS.fullmatch(narrow(tidy(cell))[: 2 * WRITTEN_DIGITS])
    if parts is None:
        return False
    before, after = (_SIGN.sub("", side).strip() for side in (parts[1], parts[4]))
    return (not before or before.casefold() in _CURRENCIES.keys() - {"r"} or len(before) == 3) and len(after) <= 5


class NumberColumn:
    def __init__(self, wanted: Type, heading: str, settings: ColumnCorrection, point_likely: bool) -> None:
        self._wanted = wanted
        self._heading = heading
        self._settings = settings
        self._point_likely = point_likely
        self._reading = ColumnReading()
        self._marked: set[Cell] = set()  # those that carry their currency, unit or %

    def read(self, texts: Mapping[str | Figure, str], clues: Clues = NO_CLUES) -> ColumnReading:
        reading = self._reading
        reading.values = {
            cell: self._text(cell, text) if isinstance(cell, str) else self._figure(cell)
            for cell, text in texts.items()
        }
        comma = any(type(value) is Spelt and POINT not in value.values for value in reading.values.values())
        reading.clues = clues._replace(comma=comma or clues.comma)
        used = settle(reading, self._settings.decimal, "--decimal", self._undecided)
        reading.spellings += [f"decimal {spelling}" for spelling in used]
        if self._wanted.percent:
            self._scale_percentages()
        return reading

    def _figure(self, cell: Figure) -> Number | Fault:
        mark, stored = cell.look.mark, _STORED.fullmatch(cell.text)
        if mark and not mark_fits(mark, self._wanted) and (mark == "%" or self._wanted.unit or self._wanted.percent):
            return Fault(f"{shown(cell)} is formatted as {shown(mark)}, but the column holds {self._holds}.")
        assert stored
        if mark:
            self._marked.add(cell)
        shift = 2 if cell.look.scaled else 0
        return _exact(-1 if stored[1] else 1, stored[2], stored[3] or "", stored[4], shift)

    def _text(self, cell: str, text: str) -> Any:
        if len(text) <= WRITTEN_DIGITS and text.isascii() and text.isdigit():
            return int(text)
        if plain := _PLAIN.fullmatch(text):
            return Spelt({POINT: simplest(Fraction(int(plain[1] + plain[2]), 10 ** len(plain[2])))})
        text = narrow(text)
        if len(text) > 2 * WRITTEN_DIGITS:
            return _TOO_LONG if text[:WRITTEN_DIGITS].translate(_GROUPING).isdigit() else self._no_number(cell)
        if not (parts := _PARTS.fullmatch(text)):
            # An accounting format writes zero as a dash beside the currency.
            zero = self._wanted.money and text.count("-") == 1 and mark_fits(text.strip("- "), self._wanted)
            return 0 if zero else self._no_number(cell)
        before, digits, exponent, after = parts.groups()
        sign = self._sign(cell, before, after) if before or after else 1
        if isinstance(sign, Fault):
            return sign
        values = {
            spelling: _exact(sign, found["whole"].translate(_GROUPING), found["part"] or "", exponent)
            for spelling, grammar in _GRAMMARS.items()
            if (found := grammar.fullmatch(digits))
        }
        if not values or any(isinstance(value, Fault) for value in values.values()):
            return _TOO_LONG if values else self._no_number(cell)
        return values[POINT] if len(values) == 2 and values[POINT] == values[COMMA] else Spelt(values)

    def _sign(self, cell: str, before: str, after: str) -> int | Fault:
        sign = _SIGNS.get((_NOT_SIGN.sub("", before), _NOT_SIGN.sub("", after)))
        if sign is None or any(map(str.isdigit, before)):
            return self._no_number(cell)
        for side in (before, after):
            if mark := _SIGN.sub(" ", side).strip():
                if not mark_fits(mark, self._wanted):
                    return Fault(
                        f"{shown(cell)} has {shown(mark)} beside its number, but the column holds {self._holds}."
                    )
                self._marked.add(cell)
        return sign

    @property
    def _holds(self) -> str:
        wanted = self._wanted
        if wanted.unit:
            return f"money in {wanted.unit}" if wanted.money else f"numbers of {wanted.unit}"
        return "percentages" if wanted.percent else "plain numbers"

    def _no_number(self, cell: Cell) -> Fault:
        return Fault(f"{shown(cell)} is not a number. Correct it, or leave the cell blank.")

    def _undecided(self, cell: Cell, spelt: Spelt) -> Any:
        """1,200 or 1.200, with nothing in the column to say which mark is the decimal one."""
        point, comma = (decimal_text(spelt.values[spelling]) for spelling in (POINT, COMMA))
        measured = self._wanted.unit or self._wanted.whole
        if "," in str(cell):
            likely = self._point_likely or (self._wanted.unit in ("USD", "GBP") and cell in self._marked)
        else:
            likely = self._point_likely and not measured
        if not likely or self._reading.clues.comma:
            return Fault(
                f"{shown(cell)} is ambiguous: it may be {point} or {comma}, and the column does not settle it. "
                "Give --decimal point or --decimal comma.",
                ambiguous=True,
            )
        if not self._reading.warnings:
            advice = f"{shown(cell)} is read as {point}. If the column has decimal commas, give --decimal comma."
            self._reading.warnings["decimal"] = cell, advice
        return spelt.values[POINT]

    def _scale_percentages(self) -> None:
        """So far 50% is 50. A bare 0.5 is a half, unless the column gives cause to think that it is 0.5%."""
        values = self._reading.values
        bare = {c: v for c, v in values.items() if c not in self._marked and not isinstance(v, Fault) and v != 0}
        meaning = self._settings.percent
        if not meaning:
            clues = self._reading.clues
            large = clues.large or any(abs(value) > 1 for value in bare.values())
            self._reading.clues = clues._replace(large=large, marked=clues.marked or bool(self._marked))
            if "%" in self._heading:
                meaning = "points" if large else ""
            elif not large and not self._reading.clues.marked:
                meaning = "fractions"
        for cell in self._marked | bare.keys() if meaning == "points" else self._marked:
            if not isinstance(values[cell], Fault):
                values[cell] = simplest(Fraction(values[cell], 100))
        for cell, value in bare.items() if not meaning else ():
            values[cell] = Fault(
                f"{shown(cell)} is ambiguous: it may be {decimal_text(value)}% or {decimal_text(value * 100)}%. "
                "Write it with %, or give --percent points or --percent fractions.",
                ambiguous=True,
            )
        self._reading.spellings += [f"percent as {meaning}"] if bare and meaning else []


def _exact(sign: int, whole: str, part: str, exponent: str | None, shift: int = 0) -> Number | Fault:
    if len(whole) + len(part) > WRITTEN_DIGITS or (
        exponent and (len(exponent) > 6 or abs(int(exponent)) > WRITTEN_DIGITS)
    ):
        return _TOO_LONG
    digits, power = sign * int(whole + part), int(exponent or 0) + shift - len(part)
    return int(digits * 10**power) if power >= 0 else simplest(Fraction(digits, 10**-power))
