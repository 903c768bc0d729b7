"""The signs and words that stand beside a number, and the currency or unit that each can name."""

from __future__ import annotations

from typing import Final

from policy_studio.language.inflection import plurals
from policy_studio.logic.values import Type

# Signs and words for currencies, with the codes that each can stand for.
CURRENCIES: Final = {
    mark: codes.split()
    for marks, codes in {
        "$": "USD CAD AUD NZD SGD HKD MXN TWD ARS CLP COP UYU DOP JMD TTD BZD BND FJD NAD",
        "dollar dollars": "USD CAD AUD NZD SGD HKD TWD JMD TTD BZD BND FJD NAD", "peso pesos": "MXN ARS CLP COP PHP",
        "us$ $us": "USD", "c$ ca$ can$ $ca": "CAD", "a$ au$": "AUD", "nz$": "NZD", "s$ sg$": "SGD", "hk$": "HKD",
        "mx$ mex$": "MXN", "nt$": "TWD", "r$": "BRL", "€ euro euros": "EUR", "£ pound pounds": "GBP", "¥": "JPY CNY",
        "円 yen jp¥": "JPY", "元 yuan rmb cn¥": "CNY", "₹": "INR", "rs rs.": "INR PKR LKR NPR", "₩ 원": "KRW",
        "₽ руб руб. р.": "RUB", "₺ tl": "TRY", "₪": "ILS", "₦": "NGN", "₱": "PHP", "฿": "THB", "₴ грн грн.": "UAH",
        "₫": "VND", "zł": "PLN", "kč": "CZK", "fr. sfr. fr sfr": "CHF", "kr kr.": "SEK NOK DKK ISK", "r": "ZAR",
        "ft": "HUF", "lei": "RON", "лв лв.": "BGN", "din. дин.": "RSD", "rp": "IDR", "rm": "MYR", "ksh": "KES",
        "s/ s/.": "PEN", "₸": "KZT", "د.إ د.إ.": "AED", "ر.س ر.س.": "SAR",
    }.items()
    for mark in marks.split()
}  # fmt: skip
# Each name of a common unit, with the first of its names.
_UNITS: Final = {
    name: names.split()[0]
    for names in (
        "km kms kilometre kilometer", "m metre meter", "cm centimetre centimeter", "mm millimetre millimeter",
        "mi mile", "ft foot feet", "kg kgs kilo kilogram", "g gram", "mg milligram", "t tonne", "lb lbs pound",
        "oz ounce", "l litre liter", "ml millilitre milliliter", "gal gallon", "s sec secs second",
        "min mins minute", "h hr hrs hour", "d day", "wk wks week", "mo mos month", "y yr yrs year",
        "pc pcs piece", "pt pts point",
    )
    for name in names.split()
}  # fmt: skip


def mark_fits(mark: str, wanted: Type) -> bool:
    """Return True if a sign or a word beside a number names the declared currency or unit."""
    mark, unit = mark.casefold(), wanted.unit.casefold()
    if wanted.percent:
        return mark in ("%", "percent", "per cent")
    if wanted.money:
        words = [mark.replace(" ", "")], mark.split() or [""]  # `US $` is one sign, and `$ USD` two
        return any(all(it == unit or wanted.unit in CURRENCIES.get(it, ()) for it in signs) for signs in words)
    same_word = len(mark) > 2 and (mark in plurals(unit) or unit in plurals(mark))
    return bool(unit) and (same_word or unit_symbol(mark) == unit_symbol(unit))


def unit_symbol(name: str) -> str:
    """Return `h` for `hours` or `hrs.`, and so on. The name of an uncommon unit stays as it is."""
    name = name.casefold().removesuffix(".")
    singular = name.removesuffix("s") if len(name) > 3 else name  # `ms` is no plural of `m`.
    return _UNITS.get(name) or _UNITS.get(singular) or name


def local_currency(sign: str, country: str) -> str:
    """Return the code of the country's currency that has this sign, or "". A code starts with its country's."""
    return next((code for code in CURRENCIES.get(sign.casefold(), ()) if code[:2] == country.upper()), "")
