"""The parses of a plain sentence, with what a vocabulary learns from each. None of this depends on the policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Final, NamedTuple, TypeAlias

from policy_studio.language import lattice
from policy_studio.language.plain.phrases import (
    PHRASES,
    Description,
    Phrase,
    description_of,
    mentions_in,
    outline_of,
    phrase_of,
    well_formed,
)
from policy_studio.language.plain.tagger import sort_of, tag
from policy_studio.language.trees import Parse
from policy_studio.language.words import Word, keys

Spelling: TypeAlias = tuple[str, str, str]  # a word without its place

_MOST_KEPT: Final = 20_000
_spelling: Final = itemgetter(slice(3))
_trees_by_shape: Final[dict[Hashable, list[Parse]]] = {}
_phrases_by_words: Final[dict[Hashable, Phrase]] = {}


class _Layout(NamedTuple):
    """Where the parts of a parse stand."""

    phrases: list[tuple[Parse, str, Callable[[Sequence[Spelling]], Hashable]]]  # with its outline, and its own words
    concluded: list[int]  # which of the phrases
    mentions: list[Parse]
    is_fact: bool


@lru_cache(maxsize=_MOST_KEPT)
def _layout(tree: Parse) -> _Layout:
    nodes = [node for node in tree.subtrees if node.name in PHRASES]
    outlines = map(outline_of, nodes)
    phrases = [(node, outline, itemgetter(*own)) for node, (outline, own) in zip(nodes, outlines, strict=True)]
    mentions = mentions_in(tree)
    conclusion = tree.child("conclusion")
    said = conclusion.children[0].children[1].subtrees if conclusion else ()
    is_fact = bool(conclusion) and len(tree.children) == 1 and all(it.name in ("name", "thing") for it in mentions)
    return _Layout(list(phrases), [at for at, node in enumerate(nodes) if node in said], mentions, is_fact)


class Candidate:
    """One parse. Other sentences share its phrases, whatever their objects, so those have no place in any text."""

    __slots__ = ("concluded", "descriptions", "mentions", "names", "phrases", "stated", "things", "tree")

    def __init__(self, tree: Parse, spellings: tuple[Spelling, ...]) -> None:
        self.tree = tree
        phrases, concluded, self.mentions, is_fact = _layout(tree)
        self.phrases: list[Phrase] = []
        for node, outline, own_words in phrases:
            if (phrase := _phrases_by_words.get(key := (outline, own_words(spellings)))) is None:
                phrase = _phrases_by_words[key] = phrase_of(node, _unplaced(spellings))
            self.phrases.append(phrase)
        self.concluded = [self.phrases[at] for at in concluded]
        self.names: list[tuple[str, bool]] = []  # each with whether it opens the sentence
        self.things: list[tuple[tuple[str, ...], str]] = []  # the words after `the`, and how the whole is spelt
        self.descriptions: list[Description] = []
        for node in self.mentions:
            if node.name == "thing":
                self.things.append(_thing(spellings[node.extent][1:]))
            elif node.name == "name":
                self.names.append((" ".join([text for _, text, _ in spellings[node.extent]]), node.extent.start == 0))
            elif node.name in ("described", "which"):
                self.descriptions.append(description_of(node, _unplaced(spellings)))
        self.stated = [found for found, _ in self.things] if is_fact else []

    def is_like(self, other: Candidate) -> bool:
        """Whether the two differ only in what makes no difference, such as the number of `the funds`."""
        return other is self or self._outline() == other._outline()

    def _outline(self) -> list[object]:
        phrases = zip(self.phrases, _layout(self.tree).phrases, strict=True)
        return [[(m.name, m.extent) for m in self.mentions], [(p.lead, node.extent) for p, (node, _, _) in phrases]]


def _unplaced(spellings: Sequence[Spelling]) -> list[Word]:
    return [Word(kind, text, key, 0, 0) for kind, text, key in spellings]


@lru_cache(maxsize=_MOST_KEPT)
def _thing(spellings: tuple[Spelling, ...]) -> tuple[tuple[str, ...], str]:
    words = _unplaced(spellings)
    return keys(words), " ".join(["the", *(word.text for word in words)])


def candidates_of(words: Sequence[Word], start: str) -> list[Candidate]:
    spellings = tuple(map(_spelling, words))
    for kept in (_trees_by_shape, _phrases_by_words):
        if len(kept) > _MOST_KEPT:
            kept.clear()
    # A new sentence of a known shape is neither tagged nor parsed.
    if (trees := _trees_by_shape.get(shape := (start, *map(sort_of, spellings)))) is None:
        parsed = lattice.parse("plain", start, tag(words))
        trees = _trees_by_shape[shape] = [tree for tree in parsed.trees if well_formed(tree, words)]
    return [Candidate(tree, spellings) for tree in trees]
