"""The messages about unreadable words that both dialects share."""

from __future__ import annotations

import unicodedata
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.lexer import Word

TOO_MANY_PARSES: Final = "This can be read in too many ways. Split it, or put its conditions in bullets."


def stray_mark(word: Word) -> Refusal | None:
    """Return the refusal of a character that no sentence has a use for, or None if the word is not one."""
    if word.key == '"':
        return Refusal(word, "This quotation mark is never closed. Close it on the same line.")
    if word.key in ("[", "]") or word.kind == "label":
        return Refusal(word, "A label stands whole before its sentence, as in “[Late] A claim is …”. Move or close it.")
    if word.key == "?":
        return Refusal(word, "A policy states things and asks nothing. End the sentence with a full stop.", ".")
    if word.kind == "mark" and word.key not in (",", ":", "(", ")"):
        shown = f"“{word.text}”" if word.text.isprintable() else f"The invisible character U+{ord(word.text[0]):04X}"
        name = "" if word.text.isascii() else f" ({unicodedata.name(word.text[0], 'unnamed').lower()})"
        return Refusal(word, f"{shown}{name} has no meaning here. Remove it, or put the name or text in double quotes.")
    return None
