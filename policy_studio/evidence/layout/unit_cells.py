"""Recognising a cell that names a unit, as in a row of units below the headings."""

from __future__ import annotations

import re
import unicodedata
from typing import Final

from policy_studio.evidence.cells.units import CURRENCIES, mark_fits
from policy_studio.evidence.grids import Cell
from policy_studio.evidence.names import tidy
from policy_studio.logic.values import Type

_CURRENCY_CODES: Final = frozenset(code for codes in CURRENCIES.values() for code in codes)
_SCALE: Final = re.compile(
    r"%|(?<![0-9])000s?\b|\b(?:per ?cent|thousands?|millions?|billions?|lakhs?|crores?|mn|bn|tsd|mio|mrd|teur)\b"
)
_MEASURE: Final = re.compile(
    r"[kmc]?[gml][23²³]?|t|lbs?|oz|mi|ft|h|hrs?|mins?|kwh|(?:kilo)?(?:gram|metre|meter)s?|cents?"
    r"|pence|(?:mile|tonne|ton|litre|liter|gallon|second|minute|hour|day|week|month|year)s"
)
# These say what sort of value a column holds, and nothing of its unit.
_SORTS: Final = frozenset("number numeric decimal integer int float double currency money amount value".split())
_TITLE_UNIT: Final = re.compile(r"(?:\bin|\bcurrency:?)\s+([^(),.;]{1,30})|\(([^()]{1,30})\)", re.IGNORECASE)
_LONGEST_UNIT: Final = 30


def unit_text(cell: Cell) -> str:
    """Return "EUR" for "(in EUR)"."""
    return re.sub("^in ", "", tidy(cell).strip("()[] "), flags=re.IGNORECASE) if isinstance(cell, str) else ""


def is_unit(cell: Cell, wanted: Type | None = None) -> bool:
    """Return True if the cell can only be a currency, a measure or a scale. `wanted` adds its column's own unit."""
    text = unit_text(cell)
    if not text or len(text) > _LONGEST_UNIT or re.search(r"[1-9]|(?<!0)0(?!0)", re.sub("(?<=m)[23]", "", text)):
        return False
    is_measure = _MEASURE.fullmatch(text.casefold()) or (wanted and mark_fits(text, wanted))
    return text != "000" and bool(is_measure or _is_currency_or_scale(text))


def is_scale(text: str) -> bool:
    return bool(_SCALE.search(text.casefold()))


def _is_currency_or_scale(text: str) -> bool:
    has_code = not _CURRENCY_CODES.isdisjoint([text.upper(), *text.split()])
    has_sign = text.casefold() in CURRENCIES or "Sc" in map(unicodedata.category, text)
    return has_code or has_sign or is_scale(text)


def unit_in_title(title: str) -> str:
    """Return the currency or scale that a title gives all amounts, as "Amounts in EUR" and "Claims (£000)" do."""
    texts = ((found[1] or found[2]).strip() for found in _TITLE_UNIT.finditer(tidy(title)))
    return next((unit_text(it) for it in texts if is_unit(it) and _is_currency_or_scale(it) and "%" not in it), "")


def changes_unit(cell: Cell, wanted: Type) -> bool:
    """Return True if words above a column of numbers say that it is, or may be, in another unit than declared."""
    text = unit_text(cell)
    if not text or text.casefold() in _SORTS or mark_fits(text, wanted):
        return False
    if is_scale(text):
        return True
    names_declared_unit = any(mark_fits(word.strip("(),."), wanted) for word in text.split())
    return bool(wanted.unit or wanted.percent) and not names_declared_unit
