"""Making text safe for a terminal. The command line and the audit pack's checker print every line through this."""

from __future__ import annotations

import unicodedata
from typing import Final

_BREAKS: Final = "\t\n\r\u2028\u2029"
_JOINERS: Final = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelt with them.
# These are controls, format characters such as bidirectional overrides, and surrogates for a name's raw bytes.
_UNSAFE_CATEGORIES: Final = ("Cc", "Cf", "Cs")


def safe_line(text: str) -> str:
    """Return the text as one line that cannot command a terminal, reorder its neighbours or pass for two lines.

    A tab or a line break becomes a space. Any other control or invisible format character becomes U+FFFD.
    """
    return text if text.isprintable() else "".join(map(_shown, text))


def _shown(character: str) -> str:
    """Return the character itself, or its safe stand-in."""
    if character in _BREAKS:
        return " "
    if unicodedata.category(character) in _UNSAFE_CATEGORIES and character not in _JOINERS:
        return "\ufffd"
    return character
