"""Offering terminals for the set phrases that plain and declared policies share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from policy_studio.language.words import Word, begins, keys

Offers = list[tuple[str, int]]

_COUNTS: Final = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}

RULE_PHRASES: Final = {
    "IF": "if | , if",
    "EXACTLY_WHEN": "exactly when | if and only if",
    "THEN": "then | , then",
    "LAST_COMMA": ",",
    "JOIN": "and | or | , | , and | , or",
    "UNLESS": "unless | , unless",
}


class Phrases:
    """Runs of words, each standing for a terminal."""

    def __init__(self, *tables: Mapping[str, str]) -> None:
        self._by_first: dict[str, list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for table in tables:
            for terminal, phrases in table.items():
                for phrase in phrases.split(" | "):
                    self.add(phrase.split(), terminal)

    def add(self, phrase: Iterable[str], terminal: str) -> None:
        wanted = tuple(phrase)
        if (wanted, terminal) not in self._by_first[wanted[0]]:
            self._by_first[wanted[0]].append((wanted, terminal))

    def at(self, found: tuple[str, ...], position: int) -> Offers:
        options = self._by_first.get(found[position], ())
        return [(name, len(wanted)) for wanted, name in options if found[position : position + len(wanted)] == wanted]

    def spelling(self, terminal: str) -> list[str]:
        return [" ".join(wanted) for options in self._by_first.values() for wanted, name in options if name == terminal]


def group_opening(words: Sequence[Word], position: int) -> tuple[str | int, int] | None:
    """`all of these are true:` and its like: its quantifier ("all", "none" or a count), and its length."""
    first = words[position].key
    if begins(words, "at least", position) and position + 2 < len(words):
        count = words[position + 2].key
        if not (count in _COUNTS or (count.isascii() and count.isdigit() and len(count) < 6)):
            return None
        quantifier: str | int = _COUNTS.get(count) or int(count)
        at = position + 3
    elif first in ("all", "both", "none", "any", "either"):
        quantifier, at = {"both": "all", "any": 1, "either": 1}.get(first, first), position + 1  # type: ignore[assignment]
    else:
        return None
    length = begins(words, "of these", at) or begins(words, "of the following", at)
    rest = keys(words[at + length : at + length + 3])
    if not length or rest[:2] not in (("are", "true"), ("is", "true")):
        return None
    return quantifier, at + length + 2 + (rest[2:] == (":",)) - position
