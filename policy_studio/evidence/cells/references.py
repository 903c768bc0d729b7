"""The names of records: in the column that gives them, and in those that refer to them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, Final

from policy_studio.evidence import limits
from policy_studio.evidence.cells.errors import is_error
from policy_studio.evidence.decoding import LEGACY_ENCODINGS
from policy_studio.evidence.grids import Cell, Fault, Figure, error_value
from policy_studio.evidence.names import shown, tidy
from policy_studio.language.syntax.lexer import squeezed

PLACEHOLDERS: Final = frozenset(
    ("n/a", "n.a.", "null", "none", "nan", "\\n", "-", "--", "?", "unknown", "tbd", "(blank)")
)

_AS_TEXT: Final = re.compile(r'="([^"]*)"')
_ROUNDED: Final = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+|[0-9][eE]\+[0-9]+")
_DAMAGED: Final = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_WHOLE_AMOUNT: Final = re.compile(r"[$£€]? ?(-?[0-9]+)\.0+ ?€?")
_PUNCTUATION: Final = re.compile(r"(?<![0-9])[.,']|[.,'](?![0-9])")
_BETWEEN_NAMES: Final = re.compile(r"(?:[;,/|&+\r\n]|\s(?:and|or|und|et)\s)+", re.IGNORECASE)
_LIST_MARK: Final = re.compile(r"[;|\r\n]")  # of these marks, those that no name has
_NUMBER_LIST: Final = re.compile(r"[0-9]+(?: *(?:,|&|\+|and|or| /) *[0-9]+)+")
_NOT_IN_A_CODE: Final = re.compile(r"[^\w.-]+")
_DECIMAL: Final = re.compile(r"([0-9]+)(?:\.([0-9]+))?")
_LETTERED_CODE: Final = re.compile(r"[^\W\d_]+[-_.]?[0-9][\w.-]*")
# A file may be in the DOS code page too, though that is never guessed.
_LIKELY_ENCODINGS: Final = ("utf-8", *LEGACY_ENCODINGS, "cp850")
_CODES: Final = re.compile(r"(?:[A-Z]{0,8}[0-9][0-9A-Z]{0,40}\n)*+")


def all_codes(cells: Collection[Any]) -> bool:
    """Return True if each is like C17 or 4711: a name just as it stands, and no footer's label."""
    try:
        lines = "\n".join(cells) + "\n"
    except TypeError:  # Not all of them are text.
        return False
    return lines.count("\n") == len(cells) and bool(_CODES.fullmatch(lines))


def cell_text(cell: Cell) -> str | Fault:
    """Return what a cell says, on one line, or a Fault if it is an error or is damaged."""
    if isinstance(cell, Fault):
        return cell
    text = tidy(str(cell))
    if (text.startswith("#") or text[-4:-3] == ":") and is_error(text):
        return error_value(text)
    if text.isascii() and text.isprintable() and not text.startswith("="):
        return text
    if _DAMAGED.search(text):
        return Fault(f"{shown(text)} has a control character, or a letter that was lost in the file's encoding.")
    # ="007" is how exports keep a spreadsheet from dropping the zeros.
    text = found[1].strip() if (found := _AS_TEXT.fullmatch(text)) else text
    return text if text.isprintable() else " ".join(text.split())


def read_names(cells: list[Any]) -> list[str | Fault]:
    return cells if all_codes(cells) else list(map(read_name, cells))


def read_name(cell: Cell) -> str | Fault:
    """Return the name of a record that a cell gives, "" for a blank, or a Fault."""
    name = cell_text(cell)
    if isinstance(name, Fault):
        return name
    if len(name) > limits.NAME_CHARACTERS:
        return Fault(f"The name has more than {limits.NAME_CHARACTERS} characters, which is the limit.")
    if is_rounded(name):
        return Fault(f"{shown(name)} is a long id that a spreadsheet has rounded. Store the column as text.")
    # An id that is a whole number stays one in a column that is formatted for amounts.
    whole = _WHOLE_AMOUNT.fullmatch(name) if isinstance(cell, Figure) else None
    return whole[1] if whole else name


def is_rounded(text: str) -> bool:
    """Return True if it is like 1.23457E+17, which is what a spreadsheet makes of a long id."""
    return "+" in text and bool(_ROUNDED.fullmatch(text))


class ListedNames:
    """The names of one kind that tables, sentences and the policy give."""

    def __init__(self, kind: str, names: Collection[str] = ()) -> None:
        self.kind = kind
        self._given = names

    @cached_property
    def names(self) -> dict[Cell, str]:
        """The names, each mapped to itself, so that all references to a record share one string."""
        return dict(zip(self._given, self._given, strict=True))

    @cached_property
    def _by_likeness(self) -> dict[str, str]:
        return {_likeness(name): name for name in self.names.values()}

    @cached_property
    def _by_digits(self) -> dict[str, str]:
        return {digits: name for name in self.names.values() if (digits := _digits(name))}

    @cached_property
    def _by_bytes(self) -> dict[bytes, str]:
        return {spelt: name for name in self.names.values() for spelt in _encoded(name)}

    def mistaken_for(self, name: str) -> str | None:
        """Return the listed name from which an unlisted one differs only in spelling, or None."""
        return None if name in self.names else self._by_likeness.get(_likeness(name))

    def references(self, cells: Iterable[Cell]) -> dict[Cell, Any]:
        """Return a name or a Fault for each distinct cell that is not blank."""
        found = {cell: self.names.get(cell) or self.reference(cell) for cell in dict.fromkeys(cells)}
        return {cell: name for cell, name in found.items() if name != ""}

    def reference(self, cell: Cell) -> str | Fault:
        """Return the name that a cell refers to, or a Fault if it seems to be a slip."""
        name = read_name(cell)
        if isinstance(name, Fault) or not name or name in self.names:
            return name
        if isinstance(cell, Figure) and cell.text.isdigit() and cell.text in self.names:
            return cell.text  # Only this column has the format, and the workbook itself matches the two.
        if misspelling := self._misspelling(name):
            return misspelling
        if name.casefold() in PLACEHOLDERS:
            return Fault.correctable(f"{shown(name)} names no {self.kind}.")
        if self._is_several(tidy(cell) if isinstance(cell, str) else name):
            return Fault(
                f"{shown(name)} seems to hold more than the name of one {self.kind}. Keep one name in the cell. If it "
                f"is one name, list that {self.kind}."
            )
        return name

    def _misspelling(self, name: str) -> Fault | None:
        """Return the fault of an unlisted name that is another spelling of a listed one, or None if it is not."""

        def differs(meant: str, how: str) -> str:
            return f"{shown(name)} differs from the {self.kind} {shown(meant)} only in {how}."

        if meant := self.mistaken_for(name):
            if squeezed(name) == squeezed(meant):
                how = "letter case or spacing"
            else:
                how = "how its number is written" if name[-1].isdigit() else "punctuation"
            return Fault(f"{differs(meant, how)} Write them alike.")
        # A format that shows 7 as INV-0007 may be on one of the two columns only.
        if name.isdigit() and (meant := self._by_digits.get(_digits(name))):
            return Fault(f"{differs(meant, 'how its number is written')} Write them alike.")
        for encoded in _encoded(name):
            if meant := self._by_bytes.get(encoded):
                finding = differs(meant, "letters that a file's encoding has changed")
                return Fault(f"{finding} Save the files as UTF-8, or give --encoding.", needs_option=True)
        return None

    def _is_several(self, text: str) -> bool:
        """Return True if an unlisted name is a list of names.

        `Smith, John` and `PO/2026/17` may be the name of one record.
        """
        if not _NOT_IN_A_CODE.search(text):
            return False
        breaks, words = _BETWEEN_NAMES.finditer(text), text.split()
        parts = [part.strip() for part in _BETWEEN_NAMES.split(text)]
        # A listed name may have such a mark itself, so all that comes before or after each mark is tried too.
        sides = [side for found in breaks for side in (text[: found.start()], text[found.end() :])]
        codes = [word for word in _NOT_IN_A_CODE.split(text) if _LETTERED_CODE.fullmatch(word)]
        if any(part.strip() and _likeness(part) in self._by_likeness for part in (*parts, *sides, *codes)):
            return True
        alike = len(codes) > len({re.sub("[0-9]+", "0", code) for code in codes})
        numbers = bool(_NUMBER_LIST.fullmatch(text))
        return alike or numbers or bool(_LIST_MARK.search(text)) or all(word in self.names for word in words)


def _likeness(name: str) -> str:
    """Return a key that the spellings of one name share.

    Spreadsheets drop the zeros of 007, data frames turn 7 into 7.0, and people write `Ltd` for `Ltd.`.
    """
    name = squeezed(name)
    if number := _DECIMAL.fullmatch(name):
        return f"{number[1].lstrip('0')}.{(number[2] or '').rstrip('0')}"
    return name if name.isalnum() else _PUNCTUATION.sub("", name)


def _digits(name: str) -> str:
    return re.sub("[^0-9]", "", name).lstrip("0")


def _encoded(name: str) -> set[bytes]:
    """Return the bytes that a file may have held for a name with accents. A wrong guess reads them as other letters."""
    if name.isascii():
        return set()
    found = set()
    for encoding in _LIKELY_ENCODINGS:
        with suppress(UnicodeError):
            found.add(name.encode(encoding))
    return found
