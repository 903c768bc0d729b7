"""Numbers, money and percentages as people write them, to exact rationals."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Final

from policy_studio.evidence.cells.spelling import NO_CLUES, Clues, ColumnReading, Spelt, TableMarks, settle
from policy_studio.evidence.cells.units import CURRENCIES, mark_fits, unit_symbol
from policy_studio.evidence.grids import Cell, Fault, Figure
from policy_studio.evidence.names import narrow, shown, tidy
from policy_studio.evidence.options import COMMA, POINT, ColumnCorrection
from policy_studio.evidence.pictures import milliseconds
from policy_studio.logic.limits import WRITTEN_DIGITS
from policy_studio.logic.values import Number, Type, decimal_text, simplest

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
# Their countries write a decimal point, and no amount of them has three decimals.
_POINT_CURRENCIES: Final = ("USD", "GBP", "AUD", "NZD", "SGD", "HKD", "INR", "JPY", "CNY")
_REMARK: Final = re.compile(r"(?:/|\bper\b).*|\b(?:each|net|gross)\b|^.*:", re.IGNORECASE)  # as in `$75 per night`
_MULTIPLIER: Final = re.compile(r"[%‰]|\b(?:[kK]|M|[Mm]io|[Mm]n|[Bb]n|bps?|thousands?|millions?|billions?)\b")
_MILLISECONDS: Final = {"s": 1_000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_CODE_PICTURE: Final = re.compile(r'[0#][\\"]*-"*[0#]')  # as in 00-00-00
_TYPED_DURATION: Final = re.compile(r"[0-9]+(?::[0-9]{2}){1,2}")
_TOO_LONG: Final = Fault(f"The number has more than {WRITTEN_DIGITS} digits, which is the limit.")


def looks_like_number(cell: Cell) -> bool:
    """Return True if the cell is spelt like a number, rightly or wrongly, with or without a currency or unit."""
    if isinstance(cell, Figure):
        return cell.look.shows != "part of a date" and not _CODE_PICTURE.search(cell.look.picture)
    if not isinstance(cell, str):
        return True  # An error stands where a formula was.
    parts = _PARTS.fullmatch(narrow(tidy(cell))[: 2 * WRITTEN_DIGITS])
    if parts is None:
        return False
    before, after = (_SIGN.sub("", side).strip().casefold() for side in (parts[1], parts[4]))
    return (not before or (before in CURRENCIES and before != "r") or len(before) == 3) and len(after) <= 5


def decimal_mark(cell: str) -> str:
    """Return the only decimal mark with which the text is a number, or "" if it is one with both or neither."""
    parts = _PARTS.fullmatch(narrow(tidy(cell))[: 2 * WRITTEN_DIGITS])
    marks = [mark for mark, grammar in _GRAMMARS.items() if parts and grammar.fullmatch(parts[2])]
    return marks[0] if len(marks) == 1 else ""


class NumberColumn:
    """Reads the cells of one column of numbers, money or percentages."""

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
        own_marks = {
            cell: min(value.values)
            for cell, value in reading.values.items()
            if type(value) is Spelt and len(value.values) == 1
        }
        reading.clues = clues
        used = settle(reading, self._settings.decimal, "--decimal", self._undecided)
        if len(used) > 1:
            self._refuse_odd_marks(own_marks)
        reading.spellings += [f"decimal {spelling}" for spelling in used]
        if self._wanted.percent:
            self._scale_percentages()
        return reading

    def _figure(self, cell: Figure) -> Number | Fault:
        look, wanted, stored = cell.look, self._wanted, _STORED.fullmatch(cell.text)
        if look.shows in ("clock", "duration"):
            return self._duration(cell)
        if look.shows != "number" or not stored:
            return self._no_number(cell)
        if look.misleading:
            return Fault(f"Its format shows {shown(cell)}, but it holds {cell.text}. Give it a plain format.")
        mark = _REMARK.sub("", look.mark).strip() if wanted.money else look.mark
        fits = bool(mark) and mark_fits(mark, wanted)
        # A column of plain numbers may count anything, as long as the format does not change how much.
        if mark and not fits and (wanted.unit or wanted.percent or _MULTIPLIER.search(mark)):
            return Fault(f"{shown(cell)} is formatted as {shown(mark)}, but the column holds {self._holds}.")
        if fits:
            self._marked.add(cell)
        return _exact(-1 if stored[1] else 1, stored[2], stored[3] or "", stored[4], look.power)

    def _duration(self, cell: Figure) -> Number | Fault:
        """Return a duration in the column's unit.

        A spreadsheet stores 7:30 as 0.3125 days.
        """
        days, unit = float(cell.text), "" if self._wanted.money else unit_symbol(self._wanted.unit)
        if unit not in _MILLISECONDS:
            return Fault(f"{shown(cell)} is a duration, but the column holds {self._holds}. Convert it to a number.")
        if cell.look.shows == "clock" and (not 0 <= days < 1 or "/" in cell.look.picture):
            cause = "is a time of day, or hides whole days"
            return Fault(f"{shown(cell)} {cause}. Format it as [h]:mm, or convert the duration to a number.")
        return simplest(Fraction(milliseconds(days), _MILLISECONDS[unit]))

    def _text(self, cell: str, text: str) -> Any:
        """Return the number that a text spells, a Spelt if that depends on the decimal mark, or a Fault."""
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
        """Return 1 or -1 from what stands around the digits, or a Fault if that names another unit."""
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
        if _TYPED_DURATION.fullmatch(str(cell).strip()) and unit_symbol(self._wanted.unit) in _MILLISECONDS:
            return Fault(f"{shown(cell)} is not a number. Convert the duration to a number of {self._wanted.unit}.")
        return Fault.correctable(f"{shown(cell)} is not a number.")

    def _table_marks(self) -> TableMarks:
        """Return the table's decimal marks. If they have not been counted yet, ask for the column to be read again."""
        self._reading.needs_marks = self._reading.clues.marks is None
        return self._reading.clues.marks or TableMarks()

    def _refuse_odd_marks(self, own_marks: Mapping[Cell, str]) -> None:
        """Refuse the cells that have the rarer decimal mark.

        In a column of decimal points, 12,5000 is more likely a slip than twelve and a half.
        """
        usual = self._table_marks().usual
        for cell, mark in own_marks.items():
            if not usual:
                cause = "is in a column that has both decimal points and decimal commas. Write its numbers alike."
                self._reading.values[cell] = Fault(f"{shown(cell)} {cause}")
            elif mark != usual:
                cause = f"contradicts the decimal {usual}s of its column. Write it with a decimal {usual}."
                self._reading.values[cell] = Fault(f"{shown(cell)} {cause}")

    def _undecided(self, cell: Cell, spelt: Spelt) -> Any:
        """Read 1,200 or 1.200 where the column does not say which mark is the decimal one."""
        mixed = bool(self._reading.clues.spellings)
        if not mixed and (mark := self._mark_from_outside(cell)):
            if (spelling := f"decimal {mark}") not in self._reading.spellings:
                self._reading.spellings.append(spelling)
            return spelt.values[mark]
        point, comma = (decimal_text(spelt.values[spelling]) for spelling in (POINT, COMMA))
        return Fault.of_ambiguity(
            f"{shown(cell)} is ambiguous: it may be {point} or {comma}, and the table does not settle it.",
            "Give --decimal point or --decimal comma.",
        )

    def _mark_from_outside(self, cell: Cell) -> str:
        """Return the decimal mark that the other columns show, or else the declared type and the file; or ""."""
        marks, wanted = self._table_marks(), self._wanted
        if marks.others:
            return min(marks.others) if len(marks.others | marks.unread) == 1 else ""
        if COMMA in marks.unread:
            return ""
        if self._point_likely and marks.unread:
            return POINT
        if "," not in str(cell):
            # A German sheet that is saved with commas has 1.125 for 1125, but hardly as a percentage.
            return POINT if self._point_likely and wanted.percent else ""
        if wanted.money and wanted.unit in _POINT_CURRENCIES:
            return POINT if self._point_likely or cell in self._marked else ""
        sign_first = wanted.money and cell in self._marked and str(cell).rstrip(" )")[-1].isdigit()  # as in €1,200
        return POINT if self._point_likely and (wanted.whole or sign_first) else ""

    def _scale_percentages(self) -> None:
        """Turn the percentages into fractions.

        So far 50% is 50. A bare 0.5 is a half, unless the column gives cause to think that it is 0.5%.
        """
        values = self._reading.values
        bare = {
            cell: value
            for cell, value in values.items()
            if cell not in self._marked and not isinstance(value, Fault) and value != 0
        }
        meaning = self._settings.percent
        if not meaning:
            clues = self._reading.clues
            large = clues.large or any(abs(value) > 1 for value in bare.values())
            self._reading.clues = clues._replace(large=large, marked=clues.marked or bool(self._marked))
            if "%" in self._heading:
                meaning = "points" if large else ""
            elif not large and not self._reading.clues.marked:
                meaning = "fractions"
        in_points = self._marked | bare.keys() if meaning == "points" else self._marked
        for cell in in_points:
            if not isinstance(values[cell], Fault):
                values[cell] = simplest(Fraction(values[cell], 100))
        if meaning:
            if bare:
                self._reading.spellings.append(f"percent as {meaning}")
            return
        for cell, value in bare.items():
            values[cell] = Fault.of_ambiguity(
                f"{shown(cell)} is ambiguous: it may be {decimal_text(value)}% or {decimal_text(value * 100)}%.",
                "Write it with %, or give --percent points or --percent fractions.",
            )


def _exact(sign: int, whole: str, part: str, exponent: str | None, shift: int = 0) -> Number | Fault:
    """Return the number that these digits spell, times ten to the power of `shift`."""
    if len(whole) + len(part) > WRITTEN_DIGITS or (
        exponent and (len(exponent) > 6 or abs(int(exponent)) > WRITTEN_DIGITS)
    ):
        return _TOO_LONG
    digits, power = sign * int(whole + part), int(exponent or 0) + shift - len(part)
    return int(digits * 10**power) if power >= 0 else simplest(Fraction(digits, 10**-power))
