"""The words that a policy of plain sentences uses, learnt from the policy itself."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Final

from lark import Tree

from policy_studio.language.inflection import looks_inflected, looks_plural, plurals
from policy_studio.language.lattice import Parse, extent
from policy_studio.language.plain.phrases import Description, Phrase, Run, description_of, mentions_in, phrases_in
from policy_studio.language.words import Word, keys

Words = tuple[str, ...]

# These range over everything. All but `thing` stop doing so once the policy says of anything that it is one.
GENERAL_NOUNS: Final = {"thing": "things", "person": "people", "animal": "animals"}
PLACE: Final = "something"


class Vocabulary:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self.things: dict[Words, str] = {}  # `the bald eagle`, by its words, with its spelling
        self.stated_things: set[Words] = set()  # those of them that facts speak of
        self.guessed_classes: set[Words] = set()  # `Birds can fly`, where nothing else tells it from a name
        self.bases: dict[str, str] = {}  # "chases": "chase"
        self.said: set[Words] = set()  # what facts and conclusions say that something is
        self._singulars: dict[str, str] = {}  # by plural
        self._lone_plurals: set[str] = set()
        self._inflected_verbs: set[str] = set()
        self._other_spellings: dict[str, str] = {}
        self._phrases: list[Phrase] = []
        self._descriptions: list[Description] = []
        self._concluded: list[Phrase] = []
        self.signatures: set[Words] = set()
        self.classes: set[Words] = set()
        self.adjectives: set[str] = set()
        self.compounds: set[Words] = set()
        self._settled = False  # once the policy is read, facts and questions cannot change how its words inflect
        for noun in GENERAL_NOUNS:
            self._learn_singular(noun)

    def extended(self) -> Vocabulary:
        """A copy, for facts to add their own words to."""
        other = copy.copy(self)
        other.names, other.things, other.bases = set(self.names), dict(self.things), dict(self.bases)
        other._phrases, other._descriptions = list(self._phrases), list(self._descriptions)
        other.stated_things, other._settled = set(self.stated_things), True
        return other

    def learn(self, parses: Iterable[tuple[Parse, Sequence[Word]]]) -> None:
        for tree, words in parses:
            for mention in mentions_in(tree):
                self._learn_mention(mention, words)
            mentions = list(mentions_in(tree))
            if tree.data == "rule" and len(tree.children) == 1 and all(m.data in ("name", "thing") for m in mentions):
                self.stated_things.update(keys(words[extent(mention)][1:]) for mention in mentions)
            self._phrases += phrases_in(tree, words)
            if not self._settled:
                for conclusion in tree.find_data("conclusion"):
                    self._concluded += phrases_in(conclusion.children[0].children[1], words)  # type: ignore[union-attr,arg-type]
        self._phrases = list({(p.lead, p.base, p.plural, _shape(p)): p for p in self._phrases}.values())
        if not self._settled:
            self._inflected_verbs = {phrase.lead[0] for phrase in self._phrases if not phrase.base}
            self._other_spellings = {form: self.verb(p) for p in self._phrases if p.base for form in plurals(p.base)}
        for phrase in self._phrases:
            if phrase.base:
                self.bases.setdefault(self.verb(phrase), phrase.base)
            for run in (part for part in phrase.parts if isinstance(part, Run)):
                self._learn_noun(run.words[-1].key, singular=bool(run.article))
        self._index()

    def note_guess(self, word: str) -> None:
        if not self._settled and (self.noun(word),) not in self.classes:
            self.guessed_classes.add((word,))

    def _learn_mention(self, mention: Parse, words: Sequence[Word]) -> None:
        text = words[extent(mention)]
        if mention.data == "name":
            self.names.add(" ".join(word.text for word in text))
        elif mention.data == "thing":
            spelling = " ".join(["the", *(word.key if self._settled else word.text for word in text[1:])])
            known = self.things.setdefault(keys(text[1:]), spelling)
            self.things[keys(text[1:])] = known if self._settled else min(known, spelling)
        elif mention.data in ("described", "which"):
            self._descriptions.append(description := description_of(mention, words))
            self._learn_noun(description.noun[0], singular=not description.plural)

    def _learn_noun(self, word: str, *, singular: bool) -> None:
        if not self._settled:
            if singular:
                self._learn_singular(word)
            elif looks_plural(word) or looks_inflected(word):
                self._lone_plurals.add(word)

    def _learn_singular(self, word: str) -> None:
        for form in plurals(word):
            self._singulars[form] = min(word, self._singulars.get(form, word))
        self._singulars.setdefault(word, word)

    def _index(self) -> None:
        self.signatures = {self.signature(phrase) for phrase in self._phrases}
        self.classes, self.compounds = set(), set()
        complements = (p.complement for p in self._phrases if p.lead == ("is",) and not p.plural)
        self.adjectives = {run.words[0].key for run in complements if run and len(run.words) == 1 and not run.article}
        for phrase in self._phrases:
            if (run := phrase.complement) is None or phrase.lead != ("is",):
                continue
            if self.is_noun(run, phrase):
                self.classes.add(self.signature(phrase)[1:])
                self.compounds.update([self.run(run)] if len(run.words) > 1 else [])
            elif len(run.words) == 1:
                self.adjectives.add(run.words[0].key)
        for description in self._descriptions:
            _, noun = self.split(description)
            self.classes.add(noun)
            self.signatures.add(("is", *noun))
        if not self._settled:
            self.said = {self.signature(p)[1:] for p in self._concluded if p.affirmed and p.lead == ("is",)}

    def noun(self, word: str) -> str:
        """One spelling for a noun's singular and plural: the singular, unless the policy has only the plural."""
        if word in self._singulars:
            return self._singulars[word]
        return word if word in self._lone_plurals else min(plurals(word) & self._lone_plurals, default=word)

    def is_singular(self, word: str) -> bool:
        return self._singulars.get(word) == word

    def is_noun(self, run: Run, phrase: Phrase) -> bool:
        last = run.words[-1].key
        inflected = self._singulars.get(last, last) != last or (looks_plural(last) and last not in self.adjectives)
        return bool(run.article) or (phrase.plural and inflected)

    def run(self, run: Run) -> Words:
        *before, last = keys(run.words)
        inflects = run.article or self._singulars.get(last, last) != last
        return (*before, self.noun(last) if inflects else last)

    def verb(self, phrase: Phrase) -> str:
        """One spelling for `quiz` and `quizzes`: the one that the policy gives after `it`, if it does."""
        if phrase.base:
            return min(plurals(phrase.base) & self._inflected_verbs, default=phrase.lead[0])
        return (
            phrase.lead[0]
            if phrase.lead[0] in self._inflected_verbs
            else self._other_spellings.get(phrase.lead[0], phrase.lead[0])
        )

    def signature(self, phrase: Phrase) -> Words:
        """Two phrases are one wording when this is the same."""
        signature = [self.verb(phrase), *phrase.lead[1:]]
        for part in phrase.parts:
            signature += self.run(part) if isinstance(part, Run) else [PLACE if isinstance(part, Tree) else part]
        return tuple(signature)

    def split(self, description: Description) -> tuple[tuple[Word, ...], Words]:
        """Its adjectives and its noun. `bank managers` is one noun if someone is said to be a bank manager."""
        head = (self.noun(description.noun[0]), *description.noun[1:])
        for at in range(len(description.modifiers)):
            if (*keys(description.modifiers[at:]), head[0]) in self.compounds:
                return description.modifiers[:at], keys(description.modifiers[at:]) + head
        return description.modifiers, head

    def is_general(self, noun: Words) -> bool:
        return noun == ("thing",) or (len(noun) == 1 and noun[0] in GENERAL_NOUNS and noun not in self.said)

    def strangeness(self, tree: Parse, words: Sequence[Word]) -> float:
        """How many of a parse's terms the policy has nowhere else."""
        unknown = 0.0
        for phrase in phrases_in(tree, words):
            unknown += self.signature(phrase) not in self.signatures
            if phrase.complement and phrase.words[0].key not in ("is", "are"):
                unknown += 0.25 * looks_inflected(phrase.complement.words[0].key)  # more likely a verb
            # `the gas meter reads the dial` is not about "the gas", with words between its verb and its object.
            pairs = pairwise(phrase.parts[:2]) if len(phrase.lead) == 1 and phrase.lead[0] not in ("is", "has") else ()
            unknown += 0.25 * any(isinstance(a, Run) and isinstance(b, Tree) for a, b in pairs)
            unknown += 0.25 * (not phrase.copular and phrase.lead[0].endswith(("us", "is")))  # octopus, iris
            # In `they are ill or abroad`, a lone word more likely carries on the `are`.
            unknown += 0.125 * (bool(phrase.base) and len(phrase.words) == 1 and phrase.base not in self.bases.values())
        for mention in mentions_in(tree):
            text = words[extent(mention)]
            if mention.data == "name":
                # A first word is a name only if it can be nothing else.
                unknown += (" ".join(word.text for word in text) not in self.names) * (
                    1.25 if text[0] is words[0] else 1
                )
            elif mention.data == "thing":
                unknown += (
                    keys(text[1:]) not in self.things
                    and (*keys(text[1:-1]), self.noun(text[-1].key)) not in self.classes
                )
            elif mention.data in ("described", "which"):
                modifiers, noun = self.split(description_of(mention, words))
                unknown += noun not in self.classes and not self.is_general(noun)
                unknown += sum(("is", word.key) not in self.signatures for word in modifiers)
        return unknown


def _shape(phrase: Phrase) -> tuple[object, ...]:
    return tuple(
        (p.article, keys(p.words)) if isinstance(p, Run) else p if isinstance(p, str) else None for p in phrase.parts
    )
