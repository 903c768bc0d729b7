"""The subjects and phrases in a plain sentence's parse, before anything is made of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lark import Token, Tree

from policy_studio.language.inflection import third_person
from policy_studio.language.lattice import Parse, child, extent, name_of, subtrees, tokens_of
from policy_studio.language.modality import affirmed_modal
from policy_studio.language.words import Word, keys

MENTIONS = ("name", "thing", "reference", "anyone", "described")
_PHRASES = ("singular", "plural", "auxiliary", "bare", "inverted")


@dataclass(frozen=True, slots=True)
class Run:
    """Words with no function word among them: `a senior manager`, `personal data`."""

    article: str
    words: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Phrase:
    """What is said of a subject. `lead` is its affirmed opening: ("is",), ("chases",), ("can", "fly")."""

    lead: tuple[str, ...]
    affirmed: bool
    parts: tuple[str | Run | Parse, ...]  # prepositions, runs of words, and objects
    words: tuple[Word, ...]
    base: str = ""  # the verb without its s, if that is how it was written
    plural: bool = False

    @property
    def copular(self) -> bool:
        return self.lead[-1] in ("is", "be")

    @property
    def complement(self) -> Run | None:
        """What the subject is said to be."""
        return self.parts[0] if self.copular and self.parts and isinstance(self.parts[0], Run) else None


@dataclass(frozen=True, slots=True)
class Description:
    """`every big, red dog`"""

    determiner: str
    modifiers: tuple[Word, ...]
    noun: tuple[str, ...]  # its head, then any `of …`
    plural: bool


def phrase_of(tree: Parse, words: Sequence[Word]) -> Phrase:
    lead: list[str] = []
    parts: list[str | Run | Parse] = []
    affirmed, base, plural = True, "", tree.data == "plural"
    subject = tree.children[1] if tree.data == "inverted" else None
    for node in _flattened(tree):
        text, kind = words[extent(node)], name_of(node)
        if node is subject or kind in ("ALSO", "DO"):
            continue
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
            article = text[0].key if child(node, "ARTICLE") is not None else ""  # type: ignore[arg-type]
            parts.append(Run(article, tuple(text[bool(article) :])))
        else:
            parts.append(node if isinstance(node, Tree) else text[0].key)
    return Phrase(tuple(lead or ["is"]), affirmed, tuple(parts), tuple(words[extent(tree)]), base, plural)


def _flattened(tree: Parse) -> Iterator[Parse | Token]:
    for node in tree.children:
        if isinstance(node, Token) or node.data in (*MENTIONS, "words"):
            yield node
        else:
            yield from _flattened(node)


def description_of(tree: Parse, words: Sequence[Word]) -> Description:
    determiner = child(tree, "A_SUBJECT", "EVERY", "ALL", "WHICH")
    head, of = child(tree, "HEAD", "PLURAL"), child(tree, "of")
    modifiers = tuple(words[extent(node).start] for node in tree.children if name_of(node) == "modifier")
    noun = keys(words[extent(head)]) + (keys(words[extent(of)]) if of else ())
    return Description(
        words[extent(determiner).start].key if determiner is not None else "", modifiers, noun, head.type == "PLURAL"
    )


def phrases_in(tree: Parse, words: Sequence[Word]) -> Iterator[Phrase]:
    return (phrase_of(node, words) for node in subtrees(tree) if node.data in _PHRASES)


def mentions_in(tree: Parse) -> Iterator[Parse]:
    for node in subtrees(tree):
        if node.data in MENTIONS or (node.data == "which" and child(node, "WHICH") is not None):
            yield node


def well_formed(tree: Parse, words: Sequence[Word]) -> bool:
    """What the grammar leaves out: a clause that drops its subject or its `is` must fit the one before."""
    for node in subtrees(tree):
        if node.data in ("conditions", "relative") and not _runs_on(node):
            return False
        if node.data in _PHRASES:
            parts = phrase_of(node, words).parts
            # In `the head of finance`, the `of` belongs to the noun.
            if any(isinstance(a, Tree) and a.data != "anyone" and b == "of" for a, b in itertools.pairwise(parts)):
                return False
    return True


def _runs_on(tree: Parse) -> bool:
    number, copular = "", False
    for item in tree.children:
        if isinstance(item, Token) or item.data == "group":
            continue
        phrase = item.children[1] if item.data == "clause" else item
        assert isinstance(phrase, Tree)
        if phrase.data == "bare":
            if not copular:
                return False
            continue
        if item.data == "clause":
            number = "plural" if tokens_of(item.children[0])[-1].type in ("THEY", "PLURAL") else "singular"
        elif tree.data == "conditions" and phrase.data not in (number, "auxiliary"):
            return False
        copular = tokens_of(phrase)[0].type in ("IS", "ARE")
    return True
