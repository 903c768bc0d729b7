"""A policy's terms, and the places where each is written."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from policy_studio.language.compiler import Compiled
from policy_studio.language.inflection import base_form, plural_forms, plurals, third_person
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.source import Mention, Sentence
from policy_studio.language.typed.dialect import TypedDialect
from policy_studio.language.typed.vocabulary import Words, matched, matched_text
from policy_studio.logic.rules import Predicate, Rule

Inflection = Literal["same", "plural", "base"]


class GlossaryTerm(NamedTuple):
    """A kind or a predicate, as something that can be found in the text and renamed."""

    key: str  # a kind, or a predicate's key
    name: str  # the words that are its own: "claim", "spend date", "waived by finance", "manages"
    grammar: Literal["kind", "noun", "verb", "other"]  # a kind is a noun that also stands for variables

    def spellings(self) -> dict[Words, Inflection]:
        """Return each way in which the term's words may be written, with its inflection."""
        words = matched_text(self.name)
        others: dict[Words, Inflection] = {}
        if self.grammar in ("kind", "noun"):
            others = dict.fromkeys(plural_forms(words), "plural")
        elif self.grammar == "verb":
            stems = (words[0][:-cut] + end for cut, end in ((1, ""), (2, ""), (3, ""), (3, "y")))
            others = {(stem, *words[1:]): "base" for stem in stems if words[0] in (third_person(stem), *plurals(stem))}
        return others | {words: "same"}


class Occurrence(NamedTuple):
    """One place where a term is written."""

    words: Sequence[Word]
    form: Inflection
    before: Word | None  # the word in front of it in the sentence

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end


def inflected(name: str, form: Inflection, pluralise: Callable[[str], str]) -> str:
    """Return a term's name in this inflection."""
    if form == "plural":
        return pluralise(name)
    if form == "base":
        verb, space, rest = name.partition(" ")
        return base_form(verb) + space + rest
    return name


def term_of(predicate: Predicate, *, plain: bool) -> GlossaryTerm:
    """Return a predicate's term: its noun, or its words up to its second argument without `is a` and the like."""
    if predicate.type is not None:
        return GlossaryTerm(predicate.key, predicate.noun, "other")
    verb, *rest = " ".join(part if isinstance(part, str) else "\n" for part in predicate.affirmed[1:]).split(" ")
    rest = rest[: rest.index("\n")] if "\n" in rest else rest
    if verb not in AUXILIARIES and verb != "has":
        return GlossaryTerm(predicate.key, " ".join([verb, *rest]), "verb")
    rest = rest[1:] if rest[:1] == ["be"] else rest
    if rest[:1] in (["a"], ["an"]):
        is_class = plain and verb == "is" and len(predicate.argument_kinds) == 1
        return GlossaryTerm(predicate.key, " ".join(rest[1:]), "kind" if is_class else "noun")
    return GlossaryTerm(predicate.key, " ".join(rest), "other")


def lines_of(sentence: Sentence) -> Iterator[list[Word]]:
    """Yield a sentence's own words, each bullet's and each cell's."""
    yield from (piece.words for piece in sentence.head.flattened())
    yield from (cell for row in sentence.rows for cell in row.cells)


class Glossary:
    """Finds the terms of a compiled text."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        dialect = compiled.dialect
        self.kinds = dialect.vocabulary.record_kinds if isinstance(dialect, TypedDialect) else []
        mentioned = {mention.predicate for mention in compiled.source.mentions}
        self.predicates = {key: predicate for key, predicate in dialect.predicates.items() if key in mentioned}

    @cached_property
    def terms(self) -> dict[str, GlossaryTerm]:
        plain = not isinstance(self._compiled.dialect, TypedDialect)
        terms = {key: term_of(predicate, plain=plain) for key, predicate in self.predicates.items()}
        return {kind: GlossaryTerm(kind, kind, "kind") for kind in self.kinds} | {
            k: t for k, t in terms.items() if t.name
        }

    def at(self, offset: int) -> GlossaryTerm | None:
        """Return the term whose own words are at this offset, if any."""
        around = {m.predicate for m in self._compiled.source.mentions if m.start <= offset <= m.end}
        terms = [term for key, term in self.terms.items() if key in around or term.grammar == "kind"]
        for term in sorted(terms, key=lambda term: term.grammar == "kind"):
            if any(found.start <= offset <= found.end for found in self.occurrences(term)):
                return term
        return None

    def occurrences(self, term: GlossaryTerm) -> list[Occurrence]:
        """Return where a term is written, in order.

        `must pay` and `may pay` go together, since `must not` ties them.
        """
        if term.grammar == "kind":
            return self._of_kind(term)
        keys = {term.key, term.key.replace(" must ", " may ", 1), term.key.replace(" may ", " must ", 1)}
        found = {}
        for mention in (mention for key in keys for mention in self._mentions.get(key, ())):
            first, last = (bisect_left(self._starts, end) for end in (mention.start, mention.end))
            # A mention holds its arguments too, and `the size of its box's size` has the noun of two values.
            inside = list(self._search(term, first, last))
            if inside:
                leads = (
                    inside[0].start in self._starts[first : first + 2] or not self.predicates[mention.predicate].noun
                )
                own = inside[0] if leads else inside[-1]
                found[own.start] = own
        return [found[start] for start in sorted(found)]

    def definition(self, term: GlossaryTerm) -> int | None:
        """Return the offset where a term is declared, or else first concluded, or else first written."""
        dialect = self._compiled.dialect
        if isinstance(dialect, TypedDialect):
            return dialect.vocabulary.introduced_at[term.key][0].start
        found, meanings = self.occurrences(term), self._compiled.meanings
        rules: list[Rule] = [meaning[0] for meaning in meanings.values() if isinstance(meaning, list)]
        for origin in (rule.origin for rule in rules if rule.predicate == term.key):
            if inside := [occurrence for occurrence in found if origin.start <= occurrence.start < origin.end]:
                return inside[-1 if origin.text.casefold().startswith("if") else 0].start
        return found[0].start if found else None

    def _of_kind(self, kind: GlossaryTerm) -> list[Occurrence]:
        """Return wherever a kind's words stand, other than inside a name or another term, as in `claim number`."""
        needed = {word for words in kind.spellings() for word in words}
        others = (t for t in self.terms.values() if t != kind and not needed.isdisjoint(matched_text(t.name)))
        taken = {
            word.start
            for term in others
            if term.grammar != "kind" or len(term.name) > len(kind.name)
            for found in self.occurrences(term)
            for word in found.words
        }
        for start, end, role in self._compiled.source.spans:
            if role == "name":
                taken.update(self._starts[bisect_left(self._starts, start) : bisect_left(self._starts, end)])
        return [found for found in self._search(kind, 0, len(self._words)) if found.start not in taken]

    def _search(self, term: GlossaryTerm, first: int, last: int) -> Iterator[Occurrence]:
        """Yield the occurrences of the term's words between two positions among all the words."""
        spellings = term.spellings()
        length = len(next(iter(spellings)))
        for at in range(first, last - length + 1):
            if form := spellings.get(self._keys[at : at + length]):
                before = None if self._words[at] in self._first_words else self._words[at - 1]
                yield Occurrence(self._words[at : at + length], form, before)

    @cached_property
    def _lines(self) -> list[list[Word]]:
        return [line for sentence in self._compiled.source.sentences for line in lines_of(sentence)]

    @cached_property
    def _words(self) -> list[Word]:
        return sorted((word for line in self._lines for word in line), key=lambda word: word.start)

    @cached_property
    def _first_words(self) -> set[Word]:
        """The words that open a sentence, a bullet or a cell."""
        return {line[0] for line in self._lines if line}

    @cached_property
    def _keys(self) -> Words:
        return matched(self._words)

    @cached_property
    def _starts(self) -> list[int]:
        return [word.start for word in self._words]

    @cached_property
    def _mentions(self) -> dict[str, list[Mention]]:
        found = defaultdict(list)
        for mention in self._compiled.source.mentions:
            found[mention.predicate].append(mention)
        return found
