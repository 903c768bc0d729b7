"""The number styles of an OpenDocument spreadsheet, translated into Excel's format codes."""

from __future__ import annotations

from typing import Final
from xml.etree.ElementTree import Element

from policy_studio.evidence.formats.zipped import attributes, local

DATA_STYLES: Final = tuple(f"{sort}-style" for sort in ("number", "currency", "percentage", "date", "time", "text"))
_MOST_DIGITS: Final = 30
_MOST_ANCESTORS: Final = 20
_DATE_PARTS: Final = {"day": "d", "month": "m", "year": "yy", "hours": "h", "minutes": "m", "seconds": "s"}
_FIXED_CODES: Final = {"text-content": "@", "am-pm": "AM/PM", "scientific-number": "0.00E+00"}


class Styles:
    """The styles of a document, collected while they go by."""

    def __init__(self) -> None:
        self._data_styles: dict[str, Element] = {}
        self._cell_styles: dict[str, dict[str, str]] = {}
        self._codes: dict[str, str] = {}
        self.hidden_tables: set[str] = set()  # the names of the styles that hide a sheet

    def add(self, style: Element) -> None:
        own = attributes(style)
        name = own.get("name", "")
        if local(style.tag) in DATA_STYLES:
            self._data_styles[name] = style
        elif own.get("family") == "table-cell":
            self._cell_styles[name] = own
        elif any(attributes(properties).get("display") == "false" for properties in style):
            self.hidden_tables.add(name)

    def code(self, cell_style: str) -> str:
        """Return the format code of a cell style, which may inherit it, or "" if it has none."""
        if cell_style not in self._codes:
            style = self._cell_styles.get(cell_style, {})
            for _ in range(_MOST_ANCESTORS):
                if "data-style-name" not in style:
                    style = self._cell_styles.get(style.get("parent-style-name", ""), {})
            data_style = self._data_styles.get(style.get("data-style-name", ""))
            self._codes[cell_style] = "" if data_style is None else self._sections(data_style)
        return self._codes[cell_style]

    def _sections(self, style: Element) -> str:
        """Return a style's whole code.

        A style hands the values that meet its conditions to other styles, and keeps the rest.
        """
        maps = [attributes(child) for child in style if local(child.tag) == "map"]
        maps = [it for it in maps if it.get("apply-style-name") in self._data_styles]
        conditions = [it.get("condition", "").replace("value()", "").replace("!=", "<>").strip() for it in maps]
        if conditions in ([">=0"], [">0", "<0"], [">0", "<0", "=0"]):
            conditions = [""] * len(conditions)  # a code leaves these unsaid
        sections = [
            (f"[{condition}]" if condition else "") + _section(self._data_styles[it["apply-style-name"]])
            for condition, it in zip(conditions, maps, strict=True)
        ]
        return ";".join([*sections, _section(style)])


def _section(style: Element) -> str:
    codes = [_code(part, local(style.tag)) for part in style]
    if attributes(style).get("truncate-on-overflow") == "false":
        first = next((at for at, code in enumerate(codes) if code.isalpha()), None)
        if first is not None:
            codes[first] = f"[{codes[first]}]"
    language = attributes(style).get("language", "en")
    foreign_names = local(style.tag) == "date-style" and language != "en"
    return (f"[$-{language}]" if foreign_names else "") + "".join(codes)


def _code(part: Element, style: str) -> str:
    sort, own, text = local(part.tag), attributes(part), part.text or ""
    long = own.get("style") == "long"
    if sort == "text":
        # Only in a percentage style does the sign multiply the number by 100.
        return "%".join(map(_quoted, text.split("%"))) if style == "percentage-style" else _quoted(text)
    if sort == "currency-symbol":
        return f"[${text}-{own.get('language', '')}-{own['country']}]" if "country" in own else _quoted(text)
    if sort == "number":
        return _digits(part)
    if sort == "fraction":
        denominator = own.get("denominator-value") or "?" * _count(own, "min-denominator-digits", 1)
        return f"# ?/{denominator}" if "min-integer-digits" in own else f"?/{denominator}"
    if sort == "day-of-week" or (sort == "month" and own.get("textual") == "true"):
        return sort[0] * (4 if long else 3)
    if sort in _DATE_PARTS:
        decimals = "0" * _count(own, "decimal-places")
        return _DATE_PARTS[sort] * (2 if long else 1) + (decimals and f".{decimals}")
    return _FIXED_CODES.get(sort, "")


def _digits(number: Element) -> str:
    own = attributes(number)
    # The position of a text among the digits counts from the decimal point leftwards.
    embedded = {_count(attributes(text), "position"): _quoted(text.text or "") for text in number}
    least, places = _count(own, "min-integer-digits"), _count(own, "decimal-places")
    if least <= 1 and not embedded and own.keys().isdisjoint({"decimal-places", "display-factor"}):
        return "General"
    width = max(least, 1, *(position + 1 for position in embedded))
    whole = "".join(("0" if at < least else "#") + embedded.get(at, "") for at in reversed(range(width)))
    decimals = ("0" * _count(own, "min-decimal-places", places)).ljust(places, "#")
    thousands = own.get("display-factor", "1").partition(".")[0].count("000")
    return whole + (decimals and f".{decimals}") + "," * thousands


def _count(own: dict[str, str], name: str, usual: int = 0) -> int:
    return max(min(int(own.get(name, usual)), _MOST_DIGITS), 0)


def _quoted(text: str) -> str:
    return '\\"'.join(f'"{part}"' for part in text.split('"'))
