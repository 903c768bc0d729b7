"""Walking through JSON that is too long to parse at once. The standard parser reads each record."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, Final, NoReturn

from policy_studio.evidence import limits
from policy_studio.evidence.grids import Fault, Figure
from policy_studio.logic.errors import InputError, LimitError

TWICE: Final = Fault("The object gives this key twice. Keep one.")

_SPACE: Final = re.compile(r"\s*")
_LONGEST_WORD: Final = len("\\ud83d\\ude00")  # what is cut short this near the end may only need more text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        found = {}
        for key, value in pairs:
            found[key] = TWICE if key in found else value
    return found


_DECODER: Final = json.JSONDecoder(
    parse_float=Figure,
    parse_int=Figure,
    parse_constant=lambda word: Fault(f"{word} is not a number."),
    object_pairs_hook=_object,
)


class JsonText:
    """A cursor in a JSON text, of which only the part near it is held."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces = pieces
        self._name = name
        self._text, self._at = "", 0
        self._line = self._column = 1  # where the text that is held starts

    def peek(self) -> str:
        """Return the next character that is not a space, or "" at the end."""
        while True:
            found = self._text[self._at : self._at + 1]
            if found.isspace():
                self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            elif found or not self._fetch():
                return found

    def value(self) -> Any:
        """Parse and return the value that starts here."""
        self.peek()
        while True:
            try:
                found, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.pos + _LONGEST_WORD > len(self._text) or error.msg.startswith("Unterminated")
                if not (cut_short and self._fetch()):
                    self._refuse(error.msg, error.pos)
            else:
                if end + _LONGEST_WORD <= len(self._text) or not self._fetch():
                    self._at = end
                    return found

    def items(self) -> Iterator[Any]:
        """Yield the items of the list that starts here."""
        return (self.value() for _ in self._parts("]"))

    def keys(self) -> Iterator[str]:
        """Yield the keys of the object that starts here. The caller reads each one's value."""
        for _ in self._parts("}"):
            if self.peek() != '"':
                self._refuse("Expecting property name enclosed in double quotes", self._at)
            key = self.value()
            self._pass(":")
            yield key

    def _parts(self, end: str) -> Iterator[None]:
        """Yield at the start of each item or member, and pass the commas and the closing mark."""
        self._at += 1
        if self.peek() != end:
            yield
            while self.peek() != end:
                self._pass(",")
                yield
        self._at += 1

    def _pass(self, mark: str) -> None:
        if self.peek() != mark:
            self._refuse(f"Expecting '{mark}' delimiter", self._at)
        self._at += 1

    def _fetch(self) -> bool:
        """Read a further piece. Return False, and move nothing, at the end of the text."""
        if (piece := next(self._pieces, None)) is None:
            return False
        self._line, self._column = self._place(self._at)
        if len(self._text) - self._at > limits.ROW_CHARACTERS:
            raise LimitError(
                f"{self._name}, line {self._line}: a record has more than {limits.ROW_CHARACTERS:,} characters, "
                "which is the limit. Write a list of objects, one for each record."
            )
        self._text, self._at = self._text[self._at :] + piece, 0
        return True

    def _place(self, at: int) -> tuple[int, int]:
        """Return the line and column of a position in the text that is held."""
        lines = self._text.count("\n", 0, at)
        return self._line + lines, at - self._text.rindex("\n", 0, at) if lines else self._column + at

    def _refuse(self, cause: str, at: int) -> NoReturn:
        line, column = self._place(at)
        raise InputError(f"{self._name}, line {line}, column {column}: this is not JSON: {cause}.") from None
