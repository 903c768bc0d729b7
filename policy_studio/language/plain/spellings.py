"""Words without their places, each made once, so that a run of them is a quick key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Final, TypeAlias

from policy_studio.language.plain.tagger import sort_of
from policy_studio.language.syntax.lexer import Word

_without_place: Final = itemgetter(slice(3))


class Spelt:
    __slots__ = ("sort", "word")

    def __init__(self, word: Word) -> None:
        self.word = word
        self.sort = sort_of(word)


Stretch: TypeAlias = tuple[Spelt, ...]


@lru_cache(maxsize=50_000)
def _spelt(spelling: tuple[str, str, str]) -> Spelt:
    return Spelt(Word(*spelling, 0, 0))


def stretch_of(words: Sequence[Word]) -> Stretch:
    return tuple(map(_spelt, map(_without_place, words)))


def unplaced(stretch: Stretch) -> list[Word]:
    return [spelt.word for spelt in stretch]
