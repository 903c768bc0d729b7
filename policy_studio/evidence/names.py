"""Comparing names and headings as a person would."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import Final

from policy_studio.language.syntax.lexer import plain_forms

_INVISIBLE: Final = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u202a-\u202e\u00ad]")
_JOINERS: Final = re.compile(r"[\s_-]+")
# Not NFKC, which would also turn 10² into 102.
_NARROW: Final = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0xFFE5: 0xA5}
_LONGEST_QUOTE: Final = 60


def tidy(text: str) -> str:
    """Return the text without padding or invisible marks, and with accents, quotes and dashes as a policy has them."""
    if not text.isascii():
        text = plain_forms(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))
    return text.strip().rstrip("\x00").rstrip()


def narrow(text: str) -> str:
    """Return the text with full-width letters and digits turned into ordinary ones."""
    return text if text.isascii() else text.translate(_NARROW)


@lru_cache(maxsize=4096)
def folded(heading: str) -> str:
    """Return the key by which headings are compared, which ignores case, spaces, hyphens and underscores."""
    return _JOINERS.sub("", narrow(tidy(heading)).casefold())


def shown(cell: object) -> str:
    """Return a cell as a message quotes it: on one line, cut short, and in quotation marks."""
    text = " ".join(str(cell)[: 4 * _LONGEST_QUOTE].split())
    text = "".join(letter if letter.isprintable() else "\ufffd" for letter in text)
    return f"“{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + '…'}”"
