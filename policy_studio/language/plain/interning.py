"""Interned words: each spelling is made once and has no place in a text, so that a tuple of them is a quick key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Final, TypeAlias

from policy_studio.language.plain.tagger import sort_of
from policy_studio.language.syntax.lexer import Word

_without_place: Final = itemgetter(slice(3))


class InternedWord:
    """A word without its place, which is hashed by identity. `sort` is all that the tagger can tell of it."""

    __slots__ = ("sort", "word")

    def __init__(self, word: Word) -> None:
        self.word = word
        self.sort = sort_of(word)


InternedWords: TypeAlias = tuple[InternedWord, ...]


@lru_cache(maxsize=50_000)
def _intern(spelling: tuple[str, str, str]) -> InternedWord:
    return InternedWord(Word(*spelling, 0, 0))


def intern_words(words: Sequence[Word]) -> InternedWords:
    """Return the interned form of each word."""
    return tuple(map(_intern, map(_without_place, words)))


def unplaced(interned: InternedWords) -> list[Word]:
    """Return ordinary words again, whose offsets are all 0."""
    return [entry.word for entry in interned]
