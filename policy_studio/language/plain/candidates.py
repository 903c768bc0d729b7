"""The parses of a plain sentence, with what a vocabulary learns from each. None of this depends on the policy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from policy_studio.language import lattice
from policy_studio.language.plain.phrases import (
    MENTIONS,
    PHRASES,
    Description,
    description_of,
    phrase_of,
    well_formed,
)
from policy_studio.language.plain.tagger import tag
from policy_studio.language.trees import Parse
from policy_studio.language.words import Word, keys


class Candidate:
    """One parse. Sentences with the same words share it, so its words have no place in any text."""

    __slots__ = ("concluded", "descriptions", "mentions", "names", "phrases", "stated", "things", "tree")

    def __init__(self, tree: Parse, words: Sequence[Word]) -> None:
        self.tree = tree
        self.mentions: list[Parse] = []
        self.names: list[tuple[str, bool]] = []  # each with whether it opens the sentence
        self.things: list[Sequence[Word]] = []  # without their `the`
        self.descriptions: list[Description] = []
        phrases = {}
        for node in tree.subtrees:
            if node.name in PHRASES:
                phrases[node] = phrase_of(node, words)
            elif node.name in MENTIONS or (node.name == "which" and node.child("WHICH")):
                self._note_mention(node, words)
        self.phrases = list(phrases.values())
        conclusion = tree.child("conclusion")
        said = conclusion.children[0].children[1].subtrees if conclusion else ()
        self.concluded = [phrases[node] for node in said if node in phrases]
        is_fact = conclusion and len(tree.children) == 1 and len(self.names) + len(self.things) == len(self.mentions)
        self.stated = [keys(words[mention.extent][1:]) for mention in self.mentions] if is_fact else []

    def _note_mention(self, node: Parse, words: Sequence[Word]) -> None:
        self.mentions.append(node)
        if node.name == "name":
            self.names.append((" ".join([word.text for word in words[node.extent]]), node.extent.start == 0))
        elif node.name == "thing":
            self.things.append(words[node.extent][1:])
        elif node.name in ("described", "which"):
            self.descriptions.append(description_of(node, words))

    def is_like(self, other: Candidate) -> bool:
        """Whether the two differ only in what makes no difference, such as the number of `the funds`."""
        return other is self or self._outline() == other._outline()

    def _outline(self) -> list[object]:
        return [[(m.name, m.extent) for m in self.mentions], [(p.lead, p.words) for p in self.phrases]]


def candidates_of(words: Sequence[Word], start: str) -> tuple[Candidate, ...]:
    return _candidates(tuple([word[:3] for word in words]), start)


@lru_cache(maxsize=5_000)
def _candidates(spellings: tuple[tuple[str, str, str], ...], start: str) -> tuple[Candidate, ...]:
    words = [Word(kind, text, key, at, at) for at, (kind, text, key) in enumerate(spellings)]
    trees = lattice.parse("plain", start, tag(words)).trees
    return tuple([Candidate(tree, words) for tree in trees if well_formed(tree, words)])
