"""Offering terminals for the set phrases that plain and declared policies share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from policy_studio.language.syntax.lexer import Word, begins, keys

# The terminals that could start at a word, each with the number of words that it would take.
Offers = list[tuple[str, int]]

_COUNTS: Final = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}
_QUANTIFIERS: Final[dict[str, str | int]] = {"all": "all", "both": "all", "none": "none", "any": 1, "either": 1}

GROUP_WORDS: Final = frozenset({"at", *_QUANTIFIERS})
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
    """A dictionary of phrases, each of which stands for one terminal or more."""

    def __init__(self, *tables: Mapping[str, str]) -> None:
        """Each table maps a terminal to its phrases, with ` | ` between them."""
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
        """Return the terminals of the phrases that start at this position among the words, shortest first."""
        offers, end = [], position + 1
        while end <= len(found) and (names := self._terminals.get(found[position:end])) is not None:
            for name in names:
                offers.append((name, end - position))
            end += 1
        return offers

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], str]]:
        return ((phrase, name) for name, phrases in self._spellings.items() for phrase in phrases)

    def spellings(self, terminals: frozenset[str]) -> list[tuple[str, ...]]:
        """Return every phrase that stands for one of the terminals."""
        return [phrase for terminal in terminals for phrase in self._spellings.get(terminal, ())]


def group_opening(words: Sequence[Word], position: int) -> tuple[str | int, int] | None:
    """Read `all of these are true:` or the like, and return its quantifier ("all", "none" or a count) and length."""
    first = words[position].key
    if first not in GROUP_WORDS:
        return None
    quantifier: str | int
    if begins(words, "at least", position) and position + 2 < len(words):
        count = words[position + 2].key
        if not (count in _COUNTS or (count.isascii() and count.isdigit() and len(count) < 6)):
            return None
        quantifier, at = _COUNTS.get(count) or int(count), position + 3
    elif first in _QUANTIFIERS:
        quantifier, at = _QUANTIFIERS[first], position + 1
    else:
        return None
    length = begins(words, "of these", at) or begins(words, "of the following", at)
    end = at + length + 2
    if not length or keys(words[end - 2 : end]) not in (("are", "true"), ("is", "true")):
        return None
    if keys(words[end : end + 1]) == (":",):
        end += 1
    return quantifier, end - position
