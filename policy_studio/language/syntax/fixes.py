"""Turning what a refusal proposes into edits of the text, each with the words on its button."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from policy_studio.language.diagnostics import Fix, FurtherCondition, Located, TextEdit
from policy_studio.language.syntax.lexer import Word

CONDITION_OPENERS: Final = frozenset("if when whenever where provided unless".split())


def replacing(place: Located, old: str, new: str) -> Fix:
    """Return the fix that puts new words in place of the old."""
    if new == f"{old}.":
        title = "Add the full stop"
    else:
        title = f"Change to “{new}”" if new else f"Remove “{old}”"
    return Fix(title, (TextEdit(place.start, place.end, new),))


def adding(sentence: str, offset: int) -> Fix:
    """Return the fix that adds a sentence on a new line, after the one that ends at the offset."""
    return Fix(f"Add “{sentence}”", (TextEdit(offset, offset, f"\n{sentence}"),))


def with_condition(condition: FurtherCondition, words: Sequence[Word], offset: int, *, is_bullet: bool) -> Fix | None:
    """Return the fix that opens the list of conditions around the offset with a further one."""
    title = f"Add “{condition.text} {condition.joiner}”"
    openers = [at for at, word in enumerate(words[:-1]) if word.key in CONDITION_OPENERS and word.start < offset]
    if openers or is_bullet:
        first = openers[-1] + 1 if openers else 0
        if words[first].key == "that" and words[first - 1].key == "provided":
            first += 1
        start = words[min(first, len(words) - 1)].start
        return Fix(title, (TextEdit(start, start, f"{condition.text} {condition.joiner} "),))
    if condition.joiner == "or" or CONDITION_OPENERS & {word.key for word in words}:
        return None
    return Fix(f"Add “if {condition.text}”", (TextEdit(words[-1].end, words[-1].end, f" if {condition.text}"),))
