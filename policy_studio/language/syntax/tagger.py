"""Offering terminals for the set phrases that plain and declared policies share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from policy_studio.language.syntax.lexer import Word, begins, keys

Offers = list[tuple[str, int]]

_COUNTS: Final = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}

GROUP_WORDS: Final = frozenset({"at", "all", "both", "none", "any", "either"})
LATER_GROUP_WORDS: Final = frozenset({*_COUNTS, *"least of these the following are is true".split()})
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
        # Every opening of a phrase is here too, so that a search can stop at the first run that is not.
        self._terminals: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._spellings: dict[str, list[tuple[str, ...]]] = {}  # by terminal
        for table in tables:
            for terminal, phrases in table.items():
                for phrase in phrases.split(" | "):
                    self.add(phrase.split(), terminal)

    def add(self, phrase: Iterable[str], terminal: str) -> None:
        wanted = tuple(phrase)
        for length in range(1, len(wanted) + 1):
            known = self._terminals.setdefault(wanted[:length], ())
        if terminal not in known:
            self._terminals[wanted] = (*known, terminal)
            self._spellings.setdefault(terminal, []).append(wanted)

    def at(self, found: tuple[str, ...], position: int) -> Offers:
        offers, end = [], position + 1
        while end <= len(found) and (names := self._terminals.get(found[position:end])) is not None:
            for name in names:
                offers.append((name, end - position))
            end += 1
        return offers

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], str]]:
        return ((phrase, name) for name, phrases in self._spellings.items() for phrase in phrases)

    def spellings(self, terminals: frozenset[str]) -> list[tuple[str, ...]]:
        return [phrase for terminal in terminals for phrase in self._spellings.get(terminal, ())]


def group_opening(words: Sequence[Word], position: int) -> tuple[str | int, int] | None:
    """`all of these are true:` and its like: its quantifier ("all", "none" or a count), and its length."""
    first = words[position].key
    if first not in GROUP_WORDS:
        return None
    if begins(words, "at least", position) and position + 2 < len(words):
        count = words[position + 2].key
        if not (count in _COUNTS or (count.isascii() and count.isdigit() and len(count) < 6)):
            return None
        quantifier: str | int = _COUNTS.get(count) or int(count)
        at = position + 3
    elif first != "at":
        quantifier, at = {"both": "all", "any": 1, "either": 1}.get(first, first), position + 1  # type: ignore[assignment]
    else:
        return None
    length = begins(words, "of these", at) or begins(words, "of the following", at)
    rest = keys(words[at + length : at + length + 3])
    if not length or rest[:2] not in (("are", "true"), ("is", "true")):
        return None
    return quantifier, at + length + 2 + (rest[2:] == (":",)) - position
