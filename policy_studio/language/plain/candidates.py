"""The parses of a plain sentence, with what a vocabulary learns from each. None of this depends on the policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Final, NamedTuple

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
from policy_studio.language.plain.spellings import Stretch, stretch_of, unplaced
from policy_studio.language.plain.tagger import tag
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, keys
from policy_studio.language.syntax.parse_tree import Parse

_MOST_KEPT: Final = 20_000
_sort: Final = attrgetter("sort")
_trees_by_shape: Final[dict[Hashable, list[Parse]]] = {}
_phrases_by_words: Final[dict[Hashable, Phrase]] = {}


class _Layout(NamedTuple):
    """Where the parts of a parse stand."""

    phrases: list[tuple[Parse, str, Callable[[Stretch], Hashable]]]  # with its outline, and its own words
    concluded: slice  # which of the phrases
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
    concluded = [at for at, node in enumerate(nodes) if node in said]
    return _Layout(list(phrases), slice(concluded[0], concluded[-1] + 1) if concluded else slice(0), mentions, is_fact)


class Candidate:
    """One parse. Other sentences share its phrases, whatever their objects, so those have no place in any text."""

    __slots__ = ("concluded", "descriptions", "names", "phrases", "stated", "stretch", "things", "tree")

    def __init__(self, tree: Parse, stretch: Stretch) -> None:
        self.tree, self.stretch = tree, stretch
        phrases, concluded, mentions, is_fact = _layout(tree)
        self.phrases: list[Phrase] = []
        for node, outline, own_words in phrases:
            if (phrase := _phrases_by_words.get(key := (outline, own_words(stretch)))) is None:
                phrase = _phrases_by_words[key] = phrase_of(node, unplaced(stretch))
            self.phrases.append(phrase)
        self.concluded = self.phrases[concluded]
        self.names: tuple[tuple[str, bool], ...] = ()  # each with whether it opens the sentence
        self.things: tuple[tuple[tuple[str, ...], str], ...] = ()  # the words after `the`, and how the whole is spelt
        self.descriptions: tuple[Description, ...] = ()
        for node in mentions:
            if node.name == "thing":
                self.things += (_thing(stretch[node.extent]),)
            elif node.name == "name":
                self.names += ((_name(stretch[node.extent]), node.extent.start == 0),)
            elif node.name in ("described", "which"):
                self.descriptions += (description_of(node, unplaced(stretch)),)
        self.stated = self.things if is_fact else ()

    def is_like(self, other: Candidate) -> bool:
        """Whether the two differ only in what makes no difference, such as the number of `the funds`."""
        return other is self or self._outline() == other._outline()

    def _outline(self) -> list[object]:
        layout = _layout(self.tree)
        phrases = [(it.lead, node.extent) for it, (node, _, _) in zip(self.phrases, layout.phrases, strict=True)]
        return [[(mention.name, mention.extent) for mention in layout.mentions], phrases]


@lru_cache(maxsize=_MOST_KEPT)
def _thing(stretch: Stretch) -> tuple[tuple[str, ...], str]:
    return keys(unplaced(stretch[1:])), f"the {_name(stretch[1:])}"


def _name(stretch: Stretch) -> str:
    return stretch[0].word.text if len(stretch) == 1 else " ".join([spelt.word.text for spelt in stretch])


def candidates_of(words: Sequence[Word], start: str) -> list[Candidate]:
    stretch = stretch_of(words)
    if len(_trees_by_shape) + len(_phrases_by_words) > _MOST_KEPT:
        _trees_by_shape.clear()
        _phrases_by_words.clear()
    # A new sentence of a known shape is neither tagged nor parsed.
    if (trees := _trees_by_shape.get(shape := (start, *map(_sort, stretch)))) is None:
        parsed = parser.parse("plain", start, tag(words))
        trees = _trees_by_shape[shape] = [tree for tree in parsed.trees if well_formed(tree, words)]
    return [Candidate(trees[0], stretch)] if len(trees) == 1 else [Candidate(tree, stretch) for tree in trees]
