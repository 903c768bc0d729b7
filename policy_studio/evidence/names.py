"""Comparing names and headings as a person would."""

from __future__ import annotations

import re
import unicodedata
from typing import Final

_INVISIBLE: Final = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u202a-\u202e\u00ad]")
_JOINERS: Final = re.compile(r"[\s_\-‐‑‒–—]+")
_LONGEST_QUOTE: Final = 60


def tidy(text: str) -> str:
    """Without stray spaces or invisible marks, and with accents composed as sentences have them."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text).replace("\u00a0", " ")).strip()


def squeezed(name: str) -> str:
    """Two names are the same here if they differ only in letter case or spacing."""
    return "".join(name.casefold().split())


def folded(heading: str) -> str:
    """Headings ignore hyphens and underscores too."""
    return _JOINERS.sub("", tidy(heading).casefold()).replace("’", "'")


def shown(cell: object) -> str:
    """A cell as a message quotes it."""
    text = " ".join(str(cell)[: 4 * _LONGEST_QUOTE].split())
    return f"“{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + '…'}”"
