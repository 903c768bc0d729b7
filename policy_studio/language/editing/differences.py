"""How one text differs from another, word by word."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Final

from policy_studio.language.diagnostics import TextEdit

# Comparing word by word takes quadratic time, so a longer text is compared line by line.
_MOST_LINES: Final = 20


def edits_between(old: str, new: str, offset: int = 0) -> list[TextEdit]:
    """Return the edits that turn the old text, which starts at this offset, into the new."""
    if old.count("\n") > _MOST_LINES:
        return _by_units(old.splitlines(keepends=True), new.splitlines(keepends=True), offset)
    return _by_units(re.findall(r"\w+|\W", old), re.findall(r"\w+|\W", new), offset)


def _by_units(before: Sequence[str], after: Sequence[str], offset: int) -> list[TextEdit]:
    old = "".join(before)
    starts = list(accumulate(map(len, before), initial=offset))
    edits: list[TextEdit] = []
    for change, first, last, new_first, new_last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        edit = TextEdit(starts[first], starts[last], "".join(after[new_first:new_last]))
        # Changes with only a space between them are one change to a reader.
        if edits and old[edits[-1].end - offset : edit.start - offset] == " ":
            earlier = edits.pop()
            edit = TextEdit(earlier.start, edit.end, f"{earlier.text} {edit.text}")
        edits.append(edit)
    return edits


def span_before(edits: Sequence[TextEdit], start: int, end: int) -> tuple[int, int] | None:
    """Return where a span of the edited text was before the edits, or None if they changed it."""
    for edit in edits:
        if end <= edit.start:
            break
        if start < edit.start + len(edit.text):
            return None
        growth = len(edit.text) - (edit.end - edit.start)
        start, end = start - growth, end - growth
    return start, end
