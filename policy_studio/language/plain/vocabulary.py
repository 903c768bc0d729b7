"""The words that a policy of plain sentences uses, learnt from the policy itself."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Final

from policy_studio.language.inflection import looks_inflected, looks_plural, plurals
from policy_studio.language.plain.candidates import CandidateParse
from policy_studio.language.plain.phrases import Description, VerbPhrase, WordRun
from policy_studio.language.syntax.lexer import Word, keys
from policy_studio.language.syntax.parse_tree import Parse

Words = tuple[str, ...]

# These range over everything. All but `thing` stop doing so once the policy says of anything that it is one.
GENERAL_NOUNS: Final = {"thing": "things", "person": "people", "animal": "animals"}
_GENERAL_SINGULARS: Final = {form: noun for noun in GENERAL_NOUNS for form in (noun, *plurals(noun))}
ARGUMENT: Final = "something"


class PlainVocabulary:
    """The names, nouns, verbs and adjectives of a plain policy, with one spelling for the forms of each."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.things: dict[Words, str] = {}  # `the bald eagle`, by its words, with its spelling
        self.stated_things: set[Words] = set()  # those of them that facts speak of
        self.guessed_classes: set[Words] = set()  # `Birds can fly`, where nothing else tells it from a name
        self.bases: dict[str, str] = {}  # "chases": "chase"
        self.said: set[Words] = set()  # what facts and conclusions say that something is
        self._singulars = dict(_GENERAL_SINGULARS)  # by plural
        self._lone_plurals: set[str] = set()
        self._inflected_verbs: set[str] = set()
        self._other_spellings: dict[str, str] = {}
        self._phrases: dict[object, VerbPhrase] = {}  # by shape
        self._descriptions: dict[object, Description] = {}
        self._concluded: set[tuple[object, ...]] = set()  # the shapes of the conclusions that affirm an `is`
        self.signatures: set[Words] = set()
        self.classes: set[Words] = set()
        self.adjectives: set[str] = set()
        self.compounds: set[Words] = set()
        self._settled = False  # once the policy is read, facts and questions cannot change how its words inflect

    def extended(self) -> PlainVocabulary:
        """Return a copy for facts to add their own words to."""
        other = copy.copy(self)
        vars(other).update((name, table.copy()) for name, table in vars(self).items() if isinstance(table, dict | set))
        other._settled = True
        return other

    def learn(self, candidates: Iterable[CandidateParse]) -> None:
        """Add the words of these parses."""
        phrases, descriptions = len(self._phrases), len(self._descriptions)
        for candidate in candidates:
            self._learn_mentions(candidate)
            for phrase in candidate.phrases:
                self._phrases[phrase.shape] = phrase
            if self._settled:
                continue
            for phrase in candidate.concluded:
                if phrase.affirmed and phrase.lead == ("is",):
                    self._concluded.add(phrase.shape)
        every = list(self._phrases.values())
        new = every[phrases:] if self._settled else every
        if not self._settled:
            self._inflected_verbs = {phrase.lead[0] for phrase in every if not phrase.base}
            self._other_spellings = {form: self.verb(p) for p in every if p.base for form in plurals(p.base)}
        for phrase in new:
            if phrase.base:
                self.bases.setdefault(self.verb(phrase), phrase.base)
            for part in phrase.parts:
                if isinstance(part, WordRun):
                    self._learn_noun(part.words[-1].key, singular=bool(part.article))
        # A compound, or an adjective that looks like a plural, can change how earlier words were taken.
        complements = (phrase.complement.words for phrase in new if phrase.complement)
        if not self._settled or any(len(words) > 1 or looks_plural(words[0].key) for words in complements):
            self.signatures, self.classes, self.compounds, self.adjectives = set(), set(), set(), set()
            new, descriptions = every, 0
        self._index(new, list(self._descriptions.values())[descriptions:])

    def note_guess(self, word: str) -> None:
        """Note that a first word was taken for a plural, unless the policy has that class anyway."""
        if not self._settled and (self.noun(word),) not in self.classes:
            self.guessed_classes.add((word,))

    def _learn_mentions(self, candidate: CandidateParse) -> None:
        for found, _ in candidate.stated:
            self.stated_things.add(found)
        for name, _ in candidate.names:
            self.names.add(name)
        for found, spelling in candidate.things:
            if self._settled:
                self.things.setdefault(found, " ".join(["the", *found]))
            elif spelling < self.things.setdefault(found, spelling):
                self.things[found] = spelling
        for description in candidate.descriptions:
            self._descriptions[keys(description.modifiers), description.noun] = description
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

    def _index(self, phrases: Sequence[VerbPhrase], descriptions: Sequence[Description]) -> None:
        """Add the signatures, classes, compounds and adjectives that these phrases and descriptions show."""
        signatures = {phrase.shape: self.signature(phrase) for phrase in phrases}
        self.signatures.update(signatures.values())
        complements = (p.complement for p in phrases if p.lead == ("is",) and not p.plural)
        self.adjectives |= {run.words[0].key for run in complements if run and len(run.words) == 1 and not run.article}
        for phrase in phrases:
            if (run := phrase.complement) is None or phrase.lead != ("is",):
                continue
            if self.is_noun(run, phrase):
                self.classes.add(signatures[phrase.shape][1:])
                if len(run.words) > 1:
                    self.compounds.add(self.run(run))
            elif len(run.words) == 1:
                self.adjectives.add(run.words[0].key)
        for description in descriptions:
            _, noun = self.split(description)
            self.classes.add(noun)
            self.signatures.add(("is", *noun))
        if not self._settled:
            self.said = {signatures[shape][1:] for shape in self._concluded}

    def noun(self, word: str) -> str:
        """Return one spelling for a noun's singular and plural: the singular, unless the policy has only the plural."""
        if word in self._singulars:
            return self._singulars[word]
        return word if word in self._lone_plurals else min(plurals(word) & self._lone_plurals, default=word)

    def is_singular(self, word: str) -> bool:
        """Return whether the policy uses the word as a singular noun."""
        return self._singulars.get(word) == word

    def is_noun(self, run: WordRun, phrase: VerbPhrase) -> bool:
        """Return whether the words after `is` or `are` name a class, and are no adjective."""
        if run.article or not phrase.plural:
            return bool(run.article)
        last = run.keys[-1]
        return self._singulars.get(last, last) != last or (looks_plural(last) and last not in self.adjectives)

    def run(self, run: WordRun) -> Words:
        """Return the keys of a run of words, with its last in the one spelling if that is a noun."""
        last = run.keys[-1]
        inflects = run.article or self._singulars.get(last, last) != last
        return (*run.keys[:-1], self.noun(last)) if inflects else run.keys

    def verb(self, phrase: VerbPhrase) -> str:
        """Return one spelling for `quiz` and `quizzes`: the one that the policy gives after `it`, if it does."""
        verb = phrase.lead[0]
        if phrase.base:
            return min(plurals(phrase.base) & self._inflected_verbs, default=verb)
        return verb if verb in self._inflected_verbs else self._other_spellings.get(verb, verb)

    def signature(self, phrase: VerbPhrase) -> Words:
        """Return the phrase's words in their one spelling. Two phrases are one predicate when this is the same."""
        signature = [self.verb(phrase), *phrase.lead[1:]]
        for part in phrase.parts:
            if isinstance(part, WordRun):
                signature += self.run(part)
            else:
                signature.append(ARGUMENT if isinstance(part, Parse) else part)
        return tuple(signature)

    def split(self, description: Description) -> tuple[tuple[Word, ...], Words]:
        """Return a description's adjectives and noun. `bank managers` is one noun if someone is said to be one."""
        head = (self.noun(description.noun[0]), *description.noun[1:])
        for at in range(len(description.modifiers)):
            if (*keys(description.modifiers[at:]), head[0]) in self.compounds:
                return description.modifiers[:at], keys(description.modifiers[at:]) + head
        return description.modifiers, head

    def is_general(self, noun: Words) -> bool:
        """Return whether the noun ranges over everything, and so restricts nothing."""
        return noun == ("thing",) or (len(noun) == 1 and noun[0] in GENERAL_NOUNS and noun not in self.said)

    def unfamiliarity(self, candidate: CandidateParse) -> float:
        """Return how many of a parse's terms the policy has nowhere else, plus a fraction for each unlikely form."""
        unknown = 0.0
        for phrase in candidate.phrases:
            if self.signature(phrase) not in self.signatures:
                unknown += 1
            unknown += self._unlikeliness(phrase)
        for name, opens in candidate.names:
            if name not in self.names:
                unknown += 1.25 if opens else 1  # A first word is a name only if it can be nothing else.
        for found, _ in candidate.things:
            if found not in self.things and (*found[:-1], self.noun(found[-1])) not in self.classes:
                unknown += 1
        for modifiers, noun in map(self.split, candidate.descriptions):
            if noun not in self.classes and not self.is_general(noun):
                unknown += 1
            unknown += sum(("is", word.key) not in self.signatures for word in modifiers)
        return unknown

    def _unlikeliness(self, phrase: VerbPhrase) -> float:
        """Return a penalty below 1 for the signs that a phrase was parsed wrongly."""
        penalty, verb, complement = 0.0, phrase.lead[0], phrase.complement
        if complement and phrase.words[0].key not in ("is", "are") and looks_inflected(complement.words[0].key):
            penalty += 0.25  # The word is more likely a verb.
        # `the gas meter reads the dial` is not about "the gas", with words between its verb and its object.
        is_lone_verb = len(phrase.lead) == 1 and verb not in ("is", "has")
        if is_lone_verb and [type(part) for part in phrase.parts[:2]] == [WordRun, Parse]:
            penalty += 0.25
        if not phrase.copular and verb.endswith(("us", "is")):
            penalty += 0.25  # It is more likely a noun, such as `octopus` or `iris`.
        # In `they are ill or abroad`, a lone word more likely carries on the `are`.
        if phrase.base and len(phrase.words) == 1 and phrase.base not in self.bases.values():
            penalty += 0.125
        return penalty
