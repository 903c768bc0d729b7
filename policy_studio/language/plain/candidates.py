"""The parses of a plain sentence, with what a vocabulary learns from each. None of this depends on the policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Final, NamedTuple

from policy_studio.language.plain.interning import InternedWords, intern_words, unplaced
from policy_studio.language.plain.phrases import (
    PHRASES,
    Description,
    VerbPhrase,
    description_of,
    mentions_in,
    outline_of,
    phrase_of,
    well_formed,
)
from policy_studio.language.plain.tagger import tag
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, keys
from policy_studio.language.syntax.parse_tree import Parse

_MOST_KEPT: Final = 20_000
_sort: Final = attrgetter("sort")
_trees_by_shape: Final[dict[Hashable, list[Parse]]] = {}
_phrases_by_words: Final[dict[Hashable, VerbPhrase]] = {}


class _Layout(NamedTuple):
    """The parts of a parse tree that a vocabulary learns from, which are the same for every sentence with that tree."""

    phrases: Sequence[tuple[Parse, str, Callable[[InternedWords], Hashable]]]  # with its outline, and its own words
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
    concluded_nodes = []
    if conclusion:
        _subject, verb_phrase = conclusion.child("clause").children
        concluded_nodes = verb_phrase.subtrees
    is_fact = bool(conclusion) and len(tree.children) == 1 and all(it.name in ("name", "thing") for it in mentions)
    positions = [at for at, node in enumerate(nodes) if node in concluded_nodes]
    concluded = slice(positions[0], positions[-1] + 1) if positions else slice(0)
    return _Layout(phrases, concluded, mentions, is_fact)


class CandidateParse:
    """One parse of a sentence, with its phrases, names and descriptions.

    Other sentences share its phrases, whatever their objects, so those have no place in any text.
    """

    __slots__ = ("concluded", "descriptions", "interned", "names", "phrases", "stated", "things", "tree")

    def __init__(self, tree: Parse, interned: InternedWords) -> None:
        self.tree, self.interned = tree, interned
        phrases, concluded, mentions, is_fact = _layout(tree)
        self.phrases: list[VerbPhrase] = []
        for node, outline, own_words in phrases:
            key = (outline, own_words(interned))
            phrase = _phrases_by_words.get(key)
            if phrase is None:
                phrase = _phrases_by_words[key] = phrase_of(node, unplaced(interned))
            self.phrases.append(phrase)
        self.concluded = self.phrases[concluded]
        self.names: tuple[tuple[str, bool], ...] = ()  # each with whether it opens the sentence
        self.things: tuple[tuple[tuple[str, ...], str], ...] = ()  # the words after `the`, and how the whole is spelt
        self.descriptions: tuple[Description, ...] = ()
        for node in mentions:
            if node.name == "thing":
                self.things += (_thing(interned[node.extent]),)
            elif node.name == "name":
                self.names += ((_name(interned[node.extent]), node.extent.start == 0),)
            elif node.name in ("described", "which"):
                self.descriptions += (description_of(node, unplaced(interned)),)
        self.stated = self.things if is_fact else ()

    def is_like(self, other: CandidateParse) -> bool:
        """Return whether the two differ only in what makes no difference, such as the number of `the funds`."""
        return other is self or self._outline() == other._outline()

    def _outline(self) -> list[object]:
        layout = _layout(self.tree)
        phrases = [(it.lead, node.extent) for it, (node, _, _) in zip(self.phrases, layout.phrases, strict=True)]
        return [[(mention.name, mention.extent) for mention in layout.mentions], phrases]


@lru_cache(maxsize=_MOST_KEPT)
def _thing(interned: InternedWords) -> tuple[tuple[str, ...], str]:
    return keys(unplaced(interned[1:])), f"the {_name(interned[1:])}"


def _name(interned: InternedWords) -> str:
    return interned[0].word.text if len(interned) == 1 else " ".join([entry.word.text for entry in interned])


def candidates_of(words: Sequence[Word], start: str) -> list[CandidateParse]:
    """Return the well-formed parses of the words, from this start symbol of the grammar."""
    interned = intern_words(words)
    if len(_trees_by_shape) + len(_phrases_by_words) > _MOST_KEPT:
        _trees_by_shape.clear()
        _phrases_by_words.clear()
    # A new sentence of a known shape is neither tagged nor parsed.
    shape = (start, *map(_sort, interned))
    trees = _trees_by_shape.get(shape)
    if trees is None:
        parsed = parser.parse("plain", start, tag(words))
        trees = _trees_by_shape[shape] = [tree for tree in parsed.trees if well_formed(tree, words)]
    return [CandidateParse(tree, interned) for tree in trees]
