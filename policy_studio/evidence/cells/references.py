"""The names of records: in the column that gives them, and in those that refer to them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, Final

from policy_studio.evidence import limits
from policy_studio.evidence.grids import Cell, Fault, Figure, error_value
from policy_studio.evidence.names import shown, tidy
from policy_studio.language.words import squeezed

PLACEHOLDERS: Final = frozenset(
    ("n/a", "n.a.", "null", "none", "nan", "\\n", "-", "--", "?", "unknown", "tbd", "(blank)")
)

_ERROR: Final = re.compile(
    r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|ERROR|WERT|BEZUG|VALEUR)!|NAME\?|NV|#{2,})|Err:[0-9]{3}"
)
_AS_TEXT: Final = re.compile(r'="([^"]*)"')
_ROUNDED: Final = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+|[0-9][eE]\+[0-9]+")
_DAMAGED: Final = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_CODES: Final = re.compile(r"(?:[A-Z]{0,8}[0-9][0-9A-Z]{0,40}\n)*+")


def all_codes(cells: Collection[Any]) -> bool:
    """Whether each is like C17 or 4711: a name just as it stands, and no footer's label."""
    try:
        lines = "\n".join(cells) + "\n"
    except TypeError:  # not all are text
        return False
    return lines.count("\n") == len(cells) and bool(_CODES.fullmatch(lines))


def cell_text(cell: Cell) -> str | Fault:
    """What a cell says, on one line."""
    if isinstance(cell, Fault):
        return cell
    text = tidy(str(cell))
    if text.isascii() and text.isprintable() and not text.startswith(("#", "=", "Err:")):
        return text
    if _ERROR.fullmatch(text):
        return error_value(text)
    if _DAMAGED.search(text):
        return Fault(f"{shown(text)} has a control character, or a letter that was lost in the file's encoding.")
    # ="007" is how exports keep a spreadsheet from dropping the zeros.
    text = found[1].strip() if (found := _AS_TEXT.fullmatch(text)) else text
    return text if text.isprintable() else " ".join(text.split())


def read_names(cells: list[Any]) -> list[str | Fault]:
    return cells if all_codes(cells) else list(map(read_name, cells))


def read_name(cell: Cell) -> str | Fault:
    name = cell_text(cell)
    if isinstance(name, Fault):
        return name
    if len(name) > limits.NAME_CHARACTERS:
        return Fault(f"The name has more than {limits.NAME_CHARACTERS} characters, which is the limit.")
    if "+" in name and _ROUNDED.fullmatch(name):
        return Fault(f"{shown(name)} is a long id that a spreadsheet has rounded. Store the column as text.")
    return name.removesuffix(".0") if isinstance(cell, Figure) else name


class ListedNames:
    """The names of one kind that tables, sentences and the policy give."""

    def __init__(self, kind: str, names: Collection[str] = ()) -> None:
        self.kind = kind
        self._given = names

    @cached_property
    def names(self) -> dict[Cell, str]:
        """Each gives itself, so that all references to a record share one string."""
        return dict(zip(self._given, self._given, strict=True))

    @cached_property
    def _by_likeness(self) -> dict[str, str]:
        return {_likeness(name): name for name in self.names.values()}

    def mistaken_for(self, name: str) -> str | None:
        return None if name in self.names else self._by_likeness.get(_likeness(name))

    def references(self, cells: Iterable[Cell]) -> dict[Cell, Any]:
        """A name or a Fault for each that is not blank."""
        found = {cell: self.names.get(cell) or self.reference(cell) for cell in dict.fromkeys(cells)}
        return {cell: name for cell, name in found.items() if name != ""}

    def reference(self, cell: Cell) -> str | Fault:
        name = read_name(cell)
        if isinstance(name, Fault) or not name or name in self.names:
            return name
        if meant := self.mistaken_for(name):
            how = "letter case or spacing" if squeezed(name) == squeezed(meant) else "how its number is written"
            return Fault(f"{shown(name)} differs from the {self.kind} {shown(meant)} only in {how}. Write them alike.")
        if name.casefold() in PLACEHOLDERS:
            return Fault(f"{shown(name)} names no {self.kind}. Correct it, or leave the cell blank.")
        return name


def _likeness(name: str) -> str:
    """Spreadsheets drop the zeros of 007, and data frames turn 7 into 7.0."""
    name = squeezed(name)
    return digits.lstrip("0") if (digits := name.removesuffix(".0")).isdigit() else name
