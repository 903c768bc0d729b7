"""The predicates of plain sentences, made as they are met, with how each is said back."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping

from policy_studio.language.inflection import base_form, looks_plural, singular, with_article
from policy_studio.language.lowering.deontic import denial, twin_words
from policy_studio.language.plain.phrases import Phrase, Run
from policy_studio.language.plain.vocabulary import PLACE, Vocabulary, Words
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Predicate, Template
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import Type

# A signature, and how it is shown.
Spelling = tuple[Words, Template]

_INDIVIDUAL = Type("record", THING)


def individual(name: str) -> Constant:
    return Constant(name, _INDIVIDUAL)


def key_of(signature: Words) -> str:
    return " ".join((PLACE, *signature))


class Predicates:
    def __init__(self, vocabulary: Vocabulary, known: Mapping[str, Predicate] | None = None) -> None:
        """Those that are `known` keep their spelling."""
        self._vocabulary = vocabulary
        self._known = known
        self._own: dict[str, Predicate] = {}
        self._spellings: set[Spelling] = set()
        self.met: list[Spelling] = []  # since it was last emptied

    @property
    def by_key(self) -> Mapping[str, Predicate]:
        return self._own if self._known is None else ChainMap(self._own, self._known)  # type: ignore[arg-type]

    def of_phrase(self, phrase: Phrase) -> str:
        shown: list[str | int] = [self._vocabulary.verb(phrase), *phrase.lead[1:]]
        places = 0
        for part in phrase.parts:
            if isinstance(part, Run):
                shown.append(self._shown(part, phrase))
            else:
                shown.append((places := places + 1) if isinstance(part, Parse) else part)
        signature = self._vocabulary.signature(phrase)
        if twin := twin_words(signature):
            self._add(twin, [twin[0], *shown[1:]])
        return self._add(signature, shown)

    def of_adjective(self, word: str) -> str:
        return self._add(("is", word), ["is", word])

    def of_class(self, noun: Words) -> str:
        return self._add(("is", *noun), ["is", with_article(self.singular(noun))])

    def singular(self, noun: Words) -> str:
        """A class that the policy has only in the plural is shown by a guess."""
        head = noun.index("of") - 1 if "of" in noun else len(noun) - 1
        lone = looks_plural(noun[head]) and not self._vocabulary.is_singular(noun[head])
        return " ".join((*noun[:head], singular(noun[head]) if lone else noun[head], *noun[head + 1 :]))

    def _shown(self, run: Run, phrase: Phrase) -> str:
        if run is phrase.complement and not run.article and self._vocabulary.is_noun(run, phrase):
            return with_article(self.singular(self._vocabulary.run(run)))
        return " ".join([*([run.article] if run.article else []), *(word.text for word in run.words)])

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
                places = (THING,) * list(map(type, affirmed)).count(int)
                self._own[key] = Predicate(key, places, affirmed, denial(affirmed, base))


def _preference(template: Template) -> tuple[int, str]:
    text = " ".join(map(str, template))
    return -len(text.split()), text.swapcase()
