"""The subjects and phrases in a plain sentence's parse, before anything is made of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from policy_studio.language.inflection import third_person
from policy_studio.language.lowering.deontic import affirmed_modal
from policy_studio.language.syntax.lexer import Word, keys
from policy_studio.language.syntax.parse_tree import Parse, Token

MENTIONS = ("name", "thing", "reference", "anyone", "described")
_LINKS = ("PREPOSITION", "ROLE_OF")
PHRASES = ("singular", "plural", "auxiliary", "bare", "inverted", "fronted")
# This stands for an object that the parse does not have as one.
AN_OBJECT = Parse("object", [Token("WORD", 0, 0)])


class WordRun(NamedTuple):
    """Words with no function word among them: `a senior manager`, `personal data`."""

    article: str
    words: tuple[Word, ...]
    keys: tuple[str, ...]


Parts = Sequence[str | WordRun | Parse]  # prepositions, runs of words, and objects


class VerbPhrase:
    """A verb phrase: what is said of a subject.

    `lead` is its affirmed opening: ("is",), ("chases",), ("can", "fly").
    """

    __slots__ = ("affirmed", "base", "complement", "copular", "lead", "parts", "plural", "shape", "words")

    def __init__(
        self, lead: tuple[str, ...], affirmed: bool, parts: Parts, words: Sequence[Word], base: str, plural: bool
    ) -> None:
        self.lead, self.affirmed, self.parts, self.words, self.plural = lead, affirmed, parts, words, plural
        self.base = base  # the verb without its s, if that is how it was written
        self.copular = lead[-1] in ("is", "be")
        # What the subject is said to be.
        self.complement = parts[0] if self.copular and parts and isinstance(parts[0], WordRun) else None
        # Phrases of one shape differ only in their objects, and in being denied.
        self.shape = (lead, base, plural, *map(_shape, parts))

    def with_parts(self, parts: Parts) -> VerbPhrase:
        return VerbPhrase(self.lead, self.affirmed, parts, self.words, self.base, self.plural)


def _shape(part: str | WordRun | Parse) -> object:
    if isinstance(part, Parse):
        return None
    return part if isinstance(part, str) else (part.article, part.keys)


class Description(NamedTuple):
    """A subject that describes a class, such as `every big, red dog`."""

    determiner: str
    modifiers: tuple[Word, ...]
    noun: tuple[str, ...]  # its head, then any `of …`
    plural: bool


def phrase_of(tree: Parse, words: Sequence[Word]) -> VerbPhrase:
    """Return the verb phrase of a node whose name is one of PHRASES."""
    lead: list[str] = []
    parts: list[str | WordRun | Parse] = []
    affirmed, base, plural = True, "", tree.name == "plural"
    for node in _own_parts(tree):
        text, kind = words[node.extent], node.name
        if kind in ("IS", "ARE"):
            lead, plural = ["is"], kind == "ARE"
        elif kind in ("NOT", "DO_NOT", "HAVE_NOT"):
            affirmed = False
            lead = ["has"] if kind == "HAVE_NOT" else [affirmed_modal(word) for word in lead]
        elif kind == "VERB" and not lead:
            lead, base = [third_person(text[0].key)], text[0].key
        elif kind in ("MODAL", "BE", "VERB", "VERB_S", "HAVE"):
            lead.append("has" if kind == "HAVE" else text[0].key)
        elif kind == "words":
            article = text[0].key if node.children[0].name == "ARTICLE" else ""
            own = tuple(text[1:] if article else text)
            parts.append(WordRun(article, own, keys(own)))
        else:
            parts.append(node if isinstance(node, Parse) else text[0].key)
    if tree.name == "fronted":
        parts.append(AN_OBJECT)
    return VerbPhrase(tuple(lead or ["is"]), affirmed, parts, words[tree.extent], base, plural)


def outline_of(tree: Parse) -> tuple[str, list[int]]:
    """Return the names of a phrase's parts, and the positions of its words, objects aside.

    Phrases that agree in their outline and in those words are read alike.
    """
    names, positions = [tree.name], list[int]()
    for node in _flattened(tree):
        if node.name in MENTIONS:
            names.append("object")
        else:
            names.append(node.name)
            if isinstance(node, Parse):
                names += [token.name for token in node.tokens]
            positions += range(node.extent.start, node.extent.stop)
    return " ".join(names), positions


@lru_cache(maxsize=50_000)
def _own_parts(tree: Parse) -> list[Any]:
    """Return a phrase's tokens, runs of words and objects, without its subject and the words that add nothing."""
    subject = tree.children[1] if tree.name in ("inverted", "fronted") else None
    return [node for node in _flattened(tree) if node is not subject and node.name not in ("ALSO", "DO")]


def _flattened(tree: Parse) -> Iterator[Parse | Token]:
    for node in tree.children:
        if isinstance(node, Token) or node.name in (*MENTIONS, "words"):
            yield node
        else:
            yield from _flattened(node)


def mentions_in(tree: Parse) -> list[Parse]:
    """Return the subjects and objects in a parse."""
    return [node for node in tree.subtrees if node.name in MENTIONS or (node.name == "which" and node.child("WHICH"))]


def description_of(tree: Parse, words: Sequence[Word]) -> Description:
    """Return the description in a `described` or a `which` node."""
    determiner = tree.child("A_SUBJECT", "EVERY", "ALL", "WHICH")
    head, of = tree.child("HEAD", "PLURAL"), tree.child("of")
    modifiers = tuple(words[node.extent.start] for node in tree.children if node.name == "modifier")
    noun = keys(words[head.extent]) + (keys(words[of.extent]) if of else ())
    return Description(
        words[determiner.extent.start].key if determiner is not None else "", modifiers, noun, head.name == "PLURAL"
    )


def well_formed(tree: Parse, words: Sequence[Word]) -> bool:
    """Return whether the parse meets what the grammar leaves out.

    A clause that drops its subject or its `is` must fit the one before, and no `of` may follow an object.
    """
    after_objects = _after_objects(tree)
    # In `the head of finance`, the `of` belongs to the noun.
    return after_objects is not None and all(words[at].key != "of" for at in after_objects)


@lru_cache(maxsize=50_000)
def _after_objects(tree: Parse) -> list[int] | None:
    """Return the positions where a preposition follows an object, or None if a clause does not fit the one before."""
    if not all(_runs_on(node) for node in tree.subtrees if node.name in ("conditions", "relative")):
        return None
    pairs = (pair for node in tree.subtrees if node.name in PHRASES for pair in itertools.pairwise(_own_parts(node)))
    return [b.extent.start for a, b in pairs if a.name in MENTIONS and a.name != "anyone" and b.name in _LINKS]


def _runs_on(tree: Parse) -> bool:
    """Return whether each clause of a list that drops its subject or its verb agrees with the one before."""
    number, copular = "", False
    for item in tree.children:
        if isinstance(item, Token) or item.name == "group":
            continue
        phrase = item.children[1] if item.name == "clause" else item
        assert isinstance(phrase, Parse)
        if phrase.name == "bare":
            if not copular:
                return False
            continue
        if item.name == "clause":
            number = "plural" if item.children[0].tokens[-1].name in ("THEY", "PLURAL") else "singular"
        elif tree.name == "conditions" and phrase.name not in (number, "auxiliary"):
            return False
        copular = phrase.tokens[0].name in ("IS", "ARE")
    return True
