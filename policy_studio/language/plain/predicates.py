"""The predicates of plain sentences, made as they are met, with how each is said back."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping

from policy_studio.language.inflection import base_form, looks_plural, singular, with_article
from policy_studio.language.lowering.deontic import denial, twin_words
from policy_studio.language.plain.phrases import VerbPhrase, WordRun
from policy_studio.language.plain.vocabulary import ARGUMENT, PlainVocabulary, Words
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Predicate, Template
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import Type

# A signature, and how it is shown.
Spelling = tuple[Words, Template]

_INDIVIDUAL = Type("record", THING)


def individual(name: str) -> Constant:
    """Return the constant for the individual with this name."""
    return Constant(name, _INDIVIDUAL)


def key_of(signature: Words) -> str:
    """Return the key of the predicate with this signature, such as `something is red`."""
    return " ".join((ARGUMENT, *signature))


class PredicateTable:
    """The predicates of a plain policy.

    Each `of_…` method notes one as met and returns its key, and `keep` makes it.
    """

    def __init__(self, vocabulary: PlainVocabulary, known: Mapping[str, Predicate] | None = None) -> None:
        """The predicates that are already `known` keep their spelling."""
        self._vocabulary = vocabulary
        self._known = known
        self._own: dict[str, Predicate] = {}
        self._spellings: set[Spelling] = set()
        self.met: list[Spelling] = []  # since it was last emptied

    @property
    def by_key(self) -> Mapping[str, Predicate]:
        return self._own if self._known is None else ChainMap(self._own, self._known)  # type: ignore[arg-type]

    def of_phrase(self, phrase: VerbPhrase) -> str:
        shown: list[str | int] = [self._vocabulary.verb(phrase), *phrase.lead[1:]]
        objects = 0
        for part in phrase.parts:
            if isinstance(part, WordRun):
                shown.append(self._shown(part, phrase))
            elif isinstance(part, Parse):
                objects += 1
                shown.append(objects)
            else:
                shown.append(part)
        signature = self._vocabulary.signature(phrase)
        if twin := twin_words(signature):
            self._add(twin, [twin[0], *shown[1:]])
        return self._add(signature, shown)

    def of_adjective(self, word: str) -> str:
        return self._add(("is", word), ["is", word])

    def of_class(self, noun: Words) -> str:
        return self._add(("is", *noun), ["is", with_article(self.singular(noun))])

    def singular(self, noun: Words) -> str:
        """Return a class's noun in the singular, which is a guess if the policy has only the plural."""
        head = noun.index("of") - 1 if "of" in noun else len(noun) - 1
        lone = looks_plural(noun[head]) and not self._vocabulary.is_singular(noun[head])
        return " ".join((*noun[:head], singular(noun[head]) if lone else noun[head], *noun[head + 1 :]))

    def _shown(self, run: WordRun, phrase: VerbPhrase) -> str:
        if run is phrase.complement and not run.article and self._vocabulary.is_noun(run, phrase):
            return with_article(self.singular(self._vocabulary.run(run)))
        text = " ".join(word.text for word in run.words)
        return f"{run.article} {text}" if run.article else text

    def _add(self, signature: Words, shown: Iterable[str | int]) -> str:
        self.met.append((signature, (0, *shown)))
        return key_of(signature)

    def keep(self, spellings: Iterable[Spelling]) -> None:
        """Make the predicates that a sentence has met."""
        for signature, affirmed in spellings:
            if (signature, affirmed) in self._spellings:
                continue
            self._spellings.add((signature, affirmed))
            key = key_of(signature)
            if self._known is not None and key in self._known:
                continue
            # Of two spellings, the one that is shown must not depend on the order of the sentences.
            if key not in self._own or _preference(affirmed) < _preference(self._own[key].affirmed):
                base = self._vocabulary.bases.get(str(affirmed[1])) or base_form(str(affirmed[1]))
                kinds = tuple(THING for part in affirmed if isinstance(part, int))
                self._own[key] = Predicate(key, kinds, affirmed, denial(affirmed, base))


def _preference(template: Template) -> tuple[int, str]:
    """Return a key that is least for the spelling to show: the one with most words, and then in lower case."""
    text = " ".join(map(str, template))
    return -len(text.split()), text.swapcase()
