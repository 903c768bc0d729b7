"""Make any text safe to print, and make printed text fit to compare with what was meant."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Collection
from typing import Final

_BREAK: Final = "\u200b"
_LEFT_TO_RIGHT: Final = "\u200e"
_JOINERS: Final = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelt with these.

_UNUSUAL: Final = re.compile(r"[^\n -~]")
_LONG_WORD: Final = re.compile(r"[!-~À-ɏ]{25,}")
_PIECE: Final = re.compile("[^-]{1,12}-?|-")
_DIGEST: Final = re.compile("[0-9a-f]{64}")
_CODE_POINT: Final = re.compile(r"\[U\+([0-9A-F]{4,6})\]")
_UNSEEN: Final = re.compile(f"[\\s{_BREAK}{_LEFT_TO_RIGHT}{_JOINERS}\ufe00-\ufe0f]+")
_RIGHT_TO_LEFT: Final = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_PHRASE: Final = re.compile(f"[{_RIGHT_TO_LEFT}](?:[^A-Za-z\n]*[{_RIGHT_TO_LEFT}])?")
_SHAPED: Final = re.compile(f"[{_RIGHT_TO_LEFT}\u0900-\u109f\u1780-\u17ff]")
_NOT_ALPHANUMERIC: Final = re.compile("[^A-Za-z0-9]+")


def printable(text: str, missing: Collection[str] = ()) -> str:
    """Return the text for printing.

    A character that has no glyph, or that could hide or reorder others, is spelt out, as in [U+202E].
    """

    def shown(match: re.Match[str]) -> str:
        character = match[0]
        if character.isspace():
            return " "
        hidden = unicodedata.category(character).startswith("C") and character not in _JOINERS
        return f"[U+{ord(character):04X}]" if hidden or character in missing else character

    text = _LONG_WORD.sub(_breakable, _UNUSUAL.sub(shown, text))
    # Without the mark, the figures and punctuation after an Arabic or Hebrew name would be drawn before it.
    return text if text.isascii() else _RIGHT_TO_LEFT_PHRASE.sub(f"\\g<0>{_LEFT_TO_RIGHT}", text)


def _breakable(match: re.Match[str]) -> str:
    """Return a long word with places at which a line may break. A hash is left whole."""
    word = match[0]
    return word if _DIGEST.fullmatch(word) else _BREAK.join(_PIECE.findall(word))


def unspaced(text: str) -> str:
    """Return the text without its spaces and invisible marks."""
    return _UNSEEN.sub("", text)


def comparable(text: str) -> str:
    """Return a form that is the same for a text and for its printed form, however the lines were broken."""
    text = unspaced(_CODE_POINT.sub(_character, unspaced(text)))
    return _NOT_ALPHANUMERIC.sub(_unordered, text) if _SHAPED.search(text) else text


def _character(match: re.Match[str]) -> str:
    code = int(match[1], 16)
    return chr(code) if code <= sys.maxunicode else match[0]


def _unordered(match: re.Match[str]) -> str:
    """Sort the letters of Arabic, Hebrew, Indic and Thai text, since a PDF does not reliably keep their order."""
    if not _SHAPED.search(match[0]):
        return match[0]
    return "".join(sorted({character for character in match[0] if not is_mark(character)}))


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
