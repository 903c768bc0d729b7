"""Lists of text, such as `milk; egg`. A list is held as one text, in a form that ignores order and repeats."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from policy_studio.logic.values import Text

SEPARATOR: Final = re.compile(r"[;,\r\n]")


def items_of(text: str) -> list[Text]:
    """Return the items between the separators, without stray spaces and without empty ones."""
    return [Text(item) for part in SEPARATOR.split(text) if (item := part.strip())]


def list_of(items: Iterable[str]) -> Text:
    """Return the one text that stands for these items, however they were ordered or repeated."""
    return Text("; ".join(sorted(dict.fromkeys(map(Text, items)), key=str.casefold)))
